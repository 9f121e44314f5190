//! How much a stream holds at each time, as far as its tokens tell without decoding waves.

use std::ops::Range;

use crate::model::{Cycles, Event, EventKind, TracedPlace};

/// What one part of a stream holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Volume {
    /// The time of its tokens. A record can start earlier than its token.
    pub span: Range<Cycles>,
    /// The records that its tokens make, or a few more.
    pub records: u64,
    pub waves: u64,
    pub traced_waves: u64,
    pub shader_data_words: u64,
    pub counter_samples: u64,
    /// Registers, hardware events, code loads and API markers.
    pub minor_events: u64,
}

/// Cuts a stream into volumes of about equal size.
pub(super) struct Volumes {
    done: Vec<Volume>,
    current: Volume,
    bytes_each: usize,
}

impl Volumes {
    /// A volume of a long stream takes in several of the decoder's steps, so that there are no more than this.
    const MOST: usize = 1 << 14;

    pub fn new(stream_bytes: usize) -> Self {
        Self { done: Vec::new(), current: Volume::default(), bytes_each: stream_bytes.div_ceil(Self::MOST) }
    }

    #[inline]
    pub fn add_event(&mut self, event: &Event, traced: TracedPlace) {
        let volume = &mut self.current;
        match &event.kind {
            EventKind::WaveStart(occupant) => {
                let is_traced = u64::from(traced.holds(occupant.place));
                volume.waves += 1;
                volume.traced_waves += is_traced;
                // No token is counted for `s_endpgm`.
                volume.records += is_traced;
            }
            EventKind::ShaderData(_) => volume.shader_data_words += 1,
            EventKind::Counters(_) => volume.counter_samples += 1,
            EventKind::Api(_) => volume.minor_events += 1,
            kind => volume.minor_events += u64::from(kind.is_drawn_as_instant()),
        }
    }

    /// A step has counted `records`, and has got to this offset and time.
    pub fn end_step(&mut self, records: u64, offset: usize, time: Cycles) {
        self.current.records += records;
        self.current.span.end = time;
        if offset >= (self.done.len() + 1) * self.bytes_each {
            let next = Volume { span: time..time, ..Volume::default() };
            self.done.push(std::mem::replace(&mut self.current, next));
        }
    }

    pub fn finish(mut self) -> Vec<Volume> {
        self.done.push(self.current);
        self.done
    }
}
