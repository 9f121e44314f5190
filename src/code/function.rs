//! A function's instructions, decoded once for all waves and streams.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::control_flow::Loops;
use super::encoding;
use super::op::Op;
use crate::limits;
use crate::model::{Chip, Class, SourceLine};

pub(super) struct Function {
    /// Never empty.
    pub ops: Vec<Op>,
    pub has_matrix: bool,
    loops: OnceLock<Loops>,
    /// By instruction. These two are filled in when a sink first asks.
    pub text: OnceLock<Vec<Option<String>>>,
    pub lines: OnceLock<Vec<Arc<[SourceLine]>>>,
}

impl Function {
    /// Decodes `code`, which lies at ELF address `start`.
    pub fn decode(chip: &Chip, start: u64, code: &[u8]) -> Option<Self> {
        let words = code.as_chunks().0;
        let (mut ops, mut index) = (Vec::new(), 0);
        while index < words.len() && ops.len() < limits::LISTED_INSTRUCTIONS {
            let next = std::array::from_fn(|ahead| words.get(index + ahead).copied().map_or(0, u32::from_le_bytes));
            let encoded = encoding::decode(chip.generation, next);
            ops.push(Op::new(chip, start + 4 * index as u64, &encoded));
            index += usize::from(encoded.bytes / 4);
        }
        ops.first()?;
        let has_matrix = ops.iter().any(|op| op.class == Class::Matrix);
        Some(Self { ops, has_matrix, loops: OnceLock::new(), text: OnceLock::new(), lines: OnceLock::new() })
    }

    pub fn index_of(&self, address: u64) -> Option<usize> {
        self.ops.binary_search_by_key(&address, |op| op.address).ok()
    }

    pub fn addresses(&self) -> Range<u64> {
        self.ops[0].address..self.ops[self.ops.len() - 1].end()
    }

    #[inline]
    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::of(&self.ops))
    }
}
