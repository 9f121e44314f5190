//! The rules of gfx10 and later, on streams whose answers were worked out from docs/formats.md.

use std::collections::BTreeMap;

use crate::decode::setup::Setup;
use crate::decode::testing::{Decoded, DecodedWave, Fields, NEIGHBOUR, Script, TRACED_CU, UNTRACED, WAVE, one_wave};
use crate::model::Generation::{self, *};
use crate::model::{Class, EventKind, Place};
use crate::token::Field::*;
use crate::token::Kind;

// These are ops of INST.
const SALU: u64 = 0;
const SMEM: u64 = 1;
const JUMP: u64 = 3;
const CALL: u64 = 5;
const TRAP: u64 = 6;
const VALU: u64 = 10;
const TRANSCENDENTAL: u64 = 11;
const EXPORT: u64 = 20;
const VMEM: u64 = 33;
const LDS: u64 = 41;
const REPLAY: u64 = 79;
const OTHER_LDS: u64 = 81;
const RETURN: u64 = 117;
const SCALE_LOAD: u64 = 183;

const IN_SLOT: Fields = &[(Slot, WAVE.slot as u64)];
const IN_MASK: Fields = &[(Slots, 1 << WAVE.slot)];

// The ops as AMD's decoder has them, with 32 cycles for a double-precision pass and a derating of 4. Each entry has an
// op, a category, and the cycles of that op and the following ones.
const GFX10_OPS: &str = "
    0:salu:1 1:smem:1,1 3:jump:1 4:next:1 5:salu:1 7:salu:1 8:context:1 9:message:1
    10:valu:1,4,32,64,128,512,32,32,1 19:immed:1 30:flat:1-5 35:vmem:1,1-5 41:lds:1,1-5 47:vmem:1,2,1-6,1-12
    68:vmem:1-4,2-8 103:bvh:8,9,11,12 110:lds:1,1 112:salu:1,1";
const GFX11_OPS: &str = "
    0:salu:1 1:smem:1,1 3:jump:1 4:next:1 5:salu:1 7:salu:1 8:context:1 9:message:1 10:valu:1,4,1,2,4,16,1,1,1
    19:immed:1 28:flat:2-6 33:vmem:1,2,1-6 41:lds:1,1-5 47:vmem:1,2,1-6,1-12 68:vmem:1-4,2-8 80:other-lds:1-5
    85:other-flat:2-6 90:other-vmem:1-13 103:bvh:8,9,11,12 110:lds:1,1 112:salu:1,1,1 115:valu:1,2 118:lds:6
    119:other-lds:6";
const GFX12_OPS: &str = "
    0:salu:1 1:smem:1,1 3:jump:1 4:next:1 5:salu:1 7:salu:1 8:context:1 9:message:1 10:valu:1,4,1,2,4,16 18:valu:1
    19:immed:1 28:flat:2-6 33:vmem:1,2,1-6 41:lds:1,1-5 47:vmem:1,2,1-6,1-12 68:vmem:1-4,2-8 80:other-lds:1-5
    85:other-flat:2-6 103:bvh:8,9,11,12 110:lds:1,1 114:salu:1 115:valu:1,2 118:bvh:6 119:other-lds:6,10 121:bvh:10
    122:message:1 135:salu:1,1,1 138:message:1 140:valu:8,16,32,64 146:valu:32,128 150:smem:1,1 152:salu:3
    153:valu:1 155:salu:2,5 188:other-vmem:1-34 222:vmem:1-34";
const MI400_OPS: &str = "
    0:salu:1 1:smem:1,1 3:jump:1 4:next:1 5:salu:1 7:salu:1 8:context:1 9:message:1 10:valu:1,4,1,2,4,16,32,8,1
    19:immed:1 26:flat:1,2,2-6 33:vmem:1,2,1-6 41:lds:1,1-5 47:vmem:1,2,1-6,1-12 68:vmem:1-4,2-8 80:other-lds:1-5
    85:other-flat:2-6 103:bvh:8,9,11,12 110:lds:1,1 114:salu:1 115:valu:1,2 119:other-lds:6,10 122:message:1
    135:salu:1,1,1 138:message:1 150:smem:1,1 152:salu:3 153:valu:1 155:salu:2,5 157:vmem:1,1,1,2,2,3,5 169:valu:1
    170:vmem:1,1 173:lds:1 174:message:1 175:valu:16,32,16,8,16,1,4,2 184:valu:4 187:valu:32 188:other-vmem:1-34
    222:vmem:1-34";

fn parse_ops(table: &str) -> BTreeMap<u64, String> {
    let mut ops = BTreeMap::new();
    for entry in table.split_whitespace() {
        let [first_op, category, cycles] = Vec::from_iter(entry.split(':'))[..] else { panic!("{entry}") };
        let cycles = cycles.split(',').flat_map(|range| {
            let (least, most) = range.split_once('-').unwrap_or((range, range));
            least.parse::<u32>().unwrap()..=most.parse().unwrap()
        });
        for (op, cycles) in (first_op.parse().unwrap()..).zip(cycles) {
            ops.insert(op, format!("{category} {cycles}"));
        }
    }
    ops
}

#[test]
fn every_op_has_amds_category_and_cycles() {
    let cases: [(Generation, u64, &str, &[u64]); 4] = [
        (Gfx10, 128, GFX10_OPS, &[]),
        (Gfx11, 128, GFX11_OPS, &[]),
        (Gfx12, 256, GFX12_OPS, &[140, 141, 142, 143]),
        (Mi400, 512, MI400_OPS, &[177, 178, 179, 184]),
    ];
    for (generation, op_count, table, matrix_ops) in cases {
        let header: Fields = if generation == Mi400 { &[] } else { &[(Derate, 2)] };
        let mut found = BTreeMap::new();
        for op in 0..op_count {
            let decoded = Script::with_header(generation, header).start(0, WAVE).inst(2, WAVE, op).decode();
            for record in &decoded.waves[0].whole.instructions {
                found.insert(op, format!("{} {}", record.category.name(), record.duration));
                assert_eq!(record.class() == Class::Matrix, matrix_ops.contains(&op));
            }
            for event in &decoded.events {
                if let EventKind::OtherSimd(other) = event.kind {
                    found.insert(op, format!("other-{} {}", other.category.name(), other.cycles));
                }
            }
        }
        assert_eq!(found, parse_ops(table), "{generation}");
    }
}

#[test]
fn the_header_sets_the_cycles_of_some_ops() {
    let cases = [(Gfx12, DpRate, 3, 146, 4), (Gfx12, DpRate, 0, 146, 1), (Mi400, FastTrans, 1, TRANSCENDENTAL, 2)];
    for (generation, field, value, op, cycles) in cases {
        let decoded = Script::with_header(generation, &[(field, value)]).start(0, WAVE).inst(2, WAVE, op).decode();
        assert_eq!(decoded.waves[0].records(), [format!("2 0 {cycles} valu")]);
    }
}

#[test]
fn the_latest_header_of_the_generation_names_the_traced_simd() {
    let elsewhere = Place { cu: 130, simd: 3, slot: 0 };
    let mut script = Script::new(Gfx11);
    script.start(0, elsewhere).start(0, Place { simd: 1, ..WAVE });
    script.then(Kind::Header, &[(Version, 3), (Array, 1), (Cu, 2), (Simd, 3)]).then(Kind::Header, &[(Version, 4)]);
    let decoded = script.start(2, WAVE).start(3, elsewhere).decode();
    assert_eq!(Vec::from_iter(decoded.waves.iter().map(|wave| wave.wave.begin.0)), [3]);
    assert_eq!(decoded.events("damage")[0], "0 damage BadToken");
}

#[test]
fn the_end_of_the_program_fills_the_gap_after_the_last_record() {
    let found = one_wave(Gfx12, |script| script.inst(200, WAVE, SALU));
    assert_eq!(found.records(), ["200 0 1 salu", "201 0 799 message"]);
    assert_eq!(found.states(), ["idle 100", "exec 800"]);
    assert_eq!(one_wave(Gfx12, |script| script.inst(996, WAVE, TRANSCENDENTAL)).records(), ["996 0 4 valu"]);
    assert!(one_wave(Gfx12, |script| script).records().is_empty());
}

#[test]
fn a_second_wave_ready_shortens_the_records_stall_but_not_the_states() {
    let found = one_wave(Gfx12, |script| {
        script.at(200, Kind::WaveReady, IN_MASK).at(210, Kind::WaveReady, IN_MASK).inst(220, WAVE, SALU);
        script.at(230, Kind::WaveReady, IN_MASK).at(230, Kind::Valu, IN_SLOT).at(240, Kind::Valu, IN_SLOT)
    });
    assert_eq!(found.records()[..3], ["210 10 11 salu", "230 0 1 valu", "240 0 1 valu"]);
    assert_eq!(found.states(), ["idle 100", "stall 20", "exec 780"]);
}

#[test]
fn before_gfx12_wave_ready_counts_from_the_cycle_before() {
    for (generation, expected) in [(Gfx10, "199 1 2 salu"), (Gfx11, "199 1 2 salu"), (Gfx12, "200 0 1 salu")] {
        let found = one_wave(generation, |script| script.inst(200, WAVE, SALU).at(200, Kind::WaveReady, IN_MASK));
        assert_eq!(found.records()[0], expected);
    }
}

#[test]
fn two_halves_take_twice_the_cycles() {
    let found = one_wave(Gfx11, |script| {
        script.at(200, Kind::Inst, &[(Slot, 2), (Op, TRANSCENDENTAL), (Twice, 1)]);
        script.at(220, Kind::Valu, &[(Slot, 2), (Twice, 1)])
    });
    assert_eq!(found.records()[..2], ["200 0 8 valu", "220 0 2 valu"]);
}

#[test]
fn an_immediate_waits_from_the_end_of_the_record_before() {
    let found = one_wave(Gfx12, |script| {
        script.at(150, Kind::Immed, IN_SLOT).inst(200, WAVE, TRANSCENDENTAL).at(240, Kind::ImmedMask, IN_MASK);
        script.inst(300, WAVE, TRANSCENDENTAL).at(302, Kind::Immed, IN_SLOT)
    });
    let expected = ["150 0 1 immed", "200 0 4 valu", "204 36 37 immed", "300 0 4 valu", "302 0 1 immed"];
    assert_eq!(found.records()[..5], expected);
    assert_eq!(found.states(), ["idle 50", "wait 1", "exec 53", "wait 37", "exec 61", "wait 1", "exec 697"]);
}

#[test]
fn a_mask_reaches_each_of_its_slots() {
    let mut script = Script::new(Gfx12);
    for slot in [0, 3, 4, 15] {
        script.start(0, Place { slot, ..WAVE });
    }
    let waves = script.at(9, Kind::ImmedMask, &[(Slots, 0b1000_0000_0000_1011)]).decode().waves;
    assert_eq!(Vec::from_iter(waves.iter().map(|wave| wave.records().len())), [1, 1, 0, 1]);
}

#[test]
fn the_other_simds_ops_are_events_that_touch_no_wave() {
    let mut script = Script::new(Gfx11);
    let stream = script.start(0, WAVE).at(9, Kind::Inst, &[(Slot, 2), (Op, OTHER_LDS), (Twice, 1)]).stream();
    let decoded = Decoded::of(&stream, &Setup::whole(0));
    assert_eq!(decoded.events("other"), ["9 other 1 lds 2"]);
    assert_eq!(decoded.waves[0].life(), (0, 0, false));
    assert!(Decoded::of(&stream, &Setup { minor_events: false, ..Setup::whole(0) }).events("other").is_empty());
}

#[test]
fn a_wave_that_is_cut_short_ends_after_its_last_record_or_inst() {
    let cases: [(&[u64], u64); 5] =
        [(&[], 205), (&[EXPORT], 300), (&[TRAP], 205), (&[TRAP, SALU], 205), (&[RETURN], 205)];
    for (ops, end) in cases {
        let mut script = Script::new(Gfx12);
        script.start(100, WAVE).inst(200, WAVE, SALU).inst(201, WAVE, EXPORT);
        for &op in ops {
            script.inst(300, WAVE, op);
        }
        assert_eq!(script.decode().waves[0].life(), (100, end, false), "{ops:?}");
    }
    let decoded = Script::new(Gfx12).start(100, WAVE).inst(200, WAVE, SALU).inst(230, WAVE, SALU).decode();
    assert_eq!(decoded.waves[0].states(), ["idle 100", "exec 30"]);
}

#[test]
fn a_handler_leaves_no_records_and_its_return_is_anchored() {
    let found = one_wave(Gfx12, |script| {
        script.inst(150, WAVE, SALU).inst(200, WAVE, TRAP).inst(210, WAVE, CALL).new_pc(210, WAVE, 0x5000);
        script.at(211, Kind::Valu, IN_SLOT).at(212, Kind::Immed, IN_SLOT).inst(220, WAVE, RETURN);
        script.inst(230, WAVE, CALL).inst(240, WAVE, SALU).new_pc(250, WAVE, 0x1004).new_pc(250, WAVE, 0x2000)
    });
    assert_eq!(found.records(), ["150 0 1 salu", "230 0 1 salu", "240 0 1 salu", "241 0 759 message"]);
    assert_eq!(found.anchors(), [(0, 0x1000), (1, 0x1004), (2, 0x2000)]);
}

#[test]
fn new_pc_counts_only_outside_handlers_and_once_a_wave_has_had_an_anchor() {
    let in_handler = one_wave(Gfx12, |script| script.inst(200, WAVE, TRAP).new_pc(210, WAVE, 0x5000));
    assert_eq!(in_handler.anchors(), [(0, 0x1000)]);
    let mut script = Script::new(Gfx12);
    script.start(0, WAVE).new_pc(10, WAVE, 0x2000).inst(20, WAVE, CALL).new_pc(30, WAVE, 0x3000);
    assert_eq!(script.decode().waves[0].anchors(), [(1, 0x3000)]);
}

#[test]
fn a_wave_whose_end_was_lost_is_back_after_the_newer_one() {
    let mut script = Script::new(Gfx12);
    script.start(1, WAVE).start(2, WAVE).start(3, NEIGHBOUR).start(4, NEIGHBOUR).start(5, WAVE);
    let waves = script.end(10, WAVE).inst(20, WAVE, SALU).end(21, WAVE).decode().waves;
    let lives = [(1, 0, false), (2, 21, true), (3, 0, false), (4, 0, false), (5, 10, true)];
    assert_eq!(Vec::from_iter(waves.iter().map(DecodedWave::life)), lives);
    assert_eq!(waves[1].records(), ["20 0 1 salu"]);
}

#[test]
fn only_so_many_waves_wait_under_newer_ones() {
    let mut script = Script::new(Gfx12);
    for _ in 0..70 {
        script.start(0, WAVE);
    }
    let decoded = script.decode();
    assert_eq!(decoded.events("damage")[1..], ["0 damage CutShort { waves: 65 }"]);
    assert!(decoded.waves.iter().all(|wave| wave.parts.len() == 1));
}

#[test]
fn a_starts_count_may_say_that_it_saves_or_restores() {
    for count in 0..128 {
        let mut script = Script::new(Gfx11);
        let decoded = script.start(1, WAVE).placed(2, Kind::WaveStart, WAVE, &[(Count, count)]).decode();
        let (edge, waves) = match count {
            66 | 67 | 70 | 71 => ("end", 1),
            68 | 69 | 72..=75 => ("start", 1),
            _ => ("start", 2),
        };
        assert_eq!(decoded.events("start end")[1], format!("2 {edge} 1.0.2 0x0"));
        assert_eq!(decoded.waves.len(), waves, "count {count}");
    }
}

#[test]
fn a_saved_wave_gets_its_address_back() {
    let mut script = Script::new(Gfx12);
    script.dispatch(0, 0, 0x1000).start(100, WAVE).at(200, Kind::Misc, &[(Save, 1)]).inst(210, WAVE, SALU);
    script.placed(220, Kind::WaveStart, WAVE, &[(Count, 66)]).dispatch(300, 0, 0x2000);
    script.placed(400, Kind::WaveStart, WAVE, &[(Count, 68)]).inst(410, WAVE, SALU).inst(420, WAVE, RETURN);
    let decoded = script.inst(430, WAVE, SALU).end(431, WAVE).decode();
    let edges = ["100 start 1.0.2 0x1000", "220 end 1.0.2 0x1000", "400 start 1.0.2 0x1000", "431 end 1.0.2 0x1000"];
    assert_eq!(decoded.events("start end damage"), edges);
    assert_eq!(decoded.waves[0].records(), ["430 0 1 salu"]);
    assert_eq!(decoded.waves[0].wave.contexts, 2);
}

#[test]
fn a_wave_that_is_restored_after_its_end_has_a_dispatch_but_no_anchor() {
    let mut script = Script::new(Gfx12);
    script.dispatch(0, 0, 0x1000).start(100, WAVE).placed(200, Kind::WaveStart, WAVE, &[(Count, 66)]).end(210, WAVE);
    let waves = script.placed(400, Kind::WaveStart, WAVE, &[(Count, 68)]).inst(410, WAVE, SALU).decode().waves;
    let occupant = &waves[1].wave.occupant;
    assert_eq!((occupant.place, occupant.dispatch), (WAVE, Some(0)));
    assert!(waves[1].anchors().is_empty() && waves[1].records().is_empty());
}

#[test]
fn untraced_waves_are_saved_and_restored_without_touching_traced_ones() {
    let untraced = Place { slot: WAVE.slot, ..UNTRACED };
    let mut script = Script::new(Gfx12);
    script.start(0, WAVE).placed(1, Kind::WaveStart, untraced, &[(Count, 66)]);
    script.placed(2, Kind::WaveStart, untraced, &[(Count, 68)]).placed(3, Kind::WaveStart, untraced, &[(Count, 66)]);
    let decoded = script.end(4, Place { simd: 1, ..WAVE }).inst(5, WAVE, SALU).end(6, WAVE).decode();
    assert_eq!(decoded.events("start end")[1..3], ["2 start 4.1.2 0x0", "3 end 4.1.2 0x0"]);
    assert_eq!(decoded.waves[0].records(), ["5 0 1 salu"]);
    assert!(decoded.events("damage").is_empty());
}

#[test]
fn graphics_waves_have_no_entry_address() {
    let mut script = Script::new(Gfx11);
    script.dispatch(0, 0, 0x1000);
    for (gfx, stage) in [(1, 0), (1, 6), (0, 0)] {
        script.placed(0, Kind::WaveStart, UNTRACED, &[(Gfx, gfx), (Queue, stage)]);
    }
    let decoded = script.decode();
    let found = Vec::from_iter(decoded.occupants().iter().map(|wave| (wave.place, wave.graphics, wave.entry.gpu)));
    assert_eq!(found, [(UNTRACED, true, 0), (UNTRACED, false, 0x1000), (UNTRACED, false, 0x1000)]);
}

#[test]
fn an_extended_start_names_the_workgroup_unless_it_is_an_allocation() {
    let mut script = Script::new(Gfx12);
    script.start(0, WAVE).placed(10, Kind::WaveStartExt, NEIGHBOUR, &[(Group, 9)]);
    let decoded = script.placed(20, Kind::WaveStartExt, UNTRACED, &[(Group, 9), (Alloc, 1)]).decode();
    assert_eq!(Vec::from_iter(decoded.occupants().iter().map(|wave| wave.workgroup)), [None, Some(9), None]);
}

fn executed(wave: &DecodedWave) -> Vec<Option<u64>> {
    wave.whole.instructions.iter().map(|record| record.executed().map(|time| time.0)).collect()
}

#[test]
fn each_unit_executes_its_instructions_in_order() {
    let mut script = Script::new(Gfx11);
    script.start(0, WAVE).start(0, NEIGHBOUR).inst(200, WAVE, SALU).inst(201, NEIGHBOUR, SMEM);
    script.at(202, Kind::Valu, IN_SLOT).inst(203, WAVE, JUMP).inst(204, NEIGHBOUR, LDS).inst(205, WAVE, VMEM);
    script.inst(206, NEIGHBOUR, VALU).inst(207, WAVE, OTHER_LDS);
    script.at(210, Kind::AluExec, &[(Scalar, 1), (Vector, 1)]).at(212, Kind::AluExec, &[(Vector, 1)]);
    script.at(215, Kind::AluExec, &[(Scalar, 1)]).at(220, Kind::MemExec, &[(Other, 1)]);
    let stream = script.at(221, Kind::MemExec, &[(Vmem, 1)]).at(230, Kind::MemExec, &[]).stream();
    let waves = Decoded::of(&stream, &Setup { executions: true, ..Setup::whole(TRACED_CU) }).waves;
    assert_eq!(executed(&waves[0]), [Some(210), Some(210), None, Some(221)]);
    assert_eq!(executed(&waves[1]), [Some(215), Some(230), Some(212)]);
    assert_eq!(executed(&Decoded::of(&stream, &Setup::whole(TRACED_CU)).waves[0]), [None; 4]);
}

#[test]
fn only_memory_instructions_take_an_exec_token_for_each_half() {
    let cases: [(u64, Kind, Fields, u64); 7] = [
        (CALL, Kind::AluExec, &[(Scalar, 1)], 320),
        (VALU, Kind::AluExec, &[(Vector, 1)], 320),
        (LDS, Kind::MemExec, &[], 330),
        (VMEM, Kind::MemExec, &[(Vmem, 1)], 330),
        // These are a flat load, a ray intersection, and an op on the ray stack in the LDS.
        (28, Kind::MemExec, &[(Vmem, 1)], 330),
        (106, Kind::MemExec, &[(Vmem, 1)], 330),
        (118, Kind::MemExec, &[], 330),
    ];
    for (op, kind, unit, second) in cases {
        let found = one_wave(Gfx12, |script| {
            script.at(200, Kind::Inst, &[(Slot, 2), (Op, op), (Twice, 1)]).inst(250, WAVE, op).inst(260, WAVE, op);
            script.at(310, kind, unit).at(320, kind, unit).at(330, kind, unit).at(340, kind, unit)
        });
        assert_eq!(executed(&found)[..3], [Some(310), Some(second), Some(second + 10)], "op {op}");
    }
}

#[test]
fn instructions_without_a_record_take_their_turn() {
    let found = one_wave(Gfx12, |script| {
        script.inst(150, WAVE, JUMP).inst(200, WAVE, TRAP).inst(201, WAVE, SALU).inst(202, WAVE, RETURN);
        script.inst(203, NEIGHBOUR, SALU).inst(204, WAVE, SALU);
        for time in [210, 220, 230] {
            script.at(time, Kind::AluExec, &[(Scalar, 1)]);
        }
        script
    });
    assert_eq!(executed(&found)[..2], [None, Some(230)]);
}

#[test]
fn an_exec_token_is_not_given_to_the_next_wave_in_the_slot() {
    let mut script = Script::new(Gfx12);
    script.start(0, WAVE).inst(10, WAVE, SALU).end(11, WAVE).start(12, WAVE).inst(13, WAVE, JUMP);
    assert_eq!(executed(&script.at(20, Kind::AluExec, &[(Scalar, 1)]).decode().waves[1]), [None]);
}

#[test]
fn pairing_starts_afresh_after_a_loss_or_a_long_time_without_exec_tokens() {
    for generation in [Gfx10, Gfx12] {
        let found = one_wave(generation, |script| {
            script.inst(200, WAVE, SALU).loss(210).inst(220, WAVE, SALU).at(230, Kind::AluExec, &[(Scalar, 1)])
        });
        assert_eq!(executed(&found)[..2], [None, Some(230)]);
    }
    let found = one_wave(Gfx12, |script| {
        for time in 200..=456 {
            script.inst(time, WAVE, SALU);
        }
        script.at(460, Kind::AluExec, &[(Scalar, 1)])
    });
    assert_eq!(executed(&found).iter().position(Option::is_some), Some(256));
}

#[test]
fn an_exec_token_too_late_for_a_record_to_hold_is_dropped() {
    for (time, expected) in [(65_545, Some(65_545)), (65_550, None)] {
        let mut script = Script::new(Gfx12);
        script.start(0, WAVE).inst(10, WAVE, SALU).at(time, Kind::AluExec, &[(Scalar, 1)]);
        assert_eq!(executed(&script.decode().waves[0]), [expected]);
    }
}

#[test]
fn mi400_names_a_valu_tokens_slot_by_how_recently_it_was_used() {
    let mut script = Script::new(Mi400);
    for (slot, op) in [(0, 10), (1, 10), (2, 11), (3, 12), (4, 13), (5, 14), (6, 15)] {
        script.start(0, Place { slot, ..WAVE }).inst(0, Place { slot, ..WAVE }, op);
    }
    // From 5 4 3 2 1, rank 4 makes it 1 5 4 3 2. Rank 2 then makes it 4 1 5 3 2, and rank 3 makes it 3 4 1 5 2.
    for code in [14, 8, 12, 0, 14] {
        script.then(Kind::Valu, &[(Code, code)]);
    }
    let starts = |wave: &DecodedWave| Vec::from_iter(wave.whole.instructions[1..].iter().map(|record| record.start.0));
    let expected: [&[u64]; 7] = [&[], &[1], &[5], &[3, 4], &[2], &[], &[]];
    assert_eq!(Vec::from_iter(script.decode().waves.iter().map(starts)), expected);
}

#[test]
fn mi400_drops_a_valu_token_whose_rank_is_not_filled() {
    let mut script = Script::new(Mi400);
    script.start(0, Place { slot: 0, ..WAVE }).then(Kind::Valu, &[(Code, 0)]);
    assert!(script.decode().waves[0].records().is_empty());
}

#[test]
fn mi400_begins_the_instruction_after_a_scale_load_a_cycle_early() {
    let found = one_wave(Mi400, |script| {
        script.inst(200, WAVE, SCALE_LOAD).inst(210, WAVE, 178).inst(300, WAVE, 178);
        script.inst(400, WAVE, TRAP).inst(410, WAVE, SCALE_LOAD).inst(415, WAVE, REPLAY).inst(420, WAVE, RETURN);
        script.inst(500, WAVE, 178)
    });
    assert_eq!(found.records()[..3], ["209 0 9 valu", "300 0 8 valu", "500 0 8 valu"]);
}

#[test]
fn mi400_replays_a_faulting_instruction_as_one_long_stall() {
    for (op, category) in [(VMEM, "vmem"), (LDS, "lds"), (SMEM, "smem")] {
        let found = one_wave(Mi400, |script| {
            script.inst(200, WAVE, SALU).inst(300, WAVE, op).at(310, Kind::Immed, IN_SLOT).at(
                320,
                Kind::Immed,
                IN_SLOT,
            );
            script.inst(400, WAVE, REPLAY).at(450, Kind::WaveReady, IN_MASK).inst(500, WAVE, op);
            script.at(500, Kind::WaveReady, IN_MASK).inst(550, WAVE, SALU);
            script.at(590, Kind::WaveReady, IN_MASK).inst(600, WAVE, SALU)
        });
        let replayed = format!("299 201 202 {category}");
        assert_eq!(found.records()[..4], ["200 0 1 salu", &replayed, "550 0 1 salu", "590 10 11 salu"]);
        assert_eq!(found.states(), ["idle 100", "exec 99", "stall 201", "exec 90", "stall 10", "exec 400"]);
    }
}

#[test]
fn mi400_keeps_a_record_that_cannot_fault() {
    let found = one_wave(Mi400, |script| script.inst(200, WAVE, SALU).inst(400, WAVE, REPLAY).inst(500, WAVE, VMEM));
    assert_eq!(found.records()[..2], ["200 0 1 salu", "199 301 302 vmem"]);
    assert_eq!(found.states(), ["idle 99", "stall 301", "exec 500"]);
}

#[test]
fn from_gfx12_on_realtime_samples_that_do_not_rise_are_averaged() {
    let samples = |generation| {
        let mut script = Script::new(generation);
        for (time, tick) in [(10, 100), (21, 100), (30, 0), (40, 200), (40, 205), (50, 300)] {
            script.at(time, Kind::Stamp, &[(Realtime, 1), (Value, tick)]);
        }
        script.at(60, Kind::Stamp, &[(Realtime, 1), (Lost, 1), (Value, 400)]).decode().events("realtime damage")
    };
    assert_eq!(samples(Gfx12), ["15 realtime 100", "40 realtime 202", "50 realtime 300"]);
    assert_eq!(samples(Gfx11).len(), 5);
    let gfx10 = Script::new(Gfx10).at(10, Kind::Stamp, &[(Type, 2), (Value, 100)]).decode();
    assert_eq!(gfx10.events("realtime"), ["10 realtime 100"]);
}

#[test]
fn a_long_delta_is_no_damage_unless_it_is_days() {
    let mut script = Script::new(Gfx12);
    script.start(0, WAVE).then(Kind::Stamp, &[(Value, 1 << 40)]).then(Kind::Stamp, &[(Value, 1 << 50)]);
    let decoded = script.inst(0, WAVE, SALU).end(1, WAVE).decode();
    assert_eq!(decoded.waves[0].records(), ["1099511627776 0 1 salu"]);
    assert_eq!(decoded.events("damage"), ["1099511627776 damage BadTime"]);
}

#[test]
fn an_unknown_prefix_is_damage() {
    let mut stream = Script::new(Gfx11).stream();
    stream.bytes = [&stream.bytes[..], &[0x41]].concat().into();
    assert_eq!(Decoded::of(&stream, &Setup::whole(0)).events("damage"), ["0 damage BadToken"]);
}

#[test]
fn events_come_as_flags_as_tokens_of_their_own_and_as_writes() {
    let mut script = Script::new(Gfx11);
    for flag in [Spm, Rinse, Save, StallOn, StallOff, DidtOn, DidtOff] {
        script.at(0, Kind::Misc, &[(flag, 1)]);
    }
    script.at(1, Kind::Event, &[(Id, 0x28)]).at(2, Kind::EventSync, &[]).compute_register(3, 0, 0xFF, 0x407);
    let events = script.at(4, Kind::RegInit, &[(Type, 1), (Value, 1)]).decode().events("event register dispatch");
    let flags =
        ["SPM_SAMPLE", "GC_RINSE", "SAVE_CONTEXT", "STALL_BEGIN", "STALL_END", "DIDT_STALL_BEGIN", "DIDT_STALL_END"];
    assert_eq!(events[..7], flags.map(|name| format!("0 event {name}")));
    assert_eq!(events[7..], ["1 event BOTTOM_OF_PIPE_TS", "2 event EVENT_SYNC", "3 event CS_PARTIAL_FLUSH"]);
}

#[test]
fn only_gfx10_sends_userdata_as_a_compute_register() {
    let markers = |generation| Script::new(generation).compute_register(0, 0, 0xC342, 0x506).decode().events("marker");
    assert_eq!(markers(Gfx10), ["0 marker 0 vkCmdDispatch"]);
    assert!(markers(Gfx11).is_empty());
}

#[test]
fn shader_data_is_told_from_gfx11s_writes_of_exec() {
    let data = |generation, kind, flag| {
        Script::new(generation).placed(1, kind, UNTRACED, &[(Value, 77), flag]).decode().events("data")
    };
    assert_eq!(data(Gfx10, Kind::Data, (Exec, 1)), ["1 data 4.1.5 77 short=false handler=false"]);
    assert_eq!(data(Gfx11, Kind::DataShort, (Exec, 0)), ["1 data 4.1.5 77 short=true handler=false"]);
    assert!(data(Gfx11, Kind::DataShort, (Exec, 1)).is_empty());
    assert_eq!(data(Gfx12, Kind::Data, (Privileged, 2)), ["1 data 4.1.5 77 short=false handler=true"]);
}
