//! Why a comparison of two kernels may not show the effect of an edit.

use super::edit::Edit;
use super::version::KernelVersion;

/// Builds of one kernel keep more of their instructions than this, even with other tile sizes.
const LEAST_LIKENESS: f64 = 0.5;

pub(super) fn of(before: &KernelVersion, after: &KernelVersion, edit: Option<&Edit>) -> Vec<String> {
    let mut doubts = Vec::new();
    // A generation's name, such as gfx9, begins those of its chips.
    if !before.target.starts_with(&after.target) && !after.target.starts_with(&before.target) {
        doubts.push(format!("They ran on different chips, {} and {}.", before.target, after.target));
    }
    if before.name != after.name {
        match edit.map(Edit::likeness) {
            Some(likeness) if likeness >= LEAST_LIKENESS => {}
            Some(likeness) => doubts.push(format!(
                "They may be unrelated kernels: their names differ, and only {:.0} % of their instructions line up.",
                100.0 * likeness
            )),
            None => {
                doubts.push("They may be unrelated kernels: their names differ, and there is no code to tell.".into())
            }
        }
    }
    if before.filters != after.filters {
        let listed = |filters: &[String]| if filters.is_empty() { "none".into() } else { filters.join("; ") };
        doubts.push(format!(
            "Their filters differ: {} before, and {} after.",
            listed(&before.filters),
            listed(&after.filters)
        ));
    }
    for (kernel, other, side) in [(before, after, "earlier"), (after, before, "later")] {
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
    }
    if let (Some(old), Some(new)) = (&before.main_pipe, &after.main_pipe)
        && old != new
    {
        doubts.push(format!("The main pipe was the {old} pipe and is now the {new} pipe."));
    }
    doubts
}
