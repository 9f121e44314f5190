//! Streamed SQ counters. A sample counts the interval before it and is drawn over that interval. An idle CU sends
//! none, so a gap is drawn as zero.

use std::collections::BTreeMap;

use super::canvas::{Channel, Row, Track};
use super::rank;
use super::scene::Scene;
use crate::{CounterSample, Cycles};

const COUNTERS_PER_BANK: usize = 4;

pub(super) struct CounterRows {
    /// The id of the shader engine's group.
    engine: u64,
    /// The group of all the engine's counters, which is made for the first sample.
    group: Option<Group>,
    cu_groups: BTreeMap<u8, Track>,
    by_cu_and_bank: BTreeMap<(u8, u8), Bank>,
    /// This stands in for an interval that no stream announced.
    smallest_gap: Option<Cycles>,
}

#[derive(Clone, Copy)]
struct Group {
    id: u64,
    channel: Channel,
}

struct Bank {
    tracks: [Track; COUNTERS_PER_BANK],
    /// The latest sample is held until the next one shows the interval, and whether there is a gap.
    held_time: Cycles,
    held_counts: [u16; COUNTERS_PER_BANK],
    drawn_until: Cycles,
}

impl CounterRows {
    pub fn new(engine: u64) -> Self {
        Self { engine, group: None, cu_groups: BTreeMap::new(), by_cu_and_bank: BTreeMap::new(), smallest_gap: None }
    }

    pub fn sample(&mut self, scene: &mut Scene, time: Cycles, sample: &CounterSample) {
        let key = (sample.cu, sample.bank);
        let Some(bank) = self.by_cu_and_bank.get_mut(&key) else {
            let tracks = self.new_tracks(scene, sample);
            let bank = Bank { tracks, held_time: time, held_counts: sample.counts, drawn_until: Cycles(0) };
            self.by_cu_and_bank.insert(key, bank);
            return;
        };
        let gap = time - bank.held_time;
        if gap > Cycles(0) && self.smallest_gap.is_none_or(|smallest| gap < smallest) {
            self.smallest_gap = Some(gap);
        }
        let interval = sample.interval.or(scene.capture.counter_interval).or(self.smallest_gap).unwrap_or_default();
        // Samples are not quite regular, so one counts as missing only after an interval and a half.
        let was_idle = gap > interval + Cycles(interval.0 / 2);
        bank.draw_held(scene, interval, was_idle);
        bank.held_time = time;
        bank.held_counts = sample.counts;
    }

    pub fn finish(&mut self, scene: &mut Scene) {
        let interval = scene.capture.counter_interval.or(self.smallest_gap).unwrap_or_default();
        for bank in self.by_cu_and_bank.values_mut() {
            bank.draw_held(scene, interval, true);
        }
    }

    fn new_tracks(&mut self, scene: &mut Scene, sample: &CounterSample) -> [Track; COUNTERS_PER_BANK] {
        let group = *self.group.get_or_insert_with(|| {
            let channel = scene.canvas.new_channel();
            let row = Row::new("Counters", self.engine, rank::in_engine::COUNTERS).group();
            Group { id: scene.canvas.new_track(channel, row).id, channel }
        });
        let cu_group = *self.cu_groups.entry(sample.cu).or_insert_with(|| {
            let row = Row::new(format!("CU {} counters", sample.cu), group.id, sample.cu.into()).group();
            scene.canvas.new_track(group.channel, row)
        });
        std::array::from_fn(|within_bank| {
            let counter = COUNTERS_PER_BANK * usize::from(sample.bank) + within_bank;
            let name = scene.capture.counter_name(counter);
            let row = Row::new(name, cu_group.id, counter as i32).counter("per interval", None);
            scene.canvas.new_track(group.channel, row)
        })
    }
}

impl Bank {
    fn draw_held(&mut self, scene: &mut Scene, interval: Cycles, idle_follows: bool) {
        let start = (self.held_time - interval).max(self.drawn_until);
        self.drawn_until = self.held_time.max(start);
        let shown = scene.event_span();
        if self.held_time < shown.start || start >= shown.end {
            return;
        }
        self.draw(scene, start, self.held_counts);
        if idle_follows || self.held_time >= shown.end {
            self.draw(scene, self.drawn_until, [0; COUNTERS_PER_BANK]);
        }
    }

    fn draw(&self, scene: &mut Scene, time: Cycles, counts: [u16; COUNTERS_PER_BANK]) {
        let time = scene.at(time);
        for (&track, count) in self.tracks.iter().zip(counts) {
            scene.canvas.sample(track, time).count(count.into());
        }
    }
}
