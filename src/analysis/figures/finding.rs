//! What to change in a kernel, and what that can buy.

use super::code::CodeLocation;
use crate::model::SourceLine;

/// One conclusion about a kernel.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub id: FindingId,
    /// One sentence with its figure.
    pub title: String,
    /// The measurements behind it, each a sentence.
    pub evidence: Vec<String>,
    /// What to try.
    pub advice: String,
    /// The instructions that cost most, the costliest first.
    pub addresses: Vec<CodeLocation>,
    /// The kernel's own lines that cost most.
    pub sources: Vec<SourceLine>,
    /// The share of the dispatch's time that would go if this cost vanished and nothing else changed. It is a bound,
    /// and no forecast.
    pub ceiling: Option<f64>,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FindingId {
    /// CUs are idle at the end of the dispatch.
    Tail,
    /// There are too few workgroups to fill the GPU.
    SmallGrid,
    /// Launching the kernel and its waves takes long beside their work.
    StartUp,
    /// So does what comes before the main loop.
    Prologue,
    /// So does what comes after it, or the draining of stores.
    Epilogue,
    /// Waits for global memory are exposed.
    MemoryLatency,
    /// Waits for scalar loads are.
    ScalarMemoryLatency,
    /// Waits for the LDS are.
    LdsLatency,
    /// Global memory does not accept instructions as fast as they come.
    MemoryIssue,
    /// Nor does the LDS.
    LdsIssue,
    /// Barriers are exposed.
    Barrier,
    /// Vector instructions take time.
    VectorWork,
    /// Scalar instructions and branches do.
    ScalarWork,
    /// LDS instructions do.
    LdsWork,
    /// ALU instructions wait for each other's results.
    Dependency,
    /// More waves would hide exposed waits.
    Occupancy,
    /// A loop moves registers to and from scratch memory.
    Spills,
    /// The kernel streams near the peak of the GPU's memory.
    Bandwidth,
    /// A loop is within a tenth of one of its floors.
    AtFloor,
    /// The traced waves end before they reach the kernel's work.
    NoWork,
}

impl FindingId {
    /// Every kind.
    pub const ALL: &'static [Self] = {
        use FindingId::*;
        &[
            Tail,
            SmallGrid,
            StartUp,
            Prologue,
            Epilogue,
            MemoryLatency,
            ScalarMemoryLatency,
            LdsLatency,
            MemoryIssue,
            LdsIssue,
            Barrier,
            VectorWork,
            ScalarWork,
            LdsWork,
            Dependency,
            Occupancy,
            Spills,
            Bandwidth,
            AtFloor,
            NoWork,
        ]
    };

    /// The kind with this [`Self::key`].
    pub fn with_key(key: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|id| id.key() == key)
    }

    /// The name for people of the kind with this [`Self::key`].
    pub fn name_of(key: &str) -> String {
        key.replace('_', " ").replace("lds", "LDS")
    }

    /// Its `id` in the report.
    pub fn key(self) -> &'static str {
        match self {
            Self::Tail => "tail",
            Self::SmallGrid => "small_grid",
            Self::StartUp => "start_up",
            Self::Prologue => "prologue",
            Self::Epilogue => "epilogue",
            Self::MemoryLatency => "memory_latency",
            Self::ScalarMemoryLatency => "scalar_memory_latency",
            Self::LdsLatency => "lds_latency",
            Self::MemoryIssue => "memory_issue",
            Self::LdsIssue => "lds_issue",
            Self::Barrier => "barrier",
            Self::VectorWork => "vector_work",
            Self::ScalarWork => "scalar_work",
            Self::LdsWork => "lds_work",
            Self::Dependency => "dependency",
            Self::Occupancy => "occupancy",
            Self::Spills => "spills",
            Self::Bandwidth => "bandwidth",
            Self::AtFloor => "at_floor",
            Self::NoWork => "no_work",
        }
    }
}
