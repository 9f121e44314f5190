//! The scan with AVX2. [`walks`] has the method, and [`gfx9`] and [`rdna`] give it the tokens of their family.
//!
//! A position is a 16-bit word on gfx9, and a nibble from gfx10 on.
#![allow(unsafe_code)]

mod gfx9;
mod rdna;
mod vectors;
mod walks;

use super::buffer::{ScanPoint, TokenBuffer};
use super::tables::ScanTables;

pub(super) use gfx9::WORD_BYTES;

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
        let scan = if buffer.is_some() { rdna::scan::<true> } else { rdna::scan::<false> };
        // SAFETY: `self` exists only if the processor has these features.
        unsafe { scan(tables, bytes, start, buffer) }
    }
}
