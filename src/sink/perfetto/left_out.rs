//! Marks the parts of a capture's timeline that lack something for the budget's sake, and warns of them.

use std::collections::HashSet;
use std::ops::Range;

use super::canvas::{Canvas, Channel, Row};
use super::frame::Frame;
use super::rank::in_capture as rank;
use super::vocabulary::{Arg, Colour, SliceCategory};
use crate::{CaptureInfo, CaptureSummary, DispatchInfo, Moment, Warning};

/// This stands in if the program that runs the library gives no advice.
const CURE: &str = "a larger budget shows them";

/// What the streams have drawn, and what they have not.
#[derive(Clone, Copy, Default)]
pub(super) struct Drawn {
    pub instructions: u64,
    pub waves_left_out: u64,
    pub events_left_out: u64,
    pub companions_left_out: u64,
}

impl Drawn {
    pub fn add(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.waves_left_out += other.waves_left_out;
        self.events_left_out += other.events_left_out;
        self.companions_left_out += other.companions_left_out;
    }
}

pub(super) struct LeftOutRows<'a> {
    pub canvas: &'a mut Canvas,
    pub channel: Channel,
    pub frame: Frame,
    pub capture: &'a CaptureInfo,
    pub summary: &'a mut CaptureSummary,
}

impl LeftOutRows<'_> {
    pub fn draw(&mut self, drawn: Drawn) {
        let capture = self.capture;
        let in_cycles = |window: &Range<Moment>| window.start.cycles..window.end.cycles;
        let total = self.summary.instructions;
        let left_out = total.saturating_sub(drawn.instructions);
        if let Some(window) = capture.detail.as_ref().filter(|_| left_out > 0) {
            let warning = Warning::InstructionsLeftOut { left_out, total, shown: in_cycles(window) };
            self.mark("instructions", window, warning, (Arg::Instructions, left_out));
        }
        if let Some(window) = &capture.wave_window {
            let (left_out, total) = (drawn.waves_left_out, self.summary.waves);
            let warning = Warning::WavesLeftOut { left_out, total, shown: in_cycles(window) };
            let what = if draws_all_dispatches(capture) { "waves" } else { "waves and dispatches" };
            self.mark(what, window, warning, (Arg::Waves, left_out));
        }
        if let Some(window) = &capture.event_window {
            let left_out = drawn.events_left_out;
            let warning = Warning::EventsLeftOut { left_out, shown: in_cycles(window) };
            self.mark("shader data, markers, registers and counters", window, warning, (Arg::Value, left_out));
        }
        if drawn.companions_left_out > 0 {
            self.summary.warn(Warning::PipesLeftOut { left_out: drawn.companions_left_out }, &capture.cures);
        }
    }

    /// Marks the time on both sides of `window`.
    fn mark(&mut self, what: &str, window: &Range<Moment>, warning: Warning, (arg, count): (Arg, u64)) {
        let (frame, cures) = (self.frame, &self.capture.cures);
        let label = (cures.warning_label)(&warning).unwrap_or(CURE);
        let cure = (cures.warning)(&warning).unwrap_or(CURE);
        self.summary.warn(warning, cures);

        let track = self.canvas.new_track(self.channel, Row::new("Left out", frame.root, rank::DAMAGE));
        let before = frame.at(self.capture.span.start)..frame.at(window.start);
        let after = frame.at(window.end)..frame.at(self.capture.span.end);
        for side in [before, after].into_iter().filter(|side| !side.is_empty()) {
            self.canvas.slice(track, side, |slice| {
                slice
                    .named(SliceCategory::Damage, &format!("{what} left out here; {label}"))
                    .colour(Colour::Olive)
                    .number(Arg::Offset, 0u64)
                    .number(arg, count)
                    .text(Arg::Cure, cure);
            });
        }
    }
}

/// A few dispatches cost no more than a curve does, and tell where on the timeline one is.
fn draws_all_dispatches(capture: &CaptureInfo) -> bool {
    capture.shown_dispatches().count() as u64 <= capture.curve_points
}

/// The shown dispatches that fit the budget, and the first of each kernel, which has its findings.
pub(super) fn drawn_dispatches(capture: &CaptureInfo) -> impl Iterator<Item = &DispatchInfo> {
    let window = capture.wave_window.as_ref().filter(|_| !draws_all_dispatches(capture));
    let mut kernels = HashSet::new();
    capture.shown_dispatches().filter(move |dispatch| {
        let is_first = dispatch.waves > 0 && kernels.insert(dispatch.dispatch.entry);
        let Range { start, end } = dispatch.span;
        is_first || window.is_none_or(|window| start.cycles < window.end.cycles && end.cycles >= window.start.cycles)
    })
}

/// Whether a counter's sample or a queue timing at `moment` fits the budget.
pub(super) fn draws_event_at(capture: &CaptureInfo, moment: Moment) -> bool {
    let cycles = moment.clamped_to(&capture.span).cycles;
    capture.event_window.as_ref().is_none_or(|window| (window.start.cycles..window.end.cycles).contains(&cycles))
}
