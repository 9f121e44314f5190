//! A capture that has been opened but not decoded.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::decoded::SavedCodeSource;
use super::metadata::Metadata;
use super::options::InputOptions;
use super::recording::Recording;
use super::source_finder::{Copies, SourceFinder};
use crate::code::{CodeFile, LoaderEvent};
use crate::decode::Stream;
use crate::error::{Error, Result};
use crate::host::{Files, is_fault_of_machine};
use crate::limits;
use crate::model::{
    Chip, CounterSeries, Damage, Generation, GpuAddress, InputProblem, InputWarning, QueueEvent, RgpWarning, Sources,
    Ticks,
};

/// A stream that was left out of its capture.
#[derive(Clone)]
pub(crate) struct UnreadableStream {
    pub se: u32,
    pub path: PathBuf,
    pub problem: InputProblem,
}

/// One instant on the GPU's clock and on the host's.
#[derive(Clone, Copy)]
pub(crate) struct Calibration {
    pub tick: Ticks,
    pub host_nanos: u64,
}

/// The streams that one GPU recorded at one time, with the code objects and metadata found around them.
#[derive(Clone, Default)]
pub struct Capture {
    pub(crate) name: String,
    /// Its first file, or its decoded folder.
    pub(crate) path: PathBuf,
    /// Where its paths lead.
    pub(crate) files: Files,
    /// The streams are in order of SE, and all of one generation. A capture that was opened has at least one.
    pub(crate) streams: Vec<Recording>,
    pub(crate) unreadable: Vec<UnreadableStream>,
    /// The files of a decoded folder that belong to no one stream, and cannot be read.
    pub(crate) bad_files: Vec<Damage>,
    /// The captures of one process share this list, until one of them changes it.
    pub(crate) code: Arc<Vec<CodeFile>>,
    /// The text of the instructions, as rocprofv3 saved it.
    pub(crate) saved_code: SavedCodeSource,
    pub(super) source_copies: Option<Copies>,
    /// The decoded folder that it is, or that lies beside its streams.
    pub(super) decoded_folder: Option<PathBuf>,
    pub(crate) sources: Sources,
    /// Where an RGP file's code objects were loaded.
    pub(crate) loader_events: Vec<LoaderEvent>,
    /// Whether the caller asked for no code objects, so that their lack needs no warning.
    pub(crate) no_code: bool,
    pub(crate) metadata: Metadata,
    /// The rate of the GPU's realtime clock, if the container gives it.
    pub(crate) realtime_hertz: Option<u64>,
    pub(crate) calibration: Option<Calibration>,
    pub(crate) queue_events: Vec<QueueEvent<Ticks>>,
    pub(crate) counters: Vec<CounterSeries<Ticks>>,
    /// When its first file was last written.
    pub(crate) modified: Option<SystemTime>,
    pub(super) warnings: Vec<InputWarning>,
}

impl Capture {
    /// Adds the code object `elf`, loaded at `base`. Without `base`, its place is worked out from the waves.
    pub fn add_code_object(&mut self, name: &str, elf: Vec<u8>, base: Option<u64>) {
        self.add_code(CodeFile {
            path: name.into(),
            embedded: Some(elf.into()),
            base: base.map(GpuAddress),
            explicit: true,
            ..CodeFile::default()
        });
    }

    /// Its name, from its files' names.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The bytes of all its streams, or of a decoded folder's wave files.
    pub fn stream_bytes(&self) -> u64 {
        self.streams.iter().map(Recording::bytes).sum()
    }

    /// Whether it is a folder that rocprofv3 decoded, and so has records but no tokens.
    pub fn is_decoded_folder(&self) -> bool {
        matches!(self.streams.first(), Some(Recording::Decoded(_)))
    }

    /// The files beside its streams that it reads: code objects, metadata, and those of a decoded folder.
    pub fn side_files(&self) -> impl Iterator<Item = PathBuf> {
        let is_read = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            name.ends_with(b".json") || name.starts_with(b"source_")
        };
        let decoded = self.decoded_folder.iter().flat_map(|folder| self.files.entries(folder)).filter(is_read);
        self.code.iter().map(|file| file.path.clone()).chain(self.metadata.paths.iter().cloned()).chain(decoded)
    }

    /// The text of the source files that its instructions name.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// Fails if a fault of this machine has kept a part of the capture from being read so far.
    pub(crate) fn check_machine(&self) -> Result<()> {
        self.files.check_machine()?;
        // The code files are shared with the capture that first found them.
        self.code.iter().try_for_each(|file| file.files.check_machine())?;
        if let Some(stream) = self.unreadable.iter().find(|stream| stream.problem.is_fault_of_machine()) {
            return Err(Error::input(&stream.path, stream.problem.clone()));
        }
        for warning in &self.warnings {
            if let InputWarning::Rgp { path, warning: RgpWarning::ChunkNotDecompressed { cause, .. } } = warning
                && is_fault_of_machine(&**cause)
            {
                return Err(Error::input(path, InputProblem::Unreadable(cause.clone())));
            }
        }
        Ok(())
    }

    /// The same capture with no more than the first `bytes` of each raw stream.
    pub(crate) fn first_bytes(&self, bytes: u64) -> Self {
        let mut start = self.clone();
        for recording in &mut start.streams {
            if let Recording::Raw(stream) = recording {
                stream.bytes = stream.bytes.part(0, bytes);
            }
        }
        start
    }

    pub(crate) fn warnings(&self) -> Vec<InputWarning> {
        self.warnings.clone()
    }

    /// The capture must have a stream.
    pub(crate) fn generation(&self) -> Generation {
        self.streams[0].generation()
    }

    pub(super) fn has_engine(&self, se: u32) -> bool {
        self.streams.iter().any(|stream| stream.se() == se)
    }

    pub(super) fn add_stream(&mut self, stream: Stream) -> Result<(), InputProblem> {
        if let Some(first) = self.streams.first()
            && first.generation() != stream.generation
        {
            return Err(InputProblem::MixedGenerations { stream: stream.generation, capture: first.generation() });
        }
        if self.streams.len() == limits::STREAMS {
            return Err(InputProblem::TooManyStreams { limit: limits::STREAMS });
        }
        self.streams.push(Recording::Raw(stream));
        Ok(())
    }

    pub(super) fn add_code(&mut self, file: CodeFile) {
        Arc::make_mut(&mut self.code).push(file);
    }

    /// Orders the streams and applies the options on the chip, code and source, once all files are in.
    pub(super) fn complete(mut self, options: &InputOptions) -> Result<Self> {
        self.streams.sort_by_key(Recording::se);
        // Many captures may be opened before the first is decoded. Each has had its first and last pages read.
        for stream in &self.streams {
            stream.forget();
        }
        if let Some(chip) = options.chip {
            self.set_chip(chip)?;
        }
        self.decoded_folder = self.source_copies.as_ref().map(|copies| copies.folder.clone());
        if !options.no_source {
            self.sources = Sources::new(SourceFinder::new(self.source_copies.take(), options.source_maps.clone()));
        }

        self.no_code = options.no_code;
        if options.no_code {
            self.code = Arc::default();
            self.saved_code = SavedCodeSource::None;
        } else if !self.is_decoded_folder() {
            for (path, base) in &options.code_objects {
                self.add_named_code(path, base.map(GpuAddress), options)?;
            }
        }
        Ok(self)
    }

    fn set_chip(&mut self, chip: &'static Chip) -> Result<()> {
        if chip.generation != self.generation() {
            return Err(Error::input(&self.path, InputProblem::WrongChip { chip, capture: self.generation() }));
        }
        if self.metadata.chip.replace(chip) != Some(chip) {
            self.metadata.product = None;
        }
        Ok(())
    }

    /// Adds a file that the caller named. If it was also found beside the streams, it takes the place of that entry.
    fn add_named_code(&mut self, path: &Path, base: Option<GpuAddress>, options: &InputOptions) -> Result<()> {
        let real_path = path.canonicalize().map_err(|error| Error::input(path, error))?;
        let is_same_file =
            |file: &mut CodeFile| !file.explicit && file.path.canonicalize().is_ok_and(|found| found == real_path);
        let replaced = Arc::make_mut(&mut self.code).extract_if(.., is_same_file).last();
        // With its id, the streams' load markers would place it, but an address from the caller outranks them.
        let id = if base.is_none() { replaced.and_then(|file| file.id) } else { None };
        let named = CodeFile { path: path.into(), id, base, explicit: true, ..CodeFile::default() };
        let target = (self.generation(), self.metadata.chip);
        let files = options.bundles.expand(named, target, options.spool_folder.as_deref());
        Arc::make_mut(&mut self.code).extend(files.map_err(|problem| Error::input(path, problem))?);
        Ok(())
    }
}
