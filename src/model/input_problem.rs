//! Why an input cannot be read.

use std::io;

use super::{Cause, Chip, CodeProblem, Generation, MetadataProblem};

/// Why a file or folder cannot be read. Its text follows the path and a colon.
///
/// The text states the fact. What to do about it comes from [`Cures`](crate::Cures).
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InputProblem {
    /// The system could not read it.
    #[error("{0}")]
    Unreadable(#[source] Cause),
    /// It is larger than the limit, or grows past that as it is piped or decompressed.
    #[error("it grows past the limit of {} MiB", limit >> 20)]
    TooLarge {
        /// The limit in bytes.
        limit: u64,
    },
    /// The file is gzipped, and decompressing it failed.
    #[error("cannot decompress it: {0}")]
    NotDecompressed(#[source] Box<InputProblem>),

    /// A folder gives no capture.
    #[error(transparent)]
    Folder(#[from] FolderProblem),
    /// A zip or tar archive cannot be opened.
    #[error(transparent)]
    Archive(#[from] ArchiveProblem),
    /// A folder that rocprofv3 decoded cannot be read.
    #[error(transparent)]
    Decoded(#[from] DecodedProblem),
    /// A file that should be one stream is none.
    #[error(transparent)]
    Stream(#[from] StreamProblem),
    /// An RGP file, or one of its streams, cannot be read.
    #[error(transparent)]
    Rgp(#[from] RgpProblem),
    /// A driver's buffer does not fit the layout that was given for it.
    #[error(transparent)]
    RawBuffer(#[from] RawBufferProblem),

    /// The capture has no stream, as one made by [`Capture::default`](crate::Capture::default) has none.
    #[error("the capture has no stream")]
    NoStream,
    /// A stream is from another generation of chips than the earlier ones of its capture.
    #[error("a {stream} stream in a {capture} capture")]
    MixedGenerations {
        /// The generation of this stream.
        stream: Generation,
        /// The generation of the earlier ones.
        capture: Generation,
    },
    /// A stream has waves in more places than any chip has.
    #[error("a stream needs more than {limit} tracks, so it is probably corrupt")]
    TooManyTracks {
        /// The limit.
        limit: u64,
    },
    /// The chip that the caller named is of another generation than the capture.
    #[error("is a {capture} capture, and {} is a {} chip", chip.name, chip.generation)]
    WrongChip {
        /// The chip.
        chip: &'static Chip,
        /// The capture's generation.
        capture: Generation,
    },
    /// A capture has more streams than the limit.
    #[error("more than {limit} streams")]
    TooManyStreams {
        /// The limit.
        limit: usize,
    },
    /// A stream has more dispatches than the limit.
    #[error("more than {limit} dispatches in one stream")]
    TooManyDispatches {
        /// The limit.
        limit: usize,
    },
    /// A file that the caller named as a code object is none that can be used.
    #[error("cannot be used as a code object: {0}")]
    UnusableCodeObject(#[source] CodeProblem),
    /// The trace to merge is cut off, or is no Perfetto trace.
    #[error("is not a whole Perfetto trace")]
    NotPerfetto,
    /// The trace to merge uses ids from every range that ours could take.
    #[error("leaves no range of track ids free")]
    NoFreeTrackIds,
}

impl From<io::Error> for InputProblem {
    /// Recovers a problem that has travelled inside an I/O error. Any other error is [`Self::Unreadable`].
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(problem) => problem,
            Err(error) => Self::Unreadable(Cause::new(error)),
        }
    }
}

/// Why a folder, or an archive of one, gives no capture.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FolderProblem {
    /// It nests deeper than is searched.
    #[error("has folders more than {limit} levels deep")]
    TooDeep {
        /// The limit.
        limit: usize,
    },
    /// It has a part of what rocprofv3 decoded, but not the index of that.
    #[error("holds some of rocprofv3's decoded JSON, but neither its filenames.json nor a raw stream (.att)")]
    OnlyDecoded,
    /// It has code objects, which rocprofv3 saves whether or not it traces a dispatch.
    #[error("holds code objects but no stream (.att), so no dispatch was traced")]
    OnlyCodeObjects,
    /// It has the results of a run of rocprofv3 without thread tracing.
    #[error("holds rocprofv3's results but no stream (.att)")]
    OnlyResults,
    /// It has archives, which are opened only if they are named.
    #[error("holds archives, but no stream (.att) outside them")]
    OnlyArchives,
    /// It has nothing that a profiler writes.
    #[error("holds no .att, .sqtt or .rgp file, and no decoded folder")]
    NothingKnown,
}

/// Why a folder that rocprofv3 decoded cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DecodedProblem {
    /// Its index cannot be read.
    #[error("its filenames.json cannot be read: {0}")]
    BadIndex(#[source] MetadataProblem),
    /// Its index has no version, or an earlier one than 3.
    #[error("is a decoded folder from before version 3.0.0, which cannot be read")]
    TooOld,
    /// It is from a generation that this version does not know.
    #[error("is a decoded folder of gfx{gfxip}; this version reads gfx9 to gfx12 and MI400")]
    UnsupportedGeneration {
        /// The major version of its chip.
        gfxip: u64,
    },
    /// It holds the results of PC sampling.
    #[error("holds PC samples, not a thread trace")]
    PcSamples,
    /// It names no shader engine that had waves.
    #[error("is a decoded folder that lists no waves")]
    Empty,
    /// Its tokens were asked for.
    #[error("is a decoded folder, which has records but no tokens")]
    NoTokens,
}

/// Why a zip or tar archive cannot be opened.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ArchiveProblem {
    /// It is cut off or corrupt.
    #[error("is an archive that is cut off or corrupt ({0})")]
    Malformed(#[source] Cause),
    /// It is encrypted, or compressed in a way that cannot be read.
    #[error("is an archive that is encrypted, or compressed other than by deflate")]
    Unsupported,
    /// It was to be opened as one capture.
    #[error("is an archive of {captures} captures, not of one")]
    SeveralCaptures {
        /// How many it holds.
        captures: usize,
    },
    /// It has more files than the limit.
    #[error("is an archive of more than {limit} files")]
    TooManyFiles {
        /// The limit.
        limit: usize,
    },
}

/// Why bytes that should be one stream are none.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StreamProblem {
    /// There are no bytes.
    #[error("the file is empty; the profiler may have been stopped, or the disk was full")]
    Empty,
    /// All bytes are zero.
    #[error("holds only zeros, so the GPU wrote no trace")]
    OnlyZeros,
    /// Nothing follows the header.
    #[error("holds a header and no tokens, so nothing was traced on this shader engine")]
    OnlyHeader,
    /// There are fewer bytes than a header has.
    #[error("has only {bytes} bytes, too few for a thread trace")]
    TooShort {
        /// How many there are.
        bytes: usize,
    },
    /// rocprofv2 has replaced the tokens with its own records.
    #[error("holds records that rocprofv2 has already decoded, not a raw trace")]
    AlreadyDecoded,
    /// The header names a generation that this version does not know.
    #[error(
        "is a trace of an unsupported generation (header {header:#018x}); this version reads gfx9 to gfx12 and MI400"
    )]
    UnsupportedGeneration {
        /// The first eight bytes, as a little-endian number.
        header: u64,
    },
    /// It is an ELF file.
    #[error("is a code object, not a trace")]
    CodeObject,
    /// It is an SQLite database.
    #[error("is rocprofv3's database, not a trace")]
    Database,
    /// It is JSON.
    #[error("is JSON, not a raw trace")]
    Json,
    /// It is the text that Git LFS puts in the place of a file.
    #[error("is a Git LFS pointer")]
    LfsPointer,
    /// It is a zip or tar archive that was piped, or lies in another.
    #[error("is an archive, which can be opened only as a file of its own")]
    Archive,
    /// It is compressed, but not by gzip.
    #[error("is compressed with {format}, and only gzip and zip can be read")]
    OtherCompression {
        /// The format's name.
        format: &'static str,
    },
    /// It is nothing that can be named.
    #[error(
        "is not a thread trace: it begins {:016x}, which is neither an SQTT header nor an RGP file's",
        u64::from_be_bytes(*start)
    )]
    Unrecognised {
        /// The first bytes.
        start: [u8; 8],
    },
}

/// Why an RGP file, or one of its streams, cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RgpProblem {
    /// A classic file ends inside its header.
    #[error("the RGP file is cut off inside its header")]
    CutInHeader,
    /// An RDF file ends inside its header.
    #[error("the RDF file is cut off inside its header")]
    CutInRdfHeader,
    /// An RDF file ends before its index.
    #[error("the RDF file is cut off before its index, without which nothing in it can be found")]
    CutBeforeIndex,
    /// The file ends before any stream.
    #[error("the file is cut off before its first thread trace")]
    CutBeforeStreams,
    /// The file is whole, and has no stream.
    #[error("holds no thread trace. Memory and ray tracing captures use the same container")]
    NoThreadTrace,
    /// A stream is from a chip before gfx9.
    #[error("is a trace of an unsupported generation, gfx8 or older; gfx9 is the first that can be read")]
    GenerationTooOld {
        /// The SQTT version that the file gives for it.
        sqtt_version: u32,
    },
    /// A stream should begin with a header of gfx10 or later, and does not.
    #[error(
        "holds a stream that is damaged or of an unsupported generation; this version reads gfx9 to gfx12 and MI400"
    )]
    UnknownGeneration {
        /// The SQTT version that the file gives for it.
        sqtt_version: u32,
    },
    /// The file, or one of its tables, has more entries than the limit.
    #[error("declares {count} {entries}, past the limit of {limit}")]
    TooManyEntries {
        /// What the entries are, such as `chunks`.
        entries: &'static str,
        /// How many there are.
        count: u64,
        /// The limit.
        limit: usize,
    },
    /// The file has more counters, or more samples of them, than the limits.
    #[error(
        "declares {counters} counters of {samples} samples, past the limit of {counter_limit} counters or \
         {sample_limit} samples in all"
    )]
    TooManyCounters {
        /// How many counters there are.
        counters: u64,
        /// How many samples each has.
        samples: u64,
        /// The limit on counters.
        counter_limit: usize,
        /// The limit on the samples of all counters together.
        sample_limit: usize,
    },
    /// An RDF file's compressed chunks are too large once decompressed.
    #[error("its chunks grow past the limit of {} MiB", limit >> 20)]
    ChunksTooLarge {
        /// The limit in bytes.
        limit: u64,
    },
    /// The compressed chunk that holds a stream cannot be decompressed.
    #[error("a SqttData chunk cannot be decompressed and was left out")]
    StreamNotDecompressed(#[source] Cause),
}

/// Why a driver's buffer cannot be read with the [`RawBuffer`](crate::RawBuffer) layout that was given for it.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RawBufferProblem {
    /// Mesa's regions cannot be found without their number or their size.
    #[error("Mesa's buffer needs the number of shader engines, from 1 to 64, or the size of a region")]
    MesaLayoutUnknown,
    /// A shader engine's region is empty, or ends after the buffer.
    #[error("SE {se} would lie outside its {buffer_bytes} bytes")]
    RegionOutside {
        /// The shader engine.
        se: u32,
        /// The buffer's length.
        buffer_bytes: u64,
    },
    /// What a region holds is no stream.
    #[error("the region of SE {se}, at byte {start}, {problem}")]
    Region {
        /// The shader engine.
        se: u32,
        /// Where its region starts in the buffer.
        start: u64,
        /// Why that is no stream.
        #[source]
        problem: StreamProblem,
    },
    /// Every enabled region is empty.
    #[error("no shader engine wrote anything into this buffer")]
    NothingWritten,
    /// aqlprofile's control buffer ends before a shader engine's entry.
    #[error("the control buffer has no entry for SE {se}; it needs 32 bytes for each")]
    NoControlEntry {
        /// The shader engine.
        se: u32,
    },
    /// A control buffer of gfx11 was given without the data buffer's address.
    #[error("gfx11's write pointers count from the buffer's address")]
    AddressUnknown,
}
