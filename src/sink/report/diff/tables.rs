//! The figures of a comparison that are worth showing to people.

use serde::Serialize;

use super::story::movement;
use crate::analysis::{Change, Figure, FindingId, FindingOutline, KernelComparison, Section, Unit};

/// How many rows are shown of a section that can be long.
const LARGEST_CHANGES: usize = 6;

#[derive(Serialize)]
pub struct Table {
    pub title: &'static str,
    pub rows: Vec<TableRow>,
}

#[derive(Default, Serialize)]
pub struct TableRow {
    pub name: String,
    pub before: String,
    pub after: String,
    pub change: String,
    pub is_noise: bool,
    /// Whether a time has grown beyond the noise, or has shrunk. Counts and shares have no good direction.
    pub is_worse: Option<bool>,
}

/// `top` bounds the rows of the sections that can be long.
pub fn tables(kernel: &KernelComparison, top: Option<usize>) -> Vec<Table> {
    // The ledgers say the same more exactly.
    let has_ledgers = kernel.changes.iter().any(|change| change.figure.section() == Section::WaveTime);
    let is_superseded = |section| has_ledgers && matches!(section, Section::Time | Section::MatrixIdle);

    let mut tables = vec![(Section::Findings, findings(kernel))];
    for changes in kernel.changes.chunk_by(|a, b| a.figure.section() == b.figure.section()) {
        match changes[0].figure.section() {
            Section::Findings => {}
            section if is_superseded(section) => {}
            section if section.is_ranked() => tables.push((section, largest(changes, top.unwrap_or(LARGEST_CHANGES)))),
            section => tables.push((section, changes.iter().filter(|change| has_value(change)).map(row).collect())),
        }
    }
    tables.retain(|(_, rows)| !rows.is_empty());
    tables.sort_by_key(|&(section, _)| section);
    tables.into_iter().map(|(section, rows)| Table { title: section.title(), rows }).collect()
}

fn has_value(change: &Change) -> bool {
    [change.before, change.after].into_iter().flatten().any(|value| value > 0.0)
}

/// The others are summed up, so that the rows of a ledger add up.
fn largest(changes: &[Change], most: usize) -> Vec<TableRow> {
    let changed = changes.iter().take(most).take_while(|change| change.difference() != 0.0).count();
    let (shown, others) = changes.split_at(changed);
    let mut rows: Vec<_> = shown.iter().map(row).collect();
    if let Some(first) = others.first().filter(|_| changed > 0 && others.iter().any(has_value)) {
        let mut rest = first.clone();
        rest.before = Some(others.iter().filter_map(|change| change.before).sum());
        rest.after = Some(others.iter().filter_map(|change| change.after).sum());
        rows.push(TableRow { name: "all others".into(), is_noise: false, is_worse: None, ..row(&rest) });
    }
    rows
}

fn row(change: &Change) -> TableRow {
    let is_time = change.figure.unit() == Unit::Cycles && !movement(change).is_empty();
    TableRow {
        name: change.figure.to_string(),
        before: change.figure.format(change.before),
        after: change.figure.format(change.after),
        change: movement(change),
        is_noise: change.is_noise,
        is_worse: (is_time && !change.is_noise && change.difference() != 0.0).then(|| change.difference() > 0.0),
    }
}

fn findings(kernel: &KernelComparison) -> Vec<TableRow> {
    let ceiling = |finding: Option<&FindingOutline>| match finding.map(|finding| finding.ceiling) {
        Some(Some(ceiling)) => format!("{:.1}", 100.0 * ceiling),
        Some(None) => "unbounded".into(),
        None => "-".into(),
    };
    let mut rows = Vec::new();
    for finding in &kernel.findings {
        let change = FindingId::with_key(finding.id).and_then(|id| kernel.change(&Figure::Ceiling(id)));
        rows.push(TableRow {
            name: FindingId::name_of(finding.id),
            before: ceiling(finding.before),
            after: ceiling(finding.after),
            change: match (finding.before, finding.after) {
                (None, _) => "new".into(),
                (_, None) => "not given".into(),
                _ => change.map(movement).unwrap_or_default(),
            },
            is_noise: change.is_some_and(|change| change.is_noise),
            is_worse: None,
        });
    }
    rows
}
