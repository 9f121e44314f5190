//! What a caller can choose about the decoding of a stream.

use std::ops::Range;

use crate::model::CodeLoad;

/// How to decode a stream.
#[derive(Clone)]
pub(crate) struct Setup {
    /// The CU whose instructions a gfx9 stream holds.
    pub traced_cu: u8,
    /// Loads from before the trace began, whose markers may come after the first waves.
    pub early_loads: Vec<CodeLoad>,
    /// The bytes in which waves are decoded. Those before are scanned, and those after are not read.
    pub decoded_bytes: Range<usize>,
    /// Whether the records of the bytes that are scanned are counted, which takes several times as long.
    pub counts_records: bool,
    /// Whether to report registers, hardware events, API markers and the other SIMD's ops.
    pub minor_events: bool,
    /// Whether realtime samples go into a list of their own, and make no events. From gfx10 on they can be most of a
    /// survey's events, so the list makes the survey 4 % quicker.
    pub lists_samples: bool,
    /// Whether to pair exec tokens with their instructions.
    pub executions: bool,
}

impl Setup {
    /// Decodes all of a stream, with its minor events.
    pub fn whole(traced_cu: u8) -> Self {
        Self {
            traced_cu,
            early_loads: Vec::new(),
            decoded_bytes: 0..usize::MAX,
            counts_records: false,
            minor_events: true,
            lists_samples: false,
            executions: false,
        }
    }
}
