//! What the analyses tell an [`Observer`](super::Observer).

use std::fmt;
use std::ops::Range;

use super::cause::{CauseCode, WaveCause};
use super::keys::{IdleCause, Pipe};
use crate::code::{Loop, Site};
use crate::model::{Cycles, Instruction, Occupant, WaveId};

/// A record with what the analyses know of it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Executed<'a> {
    /// The record.
    pub record: &'a Instruction,
    /// Its number within the wave.
    pub number: u64,
    /// Its instruction, if that is known.
    pub site: Option<Site<'a>>,
    /// Whether a later wait can depend on it.
    pub is_awaitable: bool,
    /// For a wait, the memory instructions that it retired, oldest first.
    pub waited_for: &'a [Dependency],
    /// For a wait or a barrier, what held the wave.
    pub blocked_by: Option<IdleCause>,
    /// For a wait, the one of `waited_for` that most plausibly finished last.
    pub likeliest: Option<Dependency>,
    /// What its time is booked to, apart from any stall. That of `s_endpgm` is only known from its
    /// [`Stretch`](super::Stretch).
    pub cause: WaveCause,
    /// The unit that it needs, and for how long. The length is 0 if the model does not know it.
    pub unit: Option<(Pipe, Cycles)>,
}

/// What a wave does during a stretch. There are more of these than records, so it is packed into one word: the index of
/// the instruction, and above that the cause.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Activity(u64);

impl Activity {
    #[inline(always)]
    pub(super) fn new(code: CauseCode, site: Option<usize>) -> Self {
        let site = site.map_or(Instruction::NO_SITE, |site| site as u32);
        Self(u64::from(site) | (code.position() as u64) << u32::BITS)
    }

    /// The same instruction with another cause.
    #[inline(always)]
    pub(super) fn with(self, code: CauseCode) -> Self {
        Self::new(code, self.site())
    }

    #[inline(always)]
    pub(super) fn code(self) -> CauseCode {
        CauseCode::at_position((self.0 >> u32::BITS) as u8)
    }

    /// What its time is booked to.
    #[inline(always)]
    pub fn cause(self) -> WaveCause {
        self.code().cause()
    }

    /// The [`Site::index`] of the instruction whose turn it is, if that is known.
    #[inline(always)]
    pub fn site(self) -> Option<usize> {
        let site = self.0 as u32;
        (site != Instruction::NO_SITE).then_some(site as usize)
    }
}

impl fmt::Debug for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Activity").field("cause", &self.cause()).field("site", &self.site()).finish()
    }
}

/// Some time in which a SIMD's matrix unit or its vector unit was idle, or both were.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Exposure<'a> {
    /// The wave to whose kernel the time is booked, as in [`PipeEvent::owner`].
    pub owner: &'a Occupant,
    /// That wave's id.
    pub owner_id: WaveId,
    /// What the wave that was nearest to issuing was doing, if any was resident. An instruction of another dispatch is
    /// left out.
    pub blame: Option<Activity>,
    /// For how long the matrix unit was idle.
    pub matrix_idle: Cycles,
    /// For how long the vector unit was.
    pub vector_idle: Cycles,
}

/// What the wave that held up its workgroup did between two barriers, or before the first or after the last.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct CriticalLeg<'a> {
    /// The wave.
    pub wave: &'a Occupant,
    /// What it did, and for how long. An activity may be listed repeatedly.
    pub activities: &'a [(Activity, Cycles)],
}

/// A memory instruction that a wait retired.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependency {
    /// Its record's number within the wave.
    pub number: u64,
    /// Its [`Site::index`].
    pub site: usize,
    /// When its record started.
    pub start: Cycles,
    /// When it was issued.
    pub issued: Cycles,
}

/// One pass through a loop.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Iteration<'a> {
    /// The loop.
    pub of: Loop<'a>,
    /// The pass's number, counted from 0 each time the loop is entered.
    pub number: u64,
    /// How many loops lie around it.
    pub depth: usize,
    /// The start of its first instruction.
    pub start: Cycles,
    /// Whether a window leaves out its beginning or its end. This is set only when it ends.
    pub is_partial: bool,
}

/// One stay of a wave in a loop, from entering it to leaving it.
#[derive(Clone)]
#[non_exhaustive]
pub struct LoopVisit<'a> {
    /// The wave.
    pub wave: &'a Occupant,
    /// The loop.
    pub of: Loop<'a>,
    /// The time from the start of its first whole pass to the end of its last.
    pub span: Range<Cycles>,
}

/// One barrier, as the traced waves of one workgroup passed it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Barrier<'a> {
    /// The instruction at which the last wave arrived.
    pub site: Site<'a>,
    /// The instruction at which the workgroup's first wave did. In a ping-pong kernel that is another one.
    pub site_of_first_wave: Site<'a>,
    /// When the first wave arrived.
    pub first_arrival: Cycles,
    /// When the last one did.
    pub last_arrival: Cycles,
    /// The last wave.
    pub last: &'a Occupant,
    /// Its number within the workgroup, in order of starting.
    pub last_wave: usize,
}

impl Barrier<'_> {
    /// The time from the first wave's arrival to the last one's.
    pub fn spread(&self) -> Cycles {
        self.last_arrival - self.first_arrival
    }
}

/// A stretch of time on one SIMD.
#[derive(Clone)]
#[non_exhaustive]
pub struct PipeEvent<'a> {
    /// The first wave of the dispatch that started on the SIMD most recently. The stretch is booked to its kernel.
    pub owner: &'a Occupant,
    /// That wave's id.
    pub owner_id: WaveId,
    /// When the stretch began and ended.
    pub span: Range<Cycles>,
    /// What happened in it.
    pub kind: PipeEventKind<'a>,
    /// For a gap on the matrix pipe, what takes the largest part of it, with the instruction if that is known.
    pub blamed: Option<(WaveCause, Option<Site<'a>>)>,
}

/// The kinds of [`PipeEvent`].
#[derive(Clone)]
#[non_exhaustive]
pub enum PipeEventKind<'a> {
    /// A unit worked on instructions. Lengths are modelled.
    #[non_exhaustive]
    Busy {
        /// The unit.
        pipe: Pipe,
        /// The first of the instructions. On the matrix pipe they all have its mnemonic.
        first: Site<'a>,
        /// How many there were.
        instructions: u64,
        /// The cycles within the stretch in which it worked. On the matrix pipe that is all of them.
        cycles: Cycles,
    },
    /// A unit worked on instructions of which only the class is known. They count for their issue cycles, which on gfx9
    /// is far less than an MFMA holds its unit.
    #[non_exhaustive]
    BusyWithoutCode {
        /// The unit.
        pipe: Pipe,
        /// How many instructions there were.
        instructions: u64,
        /// The cycles within the stretch in which it worked.
        cycles: Cycles,
    },
    /// The matrix unit was idle, in a kernel that has matrix instructions.
    MatrixIdle(IdleCause),
    /// A matrix instruction ran whose length the model does not know. Idle time is not judged after it.
    Unmodelled(Site<'a>),
    /// A dispatch's time on the SIMD, from its first wave's start to its last one's end.
    Analysed,
}

/// How much an observer wants to know of the pipes. Each step takes more time to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PipeDetail {
    /// The [`Exposure`]s, with [`PipeEventKind::Analysed`] and [`PipeEventKind::Unmodelled`].
    Exposures,
    /// All [`PipeEvent`]s as well.
    Slices,
    /// Their [`PipeEvent::blamed`] as well.
    Blame,
}

/// A marker that a kernel sent, named by its code object's `.sqtt_funcmap`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShaderMarker<'a> {
    /// Opens a region.
    Begin(&'a str),
    /// Closes the innermost region.
    End,
    /// A point in time.
    Point(&'a str),
}
