//! The scan from gfx10 on with AVX2.

use std::arch::x86_64::*;

use super::vectors::{Half, fetch_ahead, in_both_halves, load_128, look_up};
use super::walks::{BLOCK, BLOCKS, POSITIONS, Visited, Walks, wanted};
use crate::token::nibble::{LOW_NIBBLE, Nibble};
use crate::token::scan::buffer::{ScanPoint, TokenBuffer};
use crate::token::scan::portable::{self, MARGIN};
use crate::token::scan::tables::ScanTables;

const BLOCK_BYTES: usize = BLOCK / 2;

#[target_feature(enable = "avx2,popcnt")]
pub(super) fn scan<const GATHER: bool>(
    tables: &ScanTables,
    bytes: &[u8],
    at: ScanPoint,
    mut buffer: Option<&mut TokenBuffer>,
) -> ScanPoint {
    // The offset in bytes of the two blocks, and the position in them of the next token.
    let mut offset = Nibble(at.position).byte();
    let mut start = at.position % 2;
    let mut delta = at.delta;
    let point = |offset, position, delta| ScanPoint { position: Nibble::at_byte(offset).0 + position, delta };
    while let Some(chunk) = bytes.get(offset..offset + BLOCKS * BLOCK_BYTES + MARGIN) {
        fetch_ahead(chunk);
        // Each byte is widened to two, one for each of its positions. A token at the low nibble goes on with the high
        // one, and a token at the high nibble with the low one of the next byte.
        let these_bytes = _mm256_cvtepu8_epi16(load_128(chunk));
        let next_bytes = _mm256_cvtepu8_epi16(load_128(&chunk[1..]));
        let firsts = _mm256_or_si256(these_bytes, _mm256_slli_epi16::<4>(these_bytes));
        let seconds = _mm256_or_si256(_mm256_srli_epi16::<4>(these_bytes), _mm256_slli_epi16::<8>(next_bytes));
        let first_nibbles = _mm256_and_si256(firsts, _mm256_set1_epi8(LOW_NIBBLE as i8));

        let mut deltas = look_up(&tables.base_deltas, first_nibbles);
        for row in &tables.delta_rows {
            let bits = _mm256_and_si256(seconds, look_up(&row.masks, first_nibbles));
            deltas = _mm256_add_epi8(deltas, look_up(&row.increments, bits));
        }
        // A block holds at most 8 deltas of at most 19, so nothing saturates.
        let lengths = look_up(&tables.lengths, first_nibbles);
        let walks = Walks::new(lengths, deltas, wanted::<GATHER>(&buffer, first_nibbles));

        // If the first walk stops at a rare token, the second starts there and is empty.
        for block in 0..BLOCKS {
            delta += u64::from(walks.delta(start));
            if GATHER && let Some(buffer) = &mut buffer {
                let base = point(offset, block * BLOCK, delta);
                gather(&walks, block, start, &chunk[block * BLOCK_BYTES..], base, buffer);
            }
            start = walks.end(start);
        }
        if start < POSITIONS {
            return point(offset, start, delta);
        }
        offset += BLOCKS * BLOCK_BYTES;
        start -= POSITIONS;
    }
    portable::scan_rdna(tables, bytes, point(offset, start, delta), buffer)
}

/// Adds the wanted tokens of the walk from `start` to `buffer`. `base` has the block's first position and the delta at
/// the walk's end. `bytes` begin with the block.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn gather(walks: &Walks, block: usize, start: usize, bytes: &[u8], base: ScanPoint, buffer: &mut TokenBuffer) {
    let [low, high] = walks.visited(start);
    // A wanted token has two nibbles or more, so all of them fit one vector.
    let positions = low.positions | (high.positions << (u8::BITS * low.count));
    let tokens = Visited { positions, count: low.count + high.count };
    let placed = _mm256_add_epi32(_mm256_set1_epi32(buffer.entry(base).0 as i32), tokens.in_lanes());
    walks.add(block, tokens, placed, first_bits(bytes, tokens.in_lanes()), buffer);
}

/// The first bits of the tokens at eight positions within the block with which `bytes` begin.
#[inline]
#[target_feature(enable = "avx2")]
fn first_bits(bytes: &[u8], positions: __m256i) -> __m256i {
    const FIRST_OF_EACH_FOUR: Half = [0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12];
    const BYTES_OF_A_WORD: i32 = i32::from_le_bytes([0, 1, 2, 3]);
    let first_offsets = _mm256_shuffle_epi8(_mm256_srli_epi32::<1>(positions), in_both_halves(&FIRST_OF_EACH_FOUR));
    let offsets = _mm256_add_epi8(first_offsets, _mm256_set1_epi32(BYTES_OF_A_WORD));
    let words = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_128(bytes)), offsets);
    // A token at an odd position starts four bits into its byte.
    _mm256_srlv_epi32(words, _mm256_slli_epi32::<2>(_mm256_and_si256(positions, _mm256_set1_epi32(1))))
}
