//! Takes the code objects out of Clang's offload bundles, and out of the HIP programs and libraries that hold them.
//!
//! The layouts are those of Clang's ClangOffloadBundler manual.

use std::io::{self, Read};
use std::path::Path;

use object::{Object, ObjectSection};

use super::elf::{self, BUNDLE_MAGIC, COMPRESSED_BUNDLE_MAGIC, Elf};
use crate::host::{Bytes, inflation_limit};
use crate::limits;
use crate::model::{Cause, Chip, CodeProblem};

/// A code object from a bundle.
#[derive(Clone)]
pub(crate) struct Bundled {
    pub bytes: Bytes,
    /// The chip that it was built for, unless this version does not know it.
    pub chip: Option<&'static Chip>,
}

/// The code objects in `file`, if it is a bundle or has a section of them.
pub(crate) fn unbundle(file: &Bytes, spool_folder: Option<&Path>) -> Result<Option<Vec<Bundled>>, CodeProblem> {
    let Some(mut rest) = bundles_in(file) else { return Ok(None) };
    let mut objects = Vec::new();
    let mut room = inflation_limit(rest.len());
    while !rest.is_empty() {
        let length = if rest.starts_with(COMPRESSED_BUNDLE_MAGIC) {
            let (bundle, length) = decompress(&rest, room, spool_folder).map_err(broken)?;
            room -= bundle.len() as u64;
            read_entries(&bundle, &mut objects).map_err(broken)?;
            length
        } else {
            read_entries(&rest, &mut objects).map_err(broken)?
        };
        // A program has a bundle for each source file, with zeros between them.
        let after = rest.part(length, u64::MAX);
        let zeros = after.iter().take_while(|&&byte| byte == 0).count();
        rest = after.part(zeros as u64, u64::MAX);
    }
    Ok(Some(objects))
}

fn broken(error: io::Error) -> CodeProblem {
    CodeProblem::BrokenBundle(Cause::new(error))
}

fn bundles_in(file: &Bytes) -> Option<Bytes> {
    if file.starts_with(BUNDLE_MAGIC) || file.starts_with(COMPRESSED_BUNDLE_MAGIC) {
        return Some(file.clone());
    }
    let (offset, length) = Elf::parse(&file[..]).ok()?.section_by_name(".hip_fatbin")?.file_range()?;
    Some(file.part(offset, length))
}

/// Adds the entries that are code objects, and gives the bundle's length.
fn read_entries(bundle: &Bytes, objects: &mut Vec<Bundled>) -> io::Result<u64> {
    let mut fields = bundle.strip_prefix(BUNDLE_MAGIC).ok_or(io::Error::other("a bundle lacks its magic"))?;
    let mut end = 0;
    for _ in 0..number::<8>(&mut fields)? {
        let [offset, length, name_length] = [(); 3].map(|()| number::<8>(&mut fields));
        let (offset, length) = (offset?, length?);
        fields = fields.get(usize::try_from(name_length?).unwrap_or(usize::MAX)..).ok_or_else(cut_off)?;
        let bytes = bundle.part(offset, length);
        if (bytes.len() as u64) < length {
            return Err(cut_off());
        }
        if objects.len() == limits::CODE_LOADS {
            return Err(io::Error::other(format!("it has over {} code objects", limits::CODE_LOADS)));
        }
        end = end.max(offset.saturating_add(length));
        // The host's entry is empty, and others may be bitcode.
        if let Ok(chip) = elf::parse(&bytes).map(|parsed| elf::chip(&parsed)) {
            objects.push(Bundled { bytes, chip });
        }
    }
    Ok(end.max((bundle.len() - fields.len()) as u64))
}

/// Gives the plain bundle, if it has at most `room` bytes, and the length of the compressed one.
fn decompress(bundle: &Bytes, room: u64, spool_folder: Option<&Path>) -> io::Result<(Bytes, u64)> {
    const ZLIB: u64 = 0;
    const ZSTD: u64 = 1;
    let mut rest = &bundle[COMPRESSED_BUNDLE_MAGIC.len()..];
    let (version, method) = (number::<2>(&mut rest)?, number::<2>(&mut rest)?);
    // The sizes and the hash tell nothing that decompressing does not.
    let sizes_and_hash = match version {
        1 => 4 + 8,
        2 => 4 + 4 + 8,
        3 => 8 + 8 + 8,
        _ => return Err(io::Error::other(format!("version {version} is newer than this program"))),
    };
    rest = rest.get(sizes_and_hash..).ok_or_else(cut_off)?;
    let plain = match method {
        ZLIB => Bytes::spool(flate2::bufread::ZlibDecoder::new(&mut rest), room, spool_folder)?,
        ZSTD => {
            let decoder = ruzstd::decoding::StreamingDecoder::new(&mut rest).map_err(io::Error::other)?;
            Bytes::spool(decoder, room, spool_folder)?
        }
        _ => return Err(io::Error::other(format!("compression method {method} is unknown"))),
    };
    Ok((plain, (bundle.len() - rest.len()) as u64))
}

/// Takes a little-endian number off the front of `bytes`.
fn number<const BYTES: usize>(bytes: &mut &[u8]) -> io::Result<u64> {
    let mut whole = [0; 8];
    bytes.read_exact(&mut whole[..BYTES]).map_err(|_| cut_off())?;
    Ok(u64::from_le_bytes(whole))
}

fn cut_off() -> io::Error {
    io::Error::other("it is cut off")
}
