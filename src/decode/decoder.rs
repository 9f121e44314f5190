//! Steps through a stream.

use std::ops::Range;

use super::engine::Engine;
use super::family::Family;
use super::gfx9::Gfx9Decoder;
use super::output::StepOutput;
use super::rdna::RdnaDecoder;
use super::setup::Setup;
use super::stream::Stream;
use crate::model::{Cycles, Generation};

/// Decodes a stream step by step, in memory that does not depend on its length.
pub(crate) struct Decoder {
    stream: Stream,
    family: Box<dyn Family>,
    engine: Engine,
    /// The bytes in which waves are decoded.
    decoded_bytes: Range<usize>,
    /// If records are to be counted, how many the scan has passed over since they were last taken.
    counted_records: Option<u64>,
    steps: u64,
    finished: bool,
}

impl Decoder {
    /// A step is small enough that its records stay in the processor's cache.
    const STEP_BYTES: usize = 32 << 10;
    /// This often, the decoder lets go of sleeping waves' records and of the bytes that it has read.
    const STEPS_PER_SWEEP: u64 = 128;

    pub fn new(stream: &Stream, setup: &Setup) -> Self {
        let engine = Engine::new(stream, setup);
        let family: Box<dyn Family> = match stream.generation {
            Generation::Gfx9 => Box::new(Gfx9Decoder::new(stream)),
            _ => Box::new(RdnaDecoder::new(stream, setup)),
        };
        Self {
            stream: stream.clone(),
            family,
            engine,
            decoded_bytes: setup.decoded_bytes.clone(),
            counted_records: setup.counts_records.then_some(0),
            steps: 0,
            finished: false,
        }
    }

    /// How many bytes have been read.
    pub fn offset(&self) -> usize {
        self.family.offset()
    }

    pub(super) fn clock(&self) -> Cycles {
        self.family.clock()
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(super) fn take_counted_records(&mut self) -> u64 {
        self.counted_records.as_mut().map_or(0, std::mem::take)
    }

    /// Appends the items of the next bytes. Returns false, and appends nothing, once the stream is done.
    pub fn step(&mut self, output: &mut StepOutput) -> bool {
        if self.finished {
            return false;
        }
        // The engine holds the caller's buffers for the length of the step.
        std::mem::swap(&mut self.engine.output, output);
        self.read_on();
        self.finish_if_done();
        std::mem::swap(&mut self.engine.output, output);
        true
    }

    fn read_on(&mut self) {
        let bytes = &self.stream.bytes;
        let start = self.offset();
        let end = start + Self::STEP_BYTES;
        if start < self.decoded_bytes.start {
            let limit = end.min(self.decoded_bytes.start);
            match &mut self.counted_records {
                Some(records) => *records += self.family.count(bytes, &mut self.engine, limit),
                None => self.family.scan(bytes, &mut self.engine, limit),
            }
        } else {
            self.family.decode(bytes, &mut self.engine, end.min(self.decoded_bytes.end));
        }
        self.steps += 1;
        if self.steps.is_multiple_of(Self::STEPS_PER_SWEEP) {
            self.family.release_sleeping_waves(&mut self.engine);
            bytes.forget_before(start);
        }
    }

    fn finish_if_done(&mut self) {
        let at_end = self.family.at_end(&self.stream.bytes);
        if !at_end && self.offset() < self.decoded_bytes.end {
            return;
        }
        self.finished = true;
        let open_waves = self.family.finish(&mut self.engine);
        // Waves that are open where the caller chose to stop are no damage.
        if at_end {
            self.engine.finish(self.family.clock(), &self.stream, open_waves);
        }
    }
}
