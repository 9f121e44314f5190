//! What a user should know about a run, other than damage.

use std::ops::Range;
use std::path::PathBuf;

use super::{
    Address, AssumedRate, Cause, Chip, CodeProblem, Cycles, Grouped, InputWarning, Place, SourceLine, SourceProblem,
    TracedPlace, listed,
};

/// Something that was guessed, left out or could not be used. The run goes on.
///
/// Its text states the fact. What to do about it depends on the program that the user runs, so that comes from
/// [`Cures`](crate::Cures).
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// Something is odd about one of the capture's files.
    #[error(transparent)]
    Input(InputWarning),
    /// A gfx9 stream does not say which CU it traced.
    #[error("SE {se} has no header, so its traced CU was inferred to be {cu}")]
    TracedCuInferred {
        /// The stream's shader engine.
        se: u32,
        /// The CU that its waves point to.
        cu: u8,
    },

    /// Nothing ties a stream's clock to those of the others.
    #[error("SE {se} shares no dispatch or clock sample with the others, so it is not aligned with them")]
    NotAligned {
        /// The stream's shader engine.
        se: u32,
    },
    /// A decoded folder has neither dispatches nor clock samples.
    #[error("the SEs are aligned by their first waves, which is an estimate, for want of usable clock samples")]
    AlignedByFirstWaves,
    /// An RGP file's counters and queue timings cannot be put on the timeline.
    #[error("its counters and queue timings are left out, because no stream has a realtime sample to place them by")]
    HostDataLeftOut,
    /// Real time rests on a clock rate that the streams do not confirm.
    #[error("the capture has too few realtime samples, so real time assumes {0}")]
    AssumedClock(AssumedRate),
    /// How an output in real time was placed on the host's clock.
    #[error("host time is from {origin}")]
    HostTime {
        /// What placed it, in words.
        origin: &'static str,
    },
    /// How an output got its date, where the host's clock has none.
    #[error("host time is from {origin}; that clock has no date, which is from {date_origin}")]
    HostTimeAndDate {
        /// What placed it on the host's clock, in words.
        origin: &'static str,
        /// What gave the date, in words.
        date_origin: &'static str,
    },
    /// The profiler's record under the capture's number is probably of another launch.
    #[error("it gets no host time from rocprofv3's dispatch of its number, because {0}")]
    HostRecordDoubted(RecordDoubt),
    /// A capture without waves cannot be aligned with rocprofv3's own trace, and is merged all the same.
    #[error("it has neither waves nor a host time, so it is drawn at the start of another capture")]
    PlacedAtOtherCapture,
    /// A capture cannot be aligned with rocprofv3's own trace.
    #[error(
        "{capture} has no host times to align it by, which come from rocprofv3's results.json, results.db or \
         kernel_trace.csv beside the streams"
    )]
    NoHostTime {
        /// The capture's name.
        capture: String,
    },

    /// Instructions have no names, for want of code.
    #[error("there is no code object{}, so its instructions have only their class", for_kernel(*entry))]
    NoCodeObject {
        /// The first kernel that lacks its code, if one is known.
        entry: Option<Address>,
    },
    /// Instructions of a decoded folder have no names, for want of code.
    #[error("rocprofv3 saved no code for some waves, so their instructions have only their class")]
    NoSavedCode,
    /// Nothing names the chip, and the instructions' text fits only one.
    #[error("nothing names the chip; {} is a guess from the mnemonics, which fit no other", chip.name)]
    ChipGuessed {
        /// The commonest chip with that instruction set.
        chip: &'static Chip,
    },
    /// Nothing names the chip, and the instructions' text fits several.
    #[error("nothing names the chip and the mnemonics fit several, so matrix cycles assume {}", chip.name)]
    ChipAssumed {
        /// The one whose timings are used.
        chip: &'static Chip,
    },
    /// Metadata or a code object names a chip that is newer than this version.
    #[error("{name} is unknown to this version, so instructions, timings and limits are those of {}", assumed.name)]
    UnknownChip {
        /// The chip's name, or the words for it.
        name: String,
        /// The chip whose facts are used.
        assumed: &'static Chip,
    },
    /// The chip that was named cannot have run the instructions of the saved text.
    #[error("{} lacks some of the instructions, so it is probably not the chip that ran them", chip.name)]
    ChipLacksMnemonics {
        /// The chip.
        chip: &'static Chip,
    },
    /// A wave entered a file that cannot be used.
    #[error("{}: not used, because {problem}", path.display())]
    UnusableCodeObject {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        #[source]
        problem: CodeProblem,
    },
    /// No record tells where a code object was loaded, so that was worked out.
    #[error("{}: its load address, {base:#x}, was inferred from a wave that fits its code", path.display())]
    LoadInferred {
        /// The code object's file.
        path: PathBuf,
        /// The GPU address of its ELF address 0.
        base: u64,
    },
    /// Kernels begin at the right place within a page, but a wave's records fit none of them.
    #[error("no code object fits the waves that start at {:#x}; those at hand may be from another build", entry.gpu)]
    NoCodeFits {
        /// Where the waves start.
        entry: Address,
    },
    /// A wave's records fit kernels that differ.
    #[error("{kernels} kernels fit the waves that start at {:#x}, so none is named", entry.gpu)]
    SeveralKernelsFit {
        /// Where the waves start.
        entry: Address,
        /// How many kernels fit.
        kernels: usize,
    },
    /// Too many kernels begin at the right place within a page for all to be tried.
    #[error("over {limit} kernels could be the one at {:#x}, which is more than are tried", entry.gpu)]
    TooManyCandidates {
        /// Where the waves start.
        entry: Address,
        /// The limit.
        limit: usize,
    },
    /// Waves start at too many addresses for the code of all to be sought.
    #[error("waves start at over {limit} addresses, and code whose load nothing records is sought at only so many")]
    TooManyEntries {
        /// The limit.
        limit: usize,
    },
    /// A stream's waves enter more code than is listed.
    #[error("one stream's functions have over {limit} instructions; further ones are not named")]
    TooManyInstructions {
        /// The limit.
        limit: usize,
    },
    /// Operands were asked for, and no disassembler was found.
    #[error("instructions are named without operands")]
    NoDisassembler,
    /// No disassembler gave text that agrees with the code.
    #[error("instructions are named without operands, because llvm-objdump failed or is too old for this chip")]
    DisassemblerFailed {
        /// Why it could not be run, if that is the reason.
        #[source]
        cause: Option<Cause>,
    },
    /// A function was built without debug information.
    #[error("{function} has no source lines")]
    NoSourceLines {
        /// The function's short name.
        function: String,
    },
    /// A function's debug information cannot be parsed.
    #[error("{function} has no source lines, because its debug information is broken ({cause})")]
    BrokenDebugInfo {
        /// The function's short name.
        function: String,
        /// What the parser said.
        #[source]
        cause: Cause,
    },
    /// A function's source lines do not tell its parts apart.
    #[error("{function} has nearly all its code on one source line, {}", line.short())]
    OneSourceLine {
        /// The function's short name.
        function: String,
        /// That line.
        line: SourceLine,
    },
    /// A source file's text was wanted, and cannot be had.
    #[error("{file} is shown without its text, because {problem}")]
    NoSourceText {
        /// The path as the compiler recorded it.
        file: String,
        /// Why not.
        #[source]
        problem: SourceProblem,
    },
    /// A source file's text is not the profiler's copy.
    #[error("source text is from {}, which may have changed since the kernel was built", path.display())]
    LocalSourceText {
        /// The first such file.
        path: PathBuf,
    },

    /// The capture has no wave.
    #[error("no wave ran on the traced shader engines; a small kernel may miss them")]
    NoWaves,
    /// The capture has waves, but none where instructions were traced.
    #[error(
        "there are waves but no instructions: SE {se} traced {traced}, but its waves ran elsewhere, {}",
        elsewhere(cus, *traceable)
    )]
    WavesMissedTracedCu {
        /// The first shader engine that had waves.
        se: u32,
        /// Where it traced instructions.
        traced: TracedPlace,
        /// The CUs that held its waves.
        cus: Vec<u8>,
        /// From gfx10 on, a SIMD that held a wave and can be traced.
        traceable: Option<Place>,
    },
    /// The capture has waves on the traced CU, but no records of them.
    #[error(
        "there are waves but no instructions: SE {se} had waves on {traced}, which it traced, but instruction tracing \
         was off there"
    )]
    InstructionTracingOff {
        /// The first shader engine that had waves.
        se: u32,
        /// Where it traced.
        traced: TracedPlace,
    },
    /// A decoded folder has waves, but no records of any.
    #[error("there are waves but no instructions: the folder has no wave file with any")]
    NoWaveFiles,
    /// The filters on places or cycles leave no record.
    #[error("the filters keep no instruction")]
    FiltersKeepNoInstruction,

    /// A timeline shows only the instructions within its budget.
    #[error(
        "{} of {} instructions are left out, to keep the trace quick to load; those in cycles {}:{} are shown",
        Grouped(*left_out), Grouped(*total), shown.start, shown.end
    )]
    InstructionsLeftOut {
        /// How many instructions are not shown.
        left_out: u64,
        /// How many the capture has.
        total: u64,
        /// The part of the timeline in which they are shown.
        shown: Range<Cycles>,
    },
    /// A timeline shows only the waves and dispatches within its budget.
    #[error(
        "{} of {} waves are left out, to keep the trace quick to load; those that begin in cycles {}:{} are shown, \
         and elsewhere the mean number of waves",
        Grouped(*left_out), Grouped(*total), shown.start, shown.end
    )]
    WavesLeftOut {
        /// How many waves are not shown.
        left_out: u64,
        /// How many the capture has.
        total: u64,
        /// The part of the timeline in which those that are shown begin.
        shown: Range<Cycles>,
    },
    /// A timeline shows only the shader data, markers, registers and counters within its budget.
    #[error(
        "{} events are left out, to keep the trace quick to load; shader data, markers, registers and counters are \
         shown in cycles {}:{}, and elsewhere counted",
        Grouped(*left_out), shown.start, shown.end
    )]
    EventsLeftOut {
        /// How many of the streams' events are not shown.
        left_out: u64,
        /// The part of the timeline in which they are shown.
        shown: Range<Cycles>,
    },
    /// The rows that accompany instructions needed more of a timeline's budget than usual, and stop early.
    #[error("the last {} slices of pipes, loops and states are left out, to keep the trace quick to load", Grouped(*left_out))]
    PipesLeftOut {
        /// How many slices are not shown.
        left_out: u64,
    },
    /// An OTLP trace has only the spans within its budget.
    #[error(
        "{} of {} spans are left out, and the waves shown are an even sample",
        Grouped(*left_out), Grouped(*total)
    )]
    SpansLeftOut {
        /// How many spans are not written.
        left_out: u64,
        /// How many there would be.
        total: u64,
    },
    /// An environment variable has a value that is not understood.
    #[error("{name}={value} is ignored; expected {expected}")]
    SettingIgnored {
        /// The variable.
        name: String,
        /// Its value.
        value: String,
        /// The values that are understood.
        expected: &'static str,
    },
    /// An OTLP receiver accepted the spans with a remark.
    #[error("{endpoint} took the spans, and says: {remark}")]
    ReceiverRemark {
        /// The receiver's URL, without secrets.
        endpoint: String,
        /// What it said.
        remark: String,
    },
}

/// Why a dispatch that the profiler recorded is probably not the one that was traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordDoubt {
    /// The profiler traced stretches of time.
    #[error("the run traced regions, whose numbers are no dispatch ids")]
    NumbersCountFiles,
    /// The agents differ.
    #[error("that ran on another GPU")]
    OtherGpu,
    /// The names differ, and not through renaming.
    #[error("that is of another kernel")]
    OtherKernel,
    /// The sizes of the workgroups differ.
    #[error("that has workgroups of another size")]
    OtherWorkgroup,
    /// More waves were traced than its grid has.
    #[error("that has fewer waves than were traced")]
    SmallerGrid,
    /// The traced waves ran for much longer.
    #[error("that is shorter than the waves that were traced")]
    TooShort,
}

fn elsewhere(cus: &[u8], traceable: Option<Place>) -> String {
    match traceable {
        Some(place) => format!("such as on CU {} SIMD {}", place.cu, place.simd),
        None if cus.iter().all(|&cu| cu >= Place::FIRST_CU_OF_SECOND_ARRAY) => {
            "all in the second shader array, which cannot be traced".into()
        }
        None => format!("on CU {}", listed(cus)),
    }
}

fn for_kernel(entry: Option<Address>) -> String {
    entry.map(|entry| format!(" for the kernel at {entry}")).unwrap_or_default()
}
