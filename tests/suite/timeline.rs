//! The Perfetto trace. Reading one back already checks that its slices nest.

use sqtt2perfetto::Generation::*;
use sqtt2perfetto::unstable::{Field::*, Kind};

use crate::support::emit::{Script, USERDATA_2, place};
use crate::support::simulate::Simulation;
use crate::support::trace::{Slice, Trace};
use crate::support::{CHIPS, Folder, generation, random};

fn first_wave(trace: &Trace, se: u64) -> u64 {
    trace.of("wave").iter().filter(|wave| wave.number("se") == se).map(|wave| wave.start).min().unwrap()
}

#[test]
fn every_record_of_a_rare_stream_has_a_slice_that_nests() {
    for (chip, seed) in CHIPS.into_iter().flat_map(|chip| (0..6).map(move |seed| (chip, seed))) {
        let folder = Folder::new();
        folder.write("a.att", random::rare_paths(generation(chip), seed, 4000));
        let (dump, clock) = (folder.run("dump a.att").ok(), ["cycles", "real"][seed as usize % 2]);
        let trace = folder.convert(&format!("a.att --states --clock {clock}"));
        let starts = dump.rows("occupancy").iter().filter(|row| row[4] == "start").count();
        let expected = [starts, dump.rows("wave").len(), dump.rows("inst").len(), dump.rows("damage").len()];
        assert_eq!(
            ["wave", "traced_wave", "instruction", "damage"].map(|category| trace.of(category).len()),
            expected,
            "{chip} {seed}"
        );
        assert!(trace.of("instruction").iter().all(|slice| slice.parent.as_deref() == Some("traced_wave")));
        assert!(!trace.of("state").is_empty() && !trace.of("shader_data").is_empty());
    }
}

#[test]
fn a_cut_slice_keeps_its_true_length() {
    let folder = Folder::new();
    folder.write("a.att", random::rare_paths(Gfx12, 3, 2000));
    let recorded: u64 =
        folder.run("dump a.att").ok().rows("inst").iter().map(|row| row[2].parse::<u64>().unwrap()).sum();
    let trace = folder.convert("a.att");
    let true_length =
        |slice: &&Slice| slice.args.get("cycles").map_or(slice.length(), |cycles| cycles.parse().unwrap());
    assert_eq!(trace.of("instruction").iter().map(true_length).sum::<u64>(), recorded);
    assert!(trace.of("instruction").iter().any(|slice| slice.args.contains_key("cycles")));
}

#[test]
fn each_instruction_has_the_stall_of_its_own_record() {
    for chip in CHIPS {
        let folder = Folder::new();
        Simulation::new(chip, "gemm").write(&folder, "c");
        let dump = folder.run("dump c").ok();
        let number = |text: &str| text.parse::<u64>().unwrap();
        let mut recorded = Vec::from_iter(dump.rows("inst").iter().map(|row| (number(row[1]), number(row[2]))));
        let trace = folder.convert("c");
        let stall_and_length = |slice: &&Slice| {
            let argument = |name| slice.args.get(name).map(|value| number(value));
            (argument("stall").unwrap_or(0), argument("cycles").unwrap_or(slice.length()))
        };
        let mut drawn = Vec::from_iter(trace.of("instruction").iter().map(stall_and_length));
        recorded.sort();
        drawn.sort();
        assert!(drawn == recorded && recorded.iter().any(|&(stall, _)| stall > 0), "{chip}");
    }
}

#[test]
fn the_area_under_an_activity_track_is_the_time_in_its_state() {
    let folder = Folder::new();
    Simulation { trips: 40, ..Simulation::new("gfx942", "gemm") }.write(&folder, "c");
    let trace = folder.convert("c --states");
    for (track, state) in [("Waves executing", "exec"), ("Waves waiting", "wait"), ("Waves stalled", "stall")] {
        let in_state = trace.of("state").into_iter().filter(|slice| slice.name == state);
        let cycles = in_state.map(Slice::length).sum::<u64>() as f64;
        let samples = &trace.counters[track];
        let area: f64 = samples.windows(2).map(|pair| (pair[1].0 - pair[0].0) as f64 * pair[0].1).sum();
        // Each sample is rounded up to a sixteenth of a wave, and a wave's last state may outlast its slice.
        let allowance = samples.last().unwrap().0 as f64 / 16.0 + 4.0 * trace.of("traced_wave").len() as f64;
        assert!(cycles > 0.0 && (cycles..=cycles + allowance).contains(&area), "{track}: {area} for {cycles}");
        assert_eq!(samples.last().unwrap().1, 0.0);
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let folder = Folder::with_sample("sample");
    Simulation { trips: 1500, ..Simulation::new("gfx942", "gemm") }.write(&folder, "long");
    for input in ["sample", "long", "long sample --max-instructions 300000"] {
        let [one, two, five] = [1, 2, 5].map(|jobs| folder.run(&format!("{input} -o - -j{jobs}")).ok().bytes);
        assert!(one == two && one == five, "{input}");
    }
    let [raw, packed] = ["0", "6"].map(|level| folder.run(&format!("sample -o - --compression {level}")).ok().bytes);
    assert!(raw.len() > 4 * packed.len() && Trace::parse(&raw).slices.len() == Trace::parse(&packed).slices.len());
}

#[test]
fn engines_are_aligned_and_idle_time_is_trimmed() {
    // The sample's dispatch comes at cycle 2000 of SE 0 and at cycle 3500 of SE 1.
    let folder = Folder::new();
    let starts = |options: &str| {
        let trace = folder.convert(&format!("SAMPLE {options}"));
        [0, 1].map(|se| first_wave(&trace, se))
    };
    assert_eq!(starts(""), [100, 100]);
    assert_eq!(starts("--no-trim"), [3600, 3600]);
    assert_eq!(starts("--clock real --start-time 1970-01-01T00:00:01Z"), [1_000_000_050; 2]);
}

#[test]
fn without_a_shared_dispatch_realtime_aligns_the_engines() {
    let folder = Folder::new();
    for (se, lead) in [(0, 0), (1, 5000)] {
        let mut script = Script::new(Gfx12);
        [0, 20_000].into_iter().for_each(|time| script.realtime(lead + time, 777 + time / 20));
        script.wave_start(lead + 8000 + 40 * u64::from(se), place(0, 0, 0), &[]);
        script.wave_end(lead + 9000, place(0, 0, 0));
        folder.write(&format!("c/k_se{se}.att"), script.assemble(se));
    }
    let trace = folder.convert("c");
    assert_eq!([first_wave(&trace, 0), first_wave(&trace, 1)], [0, 40]);
}

#[test]
fn real_time_without_samples_says_what_it_assumes() {
    let folder = Folder::new();
    Simulation { realtime: false, ..Simulation::new("gfx942", "gemm") }.write(&folder, "c");
    let cycles = folder.convert("c").of("dispatch")[0].length();
    folder.run("c -o - --clock real").expect(0, &["assumes 2000 MHz, a guess", "modification time (an estimate)"]);
    assert_eq!(folder.convert("c --clock real --shader-clock 500").of("dispatch")[0].length(), 2 * cycles);
}

#[test]
fn over_the_budget_one_window_is_shown_and_the_rest_is_accounted_for() {
    let folder = Folder::new();
    let whole = folder.convert("SAMPLE");
    for budget in [5000, 200] {
        let ran = folder
            .run(&format!("SAMPLE -o - --max-instructions {budget}"))
            .expect(0, &["left out", "--max-instructions all"]);
        let trace = Trace::parse(&ran.bytes);
        let shown = trace.of("instruction");
        let [before, after] = trace.of("damage")[..] else { panic!("two sides are left out") };
        assert!((budget * 8 / 10..=budget).contains(&shown.len()), "{}", shown.len());
        assert_eq!(
            shown.len(),
            whole.of("instruction").iter().filter(|slice| (before.end..after.start).contains(&slice.start)).count()
        );
        assert_eq!(before.number("instructions") as usize + shown.len(), whole.of("instruction").len());
        assert!(trace.of("pipe").iter().all(|slice| before.end <= slice.start && slice.end <= after.start));
        assert_eq!(trace.of("traced_wave").len(), whole.of("traced_wave").len());
    }
}

#[test]
fn filters_keep_what_they_name() {
    let folder = Folder::new();
    let trace = folder.convert("SAMPLE --se 1 --cu 1,3 --simd 2-3 --slot 0");
    assert_eq!([trace.of("wave").len(), trace.of("traced_wave").len()], [8, 4]);
    assert!(
        trace
            .of("wave")
            .iter()
            .all(|wave| wave.number("se") == 1 && wave.number("simd") >= 2 && wave.number("slot") == 0)
    );

    let (whole, window) = (folder.convert("SAMPLE"), folder.convert("SAMPLE --cycles 4000:6000"));
    assert!(window.slices.iter().all(|slice| slice.start >= 4000 && slice.end <= 6000));
    assert_eq!(
        window.of("instruction").len(),
        whole.of("instruction").iter().filter(|slice| (4000..6000).contains(&slice.start)).count()
    );
    assert_eq!(
        window.of("wave").len(),
        whole.of("wave").iter().filter(|wave| wave.start < 6000 && wave.end > 4000).count()
    );
    for (option, phrase) in
        [("--se 7", "has SE 0, 1"), ("--kernel nope", "1 (tiled_gemm)"), ("--cycles 99999999:", "cycles long")]
    {
        folder.run(&format!("SAMPLE out.pftrace {option}")).expect(1, &[phrase]);
    }
    assert!(folder.names("").is_empty());
}

#[test]
fn a_selected_dispatch_is_decoded_as_in_the_whole_stream() {
    for chip in CHIPS {
        let (folder, simulation) = (Folder::new(), Simulation { trips: 40, ..Simulation::new(chip, "gemm") });
        let mut script = simulation.preamble();
        (0..3).fold(1000, |start, _| simulation.add_dispatch(&mut script, 0, start) + 4000);
        simulation.write(&folder, "c");
        folder.write("c/7_1_shader_engine_0_1.att", script.assemble(0));
        let (whole, second) = (folder.run("dump c").ok(), folder.run("dump c --dispatch 2 --kernel gemm").ok());
        let (whole, second) = (whole.rows("inst"), second.rows("inst"));
        assert!(second.len() * 3 == whole.len() && whole[second.len()..][..second.len()] == second, "{chip}");
        assert_eq!(first_wave(&folder.convert("c --dispatch 2"), 0), 100);
    }
}

#[test]
fn counters_are_named_and_fall_to_zero() {
    let (folder, mut script) = (Folder::new(), Script::new(Gfx9));
    script.announce_rocm(0);
    script.userdata(0, USERDATA_2, &[100 << 12 | 0x106]);
    script.wave_start(0, place(0, 0, 0), &[]);
    [(200, 5), (300, 6), (900, 7)]
        .into_iter()
        .for_each(|(time, count)| _ = script.at(time, Kind::Perf, &[(Count0, count), (Count1, 1)]));
    script.wave_end(1000, place(0, 0, 0));
    folder.write("c/7_1_shader_engine_0_1.att", script.assemble(0)).write("c/7_gfx90a_code_object_id_1.out", "");
    let expected = [(100, 5.0), (200, 6.0), (300, 0.0), (800, 7.0), (900, 0.0)];
    assert_eq!(folder.convert("c").counters["counter 0"], expected);
    let named = folder.convert("c --counters 72,SQ_WAVES,303").counters;
    assert!(
        named["SQ_VALU_MFMA_BUSY_CYCLES"] == expected
            && named.contains_key("SQ_WAVES")
            && named.contains_key("SQ event 303")
    );
    folder.run("c -o - --counters 304").expect(1, &["gfx90a has no SQ event 304"]);
    folder.write("ui_output_agent_1_dispatch_1/filenames.json", r#"{"counter_names":["SQ_LEVEL_WAVES"]}"#);
    assert_eq!(folder.convert("c").counters["SQ_LEVEL_WAVES"], expected);
}

#[test]
fn captures_follow_each_other() {
    let folder = Folder::with_sample("a");
    Simulation::new("gfx1100", "gemm").write(&folder, "b");
    let trace = folder.convert("a b");
    let [first, second] = trace.of("dispatch")[..] else { panic!("two dispatches") };
    assert!(first.end < second.start);
    // Both ask for 40 VGPRs, which gfx1100 hands out in multiples of 24.
    let resources = [first, second].map(|slice| [slice.number("vgprs"), slice.number("lds_bytes")]);
    assert_eq!(resources, [[40, 4096], [48, 4096]]);
    assert_eq!(trace.tracks.values().filter(|track| track.parent_uuid.is_none()).count(), 2);
}
