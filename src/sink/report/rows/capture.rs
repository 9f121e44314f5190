//! The rows on what was traced, and how far it can be trusted.

use super::super::phrases::{counted, percent};
use super::row::{Row, rows};
use crate::analysis::{CaptureFigures, KernelFigures};
use crate::{Damage, DamageReport, Grouped};

pub fn heading(capture: &CaptureFigures, kernel: &KernelFigures) -> String {
    format!("{} · {} · {}", kernel.name(), capture.target, capture.name)
}

pub fn without_waves(capture: &CaptureFigures) -> String {
    format!("{} · {}: no waves; {}", capture.name, capture.target, soundness(&capture.summary.damage))
}

pub fn capture(capture: &CaptureFigures, kernel: &KernelFigures) -> Vec<Row> {
    let filters: Vec<_> = capture.filters.iter().map(ToString::to_string).collect();
    rows([
        ("Capture", format!("{}; {}", soundness(&capture.summary.damage), counts(kernel))),
        ("Only", filters.join("; ")),
        ("Note", kernel.caveats.join(" ")),
    ])
}

fn soundness(damage: &[DamageReport]) -> String {
    let Some(first) = damage.first() else { return "sound".into() };
    let place = match first.damage {
        Damage::BadFile { .. } => format!("in {}", first.damage),
        _ => format!("on SE {}: {}", first.se, first.damage),
    };
    if damage.len() == 1 {
        format!("DAMAGED {place}")
    } else {
        format!("DAMAGED in {} places, first {place}", damage.len())
    }
}

fn counts(kernel: &KernelFigures) -> String {
    format!(
        "{}, {} traced; {}, {} % matched to code",
        counted(kernel.waves, "wave"),
        Grouped(kernel.traced_waves),
        counted(kernel.records, "instruction"),
        percent(kernel.records_with_address, kernel.records).floor()
    )
}
