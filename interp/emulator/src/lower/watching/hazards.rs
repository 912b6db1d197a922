//! Finds the accesses to shared memory that need not be followed, or only in one block.

use llvm_sys::LLVMOpcode::*;
use rustc_hash::{FxHashMap, FxHashSet};
use warplit_base::checks::Check;
use warplit_llvm::value::Value;

use super::flow::Flow;
use super::{Found, offset_from};
use crate::lower::Lowering;
use crate::run::REGISTERS;
use crate::run::watch::{Action, Hazard, Root};

/// What a value, or whether an instruction runs, may differ with.
const BY_THREAD: u8 = 1;
const BY_BLOCK: u8 = 2;
const BY_DATA: u8 = BY_THREAD | BY_BLOCK;

struct Variance<'c> {
    values: FxHashMap<Value<'c>, u8>,
    blocks: Vec<u8>,
}

impl<'c> Variance<'c> {
    fn of(&self, value: Value<'c>) -> u8 {
        self.values.get(&value).copied().unwrap_or(0)
    }

    /// Of its operands, and of whether it runs.
    fn before(&self, flow: &Flow<'c>, instruction: Value<'c>) -> u8 {
        let control = flow
            .block_of(instruction)
            .map_or(BY_DATA, |it| self.blocks[it]);
        let operands = instruction.operands().into_iter();
        operands.fold(control, |all, operand| all | self.of(operand))
    }
}

pub(super) fn may_alias(first: &[Root], second: &[Root]) -> bool {
    let mut pairs = first
        .iter()
        .flat_map(|one| second.iter().map(move |other| [one, other]));
    pairs.any(|[one, other]| one == other || [one, other].contains(&&Root::Unknown))
}

/// Whether it calls a function of the user's that was not inlined.
fn calls_apart(instruction: Value) -> bool {
    let callee = instruction.callee().filter(|callee| callee.is_function());
    callee.is_some_and(|callee| !callee.global().is_declaration())
}

impl<'c> Lowering<'_, 'c> {
    /// What an instruction brings in itself, whatever its operands.
    fn own_variance(&self, instruction: Value<'c>) -> u8 {
        let is_pure =
            |callee: Value| callee.name().starts_with("llvm.") || instruction.calls("wl.registers");
        match instruction.opcode() {
            Some(LLVMLoad) => match offset_from(instruction.operands()[0], &self.layout) {
                (base, Some(offset)) if base.calls("wl.registers") => {
                    match REGISTERS
                        .get(offset / 4)
                        .and_then(|name| name.split_once('.'))
                    {
                        Some(("tid", _)) => BY_THREAD,
                        Some(("ntid" | "nctaid", _)) => 0,
                        _ => BY_BLOCK,
                    }
                }
                (base, Some(_)) if self.is_ours(base) => 0,
                _ => BY_DATA,
            },
            Some(LLVMCall) if instruction.callee().is_some_and(is_pure) => 0,
            Some(LLVMCall | LLVMAlloca | LLVMAtomicRMW | LLVMAtomicCmpXchg) => BY_DATA,
            _ => 0,
        }
    }

    fn variance(&self, flow: &Flow<'c>) -> Variance<'c> {
        let mut known = Variance {
            values: FxHashMap::default(),
            blocks: vec![0; flow.blocks.len()],
        };
        let (order, mut is_first, mut grows) = (flow.in_order(), true, true);
        while std::mem::take(&mut grows) {
            for &block in &order {
                let ends = |all, other| all | known.of(flow.last_of(other));
                let control = flow.deciders[block].iter().copied().fold(0, ends);
                let arrival = flow.predecessors(block).fold(0, ends);
                known.blocks[block] = control;
                for &instruction in &flow.blocks[block] {
                    let old = known.of(instruction);
                    if old == BY_DATA {
                        continue;
                    }
                    let own = match instruction.opcode() {
                        Some(LLVMPHI) => arrival,
                        _ if is_first => self.own_variance(instruction),
                        _ => 0,
                    };
                    let new = old | own | known.before(flow, instruction);
                    if new != old {
                        known.values.insert(instruction, new);
                        grows = true;
                    }
                }
            }
            is_first = false;
        }
        known
    }

    /// `accesses` are those of the thread's function.
    pub(super) fn find_hazards(&self, flow: &Flow<'c>, accesses: &mut [Found<'c>]) {
        let is_shared = |access: &Found| access.roots.iter().any(|root| root.is_shared());
        if !accesses.iter().any(is_shared) {
            return;
        }
        let variance = self.variance(flow);
        // All threads are at the same one, because they must be or because they cannot part.
        let is_cut = |instruction: Value<'c>| {
            instruction.calls("wl.barrier") && {
                let [site, _, count, _, waits] =
                    [0, 1, 2, 3, 4].map(|at| instruction.operands()[at].integer());
                let is_uniform = flow
                    .block_of(instruction)
                    .map(|it| variance.blocks[it] & BY_THREAD)
                    == Some(0);
                (count, waits) == (Some(0), Some(1))
                    && (is_uniform || (site != Some(0) && self.checks.has(Check::Barriers)))
            }
        };
        let mut is_needed = vec![false; accesses.len()];
        for (members, has_calls) in intervals(flow, accesses, is_cut) {
            let kinds = members
                .iter()
                .map(|&it| (accesses[it].action, &accesses[it].roots));
            let kinds: FxHashSet<_> = kinds.collect();
            for member in members {
                let Found { action, roots, .. } = &accesses[member];
                let meets = |(other, theirs): &(Action, &Vec<Root>)| {
                    action.conflicts(*other) && may_alias(roots, theirs)
                };
                is_needed[member] |= has_calls || kinds.iter().any(meets);
            }
        }
        let mut irregular = Vec::new();
        let is_irregular = |instruction: Value<'c>, operand: usize| {
            let control = flow
                .block_of(instruction)
                .map_or(BY_DATA, |it| variance.blocks[it]);
            (control | variance.of(instruction.operands()[operand])) & BY_BLOCK != 0
        };
        for (access, _) in accesses
            .iter()
            .zip(&is_needed)
            .filter(|(_, needed)| **needed)
        {
            let varies = is_irregular(access.instruction, access.operand)
                || variance.of(access.size) & BY_BLOCK != 0;
            if varies || access.roots.contains(&Root::Unknown) {
                irregular.extend(&access.roots);
            }
        }
        // The operand that says who takes part.
        const MEMBERS: usize = 2;
        let changes_order =
            |&instruction: &Value<'c>| match instruction.callee().map(Value::name).as_deref() {
                Some("wl.barrier" | "wl.warp") => is_irregular(instruction, MEMBERS),
                Some(name) if name.starts_with("wl.exit") || name.contains("barrier") => true,
                _ => instruction.opcode() == Some(LLVMFence) || calls_apart(instruction),
            };
        if flow.blocks.iter().flatten().any(changes_order) {
            irregular.push(Root::Unknown);
        }
        for (access, is_needed) in accesses.iter_mut().zip(is_needed) {
            if access.roots.iter().all(|root| root.is_shared()) {
                access.hazard = match is_needed {
                    false => Hazard::Never,
                    true if may_alias(&access.roots, &irregular) => Hazard::Any,
                    true => Hazard::AllOrNone,
                };
            }
        }
    }
}

/// For the start and for each cut: the accesses that can come before the next cut, and whether a
/// call can.
fn intervals<'c>(
    flow: &Flow<'c>,
    accesses: &[Found<'c>],
    is_cut: impl Fn(Value<'c>) -> bool,
) -> Vec<(Vec<usize>, bool)> {
    let mut made: FxHashMap<Value, Vec<usize>> = FxHashMap::default();
    for (index, access) in accesses.iter().enumerate() {
        made.entry(access.instruction).or_default().push(index);
    }
    // Each block's pieces between its cuts.
    let piece = |instructions: &[Value<'c>]| {
        let members = instructions.iter().filter_map(|it| made.get(it)).flatten();
        (
            members.copied().collect::<Vec<_>>(),
            instructions.iter().any(|&it| calls_apart(it)),
        )
    };
    let pieces: Vec<Vec<_>> = (flow.blocks.iter())
        .map(|block| block.split(|&it| is_cut(it)).map(piece).collect())
        .collect();
    let after_cuts = (pieces.iter().enumerate())
        .flat_map(|(block, all)| (1..all.len()).map(move |at| (block, at)));
    let interval = |start: (usize, usize)| {
        let (mut members, mut has_calls) = (Vec::<usize>::new(), false);
        let (mut seen, mut pending) = (FxHashSet::default(), vec![start]);
        while let Some((block, at)) = pending.pop() {
            let all: &Vec<(Vec<usize>, bool)> = &pieces[block];
            members.extend(&all[at].0);
            has_calls |= all[at].1;
            if at + 1 == all.len() {
                let next = flow.successors(block).filter(|&next| seen.insert(next));
                pending.extend(next.map(|next| (next, 0)));
            }
        }
        (members, has_calls)
    };
    after_cuts.chain([(0, 0)]).map(interval).collect()
}
