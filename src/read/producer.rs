//! Gives a stream's items step by step, whichever form the stream has.

use super::options::Options;
use super::plan::StreamPlan;
use crate::decode::{Decoder, FramedStep, Framer, StepOutput};
use crate::input::{Player, Recording};

/// It reports its progress, and lets go of the stream's pages at the end.
pub(super) struct Producer {
    stepper: Stepper,
    recording: Recording,
    counted_bytes: u64,
}

enum Stepper {
    Raw(Box<Decoder>),
    Decoded(Box<Player>),
}

impl Producer {
    pub fn new(plan: &StreamPlan) -> Self {
        let stepper = match &plan.recording {
            Recording::Raw(stream) => Stepper::Raw(Box::new(Decoder::new(stream, &plan.setup))),
            Recording::Decoded(stream) => {
                Stepper::Decoded(Box::new(Player::new(stream.clone(), plan.setup.minor_events)))
            }
        };
        Self { stepper, recording: plan.recording.clone(), counted_bytes: 0 }
    }

    /// Adds the next items to `output`. Returns false, and adds nothing, once the stream is done.
    pub fn step(&mut self, output: &mut StepOutput, options: &Options) -> bool {
        let has_stepped = match &mut self.stepper {
            Stepper::Raw(decoder) => decoder.step(output),
            Stepper::Decoded(player) => player.step(output),
        };
        self.report_progress(has_stepped, options);
        has_stepped
    }

    /// Lets another thread frame the rest of a raw stream. Its steps must then all go to [`Self::step_framed`].
    pub fn take_framer(&mut self) -> Option<Framer> {
        let Stepper::Raw(decoder) = &mut self.stepper else { return None };
        decoder.take_framer()
    }

    /// As [`Self::step`]. A decoded folder has no tokens, and takes a step of its own.
    pub fn step_framed(&mut self, framed: &FramedStep, output: &mut StepOutput, options: &Options) -> bool {
        let Stepper::Raw(decoder) = &mut self.stepper else { return self.step(output, options) };
        decoder.take_step(framed, output);
        self.report_progress(true, options);
        true
    }

    fn report_progress(&mut self, has_stepped: bool, options: &Options) {
        let bytes_read = match &self.stepper {
            Stepper::Raw(decoder) => decoder.offset() as u64,
            Stepper::Decoded(player) => player.bytes_read(),
        };
        // What follows the selected dispatches is never read, and counts as done with them.
        let done = if has_stepped { bytes_read.min(self.recording.bytes()) } else { self.recording.bytes() };
        if !has_stepped {
            self.recording.forget();
        }
        options.count_bytes(done.saturating_sub(self.counted_bytes));
        self.counted_bytes = self.counted_bytes.max(done);
    }
}
