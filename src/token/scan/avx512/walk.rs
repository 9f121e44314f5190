//! The walk through one block, token by token, to its end or to a rare token.

use std::arch::x86_64::*;
use std::hint::black_box;

use super::block::{Block, Jumps, are_in_block};
use super::vectors::{BLOCK, ENTRIES_PER_VECTOR, all, by_lane, first_lane, load, look_up, numbers, pick};
use crate::token::scan::avx2::WORD_BYTES;
use crate::token::scan::buffer::{Entry, ScanPoint, TokenBuffer};
use crate::token::scan::tables::NibbleTable;

/// The most vectors that a block's entries fill.
const VECTORS: usize = BLOCK / ENTRIES_PER_VECTOR;

/// A permute ignores this bit of an index, and so carries it along with a position. It marks one that is not wanted.
const LEFT_OUT: u8 = 0x80;

/// What every walk of a scan needs.
///
/// Its marks and its hidden masks together make framing 4 to 8 % quicker.
pub(super) struct Walker {
    /// By first nibble: all ones if such a token is wanted.
    wanted: NibbleTable,
    /// For each bit of a lane's number, the lanes that have it.
    lanes_with_bit: [__mmask64; Jumps::DOUBLINGS],
}

impl Walker {
    /// Without a buffer, all frequent tokens are wanted.
    #[inline(always)]
    pub fn new(buffer: Option<&TokenBuffer>) -> Self {
        const LANES_WITH_BIT: [__mmask64; Jumps::DOUBLINGS] = [
            0xAAAA_AAAA_AAAA_AAAA,
            0xCCCC_CCCC_CCCC_CCCC,
            0xF0F0_F0F0_F0F0_F0F0,
            0xFF00_FF00_FF00_FF00,
            0xFFFF_0000_FFFF_0000,
            0xFFFF_FFFF_0000_0000,
        ];
        // If the compiler knows these masks, it splits each masked permute into two instructions.
        let lanes_with_bit = *black_box(&LANES_WITH_BIT);
        Self { wanted: buffer.map_or([u8::MAX; _], |buffer| buffer.wanted), lanes_with_bit }
    }

    /// `start` has the first token's position in every lane.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    pub fn walk(&self, block: &Block, start: __m512i) -> Walk {
        let left_out = by_lane!(|lane| lane as u8 | LEFT_OUT);
        // A rare token has no length, which leaves it out.
        let is_wanted = _mm512_test_epi8_mask(look_up(&self.wanted, block.first_bytes), block.lengths);
        let marked = _mm512_mask_mov_epi8(left_out, is_wanted, by_lane!(|lane| lane));
        let mut jumps = Jumps::single(block);
        // The lanes beyond the last token all come to rest on it, and are left out.
        jumps.targets = _mm512_mask_permutexvar_epi8(left_out, are_in_block(jumps.next), jumps.next, marked);

        let mut positions = pick(marked, start);
        for lanes in self.lanes_with_bit {
            positions = _mm512_mask_permutexvar_epi8(positions, lanes, positions, jumps.targets);
            jumps.double();
        }
        let Jumps { next, targets, later_deltas } = jumps;
        Walk {
            positions,
            wanted: _mm512_testn_epi8_mask(positions, all(LEFT_OUT)),
            end: pick(next, pick(targets, start)),
            later_deltas,
            delta: first_lane(pick(_mm512_adds_epu8(block.deltas, later_deltas), start)),
        }
    }
}

pub(super) struct Walk {
    /// Where its tokens start, in order. The lanes that are not wanted have [`LEFT_OUT`] as well.
    positions: __m512i,
    /// The lanes of `positions` that hold a wanted token.
    wanted: __mmask64,
    /// Where it ends, in every lane. That is within the block only if it met a rare token.
    end: __m512i,
    /// By position, the sum of the deltas after the token there. It saturates at 255.
    later_deltas: __m512i,
    /// The sum of all its deltas, which saturates too.
    pub delta: u8,
}

impl Walk {
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    pub fn end(&self) -> usize {
        first_lane(self.end).into()
    }

    /// Where the walk through the next block starts.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    pub fn next_start(&self) -> __m512i {
        _mm512_sub_epi8(self.end, all(BLOCK as u8))
    }

    /// Takes a byte for each position, and gives that of each wanted token. The other lanes are 0.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    pub fn of_wanted_tokens(&self, by_position: __m512i) -> __m512i {
        _mm512_maskz_permutexvar_epi8(self.wanted, self.positions, by_position)
    }

    /// Adds the wanted tokens to `buffer`. `base` has the block's first position and the delta at the walk's end.
    #[inline]
    #[target_feature(enable = "avx512vbmi,avx512vbmi2,popcnt")]
    pub fn gather<const IS_GFX9: bool>(&self, block: &Block, base: ScanPoint, buffer: &mut TokenBuffer) {
        const LOW_BYTE_OF_EACH_ENTRY: __mmask64 = 0x1111_1111_1111_1111;
        let wanted_positions = _mm512_maskz_compress_epi8(self.wanted, self.positions);

        let base = _mm512_set1_epi32(buffer.entry(base).0 as i32);
        let count = self.wanted.count_ones() as usize;
        let (entries, words) = buffer.extend::<ENTRIES_PER_VECTOR, VECTORS>(count);
        let mut lanes = by_lane!(|lane| lane / size_of::<Entry>());
        // Always storing as many vectors as most blocks fill spares a branch that cannot be predicted.
        let usual_vectors = if IS_GFX9 { 2 } else { 1 };
        for vector in 0..VECTORS {
            if vector >= usual_vectors && vector * ENTRIES_PER_VECTOR >= count {
                break;
            }
            let repeated = pick(wanted_positions, lanes);
            let later = _mm512_maskz_permutexvar_epi8(LOW_BYTE_OF_EACH_ENTRY, repeated, self.later_deltas);
            let positions = _mm512_and_si512(repeated, _mm512_set1_epi32(u8::MAX.into()));
            // On gfx9, the buffer counts bytes and not words.
            let in_buffer = if IS_GFX9 { _mm512_slli_epi32::<1>(positions) } else { positions };
            let placed = _mm512_add_epi32(base, in_buffer);
            let timed = _mm512_sub_epi32(placed, _mm512_slli_epi32::<{ Entry::DELTA_SHIFT }>(later));
            entries[vector] = numbers(timed).map(Entry);
            words[vector] =
                numbers(if IS_GFX9 { gfx9_words(block.bytes, repeated) } else { rdna_words(block.bytes, repeated) });
            lanes = _mm512_add_epi8(lanes, all(ENTRIES_PER_VECTOR as u8));
        }
    }
}

/// The first bits of 16 tokens of a block. `positions` repeats each token's position in four bytes.
#[inline]
#[target_feature(enable = "avx512vbmi")]
fn gfx9_words(bytes: &[u8], positions: __m512i) -> __m512i {
    const HIGH_HALVES: __mmask32 = 0xAAAA_AAAA;
    let halves = |bytes: &[u8]| _mm512_permutex2var_epi16(load(bytes), positions, load(&bytes[BLOCK..]));
    _mm512_mask_blend_epi16(HIGH_HALVES, halves(bytes), halves(&bytes[WORD_BYTES..]))
}

/// As [`gfx9_words`], for the later generations.
#[inline]
#[target_feature(enable = "avx512vbmi")]
fn rdna_words(bytes: &[u8], positions: __m512i) -> __m512i {
    // The bit that this shifts into a byte from the next is one that `pick` ignores.
    let offsets = _mm512_add_epi8(_mm512_srli_epi32::<1>(positions), by_lane!(|lane| lane % size_of::<u32>()));
    // A token at an odd position starts four bits into its byte.
    let shifts = _mm512_slli_epi32::<2>(_mm512_and_si512(positions, _mm512_set1_epi32(1)));
    _mm512_srlv_epi32(pick(load(bytes), offsets), shifts)
}
