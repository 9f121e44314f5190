//! What a batch says when it is done.

use std::io::{self, Write};
use std::path::Path;

use sqtt2perfetto::{Grouped, Summary, printable};

use crate::outcome::{DAMAGED, DONE, FAILED, Outcome};
use crate::{messages, stdout};

pub struct JobResult {
    pub trace_name: String,
    pub status: Status,
}

pub enum Status {
    Converted(Summary),
    Skipped(&'static str),
    Failed(String),
}

/// A line of the closing table.
#[derive(Default)]
struct Row {
    trace: String,
    engines: String,
    waves: String,
    instructions: String,
    result: String,
}

/// Prints the errors, the findings, the table and the closing line.
pub fn report(results: &[JobResult], folder: &Path, strict: bool) -> Outcome {
    let mut converted = Summary::default();
    let mut skipped = 0;
    let mut failed = 0;
    for result in results {
        match &result.status {
            Status::Converted(summary) => {
                converted.captures.extend(summary.captures.iter().cloned());
            }
            Status::Skipped(_) => skipped += 1,
            Status::Failed(problem) => {
                failed += 1;
                messages::error(problem);
            }
        }
    }
    messages::findings(&converted, results.len() > 1);
    let printed = stdout::print(|out| write_table(out, results));
    let traces = messages::counted(converted.captures.len() as u64, "trace");
    messages::say(&format!("wrote {traces} to {}; {skipped} skipped, {failed} failed", folder.display()));

    // A closed pipe would end the program with success, so the captures' own faults come first.
    if failed > 0 {
        return Ok(FAILED);
    }
    if strict && !converted.is_sound() {
        return Ok(DAMAGED);
    }
    printed?;
    Ok(DONE)
}

fn write_table(out: &mut dyn Write, results: &[JobResult]) -> io::Result<()> {
    let mut rows = vec![Row {
        trace: "trace".into(),
        engines: "SEs".into(),
        waves: "waves".into(),
        instructions: "instructions".into(),
        result: "result".into(),
    }];
    rows.extend(results.iter().map(row));
    let width = rows.iter().map(|row| row.trace.chars().count()).max().unwrap_or(0);
    for Row { trace, engines, waves, instructions, result } in rows {
        writeln!(out, "{trace:<width$} {engines:>4} {waves:>9} {instructions:>13}  {result}")?;
    }
    Ok(())
}

fn row(result: &JobResult) -> Row {
    let trace = printable(&result.trace_name);
    match &result.status {
        Status::Converted(summary) => Row {
            trace,
            engines: Grouped(summary.total(|capture| capture.streams)).to_string(),
            waves: Grouped(summary.total(|capture| capture.waves)).to_string(),
            instructions: Grouped(summary.total(|capture| capture.instructions)).to_string(),
            result: if summary.is_sound() { "ok".into() } else { "damaged".into() },
        },
        Status::Skipped(reason) => Row { trace, result: format!("skipped: {reason}"), ..Row::default() },
        Status::Failed(_) => Row { trace, result: "FAILED".into(), ..Row::default() },
    }
}
