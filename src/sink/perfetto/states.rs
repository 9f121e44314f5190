//! The row that shows the states of the waves in one slot.

use super::canvas::Track;
use super::scene::Scene;
use super::vocabulary::{Colour, SliceCategory};
use crate::{Cycles, State, StateSpan};

pub(super) struct StateRow {
    track: Track,
    /// The trace's time at the end of the latest slice.
    drawn_until: u64,
    /// The latest state is held back, since the next one may lengthen it.
    held: Option<StateSpan>,
}

impl StateRow {
    pub fn new(track: Track) -> Self {
        Self { track, drawn_until: 0, held: None }
    }

    pub fn add(&mut self, scene: &mut Scene, states: &[StateSpan]) {
        for &span in states.iter().filter(|span| span.start < span.end) {
            match &mut self.held {
                Some(held) if held.state == span.state => held.end = span.end,
                _ => {
                    self.draw_held(scene, Cycles::MAX);
                    self.held = Some(span);
                }
            }
        }
    }

    /// Draws the state that is held back, up to `limit` at most.
    pub fn draw_held(&mut self, scene: &mut Scene, limit: Cycles) {
        let Some(held) = self.held.take() else { return };
        let Some(span) = scene.admit_slice(&(held.start..held.end.min(limit))) else { return };
        let start = span.start.max(self.drawn_until);
        self.drawn_until = span.end.max(start);
        scene.canvas.slice(self.track, start..self.drawn_until, |slice| {
            slice.named(SliceCategory::State, held.state.name()).colour(colour_of(held.state));
        });
    }
}

fn colour_of(state: State) -> Colour {
    match state {
        State::Idle => Colour::Olive,
        State::Exec => Colour::Green,
        State::Wait => Colour::Red,
        State::Stall => Colour::Violet,
    }
}
