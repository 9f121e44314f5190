//! Framing many tokens at a time, held against reading them one by one.

use std::ops::Range;

use proptest::prelude::*;

use super::RdnaReader;
use crate::model::Generation::{self, Gfx10, Gfx11, Gfx12, Mi400};
use crate::token::assemble::Assembler;
use crate::token::names::Field::{Delta, Lost, Realtime, Slots20, Value};
use crate::token::names::Kind::{
    self, AluExec, BadStamp, Immed, ImmedMask, Inst, Misc, Nop, Reg, Stamp, Time, Valu, WaveEnd, WaveReady,
};
use crate::token::rdna_frames::RdnaFrames;
use crate::token::scan::Method;
use crate::token::timed::Token;
use crate::token::tokens::Tokens;

/// The bundles that real captures are made of.
const USUAL_BUNDLES: [&[Kind]; 12] = [
    &[AluExec],
    &[Time],
    &[WaveReady],
    &[Nop, Nop],
    &[Valu, Nop],
    &[Immed, Nop],
    &[Inst, Nop],
    &[Valu, Immed],
    &[Inst, Valu],
    &[Inst, Inst],
    &[Valu, WaveReady, Nop],
    &[Inst, ImmedMask, Inst],
];

/// One of the usual bundles for each number. Only its first token has a delta.
fn usual_bundles(numbers: Range<usize>) -> Vec<u8> {
    let mut stream = Assembler::new(Gfx12, 0, 0, &[]);
    for number in numbers {
        let (&first, rest) = USUAL_BUNDLES[(number * number % 1009) % USUAL_BUNDLES.len()].split_first().unwrap();
        stream.token(first, &[(Delta, if first == Nop { 0 } else { number as u64 % 4 })]);
        for &kind in rest {
            stream.token(kind, &[]);
        }
    }
    stream.finish()
}

/// The reader's position and clock after it has passed over frequent tokens up to `limit`, and those that it has read.
fn pass_over(generation: Generation, bytes: &[u8], method: Method, limit: usize) -> ((usize, u64), RdnaFrames) {
    let (mut reader, mut frames) = (RdnaReader::new(generation, bytes), RdnaFrames::default());
    reader.frame_rare(bytes, method, limit, &mut frames);
    ((reader.position.0, reader.clock), frames)
}

/// The tokens that are framed for decoding.
fn frame_all(generation: Generation, bytes: &[u8], method: Method) -> Vec<Token> {
    let (mut reader, mut frames) = (RdnaReader::new(generation, bytes), RdnaFrames::default());
    reader.frame(bytes, method, bytes.len(), &mut reader.new_buffer(false), &mut frames);
    let whole = |head| reader.set.whole_token(bytes, &head);
    frames.runs().flat_map(|(run, last)| run.map(whole).chain(last.copied())).collect()
}

#[test]
fn the_usual_bundles_are_passed_over_without_being_read() {
    let bytes = usual_bundles(0..6000);
    let last = Tokens::of_stream(Gfx12, &bytes).last().unwrap();
    for method in Method::ALL {
        let ((_, time), frames) = pass_over(Gfx12, &bytes, method, bytes.len());
        assert_eq!(time, last.time.0, "{method:?}");
        // The header is read, and so is what lies within the scan's margin.
        assert!(frames.rare_tokens.len() < 8, "{} by {method:?}", frames.rare_tokens.len());
    }
}

#[test]
fn passing_over_bundles_stops_at_the_first_token_from_the_limit_on() {
    // A leap's bundles can lie in any way across the limit.
    for bytes in (0..80).map(|first| usual_bundles(first..first + 300)) {
        let tokens = Vec::from_iter(Tokens::of_stream(Gfx12, &bytes));
        for limit in 1..500 {
            let next = tokens.partition_point(|token| token.offset() < limit as u64);
            let expected = (tokens[next].position.0, tokens[next - 1].time.0);
            for method in Method::ALL {
                assert_eq!(pass_over(Gfx12, &bytes, method, limit).0, expected, "{limit} by {method:?}");
            }
        }
    }
}

#[test]
fn a_burst_of_long_steps_of_time_keeps_the_time_of_what_follows() {
    let mut stream = Assembler::new(Gfx12, 0, 0, &[]);
    for number in 0..5000 {
        stream.token(Misc, &[(Delta, 511)]);
        if number % 700 == 0 {
            stream.token(Reg, &[(Delta, 7)]).token(Valu, &[(Delta, 1)]);
        }
    }
    let end = stream.token(Reg, &[]).token(Valu, &[]).clock();
    let bytes = stream.finish();
    let kept = Tokens::of_stream(Gfx12, &bytes).filter(|token| !matches!(token.kind(), Misc | Nop));
    let expected = Vec::from_iter(kept.map(|token| (token.position.0, token.time)));
    assert_eq!(expected.last().unwrap().1.0, end);
    for method in Method::ALL {
        let framed = frame_all(Gfx12, &bytes, method).into_iter().filter(|token| !matches!(token.kind(), Misc | Nop));
        assert_eq!(Vec::from_iter(framed.map(|token| (token.position.0, token.time))), expected, "{method:?}");
    }
}

#[test]
fn a_burst_with_realtime_samples_is_framed_as_it_is_read() {
    for generation in [Gfx11, Gfx12, Mi400] {
        let mut stream = Assembler::new(generation, 0, 0, &[]);
        for tick in 1..3000 {
            stream.token(Misc, &[(Delta, 7)]).token(Stamp, &[(Realtime, 1), (Value, tick)]);
            if tick % 100 == 0 {
                // Only the samples on both sides show that the long step cannot be right. A lost one is no sample.
                stream.token(Stamp, &[(Realtime, 1), (Lost, 1), (Value, 1 << 35)]).token(Stamp, &[(Value, 1 << 30)]);
                stream.token(Stamp, &[(Value, 500)]).token(Valu, &[]);
            }
        }
        let bytes = stream.finish();
        let is_stamp = |token: &Token| matches!(token.kind(), Stamp | BadStamp);
        let read = Vec::from_iter(Tokens::of_stream(generation, &bytes).filter(is_stamp));
        assert_eq!(read.iter().filter(|token| token.kind() == BadStamp).count(), 29, "{generation}");
        for method in Method::ALL {
            let surveyed = pass_over(generation, &bytes, method, bytes.len()).1.rare_tokens;
            for tokens in [surveyed, frame_all(generation, &bytes, method)] {
                let stamps = tokens.into_iter().filter(is_stamp).map(|token| token.to_string());
                assert!(stamps.eq(read.iter().map(Token::to_string)), "{generation} by {method:?}");
            }
        }
    }
}

/// A token and its delta. Most have none, so that usual bundles come about among the others.
fn any_token() -> impl Strategy<Value = (Kind, u64)> {
    let kinds = [Nop, Nop, Nop, Valu, Valu, Inst, Inst, Immed, WaveReady, WaveReady, ImmedMask, Time, AluExec];
    let kind = prop_oneof![40 => prop::sample::select(kinds.to_vec()), 1 => prop::sample::select(&[Reg, WaveEnd])];
    (kind, prop_oneof![3 => Just(0), 1 => 0..8u64])
}

proptest! {
    #[test]
    fn any_bundles_leave_the_rare_tokens_their_places_and_times(
        (generation, slots20) in prop::sample::select(&[(Gfx10, 1), (Gfx10, 0), (Gfx11, 0), (Gfx12, 0), (Mi400, 0)]),
        tokens in prop::collection::vec(any_token(), 1000),
    ) {
        let mut stream = Assembler::new(generation, 0, 0, &[(Slots20, slots20)]);
        let kinds = stream.kinds();
        for (kind, delta) in tokens {
            let Some((_, fields)) = kinds.iter().find(|(known, _)| *known == kind) else { continue };
            let width = fields.iter().find(|(field, _)| *field == Delta).map_or(0, |&(_, width)| width);
            stream.token(kind, &[(Delta, delta % (1 << width))]);
        }
        let bytes = stream.finish();
        let is_rare = |kind| matches!(kind, Reg | WaveEnd);
        let all = Vec::from_iter(Tokens::of_stream(generation, &bytes));
        let expected = Vec::from_iter(all.iter().filter(|token| is_rare(token.kind())).map(ToString::to_string));
        for method in Method::ALL {
            let ((_, time), frames) = pass_over(generation, &bytes, method, bytes.len());
            let found = frames.rare_tokens.iter().filter(|token| is_rare(token.kind())).map(ToString::to_string);
            assert_eq!((Vec::from_iter(found), time), (expected.clone(), all[all.len() - 1].time.0), "{method:?}");
        }
    }
}
