//! The findings, with which the text report opens.

use std::io::{self, Write};

use super::super::phrases::{WHAT_A_CEILING_IS, ceiling, evidence};
use super::super::terminal::row;
use crate::analysis::{Finding, FindingId, KernelFigures};

/// This many are given with their evidence and advice.
const IN_FULL: usize = 3;

pub(super) fn write(out: &mut impl Write, kernel: &KernelFigures) -> io::Result<()> {
    if kernel.findings.is_empty() {
        return row(out, "Findings", "none");
    }
    writeln!(out, "\n  What to change. {WHAT_A_CEILING_IS}")?;
    let (first, others) = kernel.findings.split_at(IN_FULL.min(kernel.findings.len()));
    for (number, finding) in (1..).zip(first) {
        let label = format!("{number}. {}", ceiling(finding));
        row(out, &label, &format!("{}.", finding.title))?;
        row(out, "", &evidence(finding))?;
        row(out, "   Try", &finding.advice)?;
    }

    // These come last only because nothing bounds their gain.
    let (unbounded, smaller): (Vec<_>, Vec<_>) = others.iter().partition(|finding| finding.ceiling.is_none());
    for finding in unbounded {
        row(out, "Also", &format!("{}.", finding.title))?;
        if finding.id == FindingId::SmallGrid {
            row(out, "   Try", &finding.advice)?;
        }
    }
    let in_short = |finding: &Finding| format!("{} {}", FindingId::name_of(finding.id.key()), ceiling(finding));
    row(out, "Smaller", &smaller.into_iter().map(in_short).collect::<Vec<_>>().join(", "))?;
    writeln!(out)
}
