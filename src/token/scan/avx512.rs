//! The scan with AVX-512's byte permutes (VBMI), which reach across a whole vector.
//!
//! For each of a block's 64 positions, one vector says where the next token would begin. Permuting it by itself gives
//! the position 2 tokens on, then 4, and so on. Lane `n` of a further vector takes those jumps that are bits of `n`,
//! and so ends up at the walk's `n`th token. The same jumps add up the deltas after each position. What remains serial
//! is one jump per block.
//!
//! On a Xeon (Ice Lake), decoding is about a sixth quicker with AVX-512 than with AVX2.
//!
//! A position is a 16-bit word on gfx9, and a nibble from gfx10 on.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::avx2::{Avx2, WORD_BYTES};
use super::buffer::{Entry, ScanPoint, TokenBuffer};
use super::portable::{self, MARGIN};
use super::tables::{NibbleTable, ScanTables};
use crate::token::gfx9::{MISC, STAMP};
use crate::token::names::Field;
use crate::token::nibble::{BITS_PER_NIBBLE, LOW_NIBBLE, Nibble};

/// The positions in a block, and the bytes in a vector.
const BLOCK: usize = 64;
const DOUBLINGS: usize = BLOCK.ilog2() as usize;
const ENTRIES_PER_VECTOR: usize = BLOCK / size_of::<Entry>();
/// The most vectors that a block's entries fill.
const VECTORS: usize = BLOCK / ENTRIES_PER_VECTOR;

/// Proof that the processor has these features. It has AVX2 too, which takes the bytes that fill no block.
#[derive(Clone, Copy)]
pub(super) struct Avx512(Avx2);

impl Avx512 {
    #[inline]
    pub fn detect() -> Option<Self> {
        let has_permutes = is_x86_feature_detected!("avx512vbmi") && is_x86_feature_detected!("avx512vbmi2");
        Avx2::detect().filter(|_| has_permutes).map(Self)
    }

    /// Whatever `work` inlines is compiled for these features.
    #[inline]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512vbmi")]
        fn with_features<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` exists only if the processor has these features.
        unsafe { with_features(work) }
    }

    #[inline]
    pub fn scan<const IS_GFX9: bool>(
        self,
        tables: &ScanTables,
        bytes: &[u8],
        mut at: ScanPoint,
        mut buffer: Option<&mut TokenBuffer>,
    ) -> ScanPoint {
        loop {
            let stop;
            // SAFETY: `self` exists only if the processor has these features.
            (at, stop) = unsafe { scan_blocks::<IS_GFX9>(tables, bytes, at, buffer.as_deref_mut()) };
            match stop {
                Stop::RareToken => return at,
                Stop::FewBytes if IS_GFX9 => return self.0.scan_gfx9(tables, bytes, at, buffer),
                Stop::FewBytes => return self.0.scan_rdna(tables, bytes, at, buffer),
                Stop::LongBlock { end } => {
                    let scan = if IS_GFX9 { portable::scan_gfx9 } else { portable::scan_rdna };
                    at = scan(tables, &bytes[..end + MARGIN - 1], at, buffer.as_deref_mut());
                }
            }
        }
    }
}

#[inline(always)]
fn load(bytes: &[u8]) -> __m512i {
    let bytes: [u8; BLOCK] = *bytes.first_chunk().expect("64 bytes");
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(bytes) }
}

#[inline(always)]
fn numbers(vector: __m512i) -> [u32; ENTRIES_PER_VECTOR] {
    // SAFETY: the sizes are equal, and any bits are valid numbers.
    unsafe { std::mem::transmute(vector) }
}

/// The vector that has a constant for each lane, worked out from the lane's number.
macro_rules! by_lane {
    (|$lane:ident| $value:expr) => {
        load(
            &const {
                let mut bytes = [0; BLOCK];
                let mut $lane = 0;
                while $lane < BLOCK {
                    bytes[$lane] = $value as u8;
                    $lane += 1;
                }
                bytes
            },
        )
    };
}

#[inline]
#[target_feature(enable = "avx512vbmi")]
fn all(byte: u8) -> __m512i {
    _mm512_set1_epi8(byte as i8)
}

#[inline]
#[target_feature(enable = "avx512vbmi")]
fn first_lane(vector: __m512i) -> u8 {
    _mm512_cvtsi512_si32(vector) as u8
}

/// The bytes of `table` at `indices`.
#[inline]
#[target_feature(enable = "avx512vbmi")]
fn pick(table: __m512i, indices: __m512i) -> __m512i {
    _mm512_permutexvar_epi8(indices, table)
}

/// Looks up the low nibble of each byte. The table is repeated, so that the bits above it do not matter.
#[inline]
#[target_feature(enable = "avx512vbmi")]
fn look_up(table: &NibbleTable, bytes: __m512i) -> __m512i {
    pick(load([*table; 4].as_flattened()), bytes)
}

/// The walk through one block, token by token, to its end or to a rare token.
struct Walk {
    /// Where its tokens start, in order.
    positions: __m512i,
    /// The lanes of `positions` that are in use. The last may be that of a rare token.
    tokens: __mmask64,
    /// Where it ends, in every lane. That is within the block only if it met a rare token.
    end: __m512i,
    /// By position, the sum of the deltas after the token there. It saturates at 255.
    later_deltas: __m512i,
    /// The sum of all its deltas, which saturates too.
    delta: u8,
}

impl Walk {
    /// `start` has the first token's position in every lane.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn new(block: &Block, start: __m512i) -> Self {
        const LANES_WITH_BIT: [__mmask64; DOUBLINGS] = [
            0xAAAA_AAAA_AAAA_AAAA,
            0xCCCC_CCCC_CCCC_CCCC,
            0xF0F0_F0F0_F0F0_F0F0,
            0xFF00_FF00_FF00_FF00,
            0xFFFF_0000_FFFF_0000,
            0xFFFF_FFFF_0000_0000,
        ];
        let own = by_lane!(|lane| lane);
        let next = _mm512_add_epi8(own, block.lengths);
        // A token that reaches out of the block holds the walk, as a rare one does.
        let stays_in_block = _mm512_cmplt_epu8_mask(next, all(BLOCK as u8));
        let mut jumps = _mm512_mask_mov_epi8(own, stays_in_block, next);
        let mut later_deltas = _mm512_maskz_permutexvar_epi8(stays_in_block, next, block.deltas);
        let mut positions = start;
        for lanes in LANES_WITH_BIT {
            positions = _mm512_mask_permutexvar_epi8(positions, lanes, positions, jumps);
            later_deltas = _mm512_adds_epu8(later_deltas, pick(later_deltas, jumps));
            jumps = pick(jumps, jumps);
        }
        let last = pick(jumps, start);
        Self {
            positions,
            tokens: (_mm512_cmpneq_epu8_mask(positions, last) << 1) | 1,
            end: pick(next, last),
            later_deltas,
            delta: first_lane(pick(_mm512_adds_epu8(block.deltas, later_deltas), start)),
        }
    }

    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn end(&self) -> usize {
        first_lane(self.end).into()
    }

    /// Where the walk through the next block starts.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn next_start(&self) -> __m512i {
        _mm512_sub_epi8(self.end, all(BLOCK as u8))
    }

    /// Takes a byte for each position, and gives that of each token. The other lanes are 0.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn of_tokens(&self, by_position: __m512i) -> __m512i {
        _mm512_maskz_permutexvar_epi8(self.tokens, self.positions, by_position)
    }

    /// Adds the wanted tokens to `buffer`. `base` has the block's first position and the delta at the walk's end.
    #[inline]
    #[target_feature(enable = "avx512vbmi,avx512vbmi2,popcnt")]
    fn gather<const IS_GFX9: bool>(&self, block: &Block, base: ScanPoint, buffer: &mut TokenBuffer) {
        const LOW_BYTE_OF_EACH_ENTRY: __mmask64 = 0x1111_1111_1111_1111;
        // A rare token has no length, which keeps it out.
        let is_wanted = self.of_tokens(_mm512_and_si512(look_up(&buffer.wanted, block.first_bytes), block.lengths));
        let wanted = _mm512_test_epi8_mask(is_wanted, is_wanted);
        let wanted_positions = _mm512_maskz_compress_epi8(wanted, self.positions);

        let base = _mm512_set1_epi32(buffer.entry(base).0 as i32);
        let count = wanted.count_ones() as usize;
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

/// The token that would start at each position.
struct Block<'a> {
    /// The stream from the block's start to a little past its end.
    bytes: &'a [u8],
    first_bytes: __m512i,
    /// A rare token has 0 here and as its delta.
    lengths: __m512i,
    deltas: __m512i,
}

impl<'a> Block<'a> {
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn of_gfx9(tables: &ScanTables, bytes: &'a [u8]) -> Self {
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
    fn of_rdna(tables: &ScanTables, bytes: &'a [u8]) -> Self {
        // Each eight lanes get the bytes that hold their positions, and each lane then takes its bits from those.
        let spread = pick(load(bytes), by_lane!(|lane| lane / 8 * 4 + lane % 8));
        let first_bytes = _mm512_multishift_epi64_epi8(by_lane!(|lane| lane % 8 * BITS_PER_NIBBLE as usize), spread);
        let deltas: [_; 4] = std::array::from_fn(|quarter| load(&tables.deltas[quarter * BLOCK..]));
        let lower_half = _mm512_permutex2var_epi8(deltas[0], first_bytes, deltas[1]);
        let upper_half = _mm512_permutex2var_epi8(deltas[2], first_bytes, deltas[3]);
        Self {
            bytes,
            first_bytes,
            lengths: look_up(&tables.lengths, first_bytes),
            deltas: _mm512_mask_mov_epi8(lower_half, _mm512_movepi8_mask(first_bytes), upper_half),
        }
    }
}

/// Why [`scan_blocks`] has returned.
enum Stop {
    RareToken,
    /// The sum of the deltas does not fit a byte in the block that ends at this offset.
    LongBlock {
        end: usize,
    },
    FewBytes,
}

/// Takes whole blocks from `at` on. It calls nothing, so that its tables stay in registers.
#[inline(never)]
#[target_feature(enable = "avx512vbmi,avx512vbmi2,popcnt")]
fn scan_blocks<const IS_GFX9: bool>(
    tables: &ScanTables,
    bytes: &[u8],
    mut at: ScanPoint,
    mut buffer: Option<&mut TokenBuffer>,
) -> (ScanPoint, Stop) {
    const CACHE_LINE_BYTES: usize = 64;
    const PAGE_BYTES: usize = 4096;
    // A whole vector is loaded from gfx10 on, which is more than a block and its margin.
    let (block_bytes, loaded_bytes) =
        if IS_GFX9 { (WORD_BYTES * BLOCK, WORD_BYTES * BLOCK + MARGIN) } else { (BLOCK / 2, BLOCK) };
    let in_stream =
        |offset, position| if IS_GFX9 { offset + WORD_BYTES * position } else { Nibble::at_byte(offset).0 + position };
    let mut offset = if IS_GFX9 { at.position } else { Nibble(at.position).byte() };
    let mut start = all((at.position - in_stream(offset, 0)) as u8);
    // Without a buffer, the deltas are added up only at the end.
    let mut deltas = _mm512_setzero_si512();
    let stop = loop {
        let Some(chunk) = bytes.get(offset..offset + loaded_bytes) else { break Stop::FewBytes };
        let block = if IS_GFX9 { Block::of_gfx9(tables, chunk) } else { Block::of_rdna(tables, chunk) };
        // Fetching a page ahead makes decoding 2 to 3 % quicker.
        for line in (0..block_bytes).step_by(CACHE_LINE_BYTES) {
            _mm_prefetch::<_MM_HINT_T0>(chunk.as_ptr().wrapping_add(PAGE_BYTES + line).cast());
        }
        let walk = Walk::new(&block, start);
        match &mut buffer {
            Some(_) if walk.delta == u8::MAX => break Stop::LongBlock { end: offset + block_bytes },
            Some(buffer) => {
                at.delta += u64::from(walk.delta);
                walk.gather::<IS_GFX9>(&block, ScanPoint { position: in_stream(offset, 0), ..at }, buffer);
            }
            None => deltas = _mm512_add_epi64(deltas, _mm512_sad_epu8(walk.of_tokens(block.deltas), all(0))),
        }
        at.position = in_stream(offset, walk.end());
        if walk.end() < BLOCK {
            break Stop::RareToken;
        }
        offset += block_bytes;
        start = walk.next_start();
    };
    at.delta += _mm512_reduce_add_epi64(deltas) as u64;
    (at, stop)
}
