//! A warp's lanes wait for each other before they load a fragment, in case one has yet to store a
//! part of it. Where nothing was stored since they last met, that wait is dropped.

use std::collections::{HashMap, HashSet};

use inkwell::basic_block::BasicBlock;
use llvm_sys::LLVMOpcode::*;
use warplit_llvm::value::Value;

use crate::lower::checks::base_of;
use crate::lower::ptx::BEFORE_LOADING;

/// Calls that store to no memory of the kernel's but the stack.
const HARMLESS: [&str; 3] = ["wl.registers", "wl.multiply", "wl.stop"];

fn is_optional(instruction: Value) -> bool {
    instruction.calls("wl.warp")
        && instruction.operands()[0].integer() == Some(BEFORE_LOADING.into())
}

/// Whether something may have been stored since the warp last met, if `instruction` decides that.
fn effect(instruction: Value) -> Option<bool> {
    let operand = |index: usize| instruction.operands()[index];
    let is_public = |pointer| base_of(pointer).opcode() != Some(LLVMAlloca);
    let name = instruction.callee().map(Value::name).unwrap_or_default();
    match (instruction.opcode()?, name.as_str()) {
        (LLVMStore, _) => is_public(operand(1)).then_some(true),
        (LLVMAtomicRMW | LLVMAtomicCmpXchg, _) => Some(true),
        (_, "wl.warp") => (operand(2).integer() == Some(u32::MAX.into())).then_some(false),
        (_, "wl.barrier") => (operand(4).integer() == Some(1)).then_some(false),
        (_, name) if name.starts_with("llvm.mem") => is_public(operand(0)).then_some(true),
        (_, name) if name.starts_with("llvm.") || HARMLESS.contains(&name) => None,
        (LLVMCall, _) => Some(true),
        _ => None,
    }
}

pub(super) fn drop_needless(function: Value) {
    let instructions = function.instructions();
    if !instructions.iter().copied().any(is_optional) {
        return;
    }
    let mut blocks: HashMap<BasicBlock, Vec<Value>> = HashMap::new();
    for &instruction in &instructions {
        if let Some(block) = instruction.instruction().get_parent() {
            blocks.entry(block).or_default().push(instruction);
        }
    }
    // Each block is walked once with a store behind it, if that can be, and once with none.
    let entry = instructions[0].instruction().get_parent();
    let mut pending: Vec<_> = entry.map(|entry| (entry, true)).into_iter().collect();
    let (mut seen, mut needed) = (HashSet::new(), HashSet::new());
    while let Some((block, mut has_stored)) = pending.pop() {
        if !seen.insert((block, has_stored)) {
            continue;
        }
        for &instruction in &blocks[&block] {
            if has_stored && is_optional(instruction) {
                needed.insert(instruction);
            }
            has_stored = effect(instruction).unwrap_or(has_stored);
        }
        let operands = block
            .get_terminator()
            .into_iter()
            .flat_map(|last| last.get_operands());
        pending.extend(
            operands
                .flatten()
                .filter_map(|next| Some((next.block()?, has_stored))),
        );
    }
    for wait in instructions.into_iter().filter(|&call| is_optional(call)) {
        match needed.contains(&wait) {
            true => wait.set_operand(
                0,
                Value::of(wait.operands()[0].basic().get_type().const_zero()),
            ),
            false => wait.remove(),
        }
    }
}
