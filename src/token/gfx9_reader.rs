//! Frames gfx9's tokens and keeps their clock.

use super::gfx9::{self, MISC, STAMP, TICK, misc};
use super::gfx9_frames::Gfx9Frames;
use super::layout::BAD_STAMP;
use super::names::Field;
use super::nibble::Nibble;
use super::scan::{self, Method, ScanPoint, ScanTables, TokenBuffer};
use super::set::TokenSet;
use super::short_token::Origin;
use super::timed::Token;
use crate::limits;
use crate::model::{Cycles, Generation};

/// Frames tokens and keeps the clock, which never runs backwards.
///
/// It borrows nothing, so that its owner can hold the stream too. Every call must be given the same bytes.
pub(crate) struct Gfx9Reader {
    tables: &'static ScanTables,
    /// The byte at which the next token starts.
    offset: usize,
    clock: u64,
    /// The value of a stamp that stands for time 0.
    origin: Option<i64>,
    /// The offset of a stamp or reset that an earlier reset has claimed. Its delta does not count.
    claimed: Option<usize>,
}

impl Gfx9Reader {
    pub fn new(bytes: &[u8], start: usize) -> Self {
        let tables = &TokenSet::of(Generation::Gfx9, false).scan_tables;
        Self { tables, offset: start.min(bytes.len()), clock: 0, origin: None, claimed: None }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn clock(&self) -> Cycles {
        Cycles(self.clock)
    }

    pub fn at_end(&self, bytes: &[u8]) -> bool {
        whole_token_at(bytes, self.offset).is_none()
    }

    /// The next token. One that the end of the stream cuts short is dropped.
    #[inline(always)]
    pub fn next(&mut self, bytes: &[u8]) -> Option<Token> {
        let offset = self.offset;
        let word = whole_token_at(bytes, offset)?;
        let head = word as u32;
        let mut layout = gfx9::layout_of(head);
        self.offset += gfx9::length(head);
        if self.claimed != Some(offset) {
            let earliest = self.clock;
            self.clock += TICK * gfx9::delta(head);
            if gfx9::is_misc(head, misc::TIME_RESET) && !self.claim_stamp(bytes, earliest) {
                layout = &BAD_STAMP;
            }
        }
        Some(Token { layout, word, time: self.clock(), position: Nibble::at_byte(offset) })
    }

    /// After a long silence the hardware sends a reset, the token that ended the silence, and only then the stamp
    /// that says how long it was. So this looks ahead from the reset. Returns false if the stamp cannot be right.
    fn claim_stamp(&mut self, bytes: &[u8], earliest: u64) -> bool {
        let mut offset = self.offset;
        while let Some(word) = whole_token_at(bytes, offset) {
            let head = word as u32;
            if gfx9::token_type(head) == STAMP.prefix {
                self.claimed = Some(offset);
                return self.set_clock(STAMP.bits(Field::Value).of(word) as i64, earliest);
            }
            // A second reset before any stamp is discarded, and leaves the first one a mere delta.
            if gfx9::is_misc(head, misc::TIME_RESET) {
                self.claimed = Some(offset);
                return true;
            }
            offset += gfx9::length(head);
        }
        true
    }

    /// Sets the clock by a stamp. Returns false if that would take it before `earliest`, or days ahead.
    fn set_clock(&mut self, stamp: i64, earliest: u64) -> bool {
        const TICK_CYCLES: i64 = TICK as i64;
        let is_first = self.origin.is_none();
        // As in AMD's decoder, the first stamp stands for one tick before the clock.
        let origin = *self.origin.get_or_insert(stamp - self.clock as i64 + TICK_CYCLES);
        let time = (stamp - origin).div_euclid(TICK_CYCLES) * TICK_CYCLES;
        let is_possible = time > 0 && (is_first || (earliest..limits::STREAM_CYCLES).contains(&(time as u64)));
        if is_possible {
            self.clock = earliest.max(time as u64);
        } else if !is_first {
            // Later stamps can still be trusted to measure the time since this one.
            self.origin = Some(stamp - self.clock as i64);
        }
        is_possible || is_first
    }

    /// A buffer for [`Self::frame`]. It leaves out the tokens that only pass time.
    pub fn new_buffer() -> Box<TokenBuffer> {
        TokenBuffer::new(|first_nibble| first_nibble != MISC.prefix)
    }

    fn here(&self) -> Origin {
        Origin { offset: self.offset, clock: self.clock }
    }

    /// Fills `frames` with the tokens up to about byte `limit`, or fewer if they span a long time.
    /// `push` adds those of the scan.
    pub fn frame(
        &mut self,
        bytes: &[u8],
        method: Method,
        limit: usize,
        buffer: &mut TokenBuffer,
        frames: &mut Gfx9Frames,
        push: fn(&mut Gfx9Frames, Method, &TokenBuffer),
    ) {
        const WIDEST_BLOCK: usize = 128;
        // Whole blocks and a margin leave the plain scan no tail, which makes decoding 2 to 7 % quicker.
        const BYTES_PER_SCAN: usize = TokenBuffer::POSITIONS - WIDEST_BLOCK + scan::MARGIN;
        frames.restart(self.here());
        while self.offset < limit && frames.origin.reaches(self.here()) {
            if self.at_frequent_token(bytes) {
                buffer.restart(self.offset, self.clock);
                self.scan(bytes, method, self.offset + BYTES_PER_SCAN, Some(buffer));
                push(frames, method, buffer);
            }
            if !self.frame_one(bytes, frames) {
                break;
            }
        }
        frames.split_off_issues(method);
    }

    /// As [`Self::frame`], but leaves out nearly all frequent tokens.
    pub fn frame_rare(&mut self, bytes: &[u8], limit: usize, frames: &mut Gfx9Frames) {
        frames.restart(self.here());
        while self.offset < limit {
            self.skip_frequent(bytes, Method::Fastest, limit);
            if !self.frame_one(bytes, frames) {
                break;
            }
        }
        frames.split_off_issues(Method::Fastest);
    }

    /// Returns whether there was a token.
    #[inline(always)]
    fn frame_one(&mut self, bytes: &[u8], frames: &mut Gfx9Frames) -> bool {
        let before = self.here();
        let Some(token) = self.next(bytes) else { return false };
        frames.push(before, token);
        true
    }

    /// Passes over frequent tokens, up to a rare one or to about byte `limit`.
    pub fn skip_frequent(&mut self, bytes: &[u8], method: Method, limit: usize) {
        if self.at_frequent_token(bytes) {
            self.scan(bytes, method, limit, None);
        }
    }

    /// Shader data comes in bursts of rare tokens, and one look is cheaper than starting a scan.
    #[inline(always)]
    fn at_frequent_token(&self, bytes: &[u8]) -> bool {
        bytes.get(self.offset).is_some_and(|&byte| self.tables.is_frequent(byte))
    }

    fn scan(&mut self, bytes: &[u8], method: Method, limit: usize, buffer: Option<&mut TokenBuffer>) {
        let bytes = &bytes[..limit.min(bytes.len())];
        let start = ScanPoint { position: self.offset, delta: 0 };
        let end = scan::scan_gfx9(method, self.tables, bytes, start, buffer);
        self.offset = end.position;
        self.clock += TICK * end.delta;
    }
}

/// The stream's bits from `offset` on, unless it ends before the token there does.
fn whole_token_at(bytes: &[u8], offset: usize) -> Option<u128> {
    let word = Nibble::at_byte(offset).word_in(bytes);
    (offset + gfx9::length(word as u32) <= bytes.len()).then_some(word)
}
