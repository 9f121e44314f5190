//! Outside the budget's window, a timeline works out less. Its judge is the timeline without a budget.

use std::sync::Arc;

use sqtt2perfetto::analysis::{Analyzer, Grouping, KernelFigures, Profile, Profiler};
use sqtt2perfetto::{
    Capture, CaptureInfo, CaptureSummary, Cycles, InputOptions, Options, PerfettoOptions, PerfettoSink, Result,
    StreamInfo, TraceSink,
};

use crate::support::emit::{Script, TRACED_CU, place};
use crate::support::simulate::Simulation;
use crate::support::trace::{Slice, Trace};
use crate::support::{CHIPS as ALL_CHIPS, generation, random};

const CHIPS: [&str; 2] = ["gfx942", "gfx1200"];
const BUDGET: u64 = 3000;

fn gemm(chip: &'static str) -> Capture {
    Simulation { trips: 100, workgroups: 4, ..Simulation::new(chip, "gemm") }.capture()
}

fn timeline(capture: &Capture, max_instructions: Option<u64>) -> Trace {
    let mut options = PerfettoOptions::default();
    options.max_instructions = max_instructions;
    let mut bytes = Vec::new();
    let mut sink = PerfettoSink::new(&mut bytes, options);
    sqtt2perfetto::run(std::slice::from_ref(capture), &Options::default(), &mut sink).unwrap();
    Trace::parse(&bytes)
}

#[test]
fn the_findings_are_those_of_the_whole_capture() {
    for capture in CHIPS.map(gemm) {
        let [cut, whole] = [Some(BUDGET), None].map(|budget| timeline(&capture, budget));
        assert!(cut.of("instruction").len() < whole.of("instruction").len() / 2);
        assert_eq!(format!("{:?}", cut.of("finding")), format!("{:?}", whole.of("finding")));
    }
}

/// Adds up a capture with one kind of profiler.
struct Ledgers {
    profiler: fn(u32) -> Profiler,
    profile: Profile,
    kernels: Vec<KernelFigures>,
}

impl TraceSink for Ledgers {
    type Stream = Analyzer<Profiler>;

    fn begin_stream(&mut self, _: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<Self::Stream> {
        Ok(Analyzer::new((self.profiler)(stream.se)))
    }

    fn end_stream(&mut self, stream: Self::Stream) -> Result<()> {
        self.profile.add(stream.into_observer().into_profile());
        Ok(())
    }

    fn end_capture(&mut self, capture: &CaptureInfo, _: &mut CaptureSummary) -> Result<()> {
        self.kernels = std::mem::take(&mut self.profile).into_kernels(capture);
        Ok(())
    }
}

/// The kernels of a capture, once it is checked that their ledgers and findings need nothing that a timeline leaves out.
fn kernels(capture: &Capture, options: &Options) -> Vec<KernelFigures> {
    let [for_findings, whole] = [Profiler::for_findings, |se| Profiler::new(se, Grouping::Kernel)].map(|profiler| {
        let mut sink = Ledgers { profiler, profile: Profile::default(), kernels: Vec::new() };
        sqtt2perfetto::run(std::slice::from_ref(capture), options, &mut sink).unwrap();
        sink.kernels
    });
    let ledgers = |kernels: &[KernelFigures]| {
        Vec::from_iter(kernels.iter().map(|kernel| format!("{:?} {:?}", kernel.main_pipe, kernel.findings)))
    };
    assert_eq!(ledgers(&for_findings), ledgers(&whole));
    whole
}

#[test]
fn no_ledger_depends_on_the_slices() {
    for chip in ALL_CHIPS {
        let random = |seed| {
            Capture::from_bytes("rare", random::rare_paths(generation(chip), seed, 4000), &InputOptions::default())
        };
        for capture in (0..8).map(|seed| random(seed).unwrap()).chain([gemm(chip)]) {
            let mut options = Options::default();
            let span = kernels(&capture, &options).iter().map(|kernel| kernel.pipes().span.0).max().unwrap();
            options.filter.cycles = Some(Cycles(0)..Cycles(1000 + span / 9));
            kernels(&capture, &options);
        }
    }
}

#[test]
fn a_dispatch_has_the_simd_only_while_it_has_waves_there() {
    const SCALAR: [u64; 2] = [1, 0];
    const VECTOR: [u64; 2] = [5, 10];
    let (long, short) = (place(TRACED_CU, 0, 0), place(TRACED_CU, 0, 1));
    let mut script = Script::new(generation("gfx942"));
    script.dispatch(20, 0, 0x1000);
    script.wave_start(40, long, &[]);
    script.dispatch(80, 0, 0x2000);
    script.wave_start(100, short, &[]);
    script.issue(120, short, SCALAR);
    script.wave_end(200, short);
    for (time, op) in [(60, SCALAR), (300, SCALAR), (400, SCALAR), (500, SCALAR), (600, VECTOR)] {
        script.issue(time, long, op);
    }
    script.wave_end(2000, long);
    let capture = Capture::from_bytes("shared", script.assemble(0), &InputOptions::default()).unwrap();
    let mut spans = Vec::from_iter(kernels(&capture, &Options::default()).iter().map(|kernel| kernel.pipes().span.0));
    spans.sort();
    assert_eq!(spans, [100, 1860]);
}

#[test]
fn the_pipes_hold_all_work_of_the_window() {
    for capture in CHIPS.map(gemm) {
        let trace = timeline(&capture, Some(BUDGET));
        let rows = [("vector", "VALU"), ("lds", "LDS"), ("memory", "VMEM"), ("matrix", "MATRIX")];
        for (pipe, class) in rows {
            let on_pipe = trace.of("pipe").into_iter().filter(|slice| slice.args["pipe"] == pipe);
            let in_slices: u64 = on_pipe.map(|slice| slice.number("instructions")).sum();
            let drawn = trace.of("instruction").iter().filter(|slice| slice.args["class"] == class).count() as u64;
            // A few instructions start on one side of an edge, and issue on the other.
            assert!(drawn > 50 && in_slices.abs_diff(drawn) <= 16, "{pipe}: {in_slices} of {drawn}");
        }
    }
}

#[test]
fn the_matrix_row_has_no_hole_in_the_window() {
    for capture in CHIPS.map(gemm) {
        let trace = timeline(&capture, Some(BUDGET));
        let row = &trace.of("pipe_idle")[0].track;
        let slices = Vec::from_iter(trace.slices.iter().filter(|slice| slice.track == *row));
        let covered: u64 = slices.iter().copied().map(Slice::length).sum();
        let starts = Vec::from_iter(trace.of("instruction").iter().map(|slice| slice.start));
        let window = starts.iter().max().unwrap() - starts.iter().min().unwrap();
        assert!((window..window + window / 20).contains(&covered), "{covered} of {window}");
    }
}
