//! Picks some of many tokens without a branch, a vector at a time.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::ops::{Deref, Range};

#[cfg(target_arch = "x86_64")]
use super::avx2::Avx2;
#[cfg(target_arch = "x86_64")]
use super::avx512::Avx512;
use super::method::Method;
use crate::token::short_token::ShortToken;

/// This takes the place of a token that is left out.
const GAP: ShortToken = ShortToken::LAST;

/// A list with room after its end, where a token can be stored before it is known to count.
#[derive(Default)]
pub(in crate::token) struct SiftedList {
    room: Vec<ShortToken>,
    count: usize,
}

impl Deref for SiftedList {
    type Target = [ShortToken];

    fn deref(&self) -> &[ShortToken] {
        &self.room[..self.count]
    }
}

impl SiftedList {
    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// Adds what `pick` makes of `tokens`, and says where that lies. `pick` must be plain arithmetic, for the compiler to
    /// apply it to whole vectors.
    pub fn sift(
        &mut self,
        method: Method,
        tokens: &[ShortToken],
        pick: impl Fn(ShortToken) -> Option<ShortToken> + Copy,
    ) -> Range<usize> {
        let first = self.count;
        self.room.resize(self.room.len().max(first + tokens.len()), GAP);
        let room = &mut self.room[first..];
        self.count += match method {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the processor has these features.
            Method::Fastest if Avx512::detect().is_some() => unsafe { sift_avx512(tokens, pick, room) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the processor has these features.
            Method::Fastest | Method::Avx2 if Avx2::detect().is_some() => unsafe { sift_avx2(tokens, pick, room) },
            _ => sift_portable(tokens, pick, room),
        };
        first..self.count
    }
}

/// Runs a plain loop, compiled for the widest vectors that `method` may use.
#[inline(always)]
pub(in crate::token) fn vectorized<T>(method: Method, work: impl FnOnce() -> T) -> T {
    match method {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the processor has these features.
        Method::Fastest if Avx512::detect().is_some() => unsafe { with_avx512(work) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the processor has these features.
        Method::Fastest | Method::Avx2 if Avx2::detect().is_some() => unsafe { with_avx2(work) },
        _ => work(),
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512vbmi")]
fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline(always)]
fn sift_portable(
    tokens: &[ShortToken],
    pick: impl Fn(ShortToken) -> Option<ShortToken>,
    room: &mut [ShortToken],
) -> usize {
    let mut count = 0;
    for &token in tokens {
        let picked = pick(token);
        room[count] = picked.unwrap_or(token);
        count += usize::from(picked.is_some());
    }
    count
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512vbmi,popcnt")]
fn sift_avx512(
    tokens: &[ShortToken],
    pick: impl Fn(ShortToken) -> Option<ShortToken>,
    room: &mut [ShortToken],
) -> usize {
    const LANES: usize = 8;
    let (vectors, rest) = tokens.as_chunks::<LANES>();
    let mut count = 0;
    for vector in vectors {
        // SAFETY: the sizes are equal, and any bits are a valid vector.
        let picked: __m512i = unsafe { std::mem::transmute(vector.map(|token| pick(token).unwrap_or(GAP))) };
        let kept = _mm512_cmpneq_epi64_mask(picked, _mm512_set1_epi64(-1));
        // SAFETY: the sizes are equal, and a short token is a transparent `u64`.
        let packed: [ShortToken; LANES] = unsafe { std::mem::transmute(_mm512_maskz_compress_epi64(kept, picked)) };
        room[count..count + LANES].copy_from_slice(&packed);
        count += kept.count_ones() as usize;
    }
    count + sift_portable(rest, pick, &mut room[count..])
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,popcnt")]
fn sift_avx2(tokens: &[ShortToken], pick: impl Fn(ShortToken) -> Option<ShortToken>, room: &mut [ShortToken]) -> usize {
    const LANES: usize = 4;
    /// For each set of lanes with gaps, the halves of the other lanes in order.
    const WITHOUT_GAPS: [__m256i; 1 << LANES] = {
        let mut table = [[[0; 2]; LANES]; 1 << LANES];
        let mut gaps = 0;
        while gaps < table.len() {
            let (mut lane, mut count) = (0, 0);
            while lane < LANES as u32 {
                table[gaps][count] = [2 * lane, 2 * lane + 1];
                count += !(gaps >> lane) & 1;
                lane += 1;
            }
            gaps += 1;
        }
        // SAFETY: the sizes are equal, and any bits are a valid vector.
        unsafe { std::mem::transmute(table) }
    };
    let (vectors, rest) = tokens.as_chunks::<LANES>();
    let mut count = 0;
    for vector in vectors {
        // SAFETY: the sizes are equal, and any bits are a valid vector.
        let picked: __m256i = unsafe { std::mem::transmute(vector.map(|token| pick(token).unwrap_or(GAP))) };
        let gaps = _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(picked, _mm256_set1_epi64x(-1))));
        let packed = _mm256_permutevar8x32_epi32(picked, WITHOUT_GAPS[gaps as usize]);
        // SAFETY: the sizes are equal, and a short token is a transparent `u64`.
        let packed: [ShortToken; LANES] = unsafe { std::mem::transmute(packed) };
        room[count..count + LANES].copy_from_slice(&packed);
        count += LANES - gaps.count_ones() as usize;
    }
    count + sift_portable(rest, pick, &mut room[count..])
}
