//! Which wave of a workgroup reaches each barrier last, and so the workgroup's critical path.
//!
//! The nth barrier of each wave is one meeting, whatever its address. Only some start tokens tell a wave's workgroup.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::handover::Handover;
use super::leg::Leg;
use super::observations::{Barrier, CriticalLeg};
use super::observer::Observer;
use super::stretches::QueuedStretch;
use super::turns::BarrierArrival;
use crate::code::Listing;
use crate::model::{Cycles, Occupant, Wave, WaveId};

/// A workgroup has at most 1,024 work-items, which make this many waves of 32.
const MOST_MEMBERS: usize = 32;
/// A wave whose records have stopped must not make the others' meetings pile up.
const MOST_MEETINGS: usize = 1 << 13;
/// Nor the legs that lead to those.
const MOST_ACTIVITIES: usize = 1 << 21;

#[derive(Default)]
pub(super) struct WorkgroupTracker {
    workgroups: FxHashMap<WorkgroupKey, Workgroup>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct WorkgroupKey {
    cu: u8,
    slot: u8,
}

#[derive(Default)]
struct Workgroup {
    /// The waves, in order of starting.
    members: Vec<Member>,
    /// The meetings that some wave has reached and that are not yet reported, oldest first.
    meetings: VecDeque<Meeting>,
    meetings_reported: u64,
    /// How many activities the legs of `meetings` have.
    activities_held: usize,
    /// The critical path has been reported up to this time.
    path_until: Cycles,
    /// Of the waves that have ended, the position of the one that ended last, and its last leg.
    last_to_end: Option<(usize, Leg)>,
}

struct Member {
    id: WaveId,
    number: usize,
    occupant: Occupant,
    meetings_reached: u64,
    /// What it has done since its latest barrier, up to the end of its latest part.
    leg: Leg,
    has_ended: bool,
}

struct Meeting {
    first_arrival: Cycles,
    /// The arrival of the wave that started first.
    of_first_wave: Arrival,
    last: Arrival,
    /// What the last wave did on its way here.
    leg: Leg,
    waves: u32,
}

#[derive(Clone, Copy)]
struct Arrival {
    time: Cycles,
    /// The wave's position among the members.
    member: usize,
    site: usize,
}

impl WorkgroupKey {
    fn of(wave: &Wave) -> Option<Self> {
        Some(Self { cu: wave.occupant.place.cu, slot: wave.occupant.workgroup? })
    }
}

impl WorkgroupTracker {
    pub fn join(&mut self, wave: &Wave) {
        let Some(key) = WorkgroupKey::of(wave) else { return };
        let group = self.workgroups.entry(key).or_default();
        if group.members.len() < MOST_MEMBERS {
            group.members.push(Member {
                id: wave.id,
                number: wave.number_in_workgroup.map_or(group.members.len(), usize::from),
                occupant: wave.occupant.clone(),
                meetings_reached: group.meetings_reported,
                leg: Leg::starting_at(wave.begin),
                has_ended: false,
            });
        }
    }

    /// Takes what a part of a wave has left, and reports the meetings that all of its workgroup have now reached.
    pub fn take(&mut self, wave: &Wave, handover: Handover, listing: &Listing, observer: &mut impl Observer) {
        let Some((group, member)) = self.find(wave) else { return };
        if let Some(meetings) = handover.skipped_meetings {
            group.members[member].meetings_reached = meetings;
        }
        let mut leg_start = 0;
        for BarrierArrival { site, time, stretches_before } in handover.arrivals {
            group.arrive(Arrival { time, member, site }, &handover.stretches[leg_start..stretches_before]);
            leg_start = stretches_before;
        }
        group.members[member].leg.extend(&handover.stretches[leg_start..]);
        if handover.is_last {
            group.leave(member);
        }
        group.report(listing, observer);
        if group.members.iter().all(|member| member.has_ended)
            && let Some(key) = WorkgroupKey::of(wave)
            && let Some(mut group) = self.workgroups.remove(&key)
            && let Some((member, leg)) = group.last_to_end.take()
        {
            group.report_leg(member, leg, observer);
        }
    }

    /// The wave's workgroup, and its position among the members.
    fn find(&mut self, wave: &Wave) -> Option<(&mut Workgroup, usize)> {
        let group = self.workgroups.get_mut(&WorkgroupKey::of(wave)?)?;
        let member = group.members.iter().position(|member| member.id == wave.id)?;
        Some((group, member))
    }
}

impl Workgroup {
    /// `rest_of_leg` follows on from the member's leg. Only the last wave's leg is reported, so it is copied only if
    /// no wave has arrived later.
    fn arrive(&mut self, arrival: Arrival, rest_of_leg: &[QueuedStretch]) {
        let member = &mut self.members[arrival.member];
        let number = member.meetings_reached;
        member.meetings_reached += 1;
        let mut leg = std::mem::replace(&mut member.leg, Leg::starting_at(arrival.time));
        if self.meetings.is_empty() {
            // Under a window, the first meetings are never seen.
            self.meetings_reported = self.meetings_reported.max(number);
        }
        // A wave that lags far behind can reach a meeting that has been dropped.
        let Some(position) = number.checked_sub(self.meetings_reported) else { return };
        let meeting = match self.meetings.get_mut(position as usize) {
            Some(meeting) => meeting,
            None => self.meetings.push_back_mut(Meeting::opened_by(arrival)),
        };
        meeting.add(arrival);
        // A wave reaches each meeting only once, so this finds the last arrival so far.
        if meeting.last.member == arrival.member {
            leg.extend(rest_of_leg);
            self.activities_held += leg.activity_count();
            self.activities_held -= meeting.leg.activity_count();
            meeting.leg = leg;
        }
    }

    fn leave(&mut self, member: usize) {
        let leg = std::mem::take(&mut self.members[member].leg);
        self.members[member].has_ended = true;
        if self.last_to_end.as_ref().is_none_or(|(other, other_leg)| (leg.end(), member) > (other_leg.end(), *other)) {
            self.last_to_end = Some((member, leg));
        }
    }

    fn report(&mut self, listing: &Listing, observer: &mut impl Observer) {
        // A wave that has ended holds up no barrier.
        let running = self.members.iter().filter(|member| !member.has_ended);
        let meetings_complete = running.map(|member| member.meetings_reached).min().unwrap_or(u64::MAX);
        loop {
            let is_complete = self.meetings_reported < meetings_complete;
            if !is_complete && self.meetings.len() <= MOST_MEETINGS && self.activities_held <= MOST_ACTIVITIES {
                return;
            }
            let Some(meeting) = self.meetings.pop_front() else { return };
            self.meetings_reported += 1;
            self.activities_held -= meeting.leg.activity_count();
            if is_complete && meeting.waves > 1 {
                self.report_barrier(&meeting, listing, observer);
            }
            self.report_leg(meeting.last.member, meeting.leg, observer);
        }
    }

    fn report_barrier(&self, meeting: &Meeting, listing: &Listing, observer: &mut impl Observer) {
        let last = &self.members[meeting.last.member];
        if let Some(site) = listing.site_at(meeting.last.site)
            && let Some(site_of_first_wave) = listing.site_at(meeting.of_first_wave.site)
        {
            observer.barrier(&Barrier {
                site,
                site_of_first_wave,
                first_arrival: meeting.first_arrival,
                last_arrival: meeting.last.time,
                last: &last.occupant,
                last_wave: last.number,
            });
        }
    }

    /// A leg counts from the moment at which the one before it ended, so the path has no cycle twice.
    fn report_leg(&mut self, member: usize, leg: Leg, observer: &mut impl Observer) {
        let from = self.path_until;
        self.path_until = from.max(leg.end());
        observer.critical_leg(&CriticalLeg {
            wave: &self.members[member].occupant,
            activities: &leg.activities_from(from),
        });
    }
}

impl Meeting {
    /// The meeting counts no wave yet, so `arrival` must still be added.
    fn opened_by(arrival: Arrival) -> Self {
        Self { first_arrival: arrival.time, of_first_wave: arrival, last: arrival, leg: Leg::default(), waves: 0 }
    }

    fn add(&mut self, arrival: Arrival) {
        self.waves += 1;
        self.first_arrival = self.first_arrival.min(arrival.time);
        if arrival.member < self.of_first_wave.member {
            self.of_first_wave = arrival;
        }
        // Of waves that arrive in the same cycle, the one that started later counts as last.
        if (arrival.time, arrival.member) > (self.last.time, self.last.member) {
            self.last = arrival;
        }
    }
}
