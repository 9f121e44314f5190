//! Records as tab-separated text. docs/command-line.md has the format.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{
    Address, CaptureInfo, Event, EventKind, Instruction, Listing, MarkerPhase, Needs, Place, Result, ShaderData, Spool,
    StateSpan, StreamInfo, StreamSink, TraceSink, Wave, WaveId,
};

/// Writes every record as a row of text, with times in each stream's own cycles.
pub struct DumpSink<W> {
    out: W,
    spool_folder: Option<PathBuf>,
}

impl<W: Write> DumpSink<W> {
    /// Writes to `out`, which should be buffered.
    pub fn new(out: W) -> Self {
        Self { out, spool_folder: None }
    }

    /// Keeps the rows that wait for their turn in `folder`, and not in the system's folder for temporary files.
    pub fn spooling_in(self, folder: impl Into<PathBuf>) -> Self {
        Self { spool_folder: Some(folder.into()), ..self }
    }
}

impl<W: Write> TraceSink for DumpSink<W> {
    type Stream = DumpStream;

    fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        needs.executions = false;
        needs
    }

    fn begin_capture(&mut self, capture: &Arc<CaptureInfo>) -> Result<()> {
        Ok(writeln!(self.out, "capture\t{}", capture.name)?)
    }

    fn begin_stream(&mut self, capture: &Arc<CaptureInfo>, stream: &StreamInfo) -> Result<DumpStream> {
        let mut rows = Spool::new(self.spool_folder.as_deref());
        writeln!(rows, "stream\t{}", stream.se)?;
        writeln!(rows, "gfxip\t{}", capture.generation.gfxip())?;
        Ok(DumpStream { rows, waves: FxHashMap::default(), spool_folder: self.spool_folder.clone() })
    }

    fn end_stream(&mut self, stream: DumpStream) -> Result<()> {
        Ok(stream.rows.copy_to(&mut self.out)?)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}

/// The per-stream half of [`DumpSink`].
pub struct DumpStream {
    rows: Spool,
    waves: FxHashMap<WaveId, WaveRows>,
    spool_folder: Option<PathBuf>,
}

/// A wave's own row comes first but needs its end, so its other rows wait here.
struct WaveRows {
    states: Spool,
    instructions: Spool,
}

impl WaveRows {
    fn new(spool_folder: Option<&Path>) -> Self {
        Self { states: Spool::new(spool_folder), instructions: Spool::new(spool_folder) }
    }
}

impl DumpStream {
    fn rows_of(&mut self, wave: &Wave) -> &mut WaveRows {
        self.waves.entry(wave.id).or_insert_with(|| WaveRows::new(self.spool_folder.as_deref()))
    }
}

impl StreamSink for DumpStream {
    fn instructions(&mut self, wave: &Wave, records: &[Instruction], listing: &Listing) -> Result<()> {
        let rows = &mut self.rows_of(wave).instructions;
        for record in records {
            write!(
                rows,
                "inst\t{}\t{}\t{}\t{}\t",
                record.start,
                record.stall,
                record.duration,
                record.category.name()
            )?;
            match listing.site(record) {
                Some(site) => writeln!(rows, "{}\t{}", Columns(site.address()), site.text())?,
                None => writeln!(rows, "{}", Columns(Address::default()))?,
            }
        }
        Ok(())
    }

    fn states(&mut self, wave: &Wave, states: &[StateSpan]) -> Result<()> {
        let rows = &mut self.rows_of(wave).states;
        for span in states {
            writeln!(rows, "state\t{}\t{}", span.state.name(), span.cycles())?;
        }
        Ok(())
    }

    fn end_wave(&mut self, wave: &Wave, _: &Listing) -> Result<()> {
        writeln!(self.rows, "wave\t{}\t{}\t{}\t{}", Columns(wave.occupant.place), wave.begin, wave.end, wave.contexts)?;
        if let Some(held) = self.waves.remove(&wave.id) {
            held.states.copy_to(&mut self.rows)?;
            held.instructions.copy_to(&mut self.rows)?;
        }
        Ok(())
    }

    fn event(&mut self, event: &Event) -> Result<()> {
        Ok(write_event(&mut self.rows, event)?)
    }

    fn finish(&mut self, _: &Listing) -> Result<()> {
        Ok(self.rows.set_aside()?)
    }
}

/// Displays a value as several columns.
struct Columns<T>(T);

impl fmt::Display for Columns<Address> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\t{:#x}", self.0.object, self.0.offset)
    }
}

impl fmt::Display for Columns<Place> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\t{}\t{}", self.0.cu, self.0.simd, self.0.slot)
    }
}

// The lint points out a new kind of event that has no row yet.
#[warn(clippy::wildcard_enum_match_arm)]
fn write_event(out: &mut impl Write, event: &Event) -> io::Result<()> {
    let time = event.time;
    match &event.kind {
        EventKind::WaveStart(wave) => {
            writeln!(out, "occupancy\t{time}\t{}\tstart\t{}", Columns(wave.place), Columns(wave.entry))
        }
        EventKind::WaveEnd(wave) => {
            writeln!(out, "occupancy\t{time}\t{}\tend\t{}", Columns(wave.place), Columns(wave.entry))
        }
        EventKind::Dispatch(dispatch) => {
            let [x, y, z] = dispatch.workgroup_size;
            writeln!(out, "dispatch\t{time}\t{}\t{}\t{x}\t{y}\t{z}", dispatch.queue, Columns(dispatch.entry))
        }
        EventKind::Register(write) => {
            writeln!(out, "register\t{time}\t{}\t{}\t{:#x}", write.queue, write.name(), write.value)
        }
        EventKind::Hardware(hardware) => writeln!(out, "event\t{time}\t{}\t{}", hardware.name, hardware.value),
        EventKind::Load(load) => writeln!(out, "load\t{time}\t{}\t{:#x}\t{:#x}", load.id, load.base, load.size),
        EventKind::Unload(id) => writeln!(out, "unload\t{time}\t{id}"),
        EventKind::Realtime(tick) => writeln!(out, "realtime\t{time}\t{tick}"),
        EventKind::ShaderData(data) => {
            writeln!(out, "shaderdata\t{time}\t{}\t{}\t{:#x}", Columns(data.place), flags(data), data.value)
        }
        EventKind::Counters(sample) => {
            let [a, b, c, d] = sample.counts;
            writeln!(out, "perf\t{time}\t{}\t{}\t{a}\t{b}\t{c}\t{d}", sample.cu, sample.bank)
        }
        EventKind::OtherSimd(op) => {
            writeln!(out, "other-simd\t{time}\t{}\t{}\t{}", op.cycles, op.cu, op.category.name())
        }
        EventKind::Api(marker) => {
            let phase = match marker.phase {
                MarkerPhase::Begin => "begin",
                MarkerPhase::End => "end",
                MarkerPhase::Instant => "instant",
            };
            writeln!(out, "marker\t{time}\t{}\t{phase}\t{}", marker.queue, marker.name)
        }
        EventKind::Damage(damage) => writeln!(out, "damage\t{time}\t{}\t{}\t{damage}", event.offset, damage.kind()),
        #[allow(unreachable_patterns, reason = "outside the crate, the enum is open")]
        _ => Ok(()),
    }
}

fn flags(data: &ShaderData) -> u8 {
    const SHORT: u8 = 1;
    const FROM_HANDLER: u8 = 2;
    let mut flags = 0;
    if data.short {
        flags |= SHORT;
    }
    if data.from_handler {
        flags |= FROM_HANDLER;
    }
    flags
}
