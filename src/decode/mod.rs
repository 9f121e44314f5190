//! Tokens to records.
//!
//! A [`Decoder`] turns a [`Stream`] into batches of [`Item`]s, step by step. [`framer`] finds a step's tokens.
//! [`engine`] holds what both token families share: queues, dispatches, markers and occupancy. [`gfx9`] and [`rdna`]
//! each add the state machine of a traced wave.
//! Timing conventions are those of AMD's released decoder (0.1.6), less its faults; docs/formats.md states them.

mod api_markers;
mod api_names;
mod decoder;
mod engine;
mod family;
mod framer;
mod gfx9;
mod loads;
mod output;
mod pairing;
mod queue;
mod rdna;
mod realtime_samples;
mod registers;
mod rocm_markers;
mod setup;
mod stream;
mod survey;
mod survey_pass;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod volume;
mod wave_log;

pub(crate) use decoder::Decoder;
pub(crate) use framer::{FramedStep, Framer};
pub(crate) use gfx9::guess_traced_cu;
pub(crate) use output::{Anchor, Item, Records, StepOutput};
pub(crate) use queue::queue_number;
pub(crate) use setup::Setup;
pub(crate) use stream::Stream;
pub(crate) use survey::{Launch, Survey, Surveyor};
pub(crate) use survey_pass::SurveyPass;
pub(crate) use volume::{RecordCount, Volume};
