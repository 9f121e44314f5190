//! Counts a capture's events over time, by what it costs a timeline to draw them.
//!
//! An estimate from the survey's volumes takes no further pass. An exact count decodes the streams.

use std::ops::Range;

use rayon::prelude::*;

use super::batch::Item;
use super::histogram::Histogram;
use super::plan::Plan;
use super::stream_reader::StreamReader;
use crate::Result;
use crate::decode::Volume;
use crate::model::{CaptureInfo, Cycles, EventKind, FilterInForce};

/// A wave is a slice, two samples of the waves' curve, and perhaps a track. A traced one is all that twice.
const WAVE: u64 = 4;
/// A dispatch is a slice on two rows.
const DISPATCH: u64 = 2;
/// A sample has four counters, and some are followed by four zeros.
const COUNTER_SAMPLE: u64 = 5;
/// Each of up to 40 traced waves can have a few records that start before a window's end and have their tokens after it.
const RECORDS_UNDER_WAY: u64 = 256;

/// The kinds of event that each have a window of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layer {
    Instructions,
    /// Waves and dispatches.
    Waves,
    /// Shader data, markers, registers, hardware events, counters and queue timings.
    Others,
}

impl Layer {
    pub const ALL: [Self; 3] = [Self::Instructions, Self::Waves, Self::Others];

    /// A number of events that the capture cannot exceed, which takes no decoding to find.
    pub fn upper_bound(self, plan: &Plan) -> u64 {
        let info = &plan.info;
        match self {
            Self::Instructions => plan.streams.iter().map(|stream| stream.recording.most_records()).sum(),
            Self::Waves => {
                let waves: u64 = info.streams.iter().map(|stream| stream.waves + stream.traced_waves).sum();
                WAVE * waves + DISPATCH * info.dispatches.len() as u64
            }
            Self::Others => plan.stream_bytes() + container_events(info).count() as u64,
        }
    }
}

type ByLayer = [Histogram; Layer::ALL.len()];

pub(super) struct Census {
    /// The first stream also has what belongs to the whole capture.
    by_stream: Vec<ByLayer>,
    /// For each stream and layer, how many more events a window may have than its parts say. A count has none of these.
    errors: Vec<[u64; Layer::ALL.len()]>,
}

impl Census {
    /// How many parts each histogram may have, so that those of this many streams take little memory together.
    pub fn parts_for(streams: u64) -> u64 {
        const PARTS_IN_ALL: u64 = 1 << 18;
        (PARTS_IN_ALL / streams).clamp(Histogram::FEWEST_PARTS, Histogram::MOST_PARTS)
    }

    pub fn take(plan: &Plan, span: &Range<Cycles>, parts: u64) -> Result<Self> {
        plan.options.expect_bytes(plan.stream_bytes());
        let count = |stream| count_stream(plan, stream, std::array::from_fn(|_| Histogram::new(span, parts)));
        let streams = (0..plan.streams.len()).into_par_iter().with_max_len(1);
        let by_stream = streams.map(count).collect::<Result<Vec<_>>>()?;
        Ok(Self::of_streams_and_capture(plan, by_stream, Vec::new()))
    }

    /// There is no estimate if the survey found no volumes.
    pub fn estimate(plan: &Plan, span: &Range<Cycles>, parts: u64) -> Option<Self> {
        let estimates = (0..plan.streams.len()).map(|stream| estimate_stream(plan, stream, span, parts));
        let (by_stream, errors) = estimates.collect::<Option<(Vec<_>, Vec<_>)>>()?;
        Some(Self::of_streams_and_capture(plan, by_stream, errors))
    }

    fn of_streams_and_capture(plan: &Plan, mut by_stream: Vec<ByLayer>, errors: Vec<[u64; Layer::ALL.len()]>) -> Self {
        let [_, waves, others] = &mut by_stream[0];
        for dispatch in plan.info.shown_dispatches() {
            waves.add(dispatch.span.start.clamped_to(&plan.info.span).cycles, DISPATCH);
        }
        for time in container_events(&plan.info) {
            others.add(time, 1);
        }
        Self { by_stream, errors }
    }

    pub fn is_estimate(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn error(&self, layer: Layer) -> u64 {
        self.errors.iter().map(|errors| errors[layer as usize]).sum()
    }

    pub fn total(&self, layer: Layer) -> u64 {
        self.of_streams(layer).map(Histogram::total).sum()
    }

    /// The layer's events of all streams.
    pub fn histogram(&self, layer: Layer) -> Histogram {
        let mut all = self.by_stream[0][layer as usize].clone();
        for histogram in self.of_streams(layer).skip(1) {
            all.absorb(histogram);
        }
        all
    }

    /// How many of the layer's events each stream has.
    pub fn totals_by_stream(&self, layer: Layer) -> Vec<u64> {
        self.of_streams(layer).map(Histogram::total).collect()
    }

    /// How many of them each can have in a window of whole parts.
    pub fn most_by_stream(&self, layer: Layer, window: &Range<Cycles>) -> Vec<u64> {
        let mut most: Vec<_> = self.of_streams(layer).map(|histogram| histogram.total_in(window)).collect();
        for (events, errors) in most.iter_mut().zip(&self.errors) {
            *events += errors[layer as usize];
        }
        most
    }

    fn of_streams(&self, layer: Layer) -> impl Iterator<Item = &Histogram> {
        self.by_stream.iter().map(move |layers| &layers[layer as usize])
    }
}

/// Fills in how many waves of each stream the filters keep.
pub(super) fn count_kept_waves(plan: &mut Plan) -> Result<()> {
    if plan.info.filters.iter().all(|filter| matches!(filter, FilterInForce::Se(_))) {
        return Ok(());
    }
    plan.options.expect_bytes(plan.stream_bytes());
    let count = |stream| {
        let mut reader = StreamReader::new(plan, stream);
        reader.for_each_batch(|_| Ok(()))?;
        Ok(reader.into_summary().waves)
    };
    let counts = (0..plan.streams.len()).into_par_iter().with_max_len(1).map(count).collect::<Result<Vec<_>>>()?;
    for (stream, waves) in plan.info_mut().streams.iter_mut().zip(counts) {
        stream.kept_waves = waves;
    }
    Ok(())
}

fn count_stream(plan: &Plan, stream: usize, mut layers: ByLayer) -> Result<ByLayer> {
    let info = &plan.info.streams[stream];
    let clock = &info.clock;
    // What begins before the shown span is drawn from its start.
    let shown_from = |time: Cycles| clock.cycles(time.max(info.span.start));
    let word = shader_data_word(&plan.info);
    let [instructions, waves, others] = &mut layers;
    StreamReader::new(plan, stream).for_each_batch(|batch| {
        for item in batch.items() {
            match item {
                Item::Records { instructions: records, .. } => {
                    for record in records {
                        instructions.add(clock.cycles(record.start), 1);
                    }
                }
                Item::BeginWave(wave) => waves.add(shown_from(wave.begin), WAVE),
                Item::Event(event) => match event.kind {
                    EventKind::WaveStart(_) => waves.add(shown_from(event.time), WAVE),
                    EventKind::Counters(_) => others.add(clock.cycles(event.time), COUNTER_SAMPLE),
                    EventKind::ShaderData(_) => others.add(clock.cycles(event.time), word),
                    ref kind if kind.is_drawn_as_instant() => others.add(clock.cycles(event.time), 1),
                    EventKind::Api(_) if stream == 0 => others.add(clock.cycles(event.time), 1),
                    _ => {}
                },
                _ => {}
            }
        }
        Ok(())
    })?;
    Ok(layers)
}

/// A stream's events by its volumes, and the error of each layer.
fn estimate_stream(
    plan: &Plan,
    stream: usize,
    span: &Range<Cycles>,
    parts: u64,
) -> Option<(ByLayer, [u64; Layer::ALL.len()])> {
    let clock = &plan.info.streams[stream].clock;
    let mut layers: ByLayer = std::array::from_fn(|_| Histogram::new(span, parts));
    let mut largest = [0; Layer::ALL.len()];
    for volume in plan.streams[stream].volumes.as_ref()? {
        let middle = Cycles(volume.span.start.0.midpoint(volume.span.end.0));
        let time = clock.cycles(middle).min(span.end - Cycles(1)).max(span.start);
        for (layer, events) in events_in(volume, plan, stream).into_iter().enumerate() {
            layers[layer].add(time, events);
            largest[layer] = events.max(largest[layer]);
        }
    }
    // At each end, a window can take in a part of a volume whose middle lies outside.
    let mut errors = largest.map(|events| 2 * events);
    errors[Layer::Instructions as usize] += RECORDS_UNDER_WAY;
    Some((layers, errors))
}

/// The most events that a volume can have in each layer.
fn events_in(volume: &Volume, plan: &Plan, stream: usize) -> [u64; Layer::ALL.len()] {
    let waves = WAVE * (volume.waves + volume.traced_waves);
    let shown = &plan.info.streams[stream].span;
    if volume.span.end < shown.start || volume.span.start > shown.end {
        return [0, waves, 0];
    }
    let words = shader_data_word(&plan.info) * volume.shader_data_words;
    let mut others = volume.loads + words + COUNTER_SAMPLE * volume.counter_samples;
    if plan.streams[stream].setup.minor_events {
        others += volume.minor_events + if stream == 0 { volume.api_markers } else { 0 };
    }
    [volume.records.total() + volume.traced_waves, waves, others]
}

/// A word of shader data may be a marker as well.
fn shader_data_word(info: &CaptureInfo) -> u64 {
    1 + u64::from(info.has_markers())
}

/// The times of an RGP file's counter samples and queue timings.
fn container_events(info: &CaptureInfo) -> impl Iterator<Item = Cycles> {
    let samples = info.counters.iter().flat_map(|series| &series.samples).map(|&(moment, _)| moment);
    let timings = info.queue_events.iter().map(|event| event.span.start);
    samples.chain(timings).map(|moment| moment.clamped_to(&info.span).cycles)
}
