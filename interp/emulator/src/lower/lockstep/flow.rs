//! The shape of a function's control flow: its loops, and an order in which lanes meet again as
//! early as they can.

use std::collections::HashMap;

use inkwell::basic_block::BasicBlock;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMOpcode::*;

use crate::lower::waiting::waits;
use warplit_llvm::value::Value;

/// Blocks are numbered in reverse postorder, so only a loop's edges lead to a lower number.
#[derive(Default)]
pub(super) struct Node<'c> {
    pub(super) instructions: Vec<Value<'c>>,
    /// For a branch, the target for true comes first.
    pub(super) successors: Vec<usize>,
    predecessors: Vec<usize>,
    /// The header of the innermost loop that it is in, which may be itself.
    pub(super) header: Option<usize>,
    /// For a header: that of the next loop out, and the blocks outside that its loop leads to.
    outer: Option<usize>,
    pub(super) exits: Vec<usize>,
    /// The blocks that it dominates directly, and that run straight after it, in order.
    pub(super) children: Vec<usize>,
    /// For a header, those that its loop dominates directly. They run once the loop has ended.
    pub(super) sequels: Vec<usize>,
    /// Whether lanes that come here end or stop with no more ado, so that none waits for them.
    pub(super) is_end: bool,
    /// Its position in the order in which blocks run.
    pub(super) turn: usize,
}

pub(super) struct Flow<'c> {
    pub(super) nodes: Vec<Node<'c>>,
    pub(super) numbers: HashMap<BasicBlock<'c>, usize>,
}

pub(super) fn successors(block: BasicBlock) -> Vec<BasicBlock> {
    let operands = block.get_terminator().into_iter();
    let operands = operands.flat_map(|last| last.get_operands()).flatten();
    let mut targets: Vec<_> = operands.filter_map(|operand| operand.block()).collect();
    // LLVM keeps the target for false first.
    targets.reverse();
    targets
}

fn reverse_postorder(entry: BasicBlock) -> Vec<BasicBlock> {
    let mut seen = std::collections::HashSet::from([entry]);
    let (mut path, mut order) = (vec![(entry, successors(entry))], Vec::new());
    while let Some((block, unvisited)) = path.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => path.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Whether it only tells the optimiser something.
pub(super) fn is_hint(instruction: Value) -> bool {
    const HINTS: [&str; 5] = [
        "lifetime",
        "assume",
        "experimental.noalias",
        "dbg",
        "prefetch",
    ];
    let name = instruction.callee().map(Value::name).unwrap_or_default();
    let intrinsic = name.strip_prefix("llvm.").unwrap_or_default();
    HINTS.iter().any(|hint| intrinsic.starts_with(hint))
}

impl<'c> Flow<'c> {
    /// `None` if a loop has two ways in, or a block ends in anything but a plain branch.
    pub(super) fn of(function: FunctionValue<'c>) -> Option<Self> {
        let blocks = reverse_postorder(function.get_first_basic_block()?);
        let numbers: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let node = |block: &BasicBlock<'c>| {
            let all = block.get_instructions().map(Value::of);
            let instructions: Vec<_> = all.filter(|&it| !is_hint(it)).collect();
            let last = instructions.last()?.opcode()?;
            matches!(last, LLVMBr | LLVMRet | LLVMUnreachable).then(|| Node {
                instructions,
                successors: successors(*block).iter().map(|to| numbers[to]).collect(),
                ..Node::default()
            })
        };
        let nodes = blocks.iter().map(node).collect::<Option<_>>()?;
        let mut flow = Self { nodes, numbers };
        for from in 0..blocks.len() {
            for to in flow.nodes[from].successors.clone() {
                flow.nodes[to].predecessors.push(from);
            }
        }
        let dominators = flow.dominators();
        flow.find_loops()?;
        flow.find_ends();
        flow.arrange(&dominators);
        Some(flow)
    }

    /// The immediate one of each. With no loop that has two ways in, one pass finds them.
    fn dominators(&self) -> Vec<usize> {
        let mut dominators: Vec<usize> = Vec::new();
        for (number, node) in self.nodes.iter().enumerate() {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    (a, b) = (a.min(b), dominators[a.max(b)]);
                }
                a
            };
            let earlier = node.predecessors.iter().filter(|&&from| from < number);
            dominators.push(earlier.copied().reduce(common).unwrap_or(0));
        }
        dominators
    }

    /// The blocks from which the loop of `header` goes round again.
    pub(super) fn latches(&self, header: usize) -> Vec<usize> {
        let all = self.nodes[header].predecessors.iter().copied();
        all.filter(|&from| from >= header).collect()
    }

    /// Outer loops come first, so that inner ones overwrite them.
    fn find_loops(&mut self) -> Option<()> {
        for header in 0..self.nodes.len() {
            let mut pending = self.latches(header);
            if pending.is_empty() {
                continue;
            }
            self.nodes[header].outer = self.nodes[header].header.replace(header);
            let mut members = vec![header];
            while let Some(block) = pending.pop() {
                if block < header {
                    return None;
                } else if self.nodes[block].header.replace(header) != Some(header) {
                    members.push(block);
                    pending.extend(&self.nodes[block].predecessors);
                }
            }
            let targets = members.iter().flat_map(|&it| &self.nodes[it].successors);
            let outside = |&to: &usize| self.nodes[to].header != Some(header);
            self.nodes[header].exits = targets.copied().filter(outside).collect();
        }
        Some(())
    }

    fn find_ends(&mut self) {
        for number in (1..self.nodes.len()).rev() {
            let node = &self.nodes[number];
            let (last, others) = node.instructions.split_last().expect("it has a terminator");
            let only_phis = others.iter().all(|it| it.opcode() == Some(LLVMPHI));
            self.nodes[number].is_end = match (last.opcode(), &node.successors[..]) {
                (Some(LLVMUnreachable), _) => !others.iter().any(|&it| waits(it)),
                (_, []) => only_phis,
                (_, &[next]) => only_phis && self.nodes[next].is_end,
                _ => false,
            };
        }
    }

    /// The headers of the loops that `block` is in, innermost first.
    pub(super) fn loops_of(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[block].header, |&header| self.nodes[header].outer)
    }

    pub(super) fn is_in(&self, block: usize, header: usize) -> bool {
        self.loops_of(block).any(|own| own == header)
    }

    fn arrange(&mut self, dominators: &[usize]) {
        for (block, &dominator) in dominators.iter().enumerate().skip(1) {
            let left = self.loops_of(dominator);
            match left.take_while(|&header| !self.is_in(block, header)).last() {
                _ if self.nodes[block].is_end => {}
                Some(header) => self.nodes[header].sequels.push(block),
                None => self.nodes[dominator].children.push(block),
            }
        }
        let (mut pending, mut turn) = (vec![0], 0);
        while let Some(block) = pending.pop() {
            let node = &mut self.nodes[block];
            (node.turn, turn) = (turn, turn + 1);
            pending.extend(node.children.iter().chain(&node.sequels).rev());
        }
    }

    /// Outside any loop, a pause only keeps the lanes of a warp in step.
    pub(super) fn drop_needless_pauses(&mut self) {
        for node in self.nodes.iter_mut().filter(|node| node.header.is_none()) {
            node.instructions.retain(|it| !it.calls("wl.pause"));
        }
    }

    pub(super) fn phis(&self, block: usize) -> impl Iterator<Item = Value<'c>> {
        let all = self.nodes[block].instructions.iter().copied();
        all.take_while(|it| it.opcode() == Some(LLVMPHI))
    }

    /// The number of the block that an instruction is in, if that can be reached.
    pub(super) fn block_of(&self, instruction: Value<'c>) -> Option<usize> {
        let block = instruction.instruction().get_parent()?;
        self.numbers.get(&block).copied()
    }
}
