//! Gathers rows into batches.

use std::iter;

use arrow_array::RecordBatch;

use super::cells::{Row, choices};
use super::destination::TablePart;
use super::table::Table;
use crate::Result;

/// Data frames are slow with many small batches, and much larger ones would leave the cache.
const ROWS_PER_BATCH: usize = 1 << 15;

/// The rows of one table that have not been written yet.
pub(super) struct Buffer<R> {
    table: Table,
    pub is_wanted: bool,
    rows: Vec<R>,
}

/// A part, and the name that its rows have in the `capture` column.
pub(super) struct Outlet<P> {
    pub part: P,
    pub capture: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flush {
    IfFull,
    All,
}

impl<R: Row> Buffer<R> {
    pub fn new(table: Table, wanted: &[Table]) -> Self {
        Self { table, is_wanted: wanted.contains(&table), rows: Vec::new() }
    }

    /// Makes the rows only if their table is wanted.
    pub fn add(&mut self, rows: impl IntoIterator<Item = R>) {
        if self.is_wanted {
            self.rows.extend(rows);
        }
    }

    pub fn flush(&mut self, flush: Flush, outlet: &mut Outlet<impl TablePart>) -> Result<()> {
        if flush == Flush::All {
            // The buffer lives on until its capture is done, and so gives its memory back.
            outlet.write(self.table, &std::mem::take(&mut self.rows))?;
        } else if self.rows.len() >= ROWS_PER_BATCH {
            outlet.write(self.table, &self.rows)?;
            self.rows.clear();
        }
        Ok(())
    }
}

impl<P: TablePart> Outlet<P> {
    pub fn write_all<R: Row>(&mut self, table: Table, rows: impl IntoIterator<Item = R>) -> Result<()> {
        let mut buffer = Buffer::new(table, &[table]);
        for row in rows {
            buffer.add([row]);
            buffer.flush(Flush::IfFull, self)?;
        }
        buffer.flush(Flush::All, self)
    }

    fn write<R: Row>(&mut self, table: Table, rows: &[R]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let mut columns = vec![choices(&[&self.capture], iter::repeat_n(0, rows.len()))];
        columns.extend(R::columns(rows));
        let batch = RecordBatch::try_new(table.schema(), columns).expect("the schema is that of these rows");
        self.part.write(table, batch)
    }
}
