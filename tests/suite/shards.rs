//! One stream on several threads. The judge of a stream in shards is the same stream in one piece.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use sqtt2perfetto::analysis::{Analyzer, Exposure, Observer};
use sqtt2perfetto::unstable::{Field, Kind};
use sqtt2perfetto::{
    Capture, CaptureInfo, CaptureReader, Cycles, Generation, InputOptions, Instruction, Listing, MaxEvents, Needs,
    Options, PerfettoOptions, PerfettoSink, Place, Report, Result, StreamInfo, StreamSink, TraceSink, Wave, WaveId,
    WaveShard,
};

use crate::budget::events;
use crate::support::decoded::{Decoded, Version};
use crate::support::emit::{Script, TRACED_CU, place};
use crate::support::simulate::Simulation;
use crate::support::trace::Trace;
use crate::support::{CHIPS, Folder, generation, on_threads, random};

const WHOLE: u64 = u64::MAX;
const IN_SHARDS: u64 = 0;

fn gemm(chip: &'static str, trips: u32) -> Capture {
    Simulation { trips, workgroups: 4, ..Simulation::new(chip, "gemm") }.capture()
}

/// Captures with and without code, each whole and under a window that cuts its waves.
fn cases() -> Vec<(String, Capture, Options)> {
    let mut cases = Vec::new();
    for chip in CHIPS {
        let rare = random::rare_paths(generation(chip), 1, 4000);
        let rare = Capture::from_bytes("rare", rare, &InputOptions::default()).unwrap();
        for (name, capture) in [("gemm", gemm(chip, 100)), ("rare paths", rare)] {
            let mut options = Options::default();
            options.start_time = Some(std::time::SystemTime::UNIX_EPOCH);
            let length = CaptureReader::new(&capture, &options, Needs::default()).unwrap().info().span.end.cycles.0;
            cases.push((format!("{name} on {chip}"), capture.clone(), options.clone()));
            options.filter.cycles = Some(Cycles(length / 5)..Cycles(length * 2 / 3));
            cases.push((format!("a window of {name} on {chip}"), capture, options));
        }
    }
    cases
}

fn run(capture: &Capture, options: &Options, shard_from_bytes: u64, sink: &mut impl TraceSink) {
    let mut options = options.clone();
    options.shard_from_bytes = Some(shard_from_bytes);
    sqtt2perfetto::run(std::slice::from_ref(capture), &options, sink).unwrap();
}

fn report(capture: &Capture, options: &Options, shard_from_bytes: u64) -> String {
    let mut report = Report::default();
    run(capture, options, shard_from_bytes, &mut report);
    let mut json = Vec::new();
    report.write_json(&mut json).unwrap();
    String::from_utf8(json).unwrap()
}

fn trace(capture: &Capture, options: &Options, shard_from_bytes: u64) -> Vec<u8> {
    let mut with_states = PerfettoOptions::default();
    with_states.states = true;
    trace_with(with_states, capture, options, shard_from_bytes)
}

fn trace_with(timeline: PerfettoOptions, capture: &Capture, options: &Options, shard_from_bytes: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    run(capture, options, shard_from_bytes, &mut PerfettoSink::new(&mut bytes, timeline));
    bytes
}

/// All that a trace shows, in an order that does not depend on the file's.
fn contents(bytes: &[u8]) -> Vec<String> {
    let trace = Trace::parse(bytes);
    let slices = trace.slices.iter().map(|slice| format!("{slice:?}"));
    let flows = trace.flows.iter().map(|&(from, to)| format!("{:?} to {:?}", trace.slices[from], trace.slices[to]));
    let counters = trace.counters.iter().map(|counter| format!("{counter:?}"));
    let parent = |id| trace.tracks.get(&id).map(|parent| parent.name());
    let tracks = trace.tracks.values().map(|track| format!("{} in {:?}", track.name(), parent(track.parent_uuid())));
    let mut all: Vec<_> = slices.chain(flows).chain(counters).chain(tracks).collect();
    all.sort();
    all
}

#[track_caller]
fn expect_same_contents(name: &str, draw: impl Fn(u64) -> Vec<u8>) {
    let [in_shards, whole] = [IN_SHARDS, WHOLE].map(draw);
    assert!(in_shards != whole, "{name} was not split");
    let [in_shards, whole] = [in_shards, whole].map(|bytes| contents(&bytes));
    let difference = in_shards.iter().zip(&whole).find(|(one, other)| one != other);
    assert_eq!((difference, in_shards.len()), (None, whole.len()), "{name}");
}

#[test]
fn shards_change_no_figure_of_a_report() {
    for (name, capture, options) in cases() {
        assert!(report(&capture, &options, IN_SHARDS) == report(&capture, &options, WHOLE), "{name}");
    }
}

#[test]
fn shards_change_nothing_that_a_trace_shows() {
    for (name, capture, options) in cases() {
        expect_same_contents(&name, |size| trace(&capture, &options, size));
    }
}

#[test]
fn nor_do_they_in_a_decoded_folder() {
    let folder = Folder::new();
    let simulation = Simulation { trips: 100, workgroups: 4, ..Simulation::new("gfx942", "gemm") };
    Decoded::of_simulation(&simulation, &folder, Version::Rocm7).write(&folder, "decoded");
    let capture = &sqtt2perfetto::open(folder.path("decoded")).unwrap()[0];
    let options = Options::default();
    let reports = || [IN_SHARDS, WHOLE].map(|size| report(capture, &options, size));
    let [in_shards, whole] = on_threads(4, reports);
    assert!(in_shards == whole);
    expect_same_contents("decoded", |size| trace(capture, &options, size));
}

fn within(events: u64) -> PerfettoOptions {
    let mut timeline = PerfettoOptions::default();
    timeline.max_events = MaxEvents::InAll(events);
    timeline
}

/// One wave on each of `simds` runs instructions, `apart` cycles apart, that take turns on three units.
fn on_simds(simds: u8, instructions: u64, apart: u64) -> Capture {
    const VECTOR_SCALAR_AND_LDS: [u64; 3] = [5, 1, 6];
    let mut script = Script::new(Generation::Gfx9);
    script.dispatch(100, 0, 0x1000);
    for place in (0..simds).map(|simd| place(TRACED_CU, simd, 0)) {
        script.wave_start(200, place, &[]);
        for (number, op) in (1..=instructions).zip(VECTOR_SCALAR_AND_LDS.into_iter().cycle()) {
            script.issue(200 + apart * number, place, [op, 0]);
        }
        script.wave_end(300 + apart * instructions, place);
    }
    Capture::from_bytes("on SIMDs", script.assemble(0), &InputOptions::default()).unwrap()
}

#[test]
fn a_shard_that_has_all_instructions_gets_the_whole_allowance_for_pipes() {
    let capture = on_simds(1, 60_000, 8);
    let draw = |size| trace_with(within(30_000), &capture, &Options::default(), size);
    let trace = Trace::parse(&draw(IN_SHARDS));
    assert!(trace.of("instruction").len() < 20_000 && trace.of("pipe").len() > 4000);
    expect_same_contents("one SIMD", draw);
}

#[test]
fn shards_with_too_many_slices_of_pipes_draw_about_as_many_as_one_piece() {
    for simds in [1, 4] {
        // Instructions that lie far apart each get a slice of their own.
        let capture = on_simds(simds, 60_000 / u64::from(simds), 100);
        let [in_shards, whole] = [IN_SHARDS, WHOLE]
            .map(|size| Trace::parse(&trace_with(within(30_000), &capture, &Options::default(), size)));
        let [drawn, expected] = [&in_shards, &whole].map(|trace| trace.of("pipe").len());
        assert!(expected > 8000 && drawn.abs_diff(expected) < expected / 50, "{drawn} of {expected}");
        let marks =
            in_shards.of("damage").into_iter().filter(|slice| slice.name.starts_with("pipes, loops and states"));
        assert_eq!(marks.count(), 1);
    }
}

/// From gfx10 on, waves in four slots that have each kind of token, and differ in how many.
fn in_uneven_slots(generation: Generation) -> Capture {
    const VECTOR: [u64; 2] = [5, 10];
    let places = [0, 1, 2, 7].map(|slot| place(TRACED_CU, 0, slot));
    let mut script = Script::new(generation);
    script.dispatch(100, 0, 0x1000);
    places.iter().for_each(|&place| script.wave_start(200, place, &[]));
    let mut times = (300..).step_by(2);
    let mut next_time = || times.next().unwrap();
    for place in places.into_iter().cycle().take(12_000) {
        script.issue(next_time(), place, VECTOR);
        // MI400's VALU token names no slot here, and so means that of the vector instruction before it.
        let slot = if generation == Generation::Mi400 { Vec::new() } else { vec![(Field::Slot, place.slot.into())] };
        for _ in 0..place.slot {
            script.at(next_time(), Kind::Valu, &slot);
        }
        script.immediate(next_time(), place);
        script.at(next_time(), Kind::ImmedMask, &[(Field::Slots, 0b101)]);
    }
    places.iter().for_each(|&place| script.wave_end(next_time(), place));
    Capture::from_bytes("uneven slots", script.assemble(0), &InputOptions::default()).unwrap()
}

#[test]
fn each_shard_gets_the_part_of_the_allowance_that_it_has_of_the_instructions() {
    for generation in [Generation::Gfx10, Generation::Gfx11, Generation::Gfx12, Generation::Mi400] {
        let mut needs = Needs::default();
        needs.max_events = MaxEvents::InAll(60_000);
        needs.companions_per_instruction = 1.0;
        let reader = CaptureReader::new(&in_uneven_slots(generation), &Options::default(), needs).unwrap();
        let mut stream = reader.stream(0).unwrap();
        let info = stream.info().clone();
        let mut places = Vec::new();
        while let Some(batch) = stream.next_batch().unwrap() {
            for (wave, records) in batch.instructions() {
                let drawn = records.iter().filter(|record| info.detail.contains(&record.start));
                places.extend(drawn.map(|_| wave.occupant.place));
            }
        }
        for shard in WaveShard::all(generation) {
            let of_records = places.iter().filter(|&&place| shard.holds(place)).count() as f64 / places.len() as f64;
            let of_allowance = info.most_companions_of(shard).unwrap() as f64 / info.most_companions as f64;
            assert!((of_allowance - of_records).abs() < 0.005, "{of_allowance} for {of_records} on {generation:?}");
        }
    }
}

#[test]
fn shards_of_one_simd_change_nothing_that_a_limited_timeline_shows() {
    for (chip, states) in [("gfx1100", false), ("gfx1200", true), ("gfx1250", false)] {
        let capture = gemm(chip, 600);
        let mut timeline = within(20_000);
        timeline.states = states;
        let draw = |size| trace_with(timeline.clone(), &capture, &Options::default(), size);
        let trace = Trace::parse(&draw(IN_SHARDS));
        let is_limited = trace.of("damage").iter().any(|mark| mark.name.starts_with("instructions left out"));
        assert!(is_limited && !trace.of("iteration").is_empty(), "{chip}");
        expect_same_contents(chip, draw);
    }
}

#[test]
fn shards_of_one_simd_keep_to_the_budget_however_many_slices_want_room() {
    const BUDGET: u64 = 30_000;
    let places = [0, 1, 2, 3].map(|slot| place(TRACED_CU, 0, slot));
    let mut script = Script::new(Generation::Gfx12);
    script.dispatch(100, 0, 0x1000);
    places.iter().for_each(|&place| script.wave_start(200, place, &[]));
    // Each instruction has two states, and lies far enough from the others for a slice of its own on its pipe.
    for (number, place) in (1..=60_000).zip(places.into_iter().cycle()) {
        script.stall(200 + 100 * number, place);
        script.op(205 + 100 * number, place, 0);
    }
    places.iter().for_each(|&place| script.wave_end(6_001_000, place));
    let capture = Capture::from_bytes("sparse", script.assemble(0), &InputOptions::default()).unwrap();
    let mut timeline = within(BUDGET);
    timeline.states = true;

    let trace = Trace::parse(&trace_with(timeline, &capture, &Options::default(), IN_SHARDS));
    let for_each_instruction = |category| trace.of(category).len() as f64 / trace.of("instruction").len() as f64;
    let [pipes, states] = ["pipe", "state"].map(for_each_instruction);
    assert!((0.45..0.6).contains(&pipes) && (1.0..1.3).contains(&states), "{pipes} and {states}");
    assert!(events(&trace) <= BUDGET as usize * 11 / 10);
}

#[test]
fn without_a_count_for_each_shard_a_limited_timeline_stays_in_one_piece() {
    let capture = gemm("gfx1200", 300);
    let mut options = Options::default();
    options.filter.cycles = Some(Cycles(500)..Cycles::MAX);
    let [in_shards, whole] = [IN_SHARDS, WHOLE].map(|size| trace_with(within(10_000), &capture, &options, size));
    assert!(in_shards == whole);
}

#[test]
fn the_threads_change_no_byte_of_a_stream_in_shards() {
    for chip in ["gfx942", "gfx1200"] {
        let (capture, options) = (gemm(chip, 500), Options::default());
        // For a budget, the survey counts the stream's records, with a spare thread if there is one.
        let limited = || trace_with(within(20_000), &capture, &options, IN_SHARDS);
        let outputs = || (trace(&capture, &options, IN_SHARDS), limited(), report(&capture, &options, IN_SHARDS));
        let [one, two, sixteen] = [1, 2, 16].map(|threads| on_threads(threads, outputs));
        assert!(one == two && one == sixteen, "{chip}");
    }
}

/// Its shards send a note for each part of a wave, and it expects that note when it gets the same part.
#[derive(Default)]
struct Notes {
    to_whole: Option<(WaveShard, Sender<(WaveId, usize)>)>,
    from_shards: Vec<(WaveShard, Receiver<(WaveId, usize)>)>,
    records: usize,
    records_of_shards: Vec<usize>,
}

impl StreamSink for Notes {
    fn instructions(&mut self, wave: &Wave, records: &[Instruction], _: &Listing) -> Result<()> {
        self.records += records.len();
        if let Some((shard, sender)) = &self.to_whole {
            assert!(shard.holds(wave.occupant.place));
            sender.send((wave.id, records.len())).unwrap();
        }
        for (_, receiver) in self.from_shards.iter().filter(|(shard, _)| shard.holds(wave.occupant.place)) {
            assert_eq!(receiver.try_recv(), Ok((wave.id, records.len())));
        }
        Ok(())
    }

    fn split_off(&mut self, shard: WaveShard) -> Option<Self> {
        let (sender, receiver) = mpsc::channel();
        self.from_shards.push((shard, receiver));
        Some(Self { to_whole: Some((shard, sender)), ..Self::default() })
    }

    fn merge_back(&mut self, shard: Self, _: &Listing) {
        self.records_of_shards.push(shard.records);
    }
}

impl TraceSink for Notes {
    type Stream = Self;

    fn begin_stream(&mut self, _: &Arc<CaptureInfo>, _: &StreamInfo) -> Result<Self> {
        Ok(Self::default())
    }

    fn end_stream(&mut self, stream: Self) -> Result<()> {
        *self = stream;
        Ok(())
    }
}

#[test]
fn a_sink_gets_each_part_after_its_shard_has_had_it() {
    for (chip, threads) in [("gfx942", 1), ("gfx942", 8), ("gfx1100", 8)] {
        let mut notes = Notes::default();
        on_threads(threads, || run(&gemm(chip, 500), &Options::default(), IN_SHARDS, &mut notes));
        let busy_shards = notes.records_of_shards.iter().filter(|&&records| records > 0).count();
        assert!(busy_shards > 1 && notes.records_of_shards.iter().sum::<usize>() == notes.records, "{chip}");
    }
}

/// Adds up how long the units were idle. It splits off only the first shard.
#[derive(Default)]
struct IdleUnits {
    cycles: Cycles,
    shards: usize,
}

impl Observer for IdleUnits {
    type Wave = ();

    fn begin_wave(&mut self, _: &Wave) {}

    fn exposure(&mut self, exposure: &Exposure) {
        self.cycles += exposure.matrix_idle + exposure.vector_idle;
    }

    fn split_off(&mut self, shard: WaveShard) -> Option<Self> {
        shard.holds(Place::default()).then(Self::default)
    }

    fn merge_back(&mut self, shard: Self, _: &Listing) {
        self.cycles += shard.cycles;
        self.shards += 1;
    }
}

impl TraceSink for IdleUnits {
    type Stream = Analyzer<Self>;

    fn begin_stream(&mut self, _: &Arc<CaptureInfo>, _: &StreamInfo) -> Result<Self::Stream> {
        Ok(Analyzer::new(Self::default()))
    }

    fn end_stream(&mut self, stream: Self::Stream) -> Result<()> {
        *self = stream.into_observer();
        Ok(())
    }
}

#[test]
fn each_simd_has_its_pipes_once_if_only_one_shard_is_split_off() {
    for chip in ["gfx942", "gfx1200"] {
        let [whole, split] = [WHOLE, IN_SHARDS].map(|size| {
            let mut idle = IdleUnits::default();
            run(&gemm(chip, 100), &Options::default(), size, &mut idle);
            idle
        });
        assert_eq!((whole.shards, split.shards), (0, 1), "{chip}");
        assert!(whole.cycles > Cycles(0) && split.cycles == whole.cycles, "{chip}");
    }
}

#[test]
fn by_default_only_a_long_stream_is_split() {
    let shards = |trips| {
        let mut notes = Notes::default();
        sqtt2perfetto::run(&[gemm("gfx942", trips)], &Options::default(), &mut notes).unwrap();
        notes.records_of_shards.len()
    };
    assert_eq!([shards(3), shards(1000)], [0, 4]);
}

#[test]
fn a_pair_of_observers_is_split_only_if_both_can_be() {
    /// It counts the shards that it has given away.
    struct Splitter {
        is_willing: bool,
        away: u32,
    }
    impl Observer for Splitter {
        type Wave = ();

        fn begin_wave(&mut self, _: &Wave) {}

        fn split_off(&mut self, _: WaveShard) -> Option<Self> {
            self.away += u32::from(self.is_willing);
            self.is_willing.then_some(Self { is_willing: false, away: 0 })
        }

        fn merge_back(&mut self, _: Self, _: &Listing) {
            self.away -= 1;
        }
    }
    let shard = WaveShard::all(Generation::Gfx9).next().unwrap();
    for is_willing in [true, false] {
        let mut pair = (Splitter { is_willing: true, away: 0 }, Splitter { is_willing, away: 0 });
        assert_eq!((pair.split_off(shard).is_some(), pair.0.away), (is_willing, is_willing.into()));
    }
}
