//! The rows about a whole shader engine, as opposed to its traced waves.

use super::api::ApiRows;
use super::counters::CounterRows;
use super::engine::EngineRows;
use super::scene::Scene;
use crate::{Event, EventKind};

pub(super) struct OverallRows {
    pub engine: EngineRows,
    counters: CounterRows,
    /// Every shader engine repeats the driver's markers, so only the first stream draws them.
    api: Option<ApiRows>,
}

impl OverallRows {
    pub fn new(scene: &mut Scene) -> Self {
        let engine = EngineRows::new(scene);
        let api = if scene.stream.index == 0 { Some(ApiRows::default()) } else { None };
        Self { counters: CounterRows::new(engine.group_id()), engine, api }
    }

    pub fn event(&mut self, scene: &mut Scene, event: &Event) {
        let has_rows = match event.kind {
            EventKind::Counters(_) => true,
            EventKind::Api(_) => self.api.is_some(),
            _ => false,
        };
        if has_rows && scene.shows(event.time) && !scene.stream.event_window.contains(&event.time) {
            self.engine.leave_out(scene, event.time);
        }
        match &event.kind {
            EventKind::Counters(sample) => self.counters.sample(scene, event.time, sample),
            EventKind::Api(marker) => {
                if let Some(api) = &mut self.api {
                    api.marker(scene, event.time, marker);
                }
            }
            _ => self.engine.event(scene, event),
        }
    }

    pub fn finish(mut self, scene: &mut Scene) {
        self.counters.finish(scene);
        self.engine.finish(scene);
        if let Some(api) = self.api {
            api.finish(scene);
        }
    }
}
