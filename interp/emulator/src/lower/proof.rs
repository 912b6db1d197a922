//! Moves checks out of the loop over threads, so that it can be vectorised.
//!
//! Where an address depends on the arguments and the indices alone, its check is copied into
//! `wl.proof`. The entry runs that for a whole row of threads first, and if it holds for all of
//! them, runs a copy of the kernel without those checks. The kernel's own guards go the same way,
//! since a masked load is not prefetched.

use std::collections::HashMap;

use inkwell::IntPredicate;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::values::{FunctionValue, IntValue};
use llvm_sys::LLVMOpcode::*;

use super::checks::{Extents, base_of};
use super::{Lowering, Result, THREAD};
use warplit_llvm::value::Value;

pub(super) const PROOF: &str = "wl.proof";
/// An address that takes more steps than this is checked in place.
const DEEPEST: u32 = 64;
/// Two for each dimension.
const MAX_GUARDS: usize = 6;
/// Of `wl.checked`: how many it shares with `wl.is_allowed`, and which turns the check off.
const ACCESS_OPERANDS: usize = 4;
const PROVEN_OPERAND: usize = 5;

/// Each value of the thread's function, with its copy in the proof if it can have one.
type Copies<'c> = HashMap<Value<'c>, Option<Value<'c>>>;

/// A branch by which a thread returns with nothing done, such as `if (i < n)`.
struct Guard<'c> {
    branch: Value<'c>,
    /// The value of its condition for a thread that goes on.
    goes_on: bool,
}

/// Those at the start of `function`.
fn guards(function: FunctionValue) -> impl Iterator<Item = Guard> {
    let only_returns = |block: BasicBlock| {
        block.get_instructions().map(Value::of).all(|instruction| {
            let ends_a_lifetime = |callee: Value| callee.name().starts_with("llvm.lifetime");
            instruction.opcode() == Some(LLVMRet)
                || instruction.callee().is_some_and(ends_a_lifetime)
        })
    };
    let mut next = function.get_first_basic_block();
    let guard = move || {
        let branch = next
            .take()?
            .get_terminator()
            .filter(|&last| Value::of(last).opcode() == Some(LLVMBr))?;
        // LLVM keeps the target for false first.
        let targets = [
            branch.get_operand(1)?.block()?,
            branch.get_operand(2)?.block()?,
        ];
        let goes_on = targets.iter().position(|&target| only_returns(target))? == 0;
        next = Some(targets[usize::from(goes_on)]);
        Some(Guard {
            branch: Value::of(branch),
            goes_on,
        })
    };
    std::iter::from_fn(guard).take(MAX_GUARDS)
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn add_proof(&self, extents: Extents) -> Result {
        let Some(thread) = self.module.get_function(THREAD) else {
            return Ok(());
        };
        let [arguments, proven] = [0, 1].map(|index| Value::of(thread.get_params()[index]));
        let proof = self.begin_proof(arguments);
        let mut copies = Copies::from([(arguments, proof.get_first_param().map(Value::of))]);
        let mut claims = match extents {
            Extents::Fixed => self.move_checks(thread, proven, &mut copies)?,
            Extents::Changing => Vec::new(),
        };
        let mut moved = Vec::new();
        for guard in guards(thread) {
            let Some(condition) = self.copy(guard.branch.operands()[0], &mut copies, 0) else {
                break;
            };
            let (condition, wanted) = (
                condition.basic().into_int_value(),
                self.truth(guard.goes_on),
            );
            claims.push(
                self.builder
                    .build_int_compare(IntPredicate::EQ, condition, wanted, "")?,
            );
            moved.push(guard);
        }
        let all = claims
            .into_iter()
            .try_fold(self.truth(true), |all, claim| {
                self.builder.build_and(all, claim, "")
            })?;
        self.builder.build_return(Some(&all))?;
        moved
            .iter()
            .try_for_each(|guard| self.skip_guard(guard, proven))
    }

    fn truth(&self, value: bool) -> IntValue<'c> {
        self.context.bool_type().const_int(value.into(), false)
    }

    /// Adds the function, and leaves the builder in it.
    fn begin_proof(&self, arguments: Value<'c>) -> FunctionValue<'c> {
        let kind = self
            .context
            .bool_type()
            .fn_type(&[arguments.basic().get_type().into()], false);
        let proof = self.module.add_function(PROOF, kind, None);
        let inline = Attribute::get_named_enum_kind_id("alwaysinline");
        proof.add_attribute(
            AttributeLoc::Function,
            self.context.create_enum_attribute(inline, 0),
        );
        self.builder
            .position_at_end(self.context.append_basic_block(proof, ""));
        proof
    }

    /// Copies the checks that can be made early, and returns their verdicts. The originals are
    /// skipped when `proven` is true.
    fn move_checks(
        &self,
        thread: FunctionValue<'c>,
        proven: Value<'c>,
        copies: &mut Copies<'c>,
    ) -> Result<Vec<IntValue<'c>>> {
        let mut verdicts = Vec::new();
        let instructions = Value::of(thread).instructions().into_iter();
        for check in instructions.filter(|call| call.calls("wl.checked")) {
            let access = check.operands().into_iter().take(ACCESS_OPERANDS);
            let copied: Option<Vec<_>> = access
                .map(|operand| self.copy(operand, copies, 0))
                .collect();
            if let Some(access) = copied {
                let result = self.context.bool_type().into();
                let verdict = self.call("wl.is_allowed", Some(result), &access)?;
                verdicts.push(verdict.basic().into_int_value());
                check.set_operand(PROVEN_OPERAND, proven);
            }
        }
        Ok(verdicts)
    }

    /// Makes every thread go on past `guard` when `proven` is true.
    fn skip_guard(&self, guard: &Guard<'c>, proven: Value<'c>) -> Result {
        self.builder.position_before(&guard.branch.instruction());
        let (known, own) = (self.truth(guard.goes_on), guard.branch.operands()[0]);
        let proven = proven.basic().into_int_value();
        let condition = self
            .builder
            .build_select(proven, known.into(), own.basic(), "")?;
        guard.branch.set_operand(0, Value::of(condition));
        Ok(())
    }

    fn copy(&self, value: Value<'c>, copies: &mut Copies<'c>, depth: u32) -> Option<Value<'c>> {
        if value.is_constant() {
            return Some(value);
        } else if let Some(&known) = copies.get(&value) {
            return known;
        }
        let copy = (depth < DEEPEST && self.is_pure(value)).then(|| {
            let operands = value.operands().into_iter();
            let operands: Option<Vec<_>> = operands
                .map(|operand| self.copy(operand, copies, depth + 1))
                .collect();
            let (operands, copy) = (operands?, value.copy_to(&self.builder));
            operands
                .into_iter()
                .enumerate()
                .for_each(|(index, operand)| copy.set_operand(index, operand));
            Some(copy)
        });
        copies.insert(value, copy.flatten());
        copy.flatten()
    }

    /// Whether it may be computed early, and for a thread that would not have.
    fn is_pure(&self, value: Value<'c>) -> bool {
        match value.opcode() {
            Some(LLVMLoad) => self.is_ours(base_of(value.operands()[0])),
            Some(LLVMCall) => value.calls("wl.registers"),
            Some(
                LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr
                | LLVMXor | LLVMTrunc | LLVMZExt | LLVMSExt | LLVMICmp | LLVMSelect
                | LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr,
            ) => true,
            _ => false,
        }
    }
}
