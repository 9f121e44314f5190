//! The commands for another language's binding, which may change in any release.
//!
//! Options come as the command line's flags, so that both have the same rules and the same words. Nothing here prints,
//! handles a signal or touches rayon's global pool.

mod compare;
mod flags;
mod opened;
mod stamps;

pub use self::compare::{DiffSide, compare};
pub use self::opened::{Cancel, Done, Input, Opened, Views};
pub use crate::cli::outcome::Failure;
pub use crate::cli::remarks::Remark;
pub use crate::cli::report::gate::Judgement;
pub use crate::cli::report::side::is_saved_report;
