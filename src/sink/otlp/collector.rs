//! The spans of one stream's waves and their markers.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::attributes::Attributes;
use super::spans::{SpanKey, SpanMaker};
use crate::analysis::{Observer, PipeDetail, ShaderMarker};
use crate::proto::otlp::Span;
use crate::{CaptureInfo, Cycles, Occupant, Place, StreamInfo, Wave};

/// What one or more streams add to a capture's spans.
#[derive(Default)]
pub(super) struct Collected {
    pub spans: Vec<Span>,
    pub spans_left_out: u64,
}

impl Collected {
    pub fn add(&mut self, other: Self) {
        self.spans.extend(other.spans);
        self.spans_left_out += other.spans_left_out;
    }
}

/// The observer that makes a stream's spans.
pub struct Collector {
    maker: SpanMaker,
    capture: Arc<CaptureInfo>,
    stream: StreamInfo,
    waves: EvenSample,
    /// How many more markers may get a span.
    markers_allowed: u64,
    /// For each place, its wave and then the regions that are open in it.
    open: FxHashMap<Place, Vec<OpenSpan>>,
    /// How many spans have begun, those that are left out included.
    spans_begun: u64,
    spans: Vec<Span>,
    spans_left_out: u64,
}

enum OpenSpan {
    Kept { key: SpanKey, name: String, start: Cycles },
    LeftOut,
}

/// Picks `wanted` of `total` things as they come, evenly spaced.
struct EvenSample {
    wanted: u64,
    total: u64,
    /// This grows by `wanted` with each thing, and pays for a pick whenever it reaches `total`.
    credit: u64,
}

impl EvenSample {
    fn picks_next(&mut self) -> bool {
        self.credit += self.wanted;
        if self.wanted == 0 || self.credit < self.total {
            return false;
        }
        self.credit -= self.total;
        true
    }
}

impl Collector {
    /// It may make `allowance` spans. If any kernel has markers, half of those are set aside for them.
    pub(super) fn new(maker: SpanMaker, capture: &Arc<CaptureInfo>, stream: &StreamInfo, allowance: u64) -> Self {
        let waves_allowed = if capture.has_markers() { allowance.div_ceil(2) } else { allowance };
        let waves_kept = waves_allowed.min(stream.kept_waves);
        Self {
            maker,
            capture: capture.clone(),
            stream: stream.clone(),
            waves: EvenSample { wanted: waves_kept, total: stream.kept_waves, credit: 0 },
            markers_allowed: allowance - waves_kept,
            open: FxHashMap::default(),
            spans_begun: 0,
            spans: Vec::new(),
            spans_left_out: 0,
        }
    }

    pub(super) fn into_collected(self) -> Collected {
        Collected { spans: self.spans, spans_left_out: self.spans_left_out }
    }

    fn begin_span(&mut self, place: Place, name: &str, start: Cycles, is_kept: bool) {
        self.spans_begun += 1;
        let span = if is_kept {
            let key = SpanKey::InStream { stream: self.stream.index, number: self.spans_begun };
            OpenSpan::Kept { key, name: name.into(), start }
        } else {
            self.spans_left_out += 1;
            OpenSpan::LeftOut
        };
        self.open.entry(place).or_default().push(span);
    }

    /// Ends the place's innermost span. Its parent is `outer` if it is not within another of this place.
    fn end_span(&mut self, place: Place, end: Cycles, outer: SpanKey, attributes: Attributes) {
        let Some(OpenSpan::Kept { key, name, start }) = self.open.get_mut(&place).and_then(Vec::pop) else { return };
        let parent = self.innermost_kept(place).unwrap_or(outer);
        let time = self.stream.clock.moment(start)..self.stream.clock.moment(end);
        self.spans.push(self.maker.span(key, Some(parent), &name, time, attributes));
    }

    /// The place's innermost open span, unless that is left out.
    fn innermost_kept(&self, place: Place) -> Option<SpanKey> {
        match self.open.get(&place)?.last()? {
            OpenSpan::Kept { key, .. } => Some(*key),
            OpenSpan::LeftOut => None,
        }
    }

    fn begin_marker(&mut self, place: Place, name: &str, time: Cycles) {
        let is_kept = self.markers_allowed > 0 && self.innermost_kept(place).is_some();
        if is_kept {
            self.markers_allowed -= 1;
        }
        self.begin_span(place, name, time, is_kept);
    }

    fn end_marker(&mut self, place: Place, time: Cycles) {
        self.end_span(place, time, SpanKey::Capture, Attributes::of_kind("marker"));
    }
}

impl Observer for Collector {
    type Wave = ();

    fn begin_wave(&mut self, _: &Wave) {}

    fn pipe_detail(&self, _: &Range<Cycles>) -> PipeDetail {
        PipeDetail::Exposures
    }

    fn arrive(&mut self, occupant: &Occupant, time: Cycles) {
        let is_kept = self.waves.picks_next();
        self.begin_span(occupant.place, "wave", time, is_kept);
    }

    fn marker(&mut self, place: Place, marker: ShaderMarker, time: Cycles) {
        match marker {
            ShaderMarker::Begin(name) => self.begin_marker(place, name, time),
            ShaderMarker::End => self.end_marker(place, time),
            ShaderMarker::Point(name) => {
                self.begin_marker(place, name, time);
                self.end_marker(place, time);
            }
        }
    }

    fn leave(&mut self, occupant: &Occupant, time: Cycles, complete: bool) {
        let place = occupant.place;
        let mut attributes = Attributes::of_kind("wave");
        attributes.text("sqtt.kernel", &occupant.name());
        attributes.number("sqtt.se", self.stream.se);
        attributes.number("sqtt.cu", place.cu);
        attributes.number("sqtt.simd", place.simd);
        attributes.number("sqtt.slot", place.slot);
        if !complete {
            attributes.flag("sqtt.incomplete", true);
        }
        let parent = match occupant.dispatch.and_then(|index| self.capture.dispatches.get(index as usize)) {
            Some(dispatch) => SpanKey::Dispatch { number: dispatch.number },
            None => SpanKey::Capture,
        };
        self.end_span(place, time, parent, attributes);
    }
}
