//! Walks through two blocks of 16 positions, one in each half of a vector.
//!
//! Where a token starts depends on all tokens before it, so this works out the answer for every start at once. For
//! each position it takes where the next token would begin and the delta on the way. Composing that map with itself
//! four times gives each position's exit from its block, or the rare token at which it would stop. What remains serial
//! is one look-up per block. The same doubling collects the positions that a walk visits.

use std::arch::x86_64::*;

use super::vectors::{Half, bytes_of, in_both_halves, load_128, load_256, look_up, numbers};
use crate::token::scan::buffer::{Entry, TokenBuffer};

/// The positions in a block.
pub(super) const BLOCK: usize = size_of::<Half>();
/// The blocks in a vector.
pub(super) const BLOCKS: usize = 2;
pub(super) const POSITIONS: usize = BLOCKS * BLOCK;
/// This is added to positions, so that those past the block have their top bit set and a shuffle by them gives 0.
const BIAS: u8 = 0x80 - BLOCK as u8;

/// For each byte, the numbers of its set bits, one to a byte and lowest first.
static SET_BITS: [u64; 256] = {
    let mut table = [0; 256];
    let mut mask: usize = 1;
    while mask < table.len() {
        let without_lowest_bit = mask & (mask - 1);
        table[mask] = (table[without_lowest_bit] << u8::BITS) | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

/// Up to eight wanted tokens of a walk.
#[derive(Clone, Copy)]
pub(super) struct Visited {
    /// Their positions within the block, one to a byte.
    pub positions: u64,
    pub count: u32,
}

/// The walk from each position, token by token, to its block's end or to a rare token. Positions count from the start
/// of the first block.
pub(super) struct Walks {
    ends: [u8; POSITIONS],
    /// The sum of its deltas, which saturates at 255.
    deltas: [u8; POSITIONS],
    /// That sum without the delta of its first token.
    later_deltas: [u8; POSITIONS],
    /// A bit for each wanted token that it visits in positions 0 to 7 of its block.
    visited_low: [u8; POSITIONS],
    /// The same for positions 8 to 15.
    visited_high: [u8; POSITIONS],
}

impl Walks {
    /// The vectors describe the token that would start at each position. A length of 0 is that of a rare token, which
    /// holds the walk.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn new(lengths: __m256i, deltas: __m256i, wanted: __m256i) -> Self {
        const LOW_BITS: Half = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];
        const HIGH_BITS: Half = [0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 64, 128];
        const IN_BLOCK: Half = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        const BLOCK_STARTS: [Half; BLOCKS] = [[0; BLOCK], [BLOCK as u8; BLOCK]];
        let bias = _mm256_set1_epi8(BIAS as i8);
        let is_rare = _mm256_cmpeq_epi8(lengths, _mm256_setzero_si256());
        let own_deltas = _mm256_andnot_si256(is_rare, deltas);
        let wanted = _mm256_andnot_si256(is_rare, wanted);

        // These begin as walks of one token.
        let mut ends = _mm256_add_epi8(lengths, _mm256_add_epi8(in_both_halves(&IN_BLOCK), bias));
        let mut deltas = own_deltas;
        let mut visited_low = _mm256_and_si256(wanted, in_both_halves(&LOW_BITS));
        let mut visited_high = _mm256_and_si256(wanted, in_both_halves(&HIGH_BITS));
        // Each round appends to a walk the one that starts at its end. A walk that has left the block appends zeros,
        // so the maximum keeps its end.
        for _ in 0..BLOCK.ilog2() {
            deltas = _mm256_adds_epu8(deltas, _mm256_shuffle_epi8(deltas, ends));
            visited_low = _mm256_or_si256(visited_low, _mm256_shuffle_epi8(visited_low, ends));
            visited_high = _mm256_or_si256(visited_high, _mm256_shuffle_epi8(visited_high, ends));
            ends = _mm256_max_epu8(ends, _mm256_shuffle_epi8(ends, ends));
        }
        Self {
            ends: bytes_of(_mm256_add_epi8(ends, _mm256_sub_epi8(load_256(BLOCK_STARTS.as_flattened()), bias))),
            deltas: bytes_of(deltas),
            later_deltas: bytes_of(_mm256_sub_epi8(deltas, own_deltas)),
            visited_low: bytes_of(visited_low),
            visited_high: bytes_of(visited_high),
        }
    }

    /// Where the walk from `start` ends. That is within its block only if it met a rare token.
    pub fn end(&self, start: usize) -> usize {
        self.ends[start % POSITIONS].into()
    }

    pub fn delta(&self, start: usize) -> u8 {
        self.deltas[start % POSITIONS]
    }

    /// The wanted tokens of the walk from `start`, in the first half of its block and in the second.
    #[inline]
    #[target_feature(enable = "popcnt")]
    pub fn visited(&self, start: usize) -> [Visited; 2] {
        const EIGHT_IN_EACH_BYTE: u64 = u64::from_le_bytes([8; 8]);
        let low = self.visited_low[start % POSITIONS];
        let high = self.visited_high[start % POSITIONS];
        [
            Visited { positions: SET_BITS[usize::from(low)], count: low.count_ones() },
            Visited { positions: SET_BITS[usize::from(high)] + EIGHT_IN_EACH_BYTE, count: high.count_ones() },
        ]
    }

    /// Adds tokens of a block to `buffer`. `placed` has their entries, but with the time of their walk's end.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn add(&self, block: usize, tokens: Visited, placed: __m256i, words: __m256i, buffer: &mut TokenBuffer) {
        let later_deltas = load_128(&self.later_deltas[block * BLOCK..]);
        let later = _mm256_cvtepu8_epi32(_mm_shuffle_epi8(later_deltas, _mm_cvtsi64_si128(tokens.positions as i64)));
        let timed = _mm256_sub_epi32(placed, _mm256_slli_epi32::<{ Entry::DELTA_SHIFT as i32 }>(later));
        let (new_entries, new_words) = buffer.extend::<8, 1>(tokens.count as usize);
        new_entries[0] = numbers(timed).map(Entry);
        new_words[0] = numbers(words);
    }
}

impl Visited {
    /// Their positions, one to each lane of 32 bits.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn in_lanes(self) -> __m256i {
        _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(self.positions as i64))
    }
}

/// All ones at the positions of tokens that `buffer` wants. `GATHER` says at compile time whether there is a buffer.
#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn wanted<const GATHER: bool>(buffer: &Option<&mut TokenBuffer>, first_nibbles: __m256i) -> __m256i {
    match buffer {
        Some(buffer) if GATHER => look_up(&buffer.wanted, first_nibbles),
        _ => _mm256_setzero_si256(),
    }
}
