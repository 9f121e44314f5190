//! `check`: decode everything, write nothing, and say whether the capture is sound.

use clap::Args;
use serde_json::{Value, json};

use crate::cli::inputs::{InputArgs, Inputs, PassedOver};
use crate::cli::outcome::{DAMAGED, DONE, Outcome};
use crate::cli::stdout;
use crate::{CaptureSummary, Summary};

#[derive(Args)]
pub struct Check {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Accepted for uniformity: check always exits with status 3 on damage
    #[arg(long, hide = true)]
    strict: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl Check {
    pub fn run(self) -> Outcome {
        let (inputs, options) = self.input.open()?;
        let summary = inputs.run(&options, &mut ())?;
        let is_sound = inputs.are_sound(&summary);
        if self.json {
            stdout::print_json(&run_json(&inputs, &summary))?;
        } else {
            let verdict = if is_sound { "sound" } else { "damaged" };
            stdout::print(|out| writeln!(out, "{verdict}: {}", inputs.totals(&summary)))?;
        }
        Ok(if is_sound { DONE } else { DAMAGED })
    }
}

pub fn run_json(inputs: &Inputs, summary: &Summary) -> Value {
    let captures = &summary.captures;
    let mut damage: Vec<_> = captures.iter().flat_map(|capture| &capture.damage).map(|report| json!(report)).collect();
    damage.extend(inputs.passed_over.iter().map(passed_over_json));

    let mut object = totals_json(captures);
    object["captures"] = json!(captures.len());
    object["sound"] = json!(inputs.are_sound(summary));
    object["damage"] = json!(damage);
    object["warnings"] = captures.iter().flat_map(|capture| capture.warnings.clone()).collect();
    object["by_capture"] = captures.iter().map(capture_json).collect();
    object
}

fn capture_json(capture: &CaptureSummary) -> Value {
    let mut object = totals_json(std::slice::from_ref(capture));
    object["name"] = json!(capture.name);
    object["sound"] = json!(capture.damage.is_empty());
    object
}

fn totals_json(captures: &[CaptureSummary]) -> Value {
    let total = |figure: fn(&CaptureSummary) -> u64| captures.iter().map(figure).sum::<u64>();
    json!({
        "streams": total(|capture| capture.streams),
        "waves": total(|capture| capture.waves),
        "waves_with_instructions": total(|capture| capture.waves_with_instructions),
        "instructions": total(|capture| capture.instructions),
        "instructions_with_address": total(|capture| capture.instructions_with_address),
        "shader_data_words": total(|capture| capture.shader_data_words),
    })
}

/// A capture that could not be opened has the keys of a damaged place.
fn passed_over_json(capture: &PassedOver) -> Value {
    json!({
        "file": capture.path.to_string_lossy(),
        "se": null,
        "offset": 0,
        "cycle": 0,
        "kind": "unreadable",
        "message": capture.message,
        "cure": PassedOver::CONSEQUENCE,
    })
}
