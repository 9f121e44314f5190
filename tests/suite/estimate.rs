//! Windows that are placed by the survey's estimate. Their judge is a count of what they hold.

use std::sync::Arc;

use sqtt2perfetto::{
    Capture, CaptureReader, EventKind, Generation, InputOptions, Item, MaxEvents, Needs, Options, Progress,
};

use crate::budget::rounds_of_waves;
use crate::support::emit::{Script, TRACED_CU, place};
use crate::support::simulate::Simulation;

/// What the windows hold, and in how many passes beyond the survey they were placed.
#[derive(Debug, Default)]
struct Held {
    records: u64,
    words: u64,
    passes: u64,
}

fn held(capture: &Capture, max_instructions: Option<u64>, max_events: MaxEvents) -> Held {
    let progress = Arc::new(Progress::default());
    let mut options = Options::default();
    options.progress = Some(progress.clone());
    let mut needs = Needs::default();
    needs.max_instructions = max_instructions;
    needs.max_events = max_events;
    let mut stream = CaptureReader::new(capture, &options, needs).unwrap().stream(0).unwrap();
    let info = stream.info().clone();

    let mut held = Held { passes: progress.bytes().0 / info.bytes, ..Held::default() };
    while let Some(batch) = stream.next_batch().unwrap() {
        for (_, records) in batch.instructions() {
            held.records += records.iter().filter(|record| info.detail.contains(&record.start)).count() as u64;
        }
        for item in batch.items() {
            if let Item::Event(event) = item
                && matches!(event.kind, EventKind::ShaderData(_))
            {
                held.words += u64::from(info.event_window.contains(&event.time));
            }
        }
    }
    held
}

fn gemm_of_about(records: u64, chip: &'static str) -> Capture {
    const SAMPLE_TRIPS: u64 = 100;
    let gemm = |trips| Simulation { trips: trips as u32, ..Simulation::new(chip, "gemm") }.capture();
    gemm(SAMPLE_TRIPS * records / held(&gemm(SAMPLE_TRIPS), None, MaxEvents::All).records)
}

#[test]
fn a_large_budget_of_instructions_is_kept_without_a_second_decode() {
    const BUDGET: u64 = 700_000;
    // These three count their records in different ways.
    for chip in ["gfx942", "gfx1200", "gfx1250"] {
        let capture = gemm_of_about(BUDGET * 5 / 4, chip);
        let within = |budget| held(&capture, Some(budget), MaxEvents::All);
        let all = within(u64::MAX).records;
        assert!(all > BUDGET, "{chip}: {all}");

        let cut = within(BUDGET);
        assert!(cut.passes == 0 && (BUDGET * 9 / 10..=BUDGET).contains(&cut.records), "{chip}: {cut:?}");
        // An estimate is too rough for a small budget, and must not cut what only just fits.
        let small = within(20_000);
        assert!(small.passes > 0 && (19_000..=20_000).contains(&small.records), "{chip}: {small:?}");
        assert_eq!(within(all).records, all, "{chip}");
        assert!(within(all - 1).records < all, "{chip}");
    }
}

#[test]
fn so_is_a_large_budget_of_other_events() {
    let capture = Capture::from_bytes("words", rounds_of_waves(200, 500), &InputOptions::default()).unwrap();
    let cut = held(&capture, None, MaxEvents::BesideInstructions(330_000));
    // The curves take a tenth of the budget.
    assert!(cut.passes == 0 && (270_000..=297_000).contains(&cut.words), "{cut:?}");
}

#[test]
fn events_that_are_trimmed_away_take_nothing_of_the_budget() {
    let mut script = Script::new(Generation::Gfx9);
    let slot = place(5, 0, 0);
    let dispatch = 2_000_000;
    for word in 1..400_000 {
        script.shader_data(4 * word, slot, word);
    }
    script.dispatch(dispatch, 0, 0x1000);
    script.wave_start(dispatch + 100, slot, &[]);
    for word in 1..=1000 {
        script.shader_data(dispatch + 100 + 400 * word, slot, word);
    }
    script.wave_end(2 * dispatch, slot);
    let capture = Capture::from_bytes("lead-in", script.assemble(0), &InputOptions::default()).unwrap();
    let mut needs = Needs::default();
    needs.max_events = MaxEvents::BesideInstructions(330_000);
    assert_eq!(CaptureReader::new(&capture, &Options::default(), needs).unwrap().info().event_window, None);
}

#[test]
fn a_stream_in_which_many_issues_leave_no_record_is_counted() {
    const VECTOR_AND_MESSAGE: [u64; 3] = [5, 5, 15];
    const ROUNDS: u64 = 150_000;
    let mut script = Script::new(Generation::Gfx9);
    let slot = place(TRACED_CU, 0, 0);
    script.dispatch(100, 0, 0x1000);
    script.wave_start(200, slot, &[]);
    for (number, op) in (1..=3 * ROUNDS).zip(VECTOR_AND_MESSAGE.into_iter().cycle()) {
        script.issue(200 + 8 * number, slot, [op, 0]);
    }
    script.wave_end(300 + 24 * ROUNDS, slot);
    let capture = Capture::from_bytes("messages", script.assemble(0), &InputOptions::default()).unwrap();
    // The last message is the wave's end.
    let records = 2 * ROUNDS + 1;
    assert_eq!(held(&capture, Some(records), MaxEvents::All).records, records);
}
