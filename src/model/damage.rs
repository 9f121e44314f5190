//! What can be wrong inside a stream.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Category, Grouped, Place, printable};

/// Loss, truncation or corruption inside a stream. Decoding goes on after it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Damage {
    /// The hardware reported that it dropped tokens.
    TokensLost,
    /// Bytes that are no token of this generation, or one with an impossible field.
    BadToken,
    /// A time stamp that runs backwards, lies days ahead, or leaps while real time does not. It was ignored.
    BadTime,
    /// A second header shows that tracing began again. The waves that were running end there.
    Restarted,
    /// A wave starts where one is running, or ends where none is.
    #[non_exhaustive]
    Unpaired {
        /// Where.
        place: Place,
    },
    /// The stream ends while waves are running.
    #[non_exhaustive]
    CutShort {
        /// How many waves are running.
        waves: u64,
    },
    /// The container says that the stream is longer than the part that the file holds.
    FileCutOff,
    /// A whole stream was left out, for the reason given.
    Unreadable(String),
    /// A wave's records stopped fitting its code. The rest of them have times but no addresses.
    #[non_exhaustive]
    CodeMismatch {
        /// Where the wave ran.
        place: Place,
        /// The ELF address at which the walk stood.
        address: u64,
        /// The class of the instruction there.
        expected: &'static str,
        /// What the hardware reported.
        found: Category,
        /// Records that fitted.
        matched: u64,
        /// Records of the wave.
        records: u64,
        /// Whether at least as many of the stream's waves fitted the same kernel to its end as did not, and
        /// no other stopped at this address.
        siblings_fit: bool,
    },
    /// A file of a decoded folder is missing, cut off or malformed. What it holds from the fault on is left out.
    #[non_exhaustive]
    BadFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// Some records of a wave in a decoded folder name no instruction, or one that cannot have left them.
    #[non_exhaustive]
    RowsMissing {
        /// Where the wave ran.
        place: Place,
        /// Records that have their instruction.
        matched: u64,
        /// Records of the wave.
        records: u64,
    },
    /// The records of a wave stop in the middle of its kernel, although the wave ended.
    #[non_exhaustive]
    EndsEarly {
        /// Where the wave ran.
        place: Place,
    },
    /// Damage beyond the number that is reported one by one.
    #[non_exhaustive]
    More {
        /// How many more places are damaged.
        count: u64,
    },
}

impl Damage {
    pub(crate) fn bad_file(path: impl Into<PathBuf>, problem: &impl fmt::Display) -> Self {
        Self::BadFile { path: path.into(), problem: printable(&problem.to_string()) }
    }

    /// The damaged file, if that is not the stream's own.
    pub(crate) fn file(&self) -> Option<&Path> {
        match self {
            Self::BadFile { path, .. } => Some(path),
            _ => None,
        }
    }

    /// How many damaged places it stands for.
    pub fn places(&self) -> u64 {
        match self {
            Self::More { count } => *count,
            _ => 1,
        }
    }

    /// A stable key for scripts.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::TokensLost => "tokens_lost",
            Self::BadToken => "bad_token",
            Self::BadTime => "bad_time",
            Self::Restarted => "restarted",
            Self::Unpaired { .. } => "unpaired",
            Self::CutShort { .. } => "cut_short",
            Self::FileCutOff => "file_cut_off",
            Self::Unreadable(_) => "unreadable",
            Self::CodeMismatch { .. } => "code_mismatch",
            Self::BadFile { .. } => "bad_file",
            Self::RowsMissing { .. } => "rows_missing",
            Self::EndsEarly { .. } => "ends_early",
            Self::More { .. } => "more",
        }
    }

    /// What the user can do about it.
    pub fn cure(&self) -> &'static str {
        match self {
            Self::TokensLost => "times and instructions near it may be wrong; trace fewer SIMDs or counters",
            Self::BadToken | Self::BadTime | Self::Unpaired { .. } | Self::More { .. } => {
                "the file is probably corrupt; copy or capture it again"
            }
            Self::Restarted => "what ran in between is missing, and so is its time; capture again",
            Self::CodeMismatch { siblings_fit: true, .. } => {
                "other waves fit that code, so the file is probably corrupt; copy or capture it again"
            }
            Self::CutShort { .. } => "the trace buffer was probably full; capture again with a larger one",
            Self::FileCutOff => "copy the file again",
            Self::Unreadable(_) => "the other streams were read",
            Self::CodeMismatch { .. } => "the code is probably from another build; give the code object that ran",
            Self::BadFile { .. } => "the rest was read; copy the folder again",
            Self::EndsEarly { .. } => "the hardware probably lost tokens; trace fewer SIMDs or counters",
            Self::RowsMissing { .. } => "rocprofv3 lost its way in the code, or code.json is from another folder",
        }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TokensLost => f.write_str("the hardware lost tokens"),
            Self::BadToken => f.write_str("invalid token"),
            Self::BadTime => f.write_str("impossible time stamp"),
            Self::Restarted => f.write_str("a second header, at which tracing began again"),
            Self::Unpaired { place } => write!(
                f,
                "the starts and ends of waves on CU {} SIMD {} slot {} do not pair up",
                place.cu, place.simd, place.slot
            ),
            Self::CutShort { waves: 1 } => f.write_str("the stream ends while 1 wave is running"),
            Self::CutShort { waves } => write!(f, "the stream ends while {} waves are running", Grouped(waves)),
            Self::FileCutOff => f.write_str("the file ends before the stream does"),
            Self::Unreadable(ref problem) => f.write_str(problem),
            Self::CodeMismatch { place, address, expected, found, matched, records, .. } => write!(
                f,
                "the code has {expected} at {address:#x} where CU {} SIMD {} slot {} ran {}; {} of its {} instructions \
                 ({} %) matched",
                place.cu,
                place.simd,
                place.slot,
                found.name(),
                Grouped(matched),
                Grouped(records),
                100 * matched / records.max(1)
            ),
            Self::BadFile { ref path, ref problem } => {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                write!(f, "{}: {problem}", printable(&name))
            }
            Self::RowsMissing { place, matched, records } => write!(
                f,
                "only {} of the {} records of a wave on CU {} SIMD {} slot {} have their instruction in code.json",
                Grouped(matched),
                Grouped(records),
                place.cu,
                place.simd,
                place.slot
            ),
            Self::EndsEarly { place } => write!(
                f,
                "the records of a wave on CU {} SIMD {} slot {} stop before the end of its kernel",
                place.cu, place.simd, place.slot
            ),
            Self::More { count } => write!(f, "{} more damaged places", Grouped(count)),
        }
    }
}
