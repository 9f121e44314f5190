//! Reads the streams of each capture side by side, and pushes their batches into a sink.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::input::Capture;
use crate::model::{CaptureSummary, Summary, WaveShard};
use crate::read::{Batch, CaptureReader, Consumer, Item, Needs, Options, StreamReader, StreamSummary};
use crate::sink::{StreamSink, TraceSink};
use crate::{Error, Result};

/// Decodes `captures` into `sink`, on rayon's current thread pool.
///
/// Damage inside a stream is no error: the sink gets all that can be decoded, and the summary lists the damage.
/// After an error, also [`Error::Cancelled`], the sink is not finished.
pub fn run<S: TraceSink>(captures: &[Capture], options: &Options, sink: &mut S) -> Result<Summary> {
    let needs = sink.needs();
    let readers = CaptureReader::all(captures, options, needs)?;
    let infos: Vec<_> = readers.iter().map(|reader| reader.info().clone()).collect();
    sink.begin(&infos)?;
    let mut summary = Summary::default();
    let mut readers = readers.into_iter().peekable();
    while readers.peek().is_some() {
        let group = next_group(&mut readers, needs.overlapping_captures);
        summary.captures.extend(run_group(&group, needs, sink)?);
    }
    sink.finish()?;
    Ok(summary)
}

/// The next capture and, if they may overlap, as many more as it takes to keep all threads busy.
fn next_group(readers: &mut impl Iterator<Item = CaptureReader>, may_overlap: bool) -> Vec<CaptureReader> {
    // Streams differ in length, so each thread should have several.
    const STREAMS_PER_THREAD: usize = 4;
    let threads = rayon::current_num_threads();
    let enough = if may_overlap && threads > 1 { STREAMS_PER_THREAD * threads } else { 1 };
    let mut group = Vec::new();
    let mut streams = 0;
    while streams < enough
        && let Some(reader) = readers.next()
    {
        streams += reader.info().streams.len();
        group.push(reader);
    }
    group
}

fn run_group<S: TraceSink>(group: &[CaptureReader], needs: Needs, sink: &mut S) -> Result<Vec<CaptureSummary>> {
    let mut jobs = Vec::new();
    for reader in group {
        let info = reader.info();
        sink.begin_capture(info)?;
        for stream in &info.streams {
            jobs.push(Job { capture: reader, stream: stream.index, sink: sink.begin_stream(info, stream)? });
        }
    }
    let stream_summaries = if needs.streams_in_turn { feed_in_turn(&mut jobs)? } else { feed_side_by_side(&mut jobs)? };

    let mut done = jobs.into_iter().zip(stream_summaries);
    let mut summaries = Vec::new();
    for reader in group {
        let mut of_streams = Vec::new();
        for (job, of_stream) in done.by_ref().take(reader.info().streams.len()) {
            sink.end_stream(job.sink)?;
            of_streams.push(of_stream);
        }
        let mut summary = reader.summarize(of_streams);
        sink.end_capture(reader.info(), &mut summary)?;
        summaries.push(summary);
    }
    Ok(summaries)
}

/// One stream of a capture, and its sink.
struct Job<'a, S> {
    capture: &'a CaptureReader,
    stream: usize,
    sink: S,
}

impl<S: StreamSink> Job<'_, S> {
    fn feed(&mut self, stop: &AtomicBool) -> Result<StreamSummary> {
        let reader = self.capture.stream(self.stream).expect("there is a job for each stream, and no other");
        feed(reader, &mut self.sink, stop)
    }
}

fn feed_in_turn<S: StreamSink>(jobs: &mut [Job<S>]) -> Result<Vec<StreamSummary>> {
    // The scope moves the work onto the pool, where spare threads can help.
    rayon::scope(|_| jobs.iter_mut().map(|job| job.feed(&AtomicBool::new(false))).collect())
}

/// Feeds each stream to its sink. When one fails, the others stop at their next batch.
fn feed_side_by_side<S: StreamSink>(jobs: &mut [Job<S>]) -> Result<Vec<StreamSummary>> {
    let has_failed = AtomicBool::new(false);
    let feed_stream =
        |job: &mut Job<S>| job.feed(&has_failed).inspect_err(|_| has_failed.store(true, Ordering::Relaxed));
    let mut results: Vec<_> = jobs.par_iter_mut().with_max_len(1).map(feed_stream).collect();
    // The streams that were only stopped go last, so that the error is the one that stopped them.
    results.sort_by_key(|result| matches!(result, Err(Error::Cancelled)));
    results.into_iter().collect()
}

fn feed(mut reader: StreamReader, sink: &mut impl StreamSink, stop: &AtomicBool) -> Result<StreamSummary> {
    let mut shards: Vec<_> = reader.shards().filter_map(|shard| Some((shard, sink.split_off(shard)?))).collect();
    let to_shards = shards
        .iter_mut()
        .map(|(shard, sink)| -> Consumer { Box::new(|batch| push(batch, sink, |item| concerns(item, *shard))) });
    let to_sink: Consumer = Box::new(|batch| {
        if stop.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        push(batch, sink, |_| true)
    });
    reader.share_batches(to_shards.collect(), to_sink)?;
    for (_, of_shard) in shards {
        sink.merge_back(of_shard, reader.listing());
    }
    sink.finish(reader.listing())?;
    Ok(reader.into_summary())
}

fn concerns(item: &Item, shard: WaveShard) -> bool {
    match *item {
        Item::BeginWave(wave) | Item::Records { wave, .. } | Item::EndWave(wave) => shard.holds(wave.occupant.place),
        Item::Watermark { simd, .. } => shard.holds_simd(simd),
        Item::Event(_) => false,
    }
}

fn push(batch: Batch, sink: &mut impl StreamSink, is_wanted: impl Fn(&Item) -> bool) -> Result<()> {
    let listing = batch.listing();
    for item in batch.items().filter(is_wanted) {
        match item {
            Item::BeginWave(wave) => sink.begin_wave(wave)?,
            Item::Records { wave, instructions, states } => {
                if !instructions.is_empty() {
                    sink.instructions(wave, instructions, listing)?;
                }
                if !states.is_empty() {
                    sink.states(wave, states)?;
                }
            }
            Item::EndWave(wave) => sink.end_wave(wave, listing)?,
            Item::Watermark { cu, simd, time } => sink.watermark(cu, simd, time, listing)?,
            Item::Event(event) => sink.event(event)?,
        }
    }
    Ok(())
}
