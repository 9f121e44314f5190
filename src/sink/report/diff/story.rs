//! The sentences with which a diff opens: whether it is faster, and what the edit was.

use super::super::phrases::counted;
use super::super::rows::{Row, rows};
use crate::analysis::{Change, Comparison, CountChange, Edit, Fate, Figure, KernelComparison, Unit};
use crate::{Class, Grouped};

const CLASSES_SHOWN: usize = 6;
const MNEMONICS_SHOWN: usize = 4;
/// A smaller share is rounded to 0.0 %.
const UNSEEN: f64 = 0.0005;

pub fn title(comparison: &Comparison) -> String {
    format!("{} → {}", comparison.before.name, comparison.after.name)
}

/// The kernel's name. Instances of a template are told apart by their full names, and namesakes by their captures.
pub fn heading(comparison: &Comparison, kernel: &KernelComparison) -> String {
    let (before, after) = (kernel.before, kernel.after);
    let name = match (&before.full_name, &after.full_name) {
        _ if before.name != after.name => format!("{} → {}", before.name, after.name),
        (Some(old), Some(new)) if old != new => format!("{old} → {new}"),
        _ => before.name.clone(),
    };
    let has_namesake = comparison.after.kernels.iter().filter(|other| other.name == after.name).count() > 1;
    if has_namesake { format!("{name} · {}", after.capture) } else { name }
}

pub fn unpaired(comparison: &Comparison) -> Vec<String> {
    let sides = [("first", &comparison.only_before), ("second", &comparison.only_after)];
    let sides = sides.into_iter().filter(|(_, names)| !names.is_empty());
    sides.map(|(side, names)| format!("Only in the {side}: {}", names.join(", "))).collect()
}

pub fn story(kernel: &KernelComparison) -> Vec<Row> {
    let edit = kernel.edit.as_ref();
    let counts = |in_loops| edit.map(|edit| changed_counts(edit, in_loops)).unwrap_or_default();
    rows([
        ("Warning", kernel.doubts.join(" ")),
        ("Result", result(kernel)),
        ("Edit", edit.map_or("unknown without the code of both.".into(), fates)),
        ("In loops", counts(true)),
        ("Not in loops", counts(false)),
    ])
}

fn result(kernel: &KernelComparison) -> String {
    let subjects = [(Figure::CyclesPerDispatch, "The dispatch"), (Figure::CyclesPerWave, "A wave")];
    let measured = subjects.into_iter().find_map(|(figure, subject)| {
        let change = kernel.change(&figure)?;
        Some((subject, change.ratio()?, change.is_noise))
    });
    let Some((subject, ratio, is_noise)) = measured else { return String::new() };
    if ratio.abs() < UNSEEN {
        return format!("{subject} takes the same time.");
    }
    let direction = if ratio < 0.0 { "less" } else { "more" };
    let verdict = format!("{subject} takes {:.1} % {direction} time.", 100.0 * ratio.abs());
    match kernel.spread.map(|spread| 100.0 * spread) {
        Some(spread) if is_noise => format!(
            "{verdict} That is noise by the spread between workgroups, ±{spread:.1} %. If their work is unequal, a \
             second capture of one build tells more."
        ),
        Some(spread) => format!("{verdict} That is beyond the spread between workgroups, ±{spread:.1} %."),
        None => format!("{verdict} The spread between workgroups is unknown, so that may be noise."),
    }
}

fn fates(edit: &Edit) -> String {
    let [kept, moved, removed, added] =
        [Fate::Kept, Fate::Moved, Fate::Removed, Fate::Added].map(|fate| edit.count(fate));
    if moved + removed + added == 0 {
        return format!("none in the {} that ran, apart from any registers.", counted(kept, "instruction"));
    }
    format!(
        "Of {} that ran: {} in place, {} moved, {} removed; {} added. Registers do not count.",
        counted(kept + moved + removed, "instruction"),
        Grouped(kept),
        Grouped(moved),
        Grouped(removed),
        Grouped(added)
    )
}

/// `barriers 2 → 4, waits 22 → 7; ds_read_b64 16 → 0; 12 instructions moved`.
fn changed_counts(edit: &Edit, in_loops: bool) -> String {
    if in_loops && edit.keeps_loops {
        return "no change".into();
    }
    let phrase = |name: &str, change: &CountChange| format!("{name} {} → {}", change.before, change.after);
    let mut classes: Vec<_> = edit.classes.iter().filter(|change| change.in_loops == in_loops).collect();
    // One more of these matters more than a dozen of the others.
    classes.sort_by_key(|change| ![Class::Barrier, Class::Wait].iter().any(|class| class.name() == change.name));
    let classes = classes.iter().take(CLASSES_SHOWN).map(|change| phrase(plural(&change.name), change));
    let mnemonics = edit.mnemonics.iter().filter(|change| change.in_loops == in_loops).take(MNEMONICS_SHOWN);
    let moved = if in_loops { edit.moved_in_loops } else { edit.count(Fate::Moved) - edit.moved_in_loops };
    let parts = [
        classes.collect::<Vec<_>>().join(", "),
        mnemonics.map(|change| phrase(&change.name, change)).collect::<Vec<_>>().join(", "),
        if moved > 0 { format!("{} moved", counted(moved, "instruction")) } else { String::new() },
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
}

fn plural(class: &str) -> &str {
    let words =
        [(Class::Wait, "waits"), (Class::Barrier, "barriers"), (Class::Branch, "branches"), (Class::Other, "others")];
    words.into_iter().find(|(named, _)| named.name() == class).map_or(class, |(_, word)| word)
}

pub fn movement(change: &Change) -> String {
    let difference = change.difference();
    let is_summed = change.figure.section().is_ranked();
    match (change.before, change.after) {
        (None, _) | (_, None) if !is_summed => String::new(),
        _ if difference == 0.0 || change.ratio().is_some_and(|ratio| ratio.abs() < UNSEEN) => "same".into(),
        _ if change.figure.unit() == Unit::Percent => format!("{difference:+.1} points"),
        (None | Some(0.0), _) => "new".into(),
        (_, None) => "gone".into(),
        (Some(before), _) => format!("{:+.1} %", 100.0 * difference / before),
    }
}
