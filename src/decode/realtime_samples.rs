//! Chooses the readings of the realtime counter from which a stream's clock rate can be worked out.

use crate::model::{Cycles, Generation, Ticks};

/// Collects samples that rise in both clocks, and thins them out.
pub(super) struct RealtimeSamples {
    kept: Vec<(Cycles, Ticks)>,
    /// The latest sample that rose, whether it was kept or not.
    latest: Option<(Cycles, Ticks)>,
    /// The least distance between kept samples.
    spacing: Cycles,
    /// The bits of the counter that the stream carries.
    tick_mask: u64,
}

impl RealtimeSamples {
    const MOST: usize = 1 << 14;
    /// Samples are coarse, so closer ones would give wild clock rates.
    const LEAST_SPACING: Cycles = Cycles(2048);

    pub fn new(generation: Generation) -> Self {
        let tick_mask = u64::MAX >> (u64::BITS - generation.realtime_bits());
        Self { kept: Vec::new(), latest: None, spacing: Self::LEAST_SPACING, tick_mask }
    }

    #[inline]
    pub fn add(&mut self, time: Cycles, mut tick: Ticks) {
        if let Some((latest_time, latest_tick)) = self.latest {
            // The counter may have wrapped. A step of more than half its range is one backwards.
            let step = tick.0.wrapping_sub(latest_tick.0) & self.tick_mask;
            if time <= latest_time || step == 0 || step > self.tick_mask / 2 {
                return;
            }
            tick = latest_tick + Ticks(step);
        }
        self.latest = Some((time, tick));
        if self.kept.last().is_none_or(|&(last_time, _)| time - last_time >= self.spacing) {
            self.kept.push((time, tick));
        }
        if self.kept.len() == Self::MOST {
            self.drop_every_other(time);
        }
    }

    /// Later samples are then spaced as those that remain are on average.
    #[cold]
    fn drop_every_other(&mut self, now: Cycles) {
        self.kept = self.kept.iter().copied().step_by(2).collect();
        let (first_time, _) = self.kept[0];
        self.spacing = Cycles(2 * (now - first_time).0 / Self::MOST as u64);
    }

    /// The kept samples. They reach from the first to the latest.
    pub fn finish(mut self) -> Vec<(Cycles, Ticks)> {
        let Some(latest) = self.latest else { return self.kept };
        if let [_first, .., last] = &mut self.kept[..] {
            *last = latest;
        } else if self.kept.last() != Some(&latest) {
            self.kept.push(latest);
        }
        self.kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(generation: Generation, samples: impl IntoIterator<Item = (u64, u64)>) -> Vec<(u64, u64)> {
        let mut collected = RealtimeSamples::new(generation);
        for (time, tick) in samples {
            collected.add(Cycles(time), Ticks(tick));
        }
        collected.finish().iter().map(|(time, tick)| (time.0, tick.0)).collect()
    }

    #[test]
    fn samples_must_rise_in_both_clocks() {
        let samples = [(5000, 100), (5000, 200), (8000, 100), (11_000, 99), (14_000, 101)];
        assert_eq!(kept(Generation::Gfx12, samples), [(5000, 100), (14_000, 101)]);
    }

    #[test]
    fn close_samples_are_left_out_but_the_first_and_the_latest_stay() {
        assert_eq!(kept(Generation::Gfx9, []), []);
        assert_eq!(kept(Generation::Gfx9, [(10, 1)]), [(10, 1)]);
        assert_eq!(kept(Generation::Gfx9, [(10, 1), (20, 2), (30, 3)]), [(10, 1), (30, 3)]);
        let samples = [(10, 1), (2057, 2), (2058, 3), (5000, 4), (5001, 5)];
        assert_eq!(kept(Generation::Gfx9, samples), [(10, 1), (2058, 3), (5001, 5)]);
    }

    #[test]
    fn only_gfx11_wraps_at_36_bits() {
        let samples = [(0, (1 << 36) - 4), (4096, 8)];
        assert_eq!(kept(Generation::Gfx11, samples), [(0, (1 << 36) - 4), (4096, (1 << 36) + 8)]);
        assert_eq!(kept(Generation::Gfx12, samples), [(0, (1 << 36) - 4)]);
        assert_eq!(kept(Generation::Gfx11, [(0, 0), (4096, 1 << 35)]).len(), 1);
        assert_eq!(kept(Generation::Gfx11, [(0, 0), (4096, (1 << 35) - 1)]).len(), 2);
    }

    #[test]
    fn many_samples_are_thinned_out_evenly() {
        let found = kept(Generation::Gfx12, (0..20_000).map(|index| (1_000_000 + 4096 * index, index)));
        // The first 16,384 are halved. The spacing is then just under two samples, so the rest are too.
        assert_eq!(found.len(), 10_000);
        assert_eq!([found[0].1, found[1].1, found[9998].1, found[9999].1], [0, 2, 19_996, 19_999]);
    }
}
