//! Draws one stream, by handing each finding to the part that has a row for it.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::activity::Activity;
use super::api::ApiRows;
use super::canvas::{Canvas, Channel, Row, Track};
use super::counters::CounterRows;
use super::engine::EngineRows;
use super::lanes::{Lane, Lanes};
use super::packets::EventWriter;
use super::pipes::PipeRows;
use super::vocabulary::Arg;
use super::{Clock, Frame, rank};
use crate::Result;
use crate::analysis::{Analyzer, Barrier, Executed, Iteration, Observer, PipeEvent, ShaderMarker};
use crate::code::Listing;
use crate::model::{Cycles, Event, EventKind, Occupant, Place, StateSpan, Wave};
use crate::sink::{CaptureInfo, StreamInfo, analyzed_stream};

/// The per-stream half of [`PerfettoSink`](super::PerfettoSink).
pub struct PerfettoStream(Analyzer<Painter>);

analyzed_stream!(impl for PerfettoStream, |self| self.0);

impl PerfettoStream {
    pub(super) fn new(
        mut canvas: Canvas,
        frame: Frame,
        capture: &Arc<CaptureInfo>,
        stream: &StreamInfo,
        states: bool,
    ) -> Self {
        let general = canvas.channel();
        let mut scene = Scene {
            canvas,
            frame,
            capture: capture.clone(),
            stream: stream.clone(),
            general,
            groups: FxHashMap::default(),
        };
        Self(Analyzer::new(Painter {
            engine: EngineRows::new(&mut scene),
            lanes: Lanes::new(&mut scene, states),
            counters: CounterRows::default(),
            pipes: PipeRows::default(),
            activity: Activity::default(),
            // Every shader engine repeats the markers.
            api: (stream.index == 0).then(ApiRows::default),
            scene,
        }))
    }

    /// Also gives the number of instruction slices.
    pub(super) fn into_parts(self) -> (Canvas, u64) {
        let painter = self.0.into_observer();
        (painter.scene.canvas, painter.lanes.shown)
    }
}

/// What all parts of a stream's drawing share.
pub(super) struct Scene {
    pub canvas: Canvas,
    pub frame: Frame,
    pub capture: Arc<CaptureInfo>,
    pub stream: StreamInfo,
    /// For events that come in the order of the stream.
    pub general: Channel,
    /// The group of each traced CU.
    groups: FxHashMap<u8, Track>,
}

impl Scene {
    /// The trace's time for one of the stream's. Times outside the shown span go to its edges.
    #[inline(always)]
    pub fn at(&self, time: Cycles) -> u64 {
        let (time, clock) = (time.min(self.stream.span.end).max(self.stream.span.start), &self.stream.clock);
        self.frame.origin + if self.frame.clock == Clock::Real { clock.nanos(time).0 } else { clock.cycles(time).0 }
    }

    pub fn shows(&self, time: Cycles) -> bool {
        (self.stream.span.start..=self.stream.span.end).contains(&time)
    }

    /// The part of `span` that lies in the instruction budget's window.
    pub fn in_detail(&self, span: &Range<Cycles>) -> Option<Range<u64>> {
        let (start, end) = (span.start.max(self.stream.detail.start), span.end.min(self.stream.detail.end));
        (start < end).then(|| self.at(start)..self.at(end))
    }

    /// A row in the group of a traced CU. The group's own row counts its resident waves.
    pub fn traced_row(&mut self, cu: u8, name: String, rank: i32) -> Row {
        Row::new(name, Some(self.traced_group(cu).uuid), rank)
    }

    pub fn traced_group(&mut self, cu: u8) -> Track {
        *self.groups.entry(cu).or_insert_with(|| {
            let (what, rank) = match self.stream.has_instructions {
                true => ("instructions", rank::INSTRUCTIONS),
                false => ("(tracing off)", rank::WITHOUT_INSTRUCTIONS),
            };
            let name = format!("SE {} CU {cu} {what}", self.stream.se);
            let row = Row::new(name, Some(self.frame.root), rank + self.stream.index as i32);
            self.canvas.track(self.general, row.group().counter("traced waves", None))
        })
    }

    /// Begins a wave's slice.
    pub fn begin_wave(&mut self, track: Track, time: u64, category: super::vocabulary::Category, occupant: &Occupant) {
        let mut event = self.canvas.begin(track, time);
        place_arguments(event.named(category, &occupant.name()), self.stream.se, occupant.place);
        if let Some(dispatch) = occupant.dispatch.and_then(|index| self.capture.dispatches.get(index as usize)) {
            event.number(Arg::Dispatch, dispatch.number);
        }
        if let Some(workgroup) = occupant.workgroup {
            event.number(Arg::Workgroup, workgroup);
        }
    }
}

pub(super) fn place_arguments(event: &mut EventWriter, se: u32, place: Place) {
    event.number(Arg::Se, se).number(Arg::Cu, place.cu).number(Arg::Simd, place.simd).number(Arg::Slot, place.slot);
}

/// The order of the rows in a traced CU's group.
pub(super) mod traced_rank {
    use crate::model::Place;

    /// Plus the state.
    pub const ACTIVITY: i32 = 0;
    pub const BARRIERS: i32 = 10;
    pub const OTHER_SIMD: i32 = 10_000;

    pub fn pipe(simd: u8, pipe: crate::analysis::Pipe) -> i32 {
        1000 * (1 + i32::from(simd)) + pipe as i32
    }

    /// The row after it is for its states.
    pub fn lane(place: Place) -> i32 {
        1000 * (1 + i32::from(place.simd)) + 10 + 2 * i32::from(place.slot)
    }
}

struct Painter {
    scene: Scene,
    engine: EngineRows,
    lanes: Lanes,
    pipes: PipeRows,
    counters: CounterRows,
    activity: Activity,
    api: Option<ApiRows>,
}

impl Observer for Painter {
    type Wave = Lane;

    fn begin_wave(&mut self, wave: &Wave) -> Lane {
        self.lanes.begin_wave(&mut self.scene, wave)
    }

    fn begin_iteration(&mut self, lane: &mut Lane, iteration: &Iteration) {
        self.lanes.begin_iteration(lane, iteration);
    }

    #[inline(always)]
    fn instruction(&mut self, lane: &mut Lane, executed: &Executed) {
        self.lanes.instruction(&mut self.scene, lane, executed);
    }

    fn end_iteration(&mut self, lane: &mut Lane, _: &Iteration, end: Cycles, _: bool) {
        lane.end_iteration(&mut self.scene, end);
    }

    fn states(&mut self, lane: &mut Lane, states: &[StateSpan]) {
        self.activity.add(&self.scene, lane.place.cu, states);
        self.lanes.states(&mut self.scene, lane, states);
    }

    fn end_wave(&mut self, lane: Lane, wave: &Wave) {
        self.lanes.end_wave(&mut self.scene, lane, wave);
    }

    fn pipe(&mut self, event: &PipeEvent) {
        self.pipes.pipe(&mut self.scene, event);
    }

    fn barrier(&mut self, barrier: &Barrier) {
        self.pipes.barrier(&mut self.scene, barrier);
    }

    fn arrive(&mut self, occupant: &Occupant, time: Cycles) {
        self.engine.arrive(&mut self.scene, occupant, time);
    }

    fn marker(&mut self, place: Place, marker: ShaderMarker, time: Cycles) {
        self.engine.marker(&mut self.scene, place, marker, time);
    }

    fn leave(&mut self, occupant: &Occupant, time: Cycles, complete: bool) {
        self.engine.leave(&mut self.scene, occupant.place, time, complete);
    }

    fn event(&mut self, event: &Event) {
        let scene = &mut self.scene;
        match &event.kind {
            EventKind::Counters(sample) => self.counters.sample(scene, self.engine.group.uuid, event.time, sample),
            EventKind::OtherSimd(op) => self.pipes.other_simd(scene, event.time, op),
            EventKind::Api(marker) => self.api.iter_mut().for_each(|api| api.marker(scene, event.time, marker)),
            _ => self.engine.event(scene, event),
        }
    }

    #[inline]
    fn flush(&mut self) -> Result<()> {
        Ok(self.scene.canvas.catch_up()?)
    }

    fn finish(&mut self, _: &Listing) -> Result<()> {
        let scene = &mut self.scene;
        self.counters.finish(scene);
        self.engine.finish(scene);
        self.activity.draw(scene);
        self.api.take().into_iter().for_each(|api| api.finish(scene));
        Ok(scene.canvas.finish()?)
    }
}
