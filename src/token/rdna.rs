//! The tokens of gfx10, gfx11, gfx12 and MI400: packed by nibbles, with the kind in the first byte.
//!
//! Layouts are from AMD's rocprof-trace-decoder, checked on gfx1100 and gfx1200 captures.

use super::layout::{Layout, layout};
use super::names::{Field, Kind};
use crate::model::Generation;

// A set of generations has a bit for each. gfx10 takes two, because RDNA 1 has 20 slots per SIMD and RDNA 2 has 16.
const RDNA1: u8 = 1 << Generation::ALL.len();
const RDNA2: u8 = 1 << Generation::Gfx10 as u8;
const GFX10: u8 = RDNA1 | RDNA2;
const GFX11: u8 = 1 << Generation::Gfx11 as u8;
const GFX12: u8 = 1 << Generation::Gfx12 as u8;
const MI400: u8 = 1 << Generation::Mi400 as u8;
const RDNA: u8 = GFX10 | GFX11 | GFX12;

/// The most frequent token. MI400's has the same prefix, and other fields.
pub(crate) const VALU: Layout = layout!(Valu "011" 12, Delta 5:3, Twice 6, Slot 11:7);
/// This is gfx12's INST. The other generations' start with the same three bits.
pub(crate) const INST: Layout = layout!(Inst "010" 20, Delta 5:3, Twice 6, Slot 11:7, Op 19:12);
/// This is the INST of gfx10 and gfx11.
pub(crate) const EARLY_INST: Layout = layout!(Inst "010" 20, Delta 6:4, Twice 7, Slot 12:8, Op 19:13);
/// MI400's has the same prefix, and is longer.
pub(crate) const IMMED: Layout = layout!(Immed "1101" 12, Delta 6:4, Slot 11:7);
/// RDNA 1's has the same prefix, and more slots.
pub(crate) const WAVE_READY: Layout = layout!(WaveReady "10100" 24, Delta 7:5, Slots 23:8);
pub(crate) const REG: Layout =
    layout!(Reg "1001" 64, Delta 6:4, Pipe 8:7, Me 10:9, Context 14:12, Compute 15, Address 31:16, Value 63:32);
/// This is the MISC of gfx11 and gfx12. The other generations' have the same prefix and length.
pub(super) const MISC: Layout =
    layout!(Misc "1010001" 24, Delta 15:7, Spm 16, Rinse 17, Save 19, StallOn 20, StallOff 21, DidtOn 22, DidtOff 23);
/// This is the STAMP of gfx12 and MI400. The earlier generations' have the same prefix.
pub(super) const GFX12_STAMP: Layout = layout!(Stamp "0000001" 64, Realtime 7, Lost 8, TimeLost 9, Value 63:12);

/// Whether a token starts with the three bits that REG, MISC and STAMP have in common. No frequent one does.
#[inline(always)]
pub(crate) fn has_rare_prefix(word: u32) -> bool {
    word & 0b111 == 0b001
}

/// Every token, after the generations that have it in this form.
#[rustfmt::skip]
static LAYOUTS: &[(u8, Layout)] = &[
    (RDNA, layout!(Nop "0000" 4)),
    (MI400, layout!(Nop "0000" 8)),
    (GFX10, layout!(Header "0010001" 64, Version 12:7, Simd 14:13, Cu 17:15, Array 19, Arrays 20, Cus 23:21,
        StartMode 26:25, DpRate 31:28, Slots20 32, Derate 35:33)),
    (GFX11, layout!(Header "0010001" 64, Version 12:7, Simd 14:13, Cu 17:15, Array 19, Arrays 20, Cus 23:21,
        StartMode 26:25, DpRate 30:28, Slots20 32, Derate 35:33)),
    // `Derate` runs into the trace mode at 36:35. AMD reads it so, and its cycle counts are the ones users know.
    (GFX12, layout!(Header "0010001" 64, Version 12:7, Simd 14:13, Cu 17:15, Array 19, Arrays 20, Cus 23:21,
        StartMode 26:25, DpRate 30:28, Slots20 32, Derate 35:33, Excluded 40:37, Popcounts 42, DoubleBuffer 43,
        NoBarrierWait 59)),
    (MI400, layout!(Header "0010001" 64, Version 12:7, Simd 14:13, Cu 18:15, Array 19, Arrays 20, StartMode 26:25,
        DpRate 30:28, Slots20 32, Mode 36:35, Excluded 40:37, Popcounts 42, DoubleBuffer 43, FastTrans 60)),

    (RDNA, layout!(Time "1000" 8, Delta 7:4).biased(4)),
    (MI400, layout!(Time "1110" 8, Delta 7:4).biased(1)),
    (MI400, layout!(TimeMedium "10100110" 16, Delta 15:8)),
    (GFX10, layout!(Stamp "0000001" 64, Type 15:14, Value 63:16)),
    (GFX11, layout!(Stamp "0000001" 48, Lost 8, Realtime 9, Value 47:12)),
    (GFX12 | MI400, GFX12_STAMP),
    (GFX10, layout!(Misc "1010001" 24, Delta 15:7, Lost 16, Rinse 17, Save 19, StallOn 20, StallOff 21, DidtOn 22,
        DidtOff 23)),
    (GFX11 | GFX12, MISC),
    (MI400, layout!(Misc "1010001" 24, Delta 9:7, Spm 10, Rinse 11, Save 12, StallOn 13, StallOff 14, DidtOn 15,
        DidtOff 16, First 18, Last 19, Cluster 23:20)),

    (GFX10 | GFX11, layout!(WaveStart "01100" 32, Delta 6:5, Array 7, Simd 9:8, Cu 12:10, Slot 17:13, Queue 20:18,
        Pipe 22:21, Me 23, Gfx 24, Count 31:25)),
    (GFX12 | MI400, layout!(WaveStart "01100" 32, Delta 6:5, Array 7, Simd 9:8, Cu 13:10, Slot 19:15, Pipe 21:20,
        Me 22, Count 31:25)),
    (GFX10 | GFX11, layout!(WaveStartExt "11100" 48, Delta 6:5, Array 7, Simd 9:8, Cu 12:10, Slot 17:13, Queue 20:18,
        Pipe 22:21, Me 23, Gfx 24, Count 31:25)),
    (GFX12 | MI400, layout!(WaveStartExt "11100" 40, Delta 6:5, Array 7, Simd 9:8, Cu 13:10, Slot 19:15, Pipe 21:20,
        Me 22, Count 31:25, Alloc 32, Group 37:33, Last 38, DynVgpr 39)),
    (GFX10 | GFX11, layout!(WaveAlloc "00101" 20, Delta 7:5, Array 8, Simd 10:9, Cu 13:11, Slot 19:15)),
    (GFX12 | MI400, layout!(WaveAlloc "00101" 24, Delta 7:5)),
    (GFX10 | GFX11, layout!(WaveEnd "10101" 20, Delta 7:5, Array 8, Simd 10:9, Cu 13:11, Slot 19:15)),
    (GFX12, layout!(WaveEnd "10101" 20, Delta 7:5, Array 8, Simd 10:9, Cu 14:11, Slot 19:15)),
    (MI400, layout!(WaveEnd "1000001" 24, Delta 9:7, Array 10, Simd 12:11, Cu 16:13, Slot 21:17)),

    (GFX10 | GFX11, EARLY_INST),
    (GFX12, INST),
    (MI400, layout!(Inst "0010" 24, Delta 5:4, Slot 11:7, Op 20:12)),
    (RDNA, VALU),
    (MI400, layout!(Valu "011" 8, Code 7:4)),
    (RDNA, IMMED),
    (MI400, layout!(Immed "1101" 16, Delta 9:7, Slot 14:10)),
    (RDNA1, layout!(ImmedMask "00100" 28, Delta 7:5, Slots 27:8)),
    (RDNA2 | GFX11 | GFX12 | MI400, layout!(ImmedMask "00100" 24, Delta 7:5, Slots 23:8)),
    (RDNA1, layout!(WaveReady "10100" 28, Delta 7:5, Slots 27:8)),
    (RDNA2 | GFX11 | GFX12 | MI400, WAVE_READY),
    (RDNA, layout!(AluExec "1110" 8, Delta 5:4, Scalar 6, Vector 7)),
    (RDNA, layout!(MemExec "1111" 8, Delta 5:4, Other 6, Vmem 7)),
    (GFX10 | GFX11, layout!(NewPc "0100001" 64, Delta 10:8, Slot 15:11, Pc 61:16, Error 62)),
    (GFX12 | MI400, layout!(NewPc "0100001" 72, Delta 10:8, Slot 15:11, Pc 70:16, Error 71)),

    (GFX10 | GFX11, layout!(Data "00110" 52, Delta 7:5, Array 8, Simd 10:9, Cu 13:11, Exec 14, Slot 19:15,
        Value 51:20)),
    (GFX10 | GFX11, layout!(DataShort "10110" 28, Delta 7:5, Array 8, Simd 10:9, Cu 13:11, Exec 14, Slot 19:15,
        Value 27:20)),
    (GFX12 | MI400, layout!(Data "0000110" 56, Delta 9:7, Array 10, Simd 12:11, Cu 16:13, Slot 21:17, Value 53:22,
        Privileged 55:54)),
    (GFX12 | MI400, layout!(DataShort "1000110" 32, Delta 9:7, Array 10, Simd 12:11, Cu 16:13, Slot 21:17, Value 29:22,
        Privileged 31:30)),
    (GFX12 | MI400, layout!(Popcount1 "1100110" 24, Delta 9:7, Entry0 22:10)),
    (GFX12 | MI400, layout!(Popcount3 "010110" 48, Delta 8:6, Entry0 21:9, Entry1 34:22, Entry2 47:35)),
    (GFX10, layout!(Util "0110001" 64, Delta 8:7, Counters 56:9, Id 62:57, Array 63)),
    (GFX11 | GFX12 | MI400, layout!(Util "0110001" 48, Delta 8:7, Id 10:9, Counters 46:11, Array 47)),
    (GFX10, layout!(Perf "1000001" 96, Delta 9:7)),
    (MI400, layout!(LdsConfig "00100110" 24, Delta 9:8, Cu 13:10, Split0 16:14, Cu1 20:17, Split1 23:21)),

    (RDNA | MI400, REG),
    (RDNA | MI400, layout!(RegInit "1110001" 64, Delta 9:7, Vmid 13:10, Pipe 15:14, Me 17:16, Type 19:18, Value 51:20,
        Sync 61:52)),
    (RDNA | MI400, layout!(Event "01100001" 24, Delta 10:8, Bottom 11, Type 13:12, Pipe 15:14, Me 17:16, Id 23:18)),
    (RDNA | MI400, layout!(EventSync "11100001" 32, Delta 10:8, Bottom 11, Type 13:12, Pipe 15:14, Me 17:16)),
];

/// The tokens of one generation.
pub(super) fn layouts(generation: Generation, is_rdna1: bool) -> Vec<&'static Layout> {
    let wanted = if is_rdna1 { RDNA1 } else { 1 << generation as u8 };
    LAYOUTS.iter().filter(|(generations, _)| generations & wanted != 0).map(|(_, layout)| layout).collect()
}

/// What the `Code` of MI400's VALU token stands for.
#[derive(Clone, Copy)]
pub(crate) struct ValuCode {
    /// How many other slots were used since the token's own.
    pub rank: u8,
    pub delta: u8,
}

const fn code(rank: u8, delta: u8) -> ValuCode {
    ValuCode { rank, delta }
}

#[rustfmt::skip]
pub(crate) const VALU_CODES: [ValuCode; 16] = [
    code(0, 1), code(0, 2), code(0, 3), code(0, 4),
    code(1, 1), code(1, 2), code(1, 3), code(1, 4),
    code(2, 1), code(2, 2), code(2, 3), code(2, 4),
    code(3, 1), code(3, 2),
    code(4, 1), code(4, 2),
];

/// The cycles that a token other than STAMP adds to the clock.
pub(super) fn delta(layout: &Layout, word: u128) -> u64 {
    if layout.has(Field::Code) {
        VALU_CODES[layout.get(Field::Code, word) as usize].delta.into()
    } else {
        layout.get(Field::Delta, word) + u64::from(layout.bias)
    }
}
