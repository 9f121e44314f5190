//! A comparison as JSON.

use serde_json::{Value, json};

use super::report::SCHEMA;
use crate::analysis::{Change, Comparison, Edit, Fate, Figure, KernelComparison, Section};

/// `diff` is of the first run with the last, and `steps` of each with the one before it.
pub fn diff(series: &[Comparison], is_cut: bool) -> Value {
    let mut all: Vec<_> = series.iter().map(|each| comparison(each, is_cut)).collect();
    let mut value = json!({ "schema": SCHEMA, "diff": all.pop() });
    if !all.is_empty() {
        value["steps"] = all.into();
    }
    value
}

fn comparison(comparison: &Comparison, is_cut: bool) -> Value {
    json!({
        "before": comparison.before.name,
        "after": comparison.after.name,
        "kernels": Value::from_iter(comparison.kernels.iter().map(|each| kernel(each, is_cut))),
        "only_before": comparison.only_before,
        "only_after": comparison.only_after,
    })
}

fn kernel(kernel: &KernelComparison, is_cut: bool) -> Value {
    let mut changes: Vec<_> = kernel.changes.iter().collect();
    if is_cut {
        changes.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    }
    json!({
        "before": kernel.before.name,
        "after": kernel.after.name,
        "full_name_before": kernel.before.full_name,
        "full_name_after": kernel.after.full_name,
        "capture_before": kernel.before.capture,
        "capture_after": kernel.after.capture,
        "warnings": kernel.doubts,
        "spread": kernel.spread,
        "edit": kernel.edit.as_ref().map(edit),
        "findings": kernel.findings,
        "changes": Value::from_iter(changes.into_iter().map(change)),
    })
}

/// If only a few changes are kept, those are the dispatch's length and the largest of the parts that add up to it.
fn weight(change: &Change) -> f64 {
    match &change.figure {
        Figure::CyclesPerDispatch => f64::INFINITY,
        Figure::Ramp | Figure::Tail => change.difference().abs(),
        figure if figure.section() == Section::MainPipe => change.difference().abs(),
        _ => 0.0,
    }
}

fn edit(edit: &Edit) -> Value {
    json!({
        "kept": edit.count(Fate::Kept),
        "moved": edit.count(Fate::Moved),
        "moved_in_loops": edit.moved_in_loops,
        "removed": edit.count(Fate::Removed),
        "added": edit.count(Fate::Added),
        "classes": edit.classes,
        "mnemonics": edit.mnemonics,
    })
}

fn change(change: &Change) -> Value {
    json!({
        "key": change.figure.key(),
        "section": change.figure.section().key(),
        "figure": change.figure.to_string(),
        "unit": change.figure.unit().key(),
        "before": change.before,
        "after": change.after,
        "noise": change.is_noise,
    })
}
