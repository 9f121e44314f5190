//! The states of a traced wave on gfx9.
//!
//! AMD gives a state only a length, so each begins where the one before it ends. Where records overlap, the
//! spans drift away from the real times.

use std::ops::Range;

use crate::host::push_and_prefetch;
use crate::model::{Cycles, State, StateSpan};
use crate::token::gfx9;

/// Every call must be given the wave's log of spans, which may lose all but its newest in between.
pub(super) struct States {
    current: State,
    /// The time up to which the log has the wave's states.
    logged_to: Cycles,
    /// The time up to which the current state is known to last.
    lasts_to: Cycles,
    /// The state and the end of the log's newest span. These copies are quicker to reach.
    newest: Option<State>,
    newest_end: Cycles,
}

impl States {
    pub fn new(begin: Cycles) -> Self {
        Self { current: State::Idle, logged_to: begin, lasts_to: begin, newest: None, newest_end: begin }
    }

    /// The wave is in `state` from `time` on, or from the time that its states have reached if that is later.
    #[inline(always)]
    pub fn enter(&mut self, state: State, time: Cycles, log: &mut Vec<StateSpan>) {
        self.lasts_to = self.lasts_to.max(time);
        if state != self.current {
            self.log_current(log);
            self.current = state;
        }
    }

    /// The wave has stalled during `span`, which is not empty, and now executes.
    #[inline(always)]
    pub fn stall(&mut self, span: Range<Cycles>, log: &mut Vec<StateSpan>) {
        let ends_new_execution = self.current == State::Exec
            && self.newest != Some(State::Exec)
            && self.lasts_to <= span.start
            && self.logged_to < span.start;
        if ends_new_execution {
            // This usual case gives the same as the other, and makes decoding a GEMM 2 % quicker.
            self.append(State::Exec, span.start - self.logged_to, log);
            self.append(State::Stall, span.end - span.start, log);
            (self.logged_to, self.lasts_to) = (span.end, span.end);
        } else {
            self.enter(State::Stall, span.start, log);
            self.enter(State::Exec, span.end, log);
        }
    }

    /// The wave has waited during `span`, and now executes.
    #[inline(always)]
    pub fn wait(&mut self, span: Range<Cycles>, log: &mut Vec<StateSpan>) {
        self.lasts_to = self.lasts_to.max(span.start);
        self.log_current(log);
        self.append(State::Wait, span.end - span.start, log);
        self.current = State::Exec;
        self.logged_to = span.end;
        self.lasts_to = span.end;
    }

    /// Gives the cycles that have passed to the current state.
    #[inline(always)]
    pub fn log_current(&mut self, log: &mut Vec<StateSpan>) {
        if self.lasts_to > self.logged_to {
            let cycles = self.lasts_to - self.logged_to;
            self.logged_to = self.lasts_to;
            if self.newest == Some(self.current) {
                self.move_newest_end(self.newest_end + cycles, log);
            } else {
                self.append(self.current, cycles, log);
            }
        }
    }

    /// The wave was in `state` during `span`, which ends with the tick of its closing message. The log reaches to that
    /// tick already, so its newest span gives up the rest.
    pub fn close_with(&mut self, state: State, span: Range<Cycles>, log: &mut Vec<StateSpan>) {
        let cycles = span.end - span.start;
        self.move_newest_end(self.newest_end + Cycles(gfx9::TICK) - cycles, log);
        self.append(state, cycles, log);
        self.logged_to = span.end;
    }

    /// The wave does nothing more until `end`.
    pub fn idle_until(&mut self, end: Cycles, log: &mut Vec<StateSpan>) {
        if end > self.logged_to {
            self.append(State::Idle, end - self.logged_to, log);
        }
    }

    fn move_newest_end(&mut self, end: Cycles, log: &mut [StateSpan]) {
        if let Some(newest) = log.last_mut() {
            newest.end = end.max(newest.start);
            self.newest_end = newest.end;
        }
    }

    #[inline(always)]
    fn append(&mut self, state: State, cycles: Cycles, log: &mut Vec<StateSpan>) {
        let start = self.newest_end;
        self.newest = Some(state);
        self.newest_end = start + cycles;
        push_and_prefetch(log, StateSpan { state, start, end: self.newest_end });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The log of a wave that enters some states, stalls as `stall` has it, and executes until cycle 9.
    fn log_of(entered: &[(State, u64)], stall: impl FnOnce(&mut States, &mut Vec<StateSpan>)) -> Vec<StateSpan> {
        let (mut states, mut log) = (States::new(Cycles(0)), Vec::new());
        for &(state, time) in entered {
            states.enter(state, Cycles(time), &mut log);
        }
        stall(&mut states, &mut log);
        states.enter(State::Idle, Cycles(9), &mut log);
        log
    }

    #[test]
    fn a_whole_stall_is_the_same_as_entering_and_leaving_it() {
        let steps = Vec::from_iter(State::ALL.into_iter().flat_map(|state| [1, 2, 4, 5, 7].map(|time| (state, time))));
        let pairs = steps.iter().flat_map(|&first| steps.iter().map(move |&second| [first, second]));
        for entered in pairs.flat_map(|[first, second]| steps.iter().map(move |&third| [first, second, third])) {
            let in_two_steps = log_of(&entered, |states, log| {
                states.enter(State::Stall, Cycles(4), log);
                states.enter(State::Exec, Cycles(6), log);
            });
            assert_eq!(
                log_of(&entered, |states, log| states.stall(Cycles(4)..Cycles(6), log)),
                in_two_steps,
                "{entered:?}"
            );
        }
    }
}
