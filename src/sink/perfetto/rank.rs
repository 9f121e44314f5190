//! The order of the rows. Perfetto lists the children of a group by their ranks, the lowest first.

/// The rows below a capture's root.
pub(super) mod in_capture {
    use crate::{MarkerScope, StreamInfo};

    pub const DAMAGE: i32 = 0;
    pub const DISPATCHES: i32 = 1;
    pub const QUEUES: i32 = 2;
    const FIRST_API: i32 = 10;
    const FIRST_TRACED_CU: i32 = 1000;
    pub const COUNTERS: i32 = 2000;
    const FIRST_ENGINE: i32 = 3000;
    const FIRST_TRACED_CU_WITHOUT_INSTRUCTIONS: i32 = 4000;

    pub fn api(scope: MarkerScope) -> i32 {
        FIRST_API + scope as i32
    }

    pub fn traced_cu(stream: &StreamInfo) -> i32 {
        let first = if stream.has_instructions { FIRST_TRACED_CU } else { FIRST_TRACED_CU_WITHOUT_INSTRUCTIONS };
        first + stream.index as i32
    }

    pub fn engine(stream: &StreamInfo) -> i32 {
        FIRST_ENGINE + stream.index as i32
    }
}

/// The rows in a shader engine's group. Those of its CUs come first, and their rank is the CU's number.
pub(super) mod in_engine {
    pub const COUNTERS: i32 = 1000;
    pub const EVENTS: i32 = 1001;
    pub const REGISTERS: i32 = 1002;
    pub const SHADER_DATA: i32 = 1003;
    pub const LEFT_OUT: i32 = 1004;
}

/// The rows in a traced CU's group. Each SIMD has a block of ranks, with its pipes first and then its slots.
pub(super) mod in_traced_cu {
    use crate::analysis::Pipe;
    use crate::{Place, State};

    pub const LEFT_OUT: i32 = 9;
    pub const BARRIERS: i32 = 10;
    const RANKS_PER_SIMD: i32 = 1000;
    const RANKS_FOR_PIPES: i32 = 10;
    /// A slot has a lane, and a row for its states.
    const RANKS_PER_SLOT: i32 = 2;
    pub const OTHER_SIMD: i32 = 10_000;

    pub fn activity(state: State) -> i32 {
        state as i32
    }

    pub fn pipe(simd: u8, pipe: Pipe) -> i32 {
        first_of_simd(simd) + pipe as i32
    }

    pub fn lane(place: Place) -> i32 {
        first_of_simd(place.simd) + RANKS_FOR_PIPES + RANKS_PER_SLOT * i32::from(place.slot)
    }

    pub fn states(place: Place) -> i32 {
        lane(place) + 1
    }

    fn first_of_simd(simd: u8) -> i32 {
        RANKS_PER_SIMD * (1 + i32::from(simd))
    }
}
