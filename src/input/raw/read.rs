//! Cuts a raw buffer into its streams.

use std::path::Path;

use super::layout::{Driver, LINE_BYTES, RawBuffer, Region};
use super::{aqlprofile, mesa};
use crate::host::Bytes;
use crate::input::att;
use crate::input::capture::Capture;
use crate::input::options::InputOptions;
use crate::model::{Generation, InputProblem, InputWarning, RawBufferProblem};

/// Adds the buffer's streams to `capture`. One bad region fails the whole buffer, since the layout is then wrong.
pub(in crate::input) fn read(
    capture: &mut Capture,
    path: &Path,
    buffer: &Bytes,
    layout: &RawBuffer,
    options: &InputOptions,
) -> Result<(), InputProblem> {
    let regions = match layout.driver {
        Driver::Aqlprofile => aqlprofile::regions(layout, buffer.len() as u64),
        Driver::Mesa => mesa::regions(layout, buffer.len() as u64)?,
    };
    let entry_bytes = control_entry_bytes(buffer, layout, &regions);
    let mut streams = Vec::new();
    for region in regions {
        let written = written_part(buffer, layout, entry_bytes, &region, &mut capture.warnings)?;
        if written.is_empty() {
            continue;
        }
        let stream = att::read(path, written, Some(region.se), options, &mut capture.warnings)
            .map_err(|problem| RawBufferProblem::Region { se: region.se, start: region.start, problem })?;
        streams.push(stream);
    }
    if streams.is_empty() {
        return Err(RawBufferProblem::NothingWritten.into());
    }
    for stream in streams {
        capture.add_stream(stream)?;
    }
    Ok(())
}

/// Nothing states the size of aqlprofile's entries. With the right one, every write pointer lies within its region,
/// and in a fresh buffer where the data ends.
fn control_entry_bytes(buffer: &Bytes, layout: &RawBuffer, regions: &[Region]) -> usize {
    let faults = |&entry_bytes: &usize| {
        let (mut outside, mut inexact) = (0, 0);
        for region in regions {
            let whole = buffer.part(region.start, region.capacity);
            let written =
                aqlprofile::written_bytes(layout, entry_bytes, region, generation_of(&whole), &mut Vec::new());
            let written = written.ok().flatten().unwrap_or(u64::MAX);
            outside += u32::from(!(1..=region.capacity).contains(&written));
            inexact += u32::from(written.abs_diff(whole.used_length() as u64) > LINE_BYTES);
        }
        (outside, inexact)
    };
    let [usual, ..] = aqlprofile::CONTROL_ENTRY_SIZES;
    let sizes = aqlprofile::CONTROL_ENTRY_SIZES.into_iter().filter(|_| layout.control.is_some());
    sizes.min_by_key(faults).unwrap_or(usual)
}

/// Only gfx9 writes no HEADER token.
fn generation_of(region: &Bytes) -> Generation {
    att::announced_generation(region).unwrap_or(Generation::Gfx9)
}

fn written_part(
    buffer: &Bytes,
    layout: &RawBuffer,
    entry_bytes: usize,
    region: &Region,
    warnings: &mut Vec<InputWarning>,
) -> Result<Bytes, RawBufferProblem> {
    let buffer_bytes = buffer.len() as u64;
    if region.capacity == 0 || region.start.saturating_add(region.capacity) > buffer_bytes {
        return Err(RawBufferProblem::RegionOutside { se: region.se, buffer_bytes });
    }
    let whole = buffer.part(region.start, region.capacity);
    let by_pointer = match layout.driver {
        Driver::Aqlprofile => aqlprofile::written_bytes(layout, entry_bytes, region, generation_of(&whole), warnings)?,
        Driver::Mesa => mesa::written_bytes(buffer, region.se),
    };
    let length = by_pointer.unwrap_or_else(|| (whole.used_length() as u64).next_multiple_of(LINE_BYTES));
    Ok(whole.part(0, length))
}
