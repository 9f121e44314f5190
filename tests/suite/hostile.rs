//! Damaged and malicious input: an error or a sound trace, never a panic.

use sqtt2perfetto::{Capture, InputOptions, Options, PerfettoOptions, PerfettoSink, Report};

use crate::containers::profile;
use crate::support::containers::record;
use crate::support::simulate::{BASE, Simulation};
use crate::support::trace::Trace;
use crate::support::{CHIPS, Folder, Ran, Random, generation, random};

/// Returns whether the bytes were taken for a capture.
fn survives(bytes: Vec<u8>, code: Option<Vec<u8>>) -> bool {
    let Ok(mut capture) = Capture::from_bytes("input", bytes, &InputOptions::default()) else { return false };
    code.into_iter().for_each(|elf| capture.add_code_object("code", elf, Some(BASE)));
    let (captures, mut trace, mut report) = ([capture], Vec::new(), Report::default());
    let mut options = PerfettoOptions::default();
    (options.states, options.compression) = (true, 0);
    if sqtt2perfetto::run(&captures, &Options::default(), &mut PerfettoSink::new(&mut trace, options)).is_err() {
        return false;
    }
    Trace::parse(&trace);
    sqtt2perfetto::run(&captures, &Options::default(), &mut report).unwrap();
    report.write_text(std::io::sink()).is_ok()
}

#[test]
fn damaged_streams_and_containers_still_give_slices_that_nest() {
    let mut random = Random(1);
    for chip in CHIPS {
        let (mut bare, simulation) = (profile(chip), Simulation::new(chip, "control"));
        bare.code = None;
        for bytes in [random::rare_paths(generation(chip), 2, 600), bare.classic(), bare.rdf()] {
            assert!((0..60).filter(|round| survives(random.damage(&bytes, round % 2 == 0), None)).count() > 5);
        }
        let (stream, code) = (simulation.stream(0), simulation.code_object());
        let with_code = |round: &u32| match round % 2 {
            0 => survives(random.damage(&stream, false), Some(code.clone())),
            _ => survives(stream.clone(), Some(random.damage(&code, false))),
        };
        assert!((0..12).filter(with_code).count() > 3);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn past_a_limit_comes_a_refusal_within_little_memory_and_time() {
    let folder = Folder::new();
    let huge = u32::MAX.to_le_bytes();
    let classic = |kind: u8, fields: &[(usize, &[u8])]| {
        [record(56, &[(0, b"B00P"), (16, &[56])]), record(48, &[&[(0, &[kind][..]), (8, &[48])], fields].concat())]
            .concat()
    };
    let rdf = |index_size: &[u8], entry: Vec<u8>| {
        [record(32, &[(0, b"AMD_RDF "), (16, &[32]), (24, index_size)]), entry].concat()
    };
    let mut dispatches = Simulation::new("gfx942", "gemm").stream(0)[..8].to_vec();
    dispatches.extend([0x0F, 0, 1, 0, 0, 0].repeat((1 << 20) + 1));
    folder.write(&format!("deep/{}a.att", "d/".repeat(40)), "").write("dispatches", dispatches);
    folder.write("objects", classic(9, &[(28, &huge)])).write("counters", classic(128, &[(24, &huge), (32, &[9])]));
    folder
        .write("index", rdf(&[255; 8], Vec::new()))
        .write("bomb", rdf(&[64], record(64, &[(0, b"SqttData"), (16, &[1]), (56, &[255; 7])])));
    folder.write("zeros", crate::inputs::gzip(&vec![0; 8 << 20]).repeat(129));
    for (input, phrase) in [
        ("deep", "more than 32 levels"),
        ("dispatches", "more than 1048576 dispatches"),
        ("objects", "4294967295 code objects, past the limit"),
        ("counters", "past the limit of 4096 counters"),
        ("index", "chunks, past the limit"),
        ("bomb", "grow past the limit"),
        ("zeros", "grows past the limit"),
    ] {
        let mut capped = assert_cmd::Command::new("sh");
        capped.args([
            "-c",
            "ulimit -d 524288; ulimit -t 60; exec \"$0\" -j2 \"$1\" out.pftrace",
            env!("CARGO_BIN_EXE_sqtt2perfetto"),
            input,
        ]);
        Ran::of(capped.current_dir(folder.path(""))).expect(1, &[phrase]);
    }
    assert!(!folder.path("out.pftrace").exists());
}
