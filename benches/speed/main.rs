//! Speed and memory, beside AMD's decoder in the same run if that is at hand: `cargo bench [-- PART...]`.
//!
//! The parts are `decode`, `convert`, `threads`, `code`, `scan`, `memory`, `captures`, `decoded`, `page` and
//! `tables`. docs/performance.md says what this needs.

#[path = "../../tests/support/mod.rs"]
mod support;

mod inputs;
mod timing;

use std::hint::black_box;

use inputs::Inputs;
use sqtt2perfetto::Generation;
use sqtt2perfetto::unstable::{Kind, Method, Tokens};
use support::read;
use support::shared::{complete, files, tool};
use timing::{amd, best, compare, instructions, ours, page_ready, peak_megabytes, polars_frame, python_json_load};

/// These arguments convert every instruction, and keep the disk out of the time.
const CONVERT_ALL: &str = "-o /dev/null --max-instructions all";

fn print_ratio(what: &str, seconds: f64, against: &str, reference: f64) {
    println!("{what:<52} {seconds:8.3} s  {:6.2} x {against} ({reference:.3} s)", reference / seconds);
}

/// What our times for one input are held against.
enum Yardstick {
    AmdSeconds(f64),
    Instructions(u64),
}

impl Yardstick {
    fn of(inputs: &Inputs, folder: &str) -> Self {
        if inputs.are_real { Self::AmdSeconds(amd(folder)) } else { Self::Instructions(instructions(folder)) }
    }

    fn print(&self, what: &str, seconds: f64) {
        match *self {
            Self::AmdSeconds(theirs) => print_ratio(what, seconds, "AMD", theirs),
            Self::Instructions(count) => {
                println!(
                    "{what:<52} {seconds:8.3} s  {:6.1} million instructions a second",
                    count as f64 / seconds / 1e6
                );
            }
        }
    }
}

fn decode(inputs: &Inputs) {
    for (generation, folder) in inputs.long_streams() {
        let yardstick = Yardstick::of(inputs, &folder);
        for command in ["check -j1 --no-code", "info -j1"] {
            yardstick.print(&format!("{command}, long {generation}"), ours(7, &format!("{command} {folder}")));
        }
    }
}

fn convert(inputs: &Inputs) {
    if !inputs.are_real {
        println!("The conversion of attention is left out: it needs the real captures.");
        return;
    }
    let attention = complete("gfx942-attention-rocprofv2");
    let output = inputs.path("all.pftrace");
    let convert = |folder: &str| format!("{folder} -j2 -o {output} --max-instructions all");
    let print_size = |what: &str, folder: &str| {
        let bytes_per_instruction = read(&output).len() as f64 / instructions(folder) as f64;
        println!("{what:<52} {bytes_per_instruction:8.2} bytes an instruction");
    };
    let yardstick = Yardstick::of(inputs, &attention);
    yardstick.print("check -j1 --no-code, attention", ours(7, &format!("check -j1 --no-code {attention}")));
    yardstick.print("convert -j2, attention", ours(7, &convert(&attention)));
    print_size("  its output", &attention);

    let gemm = complete("gfx950-triton-gemm-a");
    ours(1, &convert(&gemm));
    print_size("the trace of a Triton GEMM with its code", &gemm);
}

/// What a second thread gains on one stream.
fn threads(inputs: &Inputs) {
    let [(_, gfx9), (_, gfx11), _] = inputs.long_streams();
    let commands = [
        ("check", "check".into()),
        ("report", "report".into()),
        ("convert", "-o /dev/null".into()),
        ("convert all", String::from(CONVERT_ALL)),
    ];
    for (stream, folder) in [("long gfx9", gfx9), ("long gfx11", gfx11)] {
        let yardstick = Yardstick::of(inputs, &folder);
        for (name, command) in &commands {
            let [one, two] = compare(3, [1, 2].map(|jobs| format!("{command} {folder} -j{jobs}")));
            yardstick.print(&format!("{name} -j2, {stream}"), two);
            print_ratio("  the same", two, "-j1", one);
            // This is Amdahl's law for two threads, solved for the share. So it includes what the threads cost.
            println!("{:<52} {:8.0} %", "  its serial share", 100.0 * (2.0 * two / one - 1.0));
        }
    }
}

fn code(inputs: &Inputs) {
    let (name, folder) = inputs.gemm();
    let [without, with] = compare(15, ["--no-code", ""].map(|option| format!("check -j1 {option} {folder}")));
    print_ratio(&format!("check -j1 --no-code, {name}"), without, "with code", with);
    Yardstick::of(inputs, &folder).print(&format!("report -j1, {name}"), ours(3, &format!("report -j1 {folder}")));
}

fn scan(inputs: &Inputs) {
    for (generation, folder) in inputs.long_streams() {
        let bytes = read(&files(&folder, ".att")[0]);
        let scan_by = |method| register_writes(generation, &bytes, method);
        assert_eq!(scan_by(Method::Fastest), scan_by(Method::Portable));
        let [fastest, portable] = [Method::Fastest, Method::Portable].map(|method| {
            best(3, || {
                black_box(scan_by(method));
            })
        });
        print_ratio(&format!("scan, long {generation}"), fastest, "portable", portable);

        let mut copy = bytes.clone();
        let copying = best(3, || black_box(&mut copy).copy_from_slice(&bytes));
        print_ratio(&format!("copying its {} MB in memory", bytes.len() / 1_000_000), copying, "scan", fastest);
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

/// These runs pass only if they fit the cap on memory.
fn memory(inputs: &Inputs) {
    if inputs.are_real {
        let command_line = |times| format!("{} --no-code {CONVERT_ALL}", inputs.triton(times));
        let [short, long] = compare(2, [60, 600].map(command_line));
        print_ratio("convert, 100 MB of gfx9", short, "1 GB", long);
    }
    const INSTRUCTIONS: u64 = 50_000_000;
    let seconds = ours(1, &format!("{} {CONVERT_ALL}", inputs.one_wave(INSTRUCTIONS)));
    Yardstick::Instructions(INSTRUCTIONS).print("convert, one wave of 50 million", seconds);
}

/// Memory must not grow with the number of captures in one trace.
fn captures(inputs: &Inputs) {
    if !inputs.are_real {
        return;
    }
    for case in ["many-captures", "many-pytorch-captures"] {
        tool("make-cases", &[&complete(""), &inputs.path(""), case]);
        let megabytes = peak_megabytes(&format!("{} -o /dev/null", inputs.path(case)));
        println!("{:<52} {megabytes:8.0} MB", format!("peak of resident memory, {case}"));
    }
}

/// Scripts read a decoded folder with Python's `json.load`, so a report is held against that alone.
fn decoded(inputs: &Inputs) {
    let (name, folder) = inputs.decoded();
    let wave_files: Vec<_> = files(&folder, ".json").into_iter().filter(|path| path.contains("_wv")).collect();
    for jobs in [1, 2] {
        let arguments = format!("report -j{jobs} {folder}");
        let [mut report, mut python] = [f64::MAX; 2];
        for _ in 0..5 {
            report = report.min(ours(1, &arguments));
            python = python.min(python_json_load(&wave_files));
        }
        print_ratio(&format!("report -j{jobs}, {name}"), report, "json.load", python);
        println!("{:<52} {:8.0} MB", "  its peak of resident memory", peak_megabytes(&arguments));
    }
}

fn page(inputs: &Inputs) {
    let (name, folder) =
        if inputs.are_real { ("flash attention", complete("decoded-flash-attention")) } else { inputs.gemm() };
    let file = inputs.path("report.html");
    let [with_page, plain] = compare(5, [format!("report {folder} --html {file}"), format!("report {folder}")]);
    print_ratio(&format!("report, {name}"), plain, "with --html", with_page);
    println!("{:<52} {:8.2} MB", "  the page", read(&file).len() as f64 / 1e6);
    match page_ready(&file) {
        Some(seconds) => println!("{:<52} {seconds:8.3} s", "  until Chromium has drawn it"),
        None => println!("  Its loading is left out, for want of Chromium or of a run of tools/page/check."),
    }
}

fn tables(inputs: &Inputs) {
    let [(_, folder), ..] = inputs.long_streams();
    let yardstick = Yardstick::of(inputs, &folder);
    match polars_frame(&folder) {
        Some(seconds) => yardstick.print("instructions in a Polars frame, long gfx9", seconds),
        None => println!("The Polars frame is left out: python3 cannot import polars and sqtt2perfetto."),
    }
    for (name, only) in [("all tables", ""), ("instructions", " --tables instructions")] {
        let arguments = format!("export {folder} --out-dir {}{only}", inputs.path("tables"));
        yardstick.print(&format!("export {name}, long gfx9"), ours(3, &arguments));
        println!("{:<52} {:8.0} MB", "  its peak of resident memory", peak_megabytes(&arguments));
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
