//! The scan with AVX-512's byte permutes (VBMI), which reach across a whole vector.
//!
//! For each of a block's 64 positions, one vector says where the next token would begin. Permuting it by itself gives
//! the position 2 tokens on, then 4, and so on. Lane `n` of a further vector takes those jumps that are bits of `n`,
//! and so ends up at the walk's `n`th token. The same jumps add up the deltas after each position. What remains serial
//! is one jump per block.
//!
//! On an EPYC (Zen 5), decoding gfx12 is about 8 % quicker with this scan than with that of AVX2.
//!
//! A position is a 16-bit word on gfx9, and a nibble from gfx10 on.
#![allow(unsafe_code)]

mod block;
mod leaps;
mod vectors;
mod walk;

use std::arch::x86_64::*;
use std::hint::cold_path;

use self::block::Block;
use self::vectors::{BLOCK, all, fetch_ahead};
use self::walk::Walker;
use super::avx2::{Avx2, WORD_BYTES};
use super::buffer::{ScanPoint, TokenBuffer};
use super::portable;
use super::tables::{MARGIN, ScanTables};
use crate::token::nibble::Nibble;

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

    /// Scans the first `limit` bytes of `stream`. From gfx10 on, it may load more.
    #[inline]
    pub fn scan<const IS_GFX9: bool>(
        self,
        tables: &ScanTables,
        stream: &[u8],
        limit: usize,
        mut at: ScanPoint,
        mut buffer: Option<&mut TokenBuffer>,
    ) -> ScanPoint {
        let bytes = &stream[..limit];
        let stream = if IS_GFX9 { bytes } else { stream };
        loop {
            let stop;
            // SAFETY: `self` exists only if the processor has these features.
            (at, stop) = unsafe { scan_blocks::<IS_GFX9>(tables, stream, limit, at, buffer.as_deref_mut()) };
            match stop {
                Stop::Done => return at,
                Stop::FewBytes if IS_GFX9 => return self.0.scan_gfx9(tables, bytes, at, buffer),
                Stop::FewBytes => return self.0.scan_rdna(tables, bytes, at, buffer),
                Stop::LongBlock { end } => {
                    let scan = if IS_GFX9 { portable::scan_gfx9 } else { portable::scan_rdna };
                    at = scan(tables, &bytes[..limit.min(end + MARGIN - 1)], at, buffer.as_deref_mut());
                }
            }
        }
    }
}

/// Why [`scan_blocks`] has returned.
enum Stop {
    /// It has reached a rare token, or its limit.
    Done,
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
    stream: &[u8],
    limit: usize,
    mut at: ScanPoint,
    mut buffer: Option<&mut TokenBuffer>,
) -> (ScanPoint, Stop) {
    // A whole vector is loaded from gfx10 on, which is more than a block and its margin.
    let (block_bytes, loaded_bytes) =
        if IS_GFX9 { (WORD_BYTES * BLOCK, WORD_BYTES * BLOCK + MARGIN) } else { (BLOCK / 2, BLOCK) };
    let in_stream =
        |offset, position| if IS_GFX9 { offset + WORD_BYTES * position } else { Nibble::at_byte(offset).0 + position };
    let mut offset = if IS_GFX9 { at.position } else { Nibble(at.position).byte() };
    let mut start = all((at.position - in_stream(offset, 0)) as u8);
    // Without a buffer, the deltas are added up only at the end.
    let mut deltas = _mm512_setzero_si512();
    let walker = Walker::new(buffer.as_deref());
    let stop = loop {
        let Some(chunk) = stream.get(offset..offset + loaded_bytes) else { break Stop::FewBytes };
        let mut block = if IS_GFX9 { Block::of_gfx9(tables, chunk) } else { Block::of_rdna(tables, chunk) };
        // Leaving a run's last bytes to the narrower scans would make framing 2 to 4 % slower.
        if !IS_GFX9 && offset + block_bytes + MARGIN > limit {
            cold_path();
            block.stop_from(Nibble::at_byte((limit + 1).saturating_sub(offset + MARGIN)).0);
        }
        fetch_ahead(chunk, block_bytes);
        let walk = walker.walk(&block, start);
        match &mut buffer {
            Some(_) if walk.delta == u8::MAX => break Stop::LongBlock { end: offset + block_bytes },
            Some(buffer) => {
                at.delta += u64::from(walk.delta);
                walk.gather::<IS_GFX9>(&block, ScanPoint { position: in_stream(offset, 0), ..at }, buffer);
            }
            None => deltas = _mm512_add_epi64(deltas, _mm512_sad_epu8(walk.of_wanted_tokens(block.deltas), all(0))),
        }
        at.position = in_stream(offset, walk.end());
        if walk.end() < BLOCK {
            break Stop::Done;
        }
        offset += block_bytes;
        start = walk.next_start();
    };
    at.delta += _mm512_reduce_add_epi64(deltas) as u64;
    (at, stop)
}
