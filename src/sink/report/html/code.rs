//! A kernel's instructions and source lines as the page's two lists.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::super::assembly::Assembly;
use crate::analysis::{CodeLocation, InstructionFigures, KernelFigures};
use crate::{Cycles, SourceLine, printable};

/// The page names an instruction or a source line by its position in its list.
pub(super) struct Positions<'a> {
    instructions: BTreeMap<CodeLocation, usize>,
    /// The files are in the order of their cost.
    lines: Vec<(&'a str, u32)>,
    by_line: BTreeMap<(&'a str, u32), usize>,
}

impl<'a> Positions<'a> {
    pub fn of(kernel: &'a KernelFigures) -> Self {
        let mut files: BTreeMap<&str, (Cycles, BTreeSet<u32>)> = BTreeMap::new();
        for instruction in kernel.instructions.values() {
            for line in instruction.source.iter().filter(|line| line.line > 0) {
                let (cycles, numbers) = files.entry(&line.file).or_default();
                *cycles += instruction.time.cycles();
                numbers.insert(line.line);
            }
        }
        for (path, (_, numbers)) in &mut files {
            numbers.extend(kernel.source_text.get(*path).into_iter().flat_map(BTreeMap::keys));
        }
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort_by_key(|&(_, (cycles, _))| Reverse(cycles));
        let lines: Vec<_> = files
            .into_iter()
            .flat_map(|(path, (_, numbers))| numbers.into_iter().map(move |number| (path, number)))
            .collect();
        Self {
            instructions: kernel.instructions.keys().copied().zip(0..).collect(),
            by_line: lines.iter().copied().zip(0..).collect(),
            lines,
        }
    }

    pub fn instruction(&self, location: CodeLocation) -> Option<usize> {
        self.instructions.get(&location).copied()
    }

    pub fn line(&self, line: &SourceLine) -> Option<usize> {
        self.by_line.get(&(&*line.file, line.line)).copied()
    }
}

pub(super) fn code(kernel: &KernelFigures, positions: &Positions) -> Value {
    let assembly = Assembly::of(kernel);
    let loops = kernel.loops.values().filter_map(|figures| {
        Some(json!({ "first": positions.instruction(figures.first)?, "heading": assembly.loop_heading(figures) }))
    });
    json!({
        "wholes": {
            "total": kernel.traced_cycles,
            "exposed": kernel.main_pipe.as_ref().map(|pipe| pipe.span),
            "critical": kernel.critical_cycles,
        },
        "files": Value::from_iter(positions.lines.chunk_by(|a, b| a.0 == b.0).map(|lines| file(kernel, lines))),
        "loops": Value::from_iter(loops),
        "instructions": Value::from_iter(kernel.instructions.values().map(|each| instruction(&assembly, each, positions))),
    })
}

fn file(kernel: &KernelFigures, lines: &[(&str, u32)]) -> Value {
    let path = lines[0].0;
    let text = kernel.source_text.get(path);
    let line = |&(_, number): &(&str, u32)| json!([number, text.and_then(|text| text.get(&number))]);
    json!({ "path": printable(path), "has_text": text.is_some(), "lines": Value::from_iter(lines.iter().map(line)) })
}

/// Keys without a value are left out, since this is most of the page.
fn instruction(assembly: &Assembly, figures: &InstructionFigures, positions: &Positions) -> Value {
    let kernel = assembly.kernel;
    let mut value = json!({
        "address": format!("{:#x}", figures.location.elf_address),
        "text": assembly.text(figures),
        "lines": Value::from_iter(figures.source.iter().filter_map(|line| positions.line(line))),
        "depth": kernel.loops_around(figures).count(),
    });
    if let Some(label) = assembly.label(figures) {
        value["label"] = label.into();
    }
    if let Some(function) = figures.function.as_ref().filter(|_| figures.starts_function) {
        value["function"] = function.name.as_str().into();
    }
    if let Some(cause) = figures.time.main_cause() {
        let awaited = kernel.awaited_by(figures).into_iter().map(|(access, _)| access.location).take(1);
        let producer = figures.depends_on.iter().map(|operand| operand.producer);
        let related = awaited.chain(producer).chain(figures.branch_target);
        value["run"] = json!({
            "total": figures.time.cycles(),
            "exposed": figures.time.exposed(),
            "critical": figures.critical,
            "per": assembly.occasions(figures),
            "cause": cause.key(),
            "remark": assembly.remark(figures),
            "related": Value::from_iter(related.filter_map(|location| positions.instruction(location))),
        });
    }
    value
}
