//! What to do about an input that cannot be read, or that is odd.

use super::{code, spool};
use crate::{
    ArchiveProblem, Cause, DecodedProblem, FolderProblem, InputProblem, InputWarning, MetadataProblem,
    RawBufferProblem, RgpProblem, RgpWarning, StreamProblem,
};

pub fn for_problem(problem: &InputProblem) -> Option<&'static str> {
    match problem {
        InputProblem::Unreadable(cause) => spool::for_cause(cause),
        InputProblem::NotDecompressed(problem) => for_problem(problem),
        InputProblem::Folder(problem) => for_folder(problem),
        InputProblem::Archive(ArchiveProblem::Malformed(_)) => Some("copy it again"),
        InputProblem::Archive(ArchiveProblem::Unsupported) => Some("unpack it, and give the folder"),
        InputProblem::Decoded(problem) => for_decoded_folder(problem),
        InputProblem::WrongChip { .. } => Some("check --chip"),
        InputProblem::Stream(problem) => for_stream(problem),
        InputProblem::Rgp(problem) => for_rgp(problem),
        InputProblem::RawBuffer(problem) => for_raw_buffer(problem),
        InputProblem::MixedGenerations { .. } => Some("convert it by itself"),
        InputProblem::TooManyDispatches { .. } => Some("trace fewer at a time"),
        InputProblem::UnusableCodeObject(problem) => code::for_problem(problem),
        InputProblem::NotPerfetto => Some("--merge takes the file that `rocprofv3 --output-format pftrace` writes"),
        _ => None,
    }
}

fn for_folder(problem: &FolderProblem) -> Option<&'static str> {
    Some(match problem {
        FolderProblem::TooDeep { .. } => "give one further down",
        FolderProblem::OnlyDecoded => {
            "get the whole ui_output folder, or give the folder above it, where the streams usually lie in one named \
             after the host"
        }
        FolderProblem::OnlyCodeObjects => {
            "check that --kernel-include-regex and --kernel-iteration-range match a kernel that ran, and that the \
             program exited normally"
        }
        FolderProblem::OnlyResults => "run rocprofv3 with --att",
        FolderProblem::OnlyArchives => "name the archives themselves",
        FolderProblem::NothingKnown => "capture with `rocprofv3 --att`, or name a stream's file itself",
        _ => return None,
    })
}

fn for_decoded_folder(problem: &DecodedProblem) -> Option<&'static str> {
    Some(match problem {
        DecodedProblem::BadIndex(MetadataProblem::LfsPointer) => "run `git lfs pull`",
        DecodedProblem::BadIndex(_) => "copy the folder again",
        DecodedProblem::TooOld => "give its raw streams (.att), or capture again with ROCm 7",
        DecodedProblem::UnsupportedGeneration { .. } => "look for a newer one",
        DecodedProblem::PcSamples => "capture with `rocprofv3 --att`",
        DecodedProblem::Empty => "check --att-shader-engine-mask and --kernel-include-regex",
        DecodedProblem::NoTokens => "--tokens and --chunks are for raw streams",
        _ => return None,
    })
}

fn for_stream(problem: &StreamProblem) -> Option<&'static str> {
    Some(match problem {
        StreamProblem::OnlyZeros => "capture again",
        StreamProblem::OnlyHeader => "check --att-shader-engine-mask and --kernel-include-regex",
        StreamProblem::AlreadyDecoded => "capture again with rocprofv3 --att",
        StreamProblem::UnsupportedGeneration { .. } => "look for a newer one",
        StreamProblem::CodeObject | StreamProblem::Database => "give the .att files, or the folder that holds them",
        StreamProblem::Json => {
            "give the folder that holds it; `report --diff` reads a saved report from a file, not a pipe"
        }
        StreamProblem::LfsPointer => "run `git lfs pull`",
        StreamProblem::Archive => "save it, and give its name",
        StreamProblem::OtherCompression { .. } => "unpack it, and give what it holds",
        StreamProblem::Unrecognised { .. } => "for a driver's raw buffer see --raw",
        _ => return None,
    })
}

fn for_rgp(problem: &RgpProblem) -> Option<&'static str> {
    match problem {
        RgpProblem::CutInHeader
        | RgpProblem::CutInRdfHeader
        | RgpProblem::CutBeforeIndex
        | RgpProblem::CutBeforeStreams => Some("copy it again"),
        RgpProblem::NoThreadTrace => Some("capture a profile"),
        RgpProblem::StreamNotDecompressed(cause) => for_chunk(cause),
        _ => None,
    }
}

/// The sentence on a chunk that was left out does not quote the cause, so this cure names it.
fn for_chunk(cause: &Cause) -> Option<&'static str> {
    spool::for_cause(cause).and(Some("the temporary folder cannot be written, so set TMPDIR to another"))
}

fn for_raw_buffer(problem: &RawBufferProblem) -> Option<&'static str> {
    match problem {
        RawBufferProblem::MesaLayoutUnknown => Some("give --se-count or --se-bytes"),
        RawBufferProblem::RegionOutside { .. } => Some("check --se-mask and --se-bytes"),
        RawBufferProblem::Region { problem, .. } => for_stream(problem),
        RawBufferProblem::NothingWritten => Some("check --se-mask"),
        RawBufferProblem::AddressUnknown => Some("give --buffer-address"),
        _ => None,
    }
}

pub fn for_warning(warning: &InputWarning) -> Option<&'static str> {
    match warning {
        InputWarning::MetadataNearby { .. } => Some("--chip names another"),
        InputWarning::StreamOnlyDecoded { .. } => Some("give that folder alone to read it"),
        InputWarning::MostlyZeros { .. } => {
            Some("if waves are missing, check that the kernel ran on this GPU and capture again")
        }
        InputWarning::Rgp { warning: RgpWarning::ChunkNotDecompressed { cause, .. }, .. } => for_chunk(cause),
        InputWarning::MetadataIgnored { problem, .. } => match problem {
            MetadataProblem::Unreadable(cause) => spool::for_cause(cause),
            MetadataProblem::NotANumber { .. } => Some("use the file as rocprofv3 wrote it"),
            _ => None,
        },
        _ => None,
    }
}
