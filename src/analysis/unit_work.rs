//! The work that a record gives a unit.

use super::keys::Pipe;
use crate::code::Site;
use crate::model::{Class, Cycles, Instruction};

/// From gfx10 on, a vector instruction that takes this long to issue is a transcendental one.
const TRANSCENDENTAL_CYCLES: Cycles = Cycles(4);

/// A `match` here would be a jump for each record that the processor cannot predict.
const PIPE_BY_CLASS: [Option<Pipe>; Class::ALL.len()] = {
    let mut pipes = [None; Class::ALL.len()];
    pipes[Class::Matrix as usize] = Some(Pipe::Matrix);
    pipes[Class::Valu as usize] = Some(Pipe::Vector);
    pipes[Class::Salu as usize] = Some(Pipe::Scalar);
    pipes[Class::Smem as usize] = Some(Pipe::Scalar);
    pipes[Class::Lds as usize] = Some(Pipe::Lds);
    pipes[Class::Vmem as usize] = Some(Pipe::Memory);
    pipes
};

/// The unit that executes a record of this class, if it needs one, and for how long. A length of 0 means that it is
/// unknown.
#[inline(always)]
pub(super) fn unit_of(record: &Instruction, site: Option<Site>, class: Class) -> (Option<Pipe>, Cycles) {
    match site {
        Some(site) if site.is_matrix_work(record) => {
            (Some(Pipe::Matrix), site.matrix_cycles(record).unwrap_or_default())
        }
        _ => (PIPE_BY_CLASS[class as usize], issue_cycles(record).max(Cycles(1))),
    }
}

#[inline]
fn issue_cycles(record: &Instruction) -> Cycles {
    record.duration - record.stall
}

/// When the unit took up an instruction that holds it for `cycles`.
#[inline]
pub(super) fn start_of(record: &Instruction, pipe: Pipe, cycles: Cycles) -> Cycles {
    let Some(reported) = record.executed() else { return record.issued };
    // A vector unit reports the last cycle of all instructions but the transcendental ones.
    let is_vector_unit = matches!(pipe, Pipe::Matrix | Pipe::Vector);
    if is_vector_unit && issue_cycles(record) != TRANSCENDENTAL_CYCLES {
        let end = reported + Cycles(1);
        (end - cycles).max(record.issued)
    } else {
        reported
    }
}
