//! What the caller must say about a raw buffer, and the units that both drivers use.

/// Regions start and end at multiples of this.
pub(super) const PAGE_BYTES: u64 = 4096;
/// The hardware writes whole lines, and its write pointers count them.
pub(super) const LINE_BYTES: u64 = 32;

/// Who laid a buffer out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Driver {
    /// ROCm: regions without gaps, and control words in a buffer of their own.
    Aqlprofile,
    /// RADV and RadeonSI: a page of write pointers, then regions of one size.
    Mesa,
}

/// The layout of a raw trace buffer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RawBuffer {
    /// Who laid it out.
    pub driver: Driver,
    /// A bit for each enabled shader engine. The default is SE 0 for aqlprofile; for Mesa, those that wrote anything.
    pub se_mask: Option<u64>,
    /// Mesa: the chip's shader engines, disabled ones included. It needs this or `se_bytes`.
    pub se_count: Option<u32>,
    /// The capacity of an enabled SE's region. The default is the driver's own division of the buffer.
    pub se_bytes: Option<u64>,
    /// aqlprofile: the size of a disabled SE's region. 4096 by default; newer versions give gfx9 and gfx12 none.
    pub disabled_se_bytes: u64,
    /// aqlprofile: the control buffer, with 16, 32 or 40 bytes for each SE. Without it, a stream ends where the zeros begin.
    pub control: Option<Vec<u8>>,
    /// aqlprofile on gfx11: the buffer's GPU address, from which the write pointers count.
    pub address: Option<u64>,
}

impl RawBuffer {
    /// A layout with the driver's defaults.
    pub fn new(driver: Driver) -> Self {
        Self {
            driver,
            se_mask: None,
            se_count: None,
            se_bytes: None,
            disabled_se_bytes: PAGE_BYTES,
            control: None,
            address: None,
        }
    }
}

/// The part of a buffer into which one shader engine writes.
pub(super) struct Region {
    pub se: u32,
    pub start: u64,
    pub capacity: u64,
}

pub(super) fn enabled_engines(se_mask: u64) -> impl Iterator<Item = u32> {
    (0..u64::BITS).filter(move |se| se_mask & (1 << se) != 0)
}

/// The capacity of each of `regions` that share `bytes` evenly, in whole pages.
pub(super) fn even_share(bytes: u64, regions: u64) -> u64 {
    let pages = bytes / regions.max(1) / PAGE_BYTES;
    pages * PAGE_BYTES
}
