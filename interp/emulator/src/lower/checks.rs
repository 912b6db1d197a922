//! Makes a kernel unable to crash the process: every access is checked against the allocation that
//! its pointer came from.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use llvm_sys::LLVMOpcode::*;

use super::bounds::{CHECK_KNOWN, CHECKED};
use super::{Lowering, Result, THREAD};
use crate::run::{Cause, UNKNOWN_LENGTH, shared};
use warplit_base::checks::Check;
use warplit_llvm::value::Value;

/// The widest access of a GPU.
const MAX_ALIGNMENT: u64 = 16;

/// How many choices among pointers are followed, in the search for the one that they came from.
const MAX_CHOICES: usize = 16;

pub(super) struct Access<'c> {
    /// Which operand is the pointer.
    pub(super) operand: usize,
    pub(super) size: Value<'c>,
    alignment: u64,
    pub(super) cause: Cause,
}

fn without_offsets(mut pointer: Value) -> Value {
    while matches!(
        pointer.opcode(),
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast)
    ) {
        pointer = pointer.operands()[0];
    }
    pointer
}

/// The pointer that `pointer` was computed from, even if a loop has moved it since.
pub(super) fn base_of(pointer: Value) -> Value {
    let nearest = without_offsets(pointer);
    let (mut seen, mut origin, mut next) = (vec![nearest], None, 0);
    while let Some(&one) = seen.get(next) {
        let sources = match one.opcode() {
            _ if seen.len() > MAX_CHOICES => return nearest,
            Some(LLVMPHI) => one.operands(),
            Some(LLVMSelect) => one.operands().split_off(1),
            _ if origin.replace(one).is_some() => return nearest,
            _ => Vec::new(),
        };
        for source in sources.into_iter().map(without_offsets) {
            if !seen.contains(&source) {
                seen.push(source);
            }
        }
        next += 1;
    }
    origin.unwrap_or(nearest)
}

/// The slot of shared memory that `base` is in, if that is known before the kernel runs.
pub(super) fn shared_slot(base: Value) -> Option<usize> {
    let is_number = base.opcode() == Some(LLVMIntToPtr);
    shared::slot_of(is_number.then(|| base.operands()[0].integer())?? as usize)
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn add_checks(&mut self) -> Result {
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
        self.define_local_checks();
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
            return self.call(CHECK_KNOWN, None, &arguments).map(drop);
        }
        let index = shared_slot(base).and_then(|slot| slot.checked_sub(1));
        let variable = index.and_then(|index| Some((index, self.shape.shared.get(index)?.size)));
        if let Some((index, _)) = variable {
            let start = self.word(shared::variable_address(index) as u64);
            arguments[0] = self.emit().cast(LLVMIntToPtr, start, generic.into());
        }
        arguments.push(self.word(variable.map_or(UNKNOWN_LENGTH, |(_, size)| size) as u64));
        let real = self.call(CHECKED, Some(generic.into()), &arguments)?;
        instruction.set_operand(
            access.operand,
            cast(real, pointer.kind().into_pointer_type())?,
        );
        Ok(())
    }
}
