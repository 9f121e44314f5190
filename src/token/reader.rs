//! The reader of whichever family a stream has.

use super::gfx9_frames::Gfx9Frames;
use super::gfx9_reader::Gfx9Reader;
use super::rdna_frames::RdnaFrames;
use super::rdna_reader::RdnaReader;
use super::scan::{Method, TokenBuffer};
use super::timed::Token;
use crate::model::{Cycles, Generation};

/// The framed tokens of a part of a stream, which another thread can then act on. Those of the other family stay empty.
#[derive(Default)]
pub(crate) struct Frames {
    pub gfx9: Gfx9Frames,
    pub rdna: RdnaFrames,
}

/// It borrows nothing, so that its owner can hold the stream too. Every call must be given the same bytes.
pub(crate) enum Reader {
    Gfx9(Gfx9Reader),
    Rdna(RdnaReader),
}

/// Does the same with either reader. Each gets its own copy of a loop, which then has no test of the family.
macro_rules! with_either {
    ($self:ident, |$reader:ident| $body:expr) => {
        match $self {
            Self::Gfx9($reader) => $body,
            Self::Rdna($reader) => $body,
        }
    };
}

impl Reader {
    /// A gfx9 stream's tokens begin at byte `start`. The later generations have no header from software.
    pub fn new(generation: Generation, bytes: &[u8], start: usize) -> Self {
        match generation {
            Generation::Gfx9 => Self::Gfx9(Gfx9Reader::new(bytes, start)),
            _ => Self::Rdna(RdnaReader::new(generation, bytes)),
        }
    }

    /// A buffer for [`Self::frame`]. It leaves out the tokens that only pass time, and exec tokens unless they are wanted.
    pub fn new_buffer(&self, executions: bool) -> Box<TokenBuffer> {
        match self {
            Self::Gfx9(_) => Gfx9Reader::new_buffer(),
            Self::Rdna(reader) => reader.new_buffer(executions),
        }
    }

    /// The byte in which the next token starts.
    pub fn offset(&self) -> usize {
        with_either!(self, |reader| reader.offset())
    }

    /// The time of the latest token.
    pub fn clock(&self) -> Cycles {
        with_either!(self, |reader| reader.clock())
    }

    /// Whether no whole token is left.
    pub fn at_end(&self, bytes: &[u8]) -> bool {
        with_either!(self, |reader| reader.at_end(bytes))
    }

    #[inline]
    pub fn next(&mut self, bytes: &[u8]) -> Option<Token> {
        with_either!(self, |reader| reader.next(bytes))
    }

    /// Passes over frequent tokens, up to a rare one.
    pub fn skip_frequent(&mut self, bytes: &[u8], method: Method) {
        with_either!(self, |reader| reader.skip_frequent(bytes, method, usize::MAX))
    }

    /// Fills `frames` with the tokens up to about byte `limit`.
    pub fn frame(&mut self, bytes: &[u8], method: Method, limit: usize, buffer: &mut TokenBuffer, frames: &mut Frames) {
        match self {
            Self::Gfx9(reader) => reader.frame(bytes, method, limit, buffer, &mut frames.gfx9, Gfx9Frames::push_buffer),
            Self::Rdna(reader) => reader.frame(bytes, method, limit, buffer, &mut frames.rdna),
        }
    }

    /// As [`Self::frame`], for tokens whose records are only counted. On gfx9, that makes the survey a third quicker.
    pub fn frame_to_count(&mut self, bytes: &[u8], limit: usize, buffer: &mut TokenBuffer, frames: &mut Frames) {
        let method = Method::Fastest;
        match self {
            Self::Gfx9(reader) => {
                reader.frame(bytes, method, limit, buffer, &mut frames.gfx9, Gfx9Frames::push_buffer_to_count)
            }
            Self::Rdna(reader) => reader.frame(bytes, method, limit, buffer, &mut frames.rdna),
        }
    }

    /// As [`Self::frame`], but leaves out nearly all frequent tokens.
    pub fn frame_rare(&mut self, bytes: &[u8], limit: usize, frames: &mut Frames) {
        match self {
            Self::Gfx9(reader) => reader.frame_rare(bytes, limit, &mut frames.gfx9),
            Self::Rdna(reader) => reader.frame_rare(bytes, Method::Fastest, limit, &mut frames.rdna),
        }
    }
}
