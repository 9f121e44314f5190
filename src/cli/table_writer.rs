//! Runs a capture into one file for each table.

use std::io;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use crate::cli::batch::Product;
use crate::cli::format::Content;
use crate::cli::messages;
use crate::cli::outcome::Failure;
use crate::cli::output::Output;
use crate::{Capture, CsvFiles, Error, Options, ParquetFiles, Summary, Table, TableDestination, TableSink};

/// Which tables are written, and how.
#[derive(Args)]
pub struct TableWriter {
    /// The files' format
    #[arg(long, default_value = "parquet")]
    format: TableFormat,
    /// Write only these tables, which can be much faster [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = table())]
    tables: Vec<Table>,
}

#[derive(Clone, Copy, ValueEnum)]
enum TableFormat {
    Parquet,
    Csv,
}

fn table() -> impl TypedValueParser<Value = Table> {
    PossibleValuesParser::new(Table::ALL.iter().map(|table| table.name()))
        .map(|name| Table::named(&name).expect("the parser lets no other name pass"))
}

impl TableWriter {
    /// Each table is there once, however often it was named.
    fn tables(&self) -> Vec<Table> {
        Table::ALL.iter().copied().filter(|table| self.tables.is_empty() || self.tables.contains(table)).collect()
    }

    fn run(
        &self,
        capture: &Capture,
        name: &str,
        options: &Options,
        files: crate::Result<impl TableDestination>,
    ) -> crate::Result<Summary> {
        let mut sink = TableSink::new(&self.tables(), files?).naming_capture(name);
        crate::run(std::slice::from_ref(capture), options, &mut sink)
    }
}

impl Product for TableWriter {
    const HEADING: &'static str = "file";

    fn counted(captures: u64) -> String {
        format!("the tables of {}", messages::counted(captures, "capture"))
    }

    fn folders(&self, top: &Path) -> Vec<PathBuf> {
        self.tables().iter().map(|table| top.join(table.name())).collect()
    }

    fn extension(&self) -> &'static str {
        match self.format {
            TableFormat::Parquet => "parquet",
            TableFormat::Csv => "csv",
        }
    }

    /// A table without rows gets its file too, so that a query finds its columns.
    fn write_capture(&self, capture: &Capture, name: &str, top: &Path, options: &Options) -> Result<Summary, Failure> {
        let cannot_write = |error: io::Error| Failure::cannot_write(&top.join("*").join(self.file_name(name)), &error);
        let mut outputs = Vec::new();
        for path in self.paths(top, name) {
            outputs.push(Output::create(&path, Content::Binary)?);
        }
        let files = self.tables().into_iter().zip(&mut outputs);
        let result = match self.format {
            TableFormat::Parquet => self.run(capture, name, options, ParquetFiles::new(files)),
            TableFormat::Csv => self.run(capture, name, options, CsvFiles::new(files)),
        };
        let summary = match result {
            Err(Error::Output(error)) => return Err(cannot_write(error)),
            result => result?,
        };
        for output in outputs {
            output.finish().map_err(cannot_write)?;
        }
        Ok(summary)
    }
}
