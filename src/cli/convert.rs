//! The default command: inputs to one trace, or to one trace each.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::Options;
use crate::cli::args::{ClockName, Limit, Selection, Timeline, limit};
use crate::cli::batch::{BatchArgs, Conversion};
use crate::cli::format::{Content, Format};
use crate::cli::inputs::{self, Inputs};
use crate::cli::names::Naming;
use crate::cli::outcome::{self, Failure, Outcome};
use crate::cli::writer::{Receiver, TraceWriter};
use crate::cli::{messages, output};

#[derive(Args, Default)]
pub struct Convert {
    /// Streams, RGP files, folders or archives; `-` is standard input. Of two paths without -o or --out-dir, the second is the output
    #[arg(value_name = "INPUT", required = true)]
    pub paths: Vec<PathBuf>,
    /// The trace to write; `-` is standard output [default: ./NAME.pftrace]
    #[arg(short, long, value_name = "OUTPUT", conflicts_with = "out_dir")]
    pub output: Option<PathBuf>,
    /// [default: by OUTPUT's extension: .otlp, .jsonl, otherwise perfetto]
    #[arg(long)]
    pub format: Option<Format>,
    /// Put rocprofv3's own Perfetto trace into the output, with the waves on its clock
    #[arg(long, value_name = "FILE.pftrace", conflicts_with = "out_dir")]
    pub merge: Option<PathBuf>,
    /// Exit with status 3 if anything was damaged or lost
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub timeline: Timeline,
    #[command(flatten)]
    pub batch: BatchArgs,

    /// Send spans to this OTLP/HTTP receiver; `env` takes it from OTEL_EXPORTER_OTLP_ENDPOINT
    #[arg(long, value_name = "URL", conflicts_with_all = ["out_dir", "merge"], help_heading = "OTLP")]
    pub otlp_endpoint: Option<String>,
    /// How many spans a trace may have [default: 2000]
    #[arg(long, value_name = "N|all", value_parser = limit, help_heading = "OTLP")]
    pub max_spans: Option<Limit>,
}

/// What the positional arguments mean.
struct Paths<'a> {
    inputs: &'a [PathBuf],
    output: Option<&'a Path>,
}

impl Convert {
    pub fn run(self) -> Outcome {
        self.selection.start_threads()?;
        self.convert(self.selection.options()?)
    }

    /// Does the work of [`Self::run`], for a command that has started the threads and has the selection's `options`.
    pub fn convert(&self, mut options: Options) -> Outcome {
        self.timeline.add_to(&mut options);
        let paths = self.split_paths()?;
        let writer = self.writer(self.output.as_deref().or(paths.output))?;
        match &self.batch.out_dir {
            Some(folder) => self.write_one_trace_each(folder, &writer, &options),
            None => self.write_one_trace(&paths, &writer, &options),
        }
    }

    fn split_paths(&self) -> Result<Paths<'_>, Failure> {
        let all_inputs = Paths { inputs: &self.paths, output: None };
        let is_sending = self.otlp_endpoint.is_some();
        if self.output.is_some() || self.batch.out_dir.is_some() {
            return Ok(all_inputs);
        }
        if self.selection.joins_chunks() {
            return if is_sending { Ok(all_inputs) } else { Err(Failure::Usage("--chunks needs -o OUTPUT".into())) };
        }
        match self.paths.len() {
            1 => Ok(all_inputs),
            2 if is_sending && is_other_input(&self.paths[1]) => Ok(all_inputs),
            2 => Ok(Paths { inputs: &self.paths[..1], output: Some(&self.paths[1]) }),
            _ if is_sending => Ok(all_inputs),
            count => Err(Failure::Usage(format!(
                "{count} paths were given; add -o OUTPUT for one trace, or --out-dir DIR for one each"
            ))),
        }
    }

    pub fn writer(&self, output: Option<&Path>) -> Result<TraceWriter<'_>, Failure> {
        let format = match (self.format, output) {
            (Some(format), _) => format,
            (None, Some(path)) => Format::by_extension(path),
            (None, None) if self.otlp_endpoint.is_some() => Format::Otlp,
            (None, None) => Format::Perfetto,
        };
        if let Some(conflict) = self.conflict_with(format) {
            return Err(Failure::Usage(conflict.into()));
        }
        let receiver = self.otlp_endpoint.as_deref().map(|url| Receiver {
            url: if url == "env" { None } else { Some(url) },
            uses_format: self.format.is_some(),
        });
        Ok(TraceWriter {
            format,
            perfetto: self.timeline.perfetto(),
            merge: self.merge.as_deref(),
            max_spans: self.max_spans,
            receiver,
        })
    }

    fn conflict_with(&self, format: Format) -> Option<&'static str> {
        let is_perfetto = format == Format::Perfetto;
        if self.otlp_endpoint.is_some() && !format.is_otlp() {
            Some("with --otlp-endpoint, an output must be OTLP too: name it .otlp or .jsonl")
        } else if self.merge.is_some() && !is_perfetto {
            Some("--merge needs a Perfetto output")
        } else if self.merge.is_some() && self.timeline.clock == Some(ClockName::Cycles) {
            Some("--merge works in real time; leave out --clock cycles")
        } else {
            None
        }
    }

    fn write_one_trace_each(&self, folder: &Path, writer: &TraceWriter, options: &Options) -> Outcome {
        let conversion = Conversion { input_options: self.selection.input_options()?, product: writer, folder };
        let sources = inputs::sources(&self.paths, &self.selection, Naming::Traces);
        self.batch.run(sources, &conversion, options, self.strict)
    }

    fn write_one_trace(&self, paths: &Paths, writer: &TraceWriter, options: &Options) -> Outcome {
        if let Some(path) = paths.output {
            output::keep_other_files(path, writer.format)?;
        }
        let inputs = Inputs::open(paths.inputs, &self.selection)?;

        let mut output = self.output.as_deref().or(paths.output).map(Path::to_owned);
        if output.is_none() && self.otlp_endpoint.is_none() {
            let path = default_output(&paths.inputs[0], &inputs, writer.format);
            output::keep_other_files(&path, writer.format)?;
            output = Some(path);
        }
        if let Some(path) = &output {
            inputs.keep_from(path)?;
            output::keep_inputs(path, &self.merge)?;
            warn_of_misleading_name(path, writer.format);
        }

        let written =
            messages::with_progress(options, |options| writer.write(&inputs.captures, options, output.as_deref()))?;
        inputs.print_remarks(&written.summary);
        messages::say(&format!("{}: {}", written.actions.join(" and "), inputs.totals(&written.summary)));
        Ok(outcome::status(inputs.are_sound(&written.summary), self.strict))
    }
}

/// Whether a second path holds something other than spans, so that it cannot be meant for their file.
fn is_other_input(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_dir() || (file.is_file() && file.len() > 0))
        && !Format::of_file(path).is_some_and(Format::is_otlp)
}

fn warn_of_misleading_name(path: &Path, format: Format) {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let cure = match &*extension {
        "json" => "for JSON, run `sqtt2perfetto report --json`",
        "html" => "for HTML, run `sqtt2perfetto report --html`",
        "csv" => "for CSV, run `sqtt2perfetto report --csv` or `sqtt2perfetto export --format csv`",
        "parquet" => "for Parquet, run `sqtt2perfetto export`",
        _ => return,
    };
    if format.content() == Content::Binary {
        messages::warn(&format!("{} gets a binary trace, whatever its name says; {cure}", path.display()));
    }
}

/// A trace is named after the input if that is a folder or an archive, and else after the first capture.
fn default_output(input: &Path, inputs: &Inputs, format: Format) -> PathBuf {
    const ARCHIVE_ENDINGS: [&str; 4] = [".zip", ".tar.gz", ".tgz", ".tar"];
    let real_path = input.canonicalize().unwrap_or_default();
    let name = real_path.file_name().unwrap_or_default().to_string_lossy();
    let stem = output::file_stem(match ARCHIVE_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)) {
        _ if real_path.is_dir() && !name.is_empty() => &name,
        Some(archive) => archive,
        None => inputs.captures[0].name(),
    });
    PathBuf::from(format!("{stem}.{}", format.extension()))
}
