//! Plain data that every other stage shares. Nothing here does I/O.

mod address;
mod chip;
mod damage;
mod dispatch;
mod event;
mod hardware_names;
mod host;
mod instruction;
mod kernel;
mod text;
mod time;
mod wave;

pub use address::{Address, CodeLoad};
pub(crate) use chip::Isa;
pub use chip::{Chip, Generation};
pub use damage::Damage;
pub use dispatch::{Dispatch, Resources};
pub use event::{
    ApiMarker, CounterSample, Event, EventKind, HardwareEvent, MarkerPhase, MarkerScope, OtherSimdOp, RegisterSpace,
    RegisterWrite, ShaderData,
};
pub(crate) use host::Api;
pub use host::{CounterSeries, QueueEvent};
pub use instruction::{Category, Class, Instruction};
pub(crate) use kernel::MarkerMap;
pub use kernel::{Kernel, KernelResources, SourceLine};
pub use text::{Grouped, printable};
pub use time::{Cycles, Nanos, Ticks};
pub use wave::{Occupant, Place, State, StateSpan, Wave, WaveId};
