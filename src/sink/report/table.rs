//! rocprofv3's `stats_*.csv`: the same columns and quoting, so that scripts written for it read ours.

use std::io::{self, Write};

use csv::{QuoteStyle, Writer, WriterBuilder};

use crate::analysis::{CaptureFigures, Cost, InstructionFigures};
use crate::sink::spreadsheet::{io_error, without_formula};

const COLUMNS: [&str; 8] = ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"];

pub(super) fn write(out: impl Write, captures: &[CaptureFigures]) -> io::Result<()> {
    let mut table = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(out);
    table.write_record(COLUMNS).map_err(io_error)?;
    for capture in captures {
        let mut instructions: Vec<_> = capture.instructions().into_values().collect();
        instructions.sort_by_key(|instruction| instruction.address.object);
        for instruction in &instructions {
            if instruction.starts_function
                && let Some(function) = &instruction.function
            {
                let heading = format!("; {}", function.symbol);
                write_row(&mut table, instruction, &heading, Cost::default(), &function.full_name)?;
            }
            let lines: Vec<_> = instruction.source.iter().map(ToString::to_string).collect();
            write_row(&mut table, instruction, &instruction.text, instruction.cost, &lines.join(" -> "))?;
        }
    }
    table.flush()
}

fn write_row(
    table: &mut Writer<impl Write>,
    at: &InstructionFigures,
    text: &str,
    cost: Cost,
    source: &str,
) -> io::Result<()> {
    let row = [
        at.address.object.to_string(),
        at.location.elf_address.to_string(),
        without_formula(text).into(),
        cost.hits.to_string(),
        cost.latency.to_string(),
        cost.stall.to_string(),
        cost.idle.to_string(),
        without_formula(source).into(),
    ];
    table.write_record(row).map_err(io_error)
}
