//! Picks some of many tokens without a branch.

use std::ops::{Deref, Range};

#[cfg(target_arch = "x86_64")]
use super::avx2::Avx2;
#[cfg(target_arch = "x86_64")]
use super::avx512::Avx512;
use super::method::Method;
use crate::token::short_token::ShortToken;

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
        self.room.resize(self.room.len().max(first + tokens.len()), ShortToken::LAST);
        let room = &mut self.room[first..];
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
}
