//! Where the cycles go and what edits changed, for people and for programs. docs/report.md describes the views.
//!
//! The figures are those of [`analysis`](crate::analysis). `annotate`, `html`, `json`, `markdown`, `pprof`, `table` and
//! `text` each format them in one way. `assembly`, `diff`, `phrases` and `rows` have the words that several views share.

mod annotate;
mod assembly;
mod diff;
mod html;
mod json;
mod markdown;
mod phrases;
mod pprof;
mod rows;
mod saved;
mod sketches;
mod source_text;
mod table;
mod terminal;
mod text;

use std::io::{self, Write};
use std::sync::Arc;

pub use self::annotate::AnnotateOptions;
pub use self::saved::{SavedReportError, read_saved_report};
pub use self::sketches::Sketches;
use crate::analysis::{Analyzer, CaptureFigures, Comparison, Grouping, Profile, Profiler, Version};
use crate::{CaptureInfo, CaptureSummary, Needs, Result, StreamInfo, TraceSink};

/// A sink that adds up each kernel's figures. Run captures into it, then read the figures or write them in any form.
#[derive(Default)]
pub struct Report {
    /// The streams of the current capture that are done.
    current: Profile,
    captures: Vec<CaptureFigures>,
}

/// The per-stream half of [`Report`].
pub type ReportStream = Analyzer<Profiler>;

impl TraceSink for Report {
    type Stream = ReportStream;

    fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        needs.minor_events = false;
        needs
    }

    fn begin_stream(&mut self, _: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<ReportStream> {
        Ok(Analyzer::new(Profiler::new(stream.se, Grouping::Kernel)))
    }

    fn end_stream(&mut self, stream: ReportStream) -> Result<()> {
        self.current.add(stream.into_observer().into_profile());
        Ok(())
    }

    fn end_capture(&mut self, capture: &CaptureInfo, summary: &mut CaptureSummary) -> Result<()> {
        let mut kernels = std::mem::take(&mut self.current).into_kernels(capture);
        source_text::add(&mut kernels, capture, summary);
        self.captures.push(CaptureFigures::new(capture, summary, kernels));
        Ok(())
    }
}

impl Report {
    /// The figures of each capture that has been run into it.
    pub fn captures(&self) -> &[CaptureFigures] {
        &self.captures
    }

    /// A sink that draws the kernels over time, for [`Self::write_html`]. Run the same captures into it once more, with
    /// the same options.
    pub fn sketches(&mut self) -> Sketches<'_> {
        Sketches::new(&mut self.captures)
    }

    /// Its figures as one side of a [`Diff`], under this name.
    pub fn version(&self, name: &str) -> Version {
        saved::version(name, json::report(&self.captures)).expect("a report has the keys of a saved one")
    }

    /// Writes one screen for each kernel.
    pub fn write_text(&self, mut out: impl Write) -> io::Result<()> {
        for capture in &self.captures {
            text::write(&mut out, capture)?;
        }
        Ok(())
    }

    /// Writes each kernel's assembly or source, with the cycles beside each line.
    pub fn write_annotated(&self, options: &AnnotateOptions, mut out: impl Write) -> io::Result<()> {
        for capture in &self.captures {
            annotate::write(&mut out, capture, options)?;
        }
        Ok(())
    }

    /// Writes all figures as one JSON object.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        json::write(out, json::report(&self.captures), None)
    }

    /// Writes the same on one line, with at most `top` items in each list.
    pub fn write_short_json(&self, top: usize, out: impl Write) -> io::Result<()> {
        json::write(out, json::report(&self.captures), Some(top))
    }

    /// Writes GitHub's Markdown, with at most `top` findings, instructions and lines for each kernel.
    pub fn write_markdown(&self, top: Option<usize>, mut out: impl Write) -> io::Result<()> {
        for capture in &self.captures {
            markdown::write_report(&mut out, capture, top)?;
        }
        Ok(())
    }

    /// Writes one web page that needs no network. It has pictures only after a run into [`Self::sketches`].
    pub fn write_html(&self, out: impl Write) -> io::Result<()> {
        html::write(out, &[html::Run { version: None, captures: &self.captures }], &[])
    }

    /// Writes a gzipped profile in pprof's format, with total, exposed and critical cycles.
    pub fn write_pprof(&self, out: impl Write) -> io::Result<()> {
        pprof::write(out, &self.captures)
    }

    /// Writes rocprofv3's table of statistics for each instruction, one capture after the other.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        table::write(out, &self.captures)
    }

    /// Writes the [`Diff`] from this report to `after` for people.
    pub fn write_diff(&self, after: &Self, out: impl Write) -> io::Result<()> {
        Diff::new(&[self.version("before"), after.version("after")]).write_text(out)
    }

    /// Writes it as one JSON object.
    pub fn write_diff_json(&self, after: &Self, out: impl Write) -> io::Result<()> {
        Diff::new(&[self.version("before"), after.version("after")]).write_json(None, out)
    }
}

/// What each of a series of edits changed.
pub struct Diff<'a> {
    versions: &'a [Version],
    series: Vec<Comparison<'a>>,
}

impl<'a> Diff<'a> {
    /// Compares two or more versions, which come in the order of the edits.
    pub fn new(versions: &'a [Version]) -> Self {
        Self { versions, series: Comparison::series(versions) }
    }

    /// Its [`Comparison::series`].
    pub fn comparisons(&self) -> &[Comparison<'a>] {
        &self.series
    }

    /// Writes it for a terminal.
    pub fn write_text(&self, mut out: impl Write) -> io::Result<()> {
        diff::write(&mut out, &self.series)
    }

    /// Writes it as one JSON object. With `top` that is on one line, with at most so many items in each list.
    pub fn write_json(&self, top: Option<usize>, out: impl Write) -> io::Result<()> {
        json::write(out, json::diff(&self.series, top.is_some()), top)
    }

    /// Writes one web page. It also has the whole report of each version for which `reports` has one, in the same order.
    pub fn write_html(&self, reports: &[Option<&Report>], out: impl Write) -> io::Result<()> {
        let known = self.versions.iter().zip(reports).filter_map(|(version, report)| Some((version, (*report)?)));
        let runs = known.map(|(version, report)| html::Run { version: Some(version), captures: &report.captures });
        html::write(out, &runs.collect::<Vec<_>>(), &self.series)
    }

    /// Writes GitHub's Markdown, with at most `top` changes of each ledger.
    pub fn write_markdown(&self, top: Option<usize>, mut out: impl Write) -> io::Result<()> {
        for comparison in &self.series {
            markdown::write_diff(&mut out, comparison, top)?;
        }
        Ok(())
    }
}
