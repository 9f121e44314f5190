//! A traced wave on gfx9.
//!
//! An ISSUE code opens a record, and a later INST token closes it and tells its kind. Messages leave no record, except
//! the last one, which is `s_endpgm`.

use super::ops::{self, OPS};
use crate::decode::engine::Engine;
use crate::decode::wave_log::WaveLog;
use crate::model::{Address, Category, Cycles, Instruction, Occupant, State, StateSpan};

const TICK: Cycles = Cycles(crate::token::gfx9::TICK);
/// Real waves have one unused stall mark at most.
const MOST_MARKS: usize = 32;

/// Outside `Running`, a handler has the slot and its instructions leave no records.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Running,
    AskedToSave,
    Saved,
    Returning,
}

pub(super) struct TracedWave {
    log: WaveLog,
    mode: Mode,
    /// How many records await their INST token, and the index of the oldest.
    open: usize,
    oldest_open: usize,
    /// When stalls began that no record has claimed yet.
    marks: Vec<Cycles>,
    last_message: Cycles,
    /// By op: one more than the number of the latest record that a replay could stretch, or 0.
    replayable: [u64; 32],
    state: State,
    /// The time up to which states have been given out.
    cursor: Cycles,
}

/// Cuts a record off at `time`, but leaves it one tick.
#[inline(always)]
fn clip(record: &mut Instruction, time: Cycles) {
    if record.end() > time {
        record.duration = (time - record.start).max(TICK);
        record.stall = record.stall.min(record.duration);
    }
}

impl TracedWave {
    pub fn begin(engine: &mut Engine, occupant: Occupant, time: Cycles) -> Box<Self> {
        Box::new(Self {
            log: WaveLog::begin(engine, occupant, time),
            mode: Mode::Running,
            open: 0,
            oldest_open: 0,
            marks: Vec::new(),
            last_message: Cycles(0),
            replayable: [0; 32],
            state: State::Idle,
            cursor: time,
        })
    }

    pub fn is_running(&self) -> bool {
        self.mode == Mode::Running
    }

    /// 1 is the begin of a stall, 2 an issue, 3 the completion of an instruction that needs no unit.
    #[inline(always)]
    pub fn issue_code(&mut self, engine: &mut Engine, code: u32, time: Cycles) {
        if !self.is_running() {
            return;
        }
        match code {
            2 => {
                if self.open == 0 {
                    self.oldest_open = self.log.records.len();
                }
                self.open += 1;
                self.log.records.push(Instruction::new(Category::None, time, time, Cycles(0)));
                self.enter(State::Exec, time);
            }
            1 => {
                if self.marks.len() == MOST_MARKS {
                    self.marks.remove(0);
                }
                self.marks.push(time);
                self.enter(State::Stall, time);
            }
            _ => self.immediate(time),
        }
        if self.log.is_full() {
            self.release(engine, WaveLog::HELD);
        }
    }

    #[inline(always)]
    fn immediate(&mut self, time: Cycles) {
        let start = match self.log.records.last_mut() {
            Some(newest) if newest.category != Category::None => {
                clip(newest, time);
                newest.end().max(self.last_message).min(time)
            }
            _ => time,
        };
        let mut record = Instruction::new(Category::Immed, start, time, TICK);
        record.stall = record.duration;
        self.log.records.push(record);
        self.enter(State::Exec, start);
        self.add_state(State::Wait, record.duration);
        self.cursor = time + TICK;
    }

    #[inline(always)]
    pub fn inst(&mut self, op: u32, time: Cycles, phase: &mut u32) {
        if !self.is_running() {
            return self.handler_inst(op, time);
        }
        if self.open == 0 {
            return;
        }
        let index = self.oldest_open;
        let records = &mut self.log.records[..];
        let issued = records[index].issued;
        if let [.., second_newest, _] = records {
            *phase = phase.wrapping_add((second_newest.end() > issued).into());
        }
        let previous_end = index.checked_sub(1).map_or(Cycles(0), |previous| {
            clip(&mut records[previous], issued);
            records[previous].end()
        });
        let (category, lead) = OPS[op as usize % OPS.len()];
        self.open -= 1;
        if category == Category::None {
            return self.drop_record(op, time);
        }

        let turn = phase.wrapping_add(self.log.wave.occupant.place.simd.into()) % 4;
        let expected = issued + Cycles(u64::from(turn + u32::from(lead)) & !3);
        let cycles = TICK + (time - expected);
        let record = &mut records[index];
        (record.category, record.matrix, record.duration) = (category, op == ops::MATRIX, cycles);
        if self.marks.first().is_some_and(|&mark| mark < issued) {
            let used = self.marks.iter().take_while(|&&mark| mark < issued).count();
            record.start = self.marks[used - 1].max(previous_end);
            record.stall = issued - record.start;
            record.duration = (issued + cycles - record.start).max(TICK);
            if used == self.marks.len() {
                self.marks.clear();
            } else {
                self.marks.drain(..used);
            }
        }

        let number = self.log.released + index as u64;
        self.replayable[op as usize % OPS.len()] = number + 1;
        match op {
            ops::WRITE_PC => self.log.expect_anchor(number + 1),
            ops::TRAP => self.mode = Mode::Returning,
            _ => {}
        }
        self.find_oldest_open(index + 1);
    }

    #[inline(always)]
    fn find_oldest_open(&mut self, from: usize) {
        if self.open > 0 {
            let closed = self.log.records[from..].iter().take_while(|record| record.category != Category::None);
            self.oldest_open = from + closed.count();
        }
    }

    /// Takes back the oldest open record: it was a message, a replay or an export.
    #[inline(never)]
    fn drop_record(&mut self, op: u32, time: Cycles) {
        let index = self.oldest_open;
        if op == ops::MESSAGE {
            self.last_message = self.log.records[index].issued;
        } else if let Some(original) = ops::replayed(op) {
            let after_original = std::mem::take(&mut self.replayable[original as usize]);
            if (1..self.log.released + index as u64).contains(&after_original)
                && let Some(record) = self.log.held(after_original - 1)
            {
                let longer = time + TICK - record.end();
                record.duration += longer;
                record.stall += longer;
            }
        }
        self.log.remove(index);
        self.find_oldest_open(index);
    }

    #[cold]
    fn handler_inst(&mut self, op: u32, time: Cycles) {
        if self.mode == Mode::Returning && op == ops::WRITE_PC {
            self.mode = Mode::Running;
            self.log.expect_anchor(self.log.count());
            if let Some(record) = self.log.records.last_mut().filter(|record| record.category == Category::Context) {
                record.duration = time + TICK - record.start;
            }
        }
    }

    pub fn new_pc(&mut self, address: Address) {
        if self.is_running() {
            self.log.anchor(address);
        }
    }

    pub fn ask_to_save(&mut self) {
        self.mode = Mode::AskedToSave;
    }

    /// A WAVE_START that saves or restores this wave.
    pub fn context_start(&mut self, engine: &mut Engine, time: Cycles) {
        match self.mode {
            Mode::AskedToSave => {
                self.mode = Mode::Saved;
                self.log.records.push(Instruction::new(Category::Context, time, time, TICK));
                self.log.wave.contexts = self.log.wave.contexts.saturating_add(1);
                if self.log.is_full() {
                    self.release(engine, WaveLog::HELD);
                }
            }
            Mode::Saved => self.mode = Mode::Returning,
            Mode::Running | Mode::Returning => {}
        }
    }

    /// Gives the cycles up to `time` to the current state, and changes to `next`.
    #[inline(always)]
    fn enter(&mut self, next: State, time: Cycles) {
        if time > self.cursor {
            let cycles = time - self.cursor;
            match self.log.states.last_mut() {
                Some(last) if last.state == self.state => last.end += cycles,
                _ => self.add_state(self.state, cycles),
            }
            self.cursor = time;
        }
        self.state = next;
    }

    #[inline(always)]
    fn add_state(&mut self, state: State, cycles: Cycles) {
        let start = self.log.states.last().map_or(self.log.wave.begin, |last| last.end);
        self.log.states.push(StateSpan { state, start, end: start + cycles });
    }

    #[cold]
    fn release(&mut self, engine: &mut Engine, keep: usize) {
        self.log.release(engine, keep);
        self.open = self.log.records.iter().filter(|record| record.category == Category::None).count();
        self.find_oldest_open(0);
    }

    pub fn release_if_asleep(&mut self, engine: &mut Engine) {
        if self.log.has_slept() {
            let from_oldest_open = if self.open > 0 { self.log.records.len() - self.oldest_open } else { 0 };
            self.release(engine, from_oldest_open + 2);
        }
    }

    pub fn end(mut self, engine: &mut Engine, time: Cycles) {
        self.add_closing_message();
        if time > self.cursor {
            self.add_state(State::Idle, time - self.cursor);
        }
        self.log.end(engine, time, true);
    }

    fn add_closing_message(&mut self) {
        let sent = self.last_message;
        let Some(newest) = self.log.records.last().filter(|newest| sent > newest.start) else { return };
        let mark = self.marks.last().copied().filter(|mark| (newest.end()..=sent).contains(mark));
        let start = mark.unwrap_or(newest.end());
        let mut record = Instruction::new(Category::Message, start, sent, TICK);
        record.duration = sent + TICK - start;
        if mark.is_none() {
            record.stall = Cycles(0);
        }
        self.log.records.push(record);
        if let Some(last) = self.log.states.last_mut() {
            last.end = (last.end + TICK - record.duration).max(last.start);
        }
        self.add_state(if mark.is_some() { State::Stall } else { State::Wait }, record.duration);
        self.cursor = sent + TICK;
    }

    /// The stream has ended before the wave.
    pub fn abandon(self, engine: &mut Engine) {
        let end = self.log.estimated_end();
        self.log.end(engine, end, false);
    }
}
