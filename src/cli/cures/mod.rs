//! What to do about each warning, kind of damage and bad input, in the terms of this program and of the profilers.

mod code;
mod input;
mod spool;

use std::io;

use crate::{Cures, Damage, Error, Place, RateSource, SourceProblem, Warning};

pub use spool::OTHER_TMPDIR;

pub fn cures() -> Cures {
    let mut cures = Cures::default();
    cures.warning = for_warning;
    cures.warning_label = for_warning_label;
    cures.input = input::for_problem;
    cures.damage = for_damage;
    cures
}

/// The error's text, followed by its cure.
pub fn explain(error: &Error) -> String {
    match error {
        Error::Input { path, cause, .. } => format!("{}: {}", path.display(), cures().explain_input(cause)),
        Error::Output(error) => explain_io(error),
        _ => error.to_string(),
    }
}

/// The text of an I/O error, followed by its cure.
pub fn explain_io(error: &io::Error) -> String {
    match spool::for_error(error) {
        Some(cure) => format!("{error}; {cure}"),
        None => error.to_string(),
    }
}

fn for_warning(warning: &Warning) -> Option<&'static str> {
    Some(match warning {
        Warning::Input(warning) => return input::for_warning(warning),
        Warning::TracedCuInferred { .. } => "--traced-cu sets another",
        Warning::AssumedClock(rate) => match rate.source {
            RateSource::Nominal => "--shader-clock sets another",
            RateSource::Guessed => "give the true rate with --shader-clock",
            _ => return None,
        },
        Warning::NoHostTime { .. } => "--merge needs those, so run rocprofv3 with --kernel-trace",
        Warning::NoCodeObject { .. } => {
            "keep rocprofv3's *_code_object_id_*.out files beside the streams, or give --code-object"
        }
        Warning::ChipGuessed { .. } | Warning::ChipLacksMnemonics { .. } => "--chip names another",
        Warning::ChipAssumed { .. } => "name it with --chip, or keep rocprofv3's *_agent_info.csv beside the capture",
        Warning::NoSourceText { problem: SourceProblem::NotFound, .. } => "--source-map OLD=NEW says where it is",
        Warning::NoWaveFiles => "check --att-target-cu and --att-simd-select, or launch more workgroups",
        Warning::UnusableCodeObject { problem, .. } => return code::for_problem(problem),
        Warning::NoCodeFits { .. } | Warning::TooManyCandidates { .. } => "give the one that ran with --code-object",
        Warning::TooManyEntries { .. } => "place the code with --code-object FILE@ADDRESS",
        Warning::SeveralKernelsFit { .. } => "choose one with --code-object FILE@ADDRESS",
        Warning::NoDisassembler => "install llvm-objdump, or name one in LLVM_OBJDUMP, to see them",
        Warning::DisassemblerFailed { .. } => "name a newer one in LLVM_OBJDUMP",
        // These are a graphics driver's shaders, which the user does not build.
        Warning::NoSourceLines { function } if function.starts_with("_amdgpu_") => return None,
        Warning::NoSourceLines { .. } => {
            "to see them, build with -g or -gline-tables-only (Triton: leave TRITON_DISABLE_LINE_INFO unset)"
        }
        Warning::BrokenDebugInfo { .. } => "rebuild it with -g",
        Warning::OneSourceLine { .. } => {
            "rebuild with -g, with the kernel's body outside macros, and have a code generator emit locations"
        }
        Warning::NoWaves => "widen --att-shader-engine-mask",
        Warning::WavesMissedTracedCu { traceable: Some(_), .. } => {
            "capture again with that CU as --att-target-cu and that SIMD as --att-simd-select, or launch more workgroups"
        }
        Warning::WavesMissedTracedCu { cus, .. } if cus.iter().all(|&cu| cu >= Place::FIRST_CU_OF_SECOND_ARRAY) => {
            "launch more workgroups"
        }
        Warning::WavesMissedTracedCu { .. } => {
            "capture again with --att-target-cu set to one of those, or launch more workgroups"
        }
        Warning::UnknownChip { .. } => "--chip names a closer one",
        Warning::InstructionTracingOff { .. } => {
            "check --att-simd-select and --att-shader-engine-mask, or with Mesa RADV_THREAD_TRACE_INSTRUCTION_TIMING"
        }
        Warning::InstructionsLeftOut { .. } => {
            "--max-instructions all, without --max-events, shows them; --cycles A:B, --se or --simd choose others"
        }
        Warning::WavesLeftOut { .. } | Warning::EventsLeftOut { .. } | Warning::PipesLeftOut { .. } => {
            "--max-events all shows them; --cycles A:B, --se or --dispatch choose others"
        }
        Warning::SpansLeftOut { .. } => "--max-spans all exports every one",
        _ => return None,
    })
}

fn for_warning_label(warning: &Warning) -> Option<&'static str> {
    match warning {
        Warning::InstructionsLeftOut { .. } => Some("--max-instructions all, without --max-events, shows them"),
        Warning::WavesLeftOut { .. } | Warning::EventsLeftOut { .. } | Warning::PipesLeftOut { .. } => {
            Some("--max-events all shows them")
        }
        _ => None,
    }
}

fn for_damage(damage: &Damage) -> &'static str {
    match damage {
        Damage::CutShort { .. } => {
            "the trace buffer was probably full; raise --att-buffer-size (Mesa: RADV_THREAD_TRACE_BUFFER_SIZE)"
        }
        Damage::CodeMismatch { siblings_fit: false, .. } => {
            "the code object or code.json is probably from another build; give the one that ran with --code-object"
        }
        _ => damage.cure(),
    }
}
