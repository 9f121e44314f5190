//! The quick scan: passes over the frequent tokens, adding up their deltas, and stops at the next rare one.
//!
//! It can also note where the frequent tokens lie, which is how the decoder frames them.
//!
//! Rare are registers, events, wave starts and ends, and whatever else does more to the clock than add a small delta.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;
mod run;

pub(crate) use run::{Entry, Run};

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
    /// From gfx10 on, the delta by the first byte.
    deltas: Vec<u8>,
    /// The same for shuffles: a base by the first nibble, plus one row's entry for the second. Each row comes after a
    /// mask of the first nibbles that use it.
    bases: [u8; 16],
    rows: [([u8; 16], [u8; 16]); 5],
}

impl Tables {
    #[inline(always)]
    pub(super) fn is_frequent(&self, first_nibble: u8) -> bool {
        self.lengths[usize::from(first_nibble & 15)] != 0
    }

    pub(super) fn new(generation: Generation, outlines: &[Outline; 256]) -> Self {
        use Kind::*;
        let mut tables = Self { deltas: outlines.iter().map(|outline| outline.delta).collect(), ..Self::default() };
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
                if row != [0; 16] {
                    let Some(shared) = tables.rows.iter_mut().find(|(_, known)| *known == row || *known == [0; 16])
                    else {
                        continue;
                    };
                    (shared.0[first], shared.1) = (u8::MAX, row);
                }
                tables.lengths[first] = tokens[0].nibbles;
                tables.bases[first] = tokens[0].delta;
            }
        }
        tables
    }
}

/// Scans on from `start`. With a `run`, the wanted tokens are added to it; the caller sees to it that they fit.
#[inline]
pub(super) fn gfx9(method: Method, tables: &Tables, bytes: &[u8], start: Skimmed, run: Option<&mut Run>) -> Skimmed {
    match method {
        #[cfg(target_arch = "x86_64")]
        Method::Fastest if let Some(avx2) = avx2::Avx2::detect() => avx2.gfx9(tables, bytes, start, run),
        _ => portable::gfx9(tables, bytes, start, run),
    }
}

/// As [`gfx9`], for the later generations.
#[inline]
pub(super) fn rdna(method: Method, tables: &Tables, bytes: &[u8], start: Skimmed, run: Option<&mut Run>) -> Skimmed {
    match method {
        #[cfg(target_arch = "x86_64")]
        Method::Fastest if let Some(avx2) = avx2::Avx2::detect() => avx2.rdna(tables, bytes, start, run),
        _ => portable::rdna(tables, bytes, start, run),
    }
}
