//! `annotate`: the assembly or the source, with the cycles beside each line.

use std::io;

use anstream::{AutoStream, ColorChoice};
use clap::Args;

use crate::analysis::KernelFigures;
use crate::cli::inputs::InputArgs;
use crate::cli::outcome::{self, Failure, Outcome};
use crate::cli::stdout;
use crate::{AnnotateOptions, Report};

#[derive(Args)]
pub struct Annotate {
    /// List the source lines, and not the instructions
    #[arg(long)]
    by_source: bool,
    /// Show only this loop; they are numbered from 1, in order of address
    #[arg(long = "loop", value_name = "N")]
    only_loop: Option<usize>,
    /// Exit with status 3 if anything was damaged or lost
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl Annotate {
    pub fn run(self) -> Outcome {
        let (inputs, options) = self.input.open()?;
        let mut report = Report::default();
        let summary = inputs.run(&options, &mut report)?;
        let kernels: Vec<_> = report.captures().iter().flat_map(|capture| &capture.kernels).collect();
        self.check_that_there_is_code(&kernels)?;

        let mut shown = AnnotateOptions::default();
        shown.by_source = self.by_source;
        shown.only_loop = self.only_loop;
        shown.colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        stdout::print(|out| report.write_annotated(&shown, out))?;
        Ok(outcome::status(inputs.are_sound(&summary), self.strict))
    }

    fn check_that_there_is_code(&self, kernels: &[&KernelFigures]) -> Result<(), Failure> {
        if kernels.iter().all(|kernel| kernel.executed().next().is_none()) {
            return Err(Failure::Failed(
                "no traced instruction is matched to code, so there is nothing to annotate; `report` works without code"
                    .into(),
            ));
        }
        let most_loops = kernels.iter().map(|kernel| kernel.loops.len()).max().unwrap_or(0);
        let Some(number) = self.only_loop.filter(|number| !(1..=most_loops).contains(number)) else { return Ok(()) };
        Err(Failure::Usage(match most_loops {
            0 => format!("there is no loop {number}: no traced wave made a whole pass through any loop"),
            1 => format!("there is no loop {number}, only loop 1"),
            _ => format!("there is no loop {number}, only loops 1 to {most_loops}"),
        }))
    }
}
