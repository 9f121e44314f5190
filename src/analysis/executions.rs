//! A run of a wave's records, with what the analyses know of them.

use super::notes::{Holdup, Note, Notes};
use super::observations::{Dependency, Executed};
use crate::code::{FunctionSites, Site};
use crate::model::Instruction;

/// Records of one wave that follow each other. Either all lie in one function, or none has an address.
#[derive(Clone, Copy)]
pub struct Executions<'a> {
    records: &'a [Instruction],
    notes: &'a [Note],
    first_number: u64,
    function: Option<FunctionSites<'a>>,
    /// These are in order, and all are among the records.
    holdups: &'a [Holdup],
    retired: &'a [Dependency],
}

/// The records of a part of a wave that have not yet been cut into [`Executions`].
pub(super) struct RecordsLeft<'a>(Executions<'a>);

impl<'a> RecordsLeft<'a> {
    #[inline]
    pub fn new(records: &'a [Instruction], first_number: u64, notes: &'a Notes) -> Self {
        let Notes { by_record, holdups } = notes;
        Self(Executions {
            records,
            notes: by_record,
            first_number,
            function: None,
            holdups: &holdups.list,
            retired: &holdups.retired,
        })
    }

    #[inline]
    pub fn records(&self) -> &'a [Instruction] {
        self.0.records
    }

    /// Takes `count` records away, of which the first is at `site`.
    #[inline]
    pub fn cut_off(&mut self, count: usize, site: Option<Site<'a>>) -> Executions<'a> {
        let rest = &mut self.0;
        let mut run = Executions { function: site.map(|site| site.siblings()), ..*rest };
        rest.first_number += count as u64;
        let holdup_count = rest.holdups.iter().take_while(|holdup| holdup.number < rest.first_number).count();
        (run.records, rest.records) = rest.records.split_at(count);
        (run.notes, rest.notes) = rest.notes.split_at(count);
        (run.holdups, rest.holdups) = rest.holdups.split_at(holdup_count);
        run
    }
}

impl<'a> Executions<'a> {
    /// The bare records.
    #[inline]
    pub fn records(&self) -> &'a [Instruction] {
        self.records
    }

    /// Each of them in turn.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = Executed<'a>> {
        let mut holdups = self.holdups.iter().peekable();
        self.without_dependencies().map(
            #[inline(always)]
            move |executed| match holdups.next_if(|holdup| holdup.number == executed.number) {
                Some(holdup) => self.with_holdup(executed, holdup),
                None => executed,
            },
        )
    }

    /// As [`Self::iter`], but quicker. It does not say what a wait or a barrier was held up by.
    #[inline(always)]
    pub(super) fn without_dependencies(self) -> impl ExactSizeIterator<Item = Executed<'a>> {
        self.records.iter().zip(self.notes).enumerate().map(
            #[inline(always)]
            move |(index, (record, note))| self.executed(index, record, note),
        )
    }

    /// Only the waits and the barriers.
    #[inline(always)]
    pub(super) fn holdups(self) -> impl Iterator<Item = Executed<'a>> {
        self.holdups.iter().map(move |holdup| {
            let index = (holdup.number - self.first_number) as usize;
            self.with_holdup(self.executed(index, &self.records[index], &self.notes[index]), holdup)
        })
    }

    #[inline(always)]
    fn executed(&self, index: usize, record: &'a Instruction, note: &Note) -> Executed<'a> {
        let site = self.function.and_then(|function| function.site_at(record.site as usize));
        Executed {
            record,
            number: self.first_number + index as u64,
            site,
            is_awaitable: site.is_some_and(|site| site.counters().raises != 0),
            waited_for: &[],
            blocked_by: None,
            likeliest: None,
            cause: note.cause.cause(),
            unit: note.pipe.map(|pipe| (pipe, note.pipe_cycles)),
        }
    }

    #[inline(always)]
    fn with_holdup(&self, executed: Executed<'a>, holdup: &Holdup) -> Executed<'a> {
        let waited_for = &self.retired[holdup.waited_for.clone()];
        Executed { waited_for, blocked_by: holdup.blocked_by, likeliest: holdup.likeliest, ..executed }
    }
}
