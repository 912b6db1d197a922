//! Gives the operations that LLVM leaves undefined, some of which trap on a CPU, a GPU's results.

use inkwell::types::AnyTypeEnum;
use llvm_sys::LLVMOpcode::*;

use super::text::Signature;
use super::{Lowering, Result};
use crate::run::Cause;
use warplit_llvm::value::Value;

impl<'c> Lowering<'_, 'c> {
    /// The builder is before `instruction`, which may be deleted.
    pub(super) fn defuse(&mut self, instruction: Value<'c>) -> Result {
        match instruction.opcode() {
            Some(LLVMUDiv) => self.defuse_division(instruction, "udiv"),
            Some(LLVMSDiv) => self.defuse_division(instruction, "sdiv"),
            Some(LLVMURem) => self.defuse_division(instruction, "urem"),
            Some(LLVMSRem) => self.defuse_division(instruction, "srem"),
            Some(LLVMShl) => self.clamp_shift(instruction, "shl"),
            Some(LLVMLShr) => self.clamp_shift(instruction, "lshr"),
            Some(LLVMAShr) => self.clamp_shift(instruction, "ashr"),
            Some(LLVMFPToSI) => self.saturate(instruction, "fptosi"),
            Some(LLVMFPToUI) => self.saturate(instruction, "fptoui"),
            Some(LLVMUnreachable) => {
                let cause = self.int(Cause::Unreachable as u32);
                let zero = self.word(0);
                self.call("wl.stop", None, &[cause, zero, zero, zero, zero])
                    .map(drop)
            }
            _ => Ok(()),
        }
    }

    /// On a GPU, dividing by zero gives all ones, and overflow wraps.
    fn defuse_division(&mut self, division: Value<'c>, operation: &str) -> Result {
        let divisor = division.operands()[1].integer();
        if !division.kind().is_int_type() || divisor.is_some_and(|number| number as i32 > 0) {
            return Ok(());
        }
        let kind = division.kind().print_to_string().to_string();
        let (signed, by_minus_one) = match operation {
            "sdiv" => (true, "%negated"),
            "srem" => (true, "0"),
            _ => (false, "0"),
        };
        let body = format!(
            "%zero = icmp eq {kind} %p1, 0
             %ones = icmp eq {kind} %p1, -1
             %minus = and i1 %ones, {signed}
             %odd = or i1 %zero, %minus
             %divisor = select i1 %odd, {kind} 1, {kind} %p1
             %plain = {operation} {kind} %p0, %divisor
             %negated = sub {kind} 0, %p0
             %wrapped = select i1 %minus, {kind} {by_minus_one}, {kind} %plain
             %result = select i1 %zero, {kind} -1, {kind} %wrapped
             ret {kind} %result"
        );
        self.replace(division, &format!("wl.{operation}.{kind}"), &body)
    }

    /// On a GPU, a count past the width shifts everything out.
    fn clamp_shift(&mut self, shift: Value<'c>, operation: &str) -> Result {
        let AnyTypeEnum::IntType(kind) = shift.kind() else {
            return Ok(());
        };
        let bits = kind.get_bit_width();
        if ![32, 64].contains(&bits) || shift.operands()[1].is_constant() {
            return Ok(());
        }
        let last = bits - 1;
        let emptied = if operation == "ashr" { "%plain" } else { "0" };
        let body = format!(
            "%count = call i{bits} @llvm.umin.i{bits}(i{bits} %p1, i{bits} {last})
             %plain = {operation} i{bits} %p0, %count
             %past = icmp ugt i{bits} %p1, {last}
             %result = select i1 %past, i{bits} {emptied}, i{bits} %plain
             ret i{bits} %result"
        );
        self.replace(shift, &format!("wl.{operation}.i{bits}"), &body)
    }

    /// On a GPU, a float that does not fit an integer gives the nearest that does. NaN gives the
    /// top bit alone, or zero if both types have 32 bits.
    fn saturate(&mut self, cast: Value<'c>, operation: &str) -> Result {
        let [to, from] =
            [cast, cast.operands()[0]].map(|value| value.kind().print_to_string().to_string());
        let suffix = match (from.as_str(), to.as_str()) {
            ("float", "i32" | "i64") => "f32",
            ("double", "i32" | "i64") => "f64",
            _ => return Ok(()),
        };
        // The plain conversion is much the faster, and is right for most numbers.
        let least = if operation == "fptosi" {
            "-2147483648.0"
        } else {
            "0.0"
        };
        let of_nan = match (suffix, to.as_str()) {
            ("f32", "i32") => 0,
            (_, "i32") => i32::MIN.into(),
            _ => i64::MIN,
        };
        let body = format!(
            "%low = fcmp oge {from} %p0, {least}
             %high = fcmp olt {from} %p0, 2147483648.0
             %fits = and i1 %low, %high
             br i1 %fits, label %plain, label %careful, !prof !{{!\"branch_weights\", i32 2000, i32 1}}
             plain:
             %small = fptosi {from} %p0 to {to}
             ret {to} %small
             careful:
             %nearest = call {to} @llvm.{operation}.sat.{to}.{suffix}({from} %p0)
             %nan = fcmp uno {from} %p0, 0.0
             %result = select i1 %nan, {to} {of_nan}, {to} %nearest
             ret {to} %result"
        );
        self.replace(cast, &format!("wl.{operation}.{to}.{from}"), &body)
    }

    /// Replaces an instruction by a call, with the same operands, of a function with `body`.
    fn replace(&mut self, instruction: Value<'c>, name: &str, body: &str) -> Result {
        let call = self.call(
            name,
            Some(instruction.basic().get_type()),
            &instruction.operands(),
        )?;
        if let Some(kind) = call.called_type() {
            self.text.define(name, &Signature::of(kind), body);
        }
        instruction.replace_uses(call);
        instruction.remove();
        Ok(())
    }
}
