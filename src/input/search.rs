//! Searches a folder or an archive for streams and decoded folders.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::decoded::DecodedFolder;
use super::names::{self, CodeObjectName, StreamName};
use crate::error::Error;
use crate::host::{Files, is_dangling_link};
use crate::limits;
use crate::model::FolderProblem;

#[derive(Default)]
pub(super) struct Search {
    /// The files of streams, and the indices of decoded folders.
    paths: Vec<PathBuf>,
    /// The folders that hold any other file of a decoded folder.
    with_decoded_files: HashSet<PathBuf>,
    has_code_objects: bool,
    has_results: bool,
    has_archives: bool,
    is_too_deep: bool,
    /// A folder that may not be read could hold captures.
    pub forbidden: Vec<Error>,
}

impl Search {
    pub fn of_folder(root: &Path) -> Self {
        let mut search = Self::default();
        for entry in walk(root) {
            match entry {
                Ok(entry) if entry.depth() > limits::FOLDER_DEPTH => return Self { is_too_deep: true, ..search },
                Ok(entry) if entry.file_type().is_file() => search.note_file(entry.path()),
                Ok(_) => {}
                Err(error) => search.note_error(root, error),
            }
        }
        search
    }

    pub fn of_archive(files: &Files) -> Self {
        let mut search = Self::default();
        for path in files.archived() {
            search.note_file(path);
        }
        search
    }

    fn note_file(&mut self, path: &Path) {
        let name = names::file_name(path);
        // macOS leaves `._NAME` beside each file that it copies to a foreign file system.
        if name.starts_with("._") {
            return;
        }
        if names::could_hold_streams(&name) || name == DecodedFolder::INDEX_NAME {
            return self.paths.push(path.into());
        }
        self.has_code_objects |= CodeObjectName::parse(&name).is_some() || name.ends_with(".hsaco");
        if matches!(name.as_str(), "code.json" | "occupancy.json") || (name.contains("_wv") && name.ends_with(".json"))
        {
            self.with_decoded_files.extend(path.parent().map(Path::to_owned));
        }
        self.has_results |= name.contains("_results.") || name.ends_with("_agent_info.csv");
        self.has_archives |= names::without_archive_extension(&name) != name;
    }

    fn note_error(&mut self, root: &Path, error: walkdir::Error) {
        let path = error.path().unwrap_or(root).to_owned();
        // A loop of links leads only to what has been searched.
        let Some(cause) = error.into_io_error() else { return };
        if is_dangling_link(&path) {
            // If the link is named as a stream is, opening it reports that stream as unreadable.
            self.note_file(&path);
        } else {
            self.forbidden.push(Error::input(&path, cause));
        }
    }

    /// The files that were found, by folder, capture and shader engine. There is at least one.
    pub fn into_paths(mut self) -> Result<Vec<PathBuf>, FolderProblem> {
        if self.is_too_deep {
            return Err(FolderProblem::TooDeep { limit: limits::FOLDER_DEPTH });
        }
        if self.paths.is_empty() {
            return Err(self.why_nothing());
        }
        // Other programs have files of the index's name too. One that lies alone counts only if nothing else is found.
        let lies_alone = |path: &PathBuf| {
            path.ends_with(DecodedFolder::INDEX_NAME)
                && path.parent().is_none_or(|folder| !self.with_decoded_files.contains(folder))
        };
        if !self.paths.iter().all(lies_alone) {
            self.paths.retain(|path| !lies_alone(path));
        }
        self.paths.sort_by_cached_key(|path| {
            let name = names::file_name(path);
            (path.parent().map(Path::to_owned), StreamName::parse(&name), name)
        });
        Ok(self.paths)
    }

    fn why_nothing(&self) -> FolderProblem {
        if !self.with_decoded_files.is_empty() {
            FolderProblem::OnlyDecoded
        } else if self.has_code_objects {
            FolderProblem::OnlyCodeObjects
        } else if self.has_results {
            FolderProblem::OnlyResults
        } else if self.has_archives {
            FolderProblem::OnlyArchives
        } else {
            FolderProblem::NothingKnown
        }
    }
}

/// Everything below `root`. Links are followed, but each real folder is entered only once.
fn walk(root: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let mut entered = HashSet::new();
    let is_new = move |entry: &DirEntry| {
        if !entry.file_type().is_dir() {
            return true;
        }
        // A folder without a real path is let through, so that its captures are named as unreadable.
        entry.path().canonicalize().map_or(true, |real_path| entered.insert(real_path))
    };
    WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_new)
}
