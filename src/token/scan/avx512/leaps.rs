//! Finds the [`Leaps`] of a stream from gfx10 on.

use std::arch::x86_64::*;

use super::Avx512;
use super::block::{Block, Jumps};
use super::vectors::{BLOCK, all, by_lane, bytes_of, fetch_ahead, pick};
use crate::token::scan::leaps::{BLOCK_POSITIONS, Leaps};
use crate::token::scan::tables::ScanTables;

/// Each doubling waits for the one before it, so this many blocks take turns. One at a time takes half as long again.
const GROUP: usize = 8;
/// Only padding makes a block hold more than 33 tokens, and it then takes two leaps.
const DOUBLINGS: usize = Jumps::DOUBLINGS - 1;
const BLOCK_BYTES: usize = BLOCK / 2;
const _: () = assert!(BLOCK == BLOCK_POSITIONS);

impl Avx512 {
    /// Fills in the lengths and the deltas of the leaps from the first positions of `bytes`, and says from how many.
    #[inline]
    pub fn find_leaps(self, tables: &ScanTables, bytes: &[u8], lengths: &mut [u8], deltas: &mut [u8]) -> usize {
        // SAFETY: `self` exists only if the processor has these features.
        unsafe { find_leaps(tables, bytes, lengths, deltas) }
    }
}

#[target_feature(enable = "avx512vbmi")]
fn find_leaps(tables: &ScanTables, bytes: &[u8], lengths: &mut [u8], deltas: &mut [u8]) -> usize {
    let mut positions = 0;
    for (lengths, deltas) in groups_of(lengths).iter_mut().zip(groups_of(deltas)) {
        // A whole vector is loaded for the last block too.
        let Some(bytes) = bytes[positions / 2..].get(..(GROUP - 1) * BLOCK_BYTES + BLOCK) else { break };
        fetch_ahead(bytes, GROUP * BLOCK_BYTES);
        let zeros = all(0);
        let mut own_deltas = [zeros; GROUP];
        let mut group = [Jumps { next: zeros, targets: zeros, later_deltas: zeros }; GROUP];
        for index in 0..GROUP {
            let block = Block::of_rdna(tables, &bytes[index * BLOCK_BYTES..]);
            let is_rare = _mm512_testn_epi8_mask(block.lengths, block.lengths);
            own_deltas[index] = _mm512_mask_mov_epi8(block.deltas, is_rare, all(Leaps::UNKNOWN_DELTA));
            group[index] = Jumps::single(&block);
        }
        for _ in 0..DOUBLINGS {
            for jumps in &mut group {
                jumps.double();
            }
        }
        for (index, Jumps { next, targets, later_deltas }) in group.into_iter().enumerate() {
            lengths[index] = bytes_of(_mm512_sub_epi8(pick(next, targets), by_lane!(|lane| lane)));
            deltas[index] = bytes_of(_mm512_adds_epu8(own_deltas[index], later_deltas));
        }
        positions += GROUP * BLOCK;
    }
    positions
}

#[inline(always)]
fn groups_of(by_position: &mut [u8]) -> &mut [[[u8; BLOCK]; GROUP]] {
    by_position.as_chunks_mut().0.as_chunks_mut().0
}
