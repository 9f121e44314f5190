//! Captures as people have them, and what is said of those that cannot be used.

use std::io::Write;

use serde_json::json;

use crate::support::emit::{Script, place};
use crate::support::simulate::{BASE, Simulation};
use crate::support::trace::Trace;
use crate::support::{Folder, Ran, golden, read};

const STREAM: &str = "c/7_1_shader_engine_0_1.att";

fn simulation() -> Simulation {
    Simulation::new("gfx942", "gemm")
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn what_is_no_trace_gets_its_cause_and_no_output() {
    let stream = simulation().stream(0);
    let cases: [(&[u8], &[&str]); 10] = [
        (b"", &["the file is empty"]),
        (&stream[..8], &["a header and no tokens", "--att-shader-engine-mask"]),
        (&[&stream[..8], &[0xFF; 64]].concat(), &["rocprofv2 has already decoded", "rocprofv3 --att"]),
        (&[0x11, 0x03, 0, 0, 0, 0, 0, 0, 1, 2], &["unsupported generation", "gfx9 to gfx12"]),
        (&[0; 9000], &["only zeros"]),
        (b"some text that is no trace", &["is not a thread trace"]),
        (b"abc", &["only 3 bytes"]),
        (b"version https://git-lfs.github.com/spec/v1", &["git lfs pull"]),
        (&simulation().code_object(), &["is a code object"]),
        (&gzip(&stream)[..200], &["cannot decompress"]),
    ];
    for (bytes, phrases) in cases {
        let folder = Folder::new();
        folder.write("in.bin", bytes).run("in.bin out.pftrace").expect(1, &["error: in.bin: "]).expect(1, phrases);
        assert_eq!(folder.names(""), ["in.bin"]);
    }
    Folder::new().run("missing.att").expect(1, &["missing.att: "]);
}

#[test]
fn a_folder_without_streams_says_what_it_holds() {
    for (file, phrases) in [
        ("c/host/7_gfx942_code_object_id_1.out", ["code objects but no stream", "--kernel-include-regex"]),
        ("c/ui_output_agent_1_dispatch_1/code.json", ["decoded JSON but no raw stream", "named after the host"]),
        ("c/notes.txt", ["holds no .att", "rocprofv3 --att"]),
    ] {
        Folder::new().write(file, "x").run("c").expect(1, &phrases);
    }
}

#[test]
fn a_buffer_of_mostly_zeros_invents_nothing() {
    for chip in ["gfx942", "gfx1200"] {
        let (folder, stream) = (Folder::new(), Simulation::new(chip, "gemm").stream(0));
        let clean = folder.write("a.att", &stream).run("dump a.att").ok();
        let padded = folder.write("a.att", [&stream[..], &vec![0; 4 << 20]].concat()).run("dump a.att");
        assert_eq!(padded.expect(0, &["are not zero", "capture again"]).out, clean.out);
        let empty = folder.write("a.att", [&stream[..8], &vec![0; 4 << 20]].concat()).run("a.att -o - --no-trim");
        assert!(Trace::parse(&empty.expect(0, &["no wave ran"]).bytes).slices.is_empty());
    }
}

#[test]
fn one_bad_stream_or_capture_does_not_stop_the_rest() {
    let folder = Folder::with_sample("c");
    folder.write("c/synthetic_1_shader_engine_2_1.att", "");
    let trace = Trace::parse(
        &folder.run("c -o -").expect(0, &["engine_2_1.att: the file is empty", "the other streams were read"]).bytes,
    );
    assert_eq!((trace.of("wave").len(), trace.of("damage")[0].number("se")), (128, 2));
    folder.run("c -o - --strict").expect(3, &[]);
    let folder = Folder::with_sample("c");
    assert_eq!(
        folder.write("c/other.att", "junk junk").run("check --json c").expect(3, &["other.att"]).json()["waves"],
        128
    );
}

#[test]
fn a_full_buffer_closes_and_flags_its_waves() {
    let (folder, stream) = (Folder::new(), simulation().stream(0));
    let ran = folder
        .write("a.att", &stream[..stream.len() / 2])
        .run("a.att -o -")
        .expect(0, &["ends while 16 waves are running", "--att-buffer-size"]);
    let trace = Trace::parse(&ran.bytes);
    assert!(trace.of("traced_wave").iter().chain(&trace.of("wave")).all(|wave| wave.args.contains_key("incomplete")));
    assert_eq!((trace.of("traced_wave").len(), trace.of("damage")[0].number("offset") as usize), (8, stream.len() / 2));
    folder.run("check a.att").expect(3, &[]);
}

#[test]
fn waves_without_instructions_name_both_cus() {
    let mut script = Script::new(sqtt2perfetto::Generation::Gfx9);
    for cu in [4, 6] {
        script.wave_start(8, place(cu, 0, 0), &[]);
        script.wave_end(80, place(cu, 0, 0));
    }
    Folder::new()
        .write("a.att", script.assemble(0))
        .run("check a.att")
        .expect(0, &["traced CU 1", "on CU 4, 6", "--att-target-cu"]);
}

#[test]
fn gzip_standard_input_and_chunks_give_the_same_dump() {
    let (folder, stream) = (Folder::new(), Simulation { trips: 400, ..simulation() }.stream(3));
    folder
        .write("a.att", &stream)
        .write("z/a.att.gz", gzip(&stream))
        .write("p1", &stream[..8])
        .write("p2", &stream[8..1001])
        .write("p3", &stream[1001..]);
    let rows = |ran: Ran| ran.ok().out.split_once('\n').unwrap().1.to_owned();
    let expected = rows(folder.run("dump a.att"));
    assert!(expected.starts_with("stream\t3\n") && stream.len() > 1 << 18);
    assert!(rows(folder.run("dump z")) == expected && rows(folder.run("dump --chunks p1 p2 p3")) == expected);
    assert!(rows(Ran::of(folder.command("dump -").write_stdin(gzip(&stream)))) == expected);
    let bare = folder
        .write("bare_se3.att", &stream[8..])
        .run("dump bare_se3.att")
        .expect(0, &["traced CU was inferred to be 1"]);
    assert!(rows(bare) == expected);
}

#[cfg(unix)]
#[test]
fn folders_are_searched_whatever_their_names_and_links() {
    let folder = Folder::with_sample("top/run.att/nœud 1");
    simulation().write(&folder, "top/other");
    folder
        .write("top/other/._7_1_shader_engine_1_1.att", "resource fork")
        .write("top/other/7_1_shader_engine_0_2.att", simulation().stream(0));
    std::os::unix::fs::symlink("..", folder.path("top/other/loop")).unwrap();
    std::os::unix::fs::symlink("other", folder.path("top/twin")).unwrap();
    std::os::unix::fs::symlink("nowhere", folder.path("top/dangling.att")).unwrap();
    let totals = folder.run("check --json top").ok().json();
    assert_eq!([&totals["captures"], &totals["streams"]], [3, 4]);
    assert_eq!(totals["instructions"], totals["instructions_with_address"]);
    let alone = folder.run("check --json top/other/7_1_shader_engine_0_2.att").ok().json();
    assert!(alone["streams"] == 1 && alone["instructions"] == alone["instructions_with_address"]);
}

const HOST_SPAN: [u64; 2] = [5_000_000_000, 5_000_004_000];
const TABLE: &str = "\"Kind\",\"Dispatch_Id\",\"Kernel_Name\",\"Start_Timestamp\",\"End_Timestamp\",\"Grid_Size_X\",\"Grid_Size_Y\",\"Grid_Size_Z\"\n\
    \"KERNEL_DISPATCH\",1,\"void sample::tiled_gemm<1, 2>(int)\",5000000000,5000004000,1024,2,1\n";

pub fn with_host_times() -> Folder {
    let folder = Folder::new();
    simulation().write(&folder, "c");
    folder.write("c/7_kernel_trace.csv", TABLE);
    folder
}

#[track_caller]
fn expect_metadata(folder: &Folder) {
    let trace = folder.convert("c --clock real");
    let (dispatch, waves) = (trace.of("dispatch")[0], trace.of("wave"));
    assert_eq!([&dispatch.name, &dispatch.args["grid_size"]], ["tiled_gemm", "1024x2x1"]);
    let (first, last) =
        (waves.iter().map(|wave| wave.start).min().unwrap(), waves.iter().map(|wave| wave.end).max().unwrap());
    assert!(first.midpoint(last).abs_diff(HOST_SPAN[0].midpoint(HOST_SPAN[1])) <= 1);
}

#[test]
fn each_kind_of_metadata_gives_names_grid_and_host_times() {
    let agent = json!({ "id": { "handle": 1 }, "type": 2, "name": "gfx950", "product_name": "Test" });
    let symbol =
        json!({ "kernel_id": 4, "kernel_name": "tiled_gemm.kd", "kernel_address": { "handle": BASE + 0x1700 } });
    let info = json!({ "dispatch_id": 1, "kernel_id": 4, "grid_size": { "x": 1024, "y": 2, "z": 1 } });
    let dispatch = json!({ "start_timestamp": HOST_SPAN[0], "end_timestamp": HOST_SPAN[1], "dispatch_info": info });
    let results = json!({ "rocprofiler-sdk-tool": [{ "agents": [agent], "kernel_symbols": [{}, symbol], "buffer_records": { "kernel_dispatch": [dispatch] } }] });
    let capture = || {
        let folder = Folder::new();
        folder.write(STREAM, simulation().stream(0));
        folder
    };
    let (from_json, from_database) = (capture(), capture());
    from_json.write("c/7_results.json", results.to_string());
    let tables = format!(
        "create table rocpd_info_agent as select '{agent}' extdata; create table rocpd_info_code_object (extdata);
         create table rocpd_info_kernel_symbol as select '{symbol}' extdata;
         create table rocpd_kernel_dispatch as select 5000000000 start, 5000004000 'end', 1 dispatch_id, 4 kernel_id,
            1024 grid_size_x, 2 grid_size_y, 1 grid_size_z;"
    );
    rusqlite::Connection::open(from_database.path("c/7_results.db")).unwrap().execute_batch(&tables).unwrap();
    for folder in [from_json, from_database] {
        expect_metadata(&folder);
        let capture = &folder.run("info --json c").ok().json()["captures"][0];
        assert_eq!(
            (&capture["chip"], &capture["dispatches"][0]["resources"]["lds_bytes"]),
            (&json!("gfx950"), &json!(8 * 1280))
        );
    }
    let resaved = format!(
        "\u{feff}Run 7\r\n\r\n{}",
        TABLE
            .replace("\",\"", "\";\"")
            .replace("\",1,", "\";1;")
            .replace("\",5000000000,5000004000,1024,2,1", "\";5000000000;5000004000;1024;2;1")
    );
    [TABLE, &resaved].into_iter().for_each(|table| expect_metadata(capture().write("c/7_kernel_trace.csv", table)));
}

#[test]
fn broken_or_foreign_metadata_is_not_used() {
    for (name, text) in [
        ("results.json", "{\"rocprofiler"),
        ("results.db", "no database"),
        ("agent_info.csv", "a,b"),
        ("kernel_trace.csv", &TABLE.replace("5000000000", "5.0E+09")),
    ] {
        let folder = Folder::new();
        simulation().write(&folder, "c");
        folder
            .write(&format!("c/7_{name}"), text)
            .run("c -o - --clock real")
            .expect(0, &[&format!("7_{name}: ignored"), "modification time"]);
    }
    let folder = with_host_times();
    folder
        .write("c/7_kernel_trace.csv", TABLE.replace("tiled_gemm", "another"))
        .run("c -o - --clock real")
        .expect(0, &["modification time"]);
}

#[test]
fn rocprofv2_names_its_kernel_and_code_objects_in_a_text_file() {
    let folder = Folder::new();
    folder
        .write("c/k_v0_se0.att", simulation().stream(0))
        .write("c/memory7#offset=0x1&size=2.out", read(golden("kernels/gemm-gfx942.hsaco")));
    folder.write(
        "c/k_v0_kernel.txt",
        format!("k dispatch[31] GPU[5]: tiled_gemm.kd\n{BASE:#x} 0x4000 1 memory7#offset=0x1&size=2.out\n"),
    );
    let ran = folder.run("check --json c --dispatch 31").ok();
    assert!(ran.err.is_empty() && ran.json()["instructions_with_address"].as_u64() > Some(0), "{}", ran.err);
    assert!(folder.run("info c --no-code").ok().out.contains("dispatch 31: tiled_gemm"));
}
