//! A traced wave from gfx10 on. One token makes one record.

use super::ops::{Effect, Op};
use crate::decode::engine::Engine;
use crate::decode::wave_log::WaveLog;
use crate::model::{Address, Category, Cycles, Instruction, Occupant, State, StateSpan};

const CYCLE: Cycles = Cycles(1);

pub(super) struct TracedWave {
    pub log: WaveLog,
    /// A trap or context handler has the slot, and its instructions leave no records.
    pub in_handler: bool,
    /// The time of the latest INST token outside a handler.
    last_inst: Cycles,
    has_anchor: bool,
    state: State,
    state_began: Cycles,
    /// The latest time at which a state was entered or confirmed.
    mark: Cycles,
    /// MI400: a matrix scale was loaded for the next instruction.
    scale_loaded: bool,
    /// MI400: an instruction faulted, and the stall lasts until it is issued again.
    replaying: bool,
    /// MI400: WAVE_READY is ignored up to this time.
    ready_from: Cycles,
}

impl TracedWave {
    pub fn begin(engine: &mut Engine, occupant: Occupant, time: Cycles) -> Box<Self> {
        Box::new(Self {
            has_anchor: occupant.entry.is_known(),
            log: WaveLog::begin(engine, occupant, time),
            in_handler: false,
            last_inst: Cycles(0),
            state: State::Idle,
            state_began: time,
            mark: time,
            scale_loaded: false,
            replaying: false,
            ready_from: Cycles(0),
        })
    }

    /// The wave is in `state` from `time` on, or from the previous mark if that is later.
    #[inline(always)]
    fn enter(&mut self, state: State, time: Cycles) {
        self.mark = self.mark.max(time);
        if state != self.state {
            self.close_state();
            self.state = state;
        }
    }

    #[inline(always)]
    fn close_state(&mut self) {
        if self.mark > self.state_began {
            match self.log.states.last_mut() {
                Some(last) if last.state == self.state => last.end = self.mark,
                _ => self.log.states.push(StateSpan { state: self.state, start: self.state_began, end: self.mark }),
            }
            self.state_began = self.mark;
        }
    }

    #[inline(always)]
    fn record(&mut self, engine: &mut Engine, record: Instruction) {
        self.log.records.push(record);
        if self.log.is_full() {
            self.log.release(engine, WaveLog::HELD);
        }
    }

    #[inline(always)]
    pub fn ready(&mut self, time: Cycles) {
        if time >= self.ready_from {
            self.enter(State::Stall, time);
        }
    }

    /// Returns whether it left a record.
    #[inline(always)]
    pub fn issue(&mut self, engine: &mut Engine, op: Op, time: Cycles) -> bool {
        if self.in_handler {
            return false;
        }
        let start = if self.state == State::Stall { self.mark.min(time) } else { time };
        let mut record = Instruction::new(op.category, start, time, Cycles(op.cycles.into()));
        record.matrix = op.effect == Effect::Matrix;
        self.enter(State::Exec, time);
        self.record(engine, record);
        true
    }

    /// Returns whether the token left a record that a unit executes.
    #[inline(always)]
    pub fn inst(&mut self, engine: &mut Engine, op: Op, time: Cycles) -> bool {
        if !self.in_handler && !matches!(op.effect, Effect::EnterHandler | Effect::LeaveHandler) {
            self.last_inst = time;
        }
        if matches!(op.effect, Effect::Issue | Effect::Matrix) {
            self.issue_inst(engine, op, time)
        } else {
            self.special_inst(engine, op, time)
        }
    }

    #[inline(always)]
    fn issue_inst(&mut self, engine: &mut Engine, mut op: Op, mut time: Cycles) -> bool {
        if self.scale_loaded | self.replaying {
            if std::mem::take(&mut self.scale_loaded) {
                (time, op.cycles) = (time - CYCLE, op.cycles + 1);
            }
            if self.replaying && self.state == State::Stall && self.mark < time {
                (self.replaying, self.ready_from) = (false, time + CYCLE);
            }
        }
        self.issue(engine, op, time)
    }

    /// The completion of an instruction that needs no unit.
    #[inline(always)]
    pub fn immediate(&mut self, engine: &mut Engine, time: Cycles) {
        if !self.in_handler {
            let start = self.log.records.last().map_or(time, |previous| previous.end().min(time));
            self.enter(State::Wait, start);
            self.enter(State::Exec, time + CYCLE);
            self.record(engine, Instruction::new(Category::Immed, start, time, CYCLE));
        }
    }

    #[inline(never)]
    fn special_inst(&mut self, engine: &mut Engine, op: Op, time: Cycles) -> bool {
        match op.effect {
            Effect::Call if self.issue_inst(engine, op, time) => {
                self.expect_anchor();
                return true;
            }
            Effect::Immediate => self.immediate(engine, time),
            Effect::EnterHandler => self.in_handler = true,
            Effect::LeaveHandler => {
                self.in_handler = false;
                self.expect_anchor();
            }
            Effect::ScaleLoad => self.scale_loaded = !self.in_handler,
            Effect::Replay if !self.in_handler => self.replay(),
            _ => {}
        }
        false
    }

    fn expect_anchor(&mut self) {
        self.has_anchor = true;
        self.log.expect_anchor(self.log.count());
    }

    pub fn new_pc(&mut self, address: Address) {
        if self.has_anchor && !self.in_handler {
            self.log.anchor(address);
        }
    }

    /// Takes back the faulting instruction and the waits after it, since the wave will report them again.
    fn replay(&mut self) {
        while self.log.records.last().is_some_and(|last| last.category == Category::Immed) {
            self.log.remove(self.log.records.len() - 1);
        }
        if let Some(&last) = self.log.records.last() {
            self.close_state();
            let floor = self.log.states.first().map_or(self.state_began, |first| first.start);
            let cut = (last.start - CYCLE).clamp(floor, self.mark);
            self.log.states.truncate(self.log.states.partition_point(|span| span.start < cut));
            if let Some(span) = self.log.states.last_mut() {
                span.end = cut;
            }
            (self.state_began, self.mark) = (cut, cut);
            if matches!(last.category, Category::Vmem | Category::Lds | Category::Smem) {
                self.log.remove(self.log.records.len() - 1);
            }
        }
        self.enter(State::Stall, self.mark);
        (self.replaying, self.ready_from) = (true, Cycles::MAX);
    }

    pub fn switch_context(&mut self) {
        self.in_handler = true;
        self.log.wave.contexts = self.log.wave.contexts.saturating_add(1);
    }

    pub fn end(mut self, engine: &mut Engine, time: Cycles) {
        // `s_endpgm` has no token.
        if let Some(start) = self.log.records.last().map(Instruction::end).filter(|&end| end < time) {
            self.log.records.push(Instruction::new(Category::Message, start, start, time - start));
        }
        self.mark = self.mark.max(time);
        self.close_state();
        self.log.end(engine, time, true);
    }

    /// The stream has ended before the wave.
    pub fn abandon(mut self, engine: &mut Engine) {
        self.close_state();
        let end = self.log.estimated_end().max(self.last_inst);
        self.log.end(engine, end, false);
    }
}
