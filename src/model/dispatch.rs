//! Kernel launches as one stream sees them.

use super::{Address, Chip, Cycles, Generation};

/// A kernel launch, with the registers that its queue held at that moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dispatch {
    /// The hardware queue: 4 × engine + pipe.
    pub queue: u8,
    /// The kernel's first instruction.
    pub entry: Address,
    /// Work-items per workgroup in x, y and z.
    pub workgroup_size: [u32; 3],
    /// Workgroups in x, y and z. Only graphics drivers put them in the stream.
    pub workgroups: Option<[u32; 3]>,
    /// When the register writes that lead up to it began.
    pub(crate) set_up: Cycles,
    pub(crate) initiator: u32,
    pub(crate) rsrc1: u32,
    pub(crate) rsrc2: u32,
}

/// What each wave or workgroup of a dispatch is allotted, rounded up to the hardware's granules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Resources {
    /// Vector registers per wave, accumulators included.
    pub vgprs: u32,
    /// Scalar registers per wave. From gfx10 on the number is fixed.
    pub sgprs: u32,
    /// LDS per workgroup.
    pub lds_bytes: u32,
    /// Whether the kernel uses scratch memory.
    pub scratch: bool,
    /// Lanes per wave.
    pub wave_size: u32,
}

impl Dispatch {
    /// Reads the resource registers in `chip`'s units.
    pub fn resources(&self, chip: &Chip) -> Resources {
        const WAVE32: u32 = 1 << 15;
        const RDNA_SGPRS: u32 = 128;
        let gfx9 = chip.generation == Generation::Gfx9;
        let wave32 = !gfx9 && self.initiator & WAVE32 != 0;
        let vgpr_granule = if gfx9 || wave32 { chip.vgpr_granule } else { chip.vgpr_granule / 2 };
        Resources {
            vgprs: vgpr_granule * ((self.rsrc1 & 63) + 1),
            sgprs: if gfx9 { (8 * ((self.rsrc1 >> 6 & 15) + 1)).next_multiple_of(16) } else { RDNA_SGPRS },
            lds_bytes: chip.lds_granule * (self.rsrc2 >> 15 & 511),
            scratch: self.rsrc2 & 1 != 0,
            wave_size: if wave32 { 32 } else { 64 },
        }
    }
}
