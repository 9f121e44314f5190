//! Makes a usual record in one go, from its codes and its INST token, in place of opening it and then closing it.
//! That makes decoding a tenth quicker. The result is the same, to which `order_tests` holds it.

use std::hint::select_unpredictable;

use super::{Phase, TracedWave, code};
use crate::decode::gfx9::ops::{self, OPS};
use crate::model::{Instruction, State};
use crate::token::{Origin, ShortToken};

impl TracedWave {
    /// Handles an INST token, with those of the slot's `codes` that must come first.
    #[inline(always)]
    pub fn codes_and_inst(&mut self, codes: &mut &[ShortToken], inst: ShortToken, origin: Origin, phase: &mut Phase) {
        while !self.take_shortcut(codes, inst, origin, *phase) {
            // Mostly, only a wait is in the way.
            match **codes {
                [wait, ref rest @ ..] if wait.word() == code::IMMEDIATE && wait < inst => {
                    self.issue_code(code::IMMEDIATE, origin.time_of(wait));
                    *codes = rest;
                }
                _ => return self.take_long_way(codes, inst, origin, phase),
            }
        }
    }

    #[inline(never)]
    fn take_long_way(&mut self, codes: &mut &[ShortToken], inst: ShortToken, origin: Origin, phase: &mut Phase) {
        self.take_codes_before(inst, codes, origin);
        self.inst(ops::of_inst(inst.word()), origin.time_of(inst), phase);
    }

    /// The next codes must be an issue, or a stall and an issue, and the record before must have ended by that issue.
    /// If not, this changes nothing and returns false.
    #[inline(always)]
    fn take_shortcut(&mut self, codes: &mut &[ShortToken], inst: ShortToken, origin: Origin, phase: Phase) -> bool {
        let op_number = ops::of_inst(inst.word());
        let op = OPS[op_number as usize];
        let (Some(&[first, second, third, fourth]), Some(previous)) = (codes.first_chunk(), self.log.records.last())
        else {
            return false;
        };
        if !op.is_plain || !self.is_running() || self.open_records > 0 || !self.stall_marks.is_empty() {
            return false;
        }
        let ready = origin.time_of(first);
        let (start, issued);
        if first.word() == code::STALL {
            (start, issued) = (ready.max(previous.end()), origin.time_of(second));
            if issued <= ready || issued < start || !is_closed_alone(second, [third, fourth], inst) {
                return false;
            }
            *codes = &codes[2..];
            self.states.enter(State::Stall, ready, &mut self.log.states);
            self.states.enter(State::Exec, issued, &mut self.log.states);
        } else {
            (start, issued) = (ready, ready);
            if !is_closed_alone(first, [second, third], inst) || issued < previous.end() {
                return false;
            }
            *codes = &codes[1..];
            self.states.enter(State::Exec, issued, &mut self.log.states);
        }

        let cycles = phase.cycles_of_issue(self.log.wave.occupant.place.simd, op.latency, issued, origin.time_of(inst));
        let record = Instruction::new(op.category, start, issued, cycles);
        self.replayable[op_number as usize] = Some(self.log.count());
        self.log.records.push(Instruction { matrix: op_number == ops::MATRIX, ..record });
        true
    }
}

/// Whether `inst` closes `issue`, and the slot's next two codes have no bearing on that. An immediate before the INST
/// would, and so would two further records.
#[inline(always)]
fn is_closed_alone(issue: ShortToken, [next, next_but_one]: [ShortToken; 2], inst: ShortToken) -> bool {
    let first_with_bearing = select_unpredictable(next.word() == code::IMMEDIATE, next, next_but_one);
    issue.word() == code::ISSUE && issue < inst && inst < first_with_bearing
}
