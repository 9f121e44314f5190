//! The loops of a function.
//!
//! A backward branch alone does not make a loop: compilers also put rare paths at the end and jump back from them. So
//! these are natural loops, found through dominators (Cooper, Harvey and Kennedy, "A Simple, Fast Dominance
//! Algorithm").

use super::op::{Flow, Op};

/// A loop, by indices into the function's instructions and loops.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct NaturalLoop {
    /// The first instruction of each pass.
    pub head: usize,
    /// The last instruction that leads back to it.
    pub back_edge: usize,
    pub parent: Option<u32>,
}

#[derive(Default)]
pub(super) struct Loops {
    /// Inner loops come before those around them.
    pub loops: Vec<NaturalLoop>,
    /// By instruction.
    pub innermost: Vec<Option<u32>>,
}

struct Graph {
    /// Each block's first instruction, and then the number of instructions.
    starts: Vec<usize>,
    successors: Vec<Vec<usize>>,
}

impl Graph {
    fn new(ops: &[Op], entry: usize) -> Self {
        let target = |op: &Op| match op.flow {
            Flow::Branch { .. } => ops.binary_search_by_key(&op.target()?, |op| op.address).ok(),
            _ => None,
        };
        let falls_through = |op: &Op| {
            !matches!(op.flow, Flow::Branch { conditional: false } | Flow::Indirect { returns: false } | Flow::End)
        };
        let mut starts = vec![0, entry, ops.len()];
        for (index, op) in
            ops.iter().enumerate().filter(|(_, op)| matches!(op.flow, Flow::Branch { .. }) || !falls_through(op))
        {
            starts.extend(target(op).into_iter().chain([index + 1]));
        }
        starts.sort_unstable();
        starts.dedup();
        let successors = |&end: &usize| {
            let last = &ops[end - 1];
            let next = (falls_through(last) && end < ops.len()).then_some(end);
            next.into_iter().chain(target(last)).filter_map(|start| starts.binary_search(&start).ok()).collect()
        };
        Self { successors: starts[1..].iter().map(successors).collect(), starts }
    }

    /// The blocks that `entry` reaches, each after all that it leads to except through a loop.
    fn postorder(&self, entry: usize) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.successors.len()]);
        let mut path = vec![(entry, self.successors[entry].iter())];
        seen[entry] = true;
        while let Some((block, successors)) = path.last_mut() {
            match successors.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
                Some(&next) => path.push((next, self.successors[next].iter())),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order
    }
}

/// Blocks are numbered in postorder here, so a dominator has a higher number than what it dominates.
struct Dominators(Vec<usize>);

impl Dominators {
    /// Compiled code settles in two or three passes. Code that does not has no loops worth showing.
    const MOST_PASSES: usize = 16;

    fn new(predecessors: &[Vec<usize>]) -> Option<Self> {
        const UNSET: usize = usize::MAX;
        let entry = predecessors.len() - 1;
        let mut dominators = Self(vec![UNSET; predecessors.len()]);
        dominators.0[entry] = entry;
        for _ in 0..Self::MOST_PASSES {
            let mut changed = false;
            for block in (0..entry).rev() {
                let known = predecessors[block].iter().copied().filter(|&from| dominators.0[from] != UNSET);
                let common = known.reduce(|a, b| dominators.common(a, b))?;
                changed |= std::mem::replace(&mut dominators.0[block], common) != common;
            }
            if !changed {
                return Some(dominators);
            }
        }
        None
    }

    fn common(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            if a < b {
                a = self.0[a];
            } else {
                b = self.0[b];
            }
        }
        a
    }
}

impl Loops {
    /// The work can grow with the square of this.
    const MOST_BLOCKS: usize = 1 << 15;

    pub fn of(ops: &[Op]) -> Self {
        // Waves with preloaded arguments start 256 bytes in, and older compilers end the code before that with a trap.
        let from =
            |entry: u64| Self::find(ops, ops.binary_search_by_key(&(ops[0].address + entry), |op| op.address).ok()?);
        [0, super::object::PRELOAD_BYTES]
            .into_iter()
            .filter_map(from)
            .find(|found| !found.loops.is_empty())
            .unwrap_or_default()
    }

    fn find(ops: &[Op], entry: usize) -> Option<Self> {
        let graph = Graph::new(ops, entry);
        let order = graph.postorder(graph.starts.binary_search(&entry).ok()?);
        if order.len() > Self::MOST_BLOCKS {
            return None;
        }
        let mut numbers = vec![0; graph.successors.len()];
        order.iter().enumerate().for_each(|(number, &block)| numbers[block] = number);
        let mut predecessors = vec![Vec::new(); order.len()];
        for (number, &block) in order.iter().enumerate() {
            graph.successors[block].iter().for_each(|&next| predecessors[numbers[next]].push(number));
        }
        let dominators = Dominators::new(&predecessors)?;
        let instructions = |number: usize| graph.starts[order[number]]..graph.starts[order[number] + 1];

        let mut found = Self { loops: Vec::new(), innermost: vec![None; ops.len()] };
        let mut reached_from = vec![usize::MAX; order.len()];
        for head in 0..order.len() {
            let closes = |from: &usize| *from <= head && dominators.common(*from, head) == head;
            let mut pending: Vec<_> = predecessors[head].iter().copied().filter(closes).collect();
            let Some(back_edge) = pending.iter().map(|&from| instructions(from).end - 1).max() else { continue };
            let this = found.loops.len() as u32;
            found.loops.push(NaturalLoop { head: instructions(head).start, back_edge, parent: None });
            pending.push(head);
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut reached_from[block], head) == head {
                    continue;
                }
                match found.innermost[instructions(block).start] {
                    Some(inner) => _ = found.loops[inner as usize].parent.get_or_insert(this),
                    None => found.innermost[instructions(block)].fill(Some(this)),
                }
                if block != head {
                    pending.extend(&predecessors[block]);
                }
            }
        }
        Some(found)
    }
}
