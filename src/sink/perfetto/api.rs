//! The driver's markers. A trace begins and ends inside regions, so begins and ends need not pair up.

use std::collections::BTreeMap;

use super::canvas::{Row, Track};
use super::rank;
use super::stream::Scene;
use super::vocabulary::Category;
use crate::limits;
use crate::model::{ApiMarker, Cycles, MarkerPhase, MarkerScope};

#[derive(Default)]
struct Regions {
    track: Option<Track>,
    /// Outermost first.
    open: Vec<ApiMarker>,
    /// How many of them have been drawn. Those that end before the timeline starts never are.
    drawn: usize,
    /// How many were opened past the limit of depth.
    too_deep: usize,
}

/// By queue and scope.
#[derive(Default)]
pub(super) struct ApiRows(BTreeMap<(u8, MarkerScope), Regions>);

impl ApiRows {
    pub fn marker(&mut self, scene: &mut Scene, time: Cycles, marker: &ApiMarker) {
        let regions = self.0.entry((marker.queue, marker.scope)).or_default();
        if time >= scene.stream.span.start {
            regions.draw_open(scene, scene.stream.span.start);
        }
        match marker.phase {
            MarkerPhase::Begin if regions.open.len() == limits::MARKER_DEPTH || time > scene.stream.span.end => {
                regions.too_deep += 1
            }
            MarkerPhase::Begin => {
                regions.open.push(marker.clone());
                if scene.shows(time) {
                    regions.draw_open(scene, time);
                }
            }
            MarkerPhase::End if regions.too_deep > 0 => regions.too_deep -= 1,
            MarkerPhase::End => regions.close(scene, time, &marker.details),
            MarkerPhase::Instant if scene.shows(time) => regions.draw(scene, time, marker),
            MarkerPhase::Instant => {}
        }
    }

    pub fn finish(self, scene: &mut Scene) {
        for mut regions in self.0.into_values() {
            regions.draw_open(scene, scene.stream.span.start);
            while !regions.open.is_empty() {
                regions.close(scene, Cycles::MAX, &[]);
            }
        }
    }
}

impl Regions {
    fn draw(&mut self, scene: &mut Scene, time: Cycles, marker: &ApiMarker) {
        let track = *self.track.get_or_insert_with(|| {
            let name = match marker.scope {
                MarkerScope::CommandBuffer => "Command buffers",
                MarkerScope::Call => "API",
                MarkerScope::User => "Markers",
            };
            let note = "When the command processor read each marker, which is not when its work ran.";
            scene.canvas.track(
                scene.general,
                Row::new(name, Some(scene.frame.root), rank::API + marker.scope as i32).described(note),
            )
        });
        let time = scene.at(time);
        let mut event = if marker.phase == MarkerPhase::Begin {
            scene.canvas.begin(track, time)
        } else {
            scene.canvas.instant(track, time)
        };
        event.named(Category::Marker, &marker.name);
        marker.details.iter().for_each(|(name, value)| _ = event.detail(name, value));
    }

    fn draw_open(&mut self, scene: &mut Scene, time: Cycles) {
        while let Some(marker) = self.open.get(self.drawn).cloned() {
            self.draw(scene, time, &marker);
            self.drawn += 1;
        }
    }

    fn close(&mut self, scene: &mut Scene, time: Cycles, details: &[(&str, String)]) {
        self.open.pop();
        if let Some(track) = self.track.filter(|_| self.drawn > self.open.len()) {
            self.drawn -= 1;
            let time = scene.at(time);
            let mut event = scene.canvas.end(track, time);
            details.iter().for_each(|(name, value)| _ = event.detail(name, value));
        }
    }
}
