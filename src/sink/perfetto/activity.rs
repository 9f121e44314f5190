//! How many waves of a traced CU are executing, waiting and stalled, as means over equal parts of the timeline.

use std::collections::BTreeMap;

use super::stream::{Scene, traced_rank};
use crate::model::{Cycles, State, StateSpan};

const MOST_PARTS: u64 = 4096;
const SHORTEST_PART: u64 = 32;
const DRAWN: [(State, &str); 3] =
    [(State::Exec, "Waves executing"), (State::Wait, "Waves waiting"), (State::Stall, "Waves stalled")];

/// By CU and part: the cycles of each state.
#[derive(Default)]
pub(super) struct Activity(BTreeMap<u8, Vec<[u64; 4]>>);

/// Each part is 2 to the power of this many cycles long.
fn scale(scene: &Scene) -> u32 {
    let length = (scene.stream.span.end - scene.stream.span.start).0;
    length.div_ceil(MOST_PARTS).max(SHORTEST_PART).next_power_of_two().ilog2()
}

impl Activity {
    pub fn add(&mut self, scene: &Scene, cu: u8, states: &[StateSpan]) {
        let (shown, scale) = (&scene.stream.span, scale(scene));
        let parts =
            self.0.entry(cu).or_insert_with(|| vec![[0; 4]; ((shown.end - shown.start).0 >> scale) as usize + 1]);
        for span in states {
            let [mut from, to] = [span.start, span.end].map(|time| (time.min(shown.end) - shown.start).0);
            while from < to {
                let part = from >> scale;
                let next = to.min((part + 1) << scale);
                parts[part as usize][span.state as usize] += next - from;
                from = next;
            }
        }
    }

    pub fn draw(&self, scene: &mut Scene) {
        let scale = scale(scene);
        for (&cu, parts) in self.0.iter().filter(|(_, parts)| parts.iter().any(|part| part[State::Exec as usize] > 0)) {
            for (state, name) in DRAWN {
                let row = scene
                    .traced_row(cu, name.into(), traced_rank::ACTIVITY + state as i32)
                    .counter("waves", Some("activity"));
                let track = scene
                    .canvas
                    .track(scene.general, row.described(format!("The mean over each {} cycles.", 1u64 << scale)));
                let mut drawn = None;
                // Sixteenths are fine enough to look at, and compress well.
                let sixteenths = parts.iter().map(|part| (16 * part[state as usize]).div_ceil(1 << scale)).chain([0]);
                for (part, level) in (0..).zip(sixteenths).filter(|&(_, level)| drawn.replace(level) != Some(level)) {
                    let time = scene.at(scene.stream.span.start + Cycles(part << scale));
                    scene.canvas.sample(track, time).level(level as f64 / 16.0);
                }
            }
        }
    }
}
