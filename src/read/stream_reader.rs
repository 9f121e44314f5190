//! Lets a caller pull one stream's records.

use std::sync::Arc;

use super::batch::Batch;
use super::options::Options;
use super::outbox::StreamSummary;
use super::plan::Plan;
use super::producer::Producer;
use super::refiner::Refiner;
use crate::Result;
use crate::code::{Catalog, Listing};
use crate::decode;
use crate::host::Files;
use crate::model::{CaptureInfo, StreamInfo};

/// Reads one stream, batch by batch, in memory that does not depend on the stream's length.
///
/// It comes from a [`CaptureReader`](crate::CaptureReader), borrows nothing, and can move to another thread.
pub struct StreamReader {
    capture: Arc<CaptureInfo>,
    index: usize,
    options: Arc<Options>,
    files: Files,
    code: Arc<Catalog>,
    producer: Producer,
    decoded: decode::StepOutput,
    refiner: Refiner,
    is_done: bool,
}

impl StreamReader {
    /// This many steps are enough work to be worth waking another thread for.
    const STEPS_AHEAD: usize = 8;

    pub(super) fn new(plan: &Plan, index: usize) -> Self {
        Self {
            capture: plan.info.clone(),
            index,
            options: plan.options.clone(),
            files: plan.files.clone(),
            code: plan.code.clone(),
            producer: Producer::new(&plan.streams[index]),
            decoded: decode::StepOutput::default(),
            refiner: Refiner::new(plan, index),
            is_done: false,
        }
    }

    /// What the survey found of the stream, with the clock that puts its times on the timeline.
    pub fn info(&self) -> &StreamInfo {
        &self.capture.streams[self.index]
    }

    /// The next batch, which is never empty, or `None` at the stream's end.
    ///
    /// Damage is no error but an [`Item::Event`](crate::Item::Event). The errors are
    /// [`Error::Cancelled`](crate::Error::Cancelled), and a fault of this machine that kept a file from being read.
    pub fn next_batch(&mut self) -> Result<Option<Batch<'_>>> {
        loop {
            self.refiner.outbox.return_buffers(&mut self.decoded);
            if self.is_done {
                return Ok(None);
            }
            self.options.stop_if_cancelled()?;
            if self.producer.step(&mut self.decoded, &self.options) {
                self.refiner.refine(&mut self.decoded);
            } else {
                self.files.check_machine()?;
                self.code.check_machine()?;
                self.refiner.finish();
                self.is_done = true;
            }
            if !self.refiner.outbox.items.is_empty() {
                return Ok(Some(self.refiner.batch()));
            }
        }
    }

    /// Gives `consume` all the batches that [`Self::next_batch`] would give. After an error, the reader is at its end.
    ///
    /// If rayon's current pool has more threads than the capture has streams, another of them decodes the next batches
    /// meanwhile.
    pub fn for_each_batch(&mut self, mut consume: impl FnMut(Batch<'_>) -> Result<()> + Send) -> Result<()> {
        let result = self.consume_all(&mut consume);
        self.is_done = true;
        result
    }

    fn consume_all(&mut self, consume: &mut (impl FnMut(Batch<'_>) -> Result<()> + Send)) -> Result<()> {
        if !self.is_done && rayon::current_num_threads() > self.capture.streams.len() {
            self.consume_while_decoding(consume)?;
        }
        while let Some(batch) = self.next_batch()? {
            consume(batch)?;
        }
        Ok(())
    }

    /// This leaves only the batch that the stream's end adds.
    fn consume_while_decoding(&mut self, consume: &mut (impl FnMut(Batch<'_>) -> Result<()> + Send)) -> Result<()> {
        let Self { producer, refiner, options, .. } = self;
        refiner.outbox.return_buffers(&mut self.decoded);
        let mut current: [decode::StepOutput; Self::STEPS_AHEAD] = Default::default();
        let mut next: [decode::StepOutput; Self::STEPS_AHEAD] = Default::default();
        let mut filled = producer.fill(&mut current, options);
        while filled > 0 {
            let consume_current = || -> Result<()> {
                for decoded in &mut current[..filled] {
                    options.stop_if_cancelled()?;
                    refiner.refine(decoded);
                    if !refiner.outbox.items.is_empty() {
                        consume(refiner.batch())?;
                    }
                    refiner.outbox.return_buffers(decoded);
                }
                Ok(())
            };
            let (consumed, filled_next) = rayon::join(consume_current, || producer.fill(&mut next, options));
            consumed?;
            std::mem::swap(&mut current, &mut next);
            filled = filled_next;
        }
        Ok(())
    }

    /// The instructions behind the records so far.
    pub fn listing(&self) -> &Listing {
        self.refiner.listing()
    }

    /// The totals of the batches so far.
    pub fn into_summary(self) -> StreamSummary {
        self.refiner.outbox.summary
    }
}
