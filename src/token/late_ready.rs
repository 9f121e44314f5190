//! On gfx10 and gfx11, WAVE_READY is sent one cycle late.

use super::rdna::WAVE_READY;
use super::scan::{Entry, TokenBuffer};
use crate::model::set_bits;

/// Moves each WAVE_READY to the end of the cycle before.
#[inline(always)]
pub(super) fn advance_ready_tokens(buffer: &mut TokenBuffer) {
    // At the start of the stream the buffer counts from cycle -1, to which nothing may move.
    let counts_from_before_zero = buffer.clock == u64::MAX;
    let earliest_delta = u64::from(counts_from_before_zero);
    let (entries, words) = buffer.entries_and_words_mut();
    for first in (0..words.len()).step_by(u64::BITS as usize) {
        // Searching a vector at a time makes decoding gfx11 3 % quicker.
        let group = words[first..].iter().zip(0..u64::BITS);
        let ready: u64 = group.fold(0, |bits, (&word, bit)| bits | (u64::from(WAVE_READY.is_prefix_of(word)) << bit));
        for index in set_bits(ready).map(|bit| first + bit) {
            if entries[index].delta() > earliest_delta {
                move_to_cycle_before(entries, words, index);
            }
        }
    }
}

#[inline(always)]
fn move_to_cycle_before(entries: &mut [Entry], words: &mut [u32], mut index: usize) {
    let (entry, word) = (entries[index], words[index]);
    while index > 0 && entries[index - 1].delta() >= entry.delta() {
        entries[index] = entries[index - 1];
        words[index] = words[index - 1];
        index -= 1;
    }
    entries[index] = entry.one_cycle_earlier();
    words[index] = word;
}
