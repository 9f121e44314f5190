//! How many waves are active: at every change within the budget's window, and as means outside it.

use super::canvas::Track;
use super::outside::Outside;
use super::scene::Scene;
use crate::Cycles;

pub(super) struct WaveCurve {
    track: Track,
    count: u64,
    /// The time at which `count` last changed.
    since: Cycles,
    outside: Outside,
}

impl WaveCurve {
    pub fn new(scene: &Scene, track: Track) -> Self {
        Self { track, count: 0, since: Cycles(0), outside: Outside::new(scene, &scene.stream.wave_window) }
    }

    pub fn add_wave(&mut self, scene: &mut Scene, time: Cycles) {
        self.change(scene, time, self.count + 1);
    }

    pub fn remove_wave(&mut self, scene: &mut Scene, time: Cycles) {
        self.change(scene, time, self.count - 1);
    }

    pub fn finish(&self, scene: &mut Scene) {
        self.outside.draw_means(scene, self.track);
        let shown = &scene.stream.span;
        if scene.stream.wave_window.end < shown.end {
            self.draw(scene, shown.end);
        }
    }

    fn change(&mut self, scene: &mut Scene, time: Cycles, count: u64) {
        let time = time.max(self.since).max(scene.stream.span.start).min(scene.stream.span.end);
        let window = scene.stream.wave_window.clone();
        if self.count > 0 {
            self.outside.add_level(&(self.since..time), self.count);
        }
        if (self.since..=time).contains(&window.start) && self.since < window.start && !window.is_empty() {
            self.draw(scene, window.start);
        }
        self.since = time;
        self.count = count;
        if window.contains(&time) {
            self.draw(scene, time);
        }
    }

    fn draw(&self, scene: &mut Scene, time: Cycles) {
        let time = scene.at(time);
        scene.canvas.sample(self.track, time).count(self.count);
    }
}
