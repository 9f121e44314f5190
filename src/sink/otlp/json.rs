//! OTLP's JSON form. Unlike plain proto3 JSON, ids are hex and enums are numbers.

use serde_json::{Value, json};

use crate::proto::otlp::any_value::Value::{BoolValue, DoubleValue, IntValue, StringValue};
use crate::proto::otlp::{KeyValue, ResourceSpans, ScopeSpans, Span, TracesData, span};

fn list<T>(items: &[T], each: impl Fn(&T) -> Value) -> Value {
    items.iter().map(each).collect()
}

fn hex(id: &[u8]) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn traces(data: &TracesData) -> Value {
    let scope = |ScopeSpans { scope, spans }: &ScopeSpans| json!({ "scope": scope.as_ref().map(|scope| json!({ "name": scope.name, "version": scope.version })), "spans": list(spans, span) });
    let resource = |ResourceSpans { resource, scope_spans }: &ResourceSpans| {
        let resource = resource.as_ref().map(|resource| json!({ "attributes": list(&resource.attributes, attribute) }));
        json!({ "resource": resource, "scopeSpans": list(scope_spans, scope) })
    };
    json!({ "resourceSpans": list(&data.resource_spans, resource) })
}

fn span(span: &Span) -> Value {
    let event = |event: &span::Event| json!({ "timeUnixNano": event.time_unix_nano.to_string(), "name": event.name, "attributes": list(&event.attributes, attribute) });
    json!({
        "traceId": hex(&span.trace_id),
        "spanId": hex(&span.span_id),
        "traceState": span.trace_state,
        "parentSpanId": hex(&span.parent_span_id),
        "flags": span.flags,
        "name": span.name,
        "kind": span.kind,
        "startTimeUnixNano": span.start_time_unix_nano.to_string(),
        "endTimeUnixNano": span.end_time_unix_nano.to_string(),
        "attributes": list(&span.attributes, attribute),
        "events": list(&span.events, event),
        "droppedEventsCount": span.dropped_events_count,
    })
}

fn attribute(KeyValue { key, value }: &KeyValue) -> Value {
    let value = match value.as_ref().and_then(|value| value.value.as_ref()) {
        Some(StringValue(text)) => json!({ "stringValue": text }),
        Some(BoolValue(flag)) => json!({ "boolValue": flag }),
        Some(IntValue(number)) => json!({ "intValue": number.to_string() }),
        Some(DoubleValue(number)) => json!({ "doubleValue": number }),
        None => json!({}),
    };
    json!({ "key": key, "value": value })
}
