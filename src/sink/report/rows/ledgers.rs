//! The rows on where the traced waves' time went, and how near that is to the machine's limits.

use std::cmp::Reverse;

use super::super::phrases::{largest_shares, percent, shares, trips};
use super::row::{Row, rows};
use crate::analysis::{KernelFigures, LoopFigures, MainPipe, Pipe, Throughput};
use crate::{Class, Cycles, Grouped};

const LOOPS_SHOWN: usize = 2;
const MARKERS_SHOWN: usize = 5;
/// A loop with a smaller percentage of the wave time is left out.
const LEAST_LOOP_SHARE: f64 = 5.0;

pub fn ledgers(kernel: &KernelFigures) -> Vec<Row> {
    let Some(pipe) = &kernel.main_pipe else { return Vec::new() };
    let causes = largest_shares(kernel.wave_time.largest_first(), kernel.traced_cycles);
    rows([
        ("Wave time", format!("{} cycles a wave: {causes}", Grouped(kernel.cycles_per_wave().0))),
        (if pipe.pipe == Pipe::Matrix { "Matrix pipe" } else { "Vector pipe" }, main_pipe(pipe)),
    ])
}

pub fn limits(kernel: &KernelFigures) -> Vec<Row> {
    let mut all = if kernel.has_code() { loops(kernel) } else { Vec::new() };
    all.extend(rows([
        ("Throughput", kernel.throughput.as_ref().map(throughput).unwrap_or_default()),
        ("Markers", markers(kernel)),
    ]));
    all
}

fn main_pipe(pipe: &MainPipe) -> String {
    let busy = percent(pipe.busy.0, pipe.span.0);
    let busy =
        if pipe.is_complete { format!("busy {busy:.1} % (modelled)") } else { "busy for an unknown time".into() };
    let mut idle: Vec<_> = pipe.idle.iter().map(|(cause, cycles)| (cause.to_string(), cycles)).collect();
    idle.push(("no wave resident".into(), pipe.no_wave));
    idle.sort_by_key(|&(_, cycles)| Reverse(cycles));
    let idle = largest_shares(idle, pipe.span);
    if idle.is_empty() { busy } else { format!("{busy}; exposed: {idle}") }
}

fn loops(kernel: &KernelFigures) -> Vec<Row> {
    let mut all = Vec::new();
    for figures in kernel.costliest_loops().into_iter().take(LOOPS_SHOWN) {
        let share = percent(figures.cycles().0, kernel.traced_cycles.0);
        if share >= LEAST_LOOP_SHARE {
            let label = if figures.depth == 0 { "Loop" } else { "Inner loop" };
            let waves = figures.waves_per_simd();
            all.extend(rows([
                (label, format!("{}: {share:.0} % of wave time; {}", place(kernel, figures), passes(figures))),
                ("A pass", format!("{}; floors for {waves:.1} waves: {}", mix(figures), floors(figures))),
            ]));
        }
    }
    all
}

fn place(kernel: &KernelFigures, figures: &LoopFigures) -> String {
    let range = format!("{}, at {:#x}-{:#x}", figures.number, figures.first.elf_address, figures.last.elf_address);
    match kernel.source_at(figures.back_edge) {
        Some(line) => format!("{range} {}", line.short()),
        None => range,
    }
}

fn passes(figures: &LoopFigures) -> String {
    let lengths = &figures.cycles_per_iteration;
    format!(
        "trips {}; cycles a pass: median {}, 95th percentile {}",
        trips(figures),
        Grouped(lengths.median()),
        Grouped(lengths.percentile(95))
    )
}

fn mix(figures: &LoopFigures) -> String {
    const SHOWN: [Class; 6] = [Class::Matrix, Class::Valu, Class::Salu, Class::Smem, Class::Lds, Class::Vmem];
    let mix = figures.mix();
    let counts = SHOWN.iter().filter_map(|class| mix.iter().find(|(counted, _)| counted == class));
    counts.map(|(class, count)| format!("{count:.0} {}", class.name())).collect::<Vec<_>>().join(", ")
}

fn floors(figures: &LoopFigures) -> String {
    let floors = figures.floors.largest_first().into_iter();
    floors.map(|(unit, floor)| format!("{} {}", unit.name(), Grouped(floor.0))).collect::<Vec<_>>().join(", ")
}

fn throughput(rates: &Throughput) -> String {
    let peak =
        |name, peak: Option<f64>, decimals| peak.map(|peak| format!(" ({name} {peak:.decimals$})")).unwrap_or_default();
    match (rates.tb_per_s, rates.tflops) {
        (Some(tb_per_s), Some(tflops)) => format!(
            "{tb_per_s:.1} TB/s with cache hits{}, {tflops:.0} TFLOPS{}, if all lanes are active",
            peak("memory's peak", rates.peak_tb_per_s, 1),
            peak("peak", rates.peak_tflops, 0)
        ),
        _ => format!(
            "{:.1} bytes with cache hits and {:.0} FLOPs in a cycle of a CU, if all lanes are active",
            rates.global_bytes_per_cycle, rates.flops_per_cycle
        ),
    }
}

pub fn counters(kernel: &KernelFigures) -> Vec<Row> {
    let counters = &kernel.counters;
    let mut parts = Vec::new();
    for counter in &counters.streamed {
        let name = counter.name.trim_start_matches("SQ_").trim_start_matches("ACTIVE_INST_");
        parts.push(match counter.utilisation {
            Some(share) => format!("{name} {:.1} %", 100.0 * share),
            None => format!("{name} {}", Grouped(counter.total)),
        });
    }
    if let Some(matrix) = counters.matrix {
        let (measured, modelled) = (Grouped(matrix.measured.0), Grouped(matrix.modelled.0));
        parts.push(format!("matrix cycles on the traced CUs: {measured} measured and {modelled} modelled"));
    }
    // The others are the raw counts behind these.
    for counter in counters.derived.iter().filter(|counter| counter.unit == "%") {
        parts.push(format!("{} {:.0} %", counter.name, counter.mean));
    }
    rows([("Counters", parts.join(", "))])
}

/// Markers come from all waves, so their shares are of the time of all.
fn markers(kernel: &KernelFigures) -> String {
    let mut regions: Vec<(&String, Cycles)> =
        kernel.markers.iter().map(|(name, figures)| (name, figures.cycles)).collect();
    regions.sort_by_key(|&(_, cycles)| Reverse(cycles));
    shares(regions.into_iter().take(MARKERS_SHOWN), kernel.occupancy.resident_cycles)
}
