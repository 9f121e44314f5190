//! A short run of framed tokens. Framing many before acting on any keeps the decoder's mispredicted branches out of
//! the chain from one token's length to the next.

use super::Skimmed;
use crate::token::reader::short_word_at;

/// A token's position and the deltas up to and including its own, both counted from the start of its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Entry(pub(super) u32);

impl Entry {
    pub(super) const DELTA_SHIFT: u32 = Run::POSITIONS.ilog2();
    pub const LARGEST_DELTA: u64 = (u32::MAX >> Self::DELTA_SHIFT) as u64;

    #[inline(always)]
    pub fn position(self) -> usize {
        self.0 as usize % Run::POSITIONS
    }

    #[inline(always)]
    pub fn delta(self) -> u64 {
        (self.0 >> Self::DELTA_SHIFT).into()
    }

    pub fn one_earlier(self) -> Self {
        Self(self.0 - (1 << Self::DELTA_SHIFT))
    }
}

pub(crate) struct Run {
    /// With room for a whole vector to be stored after the last.
    entries: [Entry; Self::POSITIONS + 8],
    /// The first bits of each entry's token.
    words: [u32; Self::POSITIONS],
    count: usize,
    /// The position and the time from which the entries count.
    pub start: usize,
    pub clock: u64,
    /// By first nibble: all ones if such a frequent token is wanted.
    pub(super) wanted: [u8; 16],
}

impl Run {
    /// How far a run can reach from its start.
    pub const POSITIONS: usize = 4096;

    pub fn new(wanted: impl Fn(u8) -> bool) -> Box<Self> {
        let wanted = std::array::from_fn(|first| if wanted(first as u8) { u8::MAX } else { 0 });
        Box::new(Self { entries: [Entry(0); _], words: [0; _], count: 0, start: 0, clock: 0, wanted })
    }

    pub fn restart(&mut self, start: usize, clock: u64) {
        (self.count, self.start, self.clock) = (0, start, clock);
    }

    /// Loads the tokens' first bits. After a mispredicted branch, they are then one load away. A position is
    /// `NIBBLES` nibbles.
    #[inline(always)]
    pub fn load_words<const NIBBLES: usize>(&mut self, bytes: &[u8]) {
        let (first, pairs) = (self.start * NIBBLES, self.entries[..self.count].iter().zip(&mut self.words));
        // With a window of a known size, the compiler needs no bounds checks.
        match bytes[first / 2..].first_chunk::<{ Self::POSITIONS + 8 }>() {
            Some(window) => {
                pairs.for_each(|(entry, word)| *word = short_word_at(window, first % 2 + NIBBLES * entry.position()))
            }
            None => pairs.for_each(|(entry, word)| *word = short_word_at(bytes, first + NIBBLES * entry.position())),
        }
    }

    #[inline(always)]
    pub fn tokens(&self) -> impl Iterator<Item = (Entry, u32)> {
        self.entries[..self.count].iter().copied().zip(self.words.iter().copied())
    }

    pub fn tokens_mut(&mut self) -> (&mut [Entry], &mut [u32]) {
        (&mut self.entries[..self.count], &mut self.words[..self.count])
    }

    /// A position just before the run's start wraps, and comes right once the offset within its block is added.
    #[inline(always)]
    pub(super) fn entry(&self, at: Skimmed) -> Entry {
        Entry(((at.delta as u32) << Entry::DELTA_SHIFT).wrapping_add(at.position.wrapping_sub(self.start) as u32))
    }

    #[inline(always)]
    pub(in crate::token) fn push(&mut self, at: Skimmed) {
        self.entries[self.count] = self.entry(at);
        self.count += 1;
    }

    #[inline(always)]
    pub(super) fn push_if_wanted(&mut self, first_nibble: usize, at: Skimmed) {
        self.entries[self.count] = self.entry(at);
        self.count += usize::from(self.wanted[first_nibble] & 1);
    }

    /// Adds the first `count` of `entries`.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(super) fn extend(&mut self, entries: [Entry; 8], count: usize) {
        self.entries[self.count..self.count + 8].copy_from_slice(&entries);
        self.count += count;
    }
}
