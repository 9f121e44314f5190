//! Short names for what the scan does with vectors.

use std::arch::x86_64::*;

use crate::token::scan::buffer::Entry;
use crate::token::scan::tables::NibbleTable;

/// The positions in a block, and the bytes in a vector.
pub(super) const BLOCK: usize = 64;
pub(super) const ENTRIES_PER_VECTOR: usize = BLOCK / size_of::<Entry>();

#[inline(always)]
pub(super) fn load(bytes: &[u8]) -> __m512i {
    let bytes: [u8; BLOCK] = *bytes.first_chunk().expect("64 bytes");
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(bytes) }
}

#[inline(always)]
pub(super) fn bytes_of(vector: __m512i) -> [u8; BLOCK] {
    // SAFETY: the sizes are equal, and any bits are valid bytes.
    unsafe { std::mem::transmute(vector) }
}

#[inline(always)]
pub(super) fn numbers(vector: __m512i) -> [u32; ENTRIES_PER_VECTOR] {
    // SAFETY: the sizes are equal, and any bits are valid numbers.
    unsafe { std::mem::transmute(vector) }
}

/// The vector that has a constant for each lane, worked out from the lane's number.
macro_rules! by_lane {
    (|$lane:ident| $value:expr) => {
        $crate::token::scan::avx512::vectors::load(
            &const {
                let mut bytes = [0; 64];
                let mut $lane = 0;
                while $lane < bytes.len() {
                    bytes[$lane] = $value as u8;
                    $lane += 1;
                }
                bytes
            },
        )
    };
}
pub(super) use by_lane;

#[inline]
#[target_feature(enable = "avx512vbmi")]
pub(super) fn all(byte: u8) -> __m512i {
    _mm512_set1_epi8(byte as i8)
}

#[inline]
#[target_feature(enable = "avx512vbmi")]
pub(super) fn first_lane(vector: __m512i) -> u8 {
    _mm512_cvtsi512_si32(vector) as u8
}

/// The bytes of `table` at `indices`.
#[inline]
#[target_feature(enable = "avx512vbmi")]
pub(super) fn pick(table: __m512i, indices: __m512i) -> __m512i {
    _mm512_permutexvar_epi8(indices, table)
}

/// Looks up the low nibble of each byte. The table is repeated, so that the bits above it do not matter.
#[inline]
#[target_feature(enable = "avx512vbmi")]
pub(super) fn look_up(table: &NibbleTable, bytes: __m512i) -> __m512i {
    pick(load([*table; 4].as_flattened()), bytes)
}

/// Looks up each whole byte.
#[inline]
#[target_feature(enable = "avx512vbmi")]
pub(super) fn look_up_bytes(table: &[u8; 4 * BLOCK], bytes: __m512i) -> __m512i {
    let in_half = |half: &[u8]| _mm512_permutex2var_epi8(load(half), bytes, load(&half[BLOCK..]));
    _mm512_mask_mov_epi8(in_half(table), _mm512_movepi8_mask(bytes), in_half(&table[2 * BLOCK..]))
}

/// Asks for the bytes that lie a page beyond the first `length` of these. That makes decoding 2 to 3 % quicker.
#[inline]
#[target_feature(enable = "avx512vbmi")]
pub(super) fn fetch_ahead(bytes: &[u8], length: usize) {
    const CACHE_LINE_BYTES: usize = 64;
    const PAGE_BYTES: usize = 4096;
    for line in (0..length).step_by(CACHE_LINE_BYTES) {
        _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(PAGE_BYTES + line).cast());
    }
}
