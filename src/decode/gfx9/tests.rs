//! The rules of gfx9, on streams whose answers were worked out from docs/formats.md.

use super::traced_cu::guess_traced_cu;
use crate::decode::testing::{DecodedWave, NEIGHBOUR, Script, UNTRACED, WAVE, one_wave};
use crate::model::Generation::Gfx9;
use crate::model::{Class, Place};
use crate::token::Field::*;
use crate::token::Kind;

// These are codes of ISSUE.
const STALL: u64 = 1;
const ISSUE: u64 = 2;
const IMMEDIATE: u64 = 3;
// These are ops of INST.
const SALU: u64 = 1;
const VMEM: u64 = 2;
const VALU: u64 = 5;
const WRITE_PC: u64 = 7;
const MESSAGE: u64 = 15;
const VMEM_REPLAY: u64 = 21;
const TRAP: u64 = 29;

fn wave(tokens: impl FnOnce(&mut Script) -> &mut Script) -> DecodedWave {
    one_wave(Gfx9, tokens)
}

#[test]
fn an_op_has_a_category_and_on_each_simd_a_time_at_which_its_inst_is_due() {
    // With its INST 12 cycles after the issue, an instruction takes 16 less the expected delay.
    let cases: [(&[u64], &str, [u64; 4]); 10] = [
        (&[0, 16], "smem", [8, 12, 12, 12]),
        (&[1, 17], "salu", [8, 12, 12, 12]),
        (&[2, 3], "vmem", [16; 4]),
        (&[4, 14], "flat", [16; 4]),
        (&[5, 18, 28], "valu", [12, 16, 16, 12]),
        (&[6], "lds", [12, 16, 16, 16]),
        (&[7], "salu", [16; 4]),
        (&[12], "jump", [12, 16, 16, 16]),
        (&[13], "next", [12, 16, 16, 16]),
        (&[29], "context", [16; 4]),
    ];
    for (ops, category, durations) in cases {
        for &op in ops {
            for (simd, duration) in (0..).zip(durations) {
                let place = Place { simd, ..WAVE };
                let decoded = Script::new(Gfx9).start(0, place).code(200, place, ISSUE).inst(212, place, op).decode();
                assert_eq!(decoded.waves[0].records(), [format!("200 0 {duration} {category}")], "op {op}");
                assert_eq!(decoded.waves[0].whole.instructions[0].class() == Class::Matrix, op == 28);
            }
        }
    }
}

#[test]
fn exports_replays_and_a_lone_message_leave_no_record() {
    for op in [8, 9, 10, 11, 15, 19, 20, 21, 22, 23, 24, 25, 26, 27, 30, 31] {
        assert!(wave(|script| script.issue(200, WAVE, op)).records().is_empty(), "op {op}");
    }
}

#[test]
fn an_overlap_advances_the_phase_of_all_waves() {
    let mut script = Script::new(Gfx9);
    script.start(0, WAVE).start(0, NEIGHBOUR);
    script.code(100, NEIGHBOUR, ISSUE).inst(112, NEIGHBOUR, VALU);
    // This one issues just as the first ends, which is no overlap.
    script.code(112, NEIGHBOUR, ISSUE).inst(124, NEIGHBOUR, VALU);
    script.code(200, WAVE, ISSUE).code(204, WAVE, ISSUE).inst(212, WAVE, VALU).inst(216, WAVE, VALU);
    let waves = script.code(300, NEIGHBOUR, ISSUE).inst(312, NEIGHBOUR, VALU).decode().waves;
    assert_eq!(waves[0].records(), ["200 0 4 valu", "204 0 16 valu"]);
    assert_eq!(waves[1].records(), ["100 0 12 valu", "112 0 12 valu", "300 0 16 valu"]);
}

#[test]
fn one_issue_token_serves_several_slots() {
    let last = Place { slot: 9, ..WAVE };
    let mut script = Script::new(Gfx9);
    script.start(0, WAVE).start(0, NEIGHBOUR).start(0, last);
    script.at(200, Kind::Issue, &[(Codes, 0b11_00_00_00_00_00_01_10_00_11)]);
    let waves = script.inst(200, WAVE, SALU).issue(208, NEIGHBOUR, SALU).decode().waves;
    let records = Vec::from_iter(waves.iter().flat_map(DecodedWave::records));
    assert_eq!(records, ["200 0 4 salu", "200 8 12 salu", "200 4 4 immed"]);
}

#[test]
fn an_inst_closes_the_oldest_open_record() {
    let found = wave(|script| {
        script.inst(196, WAVE, VMEM).issue(196, WAVE, SALU);
        script.code(200, WAVE, ISSUE).code(204, WAVE, IMMEDIATE).code(208, WAVE, ISSUE).code(212, WAVE, ISSUE);
        script.inst(212, WAVE, VMEM).inst(212, WAVE, SALU)
    });
    // The load overlaps the immediate, and the last record is never closed.
    assert_eq!(found.records(), ["196 0 4 salu", "200 0 16 vmem", "204 4 4 immed", "208 0 4 salu", "212 0 0 none"]);
}

#[test]
fn a_stalled_record_starts_at_its_last_mark() {
    let found = wave(|script| script.code(200, WAVE, STALL).code(208, WAVE, STALL).issue(220, WAVE, SALU));
    assert_eq!(found.records(), ["208 12 16 salu"]);
    assert_eq!(found.whole.instructions[0].issued.0, 220);
    assert_eq!(found.states(), ["idle 100", "stall 20", "idle 780"]);
}

#[test]
fn a_stall_belongs_to_the_next_issue_and_begins_after_the_record_before() {
    let found = wave(|script| {
        script.code(200, WAVE, ISSUE).code(200, WAVE, STALL).inst(212, WAVE, VMEM).issue(240, WAVE, SALU)
    });
    assert_eq!(found.records(), ["200 0 16 vmem", "216 24 28 salu"]);
}

#[test]
fn a_mark_at_the_time_of_issue_does_not_move_the_record() {
    let found = wave(|script| script.issue(200, WAVE, SALU).code(200, WAVE, STALL).issue(200, WAVE, SALU));
    assert_eq!(found.records(), ["200 0 4 salu", "200 0 4 salu"]);
}

#[test]
fn an_immediate_waits_from_the_end_of_the_record_before() {
    let found = wave(|script| script.issue(200, WAVE, SALU).code(240, WAVE, IMMEDIATE).issue(260, WAVE, SALU));
    assert_eq!(found.records(), ["200 0 4 salu", "204 40 40 immed", "260 0 4 salu"]);
    assert_eq!(found.states(), ["idle 100", "exec 4", "wait 40", "exec 16", "idle 740"]);
}

#[test]
fn neighbouring_waits_stay_apart() {
    let found = wave(|script| script.code(200, WAVE, IMMEDIATE).code(220, WAVE, IMMEDIATE));
    assert_eq!(found.records(), ["200 4 4 immed", "204 20 20 immed"]);
    assert_eq!(found.states(), ["idle 100", "wait 4", "wait 20", "idle 776"]);
}

#[test]
fn a_record_is_clipped_by_the_next_and_its_stall_with_it() {
    let found = wave(|script| {
        script.code(200, WAVE, ISSUE).inst(216, WAVE, VMEM).code(216, WAVE, IMMEDIATE);
        script.code(240, WAVE, IMMEDIATE).issue(240, WAVE, SALU)
    });
    assert_eq!(found.records(), ["200 0 16 vmem", "216 4 4 immed", "220 20 20 immed", "240 0 4 salu"]);
}

#[test]
fn a_barrier_is_one_immediate_from_its_message_on() {
    let found = wave(|script| script.issue(200, WAVE, SALU).issue(220, WAVE, MESSAGE).code(300, WAVE, IMMEDIATE));
    assert_eq!(found.records(), ["200 0 4 salu", "220 84 84 immed"]);
    assert_eq!(found.states(), ["idle 100", "exec 20", "wait 84", "idle 696"]);
}

#[test]
fn the_last_message_is_the_end_of_the_program() {
    let found = wave(|script| script.issue(200, WAVE, SALU).issue(240, WAVE, MESSAGE));
    assert_eq!(found.records(), ["200 0 4 salu", "204 0 40 message"]);
    assert_eq!(found.states(), ["idle 100", "exec 4", "wait 40", "idle 756"]);

    let stalled = wave(|script| script.issue(200, WAVE, SALU).code(220, WAVE, STALL).issue(240, WAVE, MESSAGE));
    assert_eq!(stalled.records(), ["200 0 4 salu", "220 20 24 message"]);
    assert_eq!(stalled.states(), ["idle 100", "exec 20", "stall 0", "stall 24", "idle 756"]);

    let late = wave(|script| script.issue(200, WAVE, SALU).issue(996, WAVE, MESSAGE));
    assert_eq!(late.states(), ["idle 100", "exec 4", "wait 796"]);
}

#[test]
fn a_replay_stretches_the_latest_record_of_its_op() {
    let cases =
        [(19, 0, "smem"), (20, 16, "smem"), (21, 2, "vmem"), (22, 3, "vmem"), (23, 4, "flat"), (24, 14, "flat")];
    for (replay, original, category) in cases {
        let found = wave(|script| {
            script.issue(196, WAVE, original).issue(200, WAVE, original).issue(204, WAVE, SALU).issue(400, WAVE, replay)
        });
        let expected = [format!("196 0 4 {category}"), format!("200 200 204 {category}"), "204 0 4 salu".into()];
        assert_eq!(found.records(), expected);
    }
}

#[test]
fn a_replay_right_after_its_original_only_uses_it_up() {
    let found = wave(|script| {
        script.issue(200, WAVE, VMEM).issue(300, WAVE, VMEM_REPLAY);
        script.issue(304, WAVE, SALU).issue(400, WAVE, VMEM_REPLAY)
    });
    assert_eq!(found.records(), ["200 0 4 vmem", "304 0 4 salu"]);
}

#[test]
fn a_trap_is_one_record_until_the_handler_returns() {
    let found = wave(|script| {
        script.issue(200, WAVE, TRAP).issue(220, WAVE, SALU).new_pc(224, WAVE, 0x5000).end(240, WAVE);
        script.issue(300, WAVE, WRITE_PC).issue(320, WAVE, SALU).new_pc(324, WAVE, 0x1010)
    });
    assert_eq!(found.records(), ["200 0 104 context", "320 0 4 salu"]);
    assert_eq!(found.anchors(), [(0, 0x1000), (1, 0x1010)]);
    assert_eq!(found.life(), (100, 1000, true));
}

#[test]
fn an_address_in_a_handler_is_ignored() {
    let found = wave(|script| script.issue(200, WAVE, TRAP).new_pc(224, WAVE, 0x5000).issue(300, WAVE, WRITE_PC));
    assert_eq!(found.anchors(), [(0, 0x1000)]);
}

#[test]
fn a_saved_wave_keeps_its_slot() {
    let mut script = Script::new(Gfx9);
    script.start(100, WAVE).placed(104, Kind::WaveStart, WAVE, &[(Count, 65)]).issue(200, WAVE, SALU);
    script.at(300, Kind::Misc, &[(Type, 6)]).issue(304, WAVE, SALU).issue(308, WAVE, WRITE_PC);
    script.placed(320, Kind::WaveStart, WAVE, &[(Count, 96)]).end(324, WAVE).issue(328, WAVE, WRITE_PC);
    script.placed(400, Kind::WaveStart, WAVE, &[(Count, 100)]).issue(420, WAVE, WRITE_PC).issue(440, WAVE, SALU);
    let decoded = script.placed(500, Kind::WaveStart, UNTRACED, &[(Count, 96)]).end(1000, WAVE).decode();
    assert_eq!(decoded.waves[0].records(), ["200 0 4 salu", "320 0 104 context", "440 0 4 salu"]);
    assert_eq!(decoded.waves[0].wave.contexts, 1);
    assert_eq!(decoded.events("start end"), ["100 start 1.0.2 0x0", "500 start 4.1.5 0x0", "1000 end 1.0.2 0x0"]);
}

#[test]
fn addresses_answer_jumps_in_order_and_else_name_the_next_record() {
    let found = wave(|script| {
        script.issue(200, WAVE, WRITE_PC).issue(204, WAVE, WRITE_PC).issue(208, WAVE, SALU).issue(212, WAVE, SALU);
        script.new_pc(216, WAVE, 0x2000).new_pc(216, WAVE, 0x3000).new_pc(216, WAVE, 0x4000).new_pc(216, WAVE, 0x5000)
    });
    assert_eq!(found.anchors(), [(0, 0x1000), (1, 0x2000), (2, 0x3000), (4, 0x5000)]);
}

#[test]
fn anchors_follow_their_records_when_a_message_is_taken_out() {
    let found = wave(|script| {
        script.issue(196, WAVE, WRITE_PC).issue(200, WAVE, MESSAGE).new_pc(200, WAVE, 0x2000);
        script.code(204, WAVE, ISSUE).code(208, WAVE, IMMEDIATE).new_pc(208, WAVE, 0x3000).inst(208, WAVE, MESSAGE)
    });
    assert_eq!(found.anchors(), [(0, 0x1000), (1, 0x2000), (2, 0x3000)]);
}

#[test]
fn an_inst_opens_a_wave_whose_start_is_missing() {
    let mut script = Script::new(Gfx9);
    let decoded = script.code(96, WAVE, ISSUE).inst(100, WAVE, SALU).issue(200, WAVE, SALU).decode();
    assert_eq!(decoded.waves[0].wave.occupant.place, WAVE);
    assert_eq!(decoded.waves[0].records(), ["200 0 4 salu"]);
    assert_eq!(decoded.waves[0].life(), (100, 208, false));
    assert_eq!(decoded.events("start damage"), ["200 damage CutShort { waves: 1 }"]);
}

#[test]
fn a_wave_that_is_cut_short_has_no_closing_message() {
    let decoded = Script::new(Gfx9).start(100, WAVE).issue(200, WAVE, SALU).issue(240, WAVE, MESSAGE).decode();
    assert_eq!(decoded.waves[0].records(), ["200 0 4 salu"]);
    assert_eq!(decoded.waves[0].states(), ["idle 100", "exec 40"]);
}

#[test]
fn a_second_start_only_replaces_the_address() {
    let mut script = Script::new(Gfx9);
    let decoded = script.start(100, WAVE).dispatch(200, 0, 0x2000).start(200, WAVE).end(300, WAVE).decode();
    assert_eq!(decoded.events("start end"), ["100 start 1.0.2 0x0", "300 end 1.0.2 0x2000"]);
    assert_eq!(Vec::from_iter(decoded.waves.iter().map(DecodedWave::life)), [(100, 300, true)]);
}

#[test]
fn an_end_without_a_start_counts_on_the_traced_cu_too_but_not_after_a_loss() {
    let decoded = Script::new(Gfx9).end(100, WAVE).end(200, UNTRACED).loss(300).end(400, UNTRACED).decode();
    assert_eq!(
        decoded.events("start end"),
        ["0 start 1.0.2 0x0", "100 end 1.0.2 0x0", "0 start 4.1.5 0x0", "200 end 4.1.5 0x0"]
    );
}

#[test]
fn only_a_grouped_wave_has_a_workgroup() {
    let mut script = Script::new(Gfx9);
    script.placed(0, Kind::WaveStart, WAVE, &[(Grouped, 1), (Group, 5)]);
    let decoded = script.placed(0, Kind::WaveStart, NEIGHBOUR, &[(Group, 5)]).decode();
    assert_eq!(Vec::from_iter(decoded.occupants().iter().map(|wave| wave.workgroup)), [Some(5), None]);
}

#[test]
fn impossible_slots_and_stamps_are_damage() {
    let mut script = Script::new(Gfx9);
    script.start(4, Place { slot: 10, ..WAVE }).inst(8, Place { slot: 15, ..WAVE }, SALU);
    // The first stamp takes the clock from 16 back to 12.
    script.at(16, Kind::Misc, &[(Type, 1)]).then(Kind::Stamp, &[(Value, 5000)]);
    let decoded = script.then(Kind::Misc, &[(Type, 1)]).then(Kind::Stamp, &[(Value, 10)]).decode();
    assert_eq!(decoded.events("start damage"), ["4 damage BadToken", "8 damage BadToken", "12 damage BadTime"]);
}

#[test]
fn events_come_as_misc_as_tokens_of_their_own_and_as_privileged_writes() {
    let mut script = Script::new(Gfx9);
    for misc_type in [0, 1, 3, 4, 5, 6, 7] {
        script.at(0, Kind::Misc, &[(Type, misc_type)]);
    }
    for kind in [Kind::Event, Kind::EventCs, Kind::EventGfx1] {
        script.at(4, kind, &[(Id, 0x2F)]);
    }
    let events = script.at(8, Kind::RegCsPriv, &[(Address, 0x7F), (Value, 7)]).decode().events("event register");
    let misc = ["SURF_SYNC", "STALL_BEGIN", "STALL_END", "SAVE_CONTEXT", "SHOOT_DOWN"];
    assert_eq!(events[..5], misc.map(|name| format!("0 event {name}")));
    assert_eq!(events[5..], ["4 event CS_DONE", "4 event CS_DONE", "4 event CS_DONE", "8 event CS_PARTIAL_FLUSH"]);
}

#[test]
fn reads_and_privileged_writes_do_nothing() {
    let mut script = Script::new(Gfx9);
    script.at(0, Kind::Reg, &[(Address, 0xC342), (Value, 0x506)]);
    let decoded = script.at(4, Kind::RegCsPriv, &[(Me, 0), (Pipe, 2), (Address, 0), (Value, 1)]).decode();
    assert_eq!(decoded.events("register marker dispatch event"), ["4 register 6 CS_PRIV_0x00 1"]);
}

#[test]
fn counters_are_dated_back_by_their_cu() {
    let sample = [(Cu, 3), (Bank, 1), (Count0, 1), (Count1, 2), (Count2, 3), (Count3, 8191)];
    let mut script = Script::new(Gfx9);
    script.rocm_words(0, &[0x434F_5200, 0x4_0106]).at(100, Kind::Perf, &sample).at(104, Kind::Perf, &[(Array, 1)]);
    assert_eq!(script.decode().events("counters"), ["88 counters 3 1 [1, 2, 3, 8191] Some(Cycles(64))"]);
}

#[test]
fn shader_data_comes_from_any_wave() {
    let decoded = Script::new(Gfx9).placed(8, Kind::Data, UNTRACED, &[(Value, 77)]).decode();
    assert_eq!(decoded.events("data"), ["8 data 4.1.5 77 short=false handler=false"]);
}

#[test]
fn the_traced_cu_is_the_one_with_waves_where_instructions_are() {
    let on = |cu, slot| Place { cu, simd: 1, slot };
    let mut script = Script::new(Gfx9);
    // CU 2 lacks a slot, CU 3's wave has ended, and CU 132 is CU 4 of the other array.
    script.start(0, on(2, 0)).start(0, on(3, 0)).start(0, on(3, 1)).end(0, on(3, 1));
    script.start(0, on(132, 0)).start(0, on(132, 1)).start(0, on(9, 0)).start(0, on(9, 1));
    script.issue(100, on(0, 0), SALU).issue(100, on(0, 1), SALU);
    assert_eq!(guess_traced_cu(&script.stream()), 9);
}

#[test]
fn among_equal_cus_the_traced_one_ends_just_after_the_message() {
    let on = |cu| Place { cu, ..WAVE };
    for (op, end, expected) in [(MESSAGE, 112, 7), (MESSAGE, 116, 3), (SALU, 112, 3)] {
        let mut script = Script::new(Gfx9);
        script.start(0, on(3)).start(0, on(7)).issue(100, WAVE, op).end(end, on(7)).end(end, on(3));
        assert_eq!(guess_traced_cu(&script.stream()), expected);
    }
}
