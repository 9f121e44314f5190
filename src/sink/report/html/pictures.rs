//! The drawings of a kernel over time.

use serde_json::{Value, json};

use super::super::phrases::loop_name;
use super::code::Positions;
use crate::analysis::{Bar, CloseUp, KernelFigures, Residency};
use crate::{Cycles, Grouped};

/// A CU's waves are drawn in this many shades above none.
const SHADES: f64 = 9.0;

pub(super) fn pictures(kernel: &KernelFigures, positions: &Positions) -> Value {
    let pictures = &kernel.pictures;
    json!({
        "close_up": pictures.close_up.as_ref().map(|each| close_up(kernel, each, positions)),
        "lengths": follow_each_other(&pictures.lengths).then(|| lengths(kernel)),
        "residency": pictures.residency.as_ref().filter(|each| !each.waves.is_empty()).map(|each| residency(kernel, each)),
    })
}

fn close_up(kernel: &KernelFigures, close_up: &CloseUp, positions: &Positions) -> Value {
    let (spell, origin) = (close_up.spell, close_up.window.start);
    let bar = |bar: &Bar, key: &str| {
        let instruction = bar.instruction.and_then(|location| positions.instruction(location));
        json!([bar.span.start - origin, bar.span.end - origin, key, instruction])
    };
    let mut lanes = Vec::new();
    if !close_up.matrix.is_empty() {
        let bars = Value::from_iter(close_up.matrix.iter().map(|each| bar(each, "busy")));
        lanes.push(json!({ "name": "matrix pipe", "bars": bars }));
    }
    for (&slot, bars) in &close_up.slots {
        let pointer = if slot == spell.place.slot { "▸ " } else { "" };
        let bars = Value::from_iter(bars.iter().map(|each| bar(each, &each.cause.key())));
        lanes.push(json!({ "name": format!("{pointer}slot {slot}"), "bars": bars }));
    }

    let title = match kernel.main_loop() {
        Some(figures) => format!("A typical pass through {}", loop_name(kernel, figures)),
        None => "A typical wave".into(),
    };
    let mut about = format!(
        "The wave in slot {} takes {} cycles between the lines, beside the others on SE {}, CU {}, SIMD {}.",
        spell.place.slot,
        Grouped(spell.cycles.0),
        spell.se,
        spell.place.cu,
        spell.place.simd
    );
    if close_up.step.0 > 1 {
        about += &format!(" This is drawn in steps of {} cycles.", Grouped(close_up.step.0));
    }
    if !close_up.matrix.is_empty() {
        about += " The matrix pipe is modelled.";
    }
    json!({
        "title": title,
        "about": about,
        "cycles": close_up.window.end - origin,
        "spell": [spell.start - origin, spell.start + spell.cycles - origin],
        "lanes": lanes,
    })
}

/// If all run at the same time, there is no course to show.
fn follow_each_other(spells: &[(Cycles, Cycles)]) -> bool {
    let first_end = spells.iter().map(|&(start, cycles)| start + cycles).min();
    first_end.is_some_and(|end| spells.iter().any(|&(start, _)| start >= end))
}

fn lengths(kernel: &KernelFigures) -> Value {
    let points = &kernel.pictures.lengths;
    let (title, things, all) = match kernel.main_loop() {
        Some(figures) => (format!("Passes through loop {} over time", figures.number), "passes", figures.iterations()),
        None => ("Lives of waves over time".into(), "traced waves", kernel.traced_waves),
    };
    let which = if all == points.len() as u64 { "all".into() } else { format!("{} of the", points.len()) };
    let about = format!("The length in cycles of {which} {} {things}, by when they begin.", Grouped(all));
    let origin = kernel.pictures.residency.as_ref().map(|residency| residency.span.start).unwrap_or_default();
    let points = Value::from_iter(points.iter().map(|&(start, cycles)| json!([start - origin, cycles])));
    json!({ "title": title, "about": about, "points": points })
}

/// Each CU is a string of digits, one for the shade of each part of the time.
fn residency(kernel: &KernelFigures, residency: &Residency) -> Value {
    let most = residency.waves.values().flatten().copied().fold(1.0, f64::max);
    let shade = |waves: &f64| char::from(b'0' + (SHADES * waves / most - 1e-6).ceil() as u8);
    let row = |(&(se, cu), waves): (&(u32, u8), &Vec<f64>)| json!([se, cu, String::from_iter(waves.iter().map(shade))]);
    let which = if kernel.dispatches.len() > 1 { "first dispatch" } else { "dispatch" };
    let about = format!(
        "Each row is a CU that the {which} used. The fullest holds {most:.0} waves. Empty ends on the right are the tail."
    );
    json!({
        "title": "Waves on each CU",
        "about": about,
        "cycles": residency.span.end - residency.span.start,
        "rows": Value::from_iter(residency.waves.iter().map(row)),
    })
}
