//! Follows a wave through its code, pairing each record with an instruction.
//!
//! Where the two stop fitting, the walk stops until the hardware next gives an address. It never searches for a place
//! that fits, since that yields plausible but wrong addresses.

use std::collections::VecDeque;
use std::ops::Range;

use super::classify::Flow;
use super::retime::{Change, ChangeAt, Retimer};
use super::site::ListedFunction;
use super::stream_code::{Cursor, StreamCode};
use super::walk_rules::{LOOKAHEAD, WalkRules, position_after};
use crate::decode::{Anchor, Records};
use crate::model::{Category, Cycles, Damage, ElfAddress, Instruction, Wave};

/// A walk that fails sooner than this after an anchor only fitted by chance, and its addresses are taken back.
const CONVINCING_RECORDS: usize = 64;

/// The first place where the code and the records disagree.
#[derive(Clone, Copy)]
struct Mismatch {
    address: ElfAddress,
    expected: &'static str,
    found: Category,
}

/// How a damaged wave fits its code.
pub(super) enum PartialFit {
    /// It fits as far as it goes.
    AllRecords,
    /// It fits up to this address.
    UpTo(ElfAddress),
}

/// What the walk did at an instruction that is not plain.
enum Outcome {
    /// The instruction left the record.
    Paired(Option<Change>),
    /// The walk moved on, or lost its way, without using the record.
    Passed(Option<Change>),
    Failed(Mismatch),
}

/// The walk of one wave.
pub(crate) struct Stitcher {
    rules: WalkRules,
    /// The place with which the next record should pair. There is none while the way is lost.
    cursor: Option<Cursor>,
    /// The records that are held back, so that the walk can look ahead in them.
    pending: Vec<Instruction>,
    /// How many of the wave's records have been handed on.
    settled: u64,
    anchors: VecDeque<Anchor>,
    /// These are of the latest part, and are kept for their memory.
    changes: Vec<ChangeAt>,
    retimer: Retimer,
    matched: u64,
    reached_end: bool,
    mismatch: Option<Mismatch>,
}

impl Stitcher {
    pub fn new(rules: WalkRules, begin: Cycles) -> Self {
        Self {
            rules,
            cursor: None,
            pending: Vec::new(),
            settled: 0,
            anchors: VecDeque::new(),
            changes: Vec::new(),
            retimer: Retimer::new(begin, rules.silent_barrier_waits),
            matched: 0,
            reached_end: false,
            mismatch: None,
        }
    }

    /// Takes the next part of the wave, and gives what is settled. `end` is the wave's end if this part is its last.
    pub fn push(&mut self, code: &mut StreamCode, part: Records, end: Option<Cycles>) -> Records {
        self.anchors.extend(part.anchors);
        // The decoder's buffer is reused from part to part, and so has room already.
        let mut records = part.instructions;
        records.splice(..0, self.pending.drain(..));
        let count = match end {
            Some(_) => records.len(),
            None if records.len() >= LOOKAHEAD + CONVINCING_RECORDS => records.len() - LOOKAHEAD,
            None => 0,
        };
        self.walk(code, &mut records, count);
        self.settled += count as u64;
        self.pending.extend(records.drain(count..));
        let states = self.retimer.apply(&mut records, &self.pending, &self.changes, part.states, end);
        Records { instructions: records, states, ..Records::default() }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.mismatch.is_some()
    }

    /// Whether the walk got to the end of the program with the last record. RDNA may leave `s_endpgm` without one.
    pub(super) fn is_whole(&self, code: &StreamCode) -> bool {
        let next_op = self.cursor.and_then(|at| code.listing().function(at.function).function.op(at.position));
        let stands_before_end = next_op.is_some_and(|op| op.flow == Flow::End);
        !self.has_failed() && (self.reached_end || stands_before_end)
    }

    /// How far a walk got that is not whole, if that is too far to be chance. `has_all` says that its wave is over.
    pub(super) fn partial_fit(&self, has_all: bool) -> Option<PartialFit> {
        if self.matched < CONVINCING_RECORDS as u64 {
            return None;
        }
        // The last record of a wave that lost its other ones is still its end.
        if has_all && self.matched + 1 >= self.settled {
            return Some(PartialFit::AllRecords);
        }
        self.mismatch.map(|mismatch| PartialFit::UpTo(mismatch.address))
    }

    pub fn damage(&self, code: &StreamCode, wave: &Wave) -> Option<Damage> {
        let Some(Mismatch { address, expected, found }) = self.mismatch else {
            // A wave whose way was lost, as in a trap handler, may have ended anywhere.
            let ends_early = wave.complete && wave.contexts == 0 && self.cursor.is_some() && !self.is_whole(code);
            return ends_early.then_some(Damage::EndsEarly { place: wave.occupant.place });
        };
        Some(Damage::CodeMismatch {
            place: wave.occupant.place,
            address: address.0,
            expected,
            found,
            matched: self.matched,
            records: self.settled,
            siblings_fit: false,
        })
    }

    /// Pairs the first `count` records, one stretch between anchors at a time.
    fn walk(&mut self, code: &mut StreamCode, records: &mut [Instruction], count: usize) {
        self.changes.clear();
        let mut start = 0;
        while start < count {
            let anchor = self.anchors.pop_front_if(|anchor| anchor.record <= self.settled + start as u64);
            if let Some(anchor) = anchor {
                self.cursor = code.cursor_at(anchor.address);
            }
            let next_anchor = self.anchors.front().map_or(usize::MAX, |next| (next.record - self.settled) as usize);
            let end = next_anchor.clamp(start, count);
            // Looking ahead must stop at the next anchor too, as the wave may have jumped there.
            let visible = next_anchor.clamp(start, records.len());
            let (mut paired, mismatch) = self.walk_stretch(code, &mut records[..visible], start..end);
            if mismatch.is_some() && anchor.is_some() && paired - start < CONVINCING_RECORDS {
                for record in &mut records[start..paired] {
                    record.site = Instruction::NO_SITE;
                }
                self.changes.retain(|change| change.record < start);
                paired = start;
            }
            self.matched += (paired - start) as u64;
            self.mismatch = self.mismatch.or(mismatch);
            start = end;
        }
    }

    /// Returns the index of the first record that it left without an address.
    fn walk_stretch(
        &mut self,
        code: &mut StreamCode,
        records: &mut [Instruction],
        stretch: Range<usize>,
    ) -> (usize, Option<Mismatch>) {
        let mut index = stretch.start;
        while index < stretch.end
            && let Some(mut cursor) = self.cursor
        {
            let listed = code.listing().function(cursor.function);
            index += pair_plain(listed, &mut cursor.position, &mut records[index..stretch.end]);
            self.cursor = Some(cursor);
            if index == stretch.end {
                break;
            }
            if let Some(exit) = listed.function.steps.exit(cursor.position) {
                let address = listed.placed.address_of(exit);
                self.cursor = code.cursor_at(address);
                continue;
            }
            let at_record = |change| ChangeAt { record: index, change };
            match self.special_step(listed, cursor, &mut records[index..]) {
                Outcome::Paired(change) => {
                    self.changes.extend(change.map(at_record));
                    index += 1;
                }
                Outcome::Passed(change) => self.changes.extend(change.map(at_record)),
                Outcome::Failed(mismatch) => {
                    self.cursor = None;
                    return (index, Some(mismatch));
                }
            }
        }
        (index, None)
    }

    /// Moves on from an instruction that is not plain, or does not fit the first of `records`.
    fn special_step(&mut self, listed: &ListedFunction, cursor: Cursor, records: &mut [Instruction]) -> Outcome {
        let function = &listed.function;
        let position = cursor.position;
        let op = &function.ops[position as usize];
        let site = listed.first.after(position);
        if self.rules.left_no_record(function, position, records) {
            self.cursor = Some(Cursor { position: function.steps.at(position).next, ..cursor });
            return Outcome::Passed((op.flow == Flow::BarrierWait).then_some(Change::InsertWait(site)));
        }
        let found = records[0].category;
        if matches!(found, Category::None | Category::Context) {
            self.cursor = None;
            return Outcome::Passed(None);
        }
        if op.flow == Flow::End && (records.len() > 1 || !op.categories.contains(found)) {
            return Outcome::Failed(Mismatch { address: op.address, expected: "its end", found });
        }
        if !op.categories.contains(found) && !self.rules.swap_neighbours(function, position, records) {
            return Outcome::Failed(Mismatch { address: op.address, expected: op.class.name(), found });
        }
        records[0].site = site.0;
        self.reached_end = op.flow == Flow::End;
        let next = position_after(function, position, records[0].category);
        self.cursor = next.map(|position| Cursor { position, ..cursor });
        Outcome::Paired(op.retiming.map(Change::Retime))
    }
}

/// Pairs records with plain instructions for as long as they fit, and says how many it paired. Nearly all records
/// pass through this loop.
#[inline]
fn pair_plain(listed: &ListedFunction, position: &mut u32, records: &mut [Instruction]) -> usize {
    let steps = listed.function.steps.all.as_slice();
    for (paired, record) in records.iter_mut().enumerate() {
        let step = &steps[*position as usize];
        if !step.is_plain || !step.categories.contains(record.category) {
            return paired;
        }
        record.site = listed.first.after(*position).0;
        *position = step.next;
    }
    records.len()
}
