//! `report`: where the cycles go, or what an edit changed.

use std::path::PathBuf;

use clap::Args;

use crate::args::Selection;
use crate::inputs::Inputs;
use crate::{Failure, Outcome};

#[derive(Args)]
pub struct Report {
    /// Streams, RGP files or folders
    #[arg(value_name = "INPUT", required = true)]
    paths: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Print rocprofv3's table of statistics for each instruction
    #[arg(long, conflicts_with_all = ["json", "diff"])]
    csv: bool,
    /// Compare two inputs: before an edit, and after it
    #[arg(long)]
    diff: bool,
    /// Exit with status 3 if anything was damaged or lost
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    selection: Selection,
}

impl Report {
    pub fn run(self) -> Outcome {
        self.selection.start_threads()?;
        if self.diff {
            let [before, after] = &self.paths[..] else {
                return Err(Failure::Usage("--diff takes two inputs: before the edit, and after it".into()));
            };
            let ((before, first), (after, second)) =
                (self.analyse(std::slice::from_ref(before))?, self.analyse(std::slice::from_ref(after))?);
            crate::print(
                |out| if self.json { before.write_diff_json(&after, out) } else { before.write_diff(&after, out) },
            )?;
            return Ok(first.max(second));
        }
        let (report, status) = self.analyse(&self.paths)?;
        crate::print(|out| match (self.json, self.csv) {
            (true, _) => report.write_json(out),
            (_, true) => report.write_csv(out),
            _ => report.write_text(out),
        })?;
        Ok(status)
    }

    fn analyse(&self, paths: &[PathBuf]) -> Result<(sqtt2perfetto::Report, u8), Failure> {
        let (options, mut report) = (self.selection.options()?, sqtt2perfetto::Report::default());
        let finished = Inputs::open(paths, &self.selection)?.run(options, &mut report)?;
        Ok((report, finished.status(self.strict)))
    }
}
