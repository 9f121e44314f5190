//! The parts of an AMDGPU ELF file. It has the shape of HSA (a shared object) or of PAL (relocatable, with addresses
//! within `.text`).

use std::cmp::Reverse;
use std::ops::Range;

use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};

use super::source::Symbol;
use crate::model::{Cause, Chip, CodeProblem, ElfAddress, GpuAddress};

pub(super) type Elf<'a> = ElfFile64<'a, LittleEndian>;

pub(super) const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(super) const COMPRESSED_BUNDLE_MAGIC: &[u8] = b"CCOB";

/// A stretch of machine code, and where it lies in the file.
pub(super) struct Segment {
    pub address: ElfAddress,
    pub file_offset: u64,
    pub bytes: u64,
}

pub(super) fn parse(bytes: &[u8]) -> Result<Elf<'_>, CodeProblem> {
    if bytes.starts_with(BUNDLE_MAGIC) || bytes.starts_with(COMPRESSED_BUNDLE_MAGIC) {
        return Err(CodeProblem::OffloadBundle);
    }
    if bytes.is_empty() {
        return Err(CodeProblem::Empty);
    }
    let elf = Elf::parse(bytes).map_err(|error| CodeProblem::NotElf(Cause::new(error)))?;
    if elf.elf_header().e_machine(LittleEndian) != object::elf::EM_AMDGPU {
        return Err(CodeProblem::NotForAmdGpu);
    }
    Ok(elf)
}

/// The chip that the file was built for, unless this version does not know it.
pub(super) fn chip(elf: &Elf) -> Option<&'static Chip> {
    Chip::from_elf_flags(elf.elf_header().e_flags(LittleEndian).0)
}

pub(super) fn code_segments(elf: &Elf) -> Vec<Segment> {
    let segment = |address, (file_offset, bytes)| Segment { address: ElfAddress(address), file_offset, bytes };
    let executable = elf.segments().filter(|found| found.permissions().executable());
    let mut segments: Vec<_> = executable.map(|found| segment(found.address(), found.file_range())).collect();
    // PAL's files have no segments.
    if segments.is_empty()
        && let Some(text) = elf.section_by_name(".text")
        && let Some(file_range) = text.file_range()
    {
        segments.push(segment(text.address(), file_range));
    }
    segments.retain(|segment| segment.address.0 <= GpuAddress::MASK);
    segments
}

/// The function symbols, sorted by address. Of several at one address, the longest is kept.
pub(super) fn functions(elf: &Elf) -> Vec<Symbol> {
    const LONGEST_NAME: usize = 1 << 16;
    let all = elf.symbols().chain(elf.dynamic_symbols());
    let mut found: Vec<_> = all.filter(|symbol| symbol.kind() == SymbolKind::Text && !symbol.is_undefined()).collect();
    found.sort_by_key(|symbol| (symbol.address(), Reverse(symbol.size())));
    found.dedup_by_key(|symbol| symbol.address());

    // Names can share bytes in the file, so their total is not bounded by its size.
    let mut room_for_names = 4 * elf.data().len();
    let mut functions = Vec::new();
    for (index, symbol) in found.iter().enumerate() {
        let name = symbol.name_bytes().unwrap_or_default();
        if name.len() > room_for_names {
            break;
        }
        room_for_names -= name.len();
        let start = ElfAddress(symbol.address());
        let end = match symbol.size() {
            // Hand-written kernels may have no size.
            0 => found.get(index + 1).map_or(ElfAddress::MAX, |next| ElfAddress(next.address())),
            size => start.after(size),
        };
        let name = String::from_utf8_lossy(&name[..name.len().min(LONGEST_NAME)]).into();
        functions.push(Symbol { name, addresses: start..end });
    }
    functions
}

/// The names of all symbols, labels included, that lie in one of `ranges`. Those must be sorted.
pub(super) fn names_within<'a>(elf: &Elf<'a>, ranges: &[Range<ElfAddress>]) -> Vec<&'a str> {
    let is_within = |address: ElfAddress| {
        let below = ranges.partition_point(|range| range.start <= address);
        ranges[..below].last().is_some_and(|range| range.contains(&address))
    };
    let all = elf.symbols().chain(elf.dynamic_symbols());
    let within = all.filter(|symbol| is_within(ElfAddress(symbol.address())));
    let mut names: Vec<_> = within.filter_map(|symbol| symbol.name().ok()).filter(|name| !name.is_empty()).collect();
    names.sort_unstable();
    names.dedup();
    names
}
