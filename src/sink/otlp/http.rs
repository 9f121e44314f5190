//! OTLP/HTTP, with the retries that the specification asks for.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use flate2::Compression;
use flate2::write::GzEncoder;
use ureq::Agent;
use ureq::http::header;

use super::encoding::OtlpEncoding;
use super::endpoint::Endpoint;
use super::response::{Outcome, Receipt};
use crate::proto::otlp::TracesData;
use crate::{Error, Grouped, Result, Warning};

const MOST_ATTEMPTS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const USER_AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));

pub(super) struct Client {
    endpoint: Endpoint,
    agent: Agent,
    spans_offered: u64,
    spans_accepted: u64,
    /// What the receiver said of spans that it rejected.
    rejection: Option<String>,
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would carry the spans and the headers to a place that the user did not name.
            .max_redirects(0)
            .tls_config(endpoint.tls.clone())
            .proxy(endpoint.proxy.clone())
            .user_agent(USER_AGENT)
            .build();
        Self { endpoint, agent: config.new_agent(), spans_offered: 0, spans_accepted: 0, rejection: None }
    }

    pub fn spans_accepted(&self) -> u64 {
        self.spans_accepted
    }

    /// Returns what the receiver remarked on the batches that it took whole.
    pub fn send(&mut self, batches: &[TracesData]) -> Result<Vec<Warning>> {
        self.spans_offered += batches.iter().map(span_count).sum::<u64>();
        let mut remarks = Vec::new();
        for batch in batches {
            let receipt = self.deliver(batch)?;
            self.spans_accepted += span_count(batch).saturating_sub(receipt.spans_rejected);
            if receipt.spans_rejected > 0 {
                self.rejection = Some(receipt.remark);
            } else if !receipt.remark.is_empty() {
                remarks.push(Warning::ReceiverRemark { endpoint: self.endpoint.to_string(), remark: receipt.remark });
            }
        }
        Ok(remarks)
    }

    pub fn check_all_accepted(&self) -> Result<()> {
        let Some(remark) = &self.rejection else { return Ok(()) };
        let rejected = Grouped(self.spans_offered - self.spans_accepted);
        Err(self.failure(&format!("partial success, {rejected} rejected: {remark}")))
    }

    fn failure(&self, problem: &str) -> Error {
        let accepted = Grouped(self.spans_accepted);
        let offered = Grouped(self.spans_offered);
        let message = format!("export to {} failed ({problem}); {accepted} of {offered} spans arrived", self.endpoint);
        Error::Sink(message.into())
    }

    fn deliver(&self, batch: &TracesData) -> Result<Receipt> {
        let mut body = self.endpoint.encoding.encode(batch);
        if self.endpoint.gzip {
            body = gzip(&body)?;
        }
        let deadline = Instant::now() + self.endpoint.timeout;
        let time_left = || deadline.saturating_duration_since(Instant::now());
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.attempt(&body, time_left()) {
                Outcome::Delivered(receipt) => return Ok(receipt),
                Outcome::Refused { problem } => return Err(self.failure(&problem)),
                Outcome::Retry { problem, pause_asked } => {
                    let pause = pause_asked.unwrap_or_else(|| backoff(attempts));
                    if attempts == MOST_ATTEMPTS || pause >= time_left() {
                        return Err(self.failure(&format!(
                            "{problem}; gave up after attempt {attempts}, within OTEL_EXPORTER_OTLP_TIMEOUT"
                        )));
                    }
                    std::thread::sleep(pause);
                }
            }
        }
    }

    fn attempt(&self, body: &[u8], timeout: Duration) -> Outcome {
        let content_type = match self.endpoint.encoding {
            OtlpEncoding::Protobuf => "application/x-protobuf",
            OtlpEncoding::Json => "application/json",
        };
        let mut request = self.agent.post(&self.endpoint.url).content_type(content_type);
        if self.endpoint.gzip {
            request = request.header(header::CONTENT_ENCODING, "gzip");
        }
        for (name, value) in &self.endpoint.headers {
            request = request.header(name, value);
        }
        match request.config().timeout_global(Some(timeout)).build().send(body) {
            Ok(response) => Outcome::of_response(response, &self.endpoint.headers),
            Err(error) => Outcome::of_error(error, &self.endpoint.headers),
        }
    }
}

fn span_count(batch: &TracesData) -> u64 {
    let scopes = batch.resource_spans.iter().flat_map(|resource| &resource.scope_spans);
    scopes.map(|scope| scope.spans.len() as u64).sum()
}

fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}

/// The pause doubles with each attempt. It varies by a quarter either way, so that senders do not return together.
fn backoff(attempts_made: u32) -> Duration {
    // The standard library seeds each hasher at random, which is enough here.
    let random_fraction = RandomState::new().hash_one(()) as f64 / u64::MAX as f64;
    let pause = FIRST_PAUSE * 2u32.pow(attempts_made - 1);
    pause.mul_f64(0.75 + 0.5 * random_fraction)
}
