//! The four ledgers as bars.

use std::cmp::Reverse;

use serde::Serialize;

use crate::analysis::{CuTime, CyclesBy, IdleCause, KernelFigures, MainPipe, Pipe, WaveCause};
use crate::{Class, Cycles, Grouped};

#[derive(Serialize)]
pub(super) struct Ledger {
    title: &'static str,
    about: String,
    /// These add up to the whole.
    parts: Vec<Part>,
}

#[derive(Serialize)]
struct Part {
    name: String,
    /// This chooses its colour.
    key: String,
    cycles: Cycles,
}

fn part(name: impl ToString, key: impl ToString, cycles: Cycles) -> Part {
    Part { name: name.to_string(), key: key.to_string(), cycles }
}

fn by_cause(time: &CyclesBy<WaveCause>) -> Vec<Part> {
    time.largest_first().into_iter().map(|(cause, cycles)| part(cause, cause.key(), cycles)).collect()
}

pub(super) fn ledgers(kernel: &KernelFigures) -> Vec<Ledger> {
    let all = [
        kernel.main_pipe.as_ref().map(main_pipe),
        kernel.main_pipe.as_ref().map(|_| wave_time(kernel)),
        kernel.critical_cycles.map(|_| critical_path(kernel)),
        kernel.cu_time.as_ref().map(cu_time),
    ];
    all.into_iter().flatten().collect()
}

fn main_pipe(pipe: &MainPipe) -> Ledger {
    let title = if pipe.pipe == Pipe::Matrix { "Matrix pipe" } else { "Vector pipe" };
    let mut parts = by_cause(&pipe.idle);
    parts.push(part(IdleCause::NoWave.name(), IdleCause::NoWave.key(), pipe.no_wave));
    parts.sort_by_key(|part| Reverse(part.cycles));
    parts.insert(0, part("busy", "busy", pipe.busy));
    let caveat = if pipe.is_complete { "" } else { " Not all matrix work is known, so it is busier than this." };
    Ledger {
        title,
        about: format!("When it works (modelled), and else why not. That rest is the exposed time.{caveat}"),
        parts,
    }
}

fn wave_time(kernel: &KernelFigures) -> Ledger {
    let about =
        format!("What a traced wave does in its {} cycles, hidden or not.", Grouped(kernel.cycles_per_wave().0));
    Ledger { title: "Wave time", about, parts: by_cause(&kernel.wave_time) }
}

fn critical_path(kernel: &KernelFigures) -> Ledger {
    let of_class = |class| kernel.executed().filter(|each| each.class == class).map(|each| each.critical).sum();
    let key = |class| match class {
        Class::Wait => "wait".into(),
        Class::Barrier => WaveCause::Barrier.key(),
        _ => WaveCause::Issue(class).key(),
    };
    let mut parts: Vec<_> =
        Class::ALL.into_iter().map(|class| part(class.name(), key(class), of_class(class))).collect();
    let name = if kernel.cycles_without_address() == Cycles(0) { "starting up" } else { "no known instruction" };
    parts.push(part(name, WaveCause::StartUp.key(), kernel.critical_without_address()));
    parts.sort_by_key(|part| Reverse(part.cycles));
    Ledger { title: "Critical path", about: "The instructions of the wave that its workgroup waits for.".into(), parts }
}

fn cu_time(time: &CuTime) -> Ledger {
    let about = "A CU before its first wave, with waves, between them, and after its last.".into();
    Ledger { title: "CU time", about, parts: time.parts().map(|(name, cycles)| part(name, name, cycles)).into() }
}
