//! Tells apart the waits for the LDS, since each kind has another cure.

use super::charges::Charge;
use super::phrases::ranked;
use crate::analysis::figures::{InstructionFigures, KernelFigures};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LdsAccess {
    Read,
    Write,
    Shuffle,
}

impl LdsAccess {
    pub fn of(instruction: &InstructionFigures) -> Self {
        let mnemonic = &instruction.mnemonic;
        if mnemonic.contains("permute") || mnemonic.contains("swizzle") {
            Self::Shuffle
        } else if mnemonic.starts_with("ds_write") || mnemonic.starts_with("ds_store") {
            Self::Write
        } else {
            Self::Read
        }
    }

    fn awaited_by(wait: &InstructionFigures, kernel: &KernelFigures) -> Self {
        kernel.awaited_by(wait).first().map_or(Self::Read, |(access, _)| Self::of(access))
    }
}

/// The kind of access whose waits cost most, and the costliest of those waits. The advice and the evidence both come
/// from here, so that they speak of the same thing.
pub(super) fn costliest_kind<'a>(
    charge: &Charge<'a>,
    kernel: &KernelFigures,
) -> Option<(LdsAccess, &'a InstructionFigures)> {
    let waits = charge.instructions();
    let &(kind, _) =
        ranked(waits.iter().map(|&(wait, cycles)| (LdsAccess::awaited_by(wait, kernel), cycles))).first()?;
    let &(wait, _) = waits.iter().find(|(wait, _)| LdsAccess::awaited_by(wait, kernel) == kind)?;
    Some((kind, wait))
}
