//! Tables as CSV files.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int8Type, Int16Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;

use super::destination::{TableDestination, TablePart};
use super::table::Table;
use crate::sink::spreadsheet::{io_error, without_formula};
use crate::{Result, Spool};

/// Writes each table to a CSV file with a header. What is unknown is empty, and text never becomes a formula.
pub struct CsvFiles<W> {
    files: BTreeMap<Table, W>,
    spool_folder: Option<PathBuf>,
}

/// The lines of one part of [`CsvFiles`], which wait for their turn.
pub struct CsvPart {
    lines: BTreeMap<Table, Spool>,
    spool_folder: Option<PathBuf>,
}

impl<W: Write> CsvFiles<W> {
    /// Writes the headers. The files should be buffered. The batches of a table that has none are dropped.
    pub fn new(files: impl IntoIterator<Item = (Table, W)>) -> Result<Self> {
        let mut files = BTreeMap::from_iter(files);
        for (table, file) in &mut files {
            let names = Vec::from_iter(table.schema().fields().iter().map(|field| field.name().clone()));
            writeln!(file, "{}", names.join(","))?;
        }
        Ok(Self { files, spool_folder: None })
    }

    /// Keeps the parts that wait for their turn in `folder`, and not in the system's folder for temporary files.
    pub fn spooling_in(self, folder: impl Into<PathBuf>) -> Self {
        Self { spool_folder: Some(folder.into()), ..self }
    }
}

impl<W: Write> TableDestination for CsvFiles<W> {
    type Part = CsvPart;

    fn begin_part(&mut self) -> CsvPart {
        CsvPart { lines: BTreeMap::new(), spool_folder: self.spool_folder.clone() }
    }

    fn end_part(&mut self, part: CsvPart) -> Result<()> {
        for (table, lines) in part.lines {
            if let Some(file) = self.files.get_mut(&table) {
                lines.copy_to(file)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.files.values_mut().try_for_each(Write::flush)?)
    }
}

impl TablePart for CsvPart {
    fn write(&mut self, table: Table, batch: RecordBatch) -> Result<()> {
        let lines = self.lines.entry(table).or_insert_with(|| Spool::new(self.spool_folder.as_deref()));
        Ok(write_lines(&batch, lines)?)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.lines.values_mut().try_for_each(Spool::set_aside)?)
    }
}

fn write_lines(batch: &RecordBatch, out: impl Write) -> io::Result<()> {
    let mut lines = csv::Writer::from_writer(out);
    let mut text = String::new();
    for row in 0..batch.num_rows() {
        for column in batch.columns() {
            text.clear();
            if column.is_valid(row) {
                write_cell(column, row, &mut text).expect("a string takes any text");
            }
            lines.write_field(&text).map_err(io_error)?;
        }
        lines.write_record(None::<&[u8]>).map_err(io_error)?;
    }
    lines.flush()
}

fn write_cell(column: &dyn Array, row: usize, text: &mut String) -> std::fmt::Result {
    match column.data_type() {
        DataType::Int16 => write!(text, "{}", column.as_primitive::<Int16Type>().value(row)),
        DataType::Int64 => write!(text, "{}", column.as_primitive::<Int64Type>().value(row)),
        // This form keeps the point of a whole number, from which a reader tells the column's type.
        DataType::Float64 => write!(text, "{:?}", column.as_primitive::<Float64Type>().value(row)),
        DataType::Boolean => write!(text, "{}", column.as_boolean().value(row)),
        DataType::Utf8 => text.write_str(&without_formula(column.as_string::<i32>().value(row))),
        DataType::Dictionary(..) => {
            let choices = column.as_dictionary::<Int8Type>();
            write_cell(choices.values(), choices.keys().value(row) as usize, text)
        }
        other => unreachable!("no table has a column of {other}"),
    }
}
