//! RGP files and raw buffers.

use sqtt2perfetto::Generation::*;

use crate::support::containers::{Profile, expect_same_dumps};
use crate::support::simulate::{BASE, Simulation};
use crate::support::trace::Trace;
use crate::support::{CHIPS, Folder, generation};

/// SE 1 and SE 2 are disabled.
pub fn profile(chip: &'static str) -> Profile {
    let simulation = Simulation { load_markers: false, ..Simulation::new(chip, "gemm") };
    let stream = |se: usize| {
        let mut script = simulation.preamble();
        let markers: [&[u64]; 6] = [
            &[2, 0, 0],
            &[1 | 7 << 7, 0, 0, 2],
            &[5 | 2 << 12, 5, 0x7320_1B61, 0x73],
            &[0x506],
            &[0x8000_0300, 2, 0, 8, 1, 1],
            &[0x800_0506],
        ];
        markers.into_iter().zip([0, 4, 8, 1996, 2000, 2004]).for_each(|(words, time)| script.api_marker(time, words));
        let end = simulation.add_dispatch(&mut script, se as u8, 2000).next_multiple_of(20);
        [20, end].into_iter().for_each(|time| script.realtime(time, 1000 + time / 20));
        (se, script.assemble(0).split_off(if generation(chip) == Gfx9 { 8 } else { 0 }))
    };
    let sqtt_version = [6, 7, 11, 12, 12][generation(chip) as usize];
    let code = Some((simulation.code_object(), BASE));
    Profile {
        streams: vec![stream(0), stream(3)],
        sqtt_version,
        traced_cu: 1,
        code,
        calibration: [7_000_000, 1000],
        submit: [1110, 1150],
    }
}

#[test]
fn every_container_gives_the_dump_of_its_streams() {
    CHIPS.into_iter().for_each(|chip| expect_same_dumps(&profile(chip), generation(chip) == Gfx11));
}

#[test]
fn a_wrong_layout_is_refused() {
    let folder = Folder::new();
    folder.write("mesa.bin", profile("gfx1100").mesa()).run("check mesa.bin --raw mesa").expect(1, &["--se-count"]);
    folder.run("check mesa.bin --raw mesa --se-count 5 --se-bytes 99999999").expect(1, &["outside"]);
    folder.run("check mesa.bin --raw aqlprofile --se-bytes 4096").expect(1, &["the region of SE 0"]);
}

#[test]
fn an_rgp_file_shows_its_markers_once_with_code_queues_and_host_time() {
    let (folder, profile) = (Folder::new(), profile("gfx1100"));
    folder.write("classic.rgp", profile.classic()).write("rdf.rgp", profile.rdf());
    for file in ["classic.rgp", "rdf.rgp"] {
        let trace =
            Trace::parse(&folder.run(&format!("{file} -o - --clock real")).expect(0, &["clock calibration"]).bytes);
        let mut markers: Vec<_> = trace.of("marker").iter().map(|slice| slice.name.as_str()).collect();
        markers.sort_unstable();
        assert_eq!(markers, ["Dispatch", "a\u{fffd} ss", "command buffer 7", "vkCmdDispatch"]);
        assert!(trace.of("instruction").iter().all(|slice| slice.args.contains_key("pc")));
        // The dispatch comes 100 ticks after the calibration.
        let (dispatch, submit) = (trace.of("dispatch")[0], trace.of("queue")[0]);
        assert_eq!(
            (dispatch.start, submit.start, submit.end, dispatch.args["grid_size"].as_str()),
            (7_001_000, 7_001_100, 7_001_500, "2048x1x1")
        );
        assert_eq!(
            trace.counters.get("Busy").map(|samples| samples[0]),
            (file == "classic.rgp").then_some((7_001_100, 75.0))
        );
    }
}

#[test]
fn a_cut_off_rgp_file_gives_what_it_has() {
    let (folder, profile) = (Folder::new(), profile("gfx1100"));
    let (classic, rdf) = (profile.classic(), profile.rdf());
    let ran = folder
        .write("a.rgp", &classic[..classic.len() - 300])
        .run("check --json a.rgp")
        .expect(3, &["the file is cut off"]);
    assert_eq!(ran.json()["streams"], 2);
    assert_eq!(
        folder.write("a.rgp", &rdf[..rdf.len() - 30]).run("check --json a.rgp").expect(3, &["cut off"]).json()["streams"],
        1
    );
    folder.write("a.rgp", &classic[..900]).run("check a.rgp").expect(1, &["cut off before its first thread trace"]);
    folder
        .write("a.rgp", Profile { sqtt_version: 5, ..profile }.classic())
        .run("check a.rgp")
        .expect(1, &["gfx8 or older"]);
}
