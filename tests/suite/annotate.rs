//! `annotate`: its columns against the ledger, and what it shows beside them.

use crate::support::annotated::{expect_columns_to_add_up, figures};
use crate::support::laws::{number, traced_kernels};
use crate::support::simulate::Simulation;
use crate::support::{CHIPS, Folder, Ran, golden};

fn with_source(arguments: &str) -> String {
    Folder::new().run(&format!("annotate SAMPLE --source-map .={} {arguments}", golden("kernels").display())).ok().out
}

#[test]
fn the_columns_add_up_to_the_ledger_on_every_generation_and_in_a_window() {
    let folder = Folder::new();
    for (chip, kernel) in CHIPS.into_iter().flat_map(|chip| [(chip, "gemm"), (chip, "control")]) {
        let name = format!("{kernel}-{chip}");
        Simulation { trips: 5, ..Simulation::new(chip, kernel) }.write(&folder, &name);
        for options in ["", "--cycles 300:2900", "--simd 0"] {
            let report = folder.run(&format!("report --json {name} {options}")).ok().json();
            expect_columns_to_add_up(
                &folder.run(&format!("annotate {name} {options}")).ok().out,
                traced_kernels(&report)[0],
            );
        }
    }
}

#[test]
fn every_instruction_is_there_in_order_and_a_branch_names_its_label() {
    let folder = Folder::new();
    let simulation = Simulation::new("gfx942", "control");
    simulation.write(&folder, "c");
    let text = folder.run("annotate c").ok().out;
    let addresses = text.lines().filter_map(|line| line.trim_start_matches(['│', ' ']).strip_prefix("0x"));
    let addresses = addresses.map(|rest| u64::from_str_radix(rest.split(' ').next().unwrap(), 16).unwrap());
    let listed: Vec<_> = addresses.collect();
    assert!(listed.is_sorted() && simulation.path().iter().all(|step| listed.contains(&step.address)), "{text}");

    let branches: Vec<_> = text.lines().filter_map(|line| Some(line.split_once(" s_cbranch_scc1 ")?.1)).collect();
    for label in branches.iter().map(|rest| rest.split(' ').next().unwrap()) {
        assert!(label.starts_with("loop_") && text.contains(&format!(" {label}:\n")), "{label}: {text}");
    }
    assert!(!branches.is_empty() && text.matches('┌').count() == text.matches('└').count());
}

#[test]
fn a_loop_shows_its_source_and_what_its_waits_are_for() {
    let text = with_source("--loop 1");
    crate::golden::check("sample.annotated.txt", text.as_bytes());
    assert!(
        text.contains("gemm.hip:42  tile_a[thread] = a[at];") && text.contains("; for global_load_dwordx2 at 0x17ec")
    );
    assert!(!text.contains("s_endpgm") && !text.contains('\x1b'));
}

#[test]
fn the_source_lines_add_up_to_the_instructions() {
    let text = with_source("--by-source");
    let (own, inlined) = text.split_once("all instructions").unwrap();
    let rows = own.lines().filter(|line| line.len() > 8).filter_map(|line| figures(line.get(8..)?));
    let mut cycles: Vec<_> = rows.map(|[cycles, _]| cycles).collect();
    let all = cycles.pop().unwrap();
    assert!((cycles.iter().sum::<f64>() - all).abs() < 1.0 && cycles.len() > 5, "{text}");

    let report = Folder::new().run("report --json SAMPLE").ok().json();
    let kernel = traced_kernels(&report)[0];
    let turns = number(&kernel["traced_cycles"]) - number(&kernel["wave_time"]["start_up"]);
    assert!((turns as f64 / number(&kernel["traced_waves"]) as f64 - all).abs() < 0.1);
    assert!(inlined.contains("inlined into the lines above") && inlined.contains("__builtin_amdgcn_s_barrier();"));
}

#[test]
fn colours_follow_the_usual_variables_and_change_no_text() {
    let folder = Folder::new();
    let with = |variables: &[&str]| {
        Ran::of(folder.command("annotate SAMPLE").envs(variables.iter().map(|name| (name, "1")))).ok().out
    };
    let (plain, coloured) = (with(&[]), with(&["CLICOLOR_FORCE"]));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
    assert_eq!(with(&["CLICOLOR_FORCE", "NO_COLOR"]), plain);
    let hottest: Vec<_> = coloured.lines().filter(|line| line.contains("\x1b[7m")).collect();
    assert!(!hottest.is_empty() && hottest.iter().all(|line| line.contains(" 0x1804 ")), "{hottest:?}");
}

#[test]
fn what_cannot_be_shown_is_explained() {
    let folder = Folder::new();
    folder.run("annotate SAMPLE --loop 2").expect(2, &["no loop 2, only loop 1"]);
    folder.run("annotate SAMPLE --no-code").expect(1, &["nothing to annotate"]);
    Simulation::new("gfx942", "control").write(&folder, "c");
    assert!(folder.run("annotate c --by-source").ok().out.contains("Its code has no source lines"));
}
