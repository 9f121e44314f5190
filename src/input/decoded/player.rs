//! Plays a shader engine of a decoded folder in order of time, as if its raw stream were being decoded.
//!
//! The waves that run side by side are read side by side, a part at a time, so none is ever whole in memory.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::event_files::FileKind;
use super::events::Events;
use super::stream::DecodedStream;
use super::wave_file::WaveFile;
use crate::decode::{Item, Records, StepOutput};
use crate::limits;
use crate::model::{Cycles, Damage, Event, EventKind, MetadataProblem, Occupant, Place, Wave, WaveId};

pub(crate) struct Player {
    stream: Arc<DecodedStream>,
    /// Whether to report hardware events and the other SIMD's ops.
    minor_events: bool,
    events: Events,
    /// The waves that are running, by the events so far.
    occupants: FxHashMap<Place, Resident>,
    /// How many of the stream's listed waves have been opened.
    waves_opened: usize,
    open: Vec<OpenWave>,
    bytes_done: u64,
    damage_count: u64,
    latest: Cycles,
    finished: bool,
}

struct Resident {
    occupant: Occupant,
    since: Cycles,
}

struct OpenWave {
    wave: Wave,
    /// Its position among the stream's listed waves.
    listed: usize,
    file: WaveFile,
    /// The part that has been read and not yet handed on.
    part: Records,
    /// The time at which that part is handed on. Every wave that begins before then must have been opened.
    due: Cycles,
    /// Whether more parts may follow it.
    outlook: Result<bool, MetadataProblem>,
}

impl Player {
    /// A step has about as many records as one of a raw stream.
    const RECORDS_PER_STEP: usize = 8192;
    const ITEMS_PER_STEP: usize = 2048;
    /// This is twice the slots of a CU, so only a corrupt index makes a wave wait for its turn.
    const MOST_OPEN_WAVES: usize = 256;

    pub fn new(stream: Arc<DecodedStream>, minor_events: bool) -> Self {
        let mut kinds = vec![FileKind::Counters, FileKind::ShaderData];
        if minor_events {
            kinds.push(FileKind::OtherSimd);
        }
        Self {
            events: Events::new(&stream, &kinds),
            stream,
            minor_events,
            occupants: FxHashMap::default(),
            waves_opened: 0,
            open: Vec::new(),
            bytes_done: 0,
            damage_count: 0,
            latest: Cycles(0),
            finished: false,
        }
    }

    /// About how many bytes of the wave files have been read.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_done + self.open.iter().map(|open| open.file.bytes_read()).sum::<u64>()
    }

    /// Appends the next items. Returns false, and appends nothing, once the stream is done.
    pub fn step(&mut self, output: &mut StepOutput) -> bool {
        if self.finished {
            return false;
        }
        let mut records = 0;
        for _ in 0..Self::ITEMS_PER_STEP {
            let next_part = (0..self.open.len()).min_by_key(|&position| self.open[position].due);
            let due = next_part.map_or(Cycles::MAX, |position| self.open[position].due);
            let next_begin = self.next_begin().filter(|&begin| begin <= due);
            if let Some(event) = self.events.next_until(next_begin.unwrap_or(due)) {
                self.event(event, output);
            } else if next_begin.is_some() {
                self.begin_wave(output);
            } else if let Some(position) = next_part {
                records += self.open[position].part.instructions.len();
                self.hand_on_part(position, output);
            } else {
                self.finish(output);
            }
            if self.finished || records >= Self::RECORDS_PER_STEP {
                break;
            }
        }
        true
    }

    fn next_begin(&self) -> Option<Cycles> {
        let listed = self.stream.listed.waves.get(self.waves_opened)?;
        (self.open.len() < Self::MOST_OPEN_WAVES).then_some(listed.begin)
    }

    fn event(&mut self, event: Event, output: &mut StepOutput) {
        self.latest = self.latest.max(event.time);
        match &event.kind {
            EventKind::WaveStart(occupant) => {
                self.occupants.insert(occupant.place, Resident { occupant: occupant.clone(), since: event.time });
            }
            EventKind::WaveEnd(occupant) => {
                self.occupants.remove(&occupant.place);
            }
            EventKind::Dispatch(dispatch) if !dispatch.was_seen() => return,
            EventKind::Hardware(_) if !self.minor_events => return,
            EventKind::Damage(_) => {
                self.damage_count += 1;
                if self.damage_count > limits::DAMAGE_REPORTS {
                    return;
                }
            }
            _ => {}
        }
        output.items.push(Item::Event(event));
    }

    fn bad_file(&mut self, listed: usize, problem: &MetadataProblem, output: &mut StepOutput) {
        let damage = self.stream.damage(&self.stream.listed.waves[listed].file_name, problem);
        self.event(Event::new(self.latest, EventKind::Damage(damage)), output);
    }

    fn begin_wave(&mut self, output: &mut StepOutput) {
        let listed = self.waves_opened;
        self.waves_opened += 1;
        let file = match WaveFile::open(&self.stream, &self.stream.listed.waves[listed]) {
            Ok(file) => file,
            Err(problem) => return self.bad_file(listed, &problem, output),
        };
        let occupant = match self.occupants.get(&file.place) {
            Some(resident) => resident.occupant.clone(),
            None => Occupant { place: file.place, ..Occupant::default() },
        };
        let wave = Wave { id: WaveId(listed as u64), occupant, begin: file.begin, ..Wave::default() };
        output.items.push(Item::Begin(Box::new(wave.clone())));
        let mut open = OpenWave { due: wave.begin, wave, listed, file, part: Records::default(), outlook: Ok(true) };
        open.read_next_part(output);
        self.open.push(open);
    }

    fn hand_on_part(&mut self, position: usize, output: &mut StepOutput) {
        let open = &mut self.open[position];
        if matches!(open.outlook, Ok(true)) {
            output.items.push(Item::Records(open.wave.id, Box::new(std::mem::take(&mut open.part))));
            return open.read_next_part(output);
        }
        let OpenWave { wave, listed, file, part, outlook, .. } = self.open.remove(position);
        self.bytes_done += file.bytes_read();
        // The end is AMD's estimate if no occupancy row has ended the wave by now.
        let runs_on = self.occupants.get(&file.place).is_some_and(|resident| resident.since <= wave.begin);
        let complete = !runs_on && outlook.is_ok();
        output.items.push(Item::End(Box::new(Wave { end: file.end, complete, ..wave }), Box::new(part)));
        if let Err(problem) = outlook {
            self.bad_file(listed, &problem, output);
        }
    }

    fn finish(&mut self, output: &mut StepOutput) {
        self.finished = true;
        if self.damage_count > limits::DAMAGE_REPORTS {
            let more = Damage::More { count: self.damage_count - limits::DAMAGE_REPORTS };
            output.items.push(Item::Event(Event::new(self.latest, EventKind::Damage(more))));
        }
    }
}

impl OpenWave {
    fn read_next_part(&mut self, output: &mut StepOutput) {
        self.part = output.spare.pop().unwrap_or_default();
        self.outlook = self.file.read_on(&mut self.part);
        if let Some(last) = self.part.instructions.last() {
            self.due = self.due.max(last.start);
        }
        if !matches!(self.outlook, Ok(true)) {
            self.due = self.due.max(self.file.end);
        }
    }
}
