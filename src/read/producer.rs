//! Gives a stream's items step by step, whichever form the stream has.

use super::options::Options;
use super::plan::StreamPlan;
use crate::decode::{Decoder, StepOutput};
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
        let (has_stepped, bytes_read) = match &mut self.stepper {
            Stepper::Raw(decoder) => (decoder.step(output), decoder.offset() as u64),
            Stepper::Decoded(player) => (player.step(output), player.bytes_read()),
        };
        // What follows the selected dispatches is never read, and counts as done with them.
        let done = if has_stepped { bytes_read.min(self.recording.bytes()) } else { self.recording.bytes() };
        if !has_stepped {
            self.recording.forget();
        }
        options.count_bytes(done.saturating_sub(self.counted_bytes));
        self.counted_bytes = self.counted_bytes.max(done);
        has_stepped
    }
}
