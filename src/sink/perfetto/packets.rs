//! Encodes packets. Track events are written by hand, because there are millions; a test holds them to the schema.

use prost::Message;

use super::vocabulary::{Arg, Category, Colour};
use crate::proto::perfetto::clock_snapshot::Clock;
use crate::proto::perfetto::track_event::Type;
use crate::proto::perfetto::{ClockSnapshot, Trace, TracePacket};

const BOOT_CLOCK: u32 = 6;
/// Private to our sequence. Each time stamp on it counts from the one before.
pub(super) const INCREMENTAL_CLOCK: u32 = 64;

const fn varint_key(field: u32) -> u64 {
    (field as u64) << 3
}
const fn fixed64_key(field: u32) -> u64 {
    varint_key(field) | 1
}
const fn bytes_key(field: u32) -> u64 {
    varint_key(field) | 2
}

/// Keys of the fields in `proto/perfetto.proto`.
mod key {
    use super::{bytes_key, fixed64_key, varint_key};

    pub const PACKET: u64 = bytes_key(1);
    pub const TIMESTAMP: u64 = varint_key(8);
    pub const SEQUENCE: u64 = varint_key(10);
    pub const TRACK_EVENT: u64 = bytes_key(11);

    pub const CATEGORY_IID: u64 = varint_key(3);
    pub const ANNOTATION: u64 = bytes_key(4);
    pub const TYPE: u64 = varint_key(9);
    pub const NAME_IID: u64 = varint_key(10);
    pub const TRACK: u64 = varint_key(11);
    pub const NAME: u64 = bytes_key(23);
    pub const COUNTER_VALUE: u64 = varint_key(30);
    pub const DOUBLE_COUNTER_VALUE: u64 = fixed64_key(44);
    pub const FLOW: u64 = fixed64_key(47);
    pub const TERMINATING_FLOW: u64 = fixed64_key(48);
    pub const CORRELATION_IID: u64 = varint_key(54);

    pub const ANNOTATION_NAME_IID: u64 = varint_key(1);
    pub const BOOL_VALUE: u64 = varint_key(2);
    pub const UINT_VALUE: u64 = varint_key(3);
    pub const STRING_VALUE: u64 = bytes_key(6);
    pub const POINTER_VALUE: u64 = varint_key(7);
    pub const ANNOTATION_NAME: u64 = bytes_key(10);
    pub const STRING_VALUE_IID: u64 = varint_key(17);
}

pub(super) fn encode(bytes: &mut Vec<u8>, packet: TracePacket) {
    bytes.extend(Trace { packet: vec![packet] }.encode_to_vec());
}

/// Fields of a track event, encoded once and written many times.
#[derive(Clone, Copy)]
pub(super) struct Constant {
    bytes: [u8; Self::LONGEST],
    length: usize,
}

impl Constant {
    const LONGEST: usize = 64;

    pub fn new(fields: &impl Message) -> Self {
        let mut bytes = [0; Self::LONGEST];
        fields.encode(&mut &mut bytes[..]).expect("a few ids fit");
        Self { bytes, length: fields.encoded_len() }
    }
}

/// A run of packets that can stand anywhere in the file, since it starts by setting the clock to 0.
pub(super) struct Packets {
    /// Only the first `used` count. Having room beyond them lets short fields be written as whole words.
    bytes: Vec<u8>,
    used: usize,
    sequence: u32,
    clock: u64,
}

impl Packets {
    pub fn new(sequence: u32) -> Self {
        Self { bytes: Vec::new(), used: 0, sequence, clock: u64::MAX }
    }

    pub fn len(&self) -> usize {
        self.used
    }

    pub fn move_to(&mut self, chunk: &mut Vec<u8>) {
        chunk.extend_from_slice(&self.bytes[..self.used]);
        (self.used, self.clock) = (0, u64::MAX);
    }

    /// Starts an event. It is complete when the result is dropped.
    #[inline(always)]
    pub fn event(&mut self, kind: Type, track: u64, time: u64) -> EventWriter<'_> {
        if time < self.clock {
            self.rewind();
        }
        let delta = time - std::mem::replace(&mut self.clock, time);
        let sequence = self.sequence;
        let mut out = Cursor { at: self.used, bytes: &mut self.bytes };
        let packet = out.open(key::PACKET);
        out.field(key::TIMESTAMP, delta);
        out.field(key::SEQUENCE, sequence.into());
        let event = out.open(key::TRACK_EVENT);
        out.field(key::TYPE, kind as u64);
        out.field(key::TRACK, track);
        EventWriter { out, used: &mut self.used, packet, event }
    }

    #[cold]
    fn rewind(&mut self) {
        let clock = |id, is_incremental| Clock { clock_id: Some(id), timestamp: Some(0), is_incremental };
        let snapshot = ClockSnapshot { clocks: vec![clock(BOOT_CLOCK, None), clock(INCREMENTAL_CLOCK, Some(true))] };
        let mut bytes = Vec::new();
        encode(
            &mut bytes,
            TracePacket {
                clock_snapshot: Some(snapshot),
                trusted_packet_sequence_id: Some(self.sequence),
                ..Default::default()
            },
        );
        let mut out = Cursor { at: self.used, bytes: &mut self.bytes };
        out.slice(&bytes);
        (self.used, self.clock) = (out.at, 0);
    }
}

struct Cursor<'a> {
    bytes: &'a mut Vec<u8>,
    at: usize,
}

#[cold]
fn grow(bytes: &mut Vec<u8>, needed: usize) {
    bytes.resize(needed + needed / 2 + 256, 0);
}

impl Cursor<'_> {
    #[inline(always)]
    fn room(&mut self, length: usize) -> &mut [u8] {
        if self.at + length > self.bytes.len() {
            grow(self.bytes, self.at + length);
        }
        &mut self.bytes[self.at..self.at + length]
    }

    #[inline(always)]
    fn slice(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.at += bytes.len();
    }

    #[inline(always)]
    fn varint(&mut self, value: u64) {
        if value < 1 << 14 {
            // Without a branch on the length, which is as good as random for times.
            let long = u16::from(value >= 128);
            let word = value as u16 & 127 | long << 7 | (value as u16 >> 7) << 8;
            self.room(2).copy_from_slice(&word.to_le_bytes());
            self.at += 1 + usize::from(long);
        } else {
            prost::encoding::encode_varint(value, &mut self.room(10));
            self.at += prost::encoding::encoded_len_varint(value);
        }
    }

    #[inline(always)]
    fn field(&mut self, key: u64, value: u64) {
        self.varint(key);
        self.varint(value);
    }

    #[inline(always)]
    fn fixed(&mut self, key: u64, value: u64) {
        self.varint(key);
        self.slice(&value.to_le_bytes());
    }

    fn text(&mut self, key: u64, text: &str) {
        self.field(key, text.len() as u64);
        self.slice(text.as_bytes());
    }

    /// Starts a nested message, with one byte for its length. Returns where its contents begin.
    #[inline(always)]
    fn open(&mut self, key: u64) -> usize {
        self.field(key, 0);
        self.at
    }

    #[inline(always)]
    fn close(&mut self, start: usize) {
        match self.at - start {
            length @ ..128 => self.bytes[start - 1] = length as u8,
            length => self.at += widen_length(self.bytes, start, length),
        }
    }
}

/// Returns by how many bytes the message had to move.
#[cold]
fn widen_length(bytes: &mut Vec<u8>, start: usize, length: usize) -> usize {
    let extra = prost::length_delimiter_len(length) - 1;
    if start + length + extra > bytes.len() {
        grow(bytes, start + length + extra);
    }
    bytes.copy_within(start..start + length, start + extra);
    prost::encoding::encode_varint(length as u64, &mut &mut bytes[start - 1..]);
    extra
}

/// A track event whose fields are being written.
pub(super) struct EventWriter<'a> {
    out: Cursor<'a>,
    used: &'a mut usize,
    packet: usize,
    event: usize,
}

impl Drop for EventWriter<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.out.close(self.event);
        self.out.close(self.packet);
        *self.used = self.out.at;
    }
}

impl EventWriter<'_> {
    #[inline(always)]
    pub fn constant(&mut self, constant: &Constant) -> &mut Self {
        self.out.room(Constant::LONGEST).copy_from_slice(&constant.bytes);
        self.out.at += constant.length;
        self
    }

    pub fn named(&mut self, category: Category, name: &str) -> &mut Self {
        self.out.field(key::CATEGORY_IID, category.iid());
        self.out.text(key::NAME, name);
        self
    }

    pub fn named_by_iid(&mut self, category: Category, name: u64) -> &mut Self {
        self.out.field(key::CATEGORY_IID, category.iid());
        self.out.field(key::NAME_IID, name);
        self
    }

    pub fn colour(&mut self, colour: Colour) -> &mut Self {
        self.out.field(key::CORRELATION_IID, colour.iid());
        self
    }

    #[inline(always)]
    fn annotation(&mut self, name: Arg, value: impl FnOnce(&mut Cursor)) -> &mut Self {
        let start = self.out.open(key::ANNOTATION);
        self.out.field(key::ANNOTATION_NAME_IID, name.iid());
        value(&mut self.out);
        self.out.close(start);
        self
    }

    #[inline(always)]
    pub fn number(&mut self, name: Arg, value: impl Into<u64>) -> &mut Self {
        self.annotation(name, |out| out.field(key::UINT_VALUE, value.into()))
    }

    /// A number that the UI shows in hex.
    pub fn hex(&mut self, name: Arg, value: impl Into<u64>) -> &mut Self {
        self.annotation(name, |out| out.field(key::POINTER_VALUE, value.into()))
    }

    pub fn flag(&mut self, name: Arg, set: bool) -> &mut Self {
        if set { self.annotation(name, |out| out.field(key::BOOL_VALUE, 1)) } else { self }
    }

    pub fn text(&mut self, name: Arg, value: &str) -> &mut Self {
        self.annotation(name, |out| out.text(key::STRING_VALUE, value))
    }

    pub fn interned_text(&mut self, name: Arg, iid: u64) -> &mut Self {
        self.annotation(name, |out| out.field(key::STRING_VALUE_IID, iid))
    }

    /// An argument that is not in the vocabulary.
    pub fn detail(&mut self, name: &str, value: &str) -> &mut Self {
        let start = self.out.open(key::ANNOTATION);
        self.out.text(key::ANNOTATION_NAME, name);
        self.out.text(key::STRING_VALUE, value);
        self.out.close(start);
        self
    }

    #[inline(always)]
    pub fn flow(&mut self, id: u64) {
        self.out.fixed(key::FLOW, id);
    }

    #[inline(always)]
    pub fn end_flow(&mut self, id: u64) {
        self.out.fixed(key::TERMINATING_FLOW, id);
    }

    pub fn count(&mut self, value: u64) {
        self.out.field(key::COUNTER_VALUE, value);
    }

    pub fn level(&mut self, value: f64) {
        self.out.fixed(key::DOUBLE_COUNTER_VALUE, value.to_bits());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::perfetto::{DebugAnnotation, TrackEvent};

    #[test]
    fn hand_written_events_follow_the_schema() {
        let long = "x".repeat(20_000);
        let mut packets = Packets::new(7);
        let constant = Constant::new(&TrackEvent { source_location_iid: Some(u64::MAX), ..Default::default() });
        {
            let mut event = packets.event(Type::SliceBegin, 1 << 40, 300);
            event.constant(&constant).named(Category::Pipe, &long).named_by_iid(Category::Wave, 9).colour(Colour::Red);
            event.number(Arg::Stall, 16_384u64).hex(Arg::Pc, 128u64).flag(Arg::Modelled, true).text(Arg::Note, &long);
            event.interned_text(Arg::Class, 3);
            event.flow(1);
            event.end_flow(2);
            event.count(127);
            event.level(0.5);
        }
        packets.event(Type::SliceEnd, 1, 301);
        packets.event(Type::Instant, 1, 5);
        let mut bytes = Vec::new();
        packets.move_to(&mut bytes);
        let packets = Trace::decode(&bytes[..]).unwrap().packet;

        let times: Vec<_> = packets.iter().map(|packet| (packet.clock_snapshot.is_some(), packet.timestamp)).collect();
        assert_eq!(times, [(true, None), (false, Some(300)), (false, Some(1)), (true, None), (false, Some(5))]);
        assert!(packets.iter().all(|packet| packet.trusted_packet_sequence_id == Some(7)));
        let argument = |name: Arg| DebugAnnotation { name_iid: Some(name.iid()), ..Default::default() };
        let expected = TrackEvent {
            category_iids: vec![Category::Pipe.iid(), Category::Wave.iid()],
            debug_annotations: vec![
                DebugAnnotation { uint_value: Some(16_384), ..argument(Arg::Stall) },
                DebugAnnotation { pointer_value: Some(128), ..argument(Arg::Pc) },
                DebugAnnotation { bool_value: Some(true), ..argument(Arg::Modelled) },
                DebugAnnotation { string_value: Some(long.clone()), ..argument(Arg::Note) },
                DebugAnnotation { string_value_iid: Some(3), ..argument(Arg::Class) },
            ],
            r#type: Some(Type::SliceBegin as i32),
            name_iid: Some(9),
            track_uuid: Some(1 << 40),
            name: Some(long),
            counter_value: Some(127),
            source_location_iid: Some(u64::MAX),
            double_counter_value: Some(0.5),
            flow_ids: vec![1],
            terminating_flow_ids: vec![2],
            correlation_id_str_iid: Some(Colour::Red.iid()),
        };
        assert_eq!(packets[1].track_event, Some(expected));
    }
}
