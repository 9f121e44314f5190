//! Lines up the instructions of two builds, whatever registers the compiler chose.

use std::collections::{HashMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use similar::{Algorithm, DiffTag};

use super::version::Statement;
use crate::model::Class;

/// A register or a range of them. The group is its kind.
static REGISTER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(v|s|a|acc|ttmp)(?:\d+\b|\[\d+:\d+\])").expect("the pattern is valid"));

/// One row of two listings that stand side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AlignedRow {
    /// The position in the earlier [`KernelVersion::code`](super::KernelVersion::code).
    pub before: Option<usize>,
    /// The position in the later one.
    pub after: Option<usize>,
    /// What became of the instruction.
    pub fate: Fate,
}

/// What an edit did to an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// It has its place among the others, perhaps with other registers.
    Kept,
    /// It is elsewhere. It has a row for each side.
    Moved,
    /// Only the earlier build has it.
    Removed,
    /// Only the later one does.
    Added,
}

/// The rows, and the positions on both sides of all instructions that were kept or moved.
pub(super) fn align(before: &[Statement], after: &[Statement]) -> (Vec<AlignedRow>, Vec<(usize, usize)>) {
    let with_operands = has_operands(before) && has_operands(after);
    let shapes = |code: &[Statement]| Vec::from_iter(code.iter().map(|statement| shape(statement, with_operands)));
    let (old_shapes, new_shapes) = (shapes(before), shapes(after));

    let mut rows = Vec::new();
    let mut pairs = Vec::new();
    for step in similar::capture_diff_slices(Algorithm::Myers, &old_shapes, &new_shapes) {
        let (tag, old, new) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            pairs.extend(old.clone().zip(new.clone()));
            rows.extend(old.zip(new).map(|(old, new)| AlignedRow {
                before: Some(old),
                after: Some(new),
                fate: Fate::Kept,
            }));
        } else {
            rows.extend(old.map(|old| AlignedRow { before: Some(old), after: None, fate: Fate::Removed }));
            rows.extend(new.map(|new| AlignedRow { before: None, after: Some(new), fate: Fate::Added }));
        }
    }
    pairs.extend(mark_moves(&mut rows, &old_shapes, &new_shapes));
    (rows, pairs)
}

/// What is removed in one place and added in another has moved.
fn mark_moves(rows: &mut [AlignedRow], old_shapes: &[String], new_shapes: &[String]) -> Vec<(usize, usize)> {
    let mut removed: HashMap<&str, VecDeque<(usize, usize)>> = HashMap::new();
    for (position, row) in rows.iter().enumerate() {
        if let (Some(old), None) = (row.before, row.after) {
            removed.entry(&old_shapes[old]).or_default().push_back((position, old));
        }
    }
    let mut pairs = Vec::new();
    for position in 0..rows.len() {
        if let (None, Some(new)) = (rows[position].before, rows[position].after)
            && let Some((origin, old)) = removed.get_mut(new_shapes[new].as_str()).and_then(VecDeque::pop_front)
        {
            rows[origin].fate = Fate::Moved;
            rows[position].fate = Fate::Moved;
            pairs.push((old, new));
        }
    }
    pairs
}

fn has_operands(code: &[Statement]) -> bool {
    code.iter().any(|statement| statement.text != statement.mnemonic)
}

/// An instruction's text without what changes whenever anything else does: its registers, and a branch's distance.
fn shape(statement: &Statement, with_operands: bool) -> String {
    match statement.text.split_once(' ') {
        Some((_, operands)) if with_operands && statement.class != Class::Branch => {
            format!("{} {}", statement.mnemonic, REGISTER.replace_all(operands, "$1"))
        }
        _ => statement.mnemonic.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::Fate::*;
    use super::*;

    fn fates(before: &[&str], after: &[&str]) -> Vec<Fate> {
        let class = |text: &str| if text.starts_with("s_cbranch") { Class::Branch } else { Class::Valu };
        let code = |texts: &[&str]| Vec::from_iter(texts.iter().map(|text| Statement::new(0, class(text), text)));
        align(&code(before), &code(after)).0.into_iter().map(|row| row.fate).collect()
    }

    #[test]
    fn registers_and_branch_distances_do_not_count_but_constants_do() {
        let before = ["v_add v1, s[2:3], 4", "s_cbranch_scc1 65000", "s_waitcnt vmcnt(0)"];
        let after = ["v_add v17, s[10:11], 4", "s_cbranch_scc1 64000", "s_waitcnt vmcnt(1)"];
        assert_eq!(fates(&before, &after), [Kept, Kept, Removed, Added]);
        assert_eq!(fates(&["v_add v1, v2"], &["v_add v1, s2"]), [Removed, Added]);
    }

    #[test]
    fn an_instruction_that_went_elsewhere_has_moved() {
        assert_eq!(
            fates(&["a v0", "b v0", "c v0"], &["b v0", "c v0", "a v1", "a v2"]),
            [Moved, Kept, Kept, Moved, Added]
        );
    }

    #[test]
    fn if_one_side_lacks_operands_mnemonics_are_compared() {
        assert_eq!(fates(&["v_add v1, 4"], &["v_add"]), [Kept]);
    }
}
