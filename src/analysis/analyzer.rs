//! Runs all analyses over one stream.

use rustc_hash::FxHashMap;

use super::leg::Leg;
use super::loops::LoopTracker;
use super::observations::{Executed, Stretch};
use super::observer::Observer;
use super::pipes::{QueuedStretch, SimdPipes, unit_of};
use super::residents::Residents;
use super::turns::{TurnReceiver, TurnTracker, plain_cause};
use super::waits::WaitTracker;
use super::workgroups::WorkgroupTracker;
use crate::Result;
use crate::code::Listing;
use crate::model::{Cycles, Event, Instruction, StateSpan, Wave, WaveId};

/// Runs the analyses over one stream and tells an [`Observer`].
///
/// It is a [`StreamSink`](crate::StreamSink), so a sink can name it as its [`Stream`](crate::TraceSink::Stream).
pub struct Analyzer<O: Observer> {
    observer: O,
    waves: FxHashMap<WaveId, OpenWave<O::Wave>>,
    simds: FxHashMap<SimdKey, SimdPipes>,
    workgroups: WorkgroupTracker,
    residents: Residents,
    /// The stretches of the current batch, on their way to their SIMD.
    stretches: Vec<QueuedStretch>,
}

struct OpenWave<T> {
    /// What the observer keeps for the wave.
    observed: T,
    records_seen: u64,
    loops: LoopTracker,
    waits: WaitTracker,
    turns: TurnTracker,
    /// There is none if the wave's workgroup is unknown.
    leg: Option<Leg>,
}

/// Hands the turns of one wave to all that need them.
struct TurnDispatcher<'a, O: Observer> {
    wave: &'a Wave,
    observer: &'a mut O,
    observed: &'a mut O::Wave,
    workgroups: &'a mut WorkgroupTracker,
    leg: &'a mut Option<Leg>,
    stretches: &'a mut Vec<QueuedStretch>,
}

impl<O: Observer> TurnReceiver for TurnDispatcher<'_, O> {
    #[inline(always)]
    fn stretch(&mut self, stretch: Stretch) {
        self.observer.stretch(self.observed, &stretch);
        if let Some(leg) = self.leg {
            leg.add(&stretch);
        }
        self.stretches.push(QueuedStretch { end: stretch.span.end, activity: stretch.activity });
    }

    fn arrival(&mut self, site: usize, time: Cycles) {
        if let Some(leg) = self.leg {
            self.workgroups.arrive(self.wave, site, time, leg);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct SimdKey {
    cu: u8,
    simd: u8,
}

impl SimdKey {
    fn of(wave: &Wave) -> Self {
        let place = wave.occupant.place;
        Self { cu: place.cu, simd: place.simd }
    }
}

impl<O: Observer> Analyzer<O> {
    /// Starts on a stream.
    pub fn new(observer: O) -> Self {
        Self {
            observer,
            waves: FxHashMap::default(),
            simds: FxHashMap::default(),
            workgroups: WorkgroupTracker::default(),
            residents: Residents::default(),
            stretches: Vec::new(),
        }
    }

    /// The observer, once the stream is done.
    pub fn into_observer(self) -> O {
        self.observer
    }

    /// The observer, for a sink that tells it more than the analyses do.
    pub fn observer_mut(&mut self) -> &mut O {
        &mut self.observer
    }
}

/// The methods of `StreamSink`, which belongs to a later layer and forwards to these.
impl<O: Observer> Analyzer<O> {
    pub(crate) fn on_begin_wave(&mut self, wave: &Wave) {
        let open = OpenWave {
            observed: self.observer.begin_wave(wave),
            records_seen: 0,
            loops: LoopTracker::default(),
            waits: WaitTracker::default(),
            turns: TurnTracker::new(wave),
            leg: self.workgroups.join(wave),
        };
        self.waves.insert(wave.id, open);
    }

    pub(crate) fn on_instructions(&mut self, wave: &Wave, records: &[Instruction], listing: &Listing) -> Result<()> {
        self.take_records(wave, records, false, listing);
        self.workgroups.report(wave, listing, &mut self.observer);
        self.observer.flush()
    }

    fn take_records(&mut self, wave: &Wave, records: &[Instruction], wave_ends: bool, listing: &Listing) {
        let Some(open) = self.waves.get_mut(&wave.id) else { return };
        let simd = self.simds.entry(SimdKey::of(wave)).or_default();
        let mut turns = TurnDispatcher {
            wave,
            observer: &mut self.observer,
            observed: &mut open.observed,
            workgroups: &mut self.workgroups,
            leg: &mut open.leg,
            stretches: &mut self.stretches,
        };
        if !open.turns.has_begun() {
            let Some(first) = wave.lead_in.records.first().or(records.first()) else { return };
            simd.add_wave(wave, listing.site(first).is_some_and(|site| site.function_has_matrix()));
            // Records from before the window are not passed on, but the last one's turn may reach into it.
            if let Some((under_way, earlier)) = wave.lead_in.records.split_last() {
                for record in earlier {
                    open.waits.step(&mut executed(record, 0, listing));
                }
                let mut executed = executed(under_way, 0, listing);
                let arrives = executed.site.is_some_and(|site| site.arrives_at_barrier());
                turns.workgroups.skip_meetings(wave, wave.lead_in.barriers.saturating_sub(arrives.into()));
                open.loops.enter_midway(executed.site, wave.begin, listing, turns.observer, turns.observed);
                open.waits.step(&mut executed);
                open.turns.step(&executed, &mut turns);
                open.waits.disown_outstanding();
            }
        }
        for record in records {
            let mut executed = executed(record, open.records_seen, listing);
            open.records_seen += 1;
            open.waits.step(&mut executed);
            open.turns.step(&executed, &mut turns);
            open.loops.step(executed.site, record.start, listing, turns.observer, turns.observed);
            simd.add_work(&executed);
            turns.observer.instruction(turns.observed, &executed);
        }
        if wave_ends {
            open.turns.finish(wave, &mut turns);
        }
        simd.add_stretches(wave.id, &self.stretches, wave_ends);
        self.stretches.clear();
    }

    pub(crate) fn on_states(&mut self, wave: &Wave, states: &[StateSpan]) -> Result<()> {
        if let Some(open) = self.waves.get_mut(&wave.id) {
            self.observer.states(&mut open.observed, states);
        }
        self.observer.flush()
    }

    pub(crate) fn on_end_wave(&mut self, wave: &Wave, listing: &Listing) -> Result<()> {
        self.take_records(wave, &[], true, listing);
        let Some(mut open) = self.waves.remove(&wave.id) else { return Ok(()) };
        if wave.outlives_window || !wave.complete {
            open.loops.cut_short();
        }
        open.loops.step(None, wave.span().end, listing, &mut self.observer, &mut open.observed);
        if let Some(leg) = open.leg {
            self.workgroups.leave(wave, leg, listing, &mut self.observer);
        }
        self.observer.end_wave(open.observed, wave);
        self.observer.flush()
    }

    pub(crate) fn on_watermark(&mut self, cu: u8, simd: u8, time: Cycles, listing: &Listing) {
        if let Some(pipes) = self.simds.get_mut(&SimdKey { cu, simd }) {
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
        simds.sort_by_key(|&(key, _)| key);
        for (_, pipes) in simds {
            pipes.finish(listing, &mut self.observer);
        }
        self.residents.finish(&mut self.observer);
        self.observer.finish(listing)
    }
}

/// A record, with all that can be told without the records before it.
#[inline(always)]
fn executed<'a>(record: &'a Instruction, number: u64, listing: &'a Listing) -> Executed<'a> {
    let site = listing.site(record);
    Executed {
        record,
        number,
        site,
        is_awaitable: false,
        waited_for: &[],
        blocked_by: None,
        likeliest: None,
        cause: plain_cause(record.category, site.map_or(record.class(), |site| site.class())),
        unit: unit_of(record, site),
    }
}
