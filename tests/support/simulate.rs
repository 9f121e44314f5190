//! Synthetic captures: waves that run a kernel of `golden/kernels` on a crude model of a CU.
//!
//! What a wave runs is read from LLVM's listing, not from our own decoding of the code, so the tests can compare the
//! two.

use std::collections::HashMap;

use sqtt2perfetto::Generation::*;
use sqtt2perfetto::unstable::{Field, Kind};
use sqtt2perfetto::{Capture, InputOptions, Place};

use super::emit::{Script, TRACED_CU, place};
use super::{Folder, Random, generation, golden, read};

/// Where the code object is loaded.
pub const BASE: u64 = 0x7F12_3400_0000;
const TICK: u64 = 4;

#[derive(Clone)]
pub struct Step {
    pub address: u64,
    pub text: String,
    /// Where it went, if not to the next instruction.
    target: Option<u64>,
}

pub struct Simulation {
    pub chip: &'static str,
    pub kernel: &'static str,
    /// How often each loop runs.
    pub trips: u32,
    /// Workgroups of four waves on each CU. Two are resident at a time.
    pub workgroups: u8,
    pub cus: u8,
    pub load_markers: bool,
    pub realtime: bool,
    /// When the dispatch happens.
    pub start: u64,
}

struct Wave {
    place: Place,
    next: usize,
    ready_at: u64,
    stalled: bool,
    /// When its outstanding vector memory and LDS or scalar memory instructions finish.
    outstanding: [Vec<u64>; 2],
    barriers: u32,
    /// How many barriers it has been seen to wait at.
    waited_at: u32,
    m0: u64,
}

impl Simulation {
    pub fn new(chip: &'static str, kernel: &'static str) -> Self {
        Self { chip, kernel, trips: 3, workgroups: 2, cus: 2, load_markers: true, realtime: true, start: 2000 }
    }

    pub fn code_object(&self) -> Vec<u8> {
        read(golden(&format!("kernels/{}-{}.hsaco", self.kernel, self.chip)))
    }

    /// The address and text of each instruction, as LLVM gives them.
    pub fn listing(&self) -> Vec<(u64, String)> {
        let listing = String::from_utf8(read(golden(&format!("kernels/{}-{}.txt", self.kernel, self.chip)))).unwrap();
        let lines = listing.lines().map(|line| line.split_once('\t').unwrap());
        lines.map(|(address, text)| (u64::from_str_radix(address, 16).unwrap(), text.into())).collect()
    }

    /// The instructions that each wave executes.
    pub fn path(&self) -> Vec<Step> {
        let code = self.listing();
        let (mut path, mut index, mut passes, mut return_to) = (Vec::new(), 0, HashMap::new(), 0);
        loop {
            let (address, text) = (code[index].0, code[index].1.as_str());
            let branch_target = || {
                address
                    + 4
                    + (4 * i64::from(text.rsplit(' ').next().unwrap().parse::<u16>().unwrap() as i16) + (1 << 20))
                        as u64
                    - (1 << 20)
            };
            let target = match text.split(' ').next().unwrap() {
                "s_branch" => Some(branch_target()),
                "s_cbranch_scc1" => {
                    let pass = passes.entry(address).or_insert(0);
                    *pass = (*pass + 1) % self.trips;
                    (*pass > 0).then(branch_target)
                }
                "s_swappc_b64" | "s_swap_pc_i64" => {
                    return_to = address + 4;
                    Some(address.next_multiple_of(256))
                }
                "s_setpc_b64" | "s_set_pc_i64" => Some(return_to),
                _ => None,
            };
            path.push(Step { address, text: text.into(), target });
            if text == "s_endpgm" {
                return path;
            }
            index = target.map_or(index + 1, |target| code.iter().position(|&(address, _)| address == target).unwrap());
        }
    }

    /// Those of [`Self::path`] that leave a record.
    pub fn recorded(&self) -> Vec<Step> {
        self.path().into_iter().filter(|step| !is_silent(&step.text)).collect()
    }

    pub fn stream(&self, se: u8) -> Vec<u8> {
        let mut script = self.preamble();
        let end = self.add_dispatch(&mut script, se, self.start);
        if self.realtime {
            // 100 MHz against a shader clock of 2 GHz.
            [20, end.next_multiple_of(20) + 4000]
                .into_iter()
                .for_each(|time| script.realtime(time, 1_000_000 + (time + 9000 - self.start) / 20));
        }
        script.assemble(se)
    }

    /// One stream with its code, in memory.
    pub fn capture(&self) -> Capture {
        let mut capture = Capture::from_bytes("long", self.stream(0), &InputOptions::default()).unwrap();
        capture.add_code_object(self.kernel, self.code_object(), Some(BASE));
        capture
    }

    pub fn preamble(&self) -> Script {
        let mut script = Script::new(generation(self.chip));
        script.header.extend((script.generation == Gfx12).then_some((Field::NoBarrierWait, 1)));
        if self.load_markers {
            script.announce_rocm(0);
            script.load(0, 1, BASE, 0x4000, true);
        }
        script
    }

    /// Gives the time at which it ends.
    pub fn add_dispatch(&self, script: &mut Script, se: u8, start: u64) -> u64 {
        let (path, mut random) = (self.path(), Random(se.into()));
        script.dispatch(start, 0, BASE + path[0].address);
        let mut end = start;
        for cu in 0..self.cus {
            let mut time = start + 100 + TICK * u64::from(cu);
            for first in (0..self.workgroups).step_by(2) {
                time = run_workgroups(script, &path, cu, (self.workgroups - first).min(2), time, &mut random) + 40;
            }
            end = end.max(time);
        }
        match script.generation {
            Gfx9 => script.at(start, Kind::RegCsPriv, &[(Field::Address, 0x7F), (Field::Value, 7)]),
            _ => script.at(start, Kind::Event, &[(Field::Id, 7)]),
        };
        end
    }

    /// Lays the capture down as rocprofv3 would, with one stream.
    pub fn write(&self, folder: &Folder, subfolder: &str) {
        folder.write(&format!("{subfolder}/7_1_shader_engine_0_1.att"), self.stream(0));
        folder.write(&format!("{subfolder}/7_{}_code_object_id_1.out", self.chip), self.code_object());
    }
}

fn is_silent(text: &str) -> bool {
    ["s_delay_alu", "s_wait_alu", "s_set_vgpr_msb"].iter().any(|name| text.starts_with(name))
}

fn run_workgroups(script: &mut Script, path: &[Step], cu: u8, groups: u8, start: u64, random: &mut Random) -> u64 {
    let gfx9 = script.generation == Gfx9;
    let mut waves = Vec::new();
    for (slot, simd) in (0..groups).flat_map(|slot| (0..4).map(move |simd| (slot, simd))) {
        let (place, time) = (place(cu, simd, slot), start + TICK * u64::from(4 * slot + simd));
        let group = [(Field::Grouped, 1), (Field::Group, slot.into())];
        script.wave_start(time, place, if gfx9 { &group } else { &[] });
        waves.push(Wave {
            place,
            next: 0,
            ready_at: time + 32,
            stalled: false,
            outstanding: Default::default(),
            barriers: 0,
            waited_at: 0,
            m0: 0,
        });
    }
    let (mut time, mut matrix_free, mut untraced) = (start, [0; 4], Script::new(script.generation));
    while waves.iter().any(|wave| wave.next < path.len()) {
        time += TICK;
        for index in 0..waves.len() {
            let place = waves[index].place;
            let released =
                waves.iter().all(|other| other.place.slot != place.slot || other.barriers >= waves[index].barriers);
            let wave = &mut waves[index];
            let Some(step) = path.get(wave.next).filter(|_| wave.ready_at <= time) else { continue };
            let traced = cu == TRACED_CU && (gfx9 || place.simd == 0);
            let tokens = if traced { &mut *script } else { &mut untraced };
            if wave.execute(tokens, step, time, released, &mut matrix_free[usize::from(place.simd)], random) {
                (wave.next, wave.ready_at, wave.stalled) = (wave.next + 1, wave.ready_at.max(time + TICK), false);
                match step.text.as_str() {
                    "s_endpgm" => script.wave_end(time + TICK, place),
                    "s_ttracedata" => script.shader_data(time, place, wave.m0),
                    _ => {}
                }
            }
        }
    }
    time
}

impl Wave {
    /// Returns whether the instruction is done.
    fn execute(
        &mut self,
        script: &mut Script,
        step: &Step,
        time: u64,
        released: bool,
        matrix_free: &mut u64,
        random: &mut Random,
    ) -> bool {
        let (text, place, generation) = (step.text.as_str(), self.place, script.generation);
        let has = |parts: &[&str]| parts.iter().any(|part| text.split(' ').next().unwrap().contains(part));
        let ops = match () {
            () if is_silent(text) || (text == "s_endpgm" && generation != Gfx9) => return true,
            () if has(&["s_barrier"]) => return self.barrier(script, text, time, released),
            () if has(&["s_wait", "s_nop", "s_clause", "s_ttracedata"]) => {
                let done = self.wait_is_over(text, time);
                if done {
                    script.immediate(time, place);
                }
                return done;
            }
            () if has(&["mfma", "wmma"]) => {
                if *matrix_free > time {
                    if !std::mem::replace(&mut self.stalled, true) {
                        script.stall(time, place);
                    }
                    return false;
                }
                *matrix_free = time + if generation == Gfx11 { 32 } else { 16 };
                self.ready_at = time + if generation == Gfx12 { 16 } else { 0 };
                [28, if generation == Gfx12 { 141 } else { 10 }]
            }
            () if text == "s_endpgm" => [15, 9],
            () if has(&["s_swap", "s_setpc", "s_set_pc"]) => [7, 5],
            () if has(&["branch"]) && step.target.is_some() => [12, 3],
            () if has(&["branch"]) => [13, 4],
            () if has(&["global_"]) => {
                self.start_access(0, time + 400 + random.below(400), [14, if generation == Gfx10 { 35 } else { 33 }])
            }
            () if text.starts_with("ds_") => self.start_access(1, time + 56 + random.below(24), [6, 41]),
            () if has(&["s_load"]) => self.start_access(1, time + 200, [0, 1]),
            () if text.starts_with("v_") => [5, 10],
            () => [1, 0],
        };
        if let Some(value) = text.strip_prefix("s_mov_b32 m0, ") {
            self.m0 = value.parse().unwrap();
        }
        if ops == [5, 10] && !matches!(generation, Gfx9 | Mi400) {
            script.at(time, Kind::Valu, &[(Field::Slot, place.slot.into())]);
        } else {
            script.issue(time, place, ops);
        }
        if let ([7, 5], Some(target)) = (ops, step.target) {
            script.new_pc(time, place, BASE + target);
        }
        true
    }

    fn start_access(&mut self, counter: usize, done: u64, ops: [u64; 2]) -> [u64; 2] {
        let queue = &mut self.outstanding[counter];
        queue.push(done.max(queue.last().copied().unwrap_or(0)));
        ops
    }

    fn wait_is_over(&mut self, text: &str, time: u64) -> bool {
        let limit = |names: &[&str]| {
            let after = names.iter().find_map(|name| Some(text.split_once(name)?.1))?;
            usize::from_str_radix(
                after.trim_start_matches("0x").split(')').next()?,
                if after.starts_with("0x") { 16 } else { 10 },
            )
            .ok()
        };
        let limits = [limit(&["vmcnt(", "loadcnt "]), limit(&["lgkmcnt(", "dscnt ", "kmcnt "])];
        self.outstanding.iter_mut().for_each(|queue| queue.retain(|&done| done > time));
        self.outstanding.iter().zip(limits).all(|(queue, limit)| limit.is_none_or(|limit| queue.len() <= limit))
    }

    fn barrier(&mut self, script: &mut Script, text: &str, time: u64, released: bool) -> bool {
        let generation = script.generation;
        if !text.starts_with("s_barrier_wait") && !std::mem::replace(&mut self.stalled, true) {
            self.barriers += 1;
            script.issue(time, self.place, [15, if generation >= Gfx12 { 122 } else { 19 }]);
            return generation >= Gfx12;
        }
        if !released {
            self.waited_at = self.barriers;
        } else if matches!(generation, Gfx9 | Mi400) || (generation == Gfx12 && self.waited_at == self.barriers) {
            // gfx12 reports the wait only if there was one.
            script.immediate(time, self.place);
        }
        released
    }
}
