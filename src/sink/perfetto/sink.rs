//! Lays the captures out in the trace, and joins the packets of their streams.

use std::collections::VecDeque;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::allowance::companions_per_instruction;
use super::canvas::{Canvas, TrackIds};
use super::capture::CaptureRows;
use super::chunks::Chunks;
use super::frame::Frame;
use super::merge::OtherTrace;
use super::options::{Clock, PerfettoOptions};
use super::packets;
use super::painter::Painter;
use crate::analysis::{Analyzer, Profiler};
use crate::{
    CaptureInfo, CaptureSummary, Error, HostClock, InputProblem, Needs, Result, StreamInfo, TraceSink, Warning,
};

/// Each capture has this many track ids: the lower half for its streams, the upper half for itself.
const TRACK_IDS_PER_CAPTURE: u64 = 1 << 32;
/// On the clock of cycles, a capture is followed by a gap of its length divided by this.
const GAP_DIVISOR: u64 = 20;

/// Writes a trace for ui.perfetto.dev. Its bytes do not depend on the number of threads.
pub struct PerfettoSink<W> {
    out: W,
    options: PerfettoOptions,
    merged: Option<OtherTrace>,
    /// In a merged trace, where the captures go that have neither waves nor a host time.
    origin_without_waves: Option<u64>,
    sequence: u32,
    /// The first track id of the latest capture to have begun.
    first_track_id: u64,
    /// Where that capture lies.
    frame: Frame,
    latest: Option<Arc<CaptureInfo>>,
    captures: usize,
    captures_begun: usize,
    /// The rows of the captures that have begun and not ended, oldest first.
    open: VecDeque<CaptureRows>,
}

/// The per-stream half of [`PerfettoSink`].
pub type PerfettoStream = Analyzer<(Painter, Profiler)>;

impl<W: Write> PerfettoSink<W> {
    /// Writes to `out`. Nothing is written before the run begins.
    pub fn new(out: W, options: PerfettoOptions) -> Self {
        Self {
            out,
            frame: Frame { clock: options.clock, ..Frame::default() },
            options,
            merged: None,
            origin_without_waves: None,
            sequence: 1,
            first_track_id: 0,
            captures: 0,
            captures_begun: 0,
            latest: None,
            open: VecDeque::new(),
        }
    }

    /// Puts rocprofv3's own Perfetto trace in front of ours. This selects [`Clock::Real`], and the run fails unless
    /// every capture with waves has rocprofv3's dispatch times.
    pub fn merging(mut self, trace: &Path) -> Result<Self> {
        let other = OtherTrace::read(trace, self.options.spool_folder.as_deref())?;
        let (Some(sequence), Some(first_track_id)) = (other.free_sequence(), other.first_free_track_id()) else {
            return Err(Error::input(trace, InputProblem::NoFreeTrackIds));
        };
        self.sequence = sequence;
        self.first_track_id = first_track_id;
        self.frame.clock = Clock::Real;
        self.merged = Some(other);
        Ok(self)
    }

    fn borrowed_origin(&self, capture: &CaptureInfo) -> Option<u64> {
        self.origin_without_waves.filter(|_| capture.host_time.clock != HostClock::Boot)
    }

    /// Takes the time and the ids that follow those of `capture`.
    fn move_past(&mut self, capture: &CaptureInfo) {
        if self.frame.clock == Clock::Cycles {
            let length = capture.span.end.cycles.0;
            self.frame.origin += length + length / GAP_DIVISOR + 1;
        }
        self.frame.code_objects_before += capture.code_files as u64;
        self.frame.streams_before += capture.streams.len() as u64;
        self.first_track_id += TRACK_IDS_PER_CAPTURE;
    }

    /// One of `side_by_side` canvases that are drawn on at once. They take turns in using the ids from `first_id` on.
    fn canvas(&self, first_id: u64, side_by_side: usize) -> Canvas {
        let ids = TrackIds { next: self.first_track_id + first_id, step: side_by_side as u64 };
        let chunks = Chunks::new(self.options.compression, side_by_side, self.options.spool_folder.as_deref());
        Canvas::new(self.sequence, ids, chunks)
    }
}

impl<W: Write> TraceSink for PerfettoSink<W> {
    type Stream = PerfettoStream;

    fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        needs.max_instructions = self.options.max_instructions;
        needs.max_events = self.options.max_events;
        needs.companions_per_instruction = companions_per_instruction(self.options.states);
        needs.overlapping_captures = true;
        needs
    }

    fn begin(&mut self, captures: &[Arc<CaptureInfo>]) -> Result<()> {
        self.captures = captures.len();
        if let Some(other) = &self.merged {
            let has_host_time = |capture: &&Arc<CaptureInfo>| capture.host_time.clock == HostClock::Boot;
            self.origin_without_waves = captures.iter().find(has_host_time).map(|capture| capture.host_time.start.0);
            // Small kernels often miss the traced shader engine, and where nothing ran, no time can be wrong.
            let matters = |capture: &&Arc<CaptureInfo>| {
                self.origin_without_waves.is_none() || capture.streams.iter().any(|stream| stream.waves > 0)
            };
            if let Some(adrift) = captures.iter().filter(matters).find(|capture| !has_host_time(capture)) {
                return Err(Error::Option(why_not_merged(adrift)));
            }
            self.out.write_all(other.bytes())?;
        }
        Ok(self.out.write_all(&packets::sequence_start(self.sequence))?)
    }

    fn begin_capture(&mut self, capture: &Arc<CaptureInfo>) -> Result<()> {
        if let Some(previous) = self.latest.replace(capture.clone()) {
            self.move_past(&previous);
        }
        if self.frame.clock == Clock::Real {
            self.frame.origin = self.borrowed_origin(capture).unwrap_or(capture.host_time.start.0);
        }
        let canvas = self.canvas(TRACK_IDS_PER_CAPTURE / 2, 1);
        self.captures_begun += 1;
        let digits = self.captures.to_string().len();
        let label = (self.captures > 1).then(|| format!("{:0digits$}", self.captures_begun));
        let rows = CaptureRows::new(canvas, capture, self.frame, label);
        self.frame.root = rows.root();
        self.open.push_back(rows);
        Ok(())
    }

    fn begin_stream(&mut self, capture: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<PerfettoStream> {
        // To Perfetto, the id 0 means no track.
        let canvas = self.canvas(1 + stream.index as u64, capture.streams.len());
        let painter = Painter::new(canvas, self.frame, capture, stream, self.options.states);
        Ok(Analyzer::new((painter, Profiler::for_findings(stream.se))))
    }

    fn end_stream(&mut self, stream: PerfettoStream) -> Result<()> {
        let (painter, profiler) = stream.into_observer();
        if let Some(rows) = self.open.front_mut() {
            self.out.write_all(&rows.take_root_declaration())?;
            rows.drawn.add(painter.drawn());
            rows.profile.add(profiler.into_profile());
        }
        Ok(painter.into_canvas().copy_to(&mut self.out)?)
    }

    fn end_capture(&mut self, capture: &CaptureInfo, summary: &mut CaptureSummary) -> Result<()> {
        if self.borrowed_origin(capture).is_some() {
            summary.warn(Warning::PlacedAtOtherCapture, &capture.cures);
        }
        if let Some(rows) = self.open.pop_front() {
            rows.finish(capture, summary)?.copy_to(&mut self.out)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}

fn why_not_merged(capture: &CaptureInfo) -> String {
    match capture.typed_warnings.iter().find(|warning| matches!(warning, Warning::HostRecordDoubted(_))) {
        Some(doubt) => format!("{} cannot be merged: {doubt}", capture.name),
        None => capture.cures.explain(&Warning::NoHostTime { capture: capture.name.clone() }),
    }
}
