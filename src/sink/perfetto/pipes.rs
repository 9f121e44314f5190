//! The rows about a traced CU's units: pipes, barriers and the other SIMD.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::canvas::Track;
use super::event::EncodedFields;
use super::rank::in_traced_cu as rank;
use super::scene::Scene;
use super::vocabulary::{self, Arg, Colour, SliceCategory};
use crate::analysis::{Barrier, IdleCause, Pipe, PipeEvent, PipeEventKind, WaveCause};
use crate::proto::perfetto::{DebugAnnotation, TrackEvent};
use crate::{Class, Cycles, OtherSimdOp};

const MATRIX_NOTE: &str = "Modelled: each instruction holds the unit from its measured issue for the cycles that LLVM's \
    scheduling model, AMD's matrix instruction calculator or its token gives. Pale slices are gaps, named after \
    the resident wave that was nearest to issuing. Without code, gfx9 shows only the cycles of issue.";
const OTHER_PIPE_NOTE: &str = "Modelled from the instructions' issue cycles, and placed by exec tokens where the capture \
    has them. Neighbours are merged into one slice, which is named after the first.";
const BARRIER_NOTE: &str =
    "When the last traced wave of a workgroup reached a barrier. Waves are numbered in order of starting.";
const OTHER_SIMD_NOTE: &str = "Memory instructions of the SIMD that shares its memory pipeline with the traced one.";

#[derive(Default)]
pub(super) struct PipeRows {
    pipes: FxHashMap<PipeKey, PipeRow>,
    /// The name of the latest gap. It is kept for its memory.
    gap_name: String,
    barriers_by_cu: FxHashMap<u8, Track>,
    other_simd_by_cu: FxHashMap<u8, OtherSimdTrack>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PipeKey {
    cu: u8,
    simd: u8,
    pipe: Pipe,
}

struct PipeRow {
    track: Track,
    /// The arguments that say which pipe it is.
    arguments: EncodedFields,
}

struct OtherSimdTrack {
    track: Track,
    drawn_until: Cycles,
}

/// What one busy slice shows.
struct Work<'a> {
    pipe: Pipe,
    name: &'a str,
    class: Class,
    instructions: u64,
    cycles: Cycles,
}

impl PipeKey {
    fn of(event: &PipeEvent, pipe: Pipe) -> Self {
        Self { cu: event.owner.place.cu, simd: event.owner.place.simd, pipe }
    }

    fn new_row(self, scene: &mut Scene) -> PipeRow {
        let name = format!("SIMD {} {}", self.simd, self.pipe.name());
        let note = if self.pipe == Pipe::Matrix { MATRIX_NOTE } else { OTHER_PIPE_NOTE };
        let number = |name: Arg, value: u64| DebugAnnotation { uint_value: Some(value), ..name.annotation() };
        let debug_annotations = vec![
            DebugAnnotation { string_value_iid: Some(vocabulary::pipe_iid(self.pipe)), ..Arg::Pipe.annotation() },
            number(Arg::Se, scene.stream.se.into()),
            number(Arg::Cu, self.cu.into()),
            number(Arg::Simd, self.simd.into()),
        ];
        PipeRow {
            track: new_track(scene, self.cu, &name, rank::pipe(self.simd, self.pipe), note),
            arguments: EncodedFields::new(&TrackEvent { debug_annotations, ..Default::default() }),
        }
    }
}

impl PipeRows {
    pub fn pipe(&mut self, scene: &mut Scene, event: &PipeEvent) {
        match event.kind {
            PipeEventKind::Busy { pipe, first, instructions, cycles, .. } => {
                self.busy(
                    scene,
                    event,
                    Work { pipe, name: first.mnemonic(), class: first.class(), instructions, cycles },
                );
            }
            PipeEventKind::BusyWithoutCode { pipe, instructions, cycles, .. } => {
                let class = class_of(pipe);
                self.busy(scene, event, Work { pipe, name: class.name(), class, instructions, cycles });
            }
            PipeEventKind::MatrixIdle(cause) => self.idle(scene, event, cause),
            PipeEventKind::Unmodelled(site) => {
                if !scene.admit_companion(event.span.start) {
                    return;
                }
                let key = PipeKey::of(event, Pipe::Matrix);
                let row = self.pipes.entry(key).or_insert_with(|| key.new_row(scene));
                let time = scene.at(event.span.start);
                let mut instant = scene.canvas.instant(row.track, time);
                instant.named(SliceCategory::Pipe, site.mnemonic()).encoded(&row.arguments);
                instant.text(Arg::Note, "its length is unknown, so the gaps after it are not judged");
            }
            _ => {}
        }
    }

    fn busy(&mut self, scene: &mut Scene, event: &PipeEvent, work: Work) {
        let Some(span) = scene.admit_slice(&event.span) else { return };
        let key = PipeKey::of(event, work.pipe);
        let row = self.pipes.entry(key).or_insert_with(|| key.new_row(scene));
        let mut end = scene.canvas.slice(row.track, span, |slice| {
            slice.named(SliceCategory::Pipe, work.name).colour(Colour::of_class(work.class));
            slice.encoded(&row.arguments).flag(Arg::Modelled, true);
        });
        end.number(Arg::Instructions, work.instructions).number(Arg::Cycles, work.cycles.0);
    }

    fn idle(&mut self, scene: &mut Scene, event: &PipeEvent, cause: IdleCause) {
        let Some(span) = scene.admit_slice(&event.span) else { return };
        let key = PipeKey::of(event, Pipe::Matrix);
        let row = self.pipes.entry(key).or_insert_with(|| key.new_row(scene));
        name_gap(&mut self.gap_name, event, cause);
        scene.canvas.slice(row.track, span, |slice| {
            slice.named(SliceCategory::PipeIdle, &self.gap_name).colour(Colour::of_cause(cause));
            slice.encoded(&row.arguments).interned_text(Arg::Cause, vocabulary::cause_iid(cause));
            if let Some((_, Some(site))) = event.blamed {
                slice.hex(Arg::Pc, site.elf_address());
            }
        });
    }

    pub fn barrier(&mut self, scene: &mut Scene, barrier: &Barrier) {
        if !scene.admit_companion(barrier.last_arrival) {
            return;
        }
        let place = barrier.last.place;
        let track = *self
            .barriers_by_cu
            .entry(place.cu)
            .or_insert_with(|| new_track(scene, place.cu, "Barriers", rank::BARRIERS, BARRIER_NOTE));
        let time = scene.at(barrier.last_arrival);
        scene
            .canvas
            .instant(track, time)
            .named(SliceCategory::Barrier, &format!("wave {} came last", barrier.last_wave))
            .colour(Colour::Pink)
            .number(Arg::Wave, barrier.last_wave as u64)
            .number(Arg::Spread, barrier.spread().0)
            .hex(Arg::Pc, barrier.site.elf_address())
            .place(scene.stream.se, place);
    }

    pub fn other_simd(&mut self, scene: &mut Scene, time: Cycles, op: &OtherSimdOp) {
        if !scene.shows(time) || !scene.admit_companion(time) {
            return;
        }
        let row = self.other_simd_by_cu.entry(op.cu).or_insert_with(|| OtherSimdTrack {
            track: new_track(scene, op.cu, "Other SIMD memory", rank::OTHER_SIMD, OTHER_SIMD_NOTE),
            drawn_until: Cycles(0),
        });
        let start = time.max(row.drawn_until);
        let end = (time + op.cycles).max(start);
        row.drawn_until = end;
        let class = op.category.class();
        let span = scene.at(start)..scene.at(end);
        scene.canvas.slice(row.track, span, |slice| {
            slice
                .named_by_iid(SliceCategory::OtherSimd, vocabulary::class_iid(class))
                .colour(Colour::of_class(class))
                .interned_text(Arg::Class, vocabulary::class_iid(class))
                .number(Arg::Cycles, op.cycles.0);
        });
    }
}

fn class_of(pipe: Pipe) -> Class {
    match pipe {
        Pipe::Matrix => Class::Matrix,
        Pipe::Vector => Class::Valu,
        Pipe::Scalar => Class::Salu,
        Pipe::Lds => Class::Lds,
        _ => Class::Vmem,
    }
}

/// Sets `name` to what the wave that is blamed for most of a gap was doing, such as `stalled issuing ds_read_b128`.
fn name_gap(name: &mut String, event: &PipeEvent, cause: IdleCause) {
    name.clear();
    match event.blamed {
        Some((WaveCause::Stall(_), Some(site))) => name.extend(["stalled issuing ", site.mnemonic()]),
        Some((WaveCause::Issue(_), Some(site))) => name.extend(["issuing ", site.mnemonic()]),
        Some((WaveCause::Gap, Some(site))) => name.extend(["on the way to ", site.mnemonic()]),
        Some((wait @ WaveCause::Wait(_), Some(site))) => _ = write!(name, "{wait} at {}", site.text()),
        Some((other, _)) => _ = write!(name, "{other}"),
        None => name.push_str(cause.name()),
    }
}

/// Each of these tracks is drawn at a pace of its own, so it has a channel of its own.
fn new_track(scene: &mut Scene, cu: u8, name: &str, rank: i32, note: &str) -> Track {
    let channel = scene.canvas.new_channel();
    let row = scene.traced_row(cu, name, rank).described(note);
    scene.canvas.new_track(channel, row)
}
