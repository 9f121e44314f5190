//! Holds a long step of an RDNA stream's clock against the realtime samples on both sides of it.
//!
//! A changed byte often turns into a STAMP with a huge delta. Nothing in that token is impossible, but the realtime
//! counter has not moved with it.

/// A reading of the realtime counter, and the stream's clock at it.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub clock: u64,
    pub tick: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct JumpCheck {
    first: Option<Sample>,
    latest: Option<Sample>,
    running_waves: u64,
}

impl JumpCheck {
    /// The usual counter of 100 MHz would need a shader clock of 5 GHz for this.
    const MOST_CYCLES_PER_TICK: u64 = 50;
    /// Samples are coarse, so this many cycles are never held against a stream.
    const SLACK: u64 = 4096;
    /// An idle shader engine may send its samples late.
    const IDLE_SLACK: u64 = 1 << 24;

    pub fn sample(&mut self, sample: Sample) {
        self.first.get_or_insert(sample);
        self.latest = Some(sample);
    }

    pub fn wave_starts(&mut self) {
        self.running_waves += 1;
    }

    pub fn wave_ends(&mut self) {
        self.running_waves = self.running_waves.saturating_sub(1);
    }

    /// Whether a step of `cycles` could be found impossible, so that it is worth looking for the next sample.
    pub fn can_judge(&self, cycles: u64) -> bool {
        self.latest.is_some() && cycles > self.slack()
    }

    /// Whether too little real time passes until `next_tick` for a step of `cycles` to lie before it.
    pub fn rules_out(&self, cycles: u64, next_tick: u64) -> bool {
        let (Some(first), Some(latest)) = (self.first, self.latest) else { return false };
        // A counter that wraps or is reset says nothing.
        let Some(ticks) = next_tick.checked_sub(latest.tick) else { return false };
        // Some chips have a slower counter, which the samples so far then show.
        let ticks_so_far = latest.tick.saturating_sub(first.tick);
        let usual = (latest.clock - first.clock).checked_div(ticks_so_far).unwrap_or(0);
        let most = Self::MOST_CYCLES_PER_TICK.max(usual.saturating_mul(2));
        cycles > most.saturating_mul(ticks).saturating_add(self.slack())
    }

    fn slack(&self) -> u64 {
        if self.running_waves > 0 { Self::SLACK } else { Self::IDLE_SLACK }
    }
}
