//! The part of decoding that differs between the two token families: gfx9, and gfx10 with all later generations.

use std::panic::{RefUnwindSafe, UnwindSafe};

use super::engine::Engine;
use crate::model::Cycles;

/// Reads one family's tokens, and keeps its traced waves. Every call must be given the same bytes.
pub(super) trait Family: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Handles only the rare tokens, up to about byte `limit`.
    fn scan(&mut self, bytes: &[u8], engine: &mut Engine, limit: usize);
    /// As [`Self::scan`], but says how many records the other tokens would make. In doubt it counts one too many.
    fn count(&mut self, bytes: &[u8], engine: &mut Engine, limit: usize) -> u64;
    /// Handles all tokens up to about byte `limit`.
    fn decode(&mut self, bytes: &[u8], engine: &mut Engine, limit: usize);
    /// Hands on the records of waves that have had none since the last call.
    fn release_sleeping_waves(&mut self, engine: &mut Engine);
    /// Closes the traced waves that are still open, and says how many they were.
    fn finish(&mut self, engine: &mut Engine) -> usize;
    /// The byte in which the next token starts.
    fn offset(&self) -> usize;
    /// Whether no whole token is left.
    fn at_end(&self, bytes: &[u8]) -> bool;
    /// The time of the latest token.
    fn clock(&self) -> Cycles;
}
