//! The changes that AMD makes to a wave's times once its instructions are known. They are conventions, not
//! measurements, and leave [`Instruction::issued`] alone.

use std::collections::VecDeque;
use std::ops::Range;

use super::op::Retiming;
use crate::model::{Category, Cycles, Instruction, State, StateSpan};

/// What happens at a record.
#[derive(Clone, Copy)]
pub(super) enum Change {
    Retime(Retiming),
    /// The barrier wait at this step came before it and left no record.
    Insert(u32),
}

pub(super) struct Retimer {
    begin: Cycles,
    /// The end of the last record handed on.
    previous_end: Option<Cycles>,
    /// The stretches of inserted waits that the timeline does not show yet.
    waits: VecDeque<Range<Cycles>>,
    /// States in which a wait may still be inserted.
    states: Vec<StateSpan>,
}

impl Retimer {
    const MOST_HELD_STATES: usize = 4096;

    pub fn new(begin: Cycles) -> Self {
        Self { begin, previous_end: None, waits: VecDeque::new(), states: Vec::new() }
    }

    /// Changes `records`, which `later` ones follow, and gives the states that are settled.
    pub fn apply(
        &mut self,
        records: &mut Vec<Instruction>,
        later: &[Instruction],
        changes: &[(usize, Change)],
        states: Vec<StateSpan>,
        wave_end: Option<Cycles>,
    ) -> Vec<StateSpan> {
        let mut inserted = Vec::new();
        for &(index, change) in changes {
            let previous_end = index.checked_sub(1).map(|previous| records[previous].end()).or(self.previous_end);
            let next_start = records.get(index + 1).or(later.first()).map(|next| next.start).or(wave_end);
            let record = &mut records[index];
            match (change, previous_end) {
                (Change::Retime(Retiming::ScaledMatrix), _) => {
                    add_scale_load(record, previous_end.unwrap_or(self.begin), next_start.unwrap_or(Cycles::MAX));
                }
                (Change::Retime(Retiming::WideMove), _) => {
                    record.duration = record.duration.max(record.stall + Cycles(2))
                }
                (Change::Insert(site), Some(previous_end)) => {
                    inserted.push((index, self.silent_wait(site, previous_end, record)))
                }
                (Change::Insert(_), None) => {}
            }
        }
        self.previous_end = records.last().map(Instruction::end).or(self.previous_end);
        let settled =
            if wave_end.is_some() { Cycles::MAX } else { records.last().map_or(Cycles(0), |last| last.start) };
        insert_all(records, &inserted);
        self.settle(states, settled)
    }

    fn silent_wait(&mut self, site: u32, previous_end: Cycles, next: &mut Instruction) -> Instruction {
        if previous_end == next.start && next.duration > Cycles(1) {
            next.start += Cycles(1);
            next.duration = next.duration - Cycles(1);
        }
        let start = previous_end.min(next.start);
        self.waits.extend((start < next.start).then_some(start..next.start));
        Instruction { site, issued: next.start, ..Instruction::new(Category::Immed, start, start, next.start - start) }
    }

    /// Hands on the states that end by `time`, with the waits spliced in that one of them covers.
    fn settle(&mut self, mut states: Vec<StateSpan>, time: Cycles) -> Vec<StateSpan> {
        states.splice(..0, self.states.drain(..));
        let surplus = states.len().saturating_sub(Self::MOST_HELD_STATES);
        let count = states.partition_point(|span| span.end <= time).max(surplus);
        self.states.extend(states.drain(count..));
        if self.waits.is_empty() {
            return states;
        }
        for mut span in std::mem::take(&mut states) {
            while let Some(wait) = self.waits.pop_front_if(|wait| wait.start < span.end) {
                if span.start <= wait.start && wait.end <= span.end {
                    states.push(StateSpan { end: wait.start, ..span });
                    states.push(StateSpan { state: State::Wait, start: wait.start, end: wait.end });
                    span.start = wait.end;
                }
            }
            states.push(span);
        }
        states
    }
}

/// A scaled matrix instruction first loads its scales, which the trace does not show.
fn add_scale_load(record: &mut Instruction, previous_end: Cycles, next_start: Cycles) {
    const TICK: Cycles = Cycles(4);
    let end = record.end();
    let room = if record.start > previous_end {
        record.start = record.start - TICK;
        record.duration += TICK;
        end < next_start
    } else {
        end + TICK <= next_start
    };
    if room {
        record.duration += TICK;
    }
}

fn insert_all(records: &mut Vec<Instruction>, inserted: &[(usize, Instruction)]) {
    let mut end = records.len();
    records.extend(inserted.iter().map(|&(_, record)| record));
    for (before, &(index, record)) in inserted.iter().enumerate().rev() {
        records.copy_within(index..end, index + before + 1);
        records[index + before] = record;
        end = index;
    }
}
