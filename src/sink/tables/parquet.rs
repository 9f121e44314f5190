//! Tables as Parquet files.
//!
//! A file has one writer, but streams are encoded side by side. So each row group is first a small file of its own,
//! and its columns are later copied into the real one as they are.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use arrow_array::RecordBatch;
use bytes::Bytes;
use parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};
use parquet::basic::{Compression, Encoding};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::destination::{TableDestination, TablePart};
use super::table::Table;
use crate::{Error, Result, Spool};

/// Query engines give a row group to each thread, and a group is in memory while it is encoded.
const ROWS_PER_GROUP: usize = 1 << 19;

/// Writes each table to a Parquet file, with Snappy compression.
pub struct ParquetFiles<W: Write + Send> {
    files: BTreeMap<Table, SerializedFileWriter<W>>,
    spool_folder: Option<PathBuf>,
}

/// The row groups of one part of [`ParquetFiles`], which wait for their turn.
pub struct ParquetPart {
    open: BTreeMap<Table, ArrowWriter<Vec<u8>>>,
    /// The table and the size of each small file in `spool`.
    spooled: Vec<(Table, usize)>,
    spool: Spool,
}

impl<W: Write + Send> ParquetFiles<W> {
    /// Begins the files, which are whole once the run is done. The batches of a table that has none are dropped.
    pub fn new(files: impl IntoIterator<Item = (Table, W)>) -> Result<Self> {
        let mut writers = BTreeMap::new();
        for (table, file) in files {
            let (writer, _) = new_writer(table, file).and_then(ArrowWriter::into_serialized_writer).map_err(error)?;
            writers.insert(table, writer);
        }
        Ok(Self { files: writers, spool_folder: None })
    }

    /// Keeps the parts that wait for their turn in `folder`, and not in the system's folder for temporary files.
    pub fn spooling_in(self, folder: impl Into<PathBuf>) -> Self {
        Self { spool_folder: Some(folder.into()), ..self }
    }
}

impl<W: Write + Send> TableDestination for ParquetFiles<W> {
    type Part = ParquetPart;

    fn begin_part(&mut self) -> ParquetPart {
        ParquetPart { open: BTreeMap::new(), spooled: Vec::new(), spool: Spool::new(self.spool_folder.as_deref()) }
    }

    fn end_part(&mut self, part: ParquetPart) -> Result<()> {
        let mut spool = part.spool.into_reader()?;
        for (table, size) in part.spooled {
            let mut small_file = vec![0; size];
            spool.read_exact(&mut small_file)?;
            if let Some(file) = self.files.get_mut(&table) {
                copy_row_groups(&small_file.into(), file).map_err(error)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.files.values_mut().try_for_each(|file| file.finish().map(drop).map_err(error))
    }
}

impl TablePart for ParquetPart {
    fn write(&mut self, table: Table, batch: RecordBatch) -> Result<()> {
        let writer = match self.open.entry(table) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(none) => none.insert(new_writer(table, Vec::new()).map_err(error)?),
        };
        writer.write(&batch).map_err(error)?;
        if writer.in_progress_rows() >= ROWS_PER_GROUP {
            self.close_group(table)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Table::ALL.iter().try_for_each(|&table| self.close_group(table))?;
        Ok(self.spool.set_aside()?)
    }
}

impl ParquetPart {
    fn close_group(&mut self, table: Table) -> Result<()> {
        let Some(writer) = self.open.remove(&table) else { return Ok(()) };
        let small_file = writer.into_inner().map_err(error)?;
        self.spooled.push((table, small_file.len()));
        Ok(self.spool.write_all(&small_file)?)
    }
}

fn new_writer<W: Write + Send>(table: Table, file: W) -> Result<ArrowWriter<W>, ParquetError> {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    // Times hardly repeat, but each is near the one before.
    for times in ["start", "time"] {
        properties = properties
            .set_column_dictionary_enabled(times.into(), false)
            .set_column_encoding(times.into(), Encoding::DELTA_BINARY_PACKED);
    }
    // Without Arrow's own schema, readers take `capture` for plain text, and not for categories that differ by file.
    let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
    ArrowWriter::try_new_with_options(file, table.schema(), options)
}

fn copy_row_groups(from: &Bytes, to: &mut SerializedFileWriter<impl Write + Send>) -> Result<(), ParquetError> {
    for group in ParquetMetaDataReader::new().parse_and_finish(from)?.row_groups() {
        let mut copy = to.next_row_group()?;
        for column in group.columns() {
            let chunk = ColumnCloseResult {
                bytes_written: column.compressed_size() as u64,
                rows_written: group.num_rows() as u64,
                metadata: column.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            copy.append_column(from, chunk)?;
        }
        copy.close()?;
    }
    Ok(())
}

/// A caller must know a full disk as a failed output, so that comes out of its wrapper.
fn error(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast::<io::Error>().map_or_else(Error::Sink, |io| Error::Output(*io))
        }
        other => Error::Sink(other.into()),
    }
}
