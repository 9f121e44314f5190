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
    pub(crate) const COUNT: usize = Self::Bvh as usize + 1;

    pub(crate) fn class(self) -> Class {
        use Class::*;
        const CLASSES: [Class; Category::COUNT] =
            [Other, Smem, Salu, Vmem, Vmem, Lds, Valu, Branch, Branch, Immed, Other, Other, Vmem];
        CLASSES[self as usize]
    }

    /// The name in `dump`.
    pub fn name(self) -> &'static str {
        const NAMES: [&str; Category::COUNT] = [
            "none", "smem", "salu", "vmem", "flat", "lds", "valu", "jump", "next", "immed", "context", "message", "bvh",
        ];
        NAMES[self as usize]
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
    pub(crate) const ALL: [Self; 11] = {
        use Class::*;
        [Valu, Matrix, Salu, Smem, Vmem, Lds, Wait, Branch, Barrier, Immed, Other]
    };

    /// The value of the `class` argument on the timeline.
    pub fn name(self) -> &'static str {
        const NAMES: [&str; Class::ALL.len()] =
            ["VALU", "MATRIX", "SALU", "SMEM", "VMEM", "LDS", "WAIT", "BRANCH", "BARRIER", "IMMED", "OTHER"];
        NAMES[self as usize]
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
    /// The measured time of issue, or of completion for [`Category::Immed`]. No convention moves it.
    pub issued: Cycles,
    /// Its kind.
    pub category: Category,
    /// Whether the token says that it is a matrix instruction.
    pub(crate) matrix: bool,
    /// Cycles from issue to its exec token; 0 without one.
    pub(crate) exec_delay: u16,
    /// Its index in the stream's listing.
    pub(crate) site: u32,
}

impl Instruction {
    pub(crate) const NO_SITE: u32 = u32::MAX;

    /// A record that is held up from `start` to `issued`, and then takes `cycles`.
    #[inline(always)]
    pub(crate) fn new(category: Category, start: Cycles, issued: Cycles, cycles: Cycles) -> Self {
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
