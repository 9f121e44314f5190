//! Captures as people have them, and what is said of those that cannot be used.

use std::io::{self, Write};

use serde_json::{Value, json};
use sqtt2perfetto::{Capture, Error, InputOptions, InputProblem, SpoolError, StreamProblem};

use crate::support::emit::{Script, place};
use crate::support::simulate::{BASE, Simulation};
use crate::support::trace::Trace;
use crate::support::{Folder, Ran, golden, read};

const HEADER_BYTES: usize = 8;

fn simulation() -> Simulation {
    Simulation::new("gfx942", "gemm")
}

/// A stream that is large enough to be mapped or spooled, and not held in memory.
fn large_stream(se: u8) -> Vec<u8> {
    let stream = Simulation { trips: 400, ..simulation() }.stream(se);
    assert!(stream.len() > 1 << 18);
    stream
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Why the library refuses `bytes`.
#[track_caller]
fn problem_of(bytes: &[u8], options: &InputOptions) -> InputProblem {
    match Capture::from_bytes("input", bytes.into(), options) {
        Err(Error::Input { cause, .. }) => cause,
        Err(other) => panic!("another error: {other}"),
        Ok(_) => panic!("it was taken for a capture"),
    }
}

#[test]
fn what_is_no_trace_gets_its_cause_and_no_output() {
    let stream = simulation().stream(0);
    let header = &stream[..HEADER_BYTES];
    let header_of_version_6 = [0x11, 0x03, 0, 0, 0, 0, 0, 0, 1, 2];
    let cases: [(&[u8], &[&str]); 13] = [
        (b"", &["the file is empty"]),
        (header, &["a header and no tokens", "--att-shader-engine-mask"]),
        (&[header, &[0xFF; 64]].concat(), &["rocprofv2 has already decoded", "rocprofv3 --att"]),
        (&header_of_version_6, &["unsupported generation", "gfx9 to gfx12"]),
        (&[0; 9000], &["only zeros"]),
        (b"some text that is no trace", &["is not a thread trace", "736f6d6520746578", "--raw"]),
        (b"abc", &["only 3 bytes"]),
        (b"version https://git-lfs.github.com/spec/v1", &["git lfs pull"]),
        (&simulation().code_object(), &["is a code object", "give the .att files"]),
        (b"SQLite format 3\0", &["is rocprofv3's database"]),
        (b"\n {\"code\": []}", &["is JSON"]),
        (b"PK\x03\x04 and more", &["is an archive", "cut off or corrupt"]),
        (&gzip(&stream)[..200], &["cannot decompress"]),
    ];
    for (bytes, phrases) in cases {
        let folder = Folder::new();
        folder.write("in.bin", bytes);
        folder.run("in.bin out.pftrace").expect(1, &["error: in.bin: "]).expect(1, phrases);
        assert_eq!(folder.names(""), ["in.bin"]);

        let problem = problem_of(bytes, &InputOptions::default()).to_string();
        assert!(!problem.contains("--"), "the library names a flag: {problem}");
    }
    Folder::new().run("missing.att").expect(1, &["missing.att: "]);
}

#[test]
fn the_library_gives_a_problem_as_data_with_its_cause() {
    let too_short = problem_of(b"abc", &InputOptions::default());
    assert!(matches!(too_short, InputProblem::Stream(StreamProblem::TooShort { bytes: 3 })), "{too_short:?}");

    let Err(Error::Input { cause: InputProblem::Unreadable(cause), .. }) =
        sqtt2perfetto::open(Folder::new().path("missing.att"))
    else {
        panic!("a missing file is not called unreadable");
    };
    assert_eq!(cause.downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::NotFound);
}

#[test]
fn a_large_gzipped_input_is_spooled_in_the_chosen_folder() {
    let folder = Folder::new();
    let gzipped = gzip(&large_stream(0));
    let mut options = InputOptions::default();
    options.spool_folder = Some(folder.path("absent"));
    let InputProblem::NotDecompressed(problem) = problem_of(&gzipped, &options) else { panic!("another problem") };
    let InputProblem::Unreadable(cause) = *problem else { panic!("another problem: {problem}") };
    let inner = cause.downcast_ref::<io::Error>().unwrap().get_ref().unwrap();
    assert_eq!(inner.downcast_ref::<SpoolError>().unwrap().folder, folder.path("absent"));

    folder.write("a.att.gz", gzipped);
    let source = sqtt2perfetto::discover(&[folder.path("a.att.gz")]).remove(0).unwrap();
    assert!(source.open(&options).is_err());
    options.spool_folder = Some(folder.path(""));
    assert!(source.open(&options).is_ok());
}

#[cfg(unix)]
#[test]
fn a_missing_temporary_folder_gets_its_cure() {
    let folder = Folder::new();
    folder.write("a.att", large_stream(0)).write("b.att.gz", gzip(&large_stream(0)));
    // These spool an input, a listing and a trace, and unpack the sample.
    for arguments in ["check b.att.gz", "dump a.att", "a.att -o a.pftrace --compression 0", "demo"] {
        let ran = Ran::of(folder.command(arguments).env("TMPDIR", "absent"));
        ran.expect(1, &["in the temporary folder absent", "set TMPDIR to another"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn opened_captures_are_mapped_but_not_resident() {
    const CAPTURES: usize = 5;
    let folder = Folder::new();
    let stream = large_stream(0);
    for dispatch in 1..=CAPTURES {
        folder.write(&format!("c/7_1_shader_engine_0_{dispatch}.att"), &stream);
    }
    let _captures = sqtt2perfetto::open(folder.path("c")).unwrap();

    // Each mapping has a line that ends in its file, and then lines of figures.
    let mappings = std::fs::read_to_string("/proc/self/smaps").unwrap();
    let real_folder = folder.path("c").canonicalize().unwrap();
    let mut resident = Vec::new();
    for after_file in mappings.split(real_folder.to_str().unwrap()).skip(1) {
        let figure = after_file.lines().find_map(|line| line.strip_prefix("Rss:")).unwrap();
        resident.push(figure.trim());
    }
    assert_eq!(resident, ["0 kB"; CAPTURES]);
}

#[test]
fn a_folder_without_streams_says_what_it_holds() {
    for (file, phrases) in [
        ("c/host/7_gfx942_code_object_id_1.out", ["code objects but no stream", "--kernel-include-regex"]),
        (
            "c/ui_output_agent_1_dispatch_1/code.json",
            ["neither its filenames.json nor a raw stream", "named after the host"],
        ),
        ("c/host/7_results.db", ["results but no stream", "with --att"]),
        ("c/notes.txt", ["holds no .att", "rocprofv3 --att"]),
    ] {
        Folder::new().write(file, "x").run("c").expect(1, &phrases);
    }
}

#[test]
fn a_buffer_of_mostly_zeros_invents_nothing() {
    let zeros = vec![0; 4 << 20];
    for chip in ["gfx942", "gfx1200"] {
        let folder = Folder::new();
        let stream = Simulation::new(chip, "gemm").stream(0);
        let clean = folder.write("a.att", &stream).run("dump a.att").ok();

        folder.write("a.att", [&stream[..], &zeros].concat());
        let padded = folder.run("dump a.att").expect(0, &["are not zero", "capture again"]);
        assert_eq!(padded.out, clean.out);

        folder.write("a.att", [&stream[..HEADER_BYTES], &zeros].concat());
        let empty = folder.run("a.att -o - --no-trim").expect(0, &["no wave ran"]);
        assert!(Trace::parse(&empty.bytes).slices.is_empty());
    }
}

#[test]
fn one_bad_stream_does_not_stop_the_rest() {
    let folder = Folder::with_sample("c");
    folder.write("c/synthetic_1_shader_engine_2_1.att", "");
    let ran = folder.run("c -o -").expect(0, &["engine_2_1.att: the file is empty", "the other streams were read"]);
    let trace = Trace::parse(&ran.bytes);
    assert_eq!(trace.of("wave").len(), 128);
    assert_eq!(trace.of("damage")[0].number("se"), 2);
    folder.run("c -o - --strict").expect(3, &[]);

    folder.write("c/synthetic_1_shader_engine_2_1.att", Simulation::new("gfx1200", "gemm").stream(0));
    folder.run("check c").expect(3, &["a gfx12 stream in a gfx9 capture; convert it by itself"]);
}

#[test]
fn one_bad_capture_does_not_stop_the_rest() {
    let folder = Folder::with_sample("c");
    folder.write("c/other.att", "junk junk");
    let result = folder.run("check --json c").expect(3, &["other.att", "see --raw"]).json();
    assert_eq!(result["waves"], 128);
    let message = result["damage"][0]["message"].as_str().unwrap();
    assert!(message.ends_with("see --raw"), "{message}");
}

#[test]
fn a_full_buffer_closes_and_flags_its_waves() {
    let folder = Folder::new();
    let stream = simulation().stream(0);
    let half = stream.len() / 2;
    folder.write("a.att", &stream[..half]);
    let ran = folder.run("a.att -o -").expect(0, &["ends while 16 waves are running", "--att-buffer-size"]);
    let trace = Trace::parse(&ran.bytes);
    for category in ["traced_wave", "wave"] {
        assert!(trace.of(category).iter().all(|wave| wave.args.contains_key("incomplete")), "{category}");
    }
    assert_eq!(trace.of("traced_wave").len(), 8);
    assert_eq!(trace.of("damage")[0].number("offset") as usize, half);
    folder.run("check a.att").expect(3, &[]);
}

#[test]
fn waves_without_instructions_name_both_cus() {
    let mut script = Script::new(sqtt2perfetto::Generation::Gfx9);
    for cu in [4, 6] {
        script.wave_start(8, place(cu, 0, 0), &[]);
        script.wave_end(80, place(cu, 0, 0));
    }
    let folder = Folder::new();
    folder.write("a.att", script.assemble(0));
    folder.run("check a.att").expect(0, &["traced CU 1", "on CU 4, 6", "--att-target-cu"]);
}

#[test]
fn on_rdna_the_advice_names_a_simd_of_the_first_shader_array() {
    use sqtt2perfetto::unstable::{Field, Kind};

    let advice = |cus: &[u8]| {
        let mut script = Script::new(sqtt2perfetto::Generation::Gfx12);
        for &cu in cus {
            let fields = [(Field::Array, (cu / 128).into()), (Field::Cu, (cu % 128).into()), (Field::Simd, 2)];
            script.at(8, Kind::WaveStart, &fields).at(80, Kind::WaveEnd, &fields);
        }
        Folder::new().write("a.att", script.assemble(0)).run("check a.att")
    };
    advice(&[129, 3]).expect(0, &["such as on CU 3 SIMD 2", "--att-simd-select"]);
    assert!(!advice(&[129]).expect(0, &["second shader array"]).err.contains("--att-target-cu"));
}

/// A dump without its first row, which has the capture's name.
#[track_caller]
fn records(dump: Ran) -> String {
    let out = dump.ok().out;
    let (_name, rest) = out.split_once('\n').unwrap();
    rest.to_owned()
}

#[test]
fn gzip_standard_input_and_chunks_give_the_same_dump() {
    let folder = Folder::new();
    let stream = large_stream(3);
    let expected = records(folder.write("a.att", &stream).run("dump a.att"));
    assert!(expected.starts_with("stream\t3\n"));

    folder.write("z/a.att.gz", gzip(&stream));
    assert!(records(folder.run("dump z")) == expected);
    assert!(records(Ran::of(folder.command("dump -").write_stdin(gzip(&stream)))) == expected);

    let (header, tokens) = stream.split_at(HEADER_BYTES);
    // The odd length cuts a token in two.
    let (early_tokens, late_tokens) = tokens.split_at(993);
    folder.write("p1", header).write("p2", early_tokens).write("p3", late_tokens);
    assert!(records(folder.run("dump --chunks p1 p2 p3")) == expected);

    folder.write("bare_se3.att", tokens);
    assert!(records(folder.run("dump bare_se3.att").expect(0, &["traced CU was inferred to be 1"])) == expected);
}

#[cfg(unix)]
#[test]
fn folders_are_searched_whatever_their_names_and_links() {
    use std::os::unix::fs::symlink;

    let folder = Folder::with_sample("top/run.att/nœud 1");
    simulation().write(&folder, "top/other");
    folder.write("top/other/._7_1_shader_engine_1_1.att", "resource fork");
    folder.write("top/other/7_1_shader_engine_0_2.att", simulation().stream(0));
    symlink("..", folder.path("top/other/loop")).unwrap();
    symlink("other", folder.path("top/twin")).unwrap();
    symlink("nowhere", folder.path("top/dangling.txt")).unwrap();

    let all = folder.run("check --json top").ok().json();
    assert_eq!(all["captures"], 3);
    assert_eq!(all["streams"], 4);
    assert_eq!(all["instructions"], all["instructions_with_address"]);

    let alone = folder.run("check --json top/other/7_1_shader_engine_0_2.att").ok().json();
    assert_eq!(alone["streams"], 1);
    assert_eq!(alone["instructions"], alone["instructions_with_address"]);
}

#[test]
fn processes_in_one_folder_each_get_their_own_code_objects() {
    let folder = Folder::new();
    for (process, kernel) in [(7, "gemm"), (8, "control")] {
        let simulation = Simulation::new("gfx942", kernel);
        folder.write(&format!("c/{process}_1_shader_engine_0_1.att"), simulation.stream(0));
        folder.write(&format!("c/{process}_gfx942_code_object_id_1.out"), simulation.code_object());
    }
    let captures = &folder.run("info --json c").ok().json()["captures"];
    assert_eq!(captures[0]["dispatches"][0]["name"], "tiled_gemm");
    assert_eq!(captures[1]["dispatches"][0]["name"], "control");
}

const HOST_START: u64 = 5_000_000_000;
const HOST_END: u64 = 5_000_004_000;

/// rocprofv3's `kernel_trace.csv` for the simulated dispatch.
fn kernel_trace(separator: &str) -> String {
    let cells = [
        (r#""Kind""#, r#""KERNEL_DISPATCH""#),
        (r#""Dispatch_Id""#, "1"),
        (r#""Kernel_Name""#, r#""void sample::tiled_gemm<1, 2>(int)""#),
        (r#""Start_Timestamp""#, &HOST_START.to_string()),
        (r#""End_Timestamp""#, &HOST_END.to_string()),
        (r#""Grid_Size_X""#, "1024"),
        (r#""Grid_Size_Y""#, "2"),
        (r#""Grid_Size_Z""#, "1"),
    ];
    let (header, row): (Vec<&str>, Vec<&str>) = cells.into_iter().unzip();
    format!("{}\n{}\n", header.join(separator), row.join(separator))
}

pub fn with_host_times() -> Folder {
    let folder = Folder::new();
    simulation().write(&folder, "c");
    folder.write("c/7_kernel_trace.csv", kernel_trace(","));
    folder
}

/// A capture without a code object, so that only metadata can name its kernel.
fn with_stream_alone() -> Folder {
    let folder = Folder::new();
    folder.write("c/7_1_shader_engine_0_1.att", simulation().stream(0));
    folder
}

#[track_caller]
fn expect_name_grid_and_host_times(folder: &Folder) {
    let trace = folder.convert("c --clock real");
    let dispatch = trace.of("dispatch")[0];
    assert_eq!(dispatch.name, "tiled_gemm");
    assert_eq!(dispatch.args["grid_size"], "1024x2x1");

    // The waves are centred in the host's span.
    let waves = trace.of("wave");
    let start = waves.iter().map(|wave| wave.start).min().unwrap();
    let end = waves.iter().map(|wave| wave.end).max().unwrap();
    assert!(start.midpoint(end).abs_diff(HOST_START.midpoint(HOST_END)) <= 1);
}

#[track_caller]
fn expect_gfx950(folder: &Folder) {
    const LDS_GRANULE_OF_GFX950: u64 = 1280;
    let capture = &folder.run("info --json c").ok().json()["captures"][0];
    assert_eq!(capture["chip"], "gfx950");
    assert_eq!(capture["dispatches"][0]["resources"]["lds_bytes"], 8 * LDS_GRANULE_OF_GFX950);
}

fn agent_record() -> Value {
    json!({ "id": { "handle": 1 }, "type": 2, "name": "gfx950", "product_name": "Test" })
}

fn symbol_record() -> Value {
    json!({ "kernel_id": 4, "kernel_name": "tiled_gemm.kd", "kernel_address": { "handle": BASE + 0x1700 } })
}

#[test]
fn results_json_gives_chip_names_grid_and_host_times() {
    let dispatch = json!({
        "start_timestamp": HOST_START,
        "end_timestamp": HOST_END,
        "dispatch_info": { "dispatch_id": 1, "kernel_id": 4, "grid_size": { "x": 1024, "y": 2, "z": 1 } },
    });
    let process = json!({
        "agents": [agent_record()],
        "kernel_symbols": [{}, symbol_record()],
        "buffer_records": { "kernel_dispatch": [dispatch] },
    });
    let folder = with_stream_alone();
    folder.write("c/7_results.json", json!({ "rocprofiler-sdk-tool": [process] }).to_string());
    expect_name_grid_and_host_times(&folder);
    expect_gfx950(&folder);
}

#[test]
fn results_db_gives_chip_names_grid_and_host_times() {
    let tables = format!(
        "create table rocpd_info_agent as select '{}' extdata;
         create table rocpd_info_code_object (extdata);
         create table rocpd_info_kernel_symbol as select '{}' extdata;
         create table rocpd_kernel_dispatch as select {HOST_START} start, {HOST_END} 'end', 1 dispatch_id, 4 kernel_id,
            1024 grid_size_x, 2 grid_size_y, 1 grid_size_z;",
        agent_record(),
        symbol_record()
    );
    let folder = with_stream_alone();
    rusqlite::Connection::open(folder.path("c/7_results.db")).unwrap().execute_batch(&tables).unwrap();
    expect_name_grid_and_host_times(&folder);
    expect_gfx950(&folder);
}

#[test]
fn the_kernel_trace_gives_names_grid_and_host_times_even_from_a_spreadsheet() {
    let resaved = format!("\u{feff}Run 7\r\n\r\n{}", kernel_trace(";"));
    for table in [kernel_trace(","), resaved] {
        expect_name_grid_and_host_times(with_stream_alone().write("c/7_kernel_trace.csv", table));
    }
}

#[test]
fn broken_metadata_is_not_used() {
    let rounded = kernel_trace(",").replace(&HOST_START.to_string(), "5.0E+09");
    for (name, text, phrase) in [
        ("results.json", "{\"rocprofiler", "EOF while parsing"),
        ("results.db", "no database", "not a database"),
        ("agent_info.csv", "a,b", "no column Agent_Type"),
        ("kernel.txt", "no title", "names no dispatch"),
        (
            "kernel_trace.csv",
            &rounded,
            "line 2: Start_Timestamp is \"5.0E+09\", not a plain whole number; use the file",
        ),
    ] {
        let folder = Folder::new();
        simulation().write(&folder, "c");
        folder.write(&format!("c/7_{name}"), text);
        folder.run("c -o - --clock real").expect(0, &[&format!("7_{name}: ignored"), phrase, "modification time"]);
    }
}

#[test]
fn the_host_times_of_another_kernel_are_not_used() {
    let folder = with_host_times();
    folder.write("c/7_kernel_trace.csv", kernel_trace(",").replace("tiled_gemm", "another"));
    folder.run("c -o - --clock real").expect(0, &["modification time"]);
}

#[test]
fn rocprofv2_names_its_kernel_and_code_objects_in_a_text_file() {
    let code_file = "memory7#offset=0x1&size=2.out";
    let folder = Folder::new();
    folder.write("c/k_v0_se0.att", simulation().stream(0));
    folder.write(&format!("c/{code_file}"), read(golden("kernels/gemm-gfx942.hsaco")));
    folder
        .write("c/k_v0_kernel.txt", format!("k dispatch[31] GPU[5]: tiled_gemm.kd\n{BASE:#x} 0x4000 1 {code_file}\n"));

    let ran = folder.run("check --json c --dispatch 31").ok();
    assert_eq!(ran.err, "");
    assert!(ran.json()["instructions_with_address"].as_u64().unwrap() > 0);
    assert!(folder.run("info c --no-code").ok().out.contains("dispatch 31: tiled_gemm"));
}

#[test]
fn info_counts_the_dispatches_that_it_does_not_list_and_still_names_its_units() {
    let mut script = Script::new(sqtt2perfetto::Generation::Gfx11);
    for number in 0..45 {
        script.dispatch(100 + 1000 * number, 0, 0x1000);
    }
    let out = Folder::new().write("many.att", script.assemble(0)).run("info many.att").ok().out;
    assert_eq!(out.matches("  dispatch ").count(), 40);
    assert!(out.contains("  and 5 more, which --json lists\n  the chip is unknown, so VGPRs"), "{out}");
}
