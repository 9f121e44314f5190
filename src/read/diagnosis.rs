//! Explains why a capture has no waves, no instructions or no names for them.

use super::plan::Plan;
use crate::decode::Survey;
use crate::model::{CaptureSummary, Damage, DamageReport, Warning};

pub(super) fn why_incomplete(plan: &Plan, summary: &CaptureSummary) -> Option<Warning> {
    let explains_it =
        |report: &DamageReport| matches!(report.damage, Damage::BadFile { .. } | Damage::RowsMissing { .. });
    if summary.damage.iter().any(explains_it) {
        return None;
    }
    let filter = &plan.options.filter;
    if summary.instructions > 0 {
        let all_are_named = summary.instructions_with_address == summary.instructions;
        return if all_are_named || plan.no_code { None } else { missing_code(plan) };
    }
    if filter.selects_places() || filter.cycles.is_some() {
        return Some(Warning::FiltersKeepNoInstruction);
    }
    if summary.waves == 0 {
        return Some(Warning::NoWaves);
    }
    untraced_waves(plan)
}

/// If every kernel has its code, records lack names because of damage, which is reported by itself.
fn missing_code(plan: &Plan) -> Option<Warning> {
    let program = &plan.code.program;
    // These say better why a kernel has no code.
    let is_explained = |warning: &Warning| {
        matches!(
            warning,
            Warning::TooManyCandidates { .. }
                | Warning::TooManyEntries { .. }
                | Warning::NoCodeFits { .. }
                | Warning::SeveralKernelsFit { .. }
        )
    };
    if program.warnings().iter().any(is_explained) {
        return None;
    }
    let ran = plan.info.selected_dispatches().filter(|dispatch| dispatch.waves > 0);
    let entry = ran.map(|dispatch| dispatch.dispatch.entry).filter(|&entry| !program.has_code_at(entry)).min();
    let warning = if plan.info.is_decoded_folder { Warning::NoSavedCode } else { Warning::NoCodeObject { entry } };
    (program.is_empty() || entry.is_some()).then_some(warning)
}

fn untraced_waves(plan: &Plan) -> Option<Warning> {
    for planned in &plan.streams {
        let Some(stream) = planned.recording.as_raw() else { return Some(Warning::NoWaveFiles) };
        // The survey may have been skipped, and this case is rare enough to repeat it.
        let Ok(survey) = Survey::of(stream, planned.setup.traced_cu) else { continue };
        if survey.waves == 0 {
            continue;
        }
        let se = stream.se;
        return Some(match survey.traced_waves {
            0 => Warning::WavesMissedTracedCu {
                se,
                traced: survey.traced,
                cus: survey.cus.into_iter().collect(),
                traceable: survey.traceable.filter(|_| survey.traced.simd.is_some()),
            },
            _ => Warning::InstructionTracingOff { se, traced: survey.traced },
        });
    }
    None
}
