//! What a wave has done since its latest barrier, in case it turns out to be the one that holds up its workgroup.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::observations::Activity;
use super::stretches::QueuedStretch;
use crate::model::Cycles;

/// A leg that has this many entries more than it had when it was last summed up is summed up again.
const GROWTH: usize = 1 << 12;

#[derive(Default)]
pub(super) struct Leg {
    span: Range<Cycles>,
    /// Once they are summed up, only their lengths are true. They stay in the order in which they first occurred.
    stretches: Vec<QueuedStretch>,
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
        self.stretches.len()
    }

    /// Adds the stretches that follow on from its end.
    pub fn extend(&mut self, stretches: &[QueuedStretch]) {
        self.stretches.extend_from_slice(stretches);
        self.span.end = stretches.last().map_or(self.span.end, |last| last.end);
        if self.stretches.len() > 2 * self.summed_up_length + GROWTH {
            self.sum_up();
        }
    }

    /// What it did from `time` on. What lies before is mostly its wait at the barrier with which it begins.
    pub fn activities_from(&self, time: Cycles) -> Vec<(Activity, Cycles)> {
        let mut start = self.span.start.max(time);
        let with_length = |stretch: &QueuedStretch| {
            let length = stretch.end - start;
            start = start.max(stretch.end);
            (stretch.activity, length)
        };
        self.stretches.iter().map(with_length).collect()
    }

    /// Leaves one entry for each activity, so that a long leg takes no more memory than a short one.
    #[cold]
    fn sum_up(&mut self) {
        let mut positions = FxHashMap::default();
        let mut sums: Vec<(Activity, Cycles)> = Vec::new();
        for (activity, cycles) in self.activities_from(self.span.start) {
            let position = *positions.entry(activity).or_insert_with(|| {
                sums.push((activity, Cycles(0)));
                sums.len() - 1
            });
            sums[position].1 += cycles;
        }
        self.stretches.clear();
        let mut end = self.span.start;
        for (activity, cycles) in sums {
            end += cycles;
            self.stretches.push(QueuedStretch { end, activity });
        }
        self.summed_up_length = self.stretches.len();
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
