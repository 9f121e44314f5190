//! Matches the dispatches that the streams saw, and names them.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::filter::Filter;
use super::host_records::{self, Pairing};
use super::surveyed::SurveyedStream;
use crate::code::{Program, kernel_named};
use crate::decode::Survey;
use crate::input::{Capture, HostDispatch};
use crate::model::{
    Chip, ClockPoint, Cycles, Dispatch, DispatchIndex, DispatchInfo, DispatchOrigin, RealtimeLine, Ticks,
};

/// Gives each stream's launches their indices within the capture, and returns the dispatch of each index.
///
/// Every SE sees every dispatch, but a stream may start late or be cut short. So the first stream with the most is
/// taken as it is, and each launch of another is paired with the next one there that has the same queue and kernel.
/// If the stream lacks some launches, the realtime counter tells which.
pub(super) fn match_launches(streams: &mut [SurveyedStream]) -> Vec<Dispatch> {
    let longest = streams.iter().rev().max_by_key(|stream| stream.survey.launches.len());
    let launches = longest.iter().flat_map(|stream| &stream.survey.launches);
    let mut all: Vec<_> = launches.map(|launch| launch.dispatch.clone()).collect();
    // Only a stream that lacks some launches needs the counter.
    let is_any_short = streams.iter().any(|stream| stream.survey.launches.len() < all.len());
    let ticks = longest.filter(|_| is_any_short).map(|stream| launch_ticks(&stream.survey)).unwrap_or_default();
    for stream in streams {
        let missing = ticks.len().saturating_sub(stream.survey.launches.len());
        let mut unpaired = Unpaired::among(&all, &ticks, missing);
        let own_ticks = if missing > 0 { launch_ticks(&stream.survey) } else { Vec::new() };
        for (position, launch) in stream.survey.launches.iter().enumerate() {
            let tick = own_ticks.get(position).copied();
            let index = unpaired.take_next_like(&launch.dispatch, tick).unwrap_or_else(|| {
                all.push(launch.dispatch.clone());
                DispatchIndex(all.len() as u32 - 1)
            });
            stream.dispatches.push(index);
        }
    }
    all
}

/// The realtime counter at each launch. There are none if the stream has too few samples.
fn launch_ticks(survey: &Survey) -> Vec<f64> {
    let point = |&(time, tick): &(Cycles, Ticks)| ClockPoint { cycles: time.0 as f64, nanos: tick.0 as f64 };
    let points: Vec<_> = survey.samples.iter().map(point).collect();
    let Some(line) = RealtimeLine::through(&points) else { return Vec::new() };
    survey.launches.iter().map(|launch| line.nanos_at(launch.time.0 as f64)).collect()
}

/// Dispatches that run in the order in which they were launched.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sequence {
    Queue(u8),
    /// A decoded folder has just one dispatch for the kernel with this number, and no queue.
    Kernel(u64),
}

impl Sequence {
    fn of(dispatch: &Dispatch) -> Self {
        match dispatch.origin {
            DispatchOrigin::Waves { kernel } => Self::Kernel(kernel),
            DispatchOrigin::Registers { .. } | DispatchOrigin::Event { .. } => Self::Queue(dispatch.queue),
        }
    }
}

/// The capture's dispatches that one stream has not paired with yet.
struct Unpaired<'a> {
    /// The realtime counter at each dispatch, as far as it is known.
    ticks: &'a [f64],
    /// How many more dispatches the stream can have missed.
    missing: usize,
    by_queue_and_entry: HashMap<(Sequence, u64), VecDeque<DispatchIndex>>,
    /// A queue runs its dispatches in order, so none before its latest pair can follow.
    latest_by_queue: HashMap<Sequence, DispatchIndex>,
}

impl<'a> Unpaired<'a> {
    fn among(dispatches: &[Dispatch], ticks: &'a [f64], missing: usize) -> Self {
        let mut by_queue_and_entry: HashMap<_, VecDeque<_>> = HashMap::new();
        for (index, dispatch) in dispatches.iter().enumerate() {
            let alike = by_queue_and_entry.entry((Sequence::of(dispatch), dispatch.entry.gpu)).or_default();
            alike.push_back(DispatchIndex(index as u32));
        }
        Self { ticks, missing, by_queue_and_entry, latest_by_queue: HashMap::new() }
    }

    fn take_next_like(&mut self, dispatch: &Dispatch, tick: Option<f64>) -> Option<DispatchIndex> {
        let alike = self.by_queue_and_entry.get_mut(&(Sequence::of(dispatch), dispatch.entry.gpu))?;
        let latest = self.latest_by_queue.entry(Sequence::of(dispatch)).or_default();
        let distance = |index: &DispatchIndex| Some((self.ticks.get(index.position())? - tick?).abs());
        while let Some(index) = alike.pop_front() {
            if index < *latest {
                continue;
            }
            let distances = distance(&index).zip(alike.front().and_then(distance));
            if self.missing > 0 && distances.is_some_and(|(to_this, to_next)| to_next < to_this) {
                self.missing -= 1;
                continue;
            }
            *latest = index;
            return Some(index);
        }
        None
    }
}

/// Describes each of `dispatches`. Their spans are filled in once the streams are aligned. Also gives the
/// profiler's records of them.
pub(super) fn describe<'a>(
    capture: &'a Capture,
    dispatches: Vec<Dispatch>,
    streams: &[SurveyedStream],
    program: &Program,
    chip: &Chip,
    filter: &Filter,
) -> (Vec<DispatchInfo>, Vec<Pairing<'a>>) {
    let first_number = capture.metadata.first_dispatch.unwrap_or(1);
    let mut kernels = HashMap::new();
    let launches = || streams.iter().flat_map(SurveyedStream::launches);
    let names: HashMap<_, _> =
        launches().filter_map(|(index, launch)| Some((index.position(), launch.kernel_name.as_deref()?))).collect();
    let mut infos = Vec::with_capacity(dispatches.len());
    for (index, dispatch) in dispatches.into_iter().enumerate() {
        let mut info = DispatchInfo {
            kernel: kernels.entry(dispatch.entry).or_insert_with(|| program.kernel_at(dispatch.entry)).clone(),
            resources: dispatch.resources(chip),
            grid: grid(&dispatch),
            ..DispatchInfo::new(first_number.saturating_add(index as u64), dispatch)
        };
        if info.kernel.is_none() {
            info.kernel = names.get(&index).map(|name| Arc::new(kernel_named(name)));
        }
        infos.push(info);
    }
    for (index, launch) in launches() {
        infos[index.position()].waves += launch.waves;
    }
    let pairings = host_records::pair(&capture.metadata, &infos);
    for (info, pairing) in infos.iter_mut().zip(&pairings) {
        if let &Ok((id, record)) = pairing {
            info.number = id;
            add_host_record(info, record);
        }
    }
    // Numbers keep rising after a record that has skipped some.
    let mut least = 0;
    for info in &mut infos {
        info.number = info.number.max(least);
        least = info.number.saturating_add(1);
        info.selected = filter.keeps_dispatch(info.number, info.kernel.as_deref());
    }
    (infos, pairings)
}

/// The work-items in x, y and z, if the stream has the number of workgroups.
fn grid(dispatch: &Dispatch) -> Option<[u64; 3]> {
    let workgroups = dispatch.workgroups?;
    Some(std::array::from_fn(|axis| u64::from(workgroups[axis]) * u64::from(dispatch.workgroup_size[axis])))
}

fn add_host_record(info: &mut DispatchInfo, record: &HostDispatch) {
    if let Some(grid) = record.grid {
        info.grid = Some(grid.map(u64::from));
    }
    if info.kernel.is_none() {
        info.kernel = record.kernel.as_ref().map(|name| Arc::new(kernel_named(name)));
    }
}
