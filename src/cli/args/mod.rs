//! The options that several commands share.

mod counters;
mod raw;
mod selection;
mod timeline;
mod values;

pub use counters::Counters;
pub use selection::Selection;
pub use timeline::{ClockName, Timeline};
pub use values::{Limit, limit};
