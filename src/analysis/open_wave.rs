//! Runs the analyses that need only one wave: its waits, turns and loops.

use super::handover::{BarrierArrival, Handover};
use super::leg::Leg;
use super::loops::LoopTracker;
use super::observations::{Executed, Stretch};
use super::observer::Observer;
use super::pipes::unit_of;
use super::turns::{TurnReceiver, TurnTracker, plain_cause};
use super::waits::WaitTracker;
use crate::code::{Listing, Site};
use crate::model::{Cycles, Instruction, StateSpan, Wave};

pub(super) struct OpenWave<O: Observer> {
    /// What the observer keeps for the wave.
    observed: O::Wave,
    records_seen: u64,
    loops: LoopTracker,
    waits: WaitTracker,
    turns: TurnTracker,
    /// There is none if the wave's workgroup is unknown.
    leg: Option<Leg>,
}

/// Hands the turns of one wave to all that need them.
struct TurnDispatcher<'a, O: Observer> {
    observer: &'a mut O,
    observed: &'a mut O::Wave,
    leg: &'a mut Option<Leg>,
    handover: &'a mut Handover,
    /// How many of the handover's stretches the legs have had. They take many at once, which is quicker.
    stretches_in_legs: usize,
}

impl<'a, O: Observer> TurnDispatcher<'a, O> {
    fn new(
        observer: &'a mut O,
        observed: &'a mut O::Wave,
        leg: &'a mut Option<Leg>,
        handover: &'a mut Handover,
    ) -> Self {
        Self { observer, observed, leg, stretches_in_legs: handover.pipes.stretches().len(), handover }
    }

    fn extend_leg(&mut self) {
        let stretches = self.handover.pipes.stretches();
        if let Some(leg) = self.leg {
            leg.extend(&stretches[self.stretches_in_legs..]);
        }
        self.stretches_in_legs = stretches.len();
    }
}

impl<O: Observer> TurnReceiver for TurnDispatcher<'_, O> {
    #[inline(always)]
    fn stretch(&mut self, stretch: Stretch) {
        self.observer.stretch(self.observed, &stretch);
        self.handover.pipes.add_stretch(&stretch);
    }

    fn arrival(&mut self, site: usize, time: Cycles) {
        self.extend_leg();
        if let Some(leg) = self.leg {
            let leg = std::mem::replace(leg, Leg::starting_at(time));
            self.handover.arrivals.push(BarrierArrival { site, time, leg });
        }
    }
}

impl<O: Observer> OpenWave<O> {
    pub fn begin(wave: &Wave, observer: &mut O) -> Self {
        Self {
            observed: observer.begin_wave(wave),
            records_seen: 0,
            loops: LoopTracker::default(),
            waits: WaitTracker::default(),
            turns: TurnTracker::new(wave),
            leg: wave.occupant.workgroup.map(|_| Leg::starting_at(wave.begin)),
        }
    }

    pub fn take_records(
        &mut self,
        wave: &Wave,
        records: &[Instruction],
        listing: &Listing,
        observer: &mut O,
    ) -> Handover {
        let mut handover = Handover::default();
        handover.pipes.make_room(records.len());
        if !self.turns.has_begun()
            && let Some(first) = wave.lead_in.records.first().or(records.first())
        {
            handover.pipes.begin_wave(listing.site(first).is_some_and(|site| site.function_has_matrix()));
            self.take_lead_in(wave, listing, observer, &mut handover);
        }
        let mut turns = TurnDispatcher::new(observer, &mut self.observed, &mut self.leg, &mut handover);
        for (number, (record, site)) in (self.records_seen..).zip(listing.with_sites(records)) {
            let mut executed = executed(record, number, site);
            self.waits.step(&mut executed);
            self.turns.step(&executed, &mut turns);
            self.loops.step(executed.site, record.start, listing, turns.observer, turns.observed);
            turns.handover.pipes.add_work(&executed, turns.observer);
            turns.observer.instruction(turns.observed, &executed);
        }
        turns.extend_leg();
        self.records_seen += records.len() as u64;
        handover.visits = self.loops.take_visits();
        handover
    }

    /// Records from before the window are not passed on, but the last one's turn may reach into it.
    fn take_lead_in(&mut self, wave: &Wave, listing: &Listing, observer: &mut O, handover: &mut Handover) {
        let Some((under_way, earlier)) = wave.lead_in.records.split_last() else { return };
        for record in earlier {
            self.waits.step(&mut executed(record, 0, listing.site(record)));
        }
        let mut executed = executed(under_way, 0, listing.site(under_way));
        let arrives = executed.site.is_some_and(|site| site.arrives_at_barrier());
        handover.skipped_meetings = Some(wave.lead_in.barriers.saturating_sub(arrives.into()));
        self.loops.enter_midway(executed.site, wave.begin, listing, observer, &mut self.observed);
        self.waits.step(&mut executed);
        let mut turns = TurnDispatcher::new(observer, &mut self.observed, &mut self.leg, handover);
        self.turns.step(&executed, &mut turns);
        turns.extend_leg();
        self.waits.disown_outstanding();
    }

    pub fn take_states(&mut self, states: &[StateSpan], observer: &mut O) {
        observer.states(&mut self.observed, states);
    }

    pub fn end(mut self, wave: &Wave, listing: &Listing, observer: &mut O) -> Handover {
        // Under a window, the lead-in may be all that the wave has.
        let mut handover = self.take_records(wave, &[], listing, observer);
        let mut turns = TurnDispatcher::new(observer, &mut self.observed, &mut self.leg, &mut handover);
        self.turns.finish(wave, &mut turns);
        turns.extend_leg();
        handover.pipes.end_wave();
        handover.last_leg = self.leg;

        if wave.outlives_window || !wave.complete {
            self.loops.cut_short();
        }
        self.loops.step(None, wave.span().end, listing, observer, &mut self.observed);
        handover.visits.extend(self.loops.take_visits());
        observer.end_wave(self.observed, wave);
        handover
    }
}

/// A record, with all that can be told without the records before it.
#[inline(always)]
fn executed<'a>(record: &'a Instruction, number: u64, site: Option<Site<'a>>) -> Executed<'a> {
    Executed {
        record,
        number,
        site,
        is_awaitable: false,
        waited_for: &[],
        blocked_by: None,
        likeliest: None,
        cause: plain_cause(record.category, site.map_or_else(|| record.class(), |site| site.class())),
        unit: unit_of(record, site),
    }
}
