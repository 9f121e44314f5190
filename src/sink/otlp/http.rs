//! OTLP/HTTP, with the retries that the specification asks for.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

use prost::Message;
use ureq::Agent;
use ureq::http::{Response, header};

use super::{Endpoint, OtlpEncoding};
use crate::model::{Grouped, printable};
use crate::proto::otlp::{ExportResponse, Status, TracesData};
use crate::{Error, Result};

const MOST_ATTEMPTS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_RESPONSE: u64 = 4 << 20;
const LONGEST_MESSAGE: usize = 300;

pub(super) struct Client {
    endpoint: Endpoint,
    agent: Agent,
    pub accepted: u64,
    total: u64,
    /// What the receiver said of spans that it rejected.
    rejection: Option<String>,
}

enum Outcome {
    /// With the number of spans rejected, and the receiver's remark.
    Delivered(u64, String),
    /// With the pause that the receiver asks for.
    Retry(String, Option<Duration>),
    Refused(String),
}

fn span_count(batch: &TracesData) -> u64 {
    batch.resource_spans.iter().flat_map(|resource| &resource.scope_spans).map(|scope| scope.spans.len() as u64).sum()
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Self {
        // A redirect would carry the spans and the headers to a place that the user did not name.
        let config =
            Agent::config_builder().http_status_as_error(false).max_redirects(0).tls_config(endpoint.tls.clone());
        let agent =
            config.user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"))).build().new_agent();
        Self { endpoint, agent, accepted: 0, total: 0, rejection: None }
    }

    pub fn send(&mut self, batches: &[TracesData], warnings: &mut Vec<String>) -> Result<()> {
        self.total += batches.iter().map(span_count).sum::<u64>();
        for batch in batches {
            let (rejected, remark) = self.deliver(batch).map_err(|problem| self.failure(&problem))?;
            self.accepted += span_count(batch).saturating_sub(rejected);
            if rejected > 0 {
                self.rejection = Some(remark);
            } else if !remark.is_empty() {
                warnings.push(format!("{} took the spans, and says: {remark}", self.endpoint));
            }
        }
        Ok(())
    }

    pub fn check_all_accepted(&self) -> Result<()> {
        let Some(remark) = &self.rejection else { return Ok(()) };
        Err(self.failure(&format!("partial success, {} rejected: {remark}", Grouped(self.total - self.accepted))))
    }

    fn failure(&self, problem: &str) -> Error {
        let (accepted, total) = (Grouped(self.accepted), Grouped(self.total));
        Error::Sink(
            format!("export to {} failed ({problem}); {accepted} of {total} spans arrived", self.endpoint).into(),
        )
    }

    fn deliver(&self, batch: &TracesData) -> Result<(u64, String), String> {
        let mut body = self.endpoint.encoding.encode(batch);
        if self.endpoint.gzip {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
            body = encoder.write_all(&body).and_then(|()| encoder.finish()).map_err(|error| error.to_string())?;
        }
        let deadline = Instant::now() + self.endpoint.timeout;
        let mut attempts = 0;
        loop {
            let (problem, asked) = match self.attempt(&body, deadline) {
                Outcome::Delivered(rejected, remark) => return Ok((rejected, remark)),
                Outcome::Refused(problem) => return Err(problem),
                Outcome::Retry(problem, asked) => (problem, asked),
            };
            let jitter = 0.75 + (RandomState::new().hash_one(()) % 512) as f64 / 1024.0;
            let pause = asked.unwrap_or((FIRST_PAUSE * (1 << attempts)).mul_f64(jitter));
            attempts += 1;
            if attempts == MOST_ATTEMPTS || pause >= deadline.saturating_duration_since(Instant::now()) {
                return Err(format!("{problem}; gave up after attempt {attempts}, within OTEL_EXPORTER_OTLP_TIMEOUT"));
            }
            std::thread::sleep(pause);
        }
    }

    fn attempt(&self, body: &[u8], deadline: Instant) -> Outcome {
        let json = self.endpoint.encoding == OtlpEncoding::Json;
        let mut request = self.agent.post(&self.endpoint.url).content_type(if json {
            "application/json"
        } else {
            "application/x-protobuf"
        });
        if self.endpoint.gzip {
            request = request.header(header::CONTENT_ENCODING, "gzip");
        }
        request = self.endpoint.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let left = deadline.saturating_duration_since(Instant::now());
        match request.config().timeout_global(Some(left)).build().send(body) {
            Ok(response) => self.judge(response),
            // TLS failures come as invalid data, and trying again will not mend them.
            Err(ureq::Error::Io(error)) if error.kind() != std::io::ErrorKind::InvalidData => {
                Outcome::Retry(error.to_string(), None)
            }
            Err(error @ (ureq::Error::ConnectionFailed | ureq::Error::HostNotFound | ureq::Error::Timeout(_))) => {
                Outcome::Retry(error.to_string(), None)
            }
            Err(error) => Outcome::Refused(self.without_secrets(&error.to_string())),
        }
    }

    /// Receivers differ in what they answer with, so bodies are read leniently.
    fn judge(&self, mut response: Response<ureq::Body>) -> Outcome {
        let body = response.body_mut().with_config().limit(LONGEST_RESPONSE).read_to_vec().unwrap_or_default();
        let json = serde_json::from_slice::<serde_json::Value>(&body).ok();
        let status = response.status();
        if status.is_success() {
            let (rejected, remark) = match &json {
                Some(json) => {
                    let (count, remark) =
                        (&json["partialSuccess"]["rejectedSpans"], &json["partialSuccess"]["errorMessage"]);
                    (
                        count.as_u64().or_else(|| count.as_str()?.parse().ok()).unwrap_or(0),
                        remark.as_str().unwrap_or_default().into(),
                    )
                }
                None => {
                    let partial = ExportResponse::decode(&body[..])
                        .ok()
                        .and_then(|response| response.partial_success)
                        .unwrap_or_default();
                    (partial.rejected_spans.max(0) as u64, partial.error_message)
                }
            };
            return Outcome::Delivered(rejected, self.without_secrets(&remark));
        }
        let message = (json.and_then(|json| Some(json["message"].as_str()?.to_owned())))
            .or_else(|| {
                Status::decode(&body[..]).ok().map(|status| status.message).filter(|message| !message.is_empty())
            })
            .unwrap_or_else(|| String::from_utf8_lossy(&body).into());
        let problem = format!("HTTP {status} {}", self.without_secrets(&message)).trim_end().to_owned();
        if !matches!(status.as_u16(), 429 | 502 | 503 | 504) {
            return Outcome::Refused(problem);
        }
        let asked =
            response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()).and_then(|value| {
                let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
                value
                    .trim()
                    .parse()
                    .map(Duration::from_secs)
                    .ok()
                    .or_else(|| httpdate::parse_http_date(value).ok().map(until))
            });
        Outcome::Retry(problem, asked)
    }

    /// A receiver may quote a header, or the token in it, back.
    fn without_secrets(&self, message: &str) -> String {
        let values = self.endpoint.headers.values().filter_map(|value| std::str::from_utf8(value.as_bytes()).ok());
        let secrets = values
            .flat_map(|value| [value, value.rsplit(' ').next().unwrap_or(value)])
            .filter(|secret| !secret.is_empty());
        let message = secrets.fold(message.trim().to_owned(), |message, secret| message.replace(secret, "[hidden]"));
        printable(&message[..message.floor_char_boundary(LONGEST_MESSAGE)])
    }
}
