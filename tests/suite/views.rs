//! The report as short JSON, as Markdown and as the data of its page. `tools/page` tests that page in a browser.

use serde_json::Value;

use crate::support::laws::{list, number, traced_kernels};
use crate::support::simulate::Simulation;
use crate::support::{CHIPS, Folder, golden, read};

fn longest_list(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(longest_list).fold(items.len(), usize::max),
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| !key.ends_with("_size"))
            .map(|(_, field)| longest_list(field))
            .max()
            .unwrap_or(0),
        _ => 0,
    }
}

fn page_data(folder: &Folder, arguments: &str) -> Value {
    let page = folder.run(&format!("report {arguments} --html -")).ok().out;
    let (_, rest) = page.split_once("type=\"application/json\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn top_bounds_every_list_keeps_what_matters_and_counts_the_rest() {
    let folder = Folder::new();
    let whole = folder.run("report --json SAMPLE").ok().json();
    let short = folder.run("report --json --top 2 SAMPLE").ok().json();
    let [all, kept] = [&whole, &short].map(|report| traced_kernels(report)[0]);
    assert_eq!((longest_list(&short), number(&kept["left_out"]["code"])), (2, list(&all["code"]).len() as u64 - 2));
    let most_exposed = list(&all["code"]).iter().max_by_key(|row| number(&row["exposed"])).unwrap();
    assert_eq!((&kept["code"][0]["address"], &kept["wave_time"]), (&most_exposed["address"], &all["wave_time"]));
    assert_eq!((&kept["code"][0]["source"], &kept["paths"]["gemm.hip"]), (&"gemm.hip:50".into(), &"./gemm.hip".into()));
    assert!(folder.run("report --json --top 5 SAMPLE").ok().bytes.len() < 12_000);
    folder.run("report --top 5 SAMPLE").expect(2, &["--json"]);

    // What was cut off must not look as if the edit had added it.
    folder.write("short.json", short.to_string());
    let diff = folder.run("report --diff --json --top 3 short.json SAMPLE").ok().json();
    let kernel = &diff["diff"]["kernels"][0];
    assert_eq!(
        (longest_list(&diff), &kernel["edit"], &kernel["changes"][0]["key"]),
        (3, &Value::Null, &"dispatch_cycles".into())
    );
}

#[test]
fn markdown_has_the_findings_and_the_changes() {
    let folder = Folder::new();
    let text = folder
        .run(&format!("report --markdown --top 2 SAMPLE --source-map .={}", golden("kernels").display()))
        .ok()
        .out;
    crate::golden::check("sample.report.md", text.as_bytes());
    assert!(text.contains("\n2. **") && !text.contains("\n3. "), "{text}");
    Simulation::new("gfx942", "gemm").write(&folder, "a<b>");
    let diff = folder.run("report --diff --markdown a<b> a<b>").ok().out;
    assert!(
        diff.starts_with("## `a<b>` → `a<b>`\n") && diff.contains("| loop 1: median trips | 3 | 3 | same |"),
        "{diff}"
    );
}

#[test]
fn the_pictures_agree_with_the_ledgers_on_every_generation() {
    let folder = Folder::new();
    for chip in CHIPS {
        Simulation { trips: 6, workgroups: 3, ..Simulation::new(chip, "gemm") }.write(&folder, chip);
        let report = folder.run(&format!("report --json {chip}")).ok().json();
        let (kernel, page) = (traced_kernels(&report)[0], page_data(&folder, chip));
        let pictures = &page["kernels"][0]["pictures"];

        let passes = &kernel["loops"][0];
        let lengths = list(&pictures["lengths"]["points"]).iter().map(|point| number(&point[1]));
        assert_eq!(lengths.sum::<u64>(), passes["cycles"], "{chip}");

        // The typical pass is the median, and its own wave is drawn without a gap.
        let [start, end] = [0, 1].map(|edge| number(&pictures["close_up"]["spell"][edge]));
        assert_eq!(end - start, passes["cycles_per_iteration"]["median"], "{chip}");
        let own =
            list(&pictures["close_up"]["lanes"]).iter().find(|lane| lane["name"].as_str().unwrap().starts_with('▸'));
        let within = list(&own.unwrap()["bars"])
            .iter()
            .map(|bar| number(&bar[1]).min(end).saturating_sub(number(&bar[0]).max(start)));
        assert_eq!(within.sum::<u64>(), end - start, "{chip}");

        let shades = list(&pictures["residency"]["rows"]).iter().flat_map(|row| row[2].as_str().unwrap().chars());
        let (occupied, all) = (shades.clone().filter(|&shade| shade != '0').count() as f64, shades.count() as f64);
        let by_ledger = number(&kernel["cu_time"]["occupied"]) as f64 / number(&kernel["cu_time"]["total"]) as f64;
        assert!((occupied / all - by_ledger).abs() < 0.03, "{chip}: {occupied} of {all} against {by_ledger}");
    }
}

#[test]
fn the_size_of_the_page_follows_the_code_and_not_the_trace_or_the_threads() {
    let folder = Folder::new();
    let [short, long] = [100, 1000].map(|trips| {
        Simulation { trips, ..Simulation::new("gfx942", "gemm") }.write(&folder, "c");
        folder.run("report c --html -").ok().bytes.len()
    });
    assert!(long < short + short / 20, "{short} and {long}");
    let [one, four] = [1, 4].map(|jobs| folder.run(&format!("report SAMPLE -j{jobs} --html -")).ok().bytes);
    assert!(one == four);
}

#[test]
fn a_page_or_a_profile_replaces_no_input() {
    let folder = Folder::with_sample("c");
    folder.write("a.json", folder.run("report --json c").ok().bytes);
    let stream = "c/synthetic_1_shader_engine_0_1.att";
    let before = read(folder.path(stream));
    folder.run(&format!("report c --pprof {stream}")).expect(2, &["will not be overwritten"]);
    folder.run("report --diff --html a.json c c").expect(2, &["will not be overwritten"]);
    folder.run("report --html c c").expect(2, &["is a folder"]);
    folder.run("report c --html x --pprof ./x").expect(2, &["the same place"]);
    folder.run("report c --json --html -").expect(2, &["the same place"]);
    assert!(read(folder.path(stream)) == before);

    let ran =
        folder.run("report c --html r.html --pprof r.pb.gz --markdown").expect(0, &["wrote r.html", "wrote r.pb.gz"]);
    assert!(ran.out.starts_with("## ") && folder.run("report c --html r.html").ok().out.is_empty());
}

#[test]
fn help_opens_with_examples_that_parse_and_keeps_raw_buffers_for_the_long_form() {
    let folder = Folder::new();
    for command in ["", "info", "check", "report", "annotate", "dump", "open", "record", "demo"] {
        let help = folder.run(&format!("{command} -h")).ok().out;
        let place = |heading| help.find(heading).unwrap_or(usize::MAX);
        assert!(place("Examples:") < place("Options:") && place("Options:") < place("Filters:"), "{help}");
        assert!(!help.contains("--raw "), "{help}");
        let example = format!("  sqtt2perfetto {command}");
        let flags = help.lines().filter(|line| line.starts_with(&example)).flat_map(|line| line.split(' '));
        for flag in flags.filter(|word| word.len() > 2 && word.starts_with("--") && !["", "record"].contains(&command))
        {
            assert!(help.contains(&format!("      {flag} ")), "{command} {flag}");
        }
    }
    assert!(folder.run("report --help").ok().out.contains("--raw "));
}
