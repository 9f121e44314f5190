//! All the code of one capture: which file lies at an address. A file is opened only when a wave enters it.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::assembly::Assembly;
use super::cache::CodeCache;
use super::file::{CodeFile, LoaderEvent};
use super::kernel_names::kernel_named;
use super::object::CodeObject;
use super::saved::SavedCode;
use super::source::PRELOAD_BYTES;
use crate::model::{Address, Chip, CodeProblem, ElfAddress, Generation, GpuAddress, InputProblem, Kernel, Warning};
use crate::{Error, Result};

/// A file at a GPU address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Placement {
    /// The position of the file among the capture's.
    pub file: usize,
    /// Where its ELF address 0 lies.
    pub base: GpuAddress,
    /// Whether the base was worked out rather than recorded.
    pub inferred: bool,
}

impl Placement {
    fn recorded(file: usize, base: GpuAddress) -> Self {
        Self { file, base, inferred: false }
    }

    pub fn elf_address(self, address: Address) -> ElfAddress {
        ElfAddress(address.gpu.wrapping_sub(self.base.0))
    }
}

/// What the files around a capture say about its code.
pub(crate) struct CodeAtHand<'a> {
    pub generation: Generation,
    pub files: &'a [CodeFile],
    pub loader_events: &'a [LoaderEvent],
    /// The profiler's kernel names, by the GPU address of their code.
    pub kernel_names: Arc<HashMap<u64, String>>,
}

struct ProgramFile {
    found: CodeFile,
    opened: OnceLock<Result<Arc<CodeObject>, CodeProblem>>,
}

pub(crate) struct Program {
    pub(super) generation: Generation,
    files: Vec<ProgramFile>,
    cache: Arc<CodeCache>,
    pub(super) spool_folder: Option<PathBuf>,
    /// The position of the file for each id of the load markers.
    by_id: HashMap<u64, usize>,
    /// Where the user put files.
    explicit: Vec<Placement>,
    /// Where metadata puts files, sorted by base.
    recorded: Vec<Placement>,
    /// Placements that a wave's records confirmed, each with that wave's entry.
    confirmed: Vec<(Address, Placement)>,
    kernel_names: Arc<HashMap<u64, String>>,
    kernels: Mutex<HashMap<(Placement, ElfAddress), Arc<Kernel>>>,
    /// The key is the text, so that neither their order nor their number depends on the threads.
    warnings: Mutex<BTreeMap<String, Warning>>,
}

impl Program {
    /// Fails if a code object that the user named cannot be used.
    pub fn new(code: CodeAtHand, cache: Arc<CodeCache>, spool_folder: Option<PathBuf>) -> Result<Self> {
        let mut program = Self {
            generation: code.generation,
            files: code.files.iter().map(|file| ProgramFile { found: file.clone(), opened: OnceLock::new() }).collect(),
            cache,
            spool_folder,
            by_id: HashMap::new(),
            explicit: Vec::new(),
            recorded: Vec::new(),
            confirmed: Vec::new(),
            kernel_names: code.kernel_names,
            kernels: Mutex::default(),
            warnings: Mutex::default(),
        };
        for (index, file) in code.files.iter().enumerate() {
            if let Some(id) = file.id {
                program.by_id.insert(id, index);
            }
            if let Some(base) = file.base {
                let placements = if file.explicit { &mut program.explicit } else { &mut program.recorded };
                placements.push(Placement::recorded(index, GpuAddress::truncated(base.0)));
            }
            if file.explicit
                && let Err(problem) = program.open(index)
            {
                return Err(Error::input(&file.path, InputProblem::UnusableCodeObject(problem.clone())));
            }
        }
        program.add_loader_events(code.loader_events);
        program.recorded.sort_by_key(|placement| (placement.base, placement.file));
        program.recorded.dedup();
        Ok(program)
    }

    /// Pairs an RGP file's loads with its code objects: by hash, or else by order if their numbers agree.
    fn add_loader_events(&mut self, events: &[LoaderEvent]) {
        if events.is_empty() {
            return;
        }
        let embedded: Vec<_> = self.files().filter(|(_, file)| !file.explicit).map(|(index, _)| index).collect();
        let by_hash: HashMap<_, _> = embedded.iter().filter_map(|&file| Some((self.hash_of(file)?, file))).collect();
        for (index, event) in events.iter().enumerate() {
            let file = match by_hash.get(&event.hash) {
                Some(&file) => file,
                None if embedded.len() == events.len() => index,
                None => continue,
            };
            self.recorded.push(Placement::recorded(file, event.base));
        }
    }

    /// Adds the objects of `saved` that have no usable file of their own, and says whether there was any.
    pub fn add_saved(&mut self, saved: &SavedCode, chip: &'static Chip, chip_is_assumed: bool) -> bool {
        let files_before = self.files.len();
        for (&id, text) in &saved.objects {
            if self.by_id.get(&id).is_some_and(|&file| self.open(file).is_ok()) {
                continue;
            }
            let object = CodeObject::new(Assembly::new(chip, text.clone()).assuming_its_chip(chip_is_assumed));
            let found = CodeFile { path: saved.path.clone(), id: Some(id), ..CodeFile::default() };
            self.by_id.insert(id, self.files.len());
            self.files.push(ProgramFile { found, opened: OnceLock::from(Ok(Arc::new(object))) });
        }
        self.files.len() > files_before
    }

    fn hash_of(&self, file: usize) -> Option<u128> {
        self.file(file).hash.or_else(|| self.open(file).ok()?.source.pipeline_hash())
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub(super) fn file(&self, file: usize) -> &CodeFile {
        &self.files[file].found
    }

    pub fn files(&self) -> impl Iterator<Item = (usize, &CodeFile)> {
        self.files.iter().map(|file| &file.found).enumerate()
    }

    pub(super) fn open(&self, file: usize) -> Result<&Arc<CodeObject>, &CodeProblem> {
        let ProgramFile { found, opened } = &self.files[file];
        opened.get_or_init(|| self.cache.open(found, self.generation, self.spool_folder.as_deref())).as_ref()
    }

    /// Opens a file that a wave is known to have entered, so that a failure is worth a warning.
    pub(super) fn entered(&self, file: usize) -> Option<&Arc<CodeObject>> {
        let opened = self.open(file);
        let path = &self.file(file).path;
        match opened {
            Err(problem) => self.warn(Warning::UnusableCodeObject { path: path.clone(), problem: problem.clone() }),
            Ok(object) if object.source.elf_file().is_some() && object.source.chip().is_none() => {
                let name = format!("the chip that {} was built for", path.display());
                self.warn(Warning::UnknownChip { name, assumed: self.generation.typical_chip() });
            }
            Ok(_) => {}
        }
        opened.ok()
    }

    pub fn warn(&self, warning: Warning) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.to_string(), warning);
    }

    /// The warnings so far, sorted by their text.
    pub fn warnings(&self) -> Vec<Warning> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    pub(super) fn confirm(&mut self, entry: Address, placement: Placement) {
        self.confirmed.push((entry, placement));
    }

    /// The file that lies at `address`. The user's word counts most, then a wave's records, the stream's load markers
    /// and at last the metadata.
    pub(super) fn locate(&self, address: Address) -> Option<Placement> {
        let explicit = self.explicit.iter().copied().find(|&placement| self.covers(placement, address));
        explicit
            .or_else(|| self.confirmed_at(address))
            .or_else(|| self.announced_at(address))
            .or_else(|| self.only_recorded_at(address))
    }

    fn covers(&self, placement: Placement, address: Address) -> bool {
        self.entered(placement.file).is_some_and(|object| object.source.has_code_at(placement.elf_address(address)))
    }

    fn confirmed_at(&self, address: Address) -> Option<Placement> {
        let in_same_load = || self.confirmed.iter().filter(|(entry, _)| entry.object == address.object);
        let for_this_entry = in_same_load().find(|(entry, _)| *entry == address);
        let found = for_this_entry.or_else(|| in_same_load().find(|(_, placement)| self.covers(*placement, address)));
        found.map(|&(_, placement)| placement)
    }

    fn announced_at(&self, address: Address) -> Option<Placement> {
        if !address.is_in_a_load() {
            return None;
        }
        let base = GpuAddress(address.gpu.wrapping_sub(address.offset));
        let placement = Placement::recorded(*self.by_id.get(&address.object)?, base);
        self.covers(placement, address).then_some(placement)
    }

    fn only_recorded_at(&self, address: Address) -> Option<Placement> {
        let mut recorded = self.recorded_at(address);
        let first = recorded.next()?;
        recorded.next().is_none().then_some(first)
    }

    /// What metadata puts at `address`. There can be several if the address was used again after an unload.
    pub(super) fn recorded_at(&self, address: Address) -> impl Iterator<Item = Placement> {
        let below = &self.recorded[..self.recorded.partition_point(|placement| placement.base.0 <= address.gpu)];
        let nearest_base = below.last().map(|placement| placement.base);
        let nearest = below.iter().rev().copied().take_while(move |placement| Some(placement.base) == nearest_base);
        nearest.filter(move |&placement| {
            // Where the stream names a load, a file with another id cannot be meant.
            let may_be_meant = !address.is_in_a_load() || self.file(placement.file).id.is_none();
            may_be_meant && self.covers(placement, address)
        })
    }

    pub fn has_code_at(&self, address: Address) -> bool {
        self.locate(address).is_some()
    }

    pub fn chip_at(&self, address: Address) -> Option<&'static Chip> {
        self.entered(self.locate(address)?.file)?.source.chip()
    }

    /// The kernel that holds `entry`, by its code object or else by the profiler's metadata.
    pub fn kernel_at(&self, entry: Address) -> Option<Arc<Kernel>> {
        if let Some(placement) = self.locate(entry)
            && let Some(kernel) = self.kernel_in(placement, placement.elf_address(entry))
        {
            return Some(kernel);
        }
        if !entry.is_known() {
            return None;
        }
        let name_before = |skipped: u64| self.kernel_names.get(&entry.gpu.checked_sub(skipped)?);
        let name = name_before(0).or(name_before(PRELOAD_BYTES))?;
        Some(Arc::new(kernel_named(name)))
    }

    pub(super) fn kernel_in(&self, placement: Placement, address: ElfAddress) -> Option<Arc<Kernel>> {
        let object = self.entered(placement.file)?;
        let symbol = object.symbol_at(address)?;
        let describe = || Arc::new(Kernel { load_inferred: placement.inferred, ..object.describe(symbol) });
        let mut kernels = self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        Some(kernels.entry((placement, symbol.addresses.start)).or_insert_with(describe).clone())
    }
}

#[cfg(test)]
impl Program {
    /// A program of one object, which is loaded at address 0.
    pub(super) fn of_object(object: CodeObject) -> Self {
        let files = [CodeFile { base: Some(GpuAddress(0)), ..CodeFile::default() }];
        let generation = object.source.generation();
        let at_hand = CodeAtHand { generation, files: &files, loader_events: &[], kernel_names: Arc::default() };
        let program = Self::new(at_hand, Arc::default(), None).unwrap();
        program.files[0].opened.get_or_init(|| Ok(Arc::new(object)));
        program
    }
}
