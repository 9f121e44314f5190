//! A report as JSON.

use serde_json::{Map, Value, json};

use crate::analysis::{
    BarrierFigures, CaptureFigures, CodeLocation, CuTime, CyclesBy, Distribution, Finding, IdleCause,
    InstructionFigures, KernelFigures, Launch, LineFigures, LoopFigures, MainPipe, MarkerFigures, Occupancy, Operand,
    PipeFigures, Rounds, SimdPlace, WaitFigures, WaveCause,
};
use crate::{Class, Cycles, SourceLine};

/// This is raised when a key changes its meaning. Keys may be added without that.
pub const SCHEMA: u64 = 1;

pub fn report(captures: &[CaptureFigures]) -> Value {
    json!({ "schema": SCHEMA, "captures": list(captures, capture) })
}

fn list<T>(items: impl IntoIterator<Item = T>, format: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(format).collect()
}

fn object(parts: impl Iterator<Item = (&'static str, Cycles)>) -> Map<String, Value> {
    parts.map(|(key, cycles)| (key.to_owned(), cycles.0.into())).collect()
}

fn source(kernel: &KernelFigures, location: CodeLocation) -> Option<String> {
    kernel.source_at(location).map(SourceLine::to_string)
}

fn capture(capture: &CaptureFigures) -> Value {
    let summary = &capture.summary;
    json!({
        "name": capture.name,
        "target": capture.target,
        "filters": list(&capture.filters, |filter| filter.to_string().into()),
        "streams": summary.streams,
        "sound": summary.damage.is_empty(),
        "damage": summary.damage,
        "warnings": summary.warnings,
        "kernels": list(&capture.kernels, kernel),
    })
}

fn kernel(kernel: &KernelFigures) -> Value {
    json!({
        "name": kernel.name(),
        "full_name": kernel.full_name(),
        "dispatches": kernel.dispatches,
        "dispatch_cycles": kernel.dispatch_cycles,
        "waves": kernel.waves,
        "workgroup_cycles": workgroup_cycles(&kernel.workgroup_cycles),
        "traced_waves": kernel.traced_waves,
        "traced_cycles": kernel.traced_cycles,
        "instructions": kernel.records,
        "instructions_with_address": kernel.records_with_address,
        "launch": kernel.launch.as_ref().map(launch),
        "compiled": kernel.compiled(),
        "occupancy": occupancy(&kernel.occupancy),
        "findings": list(&kernel.findings, finding),
        "withheld": list(&kernel.withheld, |id| id.key().into()),
        "caveats": kernel.caveats,
        "wave_time": by_cause(&kernel.wave_time),
        "cycles_without_address": kernel.cycles_without_address(),
        "main_pipe": kernel.main_pipe.as_ref().map(main_pipe),
        "critical_cycles": kernel.critical_cycles,
        "cu_time": kernel.cu_time.as_ref().map(cu_time),
        "throughput": kernel.throughput,
        "counters": kernel.counters,
        "markers": list(&kernel.markers, |(name, figures)| marker(name, figures)),
        "states": object(kernel.states.iter().map(|(state, cycles)| (state.name(), cycles))),
        "waits": object(IdleCause::WAITS.iter().map(|&cause| (cause.key(), kernel.waits[cause]))),
        "phases": object(kernel.phases.iter().map(|(phase, cycles)| (phase.key(), cycles))),
        "loops": list(kernel.loops.values(), |figures| one_loop(kernel, figures)),
        "pipes": pipes(&kernel.pipes()),
        "simds": list(&kernel.simds, |(place, figures)| simd(place, figures)),
        "unmodelled": kernel.unmodelled,
        "code": list(kernel.costliest_instructions(), |figures| instruction(kernel, figures)),
        "lines": list(&kernel.costliest_lines(), |figures| line(kernel, figures)),
        "kernel_lines": list(&kernel.costliest_kernel_lines(), |figures| line(kernel, figures)),
        "barriers": list(kernel.widest_barriers(), |figures| barrier(kernel, figures)),
    })
}

fn launch(launch: &Launch) -> Value {
    let mut value = json!(launch.resources);
    value["agprs"] = json!(launch.agprs);
    value["workgroup_size"] = json!(launch.workgroup_size);
    value["grid_size"] = json!(launch.grid_size);
    value["note"] = json!(launch.note);
    value
}

fn occupancy(occupancy: &Occupancy) -> Value {
    let allowed: Map<_, _> =
        occupancy.allowed.iter().map(|&(limit, waves)| (limit.key().into(), waves.into())).collect();
    let step =
        list(&occupancy.next_step, |step| json!({ "resource": step.limit.key(), "from": step.from, "to": step.to }));
    json!({
        "mean_waves_per_simd": occupancy.rounded_waves_per_simd(),
        "max_waves_per_simd": occupancy.max_waves_per_simd,
        "slots_per_simd": occupancy.slots_per_simd,
        "allowed": allowed,
        "limited_by": occupancy.limited_by.map(|limit| limit.key()),
        "next_step": (!occupancy.next_step.is_empty()).then_some(step),
    })
}

fn finding(finding: &Finding) -> Value {
    json!({
        "id": finding.id.key(),
        "title": finding.title,
        "evidence": finding.evidence,
        "advice": finding.advice,
        "addresses": list(&finding.addresses, |location| location.elf_address.into()),
        "sources": list(&finding.sources, |line| line.to_string().into()),
        "ceiling": finding.ceiling,
    })
}

/// Classes that a kernel lacks are left out, but the causes that every kernel can have are always there.
fn by_cause(cycles: &CyclesBy<WaveCause>) -> Map<String, Value> {
    let has_class = |cause| matches!(cause, WaveCause::Issue(_) | WaveCause::Stall(_));
    let parts = cycles.iter().filter(|&(cause, cycles)| cycles > Cycles(0) || !has_class(cause));
    parts.map(|(cause, cycles)| (cause.key(), cycles.0.into())).collect()
}

fn main_pipe(pipe: &MainPipe) -> Value {
    json!({
        "pipe": pipe.pipe.name(),
        "span": pipe.span,
        "busy": pipe.busy,
        "no_wave": pipe.no_wave,
        "start_up": pipe.idle[WaveCause::StartUp],
        "without_address": pipe.without_address,
        "idle": by_cause(&pipe.idle),
        "complete": pipe.is_complete,
    })
}

fn cu_time(time: &CuTime) -> Value {
    let mut value = rounds(time.traced);
    for (key, cycles) in [("total", time.total)].into_iter().chain(time.parts()) {
        value[key] = json!(cycles);
    }
    value["cus"] = json!(time.cus);
    value["grid"] = json!(time.grid.map(|grid| rounds(Some(grid))));
    value
}

fn rounds(rounds: Option<Rounds>) -> Value {
    json!({
        "workgroups": rounds.map(|rounds| rounds.workgroups),
        "slots": rounds.map(|rounds| rounds.slots),
        "rounds": rounds.map(|rounds| rounds.rounds()),
    })
}

fn marker(name: &str, figures: &MarkerFigures) -> Value {
    json!({ "name": name, "count": figures.count, "cycles": figures.cycles })
}

fn one_loop(kernel: &KernelFigures, figures: &LoopFigures) -> Value {
    let mix: Map<_, _> = figures.mix().into_iter().map(|(class, count)| (class.name().into(), count.into())).collect();
    json!({
        "number": figures.number,
        "address": figures.head.elf_address,
        "first": figures.first.elf_address,
        "last": figures.last.elf_address,
        "back_edge": figures.back_edge.elf_address,
        "depth": figures.depth,
        "source": source(kernel, figures.back_edge),
        "iterations": figures.iterations(),
        "cycles": figures.cycles(),
        "trips": percentiles(&figures.trips),
        "cycles_per_iteration": percentiles(&figures.cycles_per_iteration),
        "mix": mix,
        "global_bytes": figures.global_bytes,
        "lds_bytes": figures.lds_bytes,
        "floors": object(figures.floors.iter().map(|(pipe, cycles)| (pipe.name(), cycles))),
    })
}

fn percentiles(values: &Distribution) -> Value {
    json!({ "min": values.min(), "median": values.median(), "p95": values.percentile(95), "max": values.max() })
}

fn workgroup_cycles(lives: &Distribution) -> Value {
    let mut value = percentiles(lives);
    value["count"] = json!(lives.count());
    value["p25"] = json!(lives.percentile(25));
    value["p75"] = json!(lives.percentile(75));
    value
}

fn pipes(figures: &PipeFigures) -> Value {
    json!({
        "span": figures.span,
        "busy": object(figures.busy.iter().map(|(pipe, cycles)| (pipe.name(), cycles))),
        "matrix_idle": object(figures.matrix_idle.iter().map(|(cause, cycles)| (cause.key(), cycles))),
    })
}

fn simd(place: &SimdPlace, figures: &PipeFigures) -> Value {
    let mut value = pipes(figures);
    value["se"] = json!(place.se);
    value["cu"] = json!(place.cu);
    value["simd"] = json!(place.simd);
    value
}

fn instruction(kernel: &KernelFigures, figures: &InstructionFigures) -> Value {
    json!({
        "address": figures.location.elf_address,
        "dump_address": figures.address.offset,
        "text": figures.text,
        "mnemonic": figures.mnemonic,
        "class": figures.class.name(),
        "source": source(kernel, figures.location),
        "kernel_source": figures.source.last().map(SourceLine::to_string),
        "loop": kernel.loops_around(figures).next().map(|around| around.number),
        "hits": figures.cost.hits,
        "latency": figures.cost.latency,
        "stall": figures.cost.stall,
        "idle": figures.cost.idle,
        "cycles": figures.time.cycles(),
        "exposed": figures.time.exposed(),
        "critical": kernel.critical_cycles.map(|_| figures.critical),
        "cause": figures.time.main_cause().map(WaveCause::key),
        "taken": figures.taken,
        "blocked": matches!(figures.class, Class::Wait | Class::Barrier).then_some(figures.blocked),
        "depends_on": figures.depends_on.as_ref().map(operand),
        "waits_for": list(kernel.awaited_by(figures), |(load, wait)| awaited(kernel, load, wait)),
    })
}

fn operand(operand: &Operand) -> Value {
    json!({ "register": operand.register, "producer": operand.producer.elf_address })
}

fn awaited(kernel: &KernelFigures, load: &InstructionFigures, wait: &WaitFigures) -> Value {
    json!({
        "address": load.location.elf_address,
        "text": load.text,
        "mnemonic": load.mnemonic,
        "source": source(kernel, load.location),
        "count": wait.count,
        "mean_cycles_before": wait.mean_cycles_before(),
        "likeliest": wait.likeliest,
        "blocked": wait.latency.count(),
        "latency": (wait.latency.count() > 0).then(|| percentiles(&wait.latency)),
    })
}

fn line(kernel: &KernelFigures, figures: &LineFigures) -> Value {
    json!({
        "source": figures.source.to_string(),
        "text": kernel.text_of(&figures.source),
        "hits": figures.hits,
        "cycles": figures.cycles,
        "exposed": figures.exposed,
        "critical": kernel.critical_cycles.map(|_| figures.critical),
    })
}

fn barrier(kernel: &KernelFigures, figures: &BarrierFigures) -> Value {
    json!({
        "address": figures.location.elf_address,
        "source": source(kernel, figures.location),
        "count": figures.count(),
        "mean_spread": figures.mean_spread(),
        "last_wave": figures.last_wave,
    })
}
