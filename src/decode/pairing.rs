//! Notices a wave's start or end whose other half is missing.

use rustc_hash::FxHashSet;

use crate::model::{Cycles, Place};

/// One changed byte can make up one end, or hide this many starts.
const MOST_LONE_ENDS: usize = 2;

/// Where and when a wave ends.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub place: Place,
    pub time: Cycles,
    pub offset: u64,
}

#[derive(Default)]
pub(super) struct Pairing {
    /// The places at which a wave has ended. Only the first wave of a place can have begun before the trace.
    used: FxHashSet<Place>,
    is_excused: bool,
    has_seen_start: bool,
    /// Whether the stream has shown that other work was running when the trace began.
    began_amid_work: bool,
    lone_ends: Vec<End>,
}

impl Pairing {
    /// From now on starts and ends need not pair up, because of a context switch or of damage that has been reported.
    pub fn excuse(&mut self) {
        self.is_excused = true;
    }

    /// Notes a start at a place that is occupied or not, and says whether the stream contradicts itself with it.
    pub fn is_stray_start(&mut self, is_occupied: bool) -> bool {
        self.has_seen_start = true;
        is_occupied && !self.is_excused
    }

    /// Notes an end, and says whether the stream contradicts itself with it.
    pub fn is_stray_end(&mut self, end: End, is_occupied: bool) -> bool {
        let is_first = self.used.insert(end.place);
        if !is_occupied && is_first && !self.began_amid_work {
            self.note_wave_without_start();
            self.lone_ends.push(end);
            self.began_amid_work |= self.lone_ends.len() > MOST_LONE_ENDS;
        }
        !is_occupied && !is_first && !self.is_excused
    }

    /// A wave that shows itself before any has started must have begun before the trace.
    pub fn note_wave_without_start(&mut self) {
        self.began_amid_work |= !self.has_seen_start;
    }

    /// The ends that pass for waves from before the trace, although nothing else in the whole stream speaks of such.
    pub fn stray_lone_ends(&self) -> &[End] {
        if self.began_amid_work || self.is_excused { &[] } else { &self.lone_ends }
    }
}
