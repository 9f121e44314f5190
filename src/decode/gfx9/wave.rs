//! A traced wave on gfx9.
//!
//! An ISSUE code opens a record, and a later INST token closes it and tells its kind. Messages leave no record, except
//! the last one, which is `s_endpgm`.

use std::collections::VecDeque;
use std::hint::select_unpredictable;

use super::ops::{self, OPS};
use crate::decode::engine::Engine;
use crate::decode::wave_log::WaveLog;
use crate::model::{Address, Category, Cycles, Instruction, Occupant, State, StateSpan};

const TICK: Cycles = Cycles(crate::token::gfx9::TICK);

/// When stalls began that no record has claimed yet. Real waves have one at most.
struct Marks {
    /// [`Cycles::MAX`] if there is none.
    oldest: Cycles,
    later: VecDeque<Cycles>,
}

impl Marks {
    const MOST: usize = 32;

    #[inline(always)]
    fn push(&mut self, time: Cycles) {
        if self.oldest == Cycles::MAX {
            self.oldest = time;
        } else if self.later.len() < Self::MOST {
            self.later.push_back(time);
        }
    }

    /// Uses up those before `time`, and gives the last of them. If there was none, the result is not before `time`.
    #[inline(always)]
    fn claim_before(&mut self, time: Cycles) -> Cycles {
        let mut claimed = self.oldest;
        self.oldest = select_unpredictable(claimed < time, Cycles::MAX, claimed);
        while !self.later.is_empty()
            && self.oldest == Cycles::MAX
            && let Some(next) = self.later.pop_front()
        {
            *if next < time { &mut claimed } else { &mut self.oldest } = next;
        }
        claimed
    }

    fn newest(&self) -> Cycles {
        self.later.back().copied().unwrap_or(self.oldest)
    }
}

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
    marks: Marks,
    last_message: Cycles,
    /// By op: one more than the number of the latest record that a replay could stretch, or 0.
    replayable: [u64; 32],
    state: State,
    /// The time up to which states have been given out.
    cursor: Cycles,
    /// The time up to which the current state is known to last.
    reached: Cycles,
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
            marks: Marks { oldest: Cycles::MAX, later: VecDeque::new() },
            last_message: Cycles(0),
            replayable: [0; 32],
            state: State::Idle,
            cursor: time,
            reached: time,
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
                self.oldest_open = select_unpredictable(self.open == 0, self.log.records.len(), self.oldest_open);
                self.open += 1;
                self.log.records.push(Instruction::new(Category::None, time, time, Cycles(0)));
                self.enter(State::Exec, time);
            }
            1 => {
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
        self.reached = self.reached.max(start);
        self.fill();
        self.add_state(State::Wait, record.duration);
        (self.state, self.cursor, self.reached) = (State::Exec, time + TICK, time + TICK);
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
        let expected = Cycles(issued.0 + (u64::from(turn + u32::from(lead)) & !3));
        let cycles = TICK.0 + (time - expected).0;
        let record = &mut records[index];
        let mark = self.marks.claim_before(issued);
        let start = select_unpredictable(mark < issued, mark.max(previous_end), issued);
        (record.category, record.matrix, record.start) = (category, op == ops::MATRIX, start);
        (record.stall, record.duration) = (issued - start, (Cycles(issued.0 + cycles) - start).max(TICK));

        let number = self.log.released + index as u64;
        self.replayable[op as usize % OPS.len()] = number + 1;
        if op == ops::WRITE_PC {
            self.log.expect_anchor(number + 1);
        } else if op == ops::TRAP {
            self.mode = Mode::Returning;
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

    #[inline(always)]
    fn enter(&mut self, next: State, time: Cycles) {
        self.reached = self.reached.max(time);
        if next != self.state {
            self.fill();
            self.state = next;
        }
    }

    /// Gives the cycles that have passed to the current state.
    #[inline(always)]
    fn fill(&mut self) {
        if self.reached > self.cursor {
            let cycles = self.reached - self.cursor;
            match self.log.states.last_mut() {
                Some(last) if last.state == self.state => last.end += cycles,
                _ => self.add_state(self.state, cycles),
            }
            self.cursor = self.reached;
        }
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
        self.fill();
        self.add_closing_message();
        if time > self.cursor {
            self.add_state(State::Idle, time - self.cursor);
        }
        self.log.end(engine, time, true);
    }

    fn add_closing_message(&mut self) {
        let sent = self.last_message;
        let Some(newest) = self.log.records.last().filter(|newest| sent > newest.start) else { return };
        let mark = Some(self.marks.newest()).filter(|mark| (newest.end()..=sent).contains(mark));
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
    pub fn abandon(mut self, engine: &mut Engine) {
        self.fill();
        let end = self.log.estimated_end();
        self.log.end(engine, end, false);
    }
}
