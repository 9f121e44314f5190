//! Places captures on the host's clocks. The GPU's realtime counter is none of them.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use super::host_records::{Pairing, is_too_short};
use super::options::Options;
use super::timeline::Timeline;
use crate::input::{Capture, HostDispatch};
use crate::model::{CaptureInfo, DispatchIndex, DispatchInfo, HostClock, HostTime, Nanos, RecordDoubt};

/// Perfetto's times are signed, and a capture's length is still to be added.
const LATEST: u64 = 1 << 62;

/// Where the capture's own records put its timeline. [`Calendar::date`] adds the date. Also says why the profiler's
/// dispatch times were not used, if it has any.
pub(super) fn recorded(
    capture: &Capture,
    dispatches: &[DispatchInfo],
    pairings: &[Pairing],
    timeline: &Timeline,
) -> (HostTime, Option<RecordDoubt>) {
    let on = |clock, start: u64, source| HostTime::undated(clock, Nanos(start.min(LATEST)), source);
    let mut first_doubt = None;
    // Waves place a capture better than a launch without any does.
    let mut selected: Vec<_> =
        (0..).zip(dispatches.iter().zip(pairings)).filter(|(_, (info, _))| info.selected).collect();
    selected.sort_by_key(|(_, (info, _))| info.waves == 0);
    for (index, (info, &pairing)) in selected {
        let waves = timeline.waves_of(DispatchIndex(index));
        match pairing.and_then(|(_, record)| start_by_dispatch(record, info, waves)) {
            Ok(Some(start)) => {
                let source = "rocprofv3's dispatch times (an estimate, good to about a microsecond)";
                return (on(HostClock::Boot, start, source), None);
            }
            Ok(None) => {}
            Err(doubt) => first_doubt = first_doubt.or(Some(doubt)),
        }
    }
    let time = match start_by_calibration(capture, timeline) {
        Some(start) => on(HostClock::Driver, start, "the RGP file's clock calibration (measured)"),
        None => on(HostClock::Unix, 0, ""),
    };
    (time, first_doubt)
}

/// The host's span of a dispatch is longer than that of its waves, so their middles are made to agree.
fn start_by_dispatch(
    record: &HostDispatch,
    info: &DispatchInfo,
    waves: Option<Range<Nanos>>,
) -> Result<Option<u64>, RecordDoubt> {
    let middle = |span: &Range<Nanos>| span.start.0.midpoint(span.end.0);
    let Some(on_host) = &record.span else { return Ok(None) };
    match waves {
        Some(waves) if is_too_short(on_host, &waves) => Err(RecordDoubt::TooShort),
        Some(waves) => Ok(Some(middle(on_host).saturating_sub(middle(&waves)))),
        None => Ok(Some((on_host.start - info.span.start.nanos).0)),
    }
}

fn start_by_calibration(capture: &Capture, timeline: &Timeline) -> Option<u64> {
    let calibration = capture.calibration?;
    let on_timeline = timeline.tick_clock()?(calibration.tick);
    Some(calibration.host_nanos.saturating_add_signed(-on_timeline.round() as i64))
}

/// Dates the captures of a run, one after the other.
pub(super) struct Calendar {
    /// If the user gave a start, the captures follow each other from there.
    next_start: Option<u64>,
    now: Option<SystemTime>,
    /// Captures on a host clock in one folder keep their distances, by sharing what is added to that clock.
    offsets_by_folder: HashMap<Option<PathBuf>, i64>,
}

impl Calendar {
    pub fn new(options: &Options) -> Self {
        Self { next_start: options.start_time.map(unix_nanos), now: options.now, offsets_by_folder: HashMap::new() }
    }

    /// `modified` is the date of the capture's file, which was written when the capture ended.
    pub fn date(&mut self, info: &mut CaptureInfo, modified: Option<SystemTime>) {
        let length = info.span.end.nanos.0;
        let ending_at = |end: SystemTime| unix_nanos(end).saturating_sub(length);
        let (mut start, source) = match (self.next_start, modified) {
            (Some(start), _) => (start, "the start time that was given"),
            (None, Some(modified)) => (ending_at(modified), "the file's modification time (an estimate)"),
            (None, None) => (ending_at(self.now.unwrap_or_else(SystemTime::now)), "the present time (an estimate)"),
        };
        let time = &mut info.host_time;
        if time.clock == HostClock::Unix {
            time.start = Nanos(start);
            time.source = source;
        } else {
            let folder = info.path.parent().map(PathBuf::from);
            let offset = *self.offsets_by_folder.entry(folder).or_insert(start as i64 - time.start.0 as i64);
            start = time.start.0.saturating_add_signed(offset).min(LATEST);
        }
        time.unix_start = Nanos(start);
        time.unix_source = source;
        time.unix_is_estimate = self.next_start.is_none();
        if let Some(next_start) = &mut self.next_start {
            *next_start = (start + length).min(LATEST);
        }
    }
}

fn unix_nanos(time: SystemTime) -> u64 {
    let since_epoch = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since_epoch.as_nanos().min(LATEST.into()) as u64
}
