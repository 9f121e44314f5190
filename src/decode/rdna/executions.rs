//! Pairs exec tokens, which name no wave, with the instructions that were issued to their unit.
//!
//! That each unit works first in, first out is tinygrad's reading; in real captures no queue ever ran dry.

use std::collections::VecDeque;

use crate::model::{Category, WaveId};

#[derive(Clone, Copy)]
pub(super) enum Unit {
    Scalar,
    Vector,
    Lds,
    Memory,
}

/// A record that awaits its exec token.
#[derive(Clone, Copy)]
pub(super) struct Issued {
    pub slot: u8,
    pub wave: WaveId,
    pub record: u64,
}

#[derive(Default)]
pub(super) struct Executions([VecDeque<Option<Issued>>; 4]);

impl Executions {
    /// Far more than the hardware can have in flight. A queue this long means that the capture has no exec tokens.
    const LONGEST: usize = 256;

    /// `issued` is missing for the instructions of a handler, which take their turn but have no record.
    pub fn issue(&mut self, category: Category, lds_op: bool, twice: bool, issued: Option<Issued>) {
        let (unit, halves) = match category {
            Category::Salu | Category::Smem => (Unit::Scalar, false),
            Category::Valu => (Unit::Vector, false),
            Category::Lds => (Unit::Lds, twice),
            Category::Bvh if lds_op => (Unit::Lds, twice),
            Category::Vmem | Category::Flat | Category::Bvh => (Unit::Memory, twice),
            _ => return,
        };
        let queue = &mut self.0[unit as usize];
        if queue.len() >= Self::LONGEST {
            queue.clear();
        }
        queue.push_back(issued);
        if halves {
            queue.push_back(None);
        }
    }

    pub fn execute(&mut self, unit: Unit) -> Option<Issued> {
        self.0[unit as usize].pop_front().flatten()
    }
}
