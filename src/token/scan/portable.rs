//! The scan in plain Rust.

use super::buffer::{ScanPoint, TokenBuffer};
use super::tables::{MARGIN, ScanTables};
use crate::token::gfx9::{self, MISC, misc};
use crate::token::nibble::{LOW_NIBBLE, Nibble};

#[inline(always)]
fn word_at(bytes: &[u8], offset: usize) -> Option<u64> {
    let chunk = bytes.get(offset..)?.first_chunk::<MARGIN>()?;
    Some(u64::from_le_bytes(*chunk))
}

pub(super) fn scan_gfx9(
    tables: &ScanTables,
    bytes: &[u8],
    mut at: ScanPoint,
    mut buffer: Option<&mut TokenBuffer>,
) -> ScanPoint {
    while let Some(word) = word_at(bytes, at.position) {
        let word = word as u32;
        let token_type = gfx9::token_type(word);
        // `&` and `|` keep this one branch, which is seldom taken. Whether a token is a MISC cannot be predicted.
        let is_rare_misc = (token_type == MISC.prefix) & !gfx9::is_misc(word, misc::TIME);
        if is_rare_misc | !tables.is_frequent(token_type) {
            break;
        }
        at.delta += gfx9::delta(word);
        if let Some(buffer) = &mut buffer {
            buffer.push_if_wanted(at, word);
        }
        at.position += gfx9::length(word);
    }
    at
}

pub(super) fn scan_rdna(
    tables: &ScanTables,
    bytes: &[u8],
    mut at: ScanPoint,
    mut buffer: Option<&mut TokenBuffer>,
) -> ScanPoint {
    while let Some(word) = word_at(bytes, Nibble(at.position).byte()) {
        let word = (word >> Nibble(at.position).shift()) as u32;
        let first_byte = word as u8;
        if !tables.is_frequent(first_byte) {
            break;
        }
        let first_nibble = first_byte & LOW_NIBBLE;
        at.delta += u64::from(tables.deltas[usize::from(first_byte)]);
        if let Some(buffer) = &mut buffer {
            buffer.push_if_wanted(at, word);
        }
        at.position += usize::from(tables.lengths[usize::from(first_nibble)]);
    }
    at
}
