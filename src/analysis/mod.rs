//! Waits, loops, pipes, barriers, ledgers and findings, worked out in one pass and in bounded memory.
//!
//! There are two ways in:
//!
//! - For the totals of each kernel, run captures into a [`Report`](crate::Report) and read its [`CaptureFigures`].
//!   [`Comparison`] says what changed between two reports.
//! - To see each pass through a loop, each wait or each gap on a pipe, implement [`Observer`] and wrap it in an
//!   [`Analyzer`], which is a [`StreamSink`](crate::StreamSink). [`Profiler`] is the observer that makes the totals.
//!
//! ```
//! use sqtt2perfetto::analysis::{IdleCause, Pipe};
//! use sqtt2perfetto::{Options, Report};
//!
//! let mut report = Report::default();
//! sqtt2perfetto::run(&sqtt2perfetto::open("golden/sample")?, &Options::default(), &mut report)?;
//! let kernel = &report.captures()[0].kernels[0];
//! let pipes = kernel.pipes();
//! assert!(pipes.matrix_idle[IdleCause::GlobalMemory] > pipes.busy[Pipe::Matrix]);
//! assert_eq!(kernel.costliest_instructions()[0].mnemonic, "s_waitcnt");
//! # Ok::<(), sqtt2perfetto::Error>(())
//! ```
//!
//! docs/analysis.md states the rules.

mod analyzer;
mod cause;
mod comparison;
mod derive;
mod executions;
mod figures;
mod findings;
mod group;
mod handover;
mod keys;
mod leg;
mod loops;
mod markers;
mod notes;
mod observations;
mod observer;
mod open_wave;
mod pair;
mod pipes;
mod profile;
mod profiler;
mod residents;
mod sketcher;
mod stretches;
mod turns;
mod unit_work;
mod waits;
mod workgroups;

pub use analyzer::Analyzer;
pub use cause::{WaitKind, WaveCause};
pub use comparison::{
    AlignedRow, Change, Comparison, Condition, ConditionError, CountChange, Edit, Fate, Figure, FindingChange,
    FindingOutline, KernelComparison, KernelVersion, LineCost, Section, Statement, Unit, Version,
};
pub use executions::Executions;
pub use figures::{
    Bar, BarrierFigures, CaptureFigures, CloseUp, CodeLocation, Cost, Counters, CuTime, CyclesBy, DerivedCounter,
    Distribution, Finding, FindingId, InstructionFigures, KernelFigures, Launch, Limit, LineFigures, LoopFigures,
    MainPipe, MarkerFigures, MatrixCheck, Occupancy, Operand, Pictures, PipeFigures, Residency, Rounds, Sample, Shrink,
    SimdPlace, Spell, StreamedCounter, Throughput, TimePart, TimeSplit, WaitFigures, Work,
};
pub use keys::{IdleCause, Key, Phase, Pipe};
pub use observations::{
    Activity, Barrier, CriticalLeg, Dependency, Executed, Exposure, Iteration, LoopVisit, PipeDetail, PipeEvent,
    PipeEventKind, ShaderMarker,
};
pub use observer::Observer;
pub use profile::Profile;
pub use profiler::{Grouping, Profiler};
pub use sketcher::Sketcher;
pub use stretches::{Stretch, Stretches};
