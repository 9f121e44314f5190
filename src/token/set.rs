//! The tokens of one generation, arranged for look-up.

use std::sync::OnceLock;

use super::first_byte::{FIRST_BYTES, FirstByte};
use super::layout::{Layout, UNKNOWN};
use super::names::{Field, Kind};
use super::nibble::Nibble;
use super::scan::ScanTables;
use super::timed::{Token, TokenHead};
use super::{gfx9, rdna};
use crate::model::Generation;

/// The tokens of one generation.
pub(crate) struct TokenSet {
    pub generation: Generation,
    layouts: [&'static Layout; FIRST_BYTES],
    first_bytes: [FirstByte; FIRST_BYTES],
    pub(super) scan_tables: ScanTables,
}

impl TokenSet {
    /// `slots20` selects RDNA 1's longer slot masks. It counts only on gfx10.
    pub fn of(generation: Generation, slots20: bool) -> &'static Self {
        static BY_GENERATION: [OnceLock<TokenSet>; Generation::ALL.len()] = [const { OnceLock::new() }; _];
        static RDNA1: OnceLock<TokenSet> = OnceLock::new();
        let is_rdna1 = slots20 && generation == Generation::Gfx10;
        let set = if is_rdna1 { &RDNA1 } else { &BY_GENERATION[generation as usize] };
        set.get_or_init(|| match generation {
            Generation::Gfx9 => Self::new(generation, &Vec::from_iter(&gfx9::LAYOUTS)),
            _ => Self::new(generation, &rdna::layouts(generation, is_rdna1)),
        })
    }

    /// The set of a stream from gfx10 on, as its header selects it.
    pub fn of_rdna_stream(generation: Generation, bytes: &[u8]) -> &'static Self {
        let header = Self::of(generation, false).layout(Kind::Header);
        Self::of(generation, header.is_some_and(|header| header.bits(Field::Slots20).of(Nibble(0).word_in(bytes)) != 0))
    }

    fn new(generation: Generation, declared: &[&'static Layout]) -> Self {
        // Where one prefix extends another, the longer one wins.
        let layouts: [_; FIRST_BYTES] = std::array::from_fn(|byte| {
            let matching = declared.iter().copied().filter(|layout| layout.is_prefix_of(byte as u32));
            matching.max_by_key(|layout| layout.prefix_bits).unwrap_or(&UNKNOWN)
        });
        let first_bytes = std::array::from_fn(|byte| FirstByte::new(layouts[byte], byte as u8));
        let scan_tables = match generation {
            Generation::Gfx9 => ScanTables::for_gfx9(&first_bytes),
            _ => ScanTables::for_rdna(&first_bytes),
        };
        Self { generation, layouts, first_bytes, scan_tables }
    }

    #[inline(always)]
    pub(super) fn starting_with(&self, first_byte: u8) -> &'static Layout {
        self.layouts[usize::from(first_byte)]
    }

    #[inline(always)]
    pub(super) fn first_byte(&self, byte: u8) -> &FirstByte {
        &self.first_bytes[usize::from(byte)]
    }

    /// The kind of the token that starts with `word`.
    #[inline(always)]
    pub fn kind(&self, word: u32) -> Kind {
        self.first_byte(word as u8).kind
    }

    /// Reads the rest of a token from its stream.
    #[inline(always)]
    pub fn whole_token(&self, bytes: &[u8], head: &TokenHead) -> Token {
        head.whole_token(self.starting_with(head.word as u8), bytes)
    }

    pub fn layout(&self, kind: Kind) -> Option<&'static Layout> {
        self.layouts.iter().copied().find(|layout| layout.kind == kind)
    }
}
