//! Counts the records of tokens without making them.

use super::ops::{self, OPS};
use crate::decode::volume::RecordCount;
use crate::model::Category;
use crate::token::Field;
use crate::token::gfx9::{self, INST, ISSUE, SIMDS};

/// A bit for each op whose INST token takes its record back.
const TAKING_BACK: u32 = {
    let (mut bits, mut op) = (0, 0);
    while op < ops::COUNT {
        bits |= (matches!(OPS[op].category, Category::None) as u32) << op;
        op += 1;
    }
    bits
};

/// `words` are the first bits of tokens of any kind. The loop has no branch, so the compiler can use vectors.
#[inline(always)]
pub(super) fn count_records(words: &[u32]) -> RecordCount {
    // The codes that open a record have their high bit set.
    const HIGH_BITS: u32 = 0xAAAA_AAAA;
    let (mut by_simd, mut taken_back) = ([0; SIMDS], 0);
    for &word in words {
        let codes = if ISSUE.is_prefix_of(word) { ISSUE.bits(Field::Codes).short().of(word) } else { 0 };
        for (simd, sum) in (0..).zip(&mut by_simd) {
            *sum += if simd == gfx9::issue_simd(word) { (codes & HIGH_BITS).count_ones() } else { 0 };
        }
        taken_back += u32::from(INST.is_prefix_of(word)) & (TAKING_BACK >> ops::of_inst(word));
    }
    RecordCount { by_shard: by_simd.map(u64::from), doubtful: taken_back.into() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::token::Layout;

    fn word(layout: &Layout, fields: [(Field, u32); 2]) -> u32 {
        fields.iter().fold(layout.prefix.into(), |word, &(field, value)| word | (value << layout.bits(field).low))
    }

    #[test]
    fn issues_and_immediates_count_for_their_simd_and_replays_are_doubtful() {
        const REPLAY: u32 = 19;
        // In twos of bits, 1 is a stall, 2 an issue and 3 an immediate.
        let issue = |simd, codes| word(&ISSUE, [(Field::Simd, simd), (Field::Codes, codes)]);
        let inst = |op| word(&INST, [(Field::Simd, 3), (Field::Op, op)]);
        let words = [
            issue(0, 0b10),
            issue(2, 0b11_01_00_10),
            issue(2, 0b10 << 18),
            issue(3, 0b01),
            issue(1, REPLAY << 3),
            inst(REPLAY),
            inst(ops::MATRIX),
        ];
        let count = count_records(&words.repeat(10));
        assert_eq!((count.by_shard, count.doubtful), ([10, 20, 30, 0], 10));
    }
}
