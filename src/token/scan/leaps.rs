//! For every position in a stretch of a stream from gfx10 on, how far a scan from there would get.
//!
//! A scan has to wait for each block's end, and starts anew after each rare token. Finding all leaps waits for nothing.
//! That makes `info` on gfx12 about a fifth quicker with AVX-512, and a sixth with AVX2.

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use super::avx2::{self, Avx2};
#[cfg(target_arch = "x86_64")]
use super::avx512::Avx512;
use super::buffer::ScanPoint;
use super::method::Method;
use super::tables::ScanTables;
use crate::token::nibble::Nibble;

/// So many positions stay in the nearest cache.
const POSITIONS: usize = 4096;
/// With AVX-512, all tokens of a leap start within one block of so many positions.
#[cfg(target_arch = "x86_64")]
pub(super) const BLOCK_POSITIONS: usize = 64;

/// A leap goes over some frequent tokens.
#[repr(C, align(64))]
pub(in crate::token) struct Leaps {
    /// Where there is 0, no leap starts, and the token has to be read.
    lengths: [u8; POSITIONS],
    /// The same holds where there is [`Self::UNKNOWN_DELTA`].
    deltas: [u8; POSITIONS],
    start: Nibble,
    /// How many positions from there on have their leaps.
    covered: usize,
    /// Whether a position is a byte. If not, it is a nibble.
    counts_bytes: bool,
}

impl Leaps {
    /// This is also what a sum of deltas saturates at.
    pub(super) const UNKNOWN_DELTA: u8 = u8::MAX;

    pub fn new() -> Self {
        Self { lengths: [0; _], deltas: [0; _], start: Nibble(0), covered: 0, counts_bytes: false }
    }

    /// Covers the first bytes of `range`. Returns false if they are too few, or `method` has no vectors.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn cover(&mut self, method: Method, tables: &ScanTables, stream: &[u8], range: Range<usize>) -> bool {
        let rest = stream.get(range.start..).unwrap_or_default();
        self.start = Nibble::at_byte(range.start);
        // A leap from the last positions could pass over a token beyond the range.
        (self.covered, self.counts_bytes) = match method {
            #[cfg(target_arch = "x86_64")]
            Method::Fastest if let Some(avx512) = Avx512::detect() => {
                let allowed = Nibble::at_byte(range.len()).0.saturating_sub(BLOCK_POSITIONS);
                let found =
                    if allowed > 0 { avx512.find_leaps(tables, rest, &mut self.lengths, &mut self.deltas) } else { 0 };
                (found.min(allowed), false)
            }
            #[cfg(target_arch = "x86_64")]
            Method::Fastest | Method::Avx2 if let Some(avx2) = Avx2::detect() => {
                let allowed = range.len().saturating_sub(avx2::SPAN + avx2::LONGEST_BUNDLE);
                (avx2.find_leaps(tables, rest, allowed, &mut self.lengths, &mut self.deltas).min(allowed), true)
            }
            _ => (0, false),
        };
        self.covered > 0
    }

    /// The first nibble that is not covered. Every token that starts before it is whole.
    #[inline(always)]
    pub fn end(&self) -> Nibble {
        self.start + (self.covered << u32::from(self.counts_bytes))
    }

    /// Moves `at` on to a token that has to be read. Returns false if it has left what is covered instead.
    #[inline(always)]
    pub fn follow(&self, at: &mut ScanPoint) -> bool {
        let shift = u32::from(self.counts_bytes);
        let covered = self.covered.min(POSITIONS);
        let mut index = (at.position - self.start.0) >> shift;
        if self.counts_bytes && Nibble(at.position).shift() != 0 {
            return index < covered;
        }
        while index < covered && self.lengths[index] != 0 && self.deltas[index] != Self::UNKNOWN_DELTA {
            at.delta += u64::from(self.deltas[index]);
            index += usize::from(self.lengths[index]);
        }
        at.position = self.start.0 + (index << shift);
        index < covered
    }
}
