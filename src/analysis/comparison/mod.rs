//! What an edit changed. Addresses move with every edit, so nothing here is keyed by one.
//!
//! Each side is a [`Version`]. `pairing` matches their kernels, `alignment` the instructions of a pair and `moved_lines`
//! its source lines. `changes` sets the figures side by side, and a [`Condition`] judges one of those.

mod alignment;
mod changes;
mod condition;
mod doubts;
mod edit;
mod figure;
mod moved_lines;
mod pairing;
mod section;
mod version;

pub use alignment::{AlignedRow, Fate};
pub use changes::{Change, Comparison, FindingChange, KernelComparison};
pub use condition::{Condition, ConditionError};
pub use edit::{CountChange, Edit};
pub use figure::Figure;
pub use section::{Section, Unit};
pub use version::{FindingOutline, KernelVersion, LineCost, Statement, Version};
