//! The scan with AVX2. [`jumps`] and [`walks`] have the method, and [`gfx9`] and [`rdna`] give it the tokens of
//! their family.
//!
//! A position is a 16-bit word on gfx9, and a nibble from gfx10 on. Only [`leaps`] counts bytes.
#![allow(unsafe_code)]

mod ahead;
mod bundles;
mod gather;
mod gfx9;
mod jumps;
mod leaps;
mod rdna;
mod starts;
mod vectors;
mod walks;

use super::buffer::{ScanPoint, TokenBuffer};
use super::tables::ScanTables;

pub(super) use ahead::WalksAhead;
pub(super) use bundles::LONGEST_BUNDLE;
pub(super) use gfx9::WORD_BYTES;
pub(super) use leaps::SPAN;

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
        let scan = if buffer.is_some() { gfx9::scan::<true> } else { gfx9::scan::<false> };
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
        match buffer {
            // SAFETY: `self` exists only if the processor has these features.
            Some(buffer) => unsafe { rdna::scan_into(tables, bytes, start, buffer) },
            // SAFETY: as above.
            None => unsafe { rdna::scan(tables, bytes, start) },
        }
    }
}
