//! A code object that has been found but not opened.

use std::path::PathBuf;

use crate::host::{Bytes, Files};
use crate::model::GpuAddress;

/// A code object that waves may have entered.
#[derive(Clone, Default)]
pub(crate) struct CodeFile {
    pub path: PathBuf,
    /// Where `path` leads.
    pub files: Files,
    /// Its contents, if they lie inside the file at `path`.
    pub embedded: Option<Bytes>,
    /// Its id in the streams' load markers.
    pub id: Option<u64>,
    /// Where its ELF address 0 was loaded.
    pub base: Option<GpuAddress>,
    /// The pipeline hash by which an RGP file's [`LoaderEvent`]s name it.
    pub hash: Option<u128>,
    /// Whether the user named it.
    pub explicit: bool,
}

impl CodeFile {
    /// A file in an archive would be inflated again. Its path leads to no file on the disk.
    pub fn is_quick_to_reopen(&self) -> bool {
        self.embedded.is_some() || self.path.is_file()
    }
}

/// An RGP file's record of where a code object was loaded.
#[derive(Clone, Copy)]
pub(crate) struct LoaderEvent {
    pub hash: u128,
    pub base: GpuAddress,
}
