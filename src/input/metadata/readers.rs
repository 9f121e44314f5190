//! Reads all the files of metadata that one process left.

use std::path::Path;

use super::file::MetadataFile;
use super::process::Process;
use super::{json, rocprofv2, rocprofv3_csv};
use crate::host::Files;
use crate::model::{InputWarning, MetadataProblem};

/// A reader adds nothing to the process unless it can read the whole file.
type Reader = fn(MetadataFile, &mut Process) -> Result<(), MetadataProblem>;

/// The readers, by the end of the file's name. Where files disagree on an agent or a dispatch, the first wins.
const READERS: &[(&str, Reader)] = &[
    ("results.json", json::read),
    #[cfg(feature = "sqlite")]
    ("results.db", super::database::read),
    ("agent_info.csv", rocprofv3_csv::read_agents),
    ("kernel_trace.csv", rocprofv3_csv::read_dispatches),
    ("kernel.txt", rocprofv2::read),
];

/// What the names of a process's files start with, if this is the name of one that is read.
pub(in crate::input) fn process_prefix(file_name: &str) -> Option<&str> {
    READERS.iter().find_map(|(ending, _)| file_name.strip_suffix(ending)?.strip_suffix('_'))
}

/// Merges the files in `folder` whose names start with `prefix`.
pub(in crate::input) fn read_process(
    folder: &Path,
    prefix: &str,
    files: &Files,
    warnings: &mut Vec<InputWarning>,
) -> Process {
    let mut process = Process::default();
    let mut paths = Vec::new();
    for (ending, read) in READERS {
        let path = folder.join(format!("{prefix}_{ending}"));
        let file = MetadataFile { path: &path, files };
        if !files.stands_for_file(&path) {
            continue;
        }
        if let Err(problem) = read(file, &mut process) {
            warnings.push(file.ignored(problem));
        }
        paths.push(path);
    }
    process.paths = paths.into();
    process
}
