//! What a wave's time is booked to.

use std::fmt;

use super::keys::{IdleCause, Key};
use crate::model::Class;

/// What a wait most plausibly waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum WaitKind {
    /// A vector load, store or atomic.
    GlobalMemory,
    /// A scalar load.
    ScalarMemory,
    /// The LDS.
    Lds,
    /// An export or a message. Without code, this is any wait that follows no access, and may be a barrier.
    Other,
}

impl WaitKind {
    const ALL: [Self; 4] = [Self::GlobalMemory, Self::ScalarMemory, Self::Lds, Self::Other];

    /// The kind of a wait for an instruction of this class.
    #[inline]
    pub fn of(class: Class) -> Self {
        match class {
            Class::Vmem => Self::GlobalMemory,
            Class::Smem => Self::ScalarMemory,
            Class::Lds => Self::Lds,
            _ => Self::Other,
        }
    }

    /// Its name for people.
    pub fn name(self) -> &'static str {
        match self {
            Self::GlobalMemory => "global memory",
            Self::ScalarMemory => "scalar memory",
            Self::Lds => "LDS",
            Self::Other => "something else",
        }
    }

    fn key(self) -> &'static str {
        match self {
            Self::GlobalMemory => "global_memory",
            Self::ScalarMemory => "scalar_memory",
            Self::Lds => "lds",
            Self::Other => "other",
        }
    }
}

/// What a wave does in one cycle of its life. It displays as a phrase, such as `stalled issuing VMEM`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum WaveCause {
    /// It has not yet reached its first instruction.
    StartUp,
    /// It is between two instructions, as after a branch or while an operand is not ready.
    Gap,
    /// It is at a barrier.
    Barrier,
    /// It is at `s_endpgm`, where its stores drain.
    Finish,
    /// It is at a wait.
    Wait(WaitKind),
    /// It issues an instruction of this class.
    Issue(Class),
    /// It is ready to, but the instruction is not accepted.
    Stall(Class),
}

impl WaveCause {
    const FIRST_WAIT: usize = 4;
    const FIRST_ISSUE: usize = Self::FIRST_WAIT + WaitKind::ALL.len();
    const FIRST_STALL: usize = Self::FIRST_ISSUE + Class::ALL.len();
    const COUNT: usize = Self::FIRST_STALL + Class::ALL.len();

    /// Its key in the report, such as `stall.vmem`.
    pub fn key(self) -> String {
        match self {
            Self::StartUp => "start_up".into(),
            Self::Gap => "gap".into(),
            Self::Barrier => "barrier".into(),
            Self::Finish => "finish".into(),
            Self::Wait(kind) => format!("wait.{}", kind.key()),
            Self::Issue(class) => format!("issue.{}", class.name().to_lowercase()),
            Self::Stall(class) => format!("stall.{}", class.name().to_lowercase()),
        }
    }

    /// The coarser cause under which it idles the matrix unit.
    pub const fn idle_cause(self) -> IdleCause {
        match self {
            Self::Gap | Self::Issue(_) => IdleCause::OtherWork,
            Self::Stall(_) => IdleCause::Stalled,
            Self::Wait(WaitKind::Lds) => IdleCause::Lds,
            Self::Wait(_) => IdleCause::GlobalMemory,
            Self::StartUp => IdleCause::StartUp,
            Self::Barrier => IdleCause::Barrier,
            Self::Finish => IdleCause::Finish,
        }
    }
}

impl fmt::Display for WaveCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gap => f.write_str("between instructions"),
            Self::Wait(kind) => write!(f, "waiting for {}", kind.name()),
            Self::Issue(class) => write!(f, "issuing {}", class.name()),
            Self::Stall(class) => write!(f, "stalled issuing {}", class.name()),
            Self::StartUp | Self::Barrier | Self::Finish => f.write_str(self.idle_cause().name()),
        }
    }
}

impl Key for WaveCause {
    const KEYS: &'static [Self] = &{
        let mut keys = [Self::StartUp; Self::COUNT];
        (keys[1], keys[2], keys[3]) = (Self::Gap, Self::Barrier, Self::Finish);
        let mut number = 0;
        while number < Class::ALL.len() {
            if number < WaitKind::ALL.len() {
                keys[Self::FIRST_WAIT + number] = Self::Wait(WaitKind::ALL[number]);
            }
            keys[Self::FIRST_ISSUE + number] = Self::Issue(Class::ALL[number]);
            keys[Self::FIRST_STALL + number] = Self::Stall(Class::ALL[number]);
            number += 1;
        }
        keys
    };

    #[inline]
    fn position(self) -> usize {
        match self {
            Self::StartUp => 0,
            Self::Gap => 1,
            Self::Barrier => 2,
            Self::Finish => 3,
            Self::Wait(kind) => Self::FIRST_WAIT + kind as usize,
            Self::Issue(class) => Self::FIRST_ISSUE + class as usize,
            Self::Stall(class) => Self::FIRST_STALL + class as usize,
        }
    }
}

/// The parts of an instruction's turn.
#[derive(Clone, Copy)]
pub(super) enum TurnPart {
    Gap,
    Stall,
    Rest,
}

impl TurnPart {
    pub const COUNT: usize = Self::Rest as usize + 1;
}

/// A [`WaveCause`] as its position among the keys. What follows from it is looked up in a table, because a `match` for
/// each stretch is a jump that the processor cannot predict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct CauseCode(u8);

/// What follows from a cause.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Facts {
    cause: WaveCause,
    idle_cause: IdleCause,
    /// The position of that in [`IdleCause::ALL`].
    distance: u8,
    part: TurnPart,
}

impl Facts {
    const fn of(cause: WaveCause) -> Self {
        let idle_cause = cause.idle_cause();
        let mut distance = 0;
        while IdleCause::ALL[distance] as u8 != idle_cause as u8 {
            distance += 1;
        }
        let part = match cause {
            WaveCause::Gap => TurnPart::Gap,
            WaveCause::Stall(_) => TurnPart::Stall,
            _ => TurnPart::Rest,
        };
        Self { cause, idle_cause, distance: distance as u8, part }
    }
}

/// This has a row for any byte, which spares a bounds check.
static FACTS: [Facts; 1 << u8::BITS] = {
    let mut table = [Facts::of(WaveCause::Gap); _];
    let mut code = 0;
    while code < WaveCause::COUNT {
        table[code] = Facts::of(WaveCause::KEYS[code]);
        code += 1;
    }
    table
};

impl CauseCode {
    pub const START_UP: Self = Self(0);
    pub const GAP: Self = Self(1);
    pub const BARRIER: Self = Self(2);
    pub const FINISH: Self = Self(3);

    #[inline(always)]
    pub fn wait(kind: WaitKind) -> Self {
        Self(WaveCause::FIRST_WAIT as u8 + kind as u8)
    }

    #[inline(always)]
    pub fn issue(class: Class) -> Self {
        Self(WaveCause::FIRST_ISSUE as u8 + class as u8)
    }

    #[inline(always)]
    pub fn stall(class: Class) -> Self {
        Self(WaveCause::FIRST_STALL as u8 + class as u8)
    }

    #[cfg(test)]
    pub fn of(cause: WaveCause) -> Self {
        Self(cause.position() as u8)
    }

    #[inline(always)]
    pub fn at_position(position: u8) -> Self {
        Self(position)
    }

    #[inline(always)]
    pub fn position(self) -> usize {
        self.0.into()
    }

    #[inline(always)]
    pub fn cause(self) -> WaveCause {
        FACTS[self.position()].cause
    }

    #[inline(always)]
    pub fn part(self) -> TurnPart {
        FACTS[self.position()].part
    }

    #[inline(always)]
    pub fn idle_cause(self) -> IdleCause {
        FACTS[self.position()].idle_cause
    }

    /// How far a wave is from issuing.
    #[inline(always)]
    pub fn distance(self) -> u8 {
        FACTS[self.position()].distance
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_and_distances_follow_their_lists() {
        for (position, cause) in WaveCause::KEYS.iter().enumerate() {
            assert_eq!(cause.position(), position);
            let code = CauseCode::of(*cause);
            assert_eq!((code.cause(), IdleCause::ALL[usize::from(code.distance())]), (*cause, cause.idle_cause()));
        }
        let named = [CauseCode::START_UP, CauseCode::GAP, CauseCode::BARRIER, CauseCode::FINISH];
        assert_eq!(named.map(|code| code.cause().key()), ["start_up", "gap", "barrier", "finish"]);
        let of_lds = [CauseCode::wait(WaitKind::Lds), CauseCode::issue(Class::Lds), CauseCode::stall(Class::Lds)];
        assert_eq!(of_lds.map(|code| code.cause().key()), ["wait.lds", "issue.lds", "stall.lds"]);
    }
}
