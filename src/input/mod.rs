//! Files, folders and archives to captures: streams, code objects and metadata.
//!
//! `discover` groups what a `search` finds into a `Source` for each capture, by their `names` alone. Opening a source
//! hands each file to `container`, which chooses among the readers `att`, `rgp` and `raw`. These fill a `Capture`, and
//! `surroundings` adds the code objects and the `metadata` that lie beside the files. A folder that rocprofv3 has
//! `decoded` fills one through `decoded_capture`, with the metadata of its `neighbourhood`.

mod att;
mod bundles;
mod capture;
mod container;
mod decoded;
mod decoded_capture;
mod discover;
mod in_memory;
mod metadata;
mod names;
mod neighbourhood;
mod options;
mod raw;
mod recording;
mod rgp;
mod search;
mod source;
mod source_finder;
mod surroundings;

pub use capture::Capture;
pub(crate) use capture::UnreadableStream;
pub(crate) use decoded::Player;
pub use discover::{discover, discover_with, open};
pub(crate) use metadata::{HostDispatch, Metadata};
pub use options::InputOptions;
pub use raw::{Driver, RawBuffer};
pub(crate) use recording::Recording;
pub use source::Source;
