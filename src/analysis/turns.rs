//! Books every cycle of a wave once. Records overlap, so each gets a turn, which ends where the next one's begins.

use super::cause::{CauseCode, WaveCause};
use super::observations::{Activity, Executed, Stretch};
use crate::model::{Category, Class, Cycles, Generation, Instruction, Wave};

pub(super) struct TurnTracker {
    /// The wave's life is booked up to here.
    booked_until: Cycles,
    /// The latest record, whose turn only the next one can end.
    current: Option<Turn>,
    role: Option<BarrierRole>,
}

#[derive(Clone, Copy)]
struct Turn {
    start: Cycles,
    stall_end: Cycles,
    end: Cycles,
    /// What the record is booked to after its stall.
    activity: Activity,
    stall: CauseCode,
    /// Whether it could be `s_endpgm`.
    is_message: bool,
}

/// What the current turn has to do with a barrier. Few have anything.
#[derive(Clone, Copy, Default)]
struct BarrierRole {
    /// Whether the wave arrives at a barrier with it.
    arrives: bool,
    /// On gfx10 and gfx11, a barrier's wait shows only as the gap after it.
    takes_next_gap: bool,
    /// Such a barrier and when it let the wave go, if this record has taken in that wait.
    covers: Option<(Activity, Cycles)>,
}

/// What the turns of a wave consist of, in order of time.
pub(super) trait TurnReceiver {
    fn stretch(&mut self, stretch: Stretch);
    /// The wave arrives at the barrier with this site index.
    fn arrival(&mut self, site: usize, time: Cycles);
}

/// What a record's time is booked to if it is no wait and no barrier.
#[inline]
pub(super) fn plain_cause(category: Category, class: Class) -> WaveCause {
    // From gfx10 on, an instruction that the hardware skips is reported as needing no unit.
    let is_skipped = category == Category::Immed && !matches!(class, Class::Wait | Class::Immed);
    WaveCause::Issue(if is_skipped { Class::Other } else { class })
}

impl Turn {
    #[inline(always)]
    fn of(executed: &Executed) -> Self {
        let record = executed.record;
        // What needs no unit reports all its time as a stall.
        let (stall, stall_end) = match executed.cause {
            WaveCause::Issue(class) if record.category != Category::Immed => {
                (CauseCode::stall(class), record.start + record.stall)
            }
            _ => (CauseCode::GAP, record.start),
        };
        Self {
            start: record.start,
            stall_end,
            end: record.start + record.duration,
            activity: Activity::new(CauseCode::of(executed.cause), executed.site.map(|site| site.index())),
            stall,
            is_message: record.category == Category::Message,
        }
    }
}

impl TurnTracker {
    pub fn new(wave: &Wave) -> Self {
        Self { booked_until: wave.begin, current: None, role: None }
    }

    pub fn has_begun(&self) -> bool {
        self.current.is_some()
    }

    /// Ends the turn before `executed`, or the wave's start-up.
    #[inline(always)]
    pub fn step(&mut self, executed: &Executed, receiver: &mut impl TurnReceiver) {
        let start = executed.record.start;
        match self.current.replace(Turn::of(executed)) {
            Some(before) if self.role.is_none() => {
                let end = before.end.min(start);
                self.book(before.start.min(end), before.activity.with(CauseCode::GAP), receiver);
                self.book_record(&before, end, receiver);
            }
            Some(before) => self.end_turn_at_barrier(before, executed.record, executed.cause, receiver),
            None => self.book(start, Activity::new(CauseCode::START_UP, None), receiver),
        }
        if executed.cause == WaveCause::Barrier
            && let Some(site) = executed.site
        {
            let role = self.role.get_or_insert_default();
            role.arrives = site.arrives_at_barrier();
            role.takes_next_gap = matches!(site.generation(), Generation::Gfx10 | Generation::Gfx11);
        }
    }

    /// Ends the last turn with the wave.
    pub fn finish(&mut self, wave: &Wave, receiver: &mut impl TurnReceiver) {
        let Some(last) = self.current.take() else { return };
        let role = self.role.take().unwrap_or_default();
        let end = wave.span().end;
        if last.is_message && last.activity.code != CauseCode::BARRIER {
            return self.book(end, last.activity.with(CauseCode::FINISH), receiver);
        }
        self.book_turn(&last, role, if role.takes_next_gap { end } else { last.end.min(end) }, receiver);
        let has_ended = wave.complete && !wave.outlives_window;
        self.book(end, last.activity.with(if has_ended { CauseCode::FINISH } else { CauseCode::GAP }), receiver);
    }

    #[cold]
    fn end_turn_at_barrier(
        &mut self,
        turn: Turn,
        record: &Instruction,
        cause: WaveCause,
        receiver: &mut impl TurnReceiver,
    ) {
        let role = self.role.take().unwrap_or_default();
        self.book_turn(
            &turn,
            role,
            if role.takes_next_gap { record.start } else { turn.end.min(record.start) },
            receiver,
        );
        // The record of an instruction such as `s_nop` takes in the gap before it.
        if role.takes_next_gap && record.category == Category::Immed && matches!(cause, WaveCause::Issue(_)) {
            self.role = Some(BarrierRole { covers: Some((turn.activity, record.issued)), ..BarrierRole::default() });
        }
    }

    fn book_turn(&mut self, turn: &Turn, role: BarrierRole, end: Cycles, receiver: &mut impl TurnReceiver) {
        if let Some((barrier, released)) = role.covers {
            self.book(released.min(end), barrier, receiver);
        }
        self.book(turn.start.min(end), turn.activity.with(CauseCode::GAP), receiver);
        if role.arrives
            && let Some(site) = turn.activity.site()
        {
            receiver.arrival(site, self.booked_until);
        }
        self.book_record(turn, end, receiver);
    }

    #[inline(always)]
    fn book_record(&mut self, turn: &Turn, end: Cycles, receiver: &mut impl TurnReceiver) {
        self.book(turn.stall_end.min(end), turn.activity.with(turn.stall), receiver);
        self.book(end, turn.activity, receiver);
    }

    /// Books what is not yet booked of the time before `end`.
    #[inline(always)]
    fn book(&mut self, end: Cycles, activity: Activity, receiver: &mut impl TurnReceiver) {
        if end > self.booked_until {
            receiver.stretch(Stretch { span: self.booked_until..end, activity });
            self.booked_until = end;
        }
    }
}
