//! Makes a kernel unable to crash the process: every access is checked against the allocation that
//! its pointer came from, and what traps on a CPU and not on a GPU is defused.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use llvm_sys::LLVMOpcode::*;

use super::text::Signature;
use super::{Lowering, Result, THREAD};
use crate::device::cpu::run::Cause;
use crate::ir::value::Value;

/// The widest access of a GPU.
const MOST_ALIGNMENT: u64 = 16;

pub(super) struct Access<'c> {
    /// Which operand is the pointer.
    pub(super) operand: usize,
    size: Value<'c>,
    alignment: u64,
    pub(super) cause: Cause,
}

/// The pointer that `pointer` was computed from.
pub(super) fn base_of(mut pointer: Value) -> Value {
    while matches!(
        pointer.opcode(),
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast)
    ) {
        pointer = pointer.operands()[0];
    }
    pointer
}

impl<'c> Lowering<'_, 'c> {
    /// With `proves`, the checks that can be made before a row of threads runs are copied there.
    pub(super) fn add_checks(&mut self, proves: bool) -> Result {
        let frees = !self.calls_of("wl.free").is_empty();
        let extent = if frees { "wl.extent_now" } else { "wl.extent" };
        self.text
            .add(&include_str!("checks.ll").replace("EXTENT", extent));
        for function in self.functions() {
            let instructions = function.instructions();
            if !function.name().starts_with("wl.") {
                self.builder.position_before(&instructions[0].instruction());
                self.call("wl.check_stack", None, &[])?;
            }
            for &instruction in &instructions {
                self.builder.position_before(&instruction.instruction());
                for access in self.accesses(instruction) {
                    self.check(instruction, &access)?;
                }
                self.defuse(instruction)?;
            }
        }
        if proves {
            self.add_proof(!frees)?;
        }
        Ok(())
    }

    pub(super) fn accesses(&self, instruction: Value<'c>) -> Vec<Access<'c>> {
        let (operand, data, cause) = match instruction.opcode() {
            Some(LLVMLoad) => (0, instruction, Cause::Read),
            Some(LLVMStore) => (1, instruction.operands()[0], Cause::Write),
            Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => (0, instruction.operands()[1], Cause::Write),
            _ => return self.accesses_of_call(instruction),
        };
        let size = data.size(&self.layout);
        let most = size.next_power_of_two().min(MOST_ALIGNMENT);
        vec![Access {
            operand,
            size: self.word(size),
            alignment: instruction.alignment().min(most),
            cause,
        }]
    }

    fn accesses_of_call(&self, call: Value<'c>) -> Vec<Access<'c>> {
        let Some((site, callee)) = call.call_site().zip(call.callee()) else {
            return Vec::new();
        };
        let attribute = |operand: usize, name| {
            site.get_enum_attribute(
                AttributeLoc::Param(operand as u32),
                Attribute::get_named_enum_kind_id(name),
            )
        };
        let access = |operand, size, cause| Access {
            operand,
            size,
            alignment: attribute(operand, "align")
                .map_or(1, |bytes| bytes.get_enum_value().min(MOST_ALIGNMENT)),
            cause,
        };
        let (name, operands) = (callee.name(), call.operands());
        if name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove") {
            return vec![
                access(1, operands[2], Cause::Read),
                access(0, operands[2], Cause::Write),
            ];
        } else if name.starts_with("llvm.memset") {
            return vec![access(0, operands[2], Cause::Write)];
        }
        let by_value = |operand| {
            let size = self.size_by_value(attribute(operand, "byval")?)?;
            Some(access(operand, self.word(size), Cause::Read))
        };
        (0..operands.len() - 1).filter_map(by_value).collect()
    }

    /// Whether `base` is the thread's special registers or the kernel's arguments.
    pub(super) fn is_ours(&self, base: Value<'c>) -> bool {
        let arguments = self
            .module
            .get_function(THREAD)
            .and_then(|thread| thread.get_first_param());
        base.calls("wl.registers") || arguments.map(Value::of) == Some(base)
    }

    fn check(&self, instruction: Value<'c>, access: &Access<'c>) -> Result {
        let pointer = instruction.operands()[access.operand];
        let base = base_of(pointer);
        let length = self.object_size(base);
        let fits = access
            .size
            .integer()
            .zip(length)
            .is_some_and(|(size, length)| size <= length);
        if self.is_ours(base) || (base == pointer && fits) {
            return Ok(());
        }
        if instruction.callee().is_none() {
            instruction.set_alignment(access.alignment);
        }
        let generic = self.context.ptr_type(AddressSpace::default());
        let cast = |pointer: Value<'c>, kind| -> Result<Value<'c>> {
            Ok(Value::of(self.builder.build_pointer_cast(
                pointer.basic().into_pointer_value(),
                kind,
                "",
            )?))
        };
        let size = access.size.basic().into_int_value();
        let size =
            self.builder
                .build_int_z_extend_or_bit_cast(size, self.context.i64_type(), "")?;
        let mut arguments = vec![
            cast(base, generic)?,
            cast(pointer, generic)?,
            Value::of(size),
            self.word(access.alignment - 1),
            Value::of(
                self.context
                    .i32_type()
                    .const_int(access.cause as u64, false),
            ),
        ];
        if let Some(length) = length {
            arguments.push(self.word(length));
            return self.call("wl.check_known", None, &arguments).map(drop);
        }
        arguments.push(Value::of(self.context.bool_type().const_zero()));
        let real = self.call("wl.checked", Some(generic.into()), &arguments)?;
        instruction.set_operand(
            access.operand,
            cast(real, pointer.kind().into_pointer_type())?,
        );
        Ok(())
    }

    fn defuse(&mut self, instruction: Value<'c>) -> Result {
        match instruction.opcode() {
            Some(LLVMUDiv) => self.defuse_division(instruction, "udiv"),
            Some(LLVMSDiv) => self.defuse_division(instruction, "sdiv"),
            Some(LLVMURem) => self.defuse_division(instruction, "urem"),
            Some(LLVMSRem) => self.defuse_division(instruction, "srem"),
            Some(LLVMFPToSI) => self.saturate(instruction, "fptosi"),
            Some(LLVMFPToUI) => self.saturate(instruction, "fptoui"),
            Some(LLVMUnreachable) => {
                let cause = self
                    .context
                    .i32_type()
                    .const_int(Cause::Unreachable as u64, false);
                let zero = self.word(0);
                self.call("wl.stop", None, &[Value::of(cause), zero, zero, zero, zero])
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

    /// On a GPU, a float that does not fit an integer gives the nearest that does.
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
             ret {to} %nearest"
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
        instruction.delete();
        Ok(())
    }
}
