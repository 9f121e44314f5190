//! Draws kernels over time, in a second pass over a stream. Only the first can tell what is typical of them.

mod close_up;
mod residency;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::cause::WaveCause;
use super::figures::{Bar, CloseUp, CodeLocation, KernelFigures, Pictures, Residency, Spell};
use super::keys::Pipe;
use super::observations::{PipeDetail, PipeEvent, PipeEventKind};
use super::observer::Observer;
use super::stretches::Stretches;
use crate::model::{Address, CaptureInfo, Class, Cycles, Occupant, Place, StreamClock, StreamInfo, Wave};

/// The [`Observer`] that makes one stream's part of the [`Pictures`] of a capture's kernels.
pub struct Sketcher {
    se: u32,
    clock: StreamClock,
    /// There is one for each kernel.
    sketches: Vec<Pictures>,
    /// For each dispatch, its kernel and whether it is the first of that.
    by_dispatch: FxHashMap<u32, (usize, bool)>,
    by_entry: FxHashMap<Address, usize>,
    /// When the wave in each place arrived.
    arrivals: FxHashMap<Place, Cycles>,
}

/// A wave on the SIMD of its kernel's close-up.
pub struct SketchedWave {
    kernel: usize,
    slot: u8,
}

/// The passes through the main loop or else the lives of waves, and a typical one of them.
fn spells_of(kernel: &KernelFigures) -> (Vec<Spell>, Option<Spell>) {
    match kernel.main_loop() {
        Some(figures) => {
            let passes = &figures.sampled_passes;
            (passes.spells(), passes.nearest(Cycles(figures.cycles_per_iteration.median())))
        }
        None => (kernel.sampled_waves.spells(), kernel.sampled_waves.median()),
    }
}

impl Sketcher {
    /// Starts on a stream of the capture from which `kernels` were worked out, with the same options.
    pub fn new(capture: &CaptureInfo, stream: &StreamInfo, kernels: &[KernelFigures]) -> Self {
        let mut sketcher = Self {
            se: stream.se,
            clock: stream.clock.clone(),
            sketches: Vec::new(),
            by_dispatch: FxHashMap::default(),
            by_entry: FxHashMap::default(),
            arrivals: FxHashMap::default(),
        };
        for kernel in kernels {
            sketcher.add_kernel(capture, kernel);
        }
        sketcher
    }

    fn add_kernel(&mut self, capture: &CaptureInfo, kernel: &KernelFigures) {
        let number = self.sketches.len();
        let mut sketch = Pictures::default();
        self.by_entry.insert(kernel.entry, number);
        for dispatch in &kernel.dispatches {
            let Ok(position) = capture.dispatches.binary_search_by_key(dispatch, |each| each.number) else { continue };
            self.by_dispatch.insert(position as u32, (number, sketch.residency.is_none()));
            let span = &capture.dispatches[position].span;
            let span = span.start.clamped_to(&capture.span).cycles..span.end.clamped_to(&capture.span).cycles;
            sketch.residency.get_or_insert(Residency::over(span));
        }
        let (spells, typical) = spells_of(kernel);
        let own = spells.into_iter().filter(|spell| spell.se == self.se);
        sketch.lengths = own.map(|spell| (self.clock.cycles(spell.start), spell.cycles)).collect();
        sketch.close_up = typical.filter(|spell| spell.se == self.se).map(CloseUp::around);
        self.sketches.push(sketch);
    }

    /// Adds what it has drawn to the same `kernels`, once the stream is done.
    pub fn add_to(self, kernels: &mut [KernelFigures]) {
        for (kernel, sketch) in kernels.iter_mut().zip(self.sketches) {
            let pictures = &mut kernel.pictures;
            pictures.lengths.extend(sketch.lengths);
            pictures.close_up = pictures.close_up.take().or(sketch.close_up);
            if let Some(part) = sketch.residency {
                pictures.residency.get_or_insert(Residency::over(part.span)).waves.extend(part.waves);
            }
        }
    }

    /// The kernel of a wave, if its close-up shows that wave's SIMD.
    fn kernel_showing(&self, wave: &Occupant) -> Option<usize> {
        let by_dispatch = wave.dispatch.and_then(|dispatch| self.by_dispatch.get(&dispatch));
        let kernel = *by_dispatch.map(|(kernel, _)| kernel).or(self.by_entry.get(&wave.entry))?;
        self.sketches[kernel].close_up.as_ref()?.shows(wave.place).then_some(kernel)
    }

    fn residency_of(&mut self, wave: &Occupant) -> Option<&mut Residency> {
        let &(kernel, is_first) = self.by_dispatch.get(&wave.dispatch?)?;
        self.sketches[kernel].residency.as_mut().filter(|_| is_first)
    }
}

impl Observer for Sketcher {
    type Wave = Option<SketchedWave>;

    fn begin_wave(&mut self, wave: &Wave) -> Self::Wave {
        Some(SketchedWave { kernel: self.kernel_showing(&wave.occupant)?, slot: wave.occupant.place.slot })
    }

    fn stretches(&mut self, wave: &mut Self::Wave, stretches: Stretches) {
        let Some(wave) = wave else { return };
        let Some(close_up) = &mut self.sketches[wave.kernel].close_up else { return };
        for stretch in stretches.iter() {
            if let Some(span) = close_up.steps_in(&stretch.span) {
                let instruction = stretches.site_of(&stretch).map(CodeLocation::of);
                let lane = close_up.slots.entry(wave.slot).or_default();
                close_up::extend(lane, Bar { span, cause: stretch.activity.cause(), instruction });
            }
        }
    }

    fn pipe(&mut self, event: &PipeEvent) {
        if let PipeEventKind::Busy { pipe: Pipe::Matrix, first, .. } = event.kind
            && let Some(kernel) = self.kernel_showing(event.owner)
            && let Some(close_up) = &mut self.sketches[kernel].close_up
            && let Some(span) = close_up.steps_in(&event.span)
        {
            let bar = Bar { span, cause: WaveCause::Issue(Class::Matrix), instruction: Some(CodeLocation::of(first)) };
            close_up::extend(&mut close_up.matrix, bar);
        }
    }

    fn pipe_detail(&self, _: &Range<Cycles>) -> PipeDetail {
        PipeDetail::Slices
    }

    fn arrive(&mut self, occupant: &Occupant, time: Cycles) {
        self.arrivals.insert(occupant.place, time);
    }

    fn leave(&mut self, occupant: &Occupant, time: Cycles, _: bool) {
        let Some(arrival) = self.arrivals.remove(&occupant.place) else { return };
        let (se, life) = (self.se, self.clock.cycles(arrival)..self.clock.cycles(time));
        if let Some(residency) = self.residency_of(occupant) {
            residency.add(se, occupant.place.cu, life);
        }
    }
}
