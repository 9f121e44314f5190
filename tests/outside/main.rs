//! Proves that the built-in sinks and the program use only the public API, by compiling them outside the library.
//!
//! To their code, `crate` is this file: the library's public API, the sinks' own protobuf messages, and the plain
//! numbers in `limits`. If a sink reaches for anything else, this does not build.
#![allow(dead_code, unused_imports, reason = "the code is compiled, not run")]

use sqtt2perfetto::*;

#[cfg(feature = "cli")]
#[path = "../../src/cli/mod.rs"]
mod cli;
#[path = "../../src/limits.rs"]
mod limits;
#[path = "../../src/proto/mod.rs"]
mod proto;

#[path = "../../src/sink"]
mod sink {
    mod dump;
    mod otlp;
    mod perfetto;
    mod report;
    mod spreadsheet;
    #[cfg(feature = "tables")]
    mod tables;
}
