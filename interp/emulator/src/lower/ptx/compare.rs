//! PTX's comparisons: `setp` and `set`.

use super::float::computed_as;
use super::parse::{Class, Instruction, Type};
use super::{Body, PREDICATE};

impl Body<'_> {
    pub(super) fn compare(&mut self, instruction: &Instruction) -> Option<()> {
        let (kind, result) = (instruction.kind()?, *instruction.types().first()?);
        let mut lanes = Vec::new();
        for lane in 0..kind.lanes {
            lanes.push(self.test(instruction, kind, lane)?);
        }
        if let ("setp", [only]) = (instruction.name(), &lanes[..]) {
            lanes.push(self.value(&format!("xor i1 {only}, true")));
        }
        if let Some(operation) = instruction.one_of(&["and", "or", "xor"]) {
            let other = self.read(instruction.operand(3)?, PREDICATE)?;
            for lane in &mut lanes {
                *lane = self.value(&format!("{operation} i1 {lane}, {other}"));
            }
        }
        if instruction.name() == "setp" {
            let mut targets = instruction.operand(0)?.split('|').zip(&lanes);
            return targets
                .try_for_each(|(target, lane)| self.write(target.trim(), PREDICATE, lane));
        }
        // The bits of 1.0, or all ones.
        let truth = match (result.class, result.bits) {
            (Class::Float, 16) => 0x3c00,
            (Class::Float, _) => 0x3f80_0000,
            (Class::BrainFloat, _) => 0x3f80,
            _ => -1,
        };
        let part = Type::unsigned(result.width() / kind.lanes);
        for lane in &mut lanes {
            *lane = self.value(&format!("select i1 {lane}, {part} {truth}, {part} 0"));
        }
        let value = self.pack(&lanes, result);
        self.write(instruction.operand(0)?, result, &value)
    }

    fn test(&mut self, instruction: &Instruction, kind: Type, lane: u32) -> Option<String> {
        let (a, b) = (instruction.operand(1)?, instruction.operand(2)?);
        let word = instruction.modifiers().next()?;
        let is_order = |word| ["lt", "le", "gt", "ge"].contains(&word);
        let is_plain = |word| is_order(word) || ["eq", "ne"].contains(&word);
        if kind.is_float() {
            let test = match word {
                "num" => "ord".into(),
                "nan" => "uno".into(),
                _ if is_plain(word) => format!("o{word}"),
                _ => format!(
                    "u{}",
                    word.strip_suffix('u').filter(|&word| is_plain(word))?
                ),
            };
            let (a, b) = (
                self.read_float(a, kind, lane)?,
                self.read_float(b, kind, lane)?,
            );
            return Some(self.value(&format!("fcmp {test} {} {a}, {b}", computed_as(kind).0)));
        }
        let test = match word {
            "eq" | "ne" => word.into(),
            "lo" => "ult".into(),
            "ls" => "ule".into(),
            "hi" => "ugt".into(),
            "hs" => "uge".into(),
            _ if is_order(word) => format!("{}{word}", kind.by_sign('s', 'u')),
            _ => return None,
        };
        let (a, b) = (self.read(a, kind)?, self.read(b, kind)?);
        Some(self.value(&format!("icmp {test} {kind} {a}, {b}")))
    }
}
