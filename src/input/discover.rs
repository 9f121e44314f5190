//! Finds streams in folders and groups them into captures, by their names alone.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::names::{self, CaptureName};
use super::surroundings::Surroundings;
use super::{Capture, InputOptions, Source};
use crate::{Error, Result, limits};

/// Opens every capture in a file or folder, with default options.
pub fn open(path: impl AsRef<Path>) -> Result<Vec<Capture>> {
    discover(&[path]).into_iter().map(|source| source?.open(&InputOptions::default())).collect()
}

/// The captures that `paths` hold, and an error for each path that holds none.
///
/// A file is taken whatever its name, and `-` is standard input. A folder is searched recursively for `.att`, `.sqtt`
/// and `.rgp` files, gzipped or not. The order depends only on the paths and the names in them.
pub fn discover(paths: &[impl AsRef<Path>]) -> Vec<Result<Source>> {
    let mut grouper = Grouper::default();
    for path in paths.iter().map(AsRef::as_ref) {
        if path.is_dir() {
            grouper.add_folder(path);
        } else {
            grouper.add_file(path, None);
        }
    }
    grouper.found
}

#[derive(Default)]
struct Grouper {
    found: Vec<Result<Source>>,
    index: HashMap<(PathBuf, CaptureName), usize>,
    seen: HashSet<PathBuf>,
    surroundings: HashMap<(PathBuf, Option<String>), Arc<Surroundings>>,
}

impl Grouper {
    fn add_folder(&mut self, root: &Path) {
        let mut streams = BTreeMap::new();
        let mut others = Others::default();
        let mut visited = HashSet::new();
        // Each real folder is entered once, however many links lead to it.
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
            !entry.file_type().is_dir() || entry.path().canonicalize().is_ok_and(|real| visited.insert(real))
        });
        for entry in walk {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    let cause =
                        error.into_io_error().filter(|cause| cause.kind() == std::io::ErrorKind::PermissionDenied);
                    self.found.extend(cause.map(|cause| Err(Error::input(&path, cause))));
                    continue;
                }
            };
            if entry.depth() > limits::FOLDER_DEPTH {
                let problem =
                    format!("has folders more than {} levels deep; give one further down", limits::FOLDER_DEPTH);
                return self.found.push(Err(Error::input(root, problem)));
            }
            let name = names::file_name(entry.path());
            // macOS leaves `._NAME` beside each file that it copies to a foreign file system.
            if !entry.file_type().is_file() || name.starts_with("._") {
                continue;
            }
            match names::stem_and_extension(&name).1.as_str() {
                "att" | "sqtt" | "rgp" => {
                    streams.insert((entry.path().parent().map(Path::to_owned), CaptureName::parse(&name), name), entry);
                }
                _ => others.note(&name),
            }
        }
        if streams.is_empty() {
            self.found.push(Err(Error::input(root, others.why_no_stream())));
        }
        for entry in streams.values() {
            self.add_file(entry.path(), Some(root));
        }
    }

    fn add_file(&mut self, path: &Path, root: Option<&Path>) {
        if !self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.into())) {
            return;
        }
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let file_name = names::file_name(path);
        let (name, se) = match names::stem_and_extension(&file_name).1.as_str() {
            "rgp" => (CaptureName::Other(file_name), None),
            _ => CaptureName::parse(&file_name),
        };
        let key = (folder.to_owned(), name.clone());
        if se.is_some()
            && let Some(Ok(source)) = self.index.get(&key).map(|&index| &mut self.found[index])
        {
            // The same SE again is the gzipped copy beside a stream.
            if source.files.iter().all(|(_, known)| *known != se) {
                source.files.push((path.into(), se));
            }
            return;
        }
        let process = (folder.to_owned(), name.prefix().map(str::to_owned));
        let surroundings =
            self.surroundings.entry(process.clone()).or_insert_with(|| Surroundings::new(process)).clone();
        let below_root = root.and_then(|root| folder.strip_prefix(root).ok()).map(Path::to_owned);
        self.index.insert(key, self.found.len());
        self.found.push(Ok(Source { name, files: vec![(path.into(), se)], below_root, surroundings, chunks: false }));
    }
}

/// What a folder holds besides streams.
#[derive(Default)]
struct Others {
    code_objects: bool,
    decoded: bool,
    results: bool,
}

impl Others {
    fn note(&mut self, name: &str) {
        self.code_objects |= names::code_object(name).is_some() || name.ends_with(".hsaco");
        self.decoded |= matches!(name, "code.json" | "filenames.json" | "occupancy.json");
        self.results |= name.contains("_results.") || name.ends_with("_agent_info.csv");
    }

    fn why_no_stream(&self) -> &'static str {
        if self.decoded {
            "holds rocprofv3's decoded JSON but no raw stream (.att), and only those can be converted. They usually \
             lie in a folder named after the host, beside the ui_output folders; give the folder above both"
        } else if self.code_objects {
            "holds code objects but no stream (.att), so no dispatch was traced. Check that --kernel-include-regex \
             and --kernel-iteration-range match a kernel that ran, and that the program exited normally"
        } else if self.results {
            "holds rocprofv3's results but no stream (.att); run rocprofv3 with --att"
        } else {
            "holds no .att, .sqtt or .rgp file. Capture with `rocprofv3 --att`, or name a stream's file itself"
        }
    }
}
