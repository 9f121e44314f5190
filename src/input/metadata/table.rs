//! A CSV file whose columns are found by name.

use std::path::Path;
use std::str::FromStr;

use csv::StringRecord;

use super::{Problem, read_text};

pub(super) struct Table {
    columns: Vec<String>,
    rows: Vec<StringRecord>,
    /// Lines before the header.
    skipped_lines: u64,
}

pub(super) struct Row<'a> {
    table: &'a Table,
    cells: &'a StringRecord,
}

fn normalised(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase()
}

impl Table {
    /// The header is the first line that names the column `key`.
    pub fn read(path: &Path, key: &str) -> Result<Self, Problem> {
        let text = read_text(path)?;
        let lines = || text.split_inclusive(['\n', '\r']);
        let before = lines().take_while(|line| !normalised(line).contains(&normalised(key)));
        let (before, table) = text.split_at(before.map(str::len).sum());
        // A spreadsheet may have saved it with its own separator.
        let separator = table.bytes().find(|byte| b",;\t|".contains(byte)).ok_or(format!("it has no column {key}"))?;
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(table.as_bytes());
        let columns = reader.headers()?.iter().map(normalised).collect();
        let rows = reader.records().collect::<Result<_, _>>()?;
        Ok(Self { columns, rows, skipped_lines: before.lines().count() as u64 })
    }

    /// Those that have more than one filled cell, and so are neither blank nor a remark.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let filled = self.rows.iter().filter(|cells| cells.iter().filter(|cell| !cell.is_empty()).count() > 1);
        filled.map(|cells| Row { table: self, cells })
    }
}

impl Row<'_> {
    fn line(&self) -> u64 {
        self.table.skipped_lines + self.cells.position().map_or(0, csv::Position::line)
    }

    pub fn optional(&self, column: &str) -> Option<&str> {
        let column = normalised(column);
        self.cells.get(self.table.columns.iter().position(|name| *name == column)?)
    }

    pub fn text(&self, column: &str) -> Result<&str, Problem> {
        Ok(self.optional(column).ok_or_else(|| format!("line {} has no {column}", self.line()))?)
    }

    pub fn number<T: FromStr>(&self, column: &str) -> Result<T, Problem> {
        let cell = self.text(column)?;
        let problem = || {
            format!(
                "line {}: {column} is {cell:?}, not a plain whole number; use the file as rocprofv3 wrote it",
                self.line()
            )
        };
        Ok(cell.parse().map_err(|_| problem())?)
    }
}
