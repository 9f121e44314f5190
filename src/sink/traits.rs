//! The plug through which every output is written.

use std::sync::Arc;

use crate::Result;
use crate::code::Listing;
use crate::model::{CaptureInfo, CaptureSummary, Cycles, Event, Instruction, StateSpan, StreamInfo, Wave, WaveShard};
use crate::read::Needs;

/// Receives what [`run`](crate::run) decodes.
///
/// For each capture, the sink makes one [`StreamSink`] per stream. These are filled in parallel, and handed back in
/// stream order, so output need not depend on the number of threads. An error from any method stops the run.
#[allow(unused_variables)]
pub trait TraceSink {
    /// The half that runs on a worker thread.
    type Stream: StreamSink;

    /// What the sink wants. The default is everything.
    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// The run begins. These are all its captures, in the order in which they will come.
    fn begin(&mut self, captures: &[Arc<CaptureInfo>]) -> Result<()> {
        Ok(())
    }

    /// A capture begins.
    fn begin_capture(&mut self, capture: &Arc<CaptureInfo>) -> Result<()> {
        Ok(())
    }

    /// Makes the receiver of one of the capture's streams.
    fn begin_stream(&mut self, capture: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<Self::Stream>;

    /// Takes a receiver back once its stream is done.
    fn end_stream(&mut self, stream: Self::Stream) -> Result<()> {
        Ok(())
    }

    /// All the capture's streams are done. The sink may add warnings with [`CaptureSummary::warn`].
    fn end_capture(&mut self, capture: &CaptureInfo, summary: &mut CaptureSummary) -> Result<()> {
        Ok(())
    }

    /// The run is done.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Receives one stream. Times are the stream's own cycles; [`StreamInfo::clock`] puts them on the timeline.
///
/// Traced waves are interleaved, and each comes in batches so that it is never whole in memory. Batches lag behind
/// the events.
#[allow(unused_variables)]
pub trait StreamSink: Send {
    /// A traced wave begins.
    fn begin_wave(&mut self, wave: &Wave) -> Result<()> {
        Ok(())
    }

    /// Takes the wave's next records. [`Listing::site`] gives each one's instruction.
    fn instructions(&mut self, wave: &Wave, records: &[Instruction], listing: &Listing) -> Result<()> {
        Ok(())
    }

    /// Takes the wave's next states.
    fn states(&mut self, wave: &Wave, states: &[StateSpan]) -> Result<()> {
        Ok(())
    }

    /// The wave has had all its records and states.
    fn end_wave(&mut self, wave: &Wave, listing: &Listing) -> Result<()> {
        Ok(())
    }

    /// Nothing more will come for this SIMD that starts before `time`, unless the stream is damaged.
    fn watermark(&mut self, cu: u8, simd: u8, time: Cycles, listing: &Listing) -> Result<()> {
        Ok(())
    }

    /// Takes anything else that happens on the shader engine, in about the order of time.
    fn event(&mut self, event: &Event) -> Result<()> {
        Ok(())
    }

    /// Makes a sink for some of the traced waves, so that other threads can help with a long stream. By default there
    /// is none. Whether this is asked depends on the input and on
    /// [`Options::shard_from_bytes`](crate::Options::shard_from_bytes), and never on the threads.
    ///
    /// The new sink gets the calls about the shard's waves, and the watermarks of SIMDs that are wholly its own. This
    /// one still gets all calls, each after the shard has had it. So the two can pass notes through a channel.
    fn split_off(&mut self, shard: WaveShard) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// Takes a shard's sink back at the stream's end, before this one is finished. The shard itself is not finished.
    fn merge_back(&mut self, shard: Self, listing: &Listing)
    where
        Self: Sized,
    {
    }

    /// The stream is done. This still runs on the worker thread.
    fn finish(&mut self, listing: &Listing) -> Result<()> {
        Ok(())
    }
}

/// The sink that keeps nothing. A run with it gives just the [`Summary`](crate::Summary).
impl TraceSink for () {
    type Stream = ();

    fn needs(&self) -> Needs {
        let mut needs = Needs::records_only();
        needs.overlapping_captures = true;
        needs
    }

    fn begin_stream(&mut self, _: &Arc<CaptureInfo>, _: &StreamInfo) -> Result<()> {
        Ok(())
    }
}

impl StreamSink for () {}
