//! Tests on generated streams and our own kernels. They need nothing outside this repository.

#[path = "../support/mod.rs"]
mod support;

mod analysis;
mod annotate;
mod archives;
mod batch;
mod beyond_the_window;
mod budget;
mod bundles;
mod containers;
mod damage;
mod decoded;
mod decoded_damage;
mod decoding;
mod diff;
mod estimate;
mod figures;
mod findings;
mod golden;
mod host_records;
mod hostile;
mod inputs;
mod interface;
mod ledgers;
mod library;
#[cfg(unix)]
mod machine;
mod observers;
#[cfg(unix)]
mod operands;
mod otlp;
#[cfg(unix)]
mod outputs;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod record;
mod report;
mod shards;
mod source_text;
mod stitching;
mod tables;
mod timeline;
mod tokens;
mod views;
