//! Writes short streams for the decoder's tests, and gives the results as text.

use proptest::test_runner::{Config, RngSeed};

use super::decoder::Decoder;
use super::output::{Item, Records, StepOutput};
use super::setup::Setup;
use super::stream::Stream;
use crate::model::{Api, Event, EventKind, Generation, Occupant, Place, Wave};
use crate::token::Field::{self, *};
use crate::token::Kind;
use crate::token::unstable::Assembler;

pub const TRACED_CU: u8 = 1;
/// These two slots are traced in every generation.
pub const WAVE: Place = Place { cu: TRACED_CU, simd: 0, slot: 2 };
pub const NEIGHBOUR: Place = Place { slot: 3, ..WAVE };
pub const UNTRACED: Place = Place { cu: 4, simd: 1, slot: 5 };

/// For property tests whose cases have thousands of steps, and so would take too long to shrink.
pub fn long_cases() -> Config {
    Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

pub type Fields<'a> = &'a [(Field, u64)];

/// A stream that is being written. Times must not run backwards, and on gfx9 they are whole ticks.
pub struct Script(Assembler);

impl Script {
    pub fn new(generation: Generation) -> Self {
        Self::with_header(generation, &[])
    }

    pub fn with_header(generation: Generation, header: Fields) -> Self {
        Self(Assembler::new(generation, 0, TRACED_CU, header))
    }

    fn is_gfx9(&self) -> bool {
        self.0.generation() == Generation::Gfx9
    }

    pub fn at(&mut self, time: u64, kind: Kind, fields: Fields) -> &mut Self {
        self.0.at(time, kind, fields);
        self
    }

    /// Appends a token with whatever delta its fields give it.
    pub fn then(&mut self, kind: Kind, fields: Fields) -> &mut Self {
        self.0.token(kind, fields);
        self
    }

    /// Appends a token that names a whole place.
    pub fn placed(&mut self, time: u64, kind: Kind, place: Place, fields: Fields) -> &mut Self {
        let cu = u64::from(place.cu);
        let place = [(Array, cu / 128), (Cu, cu % 128), (Simd, place.simd.into()), (Slot, place.slot.into())];
        self.at(time, kind, &[&place, fields].concat())
    }

    pub fn start(&mut self, time: u64, place: Place) -> &mut Self {
        self.placed(time, Kind::WaveStart, place, &[(Count, 64)])
    }

    pub fn end(&mut self, time: u64, place: Place) -> &mut Self {
        self.placed(time, Kind::WaveEnd, place, &[])
    }

    pub fn inst(&mut self, time: u64, place: Place, op: u64) -> &mut Self {
        self.at(time, Kind::Inst, &[(Simd, place.simd.into()), (Slot, place.slot.into()), (Op, op)])
    }

    /// Appends one of gfx9's ISSUE tokens, with a code for one slot.
    pub fn code(&mut self, time: u64, place: Place, code: u64) -> &mut Self {
        self.at(time, Kind::Issue, &[(Simd, place.simd.into()), (Codes, code << (2 * place.slot))])
    }

    /// Issues an instruction, with as many tokens as the generation needs for that.
    pub fn issue(&mut self, time: u64, place: Place, op: u64) -> &mut Self {
        if self.is_gfx9() {
            self.code(time, place, 2);
        }
        self.inst(time, place, op)
    }

    pub fn new_pc(&mut self, time: u64, place: Place, address: u64) -> &mut Self {
        let kind = if self.is_gfx9() { Kind::InstPc } else { Kind::NewPc };
        self.at(time, kind, &[(Simd, place.simd.into()), (Slot, place.slot.into()), (Pc, address / 4)])
    }

    pub fn loss(&mut self, time: u64) -> &mut Self {
        match self.0.generation() {
            Generation::Gfx9 => self.at(time, Kind::Misc, &[(Type, 2)]),
            Generation::Gfx10 => self.at(time, Kind::Misc, &[(Lost, 1)]),
            _ => self.at(time, Kind::Stamp, &[(Lost, 1)]),
        }
    }

    /// Appends a token that names a queue as register tokens do.
    fn queued(&mut self, time: u64, kind: Kind, queue: u64, fields: Fields) -> &mut Self {
        let engine = if self.is_gfx9() { 1 - queue / 4 } else { queue / 4 };
        self.at(time, kind, &[&[(Me, engine), (Pipe, queue % 4)], fields].concat())
    }

    pub fn compute_register(&mut self, time: u64, queue: u64, offset: u64, value: u64) -> &mut Self {
        let (kind, flag) = if self.is_gfx9() { (Kind::RegCs, 0) } else { (Kind::Reg, 1) };
        self.queued(time, kind, queue, &[(Compute, flag), (Address, offset), (Value, value)])
    }

    pub fn global_register(&mut self, time: u64, queue: u64, address: u64, value: u64) -> &mut Self {
        let write = u64::from(self.is_gfx9());
        self.queued(time, Kind::Reg, queue, &[(Write, write), (Address, address), (Value, value)])
    }

    pub fn initiator(&mut self, time: u64, queue: u64, value: u64) -> &mut Self {
        if self.is_gfx9() {
            self.compute_register(time, queue, 0, value)
        } else {
            self.queued(time, Kind::RegInit, queue, &[(Type, 2), (Value, value)])
        }
    }

    pub fn dispatch(&mut self, time: u64, queue: u64, entry: u64) -> &mut Self {
        self.compute_register(time, queue, 0x0C, (entry >> 8) & 0xFFFF_FFFF);
        self.compute_register(time, queue, 0x0D, entry >> 40);
        self.initiator(time, queue, 1)
    }

    /// Sends words through USERDATA_2, as ROCm does.
    pub fn rocm_words(&mut self, time: u64, words: &[u64]) -> &mut Self {
        for &word in words {
            self.global_register(time, 0, 0xC342, word);
        }
        self
    }

    /// Announces a code object of 0x1000 bytes.
    pub fn load(&mut self, time: u64, id: u64, base: u64, from_start: bool) -> &mut Self {
        let commit = 4 * id + 2 * u64::from(from_start);
        self.rocm_words(time, &[0x204, base & 0xFFFF_FFFF, 0x304, base >> 32, 0x104, 0x1000, 4, commit])
    }

    /// Takes the stream as written so far.
    pub fn stream(&mut self) -> Stream {
        let generation = self.0.generation();
        let header_bytes = if self.is_gfx9() { 8 } else { 0 };
        let written = std::mem::replace(self, Self::new(generation));
        Stream {
            se: 0,
            path: "test.att".into(),
            generation,
            bytes: written.0.finish().into(),
            header_bytes,
            traced_cu: Some(TRACED_CU),
            api: Api::Vulkan,
            cut_off: false,
        }
    }

    /// Pairs exec tokens. Without that the decoder takes quicker paths, which must give the same waves.
    pub fn decode(&mut self) -> Decoded {
        let stream = self.stream();
        let [paired, quick] =
            [true, false].map(|executions| Decoded::of(&stream, &Setup { executions, ..Setup::whole(TRACED_CU) }));
        let waves =
            |decoded: &Decoded| Vec::from_iter(decoded.waves.iter().map(|wave| (wave.records(), wave.states())));
        assert_eq!(waves(&quick), waves(&paired));
        paired
    }
}

/// Decodes a wave at [`WAVE`] that lives from cycle 100 to 1000. Its kernel begins at 0x1000.
pub fn one_wave(generation: Generation, tokens: impl FnOnce(&mut Script) -> &mut Script) -> DecodedWave {
    let mut script = Script::new(generation);
    tokens(script.dispatch(0, 0, 0x1000).start(100, WAVE));
    script.end(1000, WAVE).decode().waves.remove(0)
}

#[derive(Default)]
pub struct Decoded {
    pub events: Vec<Event>,
    /// The traced waves, in the order in which they began.
    pub waves: Vec<DecodedWave>,
}

impl Decoded {
    pub fn of(stream: &Stream, setup: &Setup) -> Self {
        let mut decoded = Self::default();
        let mut decoder = Decoder::new(stream, setup);
        let mut output = StepOutput::default();
        while decoder.step(&mut output) {
            decoded.take_items(&mut output);
        }
        decoded
    }

    pub fn take_items(&mut self, output: &mut StepOutput) {
        for item in output.items.drain(..) {
            if let Some(used) = self.add(item) {
                StepOutput::recycle(&mut output.spare, used);
            }
        }
    }

    fn add(&mut self, item: Item) -> Option<Records> {
        match item {
            Item::Event(event) => self.events.push(event),
            Item::Traced(_) => {}
            Item::Begin(wave) => self.waves.push(DecodedWave { wave: *wave, ..DecodedWave::default() }),
            Item::Records(id, records) => return Some(self.waves[id.0 as usize].append(*records)),
            Item::End(wave, records) => {
                let decoded = &mut self.waves[wave.id.0 as usize];
                decoded.wave = *wave;
                return Some(decoded.append(*records));
            }
        }
        None
    }

    /// The events whose text begins with one of the words in `kinds`, each after its time.
    pub fn events(&self, kinds: &str) -> Vec<String> {
        let mut rows = Vec::new();
        for event in &self.events {
            let text = event_text(&event.kind);
            if kinds.split(' ').any(|kind| text.starts_with(kind)) {
                rows.push(format!("{} {text}", event.time));
            }
        }
        rows
    }

    /// The waves that start, traced or not.
    pub fn occupants(&self) -> Vec<&Occupant> {
        let mut occupants = Vec::new();
        for event in &self.events {
            if let EventKind::WaveStart(occupant) = &event.kind {
                occupants.push(occupant);
            }
        }
        occupants
    }
}

fn place_text(place: Place) -> String {
    format!("{}.{}.{}", place.cu, place.simd, place.slot)
}

fn event_text(kind: &EventKind) -> String {
    match kind {
        EventKind::WaveStart(wave) => format!("start {} {}", place_text(wave.place), wave.entry),
        EventKind::WaveEnd(wave) => format!("end {} {}", place_text(wave.place), wave.entry),
        EventKind::Dispatch(dispatch) => format!("dispatch {} {}", dispatch.queue, dispatch.entry),
        EventKind::Register(write) => format!("register {} {} {}", write.queue, write.name(), write.value),
        EventKind::Hardware(event) => format!("event {}", event.name),
        EventKind::Load(load) => format!("load {} {:#x}", load.id, load.base),
        EventKind::Unload(id) => format!("unload {id}"),
        EventKind::Realtime(tick) => format!("realtime {tick}"),
        EventKind::ShaderData(data) => {
            format!("data {} {} short={} handler={}", place_text(data.place), data.value, data.short, data.from_handler)
        }
        EventKind::Counters(sample) => {
            format!("counters {} {} {:?} {:?}", sample.cu, sample.bank, sample.counts, sample.interval)
        }
        EventKind::OtherSimd(op) => format!("other {} {} {}", op.cu, op.category.name(), op.cycles),
        EventKind::Api(marker) => format!("marker {} {}", marker.queue, marker.name),
        EventKind::Damage(damage) => format!("damage {damage:?}"),
    }
}

#[derive(Default)]
pub struct DecodedWave {
    pub wave: Wave,
    pub whole: Records,
    /// How many records came in each part.
    pub parts: Vec<usize>,
}

impl DecodedWave {
    fn append(&mut self, part: Records) -> Records {
        self.parts.push(part.instructions.len());
        self.whole.instructions.extend(&part.instructions);
        self.whole.states.extend(&part.states);
        self.whole.anchors.extend(&part.anchors);
        part
    }

    /// Each record as `start stall duration category`.
    pub fn records(&self) -> Vec<String> {
        let records = self.whole.instructions.iter();
        records.map(|r| format!("{} {} {} {}", r.start, r.stall, r.duration, r.category.name())).collect()
    }

    /// Each state with its length. They must follow each other from the wave's begin without gaps.
    pub fn states(&self) -> Vec<String> {
        let mut reached = self.wave.begin;
        let mut rows = Vec::new();
        for span in &self.whole.states {
            assert_eq!(span.start, reached);
            reached = span.end;
            rows.push(format!("{} {}", span.state.name(), span.cycles()));
        }
        rows
    }

    /// Each anchor as a record's number and a GPU address.
    pub fn anchors(&self) -> Vec<(u64, u64)> {
        self.whole.anchors.iter().map(|anchor| (anchor.record, anchor.address.gpu)).collect()
    }

    /// The wave's begin and end, and whether it is complete.
    pub fn life(&self) -> (u64, u64, bool) {
        (self.wave.begin.0, self.wave.end.0, self.wave.complete)
    }
}
