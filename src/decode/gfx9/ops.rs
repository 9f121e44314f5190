//! The ops of gfx9's INST token.

use crate::model::Category;
use crate::token::Field;
use crate::token::gfx9::INST;

const SMEM_READ: u32 = 0;
const SALU_32: u32 = 1;
const VMEM_READ: u32 = 2;
const VMEM_WRITE: u32 = 3;
const FLAT_WRITE: u32 = 4;
const VALU_32: u32 = 5;
const LDS: u32 = 6;
/// An indirect jump, or the return from a handler. An INST_PC token gives the address.
pub(super) const WRITE_PC: u32 = 7;
const BRANCH_TAKEN: u32 = 12;
const BRANCH_NOT_TAKEN: u32 = 13;
const FLAT_READ: u32 = 14;
/// `s_sendmsg`, `s_endpgm`, or the arrival at an `s_barrier`.
pub(super) const MESSAGE: u32 = 15;
const SMEM_WRITE: u32 = 16;
const SALU_64: u32 = 17;
const VALU_64: u32 = 18;
const FIRST_REPLAY: u32 = 19;
pub(super) const MATRIX: u32 = 28;
/// The wave enters the trap handler.
pub(super) const TRAP: u32 = 29;
pub(super) const COUNT: usize = 32;

/// The op of the INST token that starts with `word`.
#[inline(always)]
pub(super) fn of_inst(word: u32) -> u32 {
    INST.bits(Field::Op).short().of(word)
}

/// The op that `op` repeats after a page fault, if it is a replay.
pub(super) fn replayed(op: u32) -> Option<u32> {
    // The register headers have the two flat ops the other way round. This is the order of AMD's decoder.
    const ORIGINALS: [u32; 6] = [SMEM_READ, SMEM_WRITE, VMEM_READ, VMEM_WRITE, FLAT_WRITE, FLAT_READ];
    let index = op.checked_sub(FIRST_REPLAY)?;
    ORIGINALS.get(index as usize).copied()
}

#[derive(Clone, Copy)]
pub(super) struct Op {
    /// With [`Category::None`], the op leaves no record.
    pub category: Category,
    /// How many cycles after the issue AMD expects the INST token.
    pub latency: u8,
    /// Whether it closes a record and does nothing else.
    pub is_plain: bool,
}

const fn describe(op: u32) -> Op {
    let (category, latency) = match op {
        SMEM_READ | SMEM_WRITE => (Category::Smem, 5),
        SALU_32 | SALU_64 => (Category::Salu, 5),
        VMEM_READ | VMEM_WRITE => (Category::Vmem, 0),
        FLAT_READ | FLAT_WRITE => (Category::Flat, 0),
        VALU_32 | VALU_64 | MATRIX => (Category::Valu, 2),
        LDS => (Category::Lds, 1),
        WRITE_PC => (Category::Salu, 0),
        BRANCH_TAKEN => (Category::Jump, 1),
        BRANCH_NOT_TAKEN => (Category::Next, 1),
        TRAP => (Category::Context, 0),
        _ => (Category::None, 0),
    };
    Op { category, latency, is_plain: !matches!(category, Category::None) && !matches!(op, WRITE_PC | TRAP) }
}

/// [`describe`] as a table, because the ops follow each other unpredictably.
pub(super) const OPS: [Op; COUNT] = {
    let mut ops = [describe(0); COUNT];
    let mut op = 1;
    while op < COUNT {
        ops[op] = describe(op as u32);
        op += 1;
    }
    ops
};
