//! Gathers the instructions of one unit into slices.

use std::ops::Range;

use crate::model::Cycles;

/// A slice bridges gaps of up to this length, until it is [`LONG_SLICE`] long.
const SHORT_GAP: Cycles = Cycles(4);
const LONG_SLICE: Cycles = Cycles(256);
/// While slices are crowded, one of any length bridges gaps of up to this length.
const WIDE_GAP: Cycles = Cycles(64);

/// Instructions that share a slice.
pub(super) struct BusySlice {
    pub span: Range<Cycles>,
    /// The index of the first instruction's site, if it has one.
    pub first_site: Option<usize>,
    pub instructions: u64,
    /// The cycles within `span` in which the unit worked.
    pub cycles: Cycles,
}

#[derive(Default)]
pub(super) struct Unit {
    /// The slice that further instructions may join.
    pub open: Option<BusySlice>,
    pub busy_until: Cycles,
    /// The end of the latest slice that has been reported.
    pub reported_until: Cycles,
}

impl Unit {
    /// Whether work from `start` on is near enough to join the open slice. Work that overlaps it always is.
    #[inline]
    pub fn absorbs(&self, start: Cycles, is_crowded: bool) -> bool {
        let Some(slice) = &self.open else { return false };
        let gap = start - slice.span.end;
        let is_near =
            if is_crowded { gap <= WIDE_GAP } else { gap <= SHORT_GAP && start - slice.span.start < LONG_SLICE };
        is_near || start < slice.span.end
    }

    /// Adds an instruction to the open slice, or opens one with it.
    #[inline]
    pub fn add(&mut self, span: Range<Cycles>, site: Option<usize>) {
        let empty = BusySlice { span: span.clone(), first_site: site, instructions: 0, cycles: Cycles(0) };
        let slice = self.open.get_or_insert(empty);
        slice.span.end = span.end;
        slice.cycles += span.end - span.start;
        slice.instructions += 1;
        self.busy_until = span.end;
    }

    /// Takes work that no slice shows.
    #[inline(always)]
    pub fn stay_busy_until(&mut self, end: Cycles) {
        self.busy_until = self.busy_until.max(end);
    }

    /// Drops the work that lies after `end`, by which time all waves have ended.
    pub fn stop_at(&mut self, end: Cycles) {
        self.busy_until = self.busy_until.min(end);
        self.open.take_if(|slice| slice.span.start >= end);
        if let Some(slice) = &mut self.open {
            slice.cycles = (slice.cycles - (slice.span.end - end)).min(end - slice.span.start);
            slice.span.end = slice.span.end.min(end);
        }
    }
}

/// Watches that the slices of the pipes do not double the size of a trace.
#[derive(Default)]
pub(super) struct Density {
    instructions: u64,
    slices: u64,
}

impl Density {
    const INSTRUCTIONS_PER_SLICE: u64 = 3;
    /// This many instructions are granted in advance, so that a short trace is never crowded.
    const HEAD_START: u64 = 256;

    #[inline]
    pub fn is_crowded(&self) -> bool {
        Self::INSTRUCTIONS_PER_SLICE * self.slices > self.instructions + Self::HEAD_START
    }

    #[inline]
    pub fn count_instruction(&mut self, opens_slice: bool) {
        self.instructions += 1;
        self.slices += u64::from(opens_slice);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a slice from 0 to `end` takes in work that starts `gap` later.
    fn absorbs(end: u64, gap: u64, is_crowded: bool) -> bool {
        let mut unit = Unit::default();
        unit.add(Cycles(0)..Cycles(end), None);
        unit.absorbs(Cycles(end + gap), is_crowded)
    }

    #[test]
    fn a_short_slice_bridges_a_short_gap() {
        assert!(absorbs(100, 4, false) && !absorbs(100, 5, false));
        assert!(absorbs(251, 4, false) && !absorbs(252, 4, false));
    }

    #[test]
    fn a_long_slice_takes_in_only_what_overlaps_it() {
        let mut unit = Unit::default();
        unit.add(Cycles(0)..Cycles(1000), None);
        assert!(unit.absorbs(Cycles(999), false) && !unit.absorbs(Cycles(1000), false));
    }

    #[test]
    fn among_crowded_slices_any_bridges_a_wide_gap() {
        assert!(absorbs(1000, 64, true) && !absorbs(1000, 65, true));
    }

    #[test]
    fn slices_are_crowded_beyond_one_for_three_instructions() {
        let mut density = Density::default();
        let mut count = |opens_slice| {
            density.count_instruction(opens_slice);
            density.is_crowded()
        };
        // Each slice of one instruction uses up two of the head start.
        assert!((0..128).all(|_| !count(true)));
        assert_eq!([true, false, false].map(count), [true, true, false]);
    }
}
