//! The packets that aqlprofile sends through the two userdata registers: code object loads and clock readings.
//!
//! They are announced by a magic word, but on large chips only some shader engines receive it. Without it, only
//! packets are accepted that RGP markers, which alternate between the two registers, cannot imitate.

use crate::model::{CodeLoad, Cycles, Ticks};

const MAGIC: u32 = u32::from_le_bytes(*b"\0ROC");

mod opcode {
    pub const CODE_OBJECT: u32 = 4;
    pub const REALTIME: u32 = 5;
    pub const SETTING: u32 = 6;
    pub const SHORT_REALTIME: u32 = 7;
}

/// What the word after a code object header holds.
mod part {
    pub const COMMIT: usize = 0;
    pub const SIZE_LOW: usize = 1;
    pub const BASE_LOW: usize = 2;
    pub const BASE_HIGH: usize = 3;
    pub const SIZE_HIGH: usize = 4;
    pub const ID_LOW: usize = 5;
    pub const ID_HIGH: usize = 6;
    /// No header has this type.
    pub const INVALID: usize = 7;
}

/// What a word turned out to be.
pub(super) enum Word {
    /// Possibly part of an RGP marker.
    Foreign,
    Consumed,
    Load(CodeLoad),
    Unload(u64),
    Realtime(Ticks),
}

#[derive(Clone, Copy, Default)]
struct LoadParts {
    words: [u32; 16],
    /// A bit for each part received since the last commit.
    fresh: u16,
}

struct ClockPacket {
    opcode: u32,
    words: [u32; 3],
    received: usize,
    length: usize,
}

#[derive(Default)]
pub(super) struct RocmMarkers {
    announced: bool,
    next_part: Option<usize>,
    loads: [LoadParts; 8],
    clock_packet: Option<ClockPacket>,
    last_tick: Option<u64>,
    pub realtime_hertz: Option<u64>,
    pub counter_interval: Option<Cycles>,
}

fn header(word: u32) -> (u32, usize, u32) {
    (word & 255, word as usize >> 8 & 15, word >> 12)
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl RocmMarkers {
    fn unclaimed(&self) -> Word {
        if self.announced { Word::Consumed } else { Word::Foreign }
    }

    /// A write to USERDATA_2.
    pub fn main_word(&mut self, queue: u8, word: u32) -> Word {
        if !self.announced {
            self.clock_packet = None;
        }
        if let Some(part) = self.next_part.take() {
            let parts = &mut self.loads[usize::from(queue)];
            parts.words[part] = word;
            parts.fresh |= 1 << part;
            return if part == part::COMMIT { commit(parts, self.announced) } else { Word::Consumed };
        }
        match header(word) {
            _ if word == MAGIC => self.announced = true,
            (opcode::CODE_OBJECT, part, 0) if part != part::INVALID => self.next_part = Some(part),
            (opcode::SETTING, 0, kilohertz) if self.announced && kilohertz > 0 => {
                self.realtime_hertz = Some(1000 * u64::from(kilohertz));
            }
            (opcode::SETTING, 1, cycles) if self.announced && cycles > 0 => {
                self.counter_interval = Some(Cycles(cycles.into()));
            }
            _ => self.loads[usize::from(queue)].fresh = 0,
        }
        self.unclaimed()
    }

    /// A write to USERDATA_3. Only gfx9 gets its realtime samples this way.
    pub fn clock_word(&mut self, word: u32, gfx9: bool) -> Word {
        if !self.announced {
            self.next_part = None;
        }
        let Some(mut packet) = self.clock_packet.take() else {
            let (opcode, _, stated) = header(word);
            let usual = match opcode {
                opcode::REALTIME => 3,
                opcode::SHORT_REALTIME => 1,
                _ => 0,
            };
            // Newer producers state the length. A large one is more likely a stray word.
            let length = if stated < 16 { usual.max(stated as usize) } else { 0 };
            if gfx9 && length > 0 && (self.announced || word == opcode::REALTIME) {
                self.clock_packet = Some(ClockPacket { opcode, words: [0; 3], received: 0, length });
            }
            return self.unclaimed();
        };
        if let Some(slot) = packet.words.get_mut(packet.received) {
            *slot = word;
        }
        packet.received += 1;
        let tick = match (packet.opcode, packet.received, packet.words) {
            (opcode::REALTIME, 3, [low, high, fresh_low]) => Some(after(join(high, low), fresh_low)),
            (opcode::SHORT_REALTIME, 1, [low, ..]) => self.last_tick.map(|last| after(last, low)),
            _ => None,
        };
        self.clock_packet = (packet.received < packet.length).then_some(packet);
        self.last_tick = tick.or(self.last_tick);
        tick.map_or(Word::Consumed, |tick| Word::Realtime(Ticks(tick)))
    }
}

/// The first count from `earlier` on whose low half is `low`.
fn after(earlier: u64, low: u32) -> u64 {
    earlier.wrapping_add(low.wrapping_sub(earlier as u32).into())
}

fn commit(parts: &mut LoadParts, announced: bool) -> Word {
    const WHOLE_LOAD: u16 = 1 << part::BASE_LOW | 1 << part::BASE_HIGH | 1 << part::SIZE_LOW;
    let whole = std::mem::take(&mut parts.fresh) & WHOLE_LOAD == WHOLE_LOAD;
    let words = &parts.words;
    let commit = words[part::COMMIT];
    let id = if commit >> 2 == 0 { join(words[part::ID_HIGH], words[part::ID_LOW]) } else { (commit >> 2).into() };
    if commit & 1 != 0 {
        return Word::Unload(id);
    }
    if !announced && !whole {
        return Word::Consumed;
    }
    // rocprofv2 sends the low half of the size twice.
    let size_high = if words[part::SIZE_HIGH] == words[part::SIZE_LOW] { 0 } else { words[part::SIZE_HIGH] };
    let (base, size) = (join(words[part::BASE_HIGH], words[part::BASE_LOW]), join(size_high, words[part::SIZE_LOW]));
    Word::Load(CodeLoad { id, base, size, from_start: commit & 2 != 0 })
}
