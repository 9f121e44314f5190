//! `record`, with a stand-in that behaves as rocprofv3's source says.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::inputs::with_host_times;
use crate::support::{Folder, Ran, read};

/// rocprofv3 runs inside the program's process, and writes its files below `-d` only when that ends or is signalled.
const STAND_IN: &str = r#"
    printf '%s\n' "$@" >arguments
    folder=$7
    while [ "$1" != -- ]; do shift; done
    shift
    trap 'kill $app; cp -r c "$folder/host"; exit 143' TERM
    "$@" &
    app=$!
    echo $$ >profiler.pid
    wait $app
    status=$?
    cp -r c "$folder/host"
    exit $status"#;
const RECORD: &str = "record --rocprofv3 ./rocprofv3";

fn with_profiler() -> Folder {
    let folder = with_host_times();
    folder.run("SAMPLE c/7_results.pftrace").ok();
    folder.script("rocprofv3", STAND_IN);
    folder
}

fn arguments(folder: &Folder) -> String {
    String::from_utf8(read(folder.path("arguments"))).unwrap().replace('\n', " ")
}

fn wait_until(is_done: impl Fn() -> bool) {
    for _ in 0..6000 {
        if is_done() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

fn terminate(child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success());
}

#[test]
fn it_runs_the_profiler_without_a_shell_then_merges() {
    let folder = with_profiler();
    folder
        .run(&format!("{RECORD} -d raw --att-target-cu 0 -- true $HOME; -- x"))
        .expect(0, &["wrote raw.pftrace", "dispatch times"]);
    assert_eq!(
        arguments(&folder),
        "--att --kernel-trace --output-format json pftrace -d raw --att-target-cu 0 -- true $HOME; -- x "
    );
    assert!(read(folder.path("raw.pftrace")).starts_with(&read(folder.path("raw/host/7_results.pftrace"))));

    folder.run(&format!("{RECORD} -d raw -- true")).expect(2, &["is not empty"]);
    folder.script("failing", "exit 7");
    folder.run(&format!("{RECORD} -d second -- ./failing")).expect(7, &["failed", "wrote second.pftrace"]);
}

#[test]
fn it_says_how_to_get_what_is_missing() {
    let folder = Folder::new();
    folder.run("record --rocprofv3 ./absent -- true").expect(1, &["was not found", "ROCm 7", "rocprof-trace-decoder"]);
    folder.script("empty-handed", "exit 3");
    folder
        .run("record --rocprofv3 ./empty-handed -- true")
        .expect(3, &["--att-library-path", "holds no .att", "failed"]);
}

#[test]
fn what_is_wrong_is_refused_before_the_program_runs() {
    let folder = with_profiler();
    folder.write("notes.pftrace", "text");
    folder.run(&format!("{RECORD} -d notes -- true")).expect(2, &["is not a trace"]);
    folder.run(&format!("{RECORD} -d notes -o absent/x -- true")).expect(1, &["cannot write"]);
    folder.run(&format!("{RECORD} -d out-%tag% -- true")).expect(2, &["%tag% is unknown"]);
    folder.run("record --hip-trace -o x -- true").expect(2, &["-o cannot be passed"]);
    folder.run("record --hip-trace -j1 -- true").expect(2, &["-j cannot be passed"]);
    assert!(!folder.path("arguments").exists());
}

#[test]
fn our_short_options_may_be_joined_to_their_values() {
    let folder = with_profiler();
    folder.run(&format!("{RECORD} -j1 -draw -ot.pftrace -- true -j4")).expect(0, &["wrote t.pftrace"]);
    assert!(arguments(&folder).ends_with("pftrace -d raw -- true -j4 "), "{}", arguments(&folder));
}

#[test]
fn each_rank_has_a_folder_and_a_trace_of_its_own() {
    let folder = with_profiler();
    let as_rank = |rank: &str, options: &str| {
        let mut command = folder.command(&format!("{RECORD} {options} -- true"));
        Ran::of(command.env("OMPI_COMM_WORLD_RANK", rank).env("OMPI_COMM_WORLD_SIZE", "2"))
    };
    for rank in ["0", "1"] {
        as_rank(rank, "-d raw -o t.pftrace").expect(0, &[&format!("wrote t-rank{rank}.pftrace")]);
        assert!(folder.path(&format!("raw-rank{rank}/host")).is_dir());
    }
    as_rank("1", "-d r%rank%").expect(0, &["wrote r1.pftrace"]);
    as_rank("1", "-d of-%q{OMPI_COMM_WORLD_SIZE}%").expect(0, &["wrote of-2-rank1.pftrace"]);
    let alone = [("OMPI_COMM_WORLD_RANK", "0"), ("OMPI_COMM_WORLD_SIZE", "1"), ("PMIX_RANK", "0")];
    Ran::of(folder.command(&format!("{RECORD} -d alone -- true")).envs(alone)).expect(0, &["wrote alone.pftrace"]);

    let child = folder.process(&format!("{RECORD} -d out-%pid% -- true")).stderr(Stdio::null()).spawn().unwrap();
    let trace = format!("out-{}.pftrace", child.id());
    assert!(child.wait_with_output().unwrap().status.success() && folder.path(&trace).is_file());
}

#[test]
fn a_signal_is_passed_on_and_the_capture_is_converted() {
    let folder = with_profiler();
    let child = folder.process(&format!("{RECORD} -d raw -- sleep 100")).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| folder.path("profiler.pid").exists());
    terminate(&child);
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains("wrote raw.pftrace") && said.contains("was interrupted"), "{said}");
    assert_eq!(output.status.code(), Some(143));
}

#[test]
fn a_signal_to_the_process_and_then_to_its_group_counts_once() {
    use std::os::unix::process::CommandExt;

    let folder = with_profiler();
    folder.script("rocprofv3", r#"trap 'trap "" TERM; sleep 0.3; cp -r c "$7/host"; exit 143' TERM; touch started; while :; do sleep 0.05; done"#);
    let mut command = folder.process(&format!("{RECORD} -d raw -- true"));
    let mut child = command.process_group(0).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| folder.path("started").exists());
    let as_timeout_does = format!("kill -TERM {0}; sleep 0.05; kill -TERM -{0}", child.id());
    Command::new("sh").args(["-c", &as_timeout_does]).status().unwrap();
    assert!(child.wait().unwrap().code() == Some(143) && folder.path("raw.pftrace").is_file());
}

#[test]
fn a_second_signal_quits_and_leaves_no_profiler_running() {
    let folder = Folder::new();
    folder.script("rocprofv3", "trap 'touch signalled' TERM; touch started; while :; do sleep 0.05; done");
    let child = folder.process(&format!("{RECORD} -d raw -- true")).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| folder.path("started").exists());
    terminate(&child);
    wait_until(|| folder.path("signalled").exists());
    // Signals within a second count as one.
    std::thread::sleep(Duration::from_millis(1100));
    terminate(&child);
    // This returns only once the stand-in has closed its standard error too.
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
}
