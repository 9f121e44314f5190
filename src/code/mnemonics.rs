//! The built-in table of mnemonics, which `tools/generate_mnemonics.py` sweeps out of LLVM.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::encoding::Format;
use crate::model::Isa;

#[derive(Clone, Copy, Default)]
pub(super) struct Mnemonic {
    pub name: &'static str,
    /// For an MFMA instruction, how long LLVM's scheduling model holds the matrix unit; else 0.
    pub matrix_cycles: u16,
}

/// The name is empty for an opcode that LLVM does not know.
pub(super) fn look_up(isa: Isa, format: Format, opcode: u32) -> Mnemonic {
    static TABLES: [OnceLock<FxHashMap<(Format, u32), Mnemonic>>; Isa::COUNT] = [const { OnceLock::new() }; _];
    if format == Format::Exp {
        return Mnemonic { name: if isa as u8 >= Isa::Rdna4 as u8 { "export" } else { "exp" }, matrix_cycles: 0 };
    }
    let table = TABLES[isa as usize]
        .get_or_init(|| include_str!("mnemonics.txt").lines().filter_map(|line| row(isa, line)).collect());
    table.get(&(format, opcode)).copied().unwrap_or_default()
}

fn row(isa: Isa, line: &'static str) -> Option<((Format, u32), Mnemonic)> {
    let mut columns = line.split(' ');
    u16::from_str_radix(columns.next()?, 16).ok().filter(|chips| chips >> isa as u8 & 1 == 1)?;
    let format = Format::deserialize(StrDeserializer::<Error>::new(columns.next()?)).ok()?;
    let (opcode, name) = (columns.next()?.parse().ok()?, columns.next()?);
    Some((
        (format, opcode),
        Mnemonic { name, matrix_cycles: columns.next().map_or(Some(0), |cycles| cycles.parse().ok())? },
    ))
}
