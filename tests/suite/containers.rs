//! RGP files and raw buffers.

use sqtt2perfetto::{Capture, Driver, Error, Generation, InputOptions, InputProblem, RawBuffer, RawBufferProblem};

use crate::support::containers::{Profile, Record, expect_same_dumps};
use crate::support::emit::Script;
use crate::support::simulate::{BASE, Simulation};
use crate::support::trace::Trace;
use crate::support::{CHIPS, Folder, generation};

/// A profile of one dispatch on SE 0 and SE 3. SE 1 and SE 2 are disabled.
pub fn profile(chip: &'static str) -> Profile {
    let simulation = Simulation { load_markers: false, ..Simulation::new(chip, "gemm") };
    let sqtt_version = match generation(chip) {
        Generation::Gfx9 => 6,
        Generation::Gfx10 => 7,
        Generation::Gfx11 => 11,
        _ => 12,
    };
    Profile {
        streams: vec![(0, driver_stream(&simulation, chip, 0)), (3, driver_stream(&simulation, chip, 3))],
        sqtt_version,
        traced_cu: 1,
        code: Some((simulation.code_object(), BASE)),
        calibration: [7_000_000, 1000],
        submit: [1110, 1150],
    }
}

/// A stream as a Vulkan driver gets it: with API markers, and without ROCm's header.
fn driver_stream(simulation: &Simulation, chip: &str, se: u8) -> Vec<u8> {
    const DISPATCH_CYCLE: u64 = 2000;
    const CYCLES_PER_TICK: u64 = 20;
    const FIRST_TICK: u64 = 1000;
    const ROCM_HEADER_BYTES: usize = 8;

    let mut script = simulation.preamble();
    add_api_markers(&mut script, DISPATCH_CYCLE);
    let end = simulation.add_dispatch(&mut script, se, DISPATCH_CYCLE).next_multiple_of(CYCLES_PER_TICK);
    for cycle in [CYCLES_PER_TICK, end] {
        script.realtime(cycle, FIRST_TICK + cycle / CYCLES_PER_TICK);
    }
    let mut stream = script.assemble(0);
    if generation(chip) == Generation::Gfx9 {
        stream.drain(..ROCM_HEADER_BYTES);
    }
    stream
}

fn add_api_markers(script: &mut Script, dispatch_cycle: u64) {
    let end_of_earlier_command_buffer = [2, 0, 0];
    let start_of_command_buffer_7 = [1 | 7 << 7, 0, 0, 2];
    // The label's five bytes are "a", an escape, and " ss".
    let push_of_label = [5 | 2 << 12, 5, 0x7320_1B61, 0x73];
    let start_of_vk_cmd_dispatch = [0x506];
    let dispatch_of_8_workgroups = [0x8000_0300, 2, 0, 8, 1, 1];
    let end_of_vk_cmd_dispatch = [0x800_0506];
    script.api_marker(0, &end_of_earlier_command_buffer);
    script.api_marker(4, &start_of_command_buffer_7);
    script.api_marker(8, &push_of_label);
    script.api_marker(dispatch_cycle - 4, &start_of_vk_cmd_dispatch);
    script.api_marker(dispatch_cycle, &dispatch_of_8_workgroups);
    script.api_marker(dispatch_cycle + 4, &end_of_vk_cmd_dispatch);
}

#[test]
fn every_container_gives_the_dump_of_its_streams() {
    for chip in CHIPS {
        expect_same_dumps(&profile(chip), generation(chip) == Generation::Gfx11);
    }
}

#[test]
fn a_wrong_layout_is_refused() {
    let folder = Folder::new();
    folder.write("mesa.bin", profile("gfx1100").mesa());
    folder.run("check mesa.bin --raw mesa").expect(1, &["--se-count"]);
    folder.run("check mesa.bin --raw mesa --se-count 5 --se-bytes 99999999").expect(1, &["outside", "--se-mask"]);
    folder.run("check mesa.bin --raw aqlprofile --se-bytes 4096").expect(1, &["the region of SE 0", "see --raw"]);
}

#[test]
fn the_library_says_which_region_does_not_fit() {
    let mut layout = RawBuffer::new(Driver::Aqlprofile);
    layout.se_mask = Some(0b100);
    layout.se_bytes = Some(4096);
    let mut options = InputOptions::default();
    options.raw = Some(layout);
    let Err(Error::Input { cause, .. }) = Capture::from_bytes("buffer", vec![0; 10_000], &options) else {
        panic!("the buffer was not refused as an input");
    };
    let InputProblem::RawBuffer(RawBufferProblem::RegionOutside { se, buffer_bytes }) = cause else {
        panic!("the cause is {cause:?}");
    };
    assert_eq!((se, buffer_bytes), (2, 10_000));
}

#[test]
fn a_control_buffer_tells_of_memory_faults_and_must_cover_every_engine() {
    const STATUS_OF_SE_3: usize = 3 * 32;
    for (chip, fault_bit) in [("gfx942", 28), ("gfx1200", 24)] {
        let profile = profile(chip);
        let (buffer, control) = profile.aqlprofile(0, None);
        let arguments = format!(
            "check rocm.bin --raw aqlprofile --se-mask 9 --se-bytes {} --disabled-se-bytes 0 --control control.bin",
            profile.capacity()
        );
        let folder = Folder::new();
        folder.write("rocm.bin", buffer).write("control.bin", &control[..40]);
        folder.run(&arguments).expect(1, &["no entry for SE 3"]);

        folder.write("control.bin", Record(control).u32(STATUS_OF_SE_3, 1 << fault_bit).0);
        let ran = folder.run(&arguments).expect(0, &["SE 3 had a memory fault"]);
        assert!(!ran.err.contains("SE 0 had"), "{}", ran.err);
    }
}

#[test]
fn the_size_of_a_control_buffers_entries_is_worked_out() {
    let profile = profile("gfx1200");
    let (buffer, control) = profile.aqlprofile(0, None);
    let folder = Folder::new();
    let capacity = profile.capacity();
    let dump = |entry_bytes: usize| {
        let resized = control.chunks(32).flat_map(|entry| entry.iter().copied().chain([0; 8]).take(entry_bytes));
        folder.write("rocm.bin", &buffer).write("control.bin", resized.collect::<Vec<_>>());
        let layout = format!("--raw aqlprofile --se-mask 9 --se-bytes {capacity} --disabled-se-bytes 0");
        folder.run(&format!("dump rocm.bin {layout} --control control.bin")).ok()
    };
    assert_eq!(dump(32).rows("stream").len(), 2);
    assert!(dump(16).out == dump(32).out && dump(40).out == dump(32).out);
}

#[test]
fn an_rgp_file_shows_its_markers_once_with_code_queues_and_host_time() {
    let profile = profile("gfx1100");
    let folder = Folder::new();
    folder.write("classic.rgp", profile.classic()).write("rdf.rgp", profile.rdf());
    // Only classic files have derived counters.
    for (file, first_sample) in [("classic.rgp", Some((7_001_100, 75.0))), ("rdf.rgp", None)] {
        let ran = folder.run(&format!("{file} -o - --clock real")).expect(0, &["clock calibration"]);
        let trace = Trace::parse(&ran.bytes);
        let mut markers: Vec<_> = trace.of("marker").iter().map(|slice| slice.name.as_str()).collect();
        markers.sort_unstable();
        assert_eq!(markers, ["Dispatch", "a\u{fffd} ss", "command buffer 7", "vkCmdDispatch"]);
        assert!(trace.of("instruction").iter().all(|slice| slice.args.contains_key("pc")));

        // The dispatch comes 100 ticks after the calibration.
        let dispatch = trace.of("dispatch")[0];
        assert_eq!(dispatch.start, 7_001_000);
        assert_eq!(dispatch.args["grid_size"], "2048x1x1");
        let submit = trace.of("queue")[0];
        assert_eq!(submit.start..submit.end, 7_001_100..7_001_500);
        assert_eq!(trace.counters.get("Busy").map(|samples| samples[0]), first_sample);
        assert_eq!(folder.run(&format!("info --json {file}")).ok().json()["captures"][0]["product"], "Test GPU");
    }
}

#[test]
fn a_cut_off_rgp_file_gives_what_it_has() {
    let profile = profile("gfx1100");
    let folder = Folder::new();

    let classic = profile.classic();
    folder.write("a.rgp", &classic[..classic.len() - 300]);
    assert_eq!(folder.run("check --json a.rgp").expect(3, &["the file is cut off"]).json()["streams"], 2);
    folder.write("a.rgp", &classic[..900]);
    folder.run("check a.rgp").expect(1, &["cut off before its first thread trace; copy it again"]);

    // The last entry of the index is that of the second stream.
    let rdf = profile.rdf();
    folder.write("a.rgp", &rdf[..rdf.len() - 30]);
    assert_eq!(folder.run("check --json a.rgp").expect(3, &["cut off"]).json()["streams"], 1);
}

#[test]
fn an_rgp_file_of_gfx8_is_refused() {
    let gfx8 = Profile { sqtt_version: 5, ..profile("gfx1100") };
    Folder::new().write("a.rgp", gfx8.classic()).run("check a.rgp").expect(1, &["gfx8 or older"]);
}

#[test]
fn bad_chunks_of_an_rdf_file_are_left_out_and_named_once() {
    let profile = profile("gfx1100");
    let (_, stream) = &profile.streams[0];
    let mut file = profile.unfinished_rdf();
    for _ in 0..2 {
        file.add("QueueEvent", &[], &[0; 8]);
        file.add_stored("AsicInfo", &[], b"no zstd", 100);
        file.add("SqttData", &profile.rdf_stream_header(1, 1), stream);
    }
    file.add_stored("SqttData", &profile.rdf_stream_header(0, 2), b"no zstd", 100);

    let ran = Folder::new().write("a.rgp", file.finish()).run("check --json a.rgp").expect(3, &[]);
    for phrase in ["QueueEvent chunk is too short", "AsicInfo chunk cannot be decompressed", "several GPUs"] {
        let warnings = ran.json()["warnings"].to_string();
        assert_eq!(warnings.matches(phrase).count(), 1, "{phrase} in {warnings}");
    }
    let result = ran.json();
    assert_eq!(result["streams"], 2);
    assert_eq!(result["damage"][0]["kind"], "unreadable");
    assert_eq!(result["damage"][0]["se"], 2);
}
