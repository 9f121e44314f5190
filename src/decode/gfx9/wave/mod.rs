//! A traced wave on gfx9.
//!
//! An ISSUE code opens a record, and a later INST token closes it and tells its kind. An open record has
//! [`Category::None`]. Messages leave no record, except the last one, which is `s_endpgm`.
//!
//! Where the choice between two values follows the program, this uses `select_unpredictable` in place of a branch.

mod shortcut;

use std::hint::select_unpredictable;
use std::slice::Iter;

use super::ops::{self, OPS, Op};
use super::stall_marks::StallMarks;
use crate::decode::engine::Engine;
use crate::decode::gfx9::states::States;
use crate::decode::wave_log::WaveLog;
use crate::model::{Address, Category, Cycles, Instruction, Occupant, State};
use crate::token::{Origin, ShortToken, gfx9};

const TICK: Cycles = Cycles(gfx9::TICK);
/// No record has this number. An `Option` would cost each record a second store.
const NO_RECORD: u64 = u64::MAX;
/// The value of `free_from` that bars the shortcut. It is later than any issue.
const BUSY: Cycles = Cycles::MAX;

/// What an ISSUE token says of one slot.
mod code {
    /// The wave's next instruction is ready, but its unit is not.
    pub const STALL: u32 = 1;
    /// An instruction issues, and an INST token will tell its kind.
    pub const ISSUE: u32 = 2;
    /// An instruction that needs no unit has completed.
    pub const IMMEDIATE: u32 = 3;
}

/// AMD's running guess at the cycle of a tick in which SIMD 0 issues. A stream has one for all its waves.
#[derive(Clone, Copy)]
pub(super) struct Phase(u32);

impl Phase {
    pub const INITIAL: Self = Self(3);

    #[inline(always)]
    fn advance_if(&mut self, condition: bool) {
        self.0 = self.0.wrapping_add(condition.into());
    }

    /// How long after an issue its INST token is due. The four SIMDs issue in turn, one in each cycle of a tick. The
    /// token is sent `latency` cycles after that, and bears the time at which its tick began.
    #[inline(always)]
    fn expected_delay(self, simd: u8, latency: u8) -> u64 {
        let cycle_in_tick = u64::from(self.0.wrapping_add(simd.into())) % TICK.0;
        let whole_ticks = (cycle_in_tick + u64::from(latency)) / TICK.0;
        whole_ticks * TICK.0
    }

    /// An issue takes one tick, and longer by as much as its INST token is late.
    #[inline(always)]
    fn cycles_of_issue(self, simd: u8, latency: u8, issued: Cycles, reported: Cycles) -> Cycles {
        let due = Cycles(issued.0 + self.expected_delay(simd, latency));
        Cycles(TICK.0 + (reported - due).0)
    }
}

/// Outside `Running`, a handler has the slot and its instructions leave no records.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Running,
    /// SAVE_CONTEXT has come, and the next special WAVE_START saves the wave.
    AskedToSave,
    /// The next special WAVE_START restores the wave.
    Saved,
    /// The next write to the program counter leaves the handler.
    Returning,
}

pub(super) struct TracedWave {
    log: WaveLog,
    mode: Mode,
    /// How many records await their INST token.
    open_records: usize,
    /// The index of the oldest of those, if there are any.
    oldest_open: usize,
    stall_marks: StallMarks,
    /// When the latest message issued.
    last_message: Cycles,
    /// For each op, the number of its latest record, which a replay could stretch, or else [`NO_RECORD`].
    replayable: [u64; ops::COUNT],
    states: States,
    /// Unless this is [`BUSY`], the wave runs, has no open record or stall mark, and its newest record ends here.
    free_from: Cycles,
}

/// Cuts a record off at `time`, but leaves it one tick.
#[inline(always)]
fn clip(record: &mut Instruction, time: Cycles) {
    if record.end() > time {
        record.duration = (time - record.start).max(TICK);
        record.stall = record.stall.min(record.duration);
    }
}

#[inline(always)]
fn is_open(record: &Instruction) -> bool {
    record.category == Category::None
}

impl TracedWave {
    pub fn begin(engine: &mut Engine, occupant: Occupant, time: Cycles) -> Box<Self> {
        Box::new(Self {
            log: WaveLog::begin(engine, occupant, time),
            mode: Mode::Running,
            open_records: 0,
            oldest_open: 0,
            stall_marks: StallMarks::new(),
            last_message: Cycles(0),
            replayable: [NO_RECORD; _],
            states: States::new(time),
            free_from: BUSY,
        })
    }

    pub fn is_running(&self) -> bool {
        self.mode == Mode::Running
    }

    /// Handles this wave's code in an ISSUE token.
    #[inline(always)]
    pub fn issue_code(&mut self, code: u32, time: Cycles) {
        if !self.is_running() {
            return;
        }
        self.free_from = BUSY;
        match code {
            code::ISSUE => self.open_record(time),
            code::STALL => {
                self.stall_marks.push(time);
                self.states.enter(State::Stall, time, &mut self.log.states);
            }
            code::IMMEDIATE => _ = self.immediate(time),
            _ => {}
        }
    }

    /// Takes those of the slot's `codes` that come before `token`.
    #[inline(always)]
    pub fn take_codes_before(&mut self, token: ShortToken, codes: &mut Iter<ShortToken>, origin: Origin) {
        while let Some(code) = codes.as_slice().first()
            && *code < token
        {
            self.issue_code(code.code(), origin.time_of(*code));
            codes.next();
        }
    }

    pub fn release_if_full(&mut self, engine: &mut Engine) {
        if self.log.is_full() {
            self.release(engine, WaveLog::HELD_RECORDS);
        }
    }

    #[inline(always)]
    fn open_record(&mut self, time: Cycles) {
        self.oldest_open = select_unpredictable(self.open_records == 0, self.log.records.len(), self.oldest_open);
        self.open_records += 1;
        self.log.records.push(Instruction::new(Category::None, time, time, Cycles(0)));
        self.states.enter(State::Exec, time, &mut self.log.states);
    }

    /// An instruction that needs no unit has completed. It is taken to have waited since the end of the record before
    /// it, or since a later message such as the arrival at a barrier. Returns its record's end.
    #[inline(always)]
    fn immediate(&mut self, time: Cycles) -> Cycles {
        let start = match self.log.records.last_mut() {
            Some(newest) if !is_open(newest) => {
                clip(newest, time);
                newest.end().max(self.last_message).min(time)
            }
            _ => time,
        };
        let mut record = Instruction::new(Category::Immed, start, time, TICK);
        record.stall = record.duration;
        self.log.records.push(record);
        self.states.wait(start..record.end(), &mut self.log.states);
        record.end()
    }

    /// Handles an INST token, which closes the oldest open record.
    #[inline(always)]
    pub fn inst(&mut self, op: u32, time: Cycles, phase: &mut Phase) {
        if !self.is_running() {
            return self.inst_in_handler(op, time);
        }
        if self.open_records == 0 {
            return;
        }
        let index = self.oldest_open;
        let records = &mut self.log.records[..];
        let issued = records[index].issued;
        // AMD takes an overlap as a sign that the phase is wrong. It tests the second newest record, which is not
        // always the one before this.
        if let [.., second_newest, _] = records {
            phase.advance_if(second_newest.end() > issued);
        }
        let mut previous_end = Cycles(0);
        if let Some(previous) = index.checked_sub(1) {
            clip(&mut records[previous], issued);
            previous_end = records[previous].end();
        }
        let Op { category, latency, .. } = OPS[op as usize % ops::COUNT];
        self.open_records -= 1;
        if category == Category::None {
            return self.drop_oldest_open(op, time);
        }

        let cycles = phase.cycles_of_issue(self.log.wave.occupant.place.simd, latency, issued, time);
        let record = &mut records[index];
        // A stalled record starts when its stall began, but not before the one before it has ended.
        let stall_began = self.stall_marks.claim_before(issued);
        let start = select_unpredictable(stall_began < issued, stall_began.max(previous_end), issued);
        record.category = category;
        record.matrix = op == ops::MATRIX;
        record.start = start;
        record.stall = issued - start;
        record.duration = (Cycles(issued.0 + cycles.0) - start).max(TICK);

        let number = self.log.number_at(index);
        self.replayable[op as usize % ops::COUNT] = number;
        if op == ops::WRITE_PC {
            self.log.expect_anchor(number + 1);
        } else if op == ops::TRAP {
            self.mode = Mode::Returning;
        }
        self.find_oldest_open(index + 1);
    }

    #[inline(always)]
    fn find_oldest_open(&mut self, from: usize) {
        if self.open_records > 0 {
            let closed = self.log.records[from..].iter().take_while(|record| !is_open(record));
            self.oldest_open = from + closed.count();
        }
    }

    /// Takes back the oldest open record: it was a message, a replay or an export.
    #[inline(never)]
    fn drop_oldest_open(&mut self, op: u32, time: Cycles) {
        let index = self.oldest_open;
        if op == ops::MESSAGE {
            self.last_message = self.log.records[index].issued;
        } else if let Some(original_op) = ops::replayed(op) {
            self.stretch_replayed(original_op, self.log.number_at(index), time);
        }
        self.log.remove(index);
        self.find_oldest_open(index);
    }

    /// The latest record of `original_op` stalled until its replay. As in AMD's decoder, it is stretched once at most,
    /// and only if another record lies between the two.
    fn stretch_replayed(&mut self, original_op: u32, replay_number: u64, time: Cycles) {
        let number = std::mem::replace(&mut self.replayable[original_op as usize], NO_RECORD);
        if number != NO_RECORD
            && number + 1 < replay_number
            && let Some(original) = self.log.held(number)
        {
            let longer = time + TICK - original.end();
            original.duration += longer;
            original.stall += longer;
        }
    }

    /// Only the jump that leaves the handler counts. The record of the trap or the context save lasts until then.
    #[cold]
    fn inst_in_handler(&mut self, op: u32, time: Cycles) {
        if self.mode != Mode::Returning || op != ops::WRITE_PC {
            return;
        }
        self.mode = Mode::Running;
        self.log.expect_anchor(self.log.count());
        if let Some(record) = self.log.records.last_mut()
            && record.category == Category::Context
        {
            record.duration = time + TICK - record.start;
        }
    }

    pub fn new_pc(&mut self, address: Address) {
        if self.is_running() {
            self.log.anchor(address);
        }
    }

    pub fn ask_to_save(&mut self) {
        self.mode = Mode::AskedToSave;
        self.free_from = BUSY;
    }

    /// Handles a WAVE_START that saves or restores this wave.
    pub fn save_or_restore(&mut self, time: Cycles) {
        match self.mode {
            Mode::AskedToSave => {
                self.mode = Mode::Saved;
                self.log.records.push(Instruction::new(Category::Context, time, time, TICK));
                self.log.wave.contexts = self.log.wave.contexts.saturating_add(1);
            }
            Mode::Saved => self.mode = Mode::Returning,
            Mode::Running | Mode::Returning => {}
        }
    }

    /// Hands on all but the newest `keep` records. Open ones among those handed on stay open for good.
    #[cold]
    fn release(&mut self, engine: &mut Engine, keep: usize) {
        self.log.release(engine, keep);
        self.open_records = self.log.records.iter().filter(|record| is_open(record)).count();
        self.find_oldest_open(0);
    }

    pub fn release_if_asleep(&mut self, engine: &mut Engine) {
        // Closing a record reads the two before it.
        const CLOSED_RECORDS_KEPT: usize = 2;
        if self.log.has_slept() {
            let from_oldest_open = if self.open_records > 0 { self.log.records.len() - self.oldest_open } else { 0 };
            self.release(engine, from_oldest_open + CLOSED_RECORDS_KEPT);
        }
    }

    pub fn end(mut self, engine: &mut Engine, time: Cycles) {
        self.states.log_current(&mut self.log.states);
        self.add_closing_message();
        self.states.idle_until(time, &mut self.log.states);
        self.log.end(engine, time, true);
    }

    /// A message after the wave's newest record is its `s_endpgm`, and gets a record after all.
    fn add_closing_message(&mut self) {
        let sent = self.last_message;
        let Some(newest) = self.log.records.last() else { return };
        if sent <= newest.start {
            return;
        }
        let stall_began = self.stall_marks.newest().filter(|mark| (newest.end()..=sent).contains(mark));
        let (start, stall, state) = match stall_began {
            Some(mark) => (mark, sent - mark, State::Stall),
            None => (newest.end(), Cycles(0), State::Wait),
        };
        let duration = sent + TICK - start;
        self.log.records.push(Instruction {
            stall,
            duration,
            ..Instruction::new(Category::Message, start, sent, TICK)
        });
        self.states.close_with(state, start..sent + TICK, &mut self.log.states);
    }

    /// The stream has ended before the wave.
    pub fn abandon(mut self, engine: &mut Engine) {
        self.states.log_current(&mut self.log.states);
        let end = self.log.estimated_end();
        self.log.end(engine, end, false);
    }
}
