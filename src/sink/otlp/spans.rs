//! Makes spans, with ids that are reproducible yet unique across traces.

use std::ops::Range;

use sha2::{Digest, Sha256};

use super::environment::TraceParent;
use crate::analysis::{IdleCause, Pipe, Profile, Profiles};
use crate::model::{Cycles, Nanos, State};
use crate::proto::otlp::any_value::Value;
use crate::proto::otlp::{AnyValue, KeyValue, Span, span};
use crate::sink::{CaptureInfo, CaptureSummary, DispatchInfo, HostClock, Moment};

const INTERNAL: i32 = 1;
const SAMPLED: u8 = 1;
/// The defaults of OpenTelemetry's SDKs and of Grafana Tempo.
const MOST_EVENTS: usize = 128;
const LONGEST_TEXT: usize = 2000;

pub(super) trait IntoValue {
    fn into_value(self) -> Value;
}

impl IntoValue for &str {
    fn into_value(self) -> Value {
        Value::StringValue(self[..self.floor_char_boundary(LONGEST_TEXT)].into())
    }
}

impl IntoValue for u64 {
    fn into_value(self) -> Value {
        Value::IntValue(self.min(i64::MAX as u64) as i64)
    }
}

impl IntoValue for f64 {
    fn into_value(self) -> Value {
        Value::DoubleValue((self * 1e4).round() / 1e4)
    }
}

impl IntoValue for bool {
    fn into_value(self) -> Value {
        Value::BoolValue(self)
    }
}

pub(super) fn attribute(key: &str, value: impl IntoValue) -> KeyValue {
    KeyValue { key: key.into(), value: Some(AnyValue { value: Some(value.into_value()) }) }
}

/// Which span of a capture.
#[derive(Clone, Copy)]
pub(super) enum SpanKey {
    Root,
    /// By its number.
    Dispatch(u64),
    /// By the stream's index and a count within it.
    InStream(usize, u64),
}

#[derive(Clone)]
pub(super) struct SpanMaker {
    /// Of the capture, its date and the trace.
    seed: Sha256,
    trace: [u8; 16],
    parent: Option<TraceParent>,
    trace_state: String,
    unix_start: Nanos,
    shown: Range<Moment>,
}

impl SpanMaker {
    pub fn new(capture: &CaptureInfo, parent: Option<TraceParent>, trace_state: &str) -> Self {
        let unix_start = capture.host_time.unix_start;
        let seed = Sha256::new_with_prefix(capture.fingerprint).chain_update(unix_start.0.to_le_bytes());
        let own_trace = || *seed.clone().finalize().first_chunk().expect("a digest has 32 bytes");
        let trace = parent.map_or_else(own_trace, |parent| parent.trace.to_be_bytes());
        let trace_state = parent.map_or("", |_| trace_state).into();
        Self { seed: seed.chain_update(trace), trace, parent, trace_state, unix_start, shown: capture.span.clone() }
    }

    fn id(&self, key: SpanKey) -> Vec<u8> {
        let (kind, number) = match key {
            SpanKey::Root => (0, 0),
            SpanKey::Dispatch(number) => (1, number),
            SpanKey::InStream(stream, number) => (2 + stream as u64, number),
        };
        self.seed.clone().chain_update(kind.to_le_bytes()).chain_update(number.to_le_bytes()).finalize()[..8].to_vec()
    }

    fn time(&self, nanos: Nanos) -> u64 {
        (self.unix_start + nanos.min(self.shown.end.nanos).max(self.shown.start.nanos)).0
    }

    pub fn span(
        &self,
        key: SpanKey,
        parent: SpanKey,
        name: &str,
        span: Range<Moment>,
        mut attributes: Vec<KeyValue>,
    ) -> Span {
        // Some backends keep only microseconds.
        attributes.push(attribute("sqtt.cycles", (span.end.cycles - span.start.cycles).0));
        Span {
            trace_id: self.trace.into(),
            span_id: self.id(key),
            trace_state: self.trace_state.clone(),
            parent_span_id: self.id(parent),
            name: name.into(),
            kind: INTERNAL,
            start_time_unix_nano: self.time(span.start.nanos),
            end_time_unix_nano: self.time(span.end.nanos.max(span.start.nanos)),
            attributes,
            flags: self.parent.map_or(SAMPLED, |parent| parent.flags).into(),
            ..Span::default()
        }
    }

    pub fn root(&self, capture: &CaptureInfo, summary: &CaptureSummary, left_out: u64) -> Span {
        let time = &capture.host_time;
        let mut attributes = vec![
            attribute("sqtt.kind", "capture"),
            attribute("sqtt.capture", capture.name.as_str()),
            attribute("sqtt.target", capture.target()),
            attribute("sqtt.streams", summary.streams),
            attribute("sqtt.waves", summary.waves),
            attribute("sqtt.instructions", summary.instructions),
            attribute("sqtt.sound", summary.damage.is_empty()),
            attribute("sqtt.spans_left_out", left_out),
            attribute("sqtt.time.source", time_notes(capture).collect::<Vec<_>>().join("; ").as_str()),
            attribute("sqtt.time.is_estimate", time.unix_is_estimate || capture.assumed_clock.is_some()),
        ];
        attributes.extend(
            (time.clock != HostClock::Unix)
                .then(|| attribute("sqtt.time.host_start_ns", (time.start + capture.span.start.nanos).0)),
        );
        attributes.extend(capture.product.as_deref().map(|product| attribute("sqtt.product", product)));
        let event = |report: &crate::sink::DamageReport| {
            let stream = capture.streams.iter().find(|stream| stream.se == report.se);
            span::Event {
                time_unix_nano: self.time(stream.map_or(Nanos(0), |stream| stream.clock.nanos(report.time))),
                name: "damage".into(),
                attributes: vec![
                    attribute("sqtt.damage.kind", report.damage.kind()),
                    attribute("sqtt.damage.message", report.damage.to_string().as_str()),
                    attribute("sqtt.se", u64::from(report.se)),
                    attribute("sqtt.offset", report.offset),
                ],
            }
        };
        Span {
            parent_span_id: self.parent.map_or(Vec::new(), |parent| parent.span.to_be_bytes().into()),
            events: summary.damage.iter().take(MOST_EVENTS).map(event).collect(),
            dropped_events_count: summary.damage.len().saturating_sub(MOST_EVENTS) as u32,
            ..self.span(
                SpanKey::Root,
                SpanKey::Root,
                &format!("capture {}", capture.title()),
                capture.span.clone(),
                attributes,
            )
        }
    }

    pub fn dispatch(&self, capture: &CaptureInfo, info: &DispatchInfo, profiles: &Profiles) -> Span {
        let (resources, [x, y, z]) = (info.resources, info.dispatch.workgroup_size);
        let mut attributes = vec![
            attribute("sqtt.kind", "dispatch"),
            attribute("sqtt.dispatch", info.number),
            attribute("sqtt.waves", info.waves),
            attribute("sqtt.vgprs", u64::from(resources.vgprs)),
            attribute("sqtt.sgprs", u64::from(resources.sgprs)),
            attribute("sqtt.lds_bytes", u64::from(resources.lds_bytes)),
            attribute("sqtt.workgroup_size", format!("{x}x{y}x{z}").as_str()),
        ];
        attributes.extend(info.grid.map(|[x, y, z]| attribute("sqtt.grid_size", format!("{x}x{y}x{z}").as_str())));
        attributes.extend(info.kernel.as_ref().map(|kernel| attribute("sqtt.kernel", kernel.full_name.as_str())));
        attributes.extend(capture.assumed_granules().map(|note| attribute("sqtt.note", note.as_str())));
        let index = (info.number - capture.dispatches[0].number) as u32;
        attributes.extend(profiles.0.get(&(Some(index), info.dispatch.entry)).into_iter().flat_map(headline_figures));
        self.span(SpanKey::Dispatch(info.number), SpanKey::Root, &info.name(), info.span.clone(), attributes)
    }
}

fn headline_figures(profile: &Profile) -> Vec<KeyValue> {
    let mut figures = vec![
        attribute("sqtt.waves_per_simd", profile.waves_per_simd()),
        attribute("sqtt.traced_waves", profile.traced_waves),
        attribute("sqtt.instructions", profile.records),
    ];
    let mut share = |key: String, part: Cycles, whole: Cycles| {
        figures.extend((whole.0 > 0).then(|| attribute(&key, part.0 as f64 / whole.0 as f64)))
    };
    for state in [State::Idle, State::Exec, State::Wait, State::Stall] {
        share(format!("sqtt.state.{}", state.name()), profile.states[state as usize], profile.states.into_iter().sum());
    }
    let pipes = profile.pipes();
    Pipe::ALL
        .into_iter()
        .for_each(|pipe| share(format!("sqtt.pipe.{}", pipe.name()), pipes.busy[pipe as usize], pipes.span));
    for cause in IdleCause::ALL.into_iter().filter(|_| pipes.matrix_idle.iter().any(|idle| idle.0 > 0)) {
        share(format!("sqtt.matrix_idle.{}", cause.key()), pipes.matrix_idle[cause as usize], pipes.span);
    }
    let main_loop = profile.loops.values().max_by_key(|totals| totals.cycles.total);
    figures.extend(main_loop.map(|totals| attribute("sqtt.loop.median_cycles", totals.cycles.percentile(50))));
    figures
}

/// How the spans got their times.
pub(super) fn time_notes(capture: &CaptureInfo) -> impl Iterator<Item = String> {
    let time = &capture.host_time;
    let dated = match time.clock {
        HostClock::Unix => format!("host time is from {}", time.unix_source),
        _ => format!("host time is from {}; that clock has no date, which is from {}", time.source, time.unix_source),
    };
    [dated].into_iter().chain(capture.assumed_clock.clone())
}
