//! One budget over all kinds of event, and over all captures.

use crate::support::emit::{Script, place};
use crate::support::trace::Trace;
use crate::support::{Folder, generation};

const WAVE_CYCLES: u64 = 4000;
const PLACES: u8 = 4;

/// Rounds of untraced waves, each of which sends `words` words.
pub fn rounds_of_waves(rounds: u64, words: u64) -> Vec<u8> {
    let mut script = Script::new(generation("gfx942"));
    script.dispatch(100, 0, 0x1000);
    for (round, simd) in (1..=rounds).flat_map(|round| (0..PLACES).map(move |simd| (round, simd))) {
        let (start, place) = (2 * WAVE_CYCLES * round, place(5, simd, 0));
        script.wave_start(start, place, &[]);
        (1..=words).for_each(|word| script.shader_data(start + 4 * word, place, word));
        script.wave_end(start + WAVE_CYCLES, place);
    }
    script.assemble(0)
}

pub fn events(trace: &Trace) -> usize {
    trace.slices.len() + trace.counters.values().map(Vec::len).sum::<usize>() + trace.tracks.len()
}

/// The area under a curve.
fn integral(samples: &[(u64, f64)]) -> f64 {
    samples.windows(2).map(|pair| (pair[1].0 - pair[0].0) as f64 * pair[0].1).sum()
}

#[test]
fn waves_beyond_the_budget_become_a_curve_of_the_same_area() {
    let folder = Folder::new();
    folder.write("a.att", rounds_of_waves(1000, 0));
    let ran =
        folder.run("a.att -o - --max-events 2000").expect(0, &["of 4,000 waves are left out", "--max-events all"]);
    let trace = Trace::parse(&ran.bytes);
    assert!((1000..=2000).contains(&events(&trace)), "{}", events(&trace));

    let [before, after] = trace.of("damage")[..] else { panic!("two sides are left out") };
    let waves = trace.of("wave");
    assert!(waves.iter().all(|wave| (before.end..after.start).contains(&wave.start) && wave.length() == WAVE_CYCLES));
    assert_eq!(waves.len() as u64 + before.number("waves"), 4000);
    let area = integral(&trace.counters["SE 0"]);
    assert!((area - (4000 * WAVE_CYCLES) as f64).abs() < 1.0, "{area}");
    assert_eq!(folder.convert("a.att --max-events all").of("wave").len(), 4000);
}

#[test]
fn dispatches_are_left_out_only_if_they_are_many() {
    let drawn = |dispatches: u64| {
        let mut script = Script::new(generation("gfx942"));
        for round in 0..2000 {
            if round % (2000 / dispatches) == 0 {
                script.dispatch(100 * round + 4, 0, 0x1000);
            }
            script.wave_start(100 * round + 20, place(5, 0, 0), &[]);
            script.wave_end(100 * round + 60, place(5, 0, 0));
        }
        Folder::new().write("a.att", script.assemble(0)).convert("a.att --max-events 3000").of("dispatch").len()
    };
    assert_eq!(drawn(20), 20);
    assert!((1..500).contains(&drawn(2000)));
}

#[test]
fn shader_data_beyond_the_budget_is_counted_and_costs_no_wave() {
    let folder = Folder::new();
    folder.write("a.att", rounds_of_waves(10, 500));
    let trace = Trace::parse(&folder.run("a.att -o - --max-events 3000").expect(0, &["events are left out"]).bytes);
    assert!((2000..=3000).contains(&events(&trace)), "{}", events(&trace));
    assert_eq!(trace.of("wave").len(), 40);

    let whole = folder.convert("a.att");
    let instants = |trace: &Trace| trace.of("shader_data").len() + trace.of("register").len();
    let counted: f64 = trace.counters["Events left out"].iter().map(|&(_, count)| count).sum();
    assert_eq!(instants(&trace) + counted as usize, instants(&whole));
}

#[test]
fn shader_data_is_counted_by_check_and_info() {
    let folder = Folder::new();
    folder.write("a.att", rounds_of_waves(10, 500));
    assert_eq!(folder.run("check --json a.att").ok().json()["shader_data_words"], 20_000);
    assert_eq!(folder.run("info --json a.att").ok().json()["captures"][0]["streams"][0]["shader_data_words"], 20_000);
    for command in ["check a.att", "info a.att"] {
        assert!(folder.run(command).ok().out.contains("20,000 words of shader data"));
    }
}

#[test]
fn the_budget_holds_for_all_rows_and_captures_on_any_threads() {
    let folder = Folder::new();
    (0..5).for_each(|copy| folder.add_sample(&format!("c/{copy}")));
    for (budget, options) in [(3000, ""), (20_000, ""), (20_000, "--states"), (60_000, "--clock real")] {
        let convert = |threads| folder.run(&format!("c -o - --max-events {budget} {options} -j{threads}")).ok().bytes;
        let trace = Trace::parse(&convert(1));
        assert!((budget / 2..=budget * 11 / 10).contains(&events(&trace)), "{} of {budget}", events(&trace));
        assert!(trace.of("instruction").iter().all(|slice| slice.parent.is_some()));
        assert!(convert(1) == convert(3));
    }
}

#[test]
fn a_number_of_instructions_is_honoured_alone_and_bounds_them_beside_a_budget() {
    let folder = Folder::new();
    let shown = |options: &str| folder.convert(&format!("SAMPLE {options}")).of("instruction").len();
    assert!((4000..=5000).contains(&shown("--max-instructions 5000")));
    assert!(shown("--max-instructions 5000 --max-events 3000") < 3000);
    assert!((400..=500).contains(&shown("--max-instructions 500 --max-events 100000")));
}

#[cfg(unix)]
#[test]
fn streams_that_wait_for_their_turn_hold_no_file_open() {
    let folder = Folder::new();
    let stream = rounds_of_waves(30, 500);
    for se in 0..24 {
        folder.write(&format!("c/1_1_shader_engine_{se}_1.att"), &stream);
    }
    let within = |files: u32, arguments: &str| {
        let script = format!("ulimit -n {files}; exec \"$0\" {arguments}");
        let mut command = assert_cmd::Command::new("sh");
        command.current_dir(folder.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_sqtt2perfetto")]);
        crate::support::Ran::of(&mut command)
    };
    within(16, "c -o /dev/null -j2 --compression 0 --max-events all").ok();
    within(16, "dump c -j2").ok();
    within(4, "dump c -j2").expect(1, &["ulimit -n"]);
}
