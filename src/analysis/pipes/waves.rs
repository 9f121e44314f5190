//! The waves that are resident on a SIMD as the sweep passes, and which of them is nearest to issuing.

use crate::analysis::cause::CauseCode;
use crate::analysis::observations::Activity;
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
    stretches: Vec<QueuedStretch>,
    /// How many of those the sweep has passed.
    passed: usize,
}

/// A stretch begins where the one before it ends.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct QueuedStretch {
    pub end: Cycles,
    pub activity: Activity,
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
            stretches: Vec::new(),
            passed: 0,
        }
    }

    pub fn add(&mut self, stretches: &[QueuedStretch]) {
        if self.passed >= self.backlog() {
            self.stretches.drain(..std::mem::take(&mut self.passed));
        }
        self.stretches.extend(stretches);
        if let Some(last) = stretches.last() {
            self.known_until = last.end;
        }
    }

    pub fn backlog(&self) -> usize {
        self.stretches.len() - self.passed
    }

    pub fn has_dispatch_of(&self, other: &Occupant) -> bool {
        self.occupant.dispatch == other.dispatch && self.occupant.entry == other.entry
    }

    #[inline(always)]
    fn stretch_at(&mut self, time: Cycles) -> Option<QueuedStretch> {
        while let Some(&stretch) = self.stretches.get(self.passed) {
            if stretch.end > time {
                return Some(stretch);
            }
            self.passed += 1;
        }
        None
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
        // Only a sweep that could not wait any longer gets ahead of a wave's stretches, and then blames this.
        let mut nearest = Nearest { blame: Activity::new(CauseCode::GAP, None), until: Cycles::MAX, is_owners: true };
        let mut least_distance = u8::MAX;
        let mut is_any_resident = false;
        for wave in &mut self.waves {
            let Some(stretch) = wave.stretch_at(time) else {
                is_any_resident |= !wave.has_ended;
                continue;
            };
            is_any_resident = true;
            nearest.until = nearest.until.min(stretch.end);
            let distance = stretch.activity.code.distance();
            if distance < least_distance {
                least_distance = distance;
                nearest.blame = stretch.activity;
                nearest.is_owners = wave.is_owners;
                // None can be nearer. Among strangers, the end of the owner's last wave must not be missed.
                if distance == 0 && !self.has_strangers {
                    break;
                }
            }
        }
        is_any_resident.then_some(nearest)
    }
}
