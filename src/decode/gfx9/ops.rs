//! The ops of gfx9's INST token.

use crate::model::Category::{self, *};

pub(super) const WRITE_PC: u32 = 7;
pub(super) const MESSAGE: u32 = 15;
pub(super) const MATRIX: u32 = 28;
pub(super) const TRAP: u32 = 29;

/// The op that `op` repeats after a page fault, if it is a replay.
pub(super) fn replayed(op: u32) -> Option<u32> {
    [0, 16, 2, 3, 4, 14].get(op.checked_sub(19)? as usize).copied()
}

/// By op: its category, and how many cycles after issue AMD expects its INST token. Ops with [`Category::None`]
/// leave no record.
pub(super) const OPS: [(Category, u8); 32] = {
    let mut ops = [(None, 0); 32];
    (ops[0], ops[16]) = ((Smem, 5), (Smem, 5));
    (ops[1], ops[17]) = ((Salu, 5), (Salu, 5));
    (ops[2], ops[3]) = ((Vmem, 0), (Vmem, 0));
    (ops[14], ops[4]) = ((Flat, 0), (Flat, 0));
    (ops[5], ops[18], ops[MATRIX as usize]) = ((Valu, 2), (Valu, 2), (Valu, 2));
    ops[6] = (Lds, 1);
    ops[WRITE_PC as usize] = (Salu, 0);
    (ops[12], ops[13]) = ((Jump, 1), (Next, 1));
    ops[TRAP as usize] = (Context, 0);
    ops
};
