//! Moves checks out of the loop over threads, so that it can be vectorised.
//!
//! Where an address depends on the arguments and the indices alone, its check is copied into
//! `wl.proof`. The entry runs that for a whole row of threads first, and if it holds for all of
//! them, runs a copy of the kernel without those checks.

use std::collections::HashMap;

use inkwell::attributes::{Attribute, AttributeLoc};
use llvm_sys::LLVMOpcode::*;

use super::checks::base_of;
use super::{Lowering, Result, THREAD};
use crate::ir::value::Value;

pub(super) const PROOF: &str = "wl.proof";
/// An address that takes more steps than this is checked in place.
const DEEPEST: u32 = 64;

/// Each value of the thread's function, with its copy in the proof if it can have one.
type Copies<'c> = HashMap<Value<'c>, Option<Value<'c>>>;

impl<'c> Lowering<'_, 'c> {
    /// Unless extents are `fixed`, nothing can be proven beforehand.
    pub(super) fn add_proof(&self, fixed: bool) -> Result {
        let Some(thread) = self.module.get_function(THREAD) else {
            return Ok(());
        };
        let [arguments, proven] = [0, 1].map(|index| Value::of(thread.get_params()[index]));
        let truth = self.context.bool_type();
        let kind = truth.fn_type(&[arguments.basic().get_type().into()], false);
        let proof = self.module.add_function(PROOF, kind, None);
        let inline = Attribute::get_named_enum_kind_id("alwaysinline");
        proof.add_attribute(
            AttributeLoc::Function,
            self.context.create_enum_attribute(inline, 0),
        );
        self.builder
            .position_at_end(self.context.append_basic_block(proof, ""));
        let mut copies = Copies::from([(arguments, proof.get_first_param().map(Value::of))]);
        let mut holds = truth.const_all_ones();
        let instructions = Value::of(thread).instructions().into_iter();
        for check in instructions.filter(|call| fixed && call.calls("wl.checked")) {
            let operands = check.operands().into_iter().take(4);
            let copied: Option<Vec<_>> = operands
                .map(|operand| self.copy(operand, &mut copies, 0))
                .collect();
            if let Some(operands) = copied {
                let allowed = self.call("wl.is_allowed", Some(truth.into()), &operands)?;
                holds = self
                    .builder
                    .build_and(holds, allowed.basic().into_int_value(), "")?;
                check.set_operand(5, proven);
            }
        }
        self.builder.build_return(Some(&holds))?;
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
