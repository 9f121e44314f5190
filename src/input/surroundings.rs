//! The code objects and metadata that lie around a stream.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::capture::Capture;
use super::decoded;
use super::metadata::{self, Metadata, Process};
use super::names::{self, CaptureName, CodeObjectName};
use super::source_finder::Copies;
use crate::code::CodeFile;
use crate::host::Files;
use crate::model::{Chip, GpuAddress, InputWarning};

/// A folder that holds streams. It is listed once, for all the processes that wrote into it.
pub(super) struct Folder {
    path: PathBuf,
    code_paths: OnceLock<Vec<PathBuf>>,
}

/// What one profiled process left in one folder. It is read once, for all the captures of that process.
pub(super) struct Surroundings {
    folder: Arc<Folder>,
    /// What the names of the process's files start with, if they follow a profiler's pattern.
    prefix: Option<String>,
    contents: OnceLock<Contents>,
}

struct Contents {
    process: Process,
    code: Arc<Vec<CodeFile>>,
    /// The chip in the names of the process's code objects, if they all name the same.
    chip: Option<&'static Chip>,
    warnings: Vec<InputWarning>,
}

impl Folder {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), code_paths: OnceLock::new() }
    }

    /// The files that could be code objects, in order of name.
    fn code_paths(&self, files: &Files) -> &[PathBuf] {
        self.code_paths.get_or_init(|| {
            let is_code =
                |path: &PathBuf| names::could_be_code_object(&names::file_name(path)) && files.stands_for_file(path);
            files.entries(&self.path).into_iter().filter(is_code).collect()
        })
    }

    /// Where the decoded folders of its streams may be. By default, the streams lie one level below those.
    pub fn places_for_decoded(&self, files: &Files) -> Vec<PathBuf> {
        const LEVELS: usize = 3;
        std::iter::successors(Some(self.path.clone()), |folder| files.above(folder)).take(LEVELS).collect()
    }
}

impl Surroundings {
    pub fn new(folder: Arc<Folder>, prefix: Option<String>) -> Self {
        Self { folder, prefix, contents: OnceLock::new() }
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Completes a capture of raw streams. Unless it `has_all_streams` of its folder, the user has chosen some.
    pub fn add_to(&self, capture: &mut Capture, name: &CaptureName, files: &Files, has_all_streams: bool) {
        // An RGP file that brings its own code needs nothing from its neighbours.
        if !capture.code.is_empty() {
            return;
        }
        capture.code = self.contents(files).code.clone();
        self.fill_in(&mut capture.metadata, name.agent_and_dispatch(), files, &mut capture.warnings);
        // A chip of another generation than the streams' is another GPU of the same machine.
        capture.metadata.chip = capture.metadata.chip.filter(|chip| chip.generation == capture.generation());

        if let Some(name) = name.decoded_folder() {
            let places = self.folder.places_for_decoded(files);
            let decoded = decoded::beside_streams(files, &places, &name, &mut capture.warnings);
            if has_all_streams
                && let Some(folder) = &decoded.folder
                && let Some(&se) = decoded.engines_with_waves.iter().find(|&&se| !capture.has_engine(se))
            {
                capture.warnings.push(InputWarning::StreamOnlyDecoded { se, folder: folder.clone() });
            }
            capture.metadata.counter_names = decoded.counter_names;
            capture.saved_code = decoded.saved_code;
            capture.source_copies = decoded.folder.map(|folder| Copies { files: files.clone(), folder });
        }
    }

    /// Whether the process's files list the GPU with this handle, if they list any by its handle.
    pub fn has_agent(&self, handle: u64, files: &Files) -> Option<bool> {
        self.contents(files).process.has_agent(handle)
    }

    /// Adds what the process's files say of the capture with this agent and dispatch.
    pub fn fill_in(
        &self,
        metadata: &mut Metadata,
        (agent, dispatch): (Option<u64>, Option<u64>),
        files: &Files,
        warnings: &mut Vec<InputWarning>,
    ) {
        let contents = self.contents(files);
        warnings.extend(contents.warnings.iter().cloned());
        contents.process.describe(metadata, agent, dispatch);
        metadata.chip = metadata.chip.or(contents.chip);
    }

    fn contents(&self, files: &Files) -> &Contents {
        self.contents.get_or_init(|| {
            let mut warnings = Vec::new();
            let process = match &self.prefix {
                Some(prefix) => metadata::read_process(&self.folder.path, prefix, files, &mut warnings),
                None => Process::default(),
            };
            let code = Arc::new(self.code_files(&process, files));
            Contents { code, chip: self.chip_in_names(files), process, warnings }
        })
    }

    fn is_of_this_process(&self, name: &CodeObjectName) -> bool {
        self.prefix.as_deref() == Some(name.prefix)
    }

    fn code_files(&self, process: &Process, files: &Files) -> Vec<CodeFile> {
        let mut found = Vec::new();
        let mut of_other_processes = Vec::new();
        for path in self.folder.code_paths(files) {
            let file_name = names::file_name(path);
            let listed_id = process.code_ids.get(&file_name).copied();
            let file = CodeFile { path: path.clone(), files: files.clone(), id: listed_id, ..CodeFile::default() };
            let id = match CodeObjectName::parse(&file_name) {
                Some(name) if self.is_of_this_process(&name) => Some(name.id),
                Some(_) => {
                    of_other_processes.push(file);
                    continue;
                }
                None => listed_id,
            };
            let base = id.and_then(|id| process.load_bases.get(&id)).map(|&base| GpuAddress(base));
            found.push(CodeFile { id, base, ..file });
        }
        // The stream may have been renamed. Without ids, these count only if a wave's records fit them.
        if found.iter().all(|file| file.id.is_none()) {
            found.append(&mut of_other_processes);
        }
        found
    }

    fn chip_in_names(&self, files: &Files) -> Option<&'static Chip> {
        let mut chips = self.folder.code_paths(files).iter().filter_map(|path| {
            let file_name = names::file_name(path);
            let name = CodeObjectName::parse(&file_name).filter(|name| self.is_of_this_process(name))?;
            Chip::named(name.chip)
        });
        let first = chips.next()?;
        chips.all(|chip| chip == first).then_some(first)
    }
}
