//! Puts a charge into words: its title, and the advice that fits what it mostly consists of.

use super::advice::{self, Advice};
use super::charges::{Charge, Item};
use super::draft::Draft;
use super::evidence::{self, has_narrow_accesses};
use super::lds_waits::{self, LdsAccess};
use super::phase;
use super::phrases::{percent, ranked, share};
use crate::analysis::cause::WaveCause;
use crate::analysis::figures::{FindingId, InstructionFigures, KernelFigures, MainPipe};
use crate::analysis::keys::Pipe;
use crate::model::Cycles;

pub(super) fn describe(charge: &Charge, kernel: &KernelFigures, pipe: &MainPipe) -> Draft {
    let (subject, advice) = subject_and_advice(charge, kernel, pipe);
    let time = percent(share(charge.cycles(), pipe.span));
    let title = match charge.id {
        FindingId::StartUp => format!("{subject} takes {} of the dispatch", percent(charge.ceiling)),
        FindingId::Prologue | FindingId::Epilogue => format!("{subject} takes {time} of the time"),
        FindingId::VectorWork if pipe.pipe == Pipe::Vector => format!("{subject} take {time} of the time"),
        _ if pipe.is_complete => format!("{subject} leave the {} unit idle for {time} of the time", pipe.pipe.name()),
        _ => format!("{subject} leave the SIMDs with nothing else to issue for {time} of the time"),
    };
    let mut draft = Draft::new(charge.id, title, advice, Some(charge.ceiling));
    draft.blame(&charge.instructions());
    draft.evidence = evidence::of(charge, kernel, pipe);
    if charge.id == FindingId::MemoryIssue
        && !has_narrow_accesses(kernel)
        && let Some(&(costliest, _)) = charge.instructions().first()
        && let Some(phase) = phase::around(costliest, kernel, pipe)
    {
        draft.evidence.insert(1, phase);
        draft.advice = advice::OVERLAP;
    }
    draft
}

fn subject_and_advice(charge: &Charge, kernel: &KernelFigures, pipe: &MainPipe) -> (&'static str, Advice) {
    match charge.id {
        FindingId::StartUp if pipe.no_wave > pipe.idle[WaveCause::StartUp] => {
            ("The time in which a SIMD waits for its next wave", advice::EMPTY_SIMDS)
        }
        FindingId::StartUp => ("Start-up", advice::START_UP),
        FindingId::Prologue => ("What comes before the main loop", advice::PROLOGUE),
        FindingId::Epilogue if is_mostly(charge, is_finish) => {
            ("The end of the waves, at which their stores drain,", advice::DRAINING_STORES)
        }
        FindingId::Epilogue => ("What comes after the main loop", advice::EPILOGUE),
        FindingId::MemoryLatency if is_a_pass_ahead(charge, kernel) => {
            ("Waits for global memory", advice::DEEPER_PREFETCH)
        }
        FindingId::MemoryLatency => ("Waits for global memory", advice::MEMORY_LATENCY),
        FindingId::ScalarMemoryLatency => ("Waits for scalar loads", advice::SCALAR_MEMORY_LATENCY),
        FindingId::LdsLatency => match lds_waits::costliest_kind(charge, kernel) {
            Some((LdsAccess::Shuffle, _)) => ("Waits for the LDS, above all for shuffles,", advice::SHUFFLES),
            Some((LdsAccess::Write, _)) => ("Waits for the LDS, above all for writes,", advice::LDS_WRITES),
            Some((LdsAccess::Read, _)) | None => ("Waits for the LDS", advice::LDS_LATENCY),
        },
        FindingId::MemoryIssue if has_narrow_accesses(kernel) => {
            ("Stalls in issuing loads and stores", advice::NARROW_ACCESSES)
        }
        FindingId::MemoryIssue => ("Stalls in issuing loads and stores", advice::MEMORY_ISSUE),
        FindingId::LdsIssue => ("Stalls in issuing LDS instructions", advice::LDS_ISSUE),
        FindingId::Barrier => ("Barriers", advice::BARRIER),
        FindingId::VectorWork if is_mostly_gaps(charge) => {
            ("Vector instructions and the gaps before them", advice::GAPS)
        }
        FindingId::VectorWork => ("Vector instructions", vector_advice(charge, pipe)),
        FindingId::LdsWork if is_mostly(charge, is_shuffle) => ("Shuffles through the LDS", advice::SHUFFLES),
        FindingId::LdsWork => ("LDS instructions", advice::LDS_WORK),
        FindingId::Dependency => ("ALU stalls and s_nop", advice::DEPENDENCY),
        FindingId::Spills => ("Accesses to scratch memory in a loop", advice::SPILLS),
        _ if is_mostly(charge, is_sleep) => ("Sleeping waves", advice::SLEEP),
        _ => ("Scalar and control instructions", advice::SCALAR_WORK),
    }
}

fn is_mostly(charge: &Charge, is_meant: fn(&Item) -> bool) -> bool {
    let meant: Cycles = charge.items.iter().filter(|item| is_meant(item)).map(|item| item.cycles).sum();
    share(meant, charge.cycles()) > 0.5
}

fn is_finish(item: &Item) -> bool {
    item.cause == WaveCause::Finish
}

fn is_sleep(item: &Item) -> bool {
    item.instruction.is_some_and(|instruction| instruction.mnemonic.starts_with("s_sleep"))
}

fn is_mostly_gaps(charge: &Charge) -> bool {
    is_mostly(charge, |item| item.cause == WaveCause::Gap)
}

fn is_shuffle(item: &Item) -> bool {
    item.instruction.is_some_and(|instruction| LdsAccess::of(instruction) == LdsAccess::Shuffle)
}

/// Whether the costliest wait is for a load that the pass before issued.
fn is_a_pass_ahead(charge: &Charge, kernel: &KernelFigures) -> bool {
    charge.instructions().first().is_some_and(|&(wait, _)| {
        let is_later_in_loop =
            |load: &InstructionFigures| load.innermost_loop == wait.innermost_loop && load.location > wait.location;
        wait.innermost_loop.is_some() && kernel.awaited_by(wait).first().is_some_and(|(load, _)| is_later_in_loop(load))
    })
}

/// The advice follows the kind of instruction that takes the most time, if that is a third or more.
fn vector_advice(charge: &Charge, pipe: &MainPipe) -> Advice {
    let instructions = charge.instructions();
    let kinds =
        ranked(instructions.iter().map(|&(instruction, cycles)| (VectorKind::of(&instruction.mnemonic), cycles)));
    match kinds.first().filter(|&&(_, cycles)| 3.0 * share(cycles, charge.cycles()) >= 1.0) {
        Some((VectorKind::Integer, _)) => advice::INTEGER_WORK,
        Some((VectorKind::Selection, _)) => advice::SELECTIONS,
        Some((VectorKind::Transcendental, _)) => advice::TRANSCENDENTALS,
        _ if pipe.pipe == Pipe::Matrix => advice::VECTOR_WORK_BESIDE_MATRIX,
        _ => advice::VECTOR_WORK,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum VectorKind {
    Integer,
    Selection,
    /// These come with the instructions that scale their inputs and results.
    Transcendental,
    Other,
}

impl VectorKind {
    fn of(mnemonic: &str) -> Self {
        let has = |words: &[&str]| mnemonic.split('_').any(|word| words.contains(&word));
        if has(&["cmp", "cmpx", "cndmask"]) {
            Self::Selection
        } else if has(&["exp", "log", "rcp", "rsq", "sqrt", "sin", "cos", "ldexp", "frexp", "div"]) {
            Self::Transcendental
        } else if has(&["u32", "i32", "u64", "i64", "b32", "b64"]) && !has(&["cvt", "mov", "accvgpr", "perm"]) {
            Self::Integer
        } else {
            Self::Other
        }
    }
}
