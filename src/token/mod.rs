//! The lowest layer, usable alone: from a stream's bytes to timed tokens.
//!
//! [`Tokens`] reads the trace of one shader engine, such as the contents of an `.att` file. Each [`Token`] has a
//! [`Kind`], a time, an offset and named [`Field`]s. This counts the waves that start on each CU:
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! use sqtt2perfetto::Generation;
//! use sqtt2perfetto::token::{Field, Kind, Tokens};
//!
//! let bytes = std::fs::read("golden/sample/synthetic_1_shader_engine_0_1.att")?;
//! let mut waves = BTreeMap::new();
//! for token in Tokens::of_stream(Generation::Gfx9, &bytes) {
//!     if token.kind() == Kind::WaveStart {
//!         println!("cycle {}, byte {}: {:?}", token.time, token.offset(), Vec::from_iter(token.fields()));
//!         *waves.entry(token.get(Field::Cu)).or_insert(0) += 1;
//!     }
//! }
//! assert!(!waves.is_empty());
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! Any bytes can be read: damage comes as [`Kind::Unknown`] and [`Kind::BadStamp`], never as a panic. The kinds and
//! fields of each generation, and the rules of time, are in docs/formats.md.

// Each token is declared once, in `gfx9` or `rdna`. Framing, printing, the quick scan and the assembler all derive
// from those declarations.
mod assemble;
mod first_byte;
pub(crate) mod gfx9;
mod gfx9_frames;
mod gfx9_reader;
mod jump_check;
mod late_ready;
mod layout;
mod names;
mod nibble;
pub(crate) mod rdna;
mod rdna_frames;
mod rdna_reader;
mod reader;
mod rocm_header;
mod scan;
mod set;
mod short_token;
#[cfg(test)]
mod tests;
mod timed;
mod tokens;

pub(crate) use layout::{Layout, ShortBits};
pub use names::{Field, Kind};
pub(crate) use rdna_frames::Run;
pub(crate) use rdna_reader::StampMeaning;
pub(crate) use reader::{Frames, Reader};
pub(crate) use rocm_header::RocmHeader;
pub(crate) use scan::{Method, TokenBuffer, vectorized};
pub(crate) use set::TokenSet;
pub(crate) use short_token::{Origin, ShortToken};
pub use timed::Token;
pub(crate) use timed::TokenHead;
pub use tokens::Tokens;

/// For this project's own tests, benchmarks and fuzz targets. Anything here may change in any release.
#[doc(hidden)]
pub mod unstable {
    pub use super::assemble::Assembler;
    pub use super::names::{Field, Kind};
    pub use super::scan::Method;
    pub use super::timed::Token;
    pub use super::tokens::Tokens;
}
