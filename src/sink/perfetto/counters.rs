//! Streamed SQ counters. A sample counts the interval before it and is drawn over that interval. An idle CU sends
//! none, so a gap is drawn as zero.

use std::collections::BTreeMap;

use super::canvas::{Channel, Row, Track};
use super::engine::COUNTERS_RANK;
use super::stream::Scene;
use crate::model::{CounterSample, Cycles};

struct Bank {
    tracks: Vec<Track>,
    /// Held until the next one shows the interval, and whether there is a gap.
    held: (Cycles, [u16; 4]),
    drawn_to: Cycles,
}

#[derive(Default)]
pub(super) struct CounterRows {
    group: Option<(Track, Channel)>,
    cus: BTreeMap<u8, Track>,
    /// By CU and bank.
    banks: BTreeMap<(u8, u8), Bank>,
    /// Stands in for an interval that no stream announced.
    smallest_gap: Option<Cycles>,
}

impl CounterRows {
    pub fn sample(&mut self, scene: &mut Scene, engine: u64, time: Cycles, sample: &CounterSample) {
        let Some(bank) = self.banks.get_mut(&(sample.cu, sample.bank)) else {
            let bank = Bank {
                tracks: self.new_tracks(scene, engine, sample),
                held: (time, sample.counts),
                drawn_to: Cycles(0),
            };
            self.banks.insert((sample.cu, sample.bank), bank);
            return;
        };
        let gap = time - bank.held.0;
        self.smallest_gap = self.smallest_gap.into_iter().chain((gap.0 > 0).then_some(gap)).min();
        let interval = sample.interval.or(scene.capture.counter_interval).or(self.smallest_gap).unwrap_or_default();
        bank.draw_held(scene, interval, gap > interval + Cycles(interval.0 / 2));
        bank.held = (time, sample.counts);
    }

    fn new_tracks(&mut self, scene: &mut Scene, engine: u64, sample: &CounterSample) -> Vec<Track> {
        let (group, channel) = *self.group.get_or_insert_with(|| {
            let channel = scene.canvas.channel();
            (scene.canvas.track(channel, Row::new("Counters", Some(engine), COUNTERS_RANK).group()), channel)
        });
        let row = Row::new(format!("CU {} counters", sample.cu), Some(group.uuid), sample.cu.into()).group();
        let cu = self.cus.entry(sample.cu).or_insert_with(|| scene.canvas.track(channel, row)).uuid;
        let (names, first) = (&scene.capture.counter_names, 4 * usize::from(sample.bank));
        let row = |index: usize| {
            let name = names.get(index).cloned().unwrap_or(format!("counter {index}"));
            Row::new(name, Some(cu), index as i32).counter("per interval", None)
        };
        let rows: Vec<_> = (first..first + 4).map(row).collect();
        rows.into_iter().map(|row| scene.canvas.track(channel, row)).collect()
    }

    pub fn finish(&mut self, scene: &mut Scene) {
        let interval = scene.capture.counter_interval.or(self.smallest_gap).unwrap_or_default();
        self.banks.values_mut().for_each(|bank| bank.draw_held(scene, interval, true));
    }
}

impl Bank {
    fn draw_held(&mut self, scene: &mut Scene, interval: Cycles, then_idle: bool) {
        let (time, counts) = self.held;
        let start = (time - interval).max(self.drawn_to);
        self.drawn_to = time.max(start);
        if time < scene.stream.span.start || start > scene.stream.span.end {
            return;
        }
        let then_idle = then_idle || time > scene.stream.span.end;
        for (time, counts) in [(start, counts)].into_iter().chain(then_idle.then_some((self.drawn_to, [0; 4]))) {
            let time = scene.at(time);
            self.tracks
                .iter()
                .zip(counts)
                .for_each(|(&track, count)| scene.canvas.sample(track, time).count(count.into()));
        }
    }
}
