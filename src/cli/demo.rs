//! `demo`: a trace of the synthetic sample in `golden/sample`, for people who have no capture yet.

use std::io;
use std::path::PathBuf;

use clap::Args;
use tempfile::TempDir;

use crate::cli::args::{Counters, Selection, Timeline};
use crate::cli::convert::Convert;
use crate::cli::format::Format;
use crate::cli::outcome::{Failure, Outcome};
use crate::cli::{messages, output};

/// The name of one of the sample's files, and its contents.
macro_rules! sample_file {
    ($name:literal) => {
        ($name, include_bytes!(concat!("../../golden/sample/", $name)))
    };
}

const SAMPLE: [(&str, &[u8]); 3] = [
    sample_file!("synthetic_1_shader_engine_0_1.att"),
    sample_file!("synthetic_1_shader_engine_1_1.att"),
    sample_file!("synthetic_gfx942_code_object_id_1.out"),
];

#[derive(Args)]
pub struct Demo {
    /// The trace to write
    #[arg(default_value = "demo.pftrace")]
    output: PathBuf,
    #[command(flatten)]
    timeline: Timeline,
    #[command(flatten)]
    counters: Counters,
}

impl Demo {
    pub fn run(self) -> Outcome {
        output::keep_other_files(&self.output, Format::by_extension(&self.output))?;
        let folder = unpack_sample().map_err(|error| Failure::cannot_spool(&error))?;
        let mut selection = Selection::default();
        selection.counters = self.counters;
        let convert = Convert {
            paths: vec![folder.path().into()],
            output: Some(self.output),
            selection,
            timeline: self.timeline,
            ..Convert::default()
        };
        let status = convert.run()?;
        messages::say("this is a synthetic capture of a small GEMM; open it at https://ui.perfetto.dev");
        Ok(status)
    }
}

fn unpack_sample() -> io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    for (name, contents) in SAMPLE {
        std::fs::write(folder.path().join(name), contents)?;
    }
    Ok(folder)
}
