//! Draws one stream, by handing each thing that happens to the rows that show it.

use std::ops::Range;
use std::sync::Arc;

use super::activity::ActivityRows;
use super::allowance::Division;
use super::canvas::Canvas;
use super::frame::Frame;
use super::lanes::{Lane, Lanes};
use super::left_out::Drawn;
use super::overall::OverallRows;
use super::pipes::PipeRows;
use super::scene::Scene;
use crate::analysis::{
    Barrier, Executed, Executions, Iteration, Observer, PipeDetail, PipeEvent, ShaderMarker, Stretches, WaveCause,
};
use crate::{
    CaptureInfo, Cycles, Error, Event, EventKind, InputProblem, Listing, Occupant, Place, Result, StateSpan,
    StreamInfo, Wave, WaveShard, limits,
};

/// The observer that draws a stream.
pub struct Painter {
    scene: Scene,
    /// A shard has none of these.
    overall: Option<OverallRows>,
    lanes: Lanes,
    pipes: PipeRows,
    activity: ActivityRows,
}

impl Painter {
    pub(super) fn new(
        canvas: Canvas,
        frame: Frame,
        capture: &Arc<CaptureInfo>,
        stream: &StreamInfo,
        draws_states: bool,
    ) -> Self {
        let mut scene = Scene::new(canvas, frame, capture, stream);
        let overall = OverallRows::new(&mut scene);
        let lanes = Lanes::new(&mut scene, draws_states);
        Self::with_rows(scene, Some(overall), lanes)
    }

    fn with_rows(scene: Scene, overall: Option<OverallRows>, lanes: Lanes) -> Self {
        let activity = ActivityRows::new(scene.stream.span.clone(), scene.capture.curve_points);
        Self { scene, overall, lanes, pipes: PipeRows::default(), activity }
    }

    pub(super) fn drawn(&self) -> Drawn {
        self.scene.drawn
    }

    pub(super) fn into_canvas(self) -> Canvas {
        self.scene.canvas
    }
}

impl Observer for Painter {
    type Wave = Lane;

    fn begin_wave(&mut self, wave: &Wave) -> Lane {
        self.lanes.begin_wave(&mut self.scene, wave)
    }

    fn begin_iteration(&mut self, lane: &mut Lane, iteration: &Iteration) {
        self.lanes.begin_iteration(lane, iteration);
    }

    fn instruction(&mut self, lane: &mut Lane, executed: &Executed) {
        self.lanes.instruction(&mut self.scene, lane, executed);
    }

    fn instructions(&mut self, lane: &mut Lane, executions: Executions) {
        self.lanes.instructions(&mut self.scene, lane, executions);
    }

    fn stretches(&mut self, lane: &mut Lane, stretches: Stretches) {
        if let Some(start_up) = stretches.iter().next().filter(|first| first.activity.cause() == WaveCause::StartUp) {
            lane.start_up(&mut self.scene, &start_up.span);
        }
    }

    fn end_iteration(&mut self, lane: &mut Lane, _: &Iteration, end: Cycles, _leaves: bool) {
        lane.end_iteration(&mut self.scene, end);
    }

    fn states(&mut self, lane: &mut Lane, states: &[StateSpan]) {
        self.activity.add(lane.cu(), states);
        lane.states(&mut self.scene, states);
    }

    fn end_wave(&mut self, lane: Lane, wave: &Wave) {
        self.lanes.end_wave(&mut self.scene, lane, wave);
    }

    #[inline(always)]
    fn pipe(&mut self, event: &PipeEvent) {
        if self.scene.touches_detail(&event.span) {
            self.pipes.pipe(&mut self.scene, event);
        }
    }

    #[inline(always)]
    fn pipe_detail(&self, span: &Range<Cycles>) -> PipeDetail {
        if self.scene.touches_detail(span) { PipeDetail::Blame } else { PipeDetail::Exposures }
    }

    fn barrier(&mut self, barrier: &Barrier) {
        self.pipes.barrier(&mut self.scene, barrier);
    }

    fn arrive(&mut self, occupant: &Occupant, time: Cycles) {
        if let Some(overall) = &mut self.overall {
            overall.engine.arrive(&mut self.scene, occupant, time);
        }
    }

    fn marker(&mut self, place: Place, marker: ShaderMarker, time: Cycles) {
        if let Some(overall) = &mut self.overall {
            overall.engine.marker(&mut self.scene, place, marker, time);
        }
    }

    fn leave(&mut self, occupant: &Occupant, time: Cycles, complete: bool) {
        if let Some(overall) = &mut self.overall {
            overall.engine.leave(&mut self.scene, occupant.place, time, complete);
        }
    }

    fn event(&mut self, event: &Event) {
        if let EventKind::OtherSimd(op) = &event.kind {
            self.pipes.other_simd(&mut self.scene, event.time, op);
        } else if let Some(overall) = &mut self.overall {
            overall.event(&mut self.scene, event);
        }
    }

    fn split_off(&mut self, shard: WaveShard) -> Option<Self> {
        let allowances = Division::new(&self.scene.stream, shard, self.lanes.draws_states())?;
        let mut scene = self.scene.split_off(allowances);
        let lanes = self.lanes.split_off(&mut scene);
        Some(Self::with_rows(scene, None, lanes))
    }

    fn merge_back(&mut self, shard: Self, listing: &Listing) {
        self.lanes.merge_back(&mut self.scene, &shard.lanes, listing);
        self.activity.absorb(shard.activity);
        self.scene.merge_back(shard.scene);
    }

    #[inline]
    fn flush(&mut self) -> Result<()> {
        if self.scene.canvas.track_count() > limits::TRACKS {
            return Err(Error::input(&self.scene.stream.path, InputProblem::TooManyTracks { limit: limits::TRACKS }));
        }
        Ok(self.scene.canvas.catch_up()?)
    }

    fn finish(&mut self, _: &Listing) -> Result<()> {
        // The tracks of shards count only now.
        self.flush()?;
        if let Some(overall) = self.overall.take() {
            overall.finish(&mut self.scene);
        }
        self.scene.mark_refusals();
        self.activity.draw(&mut self.scene);
        Ok(self.scene.canvas.finish()?)
    }
}
