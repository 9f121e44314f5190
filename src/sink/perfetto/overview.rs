//! The root's own row: the dispatches, and the findings below them.
//!
//! Perfetto opens a trace with all groups collapsed, so this row is all that shows without a click.

use std::collections::HashMap;
use std::io;

use super::canvas::{Canvas, Track};
use super::event::EventWriter;
use super::frame::Frame;
use super::left_out::drawn_dispatches;
use super::vocabulary::{Arg, Colour, SliceCategory};
use crate::CaptureInfo;
use crate::analysis::{Finding, KernelFigures};

/// A kernel's findings are over all its dispatches, and are drawn below the first.
pub(super) fn draw(
    canvas: &mut Canvas,
    root: Track,
    frame: Frame,
    capture: &CaptureInfo,
    kernels: &[KernelFigures],
) -> io::Result<()> {
    let mut kernel_of = HashMap::new();
    for (position, kernel) in kernels.iter().enumerate() {
        kernel_of.extend(kernel.dispatches.iter().map(|&number| (number, position)));
    }
    let mut undrawn: Vec<_> = kernels.iter().map(Some).collect();

    let mut dispatches: Vec<_> = drawn_dispatches(capture).filter(|dispatch| dispatch.waves > 0).collect();
    dispatches.sort_by_key(|dispatch| frame.at(dispatch.span.start));
    let mut drawn_until = 0;
    for dispatch in dispatches {
        // One track cannot show dispatches that overlap, so the later one starts late here.
        let start = frame.at(dispatch.span.start.clamped_to(&capture.span)).max(drawn_until);
        let end = frame.at(dispatch.span.end.clamped_to(&capture.span)).max(start);
        drawn_until = end;
        canvas
            .begin(root, start)
            .named(SliceCategory::Overview, &dispatch.name())
            .number(Arg::Dispatch, dispatch.number);

        let kernel = kernel_of.get(&dispatch.number).and_then(|&position| undrawn[position].take());
        let findings = kernel.map_or(&[][..], |kernel| &kernel.findings);
        for (rank, finding) in (1..).zip(findings) {
            let caveats = kernel.map(|kernel| kernel.caveats.join(" ")).unwrap_or_default();
            describe(canvas.begin(root, start).number(Arg::Dispatch, dispatch.number), rank, finding, &caveats);
        }
        for _ in 0..=findings.len() {
            canvas.end(root, end);
        }
        canvas.catch_up()?;
    }
    Ok(())
}

fn describe(slice: &mut EventWriter, rank: u64, finding: &Finding, caveats: &str) {
    let name = match finding.ceiling {
        Some(ceiling) => format!("{rank}. {} (gain at most {:.1} %)", finding.title, 100.0 * ceiling),
        None => format!("{rank}. {}", finding.title),
    };
    slice
        .named(SliceCategory::Finding, &name)
        .colour(Colour::PaleBlue)
        .text(Arg::Id, finding.id.key())
        .number(Arg::Rank, rank)
        .text(Arg::Evidence, &finding.evidence.join(" "))
        .text(Arg::Advice, &finding.advice);
    if let Some(ceiling) = finding.ceiling {
        slice.fraction(Arg::Ceiling, ceiling);
    }
    if let Some(costliest) = finding.addresses.first() {
        slice.hex(Arg::Pc, costliest.elf_address);
    }
    if !finding.sources.is_empty() {
        let lines: Vec<_> = finding.sources.iter().map(ToString::to_string).collect();
        slice.text(Arg::Sources, &lines.join(", "));
    }
    if !caveats.is_empty() {
        slice.text(Arg::Note, caveats);
    }
}
