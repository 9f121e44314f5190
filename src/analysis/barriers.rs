//! Which wave of a workgroup reaches each barrier last. Only some start tokens tell a wave's workgroup.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Observer;
use crate::code::{Listing, Site};
use crate::model::{Cycles, Occupant, Wave, WaveId};

/// One barrier, as the traced waves of one workgroup passed it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Barrier<'a> {
    /// The instruction at which the last wave arrived.
    pub site: Site<'a>,
    /// When the first wave arrived.
    pub first_arrival: Cycles,
    /// When the last one did.
    pub last_arrival: Cycles,
    /// The last wave.
    pub last: &'a Occupant,
    /// Its number within the workgroup, in order of starting.
    pub last_wave: usize,
}

struct Member {
    id: WaveId,
    occupant: Occupant,
    /// How many barriers it has reached; `u64::MAX` once it has ended.
    reached: u64,
}

struct Round {
    first_arrival: Cycles,
    last_arrival: Cycles,
    last_wave: usize,
    site: usize,
    waves: u32,
}

#[derive(Default)]
struct Workgroup {
    members: Vec<Member>,
    rounds: VecDeque<Round>,
    reported: u64,
}

/// By CU and workgroup slot.
#[derive(Default)]
pub(super) struct BarrierTracker(FxHashMap<(u8, u8), Workgroup>);

const MOST_MEMBERS: usize = 32;
/// A wave whose records have stopped must not make the others' barriers pile up.
const MOST_ROUNDS: usize = 1 << 13;

fn key(wave: &Wave) -> Option<(u8, u8)> {
    Some((wave.occupant.place.cu, wave.occupant.workgroup?))
}

impl BarrierTracker {
    pub fn join(&mut self, wave: &Wave) {
        if let Some(group) =
            key(wave).map(|key| self.0.entry(key).or_default()).filter(|group| group.members.len() < MOST_MEMBERS)
        {
            group.members.push(Member { id: wave.id, occupant: wave.occupant.clone(), reached: group.reported });
        }
    }

    fn find(&mut self, wave: &Wave) -> Option<(&mut Workgroup, usize)> {
        let group = self.0.get_mut(&key(wave)?)?;
        let index = group.members.iter().position(|member| member.id == wave.id)?;
        Some((group, index))
    }

    pub fn arrive(&mut self, wave: &Wave, site: Site, time: Cycles) {
        let arrives = site.mnemonic() == "s_barrier" || site.mnemonic().starts_with("s_barrier_signal");
        let Some((group, index)) = self.find(wave).filter(|_| arrives) else { return };
        let number = group.members[index].reached;
        group.members[index].reached += 1;
        let Some(pending) = number.checked_sub(group.reported) else { return };
        let alone = Round { first_arrival: time, last_arrival: time, last_wave: index, site: site.index(), waves: 1 };
        match group.rounds.get_mut(pending as usize) {
            None => group.rounds.push_back(alone),
            Some(round) => {
                let (first_arrival, waves) = (round.first_arrival.min(time), round.waves + 1);
                if (time, index) > (round.last_arrival, round.last_wave) {
                    *round = alone;
                }
                (round.first_arrival, round.waves) = (first_arrival, waves);
            }
        }
    }

    /// Reports the barriers that all of this wave's workgroup have now reached.
    pub fn report(&mut self, wave: &Wave, listing: &Listing, observer: &mut impl Observer) {
        let Some((group, _)) = self.find(wave) else { return };
        let complete = group.members.iter().map(|member| member.reached).min().unwrap_or(0);
        while (group.reported < complete || group.rounds.len() > MOST_ROUNDS)
            && let Some(Round { first_arrival, last_arrival, last_wave, site, waves }) = group.rounds.pop_front()
        {
            if let Some(site) = listing.site_at(site).filter(|_| waves > 1 && group.reported < complete) {
                observer.barrier(&Barrier {
                    site,
                    first_arrival,
                    last_arrival,
                    last: &group.members[last_wave].occupant,
                    last_wave,
                });
            }
            group.reported += 1;
        }
    }

    pub fn leave(&mut self, wave: &Wave, listing: &Listing, observer: &mut impl Observer) {
        let Some((group, index)) = self.find(wave) else { return };
        group.members[index].reached = u64::MAX;
        let all_ended = group.members.iter().all(|member| member.reached == u64::MAX);
        self.report(wave, listing, observer);
        if let Some(key) = key(wave).filter(|_| all_ended) {
            self.0.remove(&key);
        }
    }
}
