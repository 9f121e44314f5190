//! Another program's trace, to which ours is appended. A trace is a plain run of packets, so all it takes is a sequence
//! id and track ids that the other does not use.

use std::collections::BTreeSet;
use std::path::Path;

use flate2::bufread::ZlibDecoder;
use prost::Message;
use prost::encoding::{WireType, decode_key};

use super::event::PACKET_FIELD;
use crate::{Error, FileBytes, InputProblem, Result, limits};

/// Our track ids lie within one block, and differ only in this many low bits.
const BITS_WITHIN_BLOCK: u32 = 52;
const BLOCKS: u64 = 1 << (u64::BITS - BITS_WITHIN_BLOCK);

pub(super) struct OtherTrace {
    bytes: FileBytes,
    used: UsedIds,
}

#[derive(Default)]
struct UsedIds {
    sequences: BTreeSet<u32>,
    track_blocks: BTreeSet<u64>,
}

/// The fields of a `TracePacket` that matter here. It has no text, since Perfetto does not insist on UTF-8.
#[derive(Message)]
struct Packet {
    #[prost(uint32, optional, tag = "10")]
    sequence: Option<u32>,
    #[prost(message, optional, tag = "11")]
    event: Option<Event>,
    #[prost(bytes = "vec", optional, tag = "50")]
    compressed_packets: Option<Vec<u8>>,
    #[prost(message, optional, tag = "60")]
    track: Option<Track>,
}

#[derive(Message)]
struct Event {
    #[prost(uint64, optional, tag = "11")]
    track_id: Option<u64>,
}

#[derive(Message)]
struct Track {
    #[prost(uint64, optional, tag = "1")]
    id: Option<u64>,
}

impl OtherTrace {
    pub fn read(path: &Path, spool_folder: Option<&Path>) -> Result<Self> {
        let bytes = FileBytes::read(path, spool_folder).map_err(|error| Error::input(path, error))?;
        let used = UsedIds::of(&bytes, spool_folder).map_err(|problem| Error::input(path, problem))?;
        Ok(Self { bytes, used })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn free_sequence(&self) -> Option<u32> {
        (1..=u32::MAX).find(|sequence| !self.used.sequences.contains(sequence))
    }

    /// The first id of a block that the other trace does not touch.
    pub fn first_free_track_id(&self) -> Option<u64> {
        let block = (0..BLOCKS).find(|block| !self.used.track_blocks.contains(block))?;
        Some(block << BITS_WITHIN_BLOCK)
    }
}

impl UsedIds {
    /// Fails unless `trace` is a run of whole packets.
    fn of(mut trace: &[u8], spool_folder: Option<&Path>) -> Result<Self, InputProblem> {
        if trace.is_empty() {
            return Err(InputProblem::NotPerfetto);
        }
        let mut used = Self::default();
        while !trace.is_empty() {
            let packet = next_packet(&mut trace)?;
            used.note(&packet);
            // Compressed packets hold no compressed ones in turn.
            if let Some(compressed) = &packet.compressed_packets {
                let inflated = inflate(compressed, spool_folder)?;
                let mut inner = &inflated[..];
                while !inner.is_empty() {
                    used.note(&next_packet(&mut inner)?);
                }
            }
        }
        Ok(used)
    }

    fn note(&mut self, packet: &Packet) {
        if let Some(sequence) = packet.sequence {
            self.sequences.insert(sequence);
        }
        let declared = packet.track.as_ref().and_then(|track| track.id);
        let drawn_on = packet.event.as_ref().and_then(|event| event.track_id);
        for track in [declared, drawn_on].into_iter().flatten() {
            self.track_blocks.insert(track >> BITS_WITHIN_BLOCK);
        }
    }
}

fn inflate(compressed: &[u8], spool_folder: Option<&Path>) -> Result<FileBytes, InputProblem> {
    let inflated = FileBytes::from_reader(ZlibDecoder::new(compressed), limits::FREE_INFLATION_BYTES, spool_folder);
    inflated.map_err(|error| match InputProblem::from(error) {
        fault if fault.is_fault_of_machine() => fault,
        _ => InputProblem::NotPerfetto,
    })
}

fn next_packet(bytes: &mut &[u8]) -> Result<Packet, InputProblem> {
    if decode_key(bytes).ok() != Some((PACKET_FIELD, WireType::LengthDelimited)) {
        return Err(InputProblem::NotPerfetto);
    }
    Packet::decode_length_delimited(bytes).map_err(|_| InputProblem::NotPerfetto)
}
