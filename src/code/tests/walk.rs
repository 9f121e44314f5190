//! The walk, and the changes that it makes to times. The expected figures follow from docs/formats.md.

use super::sketch::{address, catalog};
use crate::code::stitch::Stitcher;
use crate::code::{StreamCode, WalkRules};
use crate::decode::{Anchor, Records};
use crate::model::Category::{self, *};
use crate::model::{Cycles, Damage, Instruction, State, StateSpan, Wave};

struct Walked {
    records: Vec<Instruction>,
    /// The position in the text of each record's instruction.
    positions: Vec<Option<u64>>,
    states: Vec<StateSpan>,
    damage: Option<Damage>,
    is_whole: bool,
}

impl Walked {
    fn all_positions(&self) -> Vec<u64> {
        assert!(self.damage.is_none(), "{:?}", self.damage);
        self.positions.iter().map(|position| position.expect("every record has an address")).collect()
    }

    fn times(&self, record: usize) -> (u64, u64) {
        (self.records[record].start.0, self.records[record].duration.0)
    }
}

/// A wave from cycle 0 to 10,000 that starts at the first instruction. `jumps` are further records with their positions.
fn walk_with(chip: &str, text: &str, records: Vec<Instruction>, jumps: &[(u64, u64)], part_size: usize) -> Walked {
    const END: Cycles = Cycles(10_000);
    let mut code = StreamCode::new(catalog(chip, text, &[0]));
    let rules = WalkRules { generation: chip.parse().unwrap(), silent_barrier_waits: chip == "gfx1200" };
    let mut stitcher = Stitcher::new(rules, Cycles(0));
    let anchor = |&(record, position): &(u64, u64)| Anchor { record, address: address(position) };
    let mut next = Records {
        anchors: [(0, 0)].iter().chain(jumps).map(anchor).collect(),
        states: vec![StateSpan::new(State::Exec, Cycles(0)..END)],
        ..Records::default()
    };
    let mut all = Records::default();
    let mut parts = records.chunks(part_size).peekable();
    while let Some(part) = parts.next() {
        next.instructions = part.to_vec();
        let settled = stitcher.push(&mut code, std::mem::take(&mut next), parts.peek().is_none().then_some(END));
        all.instructions.extend(settled.instructions);
        all.states.extend(settled.states);
    }
    let position = |record| Some((code.listing().site(record)?.elf_address() - address(0).gpu) / 4);
    Walked {
        positions: all.instructions.iter().map(position).collect(),
        records: all.instructions,
        states: all.states,
        damage: stitcher.damage(&code, &Wave::default()),
        is_whole: stitcher.is_whole(&code),
    }
}

fn walk(chip: &str, text: &str, records: Vec<Instruction>) -> Walked {
    walk_with(chip, text, records, &[], usize::MAX)
}

fn timed(records: &[(Category, u64, u64)]) -> Vec<Instruction> {
    let record = |&(category, start, cycles)| Instruction::new(category, Cycles(start), Cycles(start), Cycles(cycles));
    records.iter().map(record).collect()
}

/// Records of 4 cycles, 8 apart.
fn spaced(categories: &[Category]) -> Vec<Instruction> {
    let records: Vec<_> = categories.iter().zip(1..).map(|(&category, number)| (category, 8 * number, 4)).collect();
    timed(&records)
}

#[test]
fn branches_follow_their_records_and_silent_instructions_have_none() {
    let text = "s_delay_alu 0; v_nop; s_delay_alu 0; s_cbranch_scc1 -4; s_branch 1; v_nop; s_endpgm";
    let walked = walk("gfx1100", text, spaced(&[Valu, Jump, Valu, Next, Jump, Message]));
    assert_eq!(walked.all_positions(), [1, 3, 1, 3, 4, 6]);
    assert!(walked.is_whole);
}

#[test]
fn a_walk_is_whole_only_at_or_just_before_the_end() {
    let text = "v_nop; v_nop; s_endpgm";
    assert!(walk("gfx1100", text, spaced(&[Valu, Valu])).is_whole);
    assert!(!walk("gfx1100", text, spaced(&[Valu])).is_whole);
    let too_long = walk("gfx1100", text, spaced(&[Valu, Valu, Message, Valu]));
    assert!(matches!(too_long.damage, Some(Damage::CodeMismatch { expected: "its end", .. })) && !too_long.is_whole);
}

#[test]
fn only_rdna_reports_a_skipped_instruction_as_an_immediate() {
    let text = "v_nop; s_endpgm";
    assert_eq!(walk("gfx1030", text, spaced(&[Immed, Message])).all_positions(), [0, 1]);
    assert!(walk("gfx942", text, spaced(&[Immed, Message])).damage.is_some());
}

#[test]
fn a_call_leads_to_its_target_and_a_return_needs_an_anchor() {
    let text = "s_call_b64 s[30:31], 2; v_nop; s_endpgm; callee: ds_nop; s_setpc_b64 s[30:31]";
    let records = spaced(&[Salu, Lds, Salu, Valu, Message]);
    assert_eq!(walk_with("gfx942", text, records.clone(), &[(3, 1)], usize::MAX).all_positions(), [0, 3, 4, 1, 2]);
    let lost = walk("gfx942", text, records);
    assert_eq!(lost.positions, [Some(0), Some(3), Some(4), Option::None, Option::None]);
    assert!(lost.damage.is_none());
}

#[test]
fn a_trap_loses_the_way_without_damage() {
    let walked = walk("gfx942", "v_nop; v_nop; s_endpgm", spaced(&[Valu, Context, Valu, Message]));
    assert_eq!(walked.positions, [Some(0), Option::None, Option::None, Option::None]);
    assert!(walked.damage.is_none());
}

#[test]
fn an_early_mismatch_takes_back_the_addresses_and_a_late_one_keeps_them() {
    for (fitting, kept) in [(63, 0), (64, 64)] {
        let text = format!("{}ds_nop; s_endpgm", "v_nop;".repeat(fitting));
        let walked = walk("gfx942", &text, spaced(&vec![Valu; fitting + 2]));
        assert_eq!(walked.positions.iter().flatten().count(), kept);
        let Some(Damage::CodeMismatch { address: at, expected, found, matched, records, .. }) = walked.damage else {
            panic!("no mismatch");
        };
        assert_eq!((at, expected, found), (address(fitting as u64).gpu, "LDS", Valu));
        assert_eq!((matched, records), (kept as u64, fitting as u64 + 2));
    }
}

#[test]
fn gfx9_exchanges_an_immediate_with_its_neighbour_in_the_same_round() {
    let text = "s_mov_b32 s0, 0; s_nop 0; s_endpgm";
    let out_of_order = |gap: u64| timed(&[(Immed, 8, 4), (Salu, 8 + gap, 4), (Message, 40, 4)]);
    let walked = walk("gfx942", text, out_of_order(4));
    assert_eq!(walked.all_positions(), [0, 1, 2]);
    assert_eq!([walked.records[0].category, walked.records[1].category], [Salu, Immed]);

    assert!(walk("gfx942", text, out_of_order(5)).damage.is_some());
    assert!(walk("gfx1100", text, out_of_order(4)).damage.is_some());
    assert!(walk("gfx942", "s_mov_b32 s0, 0; v_nop; s_endpgm", out_of_order(4)).damage.is_some());
}

#[test]
fn a_scaled_matrix_instruction_takes_a_round_before_and_after_where_there_is_room() {
    let text = "v_nop; v_mfma_scale_f32_16x16x128_f8f6f4 a[0:3], v[0:7], v[0:7], a[0:3], v0, v0; v_nop; s_endpgm";
    let retimed = |start, next| {
        let walked =
            walk("gfx950", text, timed(&[(Valu, 96, 4), (Valu, start, 4), (Valu, next, 4), (Message, 200, 4)]));
        assert_eq!(walked.records[1].issued, Cycles(start));
        walked.times(1)
    };
    assert_eq!(retimed(108, 113), (104, 12), "a gap before and after");
    assert_eq!(retimed(108, 112), (104, 8), "a gap only before");
    assert_eq!(retimed(100, 108), (100, 8), "a whole round only after");
    assert_eq!(retimed(100, 107), (100, 4), "no room");
}

#[test]
fn a_wide_move_on_mi400_takes_two_cycles() {
    let duration =
        |chip| walk(chip, "v_mov_b64 v[0:1], 0; s_endpgm", timed(&[(Valu, 8, 1), (Message, 20, 1)])).times(0).1;
    assert_eq!([duration("gfx1250"), duration("gfx942")], [2, 1]);
}

#[test]
fn a_barrier_wait_without_a_record_gets_one_that_fills_the_gap() {
    let text = "v_nop; s_barrier_wait -1; s_mov_b32 s0, 0; s_endpgm";
    let walked = walk("gfx1200", text, timed(&[(Valu, 10, 1), (Salu, 50, 2), (Message, 60, 1)]));
    assert_eq!(walked.all_positions(), [0, 1, 2, 3]);
    assert_eq!((walked.records[1].category, walked.times(1), walked.times(2)), (Immed, (11, 39), (50, 2)));
    assert_eq!(walked.records[1].issued, Cycles(50));
    let states: Vec<_> = walked.states.iter().map(|span| (span.state, span.start.0, span.end.0)).collect();
    assert_eq!(states, [(State::Exec, 0, 11), (State::Wait, 11, 50), (State::Exec, 50, 10_000)]);

    let without_gap = walk("gfx1200", text, timed(&[(Valu, 10, 1), (Salu, 11, 2), (Message, 60, 1)]));
    assert_eq!((without_gap.times(1), without_gap.times(2)), ((11, 1), (12, 1)));
    let without_room = walk("gfx1200", text, timed(&[(Valu, 10, 1), (Salu, 11, 1), (Message, 60, 1)]));
    assert_eq!((without_room.times(1), without_room.times(2), without_room.states.len()), ((11, 0), (11, 1), 1));
}

#[test]
fn the_records_that_follow_decide_whether_a_barrier_wait_left_one() {
    let text = "s_mov_b32 s0, 0; s_barrier_wait -1; s_nop 0; s_nop 0; s_mov_b32 s0, 0; s_endpgm";
    for (immediates, waits_start) in [(3, 16), (2, 12)] {
        let categories = [&[Salu][..], &vec![Immed; immediates], &[Salu, Message]].concat();
        let walked = walk("gfx1200", text, spaced(&categories));
        assert_eq!(walked.all_positions(), [0, 1, 2, 3, 4, 5]);
        assert_eq!(walked.times(1).0, waits_start, "{immediates} immediates");
    }
    // Without the header's bit, the wait must have its record.
    assert!(walk("gfx1201", text, spaced(&[Salu, Immed, Immed, Salu, Message])).damage.is_some());
}

#[test]
fn a_gfx9_message_may_have_no_record() {
    let text = "s_sendmsg sendmsg(MSG_INTERRUPT); v_nop; s_endpgm";
    assert_eq!(walk("gfx942", text, spaced(&[Valu, Message])).all_positions(), [1, 2]);
    assert_eq!(walk("gfx942", text, spaced(&[Immed, Valu, Message])).all_positions(), [0, 1, 2]);
}

#[test]
fn the_parts_in_which_a_wave_comes_change_nothing() {
    let text = "v_nop; s_barrier_wait -1; s_nop 0; s_cbranch_scc1 -4; s_endpgm";
    let categories =
        [[Valu, Immed, Jump, Valu, Immed, Immed, Jump].repeat(150), vec![Valu, Immed, Next, Message]].concat();
    let whole = walk("gfx1200", text, spaced(&categories));
    assert_eq!(whole.all_positions(), [[0, 1, 2, 3].repeat(301), vec![4]].concat());
    for part_size in [1, 100, 321] {
        let in_parts = walk_with("gfx1200", text, spaced(&categories), &[], part_size);
        assert!(in_parts.records == whole.records && in_parts.states == whole.states, "parts of {part_size}");
    }
}
