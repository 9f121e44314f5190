//! The walks of a stretch of a stream from gfx10 on, worked out before any is followed.
//!
//! They then wait for nothing, and a scan after a rare token finds them ready. That makes framing a tenth quicker.

use super::jumps::{BLOCK, BLOCKS};
use super::starts::Starts;
use super::vectors::{BYTES, Half, fetch_ahead, load_256, look_up, swap_inner_quarters};
use super::walks::Walks;
use crate::token::nibble::Nibble;
use crate::token::scan::tables::{MARGIN, NibbleTable, ScanTables};

/// A vector of bytes has so many positions.
pub(super) const CHUNK: usize = 2 * BYTES;

/// An *index* counts positions from `start`.
pub(in crate::token::scan) struct WalksAhead<const POSITIONS: usize = 1024> {
    pub(super) walks: Walks<POSITIONS>,
    /// The stream from `start` on. This copy spares each walk a check of its bounds.
    bytes: [u8; POSITIONS],
    /// This is the position of a whole byte.
    pub(super) start: usize,
    /// How many positions from there on have their walks.
    pub(super) covered: usize,
}

impl<const POSITIONS: usize> WalksAhead<POSITIONS> {
    pub fn new() -> Self {
        Self { walks: Walks::new(), bytes: [0; _], start: 0, covered: 0 }
    }

    /// Leaves no position covered. Chunks count from the byte that holds `position`.
    pub fn restart(&mut self, position: usize) {
        (self.start, self.covered) = (Nibble::at_byte(Nibble(position).byte()).0, 0);
    }

    /// Covers whole chunks from the one that holds `position`. Returns false if `bytes` are too few for one.
    #[inline(never)]
    #[target_feature(enable = "avx2")]
    pub(super) fn cover(&mut self, tables: &ScanTables, wanted: &NibbleTable, bytes: &[u8], position: usize) -> bool {
        let wanted = std::array::from_fn(|nibble| if tables.is_frequent(nibble as u8) { wanted[nibble] } else { 0 });
        self.start += (position - self.start) / CHUNK * CHUNK;
        self.covered = 0;
        for first in (0..POSITIONS).step_by(CHUNK) {
            let offset = Nibble(self.start + first).byte();
            let Some(chunk) = bytes.get(offset..offset + BYTES + MARGIN) else { break };
            fetch_ahead(chunk);
            self.bytes[first / 2..][..chunk.len()].copy_from_slice(chunk);
            let (these, next) = (swap_inner_quarters(load_256(chunk)), swap_inner_quarters(load_256(&chunk[1..])));
            for (number, starts) in Starts::at_all_nibbles(tables, these, next).into_iter().enumerate() {
                // A block holds at most 8 deltas of at most 19, so nothing saturates.
                let wanted = look_up(&wanted, starts.first_nibbles);
                self.walks.set(first + number * BLOCKS * BLOCK, starts.lengths, starts.deltas, wanted);
            }
            self.covered = first + CHUNK;
        }
        self.covered > 0
    }

    /// The bytes of a block, and as many after it.
    #[inline(always)]
    pub(super) fn bytes_of(&self, block: usize) -> &Half {
        self.bytes[block * BLOCK / 2..].first_chunk().expect("the bytes take up only half their room")
    }
}
