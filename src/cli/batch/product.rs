//! What a batch makes of each capture.

use std::path::{Path, PathBuf};

use crate::cli::outcome::Failure;
use crate::cli::replacement;
use crate::{Capture, Options, Summary};

/// A capture gets one file in each of some folders. `top` is the folder that the user named.
pub trait Product: Sync {
    /// The heading of the files' names in the closing table.
    const HEADING: &str;

    /// What was written for this many captures, in words.
    fn counted(captures: u64) -> String;

    /// There is at least one.
    fn folders(&self, top: &Path) -> Vec<PathBuf>;

    fn extension(&self) -> &'static str;

    /// Writes the files at [`Self::paths`].
    fn write_capture(&self, capture: &Capture, name: &str, top: &Path, options: &Options) -> Result<Summary, Failure>;

    fn file_name(&self, name: &str) -> String {
        format!("{name}.{}", self.extension())
    }

    fn paths(&self, top: &Path, name: &str) -> Vec<PathBuf> {
        self.folders(top).iter().map(|folder| folder.join(self.file_name(name))).collect()
    }

    /// Whether an earlier run has written all files of this capture.
    fn is_there(&self, top: &Path, name: &str) -> bool {
        self.paths(top, name).iter().all(|path| path.metadata().is_ok_and(|file| file.len() > 0))
    }

    /// Makes the folders, and removes what killed runs left there for the captures of these names.
    fn prepare<'a>(&self, top: &Path, names: impl Iterator<Item = &'a str>) -> Result<(), Failure> {
        let file_names: Vec<_> = names.map(|name| self.file_name(name)).collect();
        for folder in self.folders(top) {
            std::fs::create_dir_all(&folder).map_err(|error| Failure::cannot_write(&folder, &error))?;
            replacement::remove_leftovers(&folder, file_names.iter().map(String::as_str));
        }
        Ok(())
    }
}
