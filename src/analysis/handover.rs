//! What the analyses of one wave leave for those that span several waves, and may run on another thread.

use std::ops::Range;

use super::leg::Leg;
use super::pipes::PipeFeed;
use crate::model::Cycles;

/// What one part of a wave leaves.
#[derive(Default)]
pub(super) struct Handover {
    /// This is for the wave's SIMD.
    pub pipes: PipeFeed,
    /// Under a window, how many meetings of its workgroup the wave had been to before.
    pub skipped_meetings: Option<u64>,
    pub arrivals: Vec<BarrierArrival>,
    /// What it did after its last barrier, if this part is its last.
    pub last_leg: Option<Leg>,
    pub visits: Vec<Visit>,
}

pub(super) struct BarrierArrival {
    /// The barrier's site index.
    pub site: usize,
    pub time: Cycles,
    /// What the wave did on its way there.
    pub leg: Leg,
}

/// A [`LoopVisit`](super::LoopVisit) that borrows nothing.
pub(super) struct Visit {
    /// The site index of the loop's head.
    pub head: usize,
    pub span: Range<Cycles>,
}
