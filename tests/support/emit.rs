//! The few things that every generated stream does, in the tokens of any generation.

use sqtt2perfetto::Generation::{self, *};
use sqtt2perfetto::Place;
use sqtt2perfetto::unstable::{Assembler, Field, Field::*, Kind};

pub const TRACED_CU: u8 = 1;
pub const USERDATA_2: u64 = 0xC342;
pub const USERDATA_3: u64 = 0xC343;
const ROCM_MAGIC: u64 = 0x434F_5200;

type Fields = Vec<(Field, u64)>;

/// Tokens with their times, in any order.
pub struct Script {
    pub generation: Generation,
    pub header: Fields,
    tokens: Vec<(u64, Kind, Fields)>,
}

pub fn place(cu: u8, simd: u8, slot: u8) -> Place {
    Place { cu, simd, slot }
}

pub fn place_fields(place: Place) -> Fields {
    vec![(Cu, place.cu.into()), (Simd, place.simd.into()), (Slot, place.slot.into())]
}

impl Script {
    pub fn new(generation: Generation) -> Self {
        Self { generation, header: Vec::new(), tokens: Vec::new() }
    }

    pub fn at(&mut self, time: u64, kind: Kind, fields: &[(Field, u64)]) -> &mut Self {
        self.tokens.push((time, kind, fields.into()));
        self
    }

    /// Writes come from the first compute engine, whose number gfx9 inverts here.
    pub fn userdata(&mut self, time: u64, address: u64, words: &[u64]) {
        let write = if self.generation == Gfx9 { vec![(Me, 1), (Write, 1), (Class, 3)] } else { Vec::new() };
        for &word in words {
            self.at(time, Kind::Reg, &[&write[..], &[(Address, address), (Value, word & 0xFFFF_FFFF)]].concat());
        }
    }

    pub fn api_marker(&mut self, time: u64, words: &[u64]) {
        words
            .iter()
            .zip([USERDATA_2, USERDATA_3].into_iter().cycle())
            .for_each(|(&word, address)| self.userdata(time, address, &[word]));
    }

    pub fn announce_rocm(&mut self, time: u64) {
        self.userdata(time, USERDATA_2, &[ROCM_MAGIC, 0x8_0201]);
    }

    pub fn load(&mut self, time: u64, id: u64, base: u64, size: u64, from_start: bool) {
        let commit = id << 2 | u64::from(from_start) << 1;
        self.userdata(time, USERDATA_2, &[0x204, base, 0x304, base >> 32, 0x104, size, 0x404, 0, 4, commit]);
    }

    pub fn unload(&mut self, time: u64, id: u64) {
        self.userdata(time, USERDATA_2, &[4, id << 2 | 1]);
    }

    pub fn realtime(&mut self, time: u64, tick: u64) {
        if self.generation == Gfx9 {
            return self.userdata(time, USERDATA_3, &[5, tick, tick >> 32, tick]);
        }
        self.at(time, Kind::Misc, &[]);
        self.at(time, Kind::Stamp, &[if self.generation == Gfx10 { (Type, 2) } else { (Realtime, 1) }, (Value, tick)]);
    }

    pub fn loss(&mut self, time: u64) {
        match self.generation {
            Gfx9 => self.at(time, Kind::Misc, &[(Type, 2)]),
            Gfx10 => self.at(time, Kind::Misc, &[(Lost, 1)]),
            _ => self.at(time, Kind::Stamp, &[(Lost, 1)]),
        };
    }

    /// 256 work-items a group, 40 VGPRs and 4096 bytes of LDS.
    pub fn dispatch(&mut self, time: u64, pipe: u64, entry: u64) {
        let (vgprs, lds) = if self.generation == Mi400 { (2, 4) } else { (4, 8) };
        for (address, value) in [
            (7, 256),
            (8, 1),
            (9, 1),
            (0xC, entry >> 8 & 0xFFFF_FFFF),
            (0xD, entry >> 40),
            (0x12, vgprs | 3 << 6),
            (0x13, lds << 15),
        ] {
            let (kind, bank) = if self.generation == Gfx9 { (Kind::RegCs, (Me, 1)) } else { (Kind::Reg, (Compute, 1)) };
            self.at(time, kind, &[bank, (Pipe, pipe), (Address, address), (Value, value)]);
        }
        match self.generation {
            Gfx9 => self.at(time, Kind::RegCs, &[(Me, 1), (Pipe, pipe), (Value, 0x825)]),
            _ => self.at(time, Kind::RegInit, &[(Type, 2), (Pipe, pipe), (Value, 0x8025)]),
        };
    }

    pub fn wave_start(&mut self, time: u64, place: Place, more: &[(Field, u64)]) {
        let lanes = if self.generation == Gfx9 { 64 } else { 127 };
        self.at(time, Kind::WaveStart, &[&place_fields(place), &[(Count, lanes)][..], more].concat());
    }

    pub fn wave_end(&mut self, time: u64, place: Place) {
        self.at(time, Kind::WaveEnd, &place_fields(place));
    }

    /// gfx9: 1 is a stall, 2 an issue, 3 an immediate.
    pub fn issue_code(&mut self, time: u64, place: Place, code: u64) {
        self.at(time, Kind::Issue, &[(Simd, place.simd.into()), (Codes, code << (2 * place.slot))]);
    }

    /// An INST token alone.
    pub fn op(&mut self, time: u64, place: Place, op: u64) {
        let simd = if self.generation == Gfx9 { place.simd } else { 0 };
        self.at(time, Kind::Inst, &[(Simd, simd.into()), (Slot, place.slot.into()), (Op, op)]);
    }

    /// An instruction that goes to a unit, by its op on gfx9 and later on.
    pub fn issue(&mut self, time: u64, place: Place, [gfx9_op, later_op]: [u64; 2]) {
        if self.generation == Gfx9 {
            self.issue_code(time, place, 2);
        }
        self.op(time, place, if self.generation == Gfx9 { gfx9_op } else { later_op });
    }

    pub fn stall(&mut self, time: u64, place: Place) {
        match self.generation {
            Gfx9 => self.issue_code(time, place, 1),
            _ => _ = self.at(time, Kind::WaveReady, &[(Slots, 1 << place.slot)]),
        }
    }

    pub fn immediate(&mut self, time: u64, place: Place) {
        match self.generation {
            Gfx9 => self.issue_code(time, place, 3),
            _ => _ = self.at(time, Kind::Immed, &[(Slot, place.slot.into())]),
        }
    }

    pub fn new_pc(&mut self, time: u64, place: Place, address: u64) {
        let (kind, simd) = if self.generation == Gfx9 { (Kind::InstPc, place.simd) } else { (Kind::NewPc, 0) };
        self.at(time, kind, &[(Simd, simd.into()), (Slot, place.slot.into()), (Pc, address / 4)]);
    }

    pub fn shader_data(&mut self, time: u64, place: Place, value: u64) {
        self.at(time, Kind::Data, &[place_fields(place), vec![(Value, value)]].concat());
    }

    pub fn assemble(mut self, se: u8) -> Vec<u8> {
        let mut stream = Assembler::new(self.generation, se, TRACED_CU, &self.header);
        if self.generation == Gfx9 {
            // As real streams begin.
            stream.token(Kind::Misc, &[(Type, 1)]).token(Kind::Stamp, &[(Value, 0x4000_0000 + u64::from(se))]);
        }
        self.tokens.sort_by_key(|&(time, ..)| time);
        for (time, kind, fields) in &self.tokens {
            stream.at(*time, *kind, fields);
        }
        stream.finish()
    }
}
