//! The instruction lanes: wave, then loop iteration, then instruction.
//!
//! Slices on a track must nest. Records may overlap, so each one's end is written only when the next start is known.

use rustc_hash::FxHashMap;

use super::canvas::{Channel, Track};
use super::packets::Constant;
use super::stream::{Scene, traced_rank};
use super::vocabulary::{self, Arg, Category, Colour};
use crate::analysis::{Executed, Iteration};
use crate::code::Site;
use crate::model::{Class, Cycles, Place, State, StateSpan, Wave};
use crate::proto::perfetto::{DebugAnnotation, InternedData, SourceLocation, TrackEvent};

/// The tracks of a slot, and how far they have been drawn.
#[derive(Clone, Copy)]
struct Slot {
    track: Track,
    states: Option<Track>,
    cursor: Cycles,
    states_cursor: u64,
}

struct OpenIteration {
    /// Its loop's name and head.
    name: usize,
    head: u64,
    number: u64,
    /// It is drawn along with its first instruction that fits the budget.
    drawn: bool,
}

/// An open wave on its lane.
pub(super) struct Lane {
    pub place: Place,
    slot: Slot,
    /// The end and the true length of the instruction whose slice is still open.
    open: Option<(Cycles, Cycles)>,
    iterations: Vec<OpenIteration>,
    /// Plus a record's number, this is the id of the flow that starts there.
    first_flow: u64,
    /// A state that the next one may lengthen.
    state: Option<StateSpan>,
}

pub(super) struct Lanes {
    channel: Channel,
    /// Where the states go, if they are drawn.
    state_channel: Option<Channel>,
    /// Slots that have no open wave. If an end was lost, a place needs a second one.
    free: FxHashMap<Place, Vec<Slot>>,
    by_class: [Constant; Class::ALL.len()],
    by_site: Vec<Option<Constant>>,
    /// Indices into `loop_names`, by the index of the loop's head.
    loops: FxHashMap<usize, usize>,
    loop_names: Vec<String>,
    pub shown: u64,
}

fn class_fields(class: Class) -> TrackEvent {
    let iid = vocabulary::class_iid(class);
    TrackEvent {
        category_iids: vec![Category::Instruction.iid()],
        name_iid: Some(iid),
        correlation_id_str_iid: Some(Colour::of_class(class).iid()),
        debug_annotations: vec![DebugAnnotation {
            name_iid: Some(Arg::Class.iid()),
            string_value_iid: Some(iid),
            ..Default::default()
        }],
        ..Default::default()
    }
}

/// Interns what is the same for every execution of an instruction.
#[cold]
fn describe(scene: &mut Scene, site: Site) -> Constant {
    let iid =
        vocabulary::instruction_iid(scene.frame.first_code_object + site.code_object() as u64, site.elf_address());
    let argument = |name: Arg| DebugAnnotation { name_iid: Some(name.iid()), ..Default::default() };
    let mut interned = InternedData { event_names: vec![vocabulary::text(iid, site.text())], ..Default::default() };
    let mut fields = TrackEvent { name_iid: Some(iid), ..class_fields(site.class()) };
    fields.debug_annotations.push(DebugAnnotation { pointer_value: Some(site.elf_address()), ..argument(Arg::Pc) });
    if let [line, callers @ ..] = site.source() {
        fields.source_location_iid = Some(iid);
        interned.source_locations.push(SourceLocation {
            iid: Some(iid),
            file_name: Some(line.file.to_string()),
            function_name: Some(line.function.to_string()),
            line_number: Some(line.line),
        });
        if !callers.is_empty() {
            let chain: Vec<_> = callers.iter().map(ToString::to_string).collect();
            interned.debug_annotation_string_values.push(vocabulary::text(iid, &chain.join(" -> ")));
            fields.debug_annotations.push(DebugAnnotation { string_value_iid: Some(iid), ..argument(Arg::InlinedAt) });
        }
    }
    scene.canvas.intern(interned);
    Constant::new(&fields)
}

impl Lanes {
    pub fn new(scene: &mut Scene, states: bool) -> Self {
        Self {
            channel: scene.canvas.channel(),
            state_channel: states.then(|| scene.canvas.channel()),
            free: FxHashMap::default(),
            by_class: Class::ALL.map(|class| Constant::new(&class_fields(class))),
            by_site: Vec::new(),
            loops: FxHashMap::default(),
            loop_names: Vec::new(),
            shown: 0,
        }
    }

    pub fn begin_wave(&mut self, scene: &mut Scene, wave: &Wave) -> Lane {
        let place = wave.occupant.place;
        let mut slot = self.free.get_mut(&place).and_then(Vec::pop).unwrap_or_else(|| {
            let mut track = |channel, suffix, below| {
                let name = format!("SIMD {} slot {}{suffix}", place.simd, place.slot);
                let row = scene.traced_row(place.cu, name, traced_rank::lane(place) + below);
                scene.canvas.track(channel, row)
            };
            let (track, states) =
                (track(self.channel, "", 0), self.state_channel.map(|channel| track(channel, " states", 1)));
            Slot { track, states, cursor: Cycles(0), states_cursor: 0 }
        });
        slot.cursor = slot.cursor.max(wave.begin);
        scene.begin_wave(slot.track, scene.at(slot.cursor), Category::TracedWave, &wave.occupant);
        let stream = scene.frame.first_stream + scene.stream.index as u64 + 1;
        Lane {
            place,
            slot,
            open: None,
            iterations: Vec::new(),
            first_flow: stream << 52 ^ wave.id.0 << 28,
            state: None,
        }
    }

    pub fn begin_iteration(&mut self, lane: &mut Lane, iteration: &Iteration) {
        let head = iteration.of.head();
        let name = *self.loops.entry(head.index()).or_insert_with(|| {
            self.loop_names.push(iteration.of.name());
            self.loop_names.len() - 1
        });
        lane.iterations.push(OpenIteration { name, head: head.elf_address(), number: iteration.number, drawn: false });
    }

    #[inline(always)]
    pub fn instruction(&mut self, scene: &mut Scene, lane: &mut Lane, executed: &Executed) {
        let record = executed.record;
        lane.close_instruction(scene, record.start);
        let detail = scene.stream.detail.clone();
        if !detail.contains(&record.start) {
            return;
        }
        lane.slot.cursor = lane.slot.cursor.max(record.start);
        let time = scene.at(lane.slot.cursor);
        if lane.iterations.last().is_some_and(|innermost| !innermost.drawn) {
            self.draw_iterations(scene, lane, time);
        }
        let constant = match executed.site {
            None => &self.by_class[record.class() as usize],
            Some(site) => {
                if site.index() >= self.by_site.len() {
                    self.by_site.resize(site.index() + 1, None);
                }
                self.by_site[site.index()].get_or_insert_with(|| describe(scene, site))
            }
        };
        let mut event = scene.canvas.begin(lane.slot.track, time);
        event.constant(constant);
        if record.stall.0 > 0 {
            event.number(Arg::Stall, record.stall.0);
        }
        if executed.is_awaitable {
            event.flow(lane.first_flow.wrapping_add(executed.number));
        }
        for load in executed.waited_for.iter().filter(|load| detail.contains(&load.start)) {
            event.end_flow(lane.first_flow.wrapping_add(load.number));
        }
        lane.open = Some((record.end(), record.duration));
        self.shown += 1;
    }

    #[inline(never)]
    fn draw_iterations(&self, scene: &mut Scene, lane: &mut Lane, time: u64) {
        for iteration in lane.iterations.iter_mut().filter(|iteration| !iteration.drawn) {
            iteration.drawn = true;
            let mut event = scene.canvas.begin(lane.slot.track, time);
            event.named(Category::Iteration, &self.loop_names[iteration.name]);
            event.number(Arg::Iteration, iteration.number).hex(Arg::Pc, iteration.head);
        }
    }

    pub fn states(&mut self, scene: &mut Scene, lane: &mut Lane, states: &[StateSpan]) {
        if self.state_channel.is_none() {
            return;
        }
        for &span in states.iter().filter(|span| span.start < span.end) {
            match &mut lane.state {
                Some(last) if last.state == span.state => last.end = span.end,
                _ => {
                    lane.draw_state(scene, Cycles::MAX);
                    lane.state = Some(span);
                }
            }
        }
    }

    pub fn end_wave(&mut self, scene: &mut Scene, mut lane: Lane, wave: &Wave) {
        let end = wave.span().end;
        lane.draw_state(scene, end);
        lane.close_instruction(scene, end);
        lane.end_slice(scene, end).flag(Arg::Incomplete, !wave.complete);
        self.free.entry(lane.place).or_default().push(lane.slot);
    }
}

impl Lane {
    #[inline(always)]
    fn end_slice<'a>(&mut self, scene: &'a mut Scene, time: Cycles) -> super::packets::EventWriter<'a> {
        self.slot.cursor = self.slot.cursor.max(time);
        let time = scene.at(self.slot.cursor);
        scene.canvas.end(self.slot.track, time)
    }

    /// Ends the open instruction, at `limit` if it would outlast that.
    #[inline(always)]
    fn close_instruction(&mut self, scene: &mut Scene, limit: Cycles) {
        if let Some((end, cycles)) = self.open.take() {
            let limit = limit.min(scene.stream.span.end);
            let mut event = self.end_slice(scene, end.min(limit));
            if end > limit {
                event.number(Arg::Cycles, cycles.0);
            }
        }
    }

    pub fn end_iteration(&mut self, scene: &mut Scene, end: Cycles) {
        if self.iterations.pop().is_some_and(|iteration| iteration.drawn) {
            self.close_instruction(scene, end);
            self.end_slice(scene, end);
        }
    }

    fn draw_state(&mut self, scene: &mut Scene, limit: Cycles) {
        if let (Some(track), Some(StateSpan { state, start, end })) = (self.slot.states, self.state.take())
            && let Some(span) = scene.in_detail(&(start..end.min(limit)))
        {
            let start = span.start.max(self.slot.states_cursor);
            self.slot.states_cursor = span.end.max(start);
            let colour = match state {
                State::Idle => Colour::Olive,
                State::Exec => Colour::Green,
                State::Wait => Colour::Red,
                State::Stall => Colour::Violet,
            };
            scene
                .canvas
                .slice(track, start..span.end, |event| _ = event.named(Category::State, state.name()).colour(colour));
        }
    }
}
