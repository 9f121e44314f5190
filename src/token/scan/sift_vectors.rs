//! Sifts tokens a vector at a time, which with AVX-512 makes decoding gfx9 a fifth quicker.
//!
//! Each form says how many tokens it has put in `room`, and gives those that fill no vector.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::avx2::Avx2;
use super::avx512::Avx512;
use crate::token::short_token::ShortToken;

/// This takes the place of a token that is left out. It is all ones.
const GAP: ShortToken = ShortToken::LAST;

impl Avx512 {
    #[inline]
    pub fn sift<'a>(
        self,
        tokens: &'a [ShortToken],
        pick: impl Fn(ShortToken) -> Option<ShortToken>,
        room: &mut [ShortToken],
    ) -> (usize, &'a [ShortToken]) {
        let (vectors, rest) = tokens.as_chunks();
        // SAFETY: `self` exists only if the processor has these features.
        (unsafe { sift_avx512(vectors, pick, room) }, rest)
    }
}

impl Avx2 {
    #[inline]
    pub fn sift<'a>(
        self,
        tokens: &'a [ShortToken],
        pick: impl Fn(ShortToken) -> Option<ShortToken>,
        room: &mut [ShortToken],
    ) -> (usize, &'a [ShortToken]) {
        let (vectors, rest) = tokens.as_chunks();
        // SAFETY: `self` exists only if the processor has these features.
        (unsafe { sift_avx2(vectors, pick, room) }, rest)
    }
}

#[target_feature(enable = "avx512vbmi,popcnt")]
fn sift_avx512(
    vectors: &[[ShortToken; 8]],
    pick: impl Fn(ShortToken) -> Option<ShortToken>,
    room: &mut [ShortToken],
) -> usize {
    let mut count = 0;
    for vector in vectors {
        // SAFETY: the sizes are equal, and any bits are a valid vector.
        let picked: __m512i = unsafe { transmute(vector.map(|token| pick(token).unwrap_or(GAP))) };
        let kept = _mm512_cmpneq_epi64_mask(picked, _mm512_set1_epi64(-1));
        // SAFETY: the sizes are equal, and a short token is a transparent `u64`.
        let packed: [ShortToken; 8] = unsafe { transmute(_mm512_maskz_compress_epi64(kept, picked)) };
        room[count..count + packed.len()].copy_from_slice(&packed);
        count += kept.count_ones() as usize;
    }
    count
}

const AVX2_LANES: usize = 4;

/// AVX2 cannot close a vector's gaps by itself. For each set of gaps, this has the halves of the other lanes in order.
static WITHOUT_GAPS: [[[u32; 2]; AVX2_LANES]; 1 << AVX2_LANES] = {
    let mut table = [[[0; 2]; AVX2_LANES]; 1 << AVX2_LANES];
    let mut gaps = 0;
    while gaps < table.len() {
        let (mut lane, mut count) = (0, 0);
        while lane < AVX2_LANES as u32 {
            if gaps & (1 << lane) == 0 {
                table[gaps][count] = [2 * lane, 2 * lane + 1];
                count += 1;
            }
            lane += 1;
        }
        gaps += 1;
    }
    table
};

#[target_feature(enable = "avx2,popcnt")]
fn sift_avx2(
    vectors: &[[ShortToken; AVX2_LANES]],
    pick: impl Fn(ShortToken) -> Option<ShortToken>,
    room: &mut [ShortToken],
) -> usize {
    let mut count = 0;
    for vector in vectors {
        // SAFETY: the sizes are equal, and any bits are a valid vector.
        let picked: __m256i = unsafe { transmute(vector.map(|token| pick(token).unwrap_or(GAP))) };
        let gaps = _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(picked, _mm256_set1_epi64x(-1))));
        // SAFETY: the sizes are equal, and any bits are a valid vector.
        let order: __m256i = unsafe { transmute(WITHOUT_GAPS[gaps as usize]) };
        // SAFETY: the sizes are equal, and a short token is a transparent `u64`.
        let packed: [ShortToken; AVX2_LANES] = unsafe { transmute(_mm256_permutevar8x32_epi32(picked, order)) };
        room[count..count + AVX2_LANES].copy_from_slice(&packed);
        count += AVX2_LANES - gaps.count_ones() as usize;
    }
    count
}
