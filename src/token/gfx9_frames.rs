//! The framed tokens of a part of a gfx9 stream, with the codes of the ISSUE tokens sorted by SIMD and slot.
//!
//! Neither the kind of the next token nor its number of codes can be predicted. So each list is sifted from the one
//! before it, which takes no branch. That spares the wave machines, which no thread can share, most of their branches.

use std::ops::Range;

use super::gfx9::{self, INST, ISSUE, MISC, SIMDS, SLOTS_PER_SIMD};
use super::scan::{Method, SiftedList, TokenBuffer, vectorized};
use super::short_token::{Origin, ShortToken};
use super::timed::Token;

#[derive(Default)]
pub(crate) struct Gfx9Frames {
    pub origin: Origin,
    /// All tokens that are not only counted. One with the type of MISC stands for the next of `unscanned`.
    tokens: Vec<ShortToken>,
    /// The token after each of the scan's buffers, which is mostly a rare one.
    unscanned: Vec<Token>,
    /// The first bits of those of the scan's tokens that were framed only to be counted.
    counted_words: Vec<u32>,
    /// The ISSUE tokens of all SIMDs.
    issues: SiftedList,
    /// The rest of `tokens`.
    others: SiftedList,
    /// Those of `issues` by SIMD, while their codes are being sorted. This is kept for its memory.
    issues_by_simd: SiftedList,
    codes: SiftedList,
    /// By SIMD and slot, its part of `codes`.
    codes_by_slot: [[Range<usize>; SLOTS_PER_SIMD]; SIMDS],
}

impl Gfx9Frames {
    pub(super) fn restart(&mut self, origin: Origin) {
        self.origin = origin;
        self.tokens.clear();
        self.unscanned.clear();
        self.counted_words.clear();
        self.codes_by_slot = Default::default();
    }

    /// Adds a token of any kind, before which the stream was at `before`.
    #[inline(always)]
    pub(super) fn push(&mut self, before: Origin, token: Token) {
        self.tokens.push(self.origin.token_at(before).with_word(MISC.prefix.into()));
        self.unscanned.push(token);
    }

    /// Adds the tokens of a buffer that the origin [reaches](Origin::reaches).
    pub(super) fn push_buffer(&mut self, method: Method, buffer: &TokenBuffer) {
        let tokens = self.origin.tokens_in(buffer);
        vectorized(method, || self.tokens.extend(tokens));
    }

    /// As [`Self::push_buffer`], but of INST and ISSUE tokens it keeps only the words.
    pub(super) fn push_buffer_to_count(&mut self, method: Method, buffer: &TokenBuffer) {
        let is_other = |word: u32| !INST.is_prefix_of(word) & !ISSUE.is_prefix_of(word);
        self.counted_words.extend_from_slice(buffer.words());
        if vectorized(method, || buffer.words().iter().fold(false, |any, &word| any | is_other(word))) {
            self.tokens.extend(self.origin.tokens_in(buffer).filter(|token| is_other(token.word())));
        }
    }

    /// The INST and ISSUE tokens among these are in no other list.
    pub fn counted_words(&self) -> &[u32] {
        &self.counted_words
    }

    /// Parts the ISSUE tokens from the others, once all have been added.
    pub(super) fn split_off_issues(&mut self, method: Method) {
        let Self { tokens, issues, others, .. } = self;
        SiftedList::part([issues, others], method, tokens, |token| ISSUE.is_prefix_of(token.word()));
    }

    /// The ISSUE tokens, but for any among the `unscanned`.
    pub fn issues(&self) -> &[ShortToken] {
        &self.issues
    }

    /// Sorts the codes of those tokens by their SIMDs and slots, and leaves out the many that are 0.
    pub fn sort_codes(&mut self, method: Method) {
        let Self { issues, issues_by_simd, codes, .. } = self;
        codes.clear();
        let piles: [_; SIMDS] = issues_by_simd.deal(method, issues, |token| gfx9::issue_simd(token.word()));
        for (pile, by_slot) in piles.into_iter().zip(&mut self.codes_by_slot) {
            let issues_of_simd = &issues_by_simd[pile];
            let all_words = vectorized(method, || issues_of_simd.iter().fold(0, |all, token| all | token.word()));
            for slot in (0..SLOTS_PER_SIMD).filter(|&slot| gfx9::issue_code(all_words, slot) != 0) {
                by_slot[slot] = codes.sift(method, issues_of_simd, move |token| {
                    let code = gfx9::issue_code(token.word(), slot);
                    (code != 0).then_some(token.with_word(code))
                });
            }
        }
    }

    /// The codes of one slot, once they are sorted. A slot that does not exist has none.
    pub fn codes(&self, simd: usize, slot: usize) -> &[ShortToken] {
        self.codes_by_slot[simd].get(slot).map_or(&[], |part| &self.codes[part.clone()])
    }

    /// The tokens that [`Self::issues`] leaves out, in order.
    pub fn others(&self) -> &[ShortToken] {
        &self.others
    }

    /// The reader of the rest of those. `bytes` is the whole stream.
    pub fn whole_tokens<'a>(&'a self, bytes: &'a [u8]) -> WholeTokens<'a> {
        WholeTokens { origin: self.origin, unscanned: self.unscanned.iter(), bytes }
    }
}

/// Makes whole tokens of [`Gfx9Frames::others`].
pub(crate) struct WholeTokens<'a> {
    origin: Origin,
    unscanned: std::slice::Iter<'a, Token>,
    bytes: &'a [u8],
}

impl WholeTokens<'_> {
    /// It must get the tokens in order, and may miss only INSTs.
    #[inline]
    pub fn read(&mut self, token: ShortToken) -> Token {
        if MISC.is_prefix_of(token.word())
            && let Some(&unscanned) = self.unscanned.next()
        {
            return unscanned;
        }
        self.origin.head_of(token).whole_token(gfx9::layout_of(token.word()), self.bytes)
    }
}
