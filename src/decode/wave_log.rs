//! The records of a traced wave that later tokens may still change.

use std::collections::VecDeque;

use super::engine::Engine;
use super::output::{Anchor, Item, Records};
use crate::model::{Address, Cycles, Instruction, Occupant, StateSpan, Wave};

/// The newest part of a traced wave. A record's *number* counts over the whole wave, and its *index* within `records`.
pub(super) struct WaveLog {
    pub wave: Wave,
    pub records: Vec<Instruction>,
    pub states: Vec<StateSpan>,
    /// How many records came before those in `records`.
    pub released: u64,
    anchors: Vec<Anchor>,
    /// The numbers of the records whose address the hardware has yet to send.
    awaiting_address: VecDeque<u64>,
    count_at_last_sweep: u64,
}

impl WaveLog {
    /// This many records are held back, which is how far back a token can change one.
    pub const HELD_RECORDS: usize = 512;
    /// If a step leaves this many records or more, the older ones are handed on.
    const FULL_RECORDS: usize = 5 * Self::HELD_RECORDS;
    /// Stalls without issues can pile up states while there are few records.
    const MOST_STATES: usize = 4 * Self::FULL_RECORDS;
    const MOST_AWAITING_ADDRESS: usize = 64;

    /// Announces a wave that begins at `time`.
    pub fn begin(engine: &mut Engine, occupant: Occupant, time: Cycles) -> Self {
        let mut anchors = Vec::new();
        if occupant.entry.is_known() {
            anchors.push(Anchor { record: 0, address: occupant.entry });
        }
        let wave = Wave { id: engine.next_wave_id(), occupant, begin: time, ..Wave::default() };
        engine.output.items.push(Item::Begin(Box::new(wave.clone())));
        let spare = engine.output.spare.pop().unwrap_or_default();
        Self {
            wave,
            records: spare.instructions,
            states: spare.states,
            released: 0,
            anchors,
            awaiting_address: VecDeque::new(),
            count_at_last_sweep: 0,
        }
    }

    /// The number of the record at `index`.
    #[inline(always)]
    pub fn number_at(&self, index: usize) -> u64 {
        self.released + index as u64
    }

    /// How many records the wave has had, which is the number of its next one.
    pub fn count(&self) -> u64 {
        self.number_at(self.records.len())
    }

    /// A record by its number, unless it has been handed on.
    pub fn held(&mut self, number: u64) -> Option<&mut Instruction> {
        let index = number.checked_sub(self.released)?;
        self.records.get_mut(index as usize)
    }

    pub fn is_full(&self) -> bool {
        self.records.len() >= Self::FULL_RECORDS
    }

    /// Whether no record has come since the last time this was asked, or states have piled up without records.
    pub fn has_slept(&mut self) -> bool {
        let count = self.count();
        let is_unchanged = count == self.count_at_last_sweep;
        self.count_at_last_sweep = count;
        is_unchanged || self.states.len() > Self::MOST_STATES
    }

    /// Takes a record back. The later ones move up, and so do their anchors.
    pub fn remove(&mut self, index: usize) {
        self.records.remove(index);
        let removed = self.number_at(index);
        for anchor in self.anchors.iter_mut().rev().take_while(|anchor| anchor.record > removed) {
            anchor.record -= 1;
        }
        for number in &mut self.awaiting_address {
            if *number > removed {
                *number -= 1;
            }
        }
    }

    /// Notes that a later token will give the address of this record.
    pub fn expect_anchor(&mut self, number: u64) {
        if self.awaiting_address.len() < Self::MOST_AWAITING_ADDRESS {
            self.awaiting_address.push_back(number);
        }
    }

    /// Gives `address` to the oldest record that waits for one, or else to the next record.
    pub fn anchor(&mut self, address: Address) {
        let record = self.awaiting_address.pop_front().unwrap_or(self.count());
        if record >= self.released {
            // Anchors stay in order, with one at most for a record.
            self.anchors.truncate(self.anchors_before(record));
            self.anchors.push(Anchor { record, address });
        }
    }

    fn anchors_before(&self, number: u64) -> usize {
        self.anchors.partition_point(|anchor| anchor.record < number)
    }

    /// Hands on all but the newest `keep` records and the newest state.
    #[cold]
    pub fn release(&mut self, engine: &mut Engine, keep: usize) {
        let spare = engine.output.spare.pop().unwrap_or_default();
        let instructions = take_all_but(&mut self.records, keep, spare.instructions);
        let states = take_all_but(&mut self.states, 1, spare.states);
        self.released += instructions.len() as u64;
        let anchors = self.anchors.drain(..self.anchors_before(self.released)).collect();
        let records = Records { instructions, states, anchors, rows: Vec::new() };
        engine.output.items.push(Item::Records(self.wave.id, Box::new(records)));
    }

    /// AMD's estimate of when a wave ended that the stream does not see to its end.
    pub fn estimated_end(&self) -> Cycles {
        const AFTER_LAST_RECORD: Cycles = Cycles(4);
        self.records.iter().map(|record| record.end() + AFTER_LAST_RECORD).max().unwrap_or_default()
    }

    /// Hands on the rest. The wave is `complete` if the stream holds its end.
    pub fn end(self, engine: &mut Engine, end: Cycles, complete: bool) {
        let records =
            Records { instructions: self.records, states: self.states, anchors: self.anchors, rows: Vec::new() };
        engine.output.items.push(Item::End(Box::new(Wave { end, complete, ..self.wave }), Box::new(records)));
    }
}

/// Takes all but the last `keep` of `items`. Those are few, so they move to the empty `spare`, and the many stay put.
fn take_all_but<T: Copy>(items: &mut Vec<T>, keep: usize, mut spare: Vec<T>) -> Vec<T> {
    let taken = items.len().saturating_sub(keep);
    spare.reserve(items.len());
    spare.extend_from_slice(&items[taken..]);
    items.truncate(taken);
    std::mem::replace(items, spare)
}
