//! Taking a wave's VALU tokens as a run must give what taking each in turn does, as the pairing of exec tokens has to.

use proptest::prelude::*;

use crate::decode::setup::Setup;
use crate::decode::testing::{Decoded, NEIGHBOUR, Script, TRACED_CU, WAVE, long_cases};
use crate::model::Generation::{Gfx10, Gfx11, Gfx12};
use crate::model::Place;
use crate::token::{Field, Kind};

// These are ops of INST.
const SALU: u64 = 0;
const TRAP: u64 = 6;
const RETURN: u64 = 117;

#[derive(Clone, Debug)]
enum Step {
    Valus { count: u64, twice: u64 },
    Ready,
    Immed,
    Inst(u64),
}

/// Each step comes with its wave, and with the cycles before each of its tokens. The last place has no wave.
fn any_step() -> impl Strategy<Value = (Place, u64, Step)> {
    let step = prop_oneof![
        40 => (1..9u64, 0..2u64).prop_map(|(count, twice)| Step::Valus { count, twice }),
        10 => Just(Step::Ready),
        10 => Just(Step::Immed),
        10 => Just(Step::Inst(SALU)),
        1 => Just(Step::Inst(TRAP)),
        8 => Just(Step::Inst(RETURN)),
    ];
    (prop::sample::select(vec![WAVE, NEIGHBOUR, Place { slot: WAVE.slot ^ 8, ..WAVE }]), 0..6u64, step)
}

proptest! {
    #![proptest_config(long_cases())]

    #[test]
    fn waves_are_the_same_as_token_by_token(
        generation in prop::sample::select(&[Gfx10, Gfx11, Gfx12]),
        steps in prop::collection::vec(any_step(), 2000),
    ) {
        let mut script = Script::new(generation);
        script.start(0, WAVE).start(0, NEIGHBOUR);
        let mut time = 0;
        for (place, gap, step) in steps {
            let slot = (Field::Slot, place.slot.into());
            time += gap;
            match step {
                Step::Valus { count, twice } => {
                    for _ in 0..count {
                        time += gap;
                        script.at(time, Kind::Valu, &[slot, (Field::Twice, twice)]);
                    }
                }
                Step::Ready => _ = script.at(time, Kind::WaveReady, &[(Field::Slots, 1 << place.slot)]),
                Step::Immed => _ = script.at(time, Kind::Immed, &[slot]),
                Step::Inst(op) => _ = script.inst(time, place, op),
            }
        }
        // One wave is cut short, which shows how far its last state is known to last.
        let stream = script.end(time, NEIGHBOUR).stream();
        let waves = |executions| Decoded::of(&stream, &Setup { executions, ..Setup::whole(TRACED_CU) }).waves;
        let (in_runs, in_turn) = (waves(false), waves(true));
        assert_eq!(in_runs.len(), 2);
        for (in_runs, in_turn) in in_runs.iter().zip(&in_turn) {
            assert!(in_turn.whole.instructions.len() > 100);
            assert_eq!(in_runs.whole.instructions, in_turn.whole.instructions);
            assert_eq!(in_runs.whole.states, in_turn.whole.states);
        }
    }
}
