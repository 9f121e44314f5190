//! What can be told of a stream without decoding waves: its dispatches, loads, clock samples and extent.

use std::collections::BTreeSet;
use std::ops::Range;

use super::realtime_samples::RealtimeSamples;
use super::volume::Volume;
use crate::limits;
use crate::model::{
    CodeLoad, Cycles, Dispatch, Event, EventKind, Generation, InputProblem, Occupant, Place, Ticks, TracedPlace,
};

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
            EventKind::Realtime(tick) => self.realtime(event.time, *tick),
            _ => {}
        }
    }

    #[inline]
    pub fn realtime(&mut self, time: Cycles, tick: Ticks) {
        self.samples.add(time, tick);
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
