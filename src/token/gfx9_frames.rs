//! The framed tokens of a part of a gfx9 stream, with the ISSUE tokens kept apart by SIMD and then by slot.
//!
//! Neither the kind of the next token nor its number of codes can be predicted. So all sorting here stores each token
//! in any case, and counts it only where it belongs, which takes no branch. Decoding a GEMM is then 15 % quicker, and
//! the wave machines, which no thread can share, take 40 % less time.

use std::ops::Range;

use super::gfx9::{self, ISSUE, MISC, SIMDS, SLOTS_PER_SIMD};
use super::names::Field;
use super::scan::TokenBuffer;
use super::short_token::{Origin, ShortToken};
use super::timed::Token;

/// The scan counts gfx9's positions in bytes.
const NIBBLES_PER_POSITION: usize = 2;

/// A count for each SIMD, all in one register. With an array in memory, each token would wait for the one before.
#[derive(Clone, Copy, Default)]
struct SimdCounts(u64);

impl SimdCounts {
    #[inline(always)]
    fn of(self, simd: usize) -> usize {
        usize::from((self.0 >> (u16::BITS as usize * simd)) as u16)
    }

    #[inline(always)]
    fn count_if(&mut self, simd: usize, condition: bool) {
        self.0 += u64::from(condition) << (u16::BITS as usize * simd);
    }
}

/// The vectors keep their length from one part to the next, which spares clearing them.
#[derive(Default)]
pub(crate) struct Gfx9Frames {
    pub origin: Origin,
    /// Each SIMD's ISSUE tokens are in its column.
    issues: Vec<[ShortToken; SIMDS]>,
    issue_counts: SimdCounts,
    /// The other tokens. One with the type of MISC stands for the next of `unscanned`.
    others: Vec<ShortToken>,
    other_count: usize,
    /// The token after each of the scan's buffers, which is mostly a rare one.
    unscanned: Vec<Token>,
    codes: Vec<ShortToken>,
    /// By SIMD and slot, its part of `codes`.
    codes_by_slot: [[Range<usize>; SLOTS_PER_SIMD]; SIMDS],
}

impl Gfx9Frames {
    pub(super) fn restart(&mut self, origin: Origin) {
        self.origin = origin;
        self.issue_counts = SimdCounts::default();
        self.other_count = 0;
        self.unscanned.clear();
        self.codes_by_slot = Default::default();
    }

    /// Adds a token of any kind, before which the stream was at `before`.
    #[inline(always)]
    pub(super) fn push(&mut self, before: Origin, token: Token) {
        make_room(&mut self.others, self.other_count + 1);
        self.others[self.other_count] = self.origin.token_at(before).with_word(MISC.prefix.into());
        self.other_count += 1;
        self.unscanned.push(token);
    }

    /// Adds the tokens of a buffer that the origin [reaches](Origin::reaches).
    pub(super) fn push_buffer(&mut self, buffer: &TokenBuffer, bytes: &[u8]) {
        let entries = buffer.entries();
        // Between rare tokens there are often only those that pass time.
        if entries.is_empty() {
            return;
        }
        let rows = (0..SIMDS).map(|simd| self.issue_counts.of(simd)).max().unwrap_or(0);
        make_room(&mut self.issues, rows + entries.len());
        make_room(&mut self.others, self.other_count + entries.len());

        let first = self.origin.token_at(Origin { offset: buffer.start, clock: buffer.clock });
        let (issues, others) = (&mut self.issues[..], &mut self.others[..]);
        let (mut issue_counts, mut other_count) = (self.issue_counts, self.other_count);
        buffer.with_words::<NIBBLES_PER_POSITION>(
            bytes,
            #[inline(always)]
            |entry, word| {
                let token = first.later_by(entry.delta(), entry.position()).with_word(word);
                let is_issue = ISSUE.is_prefix_of(word);
                let simd = ISSUE.bits(Field::Simd).short().of(word) as usize;
                issues[issue_counts.of(simd)][simd] = token;
                issue_counts.count_if(simd, is_issue);
                others[other_count] = token;
                other_count += usize::from(!is_issue);
            },
        );
        (self.issue_counts, self.other_count) = (issue_counts, other_count);
    }

    /// The ISSUE tokens of one SIMD, but for any among the `unscanned`.
    #[inline(always)]
    pub fn issues(&self, simd: usize) -> impl Iterator<Item = ShortToken> {
        self.issues[..self.issue_counts.of(simd)].iter().map(move |row| row[simd % SIMDS])
    }

    /// Sorts the codes of those tokens by their slots, and leaves out the many that are 0.
    pub fn sort_codes(&mut self) {
        let mut codes = std::mem::take(&mut self.codes);
        let mut count = 0;
        for simd in 0..SIMDS {
            let all_words = self.issues(simd).fold(0, |all, token| all | token.word());
            for slot in (0..SLOTS_PER_SIMD).filter(|&slot| gfx9::issue_code(all_words, slot) != 0) {
                make_room(&mut codes, count + self.issue_counts.of(simd));
                let first = count;
                count += copy_codes(self.issues(simd), slot, &mut codes[first..]);
                self.codes_by_slot[simd][slot] = first..count;
            }
        }
        self.codes = codes;
    }

    /// The codes of one slot, once they are sorted. A slot that does not exist has none.
    pub fn codes(&self, simd: usize, slot: usize) -> &[ShortToken] {
        self.codes_by_slot[simd].get(slot).map_or(&[], |part| &self.codes[part.clone()])
    }

    /// All other tokens, in order.
    pub fn others(&self) -> &[ShortToken] {
        &self.others[..self.other_count]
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

/// Says how many codes it has copied.
#[inline(never)]
fn copy_codes(issues: impl Iterator<Item = ShortToken>, slot: usize, codes: &mut [ShortToken]) -> usize {
    let mut count = 0;
    for token in issues {
        let code = gfx9::issue_code(token.word(), slot);
        codes[count] = token.with_word(code);
        count += usize::from(code != 0);
    }
    count
}

#[inline(always)]
fn make_room<T: Clone + Default>(items: &mut Vec<T>, length: usize) {
    if items.len() < length {
        items.resize(length, T::default());
    }
}
