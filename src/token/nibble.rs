//! Positions in a stream, which is one little-endian string of bits, and the words that start at them.

use std::ops::{Add, AddAssign};

pub(super) const BITS_PER_NIBBLE: u8 = 4;
pub(super) const LOW_NIBBLE: u8 = 0xF;

/// A position in a stream, in nibbles from its start. From gfx10 on, a token may start in the middle of a byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Nibble(pub usize);

impl Nibble {
    /// The start of the byte at `offset`.
    #[inline(always)]
    pub fn at_byte(offset: usize) -> Self {
        Self(2 * offset)
    }

    /// The offset of the byte that holds this nibble.
    #[inline(always)]
    pub fn byte(self) -> usize {
        self.0 / 2
    }

    /// The bits of that byte which come before this nibble: 0 or 4.
    #[inline(always)]
    pub fn shift(self) -> usize {
        self.0 % 2 * usize::from(BITS_PER_NIBBLE)
    }

    /// The stream's bits from here on, filled up with zeros past its end.
    #[inline(always)]
    pub(super) fn word_in(self, bytes: &[u8]) -> u128 {
        let word = match bytes.get(self.byte()..self.byte() + size_of::<u128>()).and_then(<[u8]>::as_array) {
            Some(&whole) => u128::from_le_bytes(whole),
            None => last_word(bytes, self.byte()),
        };
        word >> self.shift()
    }

    /// At least the stream's next 28 bits. There are none in its last 15 bytes, where a token may be cut short.
    #[inline(always)]
    pub(super) fn head_in(self, bytes: &[u8]) -> Option<u32> {
        let word = bytes.get(self.byte()..self.byte() + size_of::<u128>())?;
        Some(u32::from_le_bytes(*word.first_chunk()?) >> self.shift())
    }
}

/// The bytes from `offset` on, which are too few for a word.
#[cold]
fn last_word(bytes: &[u8], offset: usize) -> u128 {
    let rest = bytes.get(offset..).unwrap_or_default();
    let mut padded = [0; size_of::<u128>()];
    padded[..rest.len()].copy_from_slice(rest);
    u128::from_le_bytes(padded)
}

impl Add<usize> for Nibble {
    type Output = Self;

    #[inline(always)]
    fn add(self, nibbles: usize) -> Self {
        Self(self.0 + nibbles)
    }
}

impl AddAssign<usize> for Nibble {
    #[inline(always)]
    fn add_assign(&mut self, nibbles: usize) {
        self.0 += nibbles;
    }
}

#[cfg(test)]
mod tests {
    use super::Nibble;

    #[test]
    fn words_start_at_any_nibble_and_are_zero_past_the_end() {
        let bytes = [0x21, 0x43, 0x65, 0x87, 0xA9];
        assert_eq!(Nibble(0).word_in(&bytes), 0xA9_8765_4321);
        assert_eq!(Nibble(1).word_in(&bytes), 0xA_9876_5432);
        assert_eq!(Nibble(99).word_in(&bytes), 0);
    }
}
