//! Why a file cannot serve as a code object.

use super::{Cause, Chip, Generation};

/// Why a file cannot serve as a code object.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CodeProblem {
    /// The file cannot be read.
    #[error("{0}")]
    Unreadable(#[source] Cause),
    /// The file has no bytes.
    #[error("it is empty, as rocprofv3 leaves one that was loaded from a file")]
    Empty,
    /// The file holds code for several targets.
    #[error("it is an offload bundle")]
    OffloadBundle,
    /// A bundle of code objects cannot be taken apart.
    #[error("its offload bundle is broken: {0}")]
    BrokenBundle(#[source] Cause),
    /// A bundle has no code that can have run on the chip that was traced.
    #[error("it has no code for a {traced} chip, only for {chips}")]
    NotInBundle {
        /// The chips that it has code for.
        chips: String,
        /// The generation of the trace.
        traced: Generation,
    },
    /// A load address was given for a file that has several code objects.
    #[error("it has {count} code objects for this chip, so one address cannot place them")]
    SeveralInBundle {
        /// How many it has.
        count: usize,
    },
    /// The file cannot be parsed.
    #[error("it is no 64-bit ELF file ({0})")]
    NotElf(#[source] Cause),
    /// The file is an ELF file for another kind of processor.
    #[error("it is not for an AMD GPU, and holds no HIP code")]
    NotForAmdGpu,
    /// The code cannot have run on the chip that was traced.
    #[error("it is for {}, but the trace is from a {traced} chip", chip.name)]
    OtherGeneration {
        /// The chip that the code was built for.
        chip: &'static Chip,
        /// The generation of the trace.
        traced: Generation,
    },
}
