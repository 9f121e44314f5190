//! Which tables there are.

use std::sync::Arc;

use arrow_schema::{Schema, SchemaRef};

use super::cells::{Row, choice_field};
use super::rows::{CodeRow, CounterRow, DispatchRow, FindingRow, InstructionRow, IterationRow, MarkerRow, WaveRow};

/// One of the tables that a [`TableSink`](crate::TableSink) makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Table {
    /// Each execution of an instruction by a traced wave.
    Instructions,
    /// Each wave, traced or not.
    Waves,
    /// Each pass of a traced wave through a loop.
    Iterations,
    /// Each instruction of the functions that traced waves entered, with its sums.
    Code,
    /// Each kernel launch.
    Dispatches,
    /// Each sample of a counter.
    Counters,
    /// Each region or point that a shader or a driver marked.
    Markers,
    /// Each finding of each kernel.
    Findings,
}

impl Table {
    /// Every table.
    pub const ALL: &'static [Self] = {
        use Table::*;
        &[Instructions, Waves, Iterations, Code, Dispatches, Counters, Markers, Findings]
    };

    /// Its name in the manual, and that of its folder.
    pub fn name(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Waves => "waves",
            Self::Iterations => "iterations",
            Self::Code => "code",
            Self::Dispatches => "dispatches",
            Self::Counters => "counters",
            Self::Markers => "markers",
            Self::Findings => "findings",
        }
    }

    /// The table with this [`Self::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|table| table.name() == name)
    }

    /// Its columns. The first is `capture`.
    pub fn schema(self) -> SchemaRef {
        let mut fields = vec![choice_field("capture")];
        fields.extend(match self {
            Self::Instructions => InstructionRow::fields(),
            Self::Waves => WaveRow::fields(),
            Self::Iterations => IterationRow::fields(),
            Self::Code => CodeRow::fields(),
            Self::Dispatches => DispatchRow::fields(),
            Self::Counters => CounterRow::fields(),
            Self::Markers => MarkerRow::fields(),
            Self::Findings => FindingRow::fields(),
        });
        Arc::new(Schema::new(fields))
    }

    /// Whether its rows are made from the report's figures.
    pub(super) fn needs_figures(self) -> bool {
        matches!(self, Self::Code | Self::Findings)
    }

    /// Whether it takes the analyses of every record.
    pub(super) fn needs_analyses(self) -> bool {
        self.needs_figures() || self == Self::Iterations
    }
}
