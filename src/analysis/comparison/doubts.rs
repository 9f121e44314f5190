//! Why a comparison of two kernels may not show the effect of an edit.

use super::edit::Edit;
use super::figure::Figure;
use super::version::KernelVersion;
use crate::analysis::figures::FindingId;

/// Builds of one kernel keep more of their instructions than this, even with other tile sizes.
const LEAST_LIKENESS: f64 = 0.5;
/// The shader engines that are traced get about the same number of waves in each run of one launch.
const MOST_CHANGE_IN_WAVES: f64 = 0.25;

pub(super) fn are_unrelated(before: &KernelVersion, after: &KernelVersion, edit: Option<&Edit>) -> bool {
    before.name != after.name && edit.is_none_or(|edit| edit.likeness() < LEAST_LIKENESS)
}

pub(super) fn of(before: &KernelVersion, after: &KernelVersion, edit: Option<&Edit>) -> Vec<String> {
    let mut doubts = Vec::new();
    // A generation's name, such as gfx9, begins those of its chips.
    if !before.target.starts_with(&after.target) && !after.target.starts_with(&before.target) {
        doubts.push(format!("They ran on different chips, {} and {}.", before.target, after.target));
    }
    if are_unrelated(before, after, edit) {
        let code = match edit {
            Some(edit) => format!("only {:.0} % of their instructions line up", 100.0 * edit.likeness()),
            None => "there is no code to tell".into(),
        };
        doubts.push(format!("They may be unrelated kernels: their names differ, and {code}."));
    } else {
        doubts.extend(other_size(before, after));
    }
    if before.filters != after.filters {
        let listed = |filters: &[String]| if filters.is_empty() { "none".into() } else { filters.join("; ") };
        let (old, new) = (listed(&before.filters), listed(&after.filters));
        doubts.push(format!("Their filters differ: {old} before, and {new} after."));
    }
    doubts.extend(on_one_side(before, after, "earlier"));
    doubts.extend(on_one_side(after, before, "later"));
    if let (Some(old), Some(new)) = (&before.main_pipe, &after.main_pipe)
        && old != new
    {
        doubts.push(format!("The main pipe was the {old} pipe and is now the {new} pipe."));
    }
    doubts
}

fn other_size(before: &KernelVersion, after: &KernelVersion) -> Option<String> {
    let figure = Figure::WavesPerDispatch;
    let (old, new) = (before.value(&figure)?, after.value(&figure)?);
    ((new - old).abs() > MOST_CHANGE_IN_WAVES * old.max(new)).then(|| {
        format!(
            "The trace had {} waves of a dispatch, and now has {}. The times compare only if the problem is the same.",
            figure.format(Some(old)),
            figure.format(Some(new))
        )
    })
}

fn on_one_side(kernel: &KernelVersion, other: &KernelVersion, side: &str) -> Vec<String> {
    let mut doubts = Vec::new();
    if !kernel.has_ledgers && other.has_ledgers {
        doubts.push(format!(
            "The {side} report was saved by a release that had no ledgers, and counted some cycles and registers \
             otherwise. If its capture is at hand, use that."
        ));
    }
    if !kernel.has_code && other.has_code {
        doubts.push(format!("The {side} one has no code, so its causes are coarser and it has fewer findings."));
    }
    if !kernel.is_sound {
        doubts.push(format!("The {side} capture is damaged, so waves or time may be missing."));
    }
    if kernel.findings.iter().any(|finding| finding.id == FindingId::NoWork.key()) {
        doubts.push(format!("In the {side} capture the traced waves found no work."));
    }
    doubts
}
