//! Limits on what an input may ask for. They lie far above real use; docs/limits.md lists them.

/// Folder levels searched below an input.
pub const FOLDER_DEPTH: usize = 32;
/// Bytes of one input after decompression, or from standard input.
pub const SPOOLED_BYTES: u64 = 64 << 30;
/// How many times larger data may become by decompression, once it is past [`FREE_INFLATION_BYTES`].
pub const INFLATION_RATIO: u64 = 500;
/// Decompressed bytes that any input may have, whatever its ratio. A mostly empty trace buffer compresses very well.
pub const FREE_INFLATION_BYTES: u64 = 1 << 30;
/// Files in an archive.
pub const ARCHIVE_FILES: usize = 1 << 20;
/// Bytes of a decoded folder's file that is held in memory: its index, code and clock samples.
pub const DECODED_TABLE_BYTES: u64 = 256 << 20;
/// Bytes of one of its other files, whose rows are streamed.
pub const DECODED_ROWS_BYTES: u64 = 4 << 30;
/// Bytes of a source file.
pub const SOURCE_BYTES: u64 = 8 << 20;
/// Bytes of a saved report.
pub const SAVED_REPORT_BYTES: u64 = 256 << 20;
/// Streams in a capture.
pub const STREAMS: usize = 256;
/// Chunks in an RGP file, and entries in one of its tables.
pub const CONTAINER_ENTRIES: usize = 1 << 20;
/// Counter series in an RGP file.
pub const COUNTER_SERIES: usize = 4096;
/// Samples of all counter series in an RGP file.
pub const COUNTER_SAMPLES: usize = 1 << 24;
/// Dispatches in a stream.
pub const DISPATCHES: usize = 1 << 20;
/// Code objects that a stream has loaded at one time.
pub const CODE_LOADS: usize = 1 << 16;
/// Kernels that are tried for one entry address whose load nothing records.
pub const CODE_CANDIDATES: usize = 4096;
/// Entry addresses of a capture for which that is done.
pub const INFERRED_ENTRIES: usize = 4096;
/// Instructions in the functions that one stream enters.
pub const LISTED_INSTRUCTIONS: usize = 1 << 22;
/// Tracks in a Perfetto trace, per stream.
pub const TRACKS: u64 = 1 << 14;
/// Depth of nested markers.
pub const MARKER_DEPTH: usize = 64;
/// Damaged places that are reported one by one, per stream.
pub const DAMAGE_REPORTS: u64 = 100;
/// A stream's length in cycles: 39 hours at 2 GHz.
pub const STREAM_CYCLES: u64 = 1 << 48;
