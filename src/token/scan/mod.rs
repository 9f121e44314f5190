//! The quick scan: passes over the frequent tokens, adding up their deltas, and stops at the next rare one.
//!
//! Rare are registers, events, wave starts and ends, and whatever else does more to the clock than add a small delta.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

use super::Kind;
use super::set::Outline;
use crate::model::Generation;

/// Which code does the scanning. The results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// AVX2 if this processor has it.
    #[default]
    Fastest,
    /// Plain Rust, one token at a time.
    Portable,
}

/// Where a scan stopped, in bytes on gfx9 and in nibbles otherwise, and the deltas that it passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Skimmed {
    pub position: usize,
    pub delta: u64,
}

/// The frequent tokens by their first nibble, in 16-byte tables that a byte shuffle can index.
#[derive(Default)]
pub(crate) struct Tables {
    /// The length in 16-bit words on gfx9, else in nibbles; 0 for a rare token.
    lengths: [u8; 16],
    /// The delta is `bases[first nibble] + rows[row_of[first nibble]][second nibble]`. Not used on gfx9.
    bases: [u8; 16],
    row_of: [u8; 16],
    rows: Vec<[u8; 16]>,
}

impl Tables {
    pub(super) fn new(generation: Generation, outlines: &[Outline; 256]) -> Self {
        use Kind::*;
        let mut tables = Self::default();
        for first in 0..16 {
            let tokens: [Outline; 16] = std::array::from_fn(|second| outlines[second << 4 | first]);
            if generation == Generation::Gfx9 {
                if matches!(tokens[0].kind, Misc | Inst | InstPc | Issue | Data | Perf | WaveAlloc) {
                    tables.lengths[first] = tokens[0].nibbles / 4;
                }
                continue;
            }
            let frequent = |token: &Outline| {
                matches!(token.kind, Nop | Time | Inst | Valu | Immed | ImmedMask | WaveReady | AluExec | MemExec)
                    && !token.irregular
                    && token.nibbles == tokens[0].nibbles
            };
            if tokens.iter().all(frequent) {
                let row = tokens.map(|token| token.delta - tokens[0].delta);
                if !tables.rows.contains(&row) {
                    tables.rows.push(row);
                }
                tables.lengths[first] = tokens[0].nibbles;
                tables.bases[first] = tokens[0].delta;
                tables.row_of[first] = tables.rows.iter().take_while(|&&known| known != row).count() as u8;
            }
        }
        tables
    }
}

#[inline]
pub(super) fn gfx9(method: Method, tables: &Tables, bytes: &[u8], position: usize) -> Skimmed {
    let start = Skimmed { position, delta: 0 };
    match method {
        #[cfg(target_arch = "x86_64")]
        Method::Fastest if let Some(avx2) = avx2::Avx2::detect() => avx2.gfx9(tables, bytes, start),
        _ => portable::gfx9(tables, bytes, start),
    }
}

#[inline]
pub(super) fn rdna(method: Method, tables: &Tables, bytes: &[u8], position: usize) -> Skimmed {
    let start = Skimmed { position, delta: 0 };
    match method {
        #[cfg(target_arch = "x86_64")]
        Method::Fastest if let Some(avx2) = avx2::Avx2::detect() => avx2.rdna(tables, bytes, start),
        _ => portable::rdna(tables, bytes, start),
    }
}
