//! How many more events may accompany a stream's instructions: the slices of its pipes, loops and states.

use crate::{StreamInfo, WaveShard};

/// Real kernels have up to about this many slices of pipes, barriers and loops for each instruction.
const PIPE_SLICES: f64 = 0.5;
/// They have up to about this many states.
const STATE_SLICES: f64 = 1.0;
/// Once a stream is split, the side without the pipes gets at least this part of the allowance, on top of the rest.
const LEAST_PART: f64 = 0.15;

pub(super) fn usual_companions_per_instruction(draws_states: bool) -> f64 {
    PIPE_SLICES + if draws_states { STATE_SLICES } else { 0.0 }
}

/// Nothing tells in advance how a stream's instructions fall to its shards. So a shard gets an equal part, or what
/// its own instructions earn if that is more.
pub(super) struct Allowance {
    fixed: u64,
    per_instruction: f64,
    used: u64,
    /// Once an event has been refused, all later ones are, so that there is one place to mark.
    is_spent: bool,
}

impl Allowance {
    pub fn of(stream: &StreamInfo) -> Self {
        Self { fixed: stream.most_companions, per_instruction: 0.0, used: 0, is_spent: false }
    }

    /// Says whether one more event may be drawn, now that so many instructions have been.
    #[inline]
    pub fn take(&mut self, instructions: u64) -> bool {
        let earned = (self.per_instruction * instructions as f64) as u64;
        self.is_spent |= self.used >= self.fixed.max(earned);
        self.used += 1;
        !self.is_spent
    }

    /// The allowance of a shard. This one keeps what it needs once all the stream's shards are split off.
    pub fn split_off(&mut self, stream: &StreamInfo, shard: WaveShard, draws_states: bool) -> Self {
        if stream.most_companions == u64::MAX {
            return Self::of(stream);
        }
        let of_pipes = PIPE_SLICES / usual_companions_per_instruction(draws_states);
        let kept = if shard.has_whole_simds() { 0.0 } else { of_pipes };
        self.fixed = (stream.most_companions as f64 * kept.max(LEAST_PART)) as u64;
        let of_shards = (1.0 - kept).max(LEAST_PART);
        Self {
            fixed: (stream.most_companions as f64 * of_shards) as u64 / u64::from(WaveShard::COUNT),
            per_instruction: stream.companions_per_instruction * of_shards,
            ..Self::of(stream)
        }
    }
}
