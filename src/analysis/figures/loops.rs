//! The figures of a loop.

use super::code::CodeLocation;
use super::cycles_by::CyclesBy;
use super::distribution::Distribution;
use super::merge::Merge;
use super::sample::Sample;
use super::work::Work;
use crate::analysis::keys::Pipe;
use crate::code::Loop;
use crate::model::{Class, Cycles};

/// A loop, over all the waves that entered it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoopFigures {
    /// Its number among the kernel's loops, counted from 1 in the order of their heads.
    pub number: usize,
    /// The first instruction of each pass.
    pub head: CodeLocation,
    /// The last instruction that leads back to the head. Its source line is taken for the loop's.
    pub back_edge: CodeLocation,
    /// Its instruction with the lowest address.
    pub first: CodeLocation,
    /// That with the highest.
    pub last: CodeLocation,
    /// The head of the loop around it in its own function.
    pub parent: Option<CodeLocation>,
    /// How many loops lie around it, those of its function's callers included.
    pub depth: usize,
    /// The number of passes, for each time that a wave entered it.
    pub trips: Distribution,
    /// The length of each pass.
    pub cycles_per_iteration: Distribution,
    /// Some of the passes.
    pub sampled_passes: Sample,
    /// The wave time of the passes that a window cuts. No other figure here counts those.
    pub partial_cycles: Cycles,
    /// What all passes did, with inner loops and called functions.
    pub work: Work,
    /// The sum of the times in which each traced SIMD had any wave in it.
    pub simd_cycles: Cycles,
    /// The same for each traced CU.
    pub cu_cycles: Cycles,
    /// What a pass would take if only one unit counted, given the waves that share it. This is modelled.
    pub floors: CyclesBy<Pipe>,
    /// The bytes that one pass of one wave loads and stores if all lanes are active.
    pub global_bytes: u64,
    /// The same for the LDS.
    pub lds_bytes: u64,
}

impl LoopFigures {
    pub(in crate::analysis) fn new(of: Loop, depth: usize) -> Self {
        let (first, last) = of.bounds();
        Self {
            number: 0,
            head: CodeLocation::of(of.head()),
            back_edge: CodeLocation::of(of.back_edge()),
            first: CodeLocation::of(first),
            last: CodeLocation::of(last),
            parent: of.parent().map(|parent| CodeLocation::of(parent.head())),
            depth,
            trips: Distribution::default(),
            cycles_per_iteration: Distribution::default(),
            sampled_passes: Sample::default(),
            partial_cycles: Cycles(0),
            work: Work::default(),
            simd_cycles: Cycles(0),
            cu_cycles: Cycles(0),
            floors: CyclesBy::default(),
            global_bytes: 0,
            lds_bytes: 0,
        }
    }

    /// The number of passes.
    pub fn iterations(&self) -> u64 {
        self.cycles_per_iteration.count()
    }

    /// The wave time spent in it, inner loops included.
    pub fn cycles(&self) -> Cycles {
        Cycles(self.cycles_per_iteration.total())
    }

    /// The mean length of a pass.
    pub fn mean_cycles(&self) -> f64 {
        self.cycles().0 as f64 / self.iterations().max(1) as f64
    }

    /// How many waves of a SIMD are in it at once on average, while any is.
    pub fn waves_per_simd(&self) -> f64 {
        self.cycles().0 as f64 / self.simd_cycles.0.max(1) as f64
    }

    /// The mean number of instructions of each class that it has in one pass of one wave, to two decimals.
    pub fn mix(&self) -> Vec<(Class, f64)> {
        let per_pass =
            |class| (100.0 * self.work.of_class(class) as f64 / self.iterations().max(1) as f64).round() / 100.0;
        Class::ALL.into_iter().map(|class| (class, per_pass(class))).filter(|&(_, count)| count > 0.0).collect()
    }

    /// The highest of its floors.
    pub fn highest_floor(&self) -> Option<(Pipe, Cycles)> {
        self.floors.largest_first().first().copied()
    }
}

impl Merge for LoopFigures {
    fn absorb(&mut self, other: Self) {
        self.depth = self.depth.min(other.depth);
        self.trips.absorb(other.trips);
        self.cycles_per_iteration.absorb(other.cycles_per_iteration);
        self.sampled_passes.absorb(other.sampled_passes);
        self.partial_cycles += other.partial_cycles;
        self.work.absorb(other.work);
        self.simd_cycles += other.simd_cycles;
        self.cu_cycles += other.cu_cycles;
    }
}
