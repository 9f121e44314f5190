//! The scan from gfx10 on with AVX2.

use std::arch::x86_64::*;

use super::ahead::{CHUNK, WalksAhead};
use super::gather::add_tokens;
use super::jumps::BLOCK;
use super::vectors::{Half, in_both_halves};
use super::walks::Visited;
use crate::token::scan::buffer::{Appender, ScanPoint, TokenBuffer};
use crate::token::scan::portable;
use crate::token::scan::tables::{NibbleTable, ScanTables};

/// Nothing is kept for the next scan, so this works out one chunk at a time.
#[target_feature(enable = "avx2,popcnt")]
pub(super) fn scan(tables: &ScanTables, bytes: &[u8], mut at: ScanPoint) -> ScanPoint {
    let mut ahead = WalksAhead::<CHUNK>::new();
    ahead.restart(at.position);
    while ahead.cover(tables, &NibbleTable::default(), bytes, at.position) {
        if follow(&ahead, &mut at, None) {
            return at;
        }
    }
    portable::scan_rdna(tables, bytes, at, None)
}

/// Until the buffer restarts, each scan into it must be of the same `bytes`, and start no earlier than the one before.
#[target_feature(enable = "avx2,popcnt")]
pub(super) fn scan_into(tables: &ScanTables, bytes: &[u8], mut at: ScanPoint, buffer: &mut TokenBuffer) -> ScanPoint {
    loop {
        let (appender, ahead) = buffer.appender();
        if follow(ahead, &mut at, Some(appender)) {
            return at;
        }
        if !buffer.ahead.cover(tables, &buffer.wanted, bytes, at.position) {
            return portable::scan_rdna(tables, bytes, at, Some(buffer));
        }
    }
}

/// Moves `at` on to a rare token. Returns false if it has left what is covered instead.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn follow<const POSITIONS: usize>(
    ahead: &WalksAhead<POSITIONS>,
    at: &mut ScanPoint,
    mut buffer: Option<Appender>,
) -> bool {
    let covered = ahead.covered.min(POSITIONS);
    let mut index = at.position - ahead.start;
    while index < covered && ahead.walks.length(index) != 0 {
        at.delta += u64::from(ahead.walks.delta(index));
        if let Some(buffer) = &mut buffer {
            gather(ahead, index, at.delta, buffer);
        }
        index += ahead.walks.length(index);
    }
    at.position = ahead.start + index;
    index < covered
}

/// Adds the wanted tokens of the walk from `index` to `buffer`. `delta` is that at the walk's end.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn gather<const POSITIONS: usize>(ahead: &WalksAhead<POSITIONS>, index: usize, delta: u64, buffer: &mut Appender) {
    let block = index / BLOCK;
    let [low, high] = ahead.walks.visited(index);
    // A wanted token has two nibbles or more, so all of them fit one vector.
    let positions = low.positions | (high.positions << (u8::BITS * low.count));
    let tokens = Visited { positions, count: low.count + high.count };
    let base = buffer.entry(ScanPoint { position: ahead.start + block * BLOCK, delta });
    let placed = _mm256_add_epi32(_mm256_set1_epi32(base.0 as i32), tokens.in_lanes());
    add_tokens(&ahead.walks, block, tokens, placed, first_bits(ahead.bytes_of(block), tokens.in_lanes()), buffer);
}

/// The first bits of the tokens at eight positions within the block with which `bytes` begin.
#[inline]
#[target_feature(enable = "avx2")]
fn first_bits(bytes: &Half, positions: __m256i) -> __m256i {
    const FIRST_OF_EACH_FOUR: Half = [0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12];
    const BYTES_OF_A_WORD: i32 = i32::from_le_bytes([0, 1, 2, 3]);
    let first_offsets = _mm256_shuffle_epi8(_mm256_srli_epi32::<1>(positions), in_both_halves(&FIRST_OF_EACH_FOUR));
    let offsets = _mm256_add_epi8(first_offsets, _mm256_set1_epi32(BYTES_OF_A_WORD));
    let words = _mm256_shuffle_epi8(in_both_halves(bytes), offsets);
    // A token at an odd position starts four bits into its byte.
    _mm256_srlv_epi32(words, _mm256_slli_epi32::<2>(_mm256_and_si256(positions, _mm256_set1_epi32(1))))
}
