//! The waves that are resident on a SIMD as the sweep passes, and which of them is nearest to issuing.

use std::collections::VecDeque;

use crate::analysis::cause::CauseCode;
use crate::analysis::observations::Activity;
use crate::analysis::stretches::{QueuedStretch, SharedStretches};
use crate::model::{Cycles, Occupant, Wave, WaveId};

pub(super) struct Resident {
    pub id: WaveId,
    pub occupant: Occupant,
    /// Whether its kernel has matrix instructions.
    pub uses_matrix: bool,
    /// Whether all its stretches have been added.
    pub has_ended: bool,
    /// The end of the latest of those.
    pub known_until: Cycles,
    /// Whether the SIMD's time is booked to its dispatch.
    is_owners: bool,
    /// The latest stretch that the sweep has reached.
    current: QueuedStretch,
    /// The part of the wave that holds `current`.
    part: SharedStretches,
    /// The index in `part` of the stretch after `current`.
    next: usize,
    later_parts: VecDeque<SharedStretches>,
    /// How many stretches those have.
    later_stretches: usize,
}

impl Resident {
    pub fn new(wave: &Wave, uses_matrix: bool) -> Self {
        Self {
            id: wave.id,
            occupant: wave.occupant.clone(),
            uses_matrix,
            has_ended: false,
            known_until: wave.begin,
            is_owners: true,
            current: QueuedStretch { end: Cycles(0), activity: Activity::new(CauseCode::START_UP, None) },
            part: SharedStretches::default(),
            next: 0,
            later_parts: VecDeque::new(),
            later_stretches: 0,
        }
    }

    pub fn add(&mut self, stretches: SharedStretches) {
        if let Some(last) = stretches.last() {
            self.known_until = last.end;
            self.later_stretches += stretches.len();
            self.later_parts.push_back(stretches);
        }
    }

    pub fn backlog(&self) -> usize {
        self.part.len() - self.next + self.later_stretches
    }

    pub fn has_dispatch_of(&self, other: &Occupant) -> bool {
        self.occupant.dispatch == other.dispatch && self.occupant.entry == other.entry
    }

    /// Moves on to the stretch at `time`, if there is one.
    #[inline(always)]
    fn stretch_at(&mut self, time: Cycles) -> Option<QueuedStretch> {
        let QueuedStretch { mut end, mut activity } = self.current;
        while end <= time {
            match self.part.get(self.next).copied() {
                Some(next) => {
                    self.next += 1;
                    (end, activity) = (next.end, next.activity);
                    self.current = QueuedStretch { end, activity };
                }
                None if self.begin_next_part() => {}
                None => return None,
            }
        }
        Some(QueuedStretch { end, activity })
    }

    #[cold]
    #[inline(never)]
    fn begin_next_part(&mut self) -> bool {
        let Some(part) = self.later_parts.pop_front() else { return false };
        self.later_stretches -= part.len();
        (self.part, self.next) = (part, 0);
        true
    }
}

/// The wave that is nearest to issuing at some time.
pub(super) struct Nearest {
    pub blame: Activity,
    /// It stays the nearest, and in the same stretch, at least until this time.
    pub until: Cycles,
    /// Whether the SIMD's time is booked to its dispatch.
    pub is_owners: bool,
}

#[derive(Default)]
pub(super) struct ResidentWaves {
    /// These are in the order in which they began.
    waves: Vec<Resident>,
    has_strangers: bool,
}

impl ResidentWaves {
    pub fn add(&mut self, wave: Resident) {
        let position = self.waves.partition_point(|other| other.id < wave.id);
        self.waves.insert(position, wave);
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Resident> {
        self.waves.iter_mut()
    }

    /// The SIMD's time is from now on booked to the dispatch of this wave.
    pub fn hand_over_to(&mut self, owner: &Occupant) {
        for wave in &mut self.waves {
            wave.is_owners = wave.has_dispatch_of(owner);
        }
        self.has_strangers = true;
    }

    /// Whether any wave may be of another dispatch than the owner's.
    #[inline(always)]
    pub fn has_strangers(&self) -> bool {
        self.has_strangers
    }

    /// Whether any wave ends after `time`.
    #[inline]
    pub fn last_beyond(&self, time: Cycles) -> bool {
        self.waves.iter().any(|wave| !wave.has_ended || wave.known_until > time)
    }

    /// The oldest wave that is resident at `time`, if none of the owner's dispatch is.
    pub fn heir(&mut self, time: Cycles) -> Option<&Resident> {
        self.forget_before(time);
        if self.waves.iter().any(|wave| wave.is_owners) { None } else { self.waves.first() }
    }

    /// Forgets what lies before `time`, which [`Self::nearest`] does only for the waves that it has to look at.
    pub fn forget_before(&mut self, time: Cycles) {
        self.waves.retain_mut(|wave| wave.stretch_at(time).is_some() || !wave.has_ended);
        self.has_strangers = self.waves.iter().any(|wave| !wave.is_owners);
    }

    /// Of waves that are equally near, the oldest counts. There is none if no wave is resident at `time`.
    #[inline(always)]
    pub fn nearest(&mut self, time: Cycles) -> Option<Nearest> {
        let mut nearest: Option<&Resident> = None;
        let mut least_distance = u8::MAX;
        let mut until = Cycles::MAX;
        for wave in &mut self.waves {
            let Some(stretch) = wave.stretch_at(time) else { continue };
            until = until.min(stretch.end);
            let distance = stretch.activity.code().distance();
            if distance < least_distance {
                (nearest, least_distance) = (Some(&*wave), distance);
                // None can be nearer. Among strangers, the end of the owner's last wave must not be missed.
                if distance == 0 && !self.has_strangers {
                    break;
                }
            }
        }
        match nearest {
            Some(wave) => Some(Nearest { blame: wave.current.activity, until, is_owners: wave.is_owners }),
            None => self.nearest_without_stretches(),
        }
    }

    /// Only a sweep that could not wait any longer gets ahead of the stretches of a wave that is still running.
    #[cold]
    fn nearest_without_stretches(&self) -> Option<Nearest> {
        let nearest = Nearest { blame: Activity::new(CauseCode::GAP, None), until: Cycles::MAX, is_owners: true };
        self.waves.iter().any(|wave| !wave.has_ended).then_some(nearest)
    }
}
