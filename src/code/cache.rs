//! Lets captures share their code objects, so that each is mapped, parsed and disassembled once.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::SystemTime;
use std::{fmt, io};

use rustc_hash::FxBuildHasher;

use super::file::CodeFile;
use super::machine_code::MachineCode;
use super::object::CodeObject;
use crate::host::Bytes;
use crate::model::{Cause, CodeProblem, Generation};

/// The code objects that have been opened, with their instructions, source lines and operands.
///
/// Every run has one. To share it among several runs, put it in [`Options::code_cache`](crate::Options::code_cache).
/// Those runs then also share whatever the first of them got from its disassembler. Copies of a file count as one
/// object, and objects that no run uses are dropped once there are many.
#[derive(Default)]
pub struct CodeCache(Mutex<Objects>);

#[derive(Default)]
struct Objects {
    by_file: HashMap<FileKey, Weak<CodeObject>>,
    by_content: HashMap<ContentKey, Arc<CodeObject>>,
    /// How many were in use when the others were last dropped.
    in_use: usize,
}

/// Finds a file again without reading it. One that has been rebuilt meanwhile has another key.
#[derive(PartialEq, Eq, Hash)]
struct FileKey {
    canonical_path: PathBuf,
    bytes: u64,
    modified: Option<SystemTime>,
    generation: Generation,
}

/// Finds the one object that may have the same content, without reading all of a large file.
#[derive(PartialEq, Eq, Hash)]
struct ContentKey {
    bytes: usize,
    hash_of_start: u64,
    generation: Generation,
}

impl CodeCache {
    /// The object in `file`, for a capture of this generation.
    pub(super) fn open(
        &self,
        file: &CodeFile,
        generation: Generation,
        spool_folder: Option<&Path>,
    ) -> Result<Arc<CodeObject>, CodeProblem> {
        let mut objects = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bytes) = &file.embedded {
            return objects.with_content(bytes.clone(), generation);
        }
        // A file in an archive has no canonical path, and so no key.
        let key = FileKey::new(&file.path, generation).ok();
        if let Some(key) = &key
            && let Some(object) = objects.by_file.get(key).and_then(Weak::upgrade)
        {
            return Ok(object);
        }
        let bytes = file
            .files
            .spooling_in(spool_folder)
            .read(&file.path)
            .map_err(|error| CodeProblem::Unreadable(Cause::new(error)))?;
        let object = objects.with_content(bytes, generation)?;
        if let Some(key) = key {
            objects.by_file.insert(key, Arc::downgrade(&object));
        }
        Ok(object)
    }
}

impl fmt::Debug for CodeCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CodeCache").finish_non_exhaustive()
    }
}

impl Objects {
    /// This many objects are kept although no run uses them.
    const MOST_UNUSED: usize = 64;

    fn with_content(&mut self, bytes: Bytes, generation: Generation) -> Result<Arc<CodeObject>, CodeProblem> {
        let key = ContentKey::new(&bytes, generation);
        if let Some(object) = self.by_content.get(&key)
            && object.source.elf_file().is_some_and(|known| known[..] == bytes[..])
        {
            return Ok(object.clone());
        }
        let object = Arc::new(CodeObject::new(MachineCode::parse(bytes, generation)?));
        // The bound doubles with those in use, so that the search for unused ones takes linear time in all.
        if self.by_content.len() >= 2 * self.in_use + Self::MOST_UNUSED {
            self.drop_unused();
        }
        self.by_content.insert(key, object.clone());
        Ok(object)
    }

    fn drop_unused(&mut self) {
        self.by_content.retain(|_, object| Arc::strong_count(object) > 1);
        self.by_file.retain(|_, object| object.strong_count() > 0);
        self.in_use = self.by_content.len();
    }
}

impl FileKey {
    fn new(path: &Path, generation: Generation) -> io::Result<Self> {
        let metadata = path.metadata()?;
        let modified = metadata.modified().ok();
        Ok(Self { canonical_path: path.canonicalize()?, bytes: metadata.len(), modified, generation })
    }
}

impl ContentKey {
    const HASHED_BYTES: usize = 1 << 16;

    fn new(bytes: &[u8], generation: Generation) -> Self {
        let start = &bytes[..bytes.len().min(Self::HASHED_BYTES)];
        Self { bytes: bytes.len(), hash_of_start: FxBuildHasher.hash_one(start), generation }
    }
}
