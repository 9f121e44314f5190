//! Sorting codes by slot, and the shortcut to a record, must give what taking each token in turn does.

use proptest::prelude::*;

use super::decoder::Gfx9Decoder;
use crate::decode::engine::Engine;
use crate::decode::family::Family;
use crate::decode::setup::Setup;
use crate::decode::stream::Stream;
use crate::decode::testing::{Decoded, Script, TRACED_CU, long_cases};
use crate::model::Generation::Gfx9;
use crate::model::Place;
use crate::token::{Field, Kind, Tokens};

const SIMDS: [u8; 2] = [0, 3];
const SLOTS: [u8; 3] = [0, 4, 9];

#[derive(Clone, Debug)]
enum Step {
    /// An ISSUE token with a code for each of [`SLOTS`].
    Codes([u64; SLOTS.len()]),
    /// An INST token with this op, for each slot that has issued.
    Answers(u64),
    StrayInst(u64),
    Ticks(u64),
    Start {
        lanes: u64,
    },
    End,
    NewPc,
    SaveContext,
}

/// Most steps are as in real streams, so that most records can take the shortcut.
fn any_step() -> impl Strategy<Value = (Place, Step)> {
    let code = || prop_oneof![8 => Just(0), 3 => Just(1), 6 => Just(2), 1 => Just(3)];
    let op = || prop_oneof![40 => prop::sample::select(&[1, 2, 5, 6, 28]), 2 => Just(7), 1 => 0..32u64];
    let step = prop_oneof![
        4000 => [code(), code(), code()].prop_map(Step::Codes),
        6000 => op().prop_map(Step::Answers),
        5000 => (1..3u64).prop_map(Step::Ticks),
        40 => op().prop_map(Step::StrayInst),
        40 => Just(Step::NewPc),
        60 => Just(Step::Start { lanes: 64 }),
        40 => Just(Step::Start { lanes: 96 }),
        20 => Just(Step::End),
        2 => Just(Step::SaveContext),
        // This is longer than one part of the frames can span.
        2 => Just(Step::Ticks(1 << 21)),
    ];
    let place = (prop::sample::select(&SIMDS), prop::sample::select(&SLOTS));
    (place.prop_map(|(simd, slot)| Place { cu: TRACED_CU, simd, slot }), step)
}

fn stream_of(steps: &[(Place, Step)]) -> Stream {
    let mut script = Script::new(Gfx9);
    let mut time = 0;
    let mut unanswered = Vec::new();
    for &(place, ref step) in steps {
        match *step {
            Step::Codes(codes) => {
                let by_slot = || SLOTS.into_iter().zip(codes);
                unanswered.extend(by_slot().filter(|&(_, code)| code == 2).map(|(slot, _)| Place { slot, ..place }));
                let packed = by_slot().map(|(slot, code)| code << (2 * slot)).sum();
                script.at(time, Kind::Issue, &[(Field::Simd, place.simd.into()), (Field::Codes, packed)]);
            }
            Step::Answers(op) => unanswered.drain(..).for_each(|place| _ = script.inst(time, place, op)),
            Step::StrayInst(op) => _ = script.inst(time, place, op),
            Step::Ticks(ticks) => time += 4 * ticks,
            Step::Start { lanes } => _ = script.placed(time, Kind::WaveStart, place, &[(Field::Count, lanes)]),
            Step::End => _ = script.end(time, place),
            Step::NewPc => _ = script.new_pc(time, place, time),
            Step::SaveContext => _ = script.at(time, Kind::Misc, &[(Field::Type, 6)]),
        }
    }
    script.stream()
}

fn token_by_token(stream: &Stream, setup: &Setup) -> Decoded {
    let mut engine = Engine::new(stream, setup);
    let mut decoder = Gfx9Decoder::new();
    for token in Tokens::of_stream(Gfx9, &stream.bytes) {
        decoder.token(&mut engine, &token);
    }
    decoder.finish(&mut engine);
    let mut decoded = Decoded::default();
    decoded.take_items(&mut engine.output);
    decoded
}

fn expect_same_as_token_by_token(stream: &Stream) {
    let setup = Setup::whole(TRACED_CU);
    let (sorted, plain) = (Decoded::of(stream, &setup), token_by_token(stream, &setup));
    // The decoder adds the events that only the stream's end shows.
    assert_eq!(format!("{:?}", &sorted.events[..plain.events.len()]), format!("{:?}", plain.events));
    assert_eq!(sorted.waves.len(), plain.waves.len());
    assert!(plain.waves.iter().map(|wave| wave.whole.instructions.len()).sum::<usize>() > 100);
    for (sorted, plain) in sorted.waves.iter().zip(&plain.waves) {
        assert_eq!(sorted.whole.instructions, plain.whole.instructions);
        assert_eq!(sorted.whole.states, plain.whole.states);
        assert_eq!((sorted.anchors(), sorted.life()), (plain.anchors(), plain.life()));
    }
}

proptest! {
    #![proptest_config(long_cases())]

    #[test]
    fn waves_are_the_same_as_token_by_token(steps in prop::collection::vec(any_step(), 12_000)) {
        expect_same_as_token_by_token(&stream_of(&steps));
    }

    #[test]
    fn so_they_are_in_a_damaged_stream(
        steps in prop::collection::vec(any_step(), 12_000),
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 100),
    ) {
        let stream = stream_of(&steps);
        let mut bytes = stream.bytes[..stream.bytes.used_length() - 1].to_vec();
        for (index, byte) in changes {
            *index.get_mut(&mut bytes[stream.header_bytes..]) = byte;
        }
        expect_same_as_token_by_token(&Stream { bytes: bytes.into(), ..stream });
    }
}
