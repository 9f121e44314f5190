//! The figures of the parts of a kernel's code: instructions, waits, source lines and barriers.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::distribution::Distribution;
use super::merge::Merge;
use super::time::TimeSplit;
use crate::code::Site;
use crate::model::{Address, Class, Cycles, Kernel, SourceLine};

/// Names an instruction within a capture, wherever its code was loaded. Locations sort in program order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct CodeLocation {
    /// Its [`Site::code_object`].
    pub code_object: usize,
    /// Its address there, as a disassembler shows it.
    pub elf_address: u64,
}

impl CodeLocation {
    /// The location of `site`.
    pub fn of(site: Site) -> Self {
        Self { code_object: site.code_object(), elf_address: site.elf_address() }
    }
}

/// An instruction, and what its executions cost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InstructionFigures {
    /// Where it is in its code object.
    pub location: CodeLocation,
    /// Where it was loaded.
    pub address: Address,
    /// The function that holds it, if a symbol does.
    pub function: Option<Arc<Kernel>>,
    /// Whether it is that function's first instruction.
    pub starts_function: bool,
    /// Its class.
    pub class: Class,
    /// Its mnemonic.
    pub mnemonic: String,
    /// Its mnemonic with operands, if they can be had.
    pub text: String,
    /// Its source line, then the lines from which it was inlined.
    pub source: Vec<SourceLine>,
    /// The head of the innermost loop around it.
    pub innermost_loop: Option<CodeLocation>,
    /// Where it leads, if it is a branch.
    pub branch_target: Option<CodeLocation>,
    /// rocprofv3's sums over its executions.
    pub cost: Cost,
    /// The wave time of its turns, and the exposed part of that.
    pub time: TimeSplit,
    /// The part of its wave time that lies on a critical path. It is 0 without [`KernelFigures::critical_cycles`].
    ///
    /// [`KernelFigures::critical_cycles`]: super::KernelFigures::critical_cycles
    pub critical: Cycles,
    /// For a conditional branch, how often it was taken.
    pub taken: Option<u64>,
    /// For a wait or a barrier, how often it really held its wave up.
    pub blocked: u64,
    /// For an ALU instruction that was held up, the result from just before that it reads. This needs operands.
    pub depends_on: Option<Operand>,
    /// For a wait, the memory instructions that it retired.
    pub waits_for: BTreeMap<CodeLocation, WaitFigures>,
}

impl InstructionFigures {
    pub(in crate::analysis) fn new(site: Site) -> Self {
        Self {
            location: CodeLocation::of(site),
            address: site.address(),
            function: site.function().cloned(),
            starts_function: site.index() == site.function_start(),
            class: site.class(),
            mnemonic: site.mnemonic().into(),
            text: site.text().into(),
            source: site.source().into(),
            innermost_loop: site.innermost_loop().map(|around| CodeLocation::of(around.head())),
            branch_target: site
                .branch_target()
                .map(|elf_address| CodeLocation { elf_address, ..CodeLocation::of(site) }),
            cost: Cost::default(),
            time: TimeSplit::default(),
            critical: Cycles(0),
            taken: None,
            blocked: 0,
            depends_on: None,
            waits_for: BTreeMap::new(),
        }
    }

    /// The line of the kernel itself that it belongs to or was inlined into. Line 0 is code that the compiler made up.
    pub fn kernel_line(&self) -> Option<&SourceLine> {
        self.source.last().filter(|line| line.line > 0)
    }

    /// The mean length of its turns.
    pub fn cycles_per_hit(&self) -> Cycles {
        mean(self.time.cycles(), self.cost.hits.max(1))
    }

    /// Whether any record of it was seen, or under a window the end of one.
    pub fn has_run(&self) -> bool {
        self.cost.hits > 0 || !self.time.parts().is_empty()
    }
}

/// A register that an instruction reads, and the instruction that wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operand {
    /// The register or range of registers, as the reader's text has it.
    pub register: String,
    /// The instruction that wrote it.
    pub producer: CodeLocation,
}

impl Merge for InstructionFigures {
    fn absorb(&mut self, other: Self) {
        self.cost.absorb(other.cost);
        self.time.absorb(other.time);
        self.critical += other.critical;
        self.taken.absorb(other.taken);
        self.blocked.absorb(other.blocked);
        self.waits_for.absorb(other.waits_for);
    }
}

/// rocprofv3's four statistics, summed over the executions of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// How often it ran.
    pub hits: u64,
    /// The durations of its records, stalls included.
    pub latency: Cycles,
    /// Their stalls.
    pub stall: Cycles,
    /// The gaps between the end of the wave's earlier records and their starts.
    pub idle: Cycles,
}

impl Merge for Cost {
    #[inline]
    fn absorb(&mut self, other: Self) {
        self.hits.absorb(other.hits);
        self.latency += other.latency;
        self.stall += other.stall;
        self.idle += other.idle;
    }
}

/// How one wait depended on one memory instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitFigures {
    /// How often the wait retired the instruction.
    pub count: u64,
    /// The sum of the times from the instruction's issue to the wait's start.
    pub cycles_before: Cycles,
    /// How often it was the likeliest to finish last, of all that the wait retired.
    pub likeliest: u64,
    /// The time from its issue to the wait's end, for each of those times at which the wait really blocked.
    pub latency: Distribution,
    /// For how long the wait blocked at those times.
    pub cycles_blocked: Cycles,
}

impl WaitFigures {
    /// How long before the wait the instruction was issued, on average.
    pub fn mean_cycles_before(&self) -> Cycles {
        mean(self.cycles_before, self.count)
    }
}

impl Merge for WaitFigures {
    #[inline]
    fn absorb(&mut self, other: Self) {
        self.count.absorb(other.count);
        self.cycles_before += other.cycles_before;
        self.likeliest.absorb(other.likeliest);
        self.latency.absorb(other.latency);
        self.cycles_blocked += other.cycles_blocked;
    }
}

/// What the instructions of one source line cost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LineFigures {
    /// The line.
    pub source: SourceLine,
    /// How often its instructions ran.
    pub hits: u64,
    /// The wave time of their turns.
    pub cycles: Cycles,
    /// The exposed part of that.
    pub exposed: Cycles,
    /// The part that lies on a critical path.
    pub critical: Cycles,
}

/// The meetings of workgroups whose first wave was at one barrier instruction.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BarrierFigures {
    /// The instruction.
    pub location: CodeLocation,
    /// The sum of the times from the first wave's arrival to the last one's.
    pub spread: Cycles,
    /// How often each wave came last, by its number within the workgroup.
    pub last_wave: BTreeMap<usize, u64>,
    /// How often the last wave was at another barrier instruction, as it is when some waves run a part behind.
    pub staggered: u64,
}

impl BarrierFigures {
    /// How often a workgroup passed it.
    pub fn count(&self) -> u64 {
        self.last_wave.values().sum()
    }

    /// The mean time from the first wave's arrival to the last one's.
    pub fn mean_spread(&self) -> Cycles {
        mean(self.spread, self.count())
    }

    /// The wave that came last most often, and how often it did. A tie goes to the lower number.
    pub fn most_often_last(&self) -> Option<(usize, u64)> {
        let waves = self.last_wave.iter().map(|(&wave, &times)| (wave, times));
        waves.min_by_key(|&(_, times)| Reverse(times))
    }
}

impl Merge for BarrierFigures {
    fn absorb(&mut self, other: Self) {
        self.spread += other.spread;
        self.staggered += other.staggered;
        self.last_wave.absorb(other.last_wave);
    }
}

/// The mean is rounded down, and is 0 for no values.
pub(in crate::analysis) fn mean(total: Cycles, count: u64) -> Cycles {
    Cycles(total.0.checked_div(count).unwrap_or(0))
}
