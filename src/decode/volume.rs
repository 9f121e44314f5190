//! How much a stream holds at each time, as far as its tokens tell without decoding waves.

use std::ops::Range;

use crate::model::{Cycles, Event, EventKind, TracedPlace};

/// What one part of a stream holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Volume {
    /// The time of its tokens. A record can start earlier than its token.
    pub span: Range<Cycles>,
    /// The most records that its tokens can make. In real streams, a few in a hundred of those do not come about.
    pub records: u64,
    pub waves: u64,
    pub traced_waves: u64,
    pub shader_data_words: u64,
    pub counter_samples: u64,
    pub api_markers: u64,
    /// Registers and hardware events.
    pub minor_events: u64,
    /// Loads and unloads of code objects.
    pub loads: u64,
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
            EventKind::Api(_) => volume.api_markers += 1,
            EventKind::Load(_) | EventKind::Unload(_) => volume.loads += 1,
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
