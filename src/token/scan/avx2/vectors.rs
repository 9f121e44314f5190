//! Moves bytes into vectors and out of them.

use std::arch::x86_64::*;

use crate::token::nibble::{BITS_PER_NIBBLE, LOW_NIBBLE};

/// The bytes of a vector.
pub(super) const BYTES: usize = size_of::<__m256i>();

/// A byte for each lane of half a vector.
pub(super) type Half = [u8; 16];

#[inline]
pub(super) fn load_128(bytes: &[u8]) -> __m128i {
    let bytes: [u8; 16] = *bytes.first_chunk().expect("16 bytes");
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(bytes) }
}

#[inline]
pub(super) fn load_256(bytes: &[u8]) -> __m256i {
    let bytes: [u8; 32] = *bytes.first_chunk().expect("32 bytes");
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(bytes) }
}

#[inline]
pub(super) fn bytes_of(vector: __m256i) -> [u8; 32] {
    // SAFETY: the sizes are equal, and any bits are valid bytes.
    unsafe { std::mem::transmute(vector) }
}

#[inline]
pub(super) fn halves_of(vector: __m256i) -> [Half; 2] {
    // SAFETY: the sizes are equal, and any bits are valid bytes.
    unsafe { std::mem::transmute(vector) }
}

#[inline]
pub(super) fn of_halves(halves: [Half; 2]) -> __m256i {
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(halves) }
}

#[inline]
pub(super) fn numbers(vector: __m256i) -> [u32; 8] {
    // SAFETY: the sizes are equal, and any bits are valid numbers.
    unsafe { std::mem::transmute(vector) }
}

#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn all(byte: u8) -> __m256i {
    _mm256_set1_epi8(byte as i8)
}

/// The low and the high nibble of each byte.
#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn nibbles_of(bytes: __m256i) -> [__m256i; 2] {
    let shifted = _mm256_srli_epi16::<{ BITS_PER_NIBBLE as i32 }>(bytes);
    [_mm256_and_si256(bytes, all(LOW_NIBBLE)), _mm256_and_si256(shifted, all(LOW_NIBBLE))]
}

#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn in_both_halves(half: &Half) -> __m256i {
    _mm256_broadcastsi128_si256(load_128(half))
}

#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn look_up(table: &Half, indices: __m256i) -> __m256i {
    _mm256_shuffle_epi8(in_both_halves(table), indices)
}

/// Packing and unpacking work on each half by itself. This puts the bytes in order after the one, or before the other.
#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn swap_inner_quarters(vector: __m256i) -> __m256i {
    const QUARTERS_0_2_1_3: i32 = 0b11_01_10_00;
    _mm256_permute4x64_epi64::<QUARTERS_0_2_1_3>(vector)
}

/// Asks for the bytes that lie a page on, since the processor's own guesses stop at the end of a page.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn fetch_ahead(bytes: &[u8]) {
    const PAGE_BYTES: usize = 4096;
    _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(PAGE_BYTES).cast());
}
