//! Which findings are withheld, and why.

use super::limits;
use super::phrases::{percent, share};
use super::thresholds::{LEAST_SPAN, TYPICAL_LIFE};
use crate::analysis::cause::{WaitKind, WaveCause};
use crate::analysis::figures::{KernelFigures, MainPipe, mean};
use crate::model::{CaptureInfo, FilterInForce, Grouped};

/// A CU that seems idle may then have been at work.
pub(super) fn why_launch_is_not_judged(kernel: &KernelFigures, capture: &CaptureInfo) -> Option<&'static str> {
    if kernel.is_damaged {
        Some("The capture is damaged")
    } else if capture.filters.iter().any(FilterInForce::cuts_dispatches) {
        Some("A filter leaves out a part of the dispatch")
    } else {
        None
    }
}

pub(super) fn hides_slots(capture: &CaptureInfo) -> bool {
    capture.filters.iter().any(|filter| matches!(filter, FilterInForce::Slot(_)))
}

/// `judged` is the main pipe, unless there is too little of it.
pub(super) fn of(kernel: &KernelFigures, judged: Option<&MainPipe>, capture: &CaptureInfo) -> Vec<String> {
    let mut caveats = match judged {
        Some(pipe) => on_main_pipe(kernel, pipe),
        None if kernel.traced_waves == 0 => vec!["No wave has instruction records.".into()],
        None => {
            vec![format!("A traced SIMD has under {} cycles, which is too little to judge.", Grouped(LEAST_SPAN.0))]
        }
    };
    if let Some(reason) = why_launch_is_not_judged(kernel, capture) {
        caveats
            .push(format!("{reason}, so the launch is not judged, and ceilings are shares of the time that is left."));
    } else {
        if kernel.has_company {
            caveats.push(
                "Another dispatch ran at the same time, so CUs that this one left idle may have had work.".into(),
            );
        }
        caveats.extend(untypical_waves(kernel));
    }
    if hides_slots(capture) {
        caveats.push(
            "The waves of other slots are left out: what they hide counts as exposed, and no barrier waits for them."
                .into(),
        );
    }
    caveats
}

/// The hardware traces one CU of each shader engine, which may have had other work than the rest.
fn untypical_waves(kernel: &KernelFigures) -> Option<String> {
    let (traced, all) = (kernel.cycles_per_wave(), mean(kernel.occupancy.resident_cycles, kernel.waves));
    let (shorter, longer) = (traced.min(all), traced.max(all));
    (kernel.traced_waves > 0 && longer >= LEAST_SPAN && share(shorter, longer) < TYPICAL_LIFE).then(|| {
        format!(
            "A traced wave lives for {} cycles and the average of all for {}, so the traced ones may not stand for the \
             kernel.",
            Grouped(traced.0),
            Grouped(all.0)
        )
    })
}

fn on_main_pipe(kernel: &KernelFigures, pipe: &MainPipe) -> Vec<String> {
    let mut caveats = Vec::new();
    if !kernel.has_code() {
        let matched = match kernel.records_with_address {
            0 => "No record has".into(),
            some => format!("Only {} % of the records have", 100 * some / kernel.records),
        };
        caveats.push(format!(
            "{matched} an address, so findings that need code are withheld, among them one on bandwidth. A wait is taken to \
             be for the accesses just before it, and may really be a barrier."
        ));
    } else if !kernel.unmodelled.is_empty() {
        let mnemonics = Vec::from_iter(kernel.unmodelled.iter().map(String::as_str)).join(", ");
        caveats.push(format!("The length of {mnemonics} is unknown, so findings on the units' work are withheld."));
    } else if limits::lacks_peak(kernel) {
        caveats.push(
            "The GPU's size, clock or peak is unknown here, so it is not judged whether bandwidth is the limit.".into(),
        );
    }
    caveats.extend(limits::served_by_caches(kernel));
    let unexplained = share(pipe.idle[WaveCause::Wait(WaitKind::Other)], pipe.span);
    if unexplained >= 0.1 {
        caveats.push(format!(
            "Waits that are for no load or store take {} of the time, and have no finding.",
            percent(unexplained)
        ));
    }
    caveats
}
