//! The hidden file in which an output is written, until it is whole.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::TempPath;

use crate::cli::interrupt;

const PREFIX: &str = ".sqtt2perfetto-";
const RANDOM_LETTERS: usize = 6;
/// Linux follows no more links than this.
const MOST_LINKS: usize = 40;

/// A hidden file that takes the place of `target` once it is whole. Dropping it removes it.
pub struct Replacement {
    hidden: TempPath,
    target: PathBuf,
}

impl Replacement {
    pub fn create(path: &Path) -> io::Result<(File, Self)> {
        let target = behind_links(path)?;
        let folder = match target.parent() {
            Some(folder) if folder != Path::new("") => folder,
            _ => Path::new("."),
        };
        // As with a shell's `>`, a file that exists must be writable, and keeps its permissions.
        let permissions = match File::options().write(true).open(&target) {
            Ok(existing) => Some(existing.metadata()?.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        // An interrupt must not come between making the file and listing it.
        let mut stake = interrupt::at_stake();
        let prefix = prefix_for(target.file_name().unwrap_or_default());
        // `create_new` gives the usual permissions, where a temporary file's are its owner's alone.
        let created = tempfile::Builder::new()
            .prefix(&prefix)
            .rand_bytes(RANDOM_LETTERS)
            .make_in(folder, |name| File::create_new(name));
        let (file, hidden) = created?.into_parts();
        stake.unfinished.push(hidden.to_path_buf());
        if let Some(permissions) = permissions {
            file.set_permissions(permissions)?;
        }
        // The lock tells a file in use from a leftover. Not every file system has locks.
        let _ = file.try_lock();
        Ok((file, Self { hidden, target }))
    }

    pub fn put_in_place(self) -> io::Result<()> {
        interrupt::at_stake().unfinished.retain(|path| *path != *self.hidden);
        self.hidden.persist(self.target).map_err(|failed| failed.error)
    }
}

/// If the path is a link, the link stays and the file behind it is written, whether that exists or not.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(next) = path.read_link() else { return Ok(path) };
        path = path.parent().unwrap_or(Path::new("")).join(next);
    }
    Err(io::Error::other("its links go round in a circle"))
}

/// A hash stands for the output's name, which may be as long as a name can be.
fn prefix_for(name: &OsStr) -> String {
    let hash = Sha256::digest(name.as_encoded_bytes());
    format!("{PREFIX}{:08x}-", u32::from_be_bytes(*hash.first_chunk().expect("a digest has 32 bytes")))
}

/// Removes the hidden files that killed runs left in `folder` for these outputs. Those of other outputs stay, since
/// another machine may be writing them, and its locks need not show here.
pub fn remove_leftovers<'a>(folder: &Path, outputs: impl Iterator<Item = &'a str>) {
    let mut prefixes: HashSet<_> = outputs.map(|name| prefix_for(name.as_ref())).collect();
    // Earlier versions put no hash in the name.
    prefixes.insert(PREFIX.into());
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let prefix = name.get(..name.len().saturating_sub(RANDOM_LETTERS));
        let is_ours = prefix.is_some_and(|prefix| prefixes.contains(prefix));
        if is_ours && entry.file_type().is_ok_and(|kind| kind.is_file()) && !is_in_use(&entry.path()) {
            // A leftover that stays does no harm to this run.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

fn is_in_use(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}
