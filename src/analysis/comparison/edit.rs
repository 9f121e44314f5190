//! Says what an edit did to a kernel's instructions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::alignment::{AlignedRow, Fate};
use super::version::Statement;
use crate::model::Class;

/// How the instructions that ran differ between two builds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// The two listings side by side.
    pub rows: Vec<AlignedRow>,
    /// Whether there are loops, and all their instructions are kept in their places.
    pub keeps_loops: bool,
    /// How many of the instructions that have moved are now in loops.
    pub moved_in_loops: u64,
    /// The classes whose number has changed. Those in loops come first, and then the largest relative changes.
    pub classes: Vec<CountChange>,
    /// The same for mnemonics.
    pub mnemonics: Vec<CountChange>,
}

/// How many instructions of one kind the code has, in loops or outside them.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct CountChange {
    /// The name of the class, or the mnemonic.
    pub name: String,
    /// Whether those in loops are counted, or the others.
    pub in_loops: bool,
    /// Their number in the earlier build.
    pub before: u64,
    /// That in the later one.
    pub after: u64,
}

impl Edit {
    pub(super) fn new(rows: Vec<AlignedRow>, before: &[Statement], after: &[Statement]) -> Self {
        let classes = count_changes(before, after, |statement| statement.class.name());
        let mut mnemonics = count_changes(before, after, |statement| &statement.mnemonic);
        // Their classes say the same.
        let is_plain = |statement: &&Statement| matches!(statement.class, Class::Wait | Class::Barrier);
        let plain: HashSet<_> =
            before.iter().chain(after).filter(is_plain).map(|each| each.mnemonic.as_str()).collect();
        mnemonics.retain(|change| !plain.contains(change.name.as_str()));
        let is_in_loop = |row: &AlignedRow| {
            row.before.is_some_and(|old| before[old].is_in_loop) || row.after.is_some_and(|new| after[new].is_in_loop)
        };
        let mut in_loops = rows.iter().filter(|row| is_in_loop(row)).peekable();
        let keeps_loops = in_loops.peek().is_some() && in_loops.all(|row| row.fate == Fate::Kept);
        let moved = rows.iter().filter(|row| row.fate == Fate::Moved).filter_map(|row| row.after);
        let moved_in_loops = moved.filter(|&position| after[position].is_in_loop).count() as u64;
        Self { rows, keeps_loops, moved_in_loops, classes, mnemonics }
    }

    /// How many instructions have this fate.
    pub fn count(&self, fate: Fate) -> u64 {
        let rows = self.rows.iter().filter(|row| row.fate == fate).count() as u64;
        if fate == Fate::Moved { rows / 2 } else { rows }
    }

    /// The share of the longer listing that is kept in its place.
    pub fn likeness(&self) -> f64 {
        let shared = self.count(Fate::Kept) + self.count(Fate::Moved);
        let longer = shared + self.count(Fate::Removed).max(self.count(Fate::Added));
        self.count(Fate::Kept) as f64 / longer.max(1) as f64
    }
}

fn count_changes(before: &[Statement], after: &[Statement], name_of: fn(&Statement) -> &str) -> Vec<CountChange> {
    let mut counts: BTreeMap<(bool, &str), [u64; 2]> = BTreeMap::new();
    for (side, code) in [before, after].into_iter().enumerate() {
        for statement in code {
            counts.entry((statement.is_in_loop, name_of(statement))).or_default()[side] += 1;
        }
    }
    let changed = counts.into_iter().filter(|(_, [before, after])| before != after);
    let mut changes: Vec<_> = changed
        .map(|((in_loops, name), [before, after])| CountChange { name: name.into(), in_loops, before, after })
        .collect();
    // Squaring the difference ranks 2 to 4 above 80 to 83, and 0 to 9 above 0 to 1.
    changes.sort_by_key(|change| {
        let weight = 100 * change.before.abs_diff(change.after).pow(2) / (change.before + change.after);
        Reverse((change.in_loops, weight))
    });
    changes
}
