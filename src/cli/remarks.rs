//! What a user is told of the captures after a run: their notes and their damage.

use std::collections::HashSet;
use std::path::Path;

use crate::cli::messages;
use crate::{CaptureSummary, Damage, DamageReport, Summary};

/// This many damaged places are listed for each kind and capture. `check --json` has them all.
const LISTED_DAMAGE: usize = 3;

/// Something to say of a capture.
pub enum Remark {
    /// Something is missing, guessed or left out.
    Note(String),
    /// Something is damaged, in one way.
    Damage {
        /// The first few places.
        places: Vec<String>,
        /// How many more there are, and what to do.
        cure: String,
    },
    /// A whole capture could not be opened.
    PassedOver(String),
}

/// Each warning once, and the first damaged places of each kind.
/// A note names its capture if there are several, or if `is_one_of_several` says that other runs are told of too.
pub fn on(summary: &Summary, is_one_of_several: bool) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let mut said = HashSet::new();
    for capture in &summary.captures {
        let is_named = is_one_of_several || summary.captures.len() > 1;
        let about = if is_named { about(&capture.path, &capture.name) } else { String::new() };
        for warning in &capture.warnings {
            if said.insert(warning) {
                remarks.push(Remark::Note(format!("{about}{warning}")));
            }
        }
        remarks.extend(on_damage(capture));
    }
    remarks
}

pub fn print(remarks: impl IntoIterator<Item = Remark>) {
    for remark in remarks {
        match remark {
            Remark::Note(text) => messages::note(&text),
            Remark::Damage { places, cure } => {
                places.iter().for_each(|place| messages::warn(place));
                messages::say(&format!("  {cure}"));
            }
            Remark::PassedOver(text) => messages::warn(&text),
        }
    }
}

/// The start of a note on a capture. Captures in different folders can have the same name.
pub fn about(path: &Path, name: &str) -> String {
    format!("{}: ", path.with_file_name(name).display())
}

fn on_damage(capture: &CaptureSummary) -> Vec<Remark> {
    let mut reports: Vec<_> = capture.damage.iter().collect();
    reports.sort_by_key(|report| report.damage.kind());
    let remark = |same_kind: &[&DamageReport]| Remark::Damage {
        places: same_kind.iter().take(LISTED_DAMAGE).map(|report| damaged_place(report)).collect(),
        cure: match same_kind.len().saturating_sub(LISTED_DAMAGE) {
            0 => same_kind[0].cure.into(),
            unlisted => format!("and {unlisted} more like these; {}", same_kind[0].cure),
        },
    };
    reports.chunk_by(|a, b| a.damage.kind() == b.damage.kind()).map(remark).collect()
}

fn damaged_place(report: &DamageReport) -> String {
    match &report.damage {
        // This text starts with the stream's path.
        Damage::Unreadable(problem) => problem.clone(),
        Damage::BadFile { path, problem, .. } => format!("{}: {problem}", path.display()),
        // A decoded folder has no bytes to point at.
        damage if report.offset == 0 => format!("{}, SE {}: {damage}", report.path.display(), report.se),
        damage => format!("{}, SE {}, byte {}: {damage}", report.path.display(), report.se, report.offset),
    }
}
