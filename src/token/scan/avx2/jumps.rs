//! Jumps over tokens, in two blocks of 16 positions. Each half of a vector holds a block.
//!
//! Where a token starts depends on all tokens before it, so this works out the answer for every start at once. For
//! each position it takes where the next token would begin and the delta on the way. Composing that map with itself
//! four times gives each position's exit from its block, or the rare token at which it would stop.

use std::arch::x86_64::*;

use super::vectors::{Half, all, in_both_halves};

/// The positions in a block.
pub(super) const BLOCK: usize = size_of::<Half>();
/// The blocks in a vector.
pub(super) const BLOCKS: usize = 2;
/// This is added to positions, so that those past the block have their top bit set and a shuffle by them gives 0.
const BIAS: u8 = 0x80 - BLOCK as u8;

/// A jump from each position. A rare token holds it, and it goes no further once it has left its block.
#[derive(Clone, Copy)]
pub(super) struct Jumps {
    /// Where it leads, counted from its block's start, plus [`BIAS`].
    ends: __m256i,
    /// The sum of its deltas, which saturates at 255.
    pub deltas: __m256i,
}

impl Jumps {
    /// After so many doublings, each jump has left its block or met a rare token.
    pub const DOUBLINGS: u32 = BLOCK.ilog2();

    /// The jumps over one token. A rare one must have 0 as its length and as its delta.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn single(lengths: __m256i, deltas: __m256i) -> Self {
        Self { ends: _mm256_add_epi8(biased_positions(), lengths), deltas }
    }

    /// Appends to each jump the one that starts at its end.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn double(&mut self) {
        self.deltas = _mm256_adds_epu8(self.deltas, self.at_ends(self.deltas));
        // A jump that has left its block finds 0, so the maximum keeps its end.
        self.ends = _mm256_max_epu8(self.ends, self.at_ends(self.ends));
    }

    /// For each jump, the value of the position at which it ends. That is 0 if it leaves its block.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn at_ends(&self, values: __m256i) -> __m256i {
        _mm256_shuffle_epi8(values, self.ends)
    }

    /// As [`Self::at_ends`], with the values of the blocks that follow. A jump that stays in its own gets 0.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn at_ends_in_next_block(&self, values: __m256i) -> __m256i {
        _mm256_shuffle_epi8(values, _mm256_sub_epi8(self.ends, all(BIAS + BLOCK as u8)))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn lengths(&self) -> __m256i {
        _mm256_sub_epi8(self.ends, biased_positions())
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn biased_positions() -> __m256i {
    const IN_BLOCK: Half = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    _mm256_add_epi8(in_both_halves(&IN_BLOCK), all(BIAS))
}
