//! Makes the rows that belong to a capture as a whole.

use super::rows::{CodeRow, CounterRow, DispatchRow, FindingRow};
use crate::CaptureInfo;
use crate::analysis::{CaptureFigures, KernelFigures, WaveCause};

pub(super) fn dispatches(capture: &CaptureInfo) -> impl Iterator<Item = DispatchRow> {
    capture.shown_dispatches().map(|dispatch| {
        let [start, end] = [dispatch.span.start, dispatch.span.end].map(|time| time.clamped_to(&capture.span).cycles);
        let resources = dispatch.known_resources();
        DispatchRow {
            dispatch: dispatch.number,
            kernel: dispatch.name(),
            full_name: dispatch.kernel.as_ref().map(|kernel| kernel.full_name.clone()),
            target: capture.target().into(),
            start,
            duration: end - start,
            workgroups: dispatch.workgroups(),
            waves_per_workgroup: dispatch.waves_per_workgroup(),
            vgprs: resources.vgprs,
            sgprs: resources.sgprs,
            lds_bytes: resources.lds_bytes,
        }
    })
}

/// The counters that an RGP file has beside its streams.
pub(super) fn counters(capture: &CaptureInfo) -> impl Iterator<Item = CounterRow> {
    capture.counters.iter().flat_map(|series| {
        series.samples.iter().map(|&(time, value)| CounterRow {
            name: series.name.clone(),
            se: None,
            cu: None,
            time: time.cycles,
            value,
            unit: (!series.unit.is_empty()).then(|| series.unit.into()),
        })
    })
}

pub(super) fn code(capture: &CaptureFigures) -> impl Iterator<Item = CodeRow> {
    capture.instructions().into_values().map(|instruction| {
        let mut callers =
            capture.kernels.iter().filter(|kernel| kernel.instructions.contains_key(&instruction.location));
        let around = instruction.innermost_loop;
        let loop_figures = around.and_then(|head| callers.clone().find_map(|kernel| kernel.loops.get(&head)));
        let (line, kernel_line) = (instruction.source.first(), instruction.source.last());
        CodeRow {
            code_object: instruction.location.code_object,
            address: instruction.location.elf_address,
            load_id: Some(instruction.address.object).filter(|&id| id != 0),
            function: instruction.function.as_ref().map(|function| function.name.clone()),
            class: instruction.class,
            file: line.map(|line| line.file.to_string()),
            line: line.map(|line| line.line),
            kernel_file: kernel_line.map(|line| line.file.to_string()),
            kernel_line: kernel_line.map(|line| line.line),
            loop_address: around.map(|head| head.elf_address),
            loop_number: loop_figures.map(|figures| figures.number),
            hits: instruction.cost.hits,
            latency: instruction.cost.latency,
            stall: instruction.cost.stall,
            idle: instruction.cost.idle,
            cycles: instruction.time.cycles(),
            exposed: instruction.time.exposed(),
            critical: callers.all(|kernel| kernel.critical_cycles.is_some()).then_some(instruction.critical),
            cause: instruction.time.main_cause().map(WaveCause::key),
            text: instruction.text,
            mnemonic: instruction.mnemonic,
        }
    })
}

pub(super) fn findings(kernel: &KernelFigures) -> impl Iterator<Item = FindingRow> {
    (1..).zip(&kernel.findings).map(|(rank, finding)| FindingRow {
        dispatch: kernel.dispatches.first().copied(),
        kernel: kernel.name(),
        rank,
        id: finding.id.key().into(),
        title: finding.title.clone(),
        ceiling: finding.ceiling,
        evidence: finding.evidence.join(" "),
        advice: finding.advice.clone(),
        caveats: kernel.caveats.join(" "),
        code_object: finding.addresses.first().map(|location| location.code_object),
        address: finding.addresses.first().map(|location| location.elf_address),
    })
}
