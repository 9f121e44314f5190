//! What one part of a wave gives its SIMD's pipes.

use super::waves::QueuedStretch;
use super::work;
use crate::analysis::keys::Pipe;
use crate::analysis::observations::{Executed, PipeDetail, Stretch};
use crate::analysis::observer::Observer;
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

#[derive(Default)]
pub(in crate::analysis) struct PipeFeed {
    /// If this part is the wave's first, whether its kernel has matrix instructions.
    pub(super) uses_matrix: Option<bool>,
    pub(super) changes: Vec<(Cycles, Change)>,
    pub(super) stretches: Vec<QueuedStretch>,
    pub(super) is_last: bool,
}

impl PipeFeed {
    pub fn make_room(&mut self, records: usize) {
        const USUAL_STRETCHES_PER_RECORD: usize = 2;
        self.changes.reserve(records);
        self.stretches.reserve(USUAL_STRETCHES_PER_RECORD * records);
    }

    /// A wave takes part from its first record on. One without any counts nowhere.
    pub fn begin_wave(&mut self, uses_matrix: bool) {
        self.uses_matrix = Some(uses_matrix);
    }

    #[inline(always)]
    pub fn add_work(&mut self, executed: &Executed, observer: &impl Observer) {
        let Some((pipe, cycles)) = executed.unit else { return };
        let start = work::start_of(executed.record, pipe, cycles);
        let is_in_exposures = matches!(pipe, Pipe::Matrix | Pipe::Vector);
        if !is_in_exposures && observer.pipe_detail(&(start..start + cycles)) == PipeDetail::Exposures {
            return;
        }
        let cycles = u16::try_from(cycles.0).unwrap_or(u16::MAX);
        let site = executed.site.map_or(Instruction::NO_SITE, |site| site.index() as u32);
        self.changes.push((start, Change::Work { pipe, cycles, site }));
    }

    #[inline(always)]
    pub fn add_stretch(&mut self, stretch: &Stretch) {
        self.stretches.push(QueuedStretch { end: stretch.span.end, activity: stretch.activity });
    }

    pub fn stretches(&self) -> &[QueuedStretch] {
        &self.stretches
    }

    pub fn end_wave(&mut self) {
        self.is_last = true;
    }
}
