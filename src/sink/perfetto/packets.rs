//! Packets, and the clock by which their times are read.

use prost::Message;

use super::event::EventWriter;
use super::vocabulary;
use super::wire::Cursor;
use crate::proto::perfetto::track_event::Type;
use crate::proto::perfetto::{ClockSnapshot, Trace, TracePacket, TracePacketDefaults, clock_snapshot};

/// Perfetto's `BUILTIN_CLOCK_BOOTTIME`, which is the clock of a trace.
const BOOT_CLOCK: u32 = 6;
/// This clock is private to our sequence. Each time stamp on it counts from the one before.
const INCREMENTAL_CLOCK: u32 = 64;
/// Perfetto's `SEQ_INCREMENTAL_STATE_CLEARED`.
const STATE_CLEARED: u32 = 1;

/// A packet as a part of a trace.
pub(super) fn encode(packet: TracePacket) -> Vec<u8> {
    Trace { packet: vec![packet] }.encode_to_vec()
}

/// The first packet of our sequence, which chooses its clock and interns the vocabulary.
pub(super) fn sequence_start(sequence: u32) -> Vec<u8> {
    encode(TracePacket {
        trusted_packet_sequence_id: Some(sequence),
        sequence_flags: Some(STATE_CLEARED),
        trace_packet_defaults: Some(TracePacketDefaults { timestamp_clock_id: Some(INCREMENTAL_CLOCK) }),
        interned_data: Some(vocabulary::interned_data()),
        ..Default::default()
    })
}

/// A run of packets that can stand anywhere in the file, since it starts by setting the clock to 0.
pub(super) struct Packets {
    /// Only the first `used` bytes count.
    buffer: Vec<u8>,
    used: usize,
    sequence: u32,
    /// The time of the latest packet.
    clock: u64,
}

impl Packets {
    /// Every time lies before this one, so the first event rewinds the clock.
    const CLOCK_UNSET: u64 = u64::MAX;

    pub fn new(sequence: u32) -> Self {
        Self { buffer: Vec::new(), used: 0, sequence, clock: Self::CLOCK_UNSET }
    }

    pub fn len(&self) -> usize {
        self.used
    }

    /// Gives the packets, and starts a new run.
    pub fn take(&mut self) -> &[u8] {
        self.clock = Self::CLOCK_UNSET;
        &self.buffer[..std::mem::take(&mut self.used)]
    }

    /// Starts an event. It is complete when the result is dropped.
    #[inline(always)]
    pub fn event(&mut self, kind: Type, track: u64, time: u64) -> EventWriter<'_> {
        if time < self.clock {
            self.rewind();
        }
        let delta = time - self.clock;
        self.clock = time;
        let out = Cursor::new(&mut self.buffer, self.used);
        EventWriter::new(out, &mut self.used, self.sequence, kind, track, delta)
    }

    #[cold]
    fn rewind(&mut self) {
        let clocks = vec![
            clock_snapshot::Clock { clock_id: Some(BOOT_CLOCK), timestamp: Some(0), is_incremental: None },
            clock_snapshot::Clock { clock_id: Some(INCREMENTAL_CLOCK), timestamp: Some(0), is_incremental: Some(true) },
        ];
        let snapshot = encode(TracePacket {
            clock_snapshot: Some(ClockSnapshot { clocks }),
            trusted_packet_sequence_id: Some(self.sequence),
            ..Default::default()
        });
        let mut out = Cursor::new(&mut self.buffer, self.used);
        out.raw(&snapshot);
        self.used = out.position();
        self.clock = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::perfetto::{DebugAnnotation, TrackEvent};
    use crate::sink::perfetto::event::EncodedFields;
    use crate::sink::perfetto::vocabulary::{Arg, Colour, SliceCategory};

    #[test]
    fn hand_written_events_follow_the_schema() {
        let long = "x".repeat(20_000);
        let mut packets = Packets::new(7);
        let encoded = EncodedFields::new(&TrackEvent { source_location_iid: Some(u64::MAX), ..Default::default() });
        {
            let mut event = packets.event(Type::SliceBegin, 1 << 40, 300);
            event
                .encoded(&encoded)
                .named(SliceCategory::Pipe, &long)
                .named_by_iid(SliceCategory::Wave, 9)
                .colour(Colour::Red);
            event.number(Arg::Stall, 16_384u64).hex(Arg::Pc, 128u64).flag(Arg::Modelled, true).text(Arg::Note, &long);
            event.interned_text(Arg::Class, 3).fraction(Arg::Ceiling, 0.25);
            event.begin_flow(1);
            event.end_flow(2);
            event.count(127);
            event.level(0.5);
        }
        packets.event(Type::SliceEnd, 1, 301);
        packets.event(Type::Instant, 1, 5);
        let packets = Trace::decode(packets.take()).unwrap().packet;

        let times: Vec<_> = packets.iter().map(|packet| (packet.clock_snapshot.is_some(), packet.timestamp)).collect();
        assert_eq!(times, [(true, None), (false, Some(300)), (false, Some(1)), (true, None), (false, Some(5))]);
        assert!(packets.iter().all(|packet| packet.trusted_packet_sequence_id == Some(7)));
        let expected = TrackEvent {
            category_iids: vec![SliceCategory::Pipe.iid(), SliceCategory::Wave.iid()],
            debug_annotations: vec![
                DebugAnnotation { uint_value: Some(16_384), ..Arg::Stall.annotation() },
                DebugAnnotation { pointer_value: Some(128), ..Arg::Pc.annotation() },
                DebugAnnotation { bool_value: Some(true), ..Arg::Modelled.annotation() },
                DebugAnnotation { string_value: Some(long.clone()), ..Arg::Note.annotation() },
                DebugAnnotation { string_value_iid: Some(3), ..Arg::Class.annotation() },
                DebugAnnotation { double_value: Some(0.25), ..Arg::Ceiling.annotation() },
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
