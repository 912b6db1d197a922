//! Reads and writes the operands of PTX: registers, literals, and vectors of them.

use super::parse::{self, Instruction, Type};
use super::{Body, LONG, PREDICATE};

impl Body<'_> {
    pub(super) fn resize(&mut self, value: &str, from: Type, to: Type) -> String {
        let cast = match from.width().cmp(&to.width()) {
            std::cmp::Ordering::Equal => return value.to_owned(),
            std::cmp::Ordering::Greater => "trunc",
            std::cmp::Ordering::Less => from.by_sign("sext", "zext"),
        };
        self.value(&format!("{cast} {from} {value} to {to}"))
    }

    /// The operand's bits, as an integer.
    pub(super) fn read(&mut self, operand: &str, kind: Type) -> Option<String> {
        if let Some(negated) = operand.strip_prefix('!') {
            let value = self.read(negated.trim(), kind)?;
            return Some(self.value(&format!("icmp eq {kind} {value}, 0")));
        } else if let Some(slot) = self.slot(operand) {
            return Some(self.value(&format!("load {kind}, ptr {slot}")));
        } else if let Some(parts) = parse::vector(operand) {
            let part = Type::unsigned(kind.width().checked_div(parts.len() as u32)?);
            let parts: Option<Vec<_>> = parts.iter().map(|name| self.read(name, part)).collect();
            return Some(self.pack(&parts?, kind));
        } else if let Some(bits) = parse::literal(operand, kind) {
            return Some((bits & u64::MAX >> 64u32.saturating_sub(kind.width())).to_string());
        }
        let value = self.special_register(operand.trim_start_matches('%'))?;
        Some(self.resize(&value, LONG, kind))
    }

    /// The operands after the first, which must be `N`.
    pub(super) fn sources<const N: usize>(
        &mut self,
        of: &Instruction,
        kind: Type,
    ) -> Option<[String; N]> {
        let sources = of.operands.iter().skip(1);
        let values: Option<Vec<_>> = sources.map(|source| self.read(source, kind)).collect();
        values?.try_into().ok()
    }

    pub(super) fn write(&mut self, operand: &str, kind: Type, value: &str) -> Option<()> {
        if let Some(parts) = parse::vector(operand) {
            let part = Type::unsigned(kind.width().checked_div(parts.len() as u32)?);
            for (index, name) in parts.iter().enumerate() {
                let bits = self.lane(value, kind, part, index as u32);
                self.write(name, part, &bits)?;
            }
        } else if (kind == PREDICATE || kind.bits == 128) && operand != "_" {
            self.emit(&format!(
                "store {kind} {value}, ptr {}",
                self.slot(operand)?
            ));
        } else if operand != "_" {
            let wide = self.resize(value, kind, LONG);
            self.emit(&format!("store i64 {wide}, ptr {}", self.slot(operand)?));
        }
        Some(())
    }

    pub(super) fn lane(&mut self, value: &str, whole: Type, part: Type, index: u32) -> String {
        let shifted = self.value(&format!("lshr {whole} {value}, {}", index * part.width()));
        self.resize(&shifted, whole, part)
    }

    /// The first part goes lowest.
    pub(super) fn pack(&mut self, parts: &[String], whole: Type) -> String {
        let part = Type::unsigned(whole.width() / parts.len() as u32);
        let mut packed = String::from("0");
        for (index, value) in parts.iter().enumerate() {
            let (wide, shift) = (self.resize(value, part, whole), index as u32 * part.bits);
            packed = self.value(&format!(
                "shl {whole} {wide}, {shift}; or {whole} #0, {packed}"
            ));
        }
        packed
    }
}
