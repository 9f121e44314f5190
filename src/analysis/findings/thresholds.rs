//! From where on something is worth a finding. docs/analysis.md gives the same figures.

use std::ops::RangeInclusive;

use crate::model::Cycles;

/// A smaller gain is lost in the differences between two runs.
pub(super) const LEAST_CEILING: f64 = 0.03;
/// Nothing is concluded about a SIMD from less time than this.
pub(super) const LEAST_SPAN: Cycles = Cycles(1000);
/// More waves are worth having if exposed waits take this share of the time.
pub(super) const LEAST_WAITING: f64 = 0.1;
/// Plain copies reach about four fifths of a published peak. Well above it, most bytes must come from caches.
pub(super) const NEAR_MEMORY_PEAK: RangeInclusive<f64> = 0.66..=1.25;
/// Scheduling has little left to give once a unit works for this share of the time.
pub(super) const NEAR_FLOOR: f64 = 0.9;
/// A loop that only fills and drains its pipeline says nothing about the steady state.
pub(super) const LEAST_TRIPS: u64 = 4;
/// The traced waves stand for all while neither mean life is below this share of the other.
pub(super) const TYPICAL_LIFE: f64 = 0.5;
/// A part of a loop without matrix work is named if the unit idles there for this share of the time.
pub(super) const LEAST_PHASE: f64 = 1.0 / 3.0;
/// Waves count as in step while no more than this share of their meetings is at different barriers.
pub(super) const MOST_STAGGERED: f64 = 0.1;
