//! Pairs the begins and ends of markers, since a region is one row.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::buffer::Buffer;
use super::rows::MarkerRow;
use crate::analysis::ShaderMarker;
use crate::{ApiMarker, Cycles, MarkerPhase, MarkerScope, Place, limits};

/// All times here are on the capture's timeline.
pub(super) struct Markers {
    pub rows: Buffer<MarkerRow>,
    of_waves: FxHashMap<Place, Regions>,
    of_queues: BTreeMap<(u8, MarkerScope), Regions>,
}

/// Markers that nest among each other.
struct Regions {
    kind: &'static str,
    wave: Option<u64>,
    /// The names and starts of the open regions, outermost first.
    open: Vec<(String, Cycles)>,
    /// How many further regions are open that are too deep to be kept.
    ignored: usize,
}

impl Markers {
    pub fn new(rows: Buffer<MarkerRow>) -> Self {
        Self { rows, of_waves: FxHashMap::default(), of_queues: BTreeMap::new() }
    }

    pub fn arrive(&mut self, place: Place, wave: u64) {
        self.of_waves.insert(place, Regions::new("shader", Some(wave)));
    }

    pub fn of_shader(&mut self, place: Place, marker: ShaderMarker, time: Cycles) {
        let Some(regions) = self.of_waves.get_mut(&place) else { return };
        match marker {
            ShaderMarker::Begin(name) => regions.begin(name, time),
            ShaderMarker::End => self.rows.add(regions.end(time)),
            ShaderMarker::Point(name) => self.rows.add([regions.row(name.into(), time, None)]),
        }
    }

    /// A driver's regions reach beyond the timeline, so they are cut to it. `side` is where their marker lies.
    pub fn of_driver(&mut self, marker: &ApiMarker, time: Cycles, side: Side) {
        let kind = match marker.scope {
            MarkerScope::CommandBuffer => "command_buffer",
            MarkerScope::Call => "api",
            _ => "user",
        };
        let regions = self.of_queues.entry((marker.queue, marker.scope)).or_insert_with(|| Regions::new(kind, None));
        match (marker.phase, side) {
            (MarkerPhase::Begin, Side::After) => regions.ignored += 1,
            (MarkerPhase::Begin, _) => regions.begin(&marker.name, time),
            (MarkerPhase::End, Side::Before) => _ = regions.end(time),
            (MarkerPhase::End, _) => self.rows.add(regions.end(time)),
            (MarkerPhase::Instant, Side::Within) => self.rows.add([regions.row(marker.name.clone(), time, None)]),
            (MarkerPhase::Instant, _) => {}
        }
    }

    /// Ends the driver's regions that are still open.
    pub fn finish(&mut self, end: Cycles) {
        for regions in self.of_queues.values_mut() {
            regions.ignored = 0;
            while let Some(row) = regions.end(end) {
                self.rows.add([row]);
            }
        }
    }
}

/// Where a time lies, as seen from the timeline.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Before,
    Within,
    After,
}

impl Side {
    pub fn of(time: Cycles, timeline: &Range<Cycles>) -> Self {
        if time < timeline.start {
            Self::Before
        } else if time < timeline.end {
            Self::Within
        } else {
            Self::After
        }
    }
}

impl Regions {
    fn new(kind: &'static str, wave: Option<u64>) -> Self {
        Self { kind, wave, open: Vec::new(), ignored: 0 }
    }

    fn begin(&mut self, name: &str, time: Cycles) {
        if self.open.len() < limits::MARKER_DEPTH {
            self.open.push((name.into(), time));
        } else {
            self.ignored += 1;
        }
    }

    /// The row of the innermost region, if that was kept.
    fn end(&mut self, time: Cycles) -> Option<MarkerRow> {
        if self.ignored > 0 {
            self.ignored -= 1;
            return None;
        }
        let (name, start) = self.open.pop()?;
        Some(self.row(name, start, Some(time - start)))
    }

    fn row(&self, name: String, start: Cycles, duration: Option<Cycles>) -> MarkerRow {
        MarkerRow { kind: self.kind.into(), name, wave: self.wave, depth: self.open.len(), start, duration }
    }
}
