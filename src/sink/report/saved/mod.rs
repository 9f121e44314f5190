//! Reads a report's JSON back for a comparison. A fresh report takes this way too, so that the two cannot differ.

mod measure;
mod schema;

use std::io::{self, Read};

use serde::Deserialize;
use serde_json::Value;

use super::json::SCHEMA;
use crate::analysis::Version;
use crate::{limits, printable};

/// Why a saved report cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SavedReportError {
    /// The system could not read it.
    #[error("{0}")]
    Unreadable(#[source] io::Error),
    /// It is larger than any report.
    #[error("it is past the limit of {} MiB for a saved report", limits::SAVED_REPORT_BYTES >> 20)]
    TooLarge,
    /// It is no JSON, or is cut off.
    #[error("it is no whole JSON document: {0}")]
    NoJson(#[source] serde_json::Error),
    /// It is some other JSON, such as a diff.
    #[error("it is JSON, but no saved report")]
    NoReport,
    /// A later release wrote it in a form that this one does not know.
    #[error("it has schema {0}, and this release reads schema {SCHEMA}")]
    UnknownSchema(u64),
    /// A key is missing, or has a value of another type.
    #[error("it is no report as they are saved: {0}")]
    Malformed(#[source] serde_json::Error),
}

/// Reads what [`Report::write_json`](crate::Report::write_json) has written, in this release or an earlier one.
pub fn read_saved_report(name: &str, file: impl Read) -> Result<Version, SavedReportError> {
    let mut bytes = Vec::new();
    file.take(limits::SAVED_REPORT_BYTES + 1).read_to_end(&mut bytes).map_err(SavedReportError::Unreadable)?;
    if bytes.len() as u64 > limits::SAVED_REPORT_BYTES {
        return Err(SavedReportError::TooLarge);
    }
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
    let report: Value = serde_json::from_str(&text).map_err(SavedReportError::NoJson)?;
    match report["schema"].as_u64().filter(|_| report["captures"].is_array()) {
        Some(SCHEMA) => version(name, report).map_err(SavedReportError::Malformed),
        Some(other) => Err(SavedReportError::UnknownSchema(other)),
        None => Err(SavedReportError::NoReport),
    }
}

pub(super) fn version(name: &str, mut report: Value) -> serde_json::Result<Version> {
    make_printable(&mut report);
    let report = schema::Report::deserialize(report)?;
    let mut version = Version::default();
    version.name = printable(name);
    version.is_sound = report.captures.iter().all(|capture| capture.sound);
    for capture in &report.captures {
        version.kernels.extend(capture.kernels.iter().map(|kernel| measure::measure(capture, kernel)));
    }
    Ok(version)
}

/// A saved file is as little to be trusted as a capture.
fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) => *text = printable(text),
        Value::Array(items) => items.iter_mut().for_each(make_printable),
        Value::Object(fields) => fields.values_mut().for_each(make_printable),
        _ => {}
    }
}
