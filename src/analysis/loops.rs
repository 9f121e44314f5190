//! Cuts a wave into passes through the loops of its kernel, and of the functions that it calls.

use std::ops::Range;

use super::handover::Visit;
use super::observations::Iteration;
use super::observer::Observer;
use crate::code::{Listing, Loop, Site};
use crate::model::{Cycles, Instruction};

/// Of loops or calls that are nested deeper than this, only some are followed.
const DEEPEST: usize = 32;

#[derive(Default)]
pub(super) struct LoopTracker {
    /// The functions that the wave is in, its kernel first. Time in one also belongs to the passes of its callers.
    calls: Vec<Call>,
    /// The passes that the wave is in, outermost first.
    open: Vec<OpenPass>,
    /// The site indices at which it can go on without any pass beginning or ending.
    uneventful: Range<usize>,
    /// The visits that have ended, and have not been taken.
    visits: Vec<Visit>,
}

#[derive(Clone, Copy)]
struct Call {
    /// The index of the function's first instruction.
    function: usize,
    /// How many of the open passes are its callers'.
    callers_passes: usize,
}

struct OpenPass {
    /// The index of the loop's head.
    head: usize,
    /// The index of the instruction whose record begins the next pass.
    first_recorded: usize,
    number: u64,
    start: Cycles,
    is_partial: bool,
    /// The time from the start of this visit's first whole pass to the end of its latest.
    whole_passes: Option<Range<Cycles>>,
}

impl LoopTracker {
    /// The wave is at `site` from `time` on. Without a site, it is outside all loops.
    #[inline]
    pub fn step<O: Observer>(
        &mut self,
        site: Option<Site>,
        time: Cycles,
        listing: &Listing,
        observer: &mut O,
        wave: &mut O::Wave,
    ) {
        match site {
            Some(site) if self.uneventful.contains(&site.index()) => {}
            Some(site) => self.change_pass(site.index(), time, listing, observer, wave),
            None if self.calls.is_empty() => {}
            None => self.leave_all(time, listing, observer, wave),
        }
    }

    /// For how many of the wave's next records [`Self::step`] would do nothing.
    #[inline]
    pub fn uneventful_records(&self, next: &[Instruction]) -> usize {
        if self.calls.is_empty() {
            return next.iter().take_while(|record| !record.has_address()).count();
        }
        next.iter().take_while(|record| self.uneventful.contains(&(record.site as usize))).count()
    }

    fn leave_all<O: Observer>(&mut self, time: Cycles, listing: &Listing, observer: &mut O, wave: &mut O::Wave) {
        self.leave_loops(0, time, listing, observer, wave);
        self.calls.clear();
        self.uneventful = 0..0;
    }

    fn change_pass<O: Observer>(
        &mut self,
        index: usize,
        time: Cycles,
        listing: &Listing,
        observer: &mut O,
        wave: &mut O::Wave,
    ) {
        let Some(site) = listing.site_at(index) else { return };
        if self.calls.last().is_none_or(|call| call.function != site.function_start()) {
            self.call_or_return(site.function_start(), time, listing, observer, wave);
        }
        self.move_to(site, time, listing, observer, wave);

        self.uneventful = site.run_in_same_loop();
        match self.open.last().map(|pass| pass.first_recorded) {
            Some(repeat) if repeat <= index => self.uneventful.start = self.uneventful.start.max(repeat + 1),
            Some(repeat) => self.uneventful.end = self.uneventful.end.min(repeat),
            None => {}
        }
    }

    /// A window opens at `time`, while the wave is at `site`.
    pub fn enter_midway<O: Observer>(
        &mut self,
        site: Option<Site>,
        time: Cycles,
        listing: &Listing,
        observer: &mut O,
        wave: &mut O::Wave,
    ) {
        self.step(site, time, listing, observer, wave);
        self.cut_short();
    }

    pub fn take_visits(&mut self) -> Vec<Visit> {
        std::mem::take(&mut self.visits)
    }

    /// A window, or the end of the stream, leaves out some of the passes that are open.
    pub fn cut_short(&mut self) {
        for pass in &mut self.open {
            pass.is_partial = true;
        }
    }

    /// The wave goes on in another function. If it is in that one already, this is taken for a return.
    #[cold]
    fn call_or_return<O: Observer>(
        &mut self,
        function: usize,
        time: Cycles,
        listing: &Listing,
        observer: &mut O,
        wave: &mut O::Wave,
    ) {
        let caller = self.calls.iter().position(|call| call.function == function);
        // Jumps from function to function never return, so at the limit each takes the place of the one before.
        let calls_kept = caller.map_or(DEEPEST - 1, |position| position + 1);
        if let Some(first_left) = self.calls.get(calls_kept) {
            self.leave_loops(first_left.callers_passes, time, listing, observer, wave);
            self.calls.truncate(calls_kept);
        }
        if caller.is_none() {
            self.calls.push(Call { function, callers_passes: self.open.len() });
        }
    }

    /// Ends the passes that `site` lies outside of, and begins those that it enters or repeats.
    fn move_to<O: Observer>(
        &mut self,
        site: Site,
        time: Cycles,
        listing: &Listing,
        observer: &mut O,
        wave: &mut O::Wave,
    ) {
        let loops = loops_around(site);
        let callers_passes = self.calls.last().map_or(0, |call| call.callers_passes);
        let own_passes = self.open[callers_passes..].iter();
        let still_inside =
            own_passes.zip(&loops).take_while(|(pass, around)| pass.head == around.head().index()).count();
        self.leave_loops(callers_passes + still_inside, time, listing, observer, wave);

        if let Some(pass) = self.open[callers_passes..].last_mut()
            && pass.first_recorded == site.index()
        {
            let repeated = loops[still_inside - 1];
            let depth = callers_passes + still_inside - 1;
            observer.end_iteration(wave, &pass.iteration(repeated, depth), time, false);
            pass.end(time);
            pass.number += 1;
            pass.start = time;
            pass.is_partial = false;
            observer.begin_iteration(wave, &pass.iteration(repeated, depth));
        }

        for &entered in &loops[still_inside..] {
            let head = entered.head().index();
            let first_recorded = entered.first_recorded();
            let pass = OpenPass { head, first_recorded, number: 0, start: time, is_partial: false, whole_passes: None };
            observer.begin_iteration(wave, &pass.iteration(entered, self.open.len()));
            self.open.push(pass);
        }
    }

    /// Ends all passes but the outermost `kept`.
    #[inline]
    fn leave_loops<O: Observer>(
        &mut self,
        kept: usize,
        time: Cycles,
        listing: &Listing,
        observer: &mut O,
        wave: &mut O::Wave,
    ) {
        while self.open.len() > kept
            && let Some(mut pass) = self.open.pop()
        {
            if let Some(left) = listing.site_at(pass.head).and_then(|head| head.innermost_loop()) {
                observer.end_iteration(wave, &pass.iteration(left, self.open.len()), time, true);
            }
            pass.end(time);
            self.visits.extend(pass.whole_passes.map(|span| Visit { head: pass.head, span }));
        }
    }
}

/// The loops that hold `site`, outermost first.
fn loops_around(site: Site) -> Vec<Loop> {
    let mut loops: Vec<_> = std::iter::successors(site.innermost_loop(), Loop::parent).take(DEEPEST).collect();
    loops.reverse();
    loops
}

impl OpenPass {
    fn end(&mut self, time: Cycles) {
        if !self.is_partial {
            let span = self.whole_passes.get_or_insert(self.start..self.start);
            span.end = span.end.max(time);
        }
    }

    fn iteration<'a>(&self, of: Loop<'a>, depth: usize) -> Iteration<'a> {
        Iteration { of, number: self.number, depth, start: self.start, is_partial: self.is_partial }
    }
}
