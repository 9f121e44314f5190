//! The finding that the traced waves had nothing to do, so that their costs say nothing about the kernel.

use std::cmp::Reverse;

use super::advice;
use super::draft::Draft;
use super::phrases::{counted, place};
use crate::analysis::figures::{FindingId, InstructionFigures, KernelFigures};
use crate::model::{Class, Grouped};

/// Waves that enter no loop, pass over most of the code and reach none of its stores have left no result.
pub(super) fn no_work(kernel: &KernelFigures) -> Option<Draft> {
    let (run, all) = (kernel.executed().count() as u64, kernel.instructions.len() as u64);
    let misses_stores = kernel.instructions.values().any(leaves_result) && !kernel.executed().any(leaves_result);
    if !kernel.has_code() || !misses_stores || !kernel.loops.is_empty() || 2 * run >= all {
        return None;
    }
    let title = format!(
        "The traced waves find no work: they reach {} of the kernel's {}, and store nothing",
        Grouped(run),
        counted(all, "instruction")
    );
    let mut draft = Draft::new(FindingId::NoWork, title, advice::NO_WORK, None);
    if let Some(branch) = branch_past_the_work(kernel) {
        draft.evidence.push(format!("They pass over the rest at {}.", place(branch)));
        draft.blame(&[(branch, branch.time.cycles())]);
    }
    draft.evidence.push("What they cost says nothing about the kernel's work, so it is not judged.".into());
    Some(draft)
}

fn leaves_result(instruction: &InstructionFigures) -> bool {
    let writes = instruction.mnemonic.contains("store") || instruction.mnemonic.contains("atomic");
    writes && matches!(instruction.class, Class::Vmem | Class::Smem)
}

/// The last instruction that ran before the longest run of those that did not.
fn branch_past_the_work(kernel: &KernelFigures) -> Option<&InstructionFigures> {
    let code: Vec<_> = kernel.instructions.values().collect();
    let stretches = code.chunk_by(|_, next| !next.has_run());
    let longest = stretches.min_by_key(|stretch| Reverse(stretch.len()))?;
    longest.first().copied().filter(|instruction| instruction.class == Class::Branch)
}
