//! Runs captures into one trace: a file, an OTLP receiver, or both.

use std::path::{Path, PathBuf};

use crate::cli::args::Limit;
use crate::cli::batch::Product;
use crate::cli::format::Format;
use crate::cli::messages;
use crate::cli::outcome::Failure;
use crate::cli::output::Output;
use crate::{
    Capture, Endpoint, Error, Options, OtlpEncoding, OtlpOptions, OtlpSink, PerfettoOptions, PerfettoSink, Summary,
};

/// How traces are written. A batch uses one for all its captures.
pub struct TraceWriter<'a> {
    pub format: Format,
    pub perfetto: PerfettoOptions,
    /// The Perfetto trace to put into the output.
    pub merge: Option<&'a Path>,
    pub max_spans: Option<Limit>,
    pub receiver: Option<Receiver<'a>>,
}

/// Where spans are sent.
pub struct Receiver<'a> {
    /// Without a URL, the environment gives it.
    pub url: Option<&'a str>,
    /// Whether the writer's format outranks the protocol that the environment gives.
    pub uses_format: bool,
}

pub struct Written {
    pub summary: Summary,
    /// What was done, such as `wrote a.pftrace (12 kB)`.
    pub actions: Vec<String>,
}

impl TraceWriter<'_> {
    /// Without a `path`, the trace is only sent.
    pub fn write(&self, captures: &[Capture], options: &Options, path: Option<&Path>) -> Result<Written, Failure> {
        let Some(path) = path else { return Ok(self.write_spans(captures, options, None)?) };

        let mut output = Output::create(path, self.format.content())?;
        let result = match self.format {
            Format::Perfetto => self.write_timeline(captures, options, &mut output),
            Format::Otlp | Format::OtlpJson => self.write_spans(captures, options, Some(&mut output)),
        };
        let written = match result {
            Err(Error::Output(error)) => return Err(Failure::cannot_write(path, &error)),
            // Only sending fails in this way, and the file is then whole.
            result @ (Ok(_) | Err(Error::Sink(_))) => result,
            Err(error) => return Err(error.into()),
        };
        let bytes = output.finish().map_err(|error| Failure::cannot_write(path, &error))?;

        let name = if path == Path::new("-") { "the trace".into() } else { path.display().to_string() };
        let action = format!("wrote {name} ({})", messages::size(bytes));
        let mut written = written.inspect_err(|_| messages::say(&action))?;
        written.actions.insert(0, action);
        Ok(written)
    }

    fn write_timeline(&self, captures: &[Capture], options: &Options, output: &mut Output) -> Result<Written, Error> {
        let mut sink = PerfettoSink::new(output, self.perfetto.clone());
        if let Some(other) = self.merge {
            sink = sink.merging(other)?;
        }
        let summary = crate::run(captures, options, &mut sink)?;
        Ok(Written { summary, actions: Vec::new() })
    }

    fn write_spans(
        &self,
        captures: &[Capture],
        options: &Options,
        output: Option<&mut Output>,
    ) -> Result<Written, Error> {
        let mut otlp = OtlpOptions::from_environment();
        if let Some(limit) = self.max_spans {
            otlp.max_spans = limit.count();
        }
        let mut sink = OtlpSink::new(otlp);
        if let Some(output) = output {
            sink = sink.writing(output, self.encoding());
        }
        let endpoint = self.endpoint()?;
        if let Some(endpoint) = &endpoint {
            sink = sink.sending(endpoint.clone());
        }

        let summary = crate::run(captures, options, &mut sink)?;
        let mut actions = Vec::new();
        if let Some(endpoint) = endpoint {
            actions.push(format!("sent {} to {endpoint}", messages::counted(sink.spans_sent(), "span")));
        }
        Ok(Written { summary, actions })
    }

    fn encoding(&self) -> OtlpEncoding {
        if self.format == Format::OtlpJson { OtlpEncoding::Json } else { OtlpEncoding::Protobuf }
    }

    fn endpoint(&self) -> Result<Option<Endpoint>, Error> {
        let Some(receiver) = &self.receiver else { return Ok(None) };
        let mut endpoint = Endpoint::from_environment(receiver.url)?;
        for warning in endpoint.warnings() {
            messages::warn(&warning.to_string());
        }
        if receiver.uses_format {
            endpoint = endpoint.encoded_as(self.encoding());
        }
        Ok(Some(endpoint))
    }
}

impl Product for TraceWriter<'_> {
    const HEADING: &'static str = "trace";

    fn counted(captures: u64) -> String {
        messages::counted(captures, "trace")
    }

    fn folders(&self, top: &Path) -> Vec<PathBuf> {
        vec![top.into()]
    }

    fn extension(&self) -> &'static str {
        self.format.extension()
    }

    fn write_capture(&self, capture: &Capture, name: &str, top: &Path, options: &Options) -> Result<Summary, Failure> {
        let path = top.join(self.file_name(name));
        Ok(self.write(std::slice::from_ref(capture), options, Some(&path))?.summary)
    }
}
