//! The ops of the INST token from gfx10 on. Cycle counts are AMD's.

use crate::model::Category::{self, *};
use crate::model::Generation;
use crate::token::{Field, Token};

/// What an op does to a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Nothing,
    Issue,
    Matrix,
    /// An issue after which the wave goes on at an address that NEW_PC will give.
    Call,
    Immediate,
    /// An issue by the SIMD that shares the memory pipeline.
    OtherSimd,
    EnterHandler,
    LeaveHandler,
    /// The last memory instruction faulted and will be issued again.
    Replay,
    /// The next instruction begins one cycle early, to load a matrix scale.
    ScaleLoad,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Op {
    pub effect: Effect,
    pub category: Category,
    pub cycles: u32,
}

impl Op {
    pub const NOTHING: Self = Self { effect: Effect::Nothing, category: None, cycles: 0 };
    pub const VALU: Self = Self { effect: Effect::Issue, category: Valu, cycles: 1 };
}

/// On MI400, an INST with one of these ops makes its slot the most recent for VALU tokens.
pub(super) const VECTOR_OPS: std::ops::RangeInclusive<u32> = 10..=14;
pub(super) const COUNT: usize = 512;

#[derive(Clone, Copy)]
enum Cost {
    /// Cycles for each op of the row.
    Each(&'static [u32]),
    /// This many ops; the first takes this many cycles, and each takes one more.
    Rising(usize, u32),
    /// As `Each`, times the cycles of a double-precision pass.
    Double(&'static [u32]),
    /// One double-precision pass times the header's derating.
    Derated,
    /// 4 cycles, or 2 if the header says so.
    Transcendental,
}

use Cost::*;
use Effect::*;

const G10: u8 = 1 << Generation::Gfx10 as u8;
const G11: u8 = 1 << Generation::Gfx11 as u8;
const G12: u8 = 1 << Generation::Gfx12 as u8;
const M: u8 = 1 << Generation::Mi400 as u8;
const ALL: u8 = G10 | G11 | G12 | M;
const FROM_11: u8 = G11 | G12 | M;
const FROM_12: u8 = G12 | M;
const ONE: Cost = Each(&[1]);
const TWO_OPS: Cost = Each(&[1, 1]);

/// Generations, first op, effect, category, cycles.
#[rustfmt::skip]
const ROWS: &[(u8, usize, Effect, Category, Cost)] = &[
    (ALL,       0,   Issue,        Salu,    ONE),
    (ALL,       1,   Issue,        Smem,    TWO_OPS),                       // load, store
    (ALL,       3,   Issue,        Jump,    ONE),
    (ALL,       4,   Issue,        Next,    ONE),
    (ALL,       5,   Call,         Salu,    ONE),
    (ALL,       6,   EnterHandler, None,    ONE),
    (ALL,       7,   Issue,        Salu,    ONE),                           // not executed
    (ALL,       8,   Issue,        Context, ONE),                           // fatal halt
    (ALL,       9,   Issue,        Message, ONE),
    (ALL,       10,  Issue,        Valu,    ONE),
    (ALL,       11,  Issue,        Valu,    Transcendental),
    (G10,       12,  Issue,        Valu,    Double(&[1, 2, 4, 16, 1, 1])),
    (FROM_11,   12,  Issue,        Valu,    Each(&[1, 2, 4, 16])),          // multi-pass
    (G11,       16,  Issue,        Valu,    TWO_OPS),                       // double precision
    (M,         16,  Issue,        Valu,    Each(&[32, 8])),                // multi-pass
    (ALL,       18,  Issue,        Valu,    ONE),                           // interpolation
    (ALL,       19,  Immediate,    Immed,   ONE),                           // barrier
    (M,         26,  Issue,        Flat,    Rising(2, 1)),                  // load
    (FROM_11,   28,  Issue,        Flat,    Rising(5, 2)),
    (G10,       30,  Issue,        Flat,    Rising(5, 1)),
    (G10,       35,  Issue,        Vmem,    ONE),                           // global load
    (G10,       36,  Issue,        Vmem,    Rising(5, 1)),                  // global store
    (FROM_11,   33,  Issue,        Vmem,    Rising(2, 1)),                  // global load
    (FROM_11,   35,  Issue,        Vmem,    Rising(6, 1)),                  // global store
    (ALL,       41,  Issue,        Lds,     ONE),                           // load
    (ALL,       42,  Issue,        Lds,     Rising(5, 1)),                  // store, atomic
    (ALL,       47,  Issue,        Vmem,    Rising(2, 1)),                  // buffer load
    (ALL,       49,  Issue,        Vmem,    Rising(6, 1)),                  // buffer store
    (ALL,       55,  Issue,        Vmem,    Rising(12, 1)),                 // image sample
    (ALL,       68,  Issue,        Vmem,    Rising(4, 1)),                  // image load
    (ALL,       72,  Issue,        Vmem,    Rising(7, 2)),                  // image store
    (M,         79,  Replay,       None,    ONE),
    (FROM_11,   80,  OtherSimd,    Lds,     Rising(5, 1)),
    (FROM_11,   85,  OtherSimd,    Flat,    Rising(5, 2)),
    (G11,       90,  OtherSimd,    Vmem,    Rising(13, 1)),
    (ALL,       103, Issue,        Bvh,     Each(&[8, 9, 11, 12])),
    (ALL,       110, Issue,        Lds,     TWO_OPS),                       // direct, parameter load
    (G10 | G11, 112, Issue,        Salu,    TWO_OPS),                       // subvector loop
    (FROM_11,   114, Issue,        Salu,    ONE),                           // writes EXEC
    (FROM_11,   115, Issue,        Valu,    Rising(2, 1)),                  // writes EXEC
    (ALL,       117, LeaveHandler, None,    ONE),
    (G11,       118, Issue,        Lds,     Each(&[6])),                    // ray stack
    (G12,       118, Issue,        Bvh,     Each(&[6])),                    // ray stack
    (FROM_11,   119, OtherSimd,    Lds,     Each(&[6])),
    (FROM_12,   120, OtherSimd,    Lds,     Each(&[10])),
    (G12,       121, Issue,        Bvh,     Each(&[10])),                   // ray stack
    (FROM_12,   122, Issue,        Message, ONE),                           // barrier signal
    (FROM_12,   135, Issue,        Salu,    Each(&[1, 1, 1])),              // VGPR reallocation, lock, unlock
    (FROM_12,   138, Issue,        Message, ONE),                           // barrier join
    (G12,       140, Matrix,       Valu,    Each(&[8, 16, 32, 64])),
    (G12,       146, Issue,        Valu,    Double(&[1])),
    (G12,       147, Issue,        Valu,    Derated),
    (FROM_12,   150, Issue,        Smem,    TWO_OPS),                       // prefetch
    (FROM_12,   152, Issue,        Salu,    Each(&[3])),                    // float
    (FROM_12,   153, Issue,        Valu,    ONE),                           // scalar transcendental
    (FROM_12,   155, Issue,        Salu,    Each(&[2, 5])),
    (M,         157, Issue,        Vmem,    Each(&[1, 1, 1, 2, 2, 3, 5])),  // multicast, asynchronous load and store
    (M,         169, Issue,        Valu,    ONE),                           // not executed
    (M,         170, Issue,        Vmem,    TWO_OPS),                       // prefetch, tensor transfer
    (M,         173, Issue,        Lds,     ONE),                           // asynchronous barrier
    (M,         174, Issue,        Message, ONE),                           // cluster barrier signal
    (M,         175, Issue,        Valu,    Each(&[16, 32])),               // reserved
    (M,         177, Matrix,       Valu,    Each(&[16, 8, 16])),
    (M,         180, Issue,        Valu,    Each(&[1, 4, 2])),              // reserved
    (M,         183, ScaleLoad,    None,    ONE),
    (M,         184, Matrix,       Valu,    Each(&[4])),
    (M,         187, Issue,        Valu,    Each(&[32])),                   // double-precision multiply-accumulate
    (FROM_12,   188, OtherSimd,    Vmem,    Rising(34, 1)),
    (FROM_12,   222, Issue,        Vmem,    Rising(34, 1)),                 // block store
];

/// Fills `table` with the ops of a generation under the settings of a HEADER token.
pub(super) fn fill(table: &mut [Op; COUNT], generation: Generation, header: &Token) {
    let double = 1 << header.get(Field::DpRate).saturating_sub(1);
    for &(_, first, effect, category, cost) in ROWS.iter().filter(|row| row.0 >> generation as u8 & 1 == 1) {
        let cycles = |index: usize| match cost {
            Each(cycles) => cycles.get(index).copied(),
            Double(passes) => passes.get(index).map(|passes| passes * double),
            Rising(count, least) => (index < count).then_some(least + index as u32),
            Derated => (index == 0).then_some(double << header.get(Field::Derate)),
            Transcendental => (index == 0).then_some(if header.flag(Field::FastTrans) { 2 } else { 4 }),
        };
        for (op, cycles) in table[first..].iter_mut().zip((0..).map_while(cycles)) {
            *op = Op { effect, category, cycles };
        }
    }
}
