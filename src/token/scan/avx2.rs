//! The scan with AVX2.
//!
//! Where a token starts depends on all tokens before it, so this works out the answer for every start at once. For
//! each of 16 positions it looks up where the next token would begin and the delta on the way. Composing that map with
//! itself four times gives each position's exit from the 16, or the rare token at which it would stop. What remains
//! serial is one look-up per 16 positions. The same doubling collects the positions that a walk visits.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{Entry, Run, Skimmed, Tables, portable};
use crate::token::{Field, gfx9};

/// Added to positions, so that one past the 16 has its top bit set and a shuffle by it gives 0.
const BIAS: u8 = 0x70;
/// Bytes that must be left after a block, so that the scan stops where the portable one does.
const MARGIN: usize = 8;

/// Proof that the processor has AVX2.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    #[inline]
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt")).then_some(Self(()))
    }

    #[inline]
    pub fn gfx9(self, tables: &Tables, bytes: &[u8], start: Skimmed, run: Option<&mut Run>) -> Skimmed {
        let skim = if run.is_some() { skim_gfx9::<true> } else { skim_gfx9::<false> };
        // SAFETY: `self` exists only if the processor has these features.
        unsafe { skim(tables, bytes, start, run) }
    }

    #[inline]
    pub fn rdna(self, tables: &Tables, bytes: &[u8], start: Skimmed, run: Option<&mut Run>) -> Skimmed {
        let skim = if run.is_some() { skim_rdna::<true> } else { skim_rdna::<false> };
        // SAFETY: `self` exists only if the processor has these features.
        unsafe { skim(tables, bytes, start, run) }
    }
}

fn load_128(bytes: &[u8]) -> __m128i {
    let bytes: [u8; 16] = *bytes.first_chunk().expect("16 bytes");
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(bytes) }
}

fn load_256(bytes: &[u8]) -> __m256i {
    let bytes: [u8; 32] = *bytes.first_chunk().expect("32 bytes");
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(bytes) }
}

fn halves(vector: __m256i) -> [[u8; 16]; 2] {
    // SAFETY: the sizes are equal, and any bits are valid bytes.
    unsafe { std::mem::transmute(vector) }
}

fn entries(vector: __m256i) -> [Entry; 8] {
    // SAFETY: the sizes are equal, and an entry is a transparent `u32`.
    unsafe { std::mem::transmute(vector) }
}

#[target_feature(enable = "avx2")]
fn both_halves(table: &[u8; 16]) -> __m256i {
    _mm256_broadcastsi128_si256(load_128(table))
}

#[target_feature(enable = "avx2")]
fn look_up(table: &[u8; 16], indices: __m256i) -> __m256i {
    _mm256_shuffle_epi8(both_halves(table), indices)
}

/// For each byte, the numbers of its set bits, one to a byte.
static SET_BITS: [u64; 256] = {
    let (mut table, mut mask) = ([0; 256], 1usize);
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

/// For each start in two runs of 16 positions: where a walk from it ends, and its deltas, which saturate at 255.
struct Walks {
    ends: [[u8; 16]; 2],
    deltas: [[u8; 16]; 2],
    /// The deltas without that of the token at the start.
    later_deltas: [[u8; 16]; 2],
    /// A bit for each wanted token on the walk: those among the first 8 positions, and those among the others.
    visited: [[[u8; 16]; 2]; 2],
}

impl Walks {
    /// A length of 0 marks a rare token, which holds the walk.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new(lengths: __m256i, deltas: __m256i, wanted: __m256i) -> Self {
        const POSITIONS: [u8; 16] = *b"\x70\x71\x72\x73\x74\x75\x76\x77\x78\x79\x7a\x7b\x7c\x7d\x7e\x7f";
        const BITS: u128 = 0x8040_2010_0804_0201;
        let is_rare = _mm256_cmpeq_epi8(lengths, _mm256_setzero_si256());
        let (own_deltas, wanted) = (_mm256_andnot_si256(is_rare, deltas), _mm256_andnot_si256(is_rare, wanted));
        let (mut ends, mut deltas) = (_mm256_add_epi8(lengths, both_halves(&POSITIONS)), own_deltas);
        let mut low = _mm256_and_si256(wanted, both_halves(&BITS.to_le_bytes()));
        let mut high = _mm256_and_si256(wanted, both_halves(&(BITS << 64).to_le_bytes()));
        for _ in 0..4 {
            deltas = _mm256_adds_epu8(deltas, _mm256_shuffle_epi8(deltas, ends));
            low = _mm256_or_si256(low, _mm256_shuffle_epi8(low, ends));
            high = _mm256_or_si256(high, _mm256_shuffle_epi8(high, ends));
            ends = _mm256_max_epu8(ends, _mm256_shuffle_epi8(ends, ends));
        }
        let later_deltas = halves(_mm256_sub_epi8(deltas, own_deltas));
        Self { ends: halves(ends), deltas: halves(deltas), later_deltas, visited: [halves(low), halves(high)] }
    }

    /// The end of the walk from `start` through one half, which is below 16 if it met a rare token; and its deltas.
    fn from(&self, half: usize, start: usize) -> (usize, u8) {
        (usize::from(self.ends[half][start & 15] - BIAS), self.deltas[half][start & 15])
    }

    /// Adds that walk's wanted tokens to `run`. `last` has the position of the half and the delta at the walk's end.
    /// Positions are `1 << SCALE` apart.
    #[inline]
    #[target_feature(enable = "avx2,popcnt")]
    fn gather<const SCALE: i32>(&self, half: usize, start: usize, last: Skimmed, run: &mut Run) {
        let (base, later_deltas) = (_mm256_set1_epi32(run.entry(last).0 as i32), load_128(&self.later_deltas[half]));
        let mut add = |positions: u64, count: u32| {
            let positions = _mm_cvtsi64_si128(positions as i64);
            let later = _mm256_cvtepu8_epi32(_mm_shuffle_epi8(later_deltas, positions));
            let placed = _mm256_add_epi32(base, _mm256_slli_epi32::<SCALE>(_mm256_cvtepu8_epi32(positions)));
            let timed = _mm256_sub_epi32(placed, _mm256_slli_epi32::<{ Entry::DELTA_SHIFT as i32 }>(later));
            run.extend(entries(timed), count as usize);
        };
        let (low, high) = (self.visited[0][half][start & 15], self.visited[1][half][start & 15]);
        let (firsts, lasts) = (SET_BITS[usize::from(low)], SET_BITS[usize::from(high)] + 0x0808_0808_0808_0808);
        if SCALE == 0 {
            // A wanted token has two nibbles or more, so all of them fit one vector.
            add(firsts | lasts << (8 * low.count_ones()), low.count_ones() + high.count_ones());
        } else {
            add(firsts, low.count_ones());
            add(lasts, high.count_ones());
        }
    }
}

#[target_feature(enable = "avx2")]
fn wanted<const GATHER: bool>(run: &Option<&mut Run>, first_nibbles: __m256i) -> __m256i {
    match run {
        Some(run) if GATHER => look_up(&run.wanted, first_nibbles),
        _ => _mm256_setzero_si256(),
    }
}

#[target_feature(enable = "avx2,popcnt")]
fn skim_gfx9<const GATHER: bool>(tables: &Tables, bytes: &[u8], mut at: Skimmed, mut run: Option<&mut Run>) -> Skimmed {
    const DELTA_SHIFT: i32 = gfx9::MISC.bits(Field::Delta).low as i32;
    const TYPE_SHIFT: i32 = gfx9::MISC.bits(Field::Type).low as i32;
    let zero = _mm256_setzero_si256();
    let (mut block, mut start) = (at.position, 0);
    while let Some(chunk) = bytes.get(block..block + 64 + MARGIN) {
        let (low, high) = (load_256(chunk), load_256(&chunk[32..]));
        let narrow = |low, high, mask| {
            let mask = _mm256_set1_epi16(mask);
            _mm256_permute4x64_epi64::<0xD8>(_mm256_packus_epi16(
                _mm256_and_si256(low, mask),
                _mm256_and_si256(high, mask),
            ))
        };
        let types = narrow(low, high, 15);
        let deltas = narrow(_mm256_srli_epi16::<DELTA_SHIFT>(low), _mm256_srli_epi16::<DELTA_SHIFT>(high), 255);
        let misc_types = narrow(_mm256_srli_epi16::<TYPE_SHIFT>(low), _mm256_srli_epi16::<TYPE_SHIFT>(high), 7);
        let is_misc = _mm256_cmpeq_epi8(types, zero);
        let is_rare_misc = _mm256_andnot_si256(_mm256_cmpeq_epi8(misc_types, zero), is_misc);
        let walks = Walks::new(
            _mm256_andnot_si256(is_rare_misc, look_up(&tables.lengths, types)),
            _mm256_and_si256(deltas, _mm256_or_si256(is_misc, _mm256_set1_epi8(1))),
            wanted::<GATHER>(&run, types),
        );
        for half in 0..2 {
            let (end, delta) = walks.from(half, start);
            if delta < u8::MAX {
                at = Skimmed { position: block + 2 * end, delta: at.delta + u64::from(delta) };
                if let Some(run) = run.as_mut().filter(|_| GATHER) {
                    walks.gather::<1>(half, start, Skimmed { position: block, ..at }, run);
                }
            } else {
                at = portable::gfx9(tables, &bytes[..block + 32 + MARGIN - 1], at, run.as_deref_mut());
            }
            if end < 16 {
                return at;
            }
            (block, start) = (block + 32, end - 16);
        }
    }
    portable::gfx9(tables, bytes, at, run)
}

#[target_feature(enable = "avx2,popcnt")]
fn skim_rdna<const GATHER: bool>(tables: &Tables, bytes: &[u8], mut at: Skimmed, mut run: Option<&mut Run>) -> Skimmed {
    let nibble = _mm256_set1_epi8(15);
    let (mut block, mut start) = (at.position / 2, at.position % 2);
    while let Some(chunk) = bytes.get(block..block + 16 + MARGIN) {
        let (these, next) = (_mm256_cvtepu8_epi16(load_128(chunk)), _mm256_cvtepu8_epi16(load_128(&chunk[1..])));
        let firsts = _mm256_and_si256(_mm256_or_si256(these, _mm256_slli_epi16::<4>(these)), nibble);
        let seconds =
            _mm256_and_si256(_mm256_or_si256(_mm256_srli_epi16::<4>(these), _mm256_slli_epi16::<8>(next)), nibble);
        let mut deltas = look_up(&tables.bases, firsts);
        for (users, row) in &tables.rows {
            deltas = _mm256_add_epi8(deltas, _mm256_and_si256(look_up(users, firsts), look_up(row, seconds)));
        }
        // 16 nibbles hold at most 8 deltas of at most 19, so nothing saturates.
        let walks = Walks::new(look_up(&tables.lengths, firsts), deltas, wanted::<GATHER>(&run, firsts));
        for half in 0..2 {
            let (end, delta) = walks.from(half, start);
            at = Skimmed { position: 2 * block + end, delta: at.delta + u64::from(delta) };
            if let Some(run) = run.as_mut().filter(|_| GATHER) {
                walks.gather::<0>(half, start, Skimmed { position: 2 * block, ..at }, run);
            }
            if end < 16 {
                return at;
            }
            (block, start) = (block + 8, end - 16);
        }
    }
    portable::rdna(tables, bytes, at, run)
}
