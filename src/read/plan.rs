//! Everything about a capture that is settled before its waves are decoded.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use super::describe::describe;
use super::filter::Filter;
use super::find_code::find_code;
use super::needs::Needs;
use super::options::Options;
use super::spare::SpareBuffers;
use super::surveyed::{Depth, SurveyedStream, hull};
use crate::code::{Catalog, CodeCache, LazySavedText, Matching, OperandSources, WalkRules};
use crate::decode::{Setup, Volume};
use crate::host::Files;
use crate::input::{Capture, Recording, UnreadableStream};
use crate::model::{Address, CaptureInfo, Damage, DispatchIndex, Generation, InputProblem, listed};
use crate::{Error, Result};

/// What all plans of a run have in common.
#[derive(Clone)]
pub(super) struct Request {
    pub options: Arc<Options>,
    pub needs: Needs,
    pub code_cache: Arc<CodeCache>,
    pub spare: SpareBuffers,
    /// Whether waves will be read. If the description is all that is wanted, no instruction is listed.
    pub reads_waves: bool,
    /// Whether the survey is to find [`StreamPlan::volumes`].
    pub counts_volumes: bool,
}

#[derive(Clone)]
pub(super) struct StreamPlan {
    pub recording: Recording,
    pub setup: Setup,
    /// The capture's index of each of the stream's dispatches.
    pub dispatches: Arc<[DispatchIndex]>,
    pub matching: Matching,
    /// The survey finds these only for a budget, and only if no filter would change them.
    pub volumes: Option<Vec<Volume>>,
}

pub(super) struct Plan {
    pub info: Arc<CaptureInfo>,
    /// [`StreamInfo::index`](crate::StreamInfo::index) is the position here too.
    pub streams: Vec<StreamPlan>,
    pub code: Arc<Catalog>,
    pub options: Arc<Options>,
    pub spare: SpareBuffers,
    /// The streams that the filter keeps but that could not be read.
    pub unreadable: Vec<UnreadableStream>,
    /// The files of a decoded folder that belong to no one stream, and cannot be read.
    pub bad_files: Vec<Damage>,
    /// Whether the user wants no code, so that its absence is no news.
    pub no_code: bool,
    pub modified: Option<SystemTime>,
    /// Where the capture's paths lead.
    pub files: Files,
}

pub(super) enum Planned {
    Kept(Plan),
    /// The filter keeps nothing of the capture, for this reason.
    Excluded(String),
}

impl Plan {
    pub fn of(capture: &Capture, request: &Request) -> Result<Planned> {
        let options = &request.options;
        options.stop_if_cancelled()?;
        if capture.streams.is_empty() {
            return Err(Error::input(&capture.path, InputProblem::NoStream));
        }
        let streams = SurveyedStream::all(capture, options, survey_depth(capture, request))?;
        let saved_code = capture.saved_code.clone();
        let saved: LazySavedText = LazyLock::new(Box::new(move || saved_code.read()));
        let (program, doubt_of_chip) = find_code(capture, &streams, &saved, &request.code_cache, options)?;
        if streams.is_empty() {
            let present = listed(capture.streams.iter().map(Recording::se));
            let name = &capture.name;
            return Ok(Planned::Excluded(format!("no selected SE has a stream in {name}, which has SE {present}")));
        }
        let (mut info, streams) = describe(capture, streams, &program, options)?;
        if let Some(warning) = doubt_of_chip {
            info.warn(warning);
        }
        if let Some(reason) = exclusion(&info, &options.filter) {
            return Ok(Planned::Excluded(reason));
        }

        let executions = request.needs.executions && !program.is_empty();
        let entries = if request.reads_waves { traced_entries(&streams, &info) } else { BTreeSet::new() };
        let saved_rows = capture.is_decoded_folder().then(|| Matching::Rows(saved.code.clone()));
        let operands =
            request.needs.operands.then(|| OperandSources { saved, disassembler: options.disassembler.clone() });
        let code = Arc::new(Catalog::new(Arc::new(program), &entries, operands));
        capture.check_machine()?;
        let stream_plan = |stream: SurveyedStream| {
            let mut setup = Setup { minor_events: request.needs.minor_events, executions, ..stream.plain_setup() };
            if options.filter.selects_dispatches() {
                setup.decoded_bytes = selected_bytes(&stream, &info);
            }
            let silent_barrier_waits = stream.survey.silent_barrier_waits;
            let rules = WalkRules { generation: info.generation, silent_barrier_waits };
            let matching = saved_rows.clone().unwrap_or(Matching::Walk(rules));
            StreamPlan {
                recording: stream.recording,
                setup,
                dispatches: stream.dispatches.into(),
                matching,
                volumes: stream.survey.volumes,
            }
        };
        let streams = streams.into_iter().map(stream_plan).collect();
        let unreadable = capture.unreadable.iter().filter(|stream| options.filter.keeps_se(stream.se));
        Ok(Planned::Kept(Self {
            info: Arc::new(info),
            streams,
            code,
            options: options.clone(),
            spare: request.spare.clone(),
            unreadable: unreadable.cloned().collect(),
            bad_files: capture.bad_files.clone(),
            no_code: capture.no_code,
            modified: capture.modified,
            files: capture.files.clone(),
        }))
    }

    /// The description, for the steps that complete it once all captures are planned.
    pub fn info_mut(&mut self) -> &mut CaptureInfo {
        Arc::make_mut(&mut self.info)
    }

    pub fn stream_bytes(&self) -> u64 {
        self.info.streams.iter().map(|stream| stream.bytes).sum()
    }
}

fn survey_depth(capture: &Capture, request: &Request) -> Depth {
    let filter = &request.options.filter;
    if request.counts_volumes {
        return Depth::WithVolumes;
    }
    let is_needed = request.needs.timeline
        || request.needs.has_budget()
        || !capture.code.is_empty()
        || !capture.saved_code.is_none()
        || filter.selects_dispatches()
        || filter.cycles.is_some();
    if is_needed { Depth::Scan } else { Depth::NotAtAll }
}

/// Why the filters on dispatches and cycles keep nothing of a capture.
fn exclusion(info: &CaptureInfo, filter: &Filter) -> Option<String> {
    let name = &info.name;
    if filter.selects_dispatches() && info.selected_dispatches().next().is_none() {
        let known = listed(
            info.dispatches.iter().map(|dispatch| format!("dispatch {} ({})", dispatch.number, dispatch.name())),
        );
        return Some(format!(
            "the selected dispatches and kernels match no dispatch of {name}, where there is {known}"
        ));
    }
    let length = info.span.end.cycles;
    if filter.cycles.as_ref().is_some_and(|window| window.start >= length) {
        return Some(format!("the window of cycles starts after the end of {name}, which is {length} cycles long"));
    }
    None
}

/// The addresses at which the traced waves of the selected dispatches start.
fn traced_entries(streams: &[SurveyedStream], info: &CaptureInfo) -> BTreeSet<Address> {
    let launches = streams.iter().flat_map(SurveyedStream::launches);
    let traced =
        launches.filter(|(index, launch)| launch.traced_waves > 0 && info.dispatches[index.position()].selected);
    traced.map(|(_, launch)| launch.dispatch.entry).collect()
}

/// The bytes that hold the selected dispatches' waves.
fn selected_bytes(stream: &SurveyedStream, info: &CaptureInfo) -> Range<usize> {
    // Markers and counter samples trail the last wave.
    const TRAILING_BYTES: usize = 1 << 16;
    let selected = stream.launches().filter(|(index, _)| info.dispatches[index.position()].selected);
    let bytes = hull(selected.map(|(_, launch)| launch.bytes.clone())).unwrap_or(0..0);
    let start = match info.generation {
        // Durations on gfx9 and slots on MI400 depend on all instructions before, so those cannot be passed over.
        Generation::Gfx9 | Generation::Mi400 => 0,
        Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => bytes.start,
    };
    start..bytes.end.saturating_add(TRAILING_BYTES)
}
