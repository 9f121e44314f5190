//! What to do when this machine fails a run.

use std::io;

use crate::{Cause, SpoolError, is_out_of_descriptors};

pub const OTHER_TMPDIR: &str = "set TMPDIR to another";

pub fn for_error(error: &io::Error) -> Option<&'static str> {
    if is_out_of_descriptors(error) {
        return Some("raise the limit with `ulimit -n`, or use fewer threads with -j");
    }
    if error.get_ref()?.is::<SpoolError>() { Some(OTHER_TMPDIR) } else { None }
}

pub fn for_cause(cause: &Cause) -> Option<&'static str> {
    for_error(cause.downcast_ref()?)
}
