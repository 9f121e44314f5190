//! What a run found.

use std::path::PathBuf;

use super::{Cures, Cycles, Damage, Warning};

/// The result of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The totals of each capture that the filters keep.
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
    /// Its first file, or its decoded folder.
    pub path: PathBuf,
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
    /// Words that waves sent with `s_ttracedata`.
    pub shader_data_words: u64,
    /// What was damaged or lost.
    pub damage: Vec<DamageReport>,
    /// Anything else that the user should know, each a sentence with its cure.
    pub warnings: Vec<String>,
    /// The same as data. It lacks the sentences that a sink added to `warnings` by itself.
    pub typed_warnings: Vec<Warning>,
}

impl CaptureSummary {
    /// Adds a warning in both its forms. A sink finds the run's `cures` in its [`CaptureInfo`](crate::CaptureInfo).
    pub fn warn(&mut self, warning: Warning, cures: &Cures) {
        self.warnings.push(cures.explain(&warning));
        self.typed_warnings.push(warning);
    }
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
    /// What the user can do about it, by the run's [`Cures`].
    pub cure: &'static str,
}

impl serde::Serialize for DamageReport {
    /// As in `check --json`.
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { path, se, offset, time, damage, cure } = self;
        let (kind, message) = (damage.kind(), damage.to_string());
        serde_json::json!({
            "file": path.to_string_lossy(), "se": se, "offset": offset, "cycle": time, "kind": kind, "message": message, "cure": cure,
        })
        .serialize(serializer)
    }
}
