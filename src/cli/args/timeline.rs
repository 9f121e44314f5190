//! The options of the commands that write a timeline.

use std::time::SystemTime;

use clap::{Args, ValueEnum};

use super::values::{Limit, date, hertz, limit};
use crate::{Clock, MaxEvents, Options, PerfettoOptions};

/// How to draw the timeline.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Timeline")]
pub struct Timeline {
    /// What 1 ns on the timeline is [default: cycles]
    #[arg(long)]
    pub clock: Option<ClockName>,
    /// How many slices, counter samples and tracks to write in all [default: 3000000; for open, 1000000]
    #[arg(long, value_name = "N|all", value_parser = limit)]
    max_events: Option<Limit>,
    /// How many instruction slices to write. Given alone, they do not count as events [default: as many as fit]
    #[arg(long, value_name = "N|all", value_parser = limit)]
    max_instructions: Option<Limit>,
    /// Also draw each traced wave's idle, exec, wait and stall states
    #[arg(long)]
    states: bool,
    /// The deflate level; 0 for none [default: 2]
    #[arg(long, value_name = "LEVEL", value_parser = clap::value_parser!(u32).range(..=9))]
    compression: Option<u32>,
    /// The shader clock in MHz, for a capture without realtime samples
    #[arg(long, value_name = "MHZ", value_parser = hertz)]
    shader_clock: Option<u64>,
    /// The capture's date, as RFC 3339 or `now` [default: from the file's modification time]
    #[arg(long, value_name = "TIME", value_parser = date)]
    start_time: Option<SystemTime>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ClockName {
    /// One shader cycle
    Cycles,
    /// Real time, on the host's clock
    Real,
}

impl Timeline {
    pub fn add_to(&self, options: &mut Options) {
        options.shader_hertz = self.shader_clock;
        options.start_time = self.start_time;
    }

    /// The options for a trace that is written to a file.
    pub fn perfetto(&self) -> PerfettoOptions {
        // Perfetto loads this many in under a minute.
        const USUAL_EVENTS: u64 = 3_000_000;
        self.perfetto_within(USUAL_EVENTS)
    }

    /// The trace has at most `usual_events`, unless an option says otherwise.
    pub fn perfetto_within(&self, usual_events: u64) -> PerfettoOptions {
        let mut options = PerfettoOptions::default();
        options.clock = match self.clock {
            Some(ClockName::Real) => Clock::Real,
            Some(ClockName::Cycles) | None => Clock::Cycles,
        };
        options.max_events = match (self.max_events, self.max_instructions) {
            (Some(Limit::All), _) => MaxEvents::All,
            (Some(Limit::AtMost(events)), _) => MaxEvents::InAll(events),
            (None, Some(_)) => MaxEvents::BesideInstructions(usual_events / 3),
            (None, None) => MaxEvents::InAll(usual_events),
        };
        if self.max_events.is_some() || self.max_instructions.is_some() {
            options.max_instructions = self.max_instructions.and_then(Limit::count);
        }
        if let Some(level) = self.compression {
            options.compression = level;
        }
        options.states = self.states;
        options
    }
}
