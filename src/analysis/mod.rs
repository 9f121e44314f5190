//! Waits, loops, pipes, barriers and shader markers, worked out in one pass and in bounded memory.
//!
//! Implement [`Observer`] and wrap it in an [`Analyzer`], which is a [`StreamSink`](crate::StreamSink).
//! docs/analysis.md states the rules. All but the markers need code objects.

mod barriers;
mod loops;
mod matrix_idle;
mod pipes;
mod profile;
mod residents;
mod waits;

use rustc_hash::FxHashMap;

pub use barriers::Barrier;
pub use loops::Iteration;
pub use matrix_idle::IdleCause;
pub use pipes::{Pipe, PipeEvent, PipeEventKind};
pub(crate) use profile::{Distribution, Grouping, Profile, Profiler, Profiles, SimdUse, merge_tables};
pub use residents::ShaderMarker;
pub use waits::Dependency;

use crate::Result;
use crate::code::{Listing, Site};
use crate::model::{Cycles, Event, Instruction, Occupant, Place, StateSpan, Wave, WaveId};

/// A record with what the analyses know of it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Executed<'a> {
    /// The record.
    pub record: &'a Instruction,
    /// Its number within the wave.
    pub number: u64,
    /// Its instruction, if that is known.
    pub site: Option<Site<'a>>,
    /// Whether a later wait can depend on it.
    pub is_awaitable: bool,
    /// For a wait, the memory instructions that it retired, oldest first.
    pub waited_for: &'a [Dependency],
    /// For a wait or a barrier, what held the wave.
    pub blocked_by: Option<IdleCause>,
}

/// Receives one stream's records together with the findings about them.
#[allow(unused_variables)]
pub trait Observer: Send {
    /// What the observer keeps for each open traced wave.
    type Wave: Send;

    /// A traced wave begins.
    fn begin_wave(&mut self, wave: &Wave) -> Self::Wave;
    /// A pass through a loop begins. It is reported before its first instruction, outer loops first.
    fn begin_iteration(&mut self, wave: &mut Self::Wave, iteration: &Iteration) {}
    /// The wave's next record.
    fn instruction(&mut self, wave: &mut Self::Wave, executed: &Executed) {}
    /// The innermost open pass ends. `leaves` says whether it was the last of its run.
    fn end_iteration(&mut self, wave: &mut Self::Wave, iteration: &Iteration, end: Cycles, leaves: bool) {}
    /// The wave's next states.
    fn states(&mut self, wave: &mut Self::Wave, states: &[StateSpan]) {}
    /// A traced wave ends.
    fn end_wave(&mut self, state: Self::Wave, wave: &Wave) {}

    /// Something is settled about a SIMD's pipes. Events of one pipe come in order of time.
    fn pipe(&mut self, event: &PipeEvent) {}
    /// All traced waves of a workgroup have reached a barrier.
    fn barrier(&mut self, barrier: &Barrier) {}

    /// Any wave takes a slot. Unlike the raw events, these calls are paired and never overlap at one place.
    fn arrive(&mut self, occupant: &Occupant, time: Cycles) {}
    /// The wave at `place` sends a marker. Regions nest, and are closed before the wave leaves.
    fn marker(&mut self, place: Place, marker: ShaderMarker, time: Cycles) {}
    /// The wave leaves its slot. It is not `complete` if the stream lacks its end.
    fn leave(&mut self, occupant: &Occupant, time: Cycles, complete: bool) {}
    /// Every raw event.
    fn event(&mut self, event: &Event) {}

    /// Called between batches: the place to write output, and to stop the run with an error.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
    /// The stream is done.
    fn finish(&mut self, listing: &Listing) -> Result<()> {
        Ok(())
    }
}

struct OpenWave<T> {
    observed: T,
    records: u64,
    loops: loops::LoopTracker,
    waits: waits::WaitTracker,
    pipes: pipes::WavePipes,
}

/// Runs the analyses over one stream and tells an [`Observer`].
pub struct Analyzer<O: Observer> {
    observer: O,
    waves: FxHashMap<WaveId, OpenWave<O::Wave>>,
    simds: FxHashMap<(u8, u8), pipes::SimdPipes>,
    barriers: barriers::BarrierTracker,
    residents: residents::Residents,
}

impl<O: Observer> Analyzer<O> {
    /// Starts on a stream.
    pub fn new(observer: O) -> Self {
        let (waves, simds, barriers, residents) = Default::default();
        Self { observer, waves, simds, barriers, residents }
    }

    /// The observer, once the stream is done.
    pub fn into_observer(self) -> O {
        self.observer
    }

    pub(crate) fn on_begin(&mut self, wave: &Wave) {
        let (loops, waits) = Default::default();
        let observed = self.observer.begin_wave(wave);
        self.waves.insert(wave.id, OpenWave { observed, records: 0, loops, waits, pipes: pipes::WavePipes::new(wave) });
        self.barriers.join(wave);
    }

    pub(crate) fn on_instructions(&mut self, wave: &Wave, records: &[Instruction], listing: &Listing) -> Result<()> {
        let Some(open) = self.waves.get_mut(&wave.id) else { return Ok(()) };
        let place = wave.occupant.place;
        let simd = self.simds.entry((place.cu, place.simd)).or_default();
        open.pipes.announce(simd, wave, records.first().and_then(|record| listing.site(record)));
        for record in records {
            let site = listing.site(record);
            let mut executed =
                Executed { record, number: open.records, site, is_awaitable: false, waited_for: &[], blocked_by: None };
            open.records += 1;
            open.loops.step(site, record.start, listing, &mut self.observer, &mut open.observed);
            if let Some(site) = site {
                open.waits.step(&mut executed, site, listing);
                open.pipes.step(simd, &executed, site);
                if executed.blocked_by == Some(IdleCause::Barrier) {
                    self.barriers.arrive(wave, site, record.start);
                }
            }
            self.observer.instruction(&mut open.observed, &executed);
        }
        self.barriers.report(wave, listing, &mut self.observer);
        self.observer.flush()
    }

    pub(crate) fn on_states(&mut self, wave: &Wave, states: &[StateSpan]) -> Result<()> {
        if let Some(open) = self.waves.get_mut(&wave.id) {
            self.observer.states(&mut open.observed, states);
        }
        self.observer.flush()
    }

    pub(crate) fn on_end(&mut self, wave: &Wave, listing: &Listing) -> Result<()> {
        let Some(mut open) = self.waves.remove(&wave.id) else { return Ok(()) };
        let (place, end) = (wave.occupant.place, wave.span().end);
        open.loops.step(None, end, listing, &mut self.observer, &mut open.observed);
        open.pipes.leave(self.simds.entry((place.cu, place.simd)).or_default(), wave);
        self.barriers.leave(wave, listing, &mut self.observer);
        self.observer.end_wave(open.observed, wave);
        self.observer.flush()
    }

    pub(crate) fn on_watermark(&mut self, cu: u8, simd: u8, time: Cycles, listing: &Listing) {
        if let Some(pipes) = self.simds.get_mut(&(cu, simd)) {
            pipes.advance(time, listing, &mut self.observer);
        }
    }

    pub(crate) fn on_event(&mut self, event: &Event) -> Result<()> {
        self.residents.event(event, &mut self.observer);
        self.observer.event(event);
        self.observer.flush()
    }

    pub(crate) fn on_finish(&mut self, listing: &Listing) -> Result<()> {
        let mut simds: Vec<_> = self.simds.drain().collect();
        simds.sort_by_key(|&(place, _)| place);
        for (_, pipes) in simds {
            pipes.finish(listing, &mut self.observer);
        }
        self.residents.finish(&mut self.observer);
        self.observer.finish(listing)
    }
}
