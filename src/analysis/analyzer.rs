//! Runs all analyses over one stream, or over one shard of it.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, Sender};

use rustc_hash::FxHashMap;

use super::handover::{Handover, Visit};
use super::notes::Notes;
use super::observations::LoopVisit;
use super::observer::Observer;
use super::open_wave::OpenWave;
use super::pipes::SimdPipes;
use super::residents::Residents;
use super::workgroups::WorkgroupTracker;
use crate::Result;
use crate::code::Listing;
use crate::model::{Cycles, Event, Instruction, Place, StateSpan, Wave, WaveId, WaveShard};

/// Runs the analyses over one stream and tells an [`Observer`].
///
/// It is a [`StreamSink`](crate::StreamSink), so a sink can name it as its [`Stream`](crate::TraceSink::Stream). It
/// splits into shards if its observer does.
pub struct Analyzer<O: Observer> {
    observer: O,
    waves: FxHashMap<WaveId, OpenWave<O>>,
    /// These are of the latest part of a wave, and are kept for their memory.
    notes: Notes,
    /// The key is the CU and the SIMD.
    simds: BTreeMap<(u8, u8), SimdPipes>,
    workgroups: WorkgroupTracker,
    residents: Residents,
    /// The shards that have been split off. Each sends one handover for each part of a wave, and one for its end.
    shards: Vec<Link<Receiver<Handover>>>,
    /// If this is a shard's analyzer, that of its whole stream.
    whole: Option<Link<Sender<Handover>>>,
}

/// One end of the channel from a shard to its whole stream.
struct Link<End> {
    shard: WaveShard,
    end: End,
}

impl<O: Observer> Analyzer<O> {
    /// Starts on a stream.
    pub fn new(observer: O) -> Self {
        Self {
            observer,
            waves: FxHashMap::default(),
            notes: Notes::default(),
            simds: BTreeMap::new(),
            workgroups: WorkgroupTracker::default(),
            residents: Residents::default(),
            shards: Vec::new(),
            whole: None,
        }
    }

    /// The observer, once the stream is done.
    pub fn into_observer(self) -> O {
        self.observer
    }

    /// The observer, for a sink that tells it more than the analyses do.
    pub fn observer_mut(&mut self) -> &mut O {
        &mut self.observer
    }

    /// The channel from the shard that analyses this wave, if that has been split off.
    fn shard_of(&self, wave: &Wave) -> Option<&Receiver<Handover>> {
        self.shards.iter().find(|link| link.shard.holds(wave.occupant.place)).map(|link| &link.end)
    }

    /// Passes on what a part of a wave has left: here if that is `own`, and else in the wave's shard.
    fn end_part(&mut self, wave: &Wave, own: Option<Handover>, listing: &Listing) -> Result<()> {
        if let Some(handover) = own.or_else(|| self.shard_of(wave)?.try_recv().ok()) {
            self.pass_on(wave, handover, listing);
        }
        self.observer.flush()
    }

    /// A shard keeps the pipes of its own SIMDs, and sends all else on to the whole stream.
    fn pass_on(&mut self, wave: &Wave, mut handover: Handover, listing: &Listing) {
        let Place { cu, simd, .. } = wave.occupant.place;
        if self.has_pipes_of(simd) {
            let pipes = self.simds.entry((cu, simd)).or_default();
            pipes.take(wave, std::mem::take(&mut handover.pipes), handover.stretches.clone(), handover.is_last);
        }
        if let Some(link) = &self.whole {
            // If the other end is gone, the run has failed already.
            let _ = link.end.send(handover);
            return;
        }
        for Visit { head, span } in handover.visits.drain(..) {
            if let Some(of) = listing.site_at(head).and_then(|head| head.innermost_loop()) {
                self.observer.loop_visit(&LoopVisit { wave: &wave.occupant, of, span });
            }
        }
        self.workgroups.take(wave, handover, listing, &mut self.observer);
    }

    /// On gfx9, a shard has the pipes of its SIMD. The whole stream has all that no shard has.
    fn has_pipes_of(&self, simd: u8) -> bool {
        match &self.whole {
            Some(link) => link.shard.holds_simd(simd),
            None => !self.shards.iter().any(|link| link.shard.holds_simd(simd)),
        }
    }

    fn finish_pipes(&mut self, listing: &Listing) {
        for pipes in std::mem::take(&mut self.simds).into_values() {
            pipes.finish(listing, &mut self.observer);
        }
    }
}

/// The methods of `StreamSink`, which belongs to a later layer and forwards to these.
impl<O: Observer> Analyzer<O> {
    pub(crate) fn on_split_off(&mut self, shard: WaveShard) -> Option<Self> {
        let observer = self.observer.split_off(shard)?;
        let (sender, receiver) = mpsc::channel();
        self.shards.push(Link { shard, end: receiver });
        Some(Self { whole: Some(Link { shard, end: sender }), ..Self::new(observer) })
    }

    pub(crate) fn on_merge_back(&mut self, mut shard: Self, listing: &Listing) {
        shard.finish_pipes(listing);
        self.observer.merge_back(shard.observer, listing);
    }

    pub(crate) fn on_begin_wave(&mut self, wave: &Wave) {
        if self.shard_of(wave).is_none() {
            self.waves.insert(wave.id, OpenWave::begin(wave, &mut self.observer));
        }
        if self.whole.is_none() {
            self.workgroups.join(wave);
        }
    }

    pub(crate) fn on_instructions(&mut self, wave: &Wave, records: &[Instruction], listing: &Listing) -> Result<()> {
        let open = self.waves.get_mut(&wave.id);
        let own = open.map(|open| open.take_records(wave, records, listing, &mut self.notes, &mut self.observer));
        self.end_part(wave, own, listing)
    }

    pub(crate) fn on_states(&mut self, wave: &Wave, states: &[StateSpan]) -> Result<()> {
        if let Some(open) = self.waves.get_mut(&wave.id) {
            open.take_states(states, &mut self.observer);
        }
        self.observer.flush()
    }

    pub(crate) fn on_end_wave(&mut self, wave: &Wave, listing: &Listing) -> Result<()> {
        let own = self.waves.remove(&wave.id).map(|open| open.end(wave, listing, &mut self.observer));
        self.end_part(wave, own, listing)
    }

    pub(crate) fn on_watermark(&mut self, cu: u8, simd: u8, time: Cycles, listing: &Listing) {
        if let Some(pipes) = self.simds.get_mut(&(cu, simd)) {
            pipes.advance(time, listing, &mut self.observer);
        }
    }

    pub(crate) fn on_event(&mut self, event: &Event) -> Result<()> {
        self.residents.event(event, &mut self.observer);
        self.observer.event(event);
        self.observer.flush()
    }

    pub(crate) fn on_finish(&mut self, listing: &Listing) -> Result<()> {
        self.finish_pipes(listing);
        self.residents.finish(&mut self.observer);
        self.observer.finish(listing)
    }
}
