//! The members of a set that is kept as a mask.

/// The numbers of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = mask.into();
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        // This clears the lowest set bit.
        bits &= bits - 1;
        Some(lowest)
    })
}
