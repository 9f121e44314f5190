//! The scan of gfx9 with AVX2.

use std::arch::x86_64::*;

use super::gather::add_tokens;
use super::jumps::{BLOCK, BLOCKS};
use super::vectors::{fetch_ahead, load_128, load_256, look_up, swap_inner_quarters};
use super::walks::Walks;
use crate::token::gfx9::{MISC, STAMP};
use crate::token::names::Field;
use crate::token::nibble::LOW_NIBBLE;
use crate::token::scan::buffer::{Appender, ScanPoint, TokenBuffer};
use crate::token::scan::portable;
use crate::token::scan::tables::{MARGIN, ScanTables};

/// The bytes of a position.
pub(in crate::token::scan) const WORD_BYTES: usize = 2;
const BLOCK_BYTES: usize = BLOCK * WORD_BYTES;
const POSITIONS: usize = BLOCKS * BLOCK;

#[target_feature(enable = "avx2,popcnt")]
pub(super) fn scan<const GATHER: bool>(
    tables: &ScanTables,
    bytes: &[u8],
    mut at: ScanPoint,
    mut buffer: Option<&mut TokenBuffer>,
) -> ScanPoint {
    const DELTA_SHIFT: i32 = MISC.bits(Field::Delta).low as i32;
    const WIDE_DELTA: u64 = MISC.bits(Field::Delta).mask();
    const NARROW_DELTA: u64 = STAMP.bits(Field::Delta).mask();
    const MISC_TYPE_SHIFT: i32 = MISC.bits(Field::Type).low as i32;
    const MISC_TYPE: u64 = MISC.bits(Field::Type).mask();
    let zero = _mm256_setzero_si256();
    // The offset in bytes of the two blocks, and the position in them of the next token.
    let mut offset = at.position;
    let mut start = 0;
    while let Some(chunk) = bytes.get(offset..offset + BLOCKS * BLOCK_BYTES + MARGIN) {
        fetch_ahead(chunk);
        let first_words = load_256(chunk);
        let last_words = load_256(&chunk[BLOCK_BYTES..]);
        let types = word_fields::<0>(first_words, last_words, LOW_NIBBLE.into());
        let wide_deltas = word_fields::<DELTA_SHIFT>(first_words, last_words, WIDE_DELTA);
        let misc_types = word_fields::<MISC_TYPE_SHIFT>(first_words, last_words, MISC_TYPE);

        // MISC is type 0, and its own type 0 is the one that only passes time.
        let is_misc = _mm256_cmpeq_epi8(types, zero);
        let is_rare_misc = _mm256_andnot_si256(_mm256_cmpeq_epi8(misc_types, zero), is_misc);
        let lengths = _mm256_andnot_si256(is_rare_misc, look_up(&tables.lengths, types));
        let deltas = _mm256_and_si256(wide_deltas, _mm256_or_si256(is_misc, _mm256_set1_epi8(NARROW_DELTA as i8)));
        let wanted = match &buffer {
            Some(buffer) if GATHER => look_up(&buffer.wanted, types),
            _ => zero,
        };
        let is_rare = _mm256_cmpeq_epi8(lengths, zero);
        let mut walks = Walks::new();
        walks.set(0, lengths, _mm256_andnot_si256(is_rare, deltas), _mm256_andnot_si256(is_rare, wanted));

        for block in 0..BLOCKS {
            let block_offset = offset + block * BLOCK_BYTES;
            let end = start + walks.length(start);
            let delta = walks.delta(start);
            if delta < u8::MAX {
                at = ScanPoint { position: offset + WORD_BYTES * end, delta: at.delta + u64::from(delta) };
                if GATHER && let Some(buffer) = &mut buffer {
                    let base = ScanPoint { position: block_offset, ..at };
                    gather(&walks, block, start, &chunk[block * BLOCK_BYTES..], base, &mut buffer.appender().0);
                }
            } else {
                // The sum has saturated, so the portable scan takes the tokens that start in this block.
                let through_block = &bytes[..block_offset + BLOCK_BYTES + MARGIN - 1];
                at = portable::scan_gfx9(tables, through_block, at, buffer.as_deref_mut());
            }
            if end < (block + 1) * BLOCK {
                return at;
            }
            start = end;
        }
        offset += BLOCKS * BLOCK_BYTES;
        start -= POSITIONS;
    }
    portable::scan_gfx9(tables, bytes, at, buffer)
}

/// One field of each of 32 words of 16 bits, as a byte apiece.
#[inline]
#[target_feature(enable = "avx2")]
fn word_fields<const SHIFT: i32>(first_words: __m256i, last_words: __m256i, mask: u64) -> __m256i {
    let mask = _mm256_set1_epi16(mask as i16);
    let first = _mm256_and_si256(_mm256_srli_epi16::<SHIFT>(first_words), mask);
    let last = _mm256_and_si256(_mm256_srli_epi16::<SHIFT>(last_words), mask);
    swap_inner_quarters(_mm256_packus_epi16(first, last))
}

/// Adds the wanted tokens of the walk from `start` to `buffer`. `base` has the block's first position and the delta at
/// the walk's end. `bytes` begin with the block.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn gather(walks: &Walks<POSITIONS>, block: usize, start: usize, bytes: &[u8], base: ScanPoint, buffer: &mut Appender) {
    let base = _mm256_set1_epi32(buffer.entry(base).0 as i32);
    let [low, high] = walks.visited(start);
    for (tokens, bytes) in [(low, bytes), (high, &bytes[BLOCK_BYTES / 2..])] {
        // The buffer counts bytes and not words.
        let placed = _mm256_add_epi32(base, _mm256_slli_epi32::<1>(tokens.in_lanes()));
        add_tokens(walks, block, tokens, placed, first_bits(bytes, tokens.in_lanes()), buffer);
    }
}

/// The first bits of the tokens at eight positions within half a block. `bytes` begin with that half.
#[inline]
#[target_feature(enable = "avx2")]
fn first_bits(bytes: &[u8], positions: __m256i) -> __m256i {
    let low_halves = _mm256_cvtepu16_epi32(load_128(bytes));
    let high_halves = _mm256_cvtepu16_epi32(load_128(&bytes[WORD_BYTES..]));
    _mm256_permutevar8x32_epi32(_mm256_or_si256(low_halves, _mm256_slli_epi32::<16>(high_halves)), positions)
}
