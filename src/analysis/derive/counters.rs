//! Adds a kernel's counters up. The formulas for utilisation are those of the summary in AMD's ROCprof Compute Viewer.

use std::collections::BTreeMap;

use crate::analysis::figures::{Counters, DerivedCounter, KernelFigures, MatrixCheck, Merge, StreamedCounter};
use crate::analysis::group::CounterSums;
use crate::analysis::keys::Pipe;
use crate::model::{CaptureInfo, CounterSeries, Cycles, DispatchInfo, FilterInForce, Moment};

const BUSY_CU: &str = "SQ_BUSY_CU_CYCLES";
const MATRIX_BUSY: &str = "SQ_VALU_MFMA_BUSY_CYCLES";

/// What a counter is multiplied by before it is divided by [`BUSY_CU`].
fn weight(name: &str) -> Option<f64> {
    match name {
        // It counts cycles, where the others count fours.
        MATRIX_BUSY => Some(0.25),
        "SQ_ACTIVE_INST_LDS" | "SQ_ACTIVE_INST_VMEM" | "SQ_ACTIVE_INST_FLAT" => Some(2.0),
        "SQ_ACTIVE_INST_VALU" | "SQ_ACTIVE_INST_SCA" | "SQ_ACTIVE_INST_MISC" => Some(1.0),
        _ => None,
    }
}

pub(super) fn of(
    kernel: &KernelFigures,
    by_cu: &BTreeMap<(u32, u8), CounterSums>,
    dispatches: &[&DispatchInfo],
    capture: &CaptureInfo,
) -> Counters {
    let mut on_all = CounterSums::default();
    let mut on_traced = CounterSums::default();
    for (&(se, cu), &sums) in by_cu {
        on_all.absorb(sums);
        if kernel.simds.keys().any(|simd| (simd.se, simd.cu) == (se, cu)) {
            on_traced.absorb(sums);
        }
    }
    let sum_of =
        |sums: CounterSums, name: &str| *sums.0.get(capture.counter_names.iter().position(|known| known == name)?)?;

    let busy = sum_of(on_all, BUSY_CU).filter(|&busy| busy > 0);
    let mut streamed = Vec::new();
    for (number, total) in on_all.0.into_iter().enumerate() {
        let Some(total) = total else { continue };
        let name = capture.counter_name(number);
        let utilisation = weight(&name).zip(busy).map(|(weight, busy)| weight * total as f64 / busy as f64);
        streamed.push(StreamedCounter { name, total, utilisation });
    }

    // A counter counts for the whole CU, whatever the filters.
    let is_comparable = kernel.has_code() && !capture.filters.iter().any(FilterInForce::hides_neighbours);
    let measured = sum_of(on_traced, MATRIX_BUSY).filter(|_| is_comparable).map(Cycles);
    Counters {
        streamed,
        matrix: measured.map(|measured| MatrixCheck { measured, modelled: kernel.pipes().busy[Pipe::Matrix] }),
        derived: capture.counters.iter().filter_map(|series| derived(series, dispatches)).collect(),
    }
}

/// A sample holds until the next one.
fn derived(series: &CounterSeries<Moment>, dispatches: &[&DispatchInfo]) -> Option<DerivedCounter> {
    let count_until = |moment: Moment| series.samples.partition_point(|(time, _)| time.cycles <= moment.cycles);
    let mut values = Vec::new();
    for dispatch in dispatches {
        let during = count_until(dispatch.span.start).saturating_sub(1)..count_until(dispatch.span.end);
        values.extend(series.samples.get(during)?.iter().map(|&(_, value)| value));
    }
    let max = values.iter().copied().reduce(f64::max)?;
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    Some(DerivedCounter { name: series.name.clone(), unit: series.unit, mean, max })
}
