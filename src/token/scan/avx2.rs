//! The scan with AVX2.
//!
//! Where a token starts depends on all tokens before it, so this works out the answer for every start at once. For
//! each of 16 positions it looks up where the next token would begin and the delta on the way. Composing that map with
//! itself four times gives each position's exit from the 16, or the rare token at which it would stop. What remains
//! serial is one look-up per 16 positions.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{Skimmed, Tables, portable};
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
        is_x86_feature_detected!("avx2").then_some(Self(()))
    }

    pub fn gfx9(self, tables: &Tables, bytes: &[u8], start: Skimmed) -> Skimmed {
        // SAFETY: `self` exists only if the processor has AVX2.
        unsafe { skim_gfx9(tables, bytes, start) }
    }

    pub fn rdna(self, tables: &Tables, bytes: &[u8], start: Skimmed) -> Skimmed {
        // SAFETY: `self` exists only if the processor has AVX2.
        unsafe { skim_rdna(tables, bytes, start) }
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

#[target_feature(enable = "avx2")]
fn look_up(table: &[u8; 16], indices: __m256i) -> __m256i {
    _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_128(table)), indices)
}

/// For each start in two runs of 16 positions: where a walk from it ends, and its deltas, which saturate at 255.
struct Walks {
    ends: [[u8; 16]; 2],
    deltas: [[u8; 16]; 2],
}

impl Walks {
    /// A length of 0 marks a rare token, which holds the walk.
    #[target_feature(enable = "avx2")]
    fn new(lengths: __m256i, deltas: __m256i) -> Self {
        const POSITIONS: [u8; 16] = *b"\x70\x71\x72\x73\x74\x75\x76\x77\x78\x79\x7a\x7b\x7c\x7d\x7e\x7f";
        let mut ends = _mm256_add_epi8(lengths, _mm256_broadcastsi128_si256(load_128(&POSITIONS)));
        let mut deltas = _mm256_andnot_si256(_mm256_cmpeq_epi8(lengths, _mm256_setzero_si256()), deltas);
        for _ in 0..4 {
            deltas = _mm256_adds_epu8(deltas, _mm256_shuffle_epi8(deltas, ends));
            ends = _mm256_max_epu8(ends, _mm256_shuffle_epi8(ends, ends));
        }
        Self { ends: halves(ends), deltas: halves(deltas) }
    }

    /// The end of the walk from `start` through one half, which is below 16 if it met a rare token; and its deltas.
    fn from(&self, half: usize, start: usize) -> (usize, u8) {
        (usize::from(self.ends[half][start & 15] - BIAS), self.deltas[half][start & 15])
    }
}

#[target_feature(enable = "avx2")]
fn skim_gfx9(tables: &Tables, bytes: &[u8], mut at: Skimmed) -> Skimmed {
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
        );
        for half in 0..2 {
            let (end, delta) = walks.from(half, start);
            if delta < u8::MAX {
                at = Skimmed { position: block + 2 * end, delta: at.delta + u64::from(delta) };
            } else {
                at = portable::gfx9(tables, &bytes[..block + 32 + MARGIN - 1], at);
            }
            if end < 16 {
                return at;
            }
            (block, start) = (block + 32, end - 16);
        }
    }
    portable::gfx9(tables, bytes, at)
}

#[target_feature(enable = "avx2")]
fn skim_rdna(tables: &Tables, bytes: &[u8], mut at: Skimmed) -> Skimmed {
    let nibble = _mm256_set1_epi8(15);
    let (mut block, mut start) = (at.position / 2, at.position % 2);
    // Rare tokens come in runs, and one look is cheaper than a block.
    if bytes.get(block).is_some_and(|&byte| tables.lengths[usize::from(byte >> (4 * start) & 15)] == 0) {
        return at;
    }
    while let Some(chunk) = bytes.get(block..block + 16 + MARGIN) {
        let (these, next) = (_mm256_cvtepu8_epi16(load_128(chunk)), _mm256_cvtepu8_epi16(load_128(&chunk[1..])));
        let firsts = _mm256_and_si256(_mm256_or_si256(these, _mm256_slli_epi16::<4>(these)), nibble);
        let seconds =
            _mm256_and_si256(_mm256_or_si256(_mm256_srli_epi16::<4>(these), _mm256_slli_epi16::<8>(next)), nibble);
        let row_of = look_up(&tables.row_of, firsts);
        let mut deltas = look_up(&tables.bases, firsts);
        for (number, row) in tables.rows.iter().enumerate() {
            let selected = _mm256_cmpeq_epi8(row_of, _mm256_set1_epi8(number as i8));
            deltas = _mm256_add_epi8(deltas, _mm256_and_si256(selected, look_up(row, seconds)));
        }
        // 16 nibbles hold at most 8 deltas of at most 19, so nothing saturates.
        let walks = Walks::new(look_up(&tables.lengths, firsts), deltas);
        for half in 0..2 {
            let (end, delta) = walks.from(half, start);
            at = Skimmed { position: 2 * block + end, delta: at.delta + u64::from(delta) };
            if end < 16 {
                return at;
            }
            (block, start) = (block + 8, end - 16);
        }
    }
    portable::rdna(tables, bytes, at)
}
