//! The instruction lanes: wave, then loop iteration, then instruction.
//!
//! Slices on a track must nest. Records may overlap, so each one's end is written only when the next start is known.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::canvas::{Channel, Track};
use super::event::EventWriter;
use super::flows::FlowIds;
use super::instruction_fields::InstructionFields;
use super::rank::in_traced_cu as rank;
use super::scene::Scene;
use super::states::StateRow;
use super::vocabulary::{Arg, Colour, SliceCategory};
use crate::analysis::{Executed, Executions, IdleCause, Iteration};
use crate::{Cycles, Listing, Place, StateSpan, Wave};

pub(super) struct Lanes {
    channel: Channel,
    /// Where the states go, if they are drawn.
    state_channel: Option<Channel>,
    /// The tracks that have no open wave. If a wave's end was lost, its place needs a second one.
    free: FxHashMap<Place, Vec<SlotTracks>>,
    fields: InstructionFields,
    /// The position of each loop's name in `loop_names`, by the index of its head.
    loops: FxHashMap<usize, usize>,
    loop_names: Vec<String>,
}

/// The tracks on which the waves of one slot follow each other.
struct SlotTracks {
    lane: Track,
    /// The time of the latest event on `lane`.
    drawn_until: Cycles,
    states: Option<StateRow>,
    flows: FlowIds,
}

/// An open wave on its lane.
pub struct Lane {
    place: Place,
    tracks: SlotTracks,
    /// A wave that begins outside the budget's window is drawn only if some of its instructions are.
    undrawn: Option<Box<Wave>>,
    /// The iterations that the wave is in, outermost first.
    iterations: Vec<OpenIteration>,
    instruction: Option<OpenInstruction>,
}

struct OpenIteration {
    /// The position of its loop's name in [`Lanes::loop_names`].
    name: usize,
    head_address: u64,
    number: u64,
    slice: IterationSlice,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum IterationSlice {
    /// An iteration is drawn along with its first instruction that fits the budget.
    Undecided,
    Begun,
    LeftOut,
}

/// The instruction whose slice has begun but not ended.
struct OpenInstruction {
    end: Cycles,
    duration: Cycles,
    stall: Cycles,
}

impl Lanes {
    pub fn new(scene: &mut Scene, draws_states: bool) -> Self {
        Self {
            channel: scene.canvas.new_channel(),
            state_channel: if draws_states { Some(scene.canvas.new_channel()) } else { None },
            free: FxHashMap::default(),
            fields: InstructionFields::new(),
            loops: FxHashMap::default(),
            loop_names: Vec::new(),
        }
    }

    pub fn draws_states(&self) -> bool {
        self.state_channel.is_some()
    }

    /// The lanes of a shard, which draws on `scene`.
    pub fn split_off(&self, scene: &mut Scene) -> Self {
        Self { fields: InstructionFields::of_shard(), ..Self::new(scene, self.draws_states()) }
    }

    pub fn merge_back(&mut self, scene: &mut Scene, shard: &Self, listing: &Listing) {
        self.fields.absorb(scene, &shard.fields, listing);
    }

    pub fn begin_wave(&mut self, scene: &mut Scene, wave: &Wave) -> Lane {
        let place = wave.occupant.place;
        let stream = scene.frame.streams_before + scene.stream.index as u64;
        let mut tracks = match self.free.get_mut(&place).and_then(Vec::pop) {
            Some(tracks) => tracks,
            None => self.new_tracks(scene, place, FlowIds::new(stream, wave.id)),
        };
        tracks.flows.begin_wave(stream, wave.id);
        let undrawn = Some(Box::new(wave.clone()));
        let mut lane = Lane { place, tracks, undrawn, iterations: Vec::new(), instruction: None };
        if scene.shows_wave(wave.begin) {
            lane.draw_wave(scene);
        }
        lane
    }

    pub fn begin_iteration(&mut self, lane: &mut Lane, iteration: &Iteration) {
        let head = iteration.of.head();
        let name = *self.loops.entry(head.index()).or_insert_with(|| {
            self.loop_names.push(iteration.of.name());
            self.loop_names.len() - 1
        });
        let head_address = head.elf_address();
        lane.iterations.push(OpenIteration {
            name,
            head_address,
            number: iteration.number,
            slice: IterationSlice::Undecided,
        });
    }

    pub fn instructions(&mut self, scene: &mut Scene, lane: &mut Lane, executions: Executions) {
        let records = executions.records();
        if records.iter().any(|record| scene.shows_detail(record.start)) {
            for executed in executions.iter() {
                self.instruction(scene, lane, &executed);
            }
        } else if let Some(first) = records.first() {
            lane.end_instruction(scene, first.start);
        }
    }

    #[inline(always)]
    pub fn instruction(&mut self, scene: &mut Scene, lane: &mut Lane, executed: &Executed) {
        let record = executed.record;
        lane.end_instruction(scene, record.start);
        let detail = scene.stream.detail.clone();
        if !detail.contains(&record.start) {
            return;
        }
        if lane.undrawn.is_some() {
            scene.admit_companion(record.start);
            lane.draw_wave(scene);
        }
        let time = lane.tracks.advance(scene, record.start);
        if lane.iterations.last().is_some_and(|innermost| innermost.slice == IterationSlice::Undecided) {
            self.draw_iterations(scene, lane, record.start);
        }
        let fields = self.fields.of(scene, executed);
        let mut event = scene.canvas.begin(lane.tracks.lane, time);
        event.encoded(fields);
        if executed.is_awaitable
            && let Some(site) = executed.site
        {
            event.begin_flow(lane.tracks.flows.begin(executed.number, site.index()));
        }
        for awaited in executed.waited_for {
            if detail.contains(&awaited.start) {
                event.end_flow(lane.tracks.flows.end(awaited.number, awaited.site));
            }
        }
        lane.instruction = Some(OpenInstruction { end: record.end(), duration: record.duration, stall: record.stall });
        scene.drawn.instructions += 1;
    }

    pub fn end_wave(&mut self, scene: &mut Scene, mut lane: Lane, wave: &Wave) {
        let end = wave.span().end;
        if let Some(states) = &mut lane.tracks.states {
            states.draw_held(scene, end);
        }
        lane.end_instruction(scene, end);
        if lane.undrawn.is_none() {
            lane.end_slice(scene, end).flag(Arg::Incomplete, !wave.complete);
        }
        self.free.entry(lane.place).or_default().push(lane.tracks);
    }

    fn new_tracks(&self, scene: &mut Scene, place: Place, flows: FlowIds) -> SlotTracks {
        let name = format!("SIMD {} slot {}", place.simd, place.slot);
        let row = scene.traced_row(place.cu, &name, rank::lane(place));
        let lane = scene.canvas.new_track(self.channel, row);
        let states = self.state_channel.map(|channel| {
            let row = scene.traced_row(place.cu, format!("{name} states"), rank::states(place));
            StateRow::new(scene.canvas.new_track(channel, row))
        });
        SlotTracks { lane, drawn_until: Cycles(0), states, flows }
    }

    #[inline(never)]
    fn draw_iterations(&self, scene: &mut Scene, lane: &mut Lane, start: Cycles) {
        let time = lane.tracks.advance(scene, start);
        for iteration in lane.iterations.iter_mut().filter(|iteration| iteration.slice == IterationSlice::Undecided) {
            if !scene.admit_companion(start) {
                iteration.slice = IterationSlice::LeftOut;
                continue;
            }
            iteration.slice = IterationSlice::Begun;
            scene
                .canvas
                .begin(lane.tracks.lane, time)
                .named(SliceCategory::Iteration, &self.loop_names[iteration.name])
                .number(Arg::Iteration, iteration.number)
                .hex(Arg::Pc, iteration.head_address);
        }
    }
}

impl SlotTracks {
    /// Moves the lane on to `time`, unless it has been drawn further already. Returns the trace's time there.
    #[inline(always)]
    fn advance(&mut self, scene: &Scene, time: Cycles) -> u64 {
        self.drawn_until = self.drawn_until.max(time);
        scene.at(self.drawn_until)
    }
}

impl Lane {
    pub(super) fn cu(&self) -> u8 {
        self.place.cu
    }

    /// Begins the wave's slice, unless that has been done.
    #[inline(never)]
    fn draw_wave(&mut self, scene: &mut Scene) {
        let Some(wave) = self.undrawn.take() else { return };
        let time = self.tracks.advance(scene, wave.begin);
        scene.begin_wave(self.tracks.lane, time, SliceCategory::TracedWave, &wave.occupant, wave.number_in_workgroup);
    }

    pub(super) fn states(&mut self, scene: &mut Scene, states: &[StateSpan]) {
        if let Some(row) = &mut self.tracks.states {
            row.add(scene, states);
        }
    }

    pub(super) fn start_up(&mut self, scene: &mut Scene, span: &Range<Cycles>) {
        if scene.admit_companion(span.start) {
            self.draw_wave(scene);
            let span = self.tracks.advance(scene, span.start)..self.tracks.advance(scene, span.end);
            scene.canvas.slice(self.tracks.lane, span, |slice| {
                slice
                    .named(SliceCategory::StartUp, IdleCause::StartUp.name())
                    .colour(Colour::of_cause(IdleCause::StartUp));
            });
        }
    }

    pub(super) fn end_iteration(&mut self, scene: &mut Scene, end: Cycles) {
        if self.iterations.pop().is_some_and(|iteration| iteration.slice == IterationSlice::Begun) {
            self.end_instruction(scene, end);
            self.end_slice(scene, end);
        }
    }

    /// Ends the open instruction. If it would outlast `limit`, it is cut there and keeps its length as an argument.
    #[inline(always)]
    fn end_instruction(&mut self, scene: &mut Scene, limit: Cycles) {
        let Some(instruction) = self.instruction.take() else { return };
        let limit = limit.min(scene.stream.span.end);
        let mut event = self.end_slice(scene, instruction.end.min(limit));
        if instruction.stall > Cycles(0) {
            event.number(Arg::Stall, instruction.stall.0);
        }
        if instruction.end > limit {
            event.number(Arg::Cycles, instruction.duration.0);
        }
    }

    #[inline(always)]
    fn end_slice<'a>(&mut self, scene: &'a mut Scene, time: Cycles) -> EventWriter<'a> {
        let time = self.tracks.advance(scene, time);
        scene.canvas.end(self.tracks.lane, time)
    }
}
