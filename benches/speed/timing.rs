//! Times our program and AMD's decoder. All times are in seconds.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::Folder;
use crate::support::shared::{complete, files, tool};

const PROGRAM: &str = env!("CARGO_BIN_EXE_sqtt2perfetto");
const DATA_LIMIT_KIB: u32 = 512 << 10;

/// The least time of several runs.
pub fn best(runs: usize, mut work: impl FnMut()) -> f64 {
    let mut least = f64::MAX;
    for _ in 0..runs {
        let start = Instant::now();
        work();
        least = least.min(start.elapsed().as_secs_f64());
    }
    least
}

/// The whole process, under a cap on its data.
pub fn ours(runs: usize, arguments: &str) -> f64 {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit -d {DATA_LIMIT_KIB}; exec {PROGRAM} {arguments}")]);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    best(runs, || assert!(command.status().unwrap().success(), "{arguments}"))
}

/// The best times of two command lines. They take turns, so that a slow spell of the machine meets both.
pub fn compare(runs: usize, command_lines: [String; 2]) -> [f64; 2] {
    let mut least = [f64::MAX; 2];
    for _ in 0..runs {
        for (least, arguments) in least.iter_mut().zip(&command_lines) {
            *least = least.min(ours(1, arguments));
        }
    }
    least
}

pub fn instructions(folder: &str) -> u64 {
    Folder::new().run(&format!("check --json --no-code {folder}")).json()["instructions"].as_u64().unwrap()
}

/// Only the calls of AMD's decoder, without reading the files. It must find the instructions that we find.
pub fn amd(folder: &str) -> f64 {
    let library = complete("librocprof-trace-decoder.so");
    let mut found = 0;
    let mut seconds = 0.0;
    for stream in files(folder, ".att") {
        let line = tool("refdump", &["--no-isa", "--library", &library, "--time", "2", &stream]);
        let fields: Vec<_> = line.split_whitespace().collect();
        found += fields[2].parse::<u64>().unwrap();
        seconds += fields[4].parse::<f64>().unwrap();
    }
    assert_eq!(instructions(folder), found);
    seconds
}

/// Only the loading of the files, without the start of the interpreter.
pub fn python_json_load(paths: &[String]) -> f64 {
    const SCRIPT: &str = "import json, sys, time
start = time.perf_counter()
for path in sys.argv[1:]:
    json.load(open(path))
print(time.perf_counter() - start)";
    python(SCRIPT, paths)
}

/// From opening a capture to a whole frame of its instructions, with the wheel that `python3` has installed.
pub fn polars_frame(folder: &str) -> Option<f64> {
    const IMPORTS: &str = "import polars, sqtt2perfetto, sys, time";
    const SCRIPT: &str = "start = time.perf_counter()
frame = polars.DataFrame(sqtt2perfetto.open(sys.argv[1]).table('instructions'))
print(time.perf_counter() - start)
assert frame.height == int(sys.argv[2])";
    Command::new("python3").args(["-c", IMPORTS]).output().ok().filter(|output| output.status.success())?;
    let rows = instructions(folder).to_string();
    (0..3).map(|_| python(&format!("{IMPORTS}\n{SCRIPT}"), [folder, &rows])).min_by(f64::total_cmp)
}

/// The peak of our resident memory, as the system reports it to the parent process.
pub fn peak_megabytes(arguments: &str) -> f64 {
    const SCRIPT: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)";
    python(SCRIPT, std::iter::once(PROGRAM).chain(arguments.split(' ')))
}

/// From the start of loading a page to its first whole frame.
pub fn page_ready(file: &str) -> Option<f64> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/page/ready.js");
    let output = Command::new("node").args([script, file]).output().ok()?;
    String::from_utf8_lossy(&output.stdout).trim().parse().ok()
}

/// The number that a script prints.
fn python(script: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> f64 {
    let output = Command::new("python3").args(["-c", script]).args(arguments).output().expect("python3 is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
}
