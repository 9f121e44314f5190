//! The keys of a saved report that a comparison reads. Those that the first release did not write are optional.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::analysis::FindingOutline;

pub(super) type CyclesByKey = BTreeMap<String, u64>;

#[derive(Deserialize)]
pub(super) struct Report {
    pub captures: Vec<Capture>,
}

#[derive(Deserialize)]
pub(super) struct Capture {
    pub name: String,
    pub target: String,
    #[serde(default)]
    pub filters: Vec<String>,
    pub sound: bool,
    pub kernels: Vec<Kernel>,
}

#[derive(Deserialize)]
pub(super) struct Kernel {
    pub name: String,
    pub full_name: Option<String>,
    pub dispatches: Vec<u64>,
    pub dispatch_cycles: u64,
    pub waves: u64,
    pub traced_waves: u64,
    pub traced_cycles: u64,
    pub instructions: u64,
    pub instructions_with_address: u64,
    pub workgroup_cycles: Option<Quartiles>,
    pub launch: Option<Launch>,
    pub compiled: Option<Compiled>,
    pub occupancy: Occupancy,
    pub findings: Option<Vec<FindingOutline>>,
    #[serde(default)]
    pub withheld: Vec<String>,
    pub wave_time: Option<CyclesByKey>,
    pub main_pipe: Option<MainPipe>,
    pub critical_cycles: Option<u64>,
    pub cu_time: Option<CuTime>,
    pub states: CyclesByKey,
    pub waits: CyclesByKey,
    pub phases: CyclesByKey,
    pub loops: Vec<Loop>,
    pub pipes: Pipes,
    pub code: Vec<Instruction>,
    pub lines: Vec<Line>,
    /// The lists that are cut short.
    #[serde(default)]
    pub left_out: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
pub(super) struct Quartiles {
    pub count: u64,
    pub p25: u64,
    pub median: u64,
    pub p75: u64,
}

#[derive(Deserialize)]
pub(super) struct Launch {
    pub vgprs: Option<u32>,
    pub sgprs: Option<u32>,
    pub lds_bytes: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct Compiled {
    pub vgpr_spills: u32,
    pub sgpr_spills: u32,
}

#[derive(Deserialize)]
pub(super) struct Occupancy {
    pub mean_waves_per_simd: f64,
}

#[derive(Deserialize)]
pub(super) struct MainPipe {
    pub pipe: String,
    pub span: u64,
    pub busy: u64,
    pub no_wave: u64,
    pub idle: CyclesByKey,
}

#[derive(Deserialize)]
pub(super) struct CuTime {
    pub total: u64,
    pub ramp: u64,
    pub occupied: u64,
    pub between: u64,
    pub tail: u64,
}

#[derive(Deserialize)]
pub(super) struct Loop {
    pub number: Option<usize>,
    pub address: u64,
    pub back_edge: u64,
    pub trips: Percentiles,
    pub cycles_per_iteration: Percentiles,
}

#[derive(Deserialize)]
pub(super) struct Percentiles {
    pub median: u64,
    pub p95: u64,
}

#[derive(Deserialize)]
pub(super) struct Pipes {
    pub span: u64,
    pub busy: CyclesByKey,
    pub matrix_idle: CyclesByKey,
}

#[derive(Deserialize)]
pub(super) struct Instruction {
    pub address: u64,
    pub text: String,
    pub mnemonic: String,
    pub class: String,
    pub source: Option<String>,
    /// The number of the innermost loop around it.
    pub r#loop: Option<usize>,
    pub latency: u64,
    pub idle: u64,
    pub cycles: Option<u64>,
    pub critical: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Line {
    pub source: String,
    pub text: Option<String>,
    pub cycles: u64,
}
