//! Gives the operations that LLVM leaves undefined, some of which trap on a CPU, a GPU's results.
//! None of it branches, so that it can be done for a whole warp at once.

use inkwell::FloatPredicate::{self, OGE, OLT, UNO};
use inkwell::IntPredicate::UGT;
use inkwell::types::BasicTypeEnum;
use llvm_sys::LLVMOpcode::{self, *};

use super::bounds::stop;
use super::{Lowering, Result};
use crate::run::Cause;
use warplit_llvm::value::Value;

/// The width of an integer of the two sizes that a GPU computes in.
fn register_width(value: Value) -> Option<u32> {
    let BasicTypeEnum::IntType(kind) = value.ty() else {
        return None;
    };
    Some(kind.get_bit_width()).filter(|bits| [32, 64].contains(bits))
}

impl<'c> Lowering<'_, 'c> {
    /// The builder is before `instruction`, which may be deleted.
    pub(super) fn defuse(&self, instruction: Value<'c>) -> Result {
        let total = match instruction.opcode() {
            Some(how @ (LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem)) => {
                self.divide(instruction, how)
            }
            Some(how @ (LLVMShl | LLVMLShr | LLVMAShr)) => self.shift(instruction, how),
            Some(how @ (LLVMFPToSI | LLVMFPToUI)) => self.saturate(instruction, how)?,
            Some(LLVMUnreachable) => {
                stop(self.emit(), Cause::Unreachable, [self.word(0); 2]);
                None
            }
            _ => None,
        };
        if let Some(total) = total {
            instruction.replace_uses(total);
            instruction.remove();
        }
        Ok(())
    }

    /// On a GPU, dividing by zero gives all ones, and overflow wraps.
    fn divide(&self, division: Value<'c>, how: LLVMOpcode) -> Option<Value<'c>> {
        let (emit, [dividend, divisor]) = (self.emit(), [0, 1].map(|at| division.operands()[at]));
        let is_harmless = divisor.integer().is_some_and(|number| number as i32 > 0);
        if !division.ty().is_int_type() || is_harmless {
            return None;
        }
        let [zero, one, ones] = [0, 1, -1].map(|number| emit.like(divisor, number));
        let by_zero = emit.equals(divisor, 0);
        let divide = |is_odd| emit.binary(how, dividend, emit.select(is_odd, one, divisor));
        let wrapped = match how {
            LLVMUDiv | LLVMURem => divide(by_zero),
            _ => {
                let negates = emit.equals(divisor, -1);
                let negated = match how {
                    LLVMSDiv => emit.sub(zero, dividend),
                    _ => zero,
                };
                emit.select(negates, negated, divide(emit.or(by_zero, negates)))
            }
        };
        Some(emit.select(by_zero, ones, wrapped))
    }

    /// On a GPU, a count past the width shifts everything out.
    fn shift(&self, shift: Value<'c>, how: LLVMOpcode) -> Option<Value<'c>> {
        let (emit, [value, count]) = (self.emit(), [0, 1].map(|at| shift.operands()[at]));
        let bits = register_width(shift).filter(|_| !count.is_constant())?;
        let last = emit.like(count, i64::from(bits) - 1);
        let clamped = emit.intrinsic("llvm.umin", &[count.ty()], &[count, last]);
        let plain = emit.binary(how, value, clamped);
        Some(match how {
            LLVMAShr => plain,
            _ => emit.select(emit.compare(UGT, count, last), emit.like(plain, 0), plain),
        })
    }

    /// On a GPU, a float that does not fit an integer gives the nearest that does. NaN gives the
    /// top bit alone, or zero if both types have 32 bits.
    fn saturate(&self, cast: Value<'c>, how: LLVMOpcode) -> Result<Option<Value<'c>>> {
        let (emit, number) = (self.emit(), cast.operands()[0]);
        let from = number.size(&self.layout);
        let Some(bits) = register_width(cast).filter(|_| from >= 4) else {
            return Ok(None);
        };
        let (top, half) = (i64::MIN >> (64 - bits), f64::from(bits - 1).exp2());
        let (least, past, lowest, highest) = match how {
            LLVMFPToSI => (-half, half, top, !top),
            _ => (0.0, 2.0 * half, 0, -1),
        };
        let of_nan = if (from, bits) == (4, 32) { 0 } else { top };
        let mut result = emit.cast(how, number, cast.ty());
        let cases: [(FloatPredicate, _, _); 3] = [
            (OGE, past, highest),
            (OLT, least, lowest),
            (UNO, 0.0, of_nan),
        ];
        for (test, limit, instead) in cases {
            let number = number.basic().into_float_value();
            let limit = number.get_type().const_float(limit);
            let applies = self.builder.build_float_compare(test, number, limit, "")?;
            result = emit.select(Value::of(applies), emit.like(cast, instead), result);
        }
        Ok(Some(result))
    }
}
