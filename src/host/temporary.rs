//! Makes temporary files, whose errors name the folder that they are in.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A temporary file could not be made or written. It travels inside an [`io::Error`] of the same kind.
#[derive(Debug, thiserror::Error)]
#[error("{source}, in the temporary folder {}", folder.display())]
#[non_exhaustive]
pub struct SpoolError {
    /// The folder that was to hold the file.
    pub folder: PathBuf,
    /// What the system said.
    pub source: io::Error,
}

pub(super) fn chosen(spool_folder: Option<&Path>) -> PathBuf {
    spool_folder.map_or_else(std::env::temp_dir, Path::to_owned)
}

pub(super) fn in_folder(folder: &Path, source: io::Error) -> io::Error {
    // Another folder would not help with that.
    if is_out_of_descriptors(&source) {
        return source;
    }
    io::Error::new(source.kind(), SpoolError { folder: folder.into(), source })
}

/// Whether the process or the system has too many open files.
pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    // These are ENFILE and EMFILE, for which there is no `ErrorKind`.
    cfg!(unix) && matches!(error.raw_os_error(), Some(23 | 24))
}

pub(super) fn temporary_file(spool_folder: Option<&Path>) -> io::Result<File> {
    let folder = chosen(spool_folder);
    tempfile::tempfile_in(&folder).map_err(|error| in_folder(&folder, error))
}

pub(super) fn named_temporary_file(spool_folder: Option<&Path>) -> io::Result<NamedTempFile> {
    let folder = chosen(spool_folder);
    NamedTempFile::new_in(&folder).map_err(|error| in_folder(&folder, error))
}

/// Writes to a temporary file in `folder`, so that a full disk can be told from a bad input.
pub(super) struct InFolder<W> {
    pub writer: W,
    pub folder: PathBuf,
}

impl<W> InFolder<W> {
    pub fn new(writer: W, spool_folder: Option<&Path>) -> Self {
        Self { writer, folder: chosen(spool_folder) }
    }
}

impl<W: Write> Write for InFolder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| in_folder(&self.folder, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| in_folder(&self.folder, error))
    }
}
