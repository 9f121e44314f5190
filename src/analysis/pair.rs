//! Lets two observers watch one stream.

use std::ops::Range;

use super::executions::Executions;
use super::observations::{
    Barrier, CriticalLeg, Executed, Exposure, Iteration, LoopVisit, PipeDetail, PipeEvent, ShaderMarker,
};
use super::observer::Observer;
use super::stretches::Stretches;
use crate::Result;
use crate::code::Listing;
use crate::model::{Cycles, Event, Occupant, Place, StateSpan, Wave, WaveShard};

impl<A: Observer, B: Observer> Observer for (A, B) {
    type Wave = (A::Wave, B::Wave);

    fn begin_wave(&mut self, wave: &Wave) -> Self::Wave {
        (self.0.begin_wave(wave), self.1.begin_wave(wave))
    }

    fn begin_iteration(&mut self, wave: &mut Self::Wave, iteration: &Iteration) {
        self.0.begin_iteration(&mut wave.0, iteration);
        self.1.begin_iteration(&mut wave.1, iteration);
    }

    fn instruction(&mut self, wave: &mut Self::Wave, executed: &Executed) {
        self.0.instruction(&mut wave.0, executed);
        self.1.instruction(&mut wave.1, executed);
    }

    fn instructions(&mut self, wave: &mut Self::Wave, executions: Executions) {
        self.0.instructions(&mut wave.0, executions);
        self.1.instructions(&mut wave.1, executions);
    }

    fn stretches(&mut self, wave: &mut Self::Wave, stretches: Stretches) {
        self.0.stretches(&mut wave.0, stretches);
        self.1.stretches(&mut wave.1, stretches);
    }

    fn end_iteration(&mut self, wave: &mut Self::Wave, iteration: &Iteration, end: Cycles, leaves: bool) {
        self.0.end_iteration(&mut wave.0, iteration, end, leaves);
        self.1.end_iteration(&mut wave.1, iteration, end, leaves);
    }

    fn states(&mut self, wave: &mut Self::Wave, states: &[StateSpan]) {
        self.0.states(&mut wave.0, states);
        self.1.states(&mut wave.1, states);
    }

    fn end_wave(&mut self, state: Self::Wave, wave: &Wave) {
        self.0.end_wave(state.0, wave);
        self.1.end_wave(state.1, wave);
    }

    #[inline(always)]
    fn pipe(&mut self, event: &PipeEvent) {
        self.0.pipe(event);
        self.1.pipe(event);
    }

    #[inline(always)]
    fn exposure(&mut self, exposure: &Exposure) {
        self.0.exposure(exposure);
        self.1.exposure(exposure);
    }

    #[inline(always)]
    fn pipe_detail(&self, span: &Range<Cycles>) -> PipeDetail {
        self.0.pipe_detail(span).max(self.1.pipe_detail(span))
    }

    fn loop_visit(&mut self, visit: &LoopVisit) {
        self.0.loop_visit(visit);
        self.1.loop_visit(visit);
    }

    fn critical_leg(&mut self, leg: &CriticalLeg) {
        self.0.critical_leg(leg);
        self.1.critical_leg(leg);
    }

    fn barrier(&mut self, barrier: &Barrier) {
        self.0.barrier(barrier);
        self.1.barrier(barrier);
    }

    fn arrive(&mut self, occupant: &Occupant, time: Cycles) {
        self.0.arrive(occupant, time);
        self.1.arrive(occupant, time);
    }

    fn marker(&mut self, place: Place, marker: ShaderMarker, time: Cycles) {
        self.0.marker(place, marker, time);
        self.1.marker(place, marker, time);
    }

    fn leave(&mut self, occupant: &Occupant, time: Cycles, complete: bool) {
        self.0.leave(occupant, time, complete);
        self.1.leave(occupant, time, complete);
    }

    fn event(&mut self, event: &Event) {
        self.0.event(event);
        self.1.event(event);
    }

    fn split_off(&mut self, shard: WaveShard) -> Option<Self> {
        let first = self.0.split_off(shard)?;
        let Some(second) = self.1.split_off(shard) else {
            self.0.merge_back(first, &Listing::default());
            return None;
        };
        Some((first, second))
    }

    fn merge_back(&mut self, shard: Self, listing: &Listing) {
        self.0.merge_back(shard.0, listing);
        self.1.merge_back(shard.1, listing);
    }

    fn flush(&mut self) -> Result<()> {
        self.0.flush()?;
        self.1.flush()
    }

    fn finish(&mut self, listing: &Listing) -> Result<()> {
        self.0.finish(listing)?;
        self.1.finish(listing)
    }
}
