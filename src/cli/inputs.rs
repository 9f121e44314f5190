//! Opens what the command line names.

use std::path::{Path, PathBuf};

use clap::Args;
use rayon::prelude::*;

use crate::cli::args::Selection;
use crate::cli::names::{Named, Naming};
use crate::cli::outcome::Failure;
use crate::cli::remarks::{self, Remark};
use crate::cli::{cures, messages, output};
use crate::{Capture, Error, InputProblem, Options, Source, Summary, TraceSink};

/// The arguments of every command that reads captures and writes no trace.
#[derive(Args)]
pub struct InputArgs {
    /// Streams, RGP files, folders or archives
    #[arg(value_name = "INPUT", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub selection: Selection,
}

impl InputArgs {
    /// Starts the threads and opens the captures. Also gives the options to run them with.
    pub fn open(&self) -> Result<(Inputs, Options), Failure> {
        self.selection.start_threads()?;
        let options = self.selection.options()?;
        Ok((Inputs::open(&self.paths, &self.selection)?, options))
    }
}

/// The captures of one run.
pub struct Inputs {
    /// There is at least one.
    pub captures: Vec<Capture>,
    /// Their names in tables, which are unique.
    pub names: Vec<String>,
    /// The paths that were named, also in options, and the files of all streams, whether or not they could be read.
    files: Vec<PathBuf>,
    pub passed_over: Vec<PassedOver>,
    /// Whether the command runs other inputs too, so that notes must say which they are about.
    pub is_one_of_several: bool,
}

/// A capture that was found in a folder and could not be opened.
pub struct PassedOver {
    pub path: PathBuf,
    /// The path, the problem and its cure.
    pub message: String,
}

impl PassedOver {
    pub const CONSEQUENCE: &str = "the other captures were read";

    fn remark(&self) -> Remark {
        Remark::PassedOver(format!("{}; {}", self.message, Self::CONSEQUENCE))
    }
}

pub fn sources(paths: &[PathBuf], selection: &Selection, naming: Naming) -> Vec<Named> {
    naming.apply(match paths {
        [first, rest @ ..] if selection.joins_chunks() => vec![Source::from_chunks(first, rest)],
        _ => crate::discover(paths),
    })
}

/// Whether the problem lies in the capture, and not in this machine or in a code object that the user named.
fn is_captures_own(problem: &InputProblem) -> bool {
    !problem.is_fault_of_machine() && !matches!(problem, InputProblem::UnusableCodeObject(_))
}

impl Inputs {
    /// A bad capture that was named is an error. One that was merely found in a folder is not, if others are good.
    pub fn open(paths: &[PathBuf], selection: &Selection) -> Result<Self, Failure> {
        Self::open_some(paths, selection, |_| true)
    }

    /// Opens only the captures whose names are wanted.
    pub fn open_some(
        paths: &[PathBuf],
        selection: &Selection,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Self, Failure> {
        let options = selection.input_options()?;
        let mut sources = sources(paths, selection, Naming::Tables);
        sources.retain(|named| is_wanted(&named.name));
        let code_objects = options.code_objects.iter().map(|(path, _)| path.clone());
        let streams = sources.iter().flat_map(|named| &named.source).flat_map(Source::files).map(PathBuf::from);
        let files = streams.chain(paths.iter().cloned()).chain(code_objects).chain(selection.control_file()).collect();
        let opened: Vec<_> = sources
            .into_par_iter()
            .map(|Named { name, source }| (name, source.and_then(|source| source.open(&options))))
            .collect();

        let mut captures = Vec::new();
        let mut names = Vec::new();
        let mut passed_over = Vec::new();
        for (name, result) in opened {
            match result {
                Ok(capture) => {
                    captures.push(capture);
                    names.push(name);
                }
                Err(error) => match &error {
                    Error::Input { path, cause, .. } if !paths.contains(path) && is_captures_own(cause) => {
                        passed_over.push(PassedOver { path: path.clone(), message: cures::explain(&error) });
                    }
                    _ => return Err(error.into()),
                },
            }
        }
        if captures.is_empty()
            && let Some(first) = passed_over.first()
        {
            return Err(Failure::BadInput(first.message.clone()));
        }
        Ok(Self { captures, names, files, passed_over, is_one_of_several: false })
    }

    /// A stream, an RGP file or an archive that is in memory.
    pub fn of_bytes(bytes: Vec<u8>, selection: &Selection) -> Result<Self, Failure> {
        let capture = Capture::from_bytes("bytes", bytes, &selection.input_options()?)?;
        let names = vec![Naming::Tables.safe_name(capture.name())];
        Ok(Self {
            captures: vec![capture],
            names,
            files: Vec::new(),
            passed_over: Vec::new(),
            is_one_of_several: false,
        })
    }

    /// Runs with a progress bar, and then prints the warnings and the damage.
    pub fn run(&self, options: &Options, sink: &mut impl TraceSink) -> Result<Summary, Failure> {
        let summary = messages::with_progress(options, |options| crate::run(&self.captures, options, sink))?;
        self.print_remarks(&summary);
        Ok(summary)
    }

    pub fn remarks(&self, summary: &Summary) -> Vec<Remark> {
        self.passed_over.iter().map(PassedOver::remark).chain(remarks::on(summary, self.is_one_of_several)).collect()
    }

    pub fn print_remarks(&self, summary: &Summary) {
        remarks::print(self.remarks(summary));
    }

    pub fn warn_of_passed_over(&self) {
        remarks::print(self.passed_over.iter().map(PassedOver::remark));
    }

    /// The files of the streams, and the paths that were named.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Refuses an output that the run reads, under whatever name.
    pub fn keep_from(&self, output: &Path) -> Result<(), Failure> {
        let side_files = self.captures.iter().flat_map(Capture::side_files);
        output::keep_inputs(output, self.files.iter().cloned().chain(side_files))
    }

    /// The totals of a run over these captures, in words.
    pub fn totals(&self, summary: &Summary) -> String {
        messages::totals(summary, self.passed_over.len() as u64)
    }

    /// Whether all captures were opened, and the run that gave `summary` found no damage in them.
    pub fn are_sound(&self, summary: &Summary) -> bool {
        self.passed_over.is_empty() && summary.is_sound()
    }
}
