//! Finds the part of a loop in which the matrix unit gets no work at all.

use super::phrases::{percent, share};
use super::thresholds::LEAST_PHASE;
use crate::analysis::figures::{InstructionFigures, KernelFigures, MainPipe};
use crate::analysis::keys::Pipe;
use crate::model::{Class, Cycles};

/// Describes the instructions around `costly` from one matrix instruction to the next, if much is exposed there.
///
/// That time is spread over several findings, but one edit can hide all of it.
pub(super) fn around(costly: &InstructionFigures, kernel: &KernelFigures, pipe: &MainPipe) -> Option<String> {
    let head = costly.innermost_loop.filter(|_| pipe.pipe == Pipe::Matrix && pipe.is_complete)?;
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
