//! What each gfx9 token does.

use std::hint::select_unpredictable;

use super::ops::{self, OPS};
use super::slots::{SLOT_INDICES, SLOTS_PER_SIMD, slot_index, slot_index_of};
use super::wave::{Phase, TracedWave};
use crate::decode::engine::Engine;
use crate::decode::family::Family;
use crate::decode::queue::queue_number;
use crate::decode::registers::compute;
use crate::decode::volume::RecordCount;
use crate::model::{
    Category, CounterSample, Cycles, Damage, EventKind, HardwareEvent, Occupant, Place, RegisterSpace, ShaderData,
};
use crate::token::gfx9::{INST, ISSUE, TICK, misc, token_type};
use crate::token::{Field, Frames, Gfx9Reader, Kind, Token, TokenHead};

/// A WAVE_START with a larger `Count` than a wave has lanes saves or restores a context.
const LANES: u64 = 64;

/// Applies tokens to the traced waves and to the engine.
pub(in crate::decode) struct Gfx9Decoder {
    /// The open waves of the traced CU, by [`slot_index`].
    waves: [Option<Box<TracedWave>>; SLOT_INDICES],
    phase: Phase,
    /// Whether tokens have been lost, so that an end without a start need not be a wave from before the trace.
    after_loss: bool,
    /// Whether a reset of the time has come, and its stamp has not.
    awaits_stamp: bool,
    /// Whether instruction tokens are being passed over.
    is_passing_over: bool,
}

impl Family for Gfx9Decoder {
    fn pass_over(&mut self, frames: &Frames, bytes: &[u8], engine: &mut Engine) -> RecordCount {
        self.is_passing_over = true;
        let mut records = RecordCount::default();
        self.read(
            frames,
            bytes,
            engine,
            #[inline(always)]
            |_, _, head| count_records(head.word, &mut records),
        );
        records
    }

    fn decode(&mut self, frames: &Frames, bytes: &[u8], engine: &mut Engine) {
        self.is_passing_over = false;
        self.read(
            frames,
            bytes,
            engine,
            #[inline(always)]
            |decoder, engine, head| decoder.instruction_token(engine, head),
        );
    }

    fn release_sleeping_waves(&mut self, engine: &mut Engine) {
        for wave in self.waves.iter_mut().flatten() {
            wave.release_if_asleep(engine);
        }
    }

    fn finish(&mut self, engine: &mut Engine) -> usize {
        let mut open_waves = 0;
        for wave in self.waves.iter_mut().filter_map(Option::take) {
            wave.abandon(engine);
            open_waves += 1;
        }
        open_waves
    }
}

impl Gfx9Decoder {
    pub fn new() -> Self {
        Self {
            waves: [const { None }; _],
            phase: Phase::INITIAL,
            after_loss: false,
            awaits_stamp: false,
            is_passing_over: false,
        }
    }

    /// Offers each token to `frequent`, which says whether it has dealt with it.
    #[inline(always)]
    fn read(
        &mut self,
        frames: &Frames,
        bytes: &[u8],
        engine: &mut Engine,
        mut frequent: impl FnMut(&mut Self, &mut Engine, &TokenHead) -> bool,
    ) {
        for run in frames.runs() {
            for head in Gfx9Reader::heads(&run) {
                if !frequent(self, engine, &head) {
                    self.other_token(engine, &Gfx9Reader::whole_token(bytes, &head));
                }
            }
            if let Some(token) = run.last
                && !frequent(self, engine, &token.head())
            {
                self.other_token(engine, token);
            }
        }
    }

    /// Handles ISSUE, and INST for an open wave. Returns false for any other token.
    #[inline(always)]
    fn instruction_token(&mut self, engine: &mut Engine, head: &TokenHead) -> bool {
        if token_type(head.word) == ISSUE.prefix {
            self.issue(engine, head);
            return true;
        }
        token_type(head.word) == INST.prefix && self.inst(head)
    }

    /// Gives each slot its code, lowest slot first. Most codes are 0, which means nothing.
    #[inline(always)]
    fn issue(&mut self, engine: &mut Engine, head: &TokenHead) {
        const CODE_BITS: u32 = 2;
        const CODE_MASK: u32 = 0b11;
        let simd = ISSUE.bits(Field::Simd).short().of(head.word);
        let mut codes = ISSUE.bits(Field::Codes).short().of(head.word);
        while codes != 0 {
            let slot = codes.trailing_zeros() / CODE_BITS;
            let shift = CODE_BITS * slot;
            if let Some(wave) = &mut self.waves[slot_index(simd, slot)] {
                wave.issue_code(engine, (codes >> shift) & CODE_MASK, head.time);
            }
            codes &= !(CODE_MASK << shift);
        }
    }

    /// Returns whether the slot has a wave.
    #[inline(always)]
    fn inst(&mut self, head: &TokenHead) -> bool {
        let field = |field| INST.bits(field).short().of(head.word);
        let Some(wave) = &mut self.waves[slot_index(field(Field::Simd), field(Field::Slot))] else { return false };
        wave.inst(field(Field::Op), head.time, &mut self.phase);
        true
    }

    #[inline(never)]
    fn other_token(&mut self, engine: &mut Engine, token: &Token) {
        if token.get(Field::Slot) >= SLOTS_PER_SIMD {
            return engine.damage(token, Damage::BadToken);
        }
        match token.kind() {
            Kind::Misc => self.misc(engine, token),
            Kind::Stamp => self.awaits_stamp = false,
            Kind::BadStamp => engine.damage(token, Damage::BadTime),
            Kind::WaveStart => self.wave_start(engine, token),
            Kind::WaveEnd => self.wave_end(engine, token),
            Kind::Inst if !self.is_passing_over => self.inst_without_wave(engine, token),
            Kind::InstPc => {
                if let Some(wave) = &mut self.waves[slot_index_of(token)] {
                    wave.new_pc(engine.program_counter(token));
                }
            }
            Kind::Reg | Kind::RegCs | Kind::RegCsPriv => register(engine, token),
            Kind::Event | Kind::EventCs | Kind::EventGfx1 => {
                engine.hardware_event(token, HardwareEvent::numbered(token.get(Field::Id)));
            }
            Kind::Data => {
                let value = token.get(Field::Value) as u32;
                let data = ShaderData { place: token.place(), value, short: false, from_handler: false };
                engine.emit(token, EventKind::ShaderData(data));
            }
            Kind::Perf if !token.flag(Field::Array) => counter_sample(engine, token),
            _ => {}
        }
    }

    /// The wave began before the trace did, or its start was lost. It is taken to begin here.
    fn inst_without_wave(&mut self, engine: &mut Engine, token: &Token) {
        engine.pairing.note_wave_without_start();
        let place = Place { cu: engine.traced.cu, ..token.place() };
        let occupant = Occupant { place, ..Occupant::default() };
        self.waves[slot_index_of(token)] = Some(TracedWave::begin(engine, occupant, token.time));
    }

    fn misc(&mut self, engine: &mut Engine, token: &Token) {
        let name = match token.get(Field::Type) {
            misc::TIME => return,
            misc::TIME_RESET => {
                // One of the two resets is a changed byte, and the time of the other is lost.
                if std::mem::replace(&mut self.awaits_stamp, true) {
                    engine.damage(token, Damage::BadTime);
                }
                return;
            }
            misc::PACKET_LOST => {
                self.after_loss = true;
                return engine.damage(token, Damage::TokensLost);
            }
            misc::SURF_SYNC => "SURF_SYNC",
            misc::STALL_BEGIN => "STALL_BEGIN",
            misc::STALL_END => "STALL_END",
            misc::SAVE_CONTEXT => {
                engine.pairing.excuse();
                for wave in self.waves.iter_mut().flatten() {
                    wave.ask_to_save();
                }
                "SAVE_CONTEXT"
            }
            _ => "SHOOT_DOWN",
        };
        engine.hardware_event(token, HardwareEvent::named(name));
    }

    fn wave_start(&mut self, engine: &mut Engine, token: &Token) {
        let is_traced = engine.traced.holds(token.place());
        let slot = &mut self.waves[slot_index_of(token)];
        let switches_context = token.get(Field::Count) > LANES;
        if switches_context {
            engine.pairing.excuse();
        }
        engine.check_start(token);
        if is_traced && switches_context {
            if let Some(wave) = slot {
                wave.save_or_restore(engine, token.time);
            }
            return;
        }
        let mut occupant = engine.compute_wave(token);
        if token.flag(Field::Grouped) {
            occupant.workgroup = Some(token.get(Field::Group) as u8);
        }
        if is_traced && !self.is_passing_over && slot.is_none() {
            *slot = Some(TracedWave::begin(engine, occupant.clone(), token.time));
        }
        // If the place is occupied, an end was lost. The earlier wave then carries on with the new address.
        match engine.occupants.get_mut(&occupant.place) {
            Some(earlier) => earlier.entry = occupant.entry,
            None => engine.occupy(token, occupant),
        }
    }

    fn wave_end(&mut self, engine: &mut Engine, token: &Token) {
        let slot = &mut self.waves[slot_index_of(token)];
        if engine.traced.holds(token.place()) && slot.is_some() {
            // A wave that is being saved ends too, but it will come back to this slot.
            let Some(wave) = slot.take_if(|wave| wave.is_running()) else { return };
            wave.end(engine, token.time);
        }
        engine.vacate(token, !self.after_loss);
    }
}

/// Counts the records that an ISSUE token opens, or that an INST token takes back. Returns false for any other token.
#[inline(always)]
fn count_records(word: u32, records: &mut RecordCount) -> bool {
    // The codes that open a record have their high bit set.
    const HIGH_BITS: u32 = 0xAAAA_AAAA;
    // Which of the two a token is cannot be predicted, so one test takes both.
    const BOTH_TYPES: u32 = (1 << ISSUE.prefix) | (1 << INST.prefix);
    let of_issue = |field| ISSUE.bits(field).short().of(word);
    let openers = select_unpredictable(ISSUE.is_prefix_of(word), of_issue(Field::Codes) & HIGH_BITS, 0);
    records.by_simd[of_issue(Field::Simd) as usize] += u64::from(openers.count_ones());
    let op = OPS[INST.bits(Field::Op).short().of(word) as usize % ops::COUNT];
    records.doubtful += u64::from(INST.is_prefix_of(word) & (op.category == Category::None));
    (BOTH_TYPES >> token_type(word)) & 1 == 1
}

fn register(engine: &mut Engine, token: &Token) {
    // Register tokens number the micro engines the other way round from WAVE_START.
    let queue = queue_number(!token.get(Field::Me), token.get(Field::Pipe));
    let address = token.get(Field::Address);
    match token.kind() {
        Kind::Reg if token.flag(Field::Write) => engine.write_register(token, queue, RegisterSpace::Global),
        Kind::RegCs => {
            engine.write_register(token, queue, RegisterSpace::Compute);
            if address == compute::DISPATCH_INITIATOR {
                engine.write_initiator(token, queue);
            }
        }
        Kind::RegCsPriv if address == compute::NOWHERE => {
            engine.hardware_event(token, HardwareEvent::numbered(token.get(Field::Value)));
        }
        Kind::RegCsPriv => engine.write_register(token, queue, RegisterSpace::Privileged),
        _ => {}
    }
}

fn counter_sample(engine: &mut Engine, token: &Token) {
    let cu = token.get(Field::Cu);
    let sample = CounterSample {
        cu: cu as u8,
        bank: token.get(Field::Bank) as u8,
        counts: [Field::Count0, Field::Count1, Field::Count2, Field::Count3].map(|count| token.get(count) as u16),
        interval: engine.rocm_markers.counter_interval,
    };
    // The CUs sample together but report one tick apart.
    engine.emit_at(token.time - Cycles(TICK * cu), token.offset(), EventKind::Counters(sample));
}
