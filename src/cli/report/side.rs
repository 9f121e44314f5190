//! One input of `report`: captures that are analysed, or a report that was saved.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::analysis::Version;
use crate::cli::inputs::Inputs;
use crate::cli::messages;
use crate::cli::outcome::Failure;
use crate::{Filter, FilterInForce, Options, Report, SavedReportError};

pub struct Analysed {
    pub report: Report,
    pub is_sound: bool,
}

impl Analysed {
    pub fn new(inputs: &Inputs, options: &Options, with_pictures: bool) -> Result<Self, Failure> {
        let mut report = Report::default();
        let summary = inputs.run(options, &mut report)?;
        if with_pictures {
            messages::with_progress(options, |options| crate::run(&inputs.captures, options, &mut report.sketches()))?;
        }
        Ok(Self { report, is_sound: inputs.are_sound(&summary) })
    }
}

/// One side of a diff.
pub struct Side {
    pub version: Version,
    /// A saved one has none.
    pub report: Option<Report>,
    pub is_sound: bool,
}

impl Side {
    pub fn analysed(Analysed { report, is_sound }: Analysed, name: &str) -> Self {
        Self { version: report.version(name), report: Some(report), is_sound }
    }

    pub fn saved(path: &Path, name: &str, filter: &Filter) -> Result<Self, Failure> {
        let file = File::open(path).map_err(SavedReportError::Unreadable);
        let mut version = file.and_then(|file| crate::read_saved_report(name, file)).map_err(|error| {
            let cure = match error {
                SavedReportError::Unreadable(_) | SavedReportError::UnknownSchema(_) => "",
                _ => "; save one with `report --json CAPTURE > FILE`, without --diff and without standard error",
            };
            Failure::BadInput(format!("{}: {error}{cure}", path.display()))
        })?;
        version.kernels.retain(|kernel| filter.keeps_name(kernel.full_name.as_deref().unwrap_or(&kernel.name)));
        if version.kernels.is_empty() {
            return Err(Failure::BadInput(format!(
                "{}: it has no kernel, or none that --kernel matches",
                path.display()
            )));
        }
        if filter.in_force().iter().any(|part| !matches!(part, FilterInForce::Kernel(_))) {
            messages::warn(&format!(
                "{} is a saved report, so of the filters only --kernel applies to it",
                path.display()
            ));
        }
        Ok(Self { is_sound: version.is_sound, version, report: None })
    }
}

/// Whether the file is named as JSON, or begins as a report does.
pub fn is_saved_report(path: &Path) -> bool {
    const HEAD_BYTES: u64 = 64;
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        return !path.is_dir();
    }
    // Reading from a pipe would take those bytes away.
    let mut head = Vec::new();
    let is_read =
        path.is_file() && File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_ok();
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&head);
    is_read && text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with("\"captures\""))
}

/// What the inputs are called: their paths, without the folders that all of them share.
pub fn names(paths: &[PathBuf]) -> Vec<String> {
    let is_shared = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder) && path != folder);
    let shared = paths.first().and_then(|first| first.ancestors().find(is_shared)).unwrap_or(Path::new(""));
    paths.iter().map(|path| path.strip_prefix(shared).unwrap_or(path).display().to_string()).collect()
}
