//! Plays a SIMD's work through in order of time, and tells the observer what each unit did and why it did not.

use std::ops::Range;

use super::gap::{Gap, IdleSlice};
use super::unit::{Density, Unit};
use super::waves::{Resident, ResidentWaves};
use crate::analysis::keys::{IdleCause, Pipe};
use crate::analysis::observations::{Activity, Exposure, PipeDetail, PipeEvent, PipeEventKind};
use crate::analysis::observer::Observer;
use crate::code::Listing;
use crate::model::{Cycles, Occupant, WaveId};

/// The wave to whose dispatch the SIMD's time is booked.
struct Owner {
    id: WaveId,
    occupant: Occupant,
    since: Cycles,
    /// Whether gaps on the matrix pipe are given a cause.
    explains_gaps: bool,
}

impl Owner {
    fn new(wave: &Resident, since: Cycles) -> Self {
        Self { id: wave.id, occupant: wave.occupant.clone(), since, explains_gaps: wave.uses_matrix }
    }

    #[inline]
    fn report(&self, span: Range<Cycles>, kind: PipeEventKind, observer: &mut impl Observer) {
        observer.pipe(&PipeEvent { owner: &self.occupant, owner_id: self.id, span, kind, blamed: None });
    }

    fn report_idle(&self, slice: IdleSlice, listing: &Listing, observer: &mut impl Observer) {
        let blamed = slice.blame.map(|blame| (blame.cause(), blame.site().and_then(|site| listing.site_at(site))));
        let kind = PipeEventKind::MatrixIdle(slice.cause);
        observer.pipe(&PipeEvent { owner: &self.occupant, owner_id: self.id, span: slice.span, kind, blamed });
    }
}

#[derive(Default)]
pub(super) struct Sweep {
    pub waves: ResidentWaves,
    owner: Option<Owner>,
    /// Idle time is accounted for up to here. While no wave is resident, this stays at the end of the last.
    now: Cycles,
    /// Whether the observer wants more than exposures of the work that is being played.
    wants_slices: bool,
    gap: Gap,
    units: [Unit; Pipe::ALL.len()],
    /// This counts the slices of all pipes but the matrix one.
    density: Density,
}

impl Sweep {
    /// The next work, and the time that it fills, lies within `span`.
    pub fn look_ahead(&mut self, span: Range<Cycles>, listing: &Listing, observer: &mut impl Observer) {
        let from_now = span.start.min(self.now)..span.end.max(self.now);
        self.wants_slices = observer.pipe_detail(&from_now) > PipeDetail::Exposures;
        if let Some(owner) = self.owner.as_ref().filter(|_| !self.wants_slices) {
            self.gap.close(&mut |slice| owner.report_idle(slice, listing, observer));
        }
    }

    /// A wave starts. If it is of another dispatch than the owner, it becomes the owner.
    pub fn arrive(&mut self, wave: Resident, time: Cycles, listing: &Listing, observer: &mut impl Observer) {
        self.catch_up(time, listing, observer);
        if self.owner.as_ref().is_some_and(|owner| wave.has_dispatch_of(&owner.occupant)) {
            self.account(None, time, listing, observer);
        } else {
            self.hand_over(Owner::new(&wave, time), listing, observer);
        }
        self.waves.add(wave);
    }

    /// The time between two dispatches belongs to neither.
    #[cold]
    fn hand_over(&mut self, heir: Owner, listing: &Listing, observer: &mut impl Observer) {
        self.close(listing, observer);
        self.now = self.now.max(heir.since);
        self.waves.hand_over_to(&heir.occupant);
        self.owner = Some(Owner { since: self.now, ..heir });
    }

    /// An instruction gives a unit work. All that starts earlier has been played.
    #[inline(always)]
    pub fn work(
        &mut self,
        pipe: Pipe,
        span: Range<Cycles>,
        site: Option<usize>,
        listing: &Listing,
        observer: &mut impl Observer,
    ) {
        // If the owner's waves have ended, the work is that of another dispatch.
        if matches!(pipe, Pipe::Matrix | Pipe::Vector) || self.waves.has_strangers() {
            self.advance(span.start, listing, observer);
        }
        match pipe {
            Pipe::Matrix => self.matrix_work(span, site, listing, observer),
            _ if self.wants_slices => self.other_work(pipe, span, site, listing, observer),
            _ => self.units[pipe as usize].stay_busy_until(span.end),
        }
    }

    /// A matrix instruction would run during `span` if the unit were free. An empty span has an unknown length.
    #[inline(never)]
    fn matrix_work(
        &mut self,
        span: Range<Cycles>,
        site: Option<usize>,
        listing: &Listing,
        observer: &mut impl Observer,
    ) {
        let unit = &self.units[Pipe::Matrix as usize];
        let start = span.start.max(unit.busy_until).max(self.now);
        let mnemonic = |site: Option<usize>| Some(listing.site_at(site?)?.mnemonic());
        let continues = unit.open.as_ref().filter(|slice| slice.span.end == start);
        if continues.is_none_or(|slice| mnemonic(slice.first_site) != mnemonic(site)) {
            self.end_slice(Pipe::Matrix, listing, observer);
        }

        let Some(owner) = &mut self.owner else { return };
        self.gap.close(&mut |slice| owner.report_idle(slice, listing, observer));
        if !span.is_empty() {
            self.units[Pipe::Matrix as usize].add(start..start + (span.end - span.start), site);
        } else if let Some(instruction) = site.and_then(|site| listing.site_at(site)) {
            owner.explains_gaps = false;
            owner.report(start..start, PipeEventKind::Unmodelled(instruction), observer);
        }
    }

    /// An instruction issues during `span`. What overlaps the unit's earlier work is not counted twice.
    #[inline(always)]
    fn other_work(
        &mut self,
        pipe: Pipe,
        span: Range<Cycles>,
        site: Option<usize>,
        listing: &Listing,
        observer: &mut impl Observer,
    ) {
        let unit = &mut self.units[pipe as usize];
        let own = span.start.max(unit.busy_until)..span.end.max(unit.busy_until);
        let joins = unit.absorbs(span.start, self.density.is_crowded());
        // A window can end all waves before their last records issue.
        let is_too_late = || !joins && !self.waves.last_beyond(span.start);
        if observer.pipe_detail(&own) == PipeDetail::Exposures || is_too_late() {
            return unit.stay_busy_until(own.end);
        }
        if !joins {
            self.end_slice(pipe, listing, observer);
        }
        self.density.count_instruction(!joins);
        self.units[pipe as usize].add(own, site);
    }

    /// All work that starts before `time` has been played.
    pub fn catch_up(&mut self, time: Cycles, listing: &Listing, observer: &mut impl Observer) {
        self.advance(time, listing, observer);
        self.waves.forget_before(self.now);
    }

    /// Reports all that is still open, and ends the owner's time.
    pub fn close(&mut self, listing: &Listing, observer: &mut impl Observer) {
        // Only the matrix unit has a queue, and so can have reported work that lies ahead.
        let end = self.now.max(self.units[Pipe::Matrix as usize].reported_until);
        self.account(None, end, listing, observer);
        for &pipe in Pipe::ALL {
            self.units[pipe as usize].stop_at(end);
            self.end_slice(pipe, listing, observer);
        }
        if let Some(owner) = self.owner.take() {
            self.gap.close(&mut |slice| owner.report_idle(slice, listing, observer));
            owner.report(owner.since..end, PipeEventKind::Analysed, observer);
        }
    }

    /// Accounts for the time before `time`, as far as any wave is resident.
    #[inline(always)]
    fn advance(&mut self, time: Cycles, listing: &Listing, observer: &mut impl Observer) {
        while self.now < time
            && let Some(nearest) = self.waves.nearest(self.now)
        {
            if nearest.is_owners {
                self.account(Some(nearest.blame), nearest.until.min(time), listing, observer);
            } else {
                self.account_for_stranger(nearest.blame, nearest.until.min(time), listing, observer);
            }
        }
    }

    /// The wave that is nearest to issuing is of another dispatch than the owner, whose waves may all have ended.
    #[cold]
    fn account_for_stranger(&mut self, blame: Activity, end: Cycles, listing: &Listing, observer: &mut impl Observer) {
        match self.waves.heir(self.now).map(|heir| Owner::new(heir, self.now)) {
            Some(heir) => self.hand_over(heir, listing, observer),
            None => self.account(Some(Activity::new(blame.code(), None)), end, listing, observer),
        }
    }

    /// Books the time from now to `end`, in which no new work starts on the matrix or the vector unit.
    #[inline(always)]
    fn account(&mut self, blame: Option<Activity>, end: Cycles, listing: &Listing, observer: &mut impl Observer) {
        let idle_from = |pipe: Pipe| self.now.max(self.units[pipe as usize].busy_until);
        let matrix_idle = idle_from(Pipe::Matrix)..end;
        let vector_idle = end - idle_from(Pipe::Vector);
        self.now = self.now.max(end);
        let Some(owner) = &self.owner else { return };
        let exposure = Exposure {
            owner: &owner.occupant,
            owner_id: owner.id,
            blame,
            matrix_idle: matrix_idle.end - matrix_idle.start,
            vector_idle,
        };
        if exposure.matrix_idle > Cycles(0) || vector_idle > Cycles(0) {
            observer.exposure(&exposure);
        }
        if self.wants_slices && !matrix_idle.is_empty() {
            self.extend_gap(blame, matrix_idle, listing, observer);
        }
    }

    #[inline(always)]
    fn extend_gap(
        &mut self,
        blame: Option<Activity>,
        matrix_idle: Range<Cycles>,
        listing: &Listing,
        observer: &mut impl Observer,
    ) {
        if self.units[Pipe::Matrix as usize].open.is_some() {
            self.end_slice(Pipe::Matrix, listing, observer);
        }
        let Some(owner) = self.owner.as_ref().filter(|owner| owner.explains_gaps) else { return };
        let detail = observer.pipe_detail(&matrix_idle);
        let mut report = |slice| owner.report_idle(slice, listing, observer);
        if detail == PipeDetail::Exposures {
            self.gap.close(&mut report);
        } else {
            let cause = blame.map_or(IdleCause::NoWave, |blame| blame.code().idle_cause());
            self.gap.extend(cause, blame.filter(|_| detail == PipeDetail::Blame), matrix_idle, &mut report);
        }
    }

    fn end_slice(&mut self, pipe: Pipe, listing: &Listing, observer: &mut impl Observer) {
        let unit = &mut self.units[pipe as usize];
        let (Some(slice), Some(owner)) = (unit.open.take(), &self.owner) else { return };
        unit.reported_until = slice.span.end;
        let (instructions, cycles) = (slice.instructions, slice.cycles);
        let kind = match slice.first_site.and_then(|site| listing.site_at(site)) {
            Some(first) => PipeEventKind::Busy { pipe, first, instructions, cycles },
            None => PipeEventKind::BusyWithoutCode { pipe, instructions, cycles },
        };
        owner.report(slice.span, kind, observer);
    }
}
