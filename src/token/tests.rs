//! Framing and time, on streams whose answers were worked out from docs/formats.md.

use super::assemble::Assembler;
use super::gfx9::misc::TIME_RESET;
use super::names::Field::{self, *};
use super::names::Kind;
use super::rdna::{GFX12_STAMP, IMMED, INST, MISC, REG, VALU, WAVE_READY, has_rare_prefix};
use super::rdna_frames::RdnaFrames;
use super::rdna_reader::RdnaReader;
use super::scan::Method;
use super::set::TokenSet;
use super::timed::Token;
use super::tokens::Tokens;
use crate::model::Cycles;
use crate::model::Generation::{self, *};

fn rows(generation: Generation, bytes: &[u8]) -> Vec<String> {
    Tokens::of_stream(generation, bytes).map(|token| token.to_string().replace('\t', " ")).collect()
}

/// The kind and time of each token, as read back after the header.
fn times(generation: Generation, tokens: &[(Kind, &[(Field, u64)])]) -> Vec<(Kind, u64)> {
    let mut stream = Assembler::new(generation, 0, 0, &[]);
    for (kind, fields) in tokens {
        stream.token(*kind, fields);
    }
    let bytes = stream.finish();
    let read = Tokens::of_stream(generation, &bytes).filter(|token| token.kind() != Kind::Header);
    read.take(tokens.len()).map(|token| (token.kind(), token.time.0)).collect()
}

#[test]
fn names_are_the_variants_in_snake_case() {
    let kinds = Kind::ALL.iter().map(|kind| (kind.name(), format!("{kind:?}")));
    let fields = Field::ALL.iter().map(|field| (field.name(), format!("{field:?}")));
    for (name, variant) in kinds.chain(fields) {
        let camel_case: String = name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        assert_eq!(camel_case, variant);
    }
}

#[test]
fn gfx9_tokens_have_the_length_of_their_type() {
    let lengths = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6];
    for (token_type, length) in (0..).zip(lengths) {
        let mut bytes = [0; 16];
        bytes[0] = token_type;
        assert_eq!(Tokens::new(Gfx9, &bytes, 0).nth(1).unwrap().offset(), length, "type {token_type}");
        assert_eq!(Tokens::new(Gfx9, &bytes[..length as usize], 0).count(), 1);
        assert_eq!(Tokens::new(Gfx9, &bytes[..length as usize - 1], 0).count(), 0);
    }
}

#[test]
fn gfx9_fields_lie_where_the_register_headers_say() {
    let bytes = [0x30, 0x00, 0x53, 0x9D, 0x26, 0x70, 0x4D, 0x00, 0x02, 0x00, 0xFA, 0xE4];
    assert_eq!(
        rows(Gfx9, &bytes),
        [
            "0 12 MISC delta=3 array=0 type=0",
            "2 16 WAVE_START delta=1 array=0 cu=5 slot=7 simd=2 pipe=2 me=1 gfx=0 grouped=1 count=64 group=3",
            "6 16 ISSUE delta=0 simd=2 codes=0x200",
            "10 20 INST delta=1 slot=7 simd=2 op=28",
        ]
    );
}

#[test]
fn rocms_header_is_passed_over_only_where_it_is() {
    let first_offset = |generation, start: [u8; 2]| {
        let bytes = [&start[..], &[0; 14]].concat();
        Tokens::of_stream(generation, &bytes).next().unwrap().offset()
    };
    for header in [[0x11, 0x80], [0x11, 0xA0], [0x00, 0xC0]] {
        assert_eq!(first_offset(Gfx9, header), 8);
    }
    for token in [[0xF0, 0x2F], [0x00, 0x20], [0x11, 0xE0], [0x12, 0x80]] {
        assert_eq!(first_offset(Gfx9, token), 0);
    }
    assert_eq!(first_offset(Gfx12, [0x11, 0x80]), 0);
}

const LONG_RESET: (Kind, &[(Field, u64)]) = (Kind::Misc, &[(Type, TIME_RESET), (Delta, 255)]);
const SHORT_RESET: (Kind, &[(Field, u64)]) = (Kind::Misc, &[(Type, TIME_RESET), (Delta, 1)]);

#[test]
fn a_gfx9_stamp_sets_the_clock_at_the_reset_before_it() {
    let found = times(
        Gfx9,
        &[
            LONG_RESET,
            (Kind::WaveEnd, &[(Delta, 1)]),
            (Kind::Stamp, &[(Value, 5000), (Delta, 1)]),
            LONG_RESET,
            (Kind::WaveEnd, &[(Delta, 1)]),
            (Kind::Stamp, &[(Value, 15_002)]),
        ],
    );
    // The first pair takes a tick off, and puts the origin at 3,984. The second is rounded down to a tick.
    assert_eq!(Vec::from_iter(found.iter().map(|token| token.1)), [1016, 1020, 1020, 11_016, 11_020, 11_020]);
}

#[test]
fn a_second_gfx9_reset_is_discarded_and_claims_no_stamp() {
    let found = times(Gfx9, &[SHORT_RESET, LONG_RESET, (Kind::Stamp, &[(Value, 5000), (Delta, 1)]), SHORT_RESET]);
    assert_eq!(found, [(Kind::Misc, 4), (Kind::Misc, 4), (Kind::Stamp, 8), (Kind::Misc, 12)]);
}

#[test]
fn a_gfx9_stamp_that_runs_backwards_is_damage_and_the_next_counts_from_it() {
    let [first, earlier, later] = [5000, 4500, 6500].map(|stamp| [(Value, stamp)]);
    let stamps = [&first, &earlier, &later].map(|fields| (Kind::Stamp, &fields[..]));
    let found = times(Gfx9, &[LONG_RESET, stamps[0], SHORT_RESET, stamps[1], SHORT_RESET, stamps[2]]);
    assert_eq!([found[0], found[2], found[4]], [(Kind::Misc, 1016), (Kind::BadStamp, 1020), (Kind::Misc, 3020)]);
}

#[test]
fn the_first_gfx9_stamp_is_never_damage() {
    assert_eq!(times(Gfx9, &[SHORT_RESET, (Kind::Stamp, &[(Value, 5000)])])[0], (Kind::Misc, 4));
}

#[test]
fn rdna_tokens_are_packed_by_nibbles() {
    // These are a TIME, a VALU, an INST that starts in mid-byte, and a NOP.
    let bytes = [0x28, 0x93, 0xA1, 0x2C, 0x21, 0x00];
    assert_eq!(
        rows(Gfx12, &bytes),
        [
            "0 6 TIME delta=2",
            "1 8 VALU delta=2 twice=0 slot=3",
            "2.5 9 INST delta=1 twice=1 slot=5 op=33",
            "5 9 NOP",
            "5.5 9 NOP",
        ]
    );
    let inst = Tokens::of_stream(Gfx12, &bytes).nth(2).unwrap();
    assert_eq!((inst.offset(), inst.bit_offset()), (2, 20));
    assert_eq!(Vec::from_iter(inst.fields()), [(Delta, 1), (Twice, 1), (Slot, 5), (Op, 33)]);
    assert_eq!((inst.has(Op), inst.has(Cu), inst.get(Cu)), (true, false, 0));
    assert_eq!(rows(Gfx12, &bytes[..4]).len(), 2);
}

#[test]
fn the_prefixes_that_are_tested_directly_mean_the_same_in_every_generation() {
    for (generation, slots20) in [(Gfx10, true), (Gfx10, false), (Gfx11, false), (Gfx12, false), (Mi400, false)] {
        for byte in 0..=u8::MAX {
            let set = TokenSet::of(generation, slots20);
            let found = set.starting_with(byte);
            for tested in [VALU, INST, IMMED, WAVE_READY, REG, MISC, GFX12_STAMP] {
                // MI400's INST has a longer prefix, so the decoder asks for the kind as well.
                let has_other_kind = generation == Mi400 && tested.kind == Kind::Inst && found.kind == Kind::Unknown;
                if !has_other_kind {
                    assert_eq!(
                        tested.is_prefix_of(byte.into()),
                        found.kind == tested.kind,
                        "{byte:#x} on {generation}"
                    );
                }
            }
            assert!(!(has_rare_prefix(byte.into()) && set.scan_tables.is_frequent(byte)), "{byte:#x} on {generation}");
            for skipped in [REG, MISC].iter().filter(|skipped| skipped.kind == found.kind) {
                assert_eq!(found.length, skipped.length, "{:?} on {generation}", found.kind);
                assert!(!set.first_byte(byte).concerns_reader);
            }
        }
    }
}

#[test]
fn an_unknown_prefix_takes_a_byte_and_no_time() {
    assert_eq!(rows(Gfx11, &[0x41, 0x08]), ["0 0 UNKNOWN", "1 4 TIME delta=0"]);
}

#[test]
fn mi400_has_its_own_deltas() {
    let found = times(
        Mi400,
        &[
            (Kind::Time, &[(Delta, 2)]),
            (Kind::TimeMedium, &[(Delta, 200)]),
            (Kind::Valu, &[(Code, 7)]),
            (Kind::Valu, &[(Code, 14)]),
        ],
    );
    assert_eq!(Vec::from_iter(found.iter().map(|token| token.1)), [3, 203, 207, 208]);
}

#[test]
fn an_rdna_stamp_moves_the_clock_only_as_a_delta() {
    let after =
        |generation, flags: &[(Field, u64)]| times(generation, &[(Kind::Stamp, &[flags, &[(Value, 70)]].concat())]);
    for (stamp_type, time) in [(0, 0), (1, 70), (2, 0), (3, 0)] {
        assert_eq!(after(Gfx10, &[(Type, stamp_type)]), [(Kind::Stamp, time)]);
    }
    for generation in [Gfx11, Gfx12, Mi400] {
        for (realtime, lost, time) in [(0, 0, 70), (0, 1, 70), (1, 0, 0), (1, 1, 0)] {
            assert_eq!(after(generation, &[(Realtime, realtime), (Lost, lost)]), [(Kind::Stamp, time)]);
        }
    }
}

#[test]
fn an_rdna_stamp_days_ahead_is_damage() {
    let found = times(Gfx12, &[(Kind::Stamp, &[(Value, (1 << 48) - 1)]), (Kind::Stamp, &[(Value, 1)])]);
    assert_eq!(found, [(Kind::Stamp, (1 << 48) - 1), (Kind::BadStamp, (1 << 48) - 1)]);
}

#[test]
fn only_from_gfx12_on_an_extended_start_has_extension_bytes() {
    // As a byte, a MEM_EXEC has its lowest bit set and an ALU_EXEC has not.
    let tokens: [(Kind, &[_]); 5] =
        [Kind::WaveStartExt, Kind::MemExec, Kind::Nop, Kind::MemExec, Kind::AluExec].map(|kind| (kind, &[][..]));
    assert_eq!(times(Gfx12, &tokens)[..2], [(Kind::WaveStartExt, 0), (Kind::AluExec, 0)]);
    assert_eq!(times(Gfx11, &tokens)[..2], [(Kind::WaveStartExt, 0), (Kind::MemExec, 0)]);
}

#[test]
fn slot_masks_are_longer_only_on_rdna1() {
    for (generation, slots20, bits) in [(Gfx10, 1, 28), (Gfx10, 0, 24), (Gfx11, 1, 24)] {
        let mut stream = Assembler::new(generation, 0, 0, &[(Slots20, slots20)]);
        stream.token(Kind::WaveReady, &[]);
        assert_eq!(Tokens::of_stream(generation, &stream.finish()).nth(2).unwrap().bit_offset(), 64 + bits);
    }
}

#[test]
fn before_gfx12_wave_ready_is_framed_a_cycle_early_but_not_before_0() {
    let framed = |generation, method| {
        let mut stream = Assembler::new(generation, 0, 0, &[]);
        stream.at(0, Kind::WaveReady, &[]).at(2, Kind::Valu, &[]).at(3, Kind::Valu, &[]).at(3, Kind::WaveReady, &[]);
        let frames = Tokens::of_stream(generation, &stream.finish()).frame(method);
        Vec::from_iter(frames.iter().skip(1).take(4).map(|(nibble, time, _)| (*nibble, time.0)))
    };
    for method in Method::ALL {
        assert_eq!(framed(Gfx11, method), [(16, 0), (22, 2), (28, 2), (25, 3)]);
        assert_eq!(framed(Gfx12, method), [(16, 0), (22, 2), (25, 3), (28, 3)]);
    }
}

#[test]
fn wave_ready_is_moved_wherever_it_lies_in_a_run() {
    let mut stream = Assembler::new(Gfx11, 0, 0, &[]);
    // Five tokens share a cycle, and every third is a WAVE_READY. So those come at every place in a vector.
    for number in 0..600 {
        stream.at(2 + number / 5, if number % 3 == 0 { Kind::WaveReady } else { Kind::Valu }, &[]);
    }
    let bytes = stream.finish();
    let tokens = Tokens::of_stream(Gfx11, &bytes).take(601);
    let takes_effect = |token: Token| token.time.0 - u64::from(token.kind() == Kind::WaveReady);
    let mut expected = Vec::from_iter(tokens.map(|token| (token.position.0, Cycles(takes_effect(token)))));
    expected.sort_by_key(|&(_, time)| time);
    for method in Method::ALL {
        let framed = Tokens::of_stream(Gfx11, &bytes).frame(method).into_iter().take(601);
        assert_eq!(Vec::from_iter(framed.map(|(nibble, time, _)| (nibble, time))), expected, "{method:?}");
    }
}

/// The tokens other than padding and the frequent ones, as steps of 1 kB frame them, and the clock at the end.
fn rare_tokens(generation: Generation, bytes: &[u8], method: Method) -> (Vec<String>, Cycles) {
    let mut reader = RdnaReader::new(generation, bytes);
    let mut frames = RdnaFrames::default();
    let mut rows = Vec::new();
    while !reader.at_end(bytes) {
        let limit = reader.offset() + 1000;
        reader.frame_rare(bytes, method, limit, &mut frames);
        assert!(frames.rare_tokens.iter().all(|token| token.offset() < limit as u64));
        rows.extend(frames.rare_tokens.iter().filter(|token| is_rare(token)).map(Token::to_string));
    }
    (rows, reader.clock())
}

fn is_rare(token: &Token) -> bool {
    use Kind::{AluExec, Immed, ImmedMask, Inst, MemExec, Misc, Nop, Time, TimeMedium, Valu, WaveReady};
    match token.kind() {
        AluExec | Immed | ImmedMask | Inst | MemExec | Nop | Time | TimeMedium | Valu | WaveReady => false,
        Misc => token.fields().any(|(field, value)| field != Delta && value != 0),
        _ => true,
    }
}

#[test]
fn each_method_finds_the_rare_tokens_that_reading_all_finds() {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    let noise = Vec::from_iter(std::iter::successors(Some(1), next).map(|state| (state >> 56) as u8).take(30_000));
    for generation in Generation::ALL.into_iter().filter(|&generation| generation != Gfx9) {
        let mut stream = Assembler::new(generation, 0, 0, &[]);
        for number in 0..3000 {
            // So many long steps of time in a row add up to more than a byte holds.
            match number % 100 {
                0 => stream.token(Kind::WaveEnd, &[]),
                1..50 => stream.token(Kind::Time, &[(Delta, 15 - number / 100 % 16)]),
                _ => stream.token(Kind::Inst, &[(Delta, number % 4)]),
            };
        }
        let bytes = [stream.finish(), noise.clone()].concat();
        let all = Vec::from_iter(Tokens::of_stream(generation, &bytes));
        let expected = Vec::from_iter(all.iter().filter(|token| is_rare(token)).map(Token::to_string));
        assert!(expected.len() > 1000);
        for method in Method::ALL {
            let (found, end) = rare_tokens(generation, &bytes, method);
            assert!(found == expected && end == all[all.len() - 1].time, "{generation} by {method:?}");
        }
    }
}

#[test]
fn passing_over_frequent_tokens_stops_at_the_first_from_the_limit_on() {
    let mut stream = Assembler::new(Gfx12, 0, 0, &[]);
    for number in 0..2000 {
        stream.token(if number % 3 == 0 { Kind::Inst } else { Kind::Valu }, &[(Delta, 1)]);
    }
    let bytes = stream.finish();
    for limit in (1..400).chain(2000..2200) {
        let expected = Tokens::of_stream(Gfx12, &bytes).find(|token| token.offset() >= limit as u64).unwrap();
        for method in Method::ALL {
            let mut reader = RdnaReader::new(Gfx12, &bytes);
            reader.frame_rare(&bytes, method, limit, &mut RdnaFrames::default());
            let next = reader.next(&bytes).unwrap();
            assert_eq!((next.position, next.time), (expected.position, expected.time), "{limit} by {method:?}");
        }
    }
}

#[test]
fn the_scan_stops_at_a_rare_token_with_its_time() {
    for generation in Generation::ALL {
        let mut stream = Assembler::new(generation, 0, 0, &[]);
        for step in 1..=300 {
            stream.at(12 * step, Kind::Inst, &[]);
        }
        stream.at(3600, Kind::WaveEnd, &[]);
        let bytes = [stream.finish(), vec![0; 128]].concat();
        for method in Method::ALL {
            let mut tokens = Tokens::of_stream(generation, &bytes);
            tokens.next();
            tokens.skim(method);
            let rare = tokens.next().unwrap();
            assert_eq!((rare.kind(), rare.time.0), (Kind::WaveEnd, 3600), "{generation}");
        }
    }
}
