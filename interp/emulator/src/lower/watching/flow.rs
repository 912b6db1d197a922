//! The control flow of a function: what dominates what, and which branches decide whether a block runs.

use petgraph::algo::dominators::{Dominators, simple_fast};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Reversed};
use rustc_hash::FxHashMap;
use warplit_llvm::value::Value;

/// Blocks are known by their position.
pub(super) struct Flow<'c> {
    /// The instructions of each block, as they were before any hook was added.
    pub(super) blocks: Vec<Vec<Value<'c>>>,
    /// The block of each instruction.
    homes: FxHashMap<Value<'c>, usize>,
    /// It has one more node, to which all returns lead.
    graph: DiGraph<(), ()>,
    dominators: Dominators<NodeIndex>,
    /// For each block, where its successors meet again.
    pub(super) joins: Vec<Option<usize>>,
    /// For each block, those whose last instruction directly decides whether it runs.
    pub(super) deciders: Vec<Vec<usize>>,
}

impl<'c> Flow<'c> {
    pub(super) fn of(function: Value<'c>) -> Self {
        let all = function
            .function()
            .map_or(Vec::new(), |it| it.get_basic_blocks());
        let positions: FxHashMap<_, _> = all.iter().copied().zip(0..).collect();
        let blocks: Vec<Vec<_>> = (all.iter())
            .map(|block| block.get_instructions().map(Value::of).collect())
            .collect();
        let (mut homes, mut edges, exit) = (FxHashMap::default(), Vec::new(), all.len() as u32);
        for (from, block) in all.iter().enumerate() {
            homes.extend(blocks[from].iter().map(|&instruction| (instruction, from)));
            let operands = block
                .get_terminator()
                .into_iter()
                .flat_map(|it| it.get_operands());
            let targets = operands.flatten().filter_map(|operand| operand.block());
            let before = edges.len();
            edges.extend(targets.map(|target| (from as u32, positions[&target])));
            if edges.len() == before {
                edges.push((from as u32, exit));
            }
        }
        let mut graph = DiGraph::from_edges(&edges);
        while graph.node_count() <= all.len() {
            graph.add_node(());
        }
        let backwards = simple_fast(Reversed(&graph), exit.into());
        let join = |block| backwards.immediate_dominator(block).map(NodeIndex::index);
        let joins: Vec<_> = (0..exit)
            .map(|block| join(block.into()).filter(|&join| join < all.len()))
            .collect();
        let mut deciders = vec![Vec::new(); all.len()];
        for &(from, to) in edges.iter().filter(|&&(_, to)| to != exit) {
            let path = std::iter::successors(Some(to as usize), |&block| joins[block]);
            for block in path.take_while(|&block| Some(block) != joins[from as usize]) {
                deciders[block].push(from as usize);
            }
        }
        Self {
            dominators: simple_fast(&graph, 0.into()),
            blocks,
            homes,
            graph,
            joins,
            deciders,
        }
    }

    pub(super) fn block_of(&self, instruction: Value<'c>) -> Option<usize> {
        self.homes.get(&instruction).copied()
    }

    pub(super) fn last_of(&self, block: usize) -> Value<'c> {
        *self.blocks[block].last().expect("a block has a terminator")
    }

    pub(super) fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        let all = self.graph.neighbors(NodeIndex::new(block));
        all.map(NodeIndex::index)
            .filter(|&next| next < self.blocks.len())
    }

    pub(super) fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        let all = (self.graph).neighbors_directed(NodeIndex::new(block), petgraph::Incoming);
        all.map(NodeIndex::index)
    }

    pub(super) fn dominates(&self, first: usize, second: usize) -> bool {
        let all = self.dominators.dominators(NodeIndex::new(second));
        all.into_iter().flatten().any(|it| it.index() == first)
    }

    /// Whether every way to the instruction `second` passes `first`.
    pub(super) fn precedes(&self, first: Value<'c>, second: Value<'c>) -> bool {
        match (self.homes[&first], self.homes[&second]) {
            (one, other) if one != other => self.dominates(one, other),
            (both, _) => {
                self.blocks[both]
                    .iter()
                    .find(|&&it| it == first || it == second)
                    == Some(&first)
            }
        }
    }

    /// The blocks that can be reached, each after those that dominate it.
    pub(super) fn in_order(&self) -> Vec<usize> {
        let mut search = DfsPostOrder::new(&self.graph, 0.into());
        let all = std::iter::from_fn(|| search.next(&self.graph)).map(NodeIndex::index);
        let mut all: Vec<_> = all.filter(|&block| block < self.blocks.len()).collect();
        all.reverse();
        all
    }

    /// For each block, whether its last instruction has a say in whether one of `blocks` runs.
    pub(super) fn deciding(&self, mut blocks: Vec<usize>) -> Vec<bool> {
        let mut decides = vec![false; self.blocks.len()];
        while let Some(block) = blocks.pop() {
            let all = self.deciders[block].iter();
            blocks.extend(all.filter(|&&it| !std::mem::replace(&mut decides[it], true)));
        }
        decides
    }
}
