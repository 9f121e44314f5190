//! The columns of each table. docs/tables.md says what they mean.

use super::cells::{Cell, Row, row};
use crate::{Class, Cycles, Occupant, StreamInfo};

row!(InstructionRow {
    wave: u64,
    se: u32,
    cu: u8,
    simd: u8,
    slot: u8,
    start: Cycles,
    stall: Cycles,
    duration: Cycles,
    class: Class,
    code_object: Option<usize>,
    address: Option<u64>,
});

row!(WaveRow {
    wave: u64,
    dispatch: Option<u64>,
    se: u32,
    cu: u8,
    simd: u8,
    slot: u8,
    workgroup_slot: Option<u8>,
    start: Cycles,
    duration: Cycles,
    traced: bool,
    complete: bool,
});

row!(IterationRow {
    wave: u64,
    code_object: usize,
    loop_address: u64,
    depth: usize,
    iteration: u64,
    start: Cycles,
    duration: Cycles,
    complete: bool,
});

row!(CodeRow {
    code_object: usize,
    address: u64,
    load_id: Option<u64>,
    function: Option<String>,
    text: String,
    mnemonic: String,
    class: Class,
    file: Option<String>,
    line: Option<u32>,
    kernel_file: Option<String>,
    kernel_line: Option<u32>,
    loop_address: Option<u64>,
    loop_number: Option<usize>,
    hits: u64,
    latency: Cycles,
    stall: Cycles,
    idle: Cycles,
    cycles: Cycles,
    exposed: Cycles,
    critical: Option<Cycles>,
    cause: Option<String>,
});

row!(DispatchRow {
    dispatch: u64,
    kernel: String,
    full_name: Option<String>,
    target: String,
    start: Cycles,
    duration: Cycles,
    workgroups: Option<u64>,
    waves_per_workgroup: Option<u32>,
    vgprs: Option<u32>,
    sgprs: Option<u32>,
    lds_bytes: Option<u32>,
});

row!(CounterRow { name: String, se: Option<u32>, cu: Option<u8>, time: Cycles, value: f64, unit: Option<String>, });

row!(MarkerRow {
    kind: String,
    name: String,
    wave: Option<u64>,
    depth: usize,
    start: Cycles,
    duration: Option<Cycles>,
});

row!(FindingRow {
    dispatch: Option<u64>,
    kernel: String,
    rank: usize,
    id: String,
    title: String,
    ceiling: Option<f64>,
    evidence: String,
    advice: String,
    caveats: String,
    code_object: Option<usize>,
    address: Option<u64>,
});

/// The `wave` column. It is made without the other streams, so that no filter changes it.
pub(super) fn wave_key(stream: &StreamInfo, wave: &Occupant) -> u64 {
    // A stream with this many waves would have terabytes.
    const KEYS_PER_SE: u64 = 1_000_000_000_000;
    u64::from(stream.se).wrapping_mul(KEYS_PER_SE).wrapping_add(wave.number)
}
