//! Where operands come from, and how often a disassembler is started. A script stands in for llvm-objdump.

use std::path::PathBuf;
use std::sync::Arc;

use sqtt2perfetto::{CaptureReader, CodeCache, Disassembler, Needs, Options, Warning};

use crate::support::simulate::Simulation;
use crate::support::{Folder, Ran};

const FIRST_TEXT: &str = "v_xor_b32_e32 v1, 1, v0";

fn simulation() -> Simulation {
    Simulation::new("gfx942", "gemm")
}

fn longer_than_a_preview() -> Simulation {
    let long = Simulation { trips: 3000, ..simulation() };
    assert!(long.stream(0).len() > 3 << 19);
    long
}

/// A command that prints `text` as the kernel's first instruction.
fn print_first(text: &str) -> String {
    format!("printf '\\t{text} // {:012X}: 2A020081\\n'", simulation().path()[0].address)
}

/// A disassembler that notes each start in the folder.
fn counting_objdump(folder: &Folder) -> PathBuf {
    folder.write("starts", "");
    folder.script("objdump", &format!("echo >>{}\n{}", folder.path("starts").display(), print_first(FIRST_TEXT)))
}

fn starts(folder: &Folder) -> u64 {
    folder.path("starts").metadata().unwrap().len()
}

/// The text of the first record in `c`, and the warnings once that has been asked for.
fn first_text(folder: &Folder, options: &Options, needs: Needs) -> (String, Vec<Warning>) {
    let capture = CaptureReader::new(&sqtt2perfetto::open(folder.path("c")).unwrap()[0], options, needs).unwrap();
    let mut stream = capture.stream(0).unwrap();
    let batch = stream.next_batch().unwrap().unwrap();
    let (_, records) = batch.instructions().next().unwrap();
    let text = batch.listing().site(&records[0]).unwrap().text().to_owned();
    (text, capture.summarize([stream.into_summary()]).typed_warnings)
}

#[test]
fn operands_come_from_decoded_files_or_a_disassembler_that_may_fail() {
    let folder = Folder::new();
    simulation().write(&folder, "c");
    let dumped_text = |objdump: &str, phrases: &[&str]| {
        let script = folder.script("objdump", objdump);
        Ran::of(folder.command("dump c").env("LLVM_OBJDUMP", script)).expect(0, phrases).rows("inst")[0][6].to_owned()
    };
    assert_eq!(dumped_text(&print_first(FIRST_TEXT), &[]), FIRST_TEXT);
    for broken in ["kill -SEGV $$".into(), print_first("s_other v1")] {
        assert_eq!(dumped_text(&broken, &["llvm-objdump failed or is too old", "LLVM_OBJDUMP"]), "v_xor_b32");
    }
    let path = simulation().path();
    let rows: Vec<_> = path.iter().map(|step| serde_json::json!([step.text, 0, 1, "", 1, step.address])).collect();
    folder.write("ui_output_agent_1_dispatch_1/code.json", serde_json::json!({ "code": rows }).to_string());
    assert_eq!(dumped_text("exit 1", &[]), path[0].text);
}

#[test]
fn twenty_captures_that_share_a_code_object_start_one_disassembler() {
    let folder = Folder::new();
    let stream = simulation().stream(0);
    folder.write("one/7_gfx942_code_object_id_1.out", simulation().code_object());
    for number in 1..=20 {
        folder.write(&format!("one/7_1_shader_engine_0_{number}.att"), &stream);
        simulation().write(&folder, &format!("copies/{number}"));
    }
    for command in ["one -o t.pftrace", "copies -o t.pftrace", "report copies", "copies --out-dir traces"] {
        let objdump = counting_objdump(&folder);
        let ran = Ran::of(folder.command(command).env("LLVM_OBJDUMP", objdump)).ok();
        assert!(!ran.err.contains("without operands"), "{command}: {}", ran.err);
        assert_eq!(starts(&folder), 1, "{command}");
    }
}

#[test]
fn a_preview_of_a_long_stream_adds_no_disassembler_and_no_error() {
    let folder = Folder::new();
    longer_than_a_preview().write(&folder, "c");
    let cycles = folder.run("info --json c").ok().json()["captures"][0]["cycles"].as_u64().unwrap();
    // The preview does not reach this window, and so fails.
    for window in [String::new(), format!(" --cycles {}:{cycles}", cycles - 1000)] {
        let [alone, with_preview] = [1, 2].map(|jobs| {
            let command = format!("c -o - -j{jobs}{window}");
            let ran = Ran::of(folder.command(&command).env("LLVM_OBJDUMP", counting_objdump(&folder))).ok();
            assert_eq!(starts(&folder), 1, "{command}");
            (ran.bytes, ran.err)
        });
        assert!(alone == with_preview, "{window}");
    }
}

#[test]
fn code_from_a_pipe_serves_a_preview_and_any_number_of_captures() {
    let (folder, long) = (Folder::new(), longer_than_a_preview());
    folder.write("a.att", long.stream(0)).write("b.att", simulation().stream(0));
    let pipe = folder.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // A diff does not say how much was matched.
    for (inputs, matched) in [("a.att", 1), ("a.att b.att", 2), ("--diff a.att b.att", 0)] {
        let (pipe, code) = (pipe.clone(), long.code_object());
        std::thread::spawn(move || std::fs::write(pipe, code).unwrap());
        let mut command = folder.command(&format!("report {inputs} --code-object pipe -j2"));
        let ran = Ran::of(command.env("LLVM_OBJDUMP", counting_objdump(&folder))).ok();
        assert!(ran.out.contains("tiled_gemm") && !ran.err.contains("no code object"), "{inputs}: {}", ran.err);
        assert_eq!(ran.out.matches("100 % matched to code").count(), matched, "{}", ran.out);
    }
}

#[test]
fn the_options_decide_whether_a_disassembler_starts() {
    let folder = Folder::new();
    simulation().write(&folder, "c");
    let mut options = Options::default();
    options.disassembler = Disassembler::Program(counting_objdump(&folder));

    let (text, warnings) = first_text(&folder, &options, Needs::records_only());
    assert_eq!((text.as_str(), warnings.len(), starts(&folder)), ("v_xor_b32", 0, 0));
    assert_eq!((first_text(&folder, &options, Needs::default()).0.as_str(), starts(&folder)), (FIRST_TEXT, 1));

    options.disassembler = Disassembler::Off;
    let (text, warnings) = first_text(&folder, &options, Needs::default());
    assert_eq!((text.as_str(), warnings.len(), starts(&folder)), ("v_xor_b32", 0, 1));

    options.disassembler = Disassembler::Program(folder.path("missing"));
    assert!(matches!(first_text(&folder, &options, Needs::default()).1[..], [Warning::NoDisassembler]));
}

#[test]
fn the_disassemblers_files_go_to_the_spool_folder() {
    let folder = Folder::new();
    simulation().write(&folder, "c");
    let mut options = Options::default();
    options.disassembler = Disassembler::Program(counting_objdump(&folder));
    options.spool_folder = Some(folder.path("missing"));
    options.code_cache = Some(Arc::new(CodeCache::default()));
    let captures = sqtt2perfetto::open(folder.path("c")).unwrap();
    let error = CaptureReader::new(&captures[0], &options, Needs::default()).err().unwrap();
    assert!(error.to_string().contains("missing"), "{error}");

    // The fault is not kept as the disassembler's answer.
    options.spool_folder = None;
    assert_eq!(first_text(&folder, &options, Needs::default()).0, FIRST_TEXT);
}

#[test]
fn runs_that_share_a_cache_share_the_text_until_the_file_changes() {
    let folder = Folder::new();
    simulation().write(&folder, "c");
    let mut options = Options::default();
    options.disassembler = Disassembler::Program(counting_objdump(&folder));
    options.code_cache = Some(Arc::new(CodeCache::default()));
    for _ in 0..2 {
        assert_eq!(first_text(&folder, &options, Needs::default()).0, FIRST_TEXT);
    }
    assert_eq!(starts(&folder), 1);

    folder.write("c/7_gfx942_code_object_id_1.out", [simulation().code_object(), vec![0]].concat());
    first_text(&folder, &options, Needs::default());
    assert_eq!(starts(&folder), 2);
}
