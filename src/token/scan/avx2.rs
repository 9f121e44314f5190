//! The scan with AVX2.
//!
//! Where a token starts depends on all tokens before it, so this works out the answer for every start at once. For
//! each of a block's 16 positions it looks up where the next token would begin and the delta on the way. Composing that
//! map with itself four times gives each position's exit from the block, or the rare token at which it would stop. What
//! remains serial is one look-up per block. The same doubling collects the positions that a walk visits.
//!
//! A position is a 16-bit word on gfx9, and a nibble from gfx10 on. A vector holds two blocks, one in each half.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::buffer::{Entry, ScanPoint, TokenBuffer};
use super::portable::{self, MARGIN};
use super::tables::ScanTables;
use crate::token::gfx9::{MISC, STAMP};
use crate::token::names::Field;
use crate::token::nibble::{LOW_NIBBLE, Nibble};

/// The positions in a block.
const BLOCK: usize = 16;
/// The bytes of a position on gfx9.
pub(super) const WORD_BYTES: usize = 2;
/// The blocks in a vector.
const HALVES: usize = 2;
/// This is added to positions, so that those past the block have their top bit set and a shuffle by them gives 0.
const BIAS: u8 = 0x80 - BLOCK as u8;

/// A byte for each position of a block.
type Block = [u8; BLOCK];

/// Proof that the processor has AVX2.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    #[inline]
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt")).then_some(Self(()))
    }

    /// Whatever `work` inlines is compiled for these features.
    #[inline]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2")]
        fn with_features<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` exists only if the processor has these features.
        unsafe { with_features(work) }
    }

    #[inline]
    pub fn scan_gfx9(
        self,
        tables: &ScanTables,
        bytes: &[u8],
        start: ScanPoint,
        buffer: Option<&mut TokenBuffer>,
    ) -> ScanPoint {
        let scan = if buffer.is_some() { scan_gfx9::<true> } else { scan_gfx9::<false> };
        // SAFETY: `self` exists only if the processor has these features.
        unsafe { scan(tables, bytes, start, buffer) }
    }

    #[inline]
    pub fn scan_rdna(
        self,
        tables: &ScanTables,
        bytes: &[u8],
        start: ScanPoint,
        buffer: Option<&mut TokenBuffer>,
    ) -> ScanPoint {
        let scan = if buffer.is_some() { scan_rdna::<true> } else { scan_rdna::<false> };
        // SAFETY: `self` exists only if the processor has these features.
        unsafe { scan(tables, bytes, start, buffer) }
    }
}

fn load_128(bytes: &[u8]) -> __m128i {
    let bytes: [u8; 16] = *bytes.first_chunk().expect("16 bytes");
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(bytes) }
}

fn load_256(bytes: &[u8]) -> __m256i {
    let bytes: [u8; 32] = *bytes.first_chunk().expect("32 bytes");
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(bytes) }
}

fn halves(vector: __m256i) -> [Block; HALVES] {
    // SAFETY: the sizes are equal, and any bits are valid bytes.
    unsafe { std::mem::transmute(vector) }
}

fn numbers(vector: __m256i) -> [u32; 8] {
    // SAFETY: the sizes are equal, and any bits are valid numbers.
    unsafe { std::mem::transmute(vector) }
}

#[target_feature(enable = "avx2")]
fn in_both_halves(block: &Block) -> __m256i {
    _mm256_broadcastsi128_si256(load_128(block))
}

#[target_feature(enable = "avx2")]
fn look_up(table: &Block, indices: __m256i) -> __m256i {
    _mm256_shuffle_epi8(in_both_halves(table), indices)
}

/// For each byte, the numbers of its set bits, one to a byte and lowest first.
static SET_BITS: [u64; 256] = {
    let mut table = [0; 256];
    let mut mask: usize = 1;
    while mask < table.len() {
        let without_lowest_bit = mask & (mask - 1);
        table[mask] = (table[without_lowest_bit] << u8::BITS) | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

/// The walk from each position of two blocks, token by token, to the block's end or to a rare token.
struct Walks {
    /// Where each walk ends, plus [`BIAS`].
    ends: [Block; HALVES],
    /// The sum of its deltas, which saturates at 255.
    deltas: [Block; HALVES],
    /// That sum without the delta of its first token.
    later_deltas: [Block; HALVES],
    /// A bit for each wanted token that it visits in positions 0 to 7.
    visited_low: [Block; HALVES],
    /// The same for positions 8 to 15.
    visited_high: [Block; HALVES],
}

impl Walks {
    /// The arguments describe the token that would start at each position. A length of 0 marks a rare token, which
    /// holds the walk.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new(lengths: __m256i, deltas: __m256i, wanted: __m256i) -> Self {
        const POSITIONS: Block = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        const LOW_BITS: Block = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];
        const HIGH_BITS: Block = [0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 64, 128];
        let biased_positions = _mm256_add_epi8(in_both_halves(&POSITIONS), _mm256_set1_epi8(BIAS as i8));
        let is_rare = _mm256_cmpeq_epi8(lengths, _mm256_setzero_si256());
        let own_deltas = _mm256_andnot_si256(is_rare, deltas);
        let wanted = _mm256_andnot_si256(is_rare, wanted);

        // These begin as walks of one token.
        let mut ends = _mm256_add_epi8(lengths, biased_positions);
        let mut deltas = own_deltas;
        let mut visited_low = _mm256_and_si256(wanted, in_both_halves(&LOW_BITS));
        let mut visited_high = _mm256_and_si256(wanted, in_both_halves(&HIGH_BITS));
        // Each round appends to a walk the one that starts at its end. A walk that has left the block appends zeros,
        // so the maximum keeps its end.
        for _ in 0..BLOCK.ilog2() {
            deltas = _mm256_adds_epu8(deltas, _mm256_shuffle_epi8(deltas, ends));
            visited_low = _mm256_or_si256(visited_low, _mm256_shuffle_epi8(visited_low, ends));
            visited_high = _mm256_or_si256(visited_high, _mm256_shuffle_epi8(visited_high, ends));
            ends = _mm256_max_epu8(ends, _mm256_shuffle_epi8(ends, ends));
        }
        Self {
            ends: halves(ends),
            deltas: halves(deltas),
            later_deltas: halves(_mm256_sub_epi8(deltas, own_deltas)),
            visited_low: halves(visited_low),
            visited_high: halves(visited_high),
        }
    }

    /// Where the walk from `start` ends. That is within the block only if it met a rare token.
    fn end(&self, half: usize, start: usize) -> usize {
        usize::from(self.ends[half][start % BLOCK] - BIAS)
    }

    fn delta(&self, half: usize, start: usize) -> u8 {
        self.deltas[half][start % BLOCK]
    }

    /// Adds the wanted tokens of the walk from `start` to `buffer`. `base` has the block's first position and the
    /// delta at the walk's end. `bytes` begin with the block.
    #[inline]
    #[target_feature(enable = "avx2,popcnt")]
    fn gather<const IS_GFX9: bool>(
        &self,
        half: usize,
        start: usize,
        bytes: &[u8],
        base: ScanPoint,
        buffer: &mut TokenBuffer,
    ) {
        const EIGHT_IN_EACH_BYTE: u64 = u64::from_le_bytes([8; 8]);
        let base = _mm256_set1_epi32(buffer.entry(base).0 as i32);
        let later_deltas = load_128(&self.later_deltas[half]);
        // `positions` has one token's in each byte. A token's time is that of the walk's end, less the later deltas.
        let mut add = |positions: u64, count: u32, bytes: &[u8]| {
            let positions = _mm_cvtsi64_si128(positions as i64);
            let later = _mm256_cvtepu8_epi32(_mm_shuffle_epi8(later_deltas, positions));
            let positions = _mm256_cvtepu8_epi32(positions);
            // On gfx9, the buffer counts bytes and not words.
            let in_buffer = if IS_GFX9 { _mm256_slli_epi32::<1>(positions) } else { positions };
            let placed = _mm256_add_epi32(base, in_buffer);
            let timed = _mm256_sub_epi32(placed, _mm256_slli_epi32::<{ Entry::DELTA_SHIFT as i32 }>(later));
            let words = if IS_GFX9 { gfx9_words(bytes, positions) } else { rdna_words(bytes, positions) };
            let (new_entries, new_words) = buffer.extend::<8, 1>(count as usize);
            new_entries[0] = numbers(timed).map(Entry);
            new_words[0] = numbers(words);
        };
        let low = self.visited_low[half][start % BLOCK];
        let high = self.visited_high[half][start % BLOCK];
        let low_positions = SET_BITS[usize::from(low)];
        let high_positions = SET_BITS[usize::from(high)] + EIGHT_IN_EACH_BYTE;
        if IS_GFX9 {
            add(low_positions, low.count_ones(), bytes);
            add(high_positions, high.count_ones(), &bytes[BLOCK / 2 * WORD_BYTES..]);
        } else {
            // A wanted token has two nibbles or more, so all of them fit one vector.
            let positions = low_positions | (high_positions << (u8::BITS * low.count_ones()));
            add(positions, low.count_ones() + high.count_ones(), bytes);
        }
    }
}

/// The first bits of the tokens at eight positions within half a block. `bytes` begin with that half.
#[inline]
#[target_feature(enable = "avx2")]
fn gfx9_words(bytes: &[u8], positions: __m256i) -> __m256i {
    let low_halves = _mm256_cvtepu16_epi32(load_128(bytes));
    let high_halves = _mm256_cvtepu16_epi32(load_128(&bytes[WORD_BYTES..]));
    _mm256_permutevar8x32_epi32(_mm256_or_si256(low_halves, _mm256_slli_epi32::<16>(high_halves)), positions)
}

/// The first bits of the tokens at eight positions within the block with which `bytes` begin.
#[inline]
#[target_feature(enable = "avx2")]
fn rdna_words(bytes: &[u8], positions: __m256i) -> __m256i {
    const FIRST_OF_EACH_FOUR: Block = [0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12];
    const BYTES_OF_A_WORD: i32 = i32::from_le_bytes([0, 1, 2, 3]);
    let first_offsets = _mm256_shuffle_epi8(_mm256_srli_epi32::<1>(positions), in_both_halves(&FIRST_OF_EACH_FOUR));
    let offsets = _mm256_add_epi8(first_offsets, _mm256_set1_epi32(BYTES_OF_A_WORD));
    let words = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_128(bytes)), offsets);
    // A token at an odd position starts four bits into its byte.
    _mm256_srlv_epi32(words, _mm256_slli_epi32::<2>(_mm256_and_si256(positions, _mm256_set1_epi32(1))))
}

/// All ones at the positions of tokens that `buffer` wants. `GATHER` says at compile time whether there is a buffer.
#[target_feature(enable = "avx2")]
fn wanted<const GATHER: bool>(buffer: &Option<&mut TokenBuffer>, first_nibbles: __m256i) -> __m256i {
    match buffer {
        Some(buffer) if GATHER => look_up(&buffer.wanted, first_nibbles),
        _ => _mm256_setzero_si256(),
    }
}

/// One field of each of 32 words of 16 bits, as a byte apiece.
#[inline]
#[target_feature(enable = "avx2")]
fn word_fields<const SHIFT: i32>(first_words: __m256i, last_words: __m256i, mask: u64) -> __m256i {
    // Packing interleaves the two vectors by eight bytes, and this order of quarters undoes that.
    const QUARTERS_0_2_1_3: i32 = 0b11_01_10_00;
    let mask = _mm256_set1_epi16(mask as i16);
    let first = _mm256_and_si256(_mm256_srli_epi16::<SHIFT>(first_words), mask);
    let last = _mm256_and_si256(_mm256_srli_epi16::<SHIFT>(last_words), mask);
    _mm256_permute4x64_epi64::<QUARTERS_0_2_1_3>(_mm256_packus_epi16(first, last))
}

#[target_feature(enable = "avx2,popcnt")]
fn scan_gfx9<const GATHER: bool>(
    tables: &ScanTables,
    bytes: &[u8],
    mut at: ScanPoint,
    mut buffer: Option<&mut TokenBuffer>,
) -> ScanPoint {
    const BLOCK_BYTES: usize = BLOCK * WORD_BYTES;
    const DELTA_SHIFT: i32 = MISC.bits(Field::Delta).low as i32;
    const WIDE_DELTA: u64 = MISC.bits(Field::Delta).mask();
    const NARROW_DELTA: u64 = STAMP.bits(Field::Delta).mask();
    const MISC_TYPE_SHIFT: i32 = MISC.bits(Field::Type).low as i32;
    const MISC_TYPE: u64 = MISC.bits(Field::Type).mask();
    let zero = _mm256_setzero_si256();
    // The block's offset in bytes, and the position in it of the next token.
    let mut block = at.position;
    let mut start = 0;
    while let Some(chunk) = bytes.get(block..block + HALVES * BLOCK_BYTES + MARGIN) {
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
        let walks = Walks::new(lengths, deltas, wanted::<GATHER>(&buffer, types));

        for half in 0..HALVES {
            let end = walks.end(half, start);
            let delta = walks.delta(half, start);
            if delta < u8::MAX {
                at = ScanPoint { position: block + WORD_BYTES * end, delta: at.delta + u64::from(delta) };
                if GATHER && let Some(buffer) = &mut buffer {
                    let base = ScanPoint { position: block, ..at };
                    walks.gather::<true>(half, start, &chunk[half * BLOCK_BYTES..], base, buffer);
                }
            } else {
                // The sum has saturated, so the portable scan takes the tokens that start in this block.
                let through_block = &bytes[..block + BLOCK_BYTES + MARGIN - 1];
                at = portable::scan_gfx9(tables, through_block, at, buffer.as_deref_mut());
            }
            if end < BLOCK {
                return at;
            }
            block += BLOCK_BYTES;
            start = end - BLOCK;
        }
    }
    portable::scan_gfx9(tables, bytes, at, buffer)
}

#[target_feature(enable = "avx2,popcnt")]
fn scan_rdna<const GATHER: bool>(
    tables: &ScanTables,
    bytes: &[u8],
    mut at: ScanPoint,
    mut buffer: Option<&mut TokenBuffer>,
) -> ScanPoint {
    const BLOCK_BYTES: usize = BLOCK / 2;
    let low_nibbles = _mm256_set1_epi8(LOW_NIBBLE as i8);
    // The block's offset in bytes, and the position in it of the next token.
    let mut block = Nibble(at.position).byte();
    let mut start = at.position % 2;
    while let Some(chunk) = bytes.get(block..block + HALVES * BLOCK_BYTES + MARGIN) {
        // Each byte is widened to two, one for each of its positions. A token at the low nibble goes on with the high
        // one, and a token at the high nibble with the low one of the next byte.
        let these_bytes = _mm256_cvtepu8_epi16(load_128(chunk));
        let next_bytes = _mm256_cvtepu8_epi16(load_128(&chunk[1..]));
        let firsts = _mm256_or_si256(these_bytes, _mm256_slli_epi16::<4>(these_bytes));
        let seconds = _mm256_or_si256(_mm256_srli_epi16::<4>(these_bytes), _mm256_slli_epi16::<8>(next_bytes));
        let first_nibbles = _mm256_and_si256(firsts, low_nibbles);
        let second_nibbles = _mm256_and_si256(seconds, low_nibbles);

        let mut deltas = look_up(&tables.base_deltas, first_nibbles);
        for row in &tables.delta_rows {
            let uses_row = look_up(&row.users, first_nibbles);
            deltas = _mm256_add_epi8(deltas, _mm256_and_si256(uses_row, look_up(&row.increments, second_nibbles)));
        }
        // A block holds at most 8 deltas of at most 19, so nothing saturates.
        let lengths = look_up(&tables.lengths, first_nibbles);
        let walks = Walks::new(lengths, deltas, wanted::<GATHER>(&buffer, first_nibbles));

        for half in 0..HALVES {
            let block_position = Nibble::at_byte(block).0;
            let end = walks.end(half, start);
            at = ScanPoint { position: block_position + end, delta: at.delta + u64::from(walks.delta(half, start)) };
            if GATHER && let Some(buffer) = &mut buffer {
                let base = ScanPoint { position: block_position, ..at };
                walks.gather::<false>(half, start, &chunk[half * BLOCK_BYTES..], base, buffer);
            }
            if end < BLOCK {
                return at;
            }
            block += BLOCK_BYTES;
            start = end - BLOCK;
        }
    }
    portable::scan_rdna(tables, bytes, at, buffer)
}
