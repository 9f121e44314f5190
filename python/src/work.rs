//! Runs long work on a thread of its own, while the calling one is free of the GIL and watches for Ctrl-C.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use sqtt2perfetto::cli::embedded::{Cancel, Failure};

use crate::errors::{self, Error};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// Work that is cancelled removes its unfinished files. What cannot stop, such as unpacking, is left to end by itself.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(2);

/// Dropping it cancels the work.
pub struct Work<T> {
    result: Receiver<Result<T, Failure>>,
    cancel: Cancel,
}

pub fn run<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(Cancel) -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    Work::start(work)?.finish(py)
}

impl<T: Send + 'static> Work<T> {
    pub fn start(work: impl FnOnce(Cancel) -> Result<T, Failure> + Send + 'static) -> PyResult<Self> {
        let (sender, result) = mpsc::channel();
        let cancel = Cancel::default();
        let flag = cancel.clone();
        // If nobody waits any more, the result is of no use.
        let started = std::thread::Builder::new().spawn(move || drop(sender.send(work(flag))));
        started.map_err(|error| Error::new_err(format!("cannot start a thread: {error}")))?;
        Ok(Self { result, cancel })
    }

    pub fn finish(mut self, py: Python) -> PyResult<T> {
        match receive(py, &mut self.result) {
            Ok(Some(result)) => result.map_err(errors::exception),
            Ok(None) => Err(Error::new_err("sqtt2perfetto has crashed, which is a bug; standard error has the cause")),
            Err(interrupt) => {
                self.cancel.store(true, Ordering::Relaxed);
                py.detach(move || drop(self.result.recv_timeout(TIME_TO_CLEAN_UP)));
                Err(interrupt)
            }
        }
    }
}

impl<T> Drop for Work<T> {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

/// The next message, or none if the sender is gone. An error is what a signal's handler raised.
pub fn receive<T: Send>(py: Python, receiver: &mut Receiver<T>) -> PyResult<Option<T>> {
    loop {
        py.check_signals()?;
        // A receiver can go to another thread, but cannot be shared with one.
        let receiver = &mut *receiver;
        match py.detach(move || receiver.recv_timeout(SIGNAL_INTERVAL)) {
            Ok(message) => return Ok(Some(message)),
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}
