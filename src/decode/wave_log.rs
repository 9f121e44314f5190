//! The records of a traced wave that later tokens may still change.

use std::collections::VecDeque;

use super::Item;
use super::engine::Engine;
use crate::model::{Address, Cycles, Instruction, Occupant, StateSpan, Wave};

/// The address of one of a wave's records, as a token gave it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    /// Counted over the whole wave.
    pub record: u64,
    pub address: Address,
}

/// The next part of a wave.
#[derive(Clone, Default)]
pub(crate) struct Records {
    pub instructions: Vec<Instruction>,
    pub states: Vec<StateSpan>,
    pub anchors: Vec<Anchor>,
}

pub(super) struct WaveLog {
    pub wave: Wave,
    pub records: Vec<Instruction>,
    pub states: Vec<StateSpan>,
    /// How many records came before those in `records`.
    pub released: u64,
    anchors: Vec<Anchor>,
    /// Records whose address the hardware has yet to send.
    unanswered: VecDeque<u64>,
    count_at_last_sweep: u64,
}

impl WaveLog {
    /// How far back a token can change a record.
    pub const HELD: usize = 512;
    const FULL: usize = 5 * Self::HELD;
    const MOST_UNANSWERED: usize = 64;

    pub fn begin(engine: &mut Engine, occupant: Occupant, time: Cycles) -> Self {
        let wave = Wave { id: engine.next_wave_id(), occupant, begin: time, ..Wave::default() };
        engine.batch.items.push(Item::Begin(wave.clone()));
        let entry = wave.occupant.entry;
        let Records { instructions: records, states, .. } = engine.batch.spare.pop().unwrap_or_default();
        Self {
            wave,
            records,
            states,
            released: 0,
            anchors: entry.is_known().then_some(Anchor { record: 0, address: entry }).into_iter().collect(),
            unanswered: VecDeque::new(),
            count_at_last_sweep: 0,
        }
    }

    /// The number of records so far.
    pub fn count(&self) -> u64 {
        self.released + self.records.len() as u64
    }

    /// A record by its number within the wave, unless it has been handed on.
    pub fn held(&mut self, record: u64) -> Option<&mut Instruction> {
        self.records.get_mut(record.checked_sub(self.released)? as usize)
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.records.len() >= Self::FULL
    }

    /// Whether no record has come since the last time this was asked, or states have piled up without records.
    pub fn has_slept(&mut self) -> bool {
        let count = self.count();
        std::mem::replace(&mut self.count_at_last_sweep, count) == count || self.states.len() > 4 * Self::FULL
    }

    pub fn remove(&mut self, index: usize) {
        self.records.remove(index);
        let removed = self.released + index as u64;
        let anchored = self.anchors.iter_mut().rev().map(|anchor| &mut anchor.record);
        anchored.take_while(|record| **record > removed).for_each(|record| *record -= 1);
        self.unanswered.iter_mut().filter(|record| **record > removed).for_each(|record| *record -= 1);
    }

    pub fn expect_anchor(&mut self, record: u64) {
        if self.unanswered.len() < Self::MOST_UNANSWERED {
            self.unanswered.push_back(record);
        }
    }

    /// Gives `address` to the oldest record that waits for one, or else to the next record.
    pub fn anchor(&mut self, address: Address) {
        let record = self.unanswered.pop_front().unwrap_or(self.count());
        if record >= self.released {
            self.anchors.truncate(self.anchors.partition_point(|anchor| anchor.record < record));
            self.anchors.push(Anchor { record, address });
        }
    }

    /// Hands on all but the newest `keep` records and the newest state.
    #[cold]
    pub fn release(&mut self, engine: &mut Engine, keep: usize) {
        let spare = engine.batch.spare.pop().unwrap_or_default();
        let instructions = take_all_but(&mut self.records, keep, spare.instructions);
        let states = take_all_but(&mut self.states, 1, spare.states);
        self.released += instructions.len() as u64;
        let due = self.anchors.partition_point(|anchor| anchor.record < self.released);
        let anchors = self.anchors.drain(..due).collect();
        engine.batch.items.push(Item::Records(self.wave.id, Records { instructions, states, anchors }));
    }

    /// AMD's estimate of when a wave ended that the stream does not see to its end.
    pub fn estimated_end(&self) -> Cycles {
        self.records.iter().map(|record| record.end() + Cycles(4)).max().unwrap_or_default()
    }

    pub fn end(self, engine: &mut Engine, end: Cycles, complete: bool) {
        let records = Records { instructions: self.records, states: self.states, anchors: self.anchors };
        engine.batch.items.push(Item::End(Wave { end, complete, ..self.wave }, records));
    }
}

fn take_all_but<T: Copy>(items: &mut Vec<T>, keep: usize, mut kept: Vec<T>) -> Vec<T> {
    let taken = items.len().saturating_sub(keep);
    kept.reserve(items.len());
    kept.extend_from_slice(&items[taken..]);
    items.truncate(taken);
    std::mem::replace(items, kept)
}
