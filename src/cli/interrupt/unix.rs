//! Listens for signals, and passes the first on to a child.

use std::io;
use std::time::{Duration, Instant};

use libc::{SIGHUP, SIGINT, SIGKILL, SIGTERM, c_int, siginfo_t};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::stake;
use crate::cli::messages;

/// Linux gives this code to a signal from the terminal, which the child has had as well.
const SENT_BY_KERNEL: c_int = 0x80;

/// `timeout` and job schedulers signal a process and then its whole group.
const SAME_SIGNAL_WITHIN: Duration = Duration::from_secs(1);

pub(super) fn listen() -> io::Result<()> {
    // `nohup`, and a shell that starts a job in the background, mean a signal to be ignored.
    let wanted = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(wanted)?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(handle))?;
    Ok(())
}

fn handle(signal: siginfo_t) {
    let mut stake = stake::lock();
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
            stake::quit(stake)
        }
        None => stake::quit(stake),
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
