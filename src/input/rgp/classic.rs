//! The classic RGP file: a header, then chunks that each give their type and size.
//!
//! Layouts are from Mesa's `ac_rgp.c` and PAL's `sqtt_file_format.h`, checked on RADV's files.

use std::collections::HashMap;

use super::fields::Fields;
use super::{RgpFile, SqttData, counters, within_limit};
use crate::input::Bytes;
use crate::model::Api;

pub(super) const MAGIC: &[u8] = b"B00P";
const CHUNK_HEADER: u64 = 16;

mod chunk {
    pub const ASIC_INFO: u8 = 0;
    pub const SQTT_DESCRIPTION: u8 = 1;
    pub const SQTT_DATA: u8 = 2;
    pub const API_INFO: u8 = 3;
    pub const QUEUE_TIMINGS: u8 = 5;
    pub const CLOCK_CALIBRATION: u8 = 6;
    pub const CPU_INFO: u8 = 7;
    pub const CODE_OBJECTS: u8 = 9;
    pub const LOADER_EVENTS: u8 = 10;
    pub const DERIVED_COUNTERS: u8 = 128;
}

pub(super) fn read(file: &mut RgpFile, bytes: &Bytes) -> Result<(), String> {
    let (mut descriptions, mut data) = (HashMap::new(), Vec::new());
    let mut offset = bytes.size(16).ok_or("the RGP file is cut off inside its header; copy it again")?;
    let mut chunks = 0;
    while offset < bytes.len() as u64 {
        chunks = within_limit(chunks + 1, "chunks")?;
        let Some(size) = bytes.size(offset + 8).filter(|&size| size >= CHUNK_HEADER) else { break };
        let chunk = bytes.part(offset, size);
        match (chunk[0], chunk[1]) {
            (chunk::SQTT_DESCRIPTION, index) => drop(descriptions.insert(index, chunk)),
            (chunk::SQTT_DATA, index) => data.extend(chunk.size(16).zip(chunk.size(20)).map(|place| (index, place))),
            (kind, _) => read_chunk(file, kind, &chunk)?,
        }
        offset += size;
    }
    file.cut_off = offset != bytes.len() as u64;
    // A stream belongs to the description with its index. Disabled SEs have neither, so the index is not the SE.
    for (index, (start, length)) in data {
        let description = descriptions.get(&index);
        let Some((se, version)) = description.and_then(|chunk| chunk.u32(16).zip(chunk.u32(20))) else {
            file.warn("a stream without a description was left out");
            continue;
        };
        let bytes = bytes.part(start, length);
        let (traced_cu, cut_off) = (description.and_then(|chunk| chunk.u32(28)), (bytes.len() as u64) < length);
        file.streams.push(SqttData { se, version, traced_cu, bytes, cut_off });
    }
    Ok(())
}

fn read_chunk(file: &mut RgpFile, kind: u8, chunk: &Bytes) -> Result<(), String> {
    let count = |offset, what| within_limit(chunk.size(offset).unwrap_or(0), what);
    match kind {
        chunk::ASIC_INFO => file.add_asic(chunk.text(152, 256), chunk.u64(24), chunk.u64(424)),
        chunk::API_INFO => {
            file.api = match chunk.u32(16) {
                Some(1) => Api::Vulkan,
                Some(3 | 5) => Api::Compute,
                _ => Api::Other,
            }
        }
        chunk::CLOCK_CALIBRATION => file.calibration = file.calibration.or(chunk.u64(16).zip(chunk.u64(24))),
        chunk::CPU_INFO => file.cpu_hertz = chunk.u64(88),
        chunk::QUEUE_TIMINGS => {
            let events = chunk.part(32 + chunk.size(20).unwrap_or(0), 56 * count(24, "queue events")?);
            for event in events.chunks_exact(56) {
                let (queue, kind) = event.size(16).zip(event.u32(0)).unwrap_or_default();
                file.add_queue_event(queue, kind, event.u64(40).unwrap_or(0), event.u64(48).unwrap_or(0));
            }
        }
        chunk::CODE_OBJECTS => {
            let mut offset = 32;
            for _ in 0..count(28, "code objects")? {
                let Some(size) = chunk.size(offset) else { break };
                file.add_code_object(chunk.part(offset + 4, size), None);
                offset += 4 + size;
            }
        }
        chunk::LOADER_EVENTS => {
            let stride = chunk.size(24).unwrap_or(0).max(32);
            for event in chunk.part(32, stride * count(28, "loader events")?).chunks_exact(stride as usize) {
                file.add_loader_event(
                    event.u32(0).unwrap_or(1),
                    event.u64(8).unwrap_or(0),
                    event.u128(16).unwrap_or(0),
                );
            }
        }
        chunk::DERIVED_COUNTERS => match counters::derived(chunk, &file.capture.counters)? {
            Some(series) => file.capture.counters.extend(series),
            None => file.warn("its derived counters are incomplete and were left out"),
        },
        _ => {}
    }
    Ok(())
}
