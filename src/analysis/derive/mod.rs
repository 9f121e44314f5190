//! Works out what follows from a kernel's sums once all its streams are done, with what the capture's survey knows.

mod counters;
mod cu_time;
mod floors;
mod ledgers;
mod occupancy;
mod operands;
mod throughput;

use super::figures::{KernelFigures, Launch, mean};
use super::group::Group;
use crate::model::{CaptureInfo, DispatchInfo};

pub(super) fn figures(group: Group, capture: &CaptureInfo) -> KernelFigures {
    let Group { dispatches, figures: mut kernel, idle_without_waves, cus, counters } = group;
    let dispatches: Vec<_> =
        dispatches.iter().filter_map(|&position| capture.dispatches.get(position as usize)).collect();
    describe_launch(&mut kernel, &dispatches, capture);
    for (number, figures) in (1..).zip(kernel.loops.values_mut()) {
        figures.number = number;
    }
    ledgers::add(&mut kernel, idle_without_waves, capture);
    floors::add(&mut kernel, capture);
    operands::add(&mut kernel);
    kernel.cu_time = cu_time::of(&cus, capture);
    occupancy::add_limits(&mut kernel, &dispatches, cus.len(), capture);
    kernel.throughput = throughput::of(&kernel, &dispatches, capture);
    kernel.counters = counters::of(&kernel, &counters, &dispatches, capture);
    kernel
}

fn describe_launch(kernel: &mut KernelFigures, dispatches: &[&DispatchInfo], capture: &CaptureInfo) {
    let lengths = dispatches.iter().map(|dispatch| dispatch.span.end.cycles - dispatch.span.start.cycles);
    kernel.dispatch_cycles = mean(lengths.sum(), dispatches.len() as u64);
    kernel.dispatches = dispatches.iter().map(|dispatch| dispatch.number).collect();
    kernel.launch = dispatches.first().map(|first| Launch {
        resources: first.known_resources(),
        agprs: first.dispatch.agprs(capture.likely_chip()),
        workgroup_size: first.dispatch.known_workgroup_size(),
        grid_size: first.grid,
        note: capture.assumed_granules(),
    });
    kernel.occupancy.slots_per_simd = capture.chip.map(|chip| chip.slots);
}
