//! The bundle that would start at each byte of a stream from gfx10 on.
//!
//! A *bundle* reaches from a token that starts on a whole byte to the next such token. Going from bundle to bundle
//! halves the positions. In captures of gfx11 and gfx12, only a bundle's first token has a delta, and nearly all are
//!
//! - one token of an even length, or two of padding;
//! - two tokens of odd lengths, with or without a mask of slots between them.
//!
//! Any other bundle gets the length 0, as does one with a rare token. That leaves it to the reader.

use std::arch::x86_64::*;

use super::starts::Starts;
use super::vectors::{BYTES, all, bytes_of, fetch_ahead, load_256, look_up, nibbles_of};
use crate::token::rdna::{INST, VALU, WAVE_READY};
use crate::token::scan::tables::ScanTables;

// These are the lengths in nibbles that a bundle of several tokens is made of.
const SHORT: u8 = VALU.nibbles();
const LONG: u8 = INST.nibbles();
const MASK: u8 = WAVE_READY.nibbles();
/// No bundle that gets a length has more bytes.
pub(in crate::token::scan) const LONGEST_BUNDLE: usize = (LONG + MASK + LONG) as usize / 2;

/// Fills `deltas` with those of the bundles at the first of `bytes`, and as much of `lengths` with their lengths in
/// bytes. `lengths` must have room for one vector more, and `bytes` must have two more.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn find_bundles(tables: &ScanTables, bytes: &[u8], lengths: &mut [u8], deltas: &mut [u8]) {
    // Until a bundle's length takes its place, each byte has its follower's. Only earlier bundles need that.
    let (these_bytes, next_bytes) = (bytes.as_chunks::<BYTES>().0, bytes[1..].as_chunks::<BYTES>().0);
    for ((followers, these), next) in lengths.as_chunks_mut().0.iter_mut().zip(these_bytes).zip(next_bytes) {
        *followers = bytes_of(follower_lengths(tables, load_256(these), load_256(next)));
    }
    for (number, (deltas, these)) in deltas.as_chunks_mut().0.iter_mut().zip(these_bytes).enumerate() {
        fetch_ahead(these);
        let lengths = &mut lengths[number * BYTES..][..2 * BYTES];
        let [found_lengths, found_deltas] = lengths_and_deltas(tables, load_256(these), lengths);
        lengths[..BYTES].copy_from_slice(&bytes_of(found_lengths));
        *deltas = bytes_of(found_deltas);
    }
}

/// A byte's *follower* is the token that would start at its high nibble. It has the length 0 if it is rare, or if it
/// has a delta.
#[inline]
#[target_feature(enable = "avx2")]
fn follower_lengths(tables: &ScanTables, bytes: __m256i, next_bytes: __m256i) -> __m256i {
    let [_, first_nibbles] = nibbles_of(bytes);
    let delta_bits = _mm256_and_si256(next_bytes, look_up(&tables.delta_masks, first_nibbles));
    _mm256_and_si256(look_up(&tables.lengths_without_delta, first_nibbles), _mm256_cmpeq_epi8(delta_bits, all(0)))
}

/// `followers` begin with that of the first of `bytes`.
#[inline]
#[target_feature(enable = "avx2")]
fn lengths_and_deltas(tables: &ScanTables, bytes: __m256i, followers: &[u8]) -> [__m256i; 2] {
    let [low, high] = nibbles_of(bytes);
    let first = Starts::new(tables, low, high);
    let is_short = _mm256_cmpeq_epi8(first.lengths, all(SHORT));
    let is_long = _mm256_cmpeq_epi8(first.lengths, all(LONG));
    let follower_after = |gap: u8| {
        let after = |first_length: u8| load_256(&followers[usize::from((first_length + gap) / 2)..]);
        _mm256_or_si256(_mm256_and_si256(is_short, after(SHORT)), _mm256_and_si256(is_long, after(LONG)))
    };
    let second = follower_after(0);
    let third = _mm256_and_si256(_mm256_cmpeq_epi8(second, all(MASK)), follower_after(MASK));
    let padding = _mm256_and_si256(_mm256_cmpeq_epi8(bytes, all(0)), all(2));
    let nibbles = _mm256_max_epu8(padding, _mm256_add_epi8(first.lengths, _mm256_add_epi8(second, third)));

    // Tokens that do not end on a whole byte are not all of their bundle.
    let is_whole = _mm256_cmpeq_epi8(_mm256_and_si256(nibbles, all(1)), all(0));
    [_mm256_srli_epi16::<1>(_mm256_and_si256(is_whole, nibbles)), _mm256_and_si256(is_whole, first.deltas)]
}
