//! What to do when this machine fails a run.

use std::io;

use sqtt2perfetto::{Cause, SpoolError};

pub const OTHER_TMPDIR: &str = "set TMPDIR to another";

pub fn for_error(error: &io::Error) -> Option<&'static str> {
    const TOO_MANY_OPEN_FILES: i32 = 24;
    if cfg!(unix) && error.raw_os_error() == Some(TOO_MANY_OPEN_FILES) {
        return Some("raise the limit with `ulimit -n`, or use fewer threads with -j");
    }
    if error.get_ref()?.is::<SpoolError>() { Some(OTHER_TMPDIR) } else { None }
}

pub fn for_cause(cause: &Cause) -> Option<&'static str> {
    for_error(cause.downcast_ref()?)
}
