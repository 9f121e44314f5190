//! Files and folders to captures: streams, code objects and metadata.

mod att;
mod bytes;
mod capture;
mod discover;
mod metadata;
mod names;
mod raw;
mod rgp;
mod source;
mod surroundings;

pub(crate) use bytes::Bytes;
pub use capture::Capture;
pub(crate) use capture::{Calibration, CodeFile, Stream};
pub use discover::{discover, open};
pub(crate) use metadata::{HostDispatch, read_decoded_text};
pub use raw::{Driver, RawBuffer};
pub use source::{InputOptions, Source};
