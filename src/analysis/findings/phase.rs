//! Finds the part of a loop in which the matrix unit gets no work at all.

use super::phrases::{percent, share};
use super::thresholds::{LEAST_PHASE, MOST_STAGGERED};
use crate::analysis::figures::{CodeLocation, InstructionFigures, KernelFigures, MainPipe};
use crate::analysis::keys::Pipe;
use crate::model::{Class, Cycles};

/// Describes the instructions around `costly` from one matrix instruction to the next, if much is exposed there.
///
/// That time is spread over several findings, but one edit can hide all of it.
pub(super) fn around(costly: &InstructionFigures, kernel: &KernelFigures, pipe: &MainPipe) -> Option<String> {
    let head = costly.innermost_loop.filter(|_| pipe.pipe == Pipe::Matrix && pipe.is_complete)?;
    if !waves_move_together(head, kernel) {
        return None;
    }
    let mut body: Vec<_> = kernel.executed().filter(|instruction| instruction.innermost_loop == Some(head)).collect();
    // The phase may reach around the loop's end.
    let first_matrix = body.iter().position(|instruction| instruction.class == Class::Matrix)?;
    body.rotate_left(first_matrix);
    let mut phases = body.split(|instruction| instruction.class == Class::Matrix);
    let phase = phases.find(|phase| phase.iter().any(|instruction| instruction.location == costly.location))?;

    let exposed = share(phase.iter().map(|instruction| instruction.time.exposed()).sum::<Cycles>(), pipe.span);
    let (first, last) = (phase.first()?.location.elf_address, phase.last()?.location.elf_address);
    let way = if first > last { " around its end" } else { "" };
    (exposed >= LEAST_PHASE).then(|| {
        format!(
            "The loop has no matrix work from {first:#x}{way} to {last:#x}, which idles the unit for {} of the time.",
            percent(exposed)
        )
    })
}

/// Whether a SIMD's waves are all in the same part of the loop at `head`. If they are not, the parts overlap already.
fn waves_move_together(head: CodeLocation, kernel: &KernelFigures) -> bool {
    if kernel.loops.get(&head).is_some_and(|figures| figures.waves_per_simd().round() <= 1.0) {
        return true;
    }
    // Barriers keep only the waves of one workgroup in step.
    let has_one_workgroup = kernel
        .cu_time
        .as_ref()
        .is_some_and(|time| time.traced.is_some_and(|rounds| rounds.slots <= u64::from(time.cus)));
    let meetings: u64 = kernel.barriers.values().map(|barrier| barrier.count()).sum();
    let staggered: u64 = kernel.barriers.values().map(|barrier| barrier.staggered).sum();
    has_one_workgroup && meetings > 0 && staggered as f64 <= MOST_STAGGERED * meetings as f64
}
