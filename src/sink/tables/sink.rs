//! Hands each stream's rows, and then its capture's, to a destination.

use std::sync::Arc;

use super::buffer::Outlet;
use super::collector::Collector;
use super::destination::{TableDestination, TablePart};
use super::of_capture;
use super::stream::TableStream;
use super::table::Table;
use crate::analysis::{CaptureFigures, Profile};
use crate::{CaptureInfo, CaptureSummary, Needs, Result, StreamInfo, TraceSink};

/// Makes tables of Arrow batches. Their rows and their order do not depend on the number of threads.
///
/// ```
/// use sqtt2perfetto::{Options, Table, TableSink};
///
/// let mut sink = TableSink::new(&[Table::Waves], Vec::new());
/// let summary = sqtt2perfetto::run(&sqtt2perfetto::open("golden/sample")?, &Options::default(), &mut sink)?;
/// let rows: usize = sink.into_destination().iter().map(|(_table, batch)| batch.num_rows()).sum();
/// assert_eq!(rows as u64, summary.total(|capture| capture.waves));
/// # Ok::<(), sqtt2perfetto::Error>(())
/// ```
pub struct TableSink<D> {
    tables: Vec<Table>,
    destination: D,
    capture_name: Option<String>,
    /// The streams of the current capture that are done.
    profile: Profile,
}

impl<D: TableDestination> TableSink<D> {
    /// Makes these tables, and does only the work that they need.
    pub fn new(tables: &[Table], destination: D) -> Self {
        Self { tables: tables.into(), destination, capture_name: None, profile: Profile::default() }
    }

    /// Puts `name` into the `capture` column. Without this it has each capture's own name, which need not be unique.
    pub fn naming_capture(self, name: &str) -> Self {
        Self { capture_name: Some(name.into()), ..self }
    }

    /// The destination, once the run is done.
    pub fn into_destination(self) -> D {
        self.destination
    }

    fn wants_any(&self, test: impl Fn(Table) -> bool) -> bool {
        self.tables.iter().copied().any(test)
    }

    fn new_outlet(&mut self, capture: &CaptureInfo) -> Outlet<D::Part> {
        let capture = self.capture_name.as_ref().unwrap_or(&capture.name).clone();
        Outlet { part: self.destination.begin_part(), capture }
    }
}

impl<D: TableDestination> TraceSink for TableSink<D> {
    type Stream = TableStream<D::Part>;

    fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        needs.minor_events = self.tables.contains(&Table::Markers);
        needs.executions = self.wants_any(Table::needs_figures);
        needs.operands = self.wants_any(Table::needs_figures);
        let streams_have_rows = self.wants_any(|table| !table.needs_figures());
        needs.streams_in_turn = streams_have_rows && self.destination.takes_parts_in_turn();
        needs
    }

    fn begin_stream(&mut self, capture: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<Self::Stream> {
        let collector = Collector::new(self.new_outlet(capture), capture, stream, &self.tables);
        Ok(TableStream::new(collector, stream.se, self.wants_any(Table::needs_analyses)))
    }

    fn end_stream(&mut self, stream: Self::Stream) -> Result<()> {
        let (part, profile) = stream.into_parts();
        self.profile.add(profile);
        self.destination.end_part(part)
    }

    fn end_capture(&mut self, capture: &CaptureInfo, summary: &mut CaptureSummary) -> Result<()> {
        let profile = std::mem::take(&mut self.profile);
        let kernels = if self.wants_any(Table::needs_figures) { profile.into_kernels(capture) } else { Vec::new() };
        let figures = CaptureFigures::new(capture, summary, kernels);
        let mut outlet = self.new_outlet(capture);
        for &table in Table::ALL.iter().filter(|table| self.tables.contains(table)) {
            match table {
                Table::Code => outlet.write_all(table, of_capture::code(&figures))?,
                Table::Dispatches => outlet.write_all(table, of_capture::dispatches(capture))?,
                Table::Counters => outlet.write_all(table, of_capture::counters(capture))?,
                Table::Findings => outlet.write_all(table, figures.kernels.iter().flat_map(of_capture::findings))?,
                Table::Instructions | Table::Waves | Table::Iterations | Table::Markers => {}
            }
        }
        outlet.part.finish()?;
        self.destination.end_part(outlet.part)
    }

    fn finish(&mut self) -> Result<()> {
        self.destination.finish()
    }
}
