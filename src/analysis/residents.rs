//! Pairs the starts and ends of all waves, and reads the markers that they send with `s_ttracedata`.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Observer;
use crate::limits;
use crate::model::{Cycles, Damage, Event, EventKind, MarkerMap, Occupant, Place, ShaderData};

/// A marker that a kernel sent, named by its code object's `.sqtt_funcmap`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShaderMarker<'a> {
    /// Opens a region.
    Begin(&'a str),
    /// Closes the innermost region.
    End,
    /// A point in time.
    Point(&'a str),
}

struct Resident {
    occupant: Occupant,
    /// The time of its start or its latest marker.
    latest: Cycles,
    /// A wave with markers stays after its end, since they can arrive later still.
    end: Option<Cycles>,
    markers: Option<Arc<MarkerMap>>,
    depth: usize,
    /// Raw words still to come after a marker.
    payload: u32,
}

#[derive(Default)]
pub(super) struct Residents {
    by_place: FxHashMap<Place, Resident>,
    latest: Cycles,
}

impl Residents {
    pub fn event(&mut self, event: &Event, observer: &mut impl Observer) {
        self.latest = self.latest.max(event.time);
        match &event.kind {
            EventKind::WaveStart(occupant) => {
                let markers = occupant.kernel.as_ref().and_then(|kernel| kernel.markers.clone());
                let resident = Resident {
                    occupant: occupant.clone(),
                    latest: event.time,
                    end: None,
                    markers,
                    depth: 0,
                    payload: 0,
                };
                if let Some(earlier) = self.by_place.insert(occupant.place, resident) {
                    earlier.leave(event.time, observer);
                }
                observer.arrive(occupant, event.time);
            }
            EventKind::WaveEnd(occupant) if let Some(resident) = self.by_place.get_mut(&occupant.place) => {
                resident.end.get_or_insert(event.time);
                if resident.markers.is_none() {
                    self.by_place
                        .remove(&occupant.place)
                        .into_iter()
                        .for_each(|resident| resident.leave(event.time, observer));
                }
            }
            EventKind::ShaderData(data) if let Some(resident) = self.by_place.get_mut(&data.place) => {
                resident.word(data, event.time, observer);
            }
            // Payloads can no longer be told from markers.
            EventKind::Damage(Damage::TokensLost) => {
                self.by_place.values_mut().for_each(|resident| resident.markers = None)
            }
            _ => {}
        }
    }

    pub fn finish(&mut self, observer: &mut impl Observer) {
        let mut remaining: Vec<_> = self.by_place.drain().collect();
        remaining.sort_by_key(|(place, resident)| (resident.end.unwrap_or(self.latest), *place));
        remaining.into_iter().for_each(|(_, resident)| resident.leave(self.latest, observer));
    }
}

impl Resident {
    fn word(&mut self, data: &ShaderData, time: Cycles, observer: &mut impl Observer) {
        const LEAVE: u32 = 1;
        const ENTER: u32 = 2;
        let Some(map) = self.markers.as_ref().filter(|_| !data.from_handler) else { return };
        if self.payload > 0 {
            self.payload -= 1;
            return;
        }
        let without_clock = (data.value & u32::MAX >> map.clock_bits) >> 2;
        let id =
            if without_clock == 0 || map.names.contains_key(&without_clock) { without_clock } else { data.value >> 2 };
        let known = map.names.get(&id);
        let numbered = if known.is_none() { format!("marker {id}") } else { String::new() };
        let name = known.map_or(numbered.as_str(), |marker| &marker.name);
        self.payload = known.map_or(0, |marker| marker.payload_words);
        self.latest = self.latest.max(time.min(self.end.unwrap_or(time)));

        let mut send = |marker| observer.marker(self.occupant.place, marker, self.latest);
        let (leave, enter) = (data.value & LEAVE != 0, data.value & ENTER != 0);
        // The closing word has no id, and all others have one.
        if (id == 0) != (leave && !enter) {
            return;
        }
        if leave && self.depth > 0 {
            self.depth -= 1;
            if self.depth < limits::MARKER_DEPTH {
                send(ShaderMarker::End);
            }
        }
        if enter {
            if self.depth < limits::MARKER_DEPTH {
                send(ShaderMarker::Begin(name));
            }
            self.depth += 1;
        } else if !leave {
            send(ShaderMarker::Point(name));
        }
    }

    /// `otherwise` is when to end it if its own end was not seen.
    fn leave(self, otherwise: Cycles, observer: &mut impl Observer) {
        let time = self.end.unwrap_or(otherwise).max(self.latest);
        (0..self.depth.min(limits::MARKER_DEPTH))
            .for_each(|_| observer.marker(self.occupant.place, ShaderMarker::End, time));
        observer.leave(&self.occupant, time, self.end.is_some());
    }
}
