//! PTX's integer arithmetic.

use inkwell::values::InstructionOpcode::{SDiv, SRem, UDiv, URem};

use super::Body;
use super::ir::Int;
use super::parse::{Instruction, Type};

impl<'a> Body<'a> {
    pub(super) fn integer(&self, instruction: &Instruction) -> Option<()> {
        let (name, kind) = (instruction.name(), instruction.kind()?);
        let signed = kind.is_signed();
        let value = match name {
            "min" | "max" => self.lanewise(instruction, kind, |a, b| match name {
                "min" => a.min(b, signed),
                _ => a.max(b, signed),
            })?,
            "add" if kind.lanes > 1 => self.lanewise(instruction, kind, |a, b| a + b)?,
            _ if kind.lanes > 1 => return None,
            "add" | "addc" | "sub" | "subc" => {
                let [a, b] = self.sources(instruction, kind)?;
                self.sum(instruction, a, b)
            }
            "mul" | "mad" | "madc" | "mul24" | "mad24" => self.product(instruction, kind)?,
            "div" | "rem" => {
                let [a, b] = self.sources(instruction, kind)?;
                let opcodes = if name == "div" {
                    [UDiv, SDiv]
                } else {
                    [URem, SRem]
                };
                a.binary(opcodes[usize::from(signed)], b)
            }
            "neg" => self.sources(instruction, kind).map(|[a]| -a)?,
            "abs" => self.sources(instruction, kind).map(|[a]| a.abs())?,
            "sad" => {
                let [a, b, c] = self.sources(instruction, kind)?;
                a.max(b, signed) - a.min(b, signed) + c
            }
            "dp2a" | "dp4a" => self.dot_product(instruction)?,
            _ => self.bits(instruction, kind)?,
        };
        self.result(instruction, value)
    }

    /// The forms behind the DPX functions are on pairs, or make negative results zero.
    fn lanewise(
        &self,
        instruction: &Instruction,
        kind: Type,
        operation: impl Fn(Int<'a>, Int<'a>) -> Int<'a>,
    ) -> Option<Int<'a>> {
        let [a, b] = self.sources(instruction, kind)?;
        let lane = |index| {
            let value = operation(a.part(kind.bits, index), b.part(kind.bits, index));
            if instruction.has("relu") {
                value.max(0, true)
            } else {
                value
            }
        };
        Some(self.ir.pack(&(0..kind.lanes).map(lane).collect::<Vec<_>>()))
    }

    /// `a` plus or minus `b`, with the carry that the instruction takes or gives.
    fn sum(&self, instruction: &Instruction, a: Int<'a>, b: Int<'a>) -> Int<'a> {
        let (name, bits) = (instruction.name(), a.width());
        let (subtracts, takes, gives) = (
            name.starts_with("sub"),
            name.ends_with('c'),
            instruction.has("cc"),
        );
        if !takes && !gives {
            return match (instruction.has("sat"), subtracts) {
                (true, true) => a.apply("ssub.sat", &[b]),
                (true, false) => a.apply("sadd.sat", &[b]),
                (false, true) => a - b,
                (false, false) => a + b,
            };
        }
        // A subtraction adds the complement, so its flag is set when nothing is borrowed.
        let carry = match takes {
            true => self.ir.wrap(self.carry.get(self.ir.int_type(1).into())),
            false => self.ir.int(1, subtracts),
        };
        let total = a.unsigned(2 * bits) + if subtracts { !b } else { b } + carry;
        if gives {
            self.carry.set(total.part(1, bits).into());
        }
        total.unsigned(bits)
    }

    fn product(&self, instruction: &Instruction, kind: Type) -> Option<Int<'a>> {
        let (wide, is_short) = (2 * kind.bits, instruction.name().ends_with("24"));
        let factor = |index| {
            let whole = self.source(instruction, index, kind)?;
            let used = if is_short { whole.unsigned(24) } else { whole };
            Some(used.resize(wide, kind.is_signed()))
        };
        let full = factor(1)? * factor(2)?;
        let value = match instruction.one_of(&["lo", "hi", "wide"]) {
            Some("wide") => full,
            Some("hi") if is_short => (full >> 16).unsigned(kind.bits),
            Some("hi") => full.part(kind.bits, 1),
            _ => full.unsigned(kind.bits),
        };
        Some(match instruction.operand(3) {
            Some(addend) => self.sum(
                instruction,
                value,
                self.read(addend, Type::unsigned(value.width()))?,
            ),
            None => value,
        })
    }

    fn dot_product(&self, instruction: &Instruction) -> Option<Int<'a>> {
        let [left, right] = instruction.types()[..] else {
            return None;
        };
        let [a, b, c] = self.sources(instruction, super::WORD)?;
        let (count, first) = match instruction.name() {
            "dp4a" => (4, 0),
            _ => (2, instruction.look_up(&[("lo", 0), ("hi", 2)])?),
        };
        let product = |index| {
            a.part(32 / count, index).resize(32, left.is_signed())
                * b.part(8, first + index).resize(32, right.is_signed())
        };
        Some((0..count).map(product).fold(c, |sum, term| sum + term))
    }
}
