//! What the caller chooses about the timeline.

use std::path::PathBuf;

use crate::MaxEvents;

/// What a nanosecond on the timeline stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clock {
    /// One shader cycle, so that durations are exact.
    #[default]
    Cycles,
    /// Real time, on the host's clock. Short instructions may last 0 ns.
    Real,
}

/// Options of a [`PerfettoSink`](super::PerfettoSink).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PerfettoOptions {
    /// The timeline's clock.
    pub clock: Clock,
    /// The deflate level, from 0 for none to 9.
    pub compression: u32,
    /// How many instruction slices the trace may have. The default, 2 million, loads in about half a minute.
    pub max_instructions: Option<u64>,
    /// How many events it may have. The default is a million beside the instructions.
    pub max_events: MaxEvents,
    /// Whether to draw each traced wave's states.
    pub states: bool,
    /// Where a stream's packets wait for their turn. The default is the system's folder for temporary files.
    pub spool_folder: Option<PathBuf>,
}

impl Default for PerfettoOptions {
    fn default() -> Self {
        Self {
            clock: Clock::Cycles,
            compression: 2,
            max_instructions: Some(2_000_000),
            max_events: MaxEvents::BesideInstructions(1_000_000),
            states: false,
            spool_folder: None,
        }
    }
}
