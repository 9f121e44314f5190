//! Why the matrix unit is idle.

use std::ops::Range;

use crate::model::Cycles;

/// Why a SIMD's matrix unit had nothing to do. Of its resident waves, the one nearest to issuing is blamed; the
/// causes are listed in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum IdleCause {
    /// A wave was issuing other instructions, or was between two.
    OtherWork,
    /// A wave was ready, but its instruction was not accepted.
    Stalled,
    /// A wave was waiting for the LDS.
    Lds,
    /// A wave was waiting for vector or scalar memory.
    GlobalMemory,
    /// All waves were at a barrier.
    Barrier,
    /// No wave was resident.
    NoWave,
}

impl IdleCause {
    pub(crate) const ALL: [Self; 6] =
        [Self::OtherWork, Self::Stalled, Self::Lds, Self::GlobalMemory, Self::Barrier, Self::NoWave];

    /// The name of its slices.
    pub fn name(self) -> &'static str {
        [
            "doing other work",
            "stalled at issue",
            "waiting for LDS",
            "waiting for global memory",
            "at a barrier",
            "no wave resident",
        ][self as usize]
    }

    /// Its key in the report.
    pub fn key(self) -> &'static str {
        ["other_work", "stalled", "lds", "global_memory", "barrier", "no_wave"][self as usize]
    }
}

type Stretch = (IdleCause, Range<Cycles>);

/// Cuts a gap into slices. A long run of one cause gets its own; short runs next to each other share one, which is
/// named after the cause with the most cycles in it.
#[derive(Default)]
pub(super) struct Gap {
    run: Option<Stretch>,
    pooled: Option<Range<Cycles>>,
    pooled_cycles: [Cycles; IdleCause::ALL.len()],
    /// Held back, since the next slice may have the same cause.
    last: Option<Stretch>,
}

impl Gap {
    const LONG_RUN: Cycles = Cycles(32);

    /// `span` follows on from the one before.
    #[inline]
    pub fn extend(&mut self, cause: IdleCause, span: Range<Cycles>, emit: &mut impl FnMut(Stretch)) {
        match &mut self.run {
            Some((current, run)) if *current == cause => run.end = span.end,
            _ => {
                self.end_run(emit);
                self.run = Some((cause, span));
            }
        }
    }

    fn end_run(&mut self, emit: &mut impl FnMut(Stretch)) {
        let Some((cause, run)) = self.run.take() else { return };
        if run.end - run.start >= Self::LONG_RUN {
            self.end_pool(emit);
            self.add_slice((cause, run), emit);
        } else {
            self.pooled_cycles[cause as usize] += run.end - run.start;
            self.pooled.get_or_insert(run.clone()).end = run.end;
        }
    }

    fn end_pool(&mut self, emit: &mut impl FnMut(Stretch)) {
        let Some(span) = self.pooled.take() else { return };
        let cycles = std::mem::take(&mut self.pooled_cycles);
        let cause =
            IdleCause::ALL.into_iter().max_by_key(|&cause| cycles[cause as usize]).unwrap_or(IdleCause::OtherWork);
        self.add_slice((cause, span), emit);
    }

    fn add_slice(&mut self, (cause, span): Stretch, emit: &mut impl FnMut(Stretch)) {
        match &mut self.last {
            Some((same, last)) if *same == cause => last.end = span.end,
            _ => self.last.replace((cause, span)).into_iter().for_each(emit),
        }
    }

    pub fn close(&mut self, emit: &mut impl FnMut(Stretch)) {
        self.end_run(emit);
        self.end_pool(emit);
        self.last.take().into_iter().for_each(emit);
    }
}

#[cfg(test)]
mod tests {
    use super::IdleCause::*;
    use super::*;

    #[test]
    fn short_runs_share_a_slice_and_long_ones_have_their_own() {
        let (mut gap, mut slices) = (Gap::default(), Vec::new());
        let mut emit = |(cause, span): Stretch| slices.push((cause, span.start.0, span.end.0));
        for (cause, start, end) in [
            (OtherWork, 0, 4),
            (Stalled, 4, 24),
            (OtherWork, 24, 28),
            (Lds, 28, 90),
            (Lds, 90, 100),
            (Barrier, 100, 104),
        ] {
            gap.extend(cause, Cycles(start)..Cycles(end), &mut emit);
        }
        gap.close(&mut emit);
        assert_eq!(slices, [(Stalled, 0, 28), (Lds, 28, 100), (Barrier, 100, 104)]);
    }
}
