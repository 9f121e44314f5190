//! The ids of one lane's arrows, from memory instructions to the waits that retire them.
//!
//! Perfetto frees an id where its arrow ends. So an instruction uses the same id each time, if that is free, and its
//! packets then repeat. That makes a GEMM's trace 11 % smaller.

use rustc_hash::FxHashMap;

use crate::WaveId;

/// From the top down, an id holds the number of a stream, that of a wave, and that of a record or a site.
const STREAM_SHIFT: u32 = 52;
const WAVE_SHIFT: u32 = 28;
/// This bit of the last number marks a site.
const OF_SITE: u64 = 1 << (WAVE_SHIFT - 1);

pub(super) struct FlowIds {
    /// The ids of sites count on from this, which is of the lane's first wave.
    first_of_lane: u64,
    /// The ids of records count on from this.
    first_of_wave: u64,
    /// For each site whose id is in use, the own id of the record that uses it.
    users: FxHashMap<usize, u64>,
}

impl FlowIds {
    /// `stream` counts from 0 over the whole trace.
    pub fn new(stream: u64, first_wave: WaveId) -> Self {
        let first = first_id(stream, first_wave);
        Self { first_of_lane: first, first_of_wave: first, users: FxHashMap::default() }
    }

    pub fn begin_wave(&mut self, stream: u64, wave: WaveId) {
        self.first_of_wave = first_id(stream, wave);
    }

    /// The id of the arrow that starts at the wave's record with this number.
    #[inline]
    pub fn begin(&mut self, number: u64, site: usize) -> u64 {
        let own = self.of_record(number);
        let user = *self.users.entry(site).or_insert(own);
        if user == own { self.of_site(site) } else { own }
    }

    /// The id that [`Self::begin`] gave for this record.
    #[inline]
    pub fn end(&mut self, number: u64, site: usize) -> u64 {
        let own = self.of_record(number);
        if self.users.get(&site) != Some(&own) {
            return own;
        }
        self.users.remove(&site);
        self.of_site(site)
    }

    fn of_record(&self, number: u64) -> u64 {
        self.first_of_wave | (number % OF_SITE)
    }

    fn of_site(&self, site: usize) -> u64 {
        self.first_of_lane | OF_SITE | (site as u64 % OF_SITE)
    }
}

fn first_id(stream: u64, wave: WaveId) -> u64 {
    // No flow may have the id 0.
    ((stream + 1) << STREAM_SHIFT) ^ (wave.0 << WAVE_SHIFT)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SITE: usize = 3;

    #[test]
    fn an_id_is_used_again_only_after_its_arrow_has_ended() {
        let mut ids = FlowIds::new(0, WaveId(0));
        let (first, overlapping) = (ids.begin(0, SITE), ids.begin(SITE as u64, SITE));
        assert_ne!(first, overlapping);
        assert_eq!((ids.end(0, SITE), ids.end(SITE as u64, SITE)), (first, overlapping));

        ids.begin_wave(0, WaveId(8));
        assert_eq!(ids.begin(5, SITE), first);
        // That wave never waits, so its arrow stays open.
        ids.begin_wave(0, WaveId(16));
        let later = ids.begin(5, SITE);
        assert!(![first, overlapping].contains(&later));
        assert_eq!(ids.end(5, SITE), later);
    }
}
