//! Chooses between the scan's implementations.

#[cfg(target_arch = "x86_64")]
use super::avx2::Avx2;
#[cfg(target_arch = "x86_64")]
use super::avx512::Avx512;
use super::buffer::{ScanPoint, TokenBuffer};
use super::portable;
use super::tables::ScanTables;

/// Which code does the scanning. The results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// AVX-512 with VBMI if this processor has it, and else as [`Self::Avx2`].
    #[default]
    Fastest,
    /// Plain Rust, one token at a time.
    Portable,
    /// AVX2 if this processor has it.
    Avx2,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 3] = [Self::Fastest, Self::Avx2, Self::Portable];

    pub(super) fn has_avx512(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Fastest => Avx512::detect().is_some(),
            _ => false,
        }
    }
}

/// Scans on from `start`, and returns where it stopped. The wanted tokens are added to `buffer`, if there is one; the
/// caller keeps `bytes` short enough for them to fit.
#[inline]
pub(in crate::token) fn scan_gfx9(
    method: Method,
    tables: &ScanTables,
    bytes: &[u8],
    start: ScanPoint,
    buffer: Option<&mut TokenBuffer>,
) -> ScanPoint {
    match method {
        #[cfg(target_arch = "x86_64")]
        Method::Fastest if let Some(avx512) = Avx512::detect() => {
            avx512.scan::<true>(tables, bytes, bytes.len(), start, buffer)
        }
        #[cfg(target_arch = "x86_64")]
        Method::Fastest | Method::Avx2 if let Some(avx2) = Avx2::detect() => {
            avx2.scan_gfx9(tables, bytes, start, buffer)
        }
        _ => portable::scan_gfx9(tables, bytes, start, buffer),
    }
}

/// As [`scan_gfx9`] on the first `limit` bytes of `stream`, for the later generations.
#[inline(always)]
pub(in crate::token) fn scan_rdna(
    method: Method,
    tables: &ScanTables,
    stream: &[u8],
    limit: usize,
    start: ScanPoint,
    buffer: Option<&mut TokenBuffer>,
) -> ScanPoint {
    let bytes = &stream[..limit.min(stream.len())];
    match method {
        #[cfg(target_arch = "x86_64")]
        Method::Fastest if let Some(avx512) = Avx512::detect() => {
            avx512.scan::<false>(tables, stream, bytes.len(), start, buffer)
        }
        #[cfg(target_arch = "x86_64")]
        Method::Fastest | Method::Avx2 if let Some(avx2) = Avx2::detect() => {
            avx2.scan_rdna(tables, bytes, start, buffer)
        }
        _ => portable::scan_rdna(tables, bytes, start, buffer),
    }
}

/// Runs a plain loop, compiled for the widest vectors that `method` may use. That makes decoding 3 to 6 % quicker.
#[inline(always)]
pub(crate) fn vectorized<T>(method: Method, work: impl FnOnce() -> T) -> T {
    match method {
        #[cfg(target_arch = "x86_64")]
        Method::Fastest if let Some(avx512) = Avx512::detect() => avx512.run(work),
        #[cfg(target_arch = "x86_64")]
        Method::Fastest | Method::Avx2 if let Some(avx2) = Avx2::detect() => avx2.run(work),
        _ => work(),
    }
}
