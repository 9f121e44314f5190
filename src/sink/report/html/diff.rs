//! What the page shows of a comparison.

use serde_json::{Value, json};

use super::super::diff::{heading, story, tables, title};
use crate::analysis::{AlignedRow, Comparison, Fate, KernelComparison, KernelVersion, Statement};

/// The kernels that the page has in full, each with its position there. One from a saved report is not among them.
pub(super) type Shown<'a> = Vec<(&'a KernelVersion, usize)>;

pub(super) fn diffs(comparison: &Comparison, shown: &Shown) -> Vec<Value> {
    let position = |kernel| shown.iter().find(|(each, _)| std::ptr::eq(*each, kernel)).map(|&(_, position)| position);
    let diff = |kernel: &KernelComparison| {
        json!({
            "name": heading(comparison, kernel),
            "origin": title(comparison),
            "sides": [
                { "name": comparison.before.name, "kernel": position(kernel.before), "findings": kernel.before.findings },
                { "name": comparison.after.name, "kernel": position(kernel.after), "findings": kernel.after.findings },
            ],
            "story": story(kernel),
            "tables": tables(kernel, None),
            "rows": Value::from_iter(kernel.edit.iter().flat_map(|edit| &edit.rows).map(|each| row(kernel, each))),
        })
    };
    comparison.kernels.iter().map(diff).collect()
}

fn row(kernel: &KernelComparison, row: &AlignedRow) -> Value {
    let fate = match row.fate {
        Fate::Moved => "moved",
        Fate::Removed => "removed",
        Fate::Added => "added",
        _ => "kept",
    };
    let side = |position: Option<usize>, code: &[Statement]| {
        let statement = &code[position?];
        Some(json!([
            format!("{:#x}", statement.address),
            statement.text,
            statement.cycles.round(),
            statement.is_in_loop
        ]))
    };
    json!([fate, side(row.before, &kernel.before.code), side(row.after, &kernel.after.code)])
}
