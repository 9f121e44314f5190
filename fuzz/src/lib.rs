//! The bodies of the fuzz targets. Whatever trace an input gives is read back, which checks that its slices nest.

#[allow(dead_code)]
#[path = "../../tests/support/trace.rs"]
mod trace;

use std::io::sink;
use std::sync::Once;

use sqtt2perfetto::unstable::{Assembler, Field::*, Kind, Method, Tokens};
use sqtt2perfetto::*;

const BASE: u64 = 0x7F12_3400_0000;

fn open(bytes: Vec<u8>, options: &InputOptions) -> Option<Capture> {
    // Coverage and crashes are then all on the fuzzer's own thread.
    static POOL: Once = Once::new();
    POOL.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
    Capture::from_bytes("input", bytes, options).ok()
}

/// `choices` has a bit for each option.
fn draw(capture: Capture, choices: usize) -> [Capture; 1] {
    let chosen = |bit: usize| choices >> bit & 1 == 1;
    let (mut options, mut perfetto, mut bytes) = (Options::default(), PerfettoOptions::default(), Vec::new());
    (perfetto.compression, perfetto.states) = (0, chosen(0));
    perfetto.clock = if chosen(1) { Clock::Real } else { Clock::Cycles };
    perfetto.max_instructions = chosen(2).then_some(50);
    options.no_trim = chosen(3);
    options.filter.cycles = (chosen(4) && chosen(5)).then_some(Cycles(300)..Cycles(3000));
    options.filter.dispatch.extend((chosen(6) && chosen(7)).then_some(2));
    let captures = [capture];
    if run(&captures, &options, &mut PerfettoSink::new(&mut bytes, perfetto)).is_ok() {
        trace::Trace::parse(&bytes);
    }
    captures
}

fn parse(magic: &[u8], input: &[u8], options: &InputOptions) {
    open([magic, input.get(magic.len()..).unwrap_or_default()].concat(), options)
        .map(|capture| draw(capture, input.len()));
}

fn compare_scans(generation: Generation, input: &[u8]) {
    let [fastest, portable] = [Method::Fastest, Method::Portable].map(|method| {
        let mut tokens = Tokens::new(generation, input, 0);
        let next = || {
            tokens.skim(method);
            tokens.next().map(|token| (token.offset(), token.time))
        };
        std::iter::from_fn(next).collect::<Vec<_>>()
    });
    assert_eq!(fastest, portable);
}

pub fn gfx9(input: &[u8]) {
    compare_scans(Generation::Gfx9, input);
    parse(b"\x11\xa0", input, &InputOptions::default());
}

pub fn rdna(input: &[u8]) {
    compare_scans([Generation::Gfx10, Generation::Gfx11, Generation::Gfx12, Generation::Mi400][input.len() % 4], input);
    parse(b"", input, &InputOptions::default());
}

pub fn rgp(input: &[u8]) {
    parse(b"B00P", input, &InputOptions::default());
}

pub fn rdf(input: &[u8]) {
    parse(b"AMD_RDF ", input, &InputOptions::default());
}

/// The last bytes say how the buffer is laid out, and its first ones double as the control words.
pub fn raw(input: &[u8]) {
    let Some(&[flags, mask, count, size, shift]) = input.last_chunk() else { return };
    let mut buffer = RawBuffer::new(if flags & 1 == 0 { Driver::Mesa } else { Driver::Aqlprofile });
    buffer.se_mask = (flags & 2 != 0).then_some(mask.into());
    buffer.se_count = (flags & 4 != 0).then_some(count.into());
    buffer.se_bytes = (flags & 8 != 0).then_some(u64::from(size) << (shift % 64));
    buffer.disabled_se_bytes = u64::from(count) << (shift % 64);
    buffer.control = (flags & 16 != 0).then(|| input.iter().copied().take(256).collect());
    buffer.address = (flags & 32 != 0).then_some(u64::from(mask) << 8);
    let mut options = InputOptions::default();
    (options.raw, options.bare_gfx9) = (Some(buffer), flags & 64 != 0);
    parse(b"", input, &options);
}

/// A stream, then a code object from the ELF magic on.
fn with_code(input: &[u8]) -> Option<Capture> {
    let (stream, elf) = input.split_at(input.windows(4).position(|window| window == b"\x7fELF")?);
    let mut capture = open(stream.into(), &InputOptions::default())?;
    capture.add_code_object("code", elf.into(), input.len().is_multiple_of(2).then_some(BASE));
    Some(capture)
}

pub fn stitching(input: &[u8]) {
    with_code(input).map(|capture| draw(capture, input.len() / 2));
}

/// The text of a marker map, then words for the two userdata registers and for `s_ttracedata`.
pub fn markers(input: &[u8]) {
    const MAP: &[u8] = b"K:control\nU:1:main phase\nP:2:checkpoint@control.S:20\n";
    let Some((map, words)) = input.split_at_checked(MAP.len()) else { return };
    let mut elf = include_bytes!("../../golden/kernels/control-gfx942.hsaco").to_vec();
    let at = elf.windows(MAP.len()).position(|window| window == MAP).unwrap();
    elf[at..at + MAP.len()].copy_from_slice(map);
    let (mut stream, entry) = (Assembler::new(Generation::Gfx9, 0, 1, &[]), BASE + 0x1300);
    for (address, value) in [(0xC, entry >> 8 & 0xFFFF_FFFF), (0xD, entry >> 40), (0, 1)] {
        stream.token(Kind::RegCs, &[(Me, 1), (Address, address), (Value, value)]);
    }
    for &[choice, a, b, c, d] in words.as_chunks().0 {
        let (value, pipe) = ((Value, u32::from_le_bytes([a, b, c, d]).into()), u64::from(choice >> 6));
        match choice % 8 {
            0..=3 => stream.token(
                Kind::Reg,
                &[(Delta, 1), (Write, 1), (Pipe, pipe), (Address, 0xC342 + u64::from(choice % 2)), value],
            ),
            4 | 5 => stream.token(Kind::Data, &[(Delta, 1), (Slot, pipe), value]),
            6 => stream.token(Kind::WaveStart, &[(Slot, pipe)]),
            _ => stream.token(Kind::WaveEnd, &[(Slot, pipe)]),
        };
    }
    let mut capture = open(stream.finish(), &InputOptions::default()).unwrap();
    capture.add_code_object("code", elf, Some(BASE));
    draw(capture, input.len());
}

/// Any input into every sink.
pub fn convert(input: &[u8]) {
    let Some(capture) = with_code(input).or_else(|| open(input.into(), &InputOptions::default())) else { return };
    let (captures, options, mut report) = (draw(capture, input.len() / 2), Options::default(), Report::default());
    let _ = run(&captures, &options, &mut DumpSink::new(sink()));
    let _ =
        run(&captures, &options, &mut OtlpSink::new(OtlpOptions::default()).writing(sink(), OtlpEncoding::Protobuf));
    if run(&captures, &options, &mut report).is_ok() {
        [report.write_text(sink()), report.write_csv(sink()), report.write_diff(&report, sink())]
            .into_iter()
            .for_each(Result::unwrap);
    }
}
