//! The loops of a function.
//!
//! A backward branch alone does not make a loop: compilers also put rare paths at the end and jump back from them. So
//! these are natural loops, whose head dominates the branch that leads back to it.

use std::ops::Range;

use super::blocks::{Blocks, Dominators};
use super::op::{Op, position_of};
use super::source::PRELOAD_BYTES;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct NaturalLoop {
    /// The position of the first instruction of each pass.
    pub head: usize,
    /// The position of the last instruction that leads back to the head.
    pub back_edge: usize,
    /// The positions from the first instruction of its body to the last. Others may lie among them.
    pub extent: Range<usize>,
    /// The number of the loop around this one.
    pub parent: Option<u32>,
}

#[derive(Default)]
pub(super) struct Loops {
    /// Inner loops come before those around them.
    pub all: Vec<NaturalLoop>,
    /// The number of the innermost loop around each instruction. This is empty if there are no loops.
    pub innermost: Vec<Option<u32>>,
    /// The positions whose innermost loop is not that of the one before, in order.
    changes: Vec<usize>,
}

impl Loops {
    /// The work can grow with the square of this.
    const MOST_BLOCKS: usize = 1 << 15;

    pub fn of(ops: &[Op]) -> Self {
        // Older compilers end the code before the entry for preloaded arguments with a trap, so both are tried.
        for skipped in [0, PRELOAD_BYTES] {
            if let Some(entry) = position_of(ops, ops[0].address.after(skipped))
                && let Some(loops) = Self::reachable_from(ops, entry)
                && !loops.all.is_empty()
            {
                return loops;
            }
        }
        Self::default()
    }

    fn reachable_from(ops: &[Op], entry: usize) -> Option<Self> {
        let blocks = Blocks::reachable_from(ops, entry);
        if blocks.count() > Self::MOST_BLOCKS {
            return None;
        }
        let dominators = Dominators::of(&blocks)?;
        let mut loops = Self { innermost: vec![None; ops.len()], ..Self::default() };
        // For each block, the head of the latest loop that it was found to be in.
        let mut latest_head = vec![None; blocks.count()];
        // In postorder, the heads of inner loops come first.
        for head in 0..blocks.count() {
            let predecessors = blocks.predecessors[head].iter().copied();
            let mut pending: Vec<_> = predecessors.filter(|&from| dominators.dominates(head, from)).collect();
            let Some(back_edge) = pending.iter().map(|&from| blocks.instructions[from].end - 1).max() else { continue };
            let number = loops.all.len() as u32;
            let extent = blocks.instructions[head].clone();
            loops.all.push(NaturalLoop { head: extent.start, back_edge, extent, parent: None });
            // The body is all that leads to a back edge without passing the head.
            pending.push(head);
            while let Some(block) = pending.pop() {
                if latest_head[block] == Some(head) {
                    continue;
                }
                latest_head[block] = Some(head);
                loops.include(blocks.instructions[block].clone(), number);
                if block != head {
                    pending.extend(&blocks.predecessors[block]);
                }
            }
        }
        loops.changes = (1..ops.len()).filter(|&at| loops.innermost[at] != loops.innermost[at - 1]).collect();
        Some(loops)
    }

    /// The unbroken positions around one that share its innermost loop, in a function of this length.
    pub fn run_around(&self, position: usize, length: usize) -> Range<usize> {
        let (before, after) = self.changes.split_at(self.changes.partition_point(|&change| change <= position));
        before.last().copied().unwrap_or(0)..after.first().copied().unwrap_or(length)
    }

    /// Puts a block into the loop with this number, or the block's inner loop if it has one.
    fn include(&mut self, block: Range<usize>, number: u32) {
        let extent = &mut self.all[number as usize].extent;
        *extent = extent.start.min(block.start)..extent.end.max(block.end);
        match self.innermost[block.start] {
            Some(inner) => {
                self.all[inner as usize].parent.get_or_insert(number);
            }
            None => self.innermost[block].fill(Some(number)),
        }
    }
}
