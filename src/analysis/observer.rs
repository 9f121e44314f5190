//! The trait through which the analyses report.

use std::ops::Range;

use super::executions::Executions;
use super::observations::{
    Barrier, CriticalLeg, Executed, Exposure, Iteration, LoopVisit, PipeDetail, PipeEvent, ShaderMarker,
};
use super::stretches::Stretches;
use crate::Result;
use crate::code::Listing;
use crate::model::{Cycles, Event, Occupant, Place, StateSpan, Wave, WaveShard};

/// Receives one stream's records together with what the analyses know of them.
///
/// A pair of observers is one too, and tells both of them everything.
#[allow(unused_variables)]
pub trait Observer: Send {
    /// What the observer keeps for each open traced wave.
    type Wave: Send;

    /// A traced wave begins.
    fn begin_wave(&mut self, wave: &Wave) -> Self::Wave;
    /// A pass through a loop begins. It is reported before its first instruction, outer loops first.
    fn begin_iteration(&mut self, wave: &mut Self::Wave, iteration: &Iteration) {}
    /// Takes the wave's next record.
    fn instruction(&mut self, wave: &mut Self::Wave, executed: &Executed) {}
    /// Takes the wave's next records, among which no pass begins or ends. By default, each goes to
    /// [`Self::instruction`]. An observer that can skip them all, or has to look something up first, is quicker here.
    fn instructions(&mut self, wave: &mut Self::Wave, executions: Executions) {
        for executed in executions.iter() {
            self.instruction(wave, &executed);
        }
    }
    /// Takes the next stretches of the wave's life. They may come before or after the records of their time, but the
    /// start-up comes before all records.
    fn stretches(&mut self, wave: &mut Self::Wave, stretches: Stretches) {}
    /// The innermost open pass ends. `leaves` says whether it was the last before the wave left the loop.
    fn end_iteration(&mut self, wave: &mut Self::Wave, iteration: &Iteration, end: Cycles, leaves: bool) {}
    /// Takes the wave's next states.
    fn states(&mut self, wave: &mut Self::Wave, states: &[StateSpan]) {}
    /// A traced wave ends.
    fn end_wave(&mut self, state: Self::Wave, wave: &Wave) {}

    /// Something is settled about a SIMD's pipes. Events of one pipe come in order of time.
    fn pipe(&mut self, event: &PipeEvent) {}
    /// What it wants to know of the pipes during any part of this span. It may be told more.
    fn pipe_detail(&self, span: &Range<Cycles>) -> PipeDetail {
        PipeDetail::Blame
    }
    /// A SIMD's matrix or vector unit was idle.
    fn exposure(&mut self, exposure: &Exposure) {}
    /// A wave has left a loop in which it made a whole pass. The visits of all waves come in about the order of time.
    fn loop_visit(&mut self, visit: &LoopVisit) {}
    /// One more leg of a workgroup's critical path is known.
    fn critical_leg(&mut self, leg: &CriticalLeg) {}
    /// All traced waves of a workgroup have reached a barrier.
    fn barrier(&mut self, barrier: &Barrier) {}

    /// Any wave takes a slot. Unlike the raw events, these calls are paired and never overlap at one place.
    fn arrive(&mut self, occupant: &Occupant, time: Cycles) {}
    /// The wave at `place` sends a marker. Regions nest, and are closed before the wave leaves.
    fn marker(&mut self, place: Place, marker: ShaderMarker, time: Cycles) {}
    /// The wave leaves its slot. It is not `complete` if the stream lacks its end.
    fn leave(&mut self, occupant: &Occupant, time: Cycles, complete: bool) {}
    /// Takes every raw event.
    fn event(&mut self, event: &Event) {}

    /// Makes an observer for one [`WaveShard`] of the stream, so that other threads can help. By default
    /// there is none.
    ///
    /// That one gets in this one's place all calls that have a [`Self::Wave`], and the pipes and exposures of SIMDs that
    /// are wholly its own. It is flushed, but not finished.
    fn split_off(&mut self, shard: WaveShard) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }
    /// Takes a shard's observer back, before this one is finished.
    fn merge_back(&mut self, shard: Self, listing: &Listing)
    where
        Self: Sized,
    {
    }

    /// This is called between batches. It is the place to write output, and to stop the run with an error.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
    /// The stream is done.
    fn finish(&mut self, listing: &Listing) -> Result<()> {
        Ok(())
    }
}
