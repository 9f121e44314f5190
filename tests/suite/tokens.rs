//! Properties of framing, with fixed seeds.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sqtt2perfetto::Cycles;
use sqtt2perfetto::Generation::{self, *};
use sqtt2perfetto::token::{Field, Kind, Tokens};
use sqtt2perfetto::unstable::{Assembler, Method};

use crate::support::Random;

type Written = (Kind, Vec<(Field, u64)>);

fn any_generation() -> impl Strategy<Value = Generation> {
    prop::sample::select(&[Gfx9, Gfx10, Gfx11, Gfx12, Mi400][..])
}

fn tokens(generation: Generation, bytes: &[u8]) -> Tokens<'_> {
    Tokens::new(generation, bytes, if generation == Gfx9 { 8 } else { 0 })
}

fn is_frequent(generation: Generation, kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Nop | Time | Inst | Issue | Valu | Immed | WaveReady | AluExec)
        || (kind == Misc && generation == Gfx9)
}

/// Random tokens, of which about one in `rarity` is drawn from all kinds and the others from the frequent ones.
fn assemble(generation: Generation, seed: u64, count: usize, rarity: u64) -> (Vec<u8>, Vec<Written>) {
    let mut random = Random(seed);
    let slots20 = if generation == Gfx10 { seed % 2 } else { 0 };
    let mut stream = Assembler::new(generation, 0, 0, &[(Field::Slots20, slots20)]);
    let mut kinds = stream.kinds();
    // What follows an extended start is read as its extension, and a random stamp is soon an impossible one.
    kinds.retain(|(kind, _)| !(*kind == Kind::WaveStartExt && generation >= Gfx12) && *kind != Kind::Stamp);
    let all = Vec::from_iter(&kinds);
    let frequent = Vec::from_iter(kinds.iter().filter(|(kind, _)| is_frequent(generation, *kind)));
    let mut written = Vec::new();
    for _ in 0..count {
        let is_rare = random.below(rarity) == 0;
        let (kind, widths) = random.pick(if is_rare { &all } else { &frequent });
        let mut fields = Vec::new();
        for &(field, width) in widths {
            // A MISC is frequent only with type 0. Half of the other values are made small, as real deltas are.
            let is_zero = field == Field::Type && !is_rare;
            let value = if is_zero { 0 } else { random.below(1 << width) >> (random.below(2) * 4) };
            fields.push((field, value));
        }
        stream.token(*kind, &fields);
        written.push((*kind, fields));
    }
    (stream.finish(), written)
}

fn rare_tokens(generation: Generation, bytes: &[u8], method: Method) -> Vec<String> {
    let mut tokens = tokens(generation, bytes);
    let next = || {
        tokens.skim(method);
        tokens.next().map(|token| token.to_string())
    };
    std::iter::from_fn(next).collect()
}

fn framed(generation: Generation, bytes: &[u8], method: Method) -> Vec<(usize, Cycles, u32)> {
    let mut tokens = tokens(generation, bytes);
    let mut all = Vec::new();
    loop {
        all.extend(tokens.frame(method));
        let Some(token) = tokens.next() else { return all };
        all.push((token.bit_offset() as usize / 4, token.time, 0));
    }
}

fn expect_scans_to_agree(generation: Generation, bytes: &[u8]) {
    let plain = (rare_tokens(generation, bytes, Method::Portable), framed(generation, bytes, Method::Portable));
    for method in [Method::Fastest, Method::Avx2] {
        assert_eq!((rare_tokens(generation, bytes, method), framed(generation, bytes, method)), plain, "{method:?}");
    }
}

/// A run of one token has the most tokens that a block can, and the largest sums of deltas.
#[test]
fn all_scans_agree_on_runs_of_any_word() {
    for generation in [Gfx9, Gfx10, Gfx11, Gfx12, Mi400] {
        for (low, high) in (0..=u8::MAX).flat_map(|low| [0, 1, low].map(|high| (low, high))) {
            expect_scans_to_agree(generation, &[low, high].repeat(150));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn assembling_then_decoding_gives_the_same_tokens(generation in any_generation(), seed: u64) {
        let (bytes, written) = assemble(generation, seed, 200, 1);
        let header_tokens = if generation == Gfx9 { 0 } else { 1 };
        let read: Vec<_> = tokens(generation, &bytes).skip(header_tokens).collect();
        prop_assert!(read.len() >= written.len());
        for ((kind, fields), token) in written.iter().zip(read) {
            prop_assert_eq!(token.kind(), *kind);
            prop_assert_eq!(&Vec::from_iter(token.fields()), fields);
        }
    }

    #[test]
    fn all_scans_find_every_rare_token_at_its_time(generation in any_generation(), seed: u64, rarity in 1..400u64) {
        let (bytes, _) = assemble(generation, seed, 3000, rarity);
        let found = rare_tokens(generation, &bytes, Method::Fastest);
        let rare = |line: &String| ["REG", "EVENT", "WAVE_START", "WAVE_END"].iter().any(|kind| line.contains(&format!("\t{kind}")));
        let all = tokens(generation, &bytes).map(|token| token.to_string());
        prop_assert_eq!(found.into_iter().filter(rare).collect::<Vec<_>>(), all.filter(rare).collect::<Vec<_>>());
        expect_scans_to_agree(generation, &bytes);
    }

    #[test]
    fn all_scans_agree_on_any_bytes(generation in any_generation(), bytes in prop::collection::vec(any::<u8>(), 0..2000)) {
        expect_scans_to_agree(generation, &bytes);
    }

    #[test]
    fn any_cut_decodes_to_a_prefix(generation in any_generation(), seed: u64, cut in 8..400usize) {
        let (bytes, _) = assemble(generation, seed, 400, 3);
        let lines = |bytes| tokens(generation, bytes).map(|token| token.to_string()).collect::<Vec<_>>();
        let whole = lines(&bytes);
        let part = lines(&bytes[..cut]);
        prop_assert_eq!(&whole[..part.len()], &part[..]);
        // Only the token that the cut goes through is lost.
        const LONGEST_TOKEN_BYTES: u64 = 12;
        let first_lost = tokens(generation, &bytes).nth(part.len()).unwrap();
        prop_assert!(first_lost.offset() + LONGEST_TOKEN_BYTES >= cut as u64);
    }
}
