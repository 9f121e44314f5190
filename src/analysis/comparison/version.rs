//! One side of a comparison.

use super::figure::Figure;
use super::section::Section;
use crate::analysis::figures::FindingId;
use crate::model::Class;

/// What can be compared of one run. [`Report::version`](crate::Report::version) and
/// [`read_saved_report`](crate::read_saved_report) give the same for the same captures.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Version {
    /// What the run is called, such as the path of its input.
    pub name: String,
    /// Whether all its captures were without damage.
    pub is_sound: bool,
    /// The kernels of all its captures.
    pub kernels: Vec<KernelVersion>,
}

/// What can be compared of one kernel.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct KernelVersion {
    /// Its short name.
    pub name: String,
    /// Its demangled name, if it has one.
    pub full_name: Option<String>,
    /// The name of its capture.
    pub capture: String,
    /// The name of its chip, or else of its generation.
    pub target: String,
    /// The filters that left out a part of it, in words.
    pub filters: Vec<String>,
    /// Whether its capture was without damage.
    pub is_sound: bool,
    /// Whether it has ledgers and findings. The reports that the first release saved do not.
    pub has_ledgers: bool,
    /// Whether nearly all its records were matched to code.
    pub has_code: bool,
    /// The name of its main pipe.
    pub main_pipe: Option<String>,
    /// The sections of which it has all figures. There, one that `figures` lacks is 0.
    pub complete_sections: Vec<Section>,
    /// Its figures, apart from those of `lines`. One may come in several parts, which add up.
    pub figures: Vec<(Figure, f64)>,
    /// The instructions that ran, in program order. It is empty unless nearly all are known.
    pub code: Vec<Statement>,
    /// The innermost source lines of those.
    pub lines: Vec<LineCost>,
    /// Its findings.
    pub findings: Vec<FindingOutline>,
    /// The kinds of finding of which it is unknown whether it has them.
    pub withheld: Vec<FindingId>,
    /// Half the distance between the quartiles of its workgroups' lives, as a share of their median.
    pub spread: Option<f64>,
}

/// An instruction that ran.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statement {
    /// Its ELF address.
    pub address: u64,
    /// Its mnemonic.
    pub mnemonic: String,
    /// Its mnemonic with operands, if they were known.
    pub text: String,
    /// Its class.
    pub class: Class,
    /// Its innermost source line, as in [`LineCost::name`].
    pub line: Option<String>,
    /// Whether it lies within a loop.
    pub is_in_loop: bool,
    /// The cycles that a wave spends on it.
    pub cycles: f64,
}

impl Statement {
    /// An instruction outside loops, without a line or cycles.
    pub fn new(address: u64, class: Class, text: &str) -> Self {
        let mnemonic = text.split(' ').next().unwrap_or_default().into();
        Self { address, mnemonic, text: text.into(), class, line: None, is_in_loop: false, cycles: 0.0 }
    }
}

/// A source line that ran.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LineCost {
    /// `file.py:12`, without the folder. Two builds often lie in different ones.
    pub name: String,
    /// Its text, if that was found.
    pub text: Option<String>,
    /// The cycles that a wave spends on it.
    pub cycles: f64,
}

/// What a comparison shows of a finding.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct FindingOutline {
    /// The [key](crate::analysis::FindingId::key) of its kind.
    pub id: String,
    /// Its sentence.
    pub title: String,
    /// Its ceiling, from 0 to 1.
    pub ceiling: Option<f64>,
}

impl KernelVersion {
    /// The value of a figure, if it is known.
    pub fn value(&self, figure: &Figure) -> Option<f64> {
        let parts = self.figures.iter().filter(|(known, _)| known == figure).map(|&(_, value)| value);
        let lines = self.lines.iter().filter(|line| matches!(figure, Figure::Line(name) if *name == line.name));
        let sum = parts.chain(lines.map(|line| line.cycles)).reduce(|sum, part| sum + part);
        sum.or(self.zero_of(figure))
    }

    /// 0 for a figure whose absence means just that. A line that is absent may only have moved.
    pub(super) fn zero_of(&self, figure: &Figure) -> Option<f64> {
        match figure {
            Figure::Line(_) => None,
            Figure::Ceiling(id) if self.withheld.contains(id) => None,
            _ => self.complete_sections.contains(&figure.section()).then_some(0.0),
        }
    }
}
