//! PTX's atomic operations.

use inkwell::AtomicRMWBinOp::*;
use inkwell::types::BasicTypeEnum;

use super::Body;
use super::float::extreme;
use super::ir::{Int, Pointer};
use super::parse::{self, Class, Instruction, Type};
use super::rounding::{narrow, widen};
use crate::run::small::Rounding;

impl<'a> Body<'a> {
    /// Each element of a vector is atomic by itself.
    pub(super) fn atomic(&self, instruction: &Instruction) -> Option<()> {
        let kind = instruction.kind().filter(|kind| kind.bits >= 16)?;
        instruction.ignore_placement();
        let (result, operands) = match (instruction.name(), &instruction.operands[..]) {
            ("atom", [result, rest @ ..]) => (*result, rest),
            (_, all) => ("_", all),
        };
        let (start, given) = (self.address(operands.first()?)?, *operands.get(1)?);
        let [results, values] = [result, given].map(|operand| match instruction.elements() {
            1 => vec![operand],
            _ => parse::parts(operand),
        });
        self.ordered(instruction, || {
            values.iter().enumerate().try_for_each(|(index, value)| {
                let address = start.plus(index as u32 * kind.width() / 8);
                let old = self.combine(instruction, address, self.read(value, kind)?, kind)?;
                self.write(results.get(index).unwrap_or(&"_"), old)
            })
        })
    }

    /// Does the instruction's operation on one element, and returns the old value.
    pub(super) fn combine(
        &self,
        instruction: &Instruction,
        address: Pointer<'a>,
        value: Int<'a>,
        kind: Type,
    ) -> Option<Int<'a>> {
        let scope = instruction.scope();
        instruction.ignore(&["noftz"]);
        if instruction.has("cas") {
            return Some(address.compare_and_swap(
                value,
                self.source(instruction, 3, kind)?,
                scope,
            ));
        }
        let [min, max] = if kind.is_signed() {
            [Min, Max]
        } else {
            [UMin, UMax]
        };
        let operation = instruction.look_up(&[
            ("exch", Xchg),
            ("add", Add),
            ("and", And),
            ("or", Or),
            ("xor", Xor),
            ("min", min),
            ("max", max),
            ("inc", UIncWrap),
            ("dec", UDecWrap),
        ])?;
        let old = match operation {
            Add if kind.is_float() => {
                address.modify(FAdd, value.as_type(self.stored_as(kind)), scope)
            }
            UMin | UMax if kind.is_float() => {
                return Some(address.update(kind.width(), scope, |old| {
                    let lane = |lane| {
                        let [a, b] =
                            [old, value].map(|all| widen(all.part(kind.bits, lane), kind.class));
                        narrow(extreme(instruction, a, b), kind, Rounding::Nearest)
                    };
                    self.ir.pack(&(0..kind.lanes).map(lane).collect::<Vec<_>>())
                }));
            }
            _ => address.modify(operation, value.into(), scope),
        };
        self.ir.bits_of(old)
    }

    fn stored_as(&self, kind: Type) -> BasicTypeEnum<'a> {
        let scalar = match kind.class {
            Class::BrainFloat => self.ir.context.bf16_type(),
            _ => self.ir.real_type(kind.bits),
        };
        match kind.lanes {
            1 => scalar.into(),
            lanes => scalar.vec_type(lanes).into(),
        }
    }
}
