//! A token with its time, as the readers of both families hand it out.

use std::fmt;

use super::layout::Layout;
use super::names::{Field, Kind};
use super::nibble::{BITS_PER_NIBBLE, Nibble};
use crate::model::{Cycles, Place};

/// A token with its time.
///
/// It prints as a row of `dump --tokens`, with tabs between the offset (which ends in `.5` if the token starts in the
/// middle of a byte), the time, the kind and each field.
#[derive(Clone, Copy)]
pub struct Token {
    pub(super) layout: &'static Layout,
    /// The stream's bits from the token's first one on.
    pub(super) word: u128,
    /// The stream's clock once the token's own delta is added. It never runs backwards.
    pub time: Cycles,
    pub(super) position: Nibble,
}

impl Token {
    /// Its kind.
    pub fn kind(&self) -> Kind {
        self.layout.kind
    }

    /// The value of a field, or 0 if the token has no such field.
    #[inline]
    pub fn get(&self, field: Field) -> u64 {
        self.layout.get(field, self.word)
    }

    /// Whether this kind of token has the field in the stream's generation.
    pub fn has(&self, field: Field) -> bool {
        self.layout.has(field)
    }

    /// Its fields with their values, in the order of their bits.
    pub fn fields(&self) -> impl Iterator<Item = (Field, u64)> + use<> {
        let token = *self;
        self.layout.fields().into_iter().map(move |field| (field, token.get(field)))
    }

    /// The offset of the byte in which it starts.
    pub fn offset(&self) -> u64 {
        self.position.byte() as u64
    }

    /// The offset of its first bit. From gfx10 on, a token may start in the middle of a byte.
    pub fn bit_offset(&self) -> u64 {
        self.position.0 as u64 * u64::from(BITS_PER_NIBBLE)
    }

    #[inline(always)]
    pub(crate) fn flag(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// The same token, if it starts with the prefix of `layout`. A constant layout makes its fields quicker to read.
    #[inline(always)]
    pub(crate) fn with_layout(&self, layout: &'static Layout) -> Option<Self> {
        layout.is_prefix_of(self.word as u32).then_some(Self { layout, ..*self })
    }

    pub(crate) fn head(&self) -> TokenHead {
        TokenHead { time: self.time, position: self.position, word: self.word as u32 }
    }

    pub(crate) fn place(&self) -> Place {
        Place::new(self.get(Field::Array), self.get(Field::Cu), self.get(Field::Simd), self.get(Field::Slot))
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let half_byte = if self.position.shift() == 0 { "" } else { ".5" };
        write!(f, "{}{half_byte}\t{}\t{}", self.offset(), self.time, self.kind().name().to_ascii_uppercase())?;
        for (field, value) in self.fields() {
            match field {
                Field::Address | Field::Value | Field::Pc | Field::Slots | Field::Codes | Field::Counters => {
                    write!(f, "\t{}={value:#x}", field.name())?;
                }
                _ => write!(f, "\t{}={value}", field.name())?,
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token")
            .field("kind", &self.kind())
            .field("time", &self.time)
            .field("bit_offset", &self.bit_offset())
            .field("fields", &Vec::from_iter(self.fields()))
            .finish()
    }
}

/// A token's time and first bits. The frequent tokens are short, so this is all that their decoding needs.
#[derive(Clone, Copy)]
pub(crate) struct TokenHead {
    pub time: Cycles,
    pub position: Nibble,
    /// At least the token's first 28 bits.
    pub word: u32,
}

impl TokenHead {
    /// Reads the rest of the token from its stream.
    #[inline(always)]
    pub(super) fn whole_token(&self, layout: &'static Layout, bytes: &[u8]) -> Token {
        Token { layout, word: self.position.word_in(bytes), time: self.time, position: self.position }
    }
}

/// The part of a head's word that is always there.
pub(super) const FIRST_28_BITS: u32 = (1 << 28) - 1;
