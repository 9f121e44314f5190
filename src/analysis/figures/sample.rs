//! A bounded choice among the passes of a loop, or among the lives of waves.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::merge::Merge;
use crate::model::{Cycles, Place};

const MOST_SPELLS: usize = 500;

/// Some time of one wave: a pass through a loop, or its whole life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Spell {
    /// When it began, in the cycles of its own stream.
    pub start: Cycles,
    /// Its length.
    pub cycles: Cycles,
    /// The wave's shader engine.
    pub se: u32,
    /// Its place there.
    pub place: Place,
}

/// Up to 500 [`Spell`]s. Those with the lowest hashes are kept, so the choice does not depend on their order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    by_hash: BTreeMap<u64, Spell>,
}

impl Sample {
    pub(in crate::analysis) fn add(&mut self, spell: Spell) {
        let hash = FxBuildHasher.hash_one(spell);
        if self.by_hash.len() < MOST_SPELLS {
            self.by_hash.insert(hash, spell);
        } else if self.by_hash.last_key_value().is_some_and(|(&highest, _)| hash < highest) {
            self.by_hash.pop_last();
            self.by_hash.insert(hash, spell);
        }
    }

    /// The spells, in order of their starts.
    pub fn spells(&self) -> Vec<Spell> {
        let mut spells: Vec<_> = self.by_hash.values().copied().collect();
        spells.sort_unstable();
        spells
    }

    /// A spell of about this length. Of the few that are nearest to it, this is the middle one in time, since the first
    /// and the last have less company.
    pub fn nearest(&self, cycles: Cycles) -> Option<Spell> {
        const SPELLS_PER_CANDIDATE: usize = 50;
        let mut spells = self.spells();
        spells.sort_by_key(|spell| spell.cycles.0.abs_diff(cycles.0));
        spells.truncate(spells.len().div_ceil(SPELLS_PER_CANDIDATE));
        spells.sort_unstable();
        spells.get(spells.len() / 2).copied()
    }

    /// The spell whose length is the median.
    pub fn median(&self) -> Option<Spell> {
        let mut spells = self.spells();
        spells.sort_by_key(|spell| spell.cycles);
        spells.get(spells.len().checked_sub(1)? / 2).copied()
    }
}

impl Merge for Sample {
    fn absorb(&mut self, other: Self) {
        for spell in other.by_hash.into_values() {
            self.add(spell);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(numbers: impl Iterator<Item = u64>) -> Sample {
        let mut sample = Sample::default();
        for number in numbers {
            sample.add(Spell { start: Cycles(4096 * number), cycles: Cycles(number), se: 0, place: Place::default() });
        }
        sample
    }

    #[test]
    fn the_choice_is_even_and_the_same_in_any_order() {
        let whole = of(0..100_000);
        let mut merged = of((40_000..100_000).rev());
        merged.absorb(of(0..40_000));
        assert_eq!((&merged, whole.spells().len()), (&whole, MOST_SPELLS));
        assert!(whole.median().unwrap().cycles.0.abs_diff(50_000) < 5000);
    }
}
