//! What is known of a capture before its waves are decoded.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::wave_shard::WaveShard;
use super::{
    AssumedRate, Chip, CounterSeries, Cures, Cycles, Dispatch, DispatchOrigin, FilterInForce, Generation, Gpu,
    InputWarning, Kernel, KnownResources, Moment, Nanos, QueueEvent, Resources, Sources, StreamClock, TracedPlace,
    Warning,
};

/// A capture, as its survey found it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaptureInfo {
    /// Its name, which comes from its files' names.
    pub name: String,
    /// Its first file.
    pub path: PathBuf,
    /// Its token format.
    pub generation: Generation,
    /// Its chip, if a code object or metadata names it, or its mnemonics fit no other. A warning tells of the last.
    pub chip: Option<&'static Chip>,
    /// Whether its records are from rocprofv3's decoded folder, and not from raw streams.
    pub is_decoded_folder: bool,
    /// The GPU's product name.
    pub product: Option<String>,
    /// The GPU's size and peaks, as far as metadata or its chip tells them.
    pub gpu: Gpu,
    /// The filters that are in force.
    pub filters: Vec<FilterInForce>,
    /// The selected streams, by shader engine.
    pub streams: Vec<StreamInfo>,
    /// Every dispatch, selected or not.
    pub dispatches: Vec<DispatchInfo>,
    /// The code objects that the streams announce or the files hold.
    pub code_objects: Vec<CodeObjectInfo>,
    /// The part of the timeline that is shown.
    pub span: Range<Moment>,
    /// The part in which instructions are shown, if they do not all fit [`Needs::max_instructions`](crate::Needs).
    pub detail: Option<Range<Moment>>,
    /// The part in which waves and dispatches begin that are shown, if they do not all fit
    /// [`Needs::max_events`](crate::Needs).
    pub wave_window: Option<Range<Moment>>,
    /// The same for shader data, markers, registers, hardware events, counters and queue timings.
    pub event_window: Option<Range<Moment>>,
    /// How many points a curve over the whole timeline may have within that budget.
    pub curve_points: u64,
    /// Where the timeline lies on the host's clock.
    pub host_time: HostTime,
    /// Why real time is only an estimate, if it is not from the streams' own samples.
    pub assumed_clock: Option<String>,
    /// The same as data: the clock rate that was assumed.
    pub assumed_rate: Option<AssumedRate>,
    /// The names of the streamed counters, as far as they are known.
    pub counter_names: Vec<String>,
    /// Their sampling interval, if any stream announces it.
    pub counter_interval: Option<Cycles>,
    /// An RGP file's queue events within `span`.
    pub queue_events: Vec<QueueEvent<Moment>>,
    /// An RGP file's counters within `span`.
    pub counters: Vec<CounterSeries<Moment>>,
    /// What the user should know about the files and the survey, each a sentence with its cure.
    pub warnings: Vec<String>,
    /// The same as data.
    pub typed_warnings: Vec<Warning>,
    /// The run's [`Options::cures`](crate::Options::cures), for a sink that writes sentences of its own.
    pub cures: Cures,
    /// A hash that tells this capture from others.
    pub fingerprint: [u8; 32],
    /// One more than the highest [`Site::code_object`](crate::Site::code_object).
    pub code_files: usize,
    /// The text of its source files.
    pub sources: Sources,
}

impl CaptureInfo {
    /// Whether any of its kernels has a map of shader markers.
    pub fn has_markers(&self) -> bool {
        self.dispatches.iter().filter_map(|dispatch| dispatch.kernel.as_ref()).any(|kernel| kernel.has_markers())
    }

    /// The name of the streamed counter at this position, or else its number in words.
    pub fn counter_name(&self, position: usize) -> String {
        self.counter_names.get(position).cloned().unwrap_or_else(|| format!("counter {position}"))
    }

    pub(crate) const MOST_CURVE_POINTS: u64 = 4096;

    /// A capture that has no streams or dispatches yet, for testing a sink.
    pub fn new(name: &str, generation: Generation) -> Self {
        Self {
            name: name.into(),
            path: PathBuf::new(),
            generation,
            chip: None,
            is_decoded_folder: false,
            product: None,
            gpu: Gpu::default(),
            filters: Vec::new(),
            streams: Vec::new(),
            dispatches: Vec::new(),
            code_objects: Vec::new(),
            span: Range::default(),
            detail: None,
            wave_window: None,
            event_window: None,
            curve_points: Self::MOST_CURVE_POINTS,
            host_time: HostTime::undated(HostClock::Unix, Nanos(0), ""),
            assumed_clock: None,
            assumed_rate: None,
            counter_names: Vec::new(),
            counter_interval: None,
            queue_events: Vec::new(),
            counters: Vec::new(),
            warnings: Vec::new(),
            typed_warnings: Vec::new(),
            cures: Cures::default(),
            fingerprint: [0; 32],
            code_files: 0,
            sources: Sources::default(),
        }
    }

    pub(crate) fn warn(&mut self, warning: Warning) {
        self.warnings.push(self.cures.explain(&warning));
        self.typed_warnings.push(warning);
    }

    /// Those of its warnings that say that its chip or its alignment is a guess. An output should carry them.
    pub fn guesses(&self) -> impl Iterator<Item = &Warning> {
        self.typed_warnings.iter().filter(|warning| {
            matches!(
                warning,
                Warning::ChipGuessed { .. }
                    | Warning::ChipAssumed { .. }
                    | Warning::ChipLacksMnemonics { .. }
                    | Warning::AlignedByFirstWaves
                    | Warning::Input(InputWarning::MetadataNearby { .. })
            )
        })
    }

    /// The chip's name, or else the generation's.
    pub fn target(&self) -> &'static str {
        self.chip.map_or(self.generation.name(), |chip| chip.name)
    }

    /// The dispatches that the filters keep.
    pub fn selected_dispatches(&self) -> impl Iterator<Item = &DispatchInfo> {
        self.dispatches.iter().filter(|dispatch| dispatch.selected)
    }

    /// The selected dispatches that lie in [`Self::span`].
    pub fn shown_dispatches(&self) -> impl Iterator<Item = &DispatchInfo> {
        self.selected_dispatches().filter(|dispatch| {
            let ends_before = dispatch.span.end.cycles < self.span.start.cycles;
            // Times before the timeline become 0, so that is where a dispatch that was trimmed away ends.
            let trimmed_away = dispatch.span.end.cycles == Cycles(0) && dispatch.waves == 0;
            let starts_after = dispatch.span.start.cycles > self.span.end.cycles;
            !(ends_before || trimmed_away || starts_after)
        })
    }

    /// The chip, or its generation's typical one if it is unknown.
    pub(crate) fn likely_chip(&self) -> &'static Chip {
        self.chip.unwrap_or(self.generation.typical_chip())
    }

    /// A caveat on [`DispatchInfo::resources`], if they may not be in the chip's own units.
    pub fn assumed_granules(&self) -> Option<String> {
        if self.is_decoded_folder {
            let has_figures = |info: &DispatchInfo| matches!(info.dispatch.origin, DispatchOrigin::Event { .. });
            let note = "registers and LDS are as AMD's decoder gave them, which may not be in this chip's units";
            return self.dispatches.iter().any(has_figures).then(|| note.into());
        }
        let assumed = self.generation.typical_chip().name;
        // The chips of a later generation all have the same units.
        (self.chip.is_none() && self.generation <= Generation::Gfx11)
            .then(|| format!("the chip is unknown, so VGPRs and LDS are in {assumed}'s units"))
    }

    /// The name of its kernel if it ran just one, else its own name.
    pub fn title(&self) -> &str {
        let mut kernels =
            self.selected_dispatches().filter(|dispatch| dispatch.waves > 0).map(|dispatch| dispatch.kernel.as_ref());
        match kernels.next().flatten() {
            Some(first) if kernels.all(|other| other.is_some_and(|other| other.name == first.name)) => &first.name,
            _ => &self.name,
        }
    }
}

/// One shader engine's stream.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StreamInfo {
    /// Its position in [`CaptureInfo::streams`].
    pub index: usize,
    /// The shader engine.
    pub se: u32,
    /// Its file, or the decoded folder.
    pub path: PathBuf,
    /// Its size, or that of its files in the decoded folder.
    pub bytes: u64,
    /// The CU (from gfx10 on, the WGP) on which instructions were traced.
    pub traced_cu: u8,
    /// Whether the capture tells that. A decoded folder without wave files does not.
    pub traced_cu_is_known: bool,
    /// From gfx10 on, the one SIMD on which they were.
    pub traced_simd: Option<u8>,
    /// Waves on the whole shader engine, whatever the filters.
    pub waves: u64,
    /// Those of them that the filters keep, if [`Needs::kept_waves`](crate::Needs) asks for that, and else all.
    pub kept_waves: u64,
    /// Those of all that ran on the traced CU or SIMD.
    pub traced_waves: u64,
    /// Whether instruction tracing was on for those.
    pub has_instructions: bool,
    /// The words that its waves sent with `s_ttracedata`, whatever the filters.
    pub shader_data_words: u64,
    /// The clock that puts its times on the timeline.
    pub clock: StreamClock,
    /// [`CaptureInfo::span`] in its own cycles. Events outside it are still delivered.
    pub span: Range<Cycles>,
    /// Instructions that start in this range fit the sink's budget.
    pub detail: Range<Cycles>,
    /// So do the waves that begin in this one.
    pub wave_window: Range<Cycles>,
    /// So do the other events in this one.
    pub event_window: Range<Cycles>,
    /// How many events may accompany its instructions, such as the slices of pipes and loops.
    pub most_companions: u64,
    /// About how many of the instructions in [`Self::detail`] each shard has, if the survey counted them.
    pub(crate) detail_by_shard: Option<[u64; WaveShard::COUNT as usize]>,
}

impl StreamInfo {
    /// A shard's part of [`Self::most_companions`], by its instructions. Under a limit, that is known only if the
    /// survey could count them, which it cannot under filters.
    pub fn most_companions_of(&self, shard: WaveShard) -> Option<u64> {
        if self.most_companions == u64::MAX {
            return Some(u64::MAX);
        }
        let by_shard = self.detail_by_shard?;
        let part = by_shard[shard.number()] as f64 / by_shard.iter().sum::<u64>().max(1) as f64;
        Some((self.most_companions as f64 * part) as u64)
    }

    /// The first stream of a capture, with instructions on CU 0 throughout `span`, for testing a sink.
    pub fn new(se: u32, span: Range<Cycles>) -> Self {
        Self {
            index: 0,
            se,
            path: PathBuf::new(),
            bytes: 0,
            traced_cu: 0,
            traced_cu_is_known: true,
            traced_simd: None,
            waves: 0,
            kept_waves: 0,
            traced_waves: 0,
            has_instructions: true,
            shader_data_words: 0,
            clock: StreamClock::default(),
            span,
            detail: Cycles(0)..Cycles::MAX,
            wave_window: Cycles(0)..Cycles::MAX,
            event_window: Cycles(0)..Cycles::MAX,
            most_companions: u64::MAX,
            detail_by_shard: None,
        }
    }

    /// Where instructions were traced.
    pub fn traced(&self) -> TracedPlace {
        TracedPlace { cu: self.traced_cu, simd: self.traced_simd }
    }
}

/// A dispatch, over all shader engines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DispatchInfo {
    /// The profiler's number for it if the file's name gives one, else counted from 1.
    pub number: u64,
    /// Its registers.
    pub dispatch: Dispatch,
    /// Its kernel, if code or metadata names it.
    pub kernel: Option<Arc<Kernel>>,
    /// What it is allotted, by the chip's granules, or by those of a typical chip if [`CaptureInfo::chip`] is unknown.
    /// What [`Self::known_resources`] lacks is 0.
    pub resources: Resources,
    /// Work-items in x, y and z, if metadata or the stream tells.
    pub grid: Option<[u64; 3]>,
    /// Its waves on the selected shader engines.
    pub waves: u64,
    /// The time from its launch to the end of its last wave.
    pub span: Range<Moment>,
    /// Whether the filters keep it.
    pub selected: bool,
}

impl DispatchInfo {
    /// A selected dispatch of which nothing but its number and registers is known yet.
    pub fn new(number: u64, dispatch: Dispatch) -> Self {
        Self {
            number,
            dispatch,
            kernel: None,
            resources: Resources::default(),
            grid: None,
            waves: 0,
            span: Range::default(),
            selected: true,
        }
    }

    /// What it is allotted, as far as the capture tells.
    pub fn known_resources(&self) -> KnownResources {
        self.dispatch.known_of(self.resources)
    }

    /// How many workgroups it has, if its grid is known.
    pub fn workgroups(&self) -> Option<u64> {
        let sizes = self.grid?.into_iter().zip(self.dispatch.known_workgroup_size()?);
        sizes.map(|(grid, workgroup)| grid.div_ceil(workgroup.max(1).into())).try_fold(1, u64::checked_mul)
    }

    /// How many waves each workgroup has, if the capture tells.
    pub fn waves_per_workgroup(&self) -> Option<u32> {
        let work_items = self.dispatch.known_workgroup_size()?.into_iter().try_fold(1, u32::checked_mul)?;
        Some(work_items.div_ceil(self.known_resources().wave_size?)).filter(|&waves| waves > 0)
    }

    /// Its kernel's short name, or else its entry address.
    pub fn name(&self) -> String {
        self.kernel.as_ref().map_or_else(|| self.dispatch.entry.to_string(), |kernel| kernel.name.clone())
    }
}

/// A code object, whether or not a wave entered it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CodeObjectInfo {
    /// Its id in the load markers.
    pub id: Option<u64>,
    /// Its load address, if that is recorded.
    pub base: Option<u64>,
    /// The size of its load, if that is recorded.
    pub size: Option<u64>,
    /// Its file, if one was found.
    pub path: Option<PathBuf>,
}

/// A clock of the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HostClock {
    /// `CLOCK_BOOTTIME`, which rocprofv3 uses.
    Boot,
    /// The graphics driver's: `CLOCK_MONOTONIC` with Mesa.
    Driver,
    /// Unix time.
    Unix,
}

/// Where a capture's timeline starts on the host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostTime {
    /// The best clock that it can be tied to.
    pub clock: HostClock,
    /// The start on that clock.
    pub start: Nanos,
    /// How that was found, in words, and whether it is an estimate.
    pub source: &'static str,
    /// The start as Unix time. No capture records this, so it is from the user or from a file's date.
    pub unix_start: Nanos,
    /// How that was found, in words.
    pub unix_source: &'static str,
    /// Whether `unix_start` is from a file's date or the present time rather than from the user.
    pub unix_is_estimate: bool,
}

impl HostTime {
    pub(crate) fn undated(clock: HostClock, start: Nanos, source: &'static str) -> Self {
        Self { clock, start, source, unix_start: Nanos(0), unix_source: "", unix_is_estimate: true }
    }
}
