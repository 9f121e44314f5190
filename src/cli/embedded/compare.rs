//! A diff of two reports.

use std::path::PathBuf;

use super::opened::{Views, text_of};
use crate::analysis::Version;
use crate::cli::outcome::Failure;
use crate::cli::report::gate::{self, Gate, Judgement};
use crate::cli::report::side::Side;
use crate::{Diff, Filter};

/// A report as JSON.
pub enum DiffSide {
    /// It is in a file.
    Saved(PathBuf),
    /// It is in memory.
    Json(String),
}

impl DiffSide {
    fn version(&self, name: &str) -> Result<Version, Failure> {
        match self {
            Self::Saved(path) => Ok(Side::saved(path, name, &Filter::default())?.version),
            Self::Json(json) => crate::read_saved_report(name, json.as_bytes())
                .map_err(|error| Failure::BadInput(format!("the report {name} the edit: {error}"))),
        }
    }
}

/// Does what `report --diff` does, with a `--fail-if` for each condition.
pub fn compare(before: &DiffSide, after: &DiffSide, conditions: &[String]) -> Result<(Views, Judgement), Failure> {
    let conditions: Result<Vec<_>, _> = conditions.iter().map(|text| gate::condition(text)).collect();
    let conditions = conditions.map_err(Failure::Usage)?;
    let versions = [before.version("before")?, after.version("after")?];
    let diff = Diff::new(&versions);
    let gate = Gate::of_series(&conditions, diff.comparisons());
    let views = Views {
        json: text_of(|out| diff.write_json(None, out)),
        text: text_of(|out| diff.write_text(out)),
        markdown: gate.as_markdown() + &text_of(|out| diff.write_markdown(None, out)),
        html: text_of(|out| diff.write_html(&[], out)),
    };
    let (judgement, error) = gate.judgement();
    error.map_or(Ok((views, judgement)), Err)
}
