//! The library as a program uses it: pulling, cancelling, failing, and testing a sink.

use std::error::Error as _;
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use sqtt2perfetto::{
    Batch, Capture, CaptureInfo, CaptureReader, Category, Chip, CodeProblem, Cycles, Error, InputOptions, InputProblem,
    Instruction, Item, Listing, ListingBuilder, Loop, Needs, Options, Place, Result, Site, Source, StreamInfo,
    StreamReader, StreamSink, Summary, TraceSink, Warning, Wave, WaveId,
};

use crate::support::simulate::Simulation;
use crate::support::{CHIPS, Folder, on_threads};

/// A capture whose stream takes several batches.
fn long_capture(chip: &'static str) -> (Capture, Simulation) {
    let simulation = Simulation { trips: 1000, ..Simulation::new(chip, "gemm") };
    (simulation.capture(), simulation)
}

fn reader(capture: &Capture, options: &Options) -> StreamReader {
    CaptureReader::new(capture, options, Needs::records_only()).unwrap().stream(0).unwrap()
}

/// Calls a function with every part of a wave.
struct Watcher<F> {
    on_records: F,
    is_finished: bool,
}

impl<F: Fn(&StreamInfo) -> Result<()> + Clone + Send> TraceSink for Watcher<F> {
    type Stream = WatchedStream<F>;

    fn begin_stream(&mut self, _: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<Self::Stream> {
        Ok(WatchedStream(self.on_records.clone(), stream.clone()))
    }

    fn finish(&mut self) -> Result<()> {
        self.is_finished = true;
        Ok(())
    }
}

struct WatchedStream<F>(F, StreamInfo);

impl<F: Fn(&StreamInfo) -> Result<()> + Send> StreamSink for WatchedStream<F> {
    fn instructions(&mut self, _: &Wave, _: &[Instruction], _: &Listing) -> Result<()> {
        self.0(&self.1)
    }
}

#[test]
fn a_reader_outlives_its_capture_and_gives_each_wave_its_path() {
    for chip in CHIPS {
        let (capture, simulation) = long_capture(chip);
        let mut stream = reader(&capture, &Options::default());
        drop(capture);
        let pull = move || {
            let mut paths: Vec<Vec<u64>> = Vec::new();
            let mut batches = 0;
            while let Some(batch) = stream.next_batch().unwrap() {
                batches += 1;
                for item in batch.items() {
                    match item {
                        Item::BeginWave(_) => paths.push(Vec::new()),
                        Item::Records { wave, instructions, .. } => {
                            let address = |record| batch.listing().site(record).unwrap().elf_address();
                            paths[wave.id.0 as usize].extend(instructions.iter().map(address));
                        }
                        _ => {}
                    }
                }
            }
            assert!(stream.next_batch().unwrap().is_none());
            (paths, batches, stream.into_summary())
        };
        let (paths, batches, summary) = std::thread::spawn(pull).join().unwrap();
        let expected: Vec<_> = simulation.recorded().iter().map(|step| step.address).collect();
        assert!(batches > 1 && !paths.is_empty() && paths.iter().all(|path| *path == expected), "{chip}");
        assert_eq!(summary.instructions_with_address as usize, paths.len() * expected.len(), "{chip}");
    }
}

#[test]
fn decoding_ahead_gives_the_same_batches() {
    let (capture, _) = long_capture("gfx942");
    let describe = |batch: Batch| format!("{:?}", batch.items().collect::<Vec<_>>());
    let mut pulled = Vec::new();
    let mut stream = reader(&capture, &Options::default());
    while let Some(batch) = stream.next_batch().unwrap() {
        pulled.push(describe(batch));
    }
    let mut pushed = Vec::new();
    let push = |batch: Batch| {
        pushed.push(describe(batch));
        Ok(())
    };
    on_threads(2, || reader(&capture, &Options::default()).for_each_batch(push)).unwrap();
    assert!(pulled.len() > 16 && pulled == pushed, "{} and {} batches", pulled.len(), pushed.len());
}

#[test]
fn a_reader_applies_the_filter_and_counts_as_a_run_does() {
    let (capture, _) = long_capture("gfx942");
    let mut options = Options::default();
    options.filter.simd = vec![2];
    options.filter.cycles = Some(Cycles(5000)..Cycles(9000));
    let mut stream = reader(&capture, &options);
    let clock = stream.info().clock.clone();
    let mut count = 0;
    while let Some(batch) = stream.next_batch().unwrap() {
        for (wave, records) in batch.instructions() {
            assert_eq!(wave.occupant.place.simd, 2);
            assert!(records.iter().all(|record| (5000..9000).contains(&clock.cycles(record.start).0)));
            count += records.len() as u64;
        }
    }
    let summary = sqtt2perfetto::run(&[capture], &options, &mut ()).unwrap();
    assert!(count > 0 && count == summary.captures[0].instructions && count == stream.into_summary().instructions);
}

#[test]
fn a_cancelled_run_stops_at_its_next_batch() {
    for threads in [1, 2] {
        let cancel = Arc::new(AtomicBool::new(false));
        let mut options = Options::default();
        options.cancel = Some(cancel.clone());
        options.progress = Some(Arc::default());
        let on_records = |_: &StreamInfo| {
            cancel.store(true, Ordering::Relaxed);
            Ok(())
        };
        let mut sink = Watcher { on_records, is_finished: false };
        let captures = [long_capture("gfx942").0];
        let result = on_threads(threads, || sqtt2perfetto::run(&captures, &options, &mut sink));
        let (done, expected) = options.progress.as_ref().unwrap().bytes();
        assert!(
            matches!(result, Err(Error::Cancelled)) && !sink.is_finished && done < expected,
            "{done} of {expected}"
        );
        assert!(matches!(sqtt2perfetto::survey(&captures[0], &options), Err(Error::Cancelled)));
    }
}

#[test]
fn a_sinks_own_error_comes_back_as_it_is() {
    let folder = Folder::new();
    let simulation = Simulation { trips: 1000, ..Simulation::new("gfx942", "gemm") };
    for se in 0..2 {
        folder.write(&format!("c/7_1_shader_engine_{se}_1.att"), simulation.stream(se));
    }
    // The first stream is stopped because the second fails, and must not hide the reason.
    let on_records = |stream: &StreamInfo| match stream.se {
        0 => Ok(()),
        _ => Err(io::Error::new(io::ErrorKind::NotFound, "no table of weights").into()),
    };
    let captures = sqtt2perfetto::open(folder.path("c")).unwrap();
    let mut sink = Watcher { on_records, is_finished: false };
    let error = on_threads(2, || sqtt2perfetto::run(&captures, &Options::default(), &mut sink)).unwrap_err();
    assert_eq!(error.to_string(), "no table of weights");
    assert!(matches!(error, Error::Output(cause) if cause.kind() == io::ErrorKind::NotFound));
}

#[test]
fn problems_keep_their_cause() {
    let error = sqtt2perfetto::run(&[Capture::default()], &Options::default(), &mut ()).unwrap_err();
    assert!(matches!(error, Error::Input { cause: InputProblem::NoStream, .. }), "{error}");

    let folder = Folder::new();
    let error = sqtt2perfetto::open(folder.path("missing.att")).map(drop).unwrap_err();
    let Error::Input { cause: InputProblem::Unreadable(cause), .. } = &error else { panic!("{error}") };
    assert_eq!(cause.downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::NotFound);
    assert!(error.source().is_some());

    Simulation::new("gfx942", "gemm").write(&folder, "c");
    folder.write("c/7_gfx942_code_object_id_1.out", "");
    let captures = sqtt2perfetto::open(folder.path("c")).unwrap();
    let summary = sqtt2perfetto::run(&captures, &Options::default(), &mut ()).unwrap().captures.remove(0);
    assert!(matches!(summary.typed_warnings[0], Warning::UnusableCodeObject { problem: CodeProblem::Empty, .. }));
    assert_eq!(summary.warnings, summary.typed_warnings.iter().map(Warning::to_string).collect::<Vec<_>>());
}

#[test]
fn a_capture_without_a_file_is_dated_by_the_given_present() {
    let capture = Capture::from_bytes("c", Simulation::new("gfx942", "gemm").stream(0), &InputOptions::default());
    let mut options = Options::default();
    options.now = Some(SystemTime::UNIX_EPOCH + Duration::from_secs(5));
    let info = sqtt2perfetto::survey(&capture.unwrap(), &options).unwrap();
    assert_eq!((info.host_time.unix_start + info.span.end.nanos).0, 5_000_000_000);
}

#[test]
fn a_sink_can_be_tested_with_records_made_by_hand() {
    #[derive(Default)]
    struct StallsInLoops(Cycles);

    impl StreamSink for StallsInLoops {
        fn instructions(&mut self, _: &Wave, records: &[Instruction], listing: &Listing) -> Result<()> {
            let is_in_loop =
                |record: &&Instruction| listing.site(record).and_then(|site| site.innermost_loop()).is_some();
            self.0 += records.iter().filter(is_in_loop).map(|record| record.stall).sum();
            Ok(())
        }
    }

    let listing = ListingBuilder::new(Chip::named("gfx1100").unwrap())
        .function("_Z6kernelv", 0x100)
        .instruction(0x100, "s_waitcnt vmcnt(0)")
        .instruction(0x104, "s_waitcnt lgkmcnt(0)")
        .instruction(0x108, "s_cbranch_scc1 65534")
        .instruction(0x10C, "s_endpgm")
        .build();
    let wait = |address, start, issued| {
        let site = listing.site_at_address(0, address).unwrap();
        assert_eq!(site.function().unwrap().name, "kernel");
        site.attach(Instruction::new(Category::Immed, Cycles(start), Cycles(issued), Cycles(1)))
    };
    let wave = Wave::new(WaveId(0), Place::default(), Cycles(0)..Cycles(200));
    let mut sink = StallsInLoops::default();
    sink.instructions(&wave, &[wait(0x100, 0, 100), wait(0x104, 101, 131)], &listing).unwrap();
    assert_eq!(sink.0, Cycles(30));
}

/// A released type must keep the traits that the compiler gives it unasked.
const _: () = {
    const fn is_plain_data<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
    const fn is_owned<T: Send + 'static>() {}
    is_plain_data::<(Source, Capture, CaptureInfo, Summary, Options, InputOptions, Wave)>();
    is_plain_data::<(Listing, Site, Loop)>();
    is_owned::<(CaptureReader, StreamReader)>();
};
