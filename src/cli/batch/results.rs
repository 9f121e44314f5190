//! What a batch says when it is done.

use std::io::{self, Write};
use std::path::Path;

use super::product::Product;
use crate::cli::outcome::{DAMAGED, DONE, FAILED, Outcome};
use crate::cli::{messages, remarks, stdout};
use crate::{Grouped, Summary, printable};

pub struct JobResult {
    pub file_name: String,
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
    file: String,
    engines: String,
    waves: String,
    instructions: String,
    result: String,
}

/// Prints the errors, the findings, the table and the closing line.
pub fn report<P: Product>(results: &[JobResult], folder: &Path, strict: bool) -> Outcome {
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
    remarks::print(remarks::on(&converted, results.len() > 1));
    let printed = stdout::print(|out| write_table(out, P::HEADING, results));
    let written = P::counted(converted.captures.len() as u64);
    messages::say(&format!("wrote {written} to {}; {skipped} skipped, {failed} failed", folder.display()));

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

fn write_table(out: &mut dyn Write, heading: &str, results: &[JobResult]) -> io::Result<()> {
    let mut rows = vec![Row {
        file: heading.into(),
        engines: "SEs".into(),
        waves: "waves".into(),
        instructions: "instructions".into(),
        result: "result".into(),
    }];
    rows.extend(results.iter().map(row));
    let width = rows.iter().map(|row| row.file.chars().count()).max().unwrap_or(0);
    for Row { file, engines, waves, instructions, result } in rows {
        writeln!(out, "{file:<width$} {engines:>4} {waves:>9} {instructions:>13}  {result}")?;
    }
    Ok(())
}

fn row(result: &JobResult) -> Row {
    let file = printable(&result.file_name);
    match &result.status {
        Status::Converted(summary) => Row {
            file,
            engines: Grouped(summary.total(|capture| capture.streams)).to_string(),
            waves: Grouped(summary.total(|capture| capture.waves)).to_string(),
            instructions: Grouped(summary.total(|capture| capture.instructions)).to_string(),
            result: if summary.is_sound() { "ok".into() } else { "damaged".into() },
        },
        Status::Skipped(reason) => Row { file, result: format!("skipped: {reason}"), ..Row::default() },
        Status::Failed(_) => Row { file, result: "FAILED".into(), ..Row::default() },
    }
}
