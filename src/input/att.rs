//! A file that holds one stream, recognised by its first bytes.
//!
//! From gfx10 on a stream begins with the hardware's HEADER token. On gfx9, ROCm puts 8 bytes of its own in front and
//! Mesa puts none.

use std::path::Path;

use super::{Bytes, InputOptions, Stream};
use crate::model::{Api, Generation, Grouped};

const HEADER_BYTES: usize = 8;
/// The low 7 bits of every header.
const MAGIC: u64 = 0x11;

fn header(bytes: &[u8]) -> Option<u64> {
    bytes.first_chunk().copied().map(u64::from_le_bytes)
}

/// The generation of a stream that begins with a HEADER token.
pub(super) fn announced_generation(bytes: &[u8]) -> Option<Generation> {
    header(bytes).filter(|word| word & 127 == MAGIC).and_then(|word| Generation::from_header_version(word >> 7 & 63))
}

/// The traced CU and the SE, from ROCm's gfx9 header.
fn gfx9_header(bytes: &[u8]) -> Option<(u8, u32)> {
    let word = header(bytes)?;
    let (magic, chip) = (word & 0x1FFF, word >> 13 & 7);
    // tinygrad writes the SE two bits too low, into bits that are otherwise 0.
    let se = if word >> 24 & 3 == 0 { word >> 26 & 63 } else { word >> 24 & 255 };
    (matches!(magic, 0 | MAGIC) && (4..=6).contains(&chip)).then_some(((word >> 20 & 15) as u8, se as u32))
}

/// Every gfx9 stream begins with a TIME_RESET, and has its TIMESTAMP (type 1, with 11 zero bits) soon after.
fn is_bare_gfx9(bytes: &[u8]) -> bool {
    let mut words = bytes.as_chunks().0.iter().take(16).copied().map(u16::from_le_bytes);
    words.next().is_some_and(|word| word & 0xE00F == 0x2000) && words.any(|word| word & !0x10 == 1)
}

impl Stream {
    /// Tokens as the hardware wrote them.
    pub(super) fn bare(path: &Path, se: u32, generation: Generation, bytes: Bytes, traced_cu: Option<u8>) -> Self {
        Self { se, path: path.into(), generation, bytes, header_bytes: 0, traced_cu, api: Api::Other, cut_off: false }
    }
}

pub(super) fn read(
    path: &Path,
    bytes: Bytes,
    se: Option<u32>,
    options: &InputOptions,
    warnings: &mut Vec<String>,
) -> Result<Stream, String> {
    let mut stream = Stream::bare(path, se.unwrap_or(0), Generation::Gfx9, bytes, options.traced_cu);
    let bytes = &stream.bytes;
    if let Some((cu, header_se)) = gfx9_header(bytes) {
        if bytes[HEADER_BYTES..].starts_with(&[0xFF; 8]) {
            return Err("holds records that rocprofv2 has already decoded, not a raw trace; capture again with \
                        rocprofv3 --att"
                .into());
        }
        (stream.header_bytes, stream.se) = (HEADER_BYTES, se.unwrap_or(header_se));
        stream.traced_cu.get_or_insert(cu);
    } else if let Some(generation) = announced_generation(bytes) {
        stream.generation = generation;
    } else if !is_bare_gfx9(bytes) && (!options.bare_gfx9 || bytes.is_empty()) {
        return Err(what_else(bytes));
    }
    let length = stream.bytes.len();
    if length == HEADER_BYTES {
        return Err("holds a header and no tokens, so nothing was traced on this shader engine; check \
                    --att-shader-engine-mask and --kernel-include-regex"
            .into());
    }
    let used = stream.bytes.used_length();
    if length >= 4096 && used < length / 2 {
        warnings.push(format!(
            "{}: only the first {} of its {} bytes are not zero. The whole trace buffer was saved though the GPU \
             wrote little or nothing; if waves are missing, check that the kernel ran on this GPU and capture again",
            path.display(),
            Grouped(used as u64),
            Grouped(length as u64)
        ));
        // The last token may end in zeros.
        stream.bytes = stream.bytes.part(0, used as u64 + 32);
    }
    Ok(stream)
}

/// Why these bytes are no stream.
fn what_else(bytes: &Bytes) -> String {
    const FOLDER: &str = "give the .att files, or the folder that holds them";
    let text = bytes[..bytes.len().min(64)].trim_ascii_start();
    match header(bytes) {
        _ if bytes.is_empty() => "the file is empty; the profiler may have been stopped, or the disk was full".into(),
        _ if bytes.used_length() == 0 => "holds only zeros, so the GPU wrote no trace; capture again".into(),
        _ if bytes.starts_with(b"\x7fELF") => format!("is a code object, not a trace; {FOLDER}"),
        _ if bytes.starts_with(b"SQLite format 3") => format!("is rocprofv3's database, not a trace; {FOLDER}"),
        _ if text.starts_with(b"{") => format!("is JSON, not a raw trace; {FOLDER}"),
        _ if text.starts_with(b"version https://git-lfs") => "is a Git LFS pointer; run `git lfs pull`".into(),
        _ if bytes.starts_with(b"PK\x03\x04") || bytes.get(257..262) == Some(b"ustar") => {
            "is an archive; unpack it, and give the folder".into()
        }
        None => format!("has only {} bytes, too few for a thread trace", bytes.len()),
        Some(word) if word & 127 == MAGIC => format!(
            "is a trace of an unsupported generation (header {word:#018x}); this version reads gfx9 to gfx12 and \
             MI400, so look for a newer one"
        ),
        Some(word) => format!(
            "is not a thread trace: it begins {:016x}, which is neither an SQTT header nor an RGP file's. For a \
             driver's raw buffer see --raw",
            word.swap_bytes()
        ),
    }
}
