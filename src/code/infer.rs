//! Works out where a code object was loaded when nothing records it.
//!
//! Loads are page-aligned, so only kernels whose entry agrees with a wave's in the low 12 bits are candidates. One
//! is accepted if it alone walks a whole wave. If damage leaves no whole wave, it must fit what is left of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::catalog::Catalog;
use super::file::CodeFile;
use super::program::{Placement, Program};
use super::source::PRELOAD_BYTES;
use super::stitch::{PartialFit, Stitcher};
use super::stream_code::StreamCode;
use super::walk_rules::WalkRules;
use crate::decode::{Decoder, Item, Records, Setup, StepOutput, Stream, Survey};
use crate::limits;
use crate::model::{Address, CodeProblem, Cycles, ElfAddress, GpuAddress, Warning, Wave, WaveId};

const PAGE_BYTES: u64 = 4096;
/// A damaged wave fits nothing, and one bad byte can damage all that are running. So several are tried, some at once.
const MOST_WAVES_TRIED: u32 = 32;
const MOST_WAVES_ON_TRIAL: u32 = 8;

/// A stream whose waves can tell where code lies.
pub(crate) struct Witness<'a> {
    pub stream: &'a Stream,
    pub survey: &'a Survey,
    pub setup: Setup,
}

impl Witness<'_> {
    fn traced_entries(&self) -> impl Iterator<Item = Address> {
        let traced = self.survey.launches.iter().filter(|launch| launch.traced_waves > 0);
        traced.map(|launch| launch.dispatch.entry)
    }
}

/// An entry address whose code is not known yet.
struct UnknownEntry {
    candidates: Vec<Candidate>,
    /// How many of its waves have been walked to their end.
    waves_tried: u32,
    /// How many are being walked.
    waves_on_trial: u32,
}

struct Candidate {
    placement: Placement,
    /// It is made for the first walk.
    code: Option<StreamCode>,
    /// Whether a wave that is not whole fitted as far as it went.
    fits_a_remnant: bool,
    /// Where the waves that fitted for long stopped fitting.
    stops: Vec<ElfAddress>,
}

impl Candidate {
    fn new(placement: Placement) -> Self {
        Self { placement, code: None, fits_a_remnant: false, stops: Vec::new() }
    }

    fn weigh(&mut self, fit: Option<PartialFit>) {
        match fit {
            Some(PartialFit::AllRecords) => self.fits_a_remnant = true,
            Some(PartialFit::UpTo(address)) => self.stops.push(address),
            None => {}
        }
    }

    /// Code of another build stops all waves on one path at the same instruction. Damage stops each wherever it is.
    fn fits_damaged_waves(&self) -> bool {
        let places = self.stops.iter().collect::<BTreeSet<_>>().len();
        self.fits_a_remnant || (places > 1 && places == self.stops.len())
    }

    fn code(&mut self, program: &Arc<Program>) -> &mut StreamCode {
        let on_trial = || StreamCode::new(Arc::new(Catalog::on_trial(program.clone(), self.placement)));
        self.code.get_or_insert_with(on_trial)
    }
}

/// One wave, walked through all candidates that still fit.
struct Trial {
    entry: Address,
    /// Each walk comes with the position of its candidate.
    walks: Vec<(usize, Stitcher)>,
    has_records: bool,
}

struct Inference {
    program: Arc<Program>,
    unknown: BTreeMap<Address, UnknownEntry>,
    /// For each entry that was tried, the placements that fit its last wave.
    fitting: BTreeMap<Address, Vec<Placement>>,
}

/// Adds to `program` the placements that waves confirm. It gives up early once `is_cancelled` says so.
pub(crate) fn infer_loads(program: Program, witnesses: &[Witness], is_cancelled: impl Fn() -> bool) -> Program {
    let mut unknown = BTreeMap::new();
    let entries: BTreeSet<Address> = witnesses.iter().flat_map(Witness::traced_entries).collect();
    let limit = limits::INFERRED_ENTRIES;
    for &entry in entries.iter().take(limit) {
        let candidates = candidates(&program, entry).into_iter().map(Candidate::new).collect();
        unknown.insert(entry, UnknownEntry { candidates, waves_tried: 0, waves_on_trial: 0 });
    }
    unknown.retain(|_, entry| !entry.candidates.is_empty());
    if !program.is_empty() && entries.iter().skip(limit).any(|&entry| program.locate(entry).is_none()) {
        program.warn(Warning::TooManyEntries { limit });
    }

    let mut inference = Inference { program: Arc::new(program), unknown, fitting: BTreeMap::new() };
    for witness in witnesses {
        if witness.traced_entries().any(|entry| inference.unknown.contains_key(&entry)) {
            inference.try_stream(witness, &is_cancelled);
        }
    }
    drop(inference.unknown);
    let mut program = Arc::into_inner(inference.program).expect("only candidates share the program, and they are gone");
    for (entry, fitting) in inference.fitting {
        adopt(&mut program, entry, fitting);
    }
    program
}

fn candidates(program: &Program, entry: Address) -> Vec<Placement> {
    let located = program.locate(entry);
    let mut found = match located {
        Some(placement) if program.file(placement.file).explicit => return Vec::new(),
        Some(_) => Vec::new(),
        None => program.recorded_at(entry).collect(),
    };
    let may_lie_there = |file: &CodeFile| {
        if file.explicit {
            // A file that the user named may replace one that was found.
            return file.base.is_none();
        }
        located.is_none() && (file.id.is_none() || !entry.is_in_a_load())
    };
    for (file, _) in program.files().filter(|(_, file)| may_lie_there(file)) {
        let object = match program.open(file) {
            Ok(object) => object,
            Err(problem @ (CodeProblem::Unreadable(_) | CodeProblem::OffloadBundle)) => {
                program.warn(Warning::UnusableCodeObject {
                    path: program.file(file).path.clone(),
                    problem: problem.clone(),
                });
                continue;
            }
            // Any file may have a code object's name, such as a job's log.
            Err(_) => continue,
        };
        for symbol in object.source.symbols() {
            for skipped in [0, PRELOAD_BYTES] {
                let start = symbol.addresses.start.after(skipped);
                if symbol.addresses.contains(&start) && can_be_entry(start, entry) {
                    found.push(Placement { file, base: GpuAddress(entry.gpu - start.0), inferred: true });
                }
            }
        }
    }
    let is_named = |placement: &Placement| program.file(placement.file).explicit;
    if found.len() > limits::CODE_CANDIDATES && found.iter().any(is_named) {
        found.retain(is_named);
    }
    if found.len() > limits::CODE_CANDIDATES {
        program.warn(Warning::TooManyCandidates { entry, limit: limits::CODE_CANDIDATES });
        return Vec::new();
    }
    found
}

fn can_be_entry(start: ElfAddress, entry: Address) -> bool {
    let agrees =
        if entry.is_in_a_load() { start.0 == entry.offset } else { start.0 % PAGE_BYTES == entry.gpu % PAGE_BYTES };
    agrees && start.0 <= entry.gpu
}

impl Inference {
    fn try_stream(&mut self, witness: &Witness, is_cancelled: impl Fn() -> bool) {
        let rules = WalkRules {
            generation: self.program.generation,
            silent_barrier_waits: witness.survey.silent_barrier_waits,
        };
        let mut decoder = Decoder::new(witness.stream, &witness.setup);
        let mut trials: HashMap<WaveId, Trial> = HashMap::new();
        let mut output = StepOutput::default();
        while !self.unknown.is_empty() && !is_cancelled() && decoder.step(&mut output) {
            for item in output.items.drain(..) {
                match item {
                    Item::Begin(wave) if let Some(trial) = self.begin_trial(&wave, rules) => {
                        trials.insert(wave.id, trial);
                    }
                    Item::Records(id, part) if let Some(trial) = trials.get_mut(&id) => self.push(trial, &part, None),
                    Item::End(wave, part) if let Some(mut trial) = trials.remove(&wave.id) => {
                        self.push(&mut trial, &part, Some(wave.end));
                        self.end_trial(trial, wave.complete);
                    }
                    _ => {}
                }
            }
        }
    }

    fn begin_trial(&mut self, wave: &Wave, rules: WalkRules) -> Option<Trial> {
        let entry = wave.occupant.entry;
        let unknown = self.unknown.get_mut(&entry).filter(|unknown| unknown.waves_on_trial < MOST_WAVES_ON_TRIAL)?;
        unknown.waves_on_trial += 1;
        let walks = (0..unknown.candidates.len()).map(|candidate| (candidate, Stitcher::new(rules, wave.begin)));
        Some(Trial { entry, walks: walks.collect(), has_records: false })
    }

    fn push(&mut self, trial: &mut Trial, part: &Records, end: Option<Cycles>) {
        let Some(unknown) = self.unknown.get_mut(&trial.entry) else { return };
        trial.has_records |= !part.instructions.is_empty();
        for (candidate, stitcher) in &mut trial.walks {
            let candidate = &mut unknown.candidates[*candidate];
            stitcher.push(candidate.code(&self.program), part.clone(), end);
            if stitcher.has_failed() || end.is_some() {
                candidate.weigh(stitcher.partial_fit(end.is_some()));
            }
        }
        trial.walks.retain(|(_, stitcher)| !stitcher.has_failed());
    }

    fn end_trial(&mut self, trial: Trial, wave_is_complete: bool) {
        let Some(unknown) = self.unknown.get_mut(&trial.entry) else { return };
        unknown.waves_on_trial -= 1;
        if !trial.has_records {
            return;
        }
        unknown.waves_tried += u32::from(wave_is_complete);
        let mut fitting = Vec::new();
        for (candidate, stitcher) in trial.walks {
            let candidate = &mut unknown.candidates[candidate];
            if wave_is_complete && stitcher.is_whole(candidate.code(&self.program)) {
                fitting.push(candidate.placement);
            }
        }
        let is_settled = !fitting.is_empty() || unknown.waves_tried == MOST_WAVES_TRIED;
        if fitting.is_empty() {
            let likely = unknown.candidates.iter().filter(|candidate| candidate.fits_damaged_waves());
            fitting.extend(likely.map(|candidate| candidate.placement));
        }
        // A short piece of a wave that fits nothing says nothing against the code.
        if wave_is_complete || !fitting.is_empty() {
            self.fitting.insert(trial.entry, fitting);
        }
        if is_settled {
            self.unknown.remove(&trial.entry);
        }
    }
}

/// Copies of one kernel count as one candidate, and a file that the user named outranks those that were found.
fn adopt(program: &mut Program, entry: Address, mut fitting: Vec<Placement>) {
    let is_named = |placement: &Placement| program.file(placement.file).explicit;
    if fitting.iter().any(is_named) {
        fitting.retain(is_named);
    }
    let Some(&first) = fitting.first() else { return program.warn(Warning::NoCodeFits { entry }) };
    let identity = |placement: Placement| {
        let object = program.open(placement.file).ok()?;
        let symbol = object.symbol_at(placement.elf_address(entry))?;
        Some((&symbol.name, placement.base, object.source.machine_code(symbol.addresses.clone())?.to_vec()))
    };
    if fitting.iter().any(|&other| identity(other) != identity(first)) {
        return program.warn(Warning::SeveralKernelsFit { entry, kernels: fitting.len() });
    }
    if first.inferred {
        program.warn(Warning::LoadInferred { path: program.file(first.file).path.clone(), base: first.base.0 });
    }
    program.confirm(entry, first);
}
