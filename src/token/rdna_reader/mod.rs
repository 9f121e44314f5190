//! Reads the tokens of gfx10 and later one by one, and keeps their clock.

mod framing;
#[cfg(test)]
mod tests;

use super::jump_check::{JumpCheck, Sample};
use super::layout::BAD_STAMP;
use super::names::{Field, Kind};
use super::nibble::Nibble;
use super::set::TokenSet;
use super::timed::Token;
use crate::limits;
use crate::model::{Cycles, Generation};

/// What a STAMP token means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StampMeaning {
    /// These cycles are added to the clock.
    Delta(u64),
    /// This is a reading of the realtime counter. It is never 0.
    Realtime(u64),
    Nothing,
}

impl StampMeaning {
    #[inline(always)]
    pub fn of(stamp: &Token) -> Self {
        // gfx10 numbers the meanings, and the later generations have flags.
        const TYPE_DELTA: u64 = 1;
        const TYPE_REALTIME: u64 = 2;
        let (is_delta, is_realtime) = if stamp.has(Field::Type) {
            (stamp.get(Field::Type) == TYPE_DELTA, stamp.get(Field::Type) == TYPE_REALTIME)
        } else {
            (!stamp.flag(Field::Realtime), !stamp.flag(Field::Lost))
        };
        match stamp.get(Field::Value) {
            cycles if is_delta => Self::Delta(cycles),
            tick @ 1.. if is_realtime => Self::Realtime(tick),
            _ => Self::Nothing,
        }
    }

    #[inline(always)]
    fn tick(self) -> Option<u64> {
        match self {
            Self::Realtime(tick) => Some(tick),
            Self::Delta(_) | Self::Nothing => None,
        }
    }
}

/// Frames tokens and keeps the clock.
///
/// It borrows nothing, so that its owner can hold the stream too. Every call must be given the same bytes.
pub(crate) struct RdnaReader {
    set: &'static TokenSet,
    /// Where the next token starts.
    position: Nibble,
    clock: u64,
    jumps: JumpCheck,
    /// The latest search for a realtime sample. It is kept, so that no token is searched twice.
    ahead: Lookahead,
}

#[derive(Clone, Copy)]
struct Lookahead {
    end: Nibble,
    /// The sample that ends there, unless the search gave up.
    tick: Option<u64>,
}

impl RdnaReader {
    pub fn new(generation: Generation, bytes: &[u8]) -> Self {
        let start = Nibble(0);
        Self {
            set: TokenSet::of_rdna_stream(generation, bytes),
            position: start,
            clock: 0,
            jumps: JumpCheck::default(),
            ahead: Lookahead { end: start, tick: None },
        }
    }

    pub fn offset(&self) -> usize {
        self.position.byte()
    }

    pub fn clock(&self) -> Cycles {
        Cycles(self.clock)
    }

    pub fn at_end(&self, bytes: &[u8]) -> bool {
        self.peek(bytes).is_none()
    }

    /// The nibbles of the token that starts with `word`.
    #[inline(always)]
    fn length(&self, word: u128) -> usize {
        self.set.first_byte(word as u8).nibbles.into()
    }

    /// The next token, if it is whole. A STAMP's time does not have its value yet.
    #[inline(always)]
    fn peek(&self, bytes: &[u8]) -> Option<Token> {
        Some(self.peek_padded(bytes))
            .filter(|token| self.position + self.length(token.word) <= Nibble::at_byte(bytes.len()))
    }

    /// As [`Self::peek`], with zeros after the stream's end.
    #[inline(always)]
    fn peek_padded(&self, bytes: &[u8]) -> Token {
        let word = self.position.word_in(bytes);
        let time = Cycles(self.clock + self.set.first_byte(word as u8).whole_delta(word as u32));
        Token { layout: self.set.starting_with(word as u8), word, time, position: self.position }
    }

    /// The next token. Intact streams often end inside one, which is dropped.
    #[inline(always)]
    pub fn next(&mut self, bytes: &[u8]) -> Option<Token> {
        let token = self.peek(bytes)?;
        Some(self.take(bytes, token))
    }

    /// Moves on past the token that has been peeked at, and completes it.
    #[inline(always)]
    fn take(&mut self, bytes: &[u8], peeked: Token) -> Token {
        let Token { mut layout, word, mut time, position } = peeked;
        self.position += self.length(word);
        if self.set.first_byte(word as u8).concerns_reader {
            match layout.kind {
                Kind::Stamp => match self.time_after_stamp(bytes, Token { layout, word, time, position }) {
                    Some(later) => time = later,
                    None => layout = &BAD_STAMP,
                },
                Kind::WaveEnd => self.jumps.wave_ends(),
                _ => self.jumps.wave_starts(),
            }
            self.skip_extension(bytes, layout.kind);
        }
        self.clock = time.0;
        Token { layout, word, time, position }
    }

    /// There is none if the stamp's delta cannot be right.
    #[inline(always)]
    fn time_after_stamp(&mut self, bytes: &[u8], stamp: Token) -> Option<Cycles> {
        let meaning = StampMeaning::of(&stamp);
        if let StampMeaning::Realtime(tick) = meaning {
            self.jumps.sample(Sample { clock: self.clock, tick });
        }
        let StampMeaning::Delta(cycles) = meaning else { return Some(stamp.time) };
        let is_contradicted = self.jumps.can_judge(cycles)
            && self.next_tick(bytes).is_some_and(|next_tick| self.jumps.rules_out(cycles, next_tick));
        (!is_contradicted && self.clock + cycles < limits::STREAM_CYCLES).then_some(Cycles(self.clock + cycles))
    }

    /// The next reading of the realtime counter, if one comes soon.
    #[inline(never)]
    fn next_tick(&mut self, bytes: &[u8]) -> Option<u64> {
        const SEARCHED_NIBBLES: usize = 1 << 17;
        if self.position >= self.ahead.end {
            let mut scout = Self { ..*self };
            let mut tick = None;
            while tick.is_none()
                && scout.position < self.position + SEARCHED_NIBBLES
                && let Some(token) = scout.peek(bytes)
            {
                scout.position += self.length(token.word);
                scout.skip_extension(bytes, token.kind());
                if token.kind() == Kind::Stamp {
                    tick = StampMeaning::of(&token).tick();
                }
            }
            self.ahead = Lookahead { end: scout.position, tick };
        }
        self.ahead.tick
    }

    #[inline(always)]
    fn skip_extension(&mut self, bytes: &[u8], kind: Kind) {
        if kind == Kind::WaveStartExt && self.set.generation >= Generation::Gfx12 {
            self.skip_extension_bytes(bytes);
        }
    }

    /// An extended start goes on for as long as bytes with their lowest bit set follow it. Padding may lie between.
    fn skip_extension_bytes(&mut self, bytes: &[u8]) {
        const EXTENSION_FLAG: u8 = 1;
        const BYTE_NIBBLES: usize = 2;
        while self.position + BYTE_NIBBLES <= Nibble::at_byte(bytes.len()) {
            let byte = self.position.word_in(bytes) as u8;
            let next = self.set.first_byte(byte);
            if byte & EXTENSION_FLAG != 0 {
                self.position += BYTE_NIBBLES;
            } else if next.kind == Kind::Nop {
                self.position += usize::from(next.nibbles);
            } else {
                break;
            }
        }
    }
}
