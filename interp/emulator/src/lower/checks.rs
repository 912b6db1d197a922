//! Makes a kernel unable to crash the process: every access is checked against the allocation that
//! its pointer came from.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use llvm_sys::LLVMOpcode::*;

use super::{Lowering, Result, THREAD};
use crate::run::Cause;
use warplit_base::checks::Check;
use warplit_llvm::value::Value;

/// The widest access of a GPU.
const MAX_ALIGNMENT: u64 = 16;

/// Whether an allocation can go away under the kernel, because the kernel calls `free`.
pub(super) enum Extents {
    Fixed,
    Changing,
}

pub(super) struct Access<'c> {
    /// Which operand is the pointer.
    pub(super) operand: usize,
    pub(super) size: Value<'c>,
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
        let (extents, extent) = match self.calls_of("wl.free").is_empty() {
            true => (Extents::Fixed, "wl.extent"),
            false => (Extents::Changing, "wl.extent_now"),
        };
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
                    if self.checks.has(Check::Members) {
                        self.check_indices(instruction.operands()[access.operand])?;
                    }
                    self.check(instruction, &access)?;
                }
                self.defuse(instruction)?;
            }
        }
        if proves {
            self.add_proof(extents)?;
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
        let most = size.next_power_of_two().min(MAX_ALIGNMENT);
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
                .map_or(1, |bytes| bytes.get_enum_value().min(MAX_ALIGNMENT)),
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
            self.int(access.cause as u32),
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
}
