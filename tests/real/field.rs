//! Real captures as they come in the field: damaged, merged with rocprofv3's own trace, and very large.

use crate::support::shared::{complete, files, query, tool};
use crate::support::{Folder, Ran};

/// A folder that holds these cases of the reference material.
fn cases(names: &[&str]) -> Folder {
    let folder = Folder::new();
    tool("make-cases", &[&[&*complete(""), folder.path("").to_str().unwrap()], names].concat());
    folder
}

#[test]
#[ignore = "needs the complete corpus"]
fn damage_is_found_at_its_place_and_the_code_is_still_found() {
    let expected = [
        ("flip-a", "bad_time", Some(8670)),
        ("flip-b", "bad_time", Some(8716)),
        ("flip-c", "code_mismatch", None),
        ("flip-d", "code_mismatch", None),
        ("flip-rgp", "bad_time", None),
        ("restarted", "restarted", Some(16_704)),
    ];
    let folder = cases(&expected.map(|(case, ..)| case));
    for (case, kind, offset) in expected {
        let totals = folder.run(&format!("check --json {case}")).expect(3, &[]).json();
        let first = &totals["damage"][0];
        assert!(first["kind"] == kind && offset.is_none_or(|offset| first["offset"] == offset), "{case}: {first}");
        assert!(totals["instructions_with_address"] != 0, "{case}");
        let cycles = &folder.run(&format!("info --json {case}")).ok().json()["captures"][0]["cycles"];
        assert!(cycles.as_u64().unwrap() < 2_000_000, "{case}: {cycles}");
    }
}

#[test]
#[ignore = "needs the complete corpus"]
fn every_intact_capture_is_sound() {
    let totals = Folder::new().run(&format!("check --json {}", complete(""))).json();
    assert!(totals["captures"].as_u64().unwrap() > 30 && totals["sound"] == true, "{}", totals["damage"]);
}

#[test]
#[ignore = "needs the complete corpus"]
fn rocprofv3s_own_trace_is_merged_whole() {
    let names = ["capture-without-waves", "renamed-kernel"];
    let (folder, theirs) = (cases(&names), complete("metadata-only/hip_calls.pftrace"));
    let count = "select count(*) from slice";
    let answer = |trace: &str, sql: &str| tool("pfsql", &[trace, sql]).lines().skip(1).collect::<Vec<_>>().join("\n");
    // Their trace has statistics of its own, to which ours must add none.
    let stats = "select name, value from stats where value > 0 and name not glob '*_duration_ns' \
        and name != 'clock_sync_cache_miss'";
    let their_slices: u64 = answer(&theirs, count).parse().unwrap();
    let merged = folder.path("merged.pftrace").display().to_string();
    for case in names {
        folder.run(&format!("{case} -o merged.pftrace --merge {theirs}")).expect(0, &["dispatch times"]);
        let ours = folder.convert(&format!("{case} --clock real"));
        let start = "select min(ts) from slice where category = 'wave'";
        assert_eq!(answer(&merged, stats), answer(&theirs, stats), "{case}");
        assert_eq!(answer(&merged, count).parse::<u64>().unwrap(), their_slices + ours.slices.len() as u64, "{case}");
        assert_eq!(answer(&merged, start).parse().ok(), ours.of("wave").iter().map(|wave| wave.start).min(), "{case}");
    }
}

#[test]
#[ignore = "needs clang-22 and its offload bundler"]
fn clangs_own_bundles_and_a_library_give_their_code() {
    let (folder, capture) = (Folder::new(), complete("gfx950-triton-gemm-e"));
    let run = |command: &str| {
        let status = std::process::Command::new("sh").args(["-c", command]).current_dir(folder.path("")).status();
        assert!(status.unwrap().success(), "{command}");
    };
    let [stream, code] = ["engine_0_20.att", ".out"].map(|ending| files(&capture, ending).remove(0));
    run(&format!("mkdir c && cp {stream} c"));
    for (name, option) in [("plain", ""), ("compressed", "--compress")] {
        run(&format!(
            "clang-offload-bundler-22 --type=o {option} --output={name} --input=/dev/null --input={code} \
             --targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx950"
        ));
    }
    folder.write("library.s", ".section .hip_fatbin,\"a\"\n.incbin \"compressed\"\n.p2align 12\n");
    run("clang-22 -shared -nostdlib library.s -o library.so");
    for file in ["plain", "compressed", "library.so"] {
        let totals = folder.run(&format!("check --json c --code-object {file}")).ok().json();
        assert_eq!([&totals["instructions"], &totals["instructions_with_address"]], [35_876; 2], "{file}");
    }
}

#[test]
#[ignore = "needs the complete corpus, and takes minutes"]
fn large_traces_fit_the_budget_and_load() {
    let names = ["many-waves", "much-shader-data", "many-captures", "many-pytorch-captures"];
    let folder = cases(&names);
    for case in names {
        let mut limited = assert_cmd::Command::new("sh");
        let script = "ulimit -n 64; ulimit -d 195000; exec \"$0\" $1 -j2 -o t.pftrace";
        limited.args(["-c", script, env!("CARGO_BIN_EXE_sqtt2perfetto"), case]).current_dir(folder.path(""));
        Ran::of(&mut limited).ok();
        let events = "select (select count(*) from slice) + (select count(*) from counter)";
        let events: u64 = query(&folder.path("t.pftrace"), &[events])[0][0].parse().unwrap();
        println!("{case}: {events} slices and samples");
        assert!(events <= 3_300_000, "{case}");
    }
}

#[test]
#[ignore = "needs the complete corpus"]
fn one_is_singular_and_a_shader_gets_no_advice_on_triton() {
    let said = |capture: &str| {
        let ran = Folder::new().run(&format!("report {}", complete(capture))).ok();
        ran.out + &ran.err
    };
    for capture in ["gfx942-loads-1-wave", "gfx1200-plus", "gfx1100-radv", "gfx950-three-kernels"] {
        let text = said(capture);
        assert!(![" 1 waves", " 1 trips", " 1 dispatches"].iter().any(|wrong| text.contains(wrong)), "{text}");
    }
    assert!(!said("gfx1100-radv").contains("Triton"));
}
