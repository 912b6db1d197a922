//! Reads and writes the operands of PTX: registers, literals, addresses, and vectors of them.

use super::ir::{Int, Pointer};
use super::parse::{self, Instruction, Type};
use super::{Body, LONG, literal, memory};

impl<'a> Body<'a> {
    /// The operand's bits, as wide as `kind`.
    pub(super) fn read(&self, operand: &str, kind: Type) -> Option<Int<'a>> {
        let bits = kind.width();
        if let Some(register) = self.register(operand) {
            let value = self.ir.bits_of(register.slot.get(register.kind))?;
            return Some(value.unsigned(bits));
        } else if let Some(value) = literal::parse(operand, kind) {
            return Some(self.ir.int(bits, value));
        } else if let Some(negated) = operand.strip_prefix('!') {
            return Some(self.read(negated.trim(), kind)?.equals(0).unsigned(bits));
        } else if let Some(parts) = parse::vector(operand) {
            return self.read_all(&parts, kind.share(parts.len())?);
        }
        let value = self.special_register(operand.trim_start_matches('%'))?;
        Some(value.unsigned(bits))
    }

    /// The operands packed together, with the first lowest.
    pub(super) fn read_all(&self, operands: &[&str], kind: Type) -> Option<Int<'a>> {
        let parts: Option<Vec<_>> = operands.iter().map(|name| self.read(name, kind)).collect();
        Some(self.ir.pack(&parts?))
    }

    pub(super) fn source(&self, of: &Instruction, index: usize, kind: Type) -> Option<Int<'a>> {
        self.read(of.operand(index)?, kind)
    }

    /// The operands after the first, which must be `N`.
    pub(super) fn sources<const N: usize>(
        &self,
        of: &Instruction,
        kind: Type,
    ) -> Option<[Int<'a>; N]> {
        let sources = of.operands.iter().skip(1);
        let values: Option<Vec<_>> = sources.map(|source| self.read(source, kind)).collect();
        values?.try_into().ok()
    }

    /// A wider register gets the value extended with zeros.
    pub(super) fn write(&self, operand: &str, value: Int<'a>) -> Option<()> {
        self.write_extended(operand, value, false)
    }

    pub(super) fn write_extended(&self, operand: &str, value: Int<'a>, signed: bool) -> Option<()> {
        if let Some(parts) = parse::vector(operand) {
            return self.write_all(&parts, value, signed);
        } else if operand.trim() != "_" {
            let register = self.register(operand.trim())?;
            let value = value.resize(super::ir::width_of(register.kind)?, signed);
            register.slot.set(value.as_type(register.kind));
        }
        Some(())
    }

    /// Shares the value among the operands, with the first lowest.
    pub(super) fn write_all(&self, operands: &[&str], value: Int<'a>, signed: bool) -> Option<()> {
        let bits = Type::unsigned(value.width()).share(operands.len())?.bits;
        let mut parts = operands.iter().zip(0..);
        parts.try_for_each(|(name, index)| {
            self.write_extended(name, value.part(bits, index), signed)
        })
    }

    /// Writes the instruction's first operand.
    pub(super) fn result(&self, of: &Instruction, value: Int<'a>) -> Option<()> {
        self.write(of.operand(0)?, value)
    }

    /// Writes a first operand of the form `a|b`, whose second part may be left out.
    pub(super) fn results(&self, of: &Instruction, values: &[Int<'a>]) -> Option<()> {
        let mut targets = of.operand(0)?.split('|').zip(values);
        targets.try_for_each(|(target, &value)| self.write(target, value))
    }

    /// The pointer for `[base + offset]`. An intrinsic's has no brackets.
    pub(super) fn address(&self, operand: &str) -> Option<Pointer<'a>> {
        let inner = operand.trim_start_matches('[').trim_end_matches(']');
        let (base, offset) = inner.split_at(inner.find(['+', '-']).unwrap_or(inner.len()));
        let base: Pointer = match self.register(base.trim()) {
            // As a pointer, it still tells which allocation it was computed from.
            Some(base) if base.kind.is_pointer_type() => self.ir.wrap(base.slot.get(base.kind)),
            _ => self.ir.wrap(self.read(base.trim(), LONG)?),
        };
        Some(match offset {
            "" => base,
            _ => base.offset(self.read(
                offset[usize::from(offset.starts_with('+'))..].trim(),
                super::WORD,
            )?),
        })
    }

    /// All state spaces share one range of addresses, so `cvta` changes nothing.
    pub(super) fn move_bits(&self, instruction: &Instruction) -> Option<()> {
        instruction.ignore(&memory::SPACES);
        instruction.ignore(&["to", "param"]);
        let lanes = if instruction.has("v4") {
            4
        } else {
            1 + u32::from(instruction.has("v2"))
        };
        let kind = instruction.kind()?;
        let kind = if lanes > 1 {
            Type::unsigned(lanes * kind.width())
        } else {
            kind
        };
        let [value] = self.sources(instruction, kind)?;
        self.result(instruction, value)
    }
}
