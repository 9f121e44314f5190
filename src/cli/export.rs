//! `export`: each capture as tables, in a folder for each table.

use clap::Args;

use crate::cli::batch::{BatchArgs, Conversion};
use crate::cli::inputs::{self, InputArgs};
use crate::cli::names::Naming;
use crate::cli::outcome::Outcome;
use crate::cli::table_writer::TableWriter;

#[derive(Args)]
#[command(mut_arg("out_dir", |folder| folder.required(true).help("Write DIR/TABLE/CAPTURE.parquet")))]
pub struct Export {
    #[command(flatten)]
    writer: TableWriter,
    /// Exit with status 3 if anything was damaged or lost
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    batch: BatchArgs,
    #[command(flatten, next_help_heading = None)]
    input: InputArgs,
}

impl Export {
    pub fn run(self) -> Outcome {
        let InputArgs { paths, selection } = &self.input;
        selection.start_threads()?;
        let options = selection.options()?;
        let folder = self.batch.out_dir.as_deref().expect("the parser requires it");
        let conversion = Conversion { input_options: selection.input_options()?, product: &self.writer, folder };
        self.batch.run(inputs::sources(paths, selection, Naming::Tables), &conversion, &options, self.strict)
    }
}
