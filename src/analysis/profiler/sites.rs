//! The sums for each instruction. They change several times for each record, so finding them takes no hashing.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::paged::Paged;
use crate::analysis::cause::{CauseCode, TurnPart, WaveCause};
use crate::analysis::figures::{
    CodeLocation, Cost, IdleTime, InstructionFigures, KernelFigures, Merge, WaitFigures, merge_entry,
};
use crate::analysis::keys::Key;
use crate::analysis::observations::{Activity, Executed};
use crate::analysis::waits;
use crate::code::{Listing, Site};
use crate::model::{Category, Cycles, Instruction};

pub(super) struct SiteTallies {
    /// If not, all time is kept as if it had no address, and no execution is counted.
    lists_instructions: bool,
    by_site: Paged<SiteTally>,
    /// The time that has no instruction, by the position of its cause. Hashing it costs a report without code 10 %.
    /// It is boxed, since very many dispatches may have none.
    without_address: Option<Box<[Option<Time>; WaveCause::KEYS.len()]>>,
    /// The time for which its instruction has no room.
    other_time: FxHashMap<Activity, Time>,
    /// The key is the index of the wait and that of the instruction that it retired.
    waits: FxHashMap<(usize, usize), WaitFigures>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Time {
    pub cycles: Cycles,
    pub idle: IdleTime,
}

#[derive(Clone, Default)]
struct SiteTally {
    cost: Cost,
    critical: Cycles,
    taken: u64,
    blocked: u64,
    /// Each part of its turn has room for one cause. Only that of a wait may have several.
    rooms: [Room; TurnPart::COUNT],
}

/// The time of one cause. It is aligned so that it lies in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Room {
    cause: Option<CauseCode>,
    time: Time,
}

impl SiteTally {
    /// Under a window, an instruction can have a turn but no record. If shards count those, it has only critical
    /// cycles here.
    fn is_used(&self) -> bool {
        self.cost.hits > 0 || self.critical > Cycles(0) || self.rooms.iter().any(|room| room.cause.is_some())
    }
}

impl SiteTallies {
    pub fn new(lists_instructions: bool) -> Self {
        Self {
            lists_instructions,
            by_site: Paged::default(),
            without_address: None,
            other_time: FxHashMap::default(),
            waits: FxHashMap::default(),
        }
    }

    /// Lets `change` change the time of an activity.
    #[inline(always)]
    pub fn change_time(&mut self, activity: Activity, change: impl Fn(&mut Time)) {
        let Some(site) = activity.site().filter(|_| self.lists_instructions) else {
            let by_cause = self.without_address.get_or_insert_with(no_times);
            return change(by_cause[activity.code().position()].get_or_insert_default());
        };
        let has_room = self.by_site.change(site, |tally| {
            let room = &mut tally.rooms[activity.code().part() as usize];
            let is_its_room = room.cause == Some(activity.code());
            if is_its_room {
                change(&mut room.time);
            }
            is_its_room
        });
        if !has_room {
            self.change_time_without_room(site, activity, change);
        }
    }

    #[cold]
    #[inline(never)]
    fn change_time_without_room(&mut self, site: usize, activity: Activity, change: impl Fn(&mut Time)) {
        self.by_site.change(site, |tally| {
            let room = &mut tally.rooms[activity.code().part() as usize];
            let is_its_room = *room.cause.get_or_insert(activity.code()) == activity.code();
            change(if is_its_room { &mut room.time } else { self.other_time.entry(activity).or_default() });
        });
    }

    #[inline(always)]
    pub fn add_critical(&mut self, site: Option<usize>, cycles: Cycles) {
        if let Some(site) = site.filter(|_| self.lists_instructions) {
            self.by_site.change(site, |tally| tally.critical += cycles);
        }
    }

    #[inline(always)]
    pub fn add_hit(&mut self, site: Site) {
        if self.lists_instructions {
            self.by_site.change(site.index(), |tally| tally.cost.hits += 1);
        }
    }

    /// Adds a hit and what it cost. `idle` is the time between the wave's earlier records and this one.
    #[inline(always)]
    pub fn add_execution(&mut self, site: Site, record: &Instruction, idle: Cycles) {
        if self.lists_instructions {
            self.by_site.change(site.index(), |tally| {
                tally.cost.hits += 1;
                tally.cost.latency += record.duration;
                tally.cost.stall += record.stall;
                tally.cost.idle += idle;
                tally.taken += u64::from(record.category == Category::Jump);
            });
        }
    }

    /// Adds what a wait or a barrier at `site` was held up by.
    #[inline]
    pub fn add_wait(&mut self, site: usize, executed: &Executed) {
        if !self.lists_instructions {
            return;
        }
        let record = executed.record;
        self.by_site.change(site, |tally| tally.blocked += u64::from(waits::blocked(record)));
        let likeliest = executed.likeliest.map(|awaited| awaited.number);
        for awaited in executed.waited_for {
            let figures = self.waits.entry((site, awaited.site)).or_default();
            figures.count += 1;
            figures.cycles_before += record.start - awaited.issued;
            if likeliest == Some(awaited.number) {
                figures.likeliest += 1;
                if waits::blocked(record) {
                    figures.cycles_blocked += record.duration;
                    figures.latency.add((record.end() - awaited.issued).0);
                }
            }
        }
    }

    /// Moves all into `kernel`, along with the rest of each function that ran.
    pub fn move_to(&mut self, kernel: &mut KernelFigures, listing: &Listing) {
        let by_site = std::mem::take(&mut self.by_site);
        let used = by_site.iter().filter(|(_, tally)| tally.is_used());
        let executed = used.filter_map(|(index, _)| listing.site_at(index));
        let one_of_each_function: BTreeMap<_, _> = executed.map(|site| (site.function_start(), site)).collect();
        for site in one_of_each_function.values().flat_map(|member| member.function_sites()) {
            let SiteTally { cost, critical, taken, blocked, rooms } =
                by_site.get(site.index()).cloned().unwrap_or_default();
            let taken = site.is_conditional_branch().then_some(taken);
            let figures = InstructionFigures { cost, critical, taken, blocked, ..InstructionFigures::new(site) };
            merge_entry(&mut kernel.instructions, CodeLocation::of(site), figures);
            for Room { cause, time } in rooms {
                if let Some(code) = cause {
                    add_time(kernel, Some(site), code.cause(), time);
                }
            }
        }
        let without_address = self.without_address.take().map_or([None; _], |by_cause| *by_cause);
        for (&cause, time) in WaveCause::KEYS.iter().zip(without_address) {
            if let Some(time) = time {
                add_time(kernel, None, cause, time);
            }
        }
        for (activity, time) in self.other_time.drain() {
            add_time(kernel, activity.site().and_then(|index| listing.site_at(index)), activity.cause(), time);
        }
        for ((wait, awaited), figures) in self.waits.drain() {
            if let Some(wait) = listing.site_at(wait)
                && let Some(awaited) = listing.site_at(awaited)
                && let Some(instruction) = kernel.instructions.get_mut(&CodeLocation::of(wait))
            {
                merge_entry(&mut instruction.waits_for, CodeLocation::of(awaited), figures);
            }
        }
    }
}

#[cold]
fn no_times() -> Box<[Option<Time>; WaveCause::KEYS.len()]> {
    Box::new([None; _])
}

fn add_time(kernel: &mut KernelFigures, site: Option<Site>, cause: WaveCause, time: Time) {
    let instruction = site.and_then(|site| kernel.instructions.get_mut(&CodeLocation::of(site)));
    if instruction.is_some() && matches!(cause, WaveCause::Wait(_) | WaveCause::Barrier) {
        kernel.waits[cause.idle_cause()] += time.cycles;
    }
    let part = instruction.map_or(&mut kernel.time_without_address, |instruction| &mut instruction.time).part(cause);
    part.cycles += time.cycles;
    part.idle.absorb(time.idle);
}
