//! Tests on real captures, against AMD's results and the real Perfetto. They are ignored by default, because they
//! need material that does not ship with the project; CONTRIBUTING.md says how to run them.

#[path = "../support/mod.rs"]
mod support;

/// These need code objects and AMD's decoder as well.
mod complete;
mod conclusions;
mod decoded;
mod field;
mod flips;
mod objdump;
mod pprof;
/// These need only the streams and the tools.
mod streams;
mod views;
