//! A table as Arrow's C stream. Another library pulls it, on any thread, with the GIL or without.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use sqtt2perfetto::Table;
use sqtt2perfetto::arrow_array::{RecordBatch, RecordBatchReader};
use sqtt2perfetto::arrow_schema::{ArrowError, SchemaRef};
use sqtt2perfetto::cli::embedded::{Done, Opened};

use crate::errors;
use crate::work::{self, Work};

/// The decoder runs this far ahead of the reader.
const WAITING_BATCHES: usize = 4;

pub struct Stream {
    table: Table,
    first: Option<RecordBatch>,
    batches: Receiver<(Table, RecordBatch)>,
    /// There is none once it has ended.
    work: Option<Work<Done>>,
}

impl Stream {
    /// Waits for the first batch. So most failures come here, as our own exceptions, and not as the reader's.
    pub fn start(py: Python, opened: Arc<Opened>, table: Table) -> PyResult<Self> {
        let (sender, batches) = mpsc::sync_channel(WAITING_BATCHES);
        let work = Work::start(move |cancel| opened.table(table, sender, cancel))?;
        let mut stream = Self { table, first: None, batches, work: Some(work) };
        stream.first = stream.next_batch(py)?;
        Ok(stream)
    }

    fn next_batch(&mut self, py: Python) -> PyResult<Option<RecordBatch>> {
        if let Some(batch) = self.first.take() {
            return Ok(Some(batch));
        }
        if let Some((_, batch)) = work::receive(py, &mut self.batches)? {
            return Ok(Some(batch));
        }
        if let Some(work) = self.work.take() {
            errors::warn(py, work.finish(py)?.remarks)?;
        }
        Ok(None)
    }
}

impl Iterator for Stream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = Python::try_attach(|py| self.next_batch(py).map_err(|error| as_text(py, error)));
        let next = next.unwrap_or_else(|| Err("Python is shutting down".into()));
        next.map_err(|text| ArrowError::ExternalError(text.into())).transpose()
    }
}

impl RecordBatchReader for Stream {
    fn schema(&self) -> SchemaRef {
        self.table.schema()
    }
}

/// Only text gets through the C stream. So Ctrl-C is raised anew, for when the reader has given up.
fn as_text(py: Python, error: PyErr) -> String {
    let text = error.to_string();
    if error.is_instance_of::<PyKeyboardInterrupt>(py) {
        // If this fails, the reader's own exception still stops the program.
        let _ = py.import("_thread").and_then(|thread| thread.call_method0("interrupt_main"));
    }
    text
}
