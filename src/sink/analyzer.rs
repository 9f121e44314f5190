//! Makes every [`Analyzer`] a [`StreamSink`].

use super::traits::StreamSink;
use crate::Result;
use crate::analysis::{Analyzer, Observer};
use crate::code::Listing;
use crate::model::{Cycles, Event, Instruction, StateSpan, Wave, WaveShard};

impl<O: Observer> StreamSink for Analyzer<O> {
    fn begin_wave(&mut self, wave: &Wave) -> Result<()> {
        self.on_begin_wave(wave);
        Ok(())
    }

    fn instructions(&mut self, wave: &Wave, records: &[Instruction], listing: &Listing) -> Result<()> {
        self.on_instructions(wave, records, listing)
    }

    fn states(&mut self, wave: &Wave, states: &[StateSpan]) -> Result<()> {
        self.on_states(wave, states)
    }

    fn end_wave(&mut self, wave: &Wave, listing: &Listing) -> Result<()> {
        self.on_end_wave(wave, listing)
    }

    fn watermark(&mut self, cu: u8, simd: u8, time: Cycles, listing: &Listing) -> Result<()> {
        self.on_watermark(cu, simd, time, listing);
        Ok(())
    }

    fn event(&mut self, event: &Event) -> Result<()> {
        self.on_event(event)
    }

    fn split_off(&mut self, shard: WaveShard) -> Option<Self> {
        self.on_split_off(shard)
    }

    fn merge_back(&mut self, shard: Self, listing: &Listing) {
        self.on_merge_back(shard, listing);
    }

    fn finish(&mut self, listing: &Listing) -> Result<()> {
        self.on_finish(listing)
    }
}
