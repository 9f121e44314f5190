//! Follows a wave through its code, pairing each record with an instruction.
//!
//! Where the two stop fitting, the walk stops until the hardware next gives an address. It never searches for a place
//! that fits, since that yields plausible but wrong addresses.

use std::collections::VecDeque;

use super::listing::{Action, Listing};
use super::op::{Flow, bit};
use super::retime::{Change, Retimer};
use crate::decode::{Anchor, Records};
use crate::model::{Category, Cycles, Damage, Instruction, Wave};

/// How many records are held back for the walk to look at before it decides.
const LOOKAHEAD: usize = 256;
/// A walk that fails sooner than this only fitted by chance, and its addresses are taken back.
const CONVINCING: usize = 64;

struct Mismatch {
    address: u64,
    expected: &'static str,
    found: Category,
}

pub(crate) struct Stitcher {
    /// The step that the next record should pair with.
    at: Option<u32>,
    pending: Vec<Instruction>,
    /// The number within the wave of the first pending record.
    first: u64,
    anchors: VecDeque<Anchor>,
    retimer: Retimer,
    matched: u64,
    reached_end: bool,
    mismatch: Option<Mismatch>,
}

impl Stitcher {
    pub fn new(begin: Cycles) -> Self {
        let (pending, anchors, retimer) = (Vec::new(), VecDeque::new(), Retimer::new(begin));
        Self { at: None, pending, first: 0, anchors, retimer, matched: 0, reached_end: false, mismatch: None }
    }

    /// Takes the next part of the wave, and gives what is settled. `end` is the wave's end if this part is its last.
    pub fn push(&mut self, listing: &mut Listing, mut part: Records, end: Option<Cycles>) -> Records {
        self.anchors.extend(part.anchors.drain(..));
        // The decoder's buffer is reused from part to part, and so has room already.
        let mut records = part.instructions;
        records.splice(..0, self.pending.drain(..));
        let settled = match end {
            Some(_) => records.len(),
            None => Some(records.len().saturating_sub(LOOKAHEAD)).filter(|&count| count >= CONVINCING).unwrap_or(0),
        };
        let changes = self.walk(listing, &mut records, settled);
        self.first += settled as u64;
        self.pending.extend(records.drain(settled..));
        let states = self.retimer.apply(&mut records, &self.pending, &changes, part.states, end);
        Records { instructions: records, states, anchors: Vec::new() }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.mismatch.is_some()
    }

    /// Whether the walk got to the end of the program with the last record. RDNA may leave `s_endpgm` without one.
    pub(super) fn is_whole(&self, listing: &Listing) -> bool {
        let before_end = self.at.and_then(|step| listing.op(step)).is_some_and(|op| op.flow == Flow::End);
        !self.has_failed() && (self.reached_end || before_end)
    }

    pub fn damage(&self, wave: &Wave) -> Option<Damage> {
        let Mismatch { address, expected, found } = *self.mismatch.as_ref()?;
        Some(Damage::CodeMismatch {
            place: wave.occupant.place,
            address,
            expected,
            found,
            matched: self.matched,
            records: self.first,
        })
    }

    /// Pairs the first `count` records, one stretch between anchors at a time.
    fn walk(&mut self, listing: &mut Listing, records: &mut [Instruction], count: usize) -> Vec<(usize, Change)> {
        let mut changes = Vec::new();
        let mut start = 0;
        while start < count {
            let anchor = self.anchors.pop_front_if(|anchor| anchor.record <= self.first + start as u64);
            if let Some(anchor) = anchor {
                self.at = listing.step_at(anchor.address);
            }
            let next_anchor = self.anchors.front().map_or(usize::MAX, |next| (next.record - self.first) as usize);
            let end = next_anchor.clamp(start, count);
            let stretch_end = next_anchor.clamp(start, records.len());
            let (mut paired, mismatch) =
                self.walk_stretch(listing, &mut records[..stretch_end], start..end, &mut changes);
            if mismatch.is_some() && anchor.is_some() && paired - start < CONVINCING {
                records[start..paired].iter_mut().for_each(|record| record.site = Instruction::NO_SITE);
                changes.retain(|&(index, _)| index < start);
                paired = start;
            }
            self.matched += (paired - start) as u64;
            self.mismatch = self.mismatch.take().or(mismatch);
            start = end;
        }
        changes
    }

    /// Returns the index of the first record that it left without an address.
    fn walk_stretch(
        &mut self,
        listing: &mut Listing,
        records: &mut [Instruction],
        std::ops::Range { start: mut index, end }: std::ops::Range<usize>,
        changes: &mut Vec<(usize, Change)>,
    ) -> (usize, Option<Mismatch>) {
        while let Some(mut at) = self.at.filter(|_| index < end) {
            for record in &mut records[index..end] {
                let step = &listing.steps[at as usize];
                if step.action != Action::Plain || step.accepts & bit(record.category) == 0 {
                    break;
                }
                (record.site, at, index) = (at, step.next, index + 1);
            }
            self.at = Some(at);
            if index == end {
                break;
            }
            match self.special_step(listing, at, &mut records[index..]) {
                Ok(Outcome::Paired(change)) => {
                    changes.extend(change.map(|change| (index, change)));
                    index += 1;
                }
                Ok(Outcome::Passed(change)) => changes.extend(change.map(|change| (index, change))),
                Err(mismatch) => {
                    self.at = None;
                    return (index, Some(mismatch));
                }
            }
        }
        (index, None)
    }

    /// Moves on from a step that is not plain, or does not fit the first of `records`.
    fn special_step(
        &mut self,
        listing: &mut Listing,
        at: u32,
        records: &mut [Instruction],
    ) -> Result<Outcome, Mismatch> {
        let (step, category) = (listing.steps[at as usize], records[0].category);
        let Some(op) = listing.op(at) else {
            self.at = listing.follow(step);
            return Ok(Outcome::Passed(None));
        };
        if op.flow == Flow::Silent || (may_be_silent(listing, op.flow) && !left_a_record(listing, at, records)) {
            self.at = Some(step.next);
            return Ok(Outcome::Passed((op.flow == Flow::BarrierWait).then_some(Change::Insert(at))));
        }
        if matches!(category, Category::None | Category::Context) {
            self.at = None;
            return Ok(Outcome::Passed(None));
        }
        let spare_records = op.flow == Flow::End && records.len() > 1;
        if spare_records || (step.accepts & bit(category) == 0 && !swap_neighbours(listing, at, records)) {
            let expected = if op.flow == Flow::End { "its end" } else { op.class.name() };
            return Err(Mismatch { address: op.address, expected, found: category });
        }
        records[0].site = at;
        self.reached_end = op.flow == Flow::End;
        self.at = after(listing, at, records[0].category);
        Ok(Outcome::Paired(op.retiming.map(Change::Retime)))
    }
}

enum Outcome {
    Paired(Option<Change>),
    /// The walk moved on, or lost its way, without using the record.
    Passed(Option<Change>),
}

/// Where the walk goes once the instruction at `at` has left a record of this category.
fn after(listing: &Listing, at: u32, category: Category) -> Option<u32> {
    let step = listing.steps[at as usize];
    match listing.op(at)?.flow {
        Flow::Branch { .. } if category == Category::Jump => Some(step.target),
        Flow::Call => Some(step.target),
        Flow::Indirect { .. } | Flow::End => None,
        _ => Some(step.next),
    }
}

fn may_be_silent(listing: &Listing, flow: Flow) -> bool {
    flow == Flow::Message || (flow == Flow::BarrierWait && listing.silent_barrier_waits)
}

/// gfx9 can report an immediate before the instruction that precedes it.
fn swap_neighbours(listing: &Listing, at: u32, records: &mut [Instruction]) -> bool {
    let step = listing.steps[at as usize];
    let next = listing.steps[step.next as usize];
    let swapped = match records {
        [first, second, ..]
            if listing.is_gfx9() && step.action == Action::Plain && second.issued - first.issued <= Cycles(4) =>
        {
            step.accepts & bit(second.category) != 0 && next.accepts & bit(first.category) != 0
        }
        _ => false,
    };
    if swapped {
        records.swap(0, 1);
    }
    swapped
}

/// Whether the first of `records` belongs to the instruction at `at`, which may have left none.
///
/// Both readings are followed side by side until only one fits. If they meet or both hold, it left none.
fn left_a_record(listing: &Listing, at: u32, records: &[Instruction]) -> bool {
    const MOST_WALKS: usize = 32;
    let step = listing.steps[at as usize];
    if records[0].category != Category::Immed {
        return false;
    }
    // Each walk has its step, and whether it took the record. Earlier walks are preferred.
    let mut walks = vec![(step.next, false), (at, true)];
    for (index, record) in records.iter().enumerate().take(LOOKAHEAD) {
        let mut survivors: Vec<(u32, bool)> = Vec::new();
        for &(from, took) in &walks {
            let mut reachable = vec![from];
            while let Some(op) =
                listing.op(reachable[0]).filter(|_| reachable.len() < MOST_WALKS && (index > 0 || !took))
                && (op.flow == Flow::Silent || may_be_silent(listing, op.flow))
            {
                reachable.insert(0, listing.steps[reachable[0] as usize].next);
            }
            for at in reachable {
                let Some(op) = listing.op(at) else { return took };
                let fits =
                    op.accepts & bit(record.category) != 0 && (op.flow != Flow::End || index + 1 == records.len());
                match after(listing, at, record.category).filter(|_| fits) {
                    Some(next) if survivors.len() < MOST_WALKS && survivors.iter().all(|&(other, _)| other != next) => {
                        survivors.push((next, took))
                    }
                    None if fits => return took,
                    _ => {}
                }
            }
        }
        match survivors.first() {
            Some(&(_, took)) if survivors.iter().any(|&(_, other)| other != took) => walks = survivors,
            decided => return decided.is_some_and(|&(_, took)| took),
        }
    }
    false
}
