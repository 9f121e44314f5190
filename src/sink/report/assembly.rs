//! A kernel's instructions as people read them: with labels for branch offsets, and remarks on what they waited for.

use std::collections::BTreeMap;

use super::phrases::{loop_name, one_decimal, percent, trips};
use crate::analysis::{CodeLocation, InstructionFigures, KernelFigures, LoopFigures};
use crate::{Class, Grouped};

pub(super) struct Assembly<'a> {
    pub kernel: &'a KernelFigures,
    labels: BTreeMap<CodeLocation, String>,
}

impl<'a> Assembly<'a> {
    pub fn of(kernel: &'a KernelFigures) -> Self {
        let targets = kernel.instructions.values().filter_map(|instruction| instruction.branch_target);
        let listed = targets.filter(|target| kernel.instructions.contains_key(target));
        let labels = listed.map(|target| match kernel.loops.get(&target) {
            Some(figures) => (target, format!("loop_{}", figures.number)),
            None => (target, format!("at_{:x}", target.elf_address)),
        });
        Self { kernel, labels: labels.collect() }
    }

    pub fn label(&self, instruction: &InstructionFigures) -> Option<&str> {
        self.labels.get(&instruction.location).map(String::as_str)
    }

    pub fn text(&self, instruction: &InstructionFigures) -> String {
        match instruction.branch_target.and_then(|target| self.labels.get(&target)) {
            Some(label) => format!("{} {label}", instruction.mnemonic),
            None => instruction.text.clone(),
        }
    }

    /// What an instruction's figures are divided by: the passes through its innermost loop, or else the traced waves.
    pub fn occasions(&self, instruction: &InstructionFigures) -> u64 {
        match self.kernel.loops_around(instruction).next() {
            Some(figures) => self.passes(figures),
            None => self.kernel.traced_waves.max(1),
        }
    }

    /// This includes the passes whose end a window cuts off.
    pub fn passes(&self, figures: &LoopFigures) -> u64 {
        let begun = self.kernel.instructions.get(&figures.head).map_or(0, |head| head.cost.hits);
        begun.max(figures.iterations()).max(1)
    }

    pub fn loop_heading(&self, figures: &LoopFigures) -> String {
        let median = Grouped(figures.cycles_per_iteration.median());
        let text =
            format!("{}: trips {}; median pass {median} cycles", loop_name(self.kernel, figures), trips(figures));
        match figures.highest_floor() {
            Some((unit, floor)) => format!("{text}; {} floor {}", unit.name(), Grouped(floor.0)),
            None => text,
        }
    }

    pub fn remark(&self, instruction: &InstructionFigures) -> String {
        let operand = instruction.depends_on.as_ref();
        let remarks = [
            self.frequency(instruction),
            self.awaited(instruction),
            self.last_wave(instruction),
            instruction.taken.map(|taken| format!("taken {:.0} %", percent(taken, instruction.cost.hits))),
            operand.map(|operand| format!("needs {} from {:#x}", operand.register, operand.producer.elf_address)),
        ];
        remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    /// Nothing is said of an instruction that runs about once each time.
    fn frequency(&self, instruction: &InstructionFigures) -> Option<String> {
        let times = instruction.cost.hits as f64 / self.occasions(instruction) as f64;
        let occasion = if self.kernel.loops_around(instruction).next().is_some() { "passes" } else { "waves" };
        match times {
            0.0 | 0.95..=1.05 => None,
            ..1.0 => Some(format!("runs in {:.0} % of the {occasion}", (100.0 * times).max(1.0))),
            _ => Some(format!("runs {} times", one_decimal(times))),
        }
    }

    fn awaited(&self, wait: &InstructionFigures) -> Option<String> {
        let (access, figures) = self.kernel.awaited_by(wait).into_iter().next()?;
        Some(format!(
            "for {} at {:#x}, issued {} earlier; blocks {:.0} %",
            access.mnemonic,
            access.location.elf_address,
            Grouped(figures.mean_cycles_before().0),
            percent(wait.blocked, wait.cost.hits)
        ))
    }

    fn last_wave(&self, barrier: &InstructionFigures) -> Option<String> {
        let figures = self.kernel.barriers.get(&barrier.location).filter(|_| barrier.class == Class::Barrier)?;
        let (wave, times) = figures.most_often_last()?;
        Some(format!("wave {wave} is last in {:.0} %", percent(times, figures.count())))
    }
}
