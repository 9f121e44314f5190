//! Where the cycles go: for people, for scripts, and as rocprofv3's table. docs/report.md describes all three.

mod diff;
mod figures;
mod table;
mod text;

use std::io::{self, Write};
use std::sync::Arc;

use figures::{CaptureFigures, KernelFigures};

use super::{CaptureInfo, CaptureSummary, Needs, StreamInfo, TraceSink, analyzed_stream};
use crate::Result;
use crate::analysis::{Analyzer, Grouping, Profile, Profiler, Profiles};

/// A sink that adds up each kernel's figures. Run captures into it, then write it in any of its forms.
#[derive(Default)]
pub struct Report {
    current: Profiles,
    captures: Vec<CaptureFigures>,
    /// By capture.
    profiles: Vec<Vec<Profile>>,
}

/// The per-stream half of [`Report`].
pub struct ReportStream(Analyzer<Profiler>);

analyzed_stream!(impl for ReportStream, |self| self.0);

impl TraceSink for Report {
    type Stream = ReportStream;

    fn needs(&self) -> Needs {
        Needs { minor_events: false, ..Needs::default() }
    }

    fn begin_stream(&mut self, _: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<ReportStream> {
        Ok(ReportStream(Analyzer::new(Profiler::new(stream.se, Grouping::Kernel))))
    }

    fn end_stream(&mut self, stream: ReportStream) -> Result<()> {
        self.current.add(stream.0.into_observer().profiles);
        Ok(())
    }

    fn end_capture(&mut self, capture: &CaptureInfo, summary: &mut CaptureSummary) -> Result<()> {
        let mut profiles: Vec<_> = std::mem::take(&mut self.current).0.into_values().collect();
        profiles.sort_by_key(|profile| profile.dispatches.first().copied().unwrap_or(u32::MAX));
        self.captures.push(CaptureFigures {
            name: capture.name.clone(),
            target: capture.target(),
            streams: summary.streams,
            sound: summary.damage.is_empty(),
            damage: summary.damage.clone(),
            warnings: summary.warnings.clone(),
            kernels: profiles.iter().map(|profile| KernelFigures::new(capture, profile)).collect(),
        });
        self.profiles.push(profiles);
        Ok(())
    }
}

/// Raised when a key changes its meaning. Keys may be added without that.
const SCHEMA: u32 = 1;

fn write_json(mut out: impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)
}

impl Report {
    /// One screen for each kernel.
    pub fn write_text(&self, mut out: impl Write) -> io::Result<()> {
        self.captures.iter().try_for_each(|capture| text::write(&mut out, capture))
    }

    /// All figures, as one JSON object.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        write_json(out, &serde_json::json!({ "schema": SCHEMA, "captures": self.captures }))
    }

    /// rocprofv3's table of statistics for each instruction, one capture after the other.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        table::write(out, &self.profiles)
    }

    /// What changed from this report to `after`. Kernels are paired by name and loops by order, never by address.
    pub fn write_diff(&self, after: &Self, mut out: impl Write) -> io::Result<()> {
        diff::write(&mut out, &diff::compare(&self.captures, &after.captures))
    }

    /// As [`Self::write_diff`], as one JSON object.
    pub fn write_diff_json(&self, after: &Self, out: impl Write) -> io::Result<()> {
        write_json(
            out,
            &serde_json::json!({ "schema": SCHEMA, "diff": diff::compare(&self.captures, &after.captures) }),
        )
    }
}
