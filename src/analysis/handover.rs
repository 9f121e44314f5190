//! What the analyses of one wave leave for those that span several waves, and may run on another thread.

use std::ops::Range;

use super::pipes::PipeFeed;
use super::stretches::SharedStretches;
use super::turns::BarrierArrival;
use crate::model::Cycles;

/// What one part of a wave leaves.
#[derive(Default)]
pub(super) struct Handover {
    /// This is for the wave's SIMD.
    pub pipes: PipeFeed,
    /// Under a window, how many meetings of its workgroup the wave had been to before.
    pub skipped_meetings: Option<u64>,
    /// These are for the SIMD too. The wave's workgroup cuts them into legs at the arrivals.
    pub stretches: SharedStretches,
    pub arrivals: Vec<BarrierArrival>,
    /// Whether this part is the wave's last.
    pub is_last: bool,
    pub visits: Vec<Visit>,
}

/// A [`LoopVisit`](super::LoopVisit) that borrows nothing.
pub(super) struct Visit {
    /// The site index of the loop's head.
    pub head: usize,
    pub span: Range<Cycles>,
}
