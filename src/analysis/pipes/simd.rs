//! Collects the work and the stretches of a SIMD's waves, and hands them to the sweep in order of time.

use rustc_hash::FxHashMap;

use super::feed::{Change, PipeFeed, WaveTag};
use super::sweep::Sweep;
use super::waves::Resident;
use crate::analysis::observer::Observer;
use crate::analysis::stretches::SharedStretches;
use crate::code::Listing;
use crate::model::{Cycles, Instruction, Wave};

/// A sleeping wave can hold the watermark back. If more than this would then wait, the oldest half is swept anyway.
const MOST_WAITING: usize = 1 << 20;

#[derive(Default)]
pub(in crate::analysis) struct SimdPipes {
    changes: Vec<(Cycles, Change)>,
    /// How many changes and stretches the last sweep had to leave.
    left_over: usize,
    /// How many stretches there are, if none has been swept since.
    stretches: usize,
    /// The waves whose arrival is among the changes.
    arriving: FxHashMap<WaveTag, Resident>,
    sweep: Sweep,
}

impl SimdPipes {
    /// Takes a part of a wave. `is_last` says whether the wave ends with it.
    pub fn take(&mut self, wave: &Wave, feed: PipeFeed, stretches: SharedStretches, is_last: bool) {
        let tag = WaveTag::of(wave.id);
        if let Some(uses_matrix) = feed.uses_matrix {
            self.arriving.insert(tag, Resident::new(wave, uses_matrix));
            self.changes.push((wave.begin, Change::Arrival(tag)));
        }
        self.changes.extend(feed.changes);
        self.stretches += stretches.len();
        let arriving = self.arriving.get_mut(&tag);
        if let Some(resident) = arriving.or_else(|| self.sweep.waves.iter_mut().find(|resident| resident.id == wave.id))
        {
            resident.add(stretches);
            resident.has_ended = is_last;
        }
    }

    /// No more records will come that start before `watermark`.
    pub fn advance(&mut self, watermark: Cycles, listing: &Listing, observer: &mut impl Observer) {
        // Waiting until there is twice as much keeps the time spent on sorting linear.
        let waiting = self.changes.len() + self.stretches;
        if waiting < 2 * self.left_over {
            return;
        }
        self.changes.sort_by_key(|&(time, _)| time);
        // The turn of a wave's latest record is still open, and may begin before that record.
        let running = self.waves().filter(|wave| !wave.has_ended);
        let mut settled = running.map(|wave| wave.known_until).fold(watermark, Cycles::min);
        if waiting > MOST_WAITING {
            settled = settled.max(self.middle_of_backlog());
        }
        self.sweep_before(settled, listing, observer);
        self.stretches = self.waves().map(|wave| wave.backlog()).sum();
        self.left_over = self.changes.len() + self.stretches;
    }

    pub fn finish(mut self, listing: &Listing, observer: &mut impl Observer) {
        for wave in self.waves() {
            wave.has_ended = true;
        }
        self.changes.sort_by_key(|&(time, _)| time);
        self.sweep_before(Cycles::MAX, listing, observer);
        self.sweep.close(listing, observer);
    }

    fn waves(&mut self) -> impl Iterator<Item = &mut Resident> {
        self.arriving.values_mut().chain(self.sweep.waves.iter_mut())
    }

    /// The changes must be sorted. Waves that only wait have stretches but no changes.
    fn middle_of_backlog(&mut self) -> Cycles {
        if self.changes.len() > MOST_WAITING / 8 {
            return self.changes[self.changes.len() / 2].0 + Cycles(1);
        }
        self.waves().map(|wave| wave.known_until).max().unwrap_or_default()
    }

    /// The changes must be sorted.
    #[inline(never)]
    fn sweep_before(&mut self, end: Cycles, listing: &Listing, observer: &mut impl Observer) {
        let settled = self.changes.partition_point(|&(time, _)| time < end);
        let start = self.changes.first().map_or(end, |&(time, _)| time);
        self.sweep.look_ahead(start..end + Change::LONGEST_WORK, listing, observer);
        for &(time, change) in &self.changes[..settled] {
            match change {
                Change::Arrival(tag) => {
                    if let Some(resident) = self.arriving.remove(&tag) {
                        self.sweep.arrive(resident, time, listing, observer);
                    }
                }
                Change::Work { pipe, cycles, site } => {
                    let span = time..time + Cycles(cycles.into());
                    let site = (site != Instruction::NO_SITE).then_some(site as usize);
                    self.sweep.work(pipe, span, site, listing, observer);
                }
            }
        }
        self.changes.drain(..settled);
        self.sweep.catch_up(end, listing, observer);
    }
}
