//! What each token of gfx10 and later does, but for the frequent ones, which go to the [`TracedSimd`].

use rustc_hash::FxHashMap;

use super::traced_simd::TracedSimd;
use super::wave::TracedWave;
use crate::decode::engine::Engine;
use crate::decode::family::Family;
use crate::decode::queue::queue_number;
use crate::decode::registers::{compute, global};
use crate::decode::setup::Setup;
use crate::decode::stream::Stream;
use crate::decode::volume::RecordCount;
use crate::model::{
    Cycles, Damage, EventKind, Generation, HardwareEvent, Occupant, Place, RegisterSpace, ShaderData, Ticks,
    TracedPlace,
};
use crate::token::rdna::REG;
use crate::token::{Field, Frames, Kind, Run, StampMeaning, Token, TokenHead, TokenSet};

/// The `Type` of a REG_INIT that writes the dispatch initiator.
const DISPATCH_INITIATOR_TYPE: u64 = 2;
/// The `Queue` of compute work that runs on the graphics queue.
const COMPUTE_STAGE: u64 = 6;
/// A start token with one of these in its `Count` saves a wave's context.
const SAVE_COUNTS: [u64; 4] = [66, 67, 70, 71];
/// With one of these, it restores a context.
const RESTORE_COUNTS: [u64; 6] = [68, 69, 72, 73, 74, 75];
/// How many waves whose end was lost are kept open under newer ones.
const MOST_SHADOWED: usize = 64;

/// The flags of a MISC token, and the events that they report.
const MISC_EVENTS: [(Field, &str); 7] = [
    (Field::Spm, "SPM_SAMPLE"),
    (Field::Rinse, "GC_RINSE"),
    (Field::Save, "SAVE_CONTEXT"),
    (Field::StallOn, "STALL_BEGIN"),
    (Field::StallOff, "STALL_END"),
    (Field::DidtOn, "DIDT_STALL_BEGIN"),
    (Field::DidtOff, "DIDT_STALL_END"),
];

/// A reading of the realtime counter.
struct RealtimeSample {
    time: Cycles,
    offset: u64,
    tick: Ticks,
}

/// Applies tokens to the traced SIMD and to the engine.
pub(in crate::decode) struct RdnaDecoder {
    set: &'static TokenSet,
    simd: TracedSimd,
    /// Open waves in whose slot a newer one has started, oldest first.
    shadowed: Vec<TracedWave>,
    /// Waves that a context save took from their place.
    saved: FxHashMap<Place, Occupant>,
    /// The latest sample, which the next one may still be merged into.
    held_sample: Option<RealtimeSample>,
    /// Whether instruction tokens are being passed over.
    is_passing_over: bool,
}

impl Family for RdnaDecoder {
    fn pass_over(&mut self, frames: &Frames, bytes: &[u8], engine: &mut Engine) -> RecordCount {
        self.is_passing_over = true;
        for token in &frames.rdna.rare_tokens {
            self.rare_token(engine, token);
        }
        let mut records = RecordCount::default();
        self.read(
            frames,
            bytes,
            engine,
            #[inline(always)]
            |simd, engine, kind, head, _| simd.count_records(engine, kind, head.word, &mut records),
        );
        records
    }

    fn decode(&mut self, frames: &Frames, bytes: &[u8], engine: &mut Engine) {
        self.is_passing_over = false;
        match (self.simd.is_plain(), self.set.generation) {
            (true, Generation::Gfx12) => self.decode_as::<true, true>(frames, bytes, engine),
            (true, _) => self.decode_as::<true, false>(frames, bytes, engine),
            (false, _) => self.decode_as::<false, false>(frames, bytes, engine),
        }
    }

    fn release_full_waves(&mut self, engine: &mut Engine) {
        for wave in self.simd.waves.iter_mut().flatten() {
            wave.release_if_full(engine);
        }
    }

    fn release_sleeping_waves(&mut self, engine: &mut Engine) {
        for wave in self.simd.waves.iter_mut().flatten() {
            wave.release_if_asleep(engine);
        }
    }

    fn finish(&mut self, engine: &mut Engine) -> usize {
        self.emit_held_sample(engine);
        self.abandon_waves(engine)
    }
}

impl RdnaDecoder {
    pub fn new(stream: &Stream, setup: &Setup) -> Self {
        let set = TokenSet::of_rdna_stream(stream.generation, &stream.bytes);
        Self {
            set,
            simd: TracedSimd::new(set, setup.executions),
            shadowed: Vec::new(),
            saved: FxHashMap::default(),
            held_sample: None,
            is_passing_over: false,
        }
    }

    /// Where [`TracedSimd::is_plain`] holds, each form of INST has a loop of its own, for `plain_inst`'s sake.
    #[inline(never)]
    fn decode_as<const IS_PLAIN: bool, const IS_GFX12: bool>(
        &mut self,
        frames: &Frames,
        bytes: &[u8],
        engine: &mut Engine,
    ) {
        self.read(
            frames,
            bytes,
            engine,
            #[inline(always)]
            |simd, engine, kind, head, rest| simd.frequent_token::<IS_PLAIN, IS_GFX12>(engine, kind, head, rest),
        );
    }

    /// Offers each token to `frequent`, which says whether it has dealt with it, and may take some of the run's next.
    #[inline(always)]
    fn read(
        &mut self,
        frames: &Frames,
        bytes: &[u8],
        engine: &mut Engine,
        mut frequent: impl FnMut(&mut TracedSimd, &mut Engine, Kind, &TokenHead, &mut Run) -> bool,
    ) {
        let set = self.set;
        for (mut run, last) in frames.rdna.runs() {
            while let Some(head) = run.next() {
                if !frequent(&mut self.simd, engine, set.kind(head.word), &head, &mut run) {
                    self.rare_token(engine, &set.whole_token(bytes, &head));
                }
            }
            if let Some(token) = last
                && !frequent(&mut self.simd, engine, token.kind(), &token.head(), &mut run)
            {
                self.rare_token(engine, token);
            }
        }
    }

    /// Nearly all rare tokens are of three kinds. Inlining those makes the survey 4 % quicker, and knowing REG's
    /// layout another 2 %.
    #[inline(always)]
    fn rare_token(&mut self, engine: &mut Engine, token: &Token) {
        if let Some(register) = token.with_layout(&REG) {
            return self.register(engine, &register);
        }
        match token.kind() {
            Kind::Stamp => self.stamp(engine, token),
            Kind::Misc => self.misc(engine, token),
            _ => self.other_token(engine, token),
        }
    }

    #[inline(never)]
    fn other_token(&mut self, engine: &mut Engine, token: &Token) {
        match token.kind() {
            Kind::WaveStart | Kind::WaveEnd if self.lacks_slot(token.get(Field::Slot)) => {
                engine.damage(token, Damage::BadToken);
            }
            Kind::Header => self.header(engine, token),
            Kind::Unknown => engine.damage(token, Damage::BadToken),
            Kind::BadStamp => engine.damage(token, Damage::BadTime),
            Kind::WaveStart | Kind::WaveStartExt => {
                let count = token.get(Field::Count);
                if SAVE_COUNTS.contains(&count) {
                    self.save(engine, token);
                } else if RESTORE_COUNTS.contains(&count) {
                    self.restore(engine, token);
                } else {
                    self.wave_start(engine, token);
                }
            }
            Kind::WaveEnd => self.wave_end(engine, token),
            Kind::NewPc => {
                if let Some(wave) = self.simd.slot(token.get(Field::Slot) as u8) {
                    wave.new_pc(engine.program_counter(token));
                }
            }
            Kind::Data | Kind::DataShort => self.shader_data(engine, token),
            Kind::RegInit if token.get(Field::Type) == DISPATCH_INITIATOR_TYPE => {
                engine.write_initiator(token, queue_of(token));
            }
            Kind::Event => engine.hardware_event(token, HardwareEvent::numbered(token.get(Field::Id))),
            Kind::EventSync => engine.hardware_event(token, HardwareEvent::named("EVENT_SYNC")),
            _ => {}
        }
    }

    /// The field has room for more slots than the chips of these generations have.
    fn lacks_slot(&self, slot: u64) -> bool {
        const SLOTS: u64 = 16;
        matches!(self.set.generation, Generation::Gfx11 | Generation::Gfx12) && slot >= SLOTS
    }

    /// A later header replaces the settings of the first, unless it is of another generation.
    fn header(&mut self, engine: &mut Engine, token: &Token) {
        if Generation::from_header_version(token.get(Field::Version)) != Some(self.set.generation) {
            return engine.damage(token, Damage::BadToken);
        }
        if token.time > Cycles(0) {
            engine.damage(token, Damage::Restarted);
            self.abandon_waves(engine);
            engine.vacate_all(token);
        }
        let place = token.place();
        engine.trace(TracedPlace { cu: place.cu, simd: Some(place.simd) });
        engine.silent_barrier_waits |= token.flag(Field::NoBarrierWait);
        self.simd.ops.fill(self.set.generation, token);
    }

    #[inline(always)]
    fn stamp(&mut self, engine: &mut Engine, token: &Token) {
        match StampMeaning::of(token) {
            StampMeaning::Delta(_) if token.flag(Field::Lost) => self.loss(engine, token),
            StampMeaning::Realtime(tick) => self.realtime(engine, token, Ticks(tick)),
            _ => {}
        }
    }

    fn shader_data(&self, engine: &mut Engine, token: &Token) {
        // On gfx11 the same tokens also report writes of EXEC.
        if self.set.generation == Generation::Gfx11 && token.flag(Field::Exec) {
            return;
        }
        let data = ShaderData {
            place: token.place(),
            value: token.get(Field::Value) as u32,
            short: token.kind() == Kind::DataShort,
            from_handler: token.flag(Field::Privileged),
        };
        engine.emit(token, EventKind::ShaderData(data));
    }

    #[inline(always)]
    fn register(&self, engine: &mut Engine, token: &Token) {
        let address = token.get(Field::Address);
        // gfx10 may flag a write of userdata as one of a compute register.
        let is_gfx10_userdata =
            self.set.generation == Generation::Gfx10 && matches!(address, global::USERDATA_2 | global::USERDATA_3);
        if !token.flag(Field::Compute) || is_gfx10_userdata {
            engine.write_register(token, queue_of(token), RegisterSpace::Global);
        } else if address == compute::EVENT {
            engine.hardware_event(token, HardwareEvent::numbered(token.get(Field::Value)));
        } else {
            engine.write_register(token, queue_of(token), RegisterSpace::Compute);
        }
    }

    #[cold]
    fn loss(&mut self, engine: &mut Engine, token: &Token) {
        self.simd.forget_executions();
        engine.damage(token, Damage::TokensLost);
    }

    #[inline(always)]
    fn misc(&mut self, engine: &mut Engine, token: &Token) {
        if token.flag(Field::Lost) {
            self.loss(engine, token);
        }
        if token.flag(Field::Save) {
            self.begin_saving(engine);
        }
        if engine.minor_events {
            report_flags(engine, token);
        }
    }

    #[cold]
    fn begin_saving(&mut self, engine: &mut Engine) {
        engine.pairing.excuse();
        for wave in self.simd.waves.iter_mut().flatten() {
            wave.enter_handler();
        }
    }

    /// From gfx12 on, a sample that does not exceed the one before in both clocks is averaged with it.
    #[inline(always)]
    fn realtime(&mut self, engine: &mut Engine, token: &Token, tick: Ticks) {
        let sample = RealtimeSample { time: token.time, offset: token.offset(), tick };
        if self.set.generation >= Generation::Gfx12
            && let Some(held) = &mut self.held_sample
            && (sample.time <= held.time || sample.tick <= held.tick)
        {
            held.time = Cycles(held.time.0.midpoint(sample.time.0));
            held.tick = Ticks(held.tick.0.midpoint(sample.tick.0));
        } else {
            self.emit_held_sample(engine);
            self.held_sample = Some(sample);
        }
    }

    fn emit_held_sample(&mut self, engine: &mut Engine) {
        if let Some(sample) = self.held_sample.take() {
            engine.realtime(sample.time, sample.offset, sample.tick);
        }
    }

    /// Whether a wave at `place` gets records.
    fn is_decoded(&self, engine: &Engine, place: Place) -> bool {
        !self.is_passing_over && engine.traced.holds(place)
    }

    fn wave_start(&mut self, engine: &mut Engine, token: &Token) {
        let place = token.place();
        engine.check_start(token);
        let is_graphics = token.flag(Field::Gfx) && token.get(Field::Queue) != COMPUTE_STAGE;
        let mut occupant = if is_graphics {
            // The queue's program address is the last compute kernel's, and nothing says which shader this is.
            Occupant { place, graphics: true, ..Occupant::default() }
        } else {
            engine.compute_wave(token)
        };
        if token.has(Field::Group) && !token.flag(Field::Alloc) {
            occupant.workgroup = Some(token.get(Field::Group) as u8);
        }
        if self.is_decoded(engine, place) {
            let wave = TracedWave::begin(engine, occupant.clone(), token.time);
            if let Some(older) = self.simd.slot(place.slot).replace(wave) {
                self.shadow(engine, *older);
            }
        }
        engine.occupy(token, occupant);
    }

    /// Sets a wave aside whose end must have been lost. As in AMD's decoder, it is back once the newer one has ended.
    fn shadow(&mut self, engine: &mut Engine, wave: TracedWave) {
        if self.shadowed.len() == MOST_SHADOWED {
            self.shadowed.remove(0).abandon(engine);
        }
        self.shadowed.push(wave);
    }

    fn wave_end(&mut self, engine: &mut Engine, token: &Token) {
        let place = token.place();
        if self.is_decoded(engine, place)
            && let Some(wave) = self.simd.slot(place.slot).take()
        {
            wave.end(engine, token.time);
            if let Some(index) = self.shadowed.iter().rposition(|older| older.slot() == place.slot) {
                *self.simd.slot(place.slot) = Some(Box::new(self.shadowed.remove(index)));
            }
        }
        engine.vacate(token, true);
    }

    /// The wave is reported as ended, but its place stays occupied.
    fn save(&mut self, engine: &mut Engine, token: &Token) {
        let place = token.place();
        let Some(occupant) = engine.occupants.get(&place).cloned() else { return };
        engine.pairing.excuse();
        self.saved.insert(place, occupant.clone());
        engine.emit(token, EventKind::WaveEnd(occupant));
        if self.is_decoded(engine, place)
            && let Some(wave) = self.simd.slot(place.slot)
        {
            wave.switch_context();
        }
    }

    /// The wave is taken to be the one that was saved at this place, if there is one.
    fn restore(&mut self, engine: &mut Engine, token: &Token) {
        engine.pairing.excuse();
        let place = token.place();
        let occupant = self.saved.remove(&place).unwrap_or(Occupant { place, ..Occupant::default() });
        if self.is_decoded(engine, place) {
            // It goes on in the middle of its kernel, so the entry address must not anchor it.
            let resumed = Occupant { place, dispatch: occupant.dispatch, ..Occupant::default() };
            let slot = self.simd.slot(place.slot);
            let wave = slot.get_or_insert_with(|| TracedWave::begin(engine, resumed, token.time));
            wave.switch_context();
        }
        engine.occupy(token, occupant);
    }

    /// Closes the traced waves that are still open, and says how many they were.
    fn abandon_waves(&mut self, engine: &mut Engine) -> usize {
        // Saved waves are not running, so they do not show that the stream was cut short.
        for (place, _) in self.saved.drain() {
            engine.occupants.remove(&place);
        }
        let mut open_waves = std::mem::take(&mut self.shadowed);
        open_waves.extend(self.simd.waves.iter_mut().filter_map(Option::take).map(|wave| *wave));
        let count = open_waves.len();
        for wave in open_waves {
            wave.abandon(engine);
        }
        count
    }
}

#[inline(never)]
fn report_flags(engine: &mut Engine, misc: &Token) {
    for &(flag, name) in &MISC_EVENTS {
        if misc.flag(flag) {
            engine.hardware_event(misc, HardwareEvent::named(name));
        }
    }
}

fn queue_of(token: &Token) -> u8 {
    queue_number(token.get(Field::Me), token.get(Field::Pipe))
}
