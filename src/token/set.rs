//! The tokens of one generation, arranged for look-up.

use std::sync::OnceLock;

use super::layout::{Layout, UNKNOWN};
use super::{Field, Kind, gfx9, rdna};
use crate::model::Generation;

/// What a token's first byte tells.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub kind: Kind,
    pub nibbles: u8,
    /// The whole delta, unless the token is `irregular`.
    pub delta: u8,
    /// Whether its effect on the clock or on framing takes more than this byte to know.
    pub irregular: bool,
}

/// The tokens of one generation.
pub(crate) struct TokenSet {
    pub generation: Generation,
    by_first_byte: [&'static Layout; 256],
    pub outlines: [Outline; 256],
    pub skim: super::scan::Tables,
}

impl TokenSet {
    /// `slots20` selects RDNA 1's longer slot masks.
    pub fn of(generation: Generation, slots20: bool) -> &'static Self {
        static SETS: [OnceLock<TokenSet>; Generation::ALL.len() + 1] = [const { OnceLock::new() }; _];
        let slots20 = slots20 && generation == Generation::Gfx10;
        SETS[if slots20 { Generation::ALL.len() } else { generation as usize }].get_or_init(|| match generation {
            Generation::Gfx9 => Self::new(generation, gfx9::LAYOUTS.iter().collect()),
            _ => Self::new(generation, rdna::layouts(generation, slots20)),
        })
    }

    fn new(generation: Generation, layouts: Vec<&'static Layout>) -> Self {
        let by_first_byte: [_; 256] = std::array::from_fn(|byte| {
            let matching = layouts.iter().copied().filter(|layout| layout.matches(byte as u8));
            matching.max_by_key(|layout| layout.prefix_bits).unwrap_or(&UNKNOWN)
        });
        let outlines = std::array::from_fn(|byte| {
            let layout = by_first_byte[byte];
            let delta = layout.bits(Field::Delta);
            Outline {
                kind: layout.kind,
                nibbles: layout.length / 4,
                delta: rdna::delta(layout, byte as u128) as u8,
                irregular: delta.low + delta.width > 8 || matches!(layout.kind, Kind::Stamp | Kind::WaveStartExt),
            }
        });
        Self { generation, by_first_byte, outlines, skim: super::scan::Tables::new(generation, &outlines) }
    }

    #[inline(always)]
    pub fn starting_with(&self, first_byte: u8) -> &'static Layout {
        self.by_first_byte[usize::from(first_byte)]
    }

    pub fn layout(&self, kind: Kind) -> Option<&'static Layout> {
        self.by_first_byte.iter().copied().find(|layout| layout.kind == kind)
    }
}
