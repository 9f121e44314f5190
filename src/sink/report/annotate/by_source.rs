//! The source files, with the cycles of each line's instructions.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::super::assembly::Assembly;
use super::super::terminal;
use super::columns::{self, CAUSE_WIDTH, FAINT, HEADING, Paint, Time};
use crate::analysis::{CyclesBy, InstructionFigures, KernelFigures, LoopFigures, WaveCause};
use crate::{Cycles, SourceLine, printable};

const NUMBER_WIDTH: usize = 8;
/// This many lines are shown on either side of one that has cycles.
const CONTEXT: u32 = 2;

/// The instructions of each line of each file.
type Files<'a> = BTreeMap<&'a str, BTreeMap<u32, Vec<&'a InstructionFigures>>>;

struct Printer<'a, W> {
    out: W,
    kernel: &'a KernelFigures,
    paint: Paint,
    occasions: u64,
    peak: Time,
}

pub(super) fn write(
    out: &mut impl Write,
    assembly: &Assembly,
    only_loop: Option<&LoopFigures>,
    paint: Paint,
) -> io::Result<()> {
    let kernel = assembly.kernel;
    let is_shown = |instruction: &&InstructionFigures| {
        only_loop.is_none_or(|only| kernel.loops_around(instruction).any(|around| around.head == only.head))
    };
    let shown: Vec<_> = kernel.executed().filter(is_shown).collect();
    let own = by_line(&shown, InstructionFigures::kernel_line);
    let inlined = by_line(&shown, |instruction| match &instruction.source[..] {
        [innermost, _, ..] if innermost.line > 0 => Some(innermost),
        _ => None,
    });

    let (occasions, occasion) = match only_loop {
        Some(figures) => (assembly.passes(figures), format!("one pass of {}", assembly.loop_heading(figures))),
        None => (kernel.traced_waves, "its life".into()),
    };
    terminal::row(out, "Columns", &format!("Cycles of one wave, for {occasion}."))?;
    let peak = Time::peak(own.values().flat_map(BTreeMap::values).map(|line| time_of(line)));
    let mut printer = Printer { out, kernel, paint, occasions, peak };
    printer.files(&own, "")?;
    let lineless: Vec<_> = shown.iter().copied().filter(|instruction| instruction.kernel_line().is_none()).collect();
    printer.sum("without a source line", time_of(&lineless))?;
    printer.sum("all instructions", time_of(&shown))?;
    printer.files(&inlined, ", inlined into the lines above")
}

fn by_line<'a>(
    instructions: &[&'a InstructionFigures],
    line_of: fn(&InstructionFigures) -> Option<&SourceLine>,
) -> Files<'a> {
    let mut files = Files::new();
    for &instruction in instructions {
        if let Some(line) = line_of(instruction) {
            files.entry(&line.file).or_default().entry(line.line).or_default().push(instruction);
        }
    }
    files
}

fn time_of(instructions: &[&InstructionFigures]) -> Time {
    instructions.iter().map(|instruction| Time::of(&instruction.time)).sum()
}

fn main_cause(instructions: &[&InstructionFigures]) -> String {
    let mut causes = CyclesBy::<WaveCause>::default();
    for part in instructions.iter().flat_map(|instruction| instruction.time.parts()) {
        causes[part.cause] += part.cycles;
    }
    causes.largest_first().first().map(|(cause, _)| cause.key()).unwrap_or_default()
}

impl<W: Write> Printer<'_, W> {
    fn files(&mut self, files: &Files, remark: &str) -> io::Result<()> {
        for (path, lines) in files {
            let headings = format!("{:>NUMBER_WIDTH$}{}  {:CAUSE_WIDTH$}", "line", columns::headings(), "main cause");
            writeln!(self.out, "\n{}", self.paint.styled(HEADING, format!("{headings}  {}{remark}", printable(path))))?;
            self.lines(path, lines)?;
        }
        Ok(())
    }

    fn lines(&mut self, path: &str, costs: &BTreeMap<u32, Vec<&InstructionFigures>>) -> io::Result<()> {
        let is_near = |line: u32| costs.range(line.saturating_sub(CONTEXT)..=line.saturating_add(CONTEXT)).count() > 0;
        let mut lines: BTreeMap<u32, &str> = costs.keys().map(|&number| (number, "")).collect();
        let text = self.kernel.source_text.get(path).into_iter().flatten();
        lines.extend(text.filter(|&(&number, _)| is_near(number)).map(|(&number, text)| (number, text.as_str())));
        let has_text = self.kernel.source_text.contains_key(path);

        let mut previous: Option<u32> = None;
        for (number, text) in lines {
            if has_text && previous.is_some_and(|previous| previous + 1 < number) {
                writeln!(self.out, "{:>NUMBER_WIDTH$}", "…")?;
            }
            previous = Some(number);
            let row = match costs.get(&number) {
                Some(instructions) => {
                    let cycles = self.paint.columns(time_of(instructions), self.occasions, self.peak);
                    format!("{cycles}  {:CAUSE_WIDTH$}  {text}", main_cause(instructions))
                }
                None => format!("{}  {:CAUSE_WIDTH$}  {}", columns::blank(), "", self.paint.styled(FAINT, text)),
            };
            writeln!(self.out, "{number:NUMBER_WIDTH$}{}", row.trim_end())?;
        }
        Ok(())
    }

    fn sum(&mut self, label: &str, time: Time) -> io::Result<()> {
        if time.cycles == Cycles(0) {
            return Ok(());
        }
        let row = format!("{:NUMBER_WIDTH$}{}  {label}", "", columns::plain(time, self.occasions));
        writeln!(self.out, "{}", self.paint.styled(HEADING, row))
    }
}
