//! The compact form in which gfx9's frequent tokens are sorted and compared.

use super::gfx9::TICK;
use super::nibble::Nibble;
use super::scan::TokenBuffer;
use super::timed::TokenHead;
use crate::model::Cycles;

/// A frequent token in eight bytes. From the top down, it has its time, its position and its first bits, so these
/// compare in the order of the stream. Time and position count from the [`Origin`] of its frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub(crate) struct ShortToken(u64);

impl ShortToken {
    /// This comes after all tokens.
    pub const LAST: Self = Self(u64::MAX);
    const WORD_BITS: u32 = 28;
    /// A token starts at an even byte, so the lowest bit of a position is free for the word's highest.
    const POSITION_SHIFT: u32 = Self::WORD_BITS - 1;
    const TICKS_SHIFT: u32 = Self::POSITION_SHIFT + u16::BITS;
    const WORD_MASK: u64 = (1 << Self::WORD_BITS) - 1;

    /// In the list of a slot's codes, the code that has taken the place of the word. A byte needs no mask.
    #[inline(always)]
    pub fn code(self) -> u32 {
        (self.0 as u8).into()
    }

    /// The token's first 28 bits.
    #[inline(always)]
    pub fn word(self) -> u32 {
        (self.0 & Self::WORD_MASK) as u32
    }

    #[inline(always)]
    pub(super) fn with_word(self, word: u32) -> Self {
        Self((self.0 & !Self::WORD_MASK) | (u64::from(word) & Self::WORD_MASK))
    }

    /// This wraps where the origin does not [reach](Origin::reaches), as when only rare tokens are framed.
    #[inline(always)]
    pub(super) fn later_by(self, ticks: u64, bytes: usize) -> Self {
        Self(self.0.wrapping_add(ticks << Self::TICKS_SHIFT).wrapping_add((bytes as u64) << Self::POSITION_SHIFT))
    }
}

/// The point of a stream from which its short tokens count.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    pub(super) offset: usize,
    pub(super) clock: u64,
}

impl Origin {
    #[inline(always)]
    pub fn time_of(self, token: ShortToken) -> Cycles {
        Cycles(self.clock + TICK * (token.0 >> ShortToken::TICKS_SHIFT))
    }

    pub(super) fn head_of(self, token: ShortToken) -> TokenHead {
        let bytes = (token.with_word(0).0 >> ShortToken::POSITION_SHIFT) as u16;
        TokenHead {
            time: self.time_of(token),
            position: Nibble::at_byte(self.offset + usize::from(bytes)),
            word: token.word(),
        }
    }

    /// Whether short tokens can hold all of a [`TokenBuffer`] that starts at `later`.
    pub(super) fn reaches(self, later: Self) -> bool {
        // A buffer's tokens take less than the other half of the range.
        const MOST_TICKS: u64 = (u64::MAX >> ShortToken::TICKS_SHIFT) / 2;
        const MOST_BYTES: usize = u16::MAX as usize - TokenBuffer::POSITIONS;
        later.offset - self.offset <= MOST_BYTES && (later.clock - self.clock) / TICK <= MOST_TICKS
    }

    /// The tokens of a buffer that it [reaches](Self::reaches).
    #[inline(always)]
    pub(super) fn tokens_in(self, buffer: &TokenBuffer) -> impl Iterator<Item = ShortToken> {
        let first = self.token_at(Self { offset: buffer.start, clock: buffer.clock });
        let tokens = buffer.entries().iter().zip(buffer.words());
        tokens.map(move |(entry, &word)| first.later_by(entry.delta(), entry.position()).with_word(word))
    }

    /// A short token with no word, at `later`.
    pub(super) fn token_at(self, later: Self) -> ShortToken {
        ShortToken::default().later_by((later.clock - self.clock) / TICK, later.offset - self.offset)
    }
}
