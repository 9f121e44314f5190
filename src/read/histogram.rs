//! Counts events over time, to find a window that holds a given number of them.

use std::ops::Range;

use crate::model::Cycles;

/// How many events start in each equal part of a span of the timeline.
#[derive(Clone)]
pub(super) struct Histogram {
    start: Cycles,
    /// Each part is 2 to the power of this many cycles long.
    scale: u32,
    counts: Vec<u64>,
}

impl Histogram {
    pub const MOST_PARTS: u64 = 1 << 14;
    pub const FEWEST_PARTS: u64 = 64;
    /// A window is made of whole parts, so it needs to have at least about this many.
    const PARTS_PER_WINDOW: u64 = 8;
    /// A closer look covers up to this many parts on each side of the median.
    const PARTS_AROUND_MEDIAN: usize = 64;

    pub fn new(span: &Range<Cycles>, most_parts: u64) -> Self {
        let length = (span.end - span.start).0.max(1);
        let scale = length.div_ceil(most_parts).next_power_of_two().ilog2();
        Self { start: span.start, scale, counts: vec![0; length.div_ceil(1 << scale) as usize] }
    }

    /// A time outside the span is not counted.
    #[inline]
    pub fn add(&mut self, time: Cycles, events: u64) {
        let part = time.0.wrapping_sub(self.start.0) >> self.scale;
        if let Some(count) = self.counts.get_mut(part as usize) {
            *count += events;
        }
    }

    /// Adds the counts of a histogram over the same span.
    pub fn absorb(&mut self, other: &Self) {
        for (count, more) in self.counts.iter_mut().zip(&other.counts) {
            *count += more;
        }
    }

    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The events of the parts that begin in `window`.
    pub fn total_in(&self, window: &Range<Cycles>) -> u64 {
        let is_inside = |&(part, _): &(usize, &u64)| window.contains(&self.span(part..part).start);
        self.counts.iter().enumerate().filter(is_inside).map(|(_, count)| count).sum()
    }

    /// The span to count again in finer parts, if these are too coarse for a window of `budget` events.
    pub fn closer_look(&self, budget: u64) -> Option<Range<Cycles>> {
        let median = self.median();
        let is_too_coarse = Self::PARTS_PER_WINDOW * self.counts[median] > budget;
        // It covers at most a quarter of the parts, so that each look is closer than the one before.
        let reach = Self::PARTS_AROUND_MEDIAN.min(self.counts.len() / 8).max(1);
        let around = median.saturating_sub(reach)..median + reach;
        (budget > 0 && self.scale > 0 && is_too_coarse).then(|| self.span(around))
    }

    /// The widest window around the median that holds at most `budget`. It grows on the side that has fewer.
    pub fn window(&self, budget: u64) -> Range<Cycles> {
        let median = self.median();
        let mut parts = median..median;
        let mut before = 0;
        let mut after = 0;
        loop {
            let count_if_it_fits =
                |part: usize| self.counts.get(part).filter(|&count| before + after + count <= budget);
            // The median's own part comes first.
            let earlier = if parts.is_empty() { None } else { parts.start.checked_sub(1).and_then(count_if_it_fits) };
            match (earlier, count_if_it_fits(parts.end)) {
                (Some(count), later) if later.is_none() || before < after => {
                    parts.start -= 1;
                    before += count;
                }
                (_, Some(count)) => {
                    parts.end += 1;
                    after += count;
                }
                _ => return self.span(parts),
            }
        }
    }

    fn span(&self, parts: Range<usize>) -> Range<Cycles> {
        let edge = |part: usize| self.start + Cycles((part as u64) << self.scale);
        edge(parts.start)..edge(parts.end)
    }

    fn median(&self) -> usize {
        let half = self.total() / 2;
        let mut seen = 0;
        for (part, count) in self.counts.iter().enumerate() {
            seen += count;
            if seen > half {
                return part;
            }
        }
        0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_grows_evenly_from_the_median() {
        let mut histogram = Histogram::new(&(Cycles(100)..Cycles(200)), Histogram::MOST_PARTS);
        for time in 90..210 {
            histogram.add(Cycles(time), 1);
        }
        assert_eq!(histogram.total(), 100);
        assert_eq!(histogram.window(0), Cycles(150)..Cycles(150));
        assert_eq!(histogram.window(11), Cycles(145)..Cycles(156));
        assert_eq!(histogram.window(1000), Cycles(100)..Cycles(200));
    }

    #[test]
    fn coarse_parts_get_a_closer_look() {
        let mut histogram = Histogram::new(&(Cycles(0)..Cycles(1 << 18)), Histogram::MOST_PARTS);
        histogram.add(Cycles(16_000), 10);
        assert_eq!(histogram.closer_look(79), Some(Cycles(16_000 - 64 * 16)..Cycles(16_000 + 64 * 16)));
        assert_eq!(histogram.closer_look(80), None);
    }
}
