//! A threshold on a figure or on its change, such as `dispatch_cycles>+3%`.

use std::fmt;
use std::str::FromStr;

use super::changes::KernelComparison;
use super::figure::Figure;
use super::section::Unit;
use super::version::KernelVersion;

/// A figure's [key](Figure::key), one of `>`, `>=`, `<` and `<=`, and a number. It displays as it was written.
///
/// A number with a sign bounds the change: `+3%` relative to the earlier value, and `+3` in the figure's own unit. One
/// without a sign bounds the value itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    text: String,
    figure: Figure,
    relation: Relation,
    subject: Subject,
    threshold: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Relation {
    Above,
    AtLeast,
    Below,
    AtMost,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Subject {
    Value,
    Difference,
    PercentChange,
}

/// Why some text is no [`Condition`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConditionError {
    /// It has neither `>` nor `<`.
    #[error("it needs a figure, > or <, and a number, as in 'dispatch_cycles>+3%'; a shell needs those quotes")]
    NoRelation,
    /// No figure has this key.
    #[error("there is no figure '{0}'")]
    UnknownFigure(String),
    /// This stands where the number should.
    #[error("'{0}' is no number such as 4000, +100 or +3%")]
    NoNumber(String),
    /// A percentage without a sign follows a figure that is none.
    #[error("a relative change needs its sign, as in +3% or -3%")]
    NoSign,
}

impl FromStr for Condition {
    type Err = ConditionError;

    fn from_str(text: &str) -> Result<Self, ConditionError> {
        let relations =
            [(">=", Relation::AtLeast), ("<=", Relation::AtMost), (">", Relation::Above), ("<", Relation::Below)];
        let split = relations.into_iter().find_map(|(mark, relation)| Some((text.split_once(mark)?, relation)));
        let ((key, bound), relation) = split.ok_or(ConditionError::NoRelation)?;
        let (key, bound) = (key.trim(), bound.trim());
        let figure = Figure::with_key(key).ok_or_else(|| ConditionError::UnknownFigure(key.into()))?;

        let number = bound.strip_suffix('%').unwrap_or(bound).trim_end().parse().ok();
        let threshold = number.filter(|number: &f64| number.is_finite());
        let threshold = threshold.ok_or_else(|| ConditionError::NoNumber(bound.into()))?;
        let subject = match (bound.starts_with(['+', '-']), bound.ends_with('%')) {
            (true, true) => Subject::PercentChange,
            (true, false) => Subject::Difference,
            (false, true) if figure.unit() != Unit::Percent => return Err(ConditionError::NoSign),
            (false, _) => Subject::Value,
        };
        Ok(Self { text: text.trim().into(), figure, relation, subject, threshold })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Condition {
    /// The figure that it is about.
    pub fn figure(&self) -> &Figure {
        &self.figure
    }

    /// Whether it bounds a change, and so needs two runs.
    pub fn is_on_change(&self) -> bool {
        self.subject != Subject::Value
    }

    /// Whether it holds for one kernel. There is no answer if that lacks the figure, or if this bounds a change.
    pub fn holds_for(&self, kernel: &KernelVersion) -> Option<bool> {
        Some(self.is_met_by(kernel.value(&self.figure).filter(|_| !self.is_on_change())?))
    }

    /// Whether it holds for a change, or else for the later value. There is no answer if a figure is lacking.
    pub fn holds_across(&self, kernel: &KernelComparison) -> Option<bool> {
        if !self.is_on_change() {
            return self.holds_for(kernel.after);
        }
        let (before, after) = self.values(kernel).filter(|_| !kernel.are_unrelated)?;
        Some(self.is_met_by(match self.subject {
            Subject::Value | Subject::Difference => after - before,
            Subject::PercentChange if after == before => 0.0,
            // Any growth from 0 is an infinite one.
            Subject::PercentChange => 100.0 * (after - before) / before,
        }))
    }

    /// The figure before and after. A line that only one side has is 0 on the other.
    fn values(&self, kernel: &KernelComparison) -> Option<(f64, f64)> {
        match kernel.change(&self.figure) {
            Some(change) if matches!(change.figure, Figure::Line(_)) => {
                Some((change.before.unwrap_or(0.0), change.after.unwrap_or(0.0)))
            }
            Some(change) => change.before.zip(change.after),
            None => kernel.before.zero_of(&self.figure).zip(kernel.after.zero_of(&self.figure)),
        }
    }

    fn is_met_by(&self, value: f64) -> bool {
        match self.relation {
            Relation::Above => value > self.threshold,
            Relation::AtLeast => value >= self.threshold,
            Relation::Below => value < self.threshold,
            Relation::AtMost => value <= self.threshold,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::section::Section;
    use super::*;
    use crate::analysis::figures::FindingId;

    fn holds(text: &str) -> Option<bool> {
        let kernel =
            |figures| KernelVersion { figures, complete_sections: vec![Section::Findings], ..Default::default() };
        let before = kernel(vec![(Figure::CyclesPerDispatch, 200.0), (Figure::Spills, 0.0)]);
        let tail = (Figure::Ceiling(FindingId::Tail), 5.0);
        let after = kernel(vec![(Figure::CyclesPerDispatch, 210.0), (Figure::Spills, 0.0), (Figure::Vgprs, 8.0), tail]);
        text.parse::<Condition>().unwrap().holds_across(&KernelComparison::new(&before, &after))
    }

    #[test]
    fn a_sign_means_a_change_and_none_the_value() {
        for bound in [">+4.9%", ">=+5%", " > +9", ">209", "<=210", "<+6 %", ">-1%"] {
            assert_eq!(holds(&format!("dispatch_cycles{bound}")), Some(true), "{bound}");
        }
        for bound in [">+5%", ">+10", ">210", "<210", "<-1%"] {
            assert_eq!(holds(&format!("dispatch_cycles{bound}")), Some(false), "{bound}");
        }
    }

    #[test]
    fn what_is_absent_is_0_and_what_is_unknown_has_no_answer() {
        assert_eq!(
            ["finding.tail>+900%", "finding.barrier>0", "spills>+0%"].map(holds),
            [true, false, false].map(Some)
        );
        assert_eq!(["vgprs>+1", "vgprs>1", "sgprs>1", "mnemonic.s_nop>1"].map(holds), [None, Some(true), None, None]);
    }

    #[test]
    fn a_fault_is_named() {
        let error = |text: &str| text.parse::<Condition>().unwrap_err();
        assert_eq!(error("spills"), ConditionError::NoRelation);
        assert_eq!(error("spils>0"), ConditionError::UnknownFigure("spils".into()));
        assert_eq!(error("spills>nan"), ConditionError::NoNumber("nan".into()));
        assert_eq!(error("spills>3%"), ConditionError::NoSign);
        assert!("pipes.matrix<30%".parse::<Condition>().is_ok());
    }
}
