//! A capture as tables, in Arrow batches. docs/tables.md has the columns.
//!
//! `rows` declares the columns. `collector` and `markers` fill the tables that come from streams, and `of_capture` the
//! others. A `destination` takes the batches, and `csv` and `parquet` are two of those.

mod buffer;
mod cells;
mod collector;
mod csv;
mod destination;
mod markers;
mod of_capture;
mod parquet;
mod rows;
mod sink;
mod stream;
mod table;

pub use self::csv::{CsvFiles, CsvPart};
pub use self::destination::{TableDestination, TablePart};
pub use self::parquet::{ParquetFiles, ParquetPart};
pub use self::sink::TableSink;
pub use self::stream::TableStream;
pub use self::table::Table;
