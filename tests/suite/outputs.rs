//! Whatever goes wrong, no half-written trace, no stray file and no lost earlier output.

use std::io::Read;
use std::process::{Command, Stdio};

use crate::support::simulate::Simulation;
use crate::support::{Folder, Ran, read};

#[test]
fn a_second_path_is_not_overwritten_unless_it_is_a_trace() {
    let (folder, stream) = (Folder::new(), Simulation::new("gfx942", "gemm").stream(0));
    folder.write("a.att", &stream).write("b.att", &stream).write("notes", "\nsome text\n").write("empty", "");
    for other in ["b.att", "notes", "."] {
        folder.run(&format!("a.att {other}")).expect(2, &["is not a trace", "-o OUTPUT"]);
    }
    folder.run("a.att b.att notes").expect(2, &["3 paths"]);
    for arguments in ["-o a.att", "--code-object notes -o notes", "--merge notes -o ./notes"] {
        folder.run(&format!("a.att {arguments}")).expect(2, &["is an input"]);
    }
    assert!(read(folder.path("a.att")) == stream && read(folder.path("b.att")) == stream);
    for output in ["empty", "x.otlp", "x.jsonl", ""].repeat(2) {
        folder.run(&format!("a.att {output}")).ok();
    }
    folder.run("a.att empty --format otlp").expect(2, &["is not a trace in this format"]);
    assert!(folder.path("a.pftrace").is_file());
}

#[test]
fn a_full_disk_keeps_the_earlier_output() {
    let folder = Folder::new();
    folder.write("out/t.pftrace", "earlier");
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" \"$1\" -o out/t.pftrace";
    let mut limited = assert_cmd::Command::new("sh");
    Ran::of(
        limited
            .args(["-c", script, env!("CARGO_BIN_EXE_sqtt2perfetto"), &crate::support::sample()])
            .env("LLVM_OBJDUMP", "none")
            .current_dir(folder.path("")),
    )
    .expect(1, &["cannot write out/t.pftrace"]);
    assert_eq!(
        (folder.names("out"), read(folder.path("out/t.pftrace"))),
        (vec!["t.pftrace".into()], b"earlier".into())
    );
    folder.run("SAMPLE -o out/t.pftrace/below").expect(1, &["cannot write out/t.pftrace/below"]);
    if cfg!(target_os = "linux") {
        folder.run("SAMPLE -o /dev/full").expect(1, &["No space left"]);
        folder.run("SAMPLE -o /proc/t.pftrace").expect(1, &["cannot write /proc/t.pftrace"]);
    }
}

#[test]
fn a_closed_pipe_ends_a_listing_quietly() {
    for arguments in ["dump SAMPLE", "dump --tokens SAMPLE"] {
        let folder = Folder::new();
        let mut child = folder.process(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn an_interrupt_leaves_only_the_earlier_output() {
    let folder = Folder::new();
    folder.write("out/t.pftrace", "earlier");
    // The disassembler is started once the output is open, and interrupts its parent.
    let objdump = folder
        .script("objdump", "ls -A out >during; kill -INT $PPID; while kill -0 $PPID 2>/dev/null; do sleep 0.05; done");
    let status = Command::status(folder.process("SAMPLE -o out/t.pftrace").env("LLVM_OBJDUMP", objdump)).unwrap();
    assert_eq!((status.code(), read(folder.path("during")).split(|&byte| byte == b'\n').count()), (Some(130), 3));
    assert_eq!(
        (folder.names("out"), read(folder.path("out/t.pftrace"))),
        (vec!["t.pftrace".into()], b"earlier".into())
    );
}

#[test]
fn names_from_a_capture_steer_neither_the_terminal_nor_a_path() {
    let (folder, simulation) = (Folder::new(), Simulation::new("gfx942", "control"));
    let mut code = simulation.code_object();
    while let Some(at) = code.windows(8).position(|window| window == b"control\0") {
        code[at..at + 7].copy_from_slice(b"=\x1b[2J/\t");
    }
    folder
        .write("in/..\x1b[1m_1_shader_engine_0_1.att", simulation.stream(0))
        .write("in/..\x1b[1m_gfx942_code_object_id_1.out", code);
    for arguments in ["info in", "report in", "report --csv in", "dump in", "in --out-dir out"] {
        let ran = folder.run(arguments).ok();
        assert!(
            !(ran.out.clone() + &ran.err).contains('\x1b') && (ran.out + &ran.err).contains('\u{fffd}'),
            "{arguments}"
        );
    }
    assert!(folder.run("report --csv in").out.contains(",\"'=\u{fffd}[2J"));
    assert_eq!(folder.names("out"), ["__1m_agent_1_dispatch_1.pftrace"]);
}

fn in_shell(folder: &Folder, script: &str) -> Ran {
    let mut command = assert_cmd::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_sqtt2perfetto"), &crate::support::sample()]);
    Ran::of(command.current_dir(folder.path("")).env("LLVM_OBJDUMP", "./objdump"))
}

#[test]
fn a_signal_that_was_ignored_at_the_start_stays_ignored() {
    let folder = Folder::new();
    folder.script("objdump", "kill -INT $PPID; kill -HUP $PPID; sleep 0.3");
    in_shell(&folder, "trap '' INT HUP; exec \"$0\" \"$1\" t.pftrace").expect(0, &["wrote t.pftrace"]);
}

#[test]
fn no_file_that_is_read_is_overwritten() {
    let folder = crate::inputs::with_host_times();
    for file in ["c/7_kernel_trace.csv", "c/7_gfx942_code_object_id_1.out"] {
        folder.run(&format!("c -o {file}")).expect(2, &["is an input"]);
        folder.run(&format!("report c --html {file}")).expect(2, &["is an input"]);
    }
}

#[test]
fn a_trace_under_the_name_of_a_report_gets_a_warning() {
    for extension in ["json", "csv", "html"] {
        Folder::new()
            .run(&format!("SAMPLE x.{extension}"))
            .expect(0, &["binary trace", &format!("report --{extension}")]);
    }
}

#[test]
fn modes_links_and_redirections_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    let trace = folder.run("SAMPLE -o -").ok().bytes;
    folder.write("private", "earlier");
    std::fs::set_permissions(folder.path("private"), std::fs::Permissions::from_mode(0o600)).unwrap();
    folder.run("SAMPLE -o private").ok();
    assert_eq!(folder.path("private").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    symlink("behind", folder.path("link")).unwrap();
    folder.run("SAMPLE -o link").ok();
    assert!(folder.path("link").is_symlink() && read(folder.path("behind")) == trace);

    in_shell(folder.write("log", "earlier"), "\"$0\" \"$1\" -o /dev/stdout >>log").ok();
    assert!(read(folder.path("log")) == [b"earlier", &trace[..]].concat());
}

#[test]
fn a_resumed_batch_removes_what_a_killed_one_left_but_not_what_is_in_use() {
    let folder = Folder::new();
    folder.script("objdump", "kill -KILL $PPID");
    in_shell(&folder, "\"$0\" \"$1\" --out-dir out");
    assert!(folder.names("out")[0].starts_with(".sqtt2perfetto-"));
    // The capture belongs to the other shard, which may be at work on another machine.
    folder.run("SAMPLE --out-dir out --skip-existing --shard 2/2").ok();
    assert_eq!(folder.names("out").len(), 1);

    let in_use = std::fs::File::create(folder.path("out/.sqtt2perfetto-in_use")).unwrap();
    in_use.lock().unwrap();
    folder.run("SAMPLE --out-dir out --skip-existing").ok();
    assert!(matches!(&folder.names("out")[..], [kept, _trace] if kept == ".sqtt2perfetto-in_use"));
}

#[test]
fn json_escapes_what_could_steer_a_terminal() {
    let folder = Folder::new();
    folder.write("in/a\u{9b}\u{202e}.att", Simulation::new("gfx942", "control").stream(0));
    for command in ["info", "check", "report"] {
        let ran = folder.run(&format!("{command} --json in")).ok();
        assert!(!ran.out.contains(['\u{9b}', '\u{202e}']), "{command}");
    }
    let file = &folder.run("info --json in").json()["captures"][0]["streams"][0]["file"];
    assert_eq!(file, "in/a\u{9b}\u{202e}.att");
}

#[test]
fn notes_on_several_captures_name_their_folders() {
    let folder = Folder::new();
    let stream = Simulation::new("gfx942", "control").stream(0);
    folder.write("top/a/k.att", &stream).write("top/b/k.att", &stream);
    for command in ["check top", "report --diff top/a top/b"] {
        folder.run(command).expect(0, &["note: top/a/k: there is no code object"]);
    }
    folder.run("check SAMPLE --dispatch 99").expect(1, &["where there is dispatch 1 (tiled_gemm)"]);
}
