//! For every position in a stretch of a stream from gfx10 on, how far a scan from there would get.
//!
//! A scan has to wait for each block's end, and starts anew after each rare token. Finding all leaps waits for nothing.
//! That makes `info` on gfx12 about a fifth quicker.

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use super::avx512::Avx512;
use super::buffer::ScanPoint;
use super::method::Method;
use super::tables::ScanTables;
use crate::token::nibble::Nibble;

/// So many positions stay in the nearest cache.
const POSITIONS: usize = 4096;
/// All tokens of a leap start within one block of so many positions.
pub(super) const BLOCK_POSITIONS: usize = 64;

/// A leap goes over some frequent tokens.
#[repr(C, align(64))]
pub(in crate::token) struct Leaps {
    lengths: [u8; POSITIONS],
    /// Where there is [`Self::UNKNOWN_DELTA`], no leap starts, and the token has to be read.
    deltas: [u8; POSITIONS],
    start: Nibble,
    /// How many positions from there on have their leaps.
    covered: usize,
}

impl Leaps {
    /// This is also what a sum of deltas saturates at.
    pub(super) const UNKNOWN_DELTA: u8 = u8::MAX;

    pub fn new() -> Self {
        Self { lengths: [0; _], deltas: [0; _], start: Nibble(0), covered: 0 }
    }

    /// Covers the first bytes of `range`. Returns false if they are too few, or `method` has no AVX-512.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn cover(&mut self, method: Method, tables: &ScanTables, stream: &[u8], range: Range<usize>) -> bool {
        self.start = Nibble::at_byte(range.start);
        self.covered = 0;
        // A leap from the last block could pass over a token beyond the range.
        let allowed = Nibble::at_byte(range.len()).0.saturating_sub(BLOCK_POSITIONS);
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = Avx512::detect().filter(|_| method == Method::Fastest && allowed > 0) {
            let rest = stream.get(range.start..).unwrap_or_default();
            self.covered = avx512.find_leaps(tables, rest, &mut self.lengths, &mut self.deltas).min(allowed);
        }
        self.covered > 0
    }

    /// Moves `at` on to a token that has to be read. Returns false if it has left what is covered instead.
    #[inline(always)]
    pub fn follow(&self, at: &mut ScanPoint) -> bool {
        let covered = self.covered.min(POSITIONS);
        let mut index = at.position - self.start.0;
        while index < covered && self.deltas[index] != Self::UNKNOWN_DELTA {
            at.delta += u64::from(self.deltas[index]);
            index += usize::from(self.lengths[index]);
        }
        at.position = self.start.0 + index;
        index < covered
    }
}
