//! The full text of instructions, from llvm-objdump.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};

use super::elf;
use super::function::Function;
use super::object::CodeObject;
use super::source::Texts;
use crate::host::{Bytes, Disassembler, is_fault_of_machine, run_disassembler};
use crate::model::{Cause, ElfAddress, Generation, Warning, printable};

/// Text by the address and length of its instruction.
type Lines = HashMap<(ElfAddress, u8), String>;

/// Fills in [`Function::disassembly`] for those of the object's `functions` that lack it.
///
/// Normally one process serves them all. A function that gets nothing from it has another try by itself, since a
/// disassembler can crash on one function and be right about the others.
///
/// The only error is a fault of this machine. That is not kept with the functions, since a later run may not have it.
pub(super) fn disassemble(
    object: &CodeObject,
    mut functions: Vec<Arc<Function>>,
    disassembler: &Disassembler,
    spool_folder: Option<&Path>,
) -> io::Result<()> {
    let Some(file) = object.source.elf_file() else { return Ok(()) };
    if functions.iter().all(|function| function.disassembly.get().is_some()) {
        return Ok(());
    }
    let _turn = object.disassembling.lock().unwrap_or_else(PoisonError::into_inner);
    functions.retain(|function| function.disassembly.get().is_none());
    functions.sort_by_key(|function| function.start());
    functions.dedup_by_key(|function| function.start());
    let programs = disassembler.programs();
    for wave64 in [false, true] {
        let job = Job { object, file, programs: &programs, wave64, spool_folder };
        let alike: Vec<&Function> =
            functions.iter().map(Arc::as_ref).filter(|function| runs_as_wave64(object, function) == wave64).collect();
        if alike.len() > 1 {
            job.together(&alike);
        }
        for function in alike.into_iter().filter(|function| function.disassembly.get().is_none()) {
            let texts = job.alone(function)?;
            function.disassembly.get_or_init(|| texts);
        }
    }
    Ok(())
}

/// From gfx10 on, the text of some operands depends on the wave size, and LLVM assumes 32.
fn runs_as_wave64(object: &CodeObject, function: &Function) -> bool {
    let is_gfx9 = object.source.generation() == Generation::Gfx9;
    let note = object.symbol_at(function.start()).and_then(|symbol| object.source.kernel_note(&symbol.name));
    !is_gfx9 && note.is_some_and(|note| note.wave_size == 64)
}

struct Job<'a> {
    object: &'a CodeObject,
    file: &'a Bytes,
    programs: &'a [PathBuf],
    wave64: bool,
    spool_folder: Option<&'a Path>,
}

impl Job<'_> {
    /// `functions` are sorted. Much other code may lie between them, so they are named by their symbols.
    fn together(&self, functions: &[&Function]) {
        let Ok(elf) = elf::parse(self.file) else { return };
        let ranges: Vec<_> = functions.iter().map(|function| function.addresses()).collect();
        let mut arguments = self.arguments(ranges[0].start..ranges[ranges.len() - 1].end);
        // llvm-objdump takes a label for the end of a symbol, so the labels must be named too.
        arguments.extend(elf::names_within(&elf, &ranges).iter().map(|name| format!("--disassemble-symbols={name}")));
        for program in self.programs {
            let Ok(printout) = run_disassembler(program, &arguments, self.file, self.spool_folder) else { continue };
            if !printout.is_whole {
                continue;
            }
            let lines = parse(&printout.text);
            let mut is_of_use = false;
            for function in functions {
                if let Some(texts) = texts_of(function, &lines) {
                    function.disassembly.get_or_init(|| Ok(texts));
                    is_of_use = true;
                }
            }
            if is_of_use {
                return;
            }
        }
    }

    fn alone(&self, function: &Function) -> io::Result<Result<Texts, Warning>> {
        if self.programs.is_empty() {
            return Ok(Err(Warning::NoDisassembler));
        }
        let arguments = self.arguments(function.addresses());
        let mut cause = None;
        for program in self.programs {
            match run_disassembler(program, &arguments, self.file, self.spool_folder) {
                Ok(printout) if let Some(texts) = texts_of(function, &parse(&printout.text)) => return Ok(Ok(texts)),
                Ok(_) => {}
                Err(error) if is_fault_of_machine(&error) => return Err(error),
                Err(error) => cause = Some(Cause::new(error)),
            }
        }
        Ok(Err(Warning::DisassemblerFailed { cause }))
    }

    fn arguments(&self, addresses: Range<ElfAddress>) -> Vec<String> {
        let mut arguments = vec![
            "--disassemble".into(),
            "--disassemble-zeroes".into(),
            format!("--start-address={}", addresses.start.0),
            format!("--stop-address={}", addresses.end.0),
        ];
        if let Some(chip) = self.object.source.chip() {
            arguments.push(format!("--mcpu={}", chip.name));
        }
        if self.wave64 {
            arguments.push("--mattr=+wavefrontsize64".into());
        }
        arguments
    }
}

fn parse(printout: &str) -> Lines {
    printout.lines().filter_map(instruction_in).collect()
}

/// Reads `TEXT // ADDRESS: WORDS`.
fn instruction_in(line: &str) -> Option<((ElfAddress, u8), String)> {
    let (text, comment) = line.strip_prefix('\t')?.split_once("//")?;
    // Words that LLVM cannot decode come as directives such as `.long`.
    if text.starts_with('.') {
        return None;
    }
    let (address, words) = comment.split_once(':')?;
    let address = ElfAddress(u64::from_str_radix(address.trim(), 16).ok()?);
    let is_word = |word: &&str| word.len() == 8 && u32::from_str_radix(word, 16).is_ok();
    let bytes = u8::try_from(4 * words.split_whitespace().take_while(is_word).count()).ok()?;
    Some(((address, bytes), printable(text.trim())))
}

fn texts_of(function: &Function, lines: &Lines) -> Option<Texts> {
    function.texts_if_they_fit(|op| lines.get(&(op.address, op.bytes)).cloned())
}
