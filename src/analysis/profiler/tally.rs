//! One kernel or one dispatch, while its stream is being read.

use super::lives::Lives;
use super::loops::LoopUse;
use super::presence::Presence;
use super::sites::SiteTallies;
use crate::analysis::cause::WaveCause;
use crate::analysis::figures::{KernelFigures, Merge, PipeFigures, SimdPlace, Work};
use crate::analysis::group::Group;
use crate::analysis::observations::Executed;
use crate::code::Listing;
use crate::model::{Class, Cycles, Occupant, Place};

pub(super) struct Tally {
    pub first_wave: Occupant,
    pub group: Group,
    pub sites: SiteTallies,
    pub loop_use: LoopUse,
    presence: Presence,
    /// A single dispatch has none, since there can be very many of those.
    lives: Option<Lives>,
    /// Each traced CU and SIMD with its figures. A stream has four at most, so they are searched.
    pipes: Vec<((u8, u8), PipeFigures)>,
}

impl Tally {
    pub fn new(occupant: &Occupant, is_of_kernel: bool) -> Self {
        let figures = KernelFigures { entry: occupant.entry, kernel: occupant.kernel.clone(), ..Default::default() };
        Self {
            first_wave: occupant.clone(),
            group: Group { figures, ..Group::default() },
            sites: SiteTallies::new(is_of_kernel),
            loop_use: LoopUse::default(),
            presence: Presence::default(),
            lives: is_of_kernel.then(Lives::default),
            pipes: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn pipes_of(&mut self, place: Place) -> &mut PipeFigures {
        let key = (place.cu, place.simd);
        let position = self.pipes.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            self.pipes.push((key, PipeFigures::default()));
            self.pipes.len() - 1
        });
        &mut self.pipes[position].1
    }

    /// Adds a wave's next records, also to its `work`. `busy_until` is the latest end of its records so far.
    ///
    /// Without `adds_costs`, an instruction gets only its hits. That makes a conversion about 1 % quicker.
    pub fn add_records<'a>(
        &mut self,
        run: impl ExactSizeIterator<Item = Executed<'a>>,
        work: &mut Work,
        busy_until: &mut Cycles,
        adds_costs: bool,
    ) {
        let (records, mut without_address) = (run.len() as u64, 0);
        let mut latest_end = *busy_until;
        for executed in run {
            let record = executed.record;
            let idle = record.start - latest_end;
            latest_end = latest_end.max(record.end());
            work.add(&executed);
            match executed.site {
                Some(site) if adds_costs => self.sites.add_execution(site, record, idle),
                Some(site) => self.sites.add_hit(site),
                None => without_address += 1,
            }
        }
        *busy_until = latest_end;
        self.group.figures.records += records;
        self.group.figures.records_with_address += records - without_address;
    }

    /// Adds what only a wait or a barrier has.
    #[inline]
    pub fn add_holdup(&mut self, executed: &Executed) {
        let Some((cause, site)) = executed.blocked_by.zip(executed.site) else { return };
        self.sites.add_wait(site.index(), executed);
        // The time of the other waits is known from their stretches.
        if executed.cause == WaveCause::Issue(Class::Wait) {
            self.group.figures.waits[cause] += executed.record.duration;
        }
    }

    pub fn wave_starts(&mut self, occupant: &Occupant, time: Cycles) {
        self.group.dispatches.extend(occupant.dispatch);
        self.group.figures.waves += 1;
        self.presence.wave_starts(occupant, time, &mut self.group.figures.occupancy);
        if let Some(lives) = &mut self.lives {
            lives.wave_starts(occupant, time);
        }
    }

    pub fn wave_ends(&mut self, occupant: &Occupant, time: Cycles) {
        self.group.dispatches.extend(occupant.dispatch);
        self.presence.wave_ends(occupant, time, &mut self.group.figures.occupancy);
        if let Some(life) = self.lives.as_mut().and_then(|lives| lives.wave_ends(occupant, time)) {
            self.group.figures.workgroup_cycles.add(life.0);
        }
    }

    /// Adds what a shard of the stream has counted of the same kernel.
    pub fn absorb_shard(&mut self, mut shard: Self, se: u32, listing: &Listing) {
        self.loop_use.absorb_shard(std::mem::take(&mut shard.loop_use));
        // A shard is told of no wave's start, so none lacks its end.
        shard.finish(se, Cycles(0), listing);
        self.group.absorb(shard.group);
    }

    /// Moves all into the group. Waves whose end is missing are taken to last until `end`.
    pub fn finish(&mut self, se: u32, end: Cycles, listing: &Listing) {
        let figures = &mut self.group.figures;
        self.group.cus = std::mem::take(&mut self.presence).finish(se, end, &mut figures.occupancy);
        std::mem::take(&mut self.loop_use).add_to(figures);
        figures.simds.extend(self.pipes.drain(..).map(|((cu, simd), pipes)| (SimdPlace { se, cu, simd }, pipes)));
        self.sites.move_to(figures, listing);
    }
}
