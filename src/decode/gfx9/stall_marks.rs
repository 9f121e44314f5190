//! The times at which a wave's stalls began, until records claim them.

use std::collections::VecDeque;
use std::hint::select_unpredictable;

use crate::model::Cycles;

/// A queue of times. Real waves have one at most, so the oldest is kept apart and handled without branches.
pub(super) struct StallMarks {
    oldest: Cycles,
    later: VecDeque<Cycles>,
}

impl StallMarks {
    /// Stands for no mark. It is later than any time.
    const NONE: Cycles = Cycles::MAX;
    const MOST_LATER: usize = 32;

    pub fn new() -> Self {
        Self { oldest: Self::NONE, later: VecDeque::new() }
    }

    #[inline(always)]
    pub fn push(&mut self, time: Cycles) {
        if self.oldest == Self::NONE {
            self.oldest = time;
        } else if self.later.len() < Self::MOST_LATER {
            self.later.push_back(time);
        }
    }

    /// Uses up the marks before `time`, and gives the last of them. If there was none, the result is not before `time`.
    #[inline(always)]
    pub fn claim_before(&mut self, time: Cycles) -> Cycles {
        let mut claimed = self.oldest;
        self.oldest = select_unpredictable(claimed < time, Self::NONE, claimed);
        // The test that is nearly always false comes first.
        while !self.later.is_empty()
            && self.oldest == Self::NONE
            && let Some(next) = self.later.pop_front()
        {
            if next < time {
                claimed = next;
            } else {
                self.oldest = next;
            }
        }
        claimed
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.oldest == Self::NONE
    }

    pub fn newest(&self) -> Option<Cycles> {
        let newest = self.later.back().copied().unwrap_or(self.oldest);
        (newest != Self::NONE).then_some(newest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks(times: impl IntoIterator<Item = u64>) -> StallMarks {
        let mut marks = StallMarks::new();
        for time in times {
            marks.push(Cycles(time));
        }
        marks
    }

    #[test]
    fn a_claim_uses_up_only_the_earlier_marks() {
        let mut marks = marks([10, 20, 30, 40]);
        assert!(marks.claim_before(Cycles(10)) >= Cycles(10));
        assert_eq!(marks.claim_before(Cycles(30)), Cycles(20));
        assert_eq!(marks.claim_before(Cycles(31)), Cycles(30));
        assert_eq!(marks.newest(), Some(Cycles(40)));
        assert_eq!(marks.claim_before(Cycles(99)), Cycles(40));
        assert_eq!(marks.newest(), None);
    }

    #[test]
    fn marks_that_nothing_claims_do_not_pile_up() {
        assert_eq!(marks(1..1000).newest(), Some(Cycles(33)));
    }
}
