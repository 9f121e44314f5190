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

    /// One pass for both lists makes decoding gfx9 2 % quicker than two sifts do.
    #[inline]
    pub fn part<'a>(
        self,
        tokens: &'a [ShortToken],
        for_first: impl Fn(ShortToken) -> bool,
        rooms: [&mut [ShortToken]; 2],
    ) -> ([usize; 2], &'a [ShortToken]) {
        let (vectors, rest) = tokens.as_chunks();
        // SAFETY: `self` exists only if the processor has these features.
        (unsafe { part_avx2(vectors, for_first, rooms) }, rest)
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
        let picked = vector.map(|token| pick(token).unwrap_or(GAP));
        let gaps = lanes_with_gaps(picked);
        room[count..count + AVX2_LANES].copy_from_slice(&without_lanes(picked, gaps));
        count += AVX2_LANES - gaps.count_ones() as usize;
    }
    count
}

#[target_feature(enable = "avx2,popcnt")]
fn part_avx2(
    vectors: &[[ShortToken; AVX2_LANES]],
    for_first: impl Fn(ShortToken) -> bool,
    [first, second]: [&mut [ShortToken]; 2],
) -> [usize; 2] {
    const ALL_LANES: usize = (1 << AVX2_LANES) - 1;
    let (mut in_first, mut in_second) = (0, 0);
    for &vector in vectors {
        let lanes_for_first =
            lanes_with_gaps(vector.map(|token| if for_first(token) { GAP } else { ShortToken::default() }));
        first[in_first..in_first + AVX2_LANES].copy_from_slice(&without_lanes(vector, lanes_for_first ^ ALL_LANES));
        second[in_second..in_second + AVX2_LANES].copy_from_slice(&without_lanes(vector, lanes_for_first));
        in_first += lanes_for_first.count_ones() as usize;
        in_second += AVX2_LANES - lanes_for_first.count_ones() as usize;
    }
    [in_first, in_second]
}

/// A bit for each lane that holds a [`GAP`].
#[inline]
#[target_feature(enable = "avx2")]
fn lanes_with_gaps(tokens: [ShortToken; AVX2_LANES]) -> usize {
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    let tokens: __m256i = unsafe { transmute(tokens) };
    _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(tokens, _mm256_set1_epi64x(-1)))) as usize
}

/// Moves up the tokens whose bit is not set in `lanes`.
#[inline]
#[target_feature(enable = "avx2")]
fn without_lanes(tokens: [ShortToken; AVX2_LANES], lanes: usize) -> [ShortToken; AVX2_LANES] {
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    let tokens: __m256i = unsafe { transmute(tokens) };
    // SAFETY: as above.
    let order: __m256i = unsafe { transmute(WITHOUT_GAPS[lanes]) };
    // SAFETY: the sizes are equal, and a short token is a transparent `u64`.
    unsafe { transmute(_mm256_permutevar8x32_epi32(tokens, order)) }
}
