//! Keeps what happens on one SIMD around one spell.

use std::ops::Range;

use crate::analysis::figures::{Bar, CloseUp, Spell};
use crate::model::{Cycles, Place};

/// A window has at most this many steps, which is more than a screen shows.
const STEPS: u64 = 2000;
/// The window reaches this fraction of the spell's length beyond either end.
const MARGIN: u64 = 8;

impl CloseUp {
    pub(super) fn around(spell: Spell) -> Self {
        let margin = Cycles(spell.cycles.0 / MARGIN);
        let window = spell.start - margin..spell.start + spell.cycles + margin;
        let step = Cycles((window.end - window.start).0.div_ceil(STEPS).max(1));
        Self { spell, window, step, slots: Default::default(), matrix: Vec::new() }
    }

    pub(super) fn shows(&self, place: Place) -> bool {
        (place.cu, place.simd) == (self.spell.place.cu, self.spell.place.simd)
    }

    /// The steps that begin within `span`, if there are any.
    pub(super) fn steps_in(&self, span: &Range<Cycles>) -> Option<Range<Cycles>> {
        let to_step = |time: Cycles| {
            let offset = time.min(self.window.end) - self.window.start;
            (self.window.start + Cycles(offset.0.next_multiple_of(self.step.0))).min(self.window.end)
        };
        Some(to_step(span.start)..to_step(span.end)).filter(|steps| !steps.is_empty())
    }
}

/// Adds a bar to a lane, or lengthens the last if that is the same.
pub(super) fn extend(lane: &mut Vec<Bar>, bar: Bar) {
    match lane.last_mut() {
        Some(last) if (last.span.end, last.cause, last.instruction) == (bar.span.start, bar.cause, bar.instruction) => {
            last.span.end = bar.span.end;
        }
        // Only a damaged stream has bars that overlap. Leaving those out bounds the lane's length.
        Some(last) if bar.span.start < last.span.end => {}
        _ => lane.push(bar),
    }
}
