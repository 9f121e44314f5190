//! A few thousand framed tokens. Framing many before acting on any keeps the decoder's mispredicted branches out of
//! the chain from one token's length to the next.

#[cfg(target_arch = "x86_64")]
use super::avx2::WalksAhead;
use super::tables::NibbleTable;
use crate::token::nibble::LOW_NIBBLE;

/// The most entries that a scan stores for one block.
const BLOCK_ENTRIES: usize = 64;

/// A point that a scan has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::token) struct ScanPoint {
    /// The position in the stream: in bytes on gfx9, and in nibbles from gfx10 on.
    pub position: usize,
    /// The sum of the deltas on the way.
    pub delta: u64,
}

/// A token's position in the low bits, and above them the deltas up to and including its own. Both count from the
/// start of its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::token) struct Entry(pub(super) u32);

impl Entry {
    pub(super) const DELTA_SHIFT: u32 = TokenBuffer::POSITIONS.ilog2();
    pub const LARGEST_DELTA: u64 = (u32::MAX >> Self::DELTA_SHIFT) as u64;

    #[inline(always)]
    fn new(at: ScanPoint, start: usize) -> Self {
        Self(((at.delta as u32) << Self::DELTA_SHIFT).wrapping_add(at.position.wrapping_sub(start) as u32))
    }

    #[inline(always)]
    pub fn position(self) -> usize {
        self.0 as usize % TokenBuffer::POSITIONS
    }

    #[inline(always)]
    pub fn delta(self) -> u64 {
        (self.0 >> Self::DELTA_SHIFT).into()
    }

    pub fn one_cycle_earlier(self) -> Self {
        Self(self.0 - (1 << Self::DELTA_SHIFT))
    }
}

/// The tokens of a short stretch of a stream, as a reader has framed them.
pub(crate) struct TokenBuffer {
    /// There is room for a whole block to be stored after the last entry.
    entries: [Entry; Self::POSITIONS + BLOCK_ENTRIES],
    words: [u32; Self::POSITIONS + BLOCK_ENTRIES],
    count: usize,
    /// The position from which the entries count, in the units of a [`ScanPoint`].
    pub(in crate::token) start: usize,
    /// The time from which the entries count.
    pub(in crate::token) clock: u64,
    /// By first nibble: all ones if such a frequent token is wanted.
    pub(super) wanted: NibbleTable,
    /// What one scan into this buffer leaves for the next.
    #[cfg(target_arch = "x86_64")]
    pub(super) ahead: WalksAhead,
}

impl TokenBuffer {
    /// How far a buffer can reach from its start.
    pub(in crate::token) const POSITIONS: usize = 4096;

    /// `is_wanted` says by their first nibble which frequent tokens to keep.
    pub(in crate::token) fn new(is_wanted: impl Fn(u8) -> bool) -> Box<Self> {
        let wanted = std::array::from_fn(|first_nibble| if is_wanted(first_nibble as u8) { u8::MAX } else { 0 });
        Box::new(Self {
            entries: [Entry(0); _],
            words: [0; _],
            count: 0,
            start: 0,
            clock: 0,
            wanted,
            #[cfg(target_arch = "x86_64")]
            ahead: WalksAhead::new(),
        })
    }

    pub(in crate::token) fn restart(&mut self, start: usize, clock: u64) {
        self.count = 0;
        self.start = start;
        self.clock = clock;
        #[cfg(target_arch = "x86_64")]
        self.ahead.restart(start);
    }

    /// Lends the list to a loop that adds many vectors, together with the walks that it may follow.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(super) fn appender(&mut self) -> (Appender<'_>, &WalksAhead) {
        let Self { entries, words, count, start, ahead, .. } = self;
        (Appender { entries, words, count: *count, start: *start, buffer_count: count }, ahead)
    }

    pub(in crate::token) fn entries(&self) -> &[Entry] {
        &self.entries[..self.count]
    }

    /// At least the first 28 bits of each entry's token.
    pub(in crate::token) fn words(&self) -> &[u32] {
        &self.words[..self.count]
    }

    pub(in crate::token) fn entries_and_words_mut(&mut self) -> (&mut [Entry], &mut [u32]) {
        (&mut self.entries[..self.count], &mut self.words[..self.count])
    }

    /// A vector scan asks for the entry of a block's first position, which may lie just before the buffer's start.
    /// That wraps, and comes right once a token's place within the block is added.
    #[inline(always)]
    pub(super) fn entry(&self, at: ScanPoint) -> Entry {
        Entry::new(at, self.start)
    }

    #[inline(always)]
    pub(in crate::token) fn push(&mut self, at: ScanPoint, word: u32) {
        let count = self.count;
        self.entries[count] = self.entry(at);
        self.words[count] = word;
        self.count = count + 1;
    }

    /// Stores the entry in any case, and counts it only if it is wanted, which takes no branch.
    #[inline(always)]
    pub(super) fn push_if_wanted(&mut self, at: ScanPoint, word: u32) {
        self.entries[self.count] = self.entry(at);
        self.words[self.count] = word;
        self.count += usize::from(self.wanted[usize::from(word as u8 & LOW_NIBBLE)] & 1);
    }

    /// Adds `count` entries, and gives room for them and their words in `VECTORS` vectors of `LANES`.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(super) fn extend<const LANES: usize, const VECTORS: usize>(
        &mut self,
        count: usize,
    ) -> (&mut [[Entry; LANES]], &mut [[u32; LANES]]) {
        let room = self.count..self.count + LANES * VECTORS;
        self.count += count;
        (self.entries[room.clone()].as_chunks_mut().0, self.words[room].as_chunks_mut().0)
    }
}

/// Adds entries to a [`TokenBuffer`], and keeps their count in a register until it is dropped.
#[cfg(target_arch = "x86_64")]
pub(super) struct Appender<'a> {
    entries: &'a mut [Entry; TokenBuffer::POSITIONS + BLOCK_ENTRIES],
    words: &'a mut [u32; TokenBuffer::POSITIONS + BLOCK_ENTRIES],
    count: usize,
    start: usize,
    buffer_count: &'a mut usize,
}

#[cfg(target_arch = "x86_64")]
impl Appender<'_> {
    #[inline(always)]
    pub fn entry(&self, at: ScanPoint) -> Entry {
        Entry::new(at, self.start)
    }

    /// Adds the first `count` of these.
    #[inline(always)]
    pub fn add(&mut self, entries: [Entry; 8], words: [u32; 8], count: usize) {
        // The remainder changes nothing, but spares a bounds check.
        let first = self.count % TokenBuffer::POSITIONS;
        self.entries[first..][..entries.len()].copy_from_slice(&entries);
        self.words[first..][..words.len()].copy_from_slice(&words);
        self.count += count;
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for Appender<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.buffer_count = self.count;
    }
}
