//! What a sink can ask about an instruction and its loops.

use std::ops::Range;
use std::sync::Arc;

use super::classify::Flow;
use super::counters::CounterUse;
use super::function::Function;
use super::loops::NaturalLoop;
use super::op::Op;
use super::placed::PlacedFunction;
use super::workload::Workload;
use crate::model::{Address, Class, Cycles, Generation, Instruction, Kernel, SiteIndex, SourceLine};

/// A function that a stream's waves have entered, with the index of its first instruction.
#[derive(Clone)]
pub(super) struct ListedFunction {
    /// This is `placed.function`. The copy saves following one more pointer for each record.
    pub function: Arc<Function>,
    pub placed: Arc<PlacedFunction>,
    pub first: SiteIndex,
}

/// An instruction of a code object, as opposed to one execution of it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    listed: &'a ListedFunction,
    op: &'a Op,
    index: usize,
}

/// The instructions of one function, with no pointer left to follow.
#[derive(Clone, Copy)]
pub(crate) struct FunctionSites<'a> {
    listed: &'a ListedFunction,
    ops: &'a [Op],
    first: usize,
}

impl<'a> FunctionSites<'a> {
    /// The instruction with this [`Site::index`], if it is one of them.
    #[inline(always)]
    pub fn site_at(self, index: usize) -> Option<Site<'a>> {
        Some(Site { listed: self.listed, op: self.ops.get(index.wrapping_sub(self.first))?, index })
    }
}

impl ListedFunction {
    #[inline]
    pub fn site(&self, position: usize) -> Site<'_> {
        Site { listed: self, op: &self.function.ops[position], index: self.first.position() + position }
    }

    pub fn sites(&self) -> impl Iterator<Item = Site<'_>> {
        (0..self.function.ops.len()).map(|position| self.site(position))
    }
}

impl<'a> Site<'a> {
    /// A small number that is unique within the stream, for indexing tables. Within a function it counts up by address.
    ///
    /// For the kernels of a capture's dispatches it is the same in all streams. So it is for the functions that they
    /// call, unless a code object has over 128 KiB of those.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its position, counted from its function's first instruction.
    #[inline]
    fn position(&self) -> usize {
        self.index - self.function_start()
    }

    #[inline]
    pub(crate) fn siblings(&self) -> FunctionSites<'a> {
        FunctionSites { listed: self.listed, ops: &self.listed.function.ops, first: self.function_start() }
    }

    /// The record as an execution of this instruction, for testing a sink.
    pub fn attach(&self, record: Instruction) -> Instruction {
        Instruction { site: self.index() as u32, ..record }
    }

    /// Where it was loaded.
    pub fn address(&self) -> Address {
        self.listed.placed.address_of(self.op.address)
    }

    /// Its address in the code object, as a disassembler shows it.
    pub fn elf_address(&self) -> u64 {
        self.op.address.0
    }

    /// A number that tells the capture's code objects apart. It is the same in all its streams.
    pub fn code_object(&self) -> usize {
        self.listed.placed.file
    }

    /// The function that holds it, if a symbol does.
    pub fn function(&self) -> Option<&'a Arc<Kernel>> {
        self.listed.placed.kernel.as_ref()
    }

    /// The [`Self::index`] of its function's first instruction.
    #[inline]
    pub fn function_start(&self) -> usize {
        self.listed.first.position()
    }

    /// Every instruction of its function, in order of address.
    pub fn function_sites(&self) -> impl Iterator<Item = Site<'a>> + use<'a> {
        self.listed.sites()
    }

    /// Whether its function has any matrix instruction.
    pub fn function_has_matrix(&self) -> bool {
        self.listed.function.has_matrix
    }

    /// Its class.
    #[inline]
    pub fn class(&self) -> Class {
        self.op.class
    }

    /// Its mnemonic, or its class if this version does not know the opcode.
    pub fn mnemonic(&self) -> &'a str {
        if self.op.mnemonic.is_empty() { self.op.class.name() } else { &self.op.mnemonic }
    }

    /// Its mnemonic with operands, or else [`Self::mnemonic`].
    ///
    /// Operands are there if [`Needs::operands`](crate::Needs::operands) asked for them, and the profiler's files or
    /// [`Options::disassembler`](crate::Options::disassembler) gave them.
    pub fn text(&self) -> &'a str {
        self.listed.placed.text(self.position()).unwrap_or(self.mnemonic())
    }

    /// Its source line, then the lines from which it was inlined. That is empty without debug information.
    pub fn source(&self) -> &'a [SourceLine] {
        self.listed.placed.lines(self.position())
    }

    /// The innermost loop around it.
    #[inline]
    pub fn innermost_loop(&self) -> Option<Loop<'a>> {
        let number = (*self.listed.function.loops().innermost.get(self.position())?)?;
        Some(Loop { listed: self.listed, number })
    }

    /// The indices of the instructions around it that have the same innermost loop, as far as they are unbroken.
    pub(crate) fn run_in_same_loop(&self) -> Range<usize> {
        let function = &self.listed.function;
        let run = function.loops().run_around(self.position(), function.ops.len());
        self.function_start() + run.start..self.function_start() + run.end
    }

    /// Whether `record` gives the matrix unit work. gfx9 reports a move of an accumulator as a matrix op too.
    #[inline]
    pub fn is_matrix_work(&self, record: &Instruction) -> bool {
        self.op.class == Class::Matrix || (record.matrix && !self.op.mnemonic.starts_with("v_accvgpr"))
    }

    /// How long `record` holds the matrix unit: by the model, or from gfx12 on by the kind of its token.
    pub fn matrix_cycles(&self, record: &Instruction) -> Option<Cycles> {
        if self.op.matrix_cycles > 0 {
            return Some(Cycles(self.op.matrix_cycles.into()));
        }
        let token_tells = record.matrix && self.generation() != Generation::Gfx9;
        // The record of a scaled instruction has one more cycle, in which the unit is free and the scales are loaded.
        token_tells.then(|| record.duration - record.stall - Cycles(self.op.is_scaled.into()))
    }

    /// The bytes that it moves and the arithmetic that it does.
    #[inline]
    pub fn workload(&self) -> &'a Workload {
        &self.op.workload
    }

    /// Whether a wave arrives at a barrier with it. From gfx12 on a barrier is a signal and a wait, and this is the signal.
    #[inline]
    pub fn arrives_at_barrier(&self) -> bool {
        self.op.class == Class::Barrier
            && (self.mnemonic() == "s_barrier" || self.mnemonic().starts_with("s_barrier_signal"))
    }

    /// Whether it is a branch that may be taken or not.
    pub fn is_conditional_branch(&self) -> bool {
        self.op.flow == Flow::Branch { conditional: true }
    }

    /// The [`Self::elf_address`] to which it leads, if it is a branch.
    pub fn branch_target(&self) -> Option<u64> {
        self.op.target.filter(|_| matches!(self.op.flow, Flow::Branch { .. })).map(|address| address.0)
    }

    /// The generation that its code is for.
    pub fn generation(&self) -> Generation {
        self.listed.placed.object.source.generation()
    }

    /// The wait counters that it raises or waits for.
    #[inline]
    pub fn counters(&self) -> &'a CounterUse {
        &self.op.counters
    }
}

/// A loop in a function's control flow.
#[derive(Clone, Copy)]
pub struct Loop<'a> {
    listed: &'a ListedFunction,
    number: u32,
}

impl<'a> Loop<'a> {
    #[inline]
    fn natural(&self) -> &'a NaturalLoop {
        &self.listed.function.loops().all[self.number as usize]
    }

    /// The first instruction of each pass. Its index identifies the loop.
    #[inline]
    pub fn head(&self) -> Site<'a> {
        self.listed.site(self.natural().head)
    }

    /// The last instruction that leads back to the head.
    pub fn back_edge(&self) -> Site<'a> {
        self.listed.site(self.natural().back_edge)
    }

    /// Its instructions with the lowest and the highest address. A compiler may put the head between them.
    pub fn bounds(&self) -> (Site<'a>, Site<'a>) {
        let body = &self.natural().extent;
        (self.listed.site(body.start), self.listed.site(body.end - 1))
    }

    /// The loop around this one.
    pub fn parent(&self) -> Option<Self> {
        Some(Self { number: self.natural().parent?, ..*self })
    }

    /// `loop 0x21a8`, followed by the source line of its back edge if there is one.
    pub fn name(&self) -> String {
        let address = self.head().elf_address();
        match self.back_edge().source().first() {
            Some(line) => format!("loop {address:#x} {}", line.short()),
            None => format!("loop {address:#x}"),
        }
    }

    /// The [`Site::index`] of the first instruction of a pass that leaves a record.
    pub fn first_recorded(&self) -> usize {
        let head = self.head();
        if head.op.flow != Flow::Silent {
            return head.index();
        }
        let next = self.listed.function.steps.at(head.position() as u32).next;
        self.listed.first.after(next).position()
    }
}

#[cfg(test)]
mod tests {
    use crate::code::ListingBuilder;
    use crate::model::{Category, Chip, Cycles, Instruction};

    #[test]
    fn the_load_of_a_wmmas_scales_does_not_hold_the_unit() {
        let listing = ListingBuilder::new(Chip::named("gfx1250").unwrap())
            .function("kernel", 0)
            .instruction(0, "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7], v40, v41")
            .instruction(16, "v_wmma_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7]")
            .build();
        let record =
            |cycles| Instruction { matrix: true, ..Instruction::new(Category::Valu, Cycles(0), Cycles(0), cycles) };
        let held = listing.sites().zip([9, 8]).map(|(site, cycles)| site.matrix_cycles(&record(Cycles(cycles))));
        assert_eq!(Vec::from_iter(held), [Some(Cycles(8)); 2]);
    }

    #[test]
    fn a_move_of_an_accumulator_is_no_matrix_work_whatever_its_token_says() {
        let listing = ListingBuilder::new(Chip::named("gfx950").unwrap())
            .function("kernel", 0)
            .instruction(0, "v_accvgpr_read_b32 v0, a0")
            .instruction(8, "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]")
            .instruction(16, "v_of_a_later_chip v0")
            .build();
        let record = Instruction::new(Category::Valu, Cycles(0), Cycles(0), Cycles(4));
        let work =
            |matrix| Vec::from_iter(listing.sites().map(|site| site.is_matrix_work(&Instruction { matrix, ..record })));
        assert_eq!([work(true), work(false)], [[false, true, true], [false, true, false]]);
    }
}
