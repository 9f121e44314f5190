//! How all views of the report write figures and names.

use std::fmt::Display;

use crate::analysis::{Finding, FindingId, KernelFigures, LoopFigures};
use crate::{Cycles, Grouped};

/// A list of shares ends before the first that is below this percentage, so that it stays short.
const LEAST_SHARE: f64 = 3.0;
const MOST_SHARES: usize = 8;

pub(super) const WHAT_A_CEILING_IS: &str = "Each begins with the most that it can gain: a bound, and no forecast.";

pub(super) fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// `1 wave` or `2,048 waves`.
pub(super) fn counted(count: u64, thing: &str) -> String {
    format!("{} {thing}{}", Grouped(count), if count == 1 { "" } else { "s" })
}

/// `4,028.5`.
pub(super) fn one_decimal(value: f64) -> String {
    let tenths = (10.0 * value).round() as u64;
    format!("{}.{}", Grouped(tenths / 10), tenths % 10)
}

/// Lists `name 12.3 %` for each part that has any cycles.
pub(super) fn shares(parts: impl IntoIterator<Item = (impl Display, Cycles)>, whole: Cycles) -> String {
    let parts = parts.into_iter().filter(|&(_, cycles)| cycles > Cycles(0));
    let shares: Vec<_> = parts.map(|(name, cycles)| format!("{name} {:.1} %", percent(cycles.0, whole.0))).collect();
    shares.join(", ")
}

/// The same for the largest of `parts`, which are sorted, with the others summed up.
pub(super) fn largest_shares(parts: Vec<(impl Display, Cycles)>, whole: Cycles) -> String {
    let is_large = |(_, cycles): &&(_, Cycles)| percent(cycles.0, whole.0) >= LEAST_SHARE;
    let (large, small) = parts.split_at(parts.iter().take(MOST_SHARES).take_while(is_large).count());
    let rest = ("other".to_owned(), small.iter().map(|&(_, cycles)| cycles).sum());
    shares(large.iter().map(|(name, cycles)| (name.to_string(), *cycles)).chain([rest]), whole)
}

/// Exposed, total and critical cycles as shares of the main pipe's time, of wave time and of the critical path.
pub(super) fn three_shares(kernel: &KernelFigures, exposed: Cycles, cycles: Cycles, critical: Cycles) -> [String; 3] {
    let span = kernel.main_pipe.as_ref().map(|pipe| pipe.span);
    [(exposed, span), (cycles, Some(kernel.traced_cycles)), (critical, kernel.critical_cycles)]
        .map(|(part, whole)| whole.map_or("-".into(), |whole| format!("{:.1} %", percent(part.0, whole.0))))
}

/// A path, or a source line, without its folder.
pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `text`, or its start and an ellipsis.
pub(super) fn clipped(text: &str, width: usize) -> String {
    if text.chars().count() <= width {
        return text.into();
    }
    text.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

/// What stands in front of a finding. It is empty if the finding has no ceiling.
pub(super) fn ceiling(finding: &Finding) -> String {
    // These say where the limit is, and what is left to it is no gain from their advice.
    if matches!(finding.id, FindingId::Bandwidth | FindingId::AtFloor) {
        return "limit".into();
    }
    finding.ceiling.map(|ceiling| format!("{:.1} %", 100.0 * ceiling)).unwrap_or_default()
}

/// The evidence, and then those of the finding's lines that it does not name.
pub(super) fn evidence(finding: &Finding) -> String {
    let text = finding.evidence.join(" ");
    let lines = finding.sources.iter().map(|line| line.short());
    let unnamed: Vec<_> = lines.filter(|line| !text.contains(&format!("({line})"))).collect();
    if unnamed.is_empty() { text } else { format!("{text} See {}.", unnamed.join(", ")) }
}

/// `31` or `1 to 31`.
pub(super) fn trips(figures: &LoopFigures) -> String {
    let (min, max) = (figures.trips.min(), figures.trips.max());
    if min == max { Grouped(min).to_string() } else { format!("{} to {}", Grouped(min), Grouped(max)) }
}

/// `loop 1 (gemm.py:89)`.
pub(super) fn loop_name(kernel: &KernelFigures, figures: &LoopFigures) -> String {
    match kernel.source_at(figures.back_edge).filter(|line| line.line > 0) {
        Some(line) => format!("loop {} ({})", figures.number, line.short()),
        None => format!("loop {}", figures.number),
    }
}
