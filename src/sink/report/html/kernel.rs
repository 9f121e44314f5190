//! All that the page shows of one kernel.

use serde_json::{Value, json};

use super::super::phrases::{WHAT_A_CEILING_IS, ceiling};
use super::super::rows;
use super::code::{Positions, code};
use super::{ledgers, pictures};
use crate::analysis::{CaptureFigures, Finding, KernelFigures, Key, WaveCause};
use crate::{Grouped, printable};

pub(super) fn kernel(version: Option<&str>, capture: &CaptureFigures, kernel: &KernelFigures) -> Value {
    let positions = Positions::of(kernel);
    let mut facts = rows::launch(kernel);
    facts.extend(rows::limits(kernel));
    let causes = WaveCause::KEYS.iter().map(|cause| (cause.key(), cause.to_string()));
    json!({
        "name": kernel.name(),
        "full_name": kernel.full_name(),
        "version": version,
        "origin": format!("{} · {}", capture.target, capture.name),
        "cycles": kernel.dispatch_cycles.0.saturating_mul(kernel.dispatches.len() as u64),
        "capture": rows::capture(capture, kernel),
        "warnings": Value::from_iter(capture.summary.warnings.iter().map(|warning| printable(warning))),
        "about_findings": WHAT_A_CEILING_IS,
        "findings": Value::from_iter(kernel.findings.iter().map(|each| finding(each, &positions))),
        "ledgers": ledgers::ledgers(kernel),
        "facts": facts,
        "causes": Value::from_iter(causes),
        "code": (!kernel.instructions.is_empty()).then(|| code(kernel, &positions)),
        "pictures": pictures::pictures(kernel, &positions),
        "counters": counters(kernel),
    })
}

fn finding(finding: &Finding, positions: &Positions) -> Value {
    json!({
        "label": ceiling(finding),
        "title": finding.title,
        "evidence": finding.evidence.join(" "),
        "advice": finding.advice,
        "instructions": Value::from_iter(finding.addresses.iter().filter_map(|&location| positions.instruction(location))),
        "lines": Value::from_iter(finding.sources.iter().filter_map(|line| positions.line(line))),
    })
}

/// Each is a name, a value, and a remark.
fn counters(kernel: &KernelFigures) -> Vec<[String; 3]> {
    let counters = &kernel.counters;
    let mut all = Vec::new();
    for counter in &counters.streamed {
        let utilisation = counter.utilisation.map(|share| format!("{:.1} % of the CUs' busy time", 100.0 * share));
        all.push([counter.name.clone(), Grouped(counter.total).to_string(), utilisation.unwrap_or_default()]);
    }
    if let Some(matrix) = counters.matrix {
        let modelled = format!("the model gives {}", Grouped(matrix.modelled.0));
        all.push(["Matrix cycles on the traced CUs".into(), Grouped(matrix.measured.0).to_string(), modelled]);
    }
    for counter in &counters.derived {
        let value = |value: f64| format!("{value:.1} {}", counter.unit).trim_end().to_owned();
        all.push([counter.name.clone(), value(counter.mean), format!("the mean; at most {}", value(counter.max))]);
    }
    all
}
