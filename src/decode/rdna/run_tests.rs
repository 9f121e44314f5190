//! The quick ways through plain tokens must give what taking each in turn does, as the pairing of exec tokens has to.

use proptest::prelude::*;

use crate::decode::setup::Setup;
use crate::decode::testing::{Decoded, NEIGHBOUR, Script, TRACED_CU, WAVE, long_cases};
use crate::model::Generation::{Gfx10, Gfx11, Gfx12};
use crate::model::Place;
use crate::token::{Field, Kind};

// These are ops of INST.
const SALU: u64 = 0;
const TRAP: u64 = 6;
const OTHER_SIMDS_LDS: u64 = 80;
const RETURN: u64 = 117;
const MATRIX: u64 = 140;

#[derive(Clone, Debug)]
enum Step {
    Valus {
        count: u64,
        twice: u64,
    },
    /// The wave is ready, alone or with the second one.
    Ready {
        with_second: bool,
    },
    NoneReady,
    Immed,
    Inst {
        op: u64,
        twice: u64,
    },
}

/// Each step comes with the cycles before each of its tokens.
fn any_step() -> impl Strategy<Value = (u64, Step)> {
    let inst = |op| (0..2u64).prop_map(move |twice| Step::Inst { op, twice });
    let step = prop_oneof![
        40 => (1..9u64, 0..2u64).prop_map(|(count, twice)| Step::Valus { count, twice }),
        15 => prop::bool::weighted(0.2).prop_map(|with_second| Step::Ready { with_second }),
        2 => Just(Step::NoneReady),
        15 => Just(Step::Immed),
        10 => prop_oneof![inst(SALU), inst(MATRIX), inst(OTHER_SIMDS_LDS)],
        1 => inst(TRAP),
        8 => inst(RETURN),
    ];
    (0..6u64, step)
}

/// Some steps in one of three slots.
fn any_turn() -> impl Strategy<Value = Vec<(usize, u64, Step)>> {
    (0..3usize, prop::collection::vec(any_step(), 1..8))
        .prop_map(|(who, steps)| steps.into_iter().map(|(gap, step)| (who, gap, step)).collect())
}

proptest! {
    #![proptest_config(long_cases())]

    #[test]
    fn waves_are_the_same_as_token_by_token(
        // RDNA 1 has 20 slots, and gfx10's starts can name some that no mask has.
        (generation, slots20, second_slot) in
            prop::sample::select(&[(Gfx10, 1, 17), (Gfx10, 0, 25), (Gfx11, 0, NEIGHBOUR.slot), (Gfx12, 0, 15)]),
        turns in prop::collection::vec(any_turn(), 500),
    ) {
        // The last place has no wave.
        let places = [WAVE.slot, second_slot, WAVE.slot ^ 8].map(|slot| Place { slot, ..WAVE });
        let bit_of = |place: Place| (1 << place.slot) % (1 << (16 + 4 * slots20));
        let mut script = Script::with_header(generation, &[(Field::Slots20, slots20)]);
        script.start(0, places[0]).start(0, places[1]);
        let mut time = 0;
        for (who, gap, step) in turns.into_iter().flatten() {
            let place = places[who];
            let slot = (Field::Slot, place.slot.into());
            time += gap;
            match step {
                Step::Valus { count, twice } => {
                    for _ in 0..count {
                        time += gap;
                        script.at(time, Kind::Valu, &[slot, (Field::Twice, twice)]);
                    }
                }
                Step::Ready { with_second } => {
                    let slots = bit_of(place) | if with_second { bit_of(places[1]) } else { 0 };
                    script.at(time, Kind::WaveReady, &[(Field::Slots, slots)]);
                }
                Step::NoneReady => _ = script.at(time, Kind::WaveReady, &[]),
                Step::Immed => _ = script.at(time, Kind::Immed, &[slot]),
                Step::Inst { op, twice } => {
                    // Before gfx12, an op has only seven bits.
                    let op = if generation < Gfx12 && op == MATRIX { SALU } else { op };
                    script.at(time, Kind::Inst, &[slot, (Field::Op, op), (Field::Twice, twice)]);
                }
            }
        }
        // One wave is cut short, which shows how far its last state is known to last.
        let stream = script.end(time, places[1]).stream();
        let decoded = |executions| Decoded::of(&stream, &Setup { executions, ..Setup::whole(TRACED_CU) });
        let (in_runs, in_turn) = (decoded(false), decoded(true));
        assert_eq!(format!("{:?}", in_runs.events), format!("{:?}", in_turn.events));
        assert_eq!(in_runs.waves.len(), 2);
        for (in_runs, in_turn) in in_runs.waves.iter().zip(&in_turn.waves) {
            assert_eq!(in_runs.wave.end, in_turn.wave.end);
            assert!(in_turn.whole.instructions.len() > 100);
            assert_eq!(in_runs.whole.instructions, in_turn.whole.instructions);
            assert_eq!(in_runs.whole.states, in_turn.whole.states);
        }
    }
}
