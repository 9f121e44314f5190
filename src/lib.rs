//! Decodes AMD GPU thread traces (SQTT), and writes them as Perfetto timelines, OTLP spans, reports or anything else.
//!
//! [`open`] finds the captures in a file or folder, and [`run`] decodes them into a [`TraceSink`]:
//!
//! ```
//! use sqtt2perfetto::{Options, PerfettoOptions, PerfettoSink};
//!
//! let captures = sqtt2perfetto::open("golden/sample")?;
//! let mut trace = Vec::new();
//! let mut sink = PerfettoSink::new(&mut trace, PerfettoOptions::default());
//! let summary = sqtt2perfetto::run(&captures, &Options::default(), &mut sink)?;
//! assert!(summary.is_sound() && summary.total(|capture| capture.instructions) > 0);
//! # Ok::<(), sqtt2perfetto::Error>(())
//! ```
//!
//! A sink of your own needs one method on each of two traits. This one adds up the cycles that waves were stalled:
//!
//! ```
//! use std::sync::Arc;
//!
//! use sqtt2perfetto::{CaptureInfo, Cycles, Instruction, Listing, Result, StreamInfo, StreamSink, TraceSink, Wave};
//!
//! #[derive(Default)]
//! struct Stalls(Cycles);
//!
//! impl StreamSink for Stalls {
//!     fn instructions(&mut self, _: &Wave, records: &[Instruction], _: &Listing) -> Result<()> {
//!         self.0 += records.iter().map(|record| record.stall).sum();
//!         Ok(())
//!     }
//! }
//!
//! impl TraceSink for Stalls {
//!     type Stream = Self;
//!
//!     fn begin_stream(&mut self, _: &Arc<CaptureInfo>, _: &StreamInfo) -> Result<Self> {
//!         Ok(Self::default())
//!     }
//!
//!     fn end_stream(&mut self, stream: Self) -> Result<()> {
//!         self.0 += stream.0;
//!         Ok(())
//!     }
//! }
//!
//! let mut stalls = Stalls::default();
//! sqtt2perfetto::run(&sqtt2perfetto::open("golden/sample")?, &Default::default(), &mut stalls)?;
//! assert!(stalls.0 > Cycles(0));
//! # Ok::<(), sqtt2perfetto::Error>(())
//! ```
//!
//! Each layer can be used alone. [`CaptureReader`] lets you pull the same records without a sink, [`token`] reads the
//! raw tokens, and [`analysis`] has loops, wait dependencies, pipes and the report's figures.
//!
//! # Features
//!
//! All are on by default: `cli` (the program), `network` (OTLP over HTTP), `sqlite` (rocprofv3's `results.db`) and
//! `tables` (Arrow, Parquet and CSV).

pub mod analysis;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod code;
mod decode;
mod error;
mod host;
mod input;
mod limits;
mod model;
mod pipeline;
mod proto;
mod read;
mod sink;
pub mod token;

#[cfg(feature = "tables")]
pub use {arrow_array, arrow_schema};

pub use code::{CodeCache, CounterUse, Listing, ListingBuilder, Loop, Site, Workload};
pub use error::{Error, Result};
pub use host::{Disassembler, FileBytes, Spool, SpoolError, is_out_of_descriptors};
pub use input::{Capture, Driver, InputOptions, RawBuffer, Source, discover, discover_with, open};
pub use model::{
    Address, ApiMarker, ArchiveProblem, AssumedRate, CaptureInfo, CaptureSummary, Category, Cause, Chip, Class,
    CodeLoad, CodeObjectInfo, CodeProblem, CounterSample, CounterSeries, Cures, Cycles, Damage, DamageReport,
    DecodedProblem, Dispatch, DispatchInfo, Event, EventKind, FilterInForce, FolderProblem, Generation, Gpu, Grouped,
    HardwareEvent, HostClock, HostTime, InputProblem, InputWarning, Instruction, Kernel, KernelResources,
    KnownResources, LeadIn, MarkerPhase, MarkerScope, MetadataProblem, Moment, Nanos, Occupant, OtherSimdOp, Place,
    QueueEvent, RateSource, RawBufferProblem, RecordDoubt, RegisterSpace, RegisterWrite, Resources, RgpProblem,
    RgpWarning, ShaderData, SourceFile, SourceLine, SourceProblem, Sources, State, StateSpan, StreamClock, StreamInfo,
    StreamProblem, Summary, Ticks, TracedPlace, Warning, Wave, WaveId, WaveShard, printable, printable_json,
};
pub use pipeline::run;
pub use read::{
    Batch, CaptureReader, Filter, Item, MaxEvents, Needs, Options, Progress, StreamReader, StreamSummary, survey,
};
#[cfg(feature = "network")]
pub use sink::Endpoint;
pub use sink::{
    AnnotateOptions, Clock, Diff, DumpSink, DumpStream, OtlpEncoding, OtlpOptions, OtlpSink, OtlpStream,
    PerfettoOptions, PerfettoSink, PerfettoStream, Report, ReportStream, SavedReportError, Sketches, StreamSink,
    TraceSink, read_saved_report, write_tokens,
};
#[cfg(feature = "tables")]
pub use sink::{
    CsvFiles, CsvPart, ParquetFiles, ParquetPart, Table, TableDestination, TablePart, TableSink, TableStream,
};

#[doc(hidden)]
pub use token::unstable;
