//! The rules that all generations share: dispatches, markers, loads, damage, stepping and the survey.

use super::decoder::Decoder;
use super::output::StepOutput;
use super::setup::Setup;
use super::stream::Stream;
use super::survey::Survey;
use super::testing::{Decoded, NEIGHBOUR, Script, TRACED_CU, UNTRACED, WAVE};
use crate::error::Error;
use crate::model::Generation::{self, *};
use crate::model::{Cycles, Dispatch, DispatchOrigin, EventKind, Place, Ticks, TracedPlace};
use crate::token::Field::*;
use crate::token::Kind;

const USERDATA_2: u64 = 0xC342;
const USERDATA_3: u64 = 0xC343;
const MAGIC: u64 = 0x434F_5200;
/// This op is a scalar instruction of the shortest length in every generation.
const SCALAR: u64 = 1;

fn dispatches(script: &mut Script) -> Vec<Dispatch> {
    let mut dispatches = Vec::new();
    for event in script.decode().events {
        if let EventKind::Dispatch(dispatch) = event.kind {
            dispatches.push(*dispatch);
        }
    }
    dispatches
}

/// Sends words through the two userdata registers in turn, as a graphics driver does.
fn api_words(script: &mut Script, time: u64, queue: u64, words: &[u64]) {
    for (&word, register) in words.iter().zip([USERDATA_2, USERDATA_3].into_iter().cycle()) {
        script.global_register(time, queue, register, word);
    }
}

fn survey(script: &mut Script) -> Survey {
    Survey::of(&script.stream(), TRACED_CU).unwrap()
}

#[test]
fn a_dispatch_takes_the_registers_of_its_own_queue() {
    for generation in Generation::ALL {
        let mut script = Script::new(generation);
        for (offset, value) in [(7, 0x20_0040), (8, 2), (9, 3), (0x12, 0xAA), (0x13, 0xBB), (0x40, 9)] {
            script.compute_register(0, 6, offset, value).compute_register(0, 2, offset, 1);
        }
        // The address is cut to 48 bits, and a queue switch launches nothing.
        script.initiator(4, 6, 0x4C24).dispatch(8, 6, 0xAB_7F12_3456_7800);
        let [dispatch] = &dispatches(&mut script)[..] else { panic!("one dispatch") };
        assert_eq!((dispatch.queue, dispatch.entry.gpu), (6, 0x7F12_3456_7800));
        assert_eq!((dispatch.workgroup_size, dispatch.workgroups), ([64, 2, 3], None));
        assert_eq!(dispatch.origin, DispatchOrigin::Registers { initiator: 1, rsrc1: 0xAA, rsrc2: 0xBB, rsrc3: None });
    }
}

#[test]
fn a_wave_belongs_to_the_latest_dispatch_of_its_queue() {
    for generation in Generation::ALL {
        let mut script = Script::new(generation);
        script.dispatch(0, 5, 0x1000).dispatch(0, 5, 0x2000).dispatch(0, 1, 0x3000);
        for (place, engine, pipe) in [(WAVE, 1, 1), (NEIGHBOUR, 0, 1), (UNTRACED, 1, 0)] {
            script.placed(4, Kind::WaveStart, place, &[(Me, engine), (Pipe, pipe)]);
        }
        let decoded = script.decode();
        let found = Vec::from_iter(decoded.occupants().iter().map(|wave| (wave.dispatch, wave.entry.gpu)));
        assert_eq!(found, [(Some(1), 0x2000), (Some(2), 0x3000), (None, 0)]);
        assert_eq!(decoded.waves.len(), 2);
    }
}

#[test]
fn the_grid_comes_from_the_driver_for_one_dispatch_or_from_registers_that_count_workgroups() {
    let mut script = Script::new(Gfx11);
    script.global_register(0, 0, 0x2E01, 4).global_register(0, 0, 0x2E03, 6).initiator(0, 0, 1).initiator(0, 0, 1);
    script.compute_register(0, 0, 1, 7).compute_register(0, 0, 2, 8).initiator(0, 0, 1);
    script.compute_register(0, 0, 3, 9).initiator(0, 0, 1).initiator(0, 0, 0x21);
    api_words(&mut script, 0, 0, &[0x8000_0300, 0, 0, 256, 2, 1]);
    api_words(&mut script, 0, 0, &[0x506]);
    let found = Vec::from_iter(dispatches(script.initiator(0, 0, 1)).iter().map(|dispatch| dispatch.workgroups));
    assert_eq!(found, [Some([4, 1, 6]), None, None, Some([7, 8, 9]), None, Some([256, 2, 1])]);
}

#[test]
fn the_set_up_is_the_burst_of_writes_just_before_a_dispatch() {
    let mut script = Script::new(Gfx12);
    for time in [10, 523, 1035] {
        script.compute_register(time, 0, 0x40, 0);
    }
    script.initiator(1547, 0, 1).initiator(1547, 0, 1).compute_register(1600, 0, 0x40, 0).initiator(2113, 0, 1);
    assert_eq!(Vec::from_iter(dispatches(&mut script).iter().map(|dispatch| dispatch.set_up.0)), [523, 1547, 2113]);
}

#[test]
fn a_register_is_named_as_in_its_generation() {
    for (generation, name) in [(Gfx9, "COMPUTE_PGM_RSRC3"), (Gfx11, "COMPUTE_0x2d")] {
        let decoded = Script::new(generation).compute_register(4, 7, 0x2D, 9).decode();
        assert_eq!(decoded.events("register"), [format!("4 register 7 {name} 9")]);
    }
}

#[test]
fn addresses_follow_loads_and_unloads() {
    for generation in Generation::ALL {
        let mut script = Script::new(generation);
        script.load(0, 3, 0x7F_0000_0000, false).load(0, 3, 0x5000, false).dispatch(4, 0, 0x7F_0000_0100);
        script.rocm_words(8, &[4, 13, 4, 13]).dispatch(12, 0, 0x7F_0000_0100);
        assert_eq!(
            script.decode().events("load unload dispatch marker"),
            [
                "0 load 3 0x7f00000000",
                "4 dispatch 0 0x100 in code object 3",
                "8 unload 3",
                "12 dispatch 0 0x7f00000100"
            ]
        );
    }
}

#[test]
fn an_early_load_resolves_addresses_that_come_before_its_marker() {
    let mut script = Script::new(Gfx9);
    script.load(0, 1, 0x1000, false).dispatch(0, 0, 0x1100).dispatch(0, 0, 0x7200).dispatch(0, 0, 0x9200);
    let stream = script.start(4, UNTRACED).load(8, 7, 0x7000, false).load(8, 9, 0x9000, true).stream();
    let survey = Survey::of(&stream, TRACED_CU).unwrap();
    assert_eq!(Vec::from_iter(survey.loads.iter().map(|load| load.id)), [1, 7, 9]);
    assert_eq!(Vec::from_iter(survey.launches.iter().map(|launch| launch.dispatch.entry.object)), [1, 0, 9]);
    let decoded = Decoded::of(&stream, &Setup { early_loads: survey.early_loads(), ..Setup::whole(TRACED_CU) });
    assert_eq!(decoded.events("start"), ["4 start 4.1.5 0x200 in code object 9"]);
}

#[test]
fn each_queue_collects_its_own_marker_and_a_loss_drops_it() {
    let mut script = Script::new(Gfx11);
    script.global_register(0, 0, USERDATA_2, 3).global_register(1, 5, USERDATA_2, 0x506);
    script.global_register(2, 0, USERDATA_3, 1);
    script.global_register(3, 0, USERDATA_2, 3).loss(4).global_register(5, 0, USERDATA_3, 1);
    assert_eq!(script.decode().events("marker"), ["1 marker 5 vkCmdDispatch", "2 marker 0 barrier"]);
}

#[test]
fn after_rocms_magic_word_there_are_no_api_markers() {
    assert!(Script::new(Gfx9).rocm_words(0, &[MAGIC, 0x506]).decode().events("marker").is_empty());
}

#[test]
fn only_gfx9_has_realtime_samples_in_userdata() {
    let samples = |generation| {
        let mut script = Script::new(generation);
        for (time, word) in [(0, 5), (4, 10), (8, 0), (12, 11)] {
            script.global_register(time, 0, USERDATA_3, word);
        }
        script.decode().events("realtime")
    };
    assert_eq!(samples(Gfx9), ["12 realtime 11"]);
    assert!(samples(Gfx12).is_empty());
}

#[test]
fn minor_events_can_be_left_out() {
    let mut script = Script::new(Gfx11);
    api_words(&mut script, 0, 0, &[0x506]);
    let stream = script.at(0, Kind::Event, &[]).at(0, Kind::Misc, &[(Spm, 1)]).dispatch(0, 0, 0x1000).stream();
    assert_eq!(Decoded::of(&stream, &Setup { minor_events: false, ..Setup::whole(0) }).events.len(), 1);
}

#[test]
fn an_end_without_a_start_is_a_wave_from_before_the_trace() {
    for generation in Generation::ALL {
        let decoded = Script::new(generation).end(400, UNTRACED).decode();
        assert_eq!(decoded.events("start end damage"), ["0 start 4.1.5 0x0", "400 end 4.1.5 0x0"]);
    }
}

#[test]
fn ends_without_starts_are_damage_unless_the_trace_shows_that_it_began_amid_work() {
    let elsewhere = |slot| Place { slot, ..UNTRACED };
    for generation in Generation::ALL {
        let damage = |early_ends: u8, late_ends: u8| {
            let mut script = Script::new(generation);
            for slot in 0..early_ends {
                script.end(4, elsewhere(slot));
            }
            script.start(8, UNTRACED);
            for slot in early_ends..early_ends + late_ends {
                script.end(12, elsewhere(slot));
            }
            script.end(16, UNTRACED).decode().events("damage").len()
        };
        assert_eq!([damage(0, 1), damage(0, 2), damage(0, 3), damage(1, 1)], [1, 2, 0, 0], "{generation:?}");
    }
}

#[test]
fn damage_beyond_the_limit_is_counted_at_the_end() {
    for (losses, at_end) in [(100, None), (103, Some("8 damage More { count: 3 }"))] {
        let mut script = Script::new(Gfx9);
        for _ in 0..losses {
            script.loss(0);
        }
        let stream = Stream { cut_off: true, ..script.start(4, WAVE).start(8, UNTRACED).stream() };
        let decoded = Decoded::of(&stream, &Setup::whole(TRACED_CU));
        let mut expected = vec!["0 damage TokensLost"; 100];
        expected.extend(at_end);
        expected.extend(["8 damage FileCutOff", "8 damage CutShort { waves: 2 }"]);
        assert_eq!(decoded.events("damage"), expected);
        assert_eq!(decoded.events[1].offset, 10);
        assert_eq!(decoded.events.last().unwrap().offset, stream.bytes.len() as u64);
    }
}

#[test]
fn a_long_wave_comes_in_parts_with_nothing_lost() {
    // Parts are cut between steps of the scan, so their sizes differ by generation. On gfx9 the first step is nine scans
    // of 3,968 bytes. They hold 4,462 of these records, of which 512 are held back.
    for (generation, jump, cycles, first_parts) in [(Gfx9, 7, 4, [3950, 4461]), (Gfx12, 5, 1, [9100, 9620])] {
        let mut script = Script::new(generation);
        script.dispatch(0, 0, 0x1000).start(0, WAVE);
        // Each jump is answered nearly as late as it can be, so one is open wherever a part ends.
        let jumps = (0..29_000).step_by(500);
        for index in 0..30_000 {
            script.issue(8 * index, WAVE, if index % 500 == 0 && index < 29_000 { jump } else { SCALAR });
            if index % 500 == 499 && index < 29_000 {
                script.new_pc(8 * index, WAVE, 4 * index);
            }
        }
        let wave = script.decode().waves.remove(0);
        assert_eq!(wave.parts[..2], first_parts);
        assert!(wave.parts.len() > 3 && wave.parts.iter().all(|&records| records < 12_000), "{:?}", wave.parts);
        let records = wave.whole.instructions.iter().map(|record| (record.start.0, record.duration.0));
        assert!(records.eq((0..30_000).map(|index| (8 * index, cycles))));
        assert_eq!(wave.anchors()[0], (0, 0x1000));
        assert_eq!(wave.anchors()[1..], Vec::from_iter(jumps.map(|index| (index + 1, 4 * (index + 499)))));
        assert_eq!(wave.states(), ["exec 239992"]);
    }
}

#[test]
fn a_sleeping_wave_hands_on_what_can_no_longer_change() {
    for (generation, open_records, handed_on) in [(Gfx9, 0, 3), (Gfx9, 2, 3), (Gfx12, 0, 4)] {
        let mut script = Script::new(generation);
        script.start(0, WAVE);
        for index in 0..5 {
            script.issue(8 * index, WAVE, SCALAR);
        }
        for _ in 0..open_records {
            script.code(100, WAVE, 2);
        }
        // Zeros are padding. There are enough for two sweeps, of which the first only notes the wave's length.
        let mut stream = script.stream();
        stream.bytes = [&stream.bytes[..], &vec![0; 10 << 20]].concat().into();
        let wave = Decoded::of(&stream, &Setup::whole(TRACED_CU)).waves.remove(0);
        assert_eq!(wave.parts, [handed_on, 5 + open_records - handed_on]);
    }
}

#[test]
fn a_step_reads_a_bounded_part_and_none_follows_the_last() {
    for generation in [Gfx9, Gfx12] {
        let mut stream = Script::new(generation).stream();
        stream.bytes = [&stream.bytes[..], &[0; 100 << 10]].concat().into();
        let mut decoder = Decoder::new(&stream, &Setup::whole(TRACED_CU));
        let mut offsets = Vec::new();
        while decoder.step(&mut StepOutput::default()) {
            offsets.push(decoder.offset());
        }
        assert!((32 << 10..40 << 10).contains(&offsets[0]));
        assert_eq!(offsets.last(), Some(&stream.bytes.len()));
    }
}

#[test]
fn waves_are_decoded_only_in_the_bytes_of_the_chosen_dispatch() {
    for generation in Generation::ALL {
        let mut script = Script::new(generation);
        for (time, entry) in [(0, 0x1000), (100_000, 0x2000), (200_000, 0x3000)] {
            script.dispatch(time, 0, entry).start(time, WAVE);
            for index in 0..4000 {
                script.issue(time + 8 * index, WAVE, SCALAR);
            }
            script.end(time + 40_000, WAVE);
        }
        let stream = script.stream();
        let decoded_bytes = Survey::of(&stream, TRACED_CU).unwrap().launches[1].bytes.clone();
        let decoded = Decoded::of(&stream, &Setup { decoded_bytes, ..Setup::whole(TRACED_CU) });
        assert_eq!(decoded.waves[0].life(), (100_000, 140_000, true));
        assert_eq!(decoded.waves[0].wave.occupant.dispatch, Some(1));
        assert_eq!(decoded.events("end"), ["40000 end 1.0.2 0x1000", "140000 end 1.0.2 0x2000"]);
        assert!(decoded.events("damage").is_empty());
    }
}

#[test]
fn the_survey_counts_each_dispatchs_waves() {
    for generation in Generation::ALL {
        let mut script = Script::new(generation);
        script.dispatch(40, 0, 0x1000).start(100, WAVE).start(104, UNTRACED).issue(120, WAVE, SCALAR).end(200, WAVE);
        script.dispatch(240, 0, 0x2000).start(260, NEIGHBOUR).end(300, UNTRACED).end(320, NEIGHBOUR);
        let survey = survey(script.dispatch(400, 0, 0x3000).at(500, Kind::Misc, &[]));
        let launches = survey.launches.iter().map(|l| (l.time.0, l.waves, l.traced_waves, l.busy.clone()));
        assert_eq!(
            Vec::from_iter(launches),
            [
                (40, 2, 1, Some(Cycles(100)..Cycles(300))),
                (240, 1, 1, Some(Cycles(260)..Cycles(320))),
                (400, 0, 0, None)
            ]
        );
        assert_eq!((survey.waves, survey.traced_waves, survey.has_instructions), (3, 2, true));
        assert_eq!((survey.busy, survey.end), (Some(Cycles(100)..Cycles(320)), Cycles(500)));
        assert_eq!(Vec::from_iter(survey.cus), [TRACED_CU, UNTRACED.cu]);
        assert_eq!(survey.traced, TracedPlace { cu: TRACED_CU, simd: (generation != Gfx9).then_some(0) });
    }
}

#[test]
fn a_launchs_bytes_reach_from_a_quiet_dispatch_to_its_last_end() {
    // After 8 bytes of header, an initiator takes 6, a start 4 and an end 2.
    let mut script = Script::new(Gfx9);
    script.initiator(0, 0, 1).start(0, WAVE).initiator(0, 0, 1).start(0, NEIGHBOUR).end(0, WAVE).end(0, NEIGHBOUR);
    script.initiator(0, 0, 1).initiator(0, 0, 1).start(4, WAVE).at(100, Kind::Misc, &[]);
    let survey = survey(&mut script);
    let bytes = Vec::from_iter(survey.launches.iter().map(|launch| launch.bytes.clone()));
    assert_eq!(bytes, [8..29, 8..31, 32..33, 38..usize::MAX]);
    // The last wave is still running.
    assert_eq!(survey.launches[3].busy, Some(Cycles(4)..Cycles(100)));
    assert_eq!(survey.busy, Some(Cycles(0)..Cycles(100)));
}

#[test]
fn instructions_need_both_a_traced_wave_and_a_token() {
    assert!(!survey(Script::new(Gfx12).start(0, WAVE)).has_instructions);
    assert!(!survey(Script::new(Gfx12).start(0, UNTRACED).inst(1, WAVE, SCALAR)).has_instructions);
}

#[test]
fn the_survey_has_the_streams_settings_and_samples() {
    let mut script = Script::with_header(Gfx12, &[(NoBarrierWait, 1)]);
    script.then(Kind::Header, &[(Version, 4)]).rocm_words(0, &[MAGIC, 0x19_006, 0x40_106]);
    let found = survey(script.at(9, Kind::Stamp, &[(Realtime, 1), (Value, 70)]));
    assert_eq!((found.realtime_hertz, found.counter_interval), (Some(25_000), Some(Cycles(64))));
    assert_eq!(found.samples, [(Cycles(9), Ticks(70))]);
    assert!(found.silent_barrier_waits);
    assert!(!survey(&mut Script::new(Gfx12)).silent_barrier_waits);
}

#[test]
fn a_survey_of_many_steps_has_every_sample_and_launch() {
    const LAUNCHES: u64 = 20;
    const PERIOD: u64 = 200_000;
    let mut script = Script::new(Gfx12);
    for number in 1..=LAUNCHES {
        let start = PERIOD * number;
        script.at(start, Kind::Stamp, &[(Realtime, 1), (Value, number)]).dispatch(start, 0, 0x1000).start(start, WAVE);
        for index in 0..8000 {
            script.issue(start + 8 * index, WAVE, SCALAR);
        }
        script.end(start + PERIOD / 2, WAVE);
    }
    let stream = script.stream();
    assert!(stream.bytes.len() > 3 << 17);
    let samples = Vec::from_iter((1..=LAUNCHES).map(|number| (Cycles(PERIOD * number), Ticks(number))));
    for with_volumes in [false, true] {
        let found = Survey::of_cancellable(&stream, TRACED_CU, with_volumes, || false).unwrap();
        assert_eq!(found.samples, samples);
        assert_eq!(Vec::from_iter(found.launches.iter().map(|launch| launch.waves)), [1; LAUNCHES as usize]);
    }
}

#[test]
fn a_survey_can_be_cancelled() {
    let cancelled = Survey::of_cancellable(&Script::new(Gfx9).stream(), TRACED_CU, false, || true);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
}

#[test]
fn the_survey_counts_a_wave_as_traced_by_the_header_before_it() {
    let elsewhere = Place { cu: 2, simd: 3, slot: 0 };
    let script = || {
        let mut script = Script::new(Gfx11);
        script.start(1, WAVE).start(2, NEIGHBOUR).start(3, elsewhere);
        script.then(Kind::Header, &[(Version, 3), (Cu, 2), (Simd, 3)]).start(4, WAVE).start(5, elsewhere);
        script
    };
    assert_eq!((script().decode().waves.len(), survey(&mut script()).traced_waves), (3, 3));
}

#[test]
fn the_volumes_of_gfx9_count_its_records_and_the_counter_samples_among_them() {
    const ISSUE: u64 = 2;
    const VALU: u64 = 5;
    let mut script = Script::new(Gfx9);
    script.start(0, WAVE);
    for number in 1..=6000 {
        script.code(8 * number, WAVE, ISSUE).inst(8 * number + 4, WAVE, VALU);
        if number % 1000 == 500 {
            script.then(Kind::Perf, &[(Count0, 1)]);
        }
    }
    let volumes = Survey::of_cancellable(&script.stream(), TRACED_CU, true, || false).unwrap().volumes.unwrap();
    let records: u64 = volumes.iter().map(|volume| volume.records.by_shard[usize::from(WAVE.simd)]).sum();
    assert_eq!((records, volumes.iter().map(|volume| volume.counter_samples).sum()), (6000, 6));
}
