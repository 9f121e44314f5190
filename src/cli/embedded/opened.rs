//! Captures that stay open, for one piece of work after another.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::SyncSender;

use arrow_array::RecordBatch;

use super::flags;
use super::stamps::Stamps;
use crate::cli::args::Selection;
use crate::cli::batch::Product;
use crate::cli::convert::Convert;
use crate::cli::inputs::Inputs;
use crate::cli::outcome::Failure;
use crate::cli::remarks::Remark;
use crate::cli::table_writer::TableWriter;
use crate::cli::{check, output};
use crate::{Capture, Options, Report, Summary, Table, TableSink};

/// Setting this flag stops the work.
pub type Cancel = Arc<AtomicBool>;

/// What to open.
pub enum Input {
    /// The captures at some paths.
    Paths {
        /// Files, folders or archives.
        paths: Vec<PathBuf>,
        /// If there are names, only the captures that have them are opened.
        only: Option<HashSet<String>>,
    },
    /// A stream, an RGP file or an archive.
    Bytes(Vec<u8>),
}

/// What every run gives.
pub struct Done {
    /// What `check --json` prints.
    pub totals: String,
    /// What the program would say on standard error.
    pub remarks: Vec<Remark>,
}

/// A report or a diff in each of its forms.
pub struct Views {
    /// As with `--json`.
    pub json: String,
    /// As in a terminal.
    pub text: String,
    /// As with `--markdown`.
    pub markdown: String,
    /// As with `--html`.
    pub html: String,
}

/// Open captures, with their filters.
pub struct Opened {
    inputs: Inputs,
    stamps: Stamps,
    selection: Selection,
    options: Options,
}

impl Opened {
    /// `flags` are those that all commands share.
    pub fn new(input: Input, flags: Vec<OsString>) -> Result<Self, Failure> {
        let selection: Selection = flags::parse(flags)?;
        let options = selection.options()?;
        let inputs = selection.own_threads()?.install(|| match input {
            Input::Paths { paths, only } => {
                let is_wanted = |name: &str| only.as_ref().is_none_or(|only| only.contains(name));
                let mut inputs = Inputs::open_some(&paths, &selection, is_wanted)?;
                inputs.is_one_of_several = only.is_some();
                match only.iter().flatten().find(|name| !inputs.names.contains(name)) {
                    Some(name) => Err(Failure::BadInput(format!("the capture {name} can no longer be opened here"))),
                    None => Ok(inputs),
                }
            }
            Input::Bytes(bytes) => Inputs::of_bytes(bytes, &selection),
        })?;
        Ok(Self { stamps: Stamps::of(inputs.files()), inputs, selection, options })
    }

    /// The captures' names, which are unique.
    pub fn names(&self) -> &[String] {
        &self.inputs.names
    }

    /// The captures that could not be opened.
    pub fn passed_over(&self) -> Vec<Remark> {
        self.inputs.remarks(&Summary::default())
    }

    /// Does what `check` does.
    pub fn check(&self, cancel: Cancel) -> Result<Done, Failure> {
        self.work(cancel, |options| Ok(crate::run(&self.inputs.captures, &options, &mut ())?))
    }

    /// Does what `report` does.
    pub fn report(&self, with_pictures: bool, cancel: Cancel) -> Result<(Views, Done), Failure> {
        let mut report = Report::default();
        let done = self.work(cancel, |options| {
            let summary = crate::run(&self.inputs.captures, &options, &mut report)?;
            if with_pictures {
                crate::run(&self.inputs.captures, &options, &mut report.sketches())?;
            }
            Ok(summary)
        })?;
        let views = Views {
            json: text_of(|out| report.write_json(out)),
            text: text_of(|out| report.write_text(out)),
            markdown: text_of(|out| report.write_markdown(None, out)),
            html: text_of(|out| report.write_html(out)),
        };
        Ok((views, done))
    }

    /// Writes one trace. `flags` are those that only the default command has.
    pub fn convert(&self, path: &Path, flags: Vec<OsString>, cancel: Cancel) -> Result<Done, Failure> {
        let convert: Convert = flags::parse(flags.into_iter().chain(["--".into(), path.into()]))?;
        let writer = convert.writer(Some(path))?;
        self.inputs.keep_from(path)?;
        output::keep_inputs(path, &convert.merge)?;
        self.work(cancel, |mut options| {
            convert.timeline.add_to(&mut options);
            Ok(writer.write(&self.inputs.captures, &options, Some(path))?.summary)
        })
    }

    /// Writes tables into `folder`. `flags` are `--format` and `--tables`.
    pub fn export(
        &self,
        folder: &Path,
        flags: Vec<OsString>,
        skip_existing: bool,
        cancel: Cancel,
    ) -> Result<Done, Failure> {
        let writer: TableWriter = flags::parse(flags)?;
        writer.prepare(folder, self.names().iter().map(String::as_str))?;
        self.work(cancel, |options| {
            self.one_by_one(|capture, name| {
                if skip_existing && writer.is_there(folder, name) {
                    return Ok(Summary::default());
                }
                writer.write_capture(capture, name, folder, &options)
            })
        })
    }

    /// Sends a table's batches as they are made, and waits while the channel is full.
    pub fn table(&self, table: Table, to: SyncSender<(Table, RecordBatch)>, cancel: Cancel) -> Result<Done, Failure> {
        self.work(cancel, |options| {
            self.one_by_one(|capture, name| {
                let mut sink = TableSink::new(&[table], to.clone()).naming_capture(name);
                Ok(crate::run(std::slice::from_ref(capture), &options, &mut sink)?)
            })
        })
    }

    /// Each piece of work has threads of its own. So none waits for another, and none is missed after a fork.
    fn work(
        &self,
        cancel: Cancel,
        run: impl FnOnce(Options) -> Result<Summary, Failure> + Send,
    ) -> Result<Done, Failure> {
        self.stamps.check()?;
        let mut options = self.options.clone();
        options.cancel = Some(cancel);
        let summary = self.selection.own_threads()?.install(|| run(options))?;
        Ok(Done { totals: check::run_json(&self.inputs, &summary).to_string(), remarks: self.inputs.remarks(&summary) })
    }

    /// A capture that the filters exclude is an error only if they keep no other, here or in another part.
    fn one_by_one(&self, run: impl Fn(&Capture, &str) -> Result<Summary, Failure>) -> Result<Summary, Failure> {
        let mut all = Summary::default();
        let mut excluded = None;
        let mut keeps_any = self.inputs.is_one_of_several;
        for (capture, name) in self.inputs.captures.iter().zip(self.names()) {
            match run(capture, name) {
                Err(failure @ Failure::NothingSelected(_)) => excluded = Some(failure),
                result => {
                    all.captures.extend(result?.captures);
                    keeps_any = true;
                }
            }
        }
        match excluded {
            Some(failure) if !keeps_any => Err(failure),
            _ => Ok(all),
        }
    }
}

pub(super) fn text_of(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).expect("memory takes any bytes");
    String::from_utf8(bytes).expect("all views are text")
}
