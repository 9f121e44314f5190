//! The two columns of cycles, and their colours.

use std::fmt::Display;
use std::iter::Sum;

use anstyle::{AnsiColor, Style};

use super::super::phrases::one_decimal;
use crate::Cycles;
use crate::analysis::TimeSplit;

const WIDTH: usize = 11;
pub(super) const CAUSE_WIDTH: usize = 18;

pub(super) const HEADING: Style = Style::new().bold();
pub(super) const SOURCE: Style = AnsiColor::Cyan.on_default();
pub(super) const FAINT: Style = Style::new().dimmed();
/// Each style holds from this share of the costliest row on.
const HEAT: [(f64, Style); 3] = [
    (0.5, AnsiColor::Red.on_default().bold().invert()),
    (0.2, AnsiColor::Red.on_default().bold()),
    (0.05, AnsiColor::Yellow.on_default()),
];

/// Some wave time, and the exposed part of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Time {
    pub cycles: Cycles,
    pub exposed: Cycles,
}

impl Time {
    pub fn of(time: &TimeSplit) -> Self {
        Self { cycles: time.cycles(), exposed: time.exposed() }
    }

    /// The largest value in each column.
    pub fn peak(rows: impl Iterator<Item = Self>) -> Self {
        rows.fold(Self::default(), |peak, row| Self {
            cycles: peak.cycles.max(row.cycles),
            exposed: peak.exposed.max(row.exposed),
        })
    }
}

impl Sum for Time {
    fn sum<I: Iterator<Item = Self>>(rows: I) -> Self {
        rows.fold(Self::default(), |sum, row| Self {
            cycles: sum.cycles + row.cycles,
            exposed: sum.exposed + row.exposed,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Paint {
    has_colour: bool,
}

impl Paint {
    pub fn new(has_colour: bool) -> Self {
        Self { has_colour }
    }

    pub fn styled(self, style: Style, text: impl Display) -> String {
        if self.has_colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    /// The heat compares sums, so that an instruction which runs once does not outshine one in a loop.
    pub fn columns(self, time: Time, occasions: u64, peak: Time) -> String {
        let cell = |cycles: Cycles, peak: Cycles| {
            let text = mean(cycles, occasions);
            let padding = " ".repeat(WIDTH.saturating_sub(text.len()).max(1));
            let share = cycles.0 as f64 / peak.0.max(1) as f64;
            match HEAT.iter().find(|&&(least, _)| share >= least) {
                Some(&(_, style)) => padding + &self.styled(style, text),
                None => padding + &text,
            }
        };
        cell(time.cycles, peak.cycles) + &cell(time.exposed, peak.exposed)
    }
}

pub(super) fn plain(time: Time, occasions: u64) -> String {
    cells(&mean(time.cycles, occasions), &mean(time.exposed, occasions))
}

pub(super) fn headings() -> String {
    cells("cycles", "exposed")
}

pub(super) fn blank() -> String {
    cells("", "")
}

fn cells(cycles: &str, exposed: &str) -> String {
    format!(" {cycles:>width$} {exposed:>width$}", width = WIDTH - 1)
}

fn mean(cycles: Cycles, occasions: u64) -> String {
    one_decimal(cycles.0 as f64 / occasions.max(1) as f64)
}
