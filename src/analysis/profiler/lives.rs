//! How long each workgroup lives, traced or not.

use rustc_hash::FxHashMap;

use crate::model::{Cycles, Occupant};

#[derive(Default)]
pub(super) struct Lives {
    running: FxHashMap<Seat, Workgroup>,
}

/// Where a workgroup is. If the trace does not tell workgroups, each wave stands for one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Seat {
    Workgroup { cu: u8, slot: u8 },
    Wave { cu: u8, simd: u8, slot: u8 },
}

struct Workgroup {
    start: Cycles,
    waves: u64,
}

impl Seat {
    fn of(wave: &Occupant) -> Self {
        let place = wave.place;
        match wave.workgroup {
            Some(slot) => Self::Workgroup { cu: place.cu, slot },
            None => Self::Wave { cu: place.cu, simd: place.simd, slot: place.slot },
        }
    }
}

impl Lives {
    pub fn wave_starts(&mut self, wave: &Occupant, time: Cycles) {
        self.running.entry(Seat::of(wave)).or_insert(Workgroup { start: time, waves: 0 }).waves += 1;
    }

    /// Gives the workgroup's life if this was its last wave.
    pub fn wave_ends(&mut self, wave: &Occupant, time: Cycles) -> Option<Cycles> {
        let seat = Seat::of(wave);
        let workgroup = self.running.get_mut(&seat)?;
        workgroup.waves -= 1;
        if workgroup.waves > 0 {
            return None;
        }
        Some(time - self.running.remove(&seat)?.start)
    }
}
