//! Spreads the lives of waves over equal parts of their dispatch.

use std::ops::Range;

use crate::analysis::figures::Residency;
use crate::model::Cycles;

const PARTS: usize = 120;

impl Residency {
    pub(super) fn over(span: Range<Cycles>) -> Self {
        Self { span, waves: Default::default() }
    }

    /// `life` is on the timeline.
    pub(super) fn add(&mut self, se: u32, cu: u8, life: Range<Cycles>) {
        let length = (self.span.end - self.span.start).0.max(1) as f64;
        let in_parts = |time: Cycles| (PARTS as f64 * (time - self.span.start).0 as f64 / length).min(PARTS as f64);
        let (start, end) = (in_parts(life.start), in_parts(life.end));
        let row = self.waves.entry((se, cu)).or_insert_with(|| vec![0.0; PARTS]);
        for (part, waves) in row.iter_mut().enumerate().take(end.ceil() as usize).skip(start as usize) {
            *waves += end.min(part as f64 + 1.0) - start.max(part as f64);
        }
    }
}
