//! The instructions, lines and barriers that cost most.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::super::phrases::{clipped, percent, three_shares};
use super::super::terminal::{WIDTH, row};
use crate::analysis::{InstructionFigures, KernelFigures, LineFigures};
use crate::{Cycles, Grouped, SourceLine};

const INSTRUCTIONS_SHOWN: usize = 4;
const LINES_SHOWN: usize = 3;
/// The three columns of shares take this much room.
const SHARES_WIDTH: usize = 29;
const TEXT_WIDTH: usize = 42;

pub(super) fn write(out: &mut impl Write, kernel: &KernelFigures) -> io::Result<()> {
    if !kernel.has_code() {
        return Ok(());
    }
    row(out, "Barriers", &widest_barrier(kernel).unwrap_or_default())?;
    writeln!(
        out,
        "\n  exposed    waves  critical  (shares of the pipe's time, of wave time, and of the critical path if it is known)"
    )?;
    for instruction in kernel.most_exposed_instructions().into_iter().take(INSTRUCTIONS_SHOWN) {
        let shares = shares(kernel, instruction.time.exposed(), instruction.time.cycles(), instruction.critical);
        write_clipped(out, &format!("{shares}{}", describe(kernel, instruction)))?;
    }
    let own_lines = by_exposure(kernel.costliest_kernel_lines());
    for line in own_lines.iter().take(LINES_SHOWN) {
        write_line(out, kernel, line, "")?;
    }
    // The kernel's own lines include what is inlined into them, so such a line is a part of one of those.
    let mut innermost = by_exposure(kernel.costliest_lines()).into_iter().take(LINES_SHOWN);
    match innermost.find(|line| own_lines.iter().all(|own| own.source != line.source)) {
        Some(line) => write_line(out, kernel, &line, " (inlined)"),
        None => Ok(()),
    }
}

fn by_exposure(mut lines: Vec<LineFigures>) -> Vec<LineFigures> {
    lines.sort_by_key(|line| Reverse(line.exposed));
    lines
}

fn write_line(out: &mut impl Write, kernel: &KernelFigures, line: &LineFigures, remark: &str) -> io::Result<()> {
    let shares = shares(kernel, line.exposed, line.cycles, line.critical);
    let text = kernel.text_of(&line.source).unwrap_or_default();
    write_clipped(out, &format!("{shares}{}{remark}  {text}", line.source.short()))
}

fn write_clipped(out: &mut impl Write, line: &str) -> io::Result<()> {
    writeln!(out, "{}", clipped(line.trim_end(), WIDTH))
}

fn shares(kernel: &KernelFigures, exposed: Cycles, cycles: Cycles, critical: Cycles) -> String {
    let [exposed, cycles, critical] = three_shares(kernel, exposed, cycles, critical);
    let text = format!("  {exposed:>7}  {cycles:>7}  {critical:>8}");
    format!("{text:<SHARES_WIDTH$} ")
}

fn describe(kernel: &KernelFigures, instruction: &InstructionFigures) -> String {
    let mut text = instruction.text.clone();
    if let Some((awaited, _)) = kernel.awaited_by(instruction).first() {
        text += &format!(", for {:#x}", awaited.location.elf_address);
    }
    let line = instruction.source.last().map(SourceLine::short).unwrap_or_default();
    format!("{:#06x}  {:<TEXT_WIDTH$}  {line}", instruction.location.elf_address, clipped(&text, TEXT_WIDTH))
}

fn widest_barrier(kernel: &KernelFigures) -> Option<String> {
    // One that is passed only once or twice can be wide and still cost nothing.
    let barrier = kernel.widest_barriers().into_iter().max_by_key(|barrier| barrier.spread)?;
    let (wave, times) = barrier.most_often_last()?;
    Some(format!(
        "at {:#x}, the last wave comes {} cycles after the first; that is wave {wave} in {:.0} % of {} meetings",
        barrier.location.elf_address,
        Grouped(barrier.mean_spread().0),
        percent(times, barrier.count()),
        Grouped(barrier.count())
    ))
}
