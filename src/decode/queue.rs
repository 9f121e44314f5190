//! A hardware queue: the registers that describe its next dispatch.

use super::api_markers::MarkerWords;
use super::registers::{compute, initiator};
use crate::model::{Address, Cycles, Dispatch, DispatchOrigin, GpuAddress};

const PIPES_PER_ENGINE: u64 = 4;
/// A shader engine sees the pipes of two micro engines.
pub(super) const QUEUES: usize = 2 * PIPES_PER_ENGINE as usize;

/// The number of a queue, which is below [`QUEUES`]. Only the lowest bit of `micro_engine` counts.
pub(crate) fn queue_number(micro_engine: u64, pipe: u64) -> u8 {
    (PIPES_PER_ENGINE * (micro_engine & 1) + pipe) as u8
}

#[derive(Default)]
pub(super) struct Queue {
    /// The compute registers, as far as a dispatch needs them.
    registers: [u32; compute::PGM_RSRC2 as usize + 1],
    rsrc3: Option<u32>,
    /// The next dispatch's size, if the driver has given it other than in those registers.
    pub workgroups: Option<[u32; 3]>,
    /// The number within the stream of the queue's latest dispatch.
    pub latest_dispatch: Option<u32>,
    /// When the current burst of register writes began.
    set_up_began: Cycles,
    /// The time of the latest register write since the latest dispatch.
    last_write: Option<Cycles>,
    pub marker_words: MarkerWords,
}

impl Queue {
    /// Register writes that follow each other this closely count as the set-up of one dispatch.
    const SET_UP_GAP: Cycles = Cycles(512);

    fn is_setting_up(&self, time: Cycles) -> bool {
        self.last_write.is_some_and(|last_write| time - last_write <= Self::SET_UP_GAP)
    }

    #[inline(always)]
    pub fn write_compute_register(&mut self, time: Cycles, offset: u64, value: u32) {
        if !self.is_setting_up(time) {
            self.set_up_began = time;
        }
        self.last_write = Some(time);
        if let Some(register) = self.registers.get_mut(offset as usize) {
            *register = value;
        } else if offset == compute::GFX9_PGM_RSRC3 {
            self.rsrc3 = Some(value);
        }
    }

    /// Sets the number of workgroups along one axis. Those not given are 1.
    pub fn write_workgroups(&mut self, axis: usize, count: u32) {
        self.workgroups.get_or_insert([1; 3])[axis] = count;
    }

    fn register(&self, offset: u64) -> u32 {
        self.registers[offset as usize]
    }

    fn xyz_registers(&self, x: u64) -> [u32; 3] {
        [self.register(x), self.register(x + 1), self.register(x + 2)]
    }

    /// The address at which the queue's waves begin.
    pub fn program_address(&self) -> GpuAddress {
        // The two registers hold it in units of 256 bytes.
        const ALIGNMENT_BITS: u32 = 8;
        let high = u64::from(self.register(compute::PGM_HI));
        let low = u64::from(self.register(compute::PGM_LO));
        GpuAddress::truncated(((high << u32::BITS) | low) << ALIGNMENT_BITS)
    }

    /// The dispatch that a write of `initiator` launches. It uses up the grid's size and the set-up.
    pub fn launch(&mut self, queue: u8, time: Cycles, initiator: u32, entry: Address) -> Dispatch {
        // The high half of NUM_THREAD is the size of a partial last workgroup.
        const FULL_GROUP: u32 = 0xFFFF;
        let set_up = if self.is_setting_up(time) { self.set_up_began } else { time };
        self.last_write = None;
        Dispatch {
            queue,
            entry,
            workgroup_size: self.xyz_registers(compute::NUM_THREAD_X).map(|size| size & FULL_GROUP),
            workgroups: self.workgroups.take().or(self.workgroups_in_registers(initiator)),
            set_up,
            origin: DispatchOrigin::Registers {
                initiator,
                rsrc1: self.register(compute::PGM_RSRC1),
                rsrc2: self.register(compute::PGM_RSRC2),
                rsrc3: self.rsrc3,
            },
        }
    }

    /// The grid's size, if all three registers were written and count workgroups.
    fn workgroups_in_registers(&self, initiator: u32) -> Option<[u32; 3]> {
        let sizes = self.xyz_registers(compute::DIM_X);
        let counts_workgroups = initiator & initiator::USE_THREAD_DIMENSIONS == 0;
        (counts_workgroups && !sizes.contains(&0)).then_some(sizes)
    }
}
