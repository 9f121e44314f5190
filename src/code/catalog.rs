//! The functions of one capture, with the indices of their instructions.
//!
//! The kernels that the survey found, and the functions that they may call, are numbered by address before any wave
//! is decoded. So an instruction has the same index in all streams, whatever the order in which waves reach it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;

use super::classify::Flow;
use super::disassembly::disassemble;
use super::function::Function;
use super::placed::{Asked, Operands, PlacedFunction};
use super::program::{Placement, Program};
use super::saved::SavedText;
use super::source::Texts;
use crate::error::{Error, Result};
use crate::host::Disassembler;
use crate::limits;
use crate::model::{Address, InputProblem, SiteIndex, Warning};

/// The text that the profiler saved beside a capture. It is large, and so is read only when it is needed.
pub(crate) type LazySavedText = LazyLock<SavedText, Box<dyn FnOnce() -> SavedText + Send>>;

/// Where to get operands from. Saved text comes first, as it needs no process.
pub(crate) struct OperandSources {
    pub saved: LazySavedText,
    pub disassembler: Disassembler,
}

/// Identifies a placed function by its file's placement and its start. The order is that of the indices.
pub(super) type FunctionKey = (Placement, Address);

/// An instruction, by its function and its position there.
pub(super) struct Found {
    pub key: FunctionKey,
    pub placed: Arc<PlacedFunction>,
    pub position: u32,
}

struct Numbered {
    first: SiteIndex,
    /// The GPU address after its last instruction.
    end: u64,
}

pub(crate) struct Catalog {
    pub program: Arc<Program>,
    /// This takes the place of the program's own placements, to try it out.
    trial: Option<Placement>,
    operands: Option<OperandSources>,
    placed: Mutex<BTreeMap<FunctionKey, Arc<PlacedFunction>>>,
    /// The functions that were numbered in advance.
    numbered: BTreeMap<FunctionKey, Numbered>,
    first_free_index: SiteIndex,
    /// The first file that a fault of this machine kept from being disassembled, and that fault.
    fault: OnceLock<(usize, InputProblem)>,
}

impl Catalog {
    /// How much code that is only called is numbered in advance, in each code object. A library can have far more.
    const CALLABLE_BYTES: u64 = 128 << 10;

    /// Numbers the kernels at `entries` and what they may call. With `operands`, [`disassemble_all`] must follow.
    pub fn new(program: Arc<Program>, entries: &BTreeSet<Address>, operands: Option<OperandSources>) -> Self {
        let mut catalog = Self::empty(program, None, operands);
        let mut instructions = 0;
        let mut searched_for_callees = BTreeSet::new();
        for &entry in entries {
            if instructions >= limits::LISTED_INSTRUCTIONS {
                break;
            }
            let Some(kernel) = catalog.place(entry) else { continue };
            instructions += kernel.placed.function.ops.len();
            let (placement, _) = kernel.key;
            if makes_calls(&kernel.placed.function) && searched_for_callees.insert(placement) {
                instructions += catalog.place_callable_beside(&kernel.placed);
            }
        }
        for (&key, placed) in catalog.placed.get_mut().unwrap_or_else(PoisonError::into_inner).iter() {
            let end = placed.address_of(placed.function.addresses().end).gpu;
            catalog.numbered.insert(key, Numbered { first: catalog.first_free_index, end });
            catalog.first_free_index = catalog.first_free_index.after(placed.function.ops.len() as u32);
        }
        catalog
    }

    /// A catalog in which all addresses lie in one placement.
    pub(super) fn on_trial(program: Arc<Program>, placement: Placement) -> Self {
        Self::empty(program, Some(placement), None)
    }

    fn empty(program: Arc<Program>, trial: Option<Placement>, operands: Option<OperandSources>) -> Self {
        Self {
            program,
            trial,
            operands,
            placed: Mutex::default(),
            numbered: BTreeMap::new(),
            first_free_index: SiteIndex(0),
            fault: OnceLock::new(),
        }
    }

    /// Places the functions of the kernel's object that are no kernels, and counts their instructions.
    fn place_callable_beside(&self, kernel: &PlacedFunction) -> usize {
        let source = &kernel.object.source;
        let mut room = Self::CALLABLE_BYTES;
        let mut instructions = 0;
        for symbol in source.symbols().iter().filter(|symbol| source.kernel_note(&symbol.name).is_none()) {
            let Some(left) = room.checked_sub(symbol.addresses.end.0 - symbol.addresses.start.0) else { continue };
            room = left;
            if let Some(callable) = self.place(kernel.address_of(symbol.addresses.start)) {
                instructions += callable.placed.function.ops.len();
            }
        }
        instructions
    }

    /// The index of a function's first instruction, if it was numbered in advance.
    pub(super) fn first_index(&self, key: &FunctionKey) -> Option<SiteIndex> {
        self.numbered.get(key).map(|numbered| numbered.first)
    }

    /// Whether `address` lies in a function that was numbered in advance. To tell, nothing is decoded.
    pub(super) fn has_numbered(&self, address: Address) -> bool {
        let Some(placement) = self.program.locate(address) else { return false };
        let nearest = self.numbered.range(..=(placement, address)).next_back();
        nearest.is_some_and(|(&(found, _), numbered)| found == placement && address.gpu < numbered.end)
    }

    /// From here on, each stream numbers the functions that only its waves reveal.
    pub(super) fn first_free_index(&self) -> SiteIndex {
        self.first_free_index
    }

    /// The instruction that a wave has reached. If its function is new, this also gets its operands.
    pub(super) fn find(&self, address: Address) -> Option<Found> {
        let found = self.place(address)?;
        if matches!(found.placed.operands, Operands::Disassembled) {
            self.disassemble(&found.placed, vec![found.placed.function.clone()]);
        }
        Some(found)
    }

    fn place(&self, address: Address) -> Option<Found> {
        let placement = self.trial.or_else(|| self.program.locate(address))?;
        let elf_address = placement.elf_address(address);
        let object = self.program.entered(placement.file)?;
        let function = object.function_at(elf_address)?;
        let position = function.position_of(elf_address)?;
        let start = address.moved(function.start().distance_from(elf_address));
        let new = || PlacedFunction {
            object: object.clone(),
            file: placement.file,
            kernel: self.program.kernel_in(placement, elf_address),
            start,
            operands: self.operands_of(placement.file, &function),
            function,
            asked: Asked::default(),
        };
        let key = (placement, start);
        let mut placed = self.placed.lock().unwrap_or_else(PoisonError::into_inner);
        Some(Found { key, placed: placed.entry(key).or_insert_with(|| Arc::new(new())).clone(), position })
    }

    fn operands_of(&self, file: usize, function: &Function) -> Operands {
        let Some(sources) = &self.operands else { return Operands::Unwanted };
        let own = self.program.entered(file).and_then(|object| object.source.texts(&function.ops));
        match own.or_else(|| self.saved_texts(sources, file, function)) {
            Some(texts) => Operands::Given(texts),
            None if sources.disassembler == Disassembler::Off => Operands::Unwanted,
            None => Operands::Disassembled,
        }
    }

    fn saved_texts(&self, sources: &OperandSources, file: usize, function: &Function) -> Option<Texts> {
        let id = self.program.file(file).id?;
        for warning in &sources.saved.warnings {
            self.program.warn(Warning::Input(warning.clone()));
        }
        function.texts_if_they_fit(|op| sources.saved.code.text_at(id, op.address).map(str::to_owned))
    }

    /// All `functions` are of the code object that holds `one_of_them`.
    fn disassemble(&self, one_of_them: &PlacedFunction, functions: Vec<Arc<Function>>) {
        let spool_folder = self.program.spool_folder.as_deref();
        if let Some(sources) = &self.operands
            && let Err(error) = disassemble(&one_of_them.object, functions, &sources.disassembler, spool_folder)
        {
            self.fault.get_or_init(|| (one_of_them.file, error.into()));
        }
    }

    /// Fails if a fault of this machine has left a function without its operands.
    pub fn check_machine(&self) -> Result<()> {
        let Some((file, problem)) = self.fault.get() else { return Ok(()) };
        Err(Error::input(&self.program.file(*file).path, problem.clone()))
    }

    fn placed_functions(&self) -> Vec<Arc<PlacedFunction>> {
        self.placed.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    /// The warnings about the capture's code so far, sorted by their text.
    pub fn warnings(&self) -> Vec<Warning> {
        for placed in self.placed_functions() {
            for warning in placed.warnings() {
                self.program.warn(warning);
            }
        }
        self.program.warnings()
    }
}

fn makes_calls(function: &Function) -> bool {
    function.ops.iter().any(|op| matches!(op.flow, Flow::Call | Flow::Indirect { .. }))
}

/// Gets the operands of all functions in `catalogs`, with one process for each code object. Once `is_cancelled` says
/// so, no further one starts.
pub(crate) fn disassemble_all<'a>(catalogs: impl Iterator<Item = &'a Catalog>, is_cancelled: impl Fn() -> bool + Sync) {
    struct Job<'a> {
        catalog: &'a Catalog,
        first: Arc<PlacedFunction>,
        functions: Vec<Arc<Function>>,
    }
    let mut jobs = HashMap::new();
    for catalog in catalogs {
        for placed in catalog.placed_functions() {
            if matches!(placed.operands, Operands::Disassembled) {
                let new = || Job { catalog, first: placed.clone(), functions: Vec::new() };
                jobs.entry(Arc::as_ptr(&placed.object)).or_insert_with(new).functions.push(placed.function.clone());
            }
        }
    }
    let jobs: Vec<Job> = jobs.into_values().collect();
    jobs.into_par_iter().for_each(|job| {
        if !is_cancelled() {
            job.catalog.disassemble(&job.first, job.functions);
        }
    });
}
