//! The work that one part of a wave gives its SIMD's pipes.

use crate::analysis::keys::Pipe;
use crate::analysis::notes::Note;
use crate::analysis::observations::PipeDetail;
use crate::analysis::observer::Observer;
use crate::analysis::unit_work;
use crate::model::{Cycles, Instruction, WaveId};

/// The low half of a wave's id, which tells apart all waves that can be waiting at once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct WaveTag(u32);

impl WaveTag {
    pub fn of(id: WaveId) -> Self {
        Self(id.0 as u32)
    }
}

/// There is about one change for each record and they are sorted, so this is kept to eight bytes.
#[derive(Clone, Copy)]
pub(super) enum Change {
    Arrival(WaveTag),
    /// A record without an instruction has [`Instruction::NO_SITE`].
    Work {
        pipe: Pipe,
        cycles: u16,
        site: u32,
    },
}

impl Change {
    pub const LONGEST_WORK: Cycles = Cycles(u16::MAX as u64);
}

#[derive(Default)]
pub(in crate::analysis) struct PipeFeed {
    /// If this part is the wave's first, whether its kernel has matrix instructions.
    pub(super) uses_matrix: Option<bool>,
    pub(super) changes: Vec<(Cycles, Change)>,
}

impl PipeFeed {
    /// A wave takes part from its first record on. One without any counts nowhere.
    pub fn begin_wave(&mut self, uses_matrix: bool) {
        self.uses_matrix = Some(uses_matrix);
    }

    /// Each of `records` has its note.
    #[inline(never)]
    pub fn add_work(&mut self, records: &[Instruction], notes: &[Note], observer: &impl Observer) {
        self.changes.reserve(records.len());
        for (record, note) in records.iter().zip(notes) {
            let Some(pipe) = note.pipe else { continue };
            let start = unit_work::start_of(record, pipe, note.pipe_cycles);
            let is_in_exposures = matches!(pipe, Pipe::Matrix | Pipe::Vector);
            if is_in_exposures || observer.pipe_detail(&(start..start + note.pipe_cycles)) > PipeDetail::Exposures {
                let cycles = u16::try_from(note.pipe_cycles.0).unwrap_or(u16::MAX);
                self.changes.push((start, Change::Work { pipe, cycles, site: note.site }));
            }
        }
    }
}
