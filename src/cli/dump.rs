//! `dump`: the records, or the raw tokens, as text.

use std::io::{self, BufWriter};
use std::path::PathBuf;

use clap::Args;
use sqtt2perfetto::DumpSink;

use crate::Outcome;
use crate::args::Selection;
use crate::inputs::Inputs;

#[derive(Args)]
pub struct Dump {
    /// Streams, RGP files or folders
    #[arg(value_name = "INPUT", required = true)]
    paths: Vec<PathBuf>,
    /// Print the raw tokens; of the filters, only --se applies
    #[arg(long, conflicts_with_all = ["cu", "simd", "slot", "kernel", "dispatch", "cycles"])]
    tokens: bool,
    /// Exit with status 3 if anything was damaged or lost
    #[arg(long, conflicts_with = "tokens")]
    strict: bool,
    #[command(flatten)]
    selection: Selection,
}

impl Dump {
    pub fn run(self) -> Outcome {
        self.selection.start_threads()?;
        let options = self.selection.options()?;
        let inputs = Inputs::open(&self.paths, &self.selection)?;
        let mut out = BufWriter::new(io::stdout().lock());
        if self.tokens {
            inputs.warn_of_passed_over();
            let write = |capture| sqtt2perfetto::write_tokens(capture, |se| options.filter.keeps_se(se), &mut out);
            inputs.captures.iter().try_for_each(write)?;
            return Ok(crate::DONE);
        }
        Ok(inputs.run(options, &mut DumpSink::new(out))?.status(self.strict))
    }
}
