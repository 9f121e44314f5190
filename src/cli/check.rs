//! `check`: decode everything, write nothing, and say whether the capture is sound.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use sqtt2perfetto::CaptureSummary;

use crate::args::Selection;
use crate::inputs::{Finished, Inputs};
use crate::{Outcome, messages};

#[derive(Args)]
pub struct Check {
    /// Streams, RGP files or folders
    #[arg(value_name = "INPUT", required = true)]
    paths: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Accepted for uniformity: check always exits with status 3 on damage
    #[arg(long, hide = true)]
    strict: bool,
    #[command(flatten)]
    selection: Selection,
}

impl Check {
    pub fn run(self) -> Outcome {
        self.selection.start_threads()?;
        let options = self.selection.options()?;
        let inputs = Inputs::open(&self.paths, &self.selection)?;
        let finished = inputs.run(options, &mut ())?;
        if self.json {
            crate::print_json(&as_json(&finished, &inputs))?;
        } else {
            let (verdict, totals) =
                (if finished.sound { "sound" } else { "damaged" }, messages::totals(&finished.summary));
            crate::print(|out| writeln!(out, "{verdict}: {totals}"))?;
        }
        Ok(finished.status(true))
    }
}

fn totals(captures: &[CaptureSummary]) -> Value {
    let total = |figure: fn(&CaptureSummary) -> u64| captures.iter().map(figure).sum::<u64>();
    json!({
        "streams": total(|capture| capture.streams),
        "waves": total(|capture| capture.waves),
        "waves_with_instructions": total(|capture| capture.waves_with_instructions),
        "instructions": total(|capture| capture.instructions),
        "instructions_with_address": total(|capture| capture.instructions_with_address),
    })
}

fn as_json(finished: &Finished, inputs: &Inputs) -> Value {
    let captures = &finished.summary.captures;
    let unreadable = |(path, problem): &(PathBuf, String)| {
        let cure = "the other captures were read";
        json!({ "file": path.to_string_lossy(), "se": null, "offset": 0, "cycle": 0, "kind": "unreadable", "message": problem, "cure": cure })
    };
    let damage = captures.iter().flat_map(|capture| &capture.damage).map(|report| json!(report));
    let one = |capture: &CaptureSummary| {
        let mut object = totals(std::slice::from_ref(capture));
        (object["name"], object["sound"]) = (json!(capture.name), json!(capture.damage.is_empty()));
        object
    };
    let mut object = totals(captures);
    object["captures"] = json!(captures.len());
    object["sound"] = json!(finished.sound);
    object["damage"] = damage.chain(inputs.passed_over.iter().map(unreadable)).collect();
    object["warnings"] = captures.iter().flat_map(|capture| capture.warnings.clone()).collect();
    object["by_capture"] = captures.iter().map(one).collect();
    object
}
