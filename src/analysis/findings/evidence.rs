//! The measurements behind a charge, each in a sentence.

use super::charges::Charge;
use super::lds_waits;
use super::phrases::{counted, largest, loop_place, percent, place, ranked, share};
use crate::analysis::cause::{WaitKind, WaveCause};
use crate::analysis::figures::{FindingId, InstructionFigures, KernelFigures, MainPipe, mean};
use crate::analysis::keys::Pipe;
use crate::model::{Class, Cycles, Grouped};

pub(super) fn of(charge: &Charge, kernel: &KernelFigures, pipe: &MainPipe) -> Vec<String> {
    if charge.id == FindingId::StartUp {
        return start_up(kernel, pipe);
    }
    let Some(&(costliest, _)) = charge.instructions().first() else { return vec![without_code(charge, kernel)] };
    let one = || Some(costliest_one(costliest, charge, kernel));
    let sentences = match charge.id {
        FindingId::Prologue | FindingId::Epilogue => [by_cause(charge), one()],
        FindingId::MemoryLatency | FindingId::ScalarMemoryLatency => [one(), other_waits(costliest, charge)],
        FindingId::LdsLatency => {
            let wait = lds_waits::costliest_kind(charge, kernel).map_or(costliest, |(_, wait)| wait);
            [Some(costliest_one(wait, charge, kernel)), other_waits(wait, charge)]
        }
        FindingId::MemoryIssue => [one(), Some(memory_traffic(kernel))],
        FindingId::Barrier => [one(), last_wave(kernel)],
        FindingId::Dependency => [Some(by_mnemonic(charge)), nearest_producer(charge, kernel)],
        FindingId::VectorWork => [mix(kernel, Class::Valu, costliest), Some(by_mnemonic(charge))],
        FindingId::ScalarWork => [mix(kernel, Class::Salu, costliest), Some(by_mnemonic(charge))],
        FindingId::LdsWork => [mix(kernel, Class::Lds, costliest), Some(by_mnemonic(charge))],
        FindingId::Spills => [one(), spills(kernel)],
        _ => [one(), Some(by_mnemonic(charge))],
    };
    sentences.into_iter().flatten().collect()
}

/// Whether an access to global memory moves at most half of the 16 bytes a lane that it could.
pub(super) fn has_narrow_accesses(kernel: &KernelFigures) -> bool {
    kernel.has_code() && (1.0..=8.0).contains(&bytes_per_access(kernel))
}

fn bytes_per_access(kernel: &KernelFigures) -> f64 {
    kernel.work.global_bytes as f64 / kernel.work.of_class(Class::Vmem).max(1) as f64
}

/// How wide the accesses to global memory are, and how much they move.
pub(super) fn memory_traffic(kernel: &KernelFigures) -> String {
    let mut text = format!("An access moves {:.0} bytes a lane on average", bytes_per_access(kernel));
    if let Some(throughput) = kernel.throughput {
        text += &format!(", and a CU {:.1} bytes a cycle", throughput.global_bytes_per_cycle);
    }
    text + ", cache hits included."
}

fn start_up(kernel: &KernelFigures, pipe: &MainPipe) -> Vec<String> {
    let mut evidence = vec![format!(
        "A wave lives for {} cycles, and reaches its first instruction after {}.",
        Grouped(kernel.cycles_per_wave().0),
        Grouped(mean(kernel.wave_time[WaveCause::StartUp], kernel.traced_waves).0)
    )];
    if pipe.no_wave > pipe.idle[WaveCause::StartUp] {
        evidence.push(format!(
            "Between waves, a SIMD is empty for {} of the time.",
            percent(share(pipe.no_wave, pipe.span))
        ));
    }
    evidence
}

/// There is nothing to say if one cause has nearly all.
fn by_cause(charge: &Charge) -> Option<String> {
    let parts = || charge.items.iter().map(|item| (item.cause, item.cycles));
    let &(_, most) = ranked(parts()).first()?;
    (share(most, charge.cycles()) < 0.9).then(|| format!("Of this cost: {}.", largest(parts())))
}

fn without_code(charge: &Charge, kernel: &KernelFigures) -> String {
    let causes = ranked(charge.items.iter().map(|item| (item.cause, item.cycles)));
    let cause = causes.first().map_or(WaveCause::Gap, |&(cause, _)| cause);
    let per_wave = |class| kernel.work.of_class(class) / kernel.traced_waves.max(1);
    let accesses =
        [Class::Smem, Class::Lds, Class::Vmem].map(|class| format!("{} {}", Grouped(per_wave(class)), class.name()));
    format!(
        "A wave is {cause} for {} of its life. It runs {} instructions, among them {}.",
        percent(share(kernel.wave_time[cause], kernel.traced_cycles)),
        Grouped(kernel.records / kernel.traced_waves.max(1)),
        accesses.join(", ")
    )
}

fn by_mnemonic(charge: &Charge) -> String {
    let instructions = charge.instructions();
    format!(
        "Of this cost: {}.",
        largest(instructions.iter().map(|(instruction, cycles)| (&instruction.mnemonic, *cycles)))
    )
}

fn other_waits(wait: &InstructionFigures, charge: &Charge) -> Option<String> {
    let instructions = charge.instructions();
    let &(_, cycles) = instructions.iter().find(|(each, _)| each.location == wait.location)?;
    let part = share(cycles, charge.cycles());
    let others = counted(instructions.len() as u64 - 1, "other wait");
    (part < 0.9).then(|| format!("This wait has {} of the cost, and {others} the rest.", percent(part)))
}

/// For a wait, this says on what it blocked in the cycles that are charged.
fn costliest_one(instruction: &InstructionFigures, charge: &Charge, kernel: &KernelFigures) -> String {
    let own_items =
        charge.items.iter().filter(|item| item.instruction.is_some_and(|own| own.location == instruction.location));
    let cause = own_items.max_by_key(|item| item.cycles).map(|item| item.cause);
    let mut awaited = kernel.awaited_by(instruction).into_iter().filter(|(_, wait)| wait.latency.count() > 0);
    let Some((access, wait)) = awaited.find(|(access, _)| cause == Some(WaveCause::Wait(WaitKind::of(access.class))))
    else {
        let each = counted(instruction.cycles_per_hit().0, "cycle");
        return format!("The costliest is {}, with {each} each time.", place(instruction));
    };
    let blocked = wait.latency.count();
    let how_often = match instruction.cost.hits {
        hits if hits == blocked => "every time".into(),
        hits => format!("{} times of {}", Grouped(blocked), Grouped(hits)),
    };
    format!(
        "The wait at {:#x} blocks on {} {how_often}. The access is issued {} earlier, and takes {} (95th percentile {}).",
        instruction.location.elf_address,
        place(access),
        counted(mean(Cycles(wait.latency.total()) - wait.cycles_blocked, blocked).0, "cycle"),
        Grouped(wait.latency.median()),
        Grouped(wait.latency.percentile(95)),
    )
}

/// What the wave for which the others wait is doing meanwhile.
fn last_wave(kernel: &KernelFigures) -> Option<String> {
    kernel.critical_cycles?;
    let on_path = kernel.executed().filter(|instruction| instruction.class != Class::Barrier);
    let by_mnemonic = largest(on_path.map(|instruction| (&instruction.mnemonic, instruction.critical)));
    Some(format!("The wave that comes last spends its time on {by_mnemonic}."))
}

fn nearest_producer(charge: &Charge, kernel: &KernelFigures) -> Option<String> {
    charge.instructions().into_iter().find_map(|(reader, _)| {
        let operand = reader.depends_on.as_ref()?;
        let producer = kernel.instructions.get(&operand.producer)?;
        Some(format!("{} needs {} from {} shortly before it.", place(reader), operand.register, place(producer)))
    })
}

/// How many instructions of a class there are in the loop around the costliest one, or else in a wave.
fn mix(kernel: &KernelFigures, class: Class, costliest: &InstructionFigures) -> Option<String> {
    let Some(figures) = costliest.innermost_loop.and_then(|head| kernel.loops.get(&head)) else {
        let count = kernel.work.of_class(class) / kernel.traced_waves.max(1);
        return (count > 0).then(|| format!("A wave runs {} {}.", Grouped(count), class.name()));
    };
    let per_pass = |class| figures.work.of_class(class) as f64 / figures.iterations().max(1) as f64;
    let mut text =
        format!("A pass through the {} has {:.0} {}", loop_place(figures, kernel), per_pass(class), class.name());
    if figures.floors[Pipe::Matrix] > Cycles(0) {
        text += &format!(
            " beside {:.0} MATRIX, and averages {} cycles against a matrix floor of {}",
            per_pass(Class::Matrix),
            Grouped(figures.mean_cycles() as u64),
            Grouped(figures.floors[Pipe::Matrix].0)
        );
    }
    Some(text + ".")
}

fn spills(kernel: &KernelFigures) -> Option<String> {
    let compiled = kernel.compiled()?;
    let spilled = counted(compiled.spills(), "register");
    Some(format!(
        "The compiler spilled {spilled}, and gave each lane {} of scratch.",
        counted(compiled.scratch_bytes, "byte")
    ))
}
