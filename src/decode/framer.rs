//! The first half of decoding: cuts a stream into steps, and finds their tokens. It needs no state of any wave.

use std::ops::Range;

use super::setup::Setup;
use super::stream::Stream;
use crate::host::Bytes;
use crate::model::Cycles;
use crate::token::{Frames, Method, Reader, TokenBuffer};

/// A step is small enough that its records stay in the processor's cache.
const STEP_BYTES: usize = 32 << 10;
/// A survey that counts no records takes longer steps. That makes `info` on gfx12 1 to 2 % quicker.
const BARE_STEP_BYTES: usize = 4 * STEP_BYTES;

/// The tokens of one step.
#[derive(Default)]
pub(crate) struct FramedStep {
    pub(super) frames: Frames,
    /// Whether its waves are to be decoded. If not, it may lack the frequent tokens.
    pub(super) is_decoded: bool,
    pub(super) bytes: Range<usize>,
    /// The time of its last token.
    pub(super) clock: Cycles,
    /// There is one if no step follows.
    pub(super) ending: Option<Ending>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    NoTokenLeft,
    /// The caller wants no more.
    AsChosen,
}

pub(crate) struct Framer {
    bytes: Bytes,
    reader: Reader,
    buffer: Box<TokenBuffer>,
    /// The bytes in which waves are decoded.
    decoded_bytes: Range<usize>,
    counts_records: bool,
    is_finished: bool,
}

impl Framer {
    pub(super) fn new(stream: &Stream, setup: &Setup) -> Self {
        let reader = Reader::new(stream.generation, &stream.bytes, stream.header_bytes);
        Self {
            bytes: stream.bytes.clone(),
            buffer: reader.new_buffer(setup.executions),
            reader,
            decoded_bytes: setup.decoded_bytes.clone(),
            counts_records: setup.counts_records,
            is_finished: false,
        }
    }

    /// Fills `step` with the next tokens. Returns false, and leaves it alone, once the stream is done.
    pub fn step(&mut self, step: &mut FramedStep) -> bool {
        if self.is_finished {
            return false;
        }
        let bytes = &self.bytes[..];
        let start = self.reader.offset();
        step.is_decoded = start >= self.decoded_bytes.start;
        let is_bare_survey = self.decoded_bytes.is_empty() && !self.counts_records;
        let length = if is_bare_survey { BARE_STEP_BYTES } else { STEP_BYTES };
        let limit =
            (start + length).min(if step.is_decoded { self.decoded_bytes.end } else { self.decoded_bytes.start });
        if step.is_decoded {
            self.reader.frame(bytes, Method::Fastest, limit, &mut self.buffer, &mut step.frames);
            step.frames.gfx9.sort_codes(Method::Fastest);
        } else if self.counts_records {
            self.reader.frame_to_count(bytes, limit, &mut self.buffer, &mut step.frames);
        } else {
            self.reader.frame_rare(bytes, limit, &mut step.frames);
        }

        step.bytes = start..self.reader.offset();
        step.clock = self.reader.clock();
        step.ending = if self.reader.at_end(bytes) {
            Some(Ending::NoTokenLeft)
        } else {
            (step.bytes.end >= self.decoded_bytes.end).then_some(Ending::AsChosen)
        };
        self.is_finished = step.ending.is_some();
        true
    }
}
