//! The driver's markers. A trace begins and ends inside regions, so begins and ends need not pair up.

use std::collections::BTreeMap;

use super::canvas::{Row, Track};
use super::rank;
use super::scene::Scene;
use super::vocabulary::SliceCategory;
use crate::{ApiMarker, Cycles, MarkerPhase, MarkerScope, limits};

const NOTE: &str = "When the command processor read each marker, which is not when its work ran.";

#[derive(Default)]
pub(super) struct ApiRows {
    by_queue_and_scope: BTreeMap<(u8, MarkerScope), Regions>,
}

/// Markers that nest among each other, and so share a track.
#[derive(Default)]
struct Regions {
    track: Option<Track>,
    /// The markers that began the open regions, outermost first.
    open: Vec<ApiMarker>,
    /// How many of those have been drawn. A region that ends before the timeline starts never is.
    drawn: usize,
    /// How many further regions are open that are too deep or too late to be shown.
    ignored: usize,
}

impl ApiRows {
    pub fn marker(&mut self, scene: &mut Scene, time: Cycles, marker: &ApiMarker) {
        let regions = self.by_queue_and_scope.entry((marker.queue, marker.scope)).or_default();
        let timeline_start = scene.event_span().start;
        if time >= timeline_start {
            regions.draw_open(scene, timeline_start);
        }
        match marker.phase {
            MarkerPhase::Begin => regions.begin(scene, time, marker),
            MarkerPhase::End if regions.ignored > 0 => regions.ignored -= 1,
            MarkerPhase::End => regions.end(scene, time, &marker.details),
            MarkerPhase::Instant if scene.event_span().contains(&time) => regions.draw(scene, time, marker),
            MarkerPhase::Instant => {}
        }
    }

    pub fn finish(self, scene: &mut Scene) {
        for mut regions in self.by_queue_and_scope.into_values() {
            regions.draw_open(scene, scene.event_span().start);
            while !regions.open.is_empty() {
                regions.end(scene, Cycles::MAX, &[]);
            }
        }
    }
}

impl Regions {
    fn begin(&mut self, scene: &mut Scene, time: Cycles, marker: &ApiMarker) {
        if self.open.len() == limits::MARKER_DEPTH || time >= scene.event_span().end {
            self.ignored += 1;
            return;
        }
        self.open.push(marker.clone());
        if scene.event_span().contains(&time) {
            self.draw_open(scene, time);
        }
    }

    fn end(&mut self, scene: &mut Scene, time: Cycles, details: &[(&str, String)]) {
        self.open.pop();
        let was_drawn = self.drawn > self.open.len();
        if was_drawn && let Some(track) = self.track {
            self.drawn -= 1;
            let time = scene.at(time);
            scene.canvas.end(track, time).details(details);
        }
    }

    /// Begins a slice at `time` for each open region that has none yet.
    fn draw_open(&mut self, scene: &mut Scene, time: Cycles) {
        while let Some(marker) = self.open.get(self.drawn).cloned() {
            self.draw(scene, time, &marker);
            self.drawn += 1;
        }
    }

    fn draw(&mut self, scene: &mut Scene, time: Cycles, marker: &ApiMarker) {
        let track = *self.track.get_or_insert_with(|| new_track(scene, marker.scope));
        let time = scene.at(time);
        let mut event = match marker.phase {
            MarkerPhase::Begin => scene.canvas.begin(track, time),
            _ => scene.canvas.instant(track, time),
        };
        event.named(SliceCategory::Marker, &marker.name).details(&marker.details);
    }
}

fn new_track(scene: &mut Scene, scope: MarkerScope) -> Track {
    let name = match scope {
        MarkerScope::CommandBuffer => "Command buffers",
        MarkerScope::Call => "API",
        _ => "Markers",
    };
    scene.general_track(Row::new(name, scene.frame.root, rank::in_capture::api(scope)).described(NOTE))
}
