//! The quick first pass over a stream: its dispatches, loads, clock samples and extent, without decoding waves.

use std::collections::BTreeSet;
use std::ops::Range;

use super::decoder::Decoder;
use super::loads::Loads;
use super::output::{Item, StepOutput};
use super::realtime_samples::RealtimeSamples;
use super::setup::Setup;
use super::stream::Stream;
use super::volume::{Volume, Volumes};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{
    CodeLoad, Cycles, Dispatch, Event, EventKind, Generation, GpuAddress, InputProblem, Occupant, Place, Ticks,
    TracedPlace,
};
use crate::token::{Kind, Tokens};

/// A dispatch and the waves that it had on one shader engine.
#[derive(Clone, Debug)]
pub(crate) struct Launch {
    pub dispatch: Dispatch,
    pub time: Cycles,
    /// What a decoded folder calls its kernel.
    pub kernel_name: Option<String>,
    pub waves: u64,
    pub traced_waves: u64,
    /// The time from its first wave's start to its last one's end.
    pub busy: Option<Range<Cycles>>,
    /// The bytes that hold its waves, from a point at which no wave was running.
    pub bytes: Range<usize>,
    running_waves: u64,
}

/// What a stream holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Survey {
    pub launches: Vec<Launch>,
    pub loads: Vec<CodeLoad>,
    /// Realtime samples that rise in both clocks, thinned out.
    pub samples: Vec<(Cycles, Ticks)>,
    pub realtime_hertz: Option<u64>,
    pub counter_interval: Option<Cycles>,
    pub waves: u64,
    /// The time from the first wave's start to the last one's end.
    pub busy: Option<Range<Cycles>>,
    /// The time of the last token.
    pub end: Cycles,
    /// The traced CU and, from gfx10 on, its traced SIMD.
    pub traced: TracedPlace,
    /// Whether nothing tells that, as in a decoded folder without wave files.
    pub traced_is_unknown: bool,
    pub traced_waves: u64,
    pub shader_data_words: u64,
    /// Whether instruction tracing was on for the traced waves.
    pub has_instructions: bool,
    /// The CUs that held waves.
    pub cus: BTreeSet<u8>,
    /// The first place of the first shader array that held a wave. rocprofv3 traces no other array.
    pub traceable: Option<Place>,
    /// Whether the header says that `s_barrier_wait` may leave no token.
    pub silent_barrier_waits: bool,
    /// What it holds at each time, if that was asked for and its tokens tell.
    pub volumes: Option<Vec<Volume>>,
}

impl Survey {
    pub fn of(stream: &Stream, traced_cu: u8) -> Result<Self> {
        Self::of_cancellable(stream, traced_cu, false, || false)
    }

    /// Surveys a stream. `is_cancelled` is asked between steps, and ends the survey with [`Error::Cancelled`].
    pub fn of_cancellable(
        stream: &Stream,
        traced_cu: u8,
        with_volumes: bool,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Self> {
        let scan_only = Setup {
            decoded_bytes: usize::MAX..usize::MAX,
            counts_records: with_volumes,
            minor_events: with_volumes,
            ..Setup::whole(traced_cu)
        };
        let mut decoder = Decoder::new(stream, &scan_only);
        let mut surveyor = Surveyor::new(stream.generation);
        let mut volumes = with_volumes.then(|| Volumes::new(stream.bytes.len()));
        let mut output = StepOutput::default();
        let mut traced = decoder.engine().traced;
        while decoder.step(&mut output) {
            if is_cancelled() {
                return Err(Error::Cancelled);
            }
            for item in &output.items {
                match item {
                    Item::Event(event) => {
                        if let Some(volumes) = &mut volumes {
                            volumes.add_event(event, traced);
                        }
                        surveyor.event(event, Some(traced));
                    }
                    Item::Traced(place) => traced = *place,
                    _ => {}
                }
            }
            output.items.clear();
            if let Some(volumes) = &mut volumes {
                volumes.end_step(decoder.records_passed_over(), decoder.offset(), decoder.clock());
            }
            surveyor.check_limit().map_err(|problem| Error::input(&stream.path, problem))?;
        }
        let has_running_waves = !decoder.engine().occupants.is_empty();
        let survey = surveyor.finish(decoder.clock(), has_running_waves).with_findings_of(stream, &decoder);
        Ok(Self { volumes: volumes.and_then(Volumes::finish), ..survey })
    }

    /// Adds what the decoder learnt on its way, and no event tells.
    fn with_findings_of(mut self, stream: &Stream, decoder: &Decoder) -> Self {
        let early_loads = Loads::new(&self.early_loads());
        for launch in &mut self.launches {
            // A load from before the trace may have been announced only after the dispatch.
            let entry = &mut launch.dispatch.entry;
            if entry.object == 0 {
                *entry = early_loads.resolve(GpuAddress(entry.gpu));
            }
        }
        let engine = decoder.engine();
        Self {
            realtime_hertz: engine.rocm_markers.realtime_hertz,
            counter_interval: engine.rocm_markers.counter_interval,
            traced: engine.traced,
            has_instructions: self.traced_waves > 0 && has_instruction_tokens(stream),
            silent_barrier_waits: engine.silent_barrier_waits,
            ..self
        }
    }

    /// The loads from before the trace began.
    pub fn early_loads(&self) -> Vec<CodeLoad> {
        self.loads.iter().copied().filter(|load| load.from_start).collect()
    }
}

/// Builds a survey from a stream's events.
pub(crate) struct Surveyor {
    survey: Survey,
    running_waves: u64,
    /// The offset of the latest dispatch at which no wave was running.
    quiet_offset: usize,
    /// By CU, whether it held a wave. This is quicker than a set.
    cu_held_wave: [bool; u8::MAX as usize + 1],
    samples: RealtimeSamples,
}

impl Surveyor {
    pub fn new(generation: Generation) -> Self {
        Self {
            survey: Survey::default(),
            running_waves: 0,
            quiet_offset: 0,
            cu_held_wave: [false; _],
            samples: RealtimeSamples::new(generation),
        }
    }

    pub fn has_running_waves(&self) -> bool {
        self.running_waves > 0
    }

    pub fn check_limit(&self) -> Result<(), InputProblem> {
        let limit = limits::DISPATCHES;
        if self.survey.launches.len() > limit { Err(InputProblem::TooManyDispatches { limit }) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn event(&mut self, event: &Event, traced: Option<TracedPlace>) {
        let offset = event.offset as usize;
        match &event.kind {
            EventKind::WaveStart(occupant) => self.wave_start(occupant, event.time, traced),
            EventKind::WaveEnd(occupant) => self.wave_end(occupant, event.time, offset),
            EventKind::Dispatch(dispatch) => self.dispatch(Dispatch::clone(dispatch), event.time, offset),
            EventKind::Load(load) if self.survey.loads.len() < limits::CODE_LOADS => self.survey.loads.push(*load),
            EventKind::ShaderData(_) => self.survey.shader_data_words += 1,
            EventKind::Realtime(tick) => self.samples.add(event.time, *tick),
            _ => {}
        }
    }

    #[inline(never)]
    fn wave_start(&mut self, occupant: &Occupant, time: Cycles, traced: Option<TracedPlace>) {
        let traced_waves = u64::from(traced.is_some_and(|traced| traced.holds(occupant.place)));
        self.cu_held_wave[usize::from(occupant.place.cu)] = true;
        if occupant.place.cu < Place::FIRST_CU_OF_SECOND_ARRAY {
            self.survey.traceable.get_or_insert(occupant.place);
        }
        self.running_waves += 1;
        self.survey.waves += 1;
        self.survey.traced_waves += traced_waves;
        widen(&mut self.survey.busy, time);
        if let Some(launch) = self.launch_of(occupant) {
            launch.running_waves += 1;
            launch.waves += 1;
            launch.traced_waves += traced_waves;
            widen(&mut launch.busy, time);
        }
    }

    /// A saved wave can end twice, so the counts of running waves stop at 0.
    #[inline(never)]
    fn wave_end(&mut self, occupant: &Occupant, time: Cycles, offset: usize) {
        self.running_waves = self.running_waves.saturating_sub(1);
        widen(&mut self.survey.busy, time);
        if let Some(launch) = self.launch_of(occupant) {
            launch.running_waves = launch.running_waves.saturating_sub(1);
            launch.bytes.end = offset + 1;
            widen(&mut launch.busy, time);
        }
    }

    fn launch_of(&mut self, occupant: &Occupant) -> Option<&mut Launch> {
        self.survey.launches.get_mut(occupant.dispatch? as usize)
    }

    #[inline(never)]
    fn dispatch(&mut self, dispatch: Dispatch, time: Cycles, offset: usize) {
        if self.running_waves == 0 {
            self.quiet_offset = offset;
        }
        let bytes = self.quiet_offset..offset + 1;
        let launch = Launch {
            dispatch,
            time,
            kernel_name: None,
            waves: 0,
            traced_waves: 0,
            busy: None,
            bytes,
            running_waves: 0,
        };
        self.survey.launches.push(launch);
    }

    /// The stream ends at `end`.
    pub fn finish(self, end: Cycles, has_running_waves: bool) -> Survey {
        let mut survey = Survey {
            samples: self.samples.finish(),
            end,
            cus: (0..=u8::MAX).filter(|&cu| self.cu_held_wave[usize::from(cu)]).collect(),
            ..self.survey
        };
        // Waves that are still running last to the end of the stream.
        if has_running_waves {
            widen(&mut survey.busy, end);
        }
        for launch in survey.launches.iter_mut().filter(|launch| launch.running_waves > 0) {
            widen(&mut launch.busy, end);
            launch.bytes.end = usize::MAX;
        }
        survey
    }
}

/// Makes `span` reach to `time`.
fn widen(span: &mut Option<Range<Cycles>>, time: Cycles) {
    let span = span.get_or_insert(time..time);
    span.start = span.start.min(time);
    span.end = span.end.max(time);
}

fn has_instruction_tokens(stream: &Stream) -> bool {
    const TOKENS_PER_SWEEP: usize = 1 << 20;
    for (count, token) in Tokens::new(stream.generation, &stream.bytes, stream.header_bytes).enumerate() {
        if matches!(token.kind(), Kind::Inst | Kind::Issue | Kind::Valu | Kind::Immed | Kind::ImmedMask) {
            return true;
        }
        if count.is_multiple_of(TOKENS_PER_SWEEP) {
            stream.bytes.forget_before(token.offset() as usize);
        }
    }
    false
}
