//! What Ctrl-C, SIGTERM and SIGHUP do: they remove unfinished outputs and end the program, unless it waits for a child.

mod stake;
#[cfg(unix)]
mod unix;

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{MutexGuard, Once};
use std::time::Instant;

use stake::AtStake;
#[cfg(unix)]
use unix::listen;

static OWNS_PROCESS: AtomicBool = AtomicBool::new(false);

/// Until this is called, signals are left to the program that embeds us.
pub fn own_process() {
    OWNS_PROCESS.store(true, Ordering::Relaxed);
}

/// No signal takes effect while this is held.
pub fn at_stake() -> MutexGuard<'static, AtStake> {
    static HANDLER: Once = Once::new();
    if OWNS_PROCESS.load(Ordering::Relaxed) {
        // Without the handler, an interrupted run leaves a hidden file; that is no reason not to run.
        HANDLER.call_once(|| drop(listen()));
    }
    stake::lock()
}

/// Runs `command` to its end. Also says whether a signal was passed on to it.
pub fn wait_for(command: &mut Command) -> io::Result<(ExitStatus, bool)> {
    let mut child = {
        let mut stake = at_stake();
        let child = command.spawn()?;
        stake.child = Some(child.id());
        child
    };
    let status = child.wait();
    let mut stake = at_stake();
    stake.child = None;
    stake.child_ended = Some(Instant::now());
    Ok((status?, stake.first_signal.is_some()))
}

#[cfg(not(unix))]
fn listen() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| stake::quit(stake::lock()))
}
