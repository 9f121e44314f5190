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

fn capped(arguments: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit -d {DATA_LIMIT_KIB}; exec {PROGRAM} {arguments}")]);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// The whole process, under a cap on its data.
pub fn ours(arguments: &str) -> f64 {
    side_by_side(1, arguments)
}

/// The time until several copies of the process have ended, which start together.
pub fn side_by_side(copies: usize, arguments: &str) -> f64 {
    best(1, || {
        let children: Vec<_> = (0..copies).map(|_| capped(arguments).spawn().unwrap()).collect();
        for mut child in children {
            assert!(child.wait().unwrap().success(), "{arguments}");
        }
    })
}

/// The best of each time that `round` measures. They take turns, so that a slow spell of the machine meets all.
pub fn in_turns<const N: usize>(rounds: usize, round: impl Fn() -> [f64; N]) -> [f64; N] {
    sorted_times(rounds, round).map(|times| times[0])
}

/// As [`in_turns`], but the median of each time.
///
/// One shared core is at its quickest far more often than several are at once. So the best times on different numbers of
/// threads come from different states of the machine, and cannot be compared.
pub fn medians_in_turns<const N: usize>(rounds: usize, round: impl Fn() -> [f64; N]) -> [f64; N] {
    sorted_times(rounds, round).map(|times| times[rounds / 2])
}

fn sorted_times<const N: usize>(rounds: usize, round: impl Fn() -> [f64; N]) -> [Vec<f64>; N] {
    let measured = Vec::from_iter((0..rounds).map(|_| round()));
    std::array::from_fn(|column| {
        let mut times = Vec::from_iter(measured.iter().map(|round| round[column]));
        times.sort_by(f64::total_cmp);
        times
    })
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
        let line = tool("refdump", &["--no-isa", "--library", &library, "--time", "1", &stream]);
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
    let [seconds] = python(SCRIPT, paths);
    seconds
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
    let [seconds] = in_turns(3, || python(&format!("{IMPORTS}\n{SCRIPT}"), [folder, &rows]));
    Some(seconds)
}

/// What our process used, as the system reports it to the parent.
pub struct Usage {
    pub cpu_seconds: f64,
    /// The peak of resident memory.
    pub megabytes: f64,
}

pub fn usage(arguments: &str) -> Usage {
    const SCRIPT: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)";
    let [cpu_seconds, megabytes] = python(SCRIPT, std::iter::once(PROGRAM).chain(arguments.split(' ')));
    Usage { cpu_seconds, megabytes }
}

/// From the start of Perfetto's trace processor to its answer to a first query.
pub fn perfetto_load(trace: &str) -> f64 {
    best(1, || drop(tool("pfsql", &[trace, "select 1"])))
}

/// From the start of loading a page to its first whole frame.
pub fn page_ready(file: &str) -> Option<f64> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/page/ready.js");
    let output = Command::new("node").args([script, file]).output().ok()?;
    String::from_utf8_lossy(&output.stdout).trim().parse().ok()
}

/// The numbers that a script prints.
fn python<const N: usize>(script: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> [f64; N] {
    let output = Command::new("python3").args(["-c", script]).args(arguments).output().expect("python3 is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8_lossy(&output.stdout);
    Vec::from_iter(printed.split_whitespace().map(|number| number.parse().unwrap())).try_into().unwrap()
}
