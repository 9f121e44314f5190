//! The states of a traced wave from gfx10 on. Each span ends where the next begins, at the time of a token.

use std::hint::cold_path;

use crate::host::{Tail, push_and_prefetch};
use crate::model::{Cycles, State, StateSpan};

/// Every call must be given the wave's log of spans, which may lose all but its newest in between.
pub(super) struct States {
    current: State,
    /// The time up to which the log has the wave's states.
    logged_to: Cycles,
    /// The time up to which the current state is known to last.
    lasts_to: Cycles,
    /// The state of the log's newest span. This copy is quicker to reach.
    newest: Option<State>,
}

impl States {
    pub fn new(begin: Cycles) -> Self {
        Self { current: State::Idle, logged_to: begin, lasts_to: begin, newest: None }
    }

    #[inline(always)]
    pub fn current(&self) -> State {
        self.current
    }

    /// The latest time at which a state was entered or confirmed.
    #[inline(always)]
    pub fn lasts_to(&self) -> Cycles {
        self.lasts_to
    }

    /// The wave is in `state` from `time` on, or from the time that its states have reached if that is later.
    #[inline(always)]
    pub fn enter(&mut self, state: State, time: Cycles, log: &mut Vec<StateSpan>) {
        self.go_on_to(time);
        if state != self.current {
            self.log_current(log);
            self.current = state;
        }
    }

    /// The current state lasts at least until `time`.
    #[inline(always)]
    pub fn go_on_to(&mut self, time: Cycles) {
        // Unlike `max`, a branch does not wait for the wave's previous token. That makes decoding 3 % quicker.
        if time < self.lasts_to {
            cold_path();
            return;
        }
        self.lasts_to = time;
    }

    /// Whether an executing wave that enters another state at `time` would end a new span of execution there.
    #[inline(always)]
    pub fn is_interrupted_at(&self, time: Cycles) -> bool {
        self.newest != Some(State::Exec) && self.lasts_to <= time && self.logged_to < time
    }

    /// The wave [is interrupted](Self::is_interrupted_at) by a span that is not empty, and then executes again.
    #[inline(always)]
    pub fn interrupt(&mut self, span: StateSpan, log: &mut Tail<StateSpan>) {
        log.push(StateSpan { state: State::Exec, start: self.logged_to, end: span.start });
        log.push(span);
        (self.logged_to, self.lasts_to, self.newest) = (span.end, span.end, Some(span.state));
    }

    /// Gives the cycles that have passed to the current state.
    #[inline(always)]
    pub fn log_current(&mut self, log: &mut Vec<StateSpan>) {
        if self.lasts_to > self.logged_to {
            let span = StateSpan { state: self.current, start: self.logged_to, end: self.lasts_to };
            self.logged_to = span.end;
            if self.newest != Some(span.state) {
                self.newest = Some(span.state);
                push_and_prefetch(log, span);
            } else if let Some(newest) = log.last_mut() {
                cold_path();
                newest.end = span.end;
            }
        }
    }

    /// Takes back the states from `time` on, as far as they have not been handed on.
    pub fn cut_at(&mut self, time: Cycles, log: &mut Vec<StateSpan>) {
        self.log_current(log);
        let earliest = log.first().map_or(self.logged_to, |first| first.start);
        let cut = time.clamp(earliest, self.lasts_to);
        log.truncate(log.partition_point(|span| span.start < cut));
        if let Some(newest) = log.last_mut() {
            newest.end = cut;
        }
        *self = Self { current: self.current, newest: log.last().map(|span| span.state), ..Self::new(cut) };
    }
}
