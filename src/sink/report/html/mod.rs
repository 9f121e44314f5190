//! The report as one web page, which needs no network.
//!
//! The page is a fixed frame, a script, and the figures as JSON. The script puts all text into the document as text, so
//! nothing from a capture is ever parsed as markup. `page/data.d.ts` has the form of the JSON.

mod code;
mod diff;
mod kernel;
mod ledgers;
mod pictures;

use std::io::{self, Write};

use serde_json::{Value, json};

use super::rows;
use crate::analysis::{CaptureFigures, Comparison, Version};

const FRAME: &str = include_str!("page/frame.html");
const STYLE: &str = include_str!("page/style.css");
/// Each module comes after those that it imports.
const MODULES: [&str; 10] = [
    include_str!("page/dom.js"),
    include_str!("page/list.js"),
    include_str!("page/code.js"),
    include_str!("page/findings.js"),
    include_str!("page/ledgers.js"),
    include_str!("page/plot.js"),
    include_str!("page/pictures.js"),
    include_str!("page/kernel.js"),
    include_str!("page/diff.js"),
    include_str!("page/main.js"),
];

/// The captures of one run, under the name of its version if it is compared with others.
pub(super) struct Run<'a> {
    pub version: Option<&'a Version>,
    pub captures: &'a [CaptureFigures],
}

pub(super) fn write(mut out: impl Write, runs: &[Run], series: &[Comparison]) -> io::Result<()> {
    let mut kernels = Vec::new();
    let mut notes = Vec::new();
    let mut shown = diff::Shown::new();
    for run in runs {
        let version_name = run.version.map(|version| version.name.as_str());
        if let Some(version) = run.version {
            let positions = kernels.len()..kernels.len() + count(run);
            shown.extend(version.kernels.iter().zip(positions));
        }
        for capture in run.captures {
            kernels.extend(capture.kernels.iter().map(|each| kernel::kernel(version_name, capture, each)));
            notes.extend(capture.kernels.is_empty().then(|| rows::without_waves(capture)));
        }
    }
    let diffs: Vec<_> = series.iter().flat_map(|comparison| diff::diffs(comparison, &shown)).collect();
    notes.extend(series.iter().flat_map(super::diff::unpaired));

    let (head, tail) = FRAME.split_once("<!-- content -->").expect("the frame has the mark");
    let data = as_script_text(&json!({ "kernels": kernels, "diffs": diffs, "notes": notes }));
    writeln!(out, "{head}<style>\n{STYLE}</style>")?;
    writeln!(out, "<script id=\"data\" type=\"application/json\">{data}</script>\n<script type=\"module\">")?;
    // In one script, the modules see each other without their imports.
    for line in MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import ")) {
        writeln!(out, "{line}")?;
    }
    write!(out, "</script>{tail}")
}

fn count(run: &Run) -> usize {
    run.captures.iter().map(|capture| capture.kernels.len()).sum()
}

/// Only `<` can end a script element or open a comment in it. JSON has it only in strings, where it may be escaped.
fn as_script_text(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}
