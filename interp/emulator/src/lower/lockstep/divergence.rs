//! Finds the values that may differ between the lanes which compute them together.

use std::collections::{BTreeMap, HashSet};

use llvm_sys::LLVMOpcode::*;

use super::LANE;
use super::collectives::gives_one_answer;
use super::flow::Flow;
use crate::lower::bounds::CHECKED;
use crate::lower::helpers::is_pure_call;
use crate::lower::waiting::waits;
use warplit_llvm::value::Value;

#[derive(Default)]
pub(super) struct Divergence<'c> {
    varying: HashSet<Value<'c>>,
    /// The blocks that the lanes of a warp may enter by several edges, or at several times.
    pub(super) joins: HashSet<usize>,
    /// The blocks that some lanes may run while others wait for their turn elsewhere.
    pub(super) partial: HashSet<usize>,
    /// The headers of the loops that lanes may leave at different times.
    uneven: HashSet<usize>,
    pending: Vec<Value<'c>>,
}

/// Whether each lane must make the call for itself, whatever its operands.
pub(super) fn is_own_call(call: Value) -> bool {
    let is_shared = is_pure_call(call) || call.calls(CHECKED) || call.calls("wl.pass");
    call.callee().is_some() && !is_shared && !waits(call)
}

impl<'c> Divergence<'c> {
    pub(super) fn of(flow: &Flow<'c>) -> Self {
        let mut found = Self::default();
        for (number, node) in flow.nodes.iter().enumerate() {
            if flow.latches(number).len() > 1 {
                found.join(flow, number);
            }
            let is_source = |&it: &Value<'c>| match it.opcode() {
                Some(LLVMAlloca | LLVMAtomicRMW | LLVMAtomicCmpXchg) => true,
                _ if it.calls("wl.warp") => !gives_one_answer(it),
                _ => it.calls(LANE) || is_own_call(it),
            };
            let sources = node.instructions.iter().copied().filter(is_source);
            found.pending.extend(sources);
        }
        while let Some(value) = found.pending.pop() {
            let Some(block) = flow.block_of(value).filter(|_| found.varying.insert(value)) else {
                continue;
            };
            if value.opcode() == Some(LLVMBr) {
                found.diverge(flow, block);
            }
            // Lanes get one answer from these, unless they name different partners.
            let depends = |user: &Value<'c>| match user.calls("wl.warp") {
                true => user.operands()[2] == value,
                false => !waits(*user),
            };
            found
                .pending
                .extend(value.users().into_iter().filter(depends));
        }
        let is_uneven = |&block: &usize| flow.loops_of(block).any(|it| found.uneven.contains(&it));
        let in_loops: Vec<_> = (0..flow.nodes.len()).filter(is_uneven).collect();
        found.partial.extend(in_loops);
        found
    }

    pub(super) fn varies(&self, value: Value<'c>) -> bool {
        self.varying.contains(&value)
    }

    fn join(&mut self, flow: &Flow<'c>, block: usize) {
        if self.joins.insert(block) {
            self.pending.extend(flow.phis(block));
        }
    }

    /// Follows the lanes that part at the end of `branch`, until they must all be in one block.
    fn diverge(&mut self, flow: &Flow<'c>, branch: usize) {
        let goes_on = |&block: &usize| !flow.nodes[block].is_end;
        if !flow.nodes[branch].successors.iter().all(goes_on) {
            return;
        }
        // By turn: each block that some may be in, and the last place where paths to it met.
        let mut front: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
        let (mut from, mut origin) = (branch, None);
        loop {
            for to in flow.nodes[from].successors.iter().copied().filter(goes_on) {
                // If some go round a loop or leave it, the others may leave at another time.
                let is_parted = |&header: &usize| to == header || !flow.is_in(to, header);
                let around = flow.loops_of(from).filter(|&it| flow.is_in(branch, it));
                for header in around.filter(is_parted) {
                    self.uneven.insert(header);
                    for exit in flow.nodes[header].exits.iter().copied().filter(goes_on) {
                        self.join(flow, exit);
                        front.insert(flow.nodes[exit].turn, (exit, exit));
                    }
                }
                if to > from {
                    let origin = origin.unwrap_or(to);
                    let known = front.entry(flow.nodes[to].turn).or_insert((to, origin));
                    // Both edges of the branch itself may lead to one block.
                    if known.1 != origin
                        || (from == branch && flow.nodes[from].successors == [to; 2])
                    {
                        known.1 = to;
                        self.join(flow, to);
                    }
                }
            }
            match front.pop_first() {
                Some((_, next)) if !front.is_empty() => (from, origin) = (next.0, Some(next.1)),
                _ => return,
            }
            self.partial.insert(from);
        }
    }
}
