//! Finds the instructions that one stream's waves reach, and keeps the stream's [`Listing`] of them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::catalog::{Catalog, FunctionKey};
use super::listing::{FunctionSlot, Listing};
use crate::limits;
use crate::model::{Address, SiteIndex, Warning};

/// A place in the code at which a walk can stand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub function: FunctionSlot,
    /// The position in that function's steps.
    pub position: u32,
}

pub(crate) struct StreamCode {
    catalog: Arc<Catalog>,
    /// Batches that are under way on other threads keep the listing as it was, so a new function may copy it.
    listing: Arc<Listing>,
    slots: FxHashMap<FunctionKey, FunctionSlot>,
    /// Every wave starts with a lookup, and this spares it the locks of the catalog.
    cursors: FxHashMap<Address, Option<Cursor>>,
    first_free_index: SiteIndex,
}

impl StreamCode {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self {
            first_free_index: catalog.first_free_index(),
            catalog,
            listing: Arc::default(),
            slots: FxHashMap::default(),
            cursors: FxHashMap::default(),
        }
    }

    pub fn listing(&self) -> &Arc<Listing> {
        &self.listing
    }

    /// The place at `address`. Its function is listed if it is new.
    pub(super) fn cursor_at(&mut self, address: Address) -> Option<Cursor> {
        if let Some(&known) = self.cursors.get(&address) {
            return known;
        }
        let cursor = self.list(address);
        if self.cursors.len() < limits::LISTED_INSTRUCTIONS {
            self.cursors.insert(address, cursor);
        }
        cursor
    }

    fn list(&mut self, address: Address) -> Option<Cursor> {
        let limit = limits::LISTED_INSTRUCTIONS;
        if self.first_free_index.position() >= limit && !self.catalog.has_numbered(address) {
            self.catalog.program.warn(Warning::TooManyInstructions { limit });
            return None;
        }
        let found = self.catalog.find(address)?;
        if let Some(&function) = self.slots.get(&found.key) {
            return Some(Cursor { function, position: found.position });
        }
        let first = match self.catalog.first_index(&found.key) {
            Some(first) => first,
            None => self.take_indices(found.placed.function.ops.len()),
        };
        let function = Arc::make_mut(&mut self.listing).add(found.placed, first);
        self.slots.insert(found.key, function);
        Some(Cursor { function, position: found.position })
    }

    fn take_indices(&mut self, count: usize) -> SiteIndex {
        let first = self.first_free_index;
        self.first_free_index = first.after(count as u32);
        first
    }
}
