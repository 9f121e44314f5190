//! Numbers all waves of a stream. This comes before the filters, so that those change no number.

use rustc_hash::FxHashMap;

use crate::model::Place;

/// A traced wave is told of twice, by its start and by the begin of its records. Either may come first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sighting {
    Start,
    Records,
}

#[derive(Default)]
pub(super) struct WaveNumbers {
    count: u64,
    by_place: FxHashMap<Place, Numbered>,
}

struct Numbered {
    number: u64,
    /// How the wave was seen, as long as that was only once.
    only_sighting: Option<Sighting>,
}

impl WaveNumbers {
    pub fn arrive(&mut self, place: Place, sighting: Sighting) -> u64 {
        if let Some(known) = self.by_place.get_mut(&place)
            && known.only_sighting.take().is_some_and(|first| first != sighting)
        {
            return known.number;
        }
        let number = self.count;
        self.count += 1;
        self.by_place.insert(place, Numbered { number, only_sighting: Some(sighting) });
        number
    }

    pub fn leave(&mut self, place: Place) -> u64 {
        let Some(known) = self.by_place.get_mut(&place) else { return 0 };
        known.only_sighting = None;
        known.number
    }
}
