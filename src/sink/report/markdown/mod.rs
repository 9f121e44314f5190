//! The report and its diff as GitHub's Markdown, for a pull request or a coding agent.

mod escape;

use std::cmp::Reverse;
use std::io::{self, Write};

use self::escape::{code, prose, table_row};
use super::assembly::Assembly;
use super::diff::{self, Table};
use super::phrases::{WHAT_A_CEILING_IS, ceiling, evidence, three_shares};
use super::rows::{self, Row};
use crate::analysis::{CaptureFigures, Comparison, KernelFigures};

/// This many instructions and lines are listed, unless the caller says otherwise.
const USUAL_ROWS: usize = 5;

pub(super) fn write_report(out: &mut impl Write, capture: &CaptureFigures, top: Option<usize>) -> io::Result<()> {
    if capture.kernels.is_empty() {
        writeln!(out, "{}\n", prose(&rows::without_waves(capture)))?;
    }
    for kernel in &capture.kernels {
        writeln!(out, "## {}\n", prose(&rows::heading(capture, kernel)))?;
        write_rows(out, &rows::capture(capture, kernel))?;
        write_findings(out, kernel, top)?;
        writeln!(out, "### Where the time goes\n")?;
        write_rows(
            out,
            &[rows::launch, rows::ledgers, rows::limits, rows::counters]
                .into_iter()
                .flat_map(|of| of(kernel))
                .collect::<Vec<_>>(),
        )?;
        if kernel.has_code() {
            write_code(out, kernel, top.unwrap_or(USUAL_ROWS))?;
        }
    }
    Ok(())
}

fn write_rows(out: &mut impl Write, rows: &[Row]) -> io::Result<()> {
    for Row { label, text } in rows {
        writeln!(out, "- **{label}:** {}", prose(text))?;
    }
    writeln!(out)
}

fn write_findings(out: &mut impl Write, kernel: &KernelFigures, top: Option<usize>) -> io::Result<()> {
    writeln!(out, "### What to change\n")?;
    if kernel.findings.is_empty() {
        return writeln!(out, "There are no findings.\n");
    }
    writeln!(out, "{WHAT_A_CEILING_IS}\n")?;
    for (number, finding) in (1..).zip(&kernel.findings).take(top.unwrap_or(usize::MAX)) {
        let marker = format!("{number}.");
        let ceiling = ceiling(finding);
        let lead = if ceiling.is_empty() { ceiling } else { format!("**{ceiling}:** ") };
        writeln!(out, "{marker} {lead}{}.", prose(&finding.title))?;
        let indent = " ".repeat(marker.len() + 1);
        writeln!(out, "{indent}- {}\n{indent}- Try: {}", prose(&evidence(finding)), prose(&finding.advice))?;
    }
    writeln!(out)
}

fn write_code(out: &mut impl Write, kernel: &KernelFigures, most: usize) -> io::Result<()> {
    let assembly = Assembly::of(kernel);
    writeln!(
        out,
        "### Most exposed code\n\nThese are shares of the pipe's time, of wave time and of the critical path.\n"
    )?;
    writeln!(out, "| exposed | waves | critical | where | what | |\n|--:|--:|--:|---|---|---|")?;
    for each in kernel.most_exposed_instructions().into_iter().take(most) {
        let shares = three_shares(kernel, each.time.exposed(), each.time.cycles(), each.critical);
        let line = each.kernel_line().map(|line| line.short()).unwrap_or_default();
        let place = format!("{:#x} {}", each.location.elf_address, code(&line));
        let cells = [place, code(&assembly.text(each)), prose(&assembly.remark(each))];
        writeln!(out, "{}", table_row(&[shares, cells].concat()))?;
    }
    let mut lines = kernel.costliest_kernel_lines();
    lines.sort_by_key(|line| Reverse(line.exposed));
    for line in lines.into_iter().take(most) {
        let shares = three_shares(kernel, line.exposed, line.cycles, line.critical);
        let cells = [code(&line.source.short()), code(kernel.text_of(&line.source).unwrap_or_default()), String::new()];
        writeln!(out, "{}", table_row(&[shares, cells].concat()))?;
    }
    writeln!(out)
}

pub(super) fn write_diff(out: &mut impl Write, comparison: &Comparison, top: Option<usize>) -> io::Result<()> {
    writeln!(out, "## {}\n", prose(&diff::title(comparison)))?;
    for kernel in &comparison.kernels {
        writeln!(out, "### {}\n", prose(&diff::heading(comparison, kernel)))?;
        write_rows(out, &diff::story(kernel))?;
        writeln!(out, "| | before | after | change |\n|---|--:|--:|--:|")?;
        for Table { title, rows } in diff::tables(kernel, top) {
            writeln!(out, "| **{title}** | | | |")?;
            for row in rows {
                let change = if row.is_noise { format!("{} (noise)", row.change) } else { row.change };
                writeln!(out, "{}", table_row(&[prose(&row.name), row.before, row.after, change]))?;
            }
        }
        writeln!(out)?;
    }
    for line in diff::unpaired(comparison) {
        writeln!(out, "{}\n", prose(&line))?;
    }
    Ok(())
}
