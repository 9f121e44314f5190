//! How to open inputs.

use std::path::PathBuf;

use super::bundles::BundleCache;
use super::raw::RawBuffer;
use crate::model::Chip;

/// What the files do not say about themselves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InputOptions {
    /// Code objects to add, each with its load address if that is known. From an offload bundle, a HIP program or a
    /// library, those for the capture's chip are taken.
    pub code_objects: Vec<(PathBuf, Option<u64>)>,
    /// Use no code at all, be it in code objects or saved as text.
    pub no_code: bool,
    /// The chip that ran the capture. It outranks what metadata, code objects and mnemonics say.
    pub chip: Option<&'static Chip>,
    /// Where this machine has the source files of another: each is the start of a recorded path, and what replaces it.
    pub source_maps: Vec<(PathBuf, PathBuf)>,
    /// Read no source files, so that [`CaptureInfo::sources`](crate::CaptureInfo::sources) finds none.
    pub no_source: bool,
    /// Each file is a driver's whole trace buffer, laid out so.
    pub raw: Option<RawBuffer>,
    /// Take a file that is not recognised for gfx9 tokens without a header.
    pub bare_gfx9: bool,
    /// The CU whose instructions a gfx9 stream holds. Without a header or this, it is worked out.
    pub traced_cu: Option<u8>,
    /// The folder for temporary files, which hold large inputs that are compressed, piped or in chunks. The default
    /// is the system's.
    pub spool_folder: Option<PathBuf>,
    pub(super) bundles: BundleCache,
}
