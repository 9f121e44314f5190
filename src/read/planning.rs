//! Makes the plans of all captures of a run.

use std::slice;
use std::sync::Arc;

use rayon::prelude::*;

use super::host_time::Calendar;
use super::needs::Needs;
use super::options::Options;
use super::plan::{Plan, Planned, Request};
use super::spare::SpareBuffers;
use crate::code::{CodeFile, disassemble_all};
use crate::input::Capture;
use crate::{Error, Result};

/// How much of each stream a preview reads.
const PREVIEW_BYTES: u64 = 1 << 20;

/// The plans of the captures that the filter keeps, with their code disassembled. There is at least one.
pub(super) fn plans_for_reading(captures: &[Capture], options: &Options, needs: Needs) -> Result<Vec<Plan>> {
    let request = request(options, needs, true);
    match captures {
        [capture] if is_worth_a_preview(capture, &request) => {
            rayon::join(|| preview(capture, &request), || plan_and_disassemble(captures, &request)).1
        }
        _ => plan_and_disassemble(captures, &request),
    }
}

fn plan_and_disassemble(captures: &[Capture], request: &Request) -> Result<Vec<Plan>> {
    let options = &request.options;
    let plans = plan_all(captures, request)?;
    disassemble_all(plans.iter().map(|plan| &*plan.code), || options.is_cancelled());
    options.stop_if_cancelled()?;
    plans.iter().try_for_each(|plan| plan.code.check_machine())?;
    Ok(plans)
}

/// Puts the text of the first kernels into the cache of code, while another thread surveys the whole capture. Later
/// kernels are usually the same, and then this takes about 0.05 s off a conversion of 100 MB.
fn preview(capture: &Capture, request: &Request) {
    let request = Request { counts_volumes: false, ..request.clone() };
    // An error that matters will come again from the whole capture.
    let _ = plan_and_disassemble(&[capture.first_bytes(PREVIEW_BYTES)], &request);
}

fn is_worth_a_preview(capture: &Capture, request: &Request) -> bool {
    let will_disassemble = request.needs.operands && !capture.code.is_empty() && capture.saved_code.is_none();
    let is_long = capture.streams.iter().any(|stream| stream.bytes() > PREVIEW_BYTES);
    let has_spare_thread = rayon::current_num_threads() > capture.streams.len();
    will_disassemble && is_long && has_spare_thread && capture.code.iter().all(CodeFile::is_quick_to_reopen)
}

/// A plan that is good only for its description.
pub(super) fn plan_for_describing(capture: &Capture, options: &Options) -> Result<Plan> {
    let needs = Needs { timeline: true, ..Needs::records_only() };
    Ok(plan_all(slice::from_ref(capture), &request(options, needs, false))?.swap_remove(0))
}

fn request(options: &Options, needs: Needs, reads_waves: bool) -> Request {
    let code_cache = options.code_cache.clone().unwrap_or_default();
    let filter = &options.filter;
    let keeps_whole_streams = !filter.selects_places() && !filter.selects_dispatches() && filter.cycles.is_none();
    Request {
        options: Arc::new(options.clone()),
        counts_volumes: needs.has_budget() && keeps_whole_streams,
        needs,
        code_cache,
        spare: SpareBuffers::default(),
        reads_waves,
    }
}

/// The dated plans of the captures that the filter keeps. There is at least one.
fn plan_all(captures: &[Capture], request: &Request) -> Result<Vec<Plan>> {
    const MOST_REASONS: usize = 8;
    let plan = |capture: &Capture| {
        let planned = Plan::of(capture, request);
        // The other captures come between this one's survey and its decoding, and would all add to resident memory.
        if captures.len() > 1 {
            for stream in &capture.streams {
                stream.forget();
            }
        }
        planned
    };
    let planned: Vec<_> = captures.par_iter().map(plan).collect();
    let mut plans = Vec::new();
    let mut reasons = Vec::new();
    for planned in planned {
        match planned? {
            Planned::Kept(plan) => plans.push(plan),
            Planned::Excluded(reason) => reasons.push(reason),
        }
    }
    if captures.is_empty() {
        return Err(Error::NothingSelected("no capture was given".into()));
    }
    if plans.is_empty() {
        reasons.truncate(MOST_REASONS);
        return Err(Error::NothingSelected(reasons.join("; ")));
    }
    let mut calendar = Calendar::new(&request.options);
    for plan in &mut plans {
        let modified = plan.modified;
        calendar.date(plan.info_mut(), modified);
    }
    Ok(plans)
}
