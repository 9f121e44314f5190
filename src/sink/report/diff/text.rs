//! What edits changed, for a terminal.

use std::io::{self, Write};

use super::super::terminal;
use super::story::{heading, story, title, unpaired};
use super::tables::{TableRow, tables};
use crate::analysis::{Comparison, KernelComparison};

pub fn write(out: &mut impl Write, series: &[Comparison]) -> io::Result<()> {
    for comparison in series {
        if series.len() > 1 {
            writeln!(out, "== {}\n", title(comparison))?;
        }
        for kernel in &comparison.kernels {
            write_kernel(out, comparison, kernel)?;
        }
        for line in unpaired(comparison) {
            writeln!(out, "{line}")?;
        }
    }
    Ok(())
}

fn write_kernel(out: &mut impl Write, comparison: &Comparison, kernel: &KernelComparison) -> io::Result<()> {
    writeln!(out, "{}", heading(comparison, kernel))?;
    terminal::rows(out, &story(kernel))?;
    writeln!(out, "\n{:50} {:>10} {:>10} {:>12}", "", "before", "after", "change")?;
    for table in tables(kernel, None) {
        writeln!(out, "  {}", table.title)?;
        for TableRow { name, before, after, change, is_noise, .. } in table.rows {
            let noise = if is_noise { "noise" } else { "" };
            writeln!(out, "{}", format!("    {name:<46} {before:>10} {after:>10} {change:>12}  {noise}").trim_end())?;
        }
    }
    writeln!(out)
}
