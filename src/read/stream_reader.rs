//! Lets a caller pull one stream's records.

use std::ops::ControlFlow;
use std::sync::{Arc, RwLock};

use super::batch::{Batch, OwnedItem};
use super::options::Options;
use super::outbox::{self, StreamSummary};
use super::plan::Plan;
use super::producer::Producer;
use super::refiner::Refiner;
use super::relay::{self, POISONED, Work, continue_if};
use super::spare::SpareBuffers;
use crate::Result;
use crate::code::{Catalog, Listing};
use crate::decode;
use crate::host::Files;
use crate::model::{CaptureInfo, StreamInfo, WaveShard};

/// A shorter stream takes under a twentieth of a second, of which its shards would save little.
const SHARD_FROM_BYTES: u64 = 1 << 20;
/// More streams than this keep the threads of most machines busy as they are.
const MOST_SHARDED_STREAMS: usize = 4;

/// One of several that get the batches of a stream.
pub(crate) type Consumer<'a> = Box<dyn FnMut(Batch<'_>) -> Result<()> + Send + 'a>;

/// One step of the producer, on its way through the relay.
#[derive(Default)]
struct Step {
    framed: decode::FramedStep,
    decoded: decode::StepOutput,
    refined: Vec<OwnedItem>,
    listing: Arc<Listing>,
}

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
    spare: SpareBuffers,
    refiner: Refiner,
    is_done: bool,
}

impl StreamReader {
    pub(super) fn new(plan: &Plan, index: usize) -> Self {
        Self {
            capture: plan.info.clone(),
            index,
            options: plan.options.clone(),
            files: plan.files.clone(),
            code: plan.code.clone(),
            producer: Producer::new(&plan.streams[index]),
            decoded: plan.spare.take(),
            spare: plan.spare.clone(),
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
                self.spare.give_back(&mut self.decoded);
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
    /// If rayon's current pool has more threads than the capture has streams, others of them frame, decode and stitch the next
    /// batches meanwhile.
    pub fn for_each_batch(&mut self, consume: impl FnMut(Batch<'_>) -> Result<()> + Send) -> Result<()> {
        self.share_batches(Vec::new(), Box::new(consume))
    }

    /// The shards into which it is worth splitting the work on this stream. They do not depend on the threads.
    pub(crate) fn shards(&self) -> impl Iterator<Item = WaveShard> + use<> {
        let usual_size = (self.capture.streams.len() <= MOST_SHARDED_STREAMS).then_some(SHARD_FROM_BYTES);
        let is_long = self.options.shard_from_bytes.or(usual_size).is_some_and(|size| self.info().bytes >= size);
        let is_worth_it =
            is_long && self.info().has_instructions && self.options.filter.keeps_cu(self.info().traced_cu);
        WaveShard::all(self.capture.generation).filter(move |_| is_worth_it)
    }

    /// As [`Self::for_each_batch`]. Each batch goes to all of `first`, which may run side by side, and then to `last`.
    pub(crate) fn share_batches(&mut self, mut first: Vec<Consumer>, mut last: Consumer) -> Result<()> {
        let result = self.consume_all(&mut first, &mut last);
        self.is_done = true;
        result
    }

    fn consume_all(&mut self, first: &mut [Consumer], last: &mut Consumer) -> Result<()> {
        if !self.is_done && rayon::current_num_threads() > self.capture.streams.len() {
            self.consume_in_relay(first, last)?;
        }
        while let Some(batch) = self.next_batch()? {
            first.iter_mut().try_for_each(|consume| consume(batch))?;
            last(batch)?;
        }
        Ok(())
    }

    /// This leaves only the batch that the stream's end adds.
    fn consume_in_relay(&mut self, first: &mut [Consumer], last: &mut Consumer) -> Result<()> {
        let Self { producer, refiner, options, decoded, .. } = self;
        refiner.outbox.return_buffers(decoded);
        let frame = producer.take_framer().map(|mut framer| -> Work<Step> {
            Box::new(move |step| Ok(continue_if(framer.step(&mut step.write().expect(POISONED).framed))))
        });
        let produce: Work<Step> = Box::new(|step| {
            let step = &mut *step.write().expect(POISONED);
            // All buffers go into one pool, so that there are no more of them than are under way.
            outbox::recycle(&mut step.refined, decoded);
            decoded.spare.append(&mut step.decoded.spare);
            let has_stepped = producer.step_framed(&step.framed, decoded, options);
            std::mem::swap(&mut decoded.items, &mut step.decoded.items);
            Ok(continue_if(has_stepped))
        });
        let refine: Work<Step> = Box::new(|step| {
            let step = &mut *step.write().expect(POISONED);
            refiner.refine(&mut step.decoded);
            std::mem::swap(&mut refiner.outbox.items, &mut step.refined);
            refiner.outbox.return_buffers(&mut step.decoded);
            step.listing = refiner.listing().clone();
            Ok(ControlFlow::Continue(()))
        });
        let first = first.iter_mut().map(|consume| lending_to(consume, options)).collect();
        relay::run(vec![Vec::from_iter(frame), vec![produce], vec![refine], first, vec![lending_to(last, options)]])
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

/// The stage that gives each step's batch to a consumer.
fn lending_to<'a>(consume: &'a mut Consumer, options: &'a Options) -> Work<'a, Step> {
    Box::new(|step: &RwLock<Step>| {
        options.stop_if_cancelled()?;
        let step = step.read().expect(POISONED);
        if !step.refined.is_empty() {
            consume(Batch { items: &step.refined, listing: &step.listing })?;
        }
        Ok(ControlFlow::Continue(()))
    })
}
