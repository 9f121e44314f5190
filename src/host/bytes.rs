//! The bytes of an input, without holding a large one in memory.
//!
//! Where the fault is not the system's, the I/O errors of this file carry an [`InputProblem`], which `into` recovers.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;

use super::temporary::{InFolder, temporary_file};
use crate::limits;
use crate::model::InputProblem;

pub(super) const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
/// Smaller inputs are read; larger ones are mapped.
const MAPPED_FROM: u64 = 1 << 18;
const BYTES_PER_WRITE: usize = 1 << 20;
/// While a stream is being read, its pages are let go in steps of this many bytes.
const WORTH_FORGETTING: usize = 16 << 20;

enum Backing {
    Owned(Vec<u8>),
    Mapped(Mmap),
}

/// A cheaply cloned view of a file or buffer.
#[derive(Clone)]
pub(crate) struct Bytes {
    backing: Arc<Backing>,
    range: Range<usize>,
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &*self.backing {
            Backing::Owned(bytes) => &bytes[self.range.clone()],
            Backing::Mapped(map) => &map[self.range.clone()],
        }
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), backing: Arc::new(Backing::Owned(bytes)) }
    }
}

impl Bytes {
    /// A file's contents, decompressed if it is gzipped. `-` is standard input.
    pub fn read(path: &Path, spool_folder: Option<&Path>) -> io::Result<Self> {
        let stored = if path == Path::new("-") {
            Self::spool(io::stdin().lock(), limits::SPOOLED_BYTES, spool_folder)?
        } else {
            Self::read_stored(path, limits::SPOOLED_BYTES, spool_folder)?
        };
        stored.gunzipped(spool_folder)
    }

    /// A file's contents as they are. If it cannot be mapped, more than `limit` bytes are an error.
    pub(super) fn read_stored(path: &Path, limit: u64, spool_folder: Option<&Path>) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        // A pipe or a device has no length, and cannot be mapped.
        if metadata.is_file() && metadata.len() >= MAPPED_FROM {
            Self::map(&file)
        } else {
            Self::spool(file, limit, spool_folder)
        }
    }

    /// The decompressed bytes if these are gzipped, and else these.
    pub fn gunzipped(self, spool_folder: Option<&Path>) -> io::Result<Self> {
        if !self.starts_with(&GZIP_MAGIC) {
            return Ok(self);
        }
        let decoder = flate2::bufread::MultiGzDecoder::new(&self[..]);
        Self::spool(decoder, inflation_limit(self.len()), spool_folder)
            .map_err(|error| io::Error::new(error.kind(), InputProblem::NotDecompressed(Box::new(error.into()))))
    }

    /// Copies all that `reader` gives, into a temporary file if it is much. More than `limit` bytes are an error.
    pub fn spool(reader: impl Read, limit: u64, spool_folder: Option<&Path>) -> io::Result<Self> {
        let too_large = || io::Error::other(InputProblem::TooLarge { limit });
        // One byte past the limit shows that it has been passed.
        let mut reader = reader.take(limit.saturating_add(1));

        let mut head = Vec::new();
        let head_length = reader.by_ref().take(MAPPED_FROM).read_to_end(&mut head)? as u64;
        if head_length > limit {
            return Err(too_large());
        }
        if head_length < MAPPED_FROM {
            head.shrink_to_fit();
            return Ok(head.into());
        }

        let file = InFolder::new(temporary_file(spool_folder)?, spool_folder);
        let mut writer = io::BufWriter::with_capacity(BYTES_PER_WRITE, file);
        writer.write_all(&head)?;
        let length = head_length + io::copy(&mut reader, &mut writer)?;
        if length > limit {
            return Err(too_large());
        }
        Self::map(&writer.into_inner()?.writer)
    }

    #[allow(unsafe_code)]
    pub(super) fn map(file: &File) -> io::Result<Self> {
        // SAFETY: the mapping is only read. Like every tool that maps its input, we rely on nobody shortening the
        // file meanwhile; docs/limits.md says so.
        let map = unsafe { Mmap::map(file) }?;
        Ok(Self { range: 0..map.len(), backing: Arc::new(Backing::Mapped(map)) })
    }

    /// Up to `length` bytes from `start`, as far as there are any.
    pub fn part(&self, start: u64, length: u64) -> Self {
        let in_backing = |offset: u64| self.range.start + offset.min(self.len() as u64) as usize;
        let range = in_backing(start)..in_backing(start.saturating_add(length));
        Self { backing: self.backing.clone(), range }
    }

    /// The length without the zeros at the end.
    pub fn used_length(&self) -> usize {
        // The zeros may be gigabytes, which go faster in blocks than one by one.
        const ZERO_BLOCK: [u8; 64] = [0; 64];
        let zero_blocks = self.rchunks_exact(ZERO_BLOCK.len()).take_while(|block| *block == ZERO_BLOCK).count();
        let rest = &self[..self.len() - zero_blocks * ZERO_BLOCK.len()];
        rest.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)
    }

    /// Lets all of the view's pages leave this process's resident memory. Reading them again brings them back.
    pub fn forget(&self) {
        self.forget_range(0..self.len());
    }

    /// Lets the pages just before `offset` leave this process's resident memory, if they are many.
    pub fn forget_before(&self, offset: usize) {
        if let Some(start) = offset.checked_sub(WORTH_FORGETTING) {
            self.forget_range(start..offset);
        }
    }

    #[cfg(unix)]
    #[allow(unsafe_code)]
    fn forget_range(&self, range: Range<usize>) {
        let Backing::Mapped(map) = &*self.backing else { return };
        let end = range.end.min(self.len());
        if range.start >= end {
            return;
        }
        let start = self.range.start + range.start;
        let length = end - range.start;
        // SAFETY: the mapping is shared and read-only, so dropped pages come back from the file unchanged.
        let advised = unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, length) };
        // A refusal only leaves the pages where they are.
        drop(advised);
    }

    #[cfg(not(unix))]
    fn forget_range(&self, _range: Range<usize>) {}
}

/// How large `compressed` bytes may become.
pub(crate) fn inflation_limit(compressed: usize) -> u64 {
    (compressed as u64 * limits::INFLATION_RATIO).clamp(limits::FREE_INFLATION_BYTES, limits::SPOOLED_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_exact_in_memory_and_in_a_file() {
        for limit in [100, MAPPED_FROM - 1, MAPPED_FROM, 2 * MAPPED_FROM] {
            let spooled = |length| Bytes::spool(io::repeat(7).take(length), limit, None);
            assert_eq!(spooled(limit).unwrap().len() as u64, limit);
            let problem = InputProblem::from(spooled(limit + 1).err().unwrap());
            assert!(matches!(problem, InputProblem::TooLarge { limit: named } if named == limit), "{problem}");
        }
    }
}
