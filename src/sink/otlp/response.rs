//! Reads a receiver's answer. Receivers differ in what they answer with, so bodies are read leniently.

use std::time::{Duration, SystemTime};

use prost::Message;
use serde_json::Value;
use ureq::http::{HeaderMap, Response, StatusCode, header};

use crate::printable;
use crate::proto::otlp::{ExportResponse, Status};

const LONGEST_BODY: u64 = 4 << 20;
const LONGEST_MESSAGE: usize = 300;
/// The specification allows trying again after these, and no others.
const RETRIED: [StatusCode; 4] = [
    StatusCode::TOO_MANY_REQUESTS,
    StatusCode::BAD_GATEWAY,
    StatusCode::SERVICE_UNAVAILABLE,
    StatusCode::GATEWAY_TIMEOUT,
];

/// How one attempt to send a batch ended.
pub(super) enum Outcome {
    Delivered(Receipt),
    Retry { problem: String, pause_asked: Option<Duration> },
    Refused { problem: String },
}

/// What the receiver said of a batch that reached it.
pub(super) struct Receipt {
    pub spans_rejected: u64,
    pub remark: String,
}

impl Outcome {
    /// `sent` are the user's headers, which are kept out of all messages.
    pub fn of_response(mut response: Response<ureq::Body>, sent: &HeaderMap) -> Self {
        let body = response.body_mut().with_config().limit(LONGEST_BODY).read_to_vec();
        let status = response.status();
        if status.is_success() {
            // It may have said that it rejects spans. Sending them again could double them.
            let Ok(body) = body else {
                return Self::Refused { problem: format!("HTTP {status}, but the reply is cut off") };
            };
            if is_web_page(&body, response.headers()) {
                return Self::Refused { problem: format!("HTTP {status}, but from a web page and no OTLP receiver") };
            }
            let Some(mut receipt) = receipt(&body, response.headers()) else {
                return Self::Refused { problem: format!("HTTP {status}, but the reply is cut off or malformed") };
            };
            receipt.remark = without_secrets(&receipt.remark, sent);
            return Self::Delivered(receipt);
        }
        let message = without_secrets(&refusal_message(&body.unwrap_or_default()), sent);
        let problem = format!("HTTP {status} {message}").trim_end().to_owned();
        if RETRIED.contains(&status) {
            Self::Retry { problem, pause_asked: retry_after(response.headers()) }
        } else {
            Self::Refused { problem }
        }
    }

    pub fn of_error(error: ureq::Error, sent: &HeaderMap) -> Self {
        match error {
            // TLS failures come as invalid data, and trying again will not mend them.
            ureq::Error::Io(cause) if cause.kind() != std::io::ErrorKind::InvalidData => {
                Self::Retry { problem: cause.to_string(), pause_asked: None }
            }
            ureq::Error::ConnectionFailed | ureq::Error::HostNotFound | ureq::Error::Timeout(_) => {
                Self::Retry { problem: error.to_string(), pause_asked: None }
            }
            _ => Self::Refused { problem: without_secrets(&error.to_string(), sent) },
        }
    }
}

fn has_type(headers: &HeaderMap, media_type: &str) -> bool {
    let declared = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    declared.is_some_and(|declared| declared.to_ascii_lowercase().starts_with(media_type))
}

fn is_web_page(body: &[u8], headers: &HeaderMap) -> bool {
    !body.is_empty() && (has_type(headers, "text/html") || body.trim_ascii_start().starts_with(b"<"))
}

/// A body that is neither of OTLP's encodings counts as a plain yes, unless it claims to be one.
fn receipt(body: &[u8], headers: &HeaderMap) -> Option<Receipt> {
    if let Ok(json) = serde_json::from_slice::<Value>(body) {
        let partial = &json["partialSuccess"];
        let rejected = match &partial["rejectedSpans"] {
            Value::String(digits) => digits.parse().ok(),
            number => number.as_u64(),
        };
        let remark = partial["errorMessage"].as_str().unwrap_or_default();
        return Some(Receipt { spans_rejected: rejected.unwrap_or(0), remark: remark.into() });
    }
    let partial = match ExportResponse::decode(body) {
        Ok(response) => response.partial_success.unwrap_or_default(),
        Err(_) if has_type(headers, "application/json") || has_type(headers, "application/x-protobuf") => return None,
        Err(_) => Default::default(),
    };
    Some(Receipt { spans_rejected: partial.rejected_spans.try_into().unwrap_or(0), remark: partial.error_message })
}

/// The message of a `Status` in either encoding, or else the whole body.
fn refusal_message(body: &[u8]) -> String {
    if let Ok(json) = serde_json::from_slice::<Value>(body)
        && let Some(message) = json["message"].as_str()
    {
        return message.into();
    }
    match Status::decode(body) {
        Ok(status) if !status.message.is_empty() => status.message,
        _ => String::from_utf8_lossy(body).into(),
    }
}

/// `Retry-After` holds seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(header::RETRY_AFTER)?.to_str().ok()?;
    if let Ok(seconds) = value.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}

/// A receiver may quote a header back, or just the token that is its last word.
fn without_secrets(message: &str, sent: &HeaderMap) -> String {
    let mut message = message.trim().to_owned();
    for value in sent.values() {
        let Ok(whole) = std::str::from_utf8(value.as_bytes()) else { continue };
        let token = whole.rsplit(' ').next().unwrap_or(whole);
        for secret in [whole, token] {
            if !secret.is_empty() {
                message = message.replace(secret, "[hidden]");
            }
        }
    }
    printable(&message[..message.floor_char_boundary(LONGEST_MESSAGE)])
}
