//! Adds a wave's passes through loops to the figures of those loops, and to its kernel's phases.

use rustc_hash::FxHashMap;

use super::coverage::Coverage;
use crate::analysis::figures::{CodeLocation, KernelFigures, LoopFigures, Merge, Spell, Work};
use crate::analysis::keys::Phase;
use crate::analysis::observations::{Iteration, LoopVisit};
use crate::model::{Cycles, Place, Wave};

pub(super) struct WaveLoops {
    se: u32,
    place: Place,
    keeps_samples: bool,
    begin: Cycles,
    /// Its visit to each loop that it is in, outermost first.
    visits: Vec<Visit>,
    /// When its latest pass through an outermost loop ended.
    left_loop: Option<Cycles>,
}

struct Visit {
    /// What the wave had done when the current pass began.
    work_before_pass: Work,
    whole_passes: u64,
}

/// When any wave was in each loop. That tells how many waves share a unit there.
#[derive(Default)]
pub(super) struct LoopUse {
    /// The key is the loop's head, the CU, and the SIMD unless it is the time of the whole CU.
    coverage: FxHashMap<(CodeLocation, u8, Option<u8>), Coverage>,
    /// The wave time of each loop's passes that a window cuts.
    partial: FxHashMap<CodeLocation, Cycles>,
}

impl WaveLoops {
    pub fn new(wave: &Wave, se: u32, keeps_samples: bool) -> Self {
        Self { se, keeps_samples, place: wave.occupant.place, begin: wave.begin, visits: Vec::new(), left_loop: None }
    }

    /// `work` is all that the wave has done so far.
    pub fn begin_iteration(&mut self, iteration: &Iteration, work: &Work, figures: &mut KernelFigures) {
        if iteration.number > 0 {
            return;
        }
        self.visits.push(Visit { work_before_pass: work.clone(), whole_passes: 0 });
        if iteration.depth == 0 {
            match self.left_loop {
                None => figures.phases[Phase::Prologue] += iteration.start - self.begin,
                Some(left) => figures.phases[Phase::BetweenLoops] += iteration.start - left,
            }
        }
    }

    /// A pass that a window cuts counts for the phases, but would falsify the figures of its loop.
    pub fn end_iteration(
        &mut self,
        iteration: &Iteration,
        end: Cycles,
        work: &Work,
        uses: &mut LoopUse,
        figures: &mut KernelFigures,
    ) {
        let Some(visit) = self.visits.last_mut() else { return };
        let length = end - iteration.start;
        if iteration.is_partial {
            *uses.partial.entry(CodeLocation::of(iteration.of.head())).or_default() += length;
        } else {
            let totals = figures_of(iteration, figures);
            totals.cycles_per_iteration.add(length.0);
            if self.keeps_samples {
                totals.sampled_passes.add(Spell {
                    start: iteration.start,
                    cycles: length,
                    se: self.se,
                    place: self.place,
                });
            }
            totals.work.absorb(work.since(&visit.work_before_pass));
            visit.whole_passes += 1;
        }
        visit.work_before_pass.clone_from(work);
        if iteration.depth == 0 {
            figures.phases[Phase::Loop] += length;
            self.left_loop = Some(end);
        }
    }

    /// The wave leaves the loop after this pass.
    pub fn leave(&mut self, last: &Iteration, figures: &mut KernelFigures) {
        if let Some(visit) = self.visits.pop().filter(|visit| visit.whole_passes > 0) {
            figures_of(last, figures).trips.add(visit.whole_passes);
        }
    }

    pub fn end_wave(&self, wave: &Wave, figures: &mut KernelFigures) {
        if let Some(left) = self.left_loop {
            figures.phases[Phase::Epilogue] += wave.span().end - left;
        }
    }
}

fn figures_of<'a>(iteration: &Iteration, kernel: &'a mut KernelFigures) -> &'a mut LoopFigures {
    let head = CodeLocation::of(iteration.of.head());
    let figures = kernel.loops.entry(head).or_insert_with(|| LoopFigures::new(iteration.of, iteration.depth));
    // A function can be called at several depths, and which came first must not matter.
    figures.depth = figures.depth.min(iteration.depth);
    figures
}

impl LoopUse {
    pub fn add_visit(&mut self, visit: &LoopVisit) {
        let head = CodeLocation::of(visit.of.head());
        let place = visit.wave.place;
        for simd in [Some(place.simd), None] {
            self.coverage.entry((head, place.cu, simd)).or_default().add(visit.span.clone());
        }
    }

    /// A shard is told of no visits, so it has no coverage.
    pub fn absorb_shard(&mut self, shard: Self) {
        for (head, cycles) in shard.partial {
            *self.partial.entry(head).or_default() += cycles;
        }
    }

    pub fn add_to(self, kernel: &mut KernelFigures) {
        for (head, cycles) in self.partial {
            if let Some(figures) = kernel.loops.get_mut(&head) {
                figures.partial_cycles += cycles;
            }
        }
        for ((head, _, simd), coverage) in self.coverage {
            let Some(figures) = kernel.loops.get_mut(&head) else { continue };
            match simd {
                Some(_) => figures.simd_cycles += coverage.cycles(),
                None => figures.cu_cycles += coverage.cycles(),
            }
        }
    }
}
