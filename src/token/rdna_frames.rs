//! The framed tokens of a part of a stream from gfx10 on, which another thread can then act on.

use super::nibble::Nibble;
use super::scan::{Entry, TokenBuffer};
use super::timed::{Token, TokenHead};
use crate::model::Cycles;

/// A series of [`Run`]s, or else only the rare tokens.
#[derive(Default)]
pub(crate) struct RdnaFrames {
    pub rare_tokens: Vec<Token>,
    entries: Vec<Entry>,
    /// The first bits of each entry's token. After a mispredicted branch, they are then one load away.
    words: Vec<u32>,
    runs: Vec<RunEnd>,
}

struct RunEnd {
    /// How many entries there are up to here.
    entries: usize,
    start: usize,
    clock: u64,
    last: Option<Token>,
}

/// What a [`TokenBuffer`] held, as an iterator over its tokens.
pub(crate) struct Run<'a> {
    entries: &'a [Entry],
    words: &'a [u32],
    /// The index of the next token.
    next: usize,
    /// The position and the time from which the entries count.
    start: Nibble,
    clock: u64,
}

impl Run<'_> {
    /// The next token, if its first bits are accepted.
    #[inline(always)]
    pub fn next_if(&mut self, accept: impl FnOnce(u32) -> bool) -> Option<TokenHead> {
        let word = self.words.get(self.next).copied().filter(|&word| accept(word))?;
        let entry = self.entries[self.next];
        self.next += 1;
        Some(TokenHead {
            time: Cycles(self.clock.wrapping_add(entry.delta())),
            position: self.start + entry.position(),
            word,
        })
    }
}

impl Iterator for Run<'_> {
    type Item = TokenHead;

    #[inline(always)]
    fn next(&mut self) -> Option<TokenHead> {
        self.next_if(|_| true)
    }
}

impl RdnaFrames {
    pub fn clear(&mut self) {
        self.rare_tokens.clear();
        self.entries.clear();
        self.words.clear();
        self.runs.clear();
    }

    /// Adds a run, and gives its entries and words for the reader to put in order.
    #[inline(always)]
    pub(super) fn push_run(&mut self, buffer: &TokenBuffer, last: Option<Token>) -> (&mut [Entry], &mut [u32]) {
        let first = self.entries.len();
        self.entries.extend_from_slice(buffer.entries());
        self.words.extend_from_slice(buffer.words());
        self.runs.push(RunEnd { entries: self.entries.len(), start: buffer.start, clock: buffer.clock, last });
        (&mut self.entries[first..], &mut self.words[first..])
    }

    /// Each run with the token after it, which may be of any kind.
    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = (Run<'_>, Option<&Token>)> {
        let mut first = 0;
        self.runs.iter().map(move |end| {
            let own = std::mem::replace(&mut first, end.entries)..end.entries;
            let (entries, words) = (&self.entries[own.clone()], &self.words[own]);
            (Run { entries, words, next: 0, start: Nibble(end.start), clock: end.clock }, end.last.as_ref())
        })
    }
}
