//! A kernel's assembly or its source, with the cycles beside each line.

mod by_instruction;
mod by_source;
mod columns;
mod totals;

use std::io::{self, Write};

use self::columns::Paint;
use super::assembly::Assembly;
use super::{rows, terminal};
use crate::analysis::{CaptureFigures, KernelFigures};

/// What [`Report::write_annotated`](crate::Report::write_annotated) shows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnnotateOptions {
    /// Lists the source lines, and not the instructions.
    pub by_source: bool,
    /// Keeps only the loop with this [number](crate::analysis::LoopFigures::number), and the kernels that have one.
    pub only_loop: Option<usize>,
    /// Colours the costly lines for a terminal.
    pub colour: bool,
}

pub(super) fn write(out: &mut impl Write, capture: &CaptureFigures, options: &AnnotateOptions) -> io::Result<()> {
    for kernel in &capture.kernels {
        let only_loop = options.only_loop.and_then(|number| kernel.loop_numbered(number));
        if options.only_loop.is_some() && only_loop.is_none() {
            continue;
        }
        writeln!(out, "{}", rows::heading(capture, kernel))?;
        terminal::rows(out, &rows::capture(capture, kernel))?;
        if let Some(lack) = lack(kernel, options) {
            terminal::row(out, "Not shown", lack)?;
            writeln!(out)?;
            continue;
        }

        let assembly = Assembly::of(kernel);
        let paint = Paint::new(options.colour);
        if options.by_source {
            by_source::write(out, &assembly, only_loop, paint)?;
        } else {
            by_instruction::write(out, &assembly, only_loop, paint)?;
        }
        if only_loop.is_none() {
            totals::write(out, &assembly, paint)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn lack(kernel: &KernelFigures, options: &AnnotateOptions) -> Option<&'static str> {
    if kernel.executed().next().is_none() {
        Some("None of its instructions is known.")
    } else if options.by_source && kernel.executed().all(|instruction| instruction.source.is_empty()) {
        Some("Its code has no source lines. Build it with debug information, or list its instructions instead.")
    } else {
        None
    }
}
