//! The rows of a shader engine: every wave by CU, its markers, events, registers and damage.

use rustc_hash::{FxHashMap, FxHashSet};

use super::canvas::{Row, Track};
use super::event::EventWriter;
use super::outside::Outside;
use super::rank;
use super::scene::Scene;
use super::vocabulary::{Arg, Colour, SliceCategory};
use super::wave_curve::WaveCurve;
use crate::analysis::ShaderMarker;
use crate::{Cycles, Damage, Event, EventKind, Occupant, Place};

pub(super) struct EngineRows {
    /// The group's own row counts the active waves.
    group: Track,
    places: FxHashMap<Place, PlaceTrack>,
    instants: FxHashMap<InstantRow, Track>,
    active: FxHashSet<Place>,
    waves: WaveCurve,
    /// It is made for the first traced wave.
    traced_waves: Option<WaveCurve>,
    /// The events that do not fit the budget.
    left_out: Outside,
}

/// The track on which the waves of one slot follow each other.
struct PlaceTrack {
    track: Track,
    /// The trace's time of its latest event.
    time: u64,
    /// For the slot's wave and each of its open markers, whether it has a slice. It is empty if the wave has none.
    open: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum InstantRow {
    Events,
    Registers,
    ShaderData,
    Damage,
}

impl EngineRows {
    pub fn new(scene: &mut Scene) -> Self {
        let name = format!("SE {}", scene.stream.se);
        let row = Row::new(name, scene.frame.root, rank::in_capture::engine(&scene.stream));
        let group = scene.general_track(row.group().counter("waves", Some("waves")));
        if scene.shows_wave(Cycles(0)) {
            let start = scene.at(Cycles(0));
            scene.canvas.sample(group, start).count(0);
        }
        Self {
            group,
            places: FxHashMap::default(),
            instants: FxHashMap::default(),
            active: FxHashSet::default(),
            waves: WaveCurve::new(scene, group),
            traced_waves: None,
            left_out: Outside::new(scene, &scene.stream.event_window),
        }
    }

    pub fn group_id(&self) -> u64 {
        self.group.id
    }

    pub fn arrive(&mut self, scene: &mut Scene, occupant: &Occupant, time: Cycles) {
        if !scene.shows_wave(time) {
            scene.drawn.waves_left_out += 1;
            return;
        }
        let cu = occupant.place.cu;
        let place = self.places.entry(occupant.place).or_insert_with(|| {
            let row = Row::new(format!("CU {cu}"), self.group.id, cu.into());
            PlaceTrack { track: scene.general_track(row), time: 0, open: Vec::new() }
        });
        place.open.push(true);
        let time = place.advance(scene, time);
        scene.begin_wave(place.track, time, SliceCategory::Wave, occupant, None);
    }

    pub fn marker(&mut self, scene: &mut Scene, place: Place, marker: ShaderMarker, time: Cycles) {
        let mut place = self.places.get_mut(&place).filter(|place| !place.open.is_empty());
        let name = match marker {
            ShaderMarker::Begin(name) | ShaderMarker::Point(name) => name,
            ShaderMarker::End => {
                if let Some(place) = place
                    && place.open.pop() == Some(true)
                {
                    let time = place.advance(scene, time);
                    scene.canvas.end(place.track, time);
                }
                return;
            }
        };
        let is_region = matches!(marker, ShaderMarker::Begin(_));
        let fits = scene.stream.event_window.contains(&time);
        if is_region && let Some(place) = &mut place {
            place.open.push(fits);
        }
        let Some(place) = place.filter(|_| fits) else { return self.leave_out(scene, time) };
        let time = place.advance(scene, time);
        let mut event =
            if is_region { scene.canvas.begin(place.track, time) } else { scene.canvas.instant(place.track, time) };
        event.named(SliceCategory::Marker, name);
    }

    pub fn leave(&mut self, scene: &mut Scene, place: Place, time: Cycles, complete: bool) {
        if let Some(place) = self.places.get_mut(&place)
            && place.open.pop().is_some()
        {
            let time = place.advance(scene, time);
            scene.canvas.end(place.track, time).flag(Arg::Incomplete, !complete);
        }
    }

    /// Counts an event at `time` that does not fit the budget.
    pub fn leave_out(&mut self, scene: &mut Scene, time: Cycles) {
        scene.drawn.events_left_out += 1;
        if !scene.stream.event_window.contains(&time) {
            self.left_out.add_event(time);
        }
    }

    pub fn event(&mut self, scene: &mut Scene, event: &Event) {
        match &event.kind {
            EventKind::WaveStart(occupant) => self.count_start(scene, occupant.place, event.time),
            EventKind::WaveEnd(occupant) => self.count_end(scene, occupant.place, event.time),
            // Damage is drawn even if it lies outside the shown span.
            EventKind::Damage(damage) => self.draw_damage(scene, event, damage),
            kind if !kind.is_drawn_as_instant() || !scene.shows(event.time) => {}
            _ if scene.stream.event_window.contains(&event.time) => self.draw_instant(scene, event),
            _ => self.leave_out(scene, event.time),
        }
    }

    pub fn finish(&mut self, scene: &mut Scene) {
        let mut unfinished: Vec<_> = self.active.iter().copied().collect();
        unfinished.sort();
        for place in unfinished {
            self.count_end(scene, place, Cycles::MAX);
        }
        for curve in [&self.waves].into_iter().chain(&self.traced_waves) {
            curve.finish(scene);
        }
        if !self.left_out.is_empty() {
            let note =
                format!("How many events did not fit the budget, in each {} cycles.", self.left_out.part_cycles());
            let row = Row::new("Events left out", self.group.id, rank::in_engine::LEFT_OUT);
            let track = scene.general_track(row.counter("events", None).described(note));
            self.left_out.draw_counts(scene, track);
        }
    }

    fn count_start(&mut self, scene: &mut Scene, place: Place, time: Cycles) {
        if !self.active.insert(place) {
            return;
        }
        self.waves.add_wave(scene, time);
        if scene.stream.traced().holds(place) {
            let group = scene.traced_group(place.cu);
            self.traced_waves.get_or_insert_with(|| WaveCurve::new(scene, group)).add_wave(scene, time);
        }
    }

    fn count_end(&mut self, scene: &mut Scene, place: Place, time: Cycles) {
        if !self.active.remove(&place) {
            return;
        }
        self.waves.remove_wave(scene, time);
        if scene.stream.traced().holds(place)
            && let Some(curve) = &mut self.traced_waves
        {
            curve.remove_wave(scene, time);
        }
    }

    fn draw_damage(&mut self, scene: &mut Scene, event: &Event, damage: &Damage) {
        let se = scene.stream.se;
        let cure = (scene.capture.cures.damage)(damage);
        self.instant(scene, InstantRow::Damage, event.time)
            .named(SliceCategory::Damage, &damage.to_string())
            .colour(Colour::Red)
            .number(Arg::Offset, event.offset)
            .number(Arg::Se, se)
            .text(Arg::Cure, cure);
    }

    fn draw_instant(&mut self, scene: &mut Scene, event: &Event) {
        let se = scene.stream.se;
        match &event.kind {
            EventKind::Register(write) => {
                self.instant(scene, InstantRow::Registers, event.time)
                    .named(SliceCategory::Register, &write.name())
                    .hex(Arg::Value, write.value)
                    .number(Arg::Queue, write.queue);
            }
            EventKind::Hardware(hardware) => {
                self.instant(scene, InstantRow::Events, event.time)
                    .named(SliceCategory::Event, hardware.name)
                    .number(Arg::Value, hardware.value);
            }
            EventKind::Load(load) => {
                self.instant(scene, InstantRow::Events, event.time)
                    .named(SliceCategory::Event, "CODE_OBJECT_LOAD")
                    .number(Arg::Value, load.id)
                    .hex(Arg::Entry, load.base);
            }
            EventKind::Unload(id) => {
                self.instant(scene, InstantRow::Events, event.time)
                    .named(SliceCategory::Event, "CODE_OBJECT_UNLOAD")
                    .number(Arg::Value, *id);
            }
            EventKind::ShaderData(data) => {
                let name = if data.short { "s_ttracedata_imm" } else { "s_ttracedata" };
                self.instant(scene, InstantRow::ShaderData, event.time)
                    .named(SliceCategory::ShaderData, name)
                    .hex(Arg::Value, data.value)
                    .place(se, data.place);
            }
            _ => {}
        }
    }

    fn instant<'a>(&mut self, scene: &'a mut Scene, row: InstantRow, time: Cycles) -> EventWriter<'a> {
        let track = *self.instants.entry(row).or_insert_with(|| {
            scene.general_track(match row {
                InstantRow::Events => Row::new("Events", self.group.id, rank::in_engine::EVENTS),
                InstantRow::Registers => Row::new("Registers", self.group.id, rank::in_engine::REGISTERS),
                InstantRow::ShaderData => Row::new("Shader data", self.group.id, rank::in_engine::SHADER_DATA),
                InstantRow::Damage => Row::new("Damage", scene.frame.root, rank::in_capture::DAMAGE),
            })
        });
        let time = scene.at(time);
        scene.canvas.instant(track, time)
    }
}

impl PlaceTrack {
    /// Moves on to `time`, unless the track has been drawn further already. Returns the trace's time there.
    fn advance(&mut self, scene: &Scene, time: Cycles) -> u64 {
        self.time = self.time.max(scene.at(time));
        self.time
    }
}
