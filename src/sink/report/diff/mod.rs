//! What edits changed. `story` and `tables` put a comparison into words and rows, which each view lays out in its way.

mod story;
mod tables;
mod text;

pub(super) use story::{heading, story, title, unpaired};
pub(super) use tables::{Table, tables};
pub(super) use text::write;
