//! The totals of one kernel or dispatch. They add up across streams.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::analysis::{IdleCause, Pipe};
use crate::model::{Address, Class, Cycles, Kernel, SourceLine};

/// A code object's number and an ELF address.
pub(crate) type InstructionKey = (usize, u64);

pub(super) trait Merge {
    fn absorb(&mut self, other: Self);
}

impl Merge for u64 {
    fn absorb(&mut self, other: Self) {
        *self = self.saturating_add(other);
    }
}

impl Merge for Cycles {
    fn absorb(&mut self, other: Self) {
        *self += other;
    }
}

impl<T: Merge, const N: usize> Merge for [T; N] {
    fn absorb(&mut self, other: Self) {
        self.iter_mut().zip(other).for_each(|(this, other)| this.absorb(other));
    }
}

impl<K: Ord, V: Merge> Merge for BTreeMap<K, V> {
    fn absorb(&mut self, other: Self) {
        other.into_iter().for_each(|(key, value)| merge_into(self, key, value));
    }
}

pub(super) fn merge_into<K: Ord, V: Merge>(map: &mut BTreeMap<K, V>, key: K, value: V) {
    match map.get_mut(&key) {
        Some(known) => known.absorb(value),
        None => _ = map.insert(key, value),
    }
}

/// Implements [`Merge`] for the listed fields. The others keep their value.
macro_rules! merge_fields {
    ($type:ty: $($field:ident),*) => {
        impl Merge for $type {
            fn absorb(&mut self, other: Self) {
                $(self.$field.absorb(other.$field);)*
            }
        }
    };
}

/// Values kept to 14 significant bits, so that percentiles need bounded memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Distribution {
    counts: BTreeMap<u64, u64>,
    pub count: u64,
    pub total: u64,
}
merge_fields!(Distribution: counts, count, total);

impl Distribution {
    pub fn add(&mut self, value: u64) {
        let dropped = (u64::BITS - value.leading_zeros()).saturating_sub(14);
        *self.counts.entry(value >> dropped << dropped).or_default() += 1;
        self.count += 1;
        self.total.absorb(value);
    }

    /// The smallest value that at least `percent` of all do not exceed.
    pub fn percentile(&self, percent: u64) -> u64 {
        let (rank, mut seen) = ((self.count * percent).div_ceil(100), 0);
        let reached = self.counts.iter().find(|&(_, count)| {
            seen += count;
            seen >= rank
        });
        reached.map_or(0, |(&value, _)| value)
    }
}

/// rocprofv3's four statistics.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub hits: u64,
    pub latency: Cycles,
    pub stall: Cycles,
    pub idle: Cycles,
}
merge_fields!(Cost: hits, latency, stall, idle);

/// How often a wait retired one memory instruction, and the cycles from its issue to the wait's start.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lead {
    pub count: u64,
    pub cycles: Cycles,
}
merge_fields!(Lead: count, cycles);

#[derive(Clone, Debug)]
pub(crate) struct InstructionTotals {
    pub address: Address,
    pub function: Option<Arc<Kernel>>,
    pub starts_function: bool,
    pub class: Class,
    pub mnemonic: String,
    pub text: String,
    pub source: Vec<SourceLine>,
    pub cost: Cost,
    pub waited_for: BTreeMap<InstructionKey, Lead>,
}
merge_fields!(InstructionTotals: cost, waited_for);

pub(crate) type InstructionTable = BTreeMap<InstructionKey, InstructionTotals>;

pub(crate) fn merge_tables(table: &mut InstructionTable, other: InstructionTable) {
    table.absorb(other);
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LoopTotals {
    pub back_edge: u64,
    pub depth: usize,
    pub source: Option<SourceLine>,
    pub trips: Distribution,
    pub cycles: Distribution,
}
merge_fields!(LoopTotals: trips, cycles);

#[derive(Clone, Debug, Default)]
pub(crate) struct BarrierTotals {
    /// From the first wave's arrival to the last one's.
    pub spread: Cycles,
    /// How often each wave of the workgroup came last.
    pub last: BTreeMap<usize, u64>,
}
merge_fields!(BarrierTotals: spread, last);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SimdUse {
    pub span: Cycles,
    pub busy: [Cycles; Pipe::ALL.len()],
    pub matrix_idle: [Cycles; IdleCause::ALL.len()],
}
merge_fields!(SimdUse: span, busy, matrix_idle);

#[derive(Clone, Debug, Default)]
pub(crate) struct Profile {
    pub entry: Address,
    pub kernel: Option<Arc<Kernel>>,
    pub dispatches: BTreeSet<u32>,
    pub waves: u64,
    /// Over all SIMDs: the cycles of all waves, and those in which a SIMD held any.
    pub resident_cycles: Cycles,
    pub occupied_cycles: Cycles,
    pub most_waves_per_simd: u32,
    pub traced_waves: u64,
    pub traced_cycles: Cycles,
    pub records: u64,
    pub records_with_address: u64,
    /// By [`State`](crate::State).
    pub states: [Cycles; 4],
    /// By what the waits and barriers were held by.
    pub blocked: [Cycles; IdleCause::ALL.len()],
    /// Before the first loop, in loops, between them, and after the last; of waves that entered one.
    pub phases: [Cycles; 4],
    /// By SE, CU and SIMD.
    pub simds: BTreeMap<(u32, u8, u8), SimdUse>,
    pub unmodelled: BTreeSet<String>,
    pub instructions: InstructionTable,
    /// By their heads.
    pub loops: BTreeMap<InstructionKey, LoopTotals>,
    pub barriers: BTreeMap<InstructionKey, BarrierTotals>,
}

impl Merge for Profile {
    fn absorb(&mut self, mut other: Self) {
        macro_rules! add {
            ($($field:ident),*) => { $(self.$field.absorb(other.$field);)* };
        }
        add!(waves, resident_cycles, occupied_cycles, traced_waves, traced_cycles, records, records_with_address);
        add!(states, blocked, phases, simds, instructions, loops, barriers);
        self.dispatches.append(&mut other.dispatches);
        self.unmodelled.append(&mut other.unmodelled);
        self.most_waves_per_simd = self.most_waves_per_simd.max(other.most_waves_per_simd);
    }
}

impl Profile {
    /// The use of all traced SIMDs together.
    pub fn pipes(&self) -> SimdUse {
        let mut all = SimdUse::default();
        self.simds.values().for_each(|&simd| all.absorb(simd));
        all
    }

    /// The mean number of waves on a SIMD while it has any.
    pub fn waves_per_simd(&self) -> f64 {
        self.resident_cycles.0 as f64 / self.occupied_cycles.0.max(1) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let mut values = Distribution::default();
        (1..=100).for_each(|value| values.add(value));
        assert_eq!([0, 50, 95, 100].map(|percent| values.percentile(percent)), [1, 50, 95, 100]);
        values.add(1_000_003);
        assert_eq!((values.percentile(100), values.total), (1_000_000, 1_005_053));
    }
}
