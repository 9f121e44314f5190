//! Plans a capture, and lets a caller pull its records.
//!
//! Planning takes each stream through three forms: `SurveyedStream` after the quick scan, `AlignedStream` once it is
//! tied to the others, and `TimedStream` once the timeline has its start. Reading then takes each step of the
//! `Producer` through the `Refiner`, and lends the result as a [`Batch`]. With threads to spare, the
//! `relay` runs those stages and the caller's side by side.

mod admission;
mod align;
mod batch;
mod budget;
mod capture_reader;
mod census;
mod container_data;
mod crew;
mod describe;
mod diagnosis;
mod dispatches;
mod filter;
mod find_code;
mod histogram;
mod host_records;
mod host_time;
mod misfits;
mod needs;
mod options;
mod outbox;
mod plan;
mod planning;
mod producer;
mod refiner;
mod relay;
mod spare;
mod stream_reader;
mod surveyed;
mod timeline;
mod wave_numbers;
mod window;
mod workgroups;

pub use batch::{Batch, Item};
pub use capture_reader::{CaptureReader, survey};
pub use filter::Filter;
pub use needs::{MaxEvents, Needs};
pub use options::{Options, Progress};
pub use outbox::StreamSummary;
pub(crate) use stream_reader::Consumer;
pub use stream_reader::StreamReader;
