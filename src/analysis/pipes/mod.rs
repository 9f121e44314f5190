//! What the units of a SIMD work on, judged over all its resident waves.
//!
//! Waves arrive in batches and out of step. Each batch leaves a `feed` with the work of its records and its stretches.
//! `simd` collects those, and puts the work in order of time as far as the watermark allows. `sweep` plays it through,
//! and asks `waves` which one is nearest to issuing. `unit` and `gap` cut busy and idle time into slices.

mod feed;
mod gap;
mod simd;
mod sweep;
mod unit;
mod waves;

pub(super) use feed::PipeFeed;
pub(super) use simd::SimdPipes;
