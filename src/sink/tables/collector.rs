//! Makes the rows that come from one stream.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::buffer::{Buffer, Flush, Outlet};
use super::destination::TablePart;
use super::markers::{Markers, Side};
use super::rows::{CounterRow, InstructionRow, IterationRow, WaveRow, wave_key};
use super::table::Table;
use crate::analysis::{Iteration, Observer, PipeDetail, ShaderMarker};
use crate::{
    CaptureInfo, CounterSample, Cycles, Event, EventKind, Instruction, Listing, Occupant, Place, Result, StreamInfo,
    Wave,
};

pub(super) struct Collector<P> {
    pub outlet: Outlet<P>,
    capture: Arc<CaptureInfo>,
    stream: StreamInfo,
    /// When the wave at each place began.
    arrivals: FxHashMap<Place, Cycles>,
    instructions: Buffer<InstructionRow>,
    waves: Buffer<WaveRow>,
    iterations: Buffer<IterationRow>,
    counters: Buffer<CounterRow>,
    markers: Markers,
}

impl<P: TablePart> Collector<P> {
    pub fn new(outlet: Outlet<P>, capture: &Arc<CaptureInfo>, stream: &StreamInfo, wanted: &[Table]) -> Self {
        Self {
            outlet,
            capture: capture.clone(),
            stream: stream.clone(),
            arrivals: FxHashMap::default(),
            instructions: Buffer::new(Table::Instructions, wanted),
            waves: Buffer::new(Table::Waves, wanted),
            iterations: Buffer::new(Table::Iterations, wanted),
            counters: Buffer::new(Table::Counters, wanted),
            markers: Markers::new(Buffer::new(Table::Markers, wanted)),
        }
    }

    /// Takes records without the analyses, which would take several times as long as all else.
    pub fn add_records(&mut self, wave: &Wave, records: &[Instruction], listing: &Listing) -> Result<()> {
        let Place { cu, simd, slot } = wave.occupant.place;
        let wave = wave_key(&self.stream, &wave.occupant);
        self.instructions.add(records.iter().map(|record| {
            let site = listing.site(record);
            InstructionRow {
                wave,
                se: self.stream.se,
                cu,
                simd,
                slot,
                start: self.stream.clock.cycles(record.start),
                stall: record.stall,
                duration: record.duration,
                class: site.map_or(record.class(), |site| site.class()),
                code_object: site.map(|site| site.code_object()),
                address: site.map(|site| site.elf_address()),
            }
        }));
        self.instructions.flush(Flush::IfFull, &mut self.outlet)
    }

    fn start_and_duration(&self, span: Range<Cycles>) -> (Cycles, Cycles) {
        let start = self.stream.clock.cycles(span.start);
        (start, self.stream.clock.cycles(span.end) - start)
    }

    /// The nearest time on the part of the timeline that is shown.
    fn within_timeline(&self, time: Cycles) -> Cycles {
        self.stream.clock.cycles(time.max(self.stream.span.start).min(self.stream.span.end))
    }

    fn add_counters(&mut self, sample: &CounterSample, time: Cycles) {
        let first = sample.counts.len() * usize::from(sample.bank);
        self.counters.add((first..).zip(sample.counts).map(|(counter, count)| CounterRow {
            name: self.capture.counter_name(counter),
            se: Some(self.stream.se),
            cu: Some(sample.cu),
            time: self.stream.clock.cycles(time),
            value: count.into(),
            unit: None,
        }));
    }

    fn write(&mut self, flush: Flush) -> Result<()> {
        self.instructions.flush(flush, &mut self.outlet)?;
        self.waves.flush(flush, &mut self.outlet)?;
        self.iterations.flush(flush, &mut self.outlet)?;
        self.counters.flush(flush, &mut self.outlet)?;
        self.markers.rows.flush(flush, &mut self.outlet)
    }
}

impl<P: TablePart> Observer for Collector<P> {
    /// The wave's key.
    type Wave = u64;

    fn begin_wave(&mut self, wave: &Wave) -> u64 {
        wave_key(&self.stream, &wave.occupant)
    }

    fn end_iteration(&mut self, wave: &mut u64, iteration: &Iteration, end: Cycles, _: bool) {
        let (start, duration) = self.start_and_duration(iteration.start..end);
        let head = iteration.of.head();
        self.iterations.add([IterationRow {
            wave: *wave,
            code_object: head.code_object(),
            loop_address: head.elf_address(),
            depth: iteration.depth,
            iteration: iteration.number,
            start,
            duration,
            complete: !iteration.is_partial,
        }]);
    }

    fn pipe_detail(&self, _: &Range<Cycles>) -> PipeDetail {
        PipeDetail::Exposures
    }

    fn arrive(&mut self, occupant: &Occupant, time: Cycles) {
        self.arrivals.insert(occupant.place, time);
        self.markers.arrive(occupant.place, wave_key(&self.stream, occupant));
    }

    fn marker(&mut self, place: Place, marker: ShaderMarker, time: Cycles) {
        self.markers.of_shader(place, marker, self.stream.clock.cycles(time));
    }

    fn leave(&mut self, occupant: &Occupant, time: Cycles, complete: bool) {
        let Some(arrival) = self.arrivals.remove(&occupant.place) else { return };
        let (start, duration) = self.start_and_duration(arrival..time);
        let dispatch = occupant.dispatch.and_then(|index| self.capture.dispatches.get(index as usize));
        let Place { cu, simd, slot } = occupant.place;
        self.waves.add([WaveRow {
            wave: wave_key(&self.stream, occupant),
            dispatch: dispatch.map(|dispatch| dispatch.number),
            se: self.stream.se,
            cu,
            simd,
            slot,
            workgroup_slot: occupant.workgroup,
            start,
            duration,
            traced: self.stream.has_instructions && self.stream.traced().holds(occupant.place),
            complete,
        }]);
    }

    fn event(&mut self, event: &Event) {
        match &event.kind {
            EventKind::Counters(sample) => self.add_counters(sample, event.time),
            // Every shader engine repeats these.
            EventKind::Api(marker) if self.stream.index == 0 => {
                let side = Side::of(event.time, &self.stream.span);
                self.markers.of_driver(marker, self.within_timeline(event.time), side);
            }
            _ => {}
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.write(Flush::IfFull)
    }

    fn finish(&mut self, _: &Listing) -> Result<()> {
        self.markers.finish(self.within_timeline(Cycles::MAX));
        self.write(Flush::All)?;
        self.outlet.part.finish()
    }
}
