//! Speed and memory, beside AMD's decoder in the same run if that is at hand: `cargo bench [-- PART...]`.
//!
//! The parts are `decode`, `convert`, `threads`, `code`, `scan`, `memory`, `captures`, `decoded`, `page` and
//! `tables`. docs/performance.md says what this needs.

#[path = "../../tests/support/mod.rs"]
mod support;

mod inputs;
mod threads;
mod timing;
mod yardstick;

use std::hint::black_box;

use inputs::Inputs;
use sqtt2perfetto::Generation;
use sqtt2perfetto::unstable::{Kind, Method, Tokens};
use support::read;
use support::shared::{complete, files, tool};
use threads::threads;
use timing::{best, in_turns, instructions, ours, page_ready, perfetto_load, polars_frame, python_json_load, usage};
use yardstick::{Yardstick, print_ratio};

/// These arguments convert every instruction, and keep the disk out of the time.
const CONVERT_ALL: &str = "-o /dev/null --max-instructions all";

fn decode(inputs: &Inputs) {
    let mut folders =
        Vec::from(inputs.long_streams().map(|(generation, folder)| (format!("long {generation}"), folder)));
    if inputs.are_real {
        folders.push(("attention".into(), complete("gfx942-attention-rocprofv2")));
    }
    for (name, folder) in folders {
        let yardstick = Yardstick::new(inputs, &folder);
        let [theirs, check, info] = in_turns(7, || {
            [yardstick.measure(), ours(&format!("check -j1 --no-code {folder}")), ours(&format!("info -j1 {folder}"))]
        });
        yardstick.print(&format!("check -j1 --no-code, {name}"), check, theirs);
        yardstick.print(&format!("info -j1, {name}"), info, theirs);
    }
}

/// Conversions with the default options, but for attention, which has all its instructions.
fn convert(inputs: &Inputs) {
    if !inputs.are_real {
        println!("The conversions of real captures are left out.");
        return;
    }
    let output = inputs.path("out.pftrace");
    let cases = [
        ("attention", complete("gfx942-attention-rocprofv2"), "--max-instructions all"),
        ("a Triton GEMM", complete("gfx950-triton-gemm-a"), ""),
        ("long gfx9", inputs.triton(60), ""),
    ];
    for (name, folder, options) in cases {
        let yardstick = Yardstick::new(inputs, &folder);
        let [theirs, seconds] =
            in_turns(3, || [yardstick.measure(), ours(&format!("{folder} -j2 -o {output} {options}"))]);
        yardstick.print(&format!("convert -j2, {name}"), seconds, theirs);
        let bytes = read(&output).len() as f64;
        println!("{:<52} {:8.2} MB", "  its output", bytes / 1e6);
        println!("{:<52} {:8.2} bytes", "  for each instruction of the capture", bytes / instructions(&folder) as f64);
        println!("{:<52} {:8.1} s", "  until Perfetto has loaded it", perfetto_load(&output));
    }
}

fn code(inputs: &Inputs) {
    let (name, folder) = inputs.gemm();
    let yardstick = Yardstick::new(inputs, &folder);
    let [theirs, without, with, report] = in_turns(7, || {
        let [without, with, report] =
            ["check --no-code", "check", "report"].map(|command| ours(&format!("{command} -j1 {folder}")));
        [yardstick.measure(), without, with, report]
    });
    print_ratio(&format!("check -j1 --no-code, {name}"), without, "with code", with);
    yardstick.print(&format!("report -j1, {name}"), report, theirs);
}

fn scan(inputs: &Inputs) {
    for (generation, folder) in inputs.long_streams() {
        let bytes = read(&files(&folder, ".att")[0]);
        let scan_by = |method| register_writes(generation, &bytes, method);
        assert!(Method::ALL.into_iter().all(|method| scan_by(method) == scan_by(Method::Portable)));
        let [fastest, avx2, portable] =
            in_turns(5, || Method::ALL.map(|method| best(1, || _ = black_box(scan_by(method)))));
        print_ratio(&format!("the fastest scan, long {generation}"), fastest, "portable", portable);
        print_ratio("  with no more than AVX2", avx2, "portable", portable);

        let mut copy = bytes.clone();
        let copying = best(3, || black_box(&mut copy).copy_from_slice(&bytes));
        print_ratio(&format!("  copying its {} MB in memory", bytes.len() / 1_000_000), copying, "scan", fastest);
    }
}

/// Counts one kind of rare token, by jumping from each rare token to the next.
fn register_writes(generation: Generation, bytes: &[u8], method: Method) -> usize {
    let header_bytes = if generation == Generation::Gfx9 { 8 } else { 0 };
    let mut tokens = Tokens::new(generation, bytes, header_bytes);
    let next_rare = || {
        tokens.skim(method);
        tokens.next()
    };
    std::iter::from_fn(next_rare).filter(|token| matches!(token.kind(), Kind::Reg | Kind::RegCs)).count()
}

/// Neither memory nor the time for each byte may grow with a stream's length.
fn memory(inputs: &Inputs) {
    let conversions = [("convert", "-o /dev/null"), ("convert all", CONVERT_ALL)];
    for (name, options) in conversions.into_iter().filter(|_| inputs.are_real) {
        let [short, long] = [60, 600].map(|times| usage(&format!("{} {options}", inputs.triton(times))));
        print_ratio(&format!("CPU time of {name}, 100 MB of gfx9"), short.cpu_seconds, "1 GB", long.cpu_seconds);
        println!(
            "{:<52} {:8.0} MB, and {:.0} MB for 1 GB",
            "  its peak of resident memory", short.megabytes, long.megabytes
        );
    }
    let seconds = ours(&format!("{} {CONVERT_ALL}", inputs.one_wave(50_000_000)));
    println!("{:<52} {seconds:8.3} s", "convert all, one wave of 50 million instructions");
}

/// Memory must not grow with the number of captures in one trace.
fn captures(inputs: &Inputs) {
    if !inputs.are_real {
        return;
    }
    for case in ["many-captures", "many-pytorch-captures"] {
        tool("make-cases", &[&complete(""), &inputs.path(""), case]);
        let megabytes = usage(&format!("{} -o /dev/null", inputs.path(case))).megabytes;
        println!("{:<52} {megabytes:8.0} MB", format!("peak of resident memory, {case}"));
    }
}

/// Scripts read a decoded folder with Python's `json.load`, so a report is held against that alone.
fn decoded(inputs: &Inputs) {
    let (name, folder) = inputs.decoded();
    let wave_files: Vec<_> = files(&folder, ".json").into_iter().filter(|path| path.contains("_wv")).collect();
    for jobs in [1, 2] {
        let arguments = format!("report -j{jobs} {folder}");
        let [report, python] = in_turns(5, || [ours(&arguments), python_json_load(&wave_files)]);
        print_ratio(&format!("report -j{jobs}, {name}"), report, "json.load", python);
        println!("{:<52} {:8.0} MB", "  its peak of resident memory", usage(&arguments).megabytes);
    }
}

fn page(inputs: &Inputs) {
    let (name, folder) =
        if inputs.are_real { ("flash attention", complete("decoded-flash-attention")) } else { inputs.gemm() };
    let file = inputs.path("report.html");
    let [with_page, plain] =
        in_turns(5, || [ours(&format!("report {folder} --html {file}")), ours(&format!("report {folder}"))]);
    print_ratio(&format!("report, {name}"), plain, "with --html", with_page);
    println!("{:<52} {:8.2} MB", "  the page", read(&file).len() as f64 / 1e6);
    match page_ready(&file) {
        Some(seconds) => println!("{:<52} {seconds:8.3} s", "  until Chromium has drawn it"),
        None => println!("  Its loading is left out, for want of Chromium or of a run of tools/page/check."),
    }
}

fn tables(inputs: &Inputs) {
    let [(_, folder), ..] = inputs.long_streams();
    let yardstick = Yardstick::new(inputs, &folder);
    let [theirs] = in_turns(2, || [yardstick.measure()]);
    match polars_frame(&folder) {
        Some(seconds) => yardstick.print("instructions in a Polars frame, long gfx9", seconds, theirs),
        None => println!("The Polars frame is left out: python3 cannot import polars and sqtt2perfetto."),
    }
    for (name, only) in [("all tables", ""), ("instructions", " --tables instructions")] {
        let arguments = format!("export {folder} --out-dir {}{only}", inputs.path("tables"));
        let [seconds] = in_turns(3, || [ours(&arguments)]);
        yardstick.print(&format!("export {name}, long gfx9"), seconds, theirs);
        println!("{:<52} {:8.0} MB", "  its peak of resident memory", usage(&arguments).megabytes);
    }
}

fn main() {
    type Part = fn(&Inputs);
    let parts: [(&str, Part); 10] = [
        ("decode", decode),
        ("convert", convert),
        ("threads", threads),
        ("code", code),
        ("scan", scan),
        ("memory", memory),
        ("captures", captures),
        ("decoded", decoded),
        ("page", page),
        ("tables", tables),
    ];
    // Cargo adds flags of its own.
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let inputs = Inputs::new();
    for (name, part) in parts {
        if chosen.is_empty() || chosen.iter().any(|wanted| wanted == name) {
            part(&inputs);
        }
    }
    if !inputs.are_real {
        println!(
            "\nThese streams were generated. Left out, for want of the reference material and SQTT_CORPUS \
             (CONTRIBUTING.md): AMD's decoder, the real captures and the 1 GB stream."
        );
    }
}
