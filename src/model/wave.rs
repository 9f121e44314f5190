//! Waves, their places and their states.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::{Address, Cycles, Instruction, Kernel};

/// A wave slot within a shader engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The compute unit (from gfx10 on, the WGP), plus 128 in the second shader array. This is AMD's numbering.
    pub cu: u8,
    /// The SIMD, 0 to 3.
    pub simd: u8,
    /// The slot within the SIMD.
    pub slot: u8,
}

impl Place {
    /// The numbers of the second shader array's CUs begin here.
    pub const FIRST_CU_OF_SECOND_ARRAY: u8 = 128;

    pub(crate) fn new(array: u64, cu: u64, simd: u64, slot: u64) -> Self {
        const CUS_PER_ARRAY: u64 = 128;
        Self { cu: ((array * CUS_PER_ARRAY) | cu) as u8, simd: simd as u8, slot: slot as u8 }
    }
}

/// Where a shader engine traces instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TracedPlace {
    /// The CU, or from gfx10 on the WGP.
    pub cu: u8,
    /// From gfx10 on, the one SIMD that is traced. On gfx9 all four are.
    pub simd: Option<u8>,
}

impl TracedPlace {
    /// Whether a wave at `place` is traced.
    #[inline]
    pub fn holds(self, place: Place) -> bool {
        place.cu == self.cu && self.simd.is_none_or(|simd| simd == place.simd)
    }
}

impl std::fmt::Display for TracedPlace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.simd {
            Some(simd) => write!(f, "WGP {} SIMD {simd}", self.cu),
            None => write!(f, "CU {}", self.cu),
        }
    }
}

/// What is known of any wave of a shader engine, traced or not.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Occupant {
    /// Where it runs.
    pub place: Place,
    /// Its first instruction; unknown for graphics waves and if the start was not traced.
    pub entry: Address,
    /// Its dispatch, as an index into [`CaptureInfo::dispatches`](crate::CaptureInfo::dispatches).
    pub dispatch: Option<u32>,
    /// The kernel that holds `entry`, if there is code for it.
    pub kernel: Option<Arc<Kernel>>,
    /// Its workgroup's slot within the CU, where the trace tells.
    pub workgroup: Option<u8>,
    /// Whether a draw launched it.
    pub graphics: bool,
    /// Counts all waves of its stream from 0, in the order in which they begin. No filter changes it.
    pub number: u64,
}

impl Occupant {
    /// Its kernel's short name, or else its entry address.
    pub fn name(&self) -> Cow<'_, str> {
        match &self.kernel {
            Some(kernel) => kernel.name.as_str().into(),
            None if self.graphics => "graphics wave".into(),
            None if self.entry.is_known() => self.entry.to_string().into(),
            None => "wave of an unknown kernel".into(),
        }
    }
}

/// Tells the traced waves of one stream apart. Ids rise in the order in which waves begin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WaveId(pub u64);

/// A wave on the traced CU or SIMD: one that has instruction records.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Wave {
    /// Unique within the stream.
    pub id: WaveId,
    /// Its place, kernel and dispatch.
    pub occupant: Occupant,
    /// When it started.
    pub begin: Cycles,
    /// When it ended. Set only in [`StreamSink::end_wave`](crate::StreamSink::end_wave). For a wave that is not
    /// `complete` this is AMD's estimate, which is 0 if it issued nothing; see [`Wave::span`].
    pub end: Cycles,
    /// Whether the stream holds its end. Set with `end`.
    pub complete: bool,
    /// How often it was saved or restored. Set with `end`.
    pub contexts: u8,
    /// Its number within its workgroup, in order of starting, where the trace tells workgroups. From gfx10 on, only the
    /// waves of the traced SIMD are counted.
    pub number_in_workgroup: Option<u8>,
    /// What it did before the window of [`Filter::cycles`](crate::Filter::cycles) opened. Set with its first records, or
    /// with `end`.
    pub lead_in: LeadIn,
    /// Whether the window closed before it ended. Set with `end`.
    pub outlives_window: bool,
}

/// As much of a wave's time before a window as it takes to understand its first records in the window.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LeadIn {
    /// Its last records, oldest first. The last of them may reach into the window.
    pub records: Vec<Instruction>,
    /// How many barriers it had arrived at, with those among `records`.
    pub barriers: u64,
}

impl Wave {
    /// A complete wave that lives through `span` at `place`, for testing a sink.
    pub fn new(id: WaveId, place: Place, span: Range<Cycles>) -> Self {
        let occupant = Occupant { place, ..Occupant::default() };
        Self { id, occupant, begin: span.start, end: span.end, complete: true, ..Self::default() }
    }

    /// Its life from begin to end, which never runs backwards.
    pub fn span(&self) -> Range<Cycles> {
        self.begin..self.end.max(self.begin)
    }
}

/// What a wave is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// Not yet issuing, or done with it.
    Idle,
    /// Issuing, with no known reason to wait.
    Exec,
    /// In an instruction that waits, such as `s_waitcnt`.
    Wait,
    /// Ready to issue, but the unit is busy.
    Stall,
}

impl State {
    /// Every state, in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Idle, Self::Exec, Self::Wait, Self::Stall];

    /// The name in `dump` and on the timeline.
    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Exec => "exec",
            Self::Wait => "wait",
            Self::Stall => "stall",
        }
    }
}

/// A stretch of a wave's life in one state. Neighbours may have the same state, and a stretch may be empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StateSpan {
    /// The state.
    pub state: State,
    /// When it began.
    pub start: Cycles,
    /// When it ended.
    pub end: Cycles,
}

impl StateSpan {
    /// A wave's time in one state.
    pub fn new(state: State, span: Range<Cycles>) -> Self {
        Self { state, start: span.start, end: span.end }
    }

    /// Its length.
    #[inline]
    pub fn cycles(&self) -> Cycles {
        self.end - self.start
    }
}
