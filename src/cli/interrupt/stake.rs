//! What a signal must see to.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::cli::outcome::INTERRUPTED;

#[cfg_attr(not(unix), allow(dead_code, reason = "only Unix passes signals on"))]
pub struct AtStake {
    /// The files that are being written.
    pub unfinished: Vec<PathBuf>,
    /// The process id of the child that gets the first signal in our place.
    pub(super) child: Option<u32>,
    /// When that child ended.
    pub(super) child_ended: Option<Instant>,
    pub(super) first_signal: Option<Instant>,
}

static AT_STAKE: Mutex<AtStake> =
    Mutex::new(AtStake { unfinished: Vec::new(), child: None, child_ended: None, first_signal: None });

pub(super) fn lock() -> MutexGuard<'static, AtStake> {
    AT_STAKE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The lock is held until the exit, so that no other thread starts a file.
pub(super) fn quit(stake: MutexGuard<AtStake>) -> ! {
    for path in &stake.unfinished {
        let _ = std::fs::remove_file(path);
    }
    std::process::exit(INTERRUPTED.into())
}
