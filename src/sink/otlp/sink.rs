//! Shares the budget of spans out among the streams, and writes or sends what they collect.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use super::batches::batches;
use super::capture::{add_findings, capture_span, dispatch_span, time_warnings};
use super::collector::{Collected, Collector};
use super::encoding::OtlpEncoding;
#[cfg(feature = "network")]
use super::endpoint::Endpoint;
#[cfg(feature = "network")]
use super::http::Client;
use super::options::OtlpOptions;
use super::spans::SpanMaker;
use super::trace_parent::TraceParent;
use crate::analysis::{Analyzer, Grouping, Profile, Profiler};
use crate::proto::otlp::Span;
use crate::{CaptureInfo, CaptureSummary, Needs, Result, StreamInfo, TraceSink, Warning};

/// Writes or sends OpenTelemetry spans. Their ids depend only on the capture, its date and the filters.
pub struct OtlpSink<'a> {
    options: OtlpOptions,
    parent: Option<TraceParent>,
    file: Option<File<'a>>,
    #[cfg(feature = "network")]
    client: Option<Client>,
    /// Why sending has stopped, while the file is still being written.
    #[cfg(feature = "network")]
    failure: Option<crate::Error>,
    /// How many captures share one trace, and so its budget.
    captures_per_trace: u64,
    /// The streams of the current capture that are done.
    collected: Collected,
    /// Their figures for each dispatch give the spans their attributes, and those for each kernel give the findings.
    by_dispatch: Profile,
    by_kernel: Profile,
}

/// The per-stream half of [`OtlpSink`].
pub type OtlpStream = Analyzer<(Collector, (Profiler, Profiler))>;

struct File<'a> {
    out: Box<dyn Write + 'a>,
    encoding: OtlpEncoding,
}

/// How many spans a capture may have beside its own. Dispatches are served first.
struct Allowance {
    dispatches: u64,
    waves_and_markers: u64,
}

impl<'a> OtlpSink<'a> {
    /// A sink that has nowhere to put its spans yet.
    pub fn new(options: OtlpOptions) -> Self {
        Self {
            parent: options.trace_parent.as_deref().and_then(TraceParent::parse),
            options,
            file: None,
            #[cfg(feature = "network")]
            client: None,
            #[cfg(feature = "network")]
            failure: None,
            captures_per_trace: 1,
            collected: Collected::default(),
            by_dispatch: Profile::default(),
            by_kernel: Profile::default(),
        }
    }

    /// Writes the spans to `out`.
    pub fn writing(self, out: impl Write + 'a, encoding: OtlpEncoding) -> Self {
        Self { file: Some(File { out: Box::new(out), encoding }), ..self }
    }

    /// Sends the spans over OTLP/HTTP. The run fails with [`Error::Sink`](crate::Error::Sink) unless all of them are
    /// accepted. A file that is written as well is then whole.
    #[cfg(feature = "network")]
    pub fn sending(self, endpoint: Endpoint) -> Self {
        Self { client: Some(Client::new(endpoint)), ..self }
    }

    /// How many spans the endpoint has accepted.
    #[cfg(feature = "network")]
    pub fn spans_sent(&self) -> u64 {
        self.client.as_ref().map_or(0, Client::spans_accepted)
    }

    fn allowance(&self, capture: &CaptureInfo) -> Allowance {
        let below_capture = match self.options.max_spans {
            Some(most) => (most / self.captures_per_trace).saturating_sub(1),
            None => u64::MAX,
        };
        let dispatches = below_capture.min(capture.shown_dispatches().count() as u64);
        Allowance { dispatches, waves_and_markers: below_capture - dispatches }
    }

    fn maker(&self, capture: &CaptureInfo) -> SpanMaker {
        SpanMaker::new(capture, self.parent, &self.options.trace_state)
    }

    /// All spans of the capture that has just ended. What the user should know of them goes to `summary`.
    fn take_spans(&mut self, capture: &CaptureInfo, summary: &mut CaptureSummary) -> Vec<Span> {
        let collected = std::mem::take(&mut self.collected);
        let dispatches_kept = self.allowance(capture).dispatches;
        let dispatches_left_out = capture.shown_dispatches().count() as u64 - dispatches_kept;
        let left_out = collected.spans_left_out + dispatches_left_out;

        let by_dispatch = std::mem::take(&mut self.by_dispatch);
        let kernels = std::mem::take(&mut self.by_kernel).into_kernels(capture);
        let by_first_dispatch: HashMap<_, _> =
            kernels.iter().filter_map(|kernel| Some((*kernel.dispatches.first()?, kernel))).collect();

        let maker = self.maker(capture);
        let mut spans = vec![capture_span(&maker, capture, summary, left_out)];
        for dispatch in capture.shown_dispatches().take(dispatches_kept as usize) {
            let mut span = dispatch_span(&maker, capture, dispatch, &by_dispatch);
            if let Some(kernel) = by_first_dispatch.get(&dispatch.number) {
                add_findings(&mut span, kernel);
            }
            spans.push(span);
        }
        spans.extend(collected.spans);

        for warning in time_warnings(capture) {
            summary.warn(warning, &capture.cures);
        }
        if left_out > 0 {
            summary.warn(Warning::SpansLeftOut { left_out, total: spans.len() as u64 + left_out }, &capture.cures);
        }
        spans
    }
}

/// A stream's part of `allowed`, in proportion to its waves, and rounded so that the parts add up.
fn share_of(allowed: u64, streams: &[StreamInfo], index: usize) -> u64 {
    let waves = |streams: &[StreamInfo]| streams.iter().map(|stream| u128::from(stream.kept_waves)).sum::<u128>();
    let all_waves = waves(streams).max(1);
    let share_of_first = |count: usize| u128::from(allowed) * waves(&streams[..count]) / all_waves;
    (share_of_first(index + 1) - share_of_first(index)) as u64
}

impl TraceSink for OtlpSink<'_> {
    type Stream = OtlpStream;

    fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        needs.minor_events = false;
        needs.kept_waves = self.options.max_spans.is_some();
        needs
    }

    fn begin(&mut self, captures: &[Arc<CaptureInfo>]) -> Result<()> {
        self.captures_per_trace = if self.parent.is_some() { captures.len() as u64 } else { 1 };
        Ok(())
    }

    fn begin_stream(&mut self, capture: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<OtlpStream> {
        let allowance = share_of(self.allowance(capture).waves_and_markers, &capture.streams, stream.index);
        let collector = Collector::new(self.maker(capture), capture, stream, allowance);
        let profilers = (Profiler::new(stream.se, Grouping::Dispatch), Profiler::new(stream.se, Grouping::Kernel));
        Ok(Analyzer::new((collector, profilers)))
    }

    fn end_stream(&mut self, stream: OtlpStream) -> Result<()> {
        let (collector, (by_dispatch, by_kernel)) = stream.into_observer();
        self.collected.add(collector.into_collected());
        self.by_dispatch.add(by_dispatch.into_profile());
        self.by_kernel.add(by_kernel.into_profile());
        Ok(())
    }

    fn end_capture(&mut self, capture: &CaptureInfo, summary: &mut CaptureSummary) -> Result<()> {
        let spans = self.take_spans(capture, summary);
        let batches = batches(spans, &self.options.resource);
        if let Some(file) = &mut self.file {
            for batch in &batches {
                file.out.write_all(&file.encoding.encode(batch))?;
            }
        }
        #[cfg(feature = "network")]
        if let Some(client) = self.client.as_mut().filter(|_| self.failure.is_none()) {
            match client.send(&batches) {
                Ok(remarks) => remarks.into_iter().for_each(|remark| summary.warn(remark, &capture.cures)),
                Err(error) if self.file.is_some() => self.failure = Some(error),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        if let Some(file) = &mut self.file {
            file.out.flush()?;
        }
        #[cfg(feature = "network")]
        if let Some(client) = &self.client {
            self.failure.take().map_or_else(|| client.check_all_accepted(), Err)?;
        }
        Ok(())
    }
}
