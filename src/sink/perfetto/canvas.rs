//! What one stream, or the capture itself, draws on: tracks of its own, and packets on their way to the file.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use super::chunks::Chunks;
use super::event::EventWriter;
use super::packets::{self, Packets};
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
    pub id: u64,
    channel: Channel,
}

/// How a track looks. Siblings with one name share a row.
pub(super) struct Row(TrackDescriptor);

impl Row {
    /// A row at the top level.
    pub fn root(name: impl Into<String>) -> Self {
        Self(TrackDescriptor { name: Some(name.into()), sibling_order_rank: Some(0), ..Default::default() })
    }

    /// A row below the track with the id `parent`.
    pub fn new(name: impl Into<String>, parent: u64, rank: i32) -> Self {
        Self(TrackDescriptor {
            name: Some(name.into()),
            parent_uuid: Some(parent),
            sibling_order_rank: Some(rank),
            ..Default::default()
        })
    }

    /// Its children follow their ranks.
    pub fn group(mut self) -> Self {
        self.0.child_ordering = Some(ChildOrdering::Explicit as i32);
        self
    }

    /// It shows a value over time. Counters with the same parent and the same `axis` are drawn to the same scale.
    pub fn counter(mut self, unit: &str, axis: Option<&str>) -> Self {
        let unit_name = if unit.is_empty() { None } else { Some(unit.to_owned()) };
        self.0.counter = Some(CounterDescriptor { unit_name, y_axis_share_key: axis.map(str::to_owned) });
        self
    }

    pub fn described(mut self, description: impl Into<String>) -> Self {
        self.0.description = Some(description.into());
        self
    }
}

/// The ids of a canvas's tracks. Those of a capture's streams are interleaved, which keeps all of them short.
pub(super) struct TrackIds {
    pub next: u64,
    pub step: u64,
}

impl TrackIds {
    fn take(&mut self) -> u64 {
        let id = self.next;
        self.next += self.step;
        id
    }

    /// Gives away every other one of the ids that are left.
    fn split_off(&mut self) -> Self {
        let next = self.take();
        self.step *= 2;
        Self { next, step: self.step }
    }
}

pub(super) struct Canvas {
    sequence: u32,
    ids: TrackIds,
    track_count: u64,
    /// Descriptors and interned strings go in front of the next chunk, whichever channel it is from.
    definitions: Vec<u8>,
    channels: Vec<Packets>,
    chunks: Chunks,
    /// The canvases of shards. They follow this one in the file, so they can use all that it has defined.
    merged: Vec<Canvas>,
}

impl Canvas {
    pub fn new(sequence: u32, ids: TrackIds, chunks: Chunks) -> Self {
        Self {
            sequence,
            ids,
            track_count: 0,
            definitions: Vec::new(),
            channels: Vec::new(),
            chunks,
            merged: Vec::new(),
        }
    }

    /// A canvas on which another thread can draw.
    pub fn split_off(&mut self) -> Self {
        Self::new(self.sequence, self.ids.split_off(), self.chunks.for_shard())
    }

    pub fn merge_back(&mut self, shard: Self) {
        self.track_count += shard.track_count;
        self.merged.push(shard);
    }

    pub fn new_channel(&mut self) -> Channel {
        self.channels.push(Packets::new(self.sequence));
        Channel(self.channels.len() - 1)
    }

    pub fn new_track(&mut self, channel: Channel, row: Row) -> Track {
        let id = self.ids.take();
        self.track_count += 1;
        let descriptor = TrackDescriptor { uuid: Some(id), ..row.0 };
        self.define(TracePacket { track_descriptor: Some(descriptor), ..Default::default() });
        Track { id, channel }
    }

    pub fn intern(&mut self, data: InternedData) {
        self.define(TracePacket { interned_data: Some(data), ..Default::default() });
    }

    /// Takes what has been declared so far, for tracks that must precede those of other canvases.
    pub fn take_definitions(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.definitions)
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

    /// Draws a whole slice with no children, and gives its end for further arguments.
    pub fn slice(
        &mut self,
        track: Track,
        span: Range<u64>,
        describe: impl FnOnce(&mut EventWriter),
    ) -> EventWriter<'_> {
        describe(&mut self.begin(track, span.start));
        self.end(track, span.end.max(span.start))
    }

    /// Moves finished chunks on. Drawing cannot fail, so this is where errors show.
    #[inline]
    pub fn catch_up(&mut self) -> io::Result<()> {
        self.chunks.catch_up()
    }

    pub fn track_count(&self) -> u64 {
        self.track_count
    }

    /// Compresses and spools all that is left.
    pub fn finish(&mut self) -> io::Result<()> {
        // A shard without a backlog offers its last chunks to no other thread.
        self.merged.par_iter_mut().try_for_each(Self::finish)?;
        let mut chunk = self.take_definitions();
        for mut channel in std::mem::take(&mut self.channels) {
            chunk.extend_from_slice(channel.take());
            if chunk.len() >= CHUNK_BYTES {
                self.chunks.push(&chunk);
                chunk.clear();
            }
        }
        if !chunk.is_empty() {
            self.chunks.push(&chunk);
        }
        self.chunks.finish()
    }

    /// Writes the packets of a finished canvas.
    pub fn copy_to(self, out: &mut impl Write) -> io::Result<()> {
        self.chunks.copy_to(out)?;
        self.merged.into_iter().try_for_each(|shard| shard.copy_to(out))
    }

    fn define(&mut self, mut packet: TracePacket) {
        packet.trusted_packet_sequence_id = Some(self.sequence);
        self.definitions.extend(packets::encode(packet));
        if self.definitions.len() >= CHUNK_BYTES {
            let chunk = self.take_definitions();
            self.chunks.push(&chunk);
        }
    }

    #[inline(always)]
    fn event(&mut self, kind: Type, track: Track, time: u64) -> EventWriter<'_> {
        if self.channels[track.channel.0].len() >= CHUNK_BYTES {
            self.cut_chunk(track.channel);
        }
        self.channels[track.channel.0].event(kind, track.id, time)
    }

    #[cold]
    fn cut_chunk(&mut self, channel: Channel) {
        let definitions = self.take_definitions();
        let events = self.channels[channel.0].take();
        // Most chunks have no definitions. Not copying those makes a conversion about 0.5 % quicker.
        if definitions.is_empty() {
            self.chunks.push(events);
        } else {
            self.chunks.push(&[&definitions, events].concat());
        }
    }
}
