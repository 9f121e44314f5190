//! Makes a usual record in one go, from its codes and its INST token, in place of opening it and then closing it.
//! That makes decoding 13 to 18 % quicker. The result is the same, to which `order_tests` holds it.
//!
//! Each store counts here. So the codes are an iterator, which moves one pointer where a slice also changes its length.
//! That, `NO_RECORD` and comparing codes as bytes gain 2 to 5 % together, and marking the other paths as cold 1 to 3 %.

use std::hint::{cold_path, select_unpredictable};
use std::slice::Iter;

use super::{BUSY, Phase, TracedWave, code};
use crate::decode::gfx9::ops::{self, OPS};
use crate::host::{prefetch_rest, push_and_prefetch};
use crate::model::{Cycles, Instruction, State};
use crate::token::{Origin, ShortToken};

impl TracedWave {
    /// Handles an INST token, with those of the slot's `codes` that must come first.
    #[inline(always)]
    pub fn codes_and_inst(
        &mut self,
        codes: &mut Iter<ShortToken>,
        inst: ShortToken,
        origin: Origin,
        phase: &mut Phase,
    ) {
        // Another core may have written the slots' lists, which are too many and too short for the processor to foresee.
        // This makes `check -j2` 3 % quicker on cores that share a cache, and a quarter on cores that do not.
        prefetch_rest(codes.as_slice());
        if !self.take_shortcut(codes, inst, origin, *phase) {
            cold_path();
            self.take_waits_and_inst(codes, inst, origin, phase);
        }
    }

    /// Mostly, only waits were in the shortcut's way.
    #[inline(never)]
    fn take_waits_and_inst(
        &mut self,
        codes: &mut Iter<ShortToken>,
        inst: ShortToken,
        origin: Origin,
        phase: &mut Phase,
    ) {
        while let Some(wait) = codes.as_slice().first()
            && wait.code() == code::IMMEDIATE
            && *wait < inst
            && self.free_from != BUSY
        {
            self.free_from = self.immediate(origin.time_of(*wait));
            codes.next();
            if self.take_shortcut(codes, inst, origin, *phase) {
                return;
            }
        }
        self.take_long_way(codes, inst, origin, phase);
    }

    #[inline(never)]
    fn take_long_way(&mut self, codes: &mut Iter<ShortToken>, inst: ShortToken, origin: Origin, phase: &mut Phase) {
        self.take_codes_before(inst, codes, origin);
        self.inst(ops::of_inst(inst.word()), origin.time_of(inst), phase);
        self.free_from = self.end_if_free();
    }

    /// Works out what `free_from` remembers.
    fn end_if_free(&self) -> Cycles {
        let is_free = self.is_running() && self.open_records == 0 && self.stall_marks.is_empty();
        match self.log.records.last() {
            Some(newest) if is_free => newest.end(),
            _ => BUSY,
        }
    }

    /// The next codes must be an issue, or a stall and an issue, and the wave must be free by that issue, which a
    /// [`BUSY`] one never is. If not, this changes nothing and returns false.
    #[inline(always)]
    fn take_shortcut(&mut self, codes: &mut Iter<ShortToken>, inst: ShortToken, origin: Origin, phase: Phase) -> bool {
        debug_assert!(self.free_from == BUSY || self.free_from == self.end_if_free());
        let op_number = ops::of_inst(inst.word());
        let op = OPS[op_number as usize];
        let Some(&[first, second, third, fourth]) = codes.as_slice().first_chunk() else {
            return false;
        };
        if !op.is_plain {
            return false;
        }
        let ready = origin.time_of(first);
        let (start, issued);
        if first.code() == code::STALL {
            (start, issued) = (ready.max(self.free_from), origin.time_of(second));
            if issued <= ready || issued < start || !is_closed_alone(second, [third, fourth], inst) {
                return false;
            }
            codes.nth(1);
            self.states.stall(ready..issued, &mut self.log.states);
        } else {
            (start, issued) = (ready, ready);
            if !is_closed_alone(first, [second, third], inst) || issued < self.free_from {
                return false;
            }
            codes.next();
            self.states.enter(State::Exec, issued, &mut self.log.states);
        }

        let cycles = phase.cycles_of_issue(self.log.wave.occupant.place.simd, op.latency, issued, origin.time_of(inst));
        let record =
            Instruction { matrix: op_number == ops::MATRIX, ..Instruction::new(op.category, start, issued, cycles) };
        self.free_from = record.end();
        self.replayable[op_number as usize] = self.log.count();
        push_and_prefetch(&mut self.log.records, record);
        true
    }
}

/// Whether `inst` closes `issue`, and the slot's next two codes have no bearing on that. An immediate before the INST
/// would, and so would two further records.
#[inline(always)]
fn is_closed_alone(issue: ShortToken, [next, next_but_one]: [ShortToken; 2], inst: ShortToken) -> bool {
    let first_with_bearing = select_unpredictable(next.code() == code::IMMEDIATE, next, next_but_one);
    issue.code() == code::ISSUE && issue < inst && inst < first_with_bearing
}
