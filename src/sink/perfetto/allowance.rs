//! How many events may accompany the instructions, and how a stream and its shards divide them.

use crate::{StreamInfo, WaveShard};

/// Real kernels have up to about this many slices of pipes, barriers and loops for each instruction.
const USUAL_SLICES: f64 = 0.5;
/// They have up to about this many states.
const STATE_SLICES: f64 = 1.0;
/// This leaves room for every pass through a loop of seven instructions. More could exceed the budget by over a tenth.
const LOOP_SLICES: f64 = 0.15;
/// Barriers are few, and get one part in this many of a stream's allowance.
const PARTS_FOR_BARRIERS: u64 = 8;
/// A shard with no instruction in the window can still have waves and gaps that reach into it.
const AT_THE_EDGES: u64 = 32;

pub(super) fn companions_per_instruction(draws_states: bool) -> f64 {
    USUAL_SLICES + if draws_states { STATE_SLICES } else { 0.0 }
}

/// The allowances once a shard is split off. Neither side knows what the other has left, so the rarer kind of slice,
/// barriers or loops, gets its room on top.
pub(super) struct Division {
    pub of_stream: u64,
    pub of_shard: u64,
}

impl Division {
    /// There is none if the shard's part of the instructions is unknown.
    pub fn new(stream: &StreamInfo, shard: WaveShard, draws_states: bool) -> Option<Self> {
        let by_instructions = stream.most_companions_of(shard)?;
        let usual = companions_per_instruction(draws_states);
        let part = |allowance: u64, slices: f64| (allowance as f64 * slices / usual) as u64;
        let (of_stream, of_shard) = if shard.is_by_simd() {
            (stream.most_companions / PARTS_FOR_BARRIERS, by_instructions)
        } else {
            (part(stream.most_companions, USUAL_SLICES), part(by_instructions, usual - USUAL_SLICES + LOOP_SLICES))
        };
        Some(Self { of_stream, of_shard: of_shard.saturating_add(AT_THE_EDGES) })
    }
}
