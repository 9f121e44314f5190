//! Damage that a stream itself contradicts, and files that cannot be read.

use sqtt2perfetto::unstable::{Field, Kind};

use crate::support::archives::gzip;
use crate::support::emit::{Script, TRACED_CU, place};
use crate::support::simulate::Simulation;
use crate::support::{Folder, Ran, generation};

fn kinds(ran: &Ran) -> Vec<String> {
    ran.json()["damage"].as_array().unwrap().iter().map(|place| place["kind"].as_str().unwrap().into()).collect()
}

fn check(stream: Vec<u8>) -> Ran {
    Folder::new().write("a.att", stream).run("check --json a.att")
}

#[test]
fn a_leap_of_the_clock_is_damage_unless_real_time_leaps_too() {
    for chip in ["gfx1030", "gfx1100", "gfx1200"] {
        let leaping = |ticks: u64| {
            let mut script = Script::new(generation(chip));
            script.realtime(10, 1000);
            script.dispatch(20, 0, 0x1000);
            script.wave_start(100, place(5, 0, 0), &[]);
            script.realtime(2000, 1100);
            let delta = if chip == "gfx1030" { &[(Field::Type, 1)][..] } else { &[] };
            script.at(2000, Kind::Stamp, &[delta, &[(Field::Value, 1_000_000)]].concat());
            script.wave_end(2100, place(5, 0, 0));
            script.realtime(2200, 1100 + ticks);
            script.assemble(0)
        };
        assert!(kinds(&check(leaping(50_000)).ok()).is_empty(), "{chip}");
        assert_eq!(kinds(&check(leaping(100))), ["bad_time"], "{chip}");
        let info = Folder::new().write("a.att", leaping(100)).run("info --json a.att").ok().json();
        assert!(info["captures"][0]["cycles"].as_u64().unwrap() < 3000, "{info}");
    }
}

#[test]
fn two_resets_of_the_time_without_a_stamp_and_slots_that_no_chip_has_are_damage() {
    let mut script = Script::new(generation("gfx942"));
    script.at(100, Kind::Misc, &[(Field::Type, 1)]).at(200, Kind::Misc, &[(Field::Type, 1)]);
    assert_eq!(kinds(&check(script.assemble(0))), ["bad_time"]);
    let mut script = Script::new(generation("gfx1100"));
    script.wave_end(100, place(5, 0, 15));
    script.wave_end(100, place(5, 0, 16));
    assert_eq!(kinds(&check(script.assemble(0))), ["bad_token"]);
}

#[test]
fn a_stream_that_is_cut_before_any_wave_ends_still_gets_its_code() {
    let simulation = Simulation { load_markers: false, trips: 60, workgroups: 1, ..Simulation::new("gfx942", "gemm") };
    let (folder, stream) = (Folder::new(), simulation.stream(0));
    folder.write("c/in.bin", &stream[..stream.len() / 2]).write("c/a.hsaco", simulation.code_object());
    let ran = folder.run("check --json c/in.bin").expect(3, &["was inferred"]);
    assert_eq!(kinds(&ran), ["cut_short"]);
    assert_eq!(ran.json()["instructions"], ran.json()["instructions_with_address"]);
}

#[test]
fn a_second_header_is_the_place_and_the_cause() {
    let mut script = Script::new(generation("gfx1100"));
    script.dispatch(20, 0, 0x1000);
    script.wave_start(100, place(TRACED_CU, 0, 0), &[]);
    script.wave_start(100, place(5, 0, 0), &[]);
    script.at(200, Kind::Header, &[(Field::Version, 3)]);
    script.wave_start(300, place(5, 0, 0), &[]);
    script.wave_end(400, place(5, 0, 0));
    let ran = check(script.assemble(0)).expect(3, &["a second header"]);
    assert_eq!(kinds(&ran), ["restarted"]);
    assert_eq!([&ran.json()["damage"][0]["cycle"], &ran.json()["waves"]], [200, 3]);
}

#[test]
fn a_start_or_an_end_without_its_other_half_is_damage_but_not_at_the_beginning() {
    for chip in ["gfx942", "gfx1200"] {
        let with_edges = |edges: &str| {
            let mut script = Script::new(generation(chip));
            for (time, edge) in (100..).step_by(100).zip(edges.chars()) {
                if edge == '(' {
                    script.wave_start(time, place(5, 0, 0), &[])
                } else {
                    script.wave_end(time, place(5, 0, 0))
                }
            }
            kinds(&check(script.assemble(0)))
        };
        assert!(with_edges(")()()").is_empty(), "{chip}");
        assert_eq!([with_edges("(()"), with_edges("())")], [["unpaired"]; 2], "{chip}");
    }
}

#[test]
fn info_and_check_agree_on_a_traced_wave_from_before_the_trace() {
    let mut script = Script::new(generation("gfx942"));
    script.wave_end(100, place(TRACED_CU, 0, 0));
    let folder = Folder::new();
    folder.write("a.att", script.assemble(0));
    assert_eq!(folder.run("check --json a.att").ok().json()["waves"], 1);
    assert_eq!(folder.run("info --json a.att").ok().json()["captures"][0]["streams"][0]["waves"], 1);
}

#[test]
fn all_damaged_places_are_counted() {
    let mut script = Script::new(generation("gfx942"));
    (1..=5000).for_each(|loss| script.loss(8 * loss));
    assert!(Folder::new().write("a.att", script.assemble(0)).run("check a.att").out.contains("in 5,000 places"));
}

#[test]
fn a_stream_that_missed_the_first_launch_joins_the_others_by_real_time() {
    let launching = |se: u8, first: u64| {
        let mut script = Script::new(generation("gfx1200"));
        for launch in first..3 {
            let time = 10_000 * (launch - first);
            script.realtime(time + 10, 1000 + 500 * launch);
            script.dispatch(time + 100, 0, 0x1000);
            script.wave_start(time + 200, place(5, 0, 0), &[]);
            script.wave_end(time + 300, place(5, 0, 0));
        }
        script.assemble(se)
    };
    let folder = Folder::new();
    folder.write("c/1_1_shader_engine_0_1.att", launching(0, 0)).write("c/1_1_shader_engine_1_1.att", launching(1, 1));
    let info = folder.run("info --json c").ok().json();
    let waves: Vec<_> = info["captures"][0]["dispatches"].as_array().unwrap().iter().map(|row| &row["waves"]).collect();
    assert_eq!(waves, [1, 2, 2]);
}

#[test]
fn too_many_candidates_are_named_as_the_limit() {
    let simulation = Simulation { load_markers: false, ..Simulation::new("gfx942", "gemm") };
    let (folder, code) = (Folder::new(), simulation.code_object());
    folder.write("c/in.bin", simulation.stream(0));
    let add_copies = |numbers: std::ops::Range<u32>| {
        for number in numbers {
            folder.write(&format!("c/{number}.hsaco"), &code);
        }
    };
    let unrelated = Simulation::new("gfx942", "control").code_object();
    for number in 0..300 {
        folder.write(&format!("c/other-{number}.hsaco"), [&unrelated[..], &vec![0; number]].concat());
    }
    add_copies(0..1);
    let totals = folder.run("check --json c/in.bin").expect(0, &["was inferred"]).json();
    assert_eq!(totals["instructions"], totals["instructions_with_address"]);
    add_copies(1..300);
    folder.run("check c/in.bin").expect(0, &["was inferred"]);
    add_copies(300..4100);
    let ran = folder.run("check c/in.bin").expect(0, &["over 4096 kernels", "--code-object"]);
    assert!(!ran.err.contains("there is no code object"));
    folder.run("check c/in.bin --code-object c/7.hsaco").expect(0, &["was inferred"]);
}

#[test]
fn too_many_entries_are_named_as_the_limit() {
    let check_with_entries = |entries: u64| {
        let mut script = Script::new(generation("gfx942"));
        for entry in 1..=entries {
            script.dispatch(100 * entry, 0, entry << 12);
            script.wave_start(100 * entry + 20, place(TRACED_CU, 0, 0), &[]);
            script.wave_end(100 * entry + 60, place(TRACED_CU, 0, 0));
        }
        let folder = Folder::new();
        folder
            .write("c/in.bin", script.assemble(0))
            .write("c/a.hsaco", Simulation::new("gfx942", "gemm").code_object());
        folder.run("check c/in.bin").ok().err
    };
    assert_eq!([4096, 4097].map(|entries| check_with_entries(entries).contains("over 4096 addresses")), [false, true]);
}

#[test]
fn too_many_streams_are_refused() {
    let folder = Folder::new();
    for se in 0..=256 {
        folder.write(&format!("c/1_1_shader_engine_{se}_1.att"), Script::new(generation("gfx942")).assemble(0));
    }
    folder.run("check c").expect(1, &["256"]);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_an_unreadable_stream() {
    let folder = Folder::with_sample("c");
    let stream = folder.names("c").into_iter().find(|name| name.contains("engine_1")).unwrap();
    std::fs::remove_file(folder.path("c").join(&stream)).unwrap();
    std::os::unix::fs::symlink("gone", folder.path("c").join(&stream)).unwrap();
    std::os::unix::fs::symlink("gone", folder.path("c/notes.txt")).unwrap();
    assert_eq!(kinds(&folder.run("check --json c").expect(3, &[&stream])), ["unreadable"]);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_to_code_or_metadata_gets_a_warning() {
    let folder = Folder::new();
    folder.write("c/7_1_shader_engine_0_1.att", Simulation::new("gfx942", "gemm").stream(0));
    for name in ["7_gfx942_code_object_id_1.out", "7_results.json"] {
        std::os::unix::fs::symlink("gone", folder.path("c").join(name)).unwrap();
    }
    folder.run("check c").expect(0, &["id_1.out: not used, because", "7_results.json: ignored"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_stream_whose_path_is_too_long_is_named() {
    let folder = Folder::with_sample("c/good");
    // Permissions do not stop root, but a path of over 4,096 bytes stops everyone.
    let script = "for level in $(seq 17); do mkdir $0 && cd -P $0; done; echo text >a.att";
    let mut shell = std::process::Command::new("sh");
    assert!(shell.args(["-c", script, &"x".repeat(250)]).current_dir(folder.path("c")).status().unwrap().success());
    let ran = folder.run("check c").expect(3, &["xxx", "too long"]);
    assert!(ran.out.ends_with("1 input not read\n"), "{}", ran.out);
}

#[test]
fn a_wave_that_alone_does_not_fit_is_blamed_on_the_stream_and_not_on_the_code() {
    let simulation = Simulation { load_markers: false, trips: 20, ..Simulation::new("gfx942", "gemm") };
    let mut script = simulation.preamble();
    let end = simulation.add_dispatch(&mut script, 0, simulation.start);
    const LDS: [u64; 2] = [6, 0];
    script.wave_start(end + 100, place(TRACED_CU, 0, 0), &[]);
    (1..=80).for_each(|number| script.issue(end + 100 + 20 * number, place(TRACED_CU, 0, 0), LDS));
    script.wave_end(end + 2000, place(TRACED_CU, 0, 0));
    let folder = Folder::new();
    folder.write("c/in.bin", script.assemble(0)).write("c/a.hsaco", simulation.code_object());
    let ran = folder.run("check --json c/in.bin").expect(3, &["was inferred", "other waves fit that code"]);
    let count = |key: &str| ran.json()[key].as_u64().unwrap();
    assert_eq!(count("instructions") - count("instructions_with_address"), 80);
}

#[test]
fn an_input_that_is_not_read_is_not_called_no_damage() {
    let folder = Folder::with_sample("c/good");
    let ran = folder.write("c/bad/x.att", "text").run("check c").expect(3, &["x.att"]);
    assert!(ran.out.starts_with("damaged: ") && ran.out.ends_with("1 input not read\n"), "{}", ran.out);
}

#[test]
fn a_code_object_that_cannot_be_read_gets_a_warning() {
    let (folder, simulation) = (Folder::new(), Simulation { load_markers: false, ..Simulation::new("gfx942", "gemm") });
    folder.write("c/in.bin", simulation.stream(0)).write("c/a.hsaco", &gzip(&simulation.code_object())[..100]);
    folder.run("check c/in.bin").expect(0, &["a.hsaco: not used, because"]);
}
