//! Steps through a stream.

use super::engine::Engine;
use super::family::Family;
use super::framer::{Ending, FramedStep, Framer};
use super::gfx9::Gfx9Decoder;
use super::output::StepOutput;
use super::rdna::RdnaDecoder;
use super::setup::Setup;
use super::stream::Stream;
use super::volume::RecordCount;
use crate::model::{Cycles, Generation};

/// Decodes a stream step by step, in memory that does not depend on its length.
pub(crate) struct Decoder {
    stream: Stream,
    /// There is none once the caller has taken it.
    framer: Option<Framer>,
    /// This is kept for its memory.
    framed: FramedStep,
    family: Box<dyn Family>,
    engine: Engine,
    /// How many bytes have been read.
    offset: usize,
    /// The time of the latest token.
    clock: Cycles,
    /// How many records the latest step passed over, if [`Setup::counts_records`] asks for that.
    records_passed_over: RecordCount,
}

impl Decoder {
    /// This often, the decoder lets go of sleeping waves' records and of the bytes that it has read.
    const BYTES_PER_SWEEP: usize = 4 << 20;

    pub fn new(stream: &Stream, setup: &Setup) -> Self {
        let family: Box<dyn Family> = match stream.generation {
            Generation::Gfx9 => Box::new(Gfx9Decoder::new()),
            _ => Box::new(RdnaDecoder::new(stream, setup)),
        };
        Self {
            stream: stream.clone(),
            framer: Some(Framer::new(stream, setup)),
            framed: FramedStep::default(),
            family,
            engine: Engine::new(stream, setup),
            offset: 0,
            clock: Cycles(0),
            records_passed_over: RecordCount::default(),
        }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub(super) fn clock(&self) -> Cycles {
        self.clock
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(super) fn records_passed_over(&self) -> RecordCount {
        self.records_passed_over
    }

    /// Appends the items of the next bytes. Returns false, and appends nothing, once the stream is done.
    pub fn step(&mut self, output: &mut StepOutput) -> bool {
        let mut framed = std::mem::take(&mut self.framed);
        let has_stepped = self.framer.as_mut().is_some_and(|framer| framer.step(&mut framed));
        if has_stepped {
            self.take_step(&framed, output);
        }
        self.framed = framed;
        has_stepped
    }

    /// Lets another thread frame the rest of the stream. Its steps must then all go to [`Self::take_step`], in order.
    pub fn take_framer(&mut self) -> Option<Framer> {
        self.framer.take()
    }

    /// Appends the items of a step.
    pub fn take_step(&mut self, step: &FramedStep, output: &mut StepOutput) {
        let Self { stream, family, engine, .. } = self;
        // The engine holds the caller's buffers for the length of the step.
        std::mem::swap(&mut engine.output, output);
        if step.is_decoded {
            family.decode(&step.frames, &stream.bytes, engine);
            family.release_full_waves(engine);
        } else {
            self.records_passed_over = family.pass_over(&step.frames, &stream.bytes, engine);
        }
        (self.offset, self.clock) = (step.bytes.end, step.clock);

        if step.bytes.end / Self::BYTES_PER_SWEEP > step.bytes.start / Self::BYTES_PER_SWEEP {
            family.release_sleeping_waves(engine);
            stream.bytes.forget_before(step.bytes.start);
        }
        if let Some(ending) = step.ending {
            let open_waves = family.finish(engine);
            // Waves that are open where the caller chose to stop are no damage.
            if ending == Ending::NoTokenLeft {
                engine.finish(step.clock, stream, open_waves);
            }
        }
        std::mem::swap(&mut engine.output, output);
    }
}
