//! Counts a capture's events over time, by what it costs a timeline to draw them.

use std::ops::Range;

use rayon::prelude::*;

use super::batch::Item;
use super::histogram::Histogram;
use super::plan::Plan;
use super::stream_reader::StreamReader;
use crate::Result;
use crate::model::{CaptureInfo, Cycles, EventKind, FilterInForce};

/// A wave is a slice, two samples of the waves' curve, and perhaps a track. A traced one is all that twice.
const WAVE: u64 = 4;
/// A dispatch is a slice on two rows.
const DISPATCH: u64 = 2;
/// A sample has four counters, and some are followed by four zeros.
const COUNTER_SAMPLE: u64 = 5;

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
        let mut by_stream = streams.map(count).collect::<Result<Vec<_>>>()?;

        let [_, waves, others] = &mut by_stream[0];
        for dispatch in plan.info.shown_dispatches() {
            waves.add(dispatch.span.start.clamped_to(&plan.info.span).cycles, DISPATCH);
        }
        for time in container_events(&plan.info) {
            others.add(time, 1);
        }
        Ok(Self { by_stream })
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

    /// How many of the layer's events each stream has in a window of whole parts.
    pub fn by_stream(&self, layer: Layer, window: &Range<Cycles>) -> Vec<u64> {
        self.of_streams(layer).map(|histogram| histogram.total_in(window)).collect()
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
    // A word of shader data may be a marker as well.
    let word = 1 + u64::from(plan.info.has_markers());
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

/// The times of an RGP file's counter samples and queue timings.
fn container_events(info: &CaptureInfo) -> impl Iterator<Item = Cycles> {
    let samples = info.counters.iter().flat_map(|series| &series.samples).map(|&(moment, _)| moment);
    let timings = info.queue_events.iter().map(|event| event.span.start);
    samples.chain(timings).map(|moment| moment.clamped_to(&info.span).cycles)
}
