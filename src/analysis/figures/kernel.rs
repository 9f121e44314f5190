//! The figures of one kernel.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::code::{BarrierFigures, CodeLocation, InstructionFigures, LineFigures, WaitFigures, mean};
use super::counters::{Counters, MarkerFigures};
use super::cycles_by::CyclesBy;
use super::distribution::Distribution;
use super::finding::{Finding, FindingId};
use super::loops::LoopFigures;
use super::merge::Merge;
use super::occupancy::Occupancy;
use super::pictures::Pictures;
use super::pipes::{PipeFigures, SimdPlace};
use super::sample::Sample;
use super::time::{CuTime, MainPipe, TimeSplit};
use super::work::{Throughput, Work};
use crate::analysis::cause::WaveCause;
use crate::analysis::keys::{IdleCause, Phase};
use crate::model::{Address, Cycles, Generation, Kernel, KernelResources, KnownResources, Occupant, SourceLine, State};

/// Where a kernel's cycles went, over its dispatches in one capture.
///
/// The fields are sums, tables in program order, and what follows from those. The methods rank them and take means.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KernelFigures {
    /// Its first instruction.
    pub entry: Address,
    /// What its code object or the metadata says of it.
    pub kernel: Option<Arc<Kernel>>,
    /// The numbers of its dispatches.
    pub dispatches: Vec<u64>,
    /// Their mean length.
    pub dispatch_cycles: Cycles,
    /// How the first of them was launched.
    pub launch: Option<Launch>,
    /// How many waves shared a SIMD.
    pub occupancy: Occupancy,
    /// How many waves it had on all CUs.
    pub waves: u64,
    /// The lives of its workgroups on all CUs, or of its waves where the trace does not tell workgroups.
    pub workgroup_cycles: Distribution,
    /// How many of its waves have instruction records.
    pub traced_waves: u64,
    /// The sum of the lives of those. This is called wave time.
    pub traced_cycles: Cycles,
    /// Some of those lives.
    pub sampled_waves: Sample,
    /// How many instruction records they have.
    pub records: u64,
    /// How many of those were matched to code.
    pub records_with_address: u64,
    /// Whether a stream in which it ran is damaged, so that waves may be missing.
    pub is_damaged: bool,
    /// Whether the waves of another dispatch ran on a shader engine at the same time as its own.
    pub has_company: bool,
    /// What its traced waves did.
    pub work: Work,
    /// Wave time by cause. It adds up to `traced_cycles`.
    pub wave_time: CyclesBy<WaveCause>,
    /// The part of it that no instruction of `instructions` has, start-up included.
    pub time_without_address: TimeSplit,
    /// The time of the main pipe, if any wave was traced.
    pub main_pipe: Option<MainPipe>,
    /// The sum of the critical paths of the traced workgroups, if the trace tells workgroups and there is code.
    pub critical_cycles: Option<Cycles>,
    /// The time of the CUs, if its dispatches are known.
    pub cu_time: Option<CuTime>,
    /// Its rates, if there is code.
    pub throughput: Option<Throughput>,
    /// Wave time by state.
    pub states: CyclesBy<State>,
    /// The durations of waits and barriers. Only the causes in [`IdleCause::WAITS`] occur.
    pub waits: CyclesBy<IdleCause>,
    /// The time of the waves that entered a loop, by phase.
    pub phases: CyclesBy<Phase>,
    /// The use of each traced SIMD.
    pub simds: BTreeMap<SimdPlace, PipeFigures>,
    /// The mnemonics of the matrix instructions whose length is unknown.
    pub unmodelled: BTreeSet<String>,
    /// Every instruction of the functions that a traced wave entered, whether or not it ran.
    pub instructions: BTreeMap<CodeLocation, InstructionFigures>,
    /// The text of their source lines and of a few around each, by file and line. A [`Report`](crate::Report) fills this
    /// in, as far as the files can be found.
    pub source_text: BTreeMap<Arc<str>, BTreeMap<u32, String>>,
    /// The loops that a traced wave entered, by their heads.
    pub loops: BTreeMap<CodeLocation, LoopFigures>,
    /// The barriers at which the trace tells the waves of a workgroup.
    pub barriers: BTreeMap<CodeLocation, BarrierFigures>,
    /// Its counters.
    pub counters: Counters,
    /// Its shader markers, by name.
    pub markers: BTreeMap<String, MarkerFigures>,
    /// Its course over time. That is empty until a second run has drawn it.
    pub pictures: Pictures,
    /// What to change, the largest ceiling first.
    pub findings: Vec<Finding>,
    /// The kinds of finding that could not be judged.
    pub withheld: Vec<FindingId>,
    /// Why, and what else limits the findings, each a sentence.
    pub caveats: Vec<String>,
}

/// What a dispatch was launched with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// What each wave or workgroup is allotted.
    pub resources: KnownResources,
    /// How many of the VGPRs are accumulators, if the stream tells.
    pub agprs: Option<u32>,
    /// Work-items per workgroup in x, y and z, if the capture tells.
    pub workgroup_size: Option<[u32; 3]>,
    /// Work-items in x, y and z, if metadata or the stream tells.
    pub grid_size: Option<[u64; 3]>,
    /// A caveat on `resources`, if there is one.
    pub note: Option<String>,
}

impl KernelFigures {
    /// Its short name, or else its entry address.
    pub fn name(&self) -> String {
        let occupant = Occupant { entry: self.entry, kernel: self.kernel.clone(), ..Occupant::default() };
        occupant.name().into_owned()
    }

    /// Its demangled name, if it has one.
    pub fn full_name(&self) -> Option<&str> {
        self.kernel.as_ref().map(|kernel| kernel.full_name.as_str())
    }

    /// What the compiler says it needs.
    pub fn compiled(&self) -> Option<KernelResources> {
        self.kernel.as_ref()?.resources
    }

    /// The lanes of a wave. A decoded folder from gfx10 on does not tell, and there 32 are assumed.
    pub(in crate::analysis) fn lanes(&self, generation: Generation) -> u32 {
        let usual = if generation == Generation::Gfx9 { 64 } else { 32 };
        self.launch.as_ref().and_then(|launch| launch.resources.wave_size).unwrap_or(usual)
    }

    /// The mean life of a traced wave.
    pub fn cycles_per_wave(&self) -> Cycles {
        mean(self.traced_cycles, self.traced_waves)
    }

    /// The use of all traced SIMDs together.
    pub fn pipes(&self) -> PipeFigures {
        let mut all = PipeFigures::default();
        for simd in self.simds.values() {
            all.absorb(simd.clone());
        }
        all
    }

    /// The innermost source line of an instruction.
    pub fn source_at(&self, location: CodeLocation) -> Option<&SourceLine> {
        self.instructions.get(&location)?.source.first()
    }

    /// The text of a source line, without its indent.
    pub fn text_of(&self, line: &SourceLine) -> Option<&str> {
        Some(self.source_text.get(&line.file)?.get(&line.line)?.trim_start())
    }

    /// The loops around an instruction in its own function, innermost first.
    pub fn loops_around(&self, instruction: &InstructionFigures) -> impl Iterator<Item = &LoopFigures> + use<'_> {
        let innermost = instruction.innermost_loop.and_then(|head| self.loops.get(&head));
        std::iter::successors(innermost, |inner| self.loops.get(&inner.parent?))
    }

    /// The loop with this [`LoopFigures::number`].
    pub fn loop_numbered(&self, number: usize) -> Option<&LoopFigures> {
        self.loops.values().nth(number.checked_sub(1)?)
    }

    /// The wave time that is neither start-up nor the turn of a known instruction.
    pub fn cycles_without_address(&self) -> Cycles {
        self.time_without_address.cycles() - self.wave_time[WaveCause::StartUp]
    }

    /// Whether at least nine tenths of its records have an address. Nothing is concluded from code otherwise.
    pub fn has_code(&self) -> bool {
        Self::is_enough_code(self.records_with_address, self.records)
    }

    /// The same for so many records with an address among all `records`.
    pub fn is_enough_code(with_address: u64, records: u64) -> bool {
        with_address > 0 && u128::from(with_address) * 10 >= u128::from(records) * 9
    }

    /// The part of the critical path that is start-up, or no known instruction's.
    pub fn critical_without_address(&self) -> Cycles {
        self.critical_cycles.unwrap_or_default() - self.executed().map(|instruction| instruction.critical).sum()
    }

    /// The instructions that ran, in program order.
    pub fn executed(&self) -> impl Iterator<Item = &InstructionFigures> {
        self.instructions.values().filter(|instruction| instruction.has_run())
    }

    /// The instructions that ran, by their wave time.
    pub fn costliest_instructions(&self) -> Vec<&InstructionFigures> {
        let mut executed: Vec<_> = self.executed().collect();
        executed.sort_by_cached_key(|instruction| Reverse(instruction.time.cycles()));
        executed
    }

    /// The instructions that ran, by their exposed time.
    pub fn most_exposed_instructions(&self) -> Vec<&InstructionFigures> {
        let mut executed = self.costliest_instructions();
        executed.sort_by_cached_key(|instruction| Reverse(instruction.time.exposed()));
        executed
    }

    /// The memory instructions that `wait` retired. Those on which it blocked longest come first, and then the newest.
    pub fn awaited_by<'a>(&'a self, wait: &'a InstructionFigures) -> Vec<(&'a InstructionFigures, &'a WaitFigures)> {
        let mut awaited = Vec::new();
        for (location, figures) in &wait.waits_for {
            if let Some(instruction) = self.instructions.get(location) {
                awaited.push((instruction, figures));
            }
        }
        awaited.sort_by_key(|(_, wait)| (Reverse((wait.cycles_blocked, wait.likeliest)), wait.mean_cycles_before()));
        awaited
    }

    /// The source lines that ran, by their wave time. An inlined instruction counts for its innermost line.
    pub fn costliest_lines(&self) -> Vec<LineFigures> {
        self.lines_by(<[_]>::first)
    }

    /// The same, but an inlined instruction counts for the line of the kernel from which it was called.
    pub fn costliest_kernel_lines(&self) -> Vec<LineFigures> {
        self.lines_by(<[_]>::last)
    }

    fn lines_by(&self, line_of: fn(&[SourceLine]) -> Option<&SourceLine>) -> Vec<LineFigures> {
        // The key leaves out the function's name, which differs between the instances of a template.
        let mut by_place = BTreeMap::new();
        for instruction in self.executed() {
            let Some(source) = line_of(&instruction.source) else { continue };
            let line = by_place.entry((&source.file, source.line)).or_insert_with(|| LineFigures {
                source: source.clone(),
                hits: 0,
                cycles: Cycles(0),
                exposed: Cycles(0),
                critical: Cycles(0),
            });
            line.hits += instruction.cost.hits;
            line.cycles += instruction.time.cycles();
            line.exposed += instruction.time.exposed();
            line.critical += instruction.critical;
        }
        let mut lines: Vec<_> = by_place.into_values().collect();
        lines.sort_by_key(|line| Reverse(line.cycles));
        lines
    }

    /// The loops, by the wave time spent in them.
    pub fn costliest_loops(&self) -> Vec<&LoopFigures> {
        let mut loops: Vec<_> = self.loops.values().collect();
        loops.sort_by_key(|figures| Reverse(figures.cycles()));
        loops
    }

    /// The innermost loop with over half the wave time, or else the costliest if that has a tenth.
    pub fn main_loop(&self) -> Option<&LoopFigures> {
        let has_part = |figures: &&LoopFigures, parts| figures.cycles().0 > self.traced_cycles.0 / parts;
        let innermost = self.loops.values().filter(|figures| has_part(figures, 2)).max_by_key(|figures| figures.depth);
        innermost.or_else(|| self.costliest_loops().first().copied().filter(|figures| has_part(figures, 10)))
    }

    /// The barriers, by their mean spread.
    pub fn widest_barriers(&self) -> Vec<&BarrierFigures> {
        let mut barriers: Vec<_> = self.barriers.values().collect();
        barriers.sort_by_key(|barrier| Reverse(barrier.mean_spread()));
        barriers
    }
}

impl Merge for KernelFigures {
    fn absorb(&mut self, other: Self) {
        // Every field is named, so that a new one cannot be forgotten. The ignored ones are not sums over streams.
        let Self {
            entry: _,
            kernel: _,
            dispatches: _,
            dispatch_cycles: _,
            launch: _,
            occupancy,
            waves,
            workgroup_cycles,
            traced_waves,
            traced_cycles,
            sampled_waves,
            records,
            records_with_address,
            is_damaged,
            has_company,
            work,
            wave_time: _,
            time_without_address,
            main_pipe: _,
            critical_cycles,
            cu_time: _,
            throughput: _,
            states,
            waits,
            phases,
            simds,
            unmodelled,
            instructions,
            source_text: _,
            loops,
            barriers,
            counters: _,
            markers,
            pictures: _,
            findings: _,
            withheld: _,
            caveats: _,
        } = other;
        self.occupancy.absorb(occupancy);
        self.waves.absorb(waves);
        self.workgroup_cycles.absorb(workgroup_cycles);
        self.sampled_waves.absorb(sampled_waves);
        self.traced_waves.absorb(traced_waves);
        self.traced_cycles += traced_cycles;
        self.records.absorb(records);
        self.records_with_address.absorb(records_with_address);
        self.is_damaged |= is_damaged;
        self.has_company |= has_company;
        self.work.absorb(work);
        self.time_without_address.absorb(time_without_address);
        self.critical_cycles.absorb(critical_cycles);
        self.markers.absorb(markers);
        self.states.absorb(states);
        self.waits.absorb(waits);
        self.phases.absorb(phases);
        self.simds.absorb(simds);
        self.unmodelled.extend(unmodelled);
        self.instructions.absorb(instructions);
        self.loops.absorb(loops);
        self.barriers.absorb(barriers);
    }
}
