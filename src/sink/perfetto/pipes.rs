//! The rows about a traced CU's units: pipes, barriers and the other SIMD.

use rustc_hash::FxHashMap;

use super::canvas::Track;
use super::event::EventWriter;
use super::rank::in_traced_cu as rank;
use super::scene::Scene;
use super::vocabulary::{self, Arg, Colour, SliceCategory};
use crate::analysis::{Barrier, IdleCause, Pipe, PipeEvent, PipeEventKind, WaveCause};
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
    pipes: FxHashMap<PipeKey, Track>,
    barriers_by_cu: FxHashMap<u8, Track>,
    other_simd_by_cu: FxHashMap<u8, OtherSimdTrack>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PipeKey {
    cu: u8,
    simd: u8,
    pipe: Pipe,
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

    fn add_arguments(self, slice: &mut EventWriter, se: u32) {
        slice
            .text(Arg::Pipe, self.pipe.name())
            .number(Arg::Se, se)
            .number(Arg::Cu, self.cu)
            .number(Arg::Simd, self.simd);
    }
}

impl PipeRows {
    pub fn pipe(&mut self, scene: &mut Scene, event: &PipeEvent) {
        let se = scene.stream.se;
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
            PipeEventKind::MatrixIdle(cause) => {
                let Some(span) = scene.admit_slice(&event.span) else { return };
                let key = PipeKey::of(event, Pipe::Matrix);
                let track = self.pipe_track(scene, key);
                scene.canvas.slice(track, span, |slice| {
                    slice.named(SliceCategory::PipeIdle, &gap_name(event, cause)).colour(Colour::of_cause(cause));
                    key.add_arguments(slice, se);
                    slice.text(Arg::Cause, cause.name());
                    if let Some((_, Some(site))) = event.blamed {
                        slice.hex(Arg::Pc, site.elf_address());
                    }
                });
            }
            PipeEventKind::Unmodelled(site) => {
                if !scene.admit_companion(event.span.start) {
                    return;
                }
                let key = PipeKey::of(event, Pipe::Matrix);
                let track = self.pipe_track(scene, key);
                let time = scene.at(event.span.start);
                let mut instant = scene.canvas.instant(track, time);
                instant.named(SliceCategory::Pipe, site.mnemonic());
                key.add_arguments(&mut instant, se);
                instant.text(Arg::Note, "its length is unknown, so the gaps after it are not judged");
            }
            _ => {}
        }
    }

    fn busy(&mut self, scene: &mut Scene, event: &PipeEvent, work: Work) {
        let Some(span) = scene.admit_slice(&event.span) else { return };
        let se = scene.stream.se;
        let key = PipeKey::of(event, work.pipe);
        let track = self.pipe_track(scene, key);
        scene.canvas.slice(track, span, |slice| {
            slice.named(SliceCategory::Pipe, work.name).colour(Colour::of_class(work.class));
            key.add_arguments(slice, se);
            slice.flag(Arg::Modelled, true);
            slice.number(Arg::Instructions, work.instructions).number(Arg::Cycles, work.cycles.0);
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

    fn pipe_track(&mut self, scene: &mut Scene, key: PipeKey) -> Track {
        *self.pipes.entry(key).or_insert_with(|| {
            let name = format!("SIMD {} {}", key.simd, key.pipe.name());
            let note = if key.pipe == Pipe::Matrix { MATRIX_NOTE } else { OTHER_PIPE_NOTE };
            new_track(scene, key.cu, &name, rank::pipe(key.simd, key.pipe), note)
        })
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

/// What the wave that is blamed for most of a gap was doing, such as `stalled issuing buffer_load_dwordx4`.
fn gap_name(event: &PipeEvent, cause: IdleCause) -> String {
    match event.blamed {
        Some((WaveCause::Stall(_), Some(site))) => format!("stalled issuing {}", site.mnemonic()),
        Some((WaveCause::Issue(_), Some(site))) => format!("issuing {}", site.mnemonic()),
        Some((WaveCause::Gap, Some(site))) => format!("on the way to {}", site.mnemonic()),
        Some((wait @ WaveCause::Wait(_), Some(site))) => format!("{wait} at {}", site.text()),
        Some((other, _)) => other.to_string(),
        None => cause.name().into(),
    }
}

/// Each of these tracks is drawn at a pace of its own, so it has a channel of its own.
fn new_track(scene: &mut Scene, cu: u8, name: &str, rank: i32, note: &str) -> Track {
    let channel = scene.canvas.new_channel();
    let row = scene.traced_row(cu, name, rank).described(note);
    scene.canvas.new_track(channel, row)
}
