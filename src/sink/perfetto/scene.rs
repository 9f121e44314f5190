//! What all rows of one stream share.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::allowance::Division;
use super::canvas::{Canvas, Channel, Row, Track};
use super::frame::Frame;
use super::left_out::Drawn;
use super::options::Clock;
use super::rank;
use super::vocabulary::{Arg, Colour, SliceCategory};
use crate::{CaptureInfo, Cycles, Occupant, StreamInfo};

pub(super) struct Scene {
    pub canvas: Canvas,
    pub frame: Frame,
    pub capture: Arc<CaptureInfo>,
    pub stream: StreamInfo,
    pub drawn: Drawn,
    /// How many more events may accompany the instructions.
    spare_companions: u64,
    /// The earliest time at which one did not fit.
    first_refusal: Option<Cycles>,
    /// The channel for events that come in the order of the stream.
    general: Channel,
    /// The group of each traced CU.
    traced_groups: FxHashMap<u8, Track>,
}

impl Scene {
    pub fn new(mut canvas: Canvas, frame: Frame, capture: &Arc<CaptureInfo>, stream: &StreamInfo) -> Self {
        Self {
            general: canvas.new_channel(),
            drawn: Drawn::default(),
            spare_companions: stream.most_companions,
            first_refusal: None,
            canvas,
            frame,
            capture: capture.clone(),
            stream: stream.clone(),
            traced_groups: FxHashMap::default(),
        }
    }

    /// A scene for a shard of the stream. Its rows go into this one's group.
    pub fn split_off(&mut self, allowances: Division) -> Self {
        self.spare_companions = allowances.of_stream;
        self.traced_group(self.stream.traced_cu);
        let scene = Self::new(self.canvas.split_off(), self.frame, &self.capture, &self.stream);
        Self { spare_companions: allowances.of_shard, traced_groups: self.traced_groups.clone(), ..scene }
    }

    pub fn merge_back(&mut self, shard: Self) {
        self.drawn.add(shard.drawn);
        self.first_refusal = self.first_refusal.into_iter().chain(shard.first_refusal).min();
        self.canvas.merge_back(shard.canvas);
    }

    /// The trace's time for one of the stream's. Times outside the shown span go to its edges.
    #[inline(always)]
    pub fn at(&self, time: Cycles) -> u64 {
        let time = time.min(self.stream.span.end).max(self.stream.span.start);
        match self.frame.clock {
            Clock::Cycles => self.frame.origin + self.stream.clock.cycles(time).0,
            Clock::Real => self.frame.origin + self.stream.clock.nanos(time).0,
        }
    }

    pub fn shows(&self, time: Cycles) -> bool {
        (self.stream.span.start..=self.stream.span.end).contains(&time)
    }

    /// Whether `time` lies in the window of the instruction budget.
    #[inline(always)]
    pub fn shows_detail(&self, time: Cycles) -> bool {
        self.stream.detail.contains(&time)
    }

    /// Whether any of `span` does, its end included.
    #[inline(always)]
    pub fn touches_detail(&self, span: &Range<Cycles>) -> bool {
        span.start < self.stream.detail.end && span.end >= self.stream.detail.start
    }

    /// Whether a wave that begins at `time` fits the budget.
    pub fn shows_wave(&self, time: Cycles) -> bool {
        self.stream.wave_window.contains(&time.max(self.stream.span.start))
    }

    /// The part of the shown span in which shader data, markers, registers and counters fit the budget.
    pub fn event_span(&self) -> Range<Cycles> {
        let (span, window) = (&self.stream.span, &self.stream.event_window);
        span.start.max(window.start)..(span.end + Cycles(1)).min(window.end)
    }

    /// Takes one event that accompanies the instructions at `time` from the budget. Says whether it may be drawn.
    #[inline]
    pub fn admit_companion(&mut self, time: Cycles) -> bool {
        if !self.shows_detail(time) {
            return false;
        }
        let Some(rest) = self.spare_companions.checked_sub(1) else {
            self.first_refusal.get_or_insert(time);
            self.drawn.companions_left_out += 1;
            return false;
        };
        self.spare_companions = rest;
        true
    }

    /// As [`Self::admit_companion`], for a slice. Gives the part of it that may be drawn, in the trace's time.
    pub fn admit_slice(&mut self, span: &Range<Cycles>) -> Option<Range<u64>> {
        let start = span.start.max(self.stream.detail.start);
        let end = span.end.min(self.stream.detail.end);
        (start < end && self.admit_companion(start)).then(|| self.at(start)..self.at(end))
    }

    /// Without a mark, the pipes would look idle from where they no longer fit.
    pub fn mark_refusals(&mut self) {
        let Some(time) = self.first_refusal else { return };
        let row = self.traced_row(self.stream.traced_cu, "Left out", rank::in_traced_cu::LEFT_OUT);
        let track = self.general_track(row);
        let span = self.at(time)..self.at(self.stream.detail.end);
        self.canvas.slice(track, span, |slice| {
            let name = "pipes, loops and states left out from about here";
            slice.named(SliceCategory::Damage, name).colour(Colour::Olive).number(Arg::Offset, 0u64);
        });
    }

    /// A track for events that come in the order of the stream.
    pub fn general_track(&mut self, row: Row) -> Track {
        self.canvas.new_track(self.general, row)
    }

    /// A row in the group of a traced CU.
    pub fn traced_row(&mut self, cu: u8, name: impl Into<String>, rank: i32) -> Row {
        Row::new(name, self.traced_group(cu).id, rank)
    }

    /// The group of a traced CU. Its own row counts the traced waves.
    pub fn traced_group(&mut self, cu: u8) -> Track {
        *self.traced_groups.entry(cu).or_insert_with(|| {
            let contents = if self.stream.has_instructions { "instructions" } else { "(tracing off)" };
            let name = format!("SE {} CU {cu} {contents}", self.stream.se);
            let row = Row::new(name, self.frame.root, rank::in_capture::traced_cu(&self.stream));
            self.canvas.new_track(self.general, row.group().counter("traced waves", None))
        })
    }

    /// Begins a wave's slice. `number` is its number within its workgroup.
    pub fn begin_wave(
        &mut self,
        track: Track,
        time: u64,
        category: SliceCategory,
        occupant: &Occupant,
        number: Option<u8>,
    ) {
        let mut event = self.canvas.begin(track, time);
        let kernel = occupant.name();
        match number {
            Some(number) => event.named(category, &format!("{kernel} · wave {number}")).number(Arg::Wave, number),
            None => event.named(category, &kernel),
        };
        event.place(self.stream.se, occupant.place);
        if let Some(dispatch) = occupant.dispatch.and_then(|index| self.capture.dispatches.get(index as usize)) {
            event.number(Arg::Dispatch, dispatch.number);
        }
        if let Some(workgroup) = occupant.workgroup {
            event.number(Arg::Workgroup, workgroup);
        }
    }
}
