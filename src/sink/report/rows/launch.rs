//! The rows on how a kernel was launched, and how it filled the CUs.

use std::fmt::Display;

use super::super::phrases::shares;
use super::row::{Row, rows};
use crate::Grouped;
use crate::analysis::{CuTime, KernelFigures, Launch, Occupancy};

pub fn launch(kernel: &KernelFigures) -> Vec<Row> {
    let launch = kernel.launch.as_ref();
    rows([
        ("Launch", launch.map(|launch| dispatches(kernel, launch)).unwrap_or_default()),
        ("Resources", launch.map(|launch| resources(kernel, launch)).unwrap_or_default()),
        ("Occupancy", occupancy(&kernel.occupancy)),
        ("CU time", kernel.cu_time.as_ref().map(cu_time).unwrap_or_default()),
    ])
}

fn dispatches(kernel: &KernelFigures, launch: &Launch) -> String {
    let cycles = Grouped(kernel.dispatch_cycles.0);
    let mut text = match kernel.dispatches.len() {
        1 => format!("{cycles} cycles"),
        count => format!("{count} dispatches of {cycles} cycles on average"),
    };
    text += &format!("; workgroup {}", launch.workgroup_size.map_or("unknown".into(), dimensions));
    if let Some(grid) = launch.grid_size {
        text += &format!(", grid {}", dimensions(grid));
    }
    if let Some(lanes) = launch.resources.wave_size {
        text += &format!(", wave{lanes}");
    }
    text
}

fn dimensions([x, y, z]: [impl Display; 3]) -> String {
    format!("{x}x{y}x{z}")
}

fn resources(kernel: &KernelFigures, launch: &Launch) -> String {
    let allotted = launch.resources;
    let (Some(vgprs), Some(sgprs), Some(lds_bytes)) = (allotted.vgprs, allotted.sgprs, allotted.lds_bytes) else {
        return "unknown; the decoded folder does not have them".into();
    };
    let mut text = format!("{vgprs} VGPRs");
    match (kernel.compiled().map(|compiled| compiled.agprs), launch.agprs) {
        (Some(agprs @ 1..), _) => text += &format!(" with {agprs} AGPRs"),
        (None, Some(agprs @ 1..)) => text += &format!(" with room for {agprs} AGPRs"),
        _ => {}
    }
    text += &format!(", {sgprs} SGPRs, {} bytes of LDS", Grouped(lds_bytes.into()));
    if let Some(compiled) = kernel.compiled() {
        text += &format!(", {} spills", compiled.spills());
    }
    if allotted.scratch == Some(true) {
        text += ", uses scratch";
    }
    if let Some(note) = &launch.note {
        text += &format!(" ({note})");
    }
    text
}

fn occupancy(occupancy: &Occupancy) -> String {
    let mean = occupancy.rounded_waves_per_simd();
    let mut text = format!("{mean:.1} waves per SIMD, at most {}", occupancy.max_waves_per_simd);
    if let Some(slots) = occupancy.slots_per_simd {
        text += &format!(" of {slots}");
    }
    if let Some(limit) = occupancy.limited_by {
        text += &format!("; limited by {}", limit.name());
    }
    let steps: Vec<_> = occupancy.next_step.iter().map(ToString::to_string).collect();
    if !steps.is_empty() {
        text += &format!("; for more, cut {}", steps.join(" and "));
    }
    text
}

fn cu_time(time: &CuTime) -> String {
    let mut text = shares(time.parts(), time.total);
    if let Some(rounds) = time.traced {
        text += &format!("; workgroups {}, slots for them {}", Grouped(rounds.workgroups), Grouped(rounds.slots));
    }
    text + &format!("; CUs {}", time.cus)
}
