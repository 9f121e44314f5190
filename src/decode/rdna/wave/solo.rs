//! Takes the tokens of a wave that has the SIMD to itself for a while: its VALU instructions, and the stalls and waits
//! between them. That makes decoding gfx12 an eighth quicker. The result is the same, to which `run_tests` holds it.

use super::{CYCLE, TracedWave};
use crate::decode::wave_log::WaveLog;
use crate::host::Tail;
use crate::model::{Category, Cycles, Instruction, State, StateSpan};
use crate::token::rdna::{IMMED, VALU, WAVE_READY};
use crate::token::{Field, Layout, Run, ShortBits, TokenHead};

impl TracedWave {
    /// Says how many tokens from the start of `run` it has taken. `slot_mask` is where WAVE_READY has its slots.
    ///
    /// The wave must just have issued an instruction that left a record, and must not be on MI400.
    #[inline(never)]
    pub fn go_on_alone(&mut self, run: &Run, slot_mask: ShortBits) -> usize {
        let slot = u32::from(self.slot());
        let is_valu = |word| names_slot(word, &VALU, slot);
        let is_ready_alone = |word| WAVE_READY.is_prefix_of(word) && slot_mask.of(word) == 1 << slot;

        let Self { log: WaveLog { records, states: spans, .. }, states, .. } = self;
        // This is where the newest record ends.
        let mut end = records.last().map_or(Cycles::MAX, Instruction::end);
        let (mut records, mut spans) = (Tail::of(records), Tail::of(spans));
        let mut rest = run.clone();
        while !records.is_full() {
            let mut after = rest.clone();
            let Some(head) = after.next() else { break };
            if is_valu(head.word) {
                let record = valu_record(head.time, head);
                states.go_on_to(head.time);
                records.push(record);
                end = record.end();
            } else if is_ready_alone(head.word)
                && spans.has_room_for_two()
                && states.is_interrupted_at(head.time)
                && let Some(issue) = after.next_if(is_valu)
                && issue.time > head.time
            {
                let record = valu_record(head.time, issue);
                states.interrupt(StateSpan::new(State::Stall, head.time..issue.time), &mut spans);
                records.push(record);
                end = record.end();
            } else if names_slot(head.word, &IMMED, slot)
                && spans.has_room_for_two()
                && end <= head.time
                && states.is_interrupted_at(end)
            {
                let record = Instruction::new(Category::Immed, end, head.time, CYCLE);
                states.interrupt(StateSpan::new(State::Wait, end..record.end()), &mut spans);
                records.push(record);
                end = record.end();
            } else {
                break;
            }
            rest = after;
        }
        run.len() - rest.len()
    }
}

/// Whether the token that starts with `word` has this layout and this slot. One comparison tells both.
#[inline(always)]
fn names_slot(word: u32, layout: &Layout, slot: u32) -> bool {
    let field = layout.bits(Field::Slot);
    word & (layout.prefix_mask() | field.in_place() as u32) == u32::from(layout.prefix) | (slot << field.low)
}

#[inline(always)]
fn valu_record(start: Cycles, issue: TokenHead) -> Instruction {
    let cycles = 1 + VALU.bits(Field::Twice).short().of(issue.word);
    Instruction::new(Category::Valu, start, issue.time, Cycles(cycles.into()))
}
