//! Has a kernel tell `run::watch` of its accesses, and checks the indices of inner arrays.

use std::path::Path;

use inkwell::AddressSpace;
use inkwell::AtomicRMWBinOp::{self, Add, FAdd, FSub, Sub, Xchg};
use inkwell::types::BasicTypeEnum;
use llvm_sys::LLVMOpcode::*;

use super::checks::{Access, base_of};
use super::{Lowering, Result};
use crate::run::Cause;
use crate::run::watch::Action;
use warplit_base::checks::Check;
use warplit_llvm::value::Value;

/// A narrower number equals the pattern of unset memory too often by chance.
const MIN_ACCUMULATED: u64 = 4;

/// Parts of the paths of Clang's CUDA headers, and of ours.
const OWN_HEADERS: [&str; 2] = ["/__clang_cuda_", "warplit/cuda/"];

fn atomic_operation(instruction: Value) -> Option<AtomicRMWBinOp> {
    instruction.instruction().get_atomic_rmw_bin_op()
}

/// Whether it is the load in `*p += x`, or the like.
fn is_accumulated(load: Value) -> bool {
    let [sum] = load.users()[..] else {
        return false;
    };
    let stores_back = |store: &Value| {
        store.opcode() == Some(LLVMStore) && store.operands() == [sum, load.operands()[0]]
    };
    matches!(sum.opcode(), Some(LLVMAdd | LLVMFAdd | LLVMSub | LLVMFSub))
        && sum.users().iter().any(stores_back)
}

impl<'c> Lowering<'_, 'c> {
    /// It comes before the checks of bounds, which replace each pointer.
    pub(super) fn add_watching(&mut self, toolkit: &Path) -> Result {
        for instruction in self.functions().into_iter().flat_map(Value::instructions) {
            if instruction.opcode() == Some(LLVMFence) {
                self.builder.position_before(&instruction.instruction());
                self.signal(true, false)?;
                self.shape.signals = true;
            }
            for access in self.accesses(instruction) {
                let base = base_of(instruction.operands()[access.operand]);
                if !self.is_ours(base) && self.object_size(base).is_none() {
                    let line = self.line_of(instruction, toolkit);
                    self.watch(instruction, &access, line)?;
                }
            }
        }
        Ok(())
    }

    /// The position among the shape's lines of the innermost that is the user's, or all ones.
    fn line_of(&mut self, instruction: Value<'c>, toolkit: &Path) -> Value<'c> {
        let is_the_users = |(file, line): &(String, u32)| {
            *line != 0
                && !Path::new(file).starts_with(toolkit)
                && !OWN_HEADERS.iter().any(|part| file.contains(part))
        };
        let found = instruction.source_lines().into_iter().find(is_the_users);
        let lines = &mut self.shape.lines;
        let position = found
            .map(|(file, line)| format!("{file}:{line}"))
            .map(|new| {
                lines.iter().position(|old| *old == new).unwrap_or_else(|| {
                    lines.push(new);
                    lines.len() - 1
                })
            });
        let number = position.and_then(|position| u16::try_from(position).ok());
        self.int(number.unwrap_or(u16::MAX).into())
    }

    fn watch(&mut self, instruction: Value<'c>, access: &Access<'c>, line: Value<'c>) -> Result {
        let (opcode, operation) = (instruction.opcode(), atomic_operation(instruction));
        self.builder.position_before(&instruction.instruction());
        let pointer = instruction.operands()[access.operand]
            .basic()
            .into_pointer_value();
        let generic = self.context.ptr_type(AddressSpace::default());
        let pointer = Value::of(self.builder.build_pointer_cast(pointer, generic, "")?);
        let size = access.size.basic().into_int_value();
        let size = Value::of(self.builder.build_int_z_extend_or_bit_cast(
            size,
            self.context.i64_type(),
            "",
        )?);
        let accumulates = operation.is_some_and(|operation| operation != Xchg)
            || (opcode == Some(LLVMLoad) && is_accumulated(instruction));
        if accumulates && size.integer() >= Some(MIN_ACCUMULATED) && self.checks.has(Check::Unset) {
            let is_atomic = self.int(operation.is_some().into());
            self.call("wl.accumulating", None, &[pointer, size, is_atomic, line])?;
        }
        let Some(next) = instruction.instruction().get_next_instruction() else {
            return Ok(());
        };
        self.builder.position_before(&next);
        let action = match (operation, access.cause) {
            _ if instruction.is_volatile() || instruction.is_atomic() => {
                self.signal(access.cause == Cause::Write, instruction.is_used())?;
                self.shape.signals |= opcode == Some(LLVMStore);
                match operation.filter(|_| !instruction.is_used()) {
                    None | Some(Xchg) => return Ok(()),
                    Some(Add | FAdd | Sub | FSub) => Action::Count,
                    Some(_) => Action::Update,
                }
            }
            (_, Cause::Read) => Action::Read,
            _ => Action::Write,
        };
        self.call(
            "wl.accessed",
            None,
            &[pointer, size, self.int(action as u32), line],
        )
        .map(drop)
    }

    fn signal(&self, releases: bool, acquires: bool) -> Result {
        let flags = [releases, acquires].map(|flag| self.int(flag.into()));
        self.call("wl.signalled", None, &flags).map(drop)
    }

    /// Checks each index into an array on the way to an access. The builder is before that.
    pub(super) fn check_indices(&self, mut pointer: Value<'c>) -> Result {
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
