//! The public reader, over both families of token.

use super::reader::{Frames, Reader};
use super::rocm_header::RocmHeader;
use super::scan::Method;
use super::timed::{FIRST_28_BITS, Token};
use crate::model::{Cycles, Generation};

/// Every token of one shader engine's stream, in the order of its bytes.
///
/// A last token that the end of the stream cuts short is dropped, since intact streams often end so.
pub struct Tokens<'a> {
    bytes: &'a [u8],
    reader: Reader,
}

impl<'a> Tokens<'a> {
    /// Reads a whole stream, such as the contents of an `.att` file. The header that ROCm puts before a gfx9 stream is
    /// passed over, if it is there. Offsets count from the start of `bytes`.
    pub fn of_stream(generation: Generation, bytes: &'a [u8]) -> Self {
        let has_header = generation == Generation::Gfx9 && RocmHeader::of(bytes).is_some();
        Self::new(generation, bytes, if has_header { RocmHeader::BYTES } else { 0 })
    }

    /// As [`Tokens::of_stream`], for a caller who knows that a gfx9 stream's tokens begin at byte `start`. The later
    /// generations have no header from software, and ignore `start`.
    pub fn new(generation: Generation, bytes: &'a [u8], start: usize) -> Self {
        Self { bytes, reader: Reader::new(generation, bytes, start) }
    }

    /// The next tokens as the decoder frames them: their offsets in nibbles, times and first 28 bits. This is unstable.
    #[doc(hidden)]
    pub fn frame(&mut self, method: Method) -> Vec<(usize, Cycles, u32)> {
        let mut frames = Frames::default();
        let mut buffer = self.reader.new_buffer(true);
        self.reader.frame(self.bytes, method, self.reader.offset() + 1, &mut buffer, &mut frames);
        let Frames { gfx9, rdna } = &frames;
        let mut whole_tokens = gfx9.whole_tokens(self.bytes);
        let mut heads = Vec::from_iter(gfx9.others().iter().map(|&token| whole_tokens.read(token).head()));
        heads.extend(gfx9.issues().iter().map(|&token| gfx9.origin.head_of(token)));
        heads.sort_by_key(|head| head.position);
        for (run, last) in rdna.runs() {
            heads.extend(run.chain(last.map(Token::head)));
        }
        heads.iter().map(|head| (head.position.0, head.time, head.word & FIRST_28_BITS)).collect()
    }

    /// Passes over the frequent tokens, as the quick scan does. This is unstable.
    #[doc(hidden)]
    pub fn skim(&mut self, method: Method) {
        self.reader.skip_frequent(self.bytes, method);
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        self.reader.next(self.bytes)
    }
}
