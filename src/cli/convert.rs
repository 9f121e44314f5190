//! The default command: inputs to one trace, or to one trace each.

use std::path::{Path, PathBuf};

use clap::Args;
use sqtt2perfetto::{Error, Options, OtlpEncoding, OtlpOptions, OtlpSink, PerfettoSink, Summary};

use crate::args::{ClockName, Limit, Selection, Timeline, limit};
use crate::batch::Batch;
use crate::inputs::Inputs;
use crate::output::{self, Format, Output};
use crate::{Failure, Outcome, messages};

#[derive(Args, Default)]
pub struct Convert {
    /// Streams, RGP files or folders; `-` is standard input. Of two paths without -o or --out-dir, the second is the output
    #[arg(value_name = "INPUT", required = true)]
    pub paths: Vec<PathBuf>,
    /// The trace to write; `-` is standard output [default: ./NAME.pftrace]
    #[arg(short, long, value_name = "OUTPUT")]
    pub output: Option<PathBuf>,
    /// [default: by OUTPUT's extension: .otlp, .jsonl, otherwise perfetto]
    #[arg(long)]
    pub format: Option<Format>,
    /// Put rocprofv3's own Perfetto trace into the output, with the waves on its clock
    #[arg(long, value_name = "FILE.pftrace")]
    pub merge: Option<PathBuf>,
    /// Exit with status 3 if anything was damaged or lost
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub timeline: Timeline,
    #[command(flatten)]
    pub batch: Batch,

    /// Send spans to this OTLP/HTTP receiver; `env` takes it from OTEL_EXPORTER_OTLP_ENDPOINT
    #[arg(long, value_name = "URL", conflicts_with_all = ["out_dir", "merge"], help_heading = "OTLP")]
    pub otlp_endpoint: Option<String>,
    /// How many spans a trace may have [default: 2000]
    #[arg(long, value_name = "N|all", value_parser = limit, help_heading = "OTLP")]
    pub max_spans: Option<Limit>,
}

/// Runs a sink and gives the summary. The batch and the single conversion differ in how they report.
pub trait Runner {
    fn run(&mut self, sink: &mut impl sqtt2perfetto::TraceSink) -> sqtt2perfetto::Result<Summary>;
}

struct Reporting<'a> {
    inputs: &'a Inputs,
    options: Options,
    sound: bool,
}

impl Runner for Reporting<'_> {
    fn run(&mut self, sink: &mut impl sqtt2perfetto::TraceSink) -> sqtt2perfetto::Result<Summary> {
        let finished = self.inputs.run(self.options.clone(), sink)?;
        self.sound = finished.sound;
        Ok(finished.summary)
    }
}

impl Convert {
    pub fn run(self) -> Outcome {
        self.selection.start_threads()?;
        self.convert()
    }

    pub fn options(&self) -> Result<Options, Failure> {
        Ok(self.timeline.add_to(self.selection.options()?))
    }

    /// As [`Self::run`], once the threads have been started.
    pub fn convert(&self) -> Outcome {
        let named_output = self.output.is_some() || self.batch.out_dir.is_some();
        let (paths, positional) = match &self.paths[..] {
            all if named_output || (self.selection.joins_chunks() && self.otlp_endpoint.is_some()) => (all, None),
            _ if self.selection.joins_chunks() => return Err(Failure::Usage("--chunks needs -o OUTPUT".into())),
            all @ [_] => (all, None),
            all @ [_, output] => (&all[..1], Some(output)),
            all if self.otlp_endpoint.is_some() => (all, None),
            all => {
                return Err(Failure::Usage(format!(
                    "{} paths were given; add -o OUTPUT for one trace, or --out-dir DIR for one each",
                    all.len()
                )));
            }
        };
        let output = self.output.as_ref().or(positional);
        let sending = self.otlp_endpoint.as_ref().map(|_| Format::Otlp);
        let format =
            self.format.or(output.map(|path| Format::by_extension(path))).or(sending).unwrap_or(Format::Perfetto);
        self.check_usage(format)?;
        let options = self.options()?;
        if let Some(folder) = &self.batch.out_dir {
            return self.batch.run(self, folder, format, options);
        }
        positional.map_or(Ok(()), |path| keep_other_files(path, format))?;

        let inputs = Inputs::open(paths, &self.selection)?;
        let default = (output.is_none() && sending.is_none()).then(|| default_output(&paths[0], &inputs, format));
        default.as_ref().map_or(Ok(()), |path| keep_other_files(path, format))?;
        let output = output.or(default.as_ref());
        if let Some(same) = output.and_then(|path| path.canonicalize().ok())
            && inputs.files.iter().any(|file| file.canonicalize().is_ok_and(|file| file == same))
        {
            return Err(Failure::Usage(format!("{} is an input, and will not be overwritten", same.display())));
        }
        let mut runner = Reporting { inputs: &inputs, options, sound: true };
        let (summary, done) = self.write(&mut runner, output.map(PathBuf::as_path), format)?;
        messages::say(&format!("{done}: {}", messages::totals(&summary)));
        Ok(if self.strict && !runner.sound { crate::DAMAGED } else { crate::DONE })
    }

    fn check_usage(&self, format: Format) -> Result<(), Failure> {
        let problem = match (format, self.merge.is_some()) {
            (Format::Perfetto, _) if self.otlp_endpoint.is_some() => {
                "with --otlp-endpoint, an output must be OTLP too: name it .otlp or .jsonl"
            }
            (Format::Perfetto, true) if self.timeline.clock == Some(ClockName::Cycles) => {
                "--merge works in real time; leave out --clock cycles"
            }
            (Format::Otlp | Format::OtlpJson, true) => "--merge needs a Perfetto output",
            _ => return Ok(()),
        };
        Err(Failure::Usage(problem.into()))
    }

    /// Also says what was done.
    pub fn write(
        &self,
        runner: &mut impl Runner,
        path: Option<&Path>,
        format: Format,
    ) -> Result<(Summary, String), Failure> {
        let mut output = path.map(|path| Output::create(path, format)).transpose()?;
        let mut done = Vec::new();
        let result = match output.as_mut() {
            Some(output) if format == Format::Perfetto => {
                let sink = PerfettoSink::new(output, self.timeline.perfetto());
                runner.run(&mut if let Some(other) = &self.merge { sink.merging(other)? } else { sink })
            }
            output => self.export(runner, output, format, &mut done),
        };
        let summary = result.map_err(|error| match (error, path) {
            (Error::Output(error), Some(path)) => output::cannot_write(path, error),

            (error, _) => error.into(),
        })?;
        if let Some((output, path)) = output.zip(path) {
            let name = if path == Path::new("-") { "the trace".into() } else { path.display().to_string() };
            done.insert(0, format!("wrote {name} ({})", messages::size(output.finish()?)));
        }
        Ok((summary, done.join(" and ")))
    }

    fn export(
        &self,
        runner: &mut impl Runner,
        output: Option<&mut Output>,
        format: Format,
        done: &mut Vec<String>,
    ) -> sqtt2perfetto::Result<Summary> {
        let encoding = if format == Format::OtlpJson { OtlpEncoding::Json } else { OtlpEncoding::Protobuf };
        let mut options = OtlpOptions::from_environment();
        options.max_spans = self.max_spans.map_or(options.max_spans, |limit| limit.0);
        let mut sink = OtlpSink::new(options);
        if let Some(output) = output {
            sink = sink.writing(output, encoding);
        }
        let Some(url) = &self.otlp_endpoint else { return runner.run(&mut sink) };
        let mut endpoint = sqtt2perfetto::Endpoint::from_environment((url != "env").then_some(url))?;
        if self.format.is_some() {
            endpoint = endpoint.encoded_as(encoding);
        }
        let mut sink = sink.sending(endpoint.clone());
        let summary = runner.run(&mut sink)?;
        done.push(format!("sent {} to {endpoint}", messages::counted(sink.spans_sent(), "span")));
        Ok(summary)
    }
}

/// `sqtt2perfetto *.att` with two matches must not destroy the second.
pub fn keep_other_files(path: &Path, format: Format) -> Result<(), Failure> {
    let filled = path != Path::new("-") && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    if path.is_dir() || (filled && Format::of_file(path) != Some(format)) {
        return Err(Failure::Usage(format!(
            "{} exists and is not a trace in this format, so it is not taken for the output. For several inputs add \
             -o OUTPUT or --out-dir DIR; to overwrite a file, name it with -o",
            path.display()
        )));
    }
    Ok(())
}

pub fn default_output(input: &Path, inputs: &Inputs, format: Format) -> PathBuf {
    let folder = input.canonicalize().ok().filter(|path| path.is_dir());
    let folder = folder.and_then(|folder| Some(folder.file_name()?.to_string_lossy().into_owned()));
    format!("{}.{}", output::file_stem(folder.as_deref().unwrap_or(inputs.captures[0].name())), format.extension())
        .into()
}
