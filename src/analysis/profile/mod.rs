//! Adds the findings up, for each kernel or each dispatch.

mod totals;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use totals::{BarrierTotals, Cost, InstructionKey, InstructionTotals, Lead, LoopTotals, Merge, merge_into};
pub(crate) use totals::{Distribution, Profile, SimdUse, merge_tables};

use super::{Barrier, Executed, Iteration, Observer, PipeEvent, PipeEventKind};
use crate::Result;
use crate::code::{Listing, Site};
use crate::model::{Address, Cycles, Event, EventKind, Occupant, StateSpan, Wave};

/// What a [`Profile`] is kept for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grouping {
    Kernel,
    /// Without the tables of instructions, which would be repeated for each.
    Dispatch,
}

/// By dispatch, if so grouped, and entry address.
#[derive(Default)]
pub(crate) struct Profiles(pub BTreeMap<(Option<u32>, Address), Profile>);

impl Profiles {
    pub fn add(&mut self, other: Self) {
        self.0.absorb(other.0);
    }
}

/// A profile while its stream is being read. Instructions are keyed by their index in the listing.
#[derive(Default)]
struct Group {
    profile: Profile,
    costs: FxHashMap<usize, Cost>,
    /// By wait and memory instruction.
    leads: FxHashMap<(usize, usize), Lead>,
    loops: FxHashMap<usize, LoopTotals>,
    barriers: FxHashMap<usize, BarrierTotals>,
}

pub(crate) struct Profiler {
    se: u32,
    grouping: Grouping,
    index: FxHashMap<(Option<u32>, Address), usize>,
    groups: Vec<Group>,
    /// By group, CU and SIMD: how many waves are there, and since when.
    residents: FxHashMap<(usize, u8, u8), (u32, Cycles)>,
    latest: Cycles,
    pub profiles: Profiles,
}

pub(crate) struct ProfiledWave {
    group: usize,
    begin: Cycles,
    latest_end: Cycles,
    /// When it last left an outermost loop.
    left_loop: Option<Cycles>,
}

const PROLOGUE: usize = 0;
const IN_LOOPS: usize = 1;
const BETWEEN_LOOPS: usize = 2;
const EPILOGUE: usize = 3;

fn key(site: Site) -> InstructionKey {
    (site.code_object(), site.elf_address())
}

impl Profiler {
    pub fn new(se: u32, grouping: Grouping) -> Self {
        let (index, groups, residents, latest, profiles) = Default::default();
        Self { se, grouping, index, groups, residents, latest, profiles }
    }

    fn group(&mut self, occupant: &Occupant) -> usize {
        let dispatch = occupant.dispatch.filter(|_| self.grouping == Grouping::Dispatch);
        *self.index.entry((dispatch, occupant.entry)).or_insert_with(|| {
            let profile = Profile { entry: occupant.entry, kernel: occupant.kernel.clone(), ..Profile::default() };
            self.groups.push(Group { profile, ..Group::default() });
            self.groups.len() - 1
        })
    }

    fn count_resident(&mut self, place @ (group, ..): (usize, u8, u8), time: Cycles, change: i32) {
        let (waves, since) = self.residents.entry(place).or_default();
        let profile = &mut self.groups[group].profile;
        if *waves > 0 {
            profile.occupied_cycles += time - *since;
            profile.resident_cycles += Cycles((time - *since).0.saturating_mul((*waves).into()));
        }
        (*waves, *since) = (waves.saturating_add_signed(change), time.max(*since));
        profile.most_waves_per_simd = profile.most_waves_per_simd.max(*waves);
        if *waves == 0 {
            self.residents.remove(&place);
        }
    }
}

impl Observer for Profiler {
    type Wave = ProfiledWave;

    fn begin_wave(&mut self, wave: &Wave) -> ProfiledWave {
        ProfiledWave { group: self.group(&wave.occupant), begin: wave.begin, latest_end: wave.begin, left_loop: None }
    }

    fn begin_iteration(&mut self, wave: &mut ProfiledWave, iteration: &Iteration) {
        if iteration.depth == 0 && iteration.number == 0 {
            let (phase, since) = wave.left_loop.map_or((PROLOGUE, wave.begin), |left| (BETWEEN_LOOPS, left));
            self.groups[wave.group].profile.phases[phase] += iteration.start - since;
        }
    }

    #[inline]
    fn instruction(&mut self, wave: &mut ProfiledWave, executed: &Executed) {
        let (group, record) = (&mut self.groups[wave.group], executed.record);
        let idle = record.start - wave.latest_end;
        wave.latest_end = wave.latest_end.max(record.end());
        group.profile.records += 1;
        let Some(site) = executed.site else { return };
        group.profile.records_with_address += 1;
        if let Some(cause) = executed.blocked_by {
            group.profile.blocked[cause as usize] += record.duration;
        }
        if self.grouping == Grouping::Kernel {
            group.costs.entry(site.index()).or_default().absorb(Cost {
                hits: 1,
                latency: record.duration,
                stall: record.stall,
                idle,
            });
            for load in executed.waited_for {
                group
                    .leads
                    .entry((site.index(), load.site))
                    .or_default()
                    .absorb(Lead { count: 1, cycles: record.start - load.issued });
            }
        }
    }

    fn end_iteration(&mut self, wave: &mut ProfiledWave, iteration: &Iteration, end: Cycles, leaves: bool) {
        let group = &mut self.groups[wave.group];
        let totals = group.loops.entry(iteration.of.head().index()).or_default();
        (totals.back_edge, totals.depth) = (iteration.of.back_edge().elf_address(), iteration.depth);
        totals.cycles.add((end - iteration.start).0);
        if leaves {
            totals.trips.add(iteration.number + 1);
        }
        if iteration.depth == 0 {
            group.profile.phases[IN_LOOPS] += end - iteration.start;
            wave.left_loop = Some(end);
        }
    }

    fn states(&mut self, wave: &mut ProfiledWave, states: &[StateSpan]) {
        let totals = &mut self.groups[wave.group].profile.states;
        states.iter().for_each(|span| totals[span.state as usize] += span.cycles());
    }

    fn end_wave(&mut self, state: ProfiledWave, wave: &Wave) {
        let (profile, end) = (&mut self.groups[state.group].profile, wave.span().end);
        // Waves on a traced CU have no records if instruction tracing was off there.
        if state.latest_end > state.begin {
            profile.traced_waves += 1;
            profile.traced_cycles += end - state.begin;
            profile.phases[EPILOGUE] += end - state.left_loop.unwrap_or(end);
        } else {
            profile.states[crate::State::Idle as usize] =
                profile.states[crate::State::Idle as usize] - (end - state.begin);
        }
    }

    fn pipe(&mut self, event: &PipeEvent) {
        let (group, place) = (self.group(event.owner), event.owner.place);
        let profile = &mut self.groups[group].profile;
        let simd = profile.simds.entry((self.se, place.cu, place.simd)).or_default();
        match event.kind {
            PipeEventKind::Busy { pipe, cycles, .. } => simd.busy[pipe as usize] += cycles,
            PipeEventKind::MatrixIdle(cause) => simd.matrix_idle[cause as usize] += event.span.end - event.span.start,
            PipeEventKind::Unmodelled(site) => _ = profile.unmodelled.insert(site.mnemonic().into()),
            PipeEventKind::Analysed => simd.span += event.span.end - event.span.start,
        }
    }

    fn barrier(&mut self, barrier: &Barrier) {
        let group = self.group(barrier.last);
        let totals = self.groups[group].barriers.entry(barrier.site.index()).or_default();
        totals.spread += barrier.last_arrival - barrier.first_arrival;
        *totals.last.entry(barrier.last_wave).or_default() += 1;
    }

    fn event(&mut self, event: &Event) {
        self.latest = self.latest.max(event.time);
        let (occupant, change) = match &event.kind {
            EventKind::WaveStart(occupant) => (occupant, 1),
            EventKind::WaveEnd(occupant) => (occupant, -1),
            _ => return,
        };
        let group = self.group(occupant);
        let profile = &mut self.groups[group].profile;
        profile.waves += u64::from(change > 0);
        profile.dispatches.extend(occupant.dispatch);
        self.count_resident((group, occupant.place.cu, occupant.place.simd), event.time, change);
    }

    fn finish(&mut self, listing: &Listing) -> Result<()> {
        for place in self.residents.keys().copied().collect::<Vec<_>>() {
            self.count_resident(place, self.latest, 0);
        }
        for (&key, &index) in &self.index {
            let group = std::mem::take(&mut self.groups[index]);
            self.profiles.0.insert(key, group.into_profile(listing, self.grouping));
        }
        Ok(())
    }
}

impl Group {
    /// Rekeys the tables by address, which all streams agree on.
    fn into_profile(self, listing: &Listing, grouping: Grouping) -> Profile {
        let mut profile = self.profile;
        let mut functions: Vec<_> =
            self.costs.keys().filter_map(|&index| Some(listing.site_at(index)?.function_start())).collect();
        functions.sort_unstable();
        functions.dedup();
        let sites = |start: usize| {
            (start..).map_while(|index| listing.site_at(index)).take_while(move |site| site.function_start() == start)
        };
        for site in functions.into_iter().flat_map(sites) {
            let totals = InstructionTotals {
                address: site.address(),
                function: site.function().cloned(),
                starts_function: site.index() == site.function_start(),
                class: site.class(),
                mnemonic: site.mnemonic().into(),
                text: site.text().into(),
                source: site.source().into(),
                cost: self.costs.get(&site.index()).copied().unwrap_or_default(),
                waited_for: BTreeMap::new(),
            };
            merge_into(&mut profile.instructions, key(site), totals);
        }
        for ((wait, load), lead) in self.leads {
            if let (Some(wait), Some(load)) = (listing.site_at(wait), listing.site_at(load))
                && let Some(totals) = profile.instructions.get_mut(&key(wait))
            {
                merge_into(&mut totals.waited_for, key(load), lead);
            }
        }
        for (head, totals) in self.loops.into_iter().filter_map(|(head, totals)| Some((listing.site_at(head)?, totals)))
        {
            let source = head
                .innermost_loop()
                .filter(|_| grouping == Grouping::Kernel)
                .and_then(|of| of.back_edge().source().first().cloned());
            merge_into(&mut profile.loops, key(head), LoopTotals { source, ..totals });
        }
        for (site, totals) in
            self.barriers.into_iter().filter_map(|(index, totals)| Some((listing.site_at(index)?, totals)))
        {
            merge_into(&mut profile.barriers, key(site), totals);
        }
        profile
    }
}
