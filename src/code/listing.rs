//! One stream's view of the code: the functions that its waves have entered.

use std::sync::Arc;

use super::placed::PlacedFunction;
use super::site::{FunctionSites, ListedFunction, Site};
use crate::model::{ElfAddress, Instruction, SiteIndex};

/// The position of a function in a [`Listing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FunctionSlot(u32);

impl FunctionSlot {
    /// This stands for a function that the stream's waves have not entered.
    const NONE: Self = Self(u32::MAX);
}

/// The instructions behind a stream's records.
///
/// The default has none, like that of a capture without code. [`ListingBuilder`](crate::ListingBuilder) makes one from
/// text.
#[derive(Clone, Default)]
pub struct Listing {
    functions: Vec<ListedFunction>,
    /// The function of each site index.
    slots: Vec<FunctionSlot>,
}

impl Listing {
    /// The instruction that left this record, if it is known.
    #[inline]
    pub fn site(&self, record: &Instruction) -> Option<Site<'_>> {
        self.site_at(record.site as usize)
    }

    /// The instruction with this [`Site::index`].
    #[inline]
    pub fn site_at(&self, index: usize) -> Option<Site<'_>> {
        let listed = self.functions.get(self.slots.get(index)?.0 as usize)?;
        Some(listed.site(index - listed.first.position()))
    }

    /// Each of `records` with its instruction. This is quicker than asking for each, as most share their function.
    #[inline(always)]
    pub(crate) fn with_sites<'a>(
        &'a self,
        records: &'a [Instruction],
    ) -> impl Iterator<Item = (&'a Instruction, Option<Site<'a>>)> {
        let mut latest: Option<FunctionSites> = None;
        records.iter().map(move |record| {
            let site = latest.and_then(|function| function.site_at(record.site as usize)).or_else(|| {
                let site = self.site(record)?;
                latest = Some(site.siblings());
                Some(site)
            });
            (record, site)
        })
    }

    /// The instruction at an ELF address of the code object with this [`Site::code_object`].
    pub fn site_at_address(&self, code_object: usize, elf_address: u64) -> Option<Site<'_>> {
        let mut in_object = self.functions.iter().filter(|listed| listed.placed.file == code_object);
        in_object.find_map(|listed| Some(listed.site(listed.function.position_of(ElfAddress(elf_address))? as usize)))
    }

    /// Every instruction of the functions that waves have entered so far, in the order of their indices.
    pub fn sites(&self) -> impl Iterator<Item = Site<'_>> {
        (0..self.slots.len()).filter_map(|index| self.site_at(index))
    }

    #[inline]
    pub(super) fn function(&self, slot: FunctionSlot) -> &ListedFunction {
        &self.functions[slot.0 as usize]
    }

    /// Adds a function whose instructions have the indices from `first` on.
    pub(super) fn add(&mut self, placed: Arc<PlacedFunction>, first: SiteIndex) -> FunctionSlot {
        let slot = FunctionSlot(self.functions.len() as u32);
        let indices = first.position()..first.position() + placed.function.ops.len();
        if self.slots.len() < indices.end {
            self.slots.resize(indices.end, FunctionSlot::NONE);
        }
        self.slots[indices].fill(slot);
        self.functions.push(ListedFunction { function: placed.function.clone(), placed, first });
        slot
    }
}
