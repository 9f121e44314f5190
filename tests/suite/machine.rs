//! Faults of the machine are errors that name it, and never a capture's damage.

use crate::support::archives::{gzip, members, zip};
use crate::support::simulate::Simulation;
use crate::support::{Folder, Ran};

const NO_FOLDER: [&str; 2] = ["temporary folder absent", "set TMPDIR"];

#[test]
fn a_missing_temporary_folder_is_an_error_and_leaves_no_trace() {
    let long = Simulation { trips: 400, ..Simulation::new("gfx942", "gemm") }.stream(1);
    let folder = Folder::with_sample("c");
    let stream = folder.names("c").into_iter().find(|name| name.contains("engine_1")).unwrap();
    std::fs::remove_file(folder.path("c").join(&stream)).unwrap();
    folder.write(&format!("c/{stream}.gz"), gzip(&long));

    // Here it is a code object that is too large to be unpacked in memory.
    folder.add_sample("d");
    let code = folder.names("d").into_iter().find(|name| name.ends_with(".out")).unwrap();
    let mut padded = crate::support::read(folder.path("d").join(&code));
    padded.resize(1 << 20, 0);
    folder.write(&format!("d/{code}"), padded).write("d.zip", zip(&members(&folder, "d", "")));

    for input in ["c", "d.zip"] {
        for command in [format!("check {input}"), format!("{input} --out-dir traces --skip-existing")] {
            let ran = Ran::of(folder.command(&command).env("TMPDIR", "absent"));
            ran.expect(1, &NO_FOLDER);
        }
        assert!(folder.names("traces").is_empty());
        folder.run(&format!("check {input}")).ok();
    }
}

#[test]
fn a_missing_temporary_folder_is_named_for_standard_input_and_open_too() {
    let (folder, long) = (Folder::new(), Simulation { trips: 400, ..Simulation::new("gfx942", "gemm") }.stream(0));
    for command in ["check -", "open SAMPLE --no-browser --port 0"] {
        let ran = Ran::of(folder.command(command).env("TMPDIR", "absent").write_stdin(long.clone()));
        ran.expect(1, &NO_FOLDER);
    }
}

#[test]
fn a_missing_temporary_folder_is_not_blamed_on_the_disassembler() {
    let folder = Folder::with_sample("c");
    let mut command = folder.command("c --out-dir traces --skip-existing");
    Ran::of(command.env("LLVM_OBJDUMP", "true").env("TMPDIR", "absent")).expect(1, &NO_FOLDER);
    assert!(folder.names("traces").is_empty());
}

#[test]
fn a_missing_temporary_folder_is_not_blamed_on_a_database_in_an_archive() {
    let folder = Folder::new();
    Simulation::new("gfx942", "gemm").write(&folder, "c");
    folder.write("c/7_results.db", "no database").write("c.zip", zip(&members(&folder, "c", "")));
    Ran::of(folder.command("check c.zip").env("TMPDIR", "absent")).expect(1, &NO_FOLDER);
}

#[test]
fn a_missing_temporary_folder_is_not_blamed_on_the_trace_to_merge() {
    let folder = crate::inputs::with_host_times();
    // A packet of this trace inflates to more than is kept in memory.
    folder.write("long.att", Simulation { trips: 400, ..Simulation::new("gfx942", "gemm") }.stream(0));
    folder.run("long.att theirs.pftrace").ok();
    Ran::of(folder.command("c -o - --merge theirs.pftrace").env("TMPDIR", "absent")).expect(1, &NO_FOLDER);
}
