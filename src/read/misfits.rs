//! Holds the waves that did not fit their code until the stream's end, when their siblings show who is at fault.

use rustc_hash::FxHashMap;

use crate::limits;
use crate::model::{Address, Cycles, Damage, Event, EventKind};

#[derive(Default)]
pub(super) struct Misfits {
    held: Vec<Misfit>,
    unreported: u64,
    /// For each entry address, how many more waves fitted than did not.
    majorities: FxHashMap<Address, i64>,
}

/// What was wrong with one wave, and where it ended.
pub(super) struct Misfit {
    pub entry: Address,
    pub time: Cycles,
    pub offset: u64,
    pub damage: Damage,
}

impl Misfits {
    /// Counts a wave that ran from `entry` to its kernel's end.
    pub fn add_fit(&mut self, entry: Address) {
        *self.majorities.entry(entry).or_default() += 1;
    }

    pub fn add(&mut self, misfit: Misfit) {
        *self.majorities.entry(misfit.entry).or_default() -= 1;
        if (self.held.len() as u64) < limits::DAMAGE_REPORTS {
            self.held.push(misfit);
        } else {
            self.unreported += 1;
        }
    }

    pub fn into_events(self) -> Vec<Event> {
        let event = |time, offset, damage| Event { time, offset, kind: EventKind::Damage(damage) };
        let more = self.held.last().filter(|_| self.unreported > 0);
        let more = more.map(|last| event(last.time, last.offset, Damage::More { count: self.unreported }));
        // Code of another build stops all waves on one path at the same instruction.
        let mut waves_by_stop = FxHashMap::<u64, u64>::default();
        for misfit in &self.held {
            if let Damage::CodeMismatch { address, .. } = misfit.damage {
                *waves_by_stop.entry(address).or_default() += 1;
            }
        }
        let judged = self.held.into_iter().map(|Misfit { entry, time, offset, mut damage }| {
            if let Damage::CodeMismatch { siblings_fit, address, .. } = &mut damage {
                *siblings_fit = self.majorities[&entry] >= 0 && waves_by_stop[address] == 1;
            }
            event(time, offset, damage)
        });
        judged.chain(more).collect()
    }
}
