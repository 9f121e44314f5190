//! What a wave has done since its latest barrier, in case it turns out to be the one that holds up its workgroup.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::observations::Activity;
use super::pipes::QueuedStretch;
use crate::model::Cycles;

/// A leg that has this many entries more than it had when it was last summed up is summed up again.
const GROWTH: usize = 1 << 12;

#[derive(Default)]
pub(super) struct Leg {
    span: Range<Cycles>,
    /// These are in the order in which they first occurred.
    activities: Vec<(Activity, Cycles)>,
    summed_up_length: usize,
}

impl Leg {
    pub fn starting_at(time: Cycles) -> Self {
        Self { span: time..time, ..Self::default() }
    }

    pub fn end(&self) -> Cycles {
        self.span.end
    }

    pub fn activity_count(&self) -> usize {
        self.activities.len()
    }

    /// Adds the stretches that follow on from its end.
    pub fn extend(&mut self, stretches: &[QueuedStretch]) {
        let mut end = self.span.end;
        self.activities.extend(stretches.iter().map(|stretch| {
            let start = std::mem::replace(&mut end, stretch.end);
            (stretch.activity, stretch.end - start)
        }));
        self.span.end = end;
        if self.activities.len() > 2 * self.summed_up_length + GROWTH {
            self.sum_up();
        }
    }

    /// What it did from `time` on. What lies before is mostly its wait at the barrier with which it begins.
    pub fn activities_from(&mut self, time: Cycles) -> &[(Activity, Cycles)] {
        let mut too_early = time - self.span.start;
        for (_, cycles) in &mut self.activities {
            if too_early == Cycles(0) {
                break;
            }
            let dropped = too_early.min(*cycles);
            *cycles = *cycles - dropped;
            too_early = too_early - dropped;
        }
        &self.activities
    }

    /// Leaves one entry for each activity, so that a long leg takes no more memory than a short one.
    #[cold]
    fn sum_up(&mut self) {
        let mut positions = FxHashMap::default();
        let mut length = 0;
        for index in 0..self.activities.len() {
            let (activity, cycles) = self.activities[index];
            let position = *positions.entry(activity).or_insert(length);
            if position == length {
                self.activities[position] = (activity, cycles);
                length += 1;
            } else {
                self.activities[position].1 += cycles;
            }
        }
        self.activities.truncate(length);
        self.summed_up_length = length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::cause::CauseCode;

    #[test]
    fn a_long_leg_stays_short_and_loses_no_cycle() {
        let mut leg = Leg::starting_at(Cycles(0));
        for step in 0..30_000 {
            let activity = Activity::new(CauseCode::GAP, Some(step as usize % 3));
            leg.extend(&[QueuedStretch { end: Cycles(2 * step + 2), activity }]);
        }
        let turns = leg.activities_from(Cycles(10));
        let total = |site| turns.iter().filter(|turn| turn.0.site() == Some(site)).map(|turn| turn.1.0).sum::<u64>();
        assert_eq!([0, 1, 2].map(total), [19_990, 20_000, 20_000]);
        assert!(turns.len() < 2 * GROWTH);
    }
}
