//! The quick first pass over a stream, which gives its [`Survey`].

use super::decoder::Decoder;
use super::framer::{FramedStep, Framer};
use super::loads::Loads;
use super::output::{Item, StepOutput};
use super::setup::Setup;
use super::stream::Stream;
use super::survey::{Survey, Surveyor};
use super::volume::Volumes;
use crate::error::{Error, Result};
use crate::model::{GpuAddress, TracedPlace};
use crate::token::{Kind, Tokens};

impl Survey {
    pub fn of(stream: &Stream, traced_cu: u8) -> Result<Self> {
        Self::of_cancellable(stream, traced_cu, false, || false)
    }

    /// Surveys a stream. `is_cancelled` is asked between steps, and ends the survey with [`Error::Cancelled`].
    pub fn of_cancellable(
        stream: &Stream,
        traced_cu: u8,
        with_volumes: bool,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Self> {
        let (mut framer, mut pass) = SurveyPass::begin(stream, traced_cu, with_volumes);
        let mut step = FramedStep::default();
        while framer.step(&mut step) {
            if is_cancelled() {
                return Err(Error::Cancelled);
            }
            pass.take_step(&step)?;
        }
        Ok(pass.finish())
    }
}

/// A survey that is under way.
pub(crate) struct SurveyPass<'a> {
    stream: &'a Stream,
    decoder: Decoder,
    /// This is kept for its memory.
    output: StepOutput,
    /// The place that was traced at the latest event.
    traced: TracedPlace,
    surveyor: Surveyor,
    volumes: Option<Volumes>,
}

impl<'a> SurveyPass<'a> {
    /// The framer may run on another thread. All its steps must go to [`Self::take_step`], in order.
    pub fn begin(stream: &'a Stream, traced_cu: u8, with_volumes: bool) -> (Framer, Self) {
        let scan_only = Setup {
            decoded_bytes: usize::MAX..usize::MAX,
            counts_records: with_volumes,
            minor_events: with_volumes,
            lists_samples: true,
            ..Setup::whole(traced_cu)
        };
        let mut decoder = Decoder::new(stream, &scan_only);
        let framer = decoder.take_framer().expect("a new decoder has its framer");
        let pass = Self {
            stream,
            traced: decoder.engine().traced,
            decoder,
            output: StepOutput::default(),
            surveyor: Surveyor::new(stream.generation),
            volumes: with_volumes.then(|| Volumes::new(stream.bytes.len())),
        };
        (framer, pass)
    }

    pub fn take_step(&mut self, step: &FramedStep) -> Result<()> {
        let Self { stream, decoder, output, traced, surveyor, volumes } = self;
        decoder.take_step(step, output);
        for item in &output.items {
            match item {
                Item::Event(event) => {
                    if let Some(volumes) = volumes {
                        volumes.add_event(event, *traced);
                    }
                    surveyor.event(event, Some(*traced));
                }
                Item::Traced(place) => *traced = *place,
                _ => {}
            }
        }
        output.items.clear();
        for (time, tick) in output.samples.drain(..) {
            surveyor.realtime(time, tick);
        }
        if let Some(volumes) = volumes {
            volumes.end_step(decoder.records_passed_over(), decoder.offset(), decoder.clock());
        }
        surveyor.check_limit().map_err(|problem| Error::input(&stream.path, problem))
    }

    /// Gives the survey, with what the decoder has learnt on its way and no event tells.
    pub fn finish(self) -> Survey {
        let engine = self.decoder.engine();
        let mut survey = self.surveyor.finish(self.decoder.clock(), !engine.occupants.is_empty());
        let early_loads = Loads::new(&survey.early_loads());
        for launch in &mut survey.launches {
            // A load from before the trace may have been announced only after the dispatch.
            let entry = &mut launch.dispatch.entry;
            if entry.object == 0 {
                *entry = early_loads.resolve(GpuAddress(entry.gpu));
            }
        }
        Survey {
            realtime_hertz: engine.rocm_markers.realtime_hertz,
            counter_interval: engine.rocm_markers.counter_interval,
            traced: engine.traced,
            has_instructions: survey.traced_waves > 0 && has_instruction_tokens(self.stream),
            silent_barrier_waits: engine.silent_barrier_waits,
            volumes: self.volumes.and_then(Volumes::finish),
            ..survey
        }
    }
}

fn has_instruction_tokens(stream: &Stream) -> bool {
    const TOKENS_PER_SWEEP: usize = 1 << 20;
    for (count, token) in Tokens::new(stream.generation, &stream.bytes, stream.header_bytes).enumerate() {
        if matches!(token.kind(), Kind::Inst | Kind::Issue | Kind::Valu | Kind::Immed | Kind::ImmedMask) {
            return true;
        }
        if count.is_multiple_of(TOKENS_PER_SWEEP) {
            stream.bytes.forget_before(token.offset() as usize);
        }
    }
    false
}
