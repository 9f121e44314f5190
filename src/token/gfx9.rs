//! The tokens of gfx9: 2 to 8 bytes each, with the type in the low four bits.
//!
//! Layouts are from AMD's `gc_9_4_2_sh_mask.h`, checked on gfx942 and gfx950 captures.

use super::layout::{Bits, Layout, layout};
use super::names::{Field, Kind};
use super::nibble::LOW_NIBBLE;

pub(crate) const MISC: Layout = layout!(Misc "0000" 16, Delta 11:4, Array 12, Type 15:13);
pub(crate) const STAMP: Layout = layout!(Stamp "0001" 64, Delta 4, Value 63:16);
pub(crate) const INST: Layout = layout!(Inst "1010" 16, Delta 4, Slot 8:5, Simd 10:9, Op 15:11);
pub(crate) const ISSUE: Layout = layout!(Issue "1101" 32, Delta 4, Simd 6:5, Codes 27:8);

/// Every token, indexed by its type.
#[rustfmt::skip]
pub(super) static LAYOUTS: [Layout; 16] = [
    MISC,
    STAMP,
    layout!(Reg "0010" 64, Delta 4, Pipe 6:5, Me 8:7, Dropped 9, Class 12:10, Privileged 14, Write 15, Address 31:16,
        Value 63:32),
    layout!(WaveStart "0011" 32, Delta 4, Array 5, Cu 9:6, Slot 13:10, Simd 15:14, Pipe 17:16, Me 19:18, Gfx 20,
        Grouped 21, Count 28:22, Group 31:29),
    layout!(WaveAlloc "0100" 16, Delta 4, Array 5, Cu 9:6, Slot 13:10, Simd 15:14),
    layout!(RegCsPriv "0101" 48, Delta 4, Pipe 6:5, Me 8:7, Address 15:9, Value 47:16),
    layout!(WaveEnd "0110" 16, Delta 4, Array 5, Cu 9:6, Slot 13:10, Simd 15:14),
    layout!(Event "0111" 16, Delta 4, Array 5, Stage 8:6, Id 15:10),
    layout!(EventCs "1000" 16, Delta 4, Array 5, Stage 8:6, Id 15:10),
    layout!(EventGfx1 "1001" 16, Delta 4, Array 5, Stage 8:6, Id 15:10),
    INST,
    layout!(InstPc "1011" 64, Delta 4, Slot 8:5, Simd 10:9, Error 15, Pc 63:16),
    layout!(Data "1100" 48, Delta 4, Array 5, Cu 9:6, Slot 13:10, Simd 15:14, Value 47:16),
    ISSUE,
    layout!(Perf "1110" 64, Delta 4, Array 5, Cu 9:6, Bank 11:10, Count0 24:12, Count1 37:25, Count2 50:38,
        Count3 63:51),
    layout!(RegCs "1111" 48, Delta 4, Pipe 6:5, Me 8:7, Address 15:9, Value 47:16),
];

/// Values of a MISC token's `Type`.
pub(crate) mod misc {
    /// The token only passes time. With a delta of 0 it is padding.
    pub const TIME: u64 = 0;
    pub const TIME_RESET: u64 = 1;
    pub const PACKET_LOST: u64 = 2;
    pub const SURF_SYNC: u64 = 3;
    pub const STALL_BEGIN: u64 = 4;
    pub const STALL_END: u64 = 5;
    pub const SAVE_CONTEXT: u64 = 6;
}

/// The cycles in one unit of delta.
pub(crate) const TICK: u64 = 4;

pub(crate) const SIMDS: usize = 4;
pub(crate) const SLOTS_PER_SIMD: usize = 10;

/// The SIMD that an ISSUE token is about.
#[inline(always)]
pub(crate) fn issue_simd(word: u32) -> u32 {
    ISSUE.bits(Field::Simd).short().of(word)
}

/// What the ISSUE token that starts with `word` says of one slot. The code 0 means nothing.
#[inline(always)]
pub(crate) fn issue_code(word: u32, slot: usize) -> u32 {
    const CODE_BITS: usize = 2;
    const CODE_MASK: u32 = 0b11;
    (word >> (usize::from(ISSUE.bits(Field::Codes).low) + CODE_BITS * slot)) & CODE_MASK
}

/// The type of the token that starts with `word`, which is its layout's prefix.
#[inline(always)]
pub(crate) fn token_type(word: u32) -> u8 {
    word as u8 & LOW_NIBBLE
}

#[inline(always)]
pub(super) fn layout_of(word: u32) -> &'static Layout {
    &LAYOUTS[usize::from(token_type(word))]
}

/// The length in bytes of the token that starts with `word`.
#[inline(always)]
pub(super) fn length(word: u32) -> usize {
    // The lengths are packed four bits apiece, because a shift is quicker than a load.
    const PACKED_LENGTHS: u64 = {
        let mut packed = 0;
        let mut token_type = 0;
        while token_type < LAYOUTS.len() {
            let bytes = LAYOUTS[token_type].length as u64 / 8;
            packed |= bytes << (4 * token_type);
            token_type += 1;
        }
        packed
    };
    ((PACKED_LENGTHS >> (4 * u32::from(token_type(word)))) & u64::from(LOW_NIBBLE)) as usize
}

/// The ticks that a token adds to the clock. MISC has eight bits of delta, and every other type has one.
#[inline(always)]
pub(super) fn delta(word: u32) -> u64 {
    let wide = MISC.bits(Field::Delta).short().of(word);
    let narrow = STAMP.bits(Field::Delta).short().of(word);
    std::hint::select_unpredictable(token_type(word) == MISC.prefix, wide, narrow).into()
}

/// Whether the token is a MISC with this `Type`. One comparison tests both.
#[inline(always)]
pub(super) fn is_misc(word: u32, misc_type: u64) -> bool {
    const TYPE: Bits = MISC.bits(Field::Type);
    let tested_bits = (TYPE.mask() << TYPE.low) | u64::from(LOW_NIBBLE);
    u64::from(word) & tested_bits == (misc_type << TYPE.low) | u64::from(MISC.prefix)
}
