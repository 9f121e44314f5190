//! Finds the leaps of a stream from gfx10 on. A position is a byte, and a jump goes over whole
//! [bundles](super::bundles).
//!
//! A shuffle stays within its half of a vector. So each half takes a span of its own, and four vectors hold the blocks
//! of both spans in order. Going backwards, each block's jumps are then joined to the leaps of the block after it.

use std::arch::x86_64::*;

use super::Avx2;
use super::bundles::find_bundles;
use super::jumps::{BLOCK, BLOCKS, Jumps};
use super::vectors::{BYTES, Half, halves_of, of_halves};
use crate::token::scan::tables::ScanTables;

/// All bundles of a leap start within one span of so many bytes.
pub(in crate::token::scan) const SPAN: usize = 64;
const SPAN_BLOCKS: usize = SPAN / BLOCK;

/// A byte for each position of two spans.
type TwoSpans = [[Half; SPAN_BLOCKS]; BLOCKS];

impl Avx2 {
    /// Fills in the lengths and the deltas of the leaps from the first of `bytes`, and says from how many. It stops
    /// once it has the `wanted` number.
    #[inline]
    pub fn find_leaps(
        self,
        tables: &ScanTables,
        bytes: &[u8],
        wanted: usize,
        lengths: &mut [u8],
        deltas: &mut [u8],
    ) -> usize {
        const GROUP: usize = size_of::<TwoSpans>();
        let possible = bytes.len().saturating_sub(2 * BYTES).min(lengths.len() - BYTES);
        let positions = GROUP * wanted.div_ceil(GROUP).min(possible / GROUP);
        if positions > 0 {
            // SAFETY: `self` exists only if the processor has these features.
            unsafe { find_leaps(tables, bytes, &mut lengths[..positions + BYTES], &mut deltas[..positions]) };
        }
        positions
    }
}

#[target_feature(enable = "avx2")]
fn find_leaps(tables: &ScanTables, bytes: &[u8], lengths: &mut [u8], deltas: &mut [u8]) {
    find_bundles(tables, bytes, lengths, deltas);
    for (lengths, deltas) in in_spans(lengths).iter_mut().zip(in_spans(deltas)) {
        let in_both_spans = |spans: &TwoSpans, block: usize| of_halves([spans[0][block], spans[1][block]]);
        let mut blocks: [Jumps; SPAN_BLOCKS] =
            std::array::from_fn(|block| Jumps::single(in_both_spans(lengths, block), in_both_spans(deltas, block)));
        // Each doubling waits for the one before it, so the blocks take turns.
        for _ in 0..Jumps::DOUBLINGS {
            for jumps in &mut blocks {
                jumps.double();
            }
        }

        let (mut leap_lengths, mut leap_deltas) = (_mm256_setzero_si256(), _mm256_setzero_si256());
        for (block, jumps) in blocks.iter().enumerate().rev() {
            leap_lengths = _mm256_add_epi8(jumps.lengths(), jumps.at_ends_in_next_block(leap_lengths));
            leap_deltas = _mm256_adds_epu8(jumps.deltas, jumps.at_ends_in_next_block(leap_deltas));
            [lengths[0][block], lengths[1][block]] = halves_of(leap_lengths);
            [deltas[0][block], deltas[1][block]] = halves_of(leap_deltas);
        }
    }
}

#[inline(always)]
fn in_spans(by_position: &mut [u8]) -> &mut [TwoSpans] {
    by_position.as_chunks_mut().0.as_chunks_mut().0.as_chunks_mut().0
}
