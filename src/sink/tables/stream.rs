//! Runs as much of the analyses over a stream as the wanted tables need.

use super::collector::Collector;
use super::destination::TablePart;
use crate::analysis::{Analyzer, Grouping, Profile, Profiler};
use crate::{Cycles, Event, Instruction, Listing, Result, StateSpan, StreamSink, Wave};

/// The per-stream half of [`TableSink`](crate::TableSink).
pub struct TableStream<P: TablePart> {
    analyzer: Analyzer<(Collector<P>, Profiler)>,
    /// Without this the analyzer learns of no traced wave, and so passes over all their records.
    analyses_waves: bool,
}

impl<P: TablePart> TableStream<P> {
    pub(super) fn new(collector: Collector<P>, se: u32, analyses_waves: bool) -> Self {
        Self { analyzer: Analyzer::new((collector, Profiler::new(se, Grouping::Kernel))), analyses_waves }
    }

    pub(super) fn into_parts(self) -> (P, Profile) {
        let (collector, profiler) = self.analyzer.into_observer();
        (collector.outlet.part, profiler.into_profile())
    }
}

impl<P: TablePart> StreamSink for TableStream<P> {
    fn begin_wave(&mut self, wave: &Wave) -> Result<()> {
        if self.analyses_waves { self.analyzer.begin_wave(wave) } else { Ok(()) }
    }

    fn instructions(&mut self, wave: &Wave, records: &[Instruction], listing: &Listing) -> Result<()> {
        let (collector, _) = self.analyzer.observer_mut();
        collector.add_records(wave, records, listing)?;
        self.analyzer.instructions(wave, records, listing)
    }

    fn states(&mut self, wave: &Wave, states: &[StateSpan]) -> Result<()> {
        self.analyzer.states(wave, states)
    }

    fn end_wave(&mut self, wave: &Wave, listing: &Listing) -> Result<()> {
        self.analyzer.end_wave(wave, listing)
    }

    fn watermark(&mut self, cu: u8, simd: u8, time: Cycles, listing: &Listing) -> Result<()> {
        self.analyzer.watermark(cu, simd, time, listing)
    }

    fn event(&mut self, event: &Event) -> Result<()> {
        self.analyzer.event(event)
    }

    fn finish(&mut self, listing: &Listing) -> Result<()> {
        self.analyzer.finish(listing)
    }
}
