//! The wave slots of one CU, numbered through.

use crate::token::gfx9::{INST, SIMDS};
use crate::token::{Field, Token};

/// A token's slot has four bits, though only ten slots exist.
pub(super) const SLOT_VALUES: usize = 16;
/// The size of a table that [`slot_index`] indexes.
pub(super) const SLOT_INDICES: usize = SIMDS * SLOT_VALUES;

/// The remainder changes nothing, but spares the caller a bounds check.
#[inline(always)]
pub(super) fn slot_index(simd: u32, slot: u32) -> usize {
    (SLOT_VALUES * simd as usize + slot as usize) % SLOT_INDICES
}

/// The index of the slot that a token names.
pub(super) fn slot_index_of(token: &Token) -> usize {
    slot_index(token.get(Field::Simd) as u32, token.get(Field::Slot) as u32)
}

/// The index of the slot that the INST token names which starts with `word`.
#[inline(always)]
pub(super) fn slot_index_of_inst(word: u32) -> usize {
    slot_index(INST.bits(Field::Simd).short().of(word), INST.bits(Field::Slot).short().of(word))
}
