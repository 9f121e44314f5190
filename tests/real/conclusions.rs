//! The ledgers and findings of real captures, against answers that were worked out from AMD's records or published by
//! the kernels' authors.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::Folder;
use crate::support::laws::{column, list, number, sum, traced_kernels};
use crate::support::shared::{complete, shared};

fn kernel(capture: &str) -> Value {
    let report = Folder::new().run(&format!("report --json {}", complete(capture))).ok().json();
    traced_kernels(&report).into_iter().last().unwrap().clone()
}

/// A percentage to one decimal.
fn percent(part: u64, whole: &Value) -> f64 {
    (1000.0 * part as f64 / number(whole) as f64).round() / 10.0
}

/// The share of wave time of the causes that start so.
fn wave_time(kernel: &Value, cause: &str) -> f64 {
    let causes = kernel["wave_time"].as_object().unwrap().iter().filter(|(key, _)| key.starts_with(cause));
    percent(causes.map(|(_, cycles)| number(cycles)).sum(), &kernel["traced_cycles"])
}

fn ids(kernel: &Value) -> Vec<&str> {
    list(&kernel["findings"]).iter().map(|finding| finding["id"].as_str().unwrap()).collect()
}

fn at(rows: &Value, address: u64) -> &Value {
    list(rows).iter().find(|row| row["address"] == address).unwrap()
}

#[test]
#[ignore = "needs the complete corpus"]
fn the_first_triton_gemm_has_its_known_answers() {
    let gemm = kernel("gfx950-triton-gemm-a");
    let cus = &gemm["cu_time"];
    assert_eq!(
        (percent(number(&cus["tail"]), &cus["total"]), &cus["workgroups"], &cus["cus"]),
        (16.5, &json!(104), &json!(32))
    );
    let main_loop = &gemm["loops"][0];
    let mix = ["MATRIX", "VALU", "SALU", "LDS", "VMEM"].map(|class| main_loop["mix"][class].as_f64().unwrap());
    assert_eq!((mix, number(&main_loop["global_bytes"])), ([32.0, 88.0, 43.0, 48.0, 10.0], 8704));
    assert!((1000..=1024).contains(&number(&main_loop["floors"]["matrix"])));
    assert_eq!(
        ["stall.vmem", "stall.lds", "stall.valu", "stall.matrix"].map(|cause| wave_time(&gemm, cause)),
        [13.2, 8.6, 6.5, 3.4]
    );
    let occupancy = &gemm["occupancy"];
    assert_eq!(
        [&occupancy["limited_by"], &occupancy["allowed"]["lds"], &occupancy["allowed"]["vgprs"]],
        [&json!("lds"), &json!(2), &json!(4)]
    );

    let wait = at(&gemm["code"], 0x1f50);
    assert_eq!(
        [&wait["hits"], &wait["waits_for"][0]["address"], &wait["waits_for"][0]["likeliest"]],
        [1488, 0x212c, 1440]
    );
    // `lgkmcnt(7)` leaves 7 of the 15 that the counter holds.
    let partial = at(&gemm["code"], 0x270c);
    assert_eq!(column(&partial["waits_for"], "count"), 8 * number(&partial["hits"]));
}

#[test]
#[ignore = "needs the complete corpus"]
fn overlap_is_advised_only_while_the_waves_move_together() {
    let advises_overlap = |capture| kernel(capture)["findings"].to_string().contains("one part behind");
    assert!(advises_overlap("gfx950-triton-gemm-a"));
    assert!(!advises_overlap("gfx950-triton-gemm-b"));
}

#[test]
#[ignore = "needs the complete corpus"]
fn its_tail_its_mix_and_its_limit_are_on_the_first_screen() {
    let text = Folder::new().run(&format!("report {}", complete("gfx950-triton-gemm-a"))).ok().out;
    let screen = text.lines().take(24).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    for phrase in ["16.5 % of the dispatch", "88 VALU beside 32 MATRIX", "matrix floor of 1,017", "because of the LDS"]
    {
        assert!(screen.contains(phrase), "no {phrase:?} in {screen}");
    }
    assert!(text.lines().count() <= 52 && text.lines().all(|line| line.chars().count() <= 120), "{text}");
}

#[test]
#[ignore = "needs the complete corpus"]
fn the_other_captures_of_streams_have_theirs() {
    let edited = kernel("gfx950-triton-gemm-b");
    assert_eq!((wave_time(&edited, "stall.vmem"), ids(&edited)[0]), (22.0, "memory_issue"));

    let wmma = kernel("gfx1200-wmma");
    let main_loop = &wmma["loops"][0];
    assert_eq!((&main_loop["mix"]["MATRIX"], number(&main_loop["floors"]["matrix"])), (&json!(10.0), 160));
    assert_eq!((ids(&wmma)[0], wave_time(&wmma, "start_up")), ("at_floor", 17.8));

    let counters = kernel("gfx950-gemm-32se-counters");
    let first = list(&counters["code"]).iter().min_by_key(|row| number(&row["address"])).unwrap();
    assert_eq!(
        (wave_time(&counters, "start_up"), percent(number(&first["cycles"]), &counters["traced_cycles"]) < 1.0),
        (16.6, true)
    );
    assert_eq!(counters["counters"]["matrix"], json!({ "measured": 2048, "modelled": 2048 }));

    let rdna = kernel("gfx1100-gemm");
    assert_eq!(
        (ids(&rdna)[0], percent(number(&rdna["states"]["stall"]), &rdna["traced_cycles"])),
        ("memory_latency", 0.1)
    );
    assert_eq!([&rdna["launch"]["vgprs"], &rdna["launch"]["lds_bytes"]], [24, 1024]);
    assert!(sum(&rdna["states"]).abs_diff(number(&rdna["traced_cycles"])) <= 4 * number(&rdna["traced_waves"]));

    let loads = kernel("gfx942-loads-4-waves");
    assert_eq!((wave_time(&loads, "stall.vmem").round(), ids(&loads)[0]), (49.0, "memory_issue"));

    let attention = kernel("gfx942-attention-rocprofv2");
    assert_eq!(
        [&attention["instructions_with_address"], &attention["wave_time"]["issue.lds"]],
        [&json!(0), &Value::Null]
    );
    let waiting = wave_time(&attention, "wait.") + wave_time(&attention, "issue.immed");
    assert_eq!((waiting.round(), ids(&attention)[0]), (83.0, "memory_latency"));

    let fill = &kernel("gfx950-pytorch")["loops"][0];
    assert_eq!([&fill["first"], &fill["last"]], [0x4984, 0x49ec]);
}

#[test]
#[ignore = "needs the complete corpus"]
fn the_decoded_folders_have_theirs() {
    let rate = |kernel: &Value, key: &str| (kernel["throughput"][key].as_f64().unwrap() * 10.0).round() / 10.0;
    let softmax = kernel("decoded-softmax");
    assert_eq!((rate(&softmax, "global_bytes_per_cycle"), ids(&softmax)[0]), (11.6, "bandwidth"));
    assert!((rate(&softmax, "tb_per_s") - 6.1).abs() < 0.15);
    assert_eq!(ids(&kernel("decoded-vector-add"))[0], "bandwidth");

    let rope = kernel("decoded-rope");
    assert_eq!((rate(&rope, "global_bytes_per_cycle"), wave_time(&rope, "wait.scalar_memory").round()), (0.6, 52.0));
    assert!(ids(&rope)[0] == "scalar_memory_latency" && !ids(&rope).contains(&"bandwidth"));
}

#[test]
#[ignore = "needs the complete corpus"]
fn inlined_code_counts_for_the_kernels_line_too_and_accumulators_are_shown() {
    let gemm = kernel("gfx950-triton-gemm-e");
    let has_helper =
        |lines: &Value| list(lines).iter().any(|line| line["source"].as_str().unwrap().ends_with("standard.py:40"));
    assert!(has_helper(&gemm["lines"]) && !has_helper(&gemm["kernel_lines"]));
    assert_eq!(column(&gemm["lines"], "cycles"), column(&gemm["kernel_lines"], "cycles"));
    let text = |options| Folder::new().run(&format!("report {options} {}", complete("gfx950-triton-gemm-e"))).ok().out;
    assert!(text("").contains("with 20 AGPRs") && text("--no-code").contains("with room for 24 AGPRs"));
}

/// The audit looks the addresses of `dump` up among the report's. Where no marker announces a load, the former are GPU
/// addresses and the latter ELF addresses. Both are released, so for those captures it is given `dump_address` instead.
#[test]
#[ignore = "needs the complete corpus"]
fn the_audit_passes_wherever_it_compares_like_with_like() {
    const WITHOUT_MARKERS: [&str; 2] = ["gfx950-gemm", "gfx950-three-kernels"];
    let program = env!("CARGO_BIN_EXE_sqtt2perfetto");
    let audit = |program: &str, only: &str| {
        let arguments = [program, "--corpus", &complete(""), "--only", only];
        String::from_utf8(Command::new(shared("tools/audit")).args(arguments).output().unwrap().stdout).unwrap()
    };
    let output = audit(program, "");
    let (faults, _) = output.trim_end().rsplit_once('\n').unwrap();
    assert!(faults.lines().map(|fault| fault.split(" : 0x").next().unwrap()).eq(WITHOUT_MARKERS), "{output}");

    // Of two equal keys in an object, the audit reads the later one.
    let folder = Folder::new();
    let renamed = folder.script("renamed", &format!("{program} \"$@\" | sed 's/\"dump_address\":/\"address\":/'"));
    let output = audit(renamed.to_str().unwrap(), &format!("^({})$", WITHOUT_MARKERS.join("|")));
    assert!(output.trim_end().ends_with(" passed, 0 failed"), "{output}");
}
