//! What a token's first byte tells, which is all that framing needs for most tokens.

use super::layout::Layout;
use super::names::{Field, Kind};
use super::rdna;

/// How many values a first byte can have.
pub(super) const FIRST_BYTES: usize = 256;

/// What a token's first byte tells.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct FirstByte {
    pub kind: Kind,
    /// The token's length.
    pub nibbles: u8,
    /// The token's delta, as far as this byte holds it.
    pub delta: u8,
    /// The bits of the delta that lie beyond this byte, and the number of its lowest bit.
    rest_of_delta: u32,
    delta_shift: u8,
    /// The token only passes time if none of these bits is set.
    bits_beyond_time: u32,
    /// Whether the reader has more to do for the token than to add its length and its delta.
    pub concerns_reader: bool,
}

impl FirstByte {
    pub fn new(layout: &Layout, byte: u8) -> Self {
        use Kind::{Misc, Nop, Stamp, Time, TimeMedium, WaveEnd, WaveStart, WaveStartExt};
        let bits_of = |field| layout.bits(field).in_place() as u32;
        let other_fields = || layout.fields().into_iter().filter(|&field| field != Field::Delta).map(bits_of).sum();
        Self {
            kind: layout.kind,
            nibbles: layout.nibbles(),
            delta: rdna::delta(layout, byte.into()) as u8,
            rest_of_delta: bits_of(Field::Delta) & !u32::from(u8::MAX),
            delta_shift: layout.bits(Field::Delta).low,
            // Every other kind has a bit set in its prefix.
            bits_beyond_time: if matches!(layout.kind, Nop | Time | TimeMedium | Misc) {
                other_fields()
            } else {
                u32::MAX
            },
            concerns_reader: matches!(layout.kind, Stamp | WaveStart | WaveStartExt | WaveEnd),
        }
    }

    pub fn has_whole_delta(&self) -> bool {
        self.rest_of_delta == 0
    }

    /// The cycles that the token which starts with `word` adds to the clock, unless it is a STAMP.
    #[inline(always)]
    pub fn whole_delta(&self, word: u32) -> u64 {
        (u32::from(self.delta) + ((word & self.rest_of_delta) >> self.delta_shift)).into()
    }

    /// Whether that token does nothing else. Most MISC tokens are such, and they are two fifths of the rare ones.
    #[inline(always)]
    pub fn only_passes_time(&self, word: u32) -> bool {
        word & self.bits_beyond_time == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Generation;
    use crate::token::TokenSet;

    #[test]
    fn it_agrees_with_the_whole_layout() {
        for generation in Generation::ALL.into_iter().filter(|&generation| generation != Generation::Gfx9) {
            let set = TokenSet::of(generation, false);
            let later_bits = (u8::BITS..u32::BITS).map(|bit| 1 << bit).chain([0, !0xFF]);
            for word in later_bits.flat_map(|later| (0..=0xFF).map(move |first: u32| later | first)) {
                let (first_byte, layout) = (set.first_byte(word as u8), set.starting_with(word as u8));
                assert_eq!(first_byte.whole_delta(word), rdna::delta(layout, word.into()), "{word:#x} on {generation}");

                let says_more = |&field: &Field| field != Field::Delta && layout.get(field, word.into()) != 0;
                let is_idle = matches!(layout.kind, Kind::Nop | Kind::Time | Kind::TimeMedium | Kind::Misc)
                    && !layout.fields().iter().any(says_more);
                assert_eq!(first_byte.only_passes_time(word), is_idle, "{word:#x} on {generation}");
            }
        }
    }
}
