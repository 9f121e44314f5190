//! Gathers what the surveys and the files say of a capture into its [`CaptureInfo`].

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::align::align;
use super::options::Options;
use super::surveyed::SurveyedStream;
use super::timeline::{TimedStream, Timeline};
use super::{container_data, dispatches, host_time};
use crate::code::Program;
use crate::input::{Capture, Recording};
use crate::model::{CaptureInfo, Chip, CodeObjectInfo, Gpu, StreamInfo, Warning, printable};
use crate::{Error, Result};

/// Matches and aligns `streams`, of which there must be one or more, and gives them back beside the description.
pub(super) fn describe(
    capture: &Capture,
    mut streams: Vec<SurveyedStream>,
    program: &Program,
    options: &Options,
) -> Result<(CaptureInfo, Vec<SurveyedStream>)> {
    let chip = capture.metadata.chip.or_else(|| chip_by_code(&streams, program));
    let mut info = CaptureInfo {
        path: capture.path.clone(),
        chip,
        is_decoded_folder: capture.is_decoded_folder(),
        product: capture.metadata.product.clone(),
        gpu: gpu(capture, chip),
        filters: options.filter.in_force(),
        code_objects: code_objects(program, &streams),
        counter_names: counter_names(capture, chip, options)?,
        counter_interval: streams.iter().find_map(|stream| stream.survey.counter_interval),
        cures: options.cures,
        fingerprint: fingerprint(capture),
        code_files: program.files().count(),
        sources: capture.sources.clone(),
        ..CaptureInfo::new(&capture.name, capture.generation())
    };
    for warning in capture.warnings() {
        info.warn(Warning::Input(warning));
    }
    if let Some(name) = capture.metadata.unknown_chip.clone().filter(|_| chip.is_none()) {
        info.warn(Warning::UnknownChip { name, assumed: info.likely_chip() });
    }
    for warning in streams.iter().filter_map(SurveyedStream::warning) {
        info.warn(warning);
    }

    let launched = dispatches::match_launches(&mut streams);
    let pairings;
    (info.dispatches, pairings) =
        dispatches::describe(capture, launched, &streams, program, info.likely_chip(), &options.filter);

    let alignment = align(capture, streams, options);
    for stream in alignment.streams.iter().filter(|stream| stream.is_adrift) {
        info.warn(Warning::NotAligned { se: stream.surveyed.recording.se() });
    }
    if alignment.rests_on_first_waves {
        info.warn(Warning::AlignedByFirstWaves);
    }
    info.assumed_rate = alignment.assumed_rate;
    info.assumed_clock = alignment.assumed_rate.map(|rate| options.cures.explain(&Warning::AssumedClock(rate)));

    let timeline = Timeline::new(alignment, &info.dispatches, options);
    timeline.place_dispatches(&mut info.dispatches);
    info.span = timeline.span.clone();
    let doubt;
    (info.host_time, doubt) = host_time::recorded(capture, &info.dispatches, &pairings, &timeline);
    if let Some(doubt) = doubt {
        info.warn(Warning::HostRecordDoubted(doubt));
    }
    container_data::place(capture, &timeline, &mut info);
    for (index, stream) in timeline.streams.iter().enumerate() {
        info.streams.push(stream_info(index, stream, &timeline));
    }
    Ok((info, timeline.streams.into_iter().map(|stream| stream.surveyed).collect()))
}

/// The chip that the code of the first kernel with waves is for.
fn chip_by_code(streams: &[SurveyedStream], program: &Program) -> Option<&'static Chip> {
    let launches = streams.iter().flat_map(|stream| &stream.survey.launches);
    launches.filter(|launch| launch.waves > 0).find_map(|launch| program.chip_at(launch.dispatch.entry))
}

/// Metadata counts most, since a GPU can be partitioned.
fn gpu(capture: &Capture, chip: Option<&Chip>) -> Gpu {
    let metadata = &capture.metadata;
    let published = Gpu::as_published(chip, metadata.product.as_deref());
    Gpu {
        cus: metadata.cus.or(published.cus),
        shader_engines: metadata.shader_engines.or(published.shader_engines),
        ..published
    }
}

fn stream_info(index: usize, timed: &TimedStream, timeline: &Timeline) -> StreamInfo {
    let TimedStream { surveyed: SurveyedStream { recording, survey, .. }, clock } = timed;
    let span = clock.stream_time(timeline.span.start.cycles)..clock.stream_time(timeline.span.end.cycles);
    StreamInfo {
        index,
        path: recording.path().into(),
        bytes: recording.bytes(),
        traced_cu: survey.traced.cu,
        traced_cu_is_known: !survey.traced_is_unknown,
        traced_simd: survey.traced.simd,
        waves: survey.waves,
        kept_waves: survey.waves,
        traced_waves: survey.traced_waves,
        shader_data_words: survey.shader_data_words,
        has_instructions: survey.has_instructions,
        clock: clock.clone(),
        ..StreamInfo::new(recording.se(), span)
    }
}

/// The objects that the streams announce, by id, followed by the files that none of them announces.
fn code_objects(program: &Program, streams: &[SurveyedStream]) -> Vec<CodeObjectInfo> {
    let mut announced = BTreeMap::new();
    for load in streams.iter().flat_map(|stream| &stream.survey.loads) {
        let object = CodeObjectInfo { id: Some(load.id), base: Some(load.base), size: Some(load.size), path: None };
        announced.insert(load.id, object);
    }
    let mut others = Vec::new();
    for (_, file) in program.files() {
        let path = Some(file.path.clone());
        match file.id.and_then(|id| announced.get_mut(&id)) {
            Some(object) => object.path = path,
            None => others.push(CodeObjectInfo { id: file.id, base: file.base.map(|base| base.0), size: None, path }),
        }
    }
    announced.into_values().chain(others).collect()
}

fn counter_names(capture: &Capture, chip: Option<&Chip>, options: &Options) -> Result<Vec<String>> {
    const MOST_COUNTERS: usize = 8;
    match options.counters.len() {
        0 => Ok(capture.metadata.counter_names.clone()),
        1..=MOST_COUNTERS => options.counters.iter().map(|given| counter_name(given, chip)).collect(),
        count => Err(Error::Option(format!("{count} counters are named, but a stream holds at most {MOST_COUNTERS}"))),
    }
}

/// `given` is a name or an event id. A colon and a mask of SIMDs may follow.
fn counter_name(given: &str, chip: Option<&Chip>) -> Result<String> {
    let (event, simd_mask) = given.split_at(given.find(':').unwrap_or(given.len()));
    let Ok(id) = event.parse::<u32>() else { return Ok(printable(given)) };
    if let Some(chip) = chip
        && let Some(last) = chip.last_counter_id
        && id > last
    {
        return Err(Error::Option(format!("{} has no SQ event {id} to count; its last is {last}", chip.name)));
    }
    let simd_mask = printable(simd_mask);
    Ok(match chip.and_then(|chip| chip.counter_name(id)) {
        Some(name) => format!("{name}{simd_mask}"),
        None => format!("SQ event {id}{simd_mask}"),
    })
}

/// Time stamps tell a capture from any other. Both ends of a stream hold some.
fn fingerprint(capture: &Capture) -> [u8; 32] {
    const END_BYTES: usize = 4096;
    let mut hash = Sha256::new_with_prefix(&capture.name);
    for recording in &capture.streams {
        hash.update(recording.bytes().to_le_bytes());
        match recording {
            Recording::Raw(stream) => {
                let bytes = &stream.bytes;
                hash.update(&bytes[..bytes.len().min(END_BYTES)]);
                hash.update(&bytes[bytes.len().saturating_sub(END_BYTES)..]);
            }
            Recording::Decoded(stream) => {
                for time in stream.time_stamps() {
                    hash.update(time.to_le_bytes());
                }
            }
        }
    }
    hash.finalize().into()
}
