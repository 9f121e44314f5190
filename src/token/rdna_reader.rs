//! Frames the tokens of gfx10 and later, and keeps their clock.

use super::jump_check::{JumpCheck, Sample};
use super::late_ready::advance_ready_tokens;
use super::layout::BAD_STAMP;
use super::names::{Field, Kind};
use super::nibble::Nibble;
use super::rdna::{MISC, REG};
use super::rdna_frames::RdnaFrames;
use super::scan::{self, Entry, Leaps, Method, ScanPoint, TokenBuffer};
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
        // Most rare tokens are of these two kinds, and come in bursts. With a known length, the next need not wait
        // until this one has been looked up. That makes the survey a tenth quicker, and framing 4 %.
        for common in [&REG, &MISC] {
            if common.is_prefix_of(word as u32) {
                (self.position, self.clock) = (position + common.nibbles().into(), time.0);
                return peeked;
            }
        }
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

    #[inline(always)]
    fn only_passes_time(&self, token: &Token) -> bool {
        self.set.first_byte(token.word as u8).only_passes_time(token.word as u32)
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
                if token.kind() == Kind::Stamp
                    && let StampMeaning::Realtime(reading) = StampMeaning::of(&token)
                {
                    tick = Some(reading);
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

    /// A buffer for [`Self::frame`]. It leaves out padding and time tokens, and exec tokens unless they are wanted.
    pub fn new_buffer(&self, executions: bool) -> Box<TokenBuffer> {
        TokenBuffer::new(|first_nibble| match self.set.first_byte(first_nibble).kind {
            Kind::Nop | Kind::Time => false,
            Kind::AluExec | Kind::MemExec => executions,
            _ => true,
        })
    }

    /// Fills `frames` with the tokens up to about byte `limit`, but for those that only pass time.
    pub fn frame(
        &mut self,
        bytes: &[u8],
        method: Method,
        limit: usize,
        buffer: &mut TokenBuffer,
        frames: &mut RdnaFrames,
    ) {
        frames.clear();
        while self.offset() < limit && !self.at_end(bytes) {
            self.frame_run(bytes, method, buffer, frames);
        }
    }

    /// As [`Self::frame`], but leaves out nearly all frequent tokens.
    pub fn frame_rare(&mut self, bytes: &[u8], method: Method, limit: usize, frames: &mut RdnaFrames) {
        frames.clear();
        let mut leaps = Leaps::new();
        while leaps.cover(method, &self.set.scan_tables, bytes, self.offset()..limit.min(bytes.len())) {
            self.follow(&leaps, bytes, frames);
        }
        while self.offset() < limit {
            self.skip_frequent(bytes, method, limit);
            let Some(token) = self.next(bytes) else { break };
            self.add_rare(token, frames);
        }
    }

    /// Adds the rare tokens that the leaps cover. Not inlining this makes the survey 1 % quicker.
    #[inline(never)]
    fn follow(&mut self, leaps: &Leaps, bytes: &[u8], frames: &mut RdnaFrames) {
        loop {
            let mut at = ScanPoint { position: self.position.0, delta: self.clock };
            let has_token = leaps.follow(&mut at);
            (self.position, self.clock) = (Nibble(at.position), at.delta);
            if !has_token {
                return;
            }
            // The leaps end half a vector before the stream does, so the token is whole.
            let token = self.take(bytes, self.peek_padded(bytes));
            self.add_rare(token, frames);
        }
    }

    #[inline(always)]
    fn add_rare(&self, token: Token, frames: &mut RdnaFrames) {
        if !self.only_passes_time(&token) {
            frames.rare_tokens.push(token);
        }
    }

    /// Frames tokens, rare ones too, in the order in which they take effect. A bad stamp, or a token too late for the
    /// buffer to hold its time, is the run's last.
    fn frame_run(&mut self, bytes: &[u8], method: Method, buffer: &mut TokenBuffer, frames: &mut RdnaFrames) {
        // A cycle's tokens may have to change places, so the buffer's last quarter is kept for finishing a cycle.
        const USUAL_NIBBLES: usize = TokenBuffer::POSITIONS * 3 / 4;
        // The other half of the range is for the deltas that the scan adds without a check.
        const LARGEST_CHECKED_DELTA: u64 = Entry::LARGEST_DELTA / 2;
        // Times count from one cycle back, so that the first token can be made earlier too.
        buffer.restart(self.position.0, self.clock.wrapping_sub(1));
        let usual_end = self.position + USUAL_NIBBLES;
        let latest_end = self.position + TokenBuffer::POSITIONS;
        let mut left_over = None;
        loop {
            if self.position < usual_end && self.at_frequent_token(bytes) {
                // The scan stops a margin short. Taking that margin's tokens one by one would cost 3 % of decoding.
                self.scan(bytes, method, usual_end.byte() + scan::MARGIN, Some(buffer));
            }
            let position = self.position;
            if position >= usual_end && (position >= latest_end || self.at_end_of_cycle(bytes)) {
                break;
            }
            let Some(token) = self.next(bytes) else { break };
            let delta = token.time.0.wrapping_sub(buffer.clock);
            if delta > LARGEST_CHECKED_DELTA || token.kind() == Kind::BadStamp {
                left_over = Some(token);
                break;
            }
            if !self.only_passes_time(&token) {
                buffer.push(ScanPoint { position: position.0, delta }, token.head().word);
            }
        }
        scan::vectorized(
            method,
            #[inline(always)]
            || {
                if self.set.generation <= Generation::Gfx11 {
                    advance_ready_tokens(buffer);
                }
                frames.push_run(buffer, left_over);
            },
        );
    }

    #[inline(always)]
    fn at_end_of_cycle(&self, bytes: &[u8]) -> bool {
        self.peek(bytes).is_none_or(|next| next.time > self.clock())
    }

    /// Passes over frequent tokens, up to a rare one or to about byte `limit`.
    #[inline(always)]
    pub fn skip_frequent(&mut self, bytes: &[u8], method: Method, limit: usize) {
        if self.at_frequent_token(bytes) {
            self.scan(bytes, method, limit, None);
        }
    }

    /// Rare tokens come in bursts, and one look is cheaper than starting a scan.
    #[inline(always)]
    fn at_frequent_token(&self, bytes: &[u8]) -> bool {
        let byte = bytes.get(self.position.byte());
        byte.is_some_and(|byte| self.set.scan_tables.is_frequent(byte >> self.position.shift()))
    }

    #[inline(always)]
    fn scan(&mut self, bytes: &[u8], method: Method, limit: usize, buffer: Option<&mut TokenBuffer>) {
        // A buffer's entries count from its own clock.
        let base = buffer.as_ref().map_or(self.clock, |buffer| buffer.clock);
        let start = ScanPoint { position: self.position.0, delta: self.clock.wrapping_sub(base) };
        let end = scan::scan_rdna(method, &self.set.scan_tables, bytes, limit, start, buffer);
        self.position = Nibble(end.position);
        self.clock = base.wrapping_add(end.delta);
    }
}
