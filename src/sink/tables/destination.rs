//! Where the batches go.

use std::sync::mpsc::SyncSender;

use arrow_array::RecordBatch;

use super::table::Table;
use crate::{Error, Result};

/// Takes the batches of a [`TableSink`](crate::TableSink), in parts: one for each stream, and then one for their
/// capture. Parts are filled side by side, and handed back in order.
///
/// Besides [`ParquetFiles`](crate::ParquetFiles) and [`CsvFiles`](crate::CsvFiles) there are two for
/// `(Table, RecordBatch)`: a `Vec`, which keeps all batches, and a [`SyncSender`], which hands each on at once.
pub trait TableDestination {
    /// The half that runs on a worker thread.
    type Part: TablePart;

    /// Whether parts must be filled one after the other, because they hand their batches on themselves.
    fn takes_parts_in_turn(&self) -> bool {
        false
    }

    /// Makes an empty part.
    fn begin_part(&mut self) -> Self::Part;

    /// Takes a finished part back.
    fn end_part(&mut self, part: Self::Part) -> Result<()>;

    /// The run is done.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Takes the batches of one stream, or those of a capture as a whole.
pub trait TablePart: Send {
    /// Takes a table's next rows. There is at least one.
    fn write(&mut self, table: Table, batch: RecordBatch) -> Result<()>;

    /// No more will come. This still runs on the worker thread.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

impl TableDestination for Vec<(Table, RecordBatch)> {
    type Part = Self;

    fn begin_part(&mut self) -> Self {
        Self::new()
    }

    fn end_part(&mut self, part: Self) -> Result<()> {
        self.extend(part);
        Ok(())
    }
}

impl TablePart for Vec<(Table, RecordBatch)> {
    fn write(&mut self, table: Table, batch: RecordBatch) -> Result<()> {
        self.push((table, batch));
        Ok(())
    }
}

/// The run waits while the channel is full, so give it a pool of its own, and receive outside that. It ends with
/// [`Error::Cancelled`] once the receiver is gone.
impl TableDestination for SyncSender<(Table, RecordBatch)> {
    type Part = Self;

    fn takes_parts_in_turn(&self) -> bool {
        true
    }

    fn begin_part(&mut self) -> Self {
        self.clone()
    }

    fn end_part(&mut self, _: Self) -> Result<()> {
        Ok(())
    }
}

impl TablePart for SyncSender<(Table, RecordBatch)> {
    fn write(&mut self, table: Table, batch: RecordBatch) -> Result<()> {
        self.send((table, batch)).map_err(|_| Error::Cancelled)
    }
}
