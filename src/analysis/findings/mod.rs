//! Turns a kernel's ledgers into findings: what to change, and the most that it can buy.
//!
//! `charges` deals the main pipe's time out to the findings, each cycle to one at most, and `costs` and `evidence` put
//! those into words. `launch` judges the dispatch as a whole, `limits` says when the machine itself is the bound, and
//! `early_exit` when the traced waves had nothing to do.

mod advice;
mod caveats;
mod charges;
mod costs;
mod draft;
mod early_exit;
mod evidence;
mod launch;
mod lds_waits;
mod limits;
mod phase;
mod phrases;
mod thresholds;
mod withheld;

use self::advice::Language;
use self::caveats::{hides_slots, why_launch_is_not_judged};
use self::thresholds::{LEAST_CEILING, LEAST_SPAN};
use super::figures::{Finding, FindingId, KernelFigures};
use crate::model::CaptureInfo;

pub(super) fn add(kernel: &mut KernelFigures, capture: &CaptureInfo) {
    let is_whole = why_launch_is_not_judged(kernel, capture).is_none();
    let pipe = kernel.main_pipe.as_ref().filter(|pipe| pipe.span.0 >= LEAST_SPAN.0 * kernel.simds.len() as u64);

    let mut first = Vec::new();
    let mut others = Vec::new();
    let no_work = early_exit::no_work(kernel).filter(|_| is_whole);
    let has_work = no_work.is_none();
    if let Some(no_work) = no_work {
        first.push(no_work);
    } else if let Some(pipe) = pipe {
        first.extend(limits::bandwidth(kernel));
        first.extend(limits::at_floor(kernel, pipe));
        let charges = charges::deal_out(kernel, pipe, &first, is_whole);
        others.extend(charges.iter().map(|charge| costs::describe(charge, kernel, pipe)));
        if first.is_empty() && !hides_slots(capture) {
            others.extend(limits::occupancy(kernel, pipe));
        }
    }
    if is_whole {
        others.extend(launch::tail(kernel));
        others.extend(launch::small_grid(kernel, capture).filter(|_| has_work));
    }
    // While the kernel moves the same bytes, nothing gains more than the memory has left.
    if let Some(bandwidth) = first.iter().find(|bound| bound.id == FindingId::Bandwidth) {
        let headroom = bandwidth.ceiling.unwrap_or(0.0);
        for ceiling in others.iter_mut().filter_map(|draft| draft.ceiling.as_mut()) {
            *ceiling = ceiling.min(headroom);
        }
    }
    others.retain(|draft| draft.ceiling.is_none_or(|ceiling| ceiling >= LEAST_CEILING));
    // The sort is stable, and a finding without a ceiling comes last.
    others.sort_by(|one, other| other.ceiling.unwrap_or(-1.0).total_cmp(&one.ceiling.unwrap_or(-1.0)));

    let language = Language::of(kernel);
    let findings: Vec<Finding> = first.into_iter().chain(others).map(|draft| draft.finish(language)).collect();
    kernel.findings = findings;
    kernel.withheld = withheld::of(kernel, pipe.filter(|_| has_work), is_whole, capture);
    kernel.caveats = caveats::of(kernel, pipe, capture);
}
