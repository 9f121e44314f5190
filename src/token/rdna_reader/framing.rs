//! Frames many tokens at a time, with the scan for the frequent ones.

use super::{RdnaReader, StampMeaning};
use crate::model::{Cycles, Generation};
use crate::token::jump_check::Sample;
use crate::token::late_ready::advance_ready_tokens;
use crate::token::names::{Field, Kind};
use crate::token::nibble::Nibble;
use crate::token::rdna::{GFX12_STAMP, MISC, REG};
use crate::token::rdna_frames::RdnaFrames;
use crate::token::scan::{self, Entry, Leaps, Method, ScanPoint, TokenBuffer};
use crate::token::timed::{Token, TokenHead};

impl RdnaReader {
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
        let set = self.set;
        loop {
            let mut at = ScanPoint { position: self.position.0, delta: self.clock };
            let has_token = leaps.follow(&mut at);
            (self.position, self.clock) = (Nibble(at.position), at.delta);
            if !has_token {
                return;
            }
            if !self.take_burst(bytes, leaps.end(), |head| frames.rare_tokens.push(set.whole_token(bytes, &head))) {
                let token = self.take(bytes, self.peek_padded(bytes));
                self.add_rare(token, frames);
            }
        }
    }

    /// Takes REG, MISC and, from gfx12 on, realtime samples, for as long as they follow each other before `end`,
    /// and says whether there were any. `add` gets those that do more than pass time.
    ///
    /// Most rare tokens come so. With a known length, the next need not wait until this one has been looked up. That
    /// makes the survey a tenth quicker, and decoding 2 %.
    #[inline(always)]
    fn take_burst(&mut self, bytes: &[u8], end: Nibble, mut add: impl FnMut(TokenHead)) -> bool {
        let (start, mut position, mut clock) = (self.position, self.position, self.clock);
        while position < end
            && let Some(word) = position.head_in(bytes)
        {
            let head_at = move |clock| TokenHead { time: Cycles(clock), position, word };
            if REG.is_prefix_of(word) {
                clock += u64::from(REG.bits(Field::Delta).short().of(word));
                add(head_at(clock));
                position += REG.nibbles().into();
            } else if MISC.is_prefix_of(word) {
                let misc = self.set.first_byte(word as u8);
                clock += misc.whole_delta(word);
                if !misc.only_passes_time(word) {
                    add(head_at(clock));
                }
                position += MISC.nibbles().into();
            } else if let Some(tick) = self.tick_from_gfx12(bytes, head_at(clock)) {
                self.jumps.sample(Sample { clock, tick });
                add(head_at(clock));
                position += GFX12_STAMP.nibbles().into();
            } else {
                break;
            }
        }
        (self.position, self.clock) = (position, clock);
        position > start
    }

    /// The reading of the realtime counter, if the token is a STAMP of gfx12 or later that has one.
    ///
    /// An idle shader engine sends such samples and MISC tokens in turns. Taking them in one burst makes the survey 5 %
    /// quicker on gfx12.
    #[inline(always)]
    fn tick_from_gfx12(&self, bytes: &[u8], head: TokenHead) -> Option<u64> {
        if !GFX12_STAMP.is_prefix_of(head.word) || self.set.generation < Generation::Gfx12 {
            return None;
        }
        StampMeaning::of(&head.whole_token(&GFX12_STAMP, bytes)).tick()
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
        // The other half of the range is for the deltas that the scan and the bursts add without a check.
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
            let add = |head: TokenHead| {
                let delta = head.time.0.wrapping_sub(buffer.clock);
                buffer.push(ScanPoint { position: head.position.0, delta }, head.word);
            };
            if self.take_burst(bytes, usual_end, add) {
                continue;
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

    #[inline(always)]
    fn only_passes_time(&self, token: &Token) -> bool {
        self.set.first_byte(token.word as u8).only_passes_time(token.word as u32)
    }
}
