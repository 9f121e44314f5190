//! The sink of the second run, which gives a report its pictures.

use std::sync::Arc;

use crate::analysis::{Analyzer, CaptureFigures, Pictures, Sketcher};
use crate::{CaptureInfo, CaptureSummary, Needs, Result, StreamInfo, TraceSink};

/// The sink that [`Report::sketches`](crate::Report::sketches) gives.
pub struct Sketches<'a> {
    /// Those that are not done yet. The first is the current one.
    captures: &'a mut [CaptureFigures],
}

impl<'a> Sketches<'a> {
    pub(super) fn new(captures: &'a mut [CaptureFigures]) -> Self {
        for kernel in captures.iter_mut().flat_map(|capture| &mut capture.kernels) {
            kernel.pictures = Pictures::default();
        }
        Self { captures }
    }
}

impl TraceSink for Sketches<'_> {
    type Stream = Analyzer<Sketcher>;

    fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        needs.minor_events = false;
        needs.operands = false;
        needs
    }

    fn begin_stream(&mut self, capture: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<Self::Stream> {
        let kernels = self.captures.first().map_or(&[][..], |figures| &figures.kernels);
        Ok(Analyzer::new(Sketcher::new(capture, stream, kernels)))
    }

    fn end_stream(&mut self, stream: Self::Stream) -> Result<()> {
        if let Some(figures) = self.captures.first_mut() {
            stream.into_observer().add_to(&mut figures.kernels);
        }
        Ok(())
    }

    fn end_capture(&mut self, _: &CaptureInfo, _: &mut CaptureSummary) -> Result<()> {
        self.captures.split_off_first_mut();
        Ok(())
    }
}
