//! What a reader lends its caller.

use std::sync::Arc;

use crate::code::Listing;
use crate::decode::Records;
use crate::model::{Cycles, Event, Instruction, StateSpan, Wave};

/// The next stretch of a stream: stitched, filtered, and borrowed from the reader until its next batch.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub(super) items: &'a [OwnedItem],
    pub(super) listing: &'a Listing,
}

/// One thing in a [`Batch`]. Times are the stream's own cycles, which [`StreamInfo::clock`](crate::StreamInfo::clock)
/// puts on the timeline.
///
/// Traced waves are interleaved, and each comes in parts so that it is never whole in memory. Those parts lag behind
/// the events.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Item<'a> {
    /// A traced wave begins.
    BeginWave(&'a Wave),
    /// A wave's next records and states. One of the two may be empty.
    #[non_exhaustive]
    Records {
        /// The wave.
        wave: &'a Wave,
        /// Its records. [`Listing::site`] gives each one's instruction.
        instructions: &'a [Instruction],
        /// Its states.
        states: &'a [StateSpan],
    },
    /// A wave has had all its records and states.
    EndWave(&'a Wave),
    /// Nothing more will come for a SIMD that starts before `time`, unless the stream is damaged.
    #[non_exhaustive]
    Watermark {
        /// The SIMD's CU.
        cu: u8,
        /// The SIMD.
        simd: u8,
        /// The time up to which it is settled.
        time: Cycles,
    },
    /// Anything else on the shader engine, in about the order of time.
    Event(&'a Event),
}

/// An [`Item`] as the reader keeps it. Most are events, so the larger variants are boxed.
pub(super) enum OwnedItem {
    BeginWave(Arc<Wave>),
    Records(Arc<Wave>, Box<Records>),
    EndWave(Box<Wave>),
    Watermark { cu: u8, simd: u8, time: Cycles },
    Event(Event),
}

impl<'a> Batch<'a> {
    /// Its items, in order.
    pub fn items(&self) -> impl ExactSizeIterator<Item = Item<'a>> + use<'a> {
        self.items.iter().map(OwnedItem::lend)
    }

    /// Just its instruction records, each run of them with its wave.
    pub fn instructions(&self) -> impl Iterator<Item = (&'a Wave, &'a [Instruction])> + use<'a> {
        self.items().filter_map(|item| match item {
            Item::Records { wave, instructions, .. } if !instructions.is_empty() => Some((wave, instructions)),
            _ => None,
        })
    }

    /// The instructions behind the records of this batch and of all before it.
    pub fn listing(&self) -> &'a Listing {
        self.listing
    }
}

impl OwnedItem {
    #[inline]
    fn lend(&self) -> Item<'_> {
        match self {
            Self::BeginWave(wave) => Item::BeginWave(wave),
            Self::Records(wave, part) => Item::Records { wave, instructions: &part.instructions, states: &part.states },
            Self::EndWave(wave) => Item::EndWave(wave),
            &Self::Watermark { cu, simd, time } => Item::Watermark { cu, simd, time },
            Self::Event(event) => Item::Event(event),
        }
    }
}
