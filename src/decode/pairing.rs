//! Notices a wave's start or end whose other half is missing.

use rustc_hash::FxHashSet;

use crate::model::Place;

#[derive(Default)]
pub(super) struct Pairing {
    /// The places at which a wave has ended. Only the first wave of a place can have begun before the trace.
    used: FxHashSet<Place>,
    is_excused: bool,
}

impl Pairing {
    /// From now on starts and ends need not pair up, because of a context switch or of damage that has been reported.
    pub fn excuse(&mut self) {
        self.is_excused = true;
    }

    /// Whether the stream contradicts itself with a start at a place that is occupied or not.
    pub fn is_stray_start(&self, is_occupied: bool) -> bool {
        is_occupied && !self.is_excused
    }

    /// Notes an end at `place`, and says whether the stream contradicts itself with it.
    pub fn is_stray_end(&mut self, place: Place, is_occupied: bool) -> bool {
        let is_first = self.used.insert(place);
        !is_occupied && !is_first && !self.is_excused
    }
}
