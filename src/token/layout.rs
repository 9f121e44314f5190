//! How a token is declared: a prefix, a length and named bit ranges.

use super::names::{Field, Kind};
use super::nibble::BITS_PER_NIBBLE;

/// A range of a token's bits. The empty range reads as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bits {
    pub low: u8,
    pub width: u8,
}

impl Bits {
    const EMPTY: Self = Self { low: 0, width: 0 };

    /// The largest value that fits.
    pub const fn mask(self) -> u64 {
        (1 << self.width) - 1
    }

    /// The range's bits, where they lie in a token.
    pub const fn in_place(self) -> u128 {
        (self.mask() as u128) << self.low
    }

    #[inline(always)]
    pub const fn of(self, word: u128) -> u64 {
        (word >> self.low) as u64 & self.mask()
    }

    /// The quicker form of a range that lies within a token's first 32 bits.
    pub const fn short(self) -> ShortBits {
        ShortBits { low: self.low as u32, mask: self.mask() as u32 }
    }
}

/// [`Bits`] with the mask worked out, for the frequent tokens.
#[derive(Clone, Copy, Default)]
pub(crate) struct ShortBits {
    low: u32,
    mask: u32,
}

impl ShortBits {
    #[inline(always)]
    pub const fn of(self, word: u32) -> u32 {
        (word >> self.low) & self.mask
    }

    pub const fn is_present(self) -> bool {
        self.mask != 0
    }
}

impl Field {
    /// Whether some token has it beyond its first 64 bits.
    const fn is_far(self) -> bool {
        matches!(self, Self::Pc | Self::Error)
    }
}

/// The declaration of a token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub kind: Kind,
    /// The value of the token's lowest bits, by which it is recognised.
    pub prefix: u8,
    pub prefix_bits: u8,
    /// The token's length in bits.
    pub length: u8,
    /// What the token adds to the clock beyond its [`Field::Delta`].
    pub bias: u8,
    fields: [Bits; Field::ALL.len()],
    /// The [`Bits::mask`] of each field.
    masks: [u64; Field::ALL.len()],
}

impl Layout {
    /// `prefix` is binary, high bit first.
    pub const fn new(kind: Kind, prefix: &str, length: u8) -> Self {
        let Ok(value) = u8::from_str_radix(prefix, 2) else { panic!("a prefix is up to 8 binary digits") };
        let prefix_bits = prefix.len() as u8;
        Self { kind, prefix: value, prefix_bits, length, bias: 0, fields: [Bits::EMPTY; _], masks: [0; _] }
    }

    /// Adds a field that runs from bit `high` down to bit `low`, both included.
    pub const fn with(mut self, field: Field, high: u8, low: u8) -> Self {
        assert!(self.prefix_bits <= low && low <= high && high < self.length, "a field lies within its token");
        assert!(high < 64 || field.is_far(), "only a far field goes past a token's first 64 bits");
        self.fields[field as usize] = Bits { low, width: high - low + 1 };
        self.masks[field as usize] = self.bits(field).mask();
        self
    }

    pub const fn biased(mut self, bias: u8) -> Self {
        self.bias = bias;
        self
    }

    #[inline(always)]
    pub const fn bits(&self, field: Field) -> Bits {
        self.fields[field as usize]
    }

    /// The value of a field in the token that starts with `word`, or 0 if it has no such field.
    #[inline(always)]
    pub const fn get(&self, field: Field, word: u128) -> u64 {
        let low = self.bits(field).low;
        // Shifting only the first 64 bits makes an RDNA stream's survey 7 % quicker.
        let shifted = if field.is_far() { (word >> low) as u64 } else { word as u64 >> low };
        shifted & self.masks[field as usize]
    }

    #[inline(always)]
    pub const fn has(&self, field: Field) -> bool {
        self.bits(field).width > 0
    }

    /// The token's length in nibbles.
    #[inline(always)]
    pub const fn nibbles(&self) -> u8 {
        self.length / BITS_PER_NIBBLE
    }

    /// The bits of a word that hold its prefix.
    #[inline(always)]
    pub const fn prefix_mask(&self) -> u32 {
        (1 << self.prefix_bits) - 1
    }

    /// Whether `word` starts with its prefix.
    #[inline(always)]
    pub fn is_prefix_of(&self, word: u32) -> bool {
        word & self.prefix_mask() == u32::from(self.prefix)
    }

    /// The token's fields, lowest first.
    pub fn fields(&self) -> Vec<Field> {
        let mut present: Vec<_> = Field::ALL.iter().copied().filter(|&field| self.has(field)).collect();
        present.sort_by_key(|&field| self.bits(field).low);
        present
    }
}

/// Declares a token: `layout!(Kind "prefix" length, Field high:low, Flag bit, …)`.
macro_rules! layout {
    (@low $bit:literal) => { $bit };
    (@low $high:literal : $low:literal) => { $low };
    ($kind:ident $prefix:literal $length:literal $(, $field:ident $high:literal $(: $low:literal)?)*) => {
        Layout::new(Kind::$kind, $prefix, $length)
            $(.with(Field::$field, $high, layout!(@low $high $(: $low)?)))*
    };
}
pub(super) use layout;

/// Stands for a prefix that no token has. Decoding goes on 8 bits later.
pub(super) static UNKNOWN: Layout = layout!(Unknown "0" 8);
/// Stands for a time stamp that cannot be right.
pub(super) static BAD_STAMP: Layout = layout!(BadStamp "0" 8);
