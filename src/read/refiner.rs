//! Takes what the decoder gives through the filters, the matcher and the window.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::admission::Admission;
use super::batch::{Batch, OwnedItem};
use super::misfits::{Misfit, Misfits};
use super::outbox::Outbox;
use super::plan::Plan;
use super::wave_numbers::{Sighting, WaveNumbers};
use super::window::Window;
use super::workgroups::Workgroups;
use crate::code::{Listing, Matcher, Matching, StreamCode};
use crate::decode::{self, Records};
use crate::model::{Cycles, Damage, Event, EventKind, Place, Wave, WaveId};

/// A traced wave that has begun and is kept.
struct OpenWave {
    wave: Arc<Wave>,
    /// There is none if the capture has no code.
    matcher: Option<Matcher>,
    /// Whether its begin has gone out. With a window, that waits until the wave is seen to reach it.
    is_announced: bool,
    has_records: bool,
    /// None of its records that are still to come starts before this.
    frontier: Cycles,
}

impl OpenWave {
    fn announce(&mut self, outbox: &mut Outbox) {
        if !self.is_announced {
            self.is_announced = true;
            outbox.items.push(OwnedItem::BeginWave(self.wave.clone()));
        }
    }
}

pub(super) struct Refiner {
    pub outbox: Outbox,
    admission: Admission,
    code: StreamCode,
    /// There is none if the capture has no code.
    matching: Option<Matching>,
    window: Option<Window>,
    waves: FxHashMap<WaveId, OpenWave>,
    workgroups: Workgroups,
    numbers: WaveNumbers,
    /// The damage that belongs to the whole capture is reported with its first stream.
    bad_files: Vec<Damage>,
    misfits: Misfits,
    /// The stream's byte at which the latest event was found.
    latest_offset: u64,
}

impl Refiner {
    pub fn new(plan: &Plan, stream: usize) -> Self {
        let info = &plan.info.streams[stream];
        let has_code = !plan.code.program.is_empty();
        Self {
            outbox: Outbox::new(info, plan.info.cures),
            admission: Admission::new(plan, stream),
            code: StreamCode::new(plan.code.clone()),
            matching: has_code.then(|| plan.streams[stream].matching.clone()),
            window: plan.options.filter.cycles.as_ref().map(|cycles| Window::new(cycles, info)),
            waves: FxHashMap::default(),
            workgroups: Workgroups::default(),
            numbers: WaveNumbers::default(),
            bad_files: if stream == 0 { plan.bad_files.clone() } else { Vec::new() },
            misfits: Misfits::default(),
            latest_offset: 0,
        }
    }

    /// Moves all of `decoded` that is kept to the outbox.
    pub fn refine(&mut self, decoded: &mut decode::StepOutput) {
        for item in decoded.items.drain(..) {
            match item {
                decode::Item::Event(event) => self.event(event),
                decode::Item::Traced(_) => {}
                decode::Item::Begin(wave) => self.begin_wave(*wave),
                decode::Item::Records(id, part) => self.continue_wave(id, *part),
                decode::Item::End(wave, part) => self.end_wave(&wave, *part),
            }
        }
    }

    /// Adds what only the stream's end shows.
    pub fn finish(&mut self) {
        for damage in std::mem::take(&mut self.bad_files) {
            self.damage(Cycles(0), damage);
        }
        for event in std::mem::take(&mut self.misfits).into_events() {
            self.event(event);
        }
    }

    pub fn batch(&self) -> Batch<'_> {
        Batch { items: &self.outbox.items, listing: self.listing() }
    }

    pub fn listing(&self) -> &Arc<Listing> {
        self.code.listing()
    }

    #[inline(always)]
    fn event(&mut self, mut event: Event) {
        self.latest_offset = event.offset;
        match &mut event.kind {
            EventKind::WaveStart(occupant) => occupant.number = self.numbers.arrive(occupant.place, Sighting::Start),
            EventKind::WaveEnd(occupant) => occupant.number = self.numbers.leave(occupant.place),
            _ => {}
        }
        if !self.admission.admit_event(&mut event) {
            return;
        }
        match &mut self.window {
            Some(window) => window.event(event, |event| self.outbox.push_event(event)),
            None => self.outbox.push_event(event),
        }
    }

    fn damage(&mut self, time: Cycles, damage: Damage) {
        self.event(Event { time, offset: self.latest_offset, kind: EventKind::Damage(damage) });
    }

    fn begin_wave(&mut self, mut wave: Wave) {
        wave.occupant.number = self.numbers.arrive(wave.occupant.place, Sighting::Records);
        wave.number_in_workgroup = self.workgroups.join(&wave.occupant);
        if !self.admission.admit_wave(&mut wave.occupant) {
            return;
        }
        let matcher = self.matching.as_ref().map(|matching| Matcher::new(matching, wave.begin));
        let mut begins_before_window = false;
        if let Some(window) = &self.window {
            if wave.begin >= window.span.end {
                return;
            }
            begins_before_window = wave.begin < window.span.start;
            wave.begin = wave.begin.max(window.span.start);
        }
        let mut open =
            OpenWave { frontier: wave.begin, wave: Arc::new(wave), matcher, is_announced: false, has_records: false };
        if !begins_before_window {
            open.announce(&mut self.outbox);
        }
        self.waves.insert(open.wave.id, open);
    }

    /// The analyses count a workgroup's barriers, so they must know all its waves before the records of any.
    fn announce_with_workgroup(&mut self, open: &mut OpenWave) {
        if open.is_announced {
            return;
        }
        let workgroup_of = |open: &OpenWave| Some((open.wave.occupant.place.cu, open.wave.occupant.workgroup?));
        let workgroup = workgroup_of(open);
        let is_sibling = |other: &OpenWave| workgroup.is_some() && workgroup_of(other) == workgroup;
        let mut members: Vec<_> = self.waves.values_mut().filter(|other| is_sibling(other)).chain([open]).collect();
        members.sort_by_key(|member| member.wave.id);
        for member in members {
            member.announce(&mut self.outbox);
        }
    }

    fn continue_wave(&mut self, id: WaveId, part: Records) {
        let Some(mut open) = self.waves.remove(&id) else { return self.outbox.discard(part) };
        self.pass_on(&mut open, part, None);
        let place = open.wave.occupant.place;
        let frontier = open.frontier;
        self.waves.insert(id, open);
        self.watermark(place, frontier);
    }

    /// `end` is the wave's end if this part is its last.
    fn pass_on(&mut self, open: &mut OpenWave, mut part: Records, end: Option<Cycles>) {
        if let Some(matcher) = &mut open.matcher {
            part = matcher.push(&mut self.code, part, end);
        }
        if let Some(last) = part.instructions.last() {
            open.frontier = open.frontier.max(last.start);
        }
        if let Some(window) = &self.window {
            window.keep_lead_in(&part, &mut open.wave, self.code.listing());
            window.cut(&mut part);
            let ends_in_or_after_window = end.is_some_and(|end| end > window.span.start);
            if ends_in_or_after_window || !part.instructions.is_empty() || !part.states.is_empty() {
                self.announce_with_workgroup(open);
            }
        }
        open.has_records |= !part.instructions.is_empty();
        self.outbox.push_records(&open.wave, part, open.matcher.is_some());
    }

    fn end_wave(&mut self, ended: &Wave, part: Records) {
        self.workgroups.leave(&ended.occupant);
        let Some(mut open) = self.waves.remove(&ended.id) else { return self.outbox.discard(part) };
        self.pass_on(&mut open, part, Some(ended.span().end));
        let end = self.window.as_ref().map_or(ended.end, |window| ended.end.min(window.span.end));
        let wave = Wave {
            end,
            complete: ended.complete,
            contexts: ended.contexts,
            outlives_window: end < ended.end,
            ..Wave::clone(&open.wave)
        };
        if let Some(matcher) = &open.matcher {
            self.judge(matcher, &wave);
        }
        let place = wave.occupant.place;
        let time = wave.span().end;
        if open.is_announced {
            self.outbox.summary.waves_with_instructions += u64::from(open.has_records);
            self.outbox.items.push(OwnedItem::EndWave(Box::new(wave)));
        }
        self.watermark(place, time);
    }

    fn judge(&mut self, matcher: &Matcher, wave: &Wave) {
        let entry = wave.occupant.entry;
        if let Some(damage) = matcher.damage(&self.code, wave) {
            self.misfits.add(Misfit { entry, time: wave.span().end, offset: self.latest_offset, damage });
        } else if matcher.is_whole(&self.code) {
            self.misfits.add_fit(entry);
        }
    }

    /// Says how far the SIMD of `place` is settled. No new wave will begin before `time`.
    fn watermark(&mut self, Place { cu, simd, .. }: Place, mut time: Cycles) {
        for open in self.waves.values() {
            let place = open.wave.occupant.place;
            if place.cu == cu && place.simd == simd {
                time = time.min(open.frontier);
            }
        }
        self.outbox.items.push(OwnedItem::Watermark { cu, simd, time });
    }
}
