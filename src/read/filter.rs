//! Which streams, waves and times are kept.

use std::ops::Range;

use regex::Regex;

use crate::model::{Cycles, FilterInForce, Kernel, Place};
use crate::{Error, Result};

/// Which streams, waves and times a sink gets. An empty list keeps everything.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Shader engines.
    pub se: Vec<u32>,
    /// CUs, numbered as in [`Place`].
    pub cu: Vec<u32>,
    /// SIMDs.
    pub simd: Vec<u32>,
    /// Wave slots.
    pub slot: Vec<u32>,
    /// Dispatches, by [`DispatchInfo::number`](crate::DispatchInfo::number).
    pub dispatch: Vec<u64>,
    /// A window of the timeline. Waves are cut to it, and instructions must start in it.
    pub cycles: Option<Range<Cycles>>,
    kernel: Option<Regex>,
}

fn keeps<T: PartialEq>(list: &[T], value: T) -> bool {
    list.is_empty() || list.contains(&value)
}

impl Filter {
    /// Keeps only kernels whose demangled name or symbol matches the regular expression `pattern` anywhere.
    pub fn set_kernel(&mut self, pattern: &str) -> Result<()> {
        self.kernel = Some(Regex::new(pattern).map_err(|error| Error::Option(error.to_string()))?);
        Ok(())
    }

    /// Whether it keeps this shader engine.
    pub fn keeps_se(&self, se: u32) -> bool {
        keeps(&self.se, se)
    }

    /// Whether it keeps a kernel of this name.
    pub fn keeps_name(&self, name: &str) -> bool {
        self.kernel.as_ref().is_none_or(|pattern| pattern.is_match(name))
    }

    /// Those of its parts that leave something out.
    pub fn in_force(&self) -> Vec<FilterInForce> {
        let mut filters = Vec::new();
        let mut add_list = |filter: fn(Vec<u32>) -> FilterInForce, list: &[u32]| {
            if !list.is_empty() {
                filters.push(filter(list.into()));
            }
        };
        add_list(FilterInForce::Se, &self.se);
        add_list(FilterInForce::Cu, &self.cu);
        add_list(FilterInForce::Simd, &self.simd);
        add_list(FilterInForce::Slot, &self.slot);
        if !self.dispatch.is_empty() {
            filters.push(FilterInForce::Dispatch(self.dispatch.clone()));
        }
        filters.extend(self.kernel.as_ref().map(|pattern| FilterInForce::Kernel(pattern.as_str().into())));
        filters.extend(self.cycles.clone().map(FilterInForce::Cycles));
        filters
    }

    pub(super) fn keeps_cu(&self, cu: u8) -> bool {
        keeps(&self.cu, cu.into())
    }

    pub(super) fn keeps_place(&self, place: Place) -> bool {
        self.keeps_cu(place.cu) && keeps(&self.simd, place.simd.into()) && keeps(&self.slot, place.slot.into())
    }

    pub(super) fn keeps_dispatch(&self, number: u64, kernel: Option<&Kernel>) -> bool {
        let matches = |pattern: &Regex| {
            kernel.is_some_and(|kernel| pattern.is_match(&kernel.full_name) || pattern.is_match(&kernel.symbol))
        };
        keeps(&self.dispatch, number) && self.kernel.as_ref().is_none_or(matches)
    }

    pub(super) fn selects_dispatches(&self) -> bool {
        !self.dispatch.is_empty() || self.kernel.is_some()
    }

    pub(super) fn selects_places(&self) -> bool {
        !(self.cu.is_empty() && self.simd.is_empty() && self.slot.is_empty())
    }
}
