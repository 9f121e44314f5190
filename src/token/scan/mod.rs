//! The quick scan: passes over the frequent tokens, adding up their deltas, and stops at the next rare one.
//!
//! It can also note in a [`TokenBuffer`] where the frequent tokens lie, which is how the decoder frames them.
//! A [`SiftedList`] then sorts those of gfx9, with the same choice of vectors. Where only the rare tokens are wanted,
//! [`Leaps`] can take the scan's place.
//!
//! Rare are registers, events, wave starts and ends, and whatever else does more to the clock than add a small delta.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod buffer;
mod leaps;
mod method;
mod portable;
mod sift;
#[cfg(target_arch = "x86_64")]
mod sift_vectors;
mod tables;
#[cfg(test)]
mod tests;

pub(crate) use buffer::TokenBuffer;
pub(super) use buffer::{Entry, ScanPoint};
pub(super) use leaps::Leaps;
pub use method::Method;
pub(crate) use method::vectorized;
pub(super) use method::{scan_gfx9, scan_rdna};
pub(super) use sift::SiftedList;
pub(super) use tables::{MARGIN, ScanTables};
