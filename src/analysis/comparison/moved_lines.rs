//! Finds the later number of each source line, so that a line which an edit only moved is compared with itself.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::version::{KernelVersion, LineCost};

/// The name under which each line of `before` is compared. `pairs` are the instructions that both sides have.
///
/// A line is known by its text, or else by where most of its instructions went, or else by its number.
pub(super) fn later_names(before: &KernelVersion, after: &KernelVersion, pairs: &[(usize, usize)]) -> Vec<String> {
    let by_number = before.lines.iter().map(|line| (line.name.as_str(), line.name.as_str()));
    let mut later = HashMap::new();
    let mut taken = HashSet::new();
    for (old, new) in by_text(before, after).into_iter().chain(by_instructions(before, after, pairs)).chain(by_number) {
        if !later.contains_key(old) && taken.insert(new) {
            later.insert(old, new);
        }
    }
    let name = |line: &LineCost| match later.get(line.name.as_str()) {
        Some(&new) => new.into(),
        // Another line has moved to its number.
        None => format!("{} (before)", line.name),
    };
    before.lines.iter().map(name).collect()
}

fn file_and_number(name: &str) -> (&str, u32) {
    name.rsplit_once(':').map_or((name, 0), |(file, number)| (file, number.parse().unwrap_or(0)))
}

/// Several lines with the same text are paired in order.
fn by_text<'a>(before: &'a KernelVersion, after: &'a KernelVersion) -> Vec<(&'a str, &'a str)> {
    let mut namesakes: BTreeMap<(&str, &str), [Vec<&str>; 2]> = BTreeMap::new();
    for (side, kernel) in [before, after].into_iter().enumerate() {
        let mut lines: Vec<_> = kernel.lines.iter().collect();
        lines.sort_by_key(|line| file_and_number(&line.name));
        for line in lines {
            if let Some(text) = &line.text {
                namesakes.entry((file_and_number(&line.name).0, text)).or_default()[side].push(&line.name);
            }
        }
    }
    namesakes.into_values().flat_map(|[old, new]| old.into_iter().zip(new)).collect()
}

/// Two lines are paired if they share over half of the instructions of each.
fn by_instructions<'a>(
    before: &'a KernelVersion,
    after: &'a KernelVersion,
    pairs: &[(usize, usize)],
) -> Vec<(&'a str, &'a str)> {
    let sizes = |kernel: &'a KernelVersion| {
        let mut sizes: HashMap<&str, usize> = HashMap::new();
        for line in kernel.code.iter().filter_map(|statement| statement.line.as_deref()) {
            *sizes.entry(line).or_default() += 1;
        }
        sizes
    };
    let (old_sizes, new_sizes) = (sizes(before), sizes(after));
    let mut shared: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for &(old, new) in pairs {
        if let Some(lines) = before.code[old].line.as_deref().zip(after.code[new].line.as_deref()) {
            *shared.entry(lines).or_default() += 1;
        }
    }
    let mut shared: Vec<_> = shared.into_iter().collect();
    shared.retain(|&((old, new), count)| 2 * count > old_sizes[old].max(new_sizes[new]));
    shared.sort_by_key(|&(_, count)| Reverse(count));
    shared.into_iter().map(|(lines, _)| lines).collect()
}

#[cfg(test)]
mod tests {
    use super::super::version::Statement;
    use super::*;
    use crate::model::Class;

    /// Each line has one instruction.
    fn kernel(lines: &[(&str, Option<&str>)]) -> KernelVersion {
        let statement = |name: &str| Statement { line: Some(name.into()), ..Statement::new(0, Class::Valu, "v_nop") };
        let line =
            |name: &str, text: Option<&str>| LineCost { name: name.into(), text: text.map(Into::into), cycles: 1.0 };
        KernelVersion {
            code: lines.iter().map(|(name, _)| statement(name)).collect(),
            lines: lines.iter().map(|&(name, text)| line(name, text)).collect(),
            ..KernelVersion::default()
        }
    }

    #[test]
    fn text_decides_first_then_instructions_then_the_number() {
        let before = kernel(&[("k.py:1", Some("a")), ("k.py:2", None), ("k.py:3", None), ("k.py:9", None)]);
        let after = kernel(&[("k.py:7", None), ("k.py:3", Some("a")), ("k.py:4", None), ("k.py:9", None)]);
        assert_eq!(later_names(&before, &after, &[(0, 0), (1, 2)]), ["k.py:3", "k.py:4", "k.py:3 (before)", "k.py:9"]);
    }
}
