//! The parts into which a stream's traced waves can be split.

use super::chip::Generation;
use super::wave::Place;

/// Some of a stream's traced waves, which one thread can work on while others have the rest.
///
/// A wave's place decides its shard, so the waves that follow each other in a slot share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveShard {
    number: u8,
    is_by_simd: bool,
}

impl WaveShard {
    /// A gfx9 CU has this many SIMDs.
    pub(crate) const COUNT: u8 = 4;

    /// The shards of a stream. gfx9 is split by SIMD. The later generations trace only one, and are split by slot.
    pub fn all(generation: Generation) -> impl Iterator<Item = Self> {
        (0..Self::COUNT).map(move |number| Self { number, is_by_simd: generation == Generation::Gfx9 })
    }

    /// Whether the waves in this place belong to it.
    #[inline]
    pub fn holds(self, place: Place) -> bool {
        let position = if self.is_by_simd { place.simd } else { place.slot };
        position % Self::COUNT == self.number
    }

    /// Its position among [`Self::all`].
    pub(crate) fn number(self) -> usize {
        self.number.into()
    }

    /// Whether it holds all waves of a SIMD, and so that SIMD's pipes.
    pub fn is_by_simd(self) -> bool {
        self.is_by_simd
    }

    /// Whether all waves of this SIMD belong to it.
    #[inline]
    pub fn holds_simd(self, simd: u8) -> bool {
        self.is_by_simd && simd % Self::COUNT == self.number
    }
}
