//! ROCm's buffer: the regions follow each other without gaps, and the write pointers are in a control buffer.

use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

use super::layout::{LINE_BYTES, PAGE_BYTES, RawBuffer, Region, enabled_engines, even_share};
use crate::model::{Generation, InputWarning, RawBufferProblem};

const ONLY_SE_0: u64 = 1;
/// The size of an entry in the control buffer depends on aqlprofile's version. The commonest comes first.
pub(super) const CONTROL_ENTRY_SIZES: [usize; 3] = [32, 16, 40];
/// gfx11's write pointers give an address only modulo this, which is more than a region can hold.
const GFX11_POINTER_PERIOD: u64 = 1 << 29;

/// The start of a shader engine's entry in the control buffer: the trace unit's registers after the trace.
#[derive(FromBytes)]
#[repr(C)]
struct ControlEntry {
    status: U32,
    counter: U32,
    write_pointer: U32,
}

impl ControlEntry {
    fn find(control: &[u8], entry_bytes: usize, se: u32) -> Option<Self> {
        let bytes = control.get(se as usize * entry_bytes..)?;
        let (entry, _) = Self::read_from_prefix(bytes).ok()?;
        Some(entry)
    }

    fn had_memory_fault(&self, generation: Generation) -> bool {
        let fault_bit = if generation == Generation::Gfx9 { 28 } else { 24 };
        self.status.get() & (1 << fault_bit) != 0
    }

    /// The write pointer in bytes, without the flags above it.
    fn pointer_bytes(&self, generation: Generation) -> u64 {
        let pointer_bits = if generation == Generation::Gfx9 { 30 } else { 29 };
        let lines = self.write_pointer.get() & ((1 << pointer_bits) - 1);
        u64::from(lines) * LINE_BYTES
    }
}

pub(super) fn regions(layout: &RawBuffer, buffer_bytes: u64) -> Vec<Region> {
    let se_mask = layout.se_mask.unwrap_or(ONLY_SE_0);
    // The driver sets a page aside for each bit that is off, even in the versions that then leave no gap.
    let for_enabled = buffer_bytes.saturating_sub(PAGE_BYTES * u64::from(se_mask.count_zeros()));
    let capacity = layout.se_bytes.unwrap_or(even_share(for_enabled, se_mask.count_ones().into()));

    let mut regions = Vec::new();
    for se in enabled_engines(se_mask) {
        let enabled_before = regions.len() as u64;
        let disabled_before = u64::from(se) - enabled_before;
        let enabled_bytes = capacity.saturating_mul(enabled_before);
        let disabled_bytes = layout.disabled_se_bytes.saturating_mul(disabled_before);
        regions.push(Region { se, start: enabled_bytes.saturating_add(disabled_bytes), capacity });
    }
    regions
}

/// How much of `region` was written, if there is a control buffer to say so.
pub(super) fn written_bytes(
    layout: &RawBuffer,
    entry_bytes: usize,
    region: &Region,
    generation: Generation,
    warnings: &mut Vec<InputWarning>,
) -> Result<Option<u64>, RawBufferProblem> {
    let Some(control) = &layout.control else { return Ok(None) };
    let se = region.se;
    let entry = ControlEntry::find(control, entry_bytes, se).ok_or(RawBufferProblem::NoControlEntry { se })?;
    if entry.had_memory_fault(generation) {
        warnings.push(InputWarning::MemoryFault { se });
    }
    let pointer = entry.pointer_bytes(generation);
    if generation != Generation::Gfx11 {
        return Ok(Some(pointer));
    }
    // On gfx11 the pointer starts at the region's address, and not at 0.
    let buffer_address = layout.address.ok_or(RawBufferProblem::AddressUnknown)?;
    let region_address = buffer_address.wrapping_add(region.start);
    Ok(Some(pointer.wrapping_sub(region_address) % GFX11_POINTER_PERIOD))
}
