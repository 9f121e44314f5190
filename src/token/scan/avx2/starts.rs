//! The token that would start at each nibble of a stream from gfx10 on.

use std::arch::x86_64::*;

use super::vectors::{look_up, nibbles_of};
use crate::token::scan::tables::ScanTables;

/// The tokens at 32 positions. A rare one has 0 as its length and as its delta.
#[derive(Clone, Copy)]
pub(super) struct Starts {
    pub first_nibbles: __m256i,
    pub lengths: __m256i,
    pub deltas: __m256i,
}

impl Starts {
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn new(tables: &ScanTables, first_nibbles: __m256i, second_nibbles: __m256i) -> Self {
        let mut deltas = look_up(&tables.base_deltas, first_nibbles);
        for row in &tables.delta_rows {
            let bits = _mm256_and_si256(second_nibbles, look_up(&row.masks, first_nibbles));
            deltas = _mm256_add_epi8(deltas, look_up(&row.increments, bits));
        }
        Self { first_nibbles, lengths: look_up(&tables.lengths, first_nibbles), deltas }
    }

    /// The tokens at both nibbles of `bytes`: in the first quarter of each half, and then in the second. `next_bytes`
    /// has the byte that follows each of them.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn at_all_nibbles(tables: &ScanTables, bytes: __m256i, next_bytes: __m256i) -> [Self; 2] {
        let ([low, high], [next_low, _]) = (nibbles_of(bytes), nibbles_of(next_bytes));
        // A token at a low nibble goes on with the high one, and a token at a high nibble with the next byte's low one.
        [
            Self::new(tables, _mm256_unpacklo_epi8(low, high), _mm256_unpacklo_epi8(high, next_low)),
            Self::new(tables, _mm256_unpackhi_epi8(low, high), _mm256_unpackhi_epi8(high, next_low)),
        ]
    }
}
