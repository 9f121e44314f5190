//! The report's figures. Field names are the keys of its JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::{Distribution, IdleCause, Pipe, Profile, SimdUse};
use crate::model::{Cycles, KernelResources, Occupant, Resources, SourceLine, State};
use crate::sink::{CaptureInfo, DamageReport};

pub(super) type Split = BTreeMap<&'static str, u64>;

pub(super) const STATES: [State; 4] = [State::Exec, State::Wait, State::Stall, State::Idle];
pub(super) const WAITS: [IdleCause; 3] = [IdleCause::GlobalMemory, IdleCause::Lds, IdleCause::Barrier];
pub(super) const PHASES: [&str; 4] = ["prologue", "loop", "between_loops", "epilogue"];

#[derive(Serialize)]
pub(super) struct CaptureFigures {
    pub name: String,
    pub target: &'static str,
    pub streams: u64,
    pub sound: bool,
    pub damage: Vec<DamageReport>,
    pub warnings: Vec<String>,
    pub kernels: Vec<KernelFigures>,
}

#[derive(Serialize)]
pub(super) struct KernelFigures {
    pub name: String,
    pub full_name: Option<String>,
    pub dispatches: Vec<u64>,
    /// The mean length of those dispatches.
    pub dispatch_cycles: u64,
    pub waves: u64,
    pub traced_waves: u64,
    pub traced_cycles: u64,
    pub instructions: u64,
    pub instructions_with_address: u64,
    pub launch: Option<Launch>,
    pub compiled: Option<KernelResources>,
    pub occupancy: Occupancy,
    pub states: Split,
    pub waits: Split,
    pub phases: Split,
    pub loops: Vec<Loop>,
    pub pipes: Pipes,
    pub simds: Vec<Simd>,
    pub unmodelled: Vec<String>,
    /// Those that ran, costliest first.
    pub code: Vec<Instruction>,
    pub lines: Vec<Line>,
    pub barriers: Vec<Barrier>,
}

#[derive(Serialize)]
pub(super) struct Launch {
    #[serde(flatten)]
    pub resources: Resources,
    pub workgroup_size: [u32; 3],
    pub grid_size: Option<[u64; 3]>,
    pub note: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Occupancy {
    pub mean_waves_per_simd: f64,
    pub max_waves_per_simd: u32,
    pub slots_per_simd: Option<u8>,
}

#[derive(Serialize)]
pub(super) struct Spread {
    pub min: u64,
    pub median: u64,
    pub p95: u64,
    pub max: u64,
}

#[derive(Serialize)]
pub(super) struct Loop {
    pub address: u64,
    pub back_edge: u64,
    pub depth: usize,
    pub source: Option<String>,
    pub iterations: u64,
    pub cycles: u64,
    pub trips: Spread,
    pub cycles_per_iteration: Spread,
}

#[derive(Serialize)]
pub(super) struct Pipes {
    pub span: u64,
    pub busy: Split,
    pub matrix_idle: Split,
}

#[derive(Serialize)]
pub(super) struct Simd {
    se: u32,
    cu: u8,
    simd: u8,
    #[serde(flatten)]
    pipes: Pipes,
}

#[derive(Serialize)]
pub(super) struct Instruction {
    pub address: u64,
    pub text: String,
    pub mnemonic: String,
    pub class: &'static str,
    pub source: Option<String>,
    pub hits: u64,
    pub latency: u64,
    pub stall: u64,
    pub idle: u64,
    /// The latest issued first.
    pub waits_for: Vec<Awaited>,
}

#[derive(Serialize)]
pub(super) struct Awaited {
    pub address: u64,
    pub text: String,
    pub mnemonic: String,
    pub source: Option<String>,
    pub count: u64,
    pub mean_cycles_before: u64,
}

#[derive(Serialize)]
pub(super) struct Line {
    pub source: String,
    pub hits: u64,
    /// Latency and idle.
    pub cycles: u64,
}

#[derive(Serialize)]
pub(super) struct Barrier {
    pub address: u64,
    pub source: Option<String>,
    pub count: u64,
    pub mean_spread: u64,
    pub last_wave: BTreeMap<usize, u64>,
}

impl From<&Distribution> for Spread {
    fn from(values: &Distribution) -> Self {
        let [min, median, p95, max] = [0, 50, 95, 100].map(|percent| values.percentile(percent));
        Self { min, median, p95, max }
    }
}

impl From<SimdUse> for Pipes {
    fn from(simd: SimdUse) -> Self {
        Self {
            span: simd.span.0,
            busy: Pipe::ALL.into_iter().map(|pipe| (pipe.name(), simd.busy[pipe as usize].0)).collect(),
            matrix_idle: IdleCause::ALL
                .into_iter()
                .map(|cause| (cause.key(), simd.matrix_idle[cause as usize].0))
                .collect(),
        }
    }
}

impl Instruction {
    pub fn cycles(&self) -> u64 {
        self.latency.saturating_add(self.idle)
    }
}

fn first_line(source: &[SourceLine]) -> Option<String> {
    source.first().map(ToString::to_string)
}

impl KernelFigures {
    pub fn new(capture: &CaptureInfo, profile: &Profile) -> Self {
        let dispatches: Vec<_> =
            profile.dispatches.iter().filter_map(|&index| capture.dispatches.get(index as usize)).collect();
        let lengths: Cycles =
            dispatches.iter().map(|dispatch| dispatch.span.end.cycles - dispatch.span.start.cycles).sum();
        let code = code(profile);
        Self {
            name: Occupant { entry: profile.entry, kernel: profile.kernel.clone(), ..Occupant::default() }
                .name()
                .into(),
            full_name: profile.kernel.as_ref().map(|kernel| kernel.full_name.clone()),
            dispatches: dispatches.iter().map(|dispatch| dispatch.number).collect(),
            dispatch_cycles: lengths.0 / dispatches.len().max(1) as u64,
            waves: profile.waves,
            traced_waves: profile.traced_waves,
            traced_cycles: profile.traced_cycles.0,
            instructions: profile.records,
            instructions_with_address: profile.records_with_address,
            launch: dispatches.first().map(|first| Launch {
                resources: first.resources,
                workgroup_size: first.dispatch.workgroup_size,
                grid_size: first.grid,
                note: capture.assumed_granules(),
            }),
            compiled: profile.kernel.as_ref().and_then(|kernel| kernel.resources),
            occupancy: Occupancy {
                mean_waves_per_simd: (profile.waves_per_simd() * 100.0).round() / 100.0,
                max_waves_per_simd: profile.most_waves_per_simd,
                slots_per_simd: capture.chip.map(|chip| chip.slots),
            },
            states: STATES.into_iter().map(|state| (state.name(), profile.states[state as usize].0)).collect(),
            waits: WAITS.into_iter().map(|cause| (cause.key(), profile.blocked[cause as usize].0)).collect(),
            phases: PHASES.into_iter().zip(profile.phases.map(|cycles| cycles.0)).collect(),
            loops: loops(profile),
            pipes: profile.pipes().into(),
            simds: profile
                .simds
                .iter()
                .map(|(&(se, cu, simd), &pipes)| Simd { se, cu, simd, pipes: pipes.into() })
                .collect(),
            unmodelled: profile.unmodelled.iter().cloned().collect(),
            lines: lines(&code),
            code,
            barriers: barriers(profile),
        }
    }
}

fn loops(profile: &Profile) -> Vec<Loop> {
    let figures = profile.loops.iter().map(|(&(_, address), totals)| Loop {
        address,
        back_edge: totals.back_edge,
        depth: totals.depth,
        source: totals.source.as_ref().map(ToString::to_string),
        iterations: totals.cycles.count,
        cycles: totals.cycles.total,
        trips: (&totals.trips).into(),
        cycles_per_iteration: (&totals.cycles).into(),
    });
    figures.collect()
}

fn code(profile: &Profile) -> Vec<Instruction> {
    let executed = profile.instructions.iter().filter(|(_, totals)| totals.cost.hits > 0);
    let figures = executed.map(|(&(_, address), totals)| {
        let awaited = totals.waited_for.iter().filter_map(|(key, lead)| {
            let load = profile.instructions.get(key)?;
            let (text, mnemonic, source) = (load.text.clone(), load.mnemonic.clone(), first_line(&load.source));
            Some(Awaited {
                address: key.1,
                text,
                mnemonic,
                source,
                count: lead.count,
                mean_cycles_before: lead.cycles.0 / lead.count,
            })
        });
        let mut waits_for: Vec<_> = awaited.collect();
        waits_for.sort_by_key(|load| load.mean_cycles_before);
        let cost = totals.cost;
        Instruction {
            address,
            text: totals.text.clone(),
            mnemonic: totals.mnemonic.clone(),
            class: totals.class.name(),
            source: first_line(&totals.source),
            hits: cost.hits,
            latency: cost.latency.0,
            stall: cost.stall.0,
            idle: cost.idle.0,
            waits_for,
        }
    });
    let mut code: Vec<_> = figures.collect();
    code.sort_by_key(|instruction| Reverse(instruction.cycles()));
    code
}

fn lines(code: &[Instruction]) -> Vec<Line> {
    let mut lines = BTreeMap::new();
    for (source, instruction) in code.iter().filter_map(|instruction| Some((instruction.source.as_ref()?, instruction)))
    {
        let line = lines.entry(source).or_insert_with(|| Line { source: source.clone(), hits: 0, cycles: 0 });
        line.hits += instruction.hits;
        line.cycles = line.cycles.saturating_add(instruction.cycles());
    }
    let mut lines: Vec<_> = lines.into_values().collect();
    lines.sort_by_key(|line| Reverse(line.cycles));
    lines
}

fn barriers(profile: &Profile) -> Vec<Barrier> {
    let figures = profile.barriers.iter().map(|(key, totals)| {
        let count: u64 = totals.last.values().sum();
        let source = profile.instructions.get(key).and_then(|barrier| first_line(&barrier.source));
        Barrier { address: key.1, source, count, mean_spread: totals.spread.0 / count, last_wave: totals.last.clone() }
    });
    let mut barriers: Vec<_> = figures.collect();
    barriers.sort_by_key(|barrier| Reverse(barrier.mean_spread * barrier.count));
    barriers
}
