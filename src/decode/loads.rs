//! Which code object an address lies in.

use std::collections::{BTreeMap, HashMap};

use crate::limits;
use crate::model::{Address, CodeLoad};

/// Loads that do not overlap, by base address.
#[derive(Default)]
struct Ranges(BTreeMap<u64, CodeLoad>);

impl Ranges {
    /// Of two loads that overlap, the earlier one stays.
    fn insert(&mut self, load: CodeLoad) -> bool {
        let below_end = self.0.range(..load.base.saturating_add(load.size)).next_back();
        let free = load.size > 0 && below_end.is_none_or(|(base, other)| base.saturating_add(other.size) <= load.base);
        if free {
            self.0.insert(load.base, load);
        }
        free
    }

    fn resolve(&self, gpu: u64) -> Option<Address> {
        let (base, load) = self.0.range(..=gpu).next_back()?;
        (gpu - base < load.size).then(|| Address { object: load.id, offset: gpu - base, gpu })
    }
}

pub(super) struct Loads {
    in_force: Ranges,
    /// By id; without a base if it overlapped another load and so resolves nothing.
    loaded: HashMap<u64, Option<u64>>,
    early: Ranges,
}

impl Loads {
    pub fn new(early_loads: &[CodeLoad]) -> Self {
        let mut early = Ranges::default();
        for &load in early_loads {
            early.insert(load);
        }
        Self { in_force: Ranges::default(), loaded: HashMap::new(), early }
    }

    /// Returns whether the object is newly loaded.
    pub fn load(&mut self, load: CodeLoad) -> bool {
        let new = !self.loaded.contains_key(&load.id) && self.loaded.len() < limits::CODE_LOADS;
        if new {
            self.loaded.insert(load.id, self.in_force.insert(load).then_some(load.base));
        }
        new
    }

    /// Returns whether the object was loaded.
    pub fn unload(&mut self, id: u64) -> bool {
        let removed = self.loaded.remove(&id);
        if let Some(Some(base)) = removed {
            self.in_force.0.remove(&base);
        }
        removed.is_some()
    }

    pub fn resolve(&self, gpu: u64) -> Address {
        self.in_force.resolve(gpu).or_else(|| self.early.resolve(gpu)).unwrap_or(Address::unresolved(gpu))
    }
}
