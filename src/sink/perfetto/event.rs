//! Writes one track event. A test in `packets` holds it to the schema.
//!
//! Deflate does best where all that differs between two executions lies together. So a packet ends with its time stamp,
//! and the numbers of an instruction or of a pipe's work go into the slice's end. That makes a trace 2 to 10 % smaller,
//! and compressing it about a tenth quicker.

use prost::Message;

use super::vocabulary::{Arg, Colour, SliceCategory};
use super::wire::{Cursor, OpenMessage};
use crate::Place;
use crate::proto::perfetto::TrackEvent;
use crate::proto::perfetto::track_event::Type;

/// The number of `Trace.packet`, the one field of a trace.
pub(super) const PACKET_FIELD: u32 = 1;

/// The keys of the fields in `proto/perfetto.proto`.
mod key {
    use crate::sink::perfetto::wire::{bytes_key, fixed64_key, varint_key};

    // Trace
    pub const PACKET: u64 = bytes_key(super::PACKET_FIELD);

    // TracePacket
    pub const TIMESTAMP: u64 = varint_key(8);
    pub const SEQUENCE: u64 = varint_key(10);
    pub const TRACK_EVENT: u64 = bytes_key(11);

    // TrackEvent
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

    // DebugAnnotation
    pub const ANNOTATION_NAME_IID: u64 = varint_key(1);
    pub const BOOL_VALUE: u64 = varint_key(2);
    pub const UINT_VALUE: u64 = varint_key(3);
    pub const DOUBLE_VALUE: u64 = fixed64_key(5);
    pub const STRING_VALUE: u64 = bytes_key(6);
    pub const POINTER_VALUE: u64 = varint_key(7);
    pub const ANNOTATION_NAME: u64 = bytes_key(10);
    pub const STRING_VALUE_IID: u64 = varint_key(17);
}

/// Fields of a track event that are encoded once and written many times.
pub(super) struct EncodedFields {
    bytes: [u8; Self::LONGEST],
    length: usize,
}

impl EncodedFields {
    const LONGEST: usize = 64;

    /// `fields` may hold a few ids and numbers, but no text.
    pub fn new(fields: &TrackEvent) -> Self {
        let mut bytes = [0; Self::LONGEST];
        fields.encode(&mut bytes.as_mut_slice()).expect("a few ids fit");
        Self { bytes, length: fields.encoded_len() }
    }
}

/// A track event whose fields are being written. It is complete when this is dropped.
pub(super) struct EventWriter<'a> {
    out: Cursor<'a>,
    /// The buffer's count of the bytes in use, which is set at the end.
    used: &'a mut usize,
    packet: OpenMessage,
    event: OpenMessage,
    timestamp: u64,
}

impl Drop for EventWriter<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.out.close(self.event);
        self.out.number(key::TIMESTAMP, self.timestamp);
        self.out.close(self.packet);
        *self.used = self.out.position();
    }
}

impl<'a> EventWriter<'a> {
    /// Starts a packet, and the event in it.
    #[inline(always)]
    pub fn new(
        mut out: Cursor<'a>,
        used: &'a mut usize,
        sequence: u32,
        kind: Type,
        track: u64,
        timestamp: u64,
    ) -> Self {
        let (packet, event) = out.short(
            #[inline(always)]
            |out| {
                let packet = out.open(key::PACKET);
                out.number(key::SEQUENCE, sequence.into());
                let event = out.open(key::TRACK_EVENT);
                out.number(key::TYPE, kind as u64);
                out.number(key::TRACK, track);
                (packet, event)
            },
        );
        Self { out, used, packet, event, timestamp }
    }

    #[inline(always)]
    pub fn encoded(&mut self, fields: &EncodedFields) -> &mut Self {
        self.out.padded(&fields.bytes, fields.length);
        self
    }

    #[inline(always)]
    pub fn named(&mut self, category: SliceCategory, name: &str) -> &mut Self {
        self.out.number(key::CATEGORY_IID, category.iid());
        self.out.text(key::NAME, name);
        self
    }

    pub fn named_by_iid(&mut self, category: SliceCategory, name: u64) -> &mut Self {
        self.out.number(key::CATEGORY_IID, category.iid());
        self.out.number(key::NAME_IID, name);
        self
    }

    #[inline(always)]
    pub fn colour(&mut self, colour: Colour) -> &mut Self {
        self.out.number(key::CORRELATION_IID, colour.iid());
        self
    }

    #[inline(always)]
    pub fn number(&mut self, name: Arg, value: impl Into<u64>) -> &mut Self {
        self.short_annotation(name, key::UINT_VALUE, value.into())
    }

    /// Adds a number that the UI shows in hex.
    pub fn hex(&mut self, name: Arg, value: impl Into<u64>) -> &mut Self {
        self.short_annotation(name, key::POINTER_VALUE, value.into())
    }

    pub fn fraction(&mut self, name: Arg, value: f64) -> &mut Self {
        self.annotation(name, |out| out.short(|out| out.fixed64(key::DOUBLE_VALUE, value.to_bits())))
    }

    /// Adds the argument only if it is true.
    #[inline(always)]
    pub fn flag(&mut self, name: Arg, is_set: bool) -> &mut Self {
        if is_set {
            self.short_annotation(name, key::BOOL_VALUE, 1);
        }
        self
    }

    pub fn text(&mut self, name: Arg, value: &str) -> &mut Self {
        self.annotation(name, |out| out.text(key::STRING_VALUE, value))
    }

    pub fn interned_text(&mut self, name: Arg, iid: u64) -> &mut Self {
        self.short_annotation(name, key::STRING_VALUE_IID, iid)
    }

    /// Adds the four arguments that say where a wave runs.
    pub fn place(&mut self, se: u32, place: Place) -> &mut Self {
        self.number(Arg::Se, se).number(Arg::Cu, place.cu).number(Arg::Simd, place.simd).number(Arg::Slot, place.slot)
    }

    /// Adds arguments whose names are not in the vocabulary.
    pub fn details(&mut self, details: &[(&str, String)]) -> &mut Self {
        for (name, value) in details {
            let annotation = self.out.short(|out| out.open(key::ANNOTATION));
            self.out.text(key::ANNOTATION_NAME, name);
            self.out.text(key::STRING_VALUE, value);
            self.out.close(annotation);
        }
        self
    }

    /// An arrow starts at this slice.
    #[inline(always)]
    pub fn begin_flow(&mut self, id: u64) {
        self.out.short(|out| out.fixed64(key::FLOW, id));
    }

    /// An arrow ends at this slice.
    #[inline(always)]
    pub fn end_flow(&mut self, id: u64) {
        self.out.short(|out| out.fixed64(key::TERMINATING_FLOW, id));
    }

    /// Gives a counter's sample a whole value.
    pub fn count(&mut self, value: u64) {
        self.out.number(key::COUNTER_VALUE, value);
    }

    /// Gives a counter's sample any value.
    pub fn level(&mut self, value: f64) {
        self.out.short(|out| out.fixed64(key::DOUBLE_COUNTER_VALUE, value.to_bits()));
    }

    #[inline(always)]
    fn short_annotation(&mut self, name: Arg, value_key: u64, value: u64) -> &mut Self {
        self.out.short(
            #[inline(always)]
            |out| {
                out.message(
                    key::ANNOTATION,
                    #[inline(always)]
                    |out| {
                        out.number(key::ANNOTATION_NAME_IID, name.iid());
                        out.number(value_key, value);
                    },
                );
            },
        );
        self
    }

    fn annotation(&mut self, name: Arg, write_value: impl FnOnce(&mut Cursor)) -> &mut Self {
        let annotation = self.out.short(|out| out.open(key::ANNOTATION));
        self.out.number(key::ANNOTATION_NAME_IID, name.iid());
        write_value(&mut self.out);
        self.out.close(annotation);
        self
    }
}
