//! Books every cycle of a wave once. Records overlap, so each gets a turn, which ends where the next one's begins.

use super::cause::{CauseCode, WaveCause};
use super::notes::Note;
use super::observations::Activity;
use super::stretches::QueuedStretch;
use crate::code::Listing;
use crate::model::{Category, Cycles, Generation, Instruction, Wave};

pub(super) struct TurnTracker {
    booked: Booked,
    /// The latest record, whose turn only the next one can end.
    current: Option<Turn>,
    /// The barrier of the turn that ended last, if its wait shows only as the gap after it.
    barrier_before: Option<Activity>,
}

/// What some turns consist of, in order of time.
#[derive(Default)]
pub(super) struct Booked {
    pub start: Cycles,
    end: Cycles,
    pub stretches: Vec<QueuedStretch>,
    pub arrivals: Vec<BarrierArrival>,
}

/// The wave arrives at a barrier.
pub(super) struct BarrierArrival {
    /// The barrier's site index.
    pub site: usize,
    pub time: Cycles,
    /// How many stretches of its part lie before it.
    pub stretches_before: usize,
}

/// A record whose turn is booked apart from the plain ones: at a barrier, after one, or at the end of a part.
#[derive(Clone, Copy)]
struct Turn {
    record: Instruction,
    note: Note,
    /// Whether the wave arrives at a barrier with it.
    arrives: bool,
    /// On gfx10 and gfx11, a barrier's wait shows only as the gap after it.
    takes_next_gap: bool,
}

impl Turn {
    fn of(record: &Instruction, note: &Note, listing: &Listing) -> Self {
        let barrier = listing.site(record).filter(|_| note.cause == CauseCode::BARRIER);
        Self {
            record: *record,
            note: *note,
            arrives: barrier.is_some_and(|site| site.arrives_at_barrier()),
            takes_next_gap: barrier
                .is_some_and(|site| matches!(site.generation(), Generation::Gfx10 | Generation::Gfx11)),
        }
    }

    /// The record of an instruction such as `s_nop` takes in the gap before it.
    fn takes_gap_before(&self) -> bool {
        self.record.category == Category::Immed && matches!(self.note.cause.cause(), WaveCause::Issue(_))
    }
}

impl TurnTracker {
    pub fn new(wave: &Wave) -> Self {
        Self { booked: Booked::starting_at(wave.begin), current: None, barrier_before: None }
    }

    pub fn has_begun(&self) -> bool {
        self.current.is_some()
    }

    /// Gives what has been booked since this was last called.
    pub fn take_booked(&mut self) -> Booked {
        // The pipes bound their memory by counting stretches, and a damaged stream can leave most of this capacity unused.
        self.booked.stretches.shrink_to(2 * self.booked.stretches.len());
        let next = Booked::starting_at(self.booked.end);
        std::mem::replace(&mut self.booked, next)
    }

    /// Books the wave's life up to the turn of the last of `records`. Each has its note.
    pub fn book_records(&mut self, records: &[Instruction], notes: &[Note], listing: &Listing) {
        let Some(last) = records.len().checked_sub(1) else { return };
        // Few waves have more than three stretches for two records.
        self.booked.stretches.reserve(records.len() + records.len() / 2);
        match self.current.take() {
            Some(turn) => self.end_turn(&turn, records[0].start),
            None => self.booked.add(records[0].start, Activity::new(CauseCode::START_UP, None)),
        }
        let mut index = 0;
        while index < last {
            if self.barrier_before.is_none() && notes[index].cause != CauseCode::BARRIER {
                index += self.booked.add_plain_turns(&records[index..], &notes[index..]);
            } else {
                self.end_turn(&Turn::of(&records[index], &notes[index], listing), records[index + 1].start);
                index += 1;
            }
        }
        self.current = Some(Turn::of(&records[last], &notes[last], listing));
    }

    /// Ends the last turn with the wave.
    pub fn finish(&mut self, wave: &Wave) {
        let Some(last) = self.current.take() else { return };
        let (end, activity) = (wave.span().end, last.note.activity());
        // This is `s_endpgm`.
        if last.record.category == Category::Message && activity.code() != CauseCode::BARRIER {
            return self.booked.add(end, activity.with(CauseCode::FINISH));
        }
        self.end_turn(&last, end);
        let has_ended = wave.complete && !wave.outlives_window;
        self.booked.add(end, activity.with(if has_ended { CauseCode::FINISH } else { CauseCode::GAP }));
    }

    /// Books a turn of any kind. The next one begins at `limit`.
    fn end_turn(&mut self, turn: &Turn, limit: Cycles) {
        let Turn { record, note, .. } = turn;
        let end = if turn.takes_next_gap { limit } else { record.end().min(limit) };
        if let Some(barrier) = self.barrier_before.filter(|_| turn.takes_gap_before()) {
            self.booked.add(record.issued.min(end), barrier);
        }
        self.booked.add_gap(record, note, end);
        if let Some(site) = note.activity().site().filter(|_| turn.arrives) {
            let (time, stretches_before) = (self.booked.end, self.booked.stretches.len());
            self.booked.arrivals.push(BarrierArrival { site, time, stretches_before });
        }
        self.booked.add_record(record, note, end);
        self.barrier_before = turn.takes_next_gap.then_some(note.activity());
    }
}

impl Booked {
    fn starting_at(time: Cycles) -> Self {
        Self { start: time, end: time, ..Self::default() }
    }

    /// Books the turns up to the first barrier or the last record, and says how many they are. Nearly all turns pass
    /// through this loop.
    #[inline(never)]
    fn add_plain_turns(&mut self, records: &[Instruction], notes: &[Note]) -> usize {
        let (ended, next) = (&records[..records.len() - 1], &records[1..]);
        let notes = &notes[..ended.len()];
        for index in 0..ended.len() {
            let (record, note) = (&ended[index], &notes[index]);
            if note.cause == CauseCode::BARRIER {
                return index;
            }
            let end = record.end().min(next[index].start);
            self.add_gap(record, note, end);
            self.add_record(record, note, end);
        }
        ended.len()
    }

    #[inline(always)]
    fn add_gap(&mut self, record: &Instruction, note: &Note, end: Cycles) {
        self.add(record.start.min(end), note.activity().with(CauseCode::GAP));
    }

    #[inline(always)]
    fn add_record(&mut self, record: &Instruction, note: &Note, end: Cycles) {
        if record.stall > Cycles(0) && note.stall != note.cause {
            self.add((record.start + record.stall).min(end), note.activity().with(note.stall));
        }
        self.add(end, note.activity());
    }

    /// Books what is not yet booked of the time before `end`.
    #[inline(always)]
    fn add(&mut self, end: Cycles, activity: Activity) {
        if end > self.end {
            self.stretches.push(QueuedStretch { end, activity });
            self.end = end;
        }
    }
}
