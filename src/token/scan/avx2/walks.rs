//! The walk from each position to its block's end, with the tokens that it visits.
//!
//! The doubling of the [`Jumps`] collects those. What remains serial is one look-up per block.

use std::arch::x86_64::*;

use super::jumps::{BLOCK, BLOCKS, Jumps};
use super::vectors::{Half, bytes_of, in_both_halves, load_128};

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
pub(super) struct Walks<const POSITIONS: usize> {
    lengths: [u8; POSITIONS],
    /// The sum of its deltas, which saturates at 255.
    deltas: [u8; POSITIONS],
    /// That sum without the delta of its first token.
    later_deltas: [u8; POSITIONS],
    /// A bit for each wanted token that it visits in positions 0 to 7 of its block.
    visited_low: [u8; POSITIONS],
    /// The same for positions 8 to 15.
    visited_high: [u8; POSITIONS],
}

impl<const POSITIONS: usize> Walks<POSITIONS> {
    #[inline]
    pub fn new() -> Self {
        Self { lengths: [0; _], deltas: [0; _], later_deltas: [0; _], visited_low: [0; _], visited_high: [0; _] }
    }

    /// Works out the two blocks from position `first` on. The vectors describe the token that would start at each
    /// position. A rare one must have 0 in all three.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn set(&mut self, first: usize, lengths: __m256i, deltas: __m256i, wanted: __m256i) {
        const LOW_BITS: Half = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];
        const HIGH_BITS: Half = [0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 64, 128];
        let mut jumps = Jumps::single(lengths, deltas);
        let mut visited_low = _mm256_and_si256(wanted, in_both_halves(&LOW_BITS));
        let mut visited_high = _mm256_and_si256(wanted, in_both_halves(&HIGH_BITS));
        for _ in 0..Jumps::DOUBLINGS {
            visited_low = _mm256_or_si256(visited_low, jumps.at_ends(visited_low));
            visited_high = _mm256_or_si256(visited_high, jumps.at_ends(visited_high));
            jumps.double();
        }
        let store = |row: &mut [u8], vector| row[first..][..BLOCKS * BLOCK].copy_from_slice(&bytes_of(vector));
        store(&mut self.lengths, jumps.lengths());
        store(&mut self.deltas, jumps.deltas);
        store(&mut self.later_deltas, _mm256_sub_epi8(jumps.deltas, deltas));
        store(&mut self.visited_low, visited_low);
        store(&mut self.visited_high, visited_high);
    }

    /// The length of the walk from `start`. It ends within its block only if it meets a rare token.
    pub fn length(&self, start: usize) -> usize {
        self.lengths[start % POSITIONS].into()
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

    /// For tokens of a block, the deltas that come after each in its walk, one to each lane of 32 bits.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn later_deltas(&self, block: usize, tokens: Visited) -> __m256i {
        let by_position = load_128(&self.later_deltas[block * BLOCK..]);
        _mm256_cvtepu8_epi32(_mm_shuffle_epi8(by_position, _mm_cvtsi64_si128(tokens.positions as i64)))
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
