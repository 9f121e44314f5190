//! The profile, as Go's own pprof reads it.

use std::process::Command;

use crate::support::Folder;
use crate::support::laws::{number, sum, traced_kernels};
use crate::support::simulate::Simulation;

fn pprof(folder: &Folder, arguments: &[&str]) -> String {
    let mut command = Command::new("go");
    let output = command.args(["tool", "pprof"]).args(arguments).arg(folder.path("p.pb.gz")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs Go"]
fn its_totals_are_those_of_the_ledgers() {
    let folder = Folder::with_sample("c/1");
    Simulation::new("gfx942", "control").write(&folder, "c/2");
    for options in ["", "--no-code", "--cycles 500:2500"] {
        let report = folder.run(&format!("report c --json --pprof p.pb.gz {options}")).ok().json();
        let mut ledgers = [0; 3];
        for kernel in traced_kernels(&report) {
            ledgers[0] += number(&kernel["traced_cycles"]);
            ledgers[1] += sum(&kernel["main_pipe"]["idle"]);
            ledgers[2] += kernel["critical_cycles"].as_u64().unwrap_or(0);
        }
        for (kind, total) in ["total", "exposed", "critical"].into_iter().zip(ledgers).filter(|&(_, total)| total > 0) {
            let top = pprof(&folder, &["-top", "-sample_index", kind]);
            assert!(top.contains(&format!(" of {total}cycles total")), "{kind} {options}: {total}: {top}");
        }
    }
}

#[test]
#[ignore = "needs Go"]
fn a_stack_leads_from_the_instruction_through_its_inlined_lines_and_its_loop_to_the_kernel() {
    let folder = Folder::new();
    folder.run("report SAMPLE --pprof p.pb.gz").ok();
    let traces = pprof(&folder, &["-traces"]);
    let stack = traces.split("-----------+").find(|stack| stack.contains("0x1814 s_barrier")).unwrap();
    let frames: Vec<_> = stack.lines().skip_while(|line| !line.contains("0x1814")).skip(1).map(str::trim).collect();
    assert_eq!(frames, ["gemm.hip:30 synchronise", "gemm.hip:44 tiled_gemm", "loop 1 (gemm.hip:50)", "tiled_gemm"]);
}
