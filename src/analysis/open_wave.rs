//! Runs the analyses that need only one wave: its waits, turns and loops.
//!
//! Each goes through a whole part of the wave in a short loop of its own, and they share a note on each record. That
//! makes a report about a tenth quicker than one loop for all.

use std::sync::Arc;

use super::executions::RecordsLeft;
use super::handover::Handover;
use super::loops::LoopTracker;
use super::notes::{Note, Notes};
use super::observer::Observer;
use super::stretches::Stretches;
use super::turns::{Booked, TurnTracker};
use super::waits::WaitTracker;
use crate::code::Listing;
use crate::model::{Instruction, StateSpan, Wave};

pub(super) struct OpenWave<O: Observer> {
    /// What the observer keeps for the wave.
    observed: O::Wave,
    records_seen: u64,
    loops: LoopTracker,
    waits: WaitTracker,
    turns: TurnTracker,
}

impl<O: Observer> OpenWave<O> {
    pub fn begin(wave: &Wave, observer: &mut O) -> Self {
        Self {
            observed: observer.begin_wave(wave),
            records_seen: 0,
            loops: LoopTracker::default(),
            waits: WaitTracker::default(),
            turns: TurnTracker::new(wave),
        }
    }

    /// `notes` is only lent for its memory.
    pub fn take_records(
        &mut self,
        wave: &Wave,
        records: &[Instruction],
        listing: &Listing,
        notes: &mut Notes,
        observer: &mut O,
    ) -> Handover {
        let mut handover = self.begin_part(wave, records, listing, observer);
        self.annotate(records, listing, notes);
        self.turns.book_records(records, &notes.by_record, listing);
        self.pass_on_turns(listing, observer, &mut handover);
        handover.pipes.add_work(records, &notes.by_record, observer);
        self.pass_on_records(RecordsLeft::new(records, self.records_seen, notes), listing, observer);
        self.records_seen += records.len() as u64;
        handover.visits = self.loops.take_visits();
        handover
    }

    pub fn take_states(&mut self, states: &[StateSpan], observer: &mut O) {
        observer.states(&mut self.observed, states);
    }

    pub fn end(mut self, wave: &Wave, listing: &Listing, observer: &mut O) -> Handover {
        // Under a window, the lead-in may be all that the wave has.
        let mut handover = self.begin_part(wave, &[], listing, observer);
        self.turns.finish(wave);
        self.pass_on_turns(listing, observer, &mut handover);
        handover.is_last = true;

        if wave.outlives_window || !wave.complete {
            self.loops.cut_short();
        }
        self.loops.step(None, wave.span().end, listing, observer, &mut self.observed);
        handover.visits = self.loops.take_visits();
        observer.end_wave(self.observed, wave);
        handover
    }

    fn begin_part(&mut self, wave: &Wave, records: &[Instruction], listing: &Listing, observer: &mut O) -> Handover {
        let mut handover = Handover::default();
        if !self.turns.has_begun()
            && let Some(first) = wave.lead_in.records.first().or(records.first())
        {
            handover.pipes.begin_wave(listing.site(first).is_some_and(|site| site.function_has_matrix()));
            self.take_lead_in(wave, listing, observer, &mut handover);
        }
        handover
    }

    /// Records from before the window are not passed on, but the last one's turn may reach into it.
    fn take_lead_in(&mut self, wave: &Wave, listing: &Listing, observer: &mut O, handover: &mut Handover) {
        let Some((under_way, earlier)) = wave.lead_in.records.split_last() else { return };
        let site = listing.site(under_way);
        let arrives = site.is_some_and(|site| site.arrives_at_barrier());
        handover.skipped_meetings = Some(wave.lead_in.barriers.saturating_sub(arrives.into()));
        self.loops.enter_midway(site, wave.begin, listing, observer, &mut self.observed);
        let mut notes = Notes::default();
        self.annotate(&wave.lead_in.records, listing, &mut notes);
        self.turns.book_records(&[*under_way], &notes.by_record[earlier.len()..], listing);
        self.waits.disown_outstanding();
    }

    /// Fills `notes` for the wave's next records.
    fn annotate(&mut self, records: &[Instruction], listing: &Listing, notes: &mut Notes) {
        notes.clear();
        let (waits, holdups, first_number) = (&mut self.waits, &mut notes.holdups, self.records_seen);
        notes.by_record.extend(listing.with_sites(records).enumerate().map(move |(index, (record, site))| {
            let mut note = Note::of(record, site);
            waits.step(record, first_number + index as u64, site, &mut note, holdups);
            note
        }));
    }

    /// Hands what has been booked to all that need it.
    fn pass_on_turns(&mut self, listing: &Listing, observer: &mut O, handover: &mut Handover) {
        let Booked { start, stretches, arrivals, .. } = self.turns.take_booked();
        observer.stretches(&mut self.observed, Stretches { start, queued: &stretches, listing });
        handover.stretches = Arc::new(stretches);
        handover.arrivals = arrivals;
    }

    /// Cuts the records where a pass through a loop may begin or end.
    fn pass_on_records<'a>(&mut self, mut rest: RecordsLeft<'a>, listing: &'a Listing, observer: &mut O) {
        while let Some((first, later)) = rest.records().split_first() {
            let site = listing.site(first);
            self.loops.step(site, first.start, listing, observer, &mut self.observed);
            let run = rest.cut_off(1 + self.loops.uneventful_records(later), site);
            observer.instructions(&mut self.observed, run);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{Executed, WaitKind, WaveCause};
    use crate::code::ListingBuilder;
    use crate::model::{Category, Chip, Cycles, Place, WaveId};

    impl Observer for Vec<WaveCause> {
        type Wave = ();

        fn begin_wave(&mut self, _: &Wave) {}

        fn instruction(&mut self, _: &mut (), executed: &Executed) {
            self.push(executed.cause);
        }
    }

    #[test]
    fn a_wait_before_the_window_retires_only_what_it_is_for() {
        let listing = ListingBuilder::new(Chip::named("gfx1200").unwrap())
            .function("kernel", 0)
            .instruction(0, "flat_load_b32 v0, v[0:1]")
            .instruction(12, "ds_load_b32 v2, v3")
            .instruction(20, "s_wait_loadcnt 0x0")
            .instruction(24, "s_wait_dscnt 0x0")
            .build();
        let categories = [Category::Flat, Category::Lds, Category::Immed, Category::Immed];
        let record = |number: usize| {
            let time = Cycles(10 * number as u64);
            listing.site_at(number).unwrap().attach(Instruction::new(categories[number], time, time, Cycles(1)))
        };
        let mut wave = Wave::new(WaveId(0), Place::default(), Cycles(25)..Cycles(40));
        wave.lead_in.records = (0..3).map(record).collect();
        let mut causes = Vec::new();
        let mut open = OpenWave::begin(&wave, &mut causes);
        open.take_records(&wave, &[record(3)], &listing, &mut Notes::default(), &mut causes);
        assert_eq!(causes, [WaveCause::Wait(WaitKind::Lds)]);
    }
}
