//! nvcc does C++'s division of 64 bits in 32 if both operands fit, which shows when the divisor is
//! zero: the result then has only 32 ones. Inline PTX is not treated so.

use llvm_sys::LLVMOpcode::{LLVMSDiv, LLVMSRem, LLVMUDiv, LLVMURem};
use warplit_llvm::value::Value;

use super::floats::redirect;
use crate::lower::Lowering;
use crate::lower::ptx::ir::{Int, Ir};

/// The metadata of such a division.
const MARK: &str = "wl.shortened";

impl<'c> Lowering<'_, 'c> {
    /// Before PTX is translated. They are changed only after the first passes, which would take
    /// the test of a divisor for needless.
    pub(super) fn mark_long_divisions(&self) {
        let (mark, kind) = (
            self.context.metadata_node(&[]),
            self.context.get_kind_id(MARK),
        );
        for step in self.functions().into_iter().flat_map(Value::instructions) {
            let divides = matches!(
                step.opcode(),
                Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem)
            );
            if divides && step.kind() == self.context.i64_type().into() {
                _ = step.instruction().set_metadata(mark, kind);
            }
        }
    }

    pub(super) fn shorten_divisions(&self, function: Value<'c>) {
        let kind = self.context.get_kind_id(MARK);
        for step in function.instructions() {
            let is_marked = step.instruction().get_metadata(kind).is_some();
            let next = step.instruction().get_next_instruction();
            let Some(next) = next.filter(|_| is_marked && !step.operands()[1].is_constant()) else {
                continue;
            };
            self.builder.position_before(&next);
            let (ir, users) = (Ir::new(self.module, &self.builder), step.users());
            let [result, a, b] = [step, step.operands()[0], step.operands()[1]]
                .map(|value| ir.wrap::<Int>(value.basic()));
            redirect(
                &users,
                step,
                result.unless((a >> 32 | b).equals(0), u32::MAX).as_value(),
            );
        }
    }
}
