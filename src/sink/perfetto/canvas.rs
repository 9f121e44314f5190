//! What one stream, or the capture itself, draws on: tracks of its own, and packets on their way to the file.

use std::io;

use super::chunks::Chunks;
use super::packets::{self, EventWriter, Packets};
use crate::limits;
use crate::proto::perfetto::track_descriptor::ChildOrdering;
use crate::proto::perfetto::track_event::Type;
use crate::proto::perfetto::{CounterDescriptor, InternedData, TracePacket, TrackDescriptor};

/// Perfetto asks for compressed packets below 512 KB.
const CHUNK_BYTES: usize = 256 << 10;

/// A buffer of events. Those of one buffer should come mostly in order of time, since going back costs a packet.
#[derive(Clone, Copy)]
pub(super) struct Channel(usize);

/// A track, and the channel through which all its events go so that they stay in order.
#[derive(Clone, Copy)]
pub(super) struct Track {
    pub uuid: u64,
    channel: Channel,
}

/// How a track looks. Siblings with one name share a row.
pub(super) struct Row(TrackDescriptor);

impl Row {
    pub fn new(name: impl Into<String>, parent: Option<u64>, rank: i32) -> Self {
        Self(TrackDescriptor {
            name: Some(name.into()),
            parent_uuid: parent,
            sibling_order_rank: Some(rank),
            ..Default::default()
        })
    }

    /// Its children follow their ranks.
    pub fn group(mut self) -> Self {
        self.0.child_ordering = Some(ChildOrdering::Explicit as i32);
        self
    }

    /// Counters with one parent and one `scale` share their axis.
    pub fn counter(mut self, unit: &str, scale: Option<&str>) -> Self {
        let unit_name = Some(unit.to_owned()).filter(|unit| !unit.is_empty());
        self.0.counter = Some(CounterDescriptor { unit_name, y_axis_share_key: scale.map(Into::into) });
        self
    }

    pub fn described(mut self, description: impl Into<String>) -> Self {
        self.0.description = Some(description.into());
        self
    }
}

pub(super) struct Canvas {
    sequence: u32,
    first_uuid: u64,
    uuid_step: u64,
    tracks: u64,
    /// Descriptors and interned strings. They go in front of the next chunk, whichever channel it is from.
    definitions: Vec<u8>,
    channels: Vec<Packets>,
    pub chunks: Chunks,
}

impl Canvas {
    /// Its tracks get every `uuid_step`th number from `first_uuid`, which keeps those of all streams short.
    pub fn new(sequence: u32, first_uuid: u64, uuid_step: u64, chunks: Chunks) -> Self {
        Self { sequence, first_uuid, uuid_step, tracks: 0, definitions: Vec::new(), channels: Vec::new(), chunks }
    }

    pub fn channel(&mut self) -> Channel {
        self.channels.push(Packets::new(self.sequence));
        Channel(self.channels.len() - 1)
    }

    pub fn track(&mut self, channel: Channel, row: Row) -> Track {
        let uuid = self.first_uuid + self.tracks * self.uuid_step;
        self.tracks += 1;
        self.define(TracePacket {
            track_descriptor: Some(TrackDescriptor { uuid: Some(uuid), ..row.0 }),
            ..Default::default()
        });
        Track { uuid, channel }
    }

    /// What has been declared so far, for tracks that must precede those of other canvases.
    pub fn take_definitions(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.definitions)
    }

    pub fn intern(&mut self, data: InternedData) {
        self.define(TracePacket { interned_data: Some(data), ..Default::default() });
    }

    fn define(&mut self, packet: TracePacket) {
        packets::encode(
            &mut self.definitions,
            TracePacket { trusted_packet_sequence_id: Some(self.sequence), ..packet },
        );
        if self.definitions.len() >= CHUNK_BYTES {
            self.chunks.push(std::mem::take(&mut self.definitions));
        }
    }

    #[inline(always)]
    fn event(&mut self, kind: Type, track: Track, time: u64) -> EventWriter<'_> {
        if self.channels[track.channel.0].len() >= CHUNK_BYTES {
            self.cut(track.channel);
        }
        self.channels[track.channel.0].event(kind, track.uuid, time)
    }

    #[inline(always)]
    pub fn begin(&mut self, track: Track, time: u64) -> EventWriter<'_> {
        self.event(Type::SliceBegin, track, time)
    }

    #[inline(always)]
    pub fn end(&mut self, track: Track, time: u64) -> EventWriter<'_> {
        self.event(Type::SliceEnd, track, time)
    }

    pub fn instant(&mut self, track: Track, time: u64) -> EventWriter<'_> {
        self.event(Type::Instant, track, time)
    }

    pub fn sample(&mut self, track: Track, time: u64) -> EventWriter<'_> {
        self.event(Type::Counter, track, time)
    }

    /// A whole slice with no children.
    pub fn slice(&mut self, track: Track, span: std::ops::Range<u64>, describe: impl FnOnce(&mut EventWriter)) {
        describe(&mut self.begin(track, span.start));
        self.end(track, span.end.max(span.start));
    }

    #[cold]
    fn cut(&mut self, channel: Channel) {
        let mut chunk = std::mem::take(&mut self.definitions);
        self.channels[channel.0].move_to(&mut chunk);
        self.chunks.push(chunk);
    }

    #[inline]
    pub fn catch_up(&mut self) -> io::Result<()> {
        if self.tracks > limits::TRACKS {
            return Err(io::Error::other(format!(
                "a stream needs more than {} tracks, so it is probably corrupt; try `check`",
                limits::TRACKS
            )));
        }
        self.chunks.catch_up()
    }

    /// Compresses and spools all that is left.
    pub fn finish(&mut self) -> io::Result<()> {
        let mut chunk = std::mem::take(&mut self.definitions);
        for mut channel in std::mem::take(&mut self.channels) {
            channel.move_to(&mut chunk);
            if chunk.len() >= CHUNK_BYTES {
                self.chunks.push(std::mem::take(&mut chunk));
            }
        }
        if !chunk.is_empty() {
            self.chunks.push(chunk);
        }
        self.chunks.reduce_to(0)
    }
}
