//! The spans of one stream's waves and their markers, and its part of each dispatch's figures.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::spans::{SpanKey, SpanMaker, attribute};
use crate::Result;
use crate::analysis::{Analyzer, Executed, Grouping, Iteration, Observer, PipeEvent, Profiler, Profiles, ShaderMarker};
use crate::code::Listing;
use crate::model::{Cycles, Event, Occupant, Place, StateSpan, Wave};
use crate::proto::otlp::Span;
use crate::sink::{CaptureInfo, StreamInfo, analyzed_stream};

/// The per-stream half of [`OtlpSink`](super::OtlpSink).
pub struct OtlpStream(Analyzer<Collector>);

analyzed_stream!(impl for OtlpStream, |self| self.0);

impl OtlpStream {
    /// It may make `allowance` spans.
    pub(super) fn new(maker: SpanMaker, capture: &Arc<CaptureInfo>, stream: &StreamInfo, allowance: u64) -> Self {
        let has_markers = capture
            .dispatches
            .iter()
            .any(|dispatch| dispatch.kernel.as_ref().is_some_and(|kernel| kernel.markers.is_some()));
        let for_waves = (if has_markers { allowance.div_ceil(2) } else { allowance }).min(stream.waves);
        Self(Analyzer::new(Collector {
            profiler: Profiler::new(stream.se, Grouping::Dispatch),
            maker,
            capture: capture.clone(),
            stream: stream.clone(),
            for_waves,
            for_markers: allowance - for_waves,
            credit: 0,
            open: FxHashMap::default(),
            numbered: 0,
            spans: Vec::new(),
            left_out: 0,
        }))
    }

    /// Also gives the number of spans left out.
    pub(super) fn into_parts(self) -> (Vec<Span>, Profiles, u64) {
        let collector = self.0.into_observer();
        (collector.spans, collector.profiler.profiles, collector.left_out)
    }
}

/// A wave or a marker's region.
struct OpenSpan {
    /// Missing if it is left out.
    key: Option<SpanKey>,
    name: String,
    start: Cycles,
}

struct Collector {
    profiler: Profiler,
    maker: SpanMaker,
    capture: Arc<CaptureInfo>,
    stream: StreamInfo,
    /// How many of the stream's waves get a span, and how many more markers may.
    for_waves: u64,
    for_markers: u64,
    /// Grows with each wave, and pays for one span each time it reaches the stream's number of waves.
    credit: u64,
    /// The wave first.
    open: FxHashMap<Place, Vec<OpenSpan>>,
    numbered: u64,
    spans: Vec<Span>,
    left_out: u64,
}

impl Collector {
    fn begin(&mut self, place: Place, name: &str, start: Cycles, kept: bool) {
        self.numbered += 1;
        self.left_out += u64::from(!kept);
        let key = kept.then_some(SpanKey::InStream(self.stream.index, self.numbered));
        self.open.entry(place).or_default().push(OpenSpan {
            key,
            name: if kept { name.into() } else { String::new() },
            start,
        });
    }

    /// `outer` is the parent of a span that is not within another of this place.
    fn end(&mut self, place: Place, end: Cycles, outer: SpanKey, attributes: Vec<crate::proto::otlp::KeyValue>) {
        let Some(stack) = self.open.get_mut(&place) else { return };
        if let Some(OpenSpan { key: Some(key), name, start }) = stack.pop() {
            let parent = stack.last().and_then(|parent| parent.key).unwrap_or(outer);
            let span = self.stream.clock.moment(start)..self.stream.clock.moment(end);
            self.spans.push(self.maker.span(key, parent, &name, span, attributes));
        }
    }
}

impl Observer for Collector {
    type Wave = <Profiler as Observer>::Wave;

    fn begin_wave(&mut self, wave: &Wave) -> Self::Wave {
        self.profiler.begin_wave(wave)
    }

    fn instruction(&mut self, wave: &mut Self::Wave, executed: &Executed) {
        self.profiler.instruction(wave, executed);
    }

    fn end_iteration(&mut self, wave: &mut Self::Wave, iteration: &Iteration, end: Cycles, leaves: bool) {
        self.profiler.end_iteration(wave, iteration, end, leaves);
    }

    fn states(&mut self, wave: &mut Self::Wave, states: &[StateSpan]) {
        self.profiler.states(wave, states);
    }

    fn end_wave(&mut self, state: Self::Wave, wave: &Wave) {
        self.profiler.end_wave(state, wave);
    }

    fn pipe(&mut self, event: &PipeEvent) {
        self.profiler.pipe(event);
    }

    fn event(&mut self, event: &Event) {
        self.profiler.event(event);
    }

    fn finish(&mut self, listing: &Listing) -> Result<()> {
        self.profiler.finish(listing)
    }

    fn arrive(&mut self, occupant: &Occupant, time: Cycles) {
        self.credit += self.for_waves;
        let kept = self.for_waves > 0 && self.credit >= self.stream.waves;
        if kept {
            self.credit -= self.stream.waves;
        }
        self.begin(occupant.place, "wave", time, kept);
    }

    fn marker(&mut self, place: Place, marker: ShaderMarker, time: Cycles) {
        if let ShaderMarker::Begin(name) | ShaderMarker::Point(name) = marker {
            let parent = self.open.get(&place).and_then(|stack| stack.last()?.key);
            let kept = parent.is_some() && self.for_markers > 0;
            self.for_markers -= u64::from(kept);
            self.begin(place, name, time, kept);
        }
        if let ShaderMarker::End | ShaderMarker::Point(_) = marker {
            self.end(place, time, SpanKey::Root, vec![attribute("sqtt.kind", "marker")]);
        }
    }

    fn leave(&mut self, occupant: &Occupant, time: Cycles, complete: bool) {
        let Place { cu, simd, slot } = occupant.place;
        let place = [
            ("sqtt.se", self.stream.se),
            ("sqtt.cu", cu.into()),
            ("sqtt.simd", simd.into()),
            ("sqtt.slot", slot.into()),
        ];
        let mut attributes = vec![attribute("sqtt.kind", "wave"), attribute("sqtt.kernel", &*occupant.name())];
        attributes.extend(place.map(|(key, number)| attribute(key, u64::from(number))));
        attributes.extend((!complete).then(|| attribute("sqtt.incomplete", true)));
        let dispatch = occupant.dispatch.and_then(|index| self.capture.dispatches.get(index as usize));
        self.end(
            occupant.place,
            time,
            dispatch.map_or(SpanKey::Root, |dispatch| SpanKey::Dispatch(dispatch.number)),
            attributes,
        );
    }
}
