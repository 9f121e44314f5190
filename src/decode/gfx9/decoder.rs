//! What each gfx9 token does.

use std::hint::cold_path;
use std::ops::Range;
use std::slice::Iter;

use super::count::count_records;
use super::slots::{SLOT_INDICES, SLOT_VALUES, slot_index, slot_index_of, slot_index_of_inst};
use super::wave::{Phase, TracedWave};
use crate::decode::engine::Engine;
use crate::decode::family::Family;
use crate::decode::queue::queue_number;
use crate::decode::registers::compute;
use crate::decode::volume::RecordCount;
use crate::model::{
    CounterSample, Cycles, Damage, EventKind, HardwareEvent, Occupant, Place, RegisterSpace, ShaderData,
};
use crate::token::gfx9::{self, INST, SLOTS_PER_SIMD, TICK, misc};
use crate::token::{Field, Frames, Kind, Method, Origin, ShortToken, Token, vectorized};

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
        let frames = &frames.gfx9;
        let mut records = vectorized(
            Method::Fastest,
            #[inline(always)]
            || count_records(frames.counted_words()),
        );
        let mut whole_tokens = frames.whole_tokens(bytes);
        for &short in frames.others() {
            let token = whole_tokens.read(short);
            match token.kind() {
                Kind::Issue | Kind::Inst => records.add(count_records(&[token.head().word])),
                _ => self.other_token(engine, &token),
            }
        }
        records
    }

    /// A wave takes its codes only when another token concerns it, or at the end.
    fn decode(&mut self, frames: &Frames, bytes: &[u8], engine: &mut Engine) {
        self.is_passing_over = false;
        let frames = &frames.gfx9;
        let origin = frames.origin;
        let mut codes = std::array::from_fn(|index| frames.codes(index / SLOT_VALUES, index % SLOT_VALUES).iter());
        let mut whole_tokens = frames.whole_tokens(bytes);
        for &short in frames.others() {
            let index = slot_index_of_inst(short.word());
            match &mut self.waves[index] {
                Some(wave) if INST.is_prefix_of(short.word()) => {
                    wave.codes_and_inst(&mut codes[index], short, origin, &mut self.phase);
                }
                _ => {
                    // This leaves the registers to the shortcut.
                    cold_path();
                    let token = whole_tokens.read(short);
                    self.take_codes_before(short, slots_concerned(&token), &mut codes, origin);
                    self.token(engine, &token);
                }
            }
        }
        self.take_codes_before(ShortToken::LAST, 0..SLOT_INDICES, &mut codes, origin);
    }

    fn release_full_waves(&mut self, engine: &mut Engine) {
        for wave in self.waves.iter_mut().flatten() {
            wave.release_if_full(engine);
        }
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

    /// The codes of a slot that has no wave are dropped.
    fn take_codes_before(
        &mut self,
        token: ShortToken,
        slots: Range<usize>,
        codes: &mut [Iter<ShortToken>; SLOT_INDICES],
        origin: Origin,
    ) {
        for index in slots {
            let codes = &mut codes[index];
            match &mut self.waves[index] {
                Some(wave) => wave.take_codes_before(token, codes, origin),
                None => {
                    let left = codes.as_slice();
                    *codes = left[left.partition_point(|&code| code < token)..].iter();
                }
            }
        }
    }

    /// Handles a token of any kind. The waves that it concerns must have taken all codes before it.
    pub(super) fn token(&mut self, engine: &mut Engine, token: &Token) {
        match token.kind() {
            Kind::Issue => {
                for slot in 0..SLOTS_PER_SIMD {
                    if let Some(wave) = &mut self.waves[slot_index(token.get(Field::Simd) as u32, slot as u32)] {
                        wave.issue_code(gfx9::issue_code(token.head().word, slot), token.time);
                    }
                }
            }
            Kind::Inst if let Some(wave) = &mut self.waves[slot_index_of(token)] => {
                wave.inst(token.get(Field::Op) as u32, token.time, &mut self.phase);
            }
            _ => self.other_token(engine, token),
        }
    }

    #[inline(never)]
    fn other_token(&mut self, engine: &mut Engine, token: &Token) {
        if token.get(Field::Slot) >= SLOTS_PER_SIMD as u64 {
            return engine.damage(token, Damage::BadToken);
        }
        match token.kind() {
            Kind::Misc => self.misc(engine, token),
            Kind::Stamp => self.awaits_stamp = false,
            Kind::BadStamp => engine.damage(token, Damage::BadTime),
            Kind::WaveStart => self.wave_start(engine, token),
            Kind::WaveEnd => self.wave_end(engine, token),
            Kind::Inst => self.inst_without_wave(engine, token),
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
                wave.save_or_restore(token.time);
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

/// The slots whose waves a token can change.
fn slots_concerned(token: &Token) -> Range<usize> {
    let index = slot_index_of(token);
    match token.kind() {
        Kind::Issue => index..index + SLOTS_PER_SIMD,
        Kind::Misc if token.get(Field::Type) == misc::SAVE_CONTEXT => 0..SLOT_INDICES,
        Kind::Inst | Kind::InstPc | Kind::WaveStart | Kind::WaveEnd => index..index + 1,
        _ => 0..0,
    }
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
