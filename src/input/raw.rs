//! The drivers' own trace buffers, which hold a region for each shader engine and do not describe themselves.
//!
//! Layouts are from aqlprofile's `sqtt_builder.h` and Mesa's `ac_sqtt.c`. No real buffer was at hand.

use std::path::Path;

use super::{Bytes, Capture, InputOptions, Stream, att};
use crate::model::Generation;

const PAGE: u64 = 4096;
/// Write pointers count in these.
const LINE: u64 = 32;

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
    /// aqlprofile: the control buffer, 32 bytes for each SE. Without it, a stream ends where the zeros begin.
    pub control: Option<Vec<u8>>,
    /// aqlprofile on gfx11: the buffer's GPU address, from which the write pointers count.
    pub address: Option<u64>,
}

/// Where a shader engine's stream lies.
struct Region {
    se: u32,
    start: u64,
    capacity: u64,
}

fn word(bytes: &[u8], index: u32) -> Option<u64> {
    bytes.as_chunks().0.get(index as usize).map(|word| u32::from_le_bytes(*word).into())
}

fn enabled(mask: u64) -> impl Iterator<Item = u32> {
    (0..u64::BITS).filter(move |se| mask >> se & 1 == 1)
}

impl RawBuffer {
    /// A layout with the driver's defaults.
    pub fn new(driver: Driver) -> Self {
        Self {
            driver,
            se_mask: None,
            se_count: None,
            se_bytes: None,
            disabled_se_bytes: PAGE,
            control: None,
            address: None,
        }
    }

    pub(super) fn read(
        &self,
        capture: &mut Capture,
        path: &Path,
        bytes: &Bytes,
        options: &InputOptions,
    ) -> Result<(), String> {
        let regions = match self.driver {
            Driver::Aqlprofile => self.aqlprofile_regions(bytes.len() as u64),
            Driver::Mesa => self.mesa_regions(bytes)?,
        };
        let mut streams = Vec::new();
        for region in regions {
            let Region { se, start, capacity } = region;
            if capacity == 0 || start.saturating_add(capacity) > bytes.len() as u64 {
                return Err(format!(
                    "SE {se} would lie outside its {} bytes; check --se-mask and --se-bytes",
                    bytes.len()
                ));
            }
            let whole = bytes.part(start, capacity);
            let generation = att::announced_generation(&whole).unwrap_or(Generation::Gfx9);
            let written = match self.driver {
                Driver::Aqlprofile => self.aqlprofile_length(&region, generation, &mut capture.warnings)?,
                Driver::Mesa => word(bytes, 3 * se).map(|pointer| LINE * pointer),
            };
            let stream = whole.part(0, written.unwrap_or_else(|| (whole.used_length() as u64).next_multiple_of(LINE)));
            if !stream.is_empty() {
                let stream = att::read(path, stream, Some(se), options, &mut capture.warnings);
                streams.push(stream.map_err(|problem| format!("the region of SE {se}, at byte {start}, {problem}"))?);
            }
        }
        if streams.is_empty() {
            return Err("no shader engine wrote anything into this buffer; check --se-mask".into());
        }
        streams.into_iter().try_for_each(|stream: Stream| capture.add_stream(stream))
    }

    fn aqlprofile_regions(&self, length: u64) -> Vec<Region> {
        let mask = self.se_mask.unwrap_or(1);
        let shared = length.saturating_sub(PAGE * u64::from(mask.count_zeros()));
        let capacity = self.se_bytes.unwrap_or(shared / u64::from(mask.count_ones().max(1)) / PAGE * PAGE);
        let region = |(enabled_before, se): (u64, u32)| {
            let disabled = self.disabled_se_bytes.saturating_mul(u64::from(se) - enabled_before);
            Region { se, start: capacity.saturating_mul(enabled_before).saturating_add(disabled), capacity }
        };
        (0..).zip(enabled(mask)).map(region).collect()
    }

    fn aqlprofile_length(
        &self,
        region: &Region,
        generation: Generation,
        warnings: &mut Vec<String>,
    ) -> Result<Option<u64>, String> {
        let Some(control) = &self.control else { return Ok(None) };
        let se = region.se;
        let (status, pointer) = (word(control, 8 * se).zip(word(control, 8 * se + 2)))
            .ok_or(format!("the control buffer has no entry for SE {se}; it needs 32 bytes for each"))?;
        let (fault_bit, pointer_bits) = if generation == Generation::Gfx9 { (28, 30) } else { (24, 29) };
        if status >> fault_bit & 1 == 1 {
            warnings.push(format!("SE {se} had a memory fault while writing its trace, which may be incomplete"));
        }
        let written = LINE * (pointer % (1 << pointer_bits));
        if generation != Generation::Gfx11 {
            return Ok(Some(written));
        }
        let address =
            self.address.ok_or("gfx11's write pointers count from the buffer's address; give --buffer-address")?;
        Ok(Some(written.wrapping_sub(address).wrapping_sub(region.start) % (1 << 29)))
    }

    fn mesa_regions(&self, bytes: &[u8]) -> Result<Vec<Region>, String> {
        // The entries of 64 shader engines, 12 bytes each, still fit in one page.
        let data = (bytes.len() as u64).saturating_sub(PAGE);
        let (count, capacity) = match (self.se_count.map(u64::from), self.se_bytes) {
            (Some(count @ 1..=64), size) => (count, size.unwrap_or(data / count / PAGE * PAGE)),
            (None, Some(size @ 1..)) => ((data / size).min(64), size),
            _ => return Err("Mesa's buffer needs --se-count (1 to 64) or --se-bytes".into()),
        };
        let all = enabled(self.se_mask.unwrap_or(u64::MAX)).filter(|&se| u64::from(se) < count);
        Ok(all
            .map(|se| Region { se, start: capacity.saturating_mul(se.into()).saturating_add(PAGE), capacity })
            .collect())
    }
}
