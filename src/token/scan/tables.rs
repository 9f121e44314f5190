//! The lengths and deltas of the frequent tokens, in tables small enough for a byte shuffle to index.

use crate::token::first_byte::{FIRST_BYTES, FirstByte};
use crate::token::names::Kind;
use crate::token::nibble::{BITS_PER_NIBBLE, LOW_NIBBLE};

/// The scan stops when fewer bytes are left, so that it never passes a token that is cut short.
pub(in crate::token) const MARGIN: usize = 8;

const NIBBLE_VALUES: usize = 16;
/// No generation has more ways for a delta to depend on a token's second nibble, once unused bits are cleared.
const DELTA_ROWS: usize = 3;

/// A byte for each value of a nibble.
pub(super) type NibbleTable = [u8; NIBBLE_VALUES];

/// One way for a delta to depend on a token's second nibble.
#[derive(Clone, Copy, Default)]
pub(super) struct DeltaRow {
    /// By first nibble: the bits of the second nibble that count. Tokens that do not use this row have none.
    pub masks: NibbleTable,
    /// By those bits: what they add to the delta.
    pub increments: NibbleTable,
}

impl DeltaRow {
    /// Whether these increments agree with the row's, wherever a token that has `mask` and one of the row's can meet.
    fn has_room_for(&self, mask: u8, increments: &NibbleTable) -> bool {
        let is_in_use = |bits: &u8| self.masks.iter().any(|used| bits & !used == 0);
        values_within(mask)
            .filter(is_in_use)
            .all(|bits| self.increments[usize::from(bits)] == increments[usize::from(bits)])
    }
}

/// The nibbles that have no bit outside `mask`.
fn values_within(mask: u8) -> impl Iterator<Item = u8> {
    (0..=mask).filter(move |bits| bits & !mask == 0)
}

/// The frequent tokens of one generation.
pub(in crate::token) struct ScanTables {
    /// By first nibble: the length in 16-bit words on gfx9, else in nibbles. It is 0 for a rare token.
    pub(super) lengths: NibbleTable,
    /// From gfx10 on, the delta by first byte. It is 0 for a rare token.
    pub(super) deltas: [u8; FIRST_BYTES],
    /// For shuffles, the delta is split into this base by first nibble, and one row's increment.
    pub(super) base_deltas: NibbleTable,
    pub(super) delta_rows: [DeltaRow; DELTA_ROWS],
    /// By first nibble: the bits of the second nibble that count in any row.
    pub(super) delta_masks: NibbleTable,
    /// As `lengths`, but 0 where the first nibble alone gives a delta.
    pub(super) lengths_without_delta: NibbleTable,
}

impl ScanTables {
    fn empty() -> Self {
        Self {
            lengths: [0; _],
            deltas: [0; _],
            base_deltas: [0; _],
            delta_rows: Default::default(),
            delta_masks: [0; _],
            lengths_without_delta: [0; _],
        }
    }

    /// MISC counts as frequent here, although the scan stops at those that do more than pass time.
    pub fn for_gfx9(first_bytes: &[FirstByte; FIRST_BYTES]) -> Self {
        const NIBBLES_PER_WORD: u8 = 4;
        use Kind::{Inst, InstPc, Issue, Misc, Perf, WaveAlloc};
        let mut tables = Self::empty();
        for (length, token) in tables.lengths.iter_mut().zip(first_bytes) {
            if matches!(token.kind, Misc | Inst | InstPc | Issue | Perf | WaveAlloc) {
                *length = token.nibbles / NIBBLES_PER_WORD;
            }
        }
        tables
    }

    /// A first nibble is frequent if all tokens that start with it are, and have the same length.
    pub fn for_rdna(first_bytes: &[FirstByte; FIRST_BYTES]) -> Self {
        let mut tables = Self::empty();
        for first in 0..NIBBLE_VALUES {
            let by_second: [FirstByte; NIBBLE_VALUES] =
                std::array::from_fn(|second| first_bytes[(second << BITS_PER_NIBBLE) | first]);
            let base = by_second[0];
            if !by_second.iter().all(|token| is_frequent_from_gfx10(token) && token.nibbles == base.nibbles) {
                continue;
            }
            if tables.assign_delta_row(first, by_second.map(|token| token.delta - base.delta)) {
                tables.lengths[first] = base.nibbles;
                tables.base_deltas[first] = base.delta;
                tables.lengths_without_delta[first] = if base.delta == 0 { base.nibbles } else { 0 };
            }
        }
        tables.deltas =
            std::array::from_fn(|byte| if tables.is_frequent(byte as u8) { first_bytes[byte].delta } else { 0 });
        tables
    }

    /// Gives a first nibble a row that has room for these increments. Returns false if there is none, which leaves its
    /// tokens to the slow path.
    fn assign_delta_row(&mut self, first_nibble: usize, increments: NibbleTable) -> bool {
        let matters = |bit: &usize| (0..NIBBLE_VALUES).any(|second| increments[second] != increments[second ^ bit]);
        let mask = (0..BITS_PER_NIBBLE).map(|number| 1 << number).filter(matters).sum::<usize>() as u8;
        let Some(row) = self.delta_rows.iter_mut().find(|row| row.has_room_for(mask, &increments)) else {
            return false;
        };
        row.masks[first_nibble] = mask;
        self.delta_masks[first_nibble] = mask;
        for bits in values_within(mask).map(usize::from) {
            row.increments[bits] = increments[bits];
        }
        true
    }

    /// Whether the token that starts with the low nibble of `first_byte` is a frequent one.
    #[inline(always)]
    pub fn is_frequent(&self, first_byte: u8) -> bool {
        self.lengths[usize::from(first_byte & LOW_NIBBLE)] != 0
    }
}

fn is_frequent_from_gfx10(token: &FirstByte) -> bool {
    use Kind::{AluExec, Immed, ImmedMask, Inst, MemExec, Nop, Time, Valu, WaveReady};
    let frequent = matches!(token.kind, Nop | Time | Inst | Valu | Immed | ImmedMask | WaveReady | AluExec | MemExec);
    frequent && token.has_whole_delta()
}

#[cfg(test)]
mod tests {
    use crate::model::Generation;
    use crate::token::rdna::layouts;
    use crate::token::{Kind, TokenSet};

    #[test]
    fn no_frequent_token_is_left_without_a_row() {
        use Kind::{AluExec, Immed, ImmedMask, Inst, MemExec, Time, Valu, WaveReady};
        for generation in Generation::ALL.into_iter().filter(|&generation| generation != Generation::Gfx9) {
            let tables = &TokenSet::of(generation, false).scan_tables;
            for layout in layouts(generation, false) {
                if matches!(layout.kind, AluExec | Immed | ImmedMask | Inst | MemExec | Time | Valu | WaveReady) {
                    // The delta of MI400's IMMED goes on past its first byte.
                    let is_exempt = generation == Generation::Mi400 && layout.kind == Immed;
                    assert!(is_exempt || tables.is_frequent(layout.prefix), "{:?} on {generation}", layout.kind);
                }
            }
        }
    }
}
