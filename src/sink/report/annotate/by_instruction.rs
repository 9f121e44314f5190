//! The instructions in program order, with brackets around loops and the source between them.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::super::assembly::Assembly;
use super::super::terminal;
use super::columns::{self, CAUSE_WIDTH, FAINT, HEADING, Paint, SOURCE, Time};
use super::totals::own_time;
use crate::SourceLine;
use crate::analysis::{InstructionFigures, LoopFigures};

const ADDRESS_WIDTH: usize = 8;
/// Remarks line up after instructions of up to this length.
const TEXT_WIDTH: usize = 28;

struct Printer<'a, W> {
    out: W,
    assembly: &'a Assembly<'a>,
    paint: Paint,
    peak: Time,
    /// The loops whose brackets are open, outermost first.
    open: Vec<&'a LoopFigures>,
    /// The room for the brackets.
    depth: usize,
    quoted: Option<&'a SourceLine>,
}

pub(super) fn write(
    out: &mut impl Write,
    assembly: &Assembly,
    only_loop: Option<&LoopFigures>,
    paint: Paint,
) -> io::Result<()> {
    let kernel = assembly.kernel;
    let is_shown = |location| only_loop.is_none_or(|only| (only.first..=only.last).contains(&location));
    let shown = || kernel.instructions.values().filter(|instruction| is_shown(instruction.location));
    let mut loops: Vec<_> = kernel.loops.values().filter(|each| is_shown(each.first) && is_shown(each.last)).collect();
    loops.sort_by_key(|figures| (figures.first, Reverse(figures.last)));
    let depths = loops.iter().map(|figures| figures.depth);
    let depth = depths.clone().max().zip(depths.min()).map_or(0, |(deepest, outermost)| deepest - outermost + 1);

    terminal::row(out, "Columns", "Cycles of one wave: in a loop for one pass, and elsewhere for its life.")?;
    let peak = Time::peak(shown().map(|instruction| Time::of(&instruction.time)));
    let mut printer = Printer { out, assembly, paint, peak, open: Vec::new(), depth, quoted: None };
    printer.headings()?;
    let mut loops = loops.into_iter().peekable();
    // This only pads the end of the code.
    for instruction in shown().filter(|instruction| instruction.mnemonic != "s_code_end") {
        printer.function(instruction)?;
        while let Some(figures) = loops.next_if(|figures| figures.first <= instruction.location) {
            printer.open_loop(figures)?;
        }
        printer.instruction(instruction)?;
        while let Some(position) = printer.open.iter().rposition(|figures| figures.last <= instruction.location) {
            printer.close_loop(position)?;
        }
    }
    Ok(())
}

impl<'a, W: Write> Printer<'a, W> {
    fn headings(&mut self) -> io::Result<()> {
        let text = format!(
            "{:>ADDRESS_WIDTH$}{}  {:<CAUSE_WIDTH$}  instruction",
            "address",
            columns::headings(),
            "main cause"
        );
        writeln!(self.out, "\n{:depth$}{}", "", self.paint.styled(HEADING, text), depth = self.depth)
    }

    fn function(&mut self, instruction: &InstructionFigures) -> io::Result<()> {
        match instruction.function.as_ref().filter(|_| instruction.starts_function) {
            Some(function) => writeln!(self.out, "{}", self.paint.styled(HEADING, format!("{}:", function.name))),
            None => Ok(()),
        }
    }

    fn open_loop(&mut self, figures: &'a LoopFigures) -> io::Result<()> {
        let heading = self.paint.styled(HEADING, self.assembly.loop_heading(figures));
        writeln!(self.out, "{}┌ {heading}", "│".repeat(self.open.len()))?;
        self.open.push(figures);
        self.quoted = None;
        Ok(())
    }

    fn close_loop(&mut self, position: usize) -> io::Result<()> {
        let figures = self.open.remove(position);
        let kernel = self.assembly.kernel;
        let sums = columns::plain(own_time(kernel, Some(figures)), self.assembly.passes(figures));
        let has_inner_loops = kernel.loops.values().any(|inner| inner.parent == Some(figures.head));
        let remark = if has_inner_loops { ", without its inner loops" } else { "" };
        let text = format!("{:ADDRESS_WIDTH$}{sums}  the mean pass of loop {}{remark}", "", figures.number);
        let brackets = format!("{}└", "│".repeat(position));
        writeln!(self.out, "{brackets:depth$}{}", self.paint.styled(HEADING, text), depth = self.depth)
    }

    fn instruction(&mut self, instruction: &'a InstructionFigures) -> io::Result<()> {
        let brackets = self.brackets(instruction);
        let margin = format!("{brackets}{:ADDRESS_WIDTH$}{}", "", columns::blank());
        if let Some(label) = self.assembly.label(instruction) {
            writeln!(self.out, "{margin}{:width$}{label}:", "", width = CAUSE_WIDTH + 2)?;
        }
        if let Some(line) = instruction.kernel_line()
            && self.quoted.is_none_or(|quoted| (&quoted.file, quoted.line) != (&line.file, line.line))
        {
            self.quoted = Some(line);
            let quote = format!("{}  {}", line.short(), self.assembly.kernel.text_of(line).unwrap_or_default());
            writeln!(self.out, "{margin}  {}", self.paint.styled(SOURCE, quote.trim_end()))?;
        }

        let address = format!("{brackets}{:>#ADDRESS_WIDTH$x}", instruction.location.elf_address);
        let text = self.assembly.text(instruction);
        let Some(cause) = instruction.time.main_cause() else {
            let text = self.paint.styled(FAINT, text);
            return writeln!(self.out, "{address}{}  {:CAUSE_WIDTH$}  {text}", columns::blank(), "");
        };
        let cycles = self.paint.columns(Time::of(&instruction.time), self.assembly.occasions(instruction), self.peak);
        let text = match self.assembly.remark(instruction) {
            remark if remark.is_empty() => text,
            remark => format!("{text:TEXT_WIDTH$}  {}", self.paint.styled(FAINT, format!("; {remark}"))),
        };
        writeln!(self.out, "{address}{cycles}  {:CAUSE_WIDTH$}  {text}", cause.key())
    }

    /// A compiler can put code that is no part of a loop between that loop's blocks. The bracket has a gap there.
    fn brackets(&self, instruction: &InstructionFigures) -> String {
        let is_in = |figures: &LoopFigures| {
            self.assembly.kernel.loops_around(instruction).any(|around| around.head == figures.head)
        };
        let bars = self.open.iter().map(|figures| if !instruction.has_run() || is_in(figures) { '│' } else { ' ' });
        format!("{:depth$}", bars.collect::<String>(), depth = self.depth)
    }
}
