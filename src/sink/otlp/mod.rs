//! OTLP spans: capture, then dispatch, then wave, then shader marker. docs/otlp.md describes them.

mod attributes;
mod batches;
mod capture;
mod collector;
mod encoding;
#[cfg(feature = "network")]
mod endpoint;
mod environment;
#[cfg(feature = "network")]
mod http;
mod json;
mod options;
#[cfg(feature = "network")]
mod proxy;
#[cfg(feature = "network")]
mod response;
mod sink;
mod spans;
mod trace_parent;

pub use encoding::OtlpEncoding;
#[cfg(feature = "network")]
pub use endpoint::Endpoint;
pub use options::OtlpOptions;
pub use sink::{OtlpSink, OtlpStream};
