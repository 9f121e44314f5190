//! Picks some of many tokens, or parts them, without a branch.

use std::ops::{Deref, Range};

#[cfg(target_arch = "x86_64")]
use super::avx2::Avx2;
#[cfg(target_arch = "x86_64")]
use super::avx512::Avx512;
use super::method::Method;
use crate::token::short_token::ShortToken;

/// Tokens are dealt onto so many piles.
const PILES: usize = 4;

/// A list with room after its end, where a token can be stored before it is known to count.
#[derive(Default)]
pub(in crate::token) struct SiftedList {
    room: Vec<ShortToken>,
    count: usize,
}

impl Deref for SiftedList {
    type Target = [ShortToken];

    fn deref(&self) -> &[ShortToken] {
        &self.room[..self.count]
    }
}

impl SiftedList {
    pub fn clear(&mut self) {
        self.count = 0;
    }

    fn room_up_to(&mut self, end: usize) -> &mut [ShortToken] {
        self.room.resize(self.room.len().max(end), ShortToken::LAST);
        &mut self.room
    }

    /// Adds what `pick` makes of `tokens`, and says where that lies in the list.
    ///
    /// `pick` should be plain arithmetic, which the compiler can apply to whole vectors. It must never give
    /// [`ShortToken::LAST`], which marks a vector's gaps.
    pub fn sift(
        &mut self,
        method: Method,
        tokens: &[ShortToken],
        pick: impl Fn(ShortToken) -> Option<ShortToken> + Copy,
    ) -> Range<usize> {
        let first = self.count;
        let room = &mut self.room_up_to(first + tokens.len())[first..];
        let (mut count, rest) = match method {
            #[cfg(target_arch = "x86_64")]
            Method::Fastest if let Some(avx512) = Avx512::detect() => avx512.sift(tokens, pick, room),
            #[cfg(target_arch = "x86_64")]
            Method::Fastest | Method::Avx2 if let Some(avx2) = Avx2::detect() => avx2.sift(tokens, pick, room),
            _ => (0, tokens),
        };
        for &token in rest {
            let picked = pick(token);
            room[count] = picked.unwrap_or(token);
            count += usize::from(picked.is_some());
        }
        self.count += count;
        first..self.count
    }

    /// Replaces the first list with the tokens that are `for_first`, and the second with the rest. None may be
    /// [`ShortToken::LAST`].
    pub fn part(
        [first, second]: [&mut Self; 2],
        method: Method,
        tokens: &[ShortToken],
        for_first: impl Fn(ShortToken) -> bool + Copy,
    ) {
        let rest;
        ([first.count, second.count], rest) = match method {
            #[cfg(target_arch = "x86_64")]
            Method::Fastest | Method::Avx2 if let Some(avx2) = Avx2::detect().filter(|_| !method.has_avx512()) => {
                avx2.part(tokens, for_first, [first.room_up_to(tokens.len()), second.room_up_to(tokens.len())])
            }
            _ => ([0, 0], tokens),
        };
        first.sift(method, rest, move |token| for_first(token).then_some(token));
        second.sift(method, rest, move |token| (!for_first(token)).then_some(token));
    }

    /// Replaces the list with `tokens`, parted by the pile that `pile_of` gives each, and says where the piles lie.
    /// What lies between them means nothing. `pile_of` must give less than [`PILES`].
    pub fn deal(
        &mut self,
        method: Method,
        tokens: &[ShortToken],
        pile_of: impl Fn(ShortToken) -> u32 + Copy,
    ) -> [Range<usize>; PILES] {
        self.clear();
        if method.has_avx512() || PILES * tokens.len() > u16::MAX.into() {
            let pick = |pile| move |token| (pile_of(token) as usize == pile).then_some(token);
            return std::array::from_fn(|pile| self.sift(method, tokens, pick(pile)));
        }

        // Without AVX-512, one plain pass makes decoding gfx9 4 % quicker than four sifts do. The piles' ends share a
        // register, since in memory each would wait for the token before it to be stored.
        let shift_of = |pile: usize| pile * u16::BITS as usize;
        let start_of = |pile: usize| pile * tokens.len();
        let end_of = |ends: u64, pile: usize| usize::from((ends >> shift_of(pile)) as u16);
        self.count = start_of(PILES);
        let room = self.room_up_to(self.count);
        let mut ends = (0..PILES).map(|pile| (start_of(pile) as u64) << shift_of(pile)).sum();
        for &token in tokens {
            let pile = pile_of(token) as usize;
            room[end_of(ends, pile)] = token;
            ends += 1 << shift_of(pile);
        }
        std::array::from_fn(|pile| start_of(pile)..end_of(ends, pile))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_method_keeps_what_is_picked_in_order() {
        // Bit by bit, the bytes from 0 to 255 give a vector every pattern of gaps.
        let is_kept = |number: usize| (number / 8) >> (number % 8) & 1 == 1;
        let token =
            |number| ShortToken::default().later_by(number as u64, 2 * number).with_word(is_kept(number).into());
        let pick = |token: ShortToken| (token.word() == 1).then_some(token.with_word(7));
        for method in Method::ALL {
            let (mut list, mut expected) = (SiftedList::default(), Vec::new());
            for numbers in [0..2048, 0..0, 2040..2043, 1..2046] {
                let first = expected.len();
                expected
                    .extend(numbers.clone().filter(|&number| is_kept(number)).map(|number| token(number).with_word(7)));
                let added = list.sift(method, &Vec::from_iter(numbers.map(token)), pick);
                assert_eq!((added, &list[..]), (first..expected.len(), &expected[..]), "{method:?}");
            }
        }
    }

    #[test]
    fn each_method_parts_tokens_in_order() {
        // Bit by bit, the bytes from 0 to 255 give a vector every pattern.
        let bit_of = |number: u64| (number / 8) as u32 >> (number % 8) & 1;
        let token = |number| ShortToken::default().later_by(number, 0).with_word(bit_of(number));
        for method in Method::ALL {
            let (mut first, mut second) = (SiftedList::default(), SiftedList::default());
            for numbers in [0..2048, 0..0, 2040..2043, 1..2046] {
                let tokens = Vec::from_iter(numbers.map(token));
                SiftedList::part([&mut first, &mut second], method, &tokens, |token| token.word() == 1);
                let expected: (Vec<_>, Vec<_>) = tokens.iter().partition(|token| token.word() == 1);
                assert_eq!((first.to_vec(), second.to_vec()), expected, "{method:?}");
            }
        }
    }

    #[test]
    fn each_method_deals_tokens_onto_their_piles_in_order() {
        let token = |number: u64, pile| ShortToken::default().later_by(number, 0).with_word(pile);
        // The longest lists are too long for the piles' ends to share a register. Some have only the last pile.
        let lengths = [0, 1, 7, 1000, 16_383, 16_384, 20_000];
        for (length, least_pile) in lengths.into_iter().flat_map(|length| [(length, 0), (length, 3)]) {
            let pile_of = |number: u64| (((number * number) >> 3) as u32 % 4).max(least_pile);
            let tokens = Vec::from_iter((0..length).map(|number| token(number, pile_of(number))));
            for method in Method::ALL {
                let mut list = SiftedList::default();
                list.deal(method, &[token(0, 1); 9], ShortToken::word);
                for (pile, place) in (0..).zip(list.deal(method, &tokens, ShortToken::word)) {
                    let expected = tokens.iter().filter(|token| token.word() == pile);
                    assert!(list[place].iter().eq(expected), "pile {pile} of {length} by {method:?}");
                }
            }
        }
    }
}
