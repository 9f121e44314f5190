//! Code objects, and the walk that gives each record its instruction.
//!
//! The types nest by how widely they are shared:
//!
//! | Type | Shared by | Holds |
//! |---|---|---|
//! | `CodeObject`, from the [`CodeCache`] | all captures | functions by address, from an `InstructionSource` |
//! | `Program` and `Catalog` | a capture's streams | where each file was loaded, and the instructions' indices |
//! | `StreamCode` with its [`Listing`] | a stream's waves | the functions that they have entered |
//! | `Matcher` | nothing | the walk of one wave, or the lookup of its rows in `SavedCode` |
//!
//! Machine code and text are both read into a `Decoded`, from which one set of rules makes an `Op`. Lengths, classes
//! and mnemonics need no disassembler. Only operands do.

mod assembly;
mod blocks;
mod builder;
mod bundle;
mod cache;
mod catalog;
mod chip_guess;
mod classify;
mod counters;
mod decoded;
mod disassembly;
mod dwarf;
mod elf;
mod encoding;
mod file;
mod function;
mod infer;
mod kernel_names;
mod listing;
mod lookup;
mod loops;
mod machine_code;
mod marker_map;
mod matcher;
mod mnemonics;
mod notes;
mod object;
mod op;
mod placed;
mod program;
mod retime;
mod saved;
mod site;
mod source;
mod steps;
mod stitch;
mod stream_code;
#[cfg(test)]
mod tests;
mod text_syntax;
mod wait_fields;
mod walk_rules;
mod workload;

pub use builder::ListingBuilder;
pub(crate) use bundle::{Bundled, unbundle};
pub use cache::CodeCache;
pub(crate) use catalog::{Catalog, LazySavedText, OperandSources, disassemble_all};
pub(crate) use chip_guess::ChipGuess;
pub use counters::CounterUse;
pub(crate) use file::{CodeFile, LoaderEvent};
pub(crate) use infer::{Witness, infer_loads};
pub(crate) use kernel_names::kernel_named;
pub use listing::Listing;
pub(crate) use matcher::{Matcher, Matching};
pub(crate) use program::{CodeAtHand, Program};
pub(crate) use saved::{SavedCode, SavedRow, SavedText};
pub(crate) use site::FunctionSites;
pub use site::{Loop, Site};
pub(crate) use stream_code::StreamCode;
pub(crate) use walk_rules::WalkRules;
pub use workload::Workload;
