//! Finds where a thread may wait for another, and so whether a kernel needs fibers.

use std::collections::{HashMap, HashSet};

use inkwell::basic_block::BasicBlock;
use llvm_sys::LLVMOpcode;

use super::checks::base_of;
use super::{Lowering, Result, THREAD};
use crate::run::{Cause, bit_of_site};
use warplit_base::checks::Check;
use warplit_llvm::value::Value;

/// The services that switch to another thread. The first few do so to let time pass.
pub(super) const WAITING: [&str; 8] = [
    "wl.clock",
    "wl.pause",
    "wl.poll",
    "wl.sleep",
    "wl.give_way",
    "wl.barrier",
    "wl.warp",
    "wl.exit",
];
const POLLING: usize = 4;

/// Whether it is a call that may switch to another thread.
pub(super) fn waits(instruction: Value) -> bool {
    let callee = instruction.callee();
    callee.is_some_and(|callee| WAITING.contains(&callee.name().as_str()))
}

/// Whether it does so to let time pass.
pub(super) fn polls(instruction: Value) -> bool {
    WAITING[..POLLING]
        .iter()
        .any(|name| instruction.calls(name))
}

fn block_of(instruction: Value) -> BasicBlock {
    instruction
        .instruction()
        .get_parent()
        .expect("it is in a function")
}

/// The edges between a function's blocks, one way.
#[derive(Default)]
struct Edges<'c>(HashMap<BasicBlock<'c>, Vec<BasicBlock<'c>>>);

impl<'c> Edges<'c> {
    /// Forwards, and backwards.
    fn of(function: Value<'c>) -> (Self, Self) {
        let (mut forwards, mut backwards) = (Self::default(), Self::default());
        for from in function
            .function()
            .into_iter()
            .flat_map(|function| function.get_basic_block_iter())
        {
            let operands = from
                .get_terminator()
                .into_iter()
                .flat_map(|last| last.get_operands());
            for to in operands.flatten().filter_map(|operand| operand.block()) {
                forwards.0.entry(from).or_default().push(to);
                backwards.0.entry(to).or_default().push(from);
            }
        }
        (forwards, backwards)
    }

    /// What one edge or more leads to.
    fn reach(&self, start: BasicBlock<'c>) -> HashSet<BasicBlock<'c>> {
        let (mut seen, mut pending) = (HashSet::new(), vec![start]);
        while let Some(block) = pending.pop() {
            pending.extend(
                self.0
                    .get(&block)
                    .into_iter()
                    .flatten()
                    .filter(|&&next| seen.insert(next)),
            );
        }
        seen
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn mark_waiting(&mut self) -> Result {
        let mut sites = 0;
        for function in self.functions() {
            let (instructions, (forwards, backwards)) =
                (function.instructions(), Edges::of(function));
            let is_thread = function.name() == THREAD;
            let mut passed: HashMap<BasicBlock, u64> = HashMap::new();
            for &instruction in &instructions {
                let block = block_of(instruction);
                let is_barrier = instruction.calls("wl.barrier")
                    && instruction.operands()[0].integer() != Some(0);
                if is_barrier || instruction.calls("wl.warp") {
                    sites += 1;
                    instruction.set_operand(
                        0,
                        Value::of(self.context.i32_type().const_int(sites.into(), false)),
                    );
                }
                let is_checked = is_thread && self.checks.has(Check::Barriers);
                if is_barrier && is_checked && bit_of_site(sites) != 0 {
                    let (after, before) = (forwards.reach(block), backwards.reach(block));
                    for &beyond in after.difference(&before) {
                        *passed.entry(beyond).or_default() |= bit_of_site(sites);
                    }
                }
                self.mark_polling(instruction, || {
                    !is_thread || forwards.reach(block).contains(&block)
                })?;
            }
            self.mark_passing(&instructions, passed)?;
        }
        let [polls, meets] = [&WAITING[..POLLING], &WAITING[POLLING..]]
            .map(|names| names.iter().any(|name| !self.calls_of(name).is_empty()));
        (self.shape.polls, self.shape.needs_fibers) = (polls, polls || meets);
        Ok(())
    }

    /// The access of an instruction to memory that other threads may see.
    fn public_access(&self, instruction: Value<'c>) -> Option<Cause> {
        let access = self.accesses(instruction).pop()?;
        let base = base_of(instruction.operands()[access.operand]);
        (base.opcode() != Some(LLVMOpcode::LLVMAlloca)).then_some(access.cause)
    }

    /// A switch at each volatile access keeps a warp in step, as code that relies on that expects.
    fn mark_polling(&self, instruction: Value<'c>, repeats: impl Fn() -> bool) -> Result {
        let service = if instruction.is_volatile() {
            "wl.pause"
        } else if instruction.is_atomic() && instruction.is_used() && repeats() {
            "wl.poll"
        } else if instruction.calls("wl.vprintf")
            && (self.calls_of("wl.vprintf").len() > 1 || repeats())
        {
            // On a GPU, a warp prints each line for all its lanes before the next.
            self.builder.position_before(&instruction.instruction());
            return self.call("wl.give_way", None, &[]).map(drop);
        } else {
            return Ok(());
        };
        if self.public_access(instruction).is_some() {
            self.builder.position_before(&instruction.instruction());
            self.call(service, None, &[])?;
        }
        Ok(())
    }

    /// A thread may return before a barrier. One that goes round it, and on with the work that
    /// comes after it, is a bug: so a block that writes says which barriers lie behind it.
    fn mark_passing(
        &self,
        instructions: &[Value<'c>],
        mut passed: HashMap<BasicBlock<'c>, u64>,
    ) -> Result {
        for &instruction in instructions {
            let block = block_of(instruction);
            if passed.contains_key(&block) && self.public_access(instruction) == Some(Cause::Write)
            {
                self.builder.position_before(&instruction.instruction());
                self.call(
                    "wl.pass",
                    None,
                    &[self.word(passed.remove(&block).unwrap_or(0))],
                )?;
            }
        }
        Ok(())
    }
}
