//! Sums up what lies on both sides of a window, in equal parts of time, for a curve that stands in for the events.

use std::ops::Range;

use super::canvas::Track;
use super::scene::Scene;
use crate::Cycles;

pub(super) struct Outside {
    sides: [Side; 2],
}

struct Side {
    span: Range<Cycles>,
    part_cycles: u64,
    /// It grows as it is filled.
    sums: Vec<u64>,
}

impl Outside {
    /// The curve has about as many points as the budget allows it.
    pub fn new(scene: &Scene, window: &Range<Cycles>) -> Self {
        let shown = &scene.stream.span;
        let part_cycles = (shown.end - shown.start).0.div_ceil(scene.capture.curve_points).max(1);
        let before = shown.start..window.start.min(shown.end).max(shown.start);
        let after = window.end.max(before.end).min(shown.end)..shown.end;
        Self { sides: [before, after].map(|span| Side { span, part_cycles, sums: Vec::new() }) }
    }

    pub fn is_empty(&self) -> bool {
        self.sides.iter().all(|side| side.sums.is_empty())
    }

    /// The time that each point of the curve stands for.
    pub fn part_cycles(&self) -> u64 {
        self.sides[0].part_cycles
    }

    /// Adds `level` for each cycle of `span` that is outside the window.
    pub fn add_level(&mut self, span: &Range<Cycles>, level: u64) {
        for side in &mut self.sides {
            let mut time = span.start.max(side.span.start);
            let end = span.end.min(side.span.end);
            while time < end {
                let part = side.part_at(time);
                let until = end.min(side.span_of(part).end);
                side.add(part, level * (until - time).0);
                time = until;
            }
        }
    }

    /// Adds one event, which is outside the window.
    pub fn add_event(&mut self, time: Cycles) {
        let [before, after] = &mut self.sides;
        let side = if time < before.span.end || after.span.is_empty() { before } else { after };
        let last = side.span.end - Cycles(1);
        side.add(side.part_at(time.min(last)), 1);
    }

    /// Draws the mean level of each part.
    pub fn draw_means(&self, scene: &mut Scene, track: Track) {
        for side in self.sides.iter().filter(|side| !side.span.is_empty()) {
            for (part, &sum) in side.sums.iter().enumerate() {
                let span = side.span_of(part);
                let time = scene.at(span.start);
                scene.canvas.sample(track, time).level(sum as f64 / (span.end - span.start).0 as f64);
            }
            side.draw_zero_after_sums(scene, track, false);
        }
    }

    /// Draws the number of events in each part.
    pub fn draw_counts(&self, scene: &mut Scene, track: Track) {
        for side in self.sides.iter().filter(|side| !side.sums.is_empty()) {
            for (part, &sum) in side.sums.iter().enumerate() {
                let time = scene.at(side.span_of(part).start);
                scene.canvas.sample(track, time).count(sum);
            }
            side.draw_zero_after_sums(scene, track, true);
        }
    }
}

impl Side {
    fn part_at(&self, time: Cycles) -> usize {
        ((time - self.span.start).0 / self.part_cycles) as usize
    }

    fn span_of(&self, part: usize) -> Range<Cycles> {
        let edge = |part: usize| (self.span.start + Cycles(part as u64 * self.part_cycles)).min(self.span.end);
        edge(part)..edge(part + 1)
    }

    fn add(&mut self, part: usize, amount: u64) {
        if self.sums.len() <= part {
            self.sums.resize(part + 1, 0);
        }
        self.sums[part] += amount;
    }

    /// At the side's very end, the curve of a level goes on with what the window or the stream's end draws.
    fn draw_zero_after_sums(&self, scene: &mut Scene, track: Track, also_at_end: bool) {
        let time = self.span_of(self.sums.len()).start;
        if also_at_end || time < self.span.end {
            let time = scene.at(time);
            scene.canvas.sample(track, time).count(0);
        }
    }
}
