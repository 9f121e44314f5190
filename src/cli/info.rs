//! `info`: what a capture holds, from the quick scan.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;
use serde_json::{Value, json};
use sqtt2perfetto::{CaptureInfo, CodeObjectInfo, DispatchInfo, Error, Grouped, StreamInfo, printable};

use crate::args::Selection;
use crate::inputs::Inputs;
use crate::{Outcome, messages};

/// Rows of each table in the text form.
const LISTED: usize = 40;

#[derive(Args)]
pub struct Info {
    /// Streams, RGP files or folders
    #[arg(value_name = "INPUT", required = true)]
    paths: Vec<PathBuf>,
    /// Print one JSON object, with every row
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

impl Info {
    pub fn run(self) -> Outcome {
        self.selection.start_threads()?;
        let options = self.selection.options()?;
        let inputs = Inputs::open(&self.paths, &self.selection)?;
        let mut surveys: Vec<_> =
            inputs.captures.par_iter().map(|capture| sqtt2perfetto::survey(capture, &options)).collect();
        if surveys.iter().any(Result::is_ok) {
            surveys.retain(|survey| !matches!(survey, Err(Error::NothingSelected(_))));
        }
        let captures = surveys.into_iter().collect::<Result<Vec<_>, _>>()?;
        inputs.warn_of_passed_over();
        captures
            .iter()
            .flat_map(|capture| &capture.warnings)
            .for_each(|warning| messages::say(&format!("note: {warning}")));
        if self.json {
            crate::print_json(&json!({ "captures": captures.iter().map(as_json).collect::<Value>() }))?;
        } else {
            crate::print(|out| captures.iter().try_for_each(|capture| write_text(out, capture)))?;
        }
        Ok(crate::DONE)
    }
}

fn as_json(capture: &CaptureInfo) -> Value {
    let stream = |stream: &StreamInfo| {
        json!({
            "se": stream.se, "file": stream.path.to_string_lossy(), "bytes": stream.bytes, "waves": stream.waves,
            "traced_cu": stream.traced_cu, "traced_simd": stream.traced_simd, "traced_waves": stream.traced_waves,
            "has_instructions": stream.has_instructions,
        })
    };
    let dispatch = |info: &DispatchInfo| {
        json!({
            "number": info.number, "name": info.name(), "full_name": info.kernel.as_ref().map(|kernel| &kernel.full_name),
            "code_object": info.dispatch.entry.object, "entry": info.dispatch.entry.offset, "waves": info.waves,
            "start_cycle": info.span.start.cycles, "end_cycle": info.span.end.cycles, "resources": info.resources,
            "workgroup_size": info.dispatch.workgroup_size, "grid_size": info.grid,
        })
    };
    let code = |object: &CodeObjectInfo| json!({ "id": object.id, "base": object.base, "size": object.size, "file": object.path.as_ref().map(|path| path.to_string_lossy()) });
    json!({
        "name": capture.name,
        "generation": capture.generation.name(),
        "chip": capture.chip.map(|chip| chip.name),
        "product": capture.product,
        "cycles": capture.span.end.cycles,
        "counters": capture.counter_names,
        "streams": capture.streams.iter().map(stream).collect::<Value>(),
        "dispatches": capture.selected_dispatches().map(dispatch).collect::<Value>(),
        "code_objects": capture.code_objects.iter().map(code).collect::<Value>(),
    })
}

fn write_rows(out: &mut dyn Write, mut rows: impl Iterator<Item = String>) -> io::Result<()> {
    rows.by_ref().take(LISTED).try_for_each(|row| writeln!(out, "  {}", printable(&row)))?;
    match rows.count() {
        0 => Ok(()),
        more => writeln!(out, "  and {} more, which --json lists", Grouped(more as u64)),
    }
}

fn write_text(out: &mut dyn Write, capture: &CaptureInfo) -> io::Result<()> {
    let product = capture.product.as_ref().map(|product| format!(" ({product})")).unwrap_or_default();
    let (bytes, cycles) = (capture.streams.iter().map(|stream| stream.bytes).sum(), Grouped(capture.span.end.cycles.0));
    let engines = messages::counted(capture.streams.len() as u64, "SE");
    writeln!(
        out,
        "{}: {}{product}, {engines}, {}, {cycles} cycles",
        capture.name,
        capture.target(),
        messages::size(bytes)
    )?;
    let stream = |stream: &StreamInfo| {
        let simd = stream.traced_simd.map(|simd| format!(" SIMD {simd}")).unwrap_or_default();
        let (size, waves) = (messages::size(stream.bytes), messages::counted(stream.waves, "wave"));
        format!(
            "SE {}: {size}, {waves}, {} of them on the traced CU {}{simd}",
            stream.se,
            Grouped(stream.traced_waves),
            stream.traced_cu
        )
    };
    write_rows(out, capture.streams.iter().map(stream))?;
    let dispatch = |info: &DispatchInfo| {
        let ([x, y, z], resources, waves) =
            (info.dispatch.workgroup_size, info.resources, messages::counted(info.waves, "wave"));
        let grid = info.grid.map(|[x, y, z]| format!(", grid {x}x{y}x{z}")).unwrap_or_default();
        let (start, end, lds) = (info.span.start.cycles, info.span.end.cycles, Grouped(resources.lds_bytes.into()));
        let (number, name, vgprs) = (info.number, info.name(), resources.vgprs);
        format!(
            "dispatch {number}: {name}, {waves}, cycles {start}:{end}, workgroup {x}x{y}x{z}{grid}, {vgprs} VGPRs, {lds} bytes of LDS"
        )
    };
    write_rows(out, capture.selected_dispatches().map(dispatch).chain(capture.assumed_granules()))?;
    let code = |object: &CodeObjectInfo| {
        let (id, base) = (object.id.map(|id| format!(" {id}")), object.base.map(|base| format!(" at {base:#x}")));
        Some(format!(
            "code object{}{}: {}",
            id.unwrap_or_default(),
            base.unwrap_or_default(),
            object.path.as_ref()?.display()
        ))
    };
    let missing = capture.code_objects.iter().filter(|object| object.path.is_none()).count() as u64;
    let missing =
        (missing > 0).then(|| format!("{} loaded whose file is not here", messages::counted(missing, "code object")));
    write_rows(out, capture.code_objects.iter().filter_map(code).chain(missing))?;
    let counters =
        (!capture.counter_names.is_empty()).then(|| format!("counters: {}", capture.counter_names.join(", ")));
    write_rows(out, counters.into_iter())
}
