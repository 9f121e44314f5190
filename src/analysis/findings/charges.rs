//! Deals the main pipe's time out to the findings, each cycle to one at most, and works out their ceilings.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::draft::Draft;
use super::phrases::share;
use super::thresholds::LEAST_CEILING;
use crate::analysis::cause::{WaitKind, WaveCause};
use crate::analysis::figures::{CodeLocation, FindingId, InstructionFigures, KernelFigures, LoopFigures, MainPipe};
use crate::analysis::keys::Pipe;
use crate::model::{Class, Cycles};

/// The time that one finding is about.
pub(super) struct Charge<'a> {
    pub id: FindingId,
    pub items: Vec<Item<'a>>,
    pub ceiling: f64,
}

/// Some of the main pipe's time.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub instruction: Option<&'a InstructionFigures>,
    pub cause: WaveCause,
    pub cycles: Cycles,
}

impl<'a> Charge<'a> {
    pub fn cycles(&self) -> Cycles {
        self.items.iter().map(|item| item.cycles).sum()
    }

    /// Its instructions with their parts of it, the largest first.
    pub fn instructions(&self) -> Vec<(&'a InstructionFigures, Cycles)> {
        let mut by_location = BTreeMap::new();
        for item in &self.items {
            if let Some(instruction) = item.instruction {
                by_location.entry(instruction.location).or_insert((instruction, Cycles(0))).1 += item.cycles;
            }
        }
        let mut instructions: Vec<_> = by_location.into_values().collect();
        instructions.sort_by_key(|&(_, cycles)| Reverse(cycles));
        instructions
    }
}

/// The charges that are large enough to be findings. `bounds` are the findings that say that the machine is the limit.
pub(super) fn deal_out<'a>(
    kernel: &'a KernelFigures,
    pipe: &MainPipe,
    bounds: &[Draft],
    is_whole: bool,
) -> Vec<Charge<'a>> {
    let main_loop = loop_that_does_the_work(kernel, pipe.pipe);
    let mut by_id: BTreeMap<FindingId, Vec<Item>> = BTreeMap::new();
    for item in items(kernel, pipe).into_iter().filter(|item| item.cycles > Cycles(0)) {
        let id = finding_for(item, main_loop, kernel).filter(|&id| can_be_judged(id, kernel, pipe));
        if let Some(id) = id.filter(|&id| !bounds.iter().any(|bound| explains(bound, id, item, kernel))) {
            by_id.entry(id).or_default().push(item);
        }
    }

    // The traced SIMDs stand for the time from a CU's first wave to its last.
    let cu_time = kernel.cu_time.filter(|_| is_whole);
    let scale = cu_time.map_or(1.0, |time| share(time.occupied + time.between, time.total));
    let ramp = cu_time.map_or(0.0, |time| share(time.ramp, time.total));
    let charges = by_id.into_iter().map(|(id, items)| {
        let mut ceiling = scale * removable_share(id, &items, kernel, pipe);
        if id == FindingId::StartUp {
            ceiling += ramp;
        }
        Charge { id, items, ceiling }
    });
    charges.filter(|charge| charge.ceiling >= LEAST_CEILING).collect()
}

/// The main pipe's idle time, and for the vector pipe its work too. Matrix work is never a cost.
fn items<'a>(kernel: &'a KernelFigures, pipe: &MainPipe) -> Vec<Item<'a>> {
    const VECTOR_WORK: WaveCause = WaveCause::Issue(Class::Valu);
    let busy_per_issue_cycle =
        if pipe.pipe == Pipe::Vector { share(pipe.busy, kernel.wave_time[VECTOR_WORK]) } else { 0.0 };
    // Addresses that fit so badly are not to be trusted.
    let known = kernel.executed().map(|instruction| (kernel.has_code().then_some(instruction), &instruction.time));
    let mut items = vec![Item { instruction: None, cause: WaveCause::StartUp, cycles: pipe.no_wave }];
    for (instruction, time) in known.chain([(None, &kernel.time_without_address)]) {
        for part in time.parts() {
            let busy = if part.cause == VECTOR_WORK { busy_per_issue_cycle * part.cycles.0 as f64 } else { 0.0 };
            items.push(Item { instruction, cause: part.cause, cycles: part.exposed + Cycles(busy as u64) });
        }
    }
    items
}

/// The outermost loop with most of the main pipe's work, if there is one. All outside loops is then a fixed cost.
fn loop_that_does_the_work(kernel: &KernelFigures, pipe: Pipe) -> Option<&LoopFigures> {
    let class = if pipe == Pipe::Matrix { Class::Matrix } else { Class::Valu };
    let mut outermost = kernel.loops.values().filter(|figures| figures.depth == 0);
    outermost.find(|figures| 2 * figures.work.of_class(class) > kernel.work.of_class(class))
}

fn finding_for(item: Item, main_loop: Option<&LoopFigures>, kernel: &KernelFigures) -> Option<FindingId> {
    if let Some(instruction) = item.instruction {
        if instruction.innermost_loop.is_some() && is_scratch_traffic(instruction, kernel) {
            return Some(FindingId::Spills);
        }
        if let Some(main_loop) = main_loop
            && instruction.innermost_loop.is_none()
            && is_in_function_of(instruction, main_loop, kernel)
        {
            return Some(if instruction.location < main_loop.first {
                FindingId::Prologue
            } else {
                FindingId::Epilogue
            });
        }
        // Compilers put `s_nop` where a result is not ready in time.
        let waits_for_result = item.cause == WaveCause::Gap && instruction.depends_on.is_some();
        if waits_for_result || instruction.mnemonic == "s_nop" {
            return Some(FindingId::Dependency);
        }
    }
    Some(match item.cause {
        WaveCause::StartUp => FindingId::StartUp,
        WaveCause::Finish => FindingId::Epilogue,
        WaveCause::Barrier => FindingId::Barrier,
        WaveCause::Wait(WaitKind::GlobalMemory) => FindingId::MemoryLatency,
        WaveCause::Wait(WaitKind::ScalarMemory) => FindingId::ScalarMemoryLatency,
        WaveCause::Wait(WaitKind::Lds) => FindingId::LdsLatency,
        WaveCause::Wait(WaitKind::Other) => return None,
        WaveCause::Stall(Class::Valu | Class::Matrix | Class::Salu) => FindingId::Dependency,
        WaveCause::Stall(Class::Lds) => FindingId::LdsIssue,
        WaveCause::Stall(class) | WaveCause::Issue(class) => work_of(class)?,
        WaveCause::Gap => work_of(item.instruction?.class)?,
    })
}

/// The time that it takes to issue matrix instructions is a part of the useful work.
fn work_of(class: Class) -> Option<FindingId> {
    match class {
        Class::Matrix => None,
        Class::Valu => Some(FindingId::VectorWork),
        Class::Lds => Some(FindingId::LdsWork),
        Class::Vmem => Some(FindingId::MemoryIssue),
        _ => Some(FindingId::ScalarWork),
    }
}

/// Whether it is an access to scratch memory, or a wait that blocks mostly on one.
fn is_scratch_traffic(instruction: &InstructionFigures, kernel: &KernelFigures) -> bool {
    let access = kernel.awaited_by(instruction).first().map_or(instruction, |&(awaited, _)| awaited);
    // Before gfx940 and gfx11, compilers reach scratch memory through a buffer whose descriptor is in s[0:3].
    let spills = kernel.compiled().is_some_and(|compiled| compiled.vgpr_spills > 0);
    access.mnemonic.starts_with("scratch_") || (spills && access.text.contains(", off, s[0:3]"))
}

fn is_in_function_of(instruction: &InstructionFigures, figures: &LoopFigures, kernel: &KernelFigures) -> bool {
    let head = kernel.instructions.get(&figures.head);
    match (&instruction.function, head.and_then(|head| head.function.as_ref())) {
        (Some(own), Some(of_loop)) => own.symbol == of_loop.symbol,
        _ => false,
    }
}

/// If the matrix unit's time is unknown, it may have worked while waves issued other instructions or stalled for it.
pub(super) fn can_be_judged(id: FindingId, kernel: &KernelFigures, pipe: &MainPipe) -> bool {
    match id {
        FindingId::VectorWork | FindingId::LdsWork => pipe.is_complete,
        FindingId::ScalarWork | FindingId::Dependency => pipe.is_complete && kernel.has_code(),
        FindingId::Barrier => kernel.has_code(),
        _ => true,
    }
}

/// Whether waves only wait at `item` because the unit that `bound` names can go no faster.
fn explains(bound: &Draft, id: FindingId, item: Item, kernel: &KernelFigures) -> bool {
    use FindingId::*;
    match bound.id {
        Bandwidth => matches!(id, MemoryLatency | MemoryIssue) || item.cause == WaveCause::Finish,
        _ => {
            let is_in_its_loop =
                |instruction| kernel.loops_around(instruction).any(|around| bound.addresses.contains(&around.head));
            matches!(id, MemoryLatency | ScalarMemoryLatency | LdsLatency)
                && item.instruction.is_some_and(is_in_its_loop)
        }
    }
}

/// The share of the main pipe's span that could go with these items, given that no loop gets below its floors.
fn removable_share(id: FindingId, items: &[Item], kernel: &KernelFigures, pipe: &MainPipe) -> f64 {
    // Inner loops come first, and each hands what can go from it on to the loop around it.
    let place_of = |head: Option<CodeLocation>| {
        let figures = kernel.loops.get(&head?)?;
        Some((figures.depth, figures.head))
    };
    let mut removable: BTreeMap<_, f64> = BTreeMap::new();
    for item in items {
        let innermost = item.instruction.and_then(|instruction| instruction.innermost_loop);
        *removable.entry(place_of(innermost)).or_default() += item.cycles.0 as f64;
    }
    while let Some((place, cycles)) = removable.pop_last() {
        let Some((_, head)) = place else { return cycles / pipe.span.0.max(1) as f64 };
        let figures = &kernel.loops[&head];
        // A unit's floor goes along with its work.
        let staying = figures.floors.iter().filter(|&(unit, _)| Some(unit) != unit_relieved_by(id));
        let floor = staying.map(|(_, floor)| floor).max().unwrap_or_default();
        let above_floor = (1.0 - floor.0 as f64 / figures.mean_cycles().max(1.0)).max(0.0);
        let in_loop = (figures.cycles() + figures.partial_cycles).0 as f64 / figures.waves_per_simd().max(1.0);
        *removable.entry(place_of(figures.parent)).or_default() += cycles.min(above_floor * in_loop);
    }
    0.0
}

fn unit_relieved_by(id: FindingId) -> Option<Pipe> {
    match id {
        FindingId::VectorWork => Some(Pipe::Vector),
        FindingId::ScalarWork => Some(Pipe::Scalar),
        FindingId::LdsWork => Some(Pipe::Lds),
        _ => None,
    }
}
