//! What the analyses note of each record, so that no later one has to work it out again.

use std::ops::Range;

use super::cause::CauseCode;
use super::keys::{IdleCause, Pipe};
use super::observations::{Activity, Dependency};
use super::unit_work::unit_of;
use crate::code::Site;
use crate::model::{Category, Class, Cycles, Instruction};

/// The notes on one part of a wave.
#[derive(Default)]
pub(super) struct Notes {
    pub by_record: Vec<Note>,
    pub holdups: Holdups,
}

#[derive(Clone, Copy)]
pub(super) struct Note {
    /// The index of its instruction, or else [`Instruction::NO_SITE`].
    pub site: u32,
    /// What its time is booked to, apart from any stall.
    pub cause: CauseCode,
    /// What its stall is booked to. What needs no unit reports all its time as a stall, so there this is `cause`.
    pub stall: CauseCode,
    /// The unit that it needs, and for how long.
    pub pipe: Option<Pipe>,
    pub pipe_cycles: Cycles,
}

/// The waits and barriers among some records.
#[derive(Default)]
pub(super) struct Holdups {
    pub list: Vec<Holdup>,
    /// What all the waits retired.
    pub retired: Vec<Dependency>,
}

/// What only a wait or a barrier has. The fields are those of [`Executed`](super::Executed).
pub(super) struct Holdup {
    pub number: u64,
    pub blocked_by: Option<IdleCause>,
    pub likeliest: Option<Dependency>,
    /// This is a part of [`Holdups::retired`].
    pub waited_for: Range<usize>,
}

impl Notes {
    pub fn clear(&mut self) {
        self.by_record.clear();
        self.holdups.list.clear();
        self.holdups.retired.clear();
    }
}

impl Note {
    /// All that can be told of a record without those before it.
    #[inline(always)]
    pub fn of(record: &Instruction, site: Option<Site>) -> Self {
        let class = site.map_or_else(|| record.class(), |site| site.class());
        let index = site.map_or(Instruction::NO_SITE, |site| site.index() as u32);
        if record.category == Category::Immed {
            // From gfx10 on, an instruction that the hardware skips is reported as needing no unit.
            let cause =
                CauseCode::issue(if matches!(class, Class::Wait | Class::Immed) { class } else { Class::Other });
            return Self { site: index, cause, stall: cause, pipe: None, pipe_cycles: Cycles(0) };
        }
        let (pipe, pipe_cycles) = unit_of(record, site, class);
        Self { site: index, cause: CauseCode::issue(class), stall: CauseCode::stall(class), pipe, pipe_cycles }
    }

    /// Books all of the record's time to a wait or a barrier.
    #[inline(always)]
    pub fn hold_up(&mut self, cause: CauseCode) {
        (self.cause, self.stall) = (cause, cause);
    }

    #[inline(always)]
    pub fn activity(&self) -> Activity {
        Activity::new(self.cause, Some(self.site as usize))
    }
}
