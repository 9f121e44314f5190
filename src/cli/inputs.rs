//! Opens what the command line names.

use std::path::PathBuf;

use rayon::prelude::*;
use sqtt2perfetto::{Capture, Options, Source, Summary, TraceSink};

use crate::args::Selection;
use crate::{Failure, messages};

/// The captures of one run.
pub struct Inputs {
    pub captures: Vec<Capture>,
    /// Every stream file.
    pub files: Vec<PathBuf>,
    /// Why others in the same folders could not be opened.
    pub passed_over: Vec<(PathBuf, String)>,
}

pub fn sources(paths: &[PathBuf], selection: &Selection) -> Vec<sqtt2perfetto::Result<Source>> {
    match paths {
        [first, rest @ ..] if selection.joins_chunks() => vec![Source::from_chunks(first, rest)],
        _ => sqtt2perfetto::discover(paths),
    }
}

impl Inputs {
    /// A bad capture that was named is an error. One that was merely found in a folder is not, if others are good.
    pub fn open(paths: &[PathBuf], selection: &Selection) -> Result<Self, Failure> {
        let options = selection.input_options()?;
        let sources = sources(paths, selection);
        let files = sources.iter().flatten().flat_map(Source::files).map(Into::into).collect();
        let opened: Vec<_> = sources.into_par_iter().map(|source| source?.open(&options)).collect();
        let mut inputs = Self { captures: Vec::new(), files, passed_over: Vec::new() };
        let mut first_error = None;
        for capture in opened {
            match capture {
                Ok(capture) => inputs.captures.push(capture),
                Err(ref error @ sqtt2perfetto::Error::Input { ref path, .. }) if !paths.contains(path) => {
                    inputs.passed_over.push((path.clone(), error.to_string()));
                    first_error.get_or_insert(error.to_string());
                }
                Err(error) => return Err(error.into()),
            }
        }
        match first_error.filter(|_| inputs.captures.is_empty()) {
            Some(error) => Err(Failure::Failed(error)),
            None => Ok(inputs),
        }
    }

    /// Runs with a progress bar, then prints the warnings and the damage.
    pub fn run(&self, options: Options, sink: &mut impl TraceSink) -> Result<Finished, sqtt2perfetto::Error> {
        let summary = messages::with_progress(options, |options| sqtt2perfetto::run(&self.captures, options, sink))?;
        self.warn_of_passed_over();
        messages::findings(&summary);
        Ok(Finished { sound: summary.is_sound() && self.passed_over.is_empty(), summary })
    }

    pub fn warn_of_passed_over(&self) {
        self.passed_over
            .iter()
            .for_each(|(_, problem)| messages::warn(&format!("{problem}; the other captures were read")));
    }
}

pub struct Finished {
    pub summary: Summary,
    pub sound: bool,
}

impl Finished {
    pub fn status(&self, strict: bool) -> u8 {
        if strict && !self.sound { crate::DAMAGED } else { crate::DONE }
    }
}
