//! How to read captures.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::SystemTime;

use super::filter::Filter;
use crate::code::CodeCache;
use crate::host::Disassembler;
use crate::model::Cures;
use crate::{Error, Result};

/// The options of a run or a reader that apply whatever is done with the records.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What to keep.
    pub filter: Filter,
    /// Whether the timeline covers the whole streams, not just the time from the first dispatch to the last wave.
    pub no_trim: bool,
    /// The streamed counters in the order in which they were asked for, each a name or an event id.
    pub counters: Vec<String>,
    /// The shader clock in Hz, for captures that have no realtime samples.
    pub shader_hertz: Option<u64>,
    /// The date of the first capture's start. Without it, the files' modification times are used.
    pub start_time: Option<SystemTime>,
    /// The present time, which dates a capture that has no file. Without it, the system's clock is read.
    pub now: Option<SystemTime>,
    /// The program that gives operands, if [`Needs::operands`](crate::Needs::operands) asks for them.
    pub disassembler: Disassembler,
    /// Where reading code puts its temporary files. Without it, that is the system's folder for them.
    pub spool_folder: Option<PathBuf>,
    /// The code objects to share with other runs. Without it, only the captures of one run share them.
    pub code_cache: Option<Arc<CodeCache>>,
    /// What the calling program tells its users to do about warnings and damage.
    pub cures: Cures,
    /// The size from which a stream with instructions is offered to its sink in [`WaveShard`](crate::WaveShard)s. Without it,
    /// that is 1 MiB if the capture has up to four streams, and never if it has more.
    pub shard_from_bytes: Option<u64>,
    /// Where to count the bytes that have been read.
    pub progress: Option<Arc<Progress>>,
    /// Once any thread sets this flag, the run or reader stops with [`Error::Cancelled`] at its next batch.
    pub cancel: Option<Arc<AtomicBool>>,
}

impl Options {
    pub(super) fn expect_bytes(&self, bytes: u64) {
        if let Some(progress) = &self.progress {
            progress.expected.fetch_add(bytes, Ordering::Relaxed);
        }
    }

    pub(super) fn count_bytes(&self, bytes: u64) {
        if let Some(progress) = &self.progress {
            progress.done.fetch_add(bytes, Ordering::Relaxed);
        }
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    pub(crate) fn stop_if_cancelled(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// How far the runs that share this have got. Another thread can watch it.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    expected: AtomicU64,
}

impl Progress {
    /// The bytes decoded, and those expected so far. A stream counts once for each pass over it.
    pub fn bytes(&self) -> (u64, u64) {
        (self.done.load(Ordering::Relaxed), self.expected.load(Ordering::Relaxed))
    }
}
