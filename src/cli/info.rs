//! `info`: what a capture holds, from the quick scan.

use std::io::{self, Write};

use clap::Args;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::cli::inputs::InputArgs;
use crate::cli::messages::{self, counted, size};
use crate::cli::outcome::{DONE, Outcome};
use crate::cli::{remarks, stdout};
use crate::{Capture, CaptureInfo, CodeObjectInfo, DispatchInfo, Error, Grouped, Options, StreamInfo, printable};

/// The text form shows this many rows of each table.
const LISTED_ROWS: usize = 40;

#[derive(Args)]
pub struct Info {
    /// Print one JSON object, with every row
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl Info {
    pub fn run(self) -> Outcome {
        let (inputs, options) = self.input.open()?;
        let captures = survey_selected(&inputs.captures, &options)?;
        inputs.warn_of_passed_over();
        for capture in &captures {
            let about = if captures.len() > 1 { remarks::about(&capture.path, &capture.name) } else { String::new() };
            for warning in &capture.warnings {
                messages::note(&format!("{about}{warning}"));
            }
        }
        if self.json {
            stdout::print_json(&json!({ "captures": captures.iter().map(capture_json).collect::<Value>() }))?;
        } else {
            stdout::print(|out| captures.iter().try_for_each(|capture| write_capture(out, capture)))?;
        }
        Ok(DONE)
    }
}

/// A capture that the filters exclude is an error only if they keep no other.
fn survey_selected(captures: &[Capture], options: &Options) -> crate::Result<Vec<CaptureInfo>> {
    let mut options = options.clone();
    options.code_cache.get_or_insert_default();
    let mut surveys: Vec<_> = captures.par_iter().map(|capture| crate::survey(capture, &options)).collect();
    if surveys.iter().any(Result::is_ok) {
        surveys.retain(|survey| !matches!(survey, Err(Error::NothingSelected(_))));
    }
    surveys.into_iter().collect()
}

fn capture_json(capture: &CaptureInfo) -> Value {
    json!({
        "name": capture.name,
        "decoded_folder": capture.is_decoded_folder,
        "generation": capture.generation.name(),
        "chip": capture.chip.map(|chip| chip.name),
        "product": capture.product,
        "cycles": capture.span.end.cycles,
        "counters": capture.counter_names,
        "streams": capture.streams.iter().map(stream_json).collect::<Value>(),
        "dispatches": capture.selected_dispatches().map(dispatch_json).collect::<Value>(),
        "code_objects": capture.code_objects.iter().map(code_object_json).collect::<Value>(),
    })
}

fn stream_json(stream: &StreamInfo) -> Value {
    json!({
        "se": stream.se,
        "file": stream.path.to_string_lossy(),
        "bytes": stream.bytes,
        "waves": stream.waves,
        "traced_cu": stream.traced_cu_is_known.then_some(stream.traced_cu),
        "traced_simd": stream.traced_simd,
        "traced_waves": stream.traced_waves,
        "has_instructions": stream.has_instructions,
        "shader_data_words": stream.shader_data_words,
    })
}

fn dispatch_json(info: &DispatchInfo) -> Value {
    json!({
        "number": info.number,
        "name": info.name(),
        "full_name": info.kernel.as_ref().map(|kernel| &kernel.full_name),
        "code_object": info.dispatch.entry.object,
        "entry": info.dispatch.entry.offset,
        "waves": info.waves,
        "start_cycle": info.span.start.cycles,
        "end_cycle": info.span.end.cycles,
        "resources": info.known_resources(),
        "workgroup_size": info.dispatch.known_workgroup_size(),
        "grid_size": info.grid,
    })
}

fn code_object_json(object: &CodeObjectInfo) -> Value {
    json!({
        "id": object.id,
        "base": object.base,
        "size": object.size,
        "file": object.path.as_ref().map(|path| path.to_string_lossy()),
    })
}

fn write_capture(out: &mut dyn Write, capture: &CaptureInfo) -> io::Result<()> {
    write!(out, "{}: {}", capture.name, capture.target())?;
    if let Some(product) = &capture.product {
        write!(out, " ({product})")?;
    }
    if capture.is_decoded_folder {
        write!(out, ", decoded by rocprofv3")?;
    }
    let engines = counted(capture.streams.len() as u64, "SE");
    let bytes = capture.streams.iter().map(|stream| stream.bytes).sum();
    writeln!(out, ", {engines}, {}, {} cycles", size(bytes), Grouped(capture.span.end.cycles.0))?;

    write_rows(out, &capture.streams, stream_row)?;
    let dispatches: Vec<_> = capture.selected_dispatches().collect();
    write_rows(out, &dispatches, |info| dispatch_row(info))?;
    if let Some(note) = capture.assumed_granules() {
        write_row(out, &note)?;
    }

    let mut code_rows: Vec<_> = capture.code_objects.iter().filter_map(code_object_row).collect();
    let without_file = capture.code_objects.len() - code_rows.len();
    if without_file > 0 {
        code_rows.push(format!("{} loaded whose file is not here", counted(without_file as u64, "code object")));
    }
    write_rows(out, &code_rows, String::clone)?;

    if !capture.counter_names.is_empty() {
        write_row(out, &format!("counters: {}", capture.counter_names.join(", ")))?;
    }
    Ok(())
}

fn write_rows<T>(out: &mut dyn Write, items: &[T], row_of: impl Fn(&T) -> String) -> io::Result<()> {
    for item in items.iter().take(LISTED_ROWS) {
        write_row(out, &row_of(item))?;
    }
    if items.len() > LISTED_ROWS {
        let unlisted = items.len() - LISTED_ROWS;
        write_row(out, &format!("and {} more, which --json lists", Grouped(unlisted as u64)))?;
    }
    Ok(())
}

fn write_row(out: &mut dyn Write, row: &str) -> io::Result<()> {
    writeln!(out, "  {}", printable(row))
}

fn stream_row(stream: &StreamInfo) -> String {
    if !stream.traced_cu_is_known {
        return format!("SE {}: {}, and no wave files", stream.se, counted(stream.waves, "wave"));
    }
    let mut row = format!(
        "SE {}: {}, {}, {} of them on the traced CU {}",
        stream.se,
        size(stream.bytes),
        counted(stream.waves, "wave"),
        Grouped(stream.traced_waves),
        stream.traced_cu
    );
    if let Some(simd) = stream.traced_simd {
        row += &format!(" SIMD {simd}");
    }
    if stream.shader_data_words > 0 {
        row += &format!(", {} of shader data", counted(stream.shader_data_words, "word"));
    }
    row
}

fn dispatch_row(info: &DispatchInfo) -> String {
    let mut parts = vec![
        format!("dispatch {}: {}", info.number, info.name()),
        counted(info.waves, "wave"),
        format!("cycles {}:{}", info.span.start.cycles, info.span.end.cycles),
    ];
    if let Some([x, y, z]) = info.dispatch.known_workgroup_size() {
        parts.push(format!("workgroup {x}x{y}x{z}"));
    }
    if let Some([x, y, z]) = info.grid {
        parts.push(format!("grid {x}x{y}x{z}"));
    }
    let allotted = info.known_resources();
    parts.push(match (allotted.vgprs, allotted.lds_bytes) {
        (Some(vgprs), Some(bytes)) => format!("{vgprs} VGPRs, {} bytes of LDS", Grouped(bytes.into())),
        _ => "workgroup, registers and LDS unknown".into(),
    });
    parts.join(", ")
}

/// A code object whose file is not here has no row of its own.
fn code_object_row(object: &CodeObjectInfo) -> Option<String> {
    let path = object.path.as_ref()?;
    let mut title = String::from("code object");
    if let Some(id) = object.id {
        title += &format!(" {id}");
    }
    if let Some(base) = object.base {
        title += &format!(" at {base:#x}");
    }
    Some(format!("{title}: {}", path.display()))
}
