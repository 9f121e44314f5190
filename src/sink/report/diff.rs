//! What an edit changed. Addresses move with every edit, so nothing here is keyed by one.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::figures::{CaptureFigures, KernelFigures, PHASES, STATES, WAITS};
use super::text::{percent, short};
use crate::analysis::{IdleCause, Pipe};
use crate::model::Grouped;

/// Rows shown of the tables that can be long.
const LARGEST_CHANGES: usize = 6;

#[derive(Serialize)]
pub(super) struct Comparison {
    kernels: Vec<KernelDiff>,
    only_before: Vec<String>,
    only_after: Vec<String>,
}

#[derive(Serialize)]
struct KernelDiff {
    before: String,
    after: String,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    section: Section,
    figure: String,
    before: Option<f64>,
    after: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Section {
    Totals,
    Resources,
    Loops,
    Time,
    Pipes,
    MatrixIdle,
    Lines,
    Mnemonics,
}

impl Section {
    fn title(self) -> &'static str {
        match self {
            Self::Totals => "Totals",
            Self::Resources => "Resources",
            Self::Loops => "Loops, in order of address",
            Self::Time => "Cycles per wave",
            Self::Pipes => "Pipes busy, % (modelled)",
            Self::MatrixIdle => "Matrix idle, %",
            Self::Lines => "Source lines that changed most, cycles per wave",
            Self::Mnemonics => "Mnemonics that changed most, cycles per wave",
        }
    }

    fn is_share(self) -> bool {
        matches!(self, Self::Pipes | Self::MatrixIdle)
    }

    fn is_long(self) -> bool {
        self >= Self::Lines
    }
}

/// A kernel's figures, made independent of how many waves were traced.
fn figures(kernel: &KernelFigures) -> Vec<(Section, String, f64)> {
    use Section::*;
    let per_wave = |total: u64| total as f64 / kernel.traced_waves.max(1) as f64;
    let mut all = Vec::new();
    let mut add = |section, name: &str, value: f64| all.push((section, name.to_owned(), value));
    add(Totals, "cycles per dispatch", kernel.dispatch_cycles as f64);
    add(Totals, "cycles per wave", per_wave(kernel.traced_cycles));
    add(Totals, "instructions per wave", per_wave(kernel.instructions));
    add(Totals, "waves per SIMD", kernel.occupancy.mean_waves_per_simd);
    if let Some(launch) = &kernel.launch {
        add(Resources, "VGPRs", launch.resources.vgprs.into());
        add(Resources, "SGPRs", launch.resources.sgprs.into());
        add(Resources, "LDS bytes", launch.resources.lds_bytes.into());
    }
    kernel.compiled.inspect(|compiled| {
        add(Resources, "spills", f64::from(compiled.vgpr_spills) + f64::from(compiled.sgpr_spills))
    });
    for (number, figures) in (1..).zip(&kernel.loops) {
        add(Loops, &format!("loop {number}: median trips"), figures.trips.median as f64);
        add(Loops, &format!("loop {number}: median cycles per iteration"), figures.cycles_per_iteration.median as f64);
        add(Loops, &format!("loop {number}: 95th percentile"), figures.cycles_per_iteration.p95 as f64);
    }
    STATES.into_iter().for_each(|state| add(Time, state.name(), per_wave(kernel.states[state.name()])));
    WAITS.into_iter().for_each(|cause| add(Time, cause.name(), per_wave(kernel.waits[cause.key()])));
    PHASES.into_iter().for_each(|phase| add(Time, &phase.replace('_', " "), per_wave(kernel.phases[phase])));
    let pipes = &kernel.pipes;
    Pipe::ALL.into_iter().for_each(|pipe| add(Pipes, pipe.name(), percent(pipes.busy[pipe.name()], pipes.span)));
    IdleCause::ALL
        .into_iter()
        .for_each(|cause| add(MatrixIdle, cause.name(), percent(pipes.matrix_idle[cause.key()], pipes.span)));
    // Two builds often lie in different folders.
    kernel.lines.iter().for_each(|line| add(Lines, short(&line.source), per_wave(line.cycles)));
    kernel.code.iter().for_each(|instruction| add(Mnemonics, &instruction.mnemonic, per_wave(instruction.cycles())));
    all
}

impl Change {
    fn size(&self) -> f64 {
        self.after.unwrap_or(0.0) - self.before.unwrap_or(0.0)
    }
}

fn diff(before: &KernelFigures, after: &KernelFigures) -> KernelDiff {
    let (mut changes, mut index) = (Vec::new(), BTreeMap::new());
    for (is_after, kernel) in [(false, before), (true, after)] {
        for (section, figure, value) in figures(kernel) {
            let position = *index.entry((section, figure.clone())).or_insert_with(|| {
                changes.push(Change { section, figure, before: None, after: None });
                changes.len() - 1
            });
            let change = &mut changes[position];
            *if is_after { &mut change.after } else { &mut change.before }.get_or_insert(0.0) += value;
        }
    }
    let weight = |change: &Change| if change.section.is_long() { change.size().abs() } else { 0.0 };
    changes.sort_by(|a, b| a.section.cmp(&b.section).then(weight(b).total_cmp(&weight(a))));
    KernelDiff { before: before.name.clone(), after: after.name.clone(), changes }
}

pub(super) fn compare(before: &[CaptureFigures], after: &[CaptureFigures]) -> Comparison {
    let [before, mut after] =
        [before, after].map(|captures| captures.iter().flat_map(|capture| &capture.kernels).collect::<Vec<_>>());
    let (mut kernels, mut unpaired) = (Vec::new(), Vec::new());
    for old in before {
        let same = (after.iter().position(|new| old.full_name.is_some() && new.full_name == old.full_name))
            .or_else(|| after.iter().position(|new| new.name == old.name));
        match same {
            Some(index) => kernels.push(diff(old, after.remove(index))),
            None => unpaired.push(old),
        }
    }
    // One left on each side was renamed, or has no name.
    if unpaired.len() == 1 && after.len() == 1 {
        kernels.push(diff(unpaired.remove(0), after.remove(0)));
    }
    let [only_before, only_after] =
        [unpaired, after].map(|rest| rest.iter().map(|kernel| kernel.name.clone()).collect());
    Comparison { kernels, only_before, only_after }
}

pub(super) fn write(out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
    for kernel in &comparison.kernels {
        let name = if kernel.before == kernel.after {
            kernel.before.clone()
        } else {
            format!("{} → {}", kernel.before, kernel.after)
        };
        writeln!(out, "{name:<50} {:>10} {:>10} {:>12}", "before", "after", "change")?;
        for changes in kernel.changes.chunk_by(|a, b| a.section == b.section) {
            let section = changes[0].section;
            let present = changes.iter().filter(|change| {
                if section.is_long() {
                    change.size() != 0.0
                } else {
                    change.before.unwrap_or(0.0) + change.after.unwrap_or(0.0) > 0.0
                }
            });
            for (index, change) in
                present.take(if section.is_long() { LARGEST_CHANGES } else { usize::MAX }).enumerate()
            {
                if index == 0 {
                    writeln!(out, "  {}", section.title())?;
                }
                writeln!(
                    out,
                    "    {:<46} {:>10} {:>10} {:>12}",
                    change.figure,
                    value(change.before),
                    value(change.after),
                    movement(change)
                )?;
            }
        }
        writeln!(out)?;
    }
    for (side, names) in [("first", &comparison.only_before), ("second", &comparison.only_after)] {
        if !names.is_empty() {
            writeln!(out, "Only in the {side}: {}", names.join(", "))?;
        }
    }
    Ok(())
}

fn value(value: Option<f64>) -> String {
    match value {
        None => "-".into(),
        Some(value) if value < 100.0 && value.fract() != 0.0 => format!("{value:.1}"),
        Some(value) => Grouped(value.round() as u64).to_string(),
    }
}

fn movement(change: &Change) -> String {
    match (change.before.filter(|&before| before > 0.0), change.after) {
        _ if change.size() == 0.0 => "same".into(),
        _ if change.section.is_share() => format!("{:+.1} points", change.size()),
        (None, _) => "new".into(),
        (_, None) => "gone".into(),
        (Some(before), _) => format!("{:+.1} %", 100.0 * change.size() / before),
    }
}
