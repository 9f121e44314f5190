//! Plain data that every other stage shares. Nothing here does I/O.

mod address;
mod capture;
mod cause;
mod chip;
mod clock;
mod code_problem;
mod container;
mod cures;
mod damage;
mod dispatch;
mod event;
mod filter;
mod gpu;
mod hardware_names;
mod ids;
mod input_problem;
mod input_warning;
mod instruction;
mod kernel;

mod set_bits;
mod source_text;
mod summary;
mod text;
mod time;
mod warning;
mod wave;
mod wave_shard;

pub use address::{Address, CodeLoad};
pub use capture::{CaptureInfo, CodeObjectInfo, DispatchInfo, HostClock, HostTime, StreamInfo};
pub use cause::Cause;
pub(crate) use chip::Isa;
pub use chip::{Chip, Generation};
pub use clock::{AssumedRate, Moment, RateSource, StreamClock};
pub(crate) use clock::{ClockPoint, RealtimeLine};
pub use code_problem::CodeProblem;
pub(crate) use container::Api;
pub use container::{CounterSeries, QueueEvent};
pub use cures::Cures;
pub use damage::Damage;
pub(crate) use dispatch::DispatchOrigin;
pub use dispatch::{Dispatch, KnownResources, Resources};
pub use event::{
    ApiMarker, CounterSample, Event, EventKind, HardwareEvent, MarkerPhase, MarkerScope, OtherSimdOp, RegisterSpace,
    RegisterWrite, ShaderData,
};
pub use filter::FilterInForce;
pub use gpu::Gpu;
pub(crate) use ids::{DispatchIndex, ElfAddress, GpuAddress, SiteIndex};
pub use input_problem::{
    ArchiveProblem, DecodedProblem, FolderProblem, InputProblem, RawBufferProblem, RgpProblem, StreamProblem,
};
pub use input_warning::{InputWarning, MetadataProblem, RgpWarning};
pub use instruction::{Category, Class, Instruction};
pub(crate) use kernel::MarkerMap;
pub use kernel::{Kernel, KernelResources, SourceLine};
pub(crate) use set_bits::set_bits;
pub(crate) use source_text::FindSource;
pub use source_text::{SourceFile, SourceProblem, Sources};
pub use summary::{CaptureSummary, DamageReport, Summary};
pub(crate) use text::listed;
pub use text::{Grouped, printable, printable_json};
pub use time::{Cycles, Nanos, Ticks};
pub use warning::{RecordDoubt, Warning};
pub use wave::{LeadIn, Occupant, Place, State, StateSpan, TracedPlace, Wave, WaveId};
pub use wave_shard::WaveShard;
