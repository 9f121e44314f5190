//! Notices that open captures were written anew.
//!
//! Their files stay mapped, so the work would mix the old capture with the new one, or die of a signal.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::cli::outcome::Failure;

/// How each file was when it was opened.
pub struct Stamps(Vec<(PathBuf, Stamp)>);

#[derive(PartialEq)]
struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(|found| found.is_file())?;
        Some(Self { bytes: file.len(), modified: file.modified().ok()? })
    }
}

impl Stamps {
    pub fn of(paths: &[PathBuf]) -> Self {
        Self(paths.iter().filter_map(|path| Some((path.clone(), Stamp::of(path)?))).collect())
    }

    /// A file that is gone does no harm, since its mapping outlives it.
    pub fn check(&self) -> Result<(), Failure> {
        match self.0.iter().find(|(path, then)| Stamp::of(path).is_some_and(|now| now != *then)) {
            Some((path, _)) => Err(Failure::BadInput(format!(
                "{} has changed since it was opened; open it again, or keep a report to compare with",
                path.display()
            ))),
            None => Ok(()),
        }
    }
}
