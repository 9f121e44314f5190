//! The changes that AMD makes to a wave's times once its instructions are known. They are conventions, not
//! measurements, and leave [`Instruction::issued`] alone.

use std::collections::VecDeque;
use std::ops::Range;

use super::op::Retiming;
use crate::model::{Category, Cycles, Instruction, SiteIndex, State, StateSpan};

/// gfx9's four SIMDs issue in turn, and so each once in this many cycles.
const ROUND: Cycles = Cycles(4);

/// What happens at a record.
#[derive(Clone, Copy)]
pub(super) enum Change {
    Retime(Retiming),
    /// This barrier wait came before it, and left no record.
    InsertWait(SiteIndex),
}

#[derive(Clone, Copy)]
pub(super) struct ChangeAt {
    /// The record's index in its part of the wave.
    pub record: usize,
    pub change: Change,
}

pub(super) struct Retimer {
    begin: Cycles,
    /// The end of the last record that was handed on.
    previous_end: Option<Cycles>,
    /// The stretches of inserted waits that the states do not show yet.
    waits: VecDeque<Range<Cycles>>,
    /// The states in which a wait may still be inserted.
    held_states: Vec<StateSpan>,
    /// Without this, no state needs to be held back.
    may_insert_waits: bool,
}

impl Retimer {
    const MOST_HELD_STATES: usize = 4096;

    pub fn new(begin: Cycles, may_insert_waits: bool) -> Self {
        Self { begin, previous_end: None, waits: VecDeque::new(), held_states: Vec::new(), may_insert_waits }
    }

    /// Changes `records`, which `later` ones follow, and gives the states that are settled.
    pub fn apply(
        &mut self,
        records: &mut Vec<Instruction>,
        later: &[Instruction],
        changes: &[ChangeAt],
        states: Vec<StateSpan>,
        wave_end: Option<Cycles>,
    ) -> Vec<StateSpan> {
        let mut inserted = Vec::new();
        for &ChangeAt { record: index, change } in changes {
            let previous_end = records[..index].last().map(Instruction::end).or(self.previous_end);
            let next_start = records.get(index + 1).or(later.first()).map(|next| next.start).or(wave_end);
            let record = &mut records[index];
            match change {
                Change::Retime(Retiming::ScaledMatrix) => {
                    add_scale_load(record, previous_end.unwrap_or(self.begin), next_start.unwrap_or(Cycles::MAX));
                }
                Change::Retime(Retiming::WideMove) => record.duration = record.duration.max(record.stall + Cycles(2)),
                Change::InsertWait(site) => {
                    // AMD inserts nothing before a wave's first record.
                    if let Some(previous_end) = previous_end {
                        inserted.push((index, self.silent_wait(site, previous_end, record)));
                    }
                }
            }
        }
        self.previous_end = records.last().map(Instruction::end).or(self.previous_end);
        let settled_until = match (wave_end, records.last()) {
            (Some(_), _) => Cycles::MAX,
            (None, Some(last)) => last.start,
            (None, None) => Cycles(0),
        };
        insert_all(records, &inserted);
        if self.may_insert_waits { self.settle(states, settled_until) } else { states }
    }

    /// The record of a wait that fills the gap before `next`. Where there is no gap, it takes a cycle from `next`.
    fn silent_wait(&mut self, site: SiteIndex, previous_end: Cycles, next: &mut Instruction) -> Instruction {
        if previous_end == next.start && next.duration > Cycles(1) {
            next.start += Cycles(1);
            next.duration = next.duration - Cycles(1);
        }
        let start = previous_end.min(next.start);
        if start < next.start {
            self.waits.push_back(start..next.start);
        }
        let unstalled = Instruction::new(Category::Immed, start, start, next.start - start);
        Instruction { site: site.0, issued: next.start, ..unstalled }
    }

    /// Hands on the states that end by `time`, with the waits spliced in that one of them covers.
    fn settle(&mut self, mut states: Vec<StateSpan>, time: Cycles) -> Vec<StateSpan> {
        states.splice(..0, self.held_states.drain(..));
        let surplus = states.len().saturating_sub(Self::MOST_HELD_STATES);
        let count = states.partition_point(|span| span.end <= time).max(surplus);
        self.held_states.extend(states.drain(count..));
        if self.waits.is_empty() {
            return states;
        }
        let mut spliced = Vec::with_capacity(states.len());
        for mut span in states {
            while let Some(wait) = self.waits.pop_front_if(|wait| wait.start < span.end) {
                if span.start <= wait.start && wait.end <= span.end {
                    spliced.push(StateSpan { end: wait.start, ..span });
                    span.start = wait.end;
                    spliced.push(StateSpan::new(State::Wait, wait));
                }
            }
            spliced.push(span);
        }
        spliced
    }
}

/// A scaled matrix instruction first loads its scales, which the trace does not show. That takes one round of issue:
/// before the record if there is a gap, and also after it as far as there is room.
fn add_scale_load(record: &mut Instruction, previous_end: Cycles, next_start: Cycles) {
    let end = record.end();
    let has_gap_before = record.start > previous_end;
    if has_gap_before {
        record.start = record.start - ROUND;
        record.duration += ROUND;
    }
    let has_room_after = if has_gap_before { end < next_start } else { end + ROUND <= next_start };
    if has_room_after {
        record.duration += ROUND;
    }
}

/// The time of issue of a scaled matrix instruction whose record [`add_scale_load`] has changed already.
///
/// A record that grew by one round and touches both neighbours may have grown at either end. One that stalled nearly
/// always began where the one before it ended, and so could not move. That is right for 99.8 % of the 63,488 records of
/// three real captures.
pub(super) fn issue_before_scale_load(record: &Instruction, previous_end: Cycles) -> Cycles {
    let growth = record.duration - record.stall - ROUND;
    let was_moved = growth >= ROUND && (record.start > previous_end || growth > ROUND || record.stall == Cycles(0));
    record.start + record.stall + if was_moved { ROUND } else { Cycles(0) }
}

/// Inserts each record before the one that had its index. Working from the back moves every record only once.
fn insert_all(records: &mut Vec<Instruction>, inserted: &[(usize, Instruction)]) {
    let mut unmoved_end = records.len();
    records.extend(inserted.iter().map(|&(_, record)| record));
    for (inserted_before, &(index, record)) in inserted.iter().enumerate().rev() {
        records.copy_within(index..unmoved_end, index + inserted_before + 1);
        records[index + inserted_before] = record;
        unmoved_end = index;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_issue_of_a_scaled_matrix_instruction_is_worked_back() {
        // Each case has the end of the record before, the stall, and the start of the record after.
        let cases =
            [(80, 0, 104), (80, 0, 120), (96, 0, 104), (96, 8, 120), (100, 0, 104), (100, 8, 112), (100, 8, 120)];
        for (previous_end, stall, next_start) in cases {
            let mut record = Instruction::new(Category::Valu, Cycles(100), Cycles(100 + stall), ROUND);
            add_scale_load(&mut record, Cycles(previous_end), Cycles(next_start));
            assert_eq!(issue_before_scale_load(&record, Cycles(previous_end)), record.issued, "{record:?}");
        }
    }
}
