//! The framed tokens of a part of a stream from gfx10 on, which another thread can then act on.

use std::slice;

use super::nibble::Nibble;
use super::scan::{Entry, TokenBuffer};
use super::timed::{Token, TokenHead};
use crate::model::Cycles;

/// A series of [`Run`]s, or else only the rare tokens.
#[derive(Default)]
pub(crate) struct RdnaFrames {
    pub rare_tokens: Vec<Token>,
    /// Each has the first bits of its token. After a mispredicted branch, they are then one load away.
    entries: Vec<(Entry, u32)>,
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
#[derive(Clone)]
pub(crate) struct Run<'a> {
    entries: slice::Iter<'a, (Entry, u32)>,
    /// The position and the time from which the entries count.
    start: Nibble,
    clock: u64,
}

impl Run<'_> {
    /// Passes over so many tokens, which must be there.
    #[inline(always)]
    pub fn advance(&mut self, tokens: usize) {
        self.entries = self.entries.as_slice()[tokens..].iter();
    }

    /// How many tokens are left.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The next token, if its first bits are accepted.
    #[inline(always)]
    pub fn next_if(&mut self, accept: impl FnOnce(u32) -> bool) -> Option<TokenHead> {
        let &(entry, word) = self.entries.as_slice().first().filter(|&&(_, word)| accept(word))?;
        self.entries.next();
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
        self.runs.clear();
    }

    #[inline(always)]
    pub(super) fn push_run(&mut self, buffer: &TokenBuffer, last: Option<Token>) {
        self.entries.extend(buffer.entries().iter().copied().zip(buffer.words().iter().copied()));
        self.runs.push(RunEnd { entries: self.entries.len(), start: buffer.start, clock: buffer.clock, last });
    }

    /// Each run with the token after it, which may be of any kind.
    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = (Run<'_>, Option<&Token>)> {
        let mut first = 0;
        self.runs.iter().map(move |end| {
            let own = std::mem::replace(&mut first, end.entries)..end.entries;
            (Run { entries: self.entries[own].iter(), start: Nibble(end.start), clock: end.clock }, end.last.as_ref())
        })
    }
}
