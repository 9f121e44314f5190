//! `--fail-if`: judges conditions, and says which hold.

use sqtt2perfetto::analysis::{Comparison, Condition, ConditionError, Figure, KernelComparison, Unit, Version};
use sqtt2perfetto::{Grouped, printable};

use crate::messages;
use crate::outcome::Failure;

const WIDTH: usize = 100;

/// The parser of the option's value.
pub fn condition(text: &str) -> Result<Condition, String> {
    text.parse().map_err(|error: ConditionError| match error {
        ConditionError::UnknownFigure(_) => {
            format!("{}. These are known:\n{}", printable(&error.to_string()), known_figures())
        }
        _ => printable(&error.to_string()),
    })
}

fn known_figures() -> String {
    let keys: Vec<_> = Figure::common().iter().map(Figure::key).collect();
    let family = |key: &str| key.split_once('.').map(|(family, _)| family.to_owned());
    let mut groups: Vec<_> = keys.chunk_by(|a, b| family(a) == family(b)).map(|group| group.join(", ")).collect();
    groups.insert(1, "loop.N.trips, loop.N.cycles, loop.N.p95, line.FILE:N, mnemonic.NAME".into());
    let layout = textwrap::Options::new(WIDTH).initial_indent("  ").subsequent_indent("      ");
    groups.iter().map(|group| textwrap::fill(group, &layout)).collect::<Vec<_>>().join("\n")
}

/// Whether any condition holds for any kernel.
pub fn holds_for(conditions: &[Condition], version: &Version) -> Result<bool, Failure> {
    let verdicts = |condition: &Condition| {
        let kernels = version.kernels.iter().map(|kernel| Verdict {
            subject: kernel.name.clone(),
            holds: condition.holds_for(kernel),
            values: kernel.value(condition.figure()).map(|value| amount(value, condition)).unwrap_or_default(),
        });
        vec![kernels.collect()]
    };
    judge(conditions, verdicts)
}

/// Whether any condition holds for any pair of kernels in any comparison.
pub fn holds_across(conditions: &[Condition], series: &[Comparison]) -> Result<bool, Failure> {
    for comparison in series.iter().filter(|_| !conditions.is_empty()) {
        for name in comparison.only_before.iter().chain(&comparison.only_after) {
            messages::warn(&format!("{name} is in only one of {}, so it is not judged", both(comparison)));
        }
    }
    let verdicts = |condition: &Condition| {
        let of_comparison = |comparison: &Comparison| {
            let kernels = comparison.kernels.iter().map(|kernel| Verdict {
                subject: format!("{} in {}", kernel.after.name, both(comparison)),
                holds: condition.holds_across(kernel),
                values: change(condition, kernel),
            });
            kernels.collect()
        };
        series.iter().map(of_comparison).collect()
    };
    judge(conditions, verdicts)
}

fn both(comparison: &Comparison) -> String {
    format!("{} and {}", comparison.before.name, comparison.after.name)
}

struct Verdict {
    subject: String,
    /// There is no answer if the kernel lacks the figure.
    holds: Option<bool>,
    values: String,
}

/// A gate that could judge nothing in a run must not look as if it had passed.
fn judge(conditions: &[Condition], verdicts: impl Fn(&Condition) -> Vec<Vec<Verdict>>) -> Result<bool, Failure> {
    let mut any_holds = false;
    let mut unjudged = None;
    for condition in conditions {
        for kernels in verdicts(condition) {
            if kernels.iter().all(|verdict| verdict.holds.is_none()) {
                unjudged = Some(condition);
                continue;
            }
            for Verdict { subject, holds, values } in kernels {
                match holds {
                    Some(true) => messages::say(&format!("failed: '{condition}' holds for {subject}: {values}")),
                    Some(false) => {}
                    None => {
                        messages::warn(&format!("'{condition}' is not judged for {subject}, which lacks the figure"))
                    }
                }
                any_holds |= holds == Some(true);
            }
        }
    }
    let Some(condition) = unjudged else { return Ok(any_holds) };
    let message =
        format!("'{condition}' cannot be judged, because no kernel has {} in all inputs", condition.figure().key());
    if any_holds {
        messages::warn(&message);
        return Ok(true);
    }
    Err(Failure::Failed(message))
}

fn change(condition: &Condition, kernel: &KernelComparison) -> String {
    let Some((before, after)) = condition.values(kernel) else {
        return kernel.after.value(condition.figure()).map(|value| amount(value, condition)).unwrap_or_default();
    };
    let mut text = format!("{} to {}", amount(before, condition), amount(after, condition));
    if before != 0.0 {
        text += &format!(" ({:+.1} %)", 100.0 * (after - before) / before);
    }
    if kernel.change(condition.figure()).is_some_and(|change| change.is_noise) {
        text += ", which is within the spread between workgroups";
    }
    text
}

fn amount(value: f64, condition: &Condition) -> String {
    match condition.figure().unit() {
        Unit::Percent => format!("{value:.1} %"),
        _ if value < 100.0 && value.fract() != 0.0 => format!("{value:.2}"),
        _ => Grouped(value.round() as u64).to_string(),
    }
}
