//! Draws one stream, by handing each thing that happens to the rows that show it.

use std::sync::Arc;

use super::activity::ActivityRows;
use super::api::ApiRows;
use super::canvas::Canvas;
use super::counters::CounterRows;
use super::engine::EngineRows;
use super::frame::Frame;
use super::lanes::{Lane, Lanes};
use super::left_out::Drawn;
use super::pipes::PipeRows;
use super::scene::Scene;
use crate::analysis::{Barrier, Executed, Iteration, Observer, PipeEvent, ShaderMarker, Stretch, WaveCause};
use crate::{
    CaptureInfo, Cycles, Error, Event, EventKind, InputProblem, Listing, Occupant, Place, Result, StateSpan,
    StreamInfo, Wave, limits,
};

/// The observer that draws a stream.
pub struct Painter {
    scene: Scene,
    engine: EngineRows,
    lanes: Lanes,
    pipes: PipeRows,
    counters: CounterRows,
    activity: ActivityRows,
    /// Every shader engine repeats the driver's markers, so only the first stream draws them.
    api: Option<ApiRows>,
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
        let engine = EngineRows::new(&mut scene);
        let lanes = Lanes::new(&mut scene, draws_states);
        Self {
            counters: CounterRows::new(engine.group_id()),
            pipes: PipeRows::default(),
            activity: ActivityRows::new(stream.span.clone(), capture.curve_points),
            api: if stream.index == 0 { Some(ApiRows::default()) } else { None },
            scene,
            engine,
            lanes,
        }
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

    #[inline(always)]
    fn instruction(&mut self, lane: &mut Lane, executed: &Executed) {
        self.lanes.instruction(&mut self.scene, lane, executed);
    }

    #[inline(always)]
    fn stretch(&mut self, lane: &mut Lane, stretch: &Stretch) {
        if stretch.activity.cause() == WaveCause::StartUp {
            lane.start_up(&mut self.scene, &stretch.span);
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
        let has_rows = match event.kind {
            EventKind::Counters(_) => true,
            EventKind::Api(_) => self.api.is_some(),
            _ => false,
        };
        if has_rows && scene.shows(event.time) && !scene.stream.event_window.contains(&event.time) {
            self.engine.leave_out(scene, event.time);
        }
        match &event.kind {
            EventKind::Counters(sample) => self.counters.sample(scene, event.time, sample),
            EventKind::OtherSimd(op) => self.pipes.other_simd(scene, event.time, op),
            EventKind::Api(marker) => {
                if let Some(api) = &mut self.api {
                    api.marker(scene, event.time, marker);
                }
            }
            _ => self.engine.event(scene, event),
        }
    }

    #[inline]
    fn flush(&mut self) -> Result<()> {
        if self.scene.canvas.track_count() > limits::TRACKS {
            return Err(Error::input(&self.scene.stream.path, InputProblem::TooManyTracks { limit: limits::TRACKS }));
        }
        Ok(self.scene.canvas.catch_up()?)
    }

    fn finish(&mut self, _: &Listing) -> Result<()> {
        let scene = &mut self.scene;
        self.counters.finish(scene);
        self.engine.finish(scene);
        self.activity.draw(scene);
        if let Some(api) = self.api.take() {
            api.finish(scene);
        }
        Ok(scene.canvas.finish()?)
    }
}
