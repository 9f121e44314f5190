//! `report --diff`: the edit, the changes, saved reports and conditions.

use serde_json::{Value, json};

use crate::support::laws::{list, number};
use crate::support::simulate::Simulation;
use crate::support::{Folder, golden, read};

/// One kernel with 3, 6 and 7 trips through its loop, each as a capture and as a saved report.
fn versions() -> Folder {
    let folder = Folder::new();
    for (name, trips) in [("a", 3), ("b", 6), ("c", 7)] {
        Simulation { trips, ..Simulation::new("gfx942", "gemm") }.write(&folder, name);
        folder.write(&format!("{name}.json"), folder.run(&format!("report --json {name}")).ok().bytes);
    }
    folder
}

/// Saves the report of `a` as `edited.json`, with a change to its kernel.
fn edited(folder: &Folder, edit: impl FnOnce(&mut Value)) {
    let mut report: Value = serde_json::from_slice(&read(folder.path("a.json"))).unwrap();
    edit(&mut report["captures"][0]["kernels"][0]);
    folder.write("edited.json", report.to_string());
}

fn first_kernel(folder: &Folder, inputs: &str) -> Value {
    folder.run(&format!("report --diff --json {inputs}")).ok().json()["diff"]["kernels"][0].take()
}

fn change<'a>(kernel: &'a Value, key: &str) -> &'a Value {
    list(&kernel["changes"]).iter().find(|change| change["key"] == key).unwrap_or_else(|| panic!("no {key}"))
}

#[test]
fn a_saved_report_compares_as_its_capture_does_however_it_was_saved() {
    let folder = versions();
    let expected = first_kernel(&folder, "a b");
    let text = String::from_utf8(read(folder.path("a.json"))).unwrap();
    let as_powershell_saves: Vec<_> =
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.write("wide.json", &as_powershell_saves).write("baseline", as_powershell_saves);
    for inputs in ["a.json b", "a b.json", "wide.json b.json", "baseline b"] {
        assert_eq!(first_kernel(&folder, inputs), expected, "{inputs}");
    }
    assert_eq!((&change(&expected, "loop.1.trips")["after"], &expected["warnings"]), (&json!(6.0), &json!([])));
}

#[test]
fn the_changes_of_each_ledger_add_up_to_that_of_its_whole() {
    let kernel = first_kernel(&versions(), "a b");
    let difference =
        |change: &Value| change["after"].as_f64().unwrap_or(0.0) - change["before"].as_f64().unwrap_or(0.0);
    let total = |section: &str| -> f64 {
        list(&kernel["changes"]).iter().filter(|change| change["section"] == section).map(difference).sum()
    };
    let of = |key| difference(change(&kernel, key));
    let launch = of("cu_time.ramp") + of("cu_time.tail");
    for (parts, whole) in [
        (total("cu_time"), of("dispatch_cycles")),
        (total("main_pipe") + launch, of("dispatch_cycles")),
        (total("wave_time"), of("cycles_per_wave")),
        (total("mnemonics") + of("wave_time.start_up"), of("cycles_per_wave")),
    ] {
        assert!((parts - whole).abs() < 0.01 && whole > 1000.0, "{parts} against {whole}");
    }
}

#[test]
fn the_edit_is_named_whatever_became_of_addresses_and_lines() {
    let folder = versions();
    edited(&folder, |kernel| {
        let head = number(&kernel["loops"][0]["first"]);
        let code = kernel["code"].as_array_mut().unwrap();
        let mut barrier = code.iter().find(|row| row["mnemonic"] == "s_barrier").unwrap().clone();
        (barrier["address"], barrier["source"], barrier["cycles"]) = (json!(head + 1), Value::Null, json!(0));
        code.extend([barrier.clone(), barrier]);
        code.retain(|row| row["address"] != 0x1804);
        // Each line moves down, as if a comment had been added above.
        for list in ["code", "lines"] {
            for source in kernel[list].as_array_mut().unwrap().iter_mut().map(|row| &mut row["source"]) {
                if let Some((file, line)) = source.as_str().and_then(|text| text.rsplit_once(':')) {
                    *source = json!(format!("{file}:{}", line.parse::<u32>().unwrap() + 1));
                }
            }
        }
    });
    let text = folder.run("report --diff a edited.json").ok().out;
    assert!(text.contains("In loops     barriers 2 → 4, waits 9 → 8\n"), "{text}");
    let kernel = first_kernel(&folder, "a edited.json");
    assert_eq!(["moved", "removed", "added"].map(|key| number(&kernel["edit"][key])), [0, 1, 2]);
    let lines: Vec<_> = list(&kernel["changes"]).iter().filter(|change| change["section"] == "lines").collect();
    assert!(lines.len() > 5 && lines.iter().all(|line| line["before"] == line["after"]), "{lines:?}");
}

#[test]
fn a_change_within_the_spread_between_workgroups_is_noise() {
    let folder = versions();
    let slower_by = |percent: u64| {
        edited(&folder, |kernel| {
            kernel["workgroup_cycles"] = json!({ "count": 9, "p25": 80, "median": 100, "p75": 120 });
            kernel["dispatch_cycles"] = json!(number(&kernel["dispatch_cycles"]) * (100 + percent) / 100);
            kernel["instructions"] = json!(number(&kernel["instructions"]) + 8);
        });
        let kernel = first_kernel(&folder, "a edited.json");
        assert_eq!(
            (&kernel["spread"], &change(&kernel, "instructions_per_wave")["noise"]),
            (&json!(0.2), &json!(false))
        );
        let text = folder.run("report --diff a edited.json").ok().out;
        (change(&kernel, "dispatch_cycles")["noise"] == true, text.contains("That is noise"))
    };
    assert_eq!([19, 21].map(slower_by), [(true, true), (false, false)]);
}

#[test]
fn the_lives_of_workgroups_are_those_of_the_dump() {
    let folder = Folder::new();
    Simulation { workgroups: 1, cus: 3, ..Simulation::new("gfx942", "gemm") }.write(&folder, "c");
    let dump = folder.run("dump c").ok();
    let life_on = |cu: &str| {
        let times =
            dump.rows("occupancy").into_iter().filter(|row| row[1] == cu).map(|row| row[0].parse::<u64>().unwrap());
        times.clone().max().unwrap() - times.min().unwrap()
    };
    let mut lives = ["0", "1", "2"].map(life_on);
    lives.sort_unstable();
    let reported = &folder.run("report --json c").ok().json()["captures"][0]["kernels"][0]["workgroup_cycles"];
    assert_eq!((["min", "median", "max"].map(|key| number(&reported[key])), number(&reported["count"])), (lives, 3));
}

#[test]
fn other_chips_unrelated_kernels_and_other_filters_get_a_warning() {
    let folder = versions();
    Simulation::new("gfx1100", "gemm").write(&folder, "rdna");
    Simulation::new("gfx942", "control").write(&folder, "other");
    folder.write("part.json", folder.run("report --json a --simd 0").ok().bytes);
    edited(&folder, |kernel| (kernel["name"], kernel["full_name"]) = (json!("renamed"), Value::Null));
    let warning = |after: &str| first_kernel(&folder, &format!("a {after}"))["warnings"].to_string();
    assert!(warning("rdna").contains("different chips, gfx942 and gfx1100"));
    assert!(warning("other").contains("unrelated") && warning("part.json").contains("none before, and SIMD 0 after"));
    assert_eq!(warning("edited.json"), "[]");
    Simulation { workgroups: 4, ..Simulation::new("gfx942", "gemm") }.write(&folder, "larger");
    assert!(warning("larger").contains("had 16 waves of a dispatch, and now has 32"));
    assert!(folder.run("report --diff a other").ok().out.contains("Warning      They may be unrelated"));
}

#[test]
fn a_series_gives_each_edit_and_then_all_of_them() {
    let folder = versions();
    let report = folder.run("report --diff --json a b.json c").ok().json();
    let pairs =
        list(&report["steps"]).iter().chain([&report["diff"]]).map(|diff| json!([diff["before"], diff["after"]]));
    assert_eq!(Value::from_iter(pairs), json!([["a", "b.json"], ["b.json", "c"], ["a", "c"]]));
    assert!(folder.run("report --diff a b c").ok().out.contains("== b → c\n"));
    // Each step stays below this, but the two together do not.
    folder.run("report --diff a b c --fail-if loop.1.trips>+3").expect(4, &["in a and c: 3 to 7"]);
}

#[test]
fn a_report_of_the_first_release_still_compares() {
    let folder = Folder::new();
    folder.write("old.json", read(golden("saved/fbdc9ad.json")));
    let kernel = first_kernel(&folder, "old.json SAMPLE");
    for key in
        ["dispatch_cycles", "cycles_per_wave", "vgprs", "loop.1.cycles", "mnemonic.s_barrier", "line.gemm.hip:50"]
    {
        let change = change(&kernel, key);
        assert!(change["before"] == change["after"] && change["before"].is_f64(), "{change}");
    }
    assert!(list(&kernel["changes"]).iter().all(|change| change["section"] != "wave_time"));
    assert_eq!((&kernel["edit"]["classes"], &kernel["findings"]), (&json!([]), &json!([])));
    assert!(kernel["warnings"][0].as_str().unwrap().contains("had no ledgers"));
    folder.run("report --diff old.json SAMPLE --fail-if dispatch_cycles>+0%").ok();
    folder.run("report --diff old.json SAMPLE --fail-if finding.tail>+1").expect(1, &["cannot be judged"]);
}

#[test]
fn a_condition_that_holds_gives_status_4_and_says_why() {
    let folder = versions();
    for ending in ["", ".json"] {
        let gate = |before, after| {
            folder.run(&format!(
                "report --diff {before}{ending} {after}{ending} --fail-if spills>0 --fail-if dispatch_cycles>+3%"
            ))
        };
        assert!(gate("a", "b").expect(4, &["'dispatch_cycles>+3%' holds for tiled_gemm"]).out.contains("more time"));
        assert!(!gate("b", "a").ok().err.contains("holds"));
    }
    folder.run("report a --fail-if vgprs>=40").expect(4, &["holds for tiled_gemm: it is 40"]);
    folder.run("report a --fail-if vgprs>40").ok();
    folder.run("report a --fail-if vgprs>+1").expect(2, &["needs --diff"]);
    folder
        .run("report --diff a b --fail-if cycles>1")
        .expect(2, &["no figure 'cycles'", "dispatch_cycles", "finding.tail"]);
    folder.run("report --diff a b --fail-if loop.2.cycles>+1%").expect(1, &["no kernel has loop.2.cycles"]);
    folder.run("report a --fail-if mnemonic.scratch_load_dword>0 --fail-if finding.no_work>0").ok();
    let summary = folder.run("report --diff a b --markdown --fail-if loop.1.trips>+0 --fail-if spills>0").out;
    assert!(summary.starts_with("```text\nFAILED: 'loop.1.trips>+0'") && summary.contains("\npassed: 'spills>0'"));
}

#[test]
fn a_gate_does_not_pass_on_what_was_withheld_cut_off_or_unrelated() {
    let folder = versions();
    Simulation::new("gfx942", "control").write(&folder, "other");
    folder.write("short.json", folder.run("report --json --top 1 a").ok().bytes);
    let cases = [
        ("a --simd 0", "finding.tail>50", 1),
        ("a", "finding.tail>50", 0),
        ("--diff a.json a --no-code", "finding.barrier>+0", 1),
        ("--diff short.json a", "finding.barrier>+0", 1),
        ("--diff short.json a", "finding.memory_latency>+0", 0),
    ];
    for (inputs, condition, status) in cases {
        folder.run(&format!("report {inputs} --fail-if {condition}")).expect(status, &[]);
    }
    folder.run("report --diff a other --fail-if dispatch_cycles>+3%").expect(1, &["may be unrelated"]);
    assert!(!folder.run("report --diff a.json a --no-code").ok().out.contains("not given"));
}

#[test]
fn kernels_of_a_saved_report_are_filtered_and_paired_as_those_of_its_captures() {
    let folder = Folder::new();
    for (name, kernel, trips) in [("1", "gemm", 3), ("2", "control", 3), ("3", "gemm", 9)] {
        Simulation { trips, ..Simulation::new("gfx942", kernel) }.write(&folder, &format!("c/{name}"));
    }
    folder.write("c.json", folder.run("report --json --top 3 c").ok().bytes);
    let diff = folder.run("report --diff --json c.json c --kernel gemm --fail-if loop.1.trips>+0").ok();
    assert_eq!((list(&diff.json()["diff"]["kernels"]).len(), diff.err.contains("warning")), (2, false));
    folder.run("report --diff c.json c --se 0").expect(0, &["only --kernel applies"]);
    folder.run("report --diff c.json c.json --kernel absent").expect(1, &["none that --kernel matches"]);

    folder.write("d.json", folder.run("report --json c").ok().bytes);
    Simulation { trips: 12, ..Simulation::new("gfx942", "gemm") }.write(&folder, "c/3");
    let kept = &first_kernel(&folder, "--top 1 d.json c")["changes"][0];
    assert!(kept["after"].as_f64() > kept["before"].as_f64(), "{kept}");
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_does_not_hide_a_condition_that_holds() {
    let folder = versions();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut gate = folder.process("report --diff a b --fail-if dispatch_cycles>+3%");
    assert_eq!(gate.stdout(writer).output().unwrap().status.code(), Some(4));
}

#[test]
fn a_file_that_is_no_saved_report_says_what_it_is() {
    let folder = versions();
    let saved = read(folder.path("a.json"));
    let cases: [(&[u8], &str); 5] = [
        (&saved[..saved.len() / 2], "no whole JSON document"),
        (&[b"note: a warning\n", &saved[..]].concat(), "without standard error"),
        (&folder.run("report --diff --json a b").bytes, "no saved report"),
        (br#"{"schema": 2, "captures": []}"#, "has schema 2"),
        (br#"{"schema": 1, "captures": [{}]}"#, "missing field"),
    ];
    for (bytes, phrase) in cases {
        folder.write("x.json", bytes).run("report --diff x.json b").expect(1, &["x.json", phrase]);
    }
    folder.run("report --diff absent.json b").expect(1, &["absent.json"]);
    folder.run("report a.json").expect(2, &["only --diff reads"]);

    edited(&folder, |kernel| kernel["name"] = json!("a\x1b[2Jb"));
    assert!(folder.run("report --diff edited.json b").ok().out.starts_with("a\u{fffd}[2Jb"));
}
