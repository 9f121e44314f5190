//! What a run found.

use std::path::PathBuf;

use crate::model::{Cycles, Damage};

/// The result of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// One for each capture that the filters keep.
    pub captures: Vec<CaptureSummary>,
}

impl Summary {
    /// The sum of one figure over all captures.
    pub fn total(&self, figure: impl Fn(&CaptureSummary) -> u64) -> u64 {
        self.captures.iter().map(figure).sum()
    }

    /// Whether nothing was damaged or lost.
    pub fn is_sound(&self) -> bool {
        self.captures.iter().all(|capture| capture.damage.is_empty())
    }
}

/// The totals of one capture, after the filters.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CaptureSummary {
    /// The capture's name.
    pub name: String,
    /// Streams decoded.
    pub streams: u64,
    /// Waves on all CUs.
    pub waves: u64,
    /// Waves that have instruction records.
    pub waves_with_instructions: u64,
    /// Instruction records.
    pub instructions: u64,
    /// Those of them that were matched to code.
    pub instructions_with_address: u64,
    /// What was damaged or lost.
    pub damage: Vec<DamageReport>,
    /// Anything else that the user should know, each a sentence.
    pub warnings: Vec<String>,
}

/// One damaged place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DamageReport {
    /// The stream's file.
    pub path: PathBuf,
    /// Its shader engine.
    pub se: u32,
    /// The byte within the stream.
    pub offset: u64,
    /// The stream's time.
    pub time: Cycles,
    /// What happened.
    pub damage: Damage,
}

impl serde::Serialize for DamageReport {
    /// As in `check --json`.
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { path, se, offset, time, damage } = self;
        let (kind, message, cure) = (damage.kind(), damage.to_string(), damage.cure());
        serde_json::json!({
            "file": path.to_string_lossy(), "se": se, "offset": offset, "cycle": time, "kind": kind, "message": message, "cure": cure,
        })
        .serialize(serializer)
    }
}
