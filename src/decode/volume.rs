//! How much a stream holds at each time, as far as its tokens tell without decoding waves.

use std::ops::Range;

use crate::model::{Cycles, Event, EventKind, TracedPlace, WaveShard};

/// The most records that some tokens can make.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RecordCount {
    /// The index is the number of their [`WaveShard`].
    pub by_shard: [u64; WaveShard::COUNT as usize],
    /// How many of them may not come about, such as those of messages.
    pub doubtful: u64,
}

impl RecordCount {
    /// Volumes are given only if no more than one part in this many of a stream's records is doubtful.
    pub const PARTS_FOR_DOUBT: u64 = 8;

    pub fn total(&self) -> u64 {
        self.by_shard.iter().sum()
    }

    /// Counts the records of one slot, from gfx10 on.
    #[inline(always)]
    pub fn add_to_slot(&mut self, slot: u8, records: u64) {
        self.by_shard[usize::from(slot % WaveShard::COUNT)] += records;
    }

    pub fn add(&mut self, other: Self) {
        for (records, more) in self.by_shard.iter_mut().zip(other.by_shard) {
            *records += more;
        }
        self.doubtful += other.doubtful;
    }
}

/// What one part of a stream holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Volume {
    /// The time of its tokens. A record can start earlier than its token.
    pub span: Range<Cycles>,
    /// These lack each wave's `s_endpgm`.
    pub records: RecordCount,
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
    /// A volume of a long stream takes in several of the decoder's steps, so that there are about this many at most.
    const MOST: usize = 1 << 14;

    pub fn new(stream_bytes: usize) -> Self {
        Self { done: Vec::new(), current: Volume::default(), bytes_each: stream_bytes.div_ceil(Self::MOST) }
    }

    #[inline]
    pub fn add_event(&mut self, event: &Event, traced: TracedPlace) {
        let volume = &mut self.current;
        match &event.kind {
            EventKind::WaveStart(occupant) => {
                volume.waves += 1;
                volume.traced_waves += u64::from(traced.holds(occupant.place));
            }
            EventKind::ShaderData(_) => volume.shader_data_words += 1,
            EventKind::Counters(_) => volume.counter_samples += 1,
            EventKind::Api(_) => volume.api_markers += 1,
            EventKind::Load(_) | EventKind::Unload(_) => volume.loads += 1,
            kind => volume.minor_events += u64::from(kind.is_drawn_as_instant()),
        }
    }

    /// A step has counted `records`, and has got to this offset and time.
    pub fn end_step(&mut self, records: RecordCount, offset: usize, time: Cycles) {
        self.current.records.add(records);
        self.current.span.end = time;
        if offset >= (self.done.len() + 1) * self.bytes_each {
            let next = Volume { span: time..time, ..Volume::default() };
            self.done.push(std::mem::replace(&mut self.current, next));
        }
    }

    pub fn finish(mut self) -> Option<Vec<Volume>> {
        self.done.push(self.current);
        let mut all = RecordCount::default();
        for volume in &self.done {
            all.add(volume.records);
        }
        (all.doubtful <= all.total() / RecordCount::PARTS_FOR_DOUBT).then_some(self.done)
    }
}
