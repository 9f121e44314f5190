//! What the decoder hands on.

use crate::model::{Address, Cycles, Event, Instruction, StateSpan, Ticks, TracedPlace, Wave, WaveId};

/// The address of one of a wave's records, as a token gave it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    /// The record's number, counted over the whole wave.
    pub record: u64,
    pub address: Address,
}

/// The next part of a wave.
#[derive(Clone, Default)]
pub(crate) struct Records {
    pub instructions: Vec<Instruction>,
    pub states: Vec<StateSpan>,
    pub anchors: Vec<Anchor>,
    /// A decoded folder has no anchors, but gives each record its row in the saved code.
    pub rows: Vec<u32>,
}

/// One result of decoding. Waves are interleaved, and each comes as begin, records, end.
///
/// Most items are events, so the others are boxed to be no larger. That makes decoding gfx12 1.5 % quicker.
pub(crate) enum Item {
    Event(Event),
    /// From here on, the waves of this place are the traced ones.
    Traced(TracedPlace),
    Begin(Box<Wave>),
    Records(WaveId, Box<Records>),
    /// The wave ends with these last records.
    End(Box<Wave>, Box<Records>),
}

/// The items of one or more steps, and buffers on their way back to the decoder.
#[derive(Default)]
pub(crate) struct StepOutput {
    pub items: Vec<Item>,
    /// The realtime samples, if [`Setup::lists_samples`](super::Setup::lists_samples) keeps them out of the items.
    pub samples: Vec<(Cycles, Ticks)>,
    pub spare: Vec<Records>,
}

impl StepOutput {
    /// Keeps used buffers for the decoder, because fresh ones of this size would cost page faults.
    pub fn recycle(spare: &mut Vec<Records>, mut used: Records) {
        const MOST_SPARE: usize = 64;
        if spare.len() < MOST_SPARE {
            used.instructions.clear();
            used.states.clear();
            used.anchors.clear();
            used.rows.clear();
            spare.push(used);
        }
    }
}
