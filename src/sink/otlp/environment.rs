//! OpenTelemetry's environment variables, and the W3C trace context.

use super::OtlpOptions;

/// An empty variable counts as unset.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Reads `key=value,key=value`, whose values are percent-encoded. Gives nothing if an entry has no `=`.
pub(super) fn pairs(list: &str) -> Option<Vec<(String, String)>> {
    let pair = |entry: &str| {
        let (key, value) = entry.split_once('=')?;
        Some((key.trim().into(), percent_encoding::percent_decode_str(value.trim()).decode_utf8_lossy().into()))
    };
    list.split(',').filter(|entry| !entry.trim().is_empty()).map(pair).collect()
}

impl OtlpOptions {
    /// The defaults, with `OTEL_RESOURCE_ATTRIBUTES`, `OTEL_SERVICE_NAME`, `TRACEPARENT` and `TRACESTATE` applied.
    pub fn from_environment() -> Self {
        let mut resource = variable("OTEL_RESOURCE_ATTRIBUTES").and_then(|list| pairs(&list)).unwrap_or_default();
        resource.extend(variable("OTEL_SERVICE_NAME").map(|name| ("service.name".into(), name)));
        Self {
            resource,
            trace_parent: variable("TRACEPARENT"),
            trace_state: variable("TRACESTATE").unwrap_or_default(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TraceParent {
    pub trace: u128,
    pub span: u64,
    pub flags: u8,
}

impl TraceParent {
    pub fn parse(text: &str) -> Option<Self> {
        let mut fields = text.split('-');
        let mut hex = |digits: usize| {
            let lower_case = |field: &&str| {
                field.len() == digits && field.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
            };
            u128::from_str_radix(fields.next().filter(lower_case)?, 16).ok()
        };
        let (version, trace, span, flags) = (hex(2)?, hex(32)?, hex(16)? as u64, hex(2)? as u8);
        // Only later versions may have more fields.
        let valid = version != 0xFF && trace != 0 && span != 0 && (version > 0 || fields.next().is_none());
        valid.then_some(Self { trace, span, flags })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_well_formed_traceparent_is_taken() {
        let good = "00-0000000000000000000000000000000a-00000000000000b0-01";
        assert_eq!(TraceParent::parse(good), Some(TraceParent { trace: 10, span: 0xB0, flags: 1 }));
        for bad in [
            good.to_uppercase(),
            good.replace('a', "0"),
            good.replacen("00", "ff", 1),
            format!("{good}-00"),
            good[1..].into(),
        ] {
            assert_eq!(TraceParent::parse(&bad), None, "{bad}");
        }
    }
}
