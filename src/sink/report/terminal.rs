//! The layout that the views for a terminal share.

use std::io::{self, Write};

use textwrap::{Options, WordSplitter};

use super::rows::Row;

pub(super) const WIDTH: usize = 120;
const LABEL_WIDTH: usize = 13;

/// Writes a labelled row, unless it has no text. A long one goes on below itself.
pub(super) fn row(out: &mut impl Write, label: &str, text: &str) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    let label = format!("  {label:<LABEL_WIDTH$}");
    let indent = " ".repeat(2 + LABEL_WIDTH);
    let layout = Options::new(WIDTH).initial_indent(&label).subsequent_indent(&indent);
    // No line may end between a figure and its percent sign.
    let lines = textwrap::fill(&text.replace(" %", "\u{a0}%"), layout.word_splitter(WordSplitter::NoHyphenation));
    writeln!(out, "{}", lines.replace('\u{a0}', " "))
}

pub(super) fn rows(out: &mut impl Write, rows: &[Row]) -> io::Result<()> {
    rows.iter().try_for_each(|Row { label, text }| row(out, label, text))
}
