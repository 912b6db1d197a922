//! Has a kernel tell `run::watch` of its accesses and of its uses of unset values.
//!
//! Each hook is one call, in the block of its access. `hooks.ll` defines those that most accesses pass
//! through.

mod flow;
mod hazards;
mod members;
mod races;
mod sites;
mod taint;
mod unset;

use std::path::Path;

use inkwell::targets::TargetData;
use inkwell::types::{AnyTypeEnum, BasicTypeEnum};
use inkwell::values::IntValue;
use llvm_sys::LLVMOpcode::*;
use warplit_base::checks::Check;
use warplit_llvm::value::Value;

use super::{Effort, Job, Lowering, Result, THREAD};
use crate::run::REGISTERS;
use crate::run::watch::{Action, Hazard, Root};
use flow::Flow;
use sites::SiteTable;

/// An access to memory that is not the kernel's arguments, its registers or a literal.
struct Found<'c> {
    instruction: Value<'c>,
    /// Which is the pointer.
    operand: usize,
    size: Value<'c>,
    action: Action,
    hazard: Hazard,
    /// None for a local variable.
    roots: Vec<Root>,
}

impl<'c> Found<'c> {
    fn pointer(&self) -> Value<'c> {
        self.instruction.operands()[self.operand]
    }
}

/// Adds the hooks to one function.
struct Hooks<'h, 'm, 'c> {
    lowering: &'h Lowering<'m, 'c>,
    sites: &'h mut SiteTable,
    toolkit: &'h Path,
    flow: &'h Flow<'c>,
    /// The thread's number in its block.
    thread: Value<'c>,
}

/// The pointer that `pointer` was computed from, and how far on it is if that is fixed.
pub(super) fn offset_from<'c>(
    mut pointer: Value<'c>,
    layout: &TargetData,
) -> (Value<'c>, Option<usize>) {
    let mut offset = Some(0usize);
    while let Some(opcode @ (LLVMGetElementPtr | LLVMAddrSpaceCast)) = pointer.opcode() {
        if opcode == LLVMGetElementPtr {
            let step = fixed_offset(pointer, layout);
            offset = offset
                .zip(step)
                .map(|(sum, step)| sum.wrapping_add(step as usize));
        }
        pointer = pointer.operands()[0];
    }
    (pointer, offset)
}

/// Of a `getelementptr`.
fn fixed_offset(step: Value, layout: &TargetData) -> Option<u64> {
    let instruction = step.is_instruction().then(|| step.instruction())?;
    let mut kind = instruction.get_gep_source_element_type().ok()?;
    let operands = step.operands();
    let mut offset = layout
        .get_abi_size(&kind)
        .checked_mul(operands.get(1)?.integer()?)?;
    for index in &operands[2..] {
        let index = index.integer()?;
        let (inner, start) = match kind {
            BasicTypeEnum::StructType(fields) => (
                fields.get_field_type_at_index(index as u32)?,
                layout.offset_of_element(&fields, index as u32)?,
            ),
            BasicTypeEnum::ArrayType(array) => {
                let element = array.get_element_type();
                (element, layout.get_abi_size(&element).checked_mul(index)?)
            }
            _ => return None,
        };
        (kind, offset) = (inner, offset.checked_add(start)?);
    }
    Some(offset)
}

impl<'c> Lowering<'_, 'c> {
    /// It comes before the checks of bounds, which replace each pointer.
    pub(super) fn add_watching(&mut self, job: &Job) -> Result {
        self.text.add(include_str!("hooks.ll"));
        // Copies of the hooks would take longer to compile than most launches take to run.
        self.text.add(match job.effort {
            Effort::Quick => "attributes #70 = { nounwind }",
            Effort::Full => "attributes #70 = { alwaysinline }",
        });
        let mut all = Vec::new();
        for flow in self.functions().into_iter().map(Flow::of) {
            let accesses = self.find_accesses(&flow);
            all.push((flow, accesses));
        }
        let maps_shared = !self.calls_of("wl.map_shared").is_empty();
        let signalling = races::Signalling::find(&mut all);
        for (function, (flow, accesses)) in self.functions().into_iter().zip(&mut all) {
            if function.name() == THREAD && !maps_shared {
                self.find_hazards(flow, accesses);
            }
        }
        self.shape.signals = signalling.has_fences || signalling.has_strong_stores;
        let mut accesses = all.iter().flat_map(|(_, accesses)| accesses);
        self.shape.is_open_to_host = accesses.any(|access| access.instruction.is_host_scoped());
        let mut sites = SiteTable::default();
        for (flow, accesses) in &all {
            let is_code = |it: &&Value| it.opcode() != Some(LLVMAlloca);
            let first = flow.blocks[0]
                .iter()
                .find(is_code)
                .expect("a block has a terminator");
            self.builder.position_before(&first.instruction());
            let mut hooks = Hooks {
                lowering: self,
                sites: &mut sites,
                toolkit: job.toolkit,
                flow,
                thread: self.thread_number()?,
            };
            if self.checks.has(Check::Races) || self.checks.has(Check::Sync) {
                hooks.tell_accesses(accesses, &signalling)?;
            }
            if self.checks.has(Check::Unset) {
                hooks.follow_unset(accesses)?;
            }
        }
        self.shape.sites = sites.finish();
        self.shape.sites.maps_shared = maps_shared;
        Ok(())
    }

    fn thread_number(&self) -> Result<Value<'c>> {
        let (builder, int) = (&self.builder, self.context.i32_type());
        let pointer = self.context.ptr_type(Default::default()).into();
        let registers = self
            .call("wl.registers", Some(pointer), &[])?
            .basic()
            .into_pointer_value();
        let all = self
            .context
            .struct_type(&[int.into(); REGISTERS.len()], false);
        let read = |name| -> Result<IntValue<'c>> {
            let index = REGISTERS
                .iter()
                .position(|&known| known == name)
                .unwrap_or_default();
            let place = builder.build_struct_gep(all, registers, index as u32, "")?;
            Ok(builder.build_load(int, place, "")?.into_int_value())
        };
        let mut number = read("tid.z")?;
        for (side, index) in [("ntid.y", "tid.y"), ("ntid.x", "tid.x")] {
            let rows = builder.build_int_mul(number, read(side)?, "")?;
            number = builder.build_int_add(rows, read(index)?, "")?;
        }
        Ok(Value::of(number))
    }
}

impl<'c> Hooks<'_, '_, 'c> {
    fn before(&self, instruction: Value<'c>) {
        self.lowering
            .builder
            .position_before(&instruction.instruction());
    }

    /// `instruction` is no terminator and no phi.
    fn after(&self, instruction: Value<'c>) {
        let (builder, instruction) = (&self.lowering.builder, instruction.instruction());
        builder.position_before(&instruction.get_next_instruction().unwrap_or(instruction));
    }

    /// A pointer or an integer, in 64 bits.
    fn as_word(&self, value: Value<'c>) -> Result<Value<'c>> {
        let (builder, word) = (&self.lowering.builder, self.lowering.context.i64_type());
        Ok(Value::of(match value.kind() {
            AnyTypeEnum::PointerType(_) => {
                builder.build_ptr_to_int(value.basic().into_pointer_value(), word, "")?
            }
            _ => {
                builder.build_int_z_extend_or_bit_cast(value.basic().into_int_value(), word, "")?
            }
        }))
    }

    /// The bits of a value, in pieces of up to 32. An aggregate has none.
    fn words_of(&self, value: Value<'c>) -> Result<Vec<IntValue<'c>>> {
        let Lowering {
            builder,
            context,
            layout,
            ..
        } = self.lowering;
        let width = layout.get_bit_size(&value.kind()) as u32;
        let Some(whole) =
            std::num::NonZero::new(width).and_then(|it| context.custom_width_int_type(it).ok())
        else {
            return Ok(Vec::new());
        };
        let bits = match value.kind() {
            AnyTypeEnum::PointerType(_) => self.as_word(value)?.basic(),
            AnyTypeEnum::VectorType(lanes) if lanes.get_element_type().is_pointer_type() => {
                return Ok(Vec::new());
            }
            AnyTypeEnum::StructType(_) | AnyTypeEnum::ArrayType(_) => return Ok(Vec::new()),
            _ => builder.build_bit_cast(value.basic(), whole, "")?,
        };
        let bits = bits.into_int_value();
        let piece = |start: u32| {
            let moved = match start {
                0 => bits,
                _ => builder.build_right_shift(
                    bits,
                    bits.get_type().const_int(start.into(), false),
                    false,
                    "",
                )?,
            };
            Ok(builder.build_int_truncate_or_bit_cast(moved, context.i32_type(), "")?)
        };
        match width {
            ..=32 => Ok(vec![bits]),
            _ => (0..width).step_by(32).map(piece).collect(),
        }
    }

    /// The words that a small `memcpy` or `memset` has just written, or `None` for any other.
    fn words_moved(&self, accesses: &[Found<'c>]) -> Result<Option<Vec<IntValue<'c>>>> {
        const MOST: u64 = 32;
        let (builder, int) = (&self.lowering.builder, self.lowering.context.i32_type());
        let local = accesses.iter().find(|access| access.roots.is_empty());
        let Some(side) = local.or(accesses.last()) else {
            return Ok(None);
        };
        let Some(size) = side
            .size
            .integer()
            .filter(|size| (1..=MOST).contains(size) && size % 4 == 0)
        else {
            return Ok(None);
        };
        let all = self
            .lowering
            .context
            .struct_type(&vec![int.into(); size as usize / 4], false);
        let word = |index| {
            let place = builder.build_struct_gep(
                all,
                side.pointer().basic().into_pointer_value(),
                index,
                "",
            )?;
            let word = builder.build_load(int, place, "")?.into_int_value();
            Value::of(word).set_alignment(1);
            Ok(word)
        };
        (0..all.count_fields())
            .map(word)
            .collect::<Result<_>>()
            .map(Some)
    }
}
