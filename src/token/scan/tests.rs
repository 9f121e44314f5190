//! What a scan notes, held against the stream itself and against the plain scan.

use super::{MARGIN, Method, ScanPoint, TokenBuffer, scan_gfx9, scan_rdna};
use crate::model::Generation;
use crate::token::nibble::Nibble;
use crate::token::set::TokenSet;
use crate::token::timed::FIRST_28_BITS;
use crate::token::tokens::Tokens;

const START: ScanPoint = ScanPoint { position: 0, delta: 0 };

/// Random bytes, but for the first nibble of each token, which is one of `first_nibbles`.
fn frequent_tokens(set: &TokenSet, first_nibbles: &[u8]) -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    let mut random = std::iter::successors(Some(1), next).map(|state| (state >> 60) as u8);
    let mut nibbles = Vec::new();
    while nibbles.len() < TokenBuffer::POSITIONS {
        let first = first_nibbles[usize::from(random.next().unwrap()) % first_nibbles.len()];
        nibbles.push(first);
        nibbles.extend(random.by_ref().take(usize::from(set.first_byte(first).nibbles) - 1));
    }
    nibbles.chunks_exact(2).map(|pair| pair[0] | (pair[1] << 4)).collect()
}

#[test]
fn each_method_notes_the_first_bits_of_each_token() {
    // The second mixture of each generation has the shortest tokens, and so fills the most vectors.
    let mixtures: [(_, &[u8]); 4] = [
        (Generation::Gfx9, &[0xA, 0xD, 0xD, 0xB]),
        (Generation::Gfx9, &[0xA]),
        (Generation::Gfx12, &[0x0, 0x2, 0x3, 0x4, 0xD, 0xE]),
        (Generation::Gfx12, &[0x0, 0xE, 0xE, 0xF]),
    ];
    for (generation, first_nibbles) in mixtures {
        let set = TokenSet::of(generation, false);
        let bytes = frequent_tokens(set, first_nibbles);
        let is_gfx9 = generation == Generation::Gfx9;
        for method in Method::ALL {
            let mut buffer = TokenBuffer::new(|first_nibble| first_nibble != 0);
            if is_gfx9 {
                scan_gfx9(method, &set.scan_tables, &bytes, START, Some(&mut buffer));
            } else {
                scan_rdna(method, &set.scan_tables, &bytes, usize::MAX, START, Some(&mut buffer));
            }
            assert!(buffer.entries().len() > 400);
            for (entry, word) in buffer.entries().iter().zip(buffer.words()) {
                let start = if is_gfx9 { Nibble::at_byte(entry.position()) } else { Nibble(entry.position()) };
                let expected = start.word_in(&bytes) as u32;
                assert_eq!(word & FIRST_28_BITS, expected & FIRST_28_BITS, "{start:?} on {generation} by {method:?}");
            }
        }
    }
}

#[test]
fn each_method_stops_at_the_same_token_before_any_limit() {
    // The deltas of the second mixture add up to more than a byte holds in most blocks.
    let mixtures: [(_, &[u8]); 3] = [
        (Generation::Gfx12, &[0x0, 0x2, 0x3, 0x4, 0x8, 0xD, 0xE]),
        (Generation::Gfx12, &[0x8, 0x8, 0x8, 0x8, 0x8, 0x3]),
        (Generation::Mi400, &[0x0, 0x2, 0x3, 0x4, 0xE]),
    ];
    for (generation, first_nibbles) in mixtures {
        let set = TokenSet::of(generation, false);
        let bytes = &frequent_tokens(set, first_nibbles)[..300];
        // Some of these starts lie in the middle of a byte, and some beyond the limit.
        for start in Tokens::of_stream(generation, bytes).take(12) {
            let start = ScanPoint { position: start.position.0, delta: 0 };
            for limit in 0..=bytes.len() + 1 {
                let [fastest, avx2, portable] = Method::ALL.map(|method| {
                    let mut buffer = TokenBuffer::new(|first_nibble| first_nibble != 0x8);
                    let end = scan_rdna(method, &set.scan_tables, bytes, limit, start, Some(&mut buffer));
                    assert_eq!(scan_rdna(method, &set.scan_tables, bytes, limit, start, None), end);
                    (end, buffer.entries().to_vec())
                });
                assert!(fastest == portable && avx2 == portable, "{first_nibbles:?} from {start:?} to byte {limit}");
                assert!(Nibble(portable.0.position).byte() + MARGIN > limit.min(bytes.len()));
            }
        }
    }
}
