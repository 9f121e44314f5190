//! Plans captures, and hands out the readers of their streams.

use std::slice;
use std::sync::Arc;

use super::budget::place_windows;
use super::census::count_kept_waves;
use super::diagnosis::why_incomplete;
use super::needs::Needs;
use super::options::Options;
use super::outbox::StreamSummary;
use super::plan::Plan;
use super::planning::{plan_for_describing, plans_for_reading};
use super::stream_reader::StreamReader;
use crate::Result;
use crate::input::{Capture, UnreadableStream};
use crate::model::{CaptureInfo, CaptureSummary, Cycles, Damage, DamageReport, printable};

/// A capture that is ready to be read: surveyed, aligned, and with its code found.
///
/// That fixes all that must not depend on the threads. Its streams can then be read in any order, side by side, and
/// more than once. It keeps some of a finished stream's buffers for the next stream, until it is dropped.
///
/// ```
/// use sqtt2perfetto::{CaptureReader, Class, Needs, Options};
///
/// let captures = sqtt2perfetto::open("golden/sample")?;
/// let capture = CaptureReader::new(&captures[0], &Options::default(), Needs::records_only())?;
/// let mut matrix_instructions = 0;
/// for mut stream in capture.streams() {
///     while let Some(batch) = stream.next_batch()? {
///         for (_wave, records) in batch.instructions() {
///             let sites = records.iter().filter_map(|record| batch.listing().site(record));
///             matrix_instructions += sites.filter(|site| site.class() == Class::Matrix).count();
///         }
///     }
/// }
/// assert!(matrix_instructions > 0);
/// # Ok::<(), sqtt2perfetto::Error>(())
/// ```
pub struct CaptureReader {
    plan: Plan,
}

impl CaptureReader {
    /// Prepares one capture. It is an [`Error::NothingSelected`](crate::Error::NothingSelected) if the filter keeps
    /// nothing of it.
    pub fn new(capture: &Capture, options: &Options, needs: Needs) -> Result<Self> {
        Ok(Self::all(slice::from_ref(capture), options, needs)?.swap_remove(0))
    }

    /// Prepares those of `captures` that the filter keeps, on rayon's current pool. If it keeps none, that is an
    /// [`Error::NothingSelected`](crate::Error::NothingSelected).
    ///
    /// They share their code objects, their dates and the budget of events.
    pub fn all(captures: &[Capture], options: &Options, needs: Needs) -> Result<Vec<Self>> {
        options.expect_bytes(captures.iter().map(Capture::stream_bytes).sum());
        let mut plans = plans_for_reading(captures, options, needs)?;
        if needs.kept_waves {
            plans.iter_mut().try_for_each(count_kept_waves)?;
        }
        if needs.has_budget() {
            place_windows(&mut plans, &needs)?;
            for stream in plans.iter_mut().flat_map(|plan| &mut plan.streams) {
                stream.volumes = None;
            }
        }
        Ok(plans.into_iter().map(|plan| Self { plan }).collect())
    }

    /// What is known of the capture before its waves are decoded.
    pub fn info(&self) -> &Arc<CaptureInfo> {
        &self.plan.info
    }

    /// A new reader of the stream with this [`StreamInfo::index`](crate::StreamInfo::index), if there is one.
    pub fn stream(&self, index: usize) -> Option<StreamReader> {
        (index < self.plan.streams.len()).then(|| StreamReader::new(&self.plan, index))
    }

    /// A new reader of each stream, by shader engine.
    pub fn streams(&self) -> impl ExactSizeIterator<Item = StreamReader> {
        (0..self.plan.streams.len()).map(|index| StreamReader::new(&self.plan, index))
    }

    /// Adds up the streams that have been read, with the damage and the warnings that only the whole capture shows.
    pub fn summarize(&self, streams: impl IntoIterator<Item = StreamSummary>) -> CaptureSummary {
        let info = &self.plan.info;
        let mut summary =
            CaptureSummary { name: info.name.clone(), path: info.path.clone(), ..CaptureSummary::default() };
        for stream in streams {
            summary.streams += 1;
            summary.waves += stream.waves;
            summary.waves_with_instructions += stream.waves_with_instructions;
            summary.instructions += stream.instructions;
            summary.instructions_with_address += stream.instructions_with_address;
            summary.shader_data_words += stream.shader_data_words;
            summary.damage.extend(stream.damage);
        }
        summary.damage.extend(self.plan.unreadable.iter().map(|stream| report_unreadable(stream, info)));
        let incomplete = why_incomplete(&self.plan, &summary);
        for warning in info.typed_warnings.iter().cloned().chain(self.plan.code.warnings()).chain(incomplete) {
            summary.warn(warning, &info.cures);
        }
        summary
    }
}

/// Finds what a capture holds by the quick scan, without decoding its waves.
pub fn survey(capture: &Capture, options: &Options) -> Result<CaptureInfo> {
    let plan = plan_for_describing(capture, options)?;
    let mut info = Arc::unwrap_or_clone(plan.info);
    for warning in plan.code.warnings() {
        info.warn(warning);
    }
    Ok(info)
}

fn report_unreadable(stream: &UnreadableStream, capture: &CaptureInfo) -> DamageReport {
    let problem = capture.cures.explain_input(&stream.problem);
    let damage = Damage::Unreadable(printable(&format!("{}: {problem}", stream.path.display())));
    let cure = (capture.cures.damage)(&damage);
    DamageReport { path: capture.path.clone(), se: stream.se, offset: 0, time: Cycles(0), damage, cure }
}
