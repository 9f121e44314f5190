//! Everything that touches this machine: mapped files, archives, temporary files, child processes and its cache.
//!
//! Where a function takes a `spool_folder`, `None` stands for the system's folder for temporary files.

mod archive;
mod bytes;
mod disassembler;
mod fault;
mod file_bytes;
mod files;
mod prefetch;
mod spool;
mod tail;
mod temporary;

pub(crate) use archive::starts_an_archive;
pub(crate) use bytes::{Bytes, inflation_limit};
pub use disassembler::Disassembler;
pub(crate) use disassembler::run_disassembler;
pub(crate) use fault::is_fault_of_machine;
pub use file_bytes::FileBytes;
pub(crate) use files::{Files, is_dangling_link};
pub(crate) use prefetch::{prefetch_rest, push_and_prefetch};
pub use spool::Spool;
pub(crate) use tail::Tail;
pub use temporary::{SpoolError, is_out_of_descriptors};
