//! Reads the comparable figures off a saved kernel.

use super::super::phrases::file_name;
use super::schema::{Capture, CyclesByKey, Instruction, Kernel, Loop};
use crate::analysis::{
    Figure, FindingId, IdleCause, KernelFigures, KernelVersion, Key, LineCost, Phase, Pipe, Section, Statement,
    WaveCause,
};
use crate::{Class, FilterInForce, State};

/// Fewer workgroups than this have no quartiles to speak of.
const LEAST_WORKGROUPS: u64 = 4;

pub(super) fn measure(capture: &Capture, kernel: &Kernel) -> KernelVersion {
    let mut version = KernelVersion::default();
    version.name = kernel.name.clone();
    version.full_name = kernel.full_name.clone();
    version.target = capture.target.clone();
    version.capture = capture.name.clone();
    // A filter on names leaves those kernels whole that it keeps.
    let on_names = FilterInForce::Kernel(String::new()).to_string();
    version.filters = capture.filters.iter().filter(|filter| !filter.starts_with(&on_names)).cloned().collect();
    version.is_sound = capture.sound;
    version.has_ledgers = kernel.wave_time.is_some();
    version.has_code = KernelFigures::is_enough_code(kernel.instructions_with_address, kernel.instructions);
    version.main_pipe = kernel.main_pipe.as_ref().map(|pipe| pipe.pipe.clone());
    let lives = kernel.workgroup_cycles.as_ref().filter(|lives| lives.count >= LEAST_WORKGROUPS);
    version.spread = lives.map(|lives| share(lives.p75.saturating_sub(lives.p25), lives.median) / 2.0);

    add_totals(&mut version, kernel);
    add_findings(&mut version, kernel);
    add_dispatch_time(&mut version, kernel);
    if kernel.traced_waves > 0 {
        add_loops(&mut version, kernel);
        add_wave_time(&mut version, kernel);
        add_pipes(&mut version, kernel);
    }
    if version.has_code && !kernel.left_out.contains_key("code") {
        add_code(&mut version, kernel);
    }
    version
}

fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

fn add_totals(version: &mut KernelVersion, kernel: &Kernel) {
    let per_wave = |total| (kernel.traced_waves > 0).then(|| share(total, kernel.traced_waves));
    let dispatches =
        (kernel.dispatches.len() as u64).saturating_add(kernel.left_out.get("dispatches").copied().unwrap_or(0));
    let launch = kernel.launch.as_ref();
    let spills =
        kernel.compiled.as_ref().map(|compiled| f64::from(compiled.vgpr_spills) + f64::from(compiled.sgpr_spills));
    let values = [
        (Figure::CyclesPerDispatch, (kernel.dispatch_cycles > 0).then_some(kernel.dispatch_cycles as f64)),
        (Figure::WavesPerDispatch, (dispatches > 0).then(|| share(kernel.waves, dispatches))),
        (Figure::CyclesPerWave, per_wave(kernel.traced_cycles)),
        (Figure::InstructionsPerWave, per_wave(kernel.instructions)),
        (Figure::WavesPerSimd, Some(kernel.occupancy.mean_waves_per_simd)),
        (Figure::Vgprs, launch.and_then(|launch| launch.vgprs).map(f64::from)),
        (Figure::Sgprs, launch.and_then(|launch| launch.sgprs).map(f64::from)),
        (Figure::LdsBytes, launch.and_then(|launch| launch.lds_bytes).map(f64::from)),
        (Figure::Spills, spills),
    ];
    version.figures.extend(values.into_iter().filter_map(|(figure, value)| Some((figure, value?))));
}

fn add_loops(version: &mut KernelVersion, kernel: &Kernel) {
    for (position, figures) in (1..).zip(&kernel.loops) {
        let values = [figures.trips.median, figures.cycles_per_iteration.median, figures.cycles_per_iteration.p95];
        let of_loop = Figure::of_loop(figures.number.unwrap_or(position));
        version.figures.extend(of_loop.into_iter().zip(values.map(|value| value as f64)));
    }
}

fn add_findings(version: &mut KernelVersion, kernel: &Kernel) {
    let Some(findings) = &kernel.findings else { return };
    let is_cut = kernel.left_out.contains_key("findings") || kernel.left_out.contains_key("withheld");
    for &id in FindingId::ALL {
        match findings.iter().find(|finding| finding.id == id.key()) {
            Some(finding) => version.figures.push((Figure::Ceiling(id), 100.0 * finding.ceiling.unwrap_or(1.0))),
            None if is_cut || kernel.withheld.iter().any(|key| key == id.key()) => version.withheld.push(id),
            None => {}
        }
    }
    version.findings = findings.clone();
    version.complete_sections.push(Section::Findings);
}

/// Both ledgers are scaled to the dispatch's length. So their changes add up to its own, however the work is shared out.
fn add_dispatch_time(version: &mut KernelVersion, kernel: &Kernel) {
    let Some(time) = &kernel.cu_time else { return };
    let of_dispatch = |cycles| share(cycles, time.total) * kernel.dispatch_cycles as f64;
    let parts = [
        (Figure::Ramp, time.ramp),
        (Figure::Occupied, time.occupied),
        (Figure::Between, time.between),
        (Figure::Tail, time.tail),
    ];
    version.figures.extend(parts.map(|(figure, cycles)| (figure, of_dispatch(cycles))));
    version.complete_sections.push(Section::CuTime);

    let Some(pipe) = &kernel.main_pipe else { return };
    let in_use = of_dispatch(time.occupied) + of_dispatch(time.between);
    let mut parts = vec![(Figure::MainPipeBusy, pipe.busy), (Figure::MainPipeWithoutWaves, pipe.no_wave)];
    parts.extend(by_key(&pipe.idle, WaveCause::KEYS, WaveCause::key, Figure::Exposed));
    version.figures.extend(parts.into_iter().map(|(figure, cycles)| (figure, share(cycles, pipe.span) * in_use)));
    version.complete_sections.push(Section::MainPipe);
}

fn add_wave_time(version: &mut KernelVersion, kernel: &Kernel) {
    let mut parts = by_key(&kernel.states, State::KEYS, State::name, Figure::State);
    parts.extend(by_key(&kernel.waits, IdleCause::WAITS, IdleCause::key, Figure::Wait));
    parts.extend(by_key(&kernel.phases, Phase::ALL, Phase::key, Figure::Phase));
    if let Some(time) = &kernel.wave_time {
        parts.extend(by_key(time, WaveCause::KEYS, WaveCause::key, Figure::WaveTime));
        version.complete_sections.push(Section::WaveTime);
    }
    version.figures.extend(parts.into_iter().map(|(figure, cycles)| (figure, share(cycles, kernel.traced_waves))));
}

fn add_pipes(version: &mut KernelVersion, kernel: &Kernel) {
    let pipes = &kernel.pipes;
    let mut parts = by_key(&pipes.busy, Pipe::ALL, Pipe::name, Figure::PipeBusy);
    parts.extend(by_key(&pipes.matrix_idle, IdleCause::ALL, IdleCause::key, Figure::MatrixIdle));
    version.figures.extend(parts.into_iter().map(|(figure, cycles)| (figure, 100.0 * share(cycles, pipes.span))));
}

/// The figures of those `keys` that the object has.
fn by_key<K: Copy, S: AsRef<str>>(
    object: &CyclesByKey,
    keys: &[K],
    name: fn(K) -> S,
    figure: fn(K) -> Figure,
) -> Vec<(Figure, u64)> {
    keys.iter().filter_map(|&key| Some((figure(key), *object.get(name(key).as_ref())?))).collect()
}

fn add_code(version: &mut KernelVersion, kernel: &Kernel) {
    version.code = kernel.code.iter().map(|instruction| statement(instruction, kernel)).collect();
    for (statement, instruction) in version.code.iter().zip(&kernel.code) {
        version.figures.push((Figure::Mnemonic(statement.mnemonic.clone()), statement.cycles));
        if let Some((cycles, path)) = instruction.critical.zip(kernel.critical_cycles) {
            version.figures.push((Figure::Critical(statement.class), 100.0 * share(cycles, path)));
        }
    }
    version.code.sort_by_key(|statement| statement.address);
    version.complete_sections.push(Section::Mnemonics);
    version.complete_sections.extend(kernel.critical_cycles.map(|_| Section::Critical));

    for line in &kernel.lines {
        let mut cost = LineCost::default();
        cost.name = file_name(&line.source).into();
        cost.text = line.text.clone();
        cost.cycles = share(line.cycles, kernel.traced_waves);
        version.lines.push(cost);
    }
    if !version.lines.is_empty() {
        version.complete_sections.push(Section::Lines);
    }
}

fn statement(instruction: &Instruction, kernel: &Kernel) -> Statement {
    let class = Class::ALL.into_iter().find(|class| class.name() == instruction.class).unwrap_or(Class::Other);
    let mut statement = Statement::new(instruction.address, class, &instruction.text);
    statement.mnemonic = instruction.mnemonic.clone();
    statement.line = instruction.source.as_deref().map(|line| file_name(line).into());
    // The first release did not save an instruction's loop.
    let spans = |each: &Loop| {
        (each.address.min(each.back_edge)..=each.address.max(each.back_edge)).contains(&instruction.address)
    };
    statement.is_in_loop =
        instruction.r#loop.is_some() || (kernel.wave_time.is_none() && kernel.loops.iter().any(spans));
    let cycles = instruction.cycles.unwrap_or(instruction.latency.saturating_add(instruction.idle));
    statement.cycles = share(cycles, kernel.traced_waves);
    statement
}
