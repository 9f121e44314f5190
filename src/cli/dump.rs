//! `dump`: the records, or the raw tokens, as text.

use std::io::{self, BufWriter};

use clap::Args;

use crate::DumpSink;
use crate::cli::inputs::InputArgs;
use crate::cli::messages;
use crate::cli::outcome::{self, DONE, Outcome};

#[derive(Args)]
pub struct Dump {
    /// Print the raw tokens; of the filters, only --se applies
    #[arg(long, conflicts_with_all = ["cu", "simd", "slot", "kernel", "dispatch", "cycles"])]
    tokens: bool,
    /// Exit with status 3 if anything was damaged or lost
    #[arg(long, conflicts_with = "tokens")]
    strict: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl Dump {
    pub fn run(self) -> Outcome {
        let (inputs, options) = self.input.open()?;
        let mut out = BufWriter::new(io::stdout().lock());
        if self.tokens {
            inputs.warn_of_passed_over();
            let has_streams = inputs.captures.iter().any(|capture| !capture.is_decoded_folder());
            for capture in &inputs.captures {
                match crate::write_tokens(capture, |se| options.filter.keeps_se(se), &mut out) {
                    Err(error) if capture.is_decoded_folder() && has_streams => messages::note(&error.to_string()),
                    written => written?,
                }
            }
            return Ok(DONE);
        }
        let summary = inputs.run(&options, &mut DumpSink::new(out))?;
        Ok(outcome::status(inputs.are_sound(&summary), self.strict))
    }
}
