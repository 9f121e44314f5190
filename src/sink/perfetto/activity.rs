//! How many waves of a traced CU are executing, waiting and stalled, as means over equal parts of the timeline.

use std::collections::BTreeMap;
use std::ops::Range;

use super::canvas::Track;
use super::rank;
use super::scene::Scene;
use crate::{Cycles, State, StateSpan};

const SHORTEST_PART: u64 = 32;
/// Means are rounded up to sixteenths, which are fine enough to look at and compress well.
const STEPS_PER_WAVE: u64 = 16;
const ROWS: [(State, &str); 3] =
    [(State::Exec, "Waves executing"), (State::Wait, "Waves waiting"), (State::Stall, "Waves stalled")];

/// The cycles that waves spent in each state during one part.
type Part = [u64; State::ALL.len()];

pub(super) struct ActivityRows {
    shown: Range<Cycles>,
    /// A part is 2 to the power of this many cycles long, so that finding it takes no division.
    part_bits: u32,
    parts_by_cu: BTreeMap<u8, Vec<Part>>,
}

impl ActivityRows {
    pub fn new(shown: Range<Cycles>, most_parts: u64) -> Self {
        let length = shown.end - shown.start;
        let part_cycles = length.0.div_ceil(most_parts).max(SHORTEST_PART).next_power_of_two();
        Self { shown, part_bits: part_cycles.ilog2(), parts_by_cu: BTreeMap::new() }
    }

    pub fn add(&mut self, cu: u8, states: &[StateSpan]) {
        let shown = self.shown.clone();
        let part_bits = self.part_bits;
        let since_start = |time: Cycles| (time.min(shown.end) - shown.start).0;
        let last_part = since_start(shown.end) >> part_bits;
        let parts = self.parts_by_cu.entry(cu).or_insert_with(|| vec![Part::default(); last_part as usize + 1]);
        for span in states {
            let (mut time, end) = (since_start(span.start), since_start(span.end));
            // Nearly all spans lie within one part.
            while time >> part_bits < end >> part_bits {
                let part_end = ((time >> part_bits) + 1) << part_bits;
                parts[(time >> part_bits) as usize][span.state as usize] += part_end - time;
                time = part_end;
            }
            parts[(time >> part_bits) as usize][span.state as usize] += end.saturating_sub(time);
        }
    }

    /// Adds the states that a shard of the same stream has had.
    pub fn absorb(&mut self, shard: Self) {
        for (cu, more) in shard.parts_by_cu {
            let parts = self.parts_by_cu.entry(cu).or_insert_with(|| vec![Part::default(); more.len()]);
            for (cycles, more) in parts.as_flattened_mut().iter_mut().zip(more.as_flattened()) {
                *cycles += more;
            }
        }
    }

    pub fn draw(&self, scene: &mut Scene) {
        for (&cu, parts) in &self.parts_by_cu {
            // Where instruction tracing was off, waves are idle throughout.
            let has_executed = parts.iter().any(|part| part[State::Exec as usize] > 0);
            if !has_executed {
                continue;
            }
            for (state, name) in ROWS {
                let row = scene
                    .traced_row(cu, name, rank::in_traced_cu::activity(state))
                    .counter("waves", Some("activity"))
                    .described(format!("The mean over each {} cycles.", self.part_cycles()));
                let track = scene.general_track(row);
                self.draw_state(scene, track, parts, state);
            }
        }
    }

    fn draw_state(&self, scene: &mut Scene, track: Track, parts: &[Part], state: State) {
        // An empty part after the last brings the counter back to 0.
        let cycles_by_part = parts.iter().map(|part| part[state as usize]).chain([0]);
        let mut drawn_steps = None;
        for (part, cycles) in (0..).zip(cycles_by_part) {
            let steps = (STEPS_PER_WAVE * cycles).div_ceil(self.part_cycles());
            if drawn_steps != Some(steps) {
                drawn_steps = Some(steps);
                let time = scene.at(self.shown.start + Cycles(part * self.part_cycles()));
                scene.canvas.sample(track, time).level(steps as f64 / STEPS_PER_WAVE as f64);
            }
        }
    }

    fn part_cycles(&self) -> u64 {
        1 << self.part_bits
    }
}
