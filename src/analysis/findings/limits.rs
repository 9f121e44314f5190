//! The findings that name a limit of the machine: its memory, one of its units, or the room for waves.

use super::advice;
use super::draft::Draft;
use super::evidence::{has_narrow_accesses, memory_traffic};
use super::phrases::{counted, loop_place, percent, share};
use super::thresholds::{LEAST_TRIPS, LEAST_WAITING, NEAR_FLOOR, NEAR_MEMORY_PEAK};
use crate::analysis::cause::{WaitKind, WaveCause};
use crate::analysis::figures::{FindingId, KernelFigures, LoopFigures, MainPipe};
use crate::analysis::keys::Pipe;
use crate::model::{Class, Cycles, Grouped};

/// The share of their time for which global memory holds the waves up.
fn held_by_memory(kernel: &KernelFigures) -> f64 {
    let causes = [WaveCause::Wait(WaitKind::GlobalMemory), WaveCause::Stall(Class::Vmem), WaveCause::Finish];
    share(causes.into_iter().map(|cause| kernel.wave_time[cause]).sum(), kernel.traced_cycles)
}

/// The tiles of a matrix kernel are read many times over, from caches. Its bytes say nothing about the memory's load.
fn may_stream(kernel: &KernelFigures) -> bool {
    kernel.work.of_class(Class::Matrix) == 0 && held_by_memory(kernel) >= 0.5
}

/// Whether it may be bound by bandwidth, and nothing tells how much there is.
pub(super) fn lacks_peak(kernel: &KernelFigures) -> bool {
    may_stream(kernel)
        && kernel.throughput.is_some_and(|rates| rates.tb_per_s.is_none() || rates.peak_tb_per_s.is_none())
}

pub(super) fn bandwidth(kernel: &KernelFigures) -> Option<Draft> {
    let throughput = kernel.throughput.filter(|_| may_stream(kernel))?;
    let (rate, peak) = (throughput.tb_per_s?, throughput.peak_tb_per_s?);
    if !NEAR_MEMORY_PEAK.contains(&(rate / peak)) {
        return None;
    }
    let title =
        format!("The kernel is bound by memory bandwidth: it asks for about {rate:.1} TB/s, and the peak is {peak:.1}");
    let advice = if has_narrow_accesses(kernel) { advice::BANDWIDTH_WITH_NARROW_ACCESSES } else { advice::BANDWIDTH };
    let ceiling = (rate < peak).then(|| 1.0 - rate / peak);
    let mut draft = Draft::new(FindingId::Bandwidth, title, advice, ceiling);
    draft.evidence.push(format!("Memory holds the waves up for {} of their time.", percent(held_by_memory(kernel))));
    draft.evidence.push(memory_traffic(kernel));
    draft.evidence.push(match ceiling {
        Some(ceiling) => {
            format!("While it moves these bytes, all other changes together can gain {} at most.", percent(ceiling))
        }
        None => "Caches serve a part of that, so the room that is left is unknown, and no other cost is given.".into(),
    });
    let accesses = kernel.costliest_instructions().into_iter().filter(|instruction| instruction.class == Class::Vmem);
    draft.blame(&accesses.map(|access| (access, access.time.cycles())).collect::<Vec<_>>());
    Some(draft)
}

/// A benchmark that repeats a launch on the same small data keeps that in the caches, which the real job may not.
pub(super) fn served_by_caches(kernel: &KernelFigures) -> Option<String> {
    let throughput = kernel.throughput.filter(|_| kernel.work.of_class(Class::Matrix) == 0)?;
    let (rate, peak) = (throughput.tb_per_s?, throughput.peak_tb_per_s?);
    (rate / peak > *NEAR_MEMORY_PEAK.end()).then(|| {
        format!(
            "The kernel asks for {rate:.1} TB/s and the memory's peak is {peak:.1}, so caches serve much of its data. If \
             the real job has to fetch all that from memory, bandwidth bounds it, and these findings gain nothing."
        )
    })
}

/// This judges the innermost loop in which waves spend most of their time.
pub(super) fn at_floor(kernel: &KernelFigures, pipe: &MainPipe) -> Option<Draft> {
    if !kernel.has_code() || !pipe.is_complete {
        return None;
    }
    let in_loop = |figures: &LoopFigures| share(figures.cycles(), kernel.traced_cycles);
    let Some(figures) =
        kernel.loops.values().filter(|figures| in_loop(figures) > 0.5).max_by_key(|figures| figures.depth)
    else {
        return at_floor_without_loop(pipe);
    };
    let (unit, floor) = figures.highest_floor()?;
    let nearness = floor.0 as f64 / figures.mean_cycles();
    if nearness < NEAR_FLOOR || figures.trips.median() < LEAST_TRIPS {
        return None;
    }
    let place = loop_place(figures, kernel);
    let title = format!(
        "The {place} is bound by the {} unit, which needs {} cycles for each pass",
        unit.name(),
        Grouped(floor.0)
    );
    let ceiling = (1.0 - nearness).max(0.0) * share(figures.simd_cycles, pipe.span).min(1.0);
    let mut draft = Draft::new(FindingId::AtFloor, title, advice::at_floor(unit), Some(ceiling));
    let mix: Vec<_> = figures.mix().into_iter().map(|(class, count)| format!("{count} {}", class.name())).collect();
    let median = Grouped(figures.cycles_per_iteration.median());
    draft.evidence.push(format!("A pass has {}, and its median length is {median} cycles.", mix.join(", ")));
    draft.evidence.push(format!("Waves spend {} of their time in it.", percent(in_loop(figures))));
    draft.blame(&[(kernel.instructions.get(&figures.head)?, figures.cycles())]);
    Some(draft)
}

/// A busy vector unit is the matter of `vector_work`, which can name the instructions.
fn at_floor_without_loop(pipe: &MainPipe) -> Option<Draft> {
    let busy = share(pipe.busy, pipe.span);
    if pipe.pipe != Pipe::Matrix || busy < NEAR_FLOOR {
        return None;
    }
    let title = format!("The kernel is bound by the matrix unit, which works for {} of the time", percent(busy));
    let mut draft = Draft::new(FindingId::AtFloor, title, advice::at_floor(Pipe::Matrix), Some(1.0 - busy));
    draft.evidence.push(format!("It is busy for {} of {} cycles.", Grouped(pipe.busy.0), Grouped(pipe.span.0)));
    Some(draft)
}

/// The share of the main pipe's time in which it idles because all waves wait.
pub(super) fn exposed_waiting(pipe: &MainPipe) -> f64 {
    let waits = pipe.idle.iter().filter(|(cause, _)| matches!(cause, WaveCause::Wait(_) | WaveCause::Barrier));
    share(waits.map(|(_, cycles)| cycles).sum::<Cycles>(), pipe.span)
}

/// What more waves would buy is the time of other findings, so this has no ceiling.
pub(super) fn occupancy(kernel: &KernelFigures, pipe: &MainPipe) -> Option<Draft> {
    let occupancy = &kernel.occupancy;
    let limit = occupancy.limited_by.filter(|_| !occupancy.next_step.is_empty())?;
    let waiting = exposed_waiting(pipe);
    if waiting < LEAST_WAITING {
        return None;
    }
    let title = format!(
        "A SIMD has room for only {} because of the {}, and for {} of the time no wave can issue",
        counted(occupancy.allowed_by(limit)?, "wave"),
        limit.name(),
        percent(waiting)
    );
    let mut draft = Draft::new(FindingId::Occupancy, title, advice::occupancy(limit), None);
    let steps: Vec<_> = occupancy.next_step.iter().map(ToString::to_string).collect();
    draft.evidence.push(format!("One more workgroup fits if it cuts {}.", steps.join(" and ")));
    Some(draft)
}
