//! The part of decoding that differs between the two token families: gfx9, and gfx10 with all later generations.

use std::panic::{RefUnwindSafe, UnwindSafe};

use super::engine::Engine;
use super::volume::RecordCount;
use crate::token::Frames;

/// Acts on one family's tokens, and keeps its traced waves. `bytes` is always the whole stream.
pub(super) trait Family: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Handles only the rare tokens, and counts the records of the others.
    fn pass_over(&mut self, frames: &Frames, bytes: &[u8], engine: &mut Engine) -> RecordCount;
    /// Handles all tokens.
    fn decode(&mut self, frames: &Frames, bytes: &[u8], engine: &mut Engine);
    /// Hands on the older records of waves that hold many.
    fn release_full_waves(&mut self, engine: &mut Engine);
    /// Hands on the records of waves that have had none since the last call.
    fn release_sleeping_waves(&mut self, engine: &mut Engine);
    /// Closes the traced waves that are still open, and says how many they were.
    fn finish(&mut self, engine: &mut Engine) -> usize;
}
