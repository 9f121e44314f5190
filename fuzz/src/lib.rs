//! The bodies of the fuzz targets. Whatever trace an input gives is read back, which checks that its slices nest.

#[allow(dead_code, reason = "only its checks are needed here")]
#[path = "../../tests/support/trace.rs"]
mod trace;

use std::io;
use std::path::PathBuf;
use std::slice;
use std::sync::{LazyLock, Once};

use sqtt2perfetto::analysis::Version;
use sqtt2perfetto::unstable::{Assembler, Field, Kind, Method, Tokens};
use sqtt2perfetto::{
    AnnotateOptions, Capture, Clock, Cycles, Diff, Driver, DumpSink, Generation, InputOptions, MaxEvents, Options,
    OtlpEncoding, OtlpOptions, OtlpSink, PerfettoOptions, PerfettoSink, RawBuffer, Report, read_saved_report, run,
};

/// Code objects are loaded here.
const BASE: u64 = 0x7F12_3400_0000;

/// The targets for streams and containers write a timeline for one length of input in this many. It is odd, so that
/// it leaves the [`Choices`] free.
const LENGTHS_PER_TIMELINE: usize = 7;

/// The bits of a number from the input, each of which makes one choice.
#[derive(Clone, Copy)]
struct Choices(usize);

impl Choices {
    fn has(self, bit: usize) -> bool {
        self.0 & (1 << bit) != 0
    }
}

fn open(bytes: Vec<u8>, options: &InputOptions) -> Option<Capture> {
    // Coverage and crashes are then all on the fuzzer's own thread.
    static POOL: Once = Once::new();
    POOL.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
    Capture::from_bytes("input", bytes, options).ok()
}

/// Writes a timeline with the chosen options, and reads it back.
fn check_timeline(capture: &Capture, choices: Choices) {
    let mut perfetto = PerfettoOptions::default();
    perfetto.compression = 0;
    perfetto.states = choices.has(0);
    perfetto.clock = if choices.has(1) { Clock::Real } else { Clock::Cycles };
    perfetto.max_instructions = choices.has(2).then_some(50);
    if choices.has(8) {
        perfetto.max_events = MaxEvents::InAll(200);
    }

    let mut options = Options::default();
    options.no_trim = choices.has(3);
    // A filter hides much of the input, so it takes two bits.
    if choices.has(4) && choices.has(5) {
        options.filter.cycles = Some(Cycles(300)..Cycles(3000));
    }
    if choices.has(6) && choices.has(7) {
        options.filter.dispatch.push(2);
    }

    let mut bytes = Vec::new();
    if run(slice::from_ref(capture), &options, &mut PerfettoSink::new(&mut bytes, perfetto)).is_ok() {
        trace::Trace::parse(&bytes);
    }
}

/// Converts the input with `magic` in the place of its first bytes.
fn check_with_magic(magic: &[u8], input: &[u8], options: &InputOptions) {
    let after_magic = input.get(magic.len()..).unwrap_or_default();
    let Some(capture) = open([magic, after_magic].concat(), options) else { return };
    // A timeline takes many times as long as decoding, and has a target of its own.
    if input.len().is_multiple_of(LENGTHS_PER_TIMELINE) {
        check_timeline(&capture, Choices(input.len()));
    } else {
        let _ = run(&[capture], &Options::default(), &mut ());
    }
}

fn compare_scans(generation: Generation, input: &[u8]) {
    let [fastest, avx2, portable] = Method::ALL.map(|method| {
        let mut tokens = Tokens::new(generation, input, 0);
        let mut stops = Vec::new();
        loop {
            tokens.skim(method);
            let Some(token) = tokens.next() else { return stops };
            stops.push((token.offset(), token.time));
        }
    });
    assert_eq!(fastest, portable);
    assert_eq!(avx2, portable);
}

pub fn gfx9(input: &[u8]) {
    const HEADER_START: &[u8] = b"\x11\xa0";
    compare_scans(Generation::Gfx9, input);
    check_with_magic(HEADER_START, input, &InputOptions::default());
}

pub fn rdna(input: &[u8]) {
    const GENERATIONS: [Generation; 4] = [Generation::Gfx10, Generation::Gfx11, Generation::Gfx12, Generation::Mi400];
    compare_scans(GENERATIONS[input.len() % GENERATIONS.len()], input);
    check_with_magic(b"", input, &InputOptions::default());
}

pub fn rgp(input: &[u8]) {
    check_with_magic(b"B00P", input, &InputOptions::default());
}

pub fn rdf(input: &[u8]) {
    check_with_magic(b"AMD_RDF ", input, &InputOptions::default());
}

/// The last bytes say how the buffer is laid out, and its first ones double as the control words.
pub fn raw(input: &[u8]) {
    const CONTROL_BYTES: usize = 256;
    let Some(&[choices, mask, count, size, shift]) = input.last_chunk() else { return };
    let choices = Choices(choices.into());
    let shift = u32::from(shift) % u64::BITS;

    let mut layout = RawBuffer::new(if choices.has(0) { Driver::Aqlprofile } else { Driver::Mesa });
    layout.se_mask = choices.has(1).then_some(mask.into());
    layout.se_count = choices.has(2).then_some(count.into());
    layout.se_bytes = choices.has(3).then_some(u64::from(size) << shift);
    layout.disabled_se_bytes = u64::from(count) << shift;
    if choices.has(4) {
        layout.control = Some(input[..input.len().min(CONTROL_BYTES)].to_vec());
    }
    layout.address = choices.has(5).then_some(u64::from(mask) << 8);

    let mut options = InputOptions::default();
    options.raw = Some(layout);
    options.bare_gfx9 = choices.has(6);
    check_with_magic(b"", input, &options);
}

fn find(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    bytes.windows(wanted.len()).position(|window| window == wanted)
}

/// The input is a stream, and from the ELF magic on a code object. An even length also gives the code's address.
fn open_with_code(input: &[u8]) -> Option<Capture> {
    let (stream, elf) = input.split_at(find(input, b"\x7fELF")?);
    let mut capture = open(stream.into(), &InputOptions::default())?;
    capture.add_code_object("code", elf.into(), input.len().is_multiple_of(2).then_some(BASE));
    Some(capture)
}

pub fn stitching(input: &[u8]) {
    if let Some(capture) = open_with_code(input) {
        check_timeline(&capture, Choices(input.len() / 2));
    }
}

/// The input is the text of a marker map, and then words for the two userdata registers and for `s_ttracedata`.
pub fn markers(input: &[u8]) {
    const KERNEL: &[u8] = include_bytes!("../../golden/kernels/control-gfx942.hsaco");
    const KERNEL_MAP: &[u8] = b"K:control\nU:1:main phase\nP:2:checkpoint@control.S:20\n";
    const KERNEL_ENTRY: u64 = BASE + 0x1300;

    let Some((map, words)) = input.split_at_checked(KERNEL_MAP.len()) else { return };
    let mut elf = KERNEL.to_vec();
    let map_offset = find(&elf, KERNEL_MAP).unwrap();
    elf[map_offset..map_offset + map.len()].copy_from_slice(map);

    let mut stream = Assembler::new(Generation::Gfx9, 0, 1, &[]);
    add_dispatch(&mut stream, KERNEL_ENTRY);
    let (words, _) = words.as_chunks::<5>();
    for &[choice, word @ ..] in words {
        add_marker_token(&mut stream, choice, u32::from_le_bytes(word).into());
    }
    let mut capture = open(stream.finish(), &InputOptions::default()).unwrap();
    capture.add_code_object("code", elf, Some(BASE));
    check_timeline(&capture, Choices(input.len()));
}

fn add_dispatch(stream: &mut Assembler, entry: u64) {
    const DISPATCH_INITIATOR: u64 = 0;
    // These two registers hold bits 39:8 of the entry, and the bits above.
    const PGM_LO: u64 = 0xC;
    const PGM_HI: u64 = 0xD;
    for (register, value) in [(PGM_LO, (entry >> 8) & 0xFFFF_FFFF), (PGM_HI, entry >> 40), (DISPATCH_INITIATOR, 1)] {
        stream.token(Kind::RegCs, &[(Field::Me, 1), (Field::Address, register), (Field::Value, value)]);
    }
}

/// The low bits of `choice` pick the kind of token, and its top two bits the pipe or the wave slot.
fn add_marker_token(stream: &mut Assembler, choice: u8, value: u64) {
    use Field::{Address, Delta, Pipe, Slot, Value, Write};
    const USERDATA_2: u64 = 0xC342;

    let place = u64::from(choice >> 6);
    let register = USERDATA_2 + u64::from(choice % 2);
    match choice % 8 {
        0..=3 => stream.token(Kind::Reg, &[(Delta, 1), (Write, 1), (Pipe, place), (Address, register), (Value, value)]),
        4 | 5 => stream.token(Kind::Data, &[(Delta, 1), (Slot, place), (Value, value)]),
        6 => stream.token(Kind::WaveStart, &[(Slot, place)]),
        _ => stream.token(Kind::WaveEnd, &[(Slot, place)]),
    };
}

/// Any input goes into every sink. A run may fail, but must not panic.
pub fn convert(input: &[u8]) {
    if let Some(capture) = open_with_code(input).or_else(|| open(input.into(), &InputOptions::default())) {
        check_every_sink(capture, Choices(input.len() / 2));
    }
}

/// The input is a decoded folder: each file's name and then its text, all with a zero byte after them.
pub fn decoded(input: &[u8]) {
    let mut archive = tar::Builder::new(Vec::new());
    let mut parts = input.split(|&byte| byte == 0);
    while let (Some(name), Some(text)) = (parts.next(), parts.next()) {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        // The builder refuses some names, and such a file is then missing.
        let _ = archive.append_data(&mut header, &*String::from_utf8_lossy(name), text);
    }
    if let Some(capture) = open(archive.into_inner().unwrap(), &InputOptions::default()) {
        check_every_sink(capture, Choices(input.len()));
    }
}

fn check_every_sink(capture: Capture, choices: Choices) {
    check_timeline(&capture, choices);

    let captures = [capture];
    let options = Options::default();
    let _ = run(&captures, &options, &mut DumpSink::new(io::sink()));
    let mut spans = OtlpSink::new(OtlpOptions::default()).writing(io::sink(), OtlpEncoding::Protobuf);
    let _ = run(&captures, &options, &mut spans);
    let mut report = Report::default();
    if run(&captures, &options, &mut report).is_ok() {
        report.write_text(io::sink()).unwrap();
        report.write_csv(io::sink()).unwrap();
        report.write_diff(&report, io::sink()).unwrap();
        report.write_annotated(&AnnotateOptions::default(), io::sink()).unwrap();
        report.write_pprof(io::sink()).unwrap();
        let _ = run(&captures, &options, &mut report.sketches());
        report.write_html(io::sink()).unwrap();
    }
}

/// The input is a saved report, which is compared with a real one in every form.
pub fn saved(input: &[u8]) {
    static REAL: LazyLock<Version> =
        LazyLock::new(|| read_saved_report("real", &include_bytes!("../../golden/saved/fbdc9ad.json")[..]).unwrap());
    let Ok(version) = read_saved_report("input", input) else { return };
    let versions = [REAL.clone(), version.clone(), version];
    let diff = Diff::new(&versions);
    diff.write_text(io::sink()).unwrap();
    diff.write_markdown(None, io::sink()).unwrap();
    diff.write_json(Some(3), io::sink()).unwrap();
}

/// The shortest stream that has a dispatch and a wave.
fn short_stream() -> Vec<u8> {
    let mut stream = Assembler::new(Generation::Gfx9, 0, 1, &[]);
    add_dispatch(&mut stream, BASE + 0x1300);
    stream.token(Kind::WaveStart, &[(Field::Me, 0)]).token(Kind::WaveEnd, &[(Field::Delta, 1)]);
    stream.finish()
}

/// Saves the input, for what takes only a path.
fn as_file(input: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = FOLDER.path().join("input");
    std::fs::write(&path, input).unwrap();
    path
}

/// The input is named as a code object: an offload bundle, or a program that holds some.
pub fn bundle(input: &[u8]) {
    let mut options = InputOptions::default();
    options.code_objects.push((as_file(input), None));
    open(short_stream(), &options);
}

/// The input is another program's trace.
pub fn merge(input: &[u8]) {
    let _ = PerfettoSink::new(io::sink(), PerfettoOptions::default()).merging(&as_file(input));
}

/// The first byte chooses one of the profilers' files, and the rest is its text.
pub fn metadata(input: &[u8]) {
    const ENDINGS: [&str; 4] = ["results.json", "agent_info.csv", "kernel_trace.csv", "kernel.txt"];
    let Some((&choice, text)) = input.split_first() else { return };
    survey_beside(ENDINGS[usize::from(choice) % ENDINGS.len()], text);
}

/// The input is rocprofv3's SQLite database.
pub fn database(input: &[u8]) {
    survey_beside("results.db", input);
}

/// Surveys a short stream that has a profiler's file beside it.
fn survey_beside(ending: &str, content: &[u8]) {
    let name = format!("7_{ending}");
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in [("7_1_shader_engine_0_1.att", &short_stream()[..]), (&name, content)] {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, bytes).unwrap();
    }
    let capture = open(archive.into_inner().unwrap(), &InputOptions::default()).unwrap();
    sqtt2perfetto::survey(&capture, &Options::default()).unwrap();
}
