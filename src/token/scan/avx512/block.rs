//! The token that would start at each position of a block, and the jumps from one to the next.

use std::arch::x86_64::*;

use super::vectors::{BLOCK, all, by_lane, load, look_up, look_up_bytes, pick};
use crate::token::gfx9::{MISC, STAMP};
use crate::token::names::Field;
use crate::token::nibble::{BITS_PER_NIBBLE, LOW_NIBBLE};
use crate::token::scan::tables::ScanTables;

pub(super) struct Block<'a> {
    /// The stream from the block's start to a little past its end.
    pub bytes: &'a [u8],
    pub first_bytes: __m512i,
    /// A rare token has 0 here and as its delta.
    pub lengths: __m512i,
    pub deltas: __m512i,
}

impl<'a> Block<'a> {
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    pub fn of_gfx9(tables: &ScanTables, bytes: &'a [u8]) -> Self {
        const DELTA_SHIFT: u32 = MISC.bits(Field::Delta).low as u32;
        const NARROW_DELTA: u8 = STAMP.bits(Field::Delta).mask() as u8;
        const MISC_TYPE_IN_HIGH_BYTE: u8 = (MISC.bits(Field::Type).mask() << MISC.bits(Field::Type).low >> 8) as u8;
        let words = [load(bytes), load(&bytes[BLOCK..])];
        let low_bytes = |[first, last]: [__m512i; 2]| _mm512_permutex2var_epi8(first, by_lane!(|lane| 2 * lane), last);
        let first_bytes = low_bytes(words);
        let high_bytes = _mm512_permutex2var_epi8(words[0], by_lane!(|lane| 2 * lane + 1), words[1]);
        let wide_deltas =
            low_bytes([_mm512_srli_epi16::<DELTA_SHIFT>(words[0]), _mm512_srli_epi16::<DELTA_SHIFT>(words[1])]);

        // MISC is type 0, and its own type 0 is the one that only passes time.
        let is_misc = _mm512_testn_epi8_mask(first_bytes, all(LOW_NIBBLE));
        let is_rare_misc = _mm512_mask_test_epi8_mask(is_misc, high_bytes, all(MISC_TYPE_IN_HIGH_BYTE));
        let lengths = _mm512_maskz_mov_epi8(!is_rare_misc, look_up(&tables.lengths, first_bytes));
        let deltas = _mm512_mask_mov_epi8(_mm512_and_si512(wide_deltas, all(NARROW_DELTA)), is_misc, wide_deltas);
        Self {
            bytes,
            first_bytes,
            lengths,
            deltas: _mm512_maskz_mov_epi8(_mm512_test_epi8_mask(lengths, lengths), deltas),
        }
    }

    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    pub fn of_rdna(tables: &ScanTables, bytes: &'a [u8]) -> Self {
        // Each eight lanes get the bytes that hold their positions, and each lane then takes its bits from those.
        let spread = pick(load(bytes), by_lane!(|lane| lane / 8 * 4 + lane % 8));
        let first_bytes = _mm512_multishift_epi64_epi8(by_lane!(|lane| lane % 8 * BITS_PER_NIBBLE as usize), spread);
        Self {
            bytes,
            first_bytes,
            lengths: look_up(&tables.lengths, first_bytes),
            deltas: look_up_bytes(&tables.deltas, first_bytes),
        }
    }

    /// Makes the tokens from `position` on count as rare, so that a walk stops at the first of them.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    pub fn stop_from(&mut self, position: usize) {
        let earlier = _mm512_cmplt_epu8_mask(by_lane!(|lane| lane), all(position as u8));
        self.lengths = _mm512_maskz_mov_epi8(earlier, self.lengths);
        self.deltas = _mm512_maskz_mov_epi8(earlier, self.deltas);
    }
}

/// From each position, a jump over some tokens. A rare token holds it, and so does one that reaches out of the block.
#[derive(Clone, Copy)]
pub(super) struct Jumps {
    /// Where the next token starts, even if that is in the next block.
    pub next: __m512i,
    /// Where the jump leads. Doubling keeps whatever a caller has put in the two highest bits.
    pub targets: __m512i,
    /// The sum of the deltas after the first token, up to that of the target. It saturates at 255.
    pub later_deltas: __m512i,
}

impl Jumps {
    /// After so many doublings, a jump goes as far as it can.
    pub const DOUBLINGS: usize = BLOCK.ilog2() as usize;

    /// The jumps over one token.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    pub fn single(block: &Block) -> Self {
        let own = by_lane!(|lane| lane);
        let next = _mm512_add_epi8(own, block.lengths);
        let stays_in_block = are_in_block(next);
        Self {
            next,
            targets: _mm512_mask_mov_epi8(own, stays_in_block, next),
            later_deltas: _mm512_maskz_permutexvar_epi8(stays_in_block, next, block.deltas),
        }
    }

    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    pub fn double(&mut self) {
        self.later_deltas = _mm512_adds_epu8(self.later_deltas, pick(self.later_deltas, self.targets));
        self.targets = pick(self.targets, self.targets);
    }
}

#[inline]
#[target_feature(enable = "avx512vbmi")]
pub(super) fn are_in_block(positions: __m512i) -> __mmask64 {
    _mm512_cmplt_epu8_mask(positions, all(BLOCK as u8))
}
