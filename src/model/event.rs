//! Everything in a stream that is not part of a traced wave.

use std::borrow::Cow;

use super::{Category, CodeLoad, Cycles, Damage, Dispatch, Occupant, Place, Ticks, hardware_names};

/// Something that happened on a shader engine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    /// When it happened, in the stream's own cycles.
    pub time: Cycles,
    /// The byte in the stream at which it was read.
    pub offset: u64,
    /// What happened.
    pub kind: EventKind,
}

impl Event {
    /// An event that was not read from a stream, for testing a sink.
    pub fn new(time: Cycles, kind: EventKind) -> Self {
        Self { time, offset: 0, kind }
    }
}

/// The kinds of [`Event`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum EventKind {
    /// A wave takes a slot. If only its end was traced, this comes just before the end and has time 0.
    WaveStart(Occupant),
    /// A wave leaves its slot.
    WaveEnd(Occupant),
    /// A kernel is launched.
    Dispatch(Box<Dispatch>),
    /// A register is written.
    Register(RegisterWrite),
    /// A flush, a synchronisation or the like.
    Hardware(HardwareEvent),
    /// A code object is loaded.
    Load(CodeLoad),
    /// The code object with this id is unloaded.
    Unload(u64),
    /// The realtime counter is read. On gfx11 only its low 36 bits are given.
    Realtime(Ticks),
    /// A wave runs `s_ttracedata`.
    ShaderData(ShaderData),
    /// A CU reports streamed counters.
    Counters(CounterSample),
    /// The SIMD that shares the traced one's memory pipeline issues to it.
    OtherSimd(OtherSimdOp),
    /// The driver marks an API call or region. Every shader engine repeats these.
    Api(Box<ApiMarker>),
    /// Something is wrong with the stream.
    Damage(Damage),
}

impl EventKind {
    /// Whether a timeline shows it as one point in time, of which there can be any number.
    pub fn is_drawn_as_instant(&self) -> bool {
        matches!(self, Self::Register(_) | Self::Hardware(_) | Self::Load(_) | Self::Unload(_) | Self::ShaderData(_))
    }
}

/// What a register's address counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RegisterSpace {
    /// The start of the register file, in words.
    Global,
    /// The start of a queue's compute registers.
    Compute,
    /// The start of a queue's privileged registers, whose names are unpublished.
    Privileged,
}

/// A write to a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterWrite {
    /// The hardware queue: 4 × engine + pipe.
    pub queue: u8,
    /// What `address` counts from.
    pub space: RegisterSpace,
    /// The register.
    pub address: u16,
    /// What was written.
    pub value: u32,
    /// Whether the stream is from gfx9, where one register lies elsewhere.
    pub(crate) gfx9: bool,
}

impl RegisterWrite {
    /// The hardware's name for the register, or its number.
    pub fn name(&self) -> Cow<'static, str> {
        match self.space {
            RegisterSpace::Global => hardware_names::global_register(self.address, self.gfx9),
            RegisterSpace::Compute => hardware_names::compute_register(self.address, self.gfx9),
            RegisterSpace::Privileged => format!("CS_PRIV_{:#04x}", self.address).into(),
        }
    }
}

/// An event of the pipeline, or of the tracer itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HardwareEvent {
    /// The hardware's name for it.
    pub name: &'static str,
    /// Its `VGT_EVENT_TYPE` number, or 0 for an event of the tracer.
    pub value: u32,
}

impl HardwareEvent {
    pub(crate) fn numbered(id: u64) -> Self {
        let value = id as usize % hardware_names::EVENTS.len();
        Self { name: hardware_names::EVENTS[value], value: value as u32 }
    }

    pub(crate) fn named(name: &'static str) -> Self {
        Self { name, value: 0 }
    }
}

/// A word from `s_ttracedata`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderData {
    /// The sender's place.
    pub place: Place,
    /// The word.
    pub value: u32,
    /// Whether it is the 8-bit constant of `s_ttracedata_imm`.
    pub short: bool,
    /// Whether a trap handler sent it.
    pub from_handler: bool,
}

/// What four counters counted on one CU since their last sample. An idle CU sends none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CounterSample {
    /// The CU.
    pub cu: u8,
    /// Bank 0 has counters 0 to 3, bank 1 has 4 to 7.
    pub bank: u8,
    /// The counts.
    pub counts: [u16; 4],
    /// The sampling interval, if the stream announced it.
    pub interval: Option<Cycles>,
}

/// A memory instruction of the SIMD that shares a pipeline with the traced one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OtherSimdOp {
    /// The traced WGP.
    pub cu: u8,
    /// How long it takes to issue.
    pub cycles: Cycles,
    /// Its kind.
    pub category: Category,
}

/// Which markers nest among each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MarkerScope {
    /// Command buffers.
    CommandBuffer,
    /// API calls, and the draws, dispatches and barriers within them.
    Call,
    /// The application's debug labels.
    User,
}

/// Whether a marker opens a region, closes the innermost one, or stands alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerPhase {
    /// Opens a region.
    Begin,
    /// Closes the innermost region. The trace may lack its begin.
    End,
    /// A point in time.
    Instant,
}

/// A driver's marker. Its time is when the command processor read it, not when the work ran.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ApiMarker {
    /// The hardware queue: 4 × engine + pipe.
    pub queue: u8,
    /// What it nests with.
    pub scope: MarkerScope,
    /// Its role.
    pub phase: MarkerPhase,
    /// Its name.
    pub name: String,
    /// Further facts, by name.
    pub details: Vec<(&'static str, String)>,
}
