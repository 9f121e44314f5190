//! A traced wave from gfx10 on. One token makes one record.

mod solo;

use std::hint::cold_path;

use super::ops::{Effect, Op};
use super::states::States;
use crate::decode::engine::Engine;
use crate::decode::wave_log::WaveLog;
use crate::host::push_and_prefetch;
use crate::model::{Address, Category, Cycles, Instruction, Occupant, State, WaveId};

const CYCLE: Cycles = Cycles(1);

pub(super) struct TracedWave {
    log: WaveLog,
    /// Whether a trap or context handler has the slot. Its instructions leave no records.
    in_handler: bool,
    /// The time of the latest INST token outside a handler. One that leaves a record need not set it.
    last_inst: Cycles,
    /// Whether the wave has had an anchor, or expected one. Until then NEW_PC is ignored.
    has_anchor: bool,
    states: States,
    /// On MI400, whether a matrix scale was loaded for the next instruction.
    scale_loaded: bool,
    /// On MI400, whether an instruction has faulted. The wave is stalled until that is issued again.
    replaying: bool,
    /// WAVE_READY is ignored before this time, so that it does not shorten the stall of a replay.
    ready_counts_from: Cycles,
}

impl TracedWave {
    pub fn begin(engine: &mut Engine, occupant: Occupant, time: Cycles) -> Box<Self> {
        Box::new(Self {
            has_anchor: occupant.entry.is_known(),
            log: WaveLog::begin(engine, occupant, time),
            in_handler: false,
            last_inst: Cycles(0),
            states: States::new(time),
            scale_loaded: false,
            replaying: false,
            ready_counts_from: Cycles(0),
        })
    }

    pub fn id(&self) -> WaveId {
        self.log.wave.id
    }

    pub fn slot(&self) -> u8 {
        self.log.wave.occupant.place.slot
    }

    /// The number of the wave's newest record. It must have one.
    pub fn newest_record(&self) -> u64 {
        self.log.count() - 1
    }

    #[inline(always)]
    fn enter(&mut self, state: State, time: Cycles) {
        self.states.enter(state, time, &mut self.log.states);
    }

    /// Handles WAVE_READY: the wave could issue, and stalls until it does.
    #[inline(always)]
    pub fn ready(&mut self, time: Cycles) {
        if time >= self.ready_counts_from {
            self.enter(State::Stall, time);
        }
    }

    /// An instruction issues. If the wave was stalled, its record starts at the latest WAVE_READY. Returns whether it
    /// left a record.
    #[inline(always)]
    pub fn issue(&mut self, op: Op, time: Cycles) -> bool {
        if self.in_handler {
            cold_path();
            return false;
        }
        let record_from = |start| Instruction {
            matrix: op.effect == Effect::Matrix,
            ..Instruction::new(op.category, start, time, Cycles(op.cycles.into()))
        };
        // With a push of its own, the usual case need not work out a stall. That makes decoding up to 1 % quicker.
        if self.states.current() == State::Exec {
            self.states.go_on_to(time);
            push_and_prefetch(&mut self.log.records, record_from(time));
        } else {
            let start = if self.states.current() == State::Stall { self.states.lasts_to().min(time) } else { time };
            self.enter(State::Exec, time);
            push_and_prefetch(&mut self.log.records, record_from(start));
        }
        true
    }

    /// Handles an INST token. Returns whether it left a record that a unit executes.
    #[inline(always)]
    pub fn inst(&mut self, op: Op, time: Cycles) -> bool {
        if !self.in_handler && !matches!(op.effect, Effect::EnterHandler | Effect::LeaveHandler) {
            self.last_inst = time;
        }
        if matches!(op.effect, Effect::Issue | Effect::Matrix) {
            self.issue_inst(op, time)
        } else {
            self.special_inst(op, time)
        }
    }

    /// As [`Self::issue`], with what MI400 does only for an INST token.
    #[inline(always)]
    fn issue_inst(&mut self, mut op: Op, mut time: Cycles) -> bool {
        // One test for both keeps the usual path short.
        if self.scale_loaded | self.replaying {
            if self.scale_loaded {
                self.scale_loaded = false;
                time = time - CYCLE;
                op.cycles += 1;
            }
            if self.replaying && self.states.current() == State::Stall && self.states.lasts_to() < time {
                self.replaying = false;
                self.ready_counts_from = time + CYCLE;
            }
        }
        self.issue(op, time)
    }

    /// An instruction that needs no unit has completed. It is taken to have waited since the end of the record before.
    #[inline(always)]
    pub fn immediate(&mut self, time: Cycles) {
        if !self.in_handler {
            let start = self.log.records.last().map_or(time, |previous| previous.end().min(time));
            self.enter(State::Wait, start);
            self.enter(State::Exec, time + CYCLE);
            push_and_prefetch(&mut self.log.records, Instruction::new(Category::Immed, start, time, CYCLE));
        }
    }

    /// Handles an op that does more than issue. It returns the same as [`Self::inst`].
    #[inline(never)]
    fn special_inst(&mut self, op: Op, time: Cycles) -> bool {
        match op.effect {
            Effect::Call => {
                let has_record = self.issue_inst(op, time);
                if has_record {
                    self.expect_anchor();
                }
                return has_record;
            }
            Effect::Immediate => self.immediate(time),
            Effect::EnterHandler => self.enter_handler(),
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

    /// A unit has executed the record with this number. A delay too long for a record to hold counts as none.
    pub fn executed(&mut self, number: u64, time: Cycles) {
        if let Some(record) = self.log.held(number) {
            record.exec_delay = u16::try_from((time - record.issued).0).unwrap_or(0);
        }
    }

    /// NEW_PC will give the address of the wave's next record.
    fn expect_anchor(&mut self) {
        self.has_anchor = true;
        self.log.expect_anchor(self.log.count());
    }

    pub fn new_pc(&mut self, address: Address) {
        if self.has_anchor && !self.in_handler {
            self.log.anchor(address);
        }
    }

    /// Takes back the faulting instruction and the waits after it, since the wave will report them again. It is
    /// stalled from one cycle before that instruction.
    fn replay(&mut self) {
        while self.log.records.last().is_some_and(|last| last.category == Category::Immed) {
            self.remove_newest_record();
        }
        if let Some(&faulted) = self.log.records.last() {
            self.states.cut_at(faulted.start - CYCLE, &mut self.log.states);
            if matches!(faulted.category, Category::Vmem | Category::Lds | Category::Smem) {
                self.remove_newest_record();
            }
        }
        self.enter(State::Stall, self.states.lasts_to());
        self.replaying = true;
        self.ready_counts_from = Cycles::MAX;
    }

    fn remove_newest_record(&mut self) {
        self.log.remove(self.log.records.len() - 1);
    }

    pub fn enter_handler(&mut self) {
        self.in_handler = true;
    }

    /// The wave's context is saved or restored.
    pub fn switch_context(&mut self) {
        self.enter_handler();
        self.log.wave.contexts = self.log.wave.contexts.saturating_add(1);
    }

    pub fn release_if_full(&mut self, engine: &mut Engine) {
        if self.log.is_full() {
            self.log.release(engine, WaveLog::HELD_RECORDS);
        }
    }

    pub fn release_if_asleep(&mut self, engine: &mut Engine) {
        // The next immediate starts at the end of the newest record.
        const RECORDS_KEPT: usize = 1;
        if self.log.has_slept() {
            self.log.release(engine, RECORDS_KEPT);
        }
    }

    pub fn end(mut self, engine: &mut Engine, time: Cycles) {
        // `s_endpgm` has no token, and is taken to fill the gap after the last record.
        if let Some(last) = self.log.records.last()
            && last.end() < time
        {
            let start = last.end();
            push_and_prefetch(&mut self.log.records, Instruction::new(Category::Message, start, start, time - start));
        }
        self.enter(self.states.current(), time);
        self.states.log_current(&mut self.log.states);
        self.log.end(engine, time, true);
    }

    /// The stream has ended before the wave.
    pub fn abandon(mut self, engine: &mut Engine) {
        self.states.log_current(&mut self.log.states);
        let end = self.log.estimated_end().max(self.last_inst);
        self.log.end(engine, end, false);
    }
}
