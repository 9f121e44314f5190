//! Seeded streams that take the rare paths: traps, context saves, replays, indirect calls, loss, shader data, several
//! queues, and code objects whose addresses are used again.
//!
//! They keep clear of the cases in which we knowingly differ from AMD's decoder, which docs/formats.md lists.

use std::collections::BTreeSet;

use sqtt2perfetto::Generation::{self, *};
use sqtt2perfetto::Place;
use sqtt2perfetto::unstable::{Field::*, Kind};

use super::Random;
use super::emit::{Script, TRACED_CU, place, place_fields};

const BASES: [u64; 2] = [0x7F00_0010_0000, 0x7F00_0020_0000];

struct Generator {
    script: Script,
    random: Random,
    time: u64,
    running: BTreeSet<Place>,
    /// The id loaded at each of [`BASES`].
    loaded: [u64; 2],
}

pub fn rare_paths(generation: Generation, seed: u64, steps: usize) -> Vec<u8> {
    let mut stream = Generator {
        script: Script::new(generation),
        random: Random(seed),
        time: 8,
        running: BTreeSet::new(),
        loaded: [1, 2],
    };
    stream.script.announce_rocm(0);
    (1..).zip(BASES).for_each(|(id, base)| stream.script.load(0, id, base, 0x8000, false));
    (0..4).for_each(|pipe| stream.dispatch(pipe));
    (0..steps).for_each(|_| stream.step());
    // Most waves end; the rest are cut short.
    for place in std::mem::take(&mut stream.running).into_iter().skip(seed as usize % 2) {
        let time = stream.later();
        stream.script.wave_end(time, place);
    }
    // AMD's decoder treats a stream's last bytes differently.
    (0..16).for_each(|_| _ = stream.script.at(stream.time, Kind::Misc, &[]));
    stream.script.assemble(0)
}

impl Generator {
    fn gfx9(&self) -> bool {
        self.script.generation == Gfx9
    }

    fn later(&mut self) -> u64 {
        let longest = self.random.pick(&[1, 1, 2, 3, 8, 100]);
        self.time += if self.gfx9() { 4 + 4 * self.random.below(longest) } else { self.random.below(2 * longest) };
        self.time
    }

    fn any_place(&mut self) -> Place {
        place(
            self.random.pick(&[TRACED_CU, TRACED_CU, 0, 2]),
            self.random.pick(&[0, 0, 0, 1, 3]),
            self.random.below(4) as u8,
        )
    }

    fn dispatch(&mut self, pipe: u64) {
        let (time, entry) =
            (self.later(), self.random.pick(&[BASES[0], BASES[1], 0x5000_0000]) + 0x100 * self.random.below(16));
        self.script.dispatch(time, pipe, entry);
    }

    fn step(&mut self) {
        let (time, place, pipe) = (self.later(), self.any_place(), self.random.below(4));
        let traced: Vec<_> = self
            .running
            .iter()
            .copied()
            .filter(|place| place.cu == TRACED_CU && (self.gfx9() || place.simd == 0))
            .collect();
        match self.random.below(100) {
            0..6 if self.running.insert(place) => self.script.wave_start(time, place, &[(Pipe, pipe)]),
            6..9 if self.running.remove(&place) => {
                if self.gfx9() && place.cu == TRACED_CU {
                    self.script.issue(time, place, [15, 9]);
                }
                self.script.wave_end(time, place);
            }
            9 => self.dispatch(pipe),
            10 => {
                let (index, id) = (pipe as usize % 2, self.loaded[0].max(self.loaded[1]) + 1);
                self.script.unload(time, std::mem::replace(&mut self.loaded[index], id));
                self.script.load(time, id, BASES[index], 0x8000, false);
            }
            11 if pipe == 0 => self.script.loss(time),
            12 | 13 => self.script.shader_data(time, place, self.random.below(1 << 32)),
            14 => self.script.realtime(time, 5000 + time / 20),
            15 if self.gfx9() => {
                self.script.at(
                    time + 64,
                    Kind::Perf,
                    &[(Cu, place.cu.into()), (Bank, pipe % 2), (Count0, 1 + pipe), (Count3, 8191)],
                );
                self.time += 64;
            }
            16 if pipe == 0 => self.switch_context(&traced),
            _ if traced.is_empty() => {}
            _ => {
                let place = self.random.pick(&traced);
                self.instruction(place);
            }
        }
    }

    fn instruction(&mut self, place: Place) {
        let time = self.time;
        match self.random.below(20) {
            0..3 => self.script.immediate(time, place),
            3 => self.jump(place, [7, 5]),
            4 if self.random.below(3) == 0 => {
                self.script.issue(time, place, [29, 6]);
                self.ordinary(place);
                self.leave_handler(place);
            }
            5 if self.gfx9() => {
                // A replay, a barrier or an export.
                self.script.issue(time, place, [self.random.pick(&[19, 20, 21, 22, 23, 24, 15, 8]), 0]);
                let time = self.later();
                self.script.immediate(time, place);
            }
            6 if self.gfx9() => {
                // Two records open at once.
                [0, 4].into_iter().for_each(|delay| self.script.issue_code(time + delay, place, 2));
                [1, 5].into_iter().for_each(|op| self.script.op(time + 8, place, op));
                self.time += 8;
            }
            5 | 6 => _ = self.script.at(time, Kind::ImmedMask, &[(Slots, self.random.below(16))]),
            7..10 => {
                self.script.stall(time, place);
                self.ordinary(place);
            }
            _ => self.ordinary(place),
        }
    }

    fn ordinary(&mut self, place: Place) {
        let (time, generation) = (self.later(), self.script.generation);
        if self.gfx9() {
            let op = self.random.pick(&[0, 16, 1, 17, 2, 3, 4, 14, 5, 18, 28, 6, 12, 13]);
            self.script.issue_code(time, place, 2);
            self.time += 4 * self.random.below(3);
            return self.script.op(self.time, place, op);
        }
        let (op, slot) = (self.random.below(if generation >= Gfx12 { 256 } else { 128 }), (Slot, place.slot.into()));
        let twice = (Twice, if generation == Mi400 { 0 } else { self.random.below(2) });
        if matches!(op, 5 | 6 | 117) || (generation == Gfx12 && (85..=89).contains(&op)) || self.random.below(3) == 0 {
            match generation {
                Mi400 => self.script.op(time, place, 10),
                _ => _ = self.script.at(time, Kind::Valu, &[slot, twice]),
            }
        } else {
            self.script.at(time, Kind::Inst, &[slot, twice, (Op, op)]);
        }
    }

    fn jump(&mut self, place: Place, ops: [u64; 2]) {
        self.script.issue(self.time, place, ops);
        let time = self.later();
        self.script.new_pc(time, place, BASES[0] + 4 * self.random.below(1000));
    }

    fn leave_handler(&mut self, place: Place) {
        self.later();
        self.jump(place, [7, 117]);
    }

    fn switch_context(&mut self, traced: &[Place]) {
        let (request, counts) = if self.gfx9() { ((Type, 6), [96, 100]) } else { ((Save, 1), [66, 68]) };
        self.script.at(self.time, Kind::Misc, &[request]);
        for count in counts {
            for &place in traced {
                let time = self.later();
                self.script.at(time, Kind::WaveStart, &[place_fields(place), vec![(Count, count)]].concat());
            }
        }
        traced.iter().for_each(|&place| self.leave_handler(place));
    }
}
