//! Source lines from a code object's DWARF.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use addr2line::gimli::{self, DwarfSections, EndianSlice, LittleEndian};
use object::{Object, ObjectSection};

use super::function::Function;
use super::kernel_names::kernel_named;
use super::object::{CodeObject, Elf};
use crate::limits;
use crate::model::{SourceLine, printable};

type Context<'a> = addr2line::Context<EndianSlice<'a, LittleEndian>>;
type Chain = Arc<[SourceLine]>;

const DEEPEST_INLINING: usize = 64;

/// For each instruction its line, then the lines from which it was inlined. Broken DWARF gives an error.
pub(super) fn read(object: &CodeObject, function: &Function) -> Result<Vec<Chain>, gimli::Error> {
    let elf = object.elf();
    let sections = DwarfSections::load(|id| {
        Ok::<_, gimli::Error>(elf.as_ref().and_then(|elf| section(elf, id.name())).unwrap_or_default())
    })?;
    let context = Context::from_dwarf(sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian)))?;
    let mut names = Names::default();
    let mut previous = Chain::default();
    let chains = function.ops.iter().map(|op| {
        // Code that the compiler attributes to line 0 keeps the line before it, as in AMD's tables.
        if let Some(chain) = chain(&context, op.address, &mut names)?.filter(|chain| **chain != *previous) {
            previous = chain.into();
        }
        Ok(previous.clone())
    });
    chains.collect()
}

fn section<'a>(elf: &Elf<'a>, name: &str) -> Option<Cow<'a, [u8]>> {
    let data = elf.section_by_name(name)?.compressed_data().ok()?;
    (data.uncompressed_size <= limits::INFLATION_RATIO * data.data.len() as u64).then(|| data.decompress().ok())?
}

/// Cleans or demangles each name once.
#[derive(Default)]
struct Names {
    files: HashMap<String, Arc<str>>,
    functions: HashMap<String, Arc<str>>,
}

fn remembered(known: &mut HashMap<String, Arc<str>>, raw: &str, make: impl Fn(&str) -> String) -> Arc<str> {
    known.get(raw).cloned().unwrap_or_else(|| known.entry(raw.into()).or_insert(make(raw).into()).clone())
}

fn chain(context: &Context, address: u64, names: &mut Names) -> Result<Option<Vec<SourceLine>>, gimli::Error> {
    let mut frames = context.find_frames(address).skip_all_loads()?;
    let mut chain = Vec::new();
    while let Some(frame) = frames.next()?.filter(|_| chain.len() < DEEPEST_INLINING) {
        let place = frame.location.and_then(|location| Some((location.file?, location.line.filter(|&line| line > 0)?)));
        let function = frame.function.as_ref().and_then(|name| name.raw_name().ok()).unwrap_or_default();
        match place {
            Some((file, line)) => chain.push(SourceLine {
                file: remembered(&mut names.files, file, printable),
                line,
                function: remembered(&mut names.functions, &function, |symbol| kernel_named(symbol).name),
            }),
            None if chain.is_empty() => break,
            None => {}
        }
    }
    Ok((!chain.is_empty()).then_some(chain))
}

/// What to tell the user if these lines will not help them.
pub(super) fn advice(chains: &[Chain]) -> Option<String> {
    const WORTH_JUDGING: usize = 100;
    let mut counts = HashMap::new();
    chains.iter().filter_map(|chain| chain.first()).for_each(|line| *counts.entry(line).or_insert(0) += 1);
    match counts.into_iter().max_by_key(|&(_, count)| count) {
        None => Some("has no source lines; to see them, build with -g or -gline-tables-only (Triton: leave TRITON_DISABLE_LINE_INFO unset)".into()),
        Some((line, count)) if chains.len() >= WORTH_JUDGING && count * 10 >= chains.len() * 9 => Some(format!(
            "has nearly all its code on one source line, {}; rebuild with -g, with the kernel's body outside macros, \
             and have a code generator emit locations",
            line.short()
        )),
        Some(_) => None,
    }
}
