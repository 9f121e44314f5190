//! The files of one capture, and how to open them.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::capture::{Capture, UnreadableStream};
use super::container;
use super::decoded_capture;
use super::names::CaptureName;
use super::neighbourhood::Neighbourhood;
use super::options::InputOptions;
use super::surroundings::Surroundings;
use crate::error::{Error, Result};
use crate::host::{Bytes, Files};
use crate::limits;
use crate::model::InputProblem;

/// The files of one capture, as [`discover`](crate::discover) found them. None of them has been read yet.
#[derive(Clone)]
pub struct Source {
    pub(super) name: CaptureName,
    /// There is at least one. A decoded folder has just its index.
    pub(super) stream_files: Vec<StreamFile>,
    pub(super) form: Form,
    /// Where their paths lead.
    pub(super) files: Files,
    pub(super) below_root: Option<PathBuf>,
}

#[derive(Clone)]
pub(super) enum Form {
    /// Each file has whole streams.
    Streams(Arc<Surroundings>),
    /// The files are pieces of one stream.
    Chunks(Arc<Surroundings>),
    /// rocprofv3 decoded the streams into this folder.
    Decoded(PathBuf, Arc<Neighbourhood>),
}

#[derive(Clone)]
pub(super) struct StreamFile {
    pub path: PathBuf,
    /// The shader engine in its name.
    pub se: Option<u32>,
}

impl Source {
    /// The capture's name.
    pub fn name(&self) -> String {
        self.name.display()
    }

    /// Its stream files, or a decoded folder's `filenames.json`; never empty. A file in an archive has a path such as
    /// `capture.zip/host/a.att`.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.stream_files.iter().map(|file| file.path.as_path())
    }

    /// The folder that holds it, counted from the folder that was searched; none if its files were named.
    pub fn subfolder(&self) -> Option<&Path> {
        self.below_root.as_deref()
    }

    /// Reads the files' headers and the metadata around them. It fails if no stream can be read, or through a fault of
    /// this machine. Other streams that cannot be read are reported as damage when the capture is run.
    pub fn open(&self, options: &InputOptions) -> Result<Capture> {
        let files = self.files.afresh().spooling_in(options.spool_folder.as_deref());
        let first = &self.stream_files[0].path;
        let mut capture =
            Capture { name: self.name(), path: first.clone(), files: files.clone(), ..Capture::default() };
        match &self.form {
            Form::Streams(_) => self.read_files(&mut capture, &files, options)?,
            Form::Chunks(_) => self.read_chunks(&mut capture, &files, options)?,
            Form::Decoded(folder, neighbourhood) => {
                capture.path = folder.clone();
                capture.metadata = neighbourhood.describe(&self.name, &files, &mut capture.warnings);
                decoded_capture::read(&mut capture, &files, folder, options)
                    .map_err(|problem| Error::input(folder, problem))?;
            }
        }
        // Standard input has no date and lies in no folder.
        if first != Path::new("-") {
            capture.modified = files.modified(first);
            if let Form::Streams(surroundings) | Form::Chunks(surroundings) = &self.form {
                surroundings.add_to(&mut capture, &self.name, &files, self.below_root.is_some());
            }
        }
        capture.check_machine()?;
        capture.complete(options)
    }

    fn read_files(&self, capture: &mut Capture, files: &Files, options: &InputOptions) -> Result<()> {
        let mut unreadable = Vec::new();
        for file in &self.stream_files {
            match file.read(capture, files, options) {
                Ok(()) => {}
                Err(problem @ InputProblem::TooManyStreams { .. }) => return Err(Error::input(&file.path, problem)),
                Err(problem) if problem.is_fault_of_machine() => return Err(Error::input(&file.path, problem)),
                Err(problem) => {
                    unreadable.push(UnreadableStream { se: file.se.unwrap_or(0), path: file.path.clone(), problem });
                }
            }
        }
        if capture.streams.is_empty() {
            // A file that can be read has a stream, so every file has failed.
            let first = unreadable.swap_remove(0);
            return Err(Error::input(&first.path, first.problem));
        }
        capture.unreadable.append(&mut unreadable);
        Ok(())
    }

    fn read_chunks(&self, capture: &mut Capture, files: &Files, options: &InputOptions) -> Result<()> {
        let spool_folder = options.spool_folder.as_deref();
        let mut chunks = Vec::new();
        for path in self.files() {
            chunks.push(files.read(path).map_err(|error| Error::input(path, error))?);
        }
        let mut joined: Box<dyn Read> = Box::new(io::empty());
        for chunk in &chunks {
            joined = Box::new(joined.chain(&chunk[..]));
        }

        let StreamFile { path, se } = &self.stream_files[0];
        let bytes =
            Bytes::spool(joined, limits::SPOOLED_BYTES, spool_folder).map_err(|error| Error::input(path, error))?;
        container::read(capture, path, &bytes, *se, options).map_err(|problem| Error::input(path, problem))
    }
}

impl StreamFile {
    fn read(&self, capture: &mut Capture, files: &Files, options: &InputOptions) -> Result<(), InputProblem> {
        let bytes = files.read(&self.path)?;
        container::read(capture, &self.path, &bytes, self.se, options)
    }
}
