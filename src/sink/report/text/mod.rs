//! The report for a terminal: one screen for each kernel, with the findings first and then the ledgers behind them.

mod code;
mod findings;

use std::io::{self, Write};

use super::{rows, terminal};
use crate::analysis::CaptureFigures;

pub(super) fn write(out: &mut impl Write, capture: &CaptureFigures) -> io::Result<()> {
    if capture.kernels.is_empty() {
        writeln!(out, "{}\n", rows::without_waves(capture))?;
    }
    for kernel in &capture.kernels {
        writeln!(out, "{}", rows::heading(capture, kernel))?;
        terminal::rows(out, &rows::capture(capture, kernel))?;
        findings::write(out, kernel)?;
        for section in [rows::launch, rows::ledgers, rows::limits, rows::counters] {
            terminal::rows(out, &section(kernel))?;
        }
        code::write(out, kernel)?;
        writeln!(out)?;
    }
    Ok(())
}
