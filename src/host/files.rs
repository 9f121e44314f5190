//! The files of an input, whether they lie on the disk or in an archive.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::archive::Archive;
use super::bytes::Bytes;
use super::fault::is_fault_of_machine;
use super::temporary::{InFolder, named_temporary_file};
use crate::error::{Error, Result};
use crate::model::InputProblem;

pub(crate) fn is_dangling_link(path: &Path) -> bool {
    path.is_symlink() && !path.exists()
}

/// The default is the disk. A file in an archive has a path such as `capture.zip/host/a.att`.
#[derive(Clone, Default)]
pub(crate) struct Files {
    archive: Option<Arc<Archive>>,
    spool_folder: Option<Arc<Path>>,
    /// The first file that this machine, and not the file itself, kept from being read.
    fault: Arc<OnceLock<(PathBuf, InputProblem)>>,
}

impl Files {
    pub fn is_archive(path: &Path) -> bool {
        Archive::is_at(path)
    }

    /// The files in the archive at `path`, which has these `bytes` once any gzip is taken off.
    pub fn of_archive(path: &Path, bytes: Bytes) -> Result<Self, InputProblem> {
        Ok(Self { archive: Some(Arc::new(Archive::new(path, bytes)?)), ..Self::default() })
    }

    /// The same files, with another folder for what must be decompressed.
    pub fn spooling_in(&self, spool_folder: Option<&Path>) -> Self {
        Self { spool_folder: spool_folder.map(Arc::from), ..self.clone() }
    }

    /// The same files, without the faults of earlier readers.
    pub fn afresh(&self) -> Self {
        Self { fault: Arc::default(), ..self.clone() }
    }

    /// Fails if this machine has kept a file from being read. Its reader may have gone on without that file.
    pub fn check_machine(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |(path, problem)| Err(Error::input(path, problem.clone())))
    }

    fn note_fault(&self, path: &Path, error: io::Error) -> io::Error {
        if !is_fault_of_machine(&error) {
            return error;
        }
        let kind = error.kind();
        let (_, problem) = self.fault.get_or_init(|| (path.into(), error.into()));
        io::Error::new(kind, problem.clone())
    }

    /// A file's contents, decompressed if it is gzipped. On the disk it may be a pipe, and `-` is standard input.
    pub fn read(&self, path: &Path) -> io::Result<Bytes> {
        let spool_folder = self.spool_folder.as_deref();
        let read = match &self.archive {
            Some(archive) => archive.read(path, spool_folder).and_then(|bytes| bytes.gunzipped(spool_folder)),
            None => Bytes::read(path, spool_folder),
        };
        read.map_err(|error| self.note_fault(path, error))
    }

    /// The contents of a regular file of at most `limit` bytes, as they are.
    pub fn read_regular(&self, path: &Path, limit: u64) -> io::Result<Bytes> {
        if self.length(path)? > limit {
            return Err(io::Error::other(InputProblem::TooLarge { limit }));
        }
        let read = match &self.archive {
            Some(archive) => archive.read(path, self.spool_folder.as_deref()),
            None => Bytes::read_stored(path, limit, self.spool_folder.as_deref()),
        };
        read.map_err(|error| self.note_fault(path, error))
    }

    /// The length of a regular file. Anything else is an error.
    pub fn length(&self, path: &Path) -> io::Result<u64> {
        if let Some(archive) = &self.archive {
            return archive.length(path);
        }
        let metadata = path.metadata()?;
        if metadata.is_file() { Ok(metadata.len()) } else { Err(io::Error::other("it is no regular file")) }
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.length(path).is_ok()
    }

    /// Whether it is a file, or a link that leads nowhere. Reading such a link tells the user what is missing.
    pub fn stands_for_file(&self, path: &Path) -> bool {
        self.is_file(path) || (self.archive.is_none() && is_dangling_link(path))
    }

    /// When the file, or else the archive that holds it, was last written.
    pub fn modified(&self, path: &Path) -> Option<SystemTime> {
        let on_disk = self.archive.as_ref().map_or(path, |archive| &archive.path);
        on_disk.metadata().and_then(|metadata| metadata.modified()).ok()
    }

    /// The path without links, which is the same for all paths that lead to one file.
    pub fn real_path(&self, path: &Path) -> PathBuf {
        match &self.archive {
            Some(_) => path.into(),
            None => path.canonicalize().unwrap_or_else(|_| path.into()),
        }
    }

    /// The files and folders in `folder`, in order of name. There are none if it cannot be listed.
    pub fn entries(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let Some(archive) = &self.archive else {
            return folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        };
        let entry_holding = |path: &Path| Some(folder.join(path.strip_prefix(folder).ok()?.iter().next()?));
        archive.files_below(folder).filter_map(entry_holding).collect()
    }

    /// All files of the archive. The disk has to be walked instead.
    pub fn archived(&self) -> impl Iterator<Item = &Path> {
        self.archive.iter().flat_map(|archive| archive.files_below(&archive.path))
    }

    /// The folder that holds `folder`. Nothing lies above an archive's top.
    pub fn above(&self, folder: &Path) -> Option<PathBuf> {
        match &self.archive {
            Some(archive) if archive.path == folder => None,
            Some(_) => folder.parent().map(Path::to_owned),
            None => Some(folder.join("..")),
        }
    }

    /// Gives `work` a path that the system can open, for a library that cannot read from memory.
    #[cfg_attr(not(feature = "sqlite"), expect(dead_code, reason = "only SQLite needs it"))]
    pub fn on_disk<T>(&self, path: &Path, work: impl FnOnce(&Path) -> T) -> io::Result<T> {
        if self.archive.is_none() {
            return Ok(work(path));
        }
        let spool_folder = self.spool_folder.as_deref();
        let copy = named_temporary_file(spool_folder).map_err(|error| self.note_fault(path, error))?;
        InFolder::new(&copy, spool_folder)
            .write_all(&self.read(path)?)
            .map_err(|error| self.note_fault(path, error))?;
        Ok(work(copy.path()))
    }
}
