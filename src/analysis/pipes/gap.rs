//! Cuts a gap on the matrix pipe into slices.
//!
//! A long run of one cause gets a slice of its own. Short runs next to each other are pooled into one, which
//! is named after the cause with the most cycles in it. Within its cause, a slice blames what took the most cycles.

use std::ops::Range;

use crate::analysis::keys::IdleCause;
use crate::analysis::observations::Activity;
use crate::model::Cycles;

const LONG_RUN: Cycles = Cycles(32);

pub(super) struct IdleSlice {
    pub cause: IdleCause,
    pub span: Range<Cycles>,
    /// There is none if no wave was resident, or none was given.
    pub blame: Option<Activity>,
}

/// What was blamed for the cycles of a piece, with one entry for each cause of wave time.
#[derive(Default)]
struct Suspects(Vec<Suspect>);

#[derive(Clone, Copy)]
struct Suspect {
    /// The instruction is the one that was blamed for the longest time at once.
    blame: Activity,
    longest: Cycles,
    total: Cycles,
}

impl Suspects {
    #[inline]
    fn add(&mut self, new: Suspect) {
        let Some(known) = self.0.iter_mut().find(|known| known.blame.code() == new.blame.code()) else {
            return self.0.push(new);
        };
        known.total += new.total;
        if new.longest > known.longest {
            known.blame = new.blame;
            known.longest = new.longest;
        }
    }

    #[inline(always)]
    fn take_from(&mut self, other: &mut Self) {
        if other.0.is_empty() {
            return;
        }
        for suspect in other.0.drain(..) {
            self.add(suspect);
        }
    }

    fn chief(&self, cause: IdleCause) -> Option<Activity> {
        let with_cause = self.0.iter().filter(|suspect| suspect.blame.code().idle_cause() == cause);
        with_cause.max_by_key(|suspect| suspect.total).map(|suspect| suspect.blame)
    }
}

#[derive(Default)]
pub(super) struct Gap {
    /// The time since the cause last changed.
    run: Option<(IdleCause, Range<Cycles>)>,
    run_suspects: Suspects,
    /// The short runs before that.
    pool: Option<Range<Cycles>>,
    pooled_cycles: [Cycles; IdleCause::ALL.len()],
    pool_suspects: Suspects,
    /// The slice before those is held back, since the next may have the same cause.
    held: Option<(IdleCause, Range<Cycles>)>,
    held_suspects: Suspects,
}

impl Gap {
    /// Adds `span`, which follows on from the one before.
    #[inline(always)]
    pub fn extend(
        &mut self,
        cause: IdleCause,
        blame: Option<Activity>,
        span: Range<Cycles>,
        emit: &mut impl FnMut(IdleSlice),
    ) {
        let length = span.end - span.start;
        match &mut self.run {
            Some((same, run)) if *same == cause => run.end = span.end,
            _ => {
                self.end_run(emit);
                self.run = Some((cause, span));
            }
        }
        if let Some(blame) = blame {
            self.run_suspects.add(Suspect { blame, longest: length, total: length });
        }
    }

    #[inline]
    pub fn close(&mut self, emit: &mut impl FnMut(IdleSlice)) {
        if self.run.is_some() {
            self.end_run(emit);
            self.end_pool(emit);
            self.end_held(emit);
        }
    }

    fn end_run(&mut self, emit: &mut impl FnMut(IdleSlice)) {
        let Some((cause, span)) = self.run.take() else { return };
        let length = span.end - span.start;
        if length >= LONG_RUN {
            self.end_pool(emit);
            self.hold(cause, span, emit);
            self.held_suspects.take_from(&mut self.run_suspects);
            return;
        }
        self.pooled_cycles[cause as usize] += length;
        self.pool_suspects.take_from(&mut self.run_suspects);
        self.pool.get_or_insert(span.clone()).end = span.end;
    }

    fn end_pool(&mut self, emit: &mut impl FnMut(IdleSlice)) {
        let Some(span) = self.pool.take() else { return };
        let cycles = std::mem::take(&mut self.pooled_cycles);
        let largest = IdleCause::ALL.iter().copied().max_by_key(|&cause| cycles[cause as usize]);
        self.hold(largest.unwrap_or(IdleCause::OtherWork), span, emit);
        self.held_suspects.take_from(&mut self.pool_suspects);
    }

    /// Adds `span` to the slice that is held back, or begins another with it.
    fn hold(&mut self, cause: IdleCause, span: Range<Cycles>, emit: &mut impl FnMut(IdleSlice)) {
        match &mut self.held {
            Some((same, held)) if *same == cause => held.end = span.end,
            _ => {
                self.end_held(emit);
                self.held = Some((cause, span));
            }
        }
    }

    fn end_held(&mut self, emit: &mut impl FnMut(IdleSlice)) {
        if let Some((cause, span)) = self.held.take() {
            emit(IdleSlice { cause, span, blame: self.held_suspects.chief(cause) });
            self.held_suspects.0.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::IdleCause::*;
    use super::*;
    use crate::analysis::cause::{CauseCode, WaveCause};
    use crate::analysis::keys::Key;
    use crate::model::Class;

    /// The slices of a gap that starts at 0, in which these were blamed for so long.
    fn cut(runs: impl Iterator<Item = (Activity, u64)>) -> Vec<IdleSlice> {
        let mut slices = Vec::new();
        let mut gap = Gap::default();
        let mut time = 0;
        for (blame, length) in runs {
            gap.extend(blame.code().idle_cause(), Some(blame), Cycles(time)..Cycles(time + length), &mut |slice| {
                slices.push(slice)
            });
            time += length;
        }
        gap.close(&mut |slice| slices.push(slice));
        slices
    }

    fn slices(runs: &[(IdleCause, u64)]) -> Vec<(IdleCause, Range<u64>)> {
        let blame = |idle| {
            let cause = *WaveCause::KEYS.iter().find(|cause| cause.idle_cause() == idle).unwrap();
            Activity::new(CauseCode::of(cause), None)
        };
        let slices = cut(runs.iter().map(|&(cause, length)| (blame(cause), length)));
        slices.iter().map(|slice| (slice.cause, slice.span.start.0..slice.span.end.0)).collect()
    }

    #[test]
    fn a_slice_blames_the_longest_instruction_of_the_cause_with_the_most_cycles() {
        let blame = |cause, site| Activity::new(CauseCode::of(cause), Some(site));
        let (lds, vmem) = (WaveCause::Stall(Class::Lds), WaveCause::Stall(Class::Vmem));
        let runs = [(lds, 25), (WaveCause::Gap, 4), (vmem, 10), (vmem, 20), (WaveCause::Barrier, 40)];
        let slices = cut((0..).zip(runs).map(|(site, (cause, length))| (blame(cause, site), length)));
        let blamed: Vec<_> = slices.iter().map(|slice| slice.blame.unwrap()).collect();
        assert_eq!(blamed, [blame(vmem, 3), blame(WaveCause::Barrier, 4)]);
    }

    #[test]
    fn short_runs_share_a_slice_and_long_ones_have_their_own() {
        assert_eq!(
            slices(&[(OtherWork, 4), (Stalled, 20), (OtherWork, 4), (Lds, 62), (Lds, 10), (Barrier, 4)]),
            [(Stalled, 0..28), (Lds, 28..100), (Barrier, 100..104)]
        );
    }

    #[test]
    fn a_run_is_long_from_32_cycles_on_in_however_many_parts_it_comes() {
        assert_eq!(slices(&[(OtherWork, 4), (Lds, 31)]), [(Lds, 0..35)]);
        assert_eq!(slices(&[(OtherWork, 4), (Lds, 16), (Lds, 16)]), [(OtherWork, 0..4), (Lds, 4..36)]);
    }

    #[test]
    fn a_pool_is_named_by_the_sums_of_its_own_runs() {
        assert_eq!(
            slices(&[(Stalled, 10), (Lds, 15), (Stalled, 10), (Barrier, 40), (Lds, 2), (OtherWork, 3)]),
            [(Stalled, 0..35), (Barrier, 35..75), (OtherWork, 75..80)]
        );
    }

    #[test]
    fn neighbouring_slices_of_one_cause_are_joined() {
        assert_eq!(slices(&[(Lds, 40), (OtherWork, 1), (Lds, 5), (Stalled, 1), (Lds, 40)]), [(Lds, 0..87)]);
    }
}
