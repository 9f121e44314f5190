//! The scan in plain Rust. It stops 8 bytes before the end, so that it never passes a token that is cut short.

use super::{Run, Skimmed, Tables};
use crate::token::gfx9::{self, misc};

pub(super) fn gfx9(tables: &Tables, bytes: &[u8], mut at: Skimmed, mut run: Option<&mut Run>) -> Skimmed {
    while let Some(chunk) = bytes.get(at.position..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk) as u32;
        let rare_misc = (word & 15 == 0) & !gfx9::is_misc(word, misc::TIME);
        if rare_misc | (tables.lengths[word as usize & 15] == 0) {
            break;
        }
        at.delta += gfx9::delta(word);
        run.iter_mut().for_each(|run| run.push_if_wanted(word as usize & 15, at));
        at.position += gfx9::length(word);
    }
    at
}

pub(super) fn rdna(tables: &Tables, bytes: &[u8], mut at: Skimmed, mut run: Option<&mut Run>) -> Skimmed {
    while let Some(chunk) = bytes.get(at.position / 2..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk) as usize >> (at.position % 2 * 4);
        let first = word & 15;
        if tables.lengths[first] == 0 {
            break;
        }
        at.delta += u64::from(tables.deltas[word & 255]);
        run.iter_mut().for_each(|run| run.push_if_wanted(first, at));
        at.position += usize::from(tables.lengths[first]);
    }
    at
}
