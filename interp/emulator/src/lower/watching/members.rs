//! Checks the indices of inner arrays.

use inkwell::types::BasicTypeEnum;
use llvm_sys::LLVMOpcode::LLVMGetElementPtr;
use warplit_llvm::value::Value;

use crate::lower::{Lowering, Result};
use crate::run::Cause;

impl<'c> Lowering<'_, 'c> {
    /// Checks each index into an array on the way to an access. The builder is before that.
    pub(in crate::lower) fn check_indices(&self, mut pointer: Value<'c>) -> Result {
        while pointer.is_instruction() && pointer.opcode() == Some(LLVMGetElementPtr) {
            let operands = pointer.operands();
            // A last member of one element or none stands for an array of any length.
            if let Ok(BasicTypeEnum::ArrayType(array)) =
                pointer.instruction().get_gep_source_element_type()
                && let [_, first, index] = operands[..]
                && first.integer() == Some(0)
                && array.len() > 1
            {
                let index = index.basic().into_int_value();
                let index = self.builder.build_int_s_extend_or_bit_cast(
                    index,
                    self.context.i64_type(),
                    "",
                )?;
                let arguments = [
                    Value::of(index),
                    self.word(array.len().into()),
                    self.int(Cause::Index as u32),
                ];
                self.call("wl.check_index", None, &arguments)?;
            }
            pointer = operands[0];
        }
        Ok(())
    }
}
