//! Speed and memory, beside AMD's decoder in the same run: `cargo bench [-- PART...]`.
//!
//! The parts are `decode`, `convert`, `code`, `scan` and `memory`. docs/performance.md says what this needs.

#[path = "../tests/support/mod.rs"]
mod support;

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;

use sqtt2perfetto::Generation;
use sqtt2perfetto::unstable::{Assembler, Field::*, Kind, Method, Tokens};
use support::shared::{complete, files, tool};
use support::{Folder, read};

const PROGRAM: &str = env!("CARGO_BIN_EXE_sqtt2perfetto");
const ALL: &str = "-o /dev/null --max-instructions all";

/// The least of several times, in seconds.
fn best(runs: usize, mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..runs).map(time).fold(f64::MAX, f64::min)
}

/// The best times of two command lines. They take turns, so that a slow spell of the machine meets both.
fn compare(runs: usize, arguments: [String; 2]) -> [f64; 2] {
    (0..runs).fold([f64::MAX; 2], |best, _| [0, 1].map(|side| best[side].min(ours(1, &arguments[side]))))
}

/// The whole process, under a cap of 512 MiB on its data.
fn ours(runs: usize, arguments: &str) -> f64 {
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("ulimit -d 524288; exec {PROGRAM} {arguments}")])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    best(runs, || assert!(command.status().unwrap().success(), "{arguments}"))
}

/// Only the calls of AMD's decoder, without reading the files. It must find the instructions that we find.
fn amd(folder: &str) -> f64 {
    let library = complete("librocprof-trace-decoder.so");
    let (mut instructions, mut seconds) = (0, 0.0);
    for stream in files(folder, ".att") {
        let line = tool("refdump", &["--no-isa", "--library", &library, "--time", "2", &stream]);
        let fields: Vec<_> = line.split_whitespace().collect();
        instructions += fields[2].parse::<u64>().unwrap();
        seconds += fields[4].parse::<f64>().unwrap();
    }
    assert_eq!(Folder::new().run(&format!("check --json --no-code {folder}")).json()["instructions"], instructions);
    seconds
}

fn row(what: &str, seconds: f64, against: &str, reference: f64) {
    println!("{what:<52} {seconds:8.3} s  {:6.2} x {against} ({reference:.3} s)", reference / seconds);
}

struct Bench(Folder);

impl Bench {
    /// A folder with a stream played `times` times, and its code.
    fn repeated(&self, stream: &str, times: u64) -> String {
        let (beside, name) = stream.rsplit_once('/').unwrap();
        let subfolder = format!("{}-{times}", stream.replace('/', "_"));
        let folder = self.0.path(&subfolder).display().to_string();
        if std::fs::create_dir(&folder).is_ok() {
            tool("repeat-stream", &[stream, &format!("{folder}/{name}"), &times.to_string()]);
            files(beside, ".out").iter().for_each(|code| {
                _ = self.0.write(&format!("{subfolder}/{}", code.rsplit('/').next().unwrap()), read(code))
            });
        }
        folder
    }

    fn triton(&self, times: u64) -> String {
        self.repeated(&complete("gfx950-triton-gemm-a/host/49424_1026_shader_engine_0_20.att"), times)
    }

    /// Each has just over 100 MB.
    fn long_streams(&self) -> [(Generation, String); 3] {
        let rdna =
            |chip| self.repeated(&complete(&format!("{chip}-three-kernels/trace_0_shader_engine_0_3.att")), 4100);
        [
            (Generation::Gfx9, self.triton(60)),
            (Generation::Gfx11, rdna("gfx1100")),
            (Generation::Gfx12, rdna("gfx1200")),
        ]
    }

    fn decode(&self) {
        for (generation, folder) in self.long_streams() {
            let theirs = amd(&folder);
            row(
                &format!("check -j1 --no-code, long {generation}"),
                ours(7, &format!("check -j1 --no-code {folder}")),
                "AMD",
                theirs,
            );
            row(&format!("info -j1, long {generation}"), ours(7, &format!("info -j1 {folder}")), "AMD", theirs);
        }
    }

    fn convert(&self) {
        let attention = complete("gfx942-attention-rocprofv2");
        let (theirs, output) = (amd(&attention), self.0.path("attention.pftrace"));
        row("check -j1 --no-code, attention", ours(7, &format!("check -j1 --no-code {attention}")), "AMD", theirs);
        row(
            "convert -j2, attention",
            ours(7, &format!("{attention} -j2 -o {} --max-instructions all", output.display())),
            "AMD",
            theirs,
        );
        println!("{:<52} {:8.2} bytes an instruction", "  its output", read(output).len() as f64 / 2_159_472.0);
        let [(_, gfx9), (_, gfx11), _] = self.long_streams();
        for (name, input) in [("gfx9", format!("{gfx9} --no-code")), ("gfx9 with code", gfx9), ("gfx11", gfx11)] {
            let [one, two] = compare(3, [1, 2].map(|jobs| format!("{input} -j{jobs} {ALL}")));
            row(&format!("convert -j2, long {name}"), two, "-j1", one);
        }
    }

    fn code(&self) {
        let folder = self.triton(20);
        let [without, with] = compare(15, ["--no-code", ""].map(|option| format!("check -j1 {option} {folder}")));
        row("check -j1 --no-code, Triton 20 times", without, "with code", with);
        row("report -j1, Triton 20 times", ours(3, &format!("report -j1 {folder}")), "AMD", amd(&folder));
    }

    fn scan(&self) {
        for (generation, folder) in self.long_streams() {
            let bytes = read(&files(&folder, ".att")[0]);
            let rare_tokens = |method| {
                let mut tokens = Tokens::new(generation, &bytes, if generation == Generation::Gfx9 { 8 } else { 0 });
                let next = || {
                    tokens.skim(method);
                    tokens.next()
                };
                std::iter::from_fn(next).filter(|token| matches!(token.kind(), Kind::Reg | Kind::RegCs)).count()
            };
            assert_eq!(rare_tokens(Method::Fastest), rare_tokens(Method::Portable));
            let [fastest, portable] =
                [Method::Fastest, Method::Portable].map(|method| best(3, || _ = black_box(rare_tokens(method))));
            row(&format!("scan, long {generation}"), fastest, "portable", portable);
            let mut copy = bytes.clone();
            row(
                &format!("copying its {} MB in memory", bytes.len() / 1_000_000),
                best(3, || black_box(&mut copy).copy_from_slice(&bytes)),
                "scan",
                fastest,
            );
        }
    }

    fn memory(&self) {
        let [short, long] = compare(2, [60, 600].map(|times| format!("{} --no-code {ALL}", self.triton(times))));
        row("convert, 100 MB of gfx9", short, "1 GB", long);
        let mut wave = Assembler::new(Generation::Gfx12, 0, 0, &[]);
        wave.token(Kind::WaveStart, &[(Count, 127)]);
        (0..50_000_000).for_each(|number| _ = wave.token(Kind::Valu, &[(Delta, 1 + number % 3)]));
        wave.token(Kind::WaveEnd, &[(Delta, 2)]);
        let path = self.0.write("wave.att", wave.finish()).path("wave.att");
        row("convert, 100 MB of gfx9", short, "one wave of 50 million", ours(1, &format!("{} {ALL}", path.display())));
    }
}

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let bench = Bench(Folder::new());
    let parts = [
        ("decode", Bench::decode as fn(&Bench)),
        ("convert", Bench::convert),
        ("code", Bench::code),
        ("scan", Bench::scan),
        ("memory", Bench::memory),
    ];
    parts
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|part| part == name))
        .for_each(|(_, part)| part(&bench));
}
