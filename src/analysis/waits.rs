//! What each wait waits for, found by replaying a wave's memory counters.

use std::collections::VecDeque;

use super::cause::{CauseCode, WaitKind};
use super::keys::IdleCause;
use super::notes::{Holdup, Holdups, Note};
use super::observations::Dependency;
use crate::code::{CounterUse, Site};
use crate::model::{Category, Class, Cycles, Instruction, set_bits};

/// A wait that has nothing to wait for can still stall this long, which is one round of issue on gfx9.
const LONGEST_FREE_PASSAGE: Cycles = Cycles(4);

/// Whether the record of a wait shows that it held its wave up.
#[inline]
pub(super) fn blocked(wait: &Instruction) -> bool {
    wait.stall > LONGEST_FREE_PASSAGE
}

#[derive(Default)]
pub(super) struct WaitTracker {
    /// For each counter, what it counts, oldest first.
    outstanding: [VecDeque<Outstanding>; CounterUse::COUNTERS],
    /// A bit for each counter that holds an instruction which may finish out of order. Only a wait for 0 says anything
    /// about such a counter.
    unordered: u16,
    /// Among records without code, the newest access of each kind since the latest wait that blocked.
    accesses_without_code: [Option<Access>; 3],
}

/// An instruction that a wait can be for.
#[derive(Clone, Copy)]
struct Access {
    issued: Cycles,
    kind: WaitKind,
}

impl Access {
    /// These are only rough, and only their ratios matter.
    #[inline]
    fn typical_latency(self) -> u128 {
        const BY_KIND: [u16; 4] = {
            let mut cycles = [16; _];
            cycles[WaitKind::GlobalMemory as usize] = 500;
            cycles[WaitKind::ScalarMemory as usize] = 200;
            cycles[WaitKind::Lds as usize] = 64;
            cycles
        };
        BY_KIND[self.kind as usize].into()
    }

    /// Of two accesses that a wait which ended at `end` was for, the likelier to have held it up is the one that would
    /// then have taken the smaller multiple of its typical latency. Of one kind, that is the newer.
    #[inline]
    fn is_as_likely_as(self, other: Self, end: Cycles) -> bool {
        let taken = |access: Self| u128::from((end - access.issued).0);
        taken(self) * other.typical_latency() <= taken(other) * self.typical_latency()
    }
}

/// One count of a counter.
#[derive(Clone, Copy)]
struct Outstanding {
    /// This is missing if another count stands for it, or a wait on another counter has retired it.
    access: Option<Access>,
    /// This is missing then too, and if the record lies before a window.
    dependency: Option<Dependency>,
    /// A bit for each counter that the instruction raised.
    counters: u16,
}

impl WaitTracker {
    /// Takes the record with this number. If it is a wait or a barrier, this adds it to `holdups`, and notes what its time
    /// is booked to.
    #[inline(always)]
    pub fn step(
        &mut self,
        record: &Instruction,
        number: u64,
        site: Option<Site>,
        note: &mut Note,
        holdups: &mut Holdups,
    ) {
        let Some(site) = site else {
            if let Some(kind) = self.step_without_code(record) {
                note.hold_up(CauseCode::wait(kind));
            }
            return;
        };
        let counters = site.counters();
        if counters.raises != 0 {
            let dependency = Dependency { number, site: site.index(), start: record.start, issued: record.issued };
            self.raise(counters, dependency, Access { issued: record.issued, kind: WaitKind::of(site.class()) });
        } else if site.class() == Class::Wait {
            if let Some(kind) = self.wait(record, number, counters, holdups) {
                note.hold_up(CauseCode::wait(kind));
            }
        } else if site.class() == Class::Barrier {
            note.hold_up(CauseCode::BARRIER);
            holdups.list.push(Holdup {
                number,
                blocked_by: Some(IdleCause::Barrier),
                likeliest: None,
                waited_for: 0..0,
            });
        }
    }

    /// The hardware does not tell waits, barriers and `s_nop` apart, so any of them that blocks is taken for a wait.
    /// This gives the kind of such a wait.
    #[inline]
    fn step_without_code(&mut self, record: &Instruction) -> Option<WaitKind> {
        let kind = WaitKind::of(record.class());
        if let Some(newest) = self.accesses_without_code.get_mut(kind as usize) {
            *newest = Some(Access { issued: record.issued, kind });
            return None;
        }
        if record.category != Category::Immed || !blocked(record) {
            return None;
        }
        let accesses = std::mem::take(&mut self.accesses_without_code).into_iter().flatten();
        let likeliest =
            accesses.reduce(|one, other| if one.is_as_likely_as(other, record.end()) { one } else { other });
        Some(likeliest.map_or(WaitKind::Other, |access| access.kind))
    }

    /// Keeps what has been issued so far out of all later dependencies. It still gives waits their causes.
    pub fn disown_outstanding(&mut self) {
        for count in self.outstanding.iter_mut().flatten() {
            count.dependency = None;
        }
    }

    #[inline(always)]
    fn raise(&mut self, counters: &CounterUse, dependency: Dependency, access: Access) {
        for counter in set_bits(counters.raises) {
            let queue = &mut self.outstanding[counter];
            if counters.twice {
                queue.push_back(Outstanding { access: None, dependency: None, counters: 0 });
            }
            queue.push_back(Outstanding {
                access: Some(access),
                dependency: Some(dependency),
                counters: counters.raises,
            });
            // What no longer fits the counter has finished, though no wait has asked for it.
            while queue.len() > counters.capacity(counter) {
                queue.pop_front();
            }
        }
        if counters.out_of_order {
            self.unordered |= counters.raises;
        }
    }

    /// Gives the wait's kind, unless it had nothing to wait for.
    #[inline(never)]
    fn wait(
        &mut self,
        record: &Instruction,
        number: u64,
        counters: &CounterUse,
        holdups: &mut Holdups,
    ) -> Option<WaitKind> {
        let first_retired = holdups.retired.len();
        let likeliest = self.retire(counters, record.end(), &mut holdups.retired);
        holdups.retired[first_retired..].sort_unstable_by_key(|dependency| dependency.number);
        let kind = match likeliest {
            Some((access, _)) => access.kind,
            None if counters.waits == 0 => WaitKind::Other,
            None if counters.waits_only_for_lds() => WaitKind::Lds,
            None if counters.waits_only_for_scalar_memory() => WaitKind::ScalarMemory,
            None => WaitKind::GlobalMemory,
        };
        let idle_cause = if kind == WaitKind::Lds { IdleCause::Lds } else { IdleCause::GlobalMemory };
        holdups.list.push(Holdup {
            number,
            blocked_by: (counters.waits != 0).then_some(idle_cause),
            likeliest: likeliest.and_then(|(_, dependency)| dependency),
            waited_for: first_retired..holdups.retired.len(),
        });
        (likeliest.is_some() || blocked(record)).then_some(kind)
    }

    /// Adds to `retired`, and gives the one of those that is the likeliest to have held the wait up until `end`.
    #[inline(always)]
    fn retire(
        &mut self,
        wait: &CounterUse,
        end: Cycles,
        retired: &mut Vec<Dependency>,
    ) -> Option<(Access, Option<Dependency>)> {
        let mut likeliest = None;
        for counter in set_bits(wait.waits) {
            let bit = 1 << counter;
            let limit = wait.limit(counter);
            if limit == 0 {
                self.unordered &= !bit;
            }
            if self.unordered & bit != 0 {
                continue;
            }
            while self.outstanding[counter].len() > limit
                && let Some(oldest) = self.outstanding[counter].pop_front()
            {
                let Some(access) = oldest.access else { continue };
                if likeliest.is_none_or(|(other, _)| access.is_as_likely_as(other, end)) {
                    likeliest = Some((access, oldest.dependency));
                }
                if let Some(dependency) = oldest.dependency {
                    retired.push(dependency);
                    self.forget(dependency, oldest.counters & !bit);
                }
            }
        }
        likeliest
    }

    /// Keeps later waits on `counters` from retiring an instruction again. It still counts towards their limits.
    #[inline]
    fn forget(&mut self, retired: Dependency, counters: u16) {
        for counter in set_bits(counters) {
            for count in &mut self.outstanding[counter] {
                if count.dependency.is_some_and(|dependency| dependency.number == retired.number) {
                    count.access = None;
                    count.dependency = None;
                }
            }
        }
    }
}
