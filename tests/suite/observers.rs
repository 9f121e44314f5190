//! What an observer is told of a wave's records, whether it takes them in runs or one by one.

use std::sync::Arc;

use sqtt2perfetto::analysis::{
    Analyzer, Executed, Executions, Grouping, Iteration, Observer, Profile, Profiler, Stretches,
};
use sqtt2perfetto::{
    Capture, CaptureInfo, CaptureSummary, Cycles, InputOptions, Listing, Options, Result, StreamInfo, TraceSink, Wave,
};

use crate::support::simulate::Simulation;
use crate::support::{CHIPS, generation, random};

/// A profiler that is told of waves alone. On the way, this checks what the calls promise.
struct Checked {
    profiler: Profiler,
    takes_runs: bool,
}

struct CheckedWave {
    profiled: <Profiler as Observer>::Wave,
    records: u64,
    booked_until: Cycles,
}

impl Observer for Checked {
    type Wave = CheckedWave;

    fn begin_wave(&mut self, wave: &Wave) -> CheckedWave {
        CheckedWave { profiled: self.profiler.begin_wave(wave), records: 0, booked_until: wave.begin }
    }

    fn begin_iteration(&mut self, wave: &mut CheckedWave, iteration: &Iteration) {
        self.profiler.begin_iteration(&mut wave.profiled, iteration);
    }

    fn instructions(&mut self, wave: &mut CheckedWave, executions: Executions) {
        let function_of = |executed: Executed| executed.site.map(|site| site.function_start());
        let function = function_of(executions.iter().next().expect("no run is empty"));
        for executed in executions.iter() {
            assert_eq!((executed.number, function_of(executed)), (wave.records, function));
            assert_eq!(executed.site.is_some(), executed.record.has_address());
            wave.records += 1;
            if !self.takes_runs {
                self.profiler.instruction(&mut wave.profiled, &executed);
            }
        }
        if self.takes_runs {
            self.profiler.instructions(&mut wave.profiled, executions);
        }
    }

    fn stretches(&mut self, wave: &mut CheckedWave, stretches: Stretches) {
        for stretch in stretches.iter() {
            assert!(stretch.span.start == wave.booked_until && !stretch.span.is_empty());
            wave.booked_until = stretch.span.end;
        }
        self.profiler.stretches(&mut wave.profiled, stretches);
    }

    fn end_iteration(&mut self, wave: &mut CheckedWave, iteration: &Iteration, end: Cycles, leaves: bool) {
        self.profiler.end_iteration(&mut wave.profiled, iteration, end, leaves);
    }

    fn end_wave(&mut self, state: CheckedWave, wave: &Wave) {
        assert!(state.records == 0 || state.booked_until >= wave.span().end);
        self.profiler.end_wave(state.profiled, wave);
    }

    fn finish(&mut self, listing: &Listing) -> Result<()> {
        self.profiler.finish(listing)
    }
}

#[derive(Default)]
struct Figures {
    takes_runs: bool,
    profile: Profile,
    records: u64,
    printed: String,
}

impl TraceSink for Figures {
    type Stream = Analyzer<Checked>;

    fn begin_stream(&mut self, _: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<Self::Stream> {
        Ok(Analyzer::new(Checked { profiler: Profiler::new(stream.se, Grouping::Kernel), takes_runs: self.takes_runs }))
    }

    fn end_stream(&mut self, stream: Self::Stream) -> Result<()> {
        self.profile.add(stream.into_observer().profiler.into_profile());
        Ok(())
    }

    fn end_capture(&mut self, capture: &CaptureInfo, summary: &mut CaptureSummary) -> Result<()> {
        let kernels = std::mem::take(&mut self.profile).into_kernels(capture);
        self.records = kernels.iter().map(|kernel| kernel.records).sum();
        assert_eq!(self.records, summary.instructions);
        for kernel in kernels {
            let by_loop = Vec::from_iter(kernel.loops.values().map(|figures| &figures.work));
            let by_instruction = kernel.instructions.values();
            let by_instruction =
                Vec::from_iter(by_instruction.map(|row| (row.cost, row.taken, row.blocked, &row.waits_for)));
            let in_all = (kernel.records_with_address, &kernel.work, &kernel.waits);
            self.printed += &format!("{in_all:?} {by_loop:?} {by_instruction:?}");
        }
        Ok(())
    }
}

#[test]
fn records_add_up_to_the_same_in_runs_and_one_by_one() {
    for chip in CHIPS {
        let without_code = random::rare_paths(generation(chip), 1, 4000);
        let without_code = Capture::from_bytes("rare", without_code, &InputOptions::default()).unwrap();
        let with_code =
            ["gemm", "control"].map(|kernel| Simulation { trips: 200, ..Simulation::new(chip, kernel) }.capture());
        for capture in with_code.into_iter().chain([without_code]) {
            let [in_runs, one_by_one] = [true, false].map(|takes_runs| {
                let mut figures = Figures { takes_runs, ..Figures::default() };
                sqtt2perfetto::run(std::slice::from_ref(&capture), &Options::default(), &mut figures).unwrap();
                assert!(figures.records > 0);
                figures.printed
            });
            assert!(in_runs == one_by_one, "{chip}");
        }
    }
}
