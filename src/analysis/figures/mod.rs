//! The results of a run, as typed figures. Every view of a report formats these, and works nothing out by itself.

mod capture;
mod code;
mod counters;
mod cycles_by;
mod distribution;
mod finding;
mod kernel;
mod loops;
mod merge;
mod occupancy;
mod pictures;
mod pipes;
mod sample;
mod time;
mod work;

pub use capture::CaptureFigures;
pub(super) use code::mean;
pub use code::{BarrierFigures, CodeLocation, Cost, InstructionFigures, LineFigures, Operand, WaitFigures};
pub use counters::{Counters, DerivedCounter, MarkerFigures, MatrixCheck, StreamedCounter};
pub use cycles_by::CyclesBy;
pub use distribution::Distribution;
pub use finding::{Finding, FindingId};
pub use kernel::{KernelFigures, Launch};
pub use loops::LoopFigures;
pub(super) use merge::{Merge, merge_entry};
pub use occupancy::{Limit, Occupancy, Shrink};
pub use pictures::{Bar, CloseUp, Pictures, Residency};
pub use pipes::{PipeFigures, SimdPlace};
pub use sample::{Sample, Spell};
pub(super) use time::IdleTime;
pub use time::{CuTime, MainPipe, Rounds, TimePart, TimeSplit};
pub use work::{Throughput, Work};
