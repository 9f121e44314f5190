//! The report for a terminal: one screen for each kernel.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::figures::{Awaited, CaptureFigures, KernelFigures, PHASES, STATES, Split, WAITS};
use crate::analysis::{IdleCause, Pipe};
use crate::model::Grouped;

const LOOPS: usize = 4;
const INSTRUCTIONS: usize = 8;
const LINES: usize = 5;
const BARRIERS: usize = 2;
const TEXT_WIDTH: usize = 50;

pub(super) fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// `file.py:12` for a source line with a whole path.
pub(super) fn short(source: &str) -> &str {
    source.rsplit(['/', '\\']).next().unwrap_or(source)
}

fn optional_source(source: &Option<String>) -> &str {
    source.as_deref().map_or("", short)
}

fn clipped(text: &str) -> String {
    match text.char_indices().nth(TEXT_WIDTH - 1) {
        Some((cut, _)) if text.chars().count() > TEXT_WIDTH => format!("{}…", &text[..cut]),
        _ => text.into(),
    }
}

/// `name 12.3 %` for each key that has any cycles, with its name.
fn shares<'a>(split: &Split, keys: impl IntoIterator<Item = (&'a str, &'a str)>, whole: u64) -> String {
    let present = keys.into_iter().filter(|(key, _)| split[key] > 0);
    present.map(|(key, name)| format!("{name} {:.1} %", percent(split[key], whole))).collect::<Vec<_>>().join(", ")
}

fn causes_by_size(split: &Split) -> Vec<IdleCause> {
    let mut causes: Vec<_> =
        IdleCause::ALL.into_iter().filter(|cause| split.get(cause.key()).is_some_and(|&cycles| cycles > 0)).collect();
    causes.sort_by_key(|cause| Reverse(split[cause.key()]));
    causes
}

fn by_three<T: std::fmt::Display>([x, y, z]: &[T; 3]) -> String {
    format!("{x}x{y}x{z}")
}

fn row(out: &mut impl Write, label: &str, text: &str) -> io::Result<()> {
    if text.is_empty() { Ok(()) } else { writeln!(out, "  {label:<13}{text}") }
}

pub(super) fn write(out: &mut impl Write, capture: &CaptureFigures) -> io::Result<()> {
    let soundness = match capture.damage.first() {
        None => "sound".into(),
        Some(first) => {
            format!("DAMAGED in {} places, first on SE {}: {}", capture.damage.len(), first.se, first.damage)
        }
    };
    if capture.kernels.is_empty() {
        writeln!(out, "{} · {}: no waves; {soundness}\n", capture.name, capture.target)?;
    }
    for kernel in &capture.kernels {
        writeln!(out, "{} · {} · {}", kernel.name, capture.target, capture.name)?;
        let named = percent(kernel.instructions_with_address, kernel.instructions).floor();
        let (waves, traced, instructions) =
            (Grouped(kernel.waves), Grouped(kernel.traced_waves), Grouped(kernel.instructions));
        row(
            out,
            "Capture",
            &format!(
                "{soundness}; {waves} waves, {traced} traced; {instructions} instructions, {named} % matched to code"
            ),
        )?;
        write_launch(out, kernel)?;
        if kernel.traced_waves > 0 {
            write_time(out, kernel)?;
            write_code(out, kernel)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_launch(out: &mut impl Write, kernel: &KernelFigures) -> io::Result<()> {
    if let Some(launch) = &kernel.launch {
        let grid = launch.grid_size.map(|grid| format!(", grid {}", by_three(&grid))).unwrap_or_default();
        let (count, cycles) = (kernel.dispatches.len(), Grouped(kernel.dispatch_cycles));
        let length = if count == 1 {
            format!("{cycles} cycles")
        } else {
            format!("{count} dispatches of {cycles} cycles on average")
        };
        row(
            out,
            "Launch",
            &format!(
                "{length}; workgroup {}{grid}, wave{}",
                by_three(&launch.workgroup_size),
                launch.resources.wave_size
            ),
        )?;
        let resources = launch.resources;
        let mut text = format!(
            "{} VGPRs, {} SGPRs, {} bytes of LDS",
            resources.vgprs,
            resources.sgprs,
            Grouped(resources.lds_bytes.into())
        );
        if let Some(compiled) = kernel.compiled {
            text += &format!(", {} spills", u64::from(compiled.vgpr_spills) + u64::from(compiled.sgpr_spills));
        }
        text += if resources.scratch { ", uses scratch" } else { "" };
        row(out, "Resources", &(text + &launch.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default()))?;
    }
    let occupancy = &kernel.occupancy;
    let slots = occupancy.slots_per_simd.map(|slots| format!(" of {slots} slots")).unwrap_or_default();
    let (mean, most) = (occupancy.mean_waves_per_simd, occupancy.max_waves_per_simd);
    row(out, "Occupancy", &format!("{mean:.1} waves per occupied SIMD, at most {most}{slots}"))
}

fn write_time(out: &mut impl Write, kernel: &KernelFigures) -> io::Result<()> {
    let (whole, pipes) = (kernel.traced_cycles, &kernel.pipes);
    let states = shares(&kernel.states, STATES.map(|state| (state.name(), state.name())), whole);
    row(out, "Wave time", &format!("{} cycles a wave: {states}", Grouped(whole / kernel.traced_waves)))?;
    row(out, "", &shares(&kernel.waits, WAITS.map(|cause| (cause.key(), cause.name())), whole))?;
    let phases = PHASES.into_iter().zip(["prologue", "loop", "between loops", "epilogue"]);
    row(out, "Phases", &shares(&kernel.phases, phases, kernel.phases.values().sum()))?;
    let mut loops: Vec<_> = kernel.loops.iter().collect();
    loops.sort_by_key(|figures| Reverse(figures.cycles));
    for figures in loops.into_iter().take(LOOPS) {
        let (trips, cycles) = (&figures.trips, &figures.cycles_per_iteration);
        let trips =
            if trips.min == trips.max { trips.min.to_string() } else { format!("{} to {}", trips.min, trips.max) };
        let place = format!("{:#x}-{:#x} {}", figures.address, figures.back_edge, optional_source(&figures.source));
        let (median, p95) = (Grouped(cycles.median), Grouped(cycles.p95));
        let label = if figures.depth == 0 { "Loop" } else { "Inner loop" };
        row(
            out,
            label,
            &format!(
                "{}: {trips} trips; cycles per iteration: median {median}, 95th percentile {p95}",
                place.trim_end()
            ),
        )?;
    }
    let busy = shares(&pipes.busy, Pipe::ALL.map(|pipe| (pipe.name(), pipe.name())), pipes.span);
    row(out, "Pipes busy", &if busy.is_empty() { busy } else { format!("{busy} (modelled)") })?;
    for (index, cause) in causes_by_size(&pipes.matrix_idle).into_iter().enumerate() {
        let share = percent(pipes.matrix_idle[cause.key()], pipes.span);
        row(out, if index == 0 { "Matrix idle" } else { "" }, &format!("{share:4.1} % {}", cause.name()))?;
    }
    if !kernel.unmodelled.is_empty() {
        row(out, "Not modelled", &format!("{}, so the matrix figures are incomplete", kernel.unmodelled.join(", ")))?;
    }
    row(out, "In short", &verdict(kernel))
}

/// The largest figures, in a sentence.
fn verdict(kernel: &KernelFigures) -> String {
    let pipes = &kernel.pipes;
    let costliest = kernel
        .code
        .first()
        .map(|first| format!("; the costliest instruction is {} at {:#x}", first.mnemonic, first.address));
    let lead = if let Some(cause) = causes_by_size(&pipes.matrix_idle).first() {
        let busy = percent(pipes.busy[Pipe::Matrix.name()], pipes.span);
        format!(
            "the matrix unit works {busy:.0} % of the time and idles most while {}",
            if *cause == IdleCause::NoWave {
                "no wave is resident".into()
            } else {
                format!("waves are {}", cause.name())
            }
        )
    } else {
        let waits = causes_by_size(&kernel.waits).into_iter().map(|cause| (kernel.waits[cause.key()], cause.name()));
        let states = [("exec", "executing"), ("stall", "stalled at issue"), ("idle", "starting and ending")]
            .map(|(key, name)| (kernel.states[key], name));
        let unexplained = (kernel.states["wait"].saturating_sub(kernel.waits.values().sum()), "waiting");
        let (cycles, name) = waits.chain(states).chain([unexplained]).max().unwrap_or(unexplained);
        format!("waves spend the largest part of their time, {:.0} %, {name}", percent(cycles, kernel.traced_cycles))
    };
    lead + &costliest.unwrap_or_default()
}

fn write_code(out: &mut impl Write, kernel: &KernelFigures) -> io::Result<()> {
    if !kernel.code.is_empty() {
        writeln!(out, "\n  Costliest instructions: share of wave time, cycles each")?;
    }
    for instruction in kernel.code.iter().take(INSTRUCTIONS) {
        let (share, each) =
            (percent(instruction.cycles(), kernel.traced_cycles), Grouped(instruction.cycles() / instruction.hits));
        let (address, text, source) =
            (instruction.address, clipped(&instruction.text), optional_source(&instruction.source));
        writeln!(
            out,
            "{}",
            format!("  {share:5.1} % {each:>7}  {address:#06x}  {text:<TEXT_WIDTH$}  {source}").trim_end()
        )?;
        if let [latest, earlier @ ..] = &instruction.waits_for[..] {
            writeln!(out, "{:27}waits for {}", "", awaited(latest, earlier))?;
        }
    }
    if !kernel.lines.is_empty() {
        writeln!(out, "\n  Costliest source lines")?;
    }
    for line in kernel.lines.iter().take(LINES) {
        writeln!(out, "  {:5.1} %  {}", percent(line.cycles, kernel.traced_cycles), line.source)?;
    }
    if !kernel.barriers.is_empty() {
        writeln!(out, "\n  Barriers with the widest spread")?;
    }
    for barrier in kernel.barriers.iter().take(BARRIERS) {
        let (wave, times) =
            barrier.last_wave.iter().max_by_key(|&(wave, times)| (times, Reverse(wave))).unwrap_or((&0, &0));
        let (spread, share) = (Grouped(barrier.mean_spread), percent(*times, barrier.count));
        let place = format!("{:#06x} {}", barrier.address, optional_source(&barrier.source));
        writeln!(
            out,
            "  {}: {spread} cycles from first wave to last; wave {wave} is last {share:.0} % of the time",
            place.trim_end()
        )?;
    }
    Ok(())
}

fn awaited(latest: &Awaited, earlier: &[Awaited]) -> String {
    let source = latest.source.as_deref().map(|source| format!(" ({})", short(source))).unwrap_or_default();
    let others = earlier
        .last()
        .map(|oldest| format!(", and {} more up to {}", earlier.len(), Grouped(oldest.mean_cycles_before)));
    format!(
        "{} at {:#x}{source}, issued {} cycles before{}",
        latest.mnemonic,
        latest.address,
        Grouped(latest.mean_cycles_before),
        others.unwrap_or_default()
    )
}
