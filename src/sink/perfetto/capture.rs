//! The rows that belong to a whole capture: its root, dispatches, queues, counters and what was left out.

use std::io;
use std::ops::Range;

use super::canvas::{Canvas, Channel, Row, Track};
use super::event::EventWriter;
use super::frame::Frame;
use super::left_out::{Drawn, LeftOutRows, drawn_dispatches, draws_event_at};
use super::options::Clock;
use super::overview;
use super::rank::in_capture as rank;
use super::vocabulary::{Arg, Colour, SliceCategory};
use crate::analysis::Profile;
use crate::{CaptureInfo, CaptureSummary, Damage, DispatchInfo, Moment, Warning};

pub(super) struct CaptureRows {
    canvas: Canvas,
    channel: Channel,
    frame: Frame,
    root: Track,
    /// The figures of the capture's streams that are done.
    pub profile: Profile,
    /// What those streams have drawn.
    pub drawn: Drawn,
}

impl CaptureRows {
    /// Declares the root, which `frame` does not have yet. `label` is the capture's number, if it is one of several.
    pub fn new(mut canvas: Canvas, capture: &CaptureInfo, mut frame: Frame, label: Option<String>) -> Self {
        let unit = match frame.clock {
            Clock::Cycles => "1 ns = 1 cycle",
            Clock::Real => "real time",
        };
        let mut name = format!("{} · {} ({unit})", capture.title(), capture.target());
        if let Some(label) = label {
            // Perfetto sorts roots by their names.
            name = format!("{label} · {name}");
            if capture.title() != capture.name {
                name += &format!(" · {}", capture.name);
            }
        }
        let mut description =
            format!("Capture {}, written by sqtt2perfetto {}.", capture.name, env!("CARGO_PKG_VERSION"));
        for filter in &capture.filters {
            description += &format!(" It shows only {filter}.");
        }
        for warning in time_warnings(capture, frame.clock).iter().chain(capture.guesses()) {
            description += &format!(" Note: {}.", capture.cures.explain(warning));
        }
        let channel = canvas.new_channel();
        let root = canvas.new_track(channel, Row::root(name).group().described(description));
        frame.root = root.id;
        Self { canvas, channel, frame, root, profile: Profile::default(), drawn: Drawn::default() }
    }

    /// The id of the root's track.
    pub fn root(&self) -> u64 {
        self.frame.root
    }

    /// The root must be declared before its children, so this goes in front of the streams.
    pub fn take_root_declaration(&mut self) -> Vec<u8> {
        self.canvas.take_definitions()
    }

    /// Draws the rows, once the streams are done. What the user should know of the timeline goes to `summary`.
    pub fn finish(mut self, capture: &CaptureInfo, summary: &mut CaptureSummary) -> io::Result<Canvas> {
        let kernels = std::mem::take(&mut self.profile).into_kernels(capture);
        overview::draw(&mut self.canvas, self.root, self.frame, capture, &kernels)?;
        self.draw_dispatches(capture)?;
        self.draw_queue_events(capture);
        self.draw_counters(capture)?;
        let (canvas, channel, frame) = (&mut self.canvas, self.channel, self.frame);
        LeftOutRows { canvas, channel, frame, capture, summary }.draw(self.drawn);
        self.draw_unreadable_streams(capture, summary);
        for warning in time_warnings(capture, self.frame.clock) {
            summary.warn(warning, &capture.cures);
        }
        self.canvas.finish()?;
        Ok(self.canvas)
    }

    /// The trace's times for the part of `span` that is shown.
    fn shown_part(&self, capture: &CaptureInfo, span: &Range<Moment>) -> Range<u64> {
        self.frame.at(span.start.clamped_to(&capture.span))..self.frame.at(span.end.clamped_to(&capture.span))
    }

    fn new_track(&mut self, name: &str, rank: i32) -> Track {
        self.canvas.new_track(self.channel, Row::new(name, self.frame.root, rank))
    }

    fn draw_dispatches(&mut self, capture: &CaptureInfo) -> io::Result<()> {
        let mut dispatches: Vec<_> = drawn_dispatches(capture).collect();
        dispatches.sort_by_key(|dispatch| self.shown_part(capture, &dispatch.span).start);
        let mut stack = TrackStack::default();
        for dispatch in dispatches {
            let span = self.shown_part(capture, &dispatch.span);
            let (track, span) = stack.place(span, || self.new_track("Dispatches", rank::DISPATCHES));
            self.canvas.slice(track, span, |slice| describe_dispatch(slice, dispatch, capture));
            self.canvas.catch_up()?;
        }
        Ok(())
    }

    fn draw_queue_events(&mut self, capture: &CaptureInfo) {
        let mut stack = TrackStack::default();
        for event in capture.queue_events.iter().filter(|event| draws_event_at(capture, event.span.start)) {
            let span = self.shown_part(capture, &event.span);
            let (track, span) = stack.place(span, || self.new_track("Queue timings", rank::QUEUES));
            self.canvas.slice(track, span, |slice| {
                slice.named(SliceCategory::Queue, event.name).number(Arg::Queue, event.queue);
            });
        }
    }

    fn draw_counters(&mut self, capture: &CaptureInfo) -> io::Result<()> {
        if capture.counters.iter().all(|series| series.samples.is_empty()) {
            return Ok(());
        }
        let group = self.canvas.new_track(self.channel, Row::new("Counters", self.frame.root, rank::COUNTERS).group());
        for (position, series) in (0..).zip(&capture.counters) {
            if series.samples.is_empty() {
                continue;
            }
            let row = Row::new(&series.name, group.id, position).counter(series.unit, None);
            let track = self.canvas.new_track(self.channel, row);
            for &(moment, value) in series.samples.iter().filter(|&&(moment, _)| draws_event_at(capture, moment)) {
                self.canvas.sample(track, self.frame.at(moment)).level(value);
            }
            let end = capture.event_window.as_ref().unwrap_or(&capture.span).end;
            self.canvas.sample(track, self.frame.at(end)).level(0.0);
            self.canvas.catch_up()?;
        }
        Ok(())
    }

    fn draw_unreadable_streams(&mut self, capture: &CaptureInfo, summary: &CaptureSummary) {
        let is_unreadable = |damage: &Damage| matches!(damage, Damage::Unreadable(_));
        let reports: Vec<_> = summary.damage.iter().filter(|report| is_unreadable(&report.damage)).collect();
        if reports.is_empty() {
            return;
        }
        let track = self.new_track("Damage", rank::DAMAGE);
        for report in reports {
            self.canvas
                .instant(track, self.frame.at(capture.span.start))
                .named(SliceCategory::Damage, &format!("SE {} is unreadable and left out", report.se))
                .colour(Colour::Red)
                .number(Arg::Offset, 0u64)
                .number(Arg::Se, report.se)
                .text(Arg::Note, &report.damage.to_string());
        }
    }
}

/// How the timeline got its real times, if it has any.
fn time_warnings(capture: &CaptureInfo, clock: Clock) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if clock == Clock::Real {
        warnings.push(Warning::HostTime { origin: capture.host_time.source });
        if let Some(rate) = capture.assumed_rate {
            warnings.push(Warning::AssumedClock(rate));
        }
    }
    warnings
}

fn describe_dispatch(slice: &mut EventWriter, info: &DispatchInfo, capture: &CaptureInfo) {
    slice
        .named(SliceCategory::Dispatch, &info.name())
        .number(Arg::Dispatch, info.number)
        .number(Arg::Waves, info.waves);
    describe_launch(slice, info);
    let mut notes = Vec::new();
    if info.dispatch.known_workgroup_size().is_none() {
        notes
            .push("the decoded folder has only its waves, so its workgroups, registers and LDS are unknown".to_owned());
    }
    if let Some(kernel) = &info.kernel {
        slice.text(Arg::Kernel, &kernel.full_name);
        if let Some(compiled) = kernel.resources {
            slice
                .number(Arg::Agprs, compiled.agprs)
                .number(Arg::ScratchBytes, compiled.scratch_bytes)
                .number(Arg::Spills, compiled.spills());
        }
        if kernel.load_inferred {
            notes.push("the code object's load address was inferred".to_owned());
        }
    }
    if let Some(note) = capture.assumed_granules() {
        notes.push(note);
    }
    if !notes.is_empty() {
        slice.text(Arg::Note, &notes.join("; "));
    }
}

/// What the capture does not tell gets no argument.
fn describe_launch(slice: &mut EventWriter, info: &DispatchInfo) {
    let allotted = info.known_resources();
    for (arg, value) in
        [(Arg::Vgprs, allotted.vgprs), (Arg::Sgprs, allotted.sgprs), (Arg::LdsBytes, allotted.lds_bytes)]
    {
        if let Some(value) = value {
            slice.number(arg, value);
        }
    }
    if let Some([x, y, z]) = info.dispatch.known_workgroup_size() {
        slice.text(Arg::WorkgroupSize, &format!("{x}x{y}x{z}"));
    }
    if let Some(lanes) = allotted.wave_size {
        slice.number(Arg::WaveSize, lanes);
    }
    slice.hex(Arg::Entry, info.dispatch.entry.offset);
    if let Some(queue) = info.dispatch.known_queue() {
        slice.number(Arg::Queue, queue);
    }
    if let Some([x, y, z]) = info.grid {
        slice.text(Arg::GridSize, &format!("{x}x{y}x{z}"));
    }
}

/// Tracks of one name, for slices that may overlap. Perfetto shows them as one row.
#[derive(Default)]
struct TrackStack {
    levels: Vec<Level>,
}

struct Level {
    track: Track,
    free_from: u64,
}

impl TrackStack {
    const HIGHEST: usize = 64;

    /// Finds room for a slice. Slices must come in order of their start. If too many overlap, one starts late.
    fn place(&mut self, span: Range<u64>, new_track: impl FnOnce() -> Track) -> (Track, Range<u64>) {
        let all_taken = self.levels.iter().all(|level| level.free_from > span.start);
        if all_taken && self.levels.len() < Self::HIGHEST {
            self.levels.push(Level { track: new_track(), free_from: 0 });
        }
        let earliest_start = |level: &Level| span.start.max(level.free_from);
        let level = self.levels.iter_mut().min_by_key(|level| earliest_start(level)).expect("there is a level");
        let start = earliest_start(level);
        level.free_from = span.end.max(start);
        (level.track, start..level.free_from)
    }
}
