//! The rows about a traced CU's units: pipes, barriers and the other SIMD.

use rustc_hash::FxHashMap;

use super::canvas::Track;
use super::stream::{Scene, place_arguments, traced_rank};
use super::vocabulary::{self, Arg, Category, Colour};
use crate::analysis::{Barrier, Pipe, PipeEvent, PipeEventKind};
use crate::model::{Cycles, OtherSimdOp};

#[derive(Default)]
pub(super) struct PipeRows {
    /// By CU, SIMD and pipe.
    pipes: FxHashMap<(u8, u8, u8), Track>,
    barriers: FxHashMap<u8, Track>,
    /// By CU, with the end of the last slice.
    other_simd: FxHashMap<u8, (Track, Cycles)>,
}

const MATRIX_NOTE: &str = "Modelled: each instruction holds the unit from its measured issue for the cycles that LLVM's \
    scheduling model, AMD's matrix instruction calculator or its token gives. Gaps are named after the resident wave \
    that was nearest to issuing.";
const OTHER_NOTE: &str = "Modelled from the instructions' issue cycles, and placed by exec tokens where the capture has \
    them. Neighbours are merged into one slice, which is named after the first.";

fn new_track(scene: &mut Scene, cu: u8, name: String, rank: i32, note: &str) -> Track {
    let (channel, row) = (scene.canvas.channel(), scene.traced_row(cu, name, rank));
    scene.canvas.track(channel, row.described(note))
}

impl PipeRows {
    fn track(&mut self, scene: &mut Scene, event: &PipeEvent, pipe: Pipe) -> Track {
        let (cu, simd) = (event.owner.place.cu, event.owner.place.simd);
        *self.pipes.entry((cu, simd, pipe as u8)).or_insert_with(|| {
            let note = if pipe == Pipe::Matrix { MATRIX_NOTE } else { OTHER_NOTE };
            new_track(scene, cu, format!("SIMD {simd} {}", pipe.name()), traced_rank::pipe(simd, pipe), note)
        })
    }

    pub fn pipe(&mut self, scene: &mut Scene, event: &PipeEvent) {
        let (se, place) = (scene.stream.se, event.owner.place);
        let locate = |slice: &mut super::packets::EventWriter, pipe: Pipe| {
            slice
                .text(Arg::Pipe, pipe.name())
                .number(Arg::Se, se)
                .number(Arg::Cu, place.cu)
                .number(Arg::Simd, place.simd);
        };
        match (&event.kind, scene.in_detail(&event.span)) {
            (&PipeEventKind::Busy { pipe, first, instructions, cycles }, Some(span)) => {
                let track = self.track(scene, event, pipe);
                scene.canvas.slice(track, span, |slice| {
                    locate(slice.named(Category::Pipe, first.mnemonic()).colour(Colour::of_class(first.class())), pipe);
                    slice
                        .flag(Arg::Modelled, true)
                        .number(Arg::Instructions, instructions)
                        .number(Arg::Cycles, cycles.0);
                });
            }
            (&PipeEventKind::MatrixIdle(cause), Some(span)) => {
                let track = self.track(scene, event, Pipe::Matrix);
                scene.canvas.slice(track, span, |slice| {
                    locate(slice.named(Category::PipeIdle, cause.name()).colour(Colour::of_cause(cause)), Pipe::Matrix);
                });
            }
            (PipeEventKind::Unmodelled(site), _) if scene.stream.detail.contains(&event.span.start) => {
                let (track, time) = (self.track(scene, event, Pipe::Matrix), scene.at(event.span.start));
                let mut instant = scene.canvas.instant(track, time);
                locate(instant.named(Category::Pipe, site.mnemonic()), Pipe::Matrix);
                instant.text(Arg::Note, "its length is unknown, so the gaps after it are not judged");
            }
            _ => {}
        }
    }

    pub fn barrier(&mut self, scene: &mut Scene, barrier: &Barrier) {
        let place = barrier.last.place;
        if !scene.stream.detail.contains(&barrier.last_arrival) {
            return;
        }
        let note =
            "When the last traced wave of a workgroup reached a barrier. Waves are numbered in order of starting.";
        let track = *self
            .barriers
            .entry(place.cu)
            .or_insert_with(|| new_track(scene, place.cu, "Barriers".into(), traced_rank::BARRIERS, note));
        let time = scene.at(barrier.last_arrival);
        let mut event = scene.canvas.instant(track, time);
        event.named(Category::Barrier, &format!("wave {} came last", barrier.last_wave)).colour(Colour::Pink);
        event
            .number(Arg::Wave, barrier.last_wave as u64)
            .number(Arg::Spread, (barrier.last_arrival - barrier.first_arrival).0);
        place_arguments(event.hex(Arg::Pc, barrier.site.elf_address()), scene.stream.se, place);
    }

    pub fn other_simd(&mut self, scene: &mut Scene, time: Cycles, op: &OtherSimdOp) {
        if !scene.stream.detail.contains(&time) || !scene.shows(time) {
            return;
        }
        let (track, cursor) = self.other_simd.entry(op.cu).or_insert_with(|| {
            let note = "Memory instructions of the SIMD that shares its memory pipeline with the traced one.";
            (new_track(scene, op.cu, "Other SIMD memory".into(), traced_rank::OTHER_SIMD, note), Cycles(0))
        });
        let start = time.max(*cursor);
        *cursor = (time + op.cycles).max(start);
        let class = op.category.class();
        let span = scene.at(start)..scene.at(*cursor);
        scene.canvas.slice(*track, span, |slice| {
            slice.named_by_iid(Category::OtherSimd, vocabulary::class_iid(class)).colour(Colour::of_class(class));
            slice.interned_text(Arg::Class, vocabulary::class_iid(class)).number(Arg::Cycles, op.cycles.0);
        });
    }
}
