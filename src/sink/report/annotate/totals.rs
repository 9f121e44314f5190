//! The sums that lead from an annotated listing to the ledger of wave time.

use std::io::{self, Write};

use super::super::assembly::Assembly;
use super::super::phrases::one_decimal;
use super::columns::{self, HEADING, Paint, Time};
use crate::Cycles;
use crate::analysis::{KernelFigures, LoopFigures, WaveCause};

const LABEL_WIDTH: usize = 30;

/// The time of the instructions whose innermost loop this is, or of those that are in none.
pub(super) fn own_time(kernel: &KernelFigures, of_loop: Option<&LoopFigures>) -> Time {
    let head = of_loop.map(|figures| figures.head);
    let own = kernel.executed().filter(|each| kernel.loops_around(each).next().map(|figures| figures.head) == head);
    own.map(|instruction| Time::of(&instruction.time)).sum()
}

pub(super) fn write(out: &mut impl Write, assembly: &Assembly, paint: Paint) -> io::Result<()> {
    let kernel = assembly.kernel;
    let Some(pipe) = &kernel.main_pipe else { return Ok(()) };
    let waves = kernel.traced_waves.max(1);
    let start_up = Time { cycles: kernel.wave_time[WaveCause::StartUp], exposed: pipe.idle[WaveCause::StartUp] };
    let mut parts = vec![("start-up".to_owned(), start_up), ("outside loops".to_owned(), own_time(kernel, None))];
    for figures in kernel.loops.values() {
        let passes = one_decimal(assembly.passes(figures) as f64 / waves as f64);
        parts.push((format!("loop {}, {passes} passes", figures.number), own_time(kernel, Some(figures))));
    }
    let unknown = Time { cycles: kernel.cycles_without_address(), exposed: pipe.without_address };
    parts.push(("without an address".into(), unknown));

    writeln!(out, "\n{}", paint.styled(HEADING, format!("{:LABEL_WIDTH$}{}", "The mean wave", columns::headings())))?;
    for (label, time) in parts.into_iter().filter(|(_, time)| time.cycles > Cycles(0)) {
        writeln!(out, "{label:LABEL_WIDTH$}{}", columns::plain(time, waves))?;
    }
    let life = Time { cycles: kernel.traced_cycles, exposed: pipe.idle.total() };
    writeln!(out, "{}", paint.styled(HEADING, format!("{:LABEL_WIDTH$}{}", "its life", columns::plain(life, waves))))?;
    writeln!(out, "Exposed cycles are those for which it leaves the {} unit idle (modelled).", pipe.pipe.name())
}
