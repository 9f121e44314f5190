//! What a drawing of a kernel over time shows. Its size depends on the machine, and not on the trace's length.

use std::collections::BTreeMap;
use std::ops::Range;

use super::code::CodeLocation;
use super::sample::Spell;
use crate::analysis::cause::WaveCause;
use crate::model::Cycles;

/// A kernel over time. A [`Sketcher`](crate::analysis::Sketcher) fills this in.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pictures {
    /// The start on the timeline and the length of some passes through its main loop, or else of some waves.
    pub lengths: Vec<(Cycles, Cycles)>,
    /// A typical one of those, with all else on its SIMD.
    pub close_up: Option<CloseUp>,
    /// How its first dispatch filled the CUs.
    pub residency: Option<Residency>,
}

/// What the waves of one SIMD and its matrix unit did around one [`Spell`]. Times are the stream's own cycles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CloseUp {
    /// The spell.
    pub spell: Spell,
    /// The time that is shown.
    pub window: Range<Cycles>,
    /// Bars begin and end at multiples of this from the window's start. What is shorter may be missed.
    pub step: Cycles,
    /// What the waves in each slot did.
    pub slots: BTreeMap<u8, Vec<Bar>>,
    /// When the matrix unit worked, by the model.
    pub matrix: Vec<Bar>,
}

/// Some time in a [`CloseUp`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bar {
    /// When it began and ended.
    pub span: Range<Cycles>,
    /// What it is booked to.
    pub cause: WaveCause,
    /// The instruction whose turn it was, if that is known.
    pub instruction: Option<CodeLocation>,
}

/// How many waves each CU held during one dispatch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Residency {
    /// The dispatch's time on the timeline.
    pub span: Range<Cycles>,
    /// For each shader engine and CU that had any, the mean number in each of some equal parts of that time.
    pub waves: BTreeMap<(u32, u8), Vec<f64>>,
}
