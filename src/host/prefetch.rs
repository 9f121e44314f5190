//! Hints for the processor's cache. They change no result.
#![allow(unsafe_code)]

/// Adds `item` to a list that will go on growing, and asks for the cache line that it will soon grow into.
///
/// The wave machines fill many lists in turn, whose memory another core has had last. Where the two cores share no
/// cache, `check -j2` takes about 40 % less time with this hint.
#[inline(always)]
pub(crate) fn push_and_prefetch<T>(list: &mut Vec<T>, item: T) {
    prefetch_after(list.push_mut(item));
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn prefetch_after<T>(place: *const T) {
    const BYTES_AHEAD: usize = 384;
    // The intrinsic would not ask for the right to write. Processors since 2006 at least ignore this instruction.
    // SAFETY: a prefetch is allowed at any address.
    unsafe {
        std::arch::asm!(
            "prefetchw [{place} + {ahead}]",
            place = in(reg) place,
            ahead = const BYTES_AHEAD,
            options(nostack, readonly, preserves_flags),
        );
    }
}

/// Asks for the cache line that a reader of `rest` will soon come to.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn prefetch_rest<T>(rest: &[T]) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    const BYTES_AHEAD: usize = 256;
    // SAFETY: every x86-64 processor has SSE, and a prefetch is allowed at any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(rest.as_ptr().wrapping_byte_add(BYTES_AHEAD).cast()) };
}

// The hints have not been measured on other processors.
#[cfg(not(target_arch = "x86_64"))]
pub(super) fn prefetch_after<T>(_: *const T) {}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn prefetch_rest<T>(_: &[T]) {}
