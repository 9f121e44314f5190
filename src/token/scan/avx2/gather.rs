//! Adds the tokens that a walk visits to a buffer.

use std::arch::x86_64::*;

use super::vectors::numbers;
use super::walks::{Visited, Walks};
use crate::token::scan::buffer::{Appender, Entry};

/// Adds tokens of a block. `placed` has their entries, but with the time of their walk's end.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn add_tokens<const POSITIONS: usize>(
    walks: &Walks<POSITIONS>,
    block: usize,
    tokens: Visited,
    placed: __m256i,
    words: __m256i,
    buffer: &mut Appender,
) {
    let later = _mm256_slli_epi32::<{ Entry::DELTA_SHIFT as i32 }>(walks.later_deltas(block, tokens));
    buffer.add(numbers(_mm256_sub_epi32(placed, later)).map(Entry), numbers(words), tokens.count as usize);
}
