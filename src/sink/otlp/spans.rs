//! Makes spans, with ids that are reproducible yet unique across traces.

use std::ops::Range;

use sha2::{Digest, Sha256};

use super::attributes::Attributes;
use super::trace_parent::TraceParent;
use crate::proto::otlp::Span;
use crate::{CaptureInfo, Moment, Nanos};

/// OTLP's `SPAN_KIND_INTERNAL`.
const KIND_INTERNAL: i32 = 1;
/// The W3C trace flag that tells backends to keep the trace.
const FLAG_SAMPLED: u8 = 1;
const TRACE_ID_BYTES: usize = 16;
const SPAN_ID_BYTES: usize = 8;

/// Names a span within its capture.
#[derive(Clone, Copy)]
pub(super) enum SpanKey {
    Capture,
    Dispatch { number: u64 },
    InStream { stream: usize, number: u64 },
}

pub(super) struct SpanMaker {
    /// A hash of the capture, its date, its filters and the trace's id, from which the spans' ids are made.
    seed: Sha256,
    trace_id: [u8; TRACE_ID_BYTES],
    parent: Option<TraceParent>,
    trace_state: String,
    unix_start: Nanos,
    shown: Range<Moment>,
}

impl SpanMaker {
    pub fn new(capture: &CaptureInfo, parent: Option<TraceParent>, trace_state: &str) -> Self {
        let unix_start = capture.host_time.unix_start;
        let mut seed = Sha256::new();
        seed.update(capture.fingerprint);
        seed.update(unix_start.0.to_le_bytes());
        // Other filters give other spans, which a backend must not take for the same.
        for filter in &capture.filters {
            seed.update(format!("{filter:?}"));
        }
        let trace_id = match parent {
            Some(parent) => parent.trace.to_be_bytes(),
            None => *seed.clone().finalize().first_chunk().expect("a digest has 32 bytes"),
        };
        seed.update(trace_id);
        let trace_state = if parent.is_some() { trace_state.into() } else { String::new() };
        Self { seed, trace_id, parent, trace_state, unix_start, shown: capture.span.clone() }
    }

    /// Without a `parent`, the span goes below the caller's `traceparent`, if there is one.
    pub fn span(
        &self,
        key: SpanKey,
        parent: Option<SpanKey>,
        name: &str,
        time: Range<Moment>,
        mut attributes: Attributes,
    ) -> Span {
        // Some backends keep only microseconds.
        attributes.number("sqtt.cycles", (time.end.cycles - time.start.cycles).0);
        let parent_span_id = match (parent, self.parent) {
            (Some(parent), _) => self.id(parent),
            (None, Some(outside)) => outside.span.to_be_bytes().into(),
            (None, None) => Vec::new(),
        };
        Span {
            trace_id: self.trace_id.into(),
            span_id: self.id(key),
            trace_state: self.trace_state.clone(),
            parent_span_id,
            name: name.into(),
            kind: KIND_INTERNAL,
            start_time_unix_nano: self.unix_time(time.start.nanos),
            end_time_unix_nano: self.unix_time(time.end.nanos.max(time.start.nanos)),
            attributes: attributes.into_list(),
            flags: self.parent.map_or(FLAG_SAMPLED, |parent| parent.flags).into(),
            ..Span::default()
        }
    }

    /// The Unix time of a point on the timeline. Points outside the shown span go to its edges.
    pub fn unix_time(&self, nanos: Nanos) -> u64 {
        let within = nanos.min(self.shown.end.nanos).max(self.shown.start.nanos);
        (self.unix_start + within).0
    }

    fn id(&self, key: SpanKey) -> Vec<u8> {
        const CAPTURE: u64 = 0;
        const DISPATCHES: u64 = 1;
        const FIRST_STREAM: u64 = 2;
        let (series, number) = match key {
            SpanKey::Capture => (CAPTURE, 0),
            SpanKey::Dispatch { number } => (DISPATCHES, number),
            SpanKey::InStream { stream, number } => (FIRST_STREAM + stream as u64, number),
        };
        let mut hash = self.seed.clone();
        hash.update(series.to_le_bytes());
        hash.update(number.to_le_bytes());
        hash.finalize()[..SPAN_ID_BYTES].to_vec()
    }
}
