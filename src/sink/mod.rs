//! [`TraceSink`], the plug through which every output is written, and the built-in sinks.
//!
//! The sinks in `dump`, `otlp`, `perfetto`, `report` and `tables` use only what a user's sink can. To prove it,
//! `tests/outside` compiles them as a part of another crate. So they import from the crate's root, and treat its types
//! as open to additions.
#![allow(clippy::field_reassign_with_default, reason = "outside the crate, `Needs` has no struct literal")]

mod analyzer;
mod dump;
mod otlp;
mod perfetto;
mod report;
mod spreadsheet;
#[cfg(feature = "tables")]
mod tables;
mod tokens;
mod traits;

pub use dump::{DumpSink, DumpStream};
#[cfg(feature = "network")]
pub use otlp::Endpoint;
pub use otlp::{OtlpEncoding, OtlpOptions, OtlpSink, OtlpStream};
pub use perfetto::{Clock, PerfettoOptions, PerfettoSink, PerfettoStream};
pub use report::{AnnotateOptions, Diff, Report, ReportStream, SavedReportError, Sketches, read_saved_report};
#[cfg(feature = "tables")]
pub use tables::{
    CsvFiles, CsvPart, ParquetFiles, ParquetPart, Table, TableDestination, TablePart, TableSink, TableStream,
};
pub use tokens::write_tokens;
pub use traits::{StreamSink, TraceSink};
