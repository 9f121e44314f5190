//! Instruction records.

use super::Cycles;

/// The kind of an instruction as the hardware reports it, in AMD's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Category {
    /// It issued, but its kind never arrived.
    None,
    /// Scalar memory.
    Smem,
    /// Scalar ALU.
    Salu,
    /// Vector memory.
    Vmem,
    /// Flat memory; on gfx9 also global and scratch.
    Flat,
    /// Local data share.
    Lds,
    /// Vector ALU, matrix instructions included.
    Valu,
    /// A branch that was taken.
    Jump,
    /// A branch that was not taken.
    Next,
    /// An instruction that needs no unit: a wait, a barrier, `s_nop`.
    Immed,
    /// A trap or a context switch.
    Context,
    /// A message, or the end of the program.
    Message,
    /// Ray intersection.
    Bvh,
}

impl Category {
    /// The class of each category, by its number. A `match` would be a jump that the processor cannot predict.
    const CLASSES: [Class; Self::Bvh as usize + 1] = {
        let mut classes = [Class::Other; _];
        classes[Self::Smem as usize] = Class::Smem;
        classes[Self::Salu as usize] = Class::Salu;
        classes[Self::Vmem as usize] = Class::Vmem;
        classes[Self::Flat as usize] = Class::Vmem;
        classes[Self::Bvh as usize] = Class::Vmem;
        classes[Self::Lds as usize] = Class::Lds;
        classes[Self::Valu as usize] = Class::Valu;
        classes[Self::Jump as usize] = Class::Branch;
        classes[Self::Next as usize] = Class::Branch;
        classes[Self::Immed as usize] = Class::Immed;
        classes
    };

    /// The class of such an instruction, as far as the trace alone tells.
    #[inline]
    pub fn class(self) -> Class {
        Self::CLASSES[self as usize]
    }

    /// The name in `dump`.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Smem => "smem",
            Self::Salu => "salu",
            Self::Vmem => "vmem",
            Self::Flat => "flat",
            Self::Lds => "lds",
            Self::Valu => "valu",
            Self::Jump => "jump",
            Self::Next => "next",
            Self::Immed => "immed",
            Self::Context => "context",
            Self::Message => "message",
            Self::Bvh => "bvh",
        }
    }
}

/// The kind of an instruction as the timeline names and colours it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Class {
    /// Vector ALU.
    Valu,
    /// MFMA and WMMA.
    Matrix,
    /// Scalar ALU.
    Salu,
    /// Scalar memory.
    Smem,
    /// Global, buffer, flat, scratch and image memory.
    Vmem,
    /// Local data share.
    Lds,
    /// A wait for a memory counter.
    Wait,
    /// A branch, call or return.
    Branch,
    /// A workgroup barrier.
    Barrier,
    /// Without code: a wait, a barrier or `s_nop`, which the hardware does not tell apart.
    Immed,
    /// Messages, traps and other control instructions.
    Other,
}

impl Class {
    /// Every class, in the order of their numbers. Later releases may add to it.
    pub const ALL: [Self; 11] = {
        use Class::*;
        [Valu, Matrix, Salu, Smem, Vmem, Lds, Wait, Branch, Barrier, Immed, Other]
    };

    /// The value of the `class` argument on the timeline.
    pub fn name(self) -> &'static str {
        match self {
            Self::Valu => "VALU",
            Self::Matrix => "MATRIX",
            Self::Salu => "SALU",
            Self::Smem => "SMEM",
            Self::Vmem => "VMEM",
            Self::Lds => "LDS",
            Self::Wait => "WAIT",
            Self::Branch => "BRANCH",
            Self::Barrier => "BARRIER",
            Self::Immed => "IMMED",
            Self::Other => "OTHER",
        }
    }
}

/// One execution of an instruction by one wave. Its times cover issuing, not execution or memory latency.
///
/// `start`, `stall` and `duration` follow AMD's conventions, so that they equal the numbers in rocprofv3's tables.
/// Records of a wave may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// When the wave wanted to issue it.
    pub start: Cycles,
    /// How long it was held up.
    pub stall: Cycles,
    /// How long it took, the stall included.
    pub duration: Cycles,
    /// The measured time of issue, or of completion for [`Category::Immed`]. No convention moves it. A decoded
    /// folder lacks it, and there it is worked back from the others, which can be 4 cycles off.
    pub issued: Cycles,
    /// Its kind.
    pub category: Category,
    /// Whether the token says that it is a matrix instruction.
    pub(crate) matrix: bool,
    /// The cycles from its issue to its exec token. It is 0 without one.
    pub(crate) exec_delay: u16,
    /// Its index in the stream's listing.
    pub(crate) site: u32,
}

impl Instruction {
    pub(crate) const NO_SITE: u32 = u32::MAX;

    /// A record that is held up from `start` to `issued`, and then takes `cycles`. It has no address until
    /// [`Site::attach`](crate::Site::attach) gives it one.
    #[inline(always)]
    pub fn new(category: Category, start: Cycles, issued: Cycles, cycles: Cycles) -> Self {
        let stall = issued - start;
        let duration = Cycles(stall.0 + cycles.0);
        Self { start, stall, duration, issued, category, matrix: false, exec_delay: 0, site: Self::NO_SITE }
    }

    /// `start + duration`.
    #[inline]
    pub fn end(&self) -> Cycles {
        Cycles(self.start.0.wrapping_add(self.duration.0))
    }

    /// When a unit reported executing it. Only RDNA captures made with exec tokens tell.
    #[inline]
    pub fn executed(&self) -> Option<Cycles> {
        (self.exec_delay != 0).then(|| self.issued + Cycles(self.exec_delay.into()))
    }

    /// Whether it was matched to an instruction of a code object.
    #[inline]
    pub fn has_address(&self) -> bool {
        self.site != Self::NO_SITE
    }

    /// Its class as far as the trace alone tells. [`Site::class`](crate::Site::class) is more exact.
    #[inline]
    pub fn class(&self) -> Class {
        if self.matrix { Class::Matrix } else { self.category.class() }
    }
}
