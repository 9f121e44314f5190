//! The state of a shader engine that every generation has: queues, markers, loads and occupied places.

use rustc_hash::FxHashMap;

use super::loads::Loads;
use super::output::{Item, StepOutput};
use super::pairing::{End, Pairing};
use super::queue::{QUEUES, Queue, queue_number};
use super::registers::{Userdata, global, initiator};
use super::rocm_markers::{RocmMarkers, RocmWord};
use super::setup::Setup;
use super::stream::Stream;
use crate::limits;
use crate::model::{
    Address, Api, Cycles, Damage, Event, EventKind, Generation, GpuAddress, HardwareEvent, Occupant, Place,
    RegisterSpace, RegisterWrite, Ticks, TracedPlace, WaveId,
};
use crate::token::{Field, Token};

pub(super) struct Engine {
    /// Where the items of the current step go.
    pub output: StepOutput,
    /// The waves that are running, traced or not.
    pub occupants: FxHashMap<Place, Occupant>,
    pub rocm_markers: RocmMarkers,
    pub traced: TracedPlace,
    /// Whether the header says that `s_barrier_wait` may leave no token.
    pub silent_barrier_waits: bool,
    /// Whether to report registers, hardware events, API markers and the other SIMD's ops.
    pub minor_events: bool,
    pub pairing: Pairing,
    lists_samples: bool,
    loads: Loads,
    queues: [Queue; QUEUES],
    is_gfx9: bool,
    api: Api,
    dispatch_count: u32,
    traced_wave_count: u64,
    damage_count: u64,
}

impl Engine {
    pub fn new(stream: &Stream, setup: &Setup) -> Self {
        let is_gfx9 = stream.generation == Generation::Gfx9;
        Self {
            output: StepOutput::default(),
            occupants: FxHashMap::default(),
            rocm_markers: RocmMarkers::new(is_gfx9),
            traced: TracedPlace { cu: setup.traced_cu, simd: None },
            silent_barrier_waits: false,
            minor_events: setup.minor_events,
            pairing: Pairing::default(),
            lists_samples: setup.lists_samples,
            loads: Loads::new(&setup.early_loads),
            queues: Default::default(),
            is_gfx9,
            api: stream.api,
            dispatch_count: 0,
            traced_wave_count: 0,
            damage_count: 0,
        }
    }

    pub fn next_wave_id(&mut self) -> WaveId {
        let id = WaveId(self.traced_wave_count);
        self.traced_wave_count += 1;
        id
    }

    pub fn trace(&mut self, place: TracedPlace) {
        self.traced = place;
        self.output.items.push(Item::Traced(place));
    }

    pub fn emit(&mut self, token: &Token, kind: EventKind) {
        self.emit_at(token.time, token.offset(), kind);
    }

    #[inline]
    pub fn emit_at(&mut self, time: Cycles, offset: u64, kind: EventKind) {
        self.output.items.push(Item::Event(Event { time, offset, kind }));
    }

    /// As [`Self::emit_at`], for the commonest kinds. It makes the event in its place, since copying a fresh one stalls.
    /// For the other SIMD's ops alone, that makes decoding gfx12 5 % quicker. For waves' starts and ends, it makes the
    /// survey of many short waves a sixth quicker.
    #[inline(always)]
    pub fn emit_with(&mut self, time: Cycles, offset: u64, kind: impl FnOnce() -> EventKind) {
        self.output.items.extend(std::iter::once_with(|| Item::Event(Event { time, offset, kind: kind() })));
    }

    /// Reports a reading of the realtime counter.
    #[inline(always)]
    pub fn realtime(&mut self, time: Cycles, offset: u64, tick: Ticks) {
        if self.lists_samples {
            self.output.samples.push((time, tick));
        } else {
            self.emit_with(time, offset, || EventKind::Realtime(tick));
        }
    }

    pub fn hardware_event(&mut self, token: &Token, event: HardwareEvent) {
        if self.minor_events {
            self.emit_with(token.time, token.offset(), || EventKind::Hardware(event));
        }
    }

    pub fn damage(&mut self, token: &Token, damage: Damage) {
        if damage == Damage::TokensLost {
            for queue in &mut self.queues {
                queue.marker_words.reset();
            }
        }
        self.pairing.excuse();
        self.damage_count += 1;
        if self.damage_count <= limits::DAMAGE_REPORTS {
            self.emit(token, EventKind::Damage(damage));
        }
    }

    /// Handles a write to a register of any kind.
    #[inline(always)]
    pub fn write_register(&mut self, token: &Token, queue: u8, space: RegisterSpace) {
        let address = token.get(Field::Address);
        let value = token.get(Field::Value) as u32;
        if self.minor_events {
            let write = RegisterWrite { queue, space, address: address as u16, value, gfx9: self.is_gfx9 };
            self.emit_with(token.time, token.offset(), || EventKind::Register(write));
        }
        match (space, address) {
            (RegisterSpace::Global, global::USERDATA_2) => self.write_userdata(token, queue, Userdata::Two, value),
            (RegisterSpace::Global, global::USERDATA_3) => self.write_userdata(token, queue, Userdata::Three, value),
            (RegisterSpace::Global, global::COMPUTE_DIM_X..=global::COMPUTE_DIM_Z) => {
                let axis = (address - global::COMPUTE_DIM_X) as usize;
                self.queue_mut(queue).write_workgroups(axis, value);
            }
            (RegisterSpace::Compute, _) => self.queue_mut(queue).write_compute_register(token.time, address, value),
            _ => {}
        }
    }

    fn queue_mut(&mut self, queue: u8) -> &mut Queue {
        &mut self.queues[usize::from(queue)]
    }

    /// ROCm's markers have the first claim on a word. What they leave may be part of an RGP marker.
    #[inline(never)]
    fn write_userdata(&mut self, token: &Token, queue: u8, register: Userdata, word: u32) {
        match self.rocm_markers.read(queue, register, word) {
            RocmWord::Foreign => return self.api_marker_word(token, queue, register, word),
            RocmWord::Consumed => {}
            RocmWord::Load(load) => {
                if self.loads.load(load) {
                    self.emit(token, EventKind::Load(load));
                }
            }
            RocmWord::Unload(id) => {
                if self.loads.unload(id) {
                    self.emit(token, EventKind::Unload(id));
                }
            }
            RocmWord::Realtime(tick) => self.realtime(token.time, token.offset(), tick),
        }
        self.queue_mut(queue).marker_words.reset();
    }

    fn api_marker_word(&mut self, token: &Token, queue: u8, register: Userdata, word: u32) {
        let state = &mut self.queues[usize::from(queue)];
        let Some(marker) = state.marker_words.push(register, word) else { return };
        if let Some(workgroups) = marker.workgroups() {
            state.workgroups = Some(workgroups);
        }
        if self.minor_events {
            let marker = marker.describe(queue, self.api);
            self.emit(token, EventKind::Api(Box::new(marker)));
        }
    }

    fn entry_address(&self, queue: u8) -> Address {
        self.loads.resolve(self.queues[usize::from(queue)].program_address())
    }

    /// The address in a token's [`Field::Pc`], which counts words of 4 bytes.
    pub fn program_counter(&self, token: &Token) -> Address {
        const WORD_BYTES: u64 = 4;
        self.loads.resolve(GpuAddress::truncated(WORD_BYTES * token.get(Field::Pc)))
    }

    /// Handles a write of COMPUTE_DISPATCH_INITIATOR.
    pub fn write_initiator(&mut self, token: &Token, queue: u8) {
        let value = token.get(Field::Value) as u32;
        if value & initiator::COMPUTE_SHADER_EN == 0 {
            return;
        }
        let entry = self.entry_address(queue);
        let number = self.dispatch_count;
        self.dispatch_count = number.saturating_add(1);
        let state = self.queue_mut(queue);
        state.latest_dispatch = Some(number);
        let dispatch = state.launch(queue, token.time, value, entry);
        self.emit(token, EventKind::Dispatch(Box::new(dispatch)));
    }

    /// The compute wave that a start token announces. It belongs to its queue's latest dispatch.
    #[inline(always)]
    pub fn compute_wave(&self, token: &Token) -> Occupant {
        let queue = queue_number(token.get(Field::Me), token.get(Field::Pipe));
        let dispatch = self.queues[usize::from(queue)].latest_dispatch;
        Occupant { place: token.place(), entry: self.entry_address(queue), dispatch, ..Occupant::default() }
    }

    /// Reports a new wave's start if its place is taken.
    pub fn check_start(&mut self, token: &Token) {
        let place = token.place();
        if self.pairing.is_stray_start(self.occupants.contains_key(&place)) {
            self.damage(token, Damage::Unpaired { place });
        }
    }

    #[inline(always)]
    pub fn occupy(&mut self, token: &Token, occupant: Occupant) {
        self.occupants.insert(occupant.place, occupant.clone());
        self.emit_with(token.time, token.offset(), || EventKind::WaveStart(occupant));
    }

    /// Frees the token's place. If it was free, the wave began before the trace; `invent_start` says whether to
    /// report that wave all the same.
    pub fn vacate(&mut self, token: &Token, invent_start: bool) {
        let place = token.place();
        let occupant = self.occupants.remove(&place);
        let end = End { place, time: token.time, offset: token.offset() };
        if self.pairing.is_stray_end(end, occupant.is_some()) {
            self.damage(token, Damage::Unpaired { place });
        }
        if let Some(occupant) = occupant {
            self.emit_with(token.time, token.offset(), || EventKind::WaveEnd(occupant));
        } else if invent_start {
            let occupant = Occupant { place, ..Occupant::default() };
            self.emit_at(Cycles(0), token.offset(), EventKind::WaveStart(occupant.clone()));
            self.emit(token, EventKind::WaveEnd(occupant));
        }
    }

    /// Ends all waves at `token`.
    pub fn vacate_all(&mut self, token: &Token) {
        let mut occupants: Vec<_> = std::mem::take(&mut self.occupants).into_values().collect();
        occupants.sort_by_key(|occupant| occupant.place);
        for occupant in occupants {
            self.emit(token, EventKind::WaveEnd(occupant));
        }
    }

    /// Reports the damage that only the end of the stream shows.
    pub fn finish(&mut self, time: Cycles, stream: &Stream, open_traced_waves: usize) {
        for End { place, time, offset } in self.pairing.stray_lone_ends().to_vec() {
            self.emit_at(time, offset, EventKind::Damage(Damage::Unpaired { place }));
        }
        let end = stream.bytes.len() as u64;
        let unreported = self.damage_count.saturating_sub(limits::DAMAGE_REPORTS);
        if unreported > 0 {
            self.emit_at(time, end, EventKind::Damage(Damage::More { count: unreported }));
        }
        if stream.cut_off {
            self.emit_at(time, end, EventKind::Damage(Damage::FileCutOff));
        }
        // A traced wave whose start was lost occupies no place.
        let waves = self.occupants.len().max(open_traced_waves) as u64;
        if waves > 0 {
            self.emit_at(time, end, EventKind::Damage(Damage::CutShort { waves }));
        }
    }
}
