//! `--fail-if`: judges conditions, and says which hold.

use crate::analysis::{Comparison, Condition, ConditionError, Figure, KernelComparison, Version};
use crate::cli::messages;
use crate::cli::outcome::Failure;
use crate::printable;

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

/// What became of all conditions, in sentences.
#[derive(Default)]
pub struct Gate {
    passed: Vec<String>,
    failed: Vec<String>,
    /// A condition that could be judged for no kernel must not look as if it had passed.
    unjudged: Vec<String>,
    warnings: Vec<String>,
}

/// What a user must be told of the conditions.
pub struct Judgement {
    /// A sentence for each condition and kernel for which it holds.
    pub failed: Vec<String>,
    /// What was not judged, or is in doubt.
    pub warnings: Vec<String>,
}

/// One condition for one kernel.
struct Verdict {
    subject: String,
    /// There is no answer if the kernel lacks the figure.
    holds: Option<bool>,
    values: String,
}

impl Gate {
    pub fn of_one(conditions: &[Condition], version: &Version) -> Self {
        let mut gate = Self::default();
        for condition in conditions {
            let figure = condition.figure();
            let verdicts = version.kernels.iter().map(|kernel| Verdict {
                subject: kernel.name.clone(),
                holds: condition.holds_for(kernel),
                values: format!("it is {}", figure.format(kernel.value(figure))),
            });
            gate.judge(condition, verdicts.collect());
        }
        gate
    }

    pub fn of_series(conditions: &[Condition], series: &[Comparison]) -> Self {
        let mut gate = Self::default();
        if conditions.is_empty() {
            return gate;
        }
        for comparison in series {
            let inputs = format!("{} and {}", comparison.before.name, comparison.after.name);
            for name in comparison.only_before.iter().chain(&comparison.only_after) {
                gate.warnings.push(format!("{name} is in only one of {inputs}, so it is not judged"));
            }
            let subject = |kernel: &KernelComparison| format!("{} in {inputs}", kernel.after.name);
            for kernel in &comparison.kernels {
                gate.warnings.extend(kernel.doubts.iter().map(|doubt| format!("{}: {doubt}", subject(kernel))));
            }
            for condition in conditions {
                let verdicts = comparison.kernels.iter().map(|kernel| Verdict {
                    subject: subject(kernel),
                    holds: condition.holds_across(kernel),
                    values: values(condition, kernel),
                });
                gate.judge(condition, verdicts.collect());
            }
        }
        gate
    }

    fn judge(&mut self, condition: &Condition, verdicts: Vec<Verdict>) {
        if verdicts.iter().all(|verdict| verdict.holds.is_none()) {
            let key = condition.figure().key();
            return self
                .unjudged
                .push(format!("'{condition}' cannot be judged: no kernel has {key} in a form that compares"));
        }
        for Verdict { subject, holds, values } in verdicts {
            match holds {
                Some(true) => self.failed.push(format!("'{condition}' holds for {subject}: {values}")),
                Some(false) => self.passed.push(format!("'{condition}' does not hold for {subject}: {values}")),
                None => self.warnings.push(format!("'{condition}' cannot be judged for {subject}")),
            }
        }
    }

    /// All verdicts as a block of code, in which no text means anything to Markdown.
    pub fn as_markdown(&self) -> String {
        let kinds = [("FAILED", &self.failed), ("UNKNOWN", &self.unjudged), ("passed", &self.passed)];
        let lines = kinds
            .into_iter()
            .flat_map(|(kind, lines)| lines.iter().map(move |line| format!("{kind}: {}\n", printable(line))));
        let lines: String = lines.collect();
        if lines.is_empty() { lines } else { format!("```text\n{lines}```\n\n") }
    }

    /// Gives an error if no condition holds and one could not be judged.
    pub fn judgement(mut self) -> (Judgement, Option<Failure>) {
        let error = if self.failed.is_empty() { self.unjudged.pop() } else { None };
        self.warnings.extend(self.unjudged);
        (Judgement { failed: self.failed, warnings: self.warnings }, error.map(Failure::BadInput))
    }

    /// Tells the user, and gives whether any condition holds.
    pub fn conclude(self) -> Result<bool, Failure> {
        let (Judgement { failed, warnings }, error) = self.judgement();
        for warning in &warnings {
            messages::warn(warning);
        }
        for failure in &failed {
            messages::say(&format!("failed: {failure}"));
        }
        error.map_or(Ok(!failed.is_empty()), Err)
    }
}

fn values(condition: &Condition, kernel: &KernelComparison) -> String {
    let figure = condition.figure();
    let Some(change) = kernel.change(figure).filter(|_| condition.is_on_change()) else {
        return format!("it is {}", figure.format(kernel.after.value(figure)));
    };
    let mut text = format!("{} to {}", figure.format(change.before), figure.format(change.after));
    if let Some(ratio) = change.ratio() {
        text += &format!(" ({:+.1} %)", 100.0 * ratio);
    }
    if change.is_noise {
        text += ", which is within the spread between workgroups";
    }
    text
}
