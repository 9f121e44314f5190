//! Sets the figures of two runs side by side.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use super::alignment::align;
use super::edit::Edit;
use super::figure::Figure;
use super::section::{Section, Unit};
use super::version::{FindingOutline, KernelVersion, Version};
use super::{doubts, moved_lines, pairing};

/// What changed from one run to another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison<'a> {
    /// The first run.
    pub before: &'a Version,
    /// The second.
    pub after: &'a Version,
    /// The kernels that both have.
    pub kernels: Vec<KernelComparison<'a>>,
    /// The names of those that only the first has.
    pub only_before: Vec<&'a str>,
    /// The names of those that only the second has.
    pub only_after: Vec<&'a str>,
}

/// What changed in one kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelComparison<'a> {
    /// The kernel in the first run.
    pub before: &'a KernelVersion,
    /// The kernel in the second.
    pub after: &'a KernelVersion,
    /// Why the changes may not be the effect of an edit, each a sentence.
    pub doubts: Vec<String>,
    /// Whether they have other names and no like code, so that no [`Condition`](super::Condition) on a change is judged.
    pub are_unrelated: bool,
    /// What was done to its instructions, if both sides have code.
    pub edit: Option<Edit>,
    /// The larger [`KernelVersion::spread`] of the two.
    pub spread: Option<f64>,
    /// Every figure that either side has, changed or not, section by section. A ledger is there only if both have it.
    pub changes: Vec<Change>,
    /// The findings of the second run in their order, and then those that are gone.
    pub findings: Vec<FindingChange<'a>>,
}

/// One figure in both runs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// Which figure it is.
    pub figure: Figure,
    /// Its value in the first run, if that has it.
    pub before: Option<f64>,
    /// Its value in the second run, if that has it.
    pub after: Option<f64>,
    /// Whether it is a time or a share of one, and its relative change lies within the spread between workgroups.
    pub is_noise: bool,
}

/// One kind of finding in both runs.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct FindingChange<'a> {
    /// The [key](crate::analysis::FindingId::key) of its kind.
    pub id: &'a str,
    /// The finding of the first run, if that has it.
    pub before: Option<&'a FindingOutline>,
    /// That of the second.
    pub after: Option<&'a FindingOutline>,
}

impl<'a> Comparison<'a> {
    /// Pairs the kernels by name, and compares each pair.
    pub fn new(before: &'a Version, after: &'a Version) -> Self {
        let partners = pairing::partners(&before.kernels, &after.kernels);
        let mut comparison =
            Self { before, after, kernels: Vec::new(), only_before: Vec::new(), only_after: Vec::new() };
        for (old, partner) in before.kernels.iter().zip(&partners) {
            match *partner {
                Some(new) => comparison.kernels.push(KernelComparison::new(old, &after.kernels[new])),
                None => comparison.only_before.push(&old.name),
            }
        }
        let taken: HashSet<_> = partners.iter().flatten().collect();
        for (position, new) in after.kernels.iter().enumerate() {
            if !taken.contains(&position) {
                comparison.only_after.push(&new.name);
            }
        }
        comparison
    }

    /// Compares each run with the one before it. If there are more than two, the last comparison is of the first run
    /// with the last.
    pub fn series(versions: &'a [Version]) -> Vec<Self> {
        let mut series: Vec<_> = versions.windows(2).map(|pair| Self::new(&pair[0], &pair[1])).collect();
        if let [first, _, .., last] = versions {
            series.push(Self::new(first, last));
        }
        series
    }
}

impl<'a> KernelComparison<'a> {
    /// Compares two kernels, whatever their names. Loops are paired in order of address.
    pub fn new(before: &'a KernelVersion, after: &'a KernelVersion) -> Self {
        let has_code = !before.code.is_empty() && !after.code.is_empty();
        let (rows, pairs) = if has_code { align(&before.code, &after.code) } else { Default::default() };
        let edit = has_code.then(|| Edit::new(rows, &before.code, &after.code));
        let spread = before.spread.into_iter().chain(after.spread).reduce(f64::max);
        let both_have = |section| [before, after].iter().all(|side| side.complete_sections.contains(&section));

        let mut changes = side_by_side(before, after, moved_lines::later_names(before, after, &pairs));
        changes.retain(|change| !change.figure.section().needs_both_sides() || both_have(change.figure.section()));
        for change in &mut changes {
            change.before = change.before.or(before.zero_of(&change.figure));
            change.after = change.after.or(after.zero_of(&change.figure));
            let is_within = |spread| change.ratio().is_some_and(|ratio| ratio != 0.0 && ratio.abs() <= spread);
            change.is_noise = change.figure.unit() != Unit::Count && spread.is_some_and(is_within);
        }
        changes.sort_by(listing_order);

        let findings = if both_have(Section::Findings) { finding_changes(before, after) } else { Vec::new() };
        let doubts = doubts::of(before, after, edit.as_ref());
        let are_unrelated = doubts::are_unrelated(before, after, edit.as_ref());
        Self { before, after, doubts, are_unrelated, edit, spread, changes, findings }
    }

    /// The change in a figure, if either side has that.
    pub fn change(&self, figure: &Figure) -> Option<&Change> {
        self.changes.iter().find(|change| change.figure == *figure)
    }
}

impl Change {
    /// By how much the figure grew. A side that lacks it counts as 0.
    pub fn difference(&self) -> f64 {
        self.after.unwrap_or(0.0) - self.before.unwrap_or(0.0)
    }

    /// The same as a share of its earlier value, if both are known and that is not 0.
    pub fn ratio(&self) -> Option<f64> {
        let before = self.before.filter(|&before| before != 0.0)?;
        Some((self.after? - before) / before)
    }
}

/// The changes are in the order in which their figures are first met.
fn side_by_side(before: &KernelVersion, after: &KernelVersion, later_names: Vec<String>) -> Vec<Change> {
    let old_lines = later_names.into_iter().zip(&before.lines).map(|(name, line)| (Figure::Line(name), line.cycles));
    let new_lines = after.lines.iter().map(|line| (Figure::Line(line.name.clone()), line.cycles));
    let old = before.figures.iter().cloned().chain(old_lines).map(|entry| (false, entry));
    let new = after.figures.iter().cloned().chain(new_lines).map(|entry| (true, entry));

    let mut changes = Vec::new();
    let mut positions = HashMap::new();
    for (is_after, (figure, value)) in old.chain(new) {
        let position = *positions.entry(figure.clone()).or_insert(changes.len());
        if position == changes.len() {
            changes.push(Change { figure, before: None, after: None, is_noise: false });
        }
        let side = if is_after { &mut changes[position].after } else { &mut changes[position].before };
        *side.get_or_insert(0.0) += value;
    }
    changes
}

fn listing_order(a: &Change, b: &Change) -> Ordering {
    let section = a.figure.section();
    match section.cmp(&b.figure.section()) {
        Ordering::Equal if section.is_ranked() => b.difference().abs().total_cmp(&a.difference().abs()),
        order => order,
    }
}

fn finding_changes<'a>(before: &'a KernelVersion, after: &'a KernelVersion) -> Vec<FindingChange<'a>> {
    let find = |kernel: &'a KernelVersion, id: &str| kernel.findings.iter().find(|finding| finding.id == id);
    let gone = before.findings.iter().filter(|finding| find(after, &finding.id).is_none());
    let ids = after.findings.iter().chain(gone).map(|finding| finding.id.as_str());
    let is_judged = |id: &&str| !before.withheld.iter().chain(&after.withheld).any(|withheld| withheld.key() == *id);
    ids.filter(is_judged).map(|id| FindingChange { id, before: find(before, id), after: find(after, id) }).collect()
}
