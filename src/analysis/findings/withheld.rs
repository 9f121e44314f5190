//! The kinds of finding that could not be judged, as opposed to those that were not found.

use super::caveats::hides_slots;
use super::{charges, limits};
use crate::analysis::figures::{FindingId, KernelFigures, MainPipe};
use crate::model::CaptureInfo;

/// `judged` is the main pipe, unless there is too little of it or its waves had no work.
pub(super) fn of(
    kernel: &KernelFigures,
    judged: Option<&MainPipe>,
    is_whole: bool,
    capture: &CaptureInfo,
) -> Vec<FindingId> {
    use FindingId::*;
    let has_code = kernel.has_code();
    let is_judged = |id| match (id, judged) {
        (Tail | SmallGrid, _) => is_whole && kernel.cu_time.is_some(),
        (NoWork, _) => is_whole && has_code,
        (_, None) => false,
        (Prologue | Spills, _) => has_code,
        (Bandwidth, _) => has_code && !limits::lacks_peak(kernel),
        (AtFloor, Some(pipe)) => has_code && pipe.is_complete,
        (Occupancy, _) => !hides_slots(capture) && kernel.occupancy.limited_by.is_some(),
        (_, Some(pipe)) => charges::can_be_judged(id, kernel, pipe),
    };
    let is_given = |id| kernel.findings.iter().any(|finding| finding.id == id);
    FindingId::ALL.iter().copied().filter(|&id| !is_judged(id) && !is_given(id)).collect()
}
