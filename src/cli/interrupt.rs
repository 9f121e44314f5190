//! What Ctrl-C, SIGTERM and SIGHUP do: they remove unfinished outputs and end the program, unless it waits for a child.

use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Instant;

use crate::outcome::INTERRUPTED;

#[cfg_attr(not(unix), allow(dead_code, reason = "only Unix passes signals on"))]
pub struct AtStake {
    /// The files that are being written.
    pub unfinished: Vec<PathBuf>,
    /// The process id of the child that gets the first signal in our place.
    child: Option<u32>,
    /// When that child ended.
    child_ended: Option<Instant>,
    first_signal: Option<Instant>,
}

static AT_STAKE: Mutex<AtStake> =
    Mutex::new(AtStake { unfinished: Vec::new(), child: None, child_ended: None, first_signal: None });

/// No signal takes effect while this is held.
pub fn at_stake() -> MutexGuard<'static, AtStake> {
    static HANDLER: Once = Once::new();
    // Without the handler, an interrupted run leaves a hidden file; that is no reason not to run.
    HANDLER.call_once(|| drop(system::listen()));
    AT_STAKE.lock().unwrap_or_else(PoisonError::into_inner)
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

/// The lock is held until the exit, so that no other thread starts a file.
fn quit(stake: MutexGuard<AtStake>) -> ! {
    for path in &stake.unfinished {
        let _ = std::fs::remove_file(path);
    }
    std::process::exit(INTERRUPTED.into())
}

#[cfg(unix)]
mod system {
    use std::io;
    use std::time::{Duration, Instant};

    use libc::{SIGHUP, SIGINT, SIGKILL, SIGTERM, c_int, siginfo_t};
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithRawSiginfo;

    use crate::messages;

    /// Linux gives this code to a signal from the terminal, which the child has had as well.
    const SENT_BY_KERNEL: c_int = 0x80;

    /// `timeout` and job schedulers signal a process and then its whole group.
    const SAME_SIGNAL_WITHIN: Duration = Duration::from_secs(1);

    pub fn listen() -> io::Result<()> {
        // `nohup`, and a shell that starts a job in the background, mean a signal to be ignored.
        let wanted = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
        let mut signals = SignalsInfo::<WithRawSiginfo>::new(wanted)?;
        std::thread::Builder::new().spawn(move || signals.forever().for_each(handle))?;
        Ok(())
    }

    fn handle(signal: siginfo_t) {
        let mut stake = super::at_stake();
        let is_recent = |time: Option<Instant>| time.is_some_and(|time| time.elapsed() < SAME_SIGNAL_WITHIN);
        if is_recent(stake.first_signal) {
            return;
        }
        let is_first = stake.first_signal.replace(Instant::now()).is_none();
        let child = match stake.child {
            Some(child) if is_first => child,
            // The child has had this signal too, and was quicker.
            None if is_first && is_recent(stake.child_ended) => return,
            Some(child) => {
                send(child, SIGKILL);
                super::quit(stake)
            }
            None => super::quit(stake),
        };
        if signal.si_code != SENT_BY_KERNEL {
            send(child, signal.si_signo);
        }
        messages::say("waiting for rocprofv3 to save its capture; interrupt again to quit at once");
    }

    fn send(child: u32, signal: c_int) {
        if let Some((child, signal)) = Pid::from_raw(child.cast_signed()).zip(Signal::from_named_raw(signal)) {
            // The child may have ended by itself meanwhile.
            let _ = kill_process(child, signal);
        }
    }

    #[allow(unsafe_code)]
    fn is_ignored(signal: c_int) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills in the present one.
        unsafe {
            let mut present: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut present) == 0 && present.sa_sigaction == libc::SIG_IGN
        }
    }
}

#[cfg(not(unix))]
mod system {
    pub fn listen() -> Result<(), ctrlc::Error> {
        ctrlc::set_handler(|| super::quit(super::at_stake()))
    }
}
