//! Adds up one stream, for each kernel or each dispatch.
//!
//! The profiler hands each observation to the `tally` of its kernel. That keeps what changes often in the quick forms of
//! `sites`, `loops` and `presence`, and moves it into the figures when the stream is done.

mod coverage;
mod lives;
mod loops;
mod paged;
mod presence;
mod sites;
mod tally;

use std::ops::Range;

use rustc_hash::FxHashMap;

use self::loops::WaveLoops;
use self::tally::Tally;
use super::executions::Executions;
use super::figures::{
    BarrierFigures, CodeLocation, CyclesBy, IdleTime, KernelFigures, MarkerFigures, Merge, Spell, Work,
};
use super::observations::{
    Barrier, CriticalLeg, Executed, Exposure, Iteration, LoopVisit, PipeDetail, PipeEvent, PipeEventKind, ShaderMarker,
};
use super::observer::Observer;
use super::profile::{GroupKey, Profile};
use super::stretches::Stretches;
use crate::Result;
use crate::code::Listing;
use crate::model::{Cycles, Damage, Event, EventKind, Occupant, Place, State, StateSpan, Wave, WaveId, WaveShard};

/// Words that no code object names can make any number of markers.
const MOST_MARKER_NAMES: usize = 1 << 12;

/// Which waves a [`Profiler`] counts together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grouping {
    /// All waves of a kernel.
    Kernel,
    /// The waves of one dispatch. [`KernelFigures::instructions`] stays empty, since it would be repeated for each, and
    /// so does what follows from it, such as [`KernelFigures::waits`]. Nor are there samples or lives of workgroups.
    Dispatch,
}

/// The [`Observer`] that adds up a stream's figures.
pub struct Profiler {
    se: u32,
    grouping: Grouping,
    /// Whether it also adds up what no finding needs.
    counts_all: bool,
    /// The position of each group in `tallies`.
    positions: FxHashMap<GroupKey, usize>,
    /// The owner of a SIMD that was last asked for, which is nearly always the next too, and its tally.
    latest_owner: Option<(WaveId, usize)>,
    tallies: Vec<Tally>,
    /// For each CU, the tally of the wave that started on it last. That is where its counters go.
    tally_by_cu: FxHashMap<u8, usize>,
    /// For each dispatch that has waves at the moment, its tally and how many.
    running: FxHashMap<Option<u32>, (usize, u64)>,
    marked_waves: FxHashMap<Place, MarkedWave>,
    /// The time of the latest event.
    latest: Cycles,
    is_damaged: bool,
}

/// What a [`Profiler`] keeps for an open wave.
pub struct ProfiledWave {
    /// The position of its group's tally.
    tally: usize,
    /// The latest end of its records so far.
    busy_until: Cycles,
    /// Its life, as far as it has been booked.
    life: Cycles,
    /// These count only once the wave turns out to have records.
    states: CyclesBy<State>,
    work: Work,
    loops: WaveLoops,
}

/// A wave whose kernel has markers.
struct MarkedWave {
    tally: usize,
    /// The name and the start of each open region.
    regions: Vec<(String, Cycles)>,
}

impl Profiler {
    /// Starts on the stream of shader engine `se`.
    pub fn new(se: u32, grouping: Grouping) -> Self {
        Self {
            se,
            grouping,
            counts_all: true,
            positions: FxHashMap::default(),
            latest_owner: None,
            tallies: Vec::new(),
            tally_by_cu: FxHashMap::default(),
            running: FxHashMap::default(),
            marked_waves: FxHashMap::default(),
            latest: Cycles(0),
            is_damaged: false,
        }
    }

    /// As [`Self::new`] for kernels, but quicker. It finds the same ledgers and findings, and leaves these at 0:
    ///
    /// - the pipes' [`busy`](super::PipeFigures::busy) and [`matrix_idle`](super::PipeFigures::matrix_idle), and
    ///   [`MatrixCheck::modelled`](super::MatrixCheck::modelled);
    /// - [`KernelFigures::states`];
    /// - an instruction's [`taken`](super::InstructionFigures::taken), and all of its
    ///   [`cost`](super::InstructionFigures::cost) but the hits.
    pub fn for_findings(se: u32) -> Self {
        Self { counts_all: false, ..Self::new(se, Grouping::Kernel) }
    }

    /// What it has found, once the stream is done.
    pub fn into_profile(mut self) -> Profile {
        let mut profile = Profile::default();
        for (key, position) in self.positions {
            profile.groups.insert(key, std::mem::take(&mut self.tallies[position].group));
        }
        profile
    }

    /// The position of the tally that counts this wave.
    fn tally_of(&mut self, occupant: &Occupant) -> usize {
        // A decoded folder can name a kernel whose address it lacks, and then only the dispatch tells it from others.
        let has_only_a_name = occupant.kernel.is_some() && !occupant.entry.is_known();
        let dispatch = if self.grouping == Grouping::Dispatch || has_only_a_name { occupant.dispatch } else { None };
        *self.positions.entry(GroupKey { dispatch, entry: occupant.entry }).or_insert_with(|| {
            self.tallies.push(Tally::new(occupant, self.grouping == Grouping::Kernel));
            self.tallies.len() - 1
        })
    }

    #[inline(always)]
    fn tally_of_owner(&mut self, id: WaveId, owner: &Occupant) -> &mut Tally {
        let position = match self.latest_owner {
            Some((latest, position)) if latest == id => position,
            _ => {
                let position = self.tally_of(owner);
                self.latest_owner = Some((id, position));
                position
            }
        };
        &mut self.tallies[position]
    }

    #[inline]
    fn figures(&mut self, tally: usize) -> &mut KernelFigures {
        &mut self.tallies[tally].group.figures
    }

    fn count_start(&mut self, dispatch: Option<u32>, tally: usize) {
        if !self.running.contains_key(&dispatch)
            && let Some(&(only_other, _)) = self.running.values().next()
        {
            // If several others are running, they have been marked already.
            self.figures(only_other).has_company = true;
            self.figures(tally).has_company = true;
        }
        self.running.entry(dispatch).or_insert((tally, 0)).1 += 1;
    }

    fn count_end(&mut self, dispatch: Option<u32>) {
        if let Some((_, waves)) = self.running.get_mut(&dispatch) {
            *waves -= 1;
            if *waves == 0 {
                self.running.remove(&dispatch);
            }
        }
    }
}

impl Observer for Profiler {
    type Wave = ProfiledWave;

    fn begin_wave(&mut self, wave: &Wave) -> ProfiledWave {
        ProfiledWave {
            tally: self.tally_of(&wave.occupant),
            busy_until: wave.begin,
            life: Cycles(0),
            states: CyclesBy::default(),
            work: Work::default(),
            loops: WaveLoops::new(wave, self.se, self.grouping == Grouping::Kernel),
        }
    }

    fn begin_iteration(&mut self, wave: &mut ProfiledWave, iteration: &Iteration) {
        wave.loops.begin_iteration(iteration, &wave.work, self.figures(wave.tally));
    }

    fn instruction(&mut self, wave: &mut ProfiledWave, executed: &Executed) {
        let tally = &mut self.tallies[wave.tally];
        tally.add_records([*executed].into_iter(), &mut wave.work, &mut wave.busy_until, self.counts_all);
        tally.add_holdup(executed);
    }

    fn instructions(&mut self, wave: &mut ProfiledWave, executions: Executions) {
        let tally = &mut self.tallies[wave.tally];
        tally.add_records(executions.without_dependencies(), &mut wave.work, &mut wave.busy_until, self.counts_all);
        for holdup in executions.holdups() {
            tally.add_holdup(&holdup);
        }
    }

    fn stretches(&mut self, wave: &mut ProfiledWave, stretches: Stretches) {
        wave.life += stretches.span().end - stretches.span().start;
        let sites = &mut self.tallies[wave.tally].sites;
        for stretch in stretches.iter() {
            let cycles = stretch.cycles();
            sites.change_time(stretch.activity, move |time| time.cycles += cycles);
        }
    }

    fn end_iteration(&mut self, wave: &mut ProfiledWave, iteration: &Iteration, end: Cycles, leaves: bool) {
        let tally = &mut self.tallies[wave.tally];
        wave.loops.end_iteration(iteration, end, &wave.work, &mut tally.loop_use, &mut tally.group.figures);
        if leaves {
            wave.loops.leave(iteration, &mut tally.group.figures);
        }
    }

    fn states(&mut self, wave: &mut ProfiledWave, states: &[StateSpan]) {
        if self.counts_all {
            for span in states {
                wave.states[span.state] += span.cycles();
            }
        }
    }

    fn end_wave(&mut self, profiled: ProfiledWave, wave: &Wave) {
        let has_records = profiled.life > Cycles(0) || profiled.work.instructions() > 0;
        if !has_records {
            return;
        }
        let life = Spell { start: wave.begin, cycles: profiled.life, se: self.se, place: wave.occupant.place };
        let keeps_samples = self.grouping == Grouping::Kernel;
        let figures = self.figures(profiled.tally);
        if keeps_samples {
            figures.sampled_waves.add(life);
        }
        figures.traced_waves += 1;
        figures.traced_cycles += profiled.life;
        figures.states.absorb(profiled.states);
        figures.work.absorb(profiled.work);
        profiled.loops.end_wave(wave, figures);
    }

    #[inline(always)]
    fn pipe(&mut self, event: &PipeEvent) {
        if !self.counts_all && !matches!(event.kind, PipeEventKind::Analysed | PipeEventKind::Unmodelled(_)) {
            return;
        }
        let tally = self.tally_of_owner(event.owner_id, event.owner);
        let simd = tally.pipes_of(event.owner.place);
        let length = event.span.end - event.span.start;
        match event.kind {
            PipeEventKind::Busy { pipe, cycles, .. } | PipeEventKind::BusyWithoutCode { pipe, cycles, .. } => {
                simd.busy[pipe] += cycles;
            }
            PipeEventKind::MatrixIdle(cause) => simd.matrix_idle[cause] += length,
            PipeEventKind::Analysed => simd.span += length,
            PipeEventKind::Unmodelled(site) => {
                tally.group.figures.unmodelled.insert(site.mnemonic().into());
            }
        }
    }

    #[inline(always)]
    fn exposure(&mut self, exposure: &Exposure) {
        let tally = self.tally_of_owner(exposure.owner_id, exposure.owner);
        let idle = IdleTime { matrix: exposure.matrix_idle, vector: exposure.vector_idle };
        match exposure.blame {
            Some(blame) => tally.sites.change_time(blame, move |time| time.idle.absorb(idle)),
            None => tally.group.idle_without_waves.absorb(idle),
        }
    }

    #[inline(always)]
    fn pipe_detail(&self, _: &Range<Cycles>) -> PipeDetail {
        if self.counts_all { PipeDetail::Slices } else { PipeDetail::Exposures }
    }

    fn loop_visit(&mut self, visit: &LoopVisit) {
        let position = self.tally_of(visit.wave);
        self.tallies[position].loop_use.add_visit(visit);
    }

    fn critical_leg(&mut self, leg: &CriticalLeg) {
        let position = self.tally_of(leg.wave);
        let tally = &mut self.tallies[position];
        let total = tally.group.figures.critical_cycles.get_or_insert_default();
        for &(activity, cycles) in leg.activities {
            *total += cycles;
            tally.sites.add_critical(activity.site(), cycles);
        }
    }

    fn barrier(&mut self, barrier: &Barrier) {
        let tally = self.tally_of(barrier.last);
        let location = CodeLocation::of(barrier.site_of_first_wave);
        let barriers = &mut self.figures(tally).barriers;
        let totals = barriers.entry(location).or_insert_with(|| BarrierFigures { location, ..Default::default() });
        totals.spread += barrier.spread();
        totals.staggered += u64::from(CodeLocation::of(barrier.site) != location);
        *totals.last_wave.entry(barrier.last_wave).or_default() += 1;
    }

    fn arrive(&mut self, occupant: &Occupant, _: Cycles) {
        if occupant.kernel.as_ref().is_some_and(|kernel| kernel.has_markers()) {
            let wave = MarkedWave { tally: self.tally_of(occupant), regions: Vec::new() };
            self.marked_waves.insert(occupant.place, wave);
        }
    }

    fn marker(&mut self, place: Place, marker: ShaderMarker, time: Cycles) {
        let Some(wave) = self.marked_waves.get_mut(&place) else { return };
        let ended = match marker {
            ShaderMarker::Begin(name) => return wave.regions.push((name.into(), time)),
            ShaderMarker::Point(name) => Some((name.into(), time)),
            ShaderMarker::End => wave.regions.pop(),
        };
        let markers = &mut self.tallies[wave.tally].group.figures.markers;
        if let Some((name, start)) = ended
            && (markers.len() < MOST_MARKER_NAMES || markers.contains_key(&name))
        {
            markers.entry(name).or_default().absorb(MarkerFigures { count: 1, cycles: time - start });
        }
    }

    fn event(&mut self, event: &Event) {
        self.latest = self.latest.max(event.time);
        match &event.kind {
            EventKind::WaveStart(occupant) => {
                let position = self.tally_of(occupant);
                self.tally_by_cu.insert(occupant.place.cu, position);
                self.tallies[position].wave_starts(occupant, event.time);
                self.count_start(occupant.dispatch, position);
            }
            EventKind::WaveEnd(occupant) => {
                let position = self.tally_of(occupant);
                self.tallies[position].wave_ends(occupant, event.time);
                self.count_end(occupant.dispatch);
            }
            EventKind::Counters(sample) => {
                if let Some(&position) = self.tally_by_cu.get(&sample.cu) {
                    self.tallies[position].group.counters.entry((self.se, sample.cu)).or_default().add(sample);
                }
            }
            // A wave that does not fit its code still has all its times.
            EventKind::Damage(damage) => {
                self.is_damaged |=
                    !matches!(damage, Damage::CodeMismatch { .. } | Damage::RowsMissing { .. } | Damage::More { .. })
            }
            _ => {}
        }
    }

    fn split_off(&mut self, _: WaveShard) -> Option<Self> {
        Some(Self { counts_all: self.counts_all, ..Self::new(self.se, self.grouping) })
    }

    fn merge_back(&mut self, shard: Self, listing: &Listing) {
        for tally in shard.tallies {
            let position = self.tally_of(&tally.first_wave);
            self.tallies[position].absorb_shard(tally, self.se, listing);
        }
    }

    fn finish(&mut self, listing: &Listing) -> Result<()> {
        for tally in &mut self.tallies {
            tally.group.figures.is_damaged = self.is_damaged;
            tally.finish(self.se, self.latest, listing);
        }
        Ok(())
    }
}
