//! `demo`: a trace of the synthetic sample in `golden/sample`, for people who have no capture yet.

use std::path::PathBuf;

use clap::Args;

use crate::args::Timeline;
use crate::convert::{Convert, keep_other_files};
use crate::output::Format;
use crate::{Outcome, messages};

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../../golden/sample/", $name)) as &[u8])),*] };
}

const SAMPLE: [(&str, &[u8]); 3] = embedded!(
    "synthetic_1_shader_engine_0_1.att",
    "synthetic_1_shader_engine_1_1.att",
    "synthetic_gfx942_code_object_id_1.out"
);

#[derive(Args)]
pub struct Demo {
    /// The trace to write
    #[arg(default_value = "demo.pftrace")]
    output: PathBuf,
    #[command(flatten)]
    timeline: Timeline,
}

impl Demo {
    pub fn run(self) -> Outcome {
        keep_other_files(&self.output, Format::by_extension(&self.output))?;
        let folder = tempfile::tempdir()?;
        SAMPLE.iter().try_for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes))?;
        let status = Convert {
            paths: vec![folder.path().into()],
            output: Some(self.output),
            timeline: self.timeline,
            ..Convert::default()
        }
        .run()?;
        messages::say("this is a synthetic capture of a small GEMM; open it at https://ui.perfetto.dev");
        Ok(status)
    }
}
