//! PTX's integer and bit instructions.

use super::parse::{Instruction, Type};
use super::{Body, CARRY, LONG, WORD};
use crate::run::{bits, video};

impl Body<'_> {
    pub(super) fn integer(&mut self, instruction: &Instruction) -> Option<()> {
        let (name, kind) = (instruction.name(), instruction.kind()?);
        if kind.lanes > 1 || instruction.has("relu") {
            return self.lanewise(instruction, kind);
        }
        let (value, kind) = match name {
            "add" | "addc" | "sub" | "subc" => {
                let [a, b] = self.sources(instruction, kind)?;
                (self.sum(instruction, kind, &a, &b)?, kind)
            }
            "mul" | "mad" | "madc" | "mul24" | "mad24" => self.product(instruction, kind)?,
            "shl" | "shr" => (self.shift(instruction, kind)?, kind),
            "shf" => (self.funnel_shift(instruction)?, kind),
            "popc" | "clz" => {
                let count = self.unary(instruction, kind)?;
                (self.resize(&count, kind, WORD), WORD)
            }
            "not" | "cnot" | "neg" | "abs" | "brev" => (self.unary(instruction, kind)?, kind),
            "and" | "or" | "xor" | "min" | "max" | "div" | "rem" => {
                (self.binary(instruction, kind)?, kind)
            }
            "sad" => {
                let [a, b, c] = self.sources(instruction, kind)?;
                let sign = kind.by_sign('s', 'u');
                let steps = format!(
                    "call {kind} @llvm.{sign}max.{kind}({kind} {a}, {kind} {b}); \
                     call {kind} @llvm.{sign}min.{kind}({kind} {a}, {kind} {b}); \
                     sub {kind} #0, #1; add {kind} #2, {c}"
                );
                (self.value(&steps), kind)
            }
            _ => (self.rare(instruction, kind)?, LONG),
        };
        self.write(instruction.operand(0)?, kind, &value)
    }

    /// The forms behind the DPX functions: on pairs, and with negative results made zero.
    fn lanewise(&mut self, instruction: &Instruction, kind: Type) -> Option<()> {
        let [a, b] = self.sources(instruction, kind)?;
        let (part, sign) = (Type::unsigned(kind.bits), kind.by_sign('s', 'u'));
        let mut lanes = Vec::new();
        for lane in 0..kind.lanes {
            let [a, b] = [&a, &b].map(|whole| self.lane(whole, kind, part, lane));
            let mut steps = match instruction.name() {
                "add" if !instruction.has("sat") => format!("add {part} {a}, {b}"),
                name @ ("min" | "max") => {
                    format!("call {part} @llvm.{sign}{name}.{part}({part} {a}, {part} {b})")
                }
                _ => return None,
            };
            if instruction.has("relu") {
                steps += &format!("; call {part} @llvm.smax.{part}({part} #0, {part} 0)");
            }
            lanes.push(self.value(&steps));
        }
        let value = self.pack(&lanes, kind);
        self.write(instruction.operand(0)?, kind, &value)
    }

    fn unary(&mut self, instruction: &Instruction, kind: Type) -> Option<String> {
        let [a] = self.sources(instruction, kind)?;
        Some(self.value(&match instruction.name() {
            "not" => format!("xor {kind} {a}, -1"),
            "cnot" => format!("icmp eq {kind} {a}, 0; zext i1 #0 to {kind}"),
            "neg" => format!("sub {kind} 0, {a}"),
            "abs" => format!("call {kind} @llvm.abs.{kind}({kind} {a}, i1 false)"),
            "clz" => format!("call {kind} @llvm.ctlz.{kind}({kind} {a}, i1 false)"),
            "popc" => format!("call {kind} @llvm.ctpop.{kind}({kind} {a})"),
            _ => format!("call {kind} @llvm.bitreverse.{kind}({kind} {a})"),
        }))
    }

    fn binary(&mut self, instruction: &Instruction, kind: Type) -> Option<String> {
        let ([a, b], sign) = (self.sources(instruction, kind)?, kind.by_sign('s', 'u'));
        Some(self.value(&match instruction.name() {
            name @ ("min" | "max") => {
                format!("call {kind} @llvm.{sign}{name}.{kind}({kind} {a}, {kind} {b})")
            }
            name @ ("div" | "rem") => format!("{sign}{name} {kind} {a}, {b}"),
            name => format!("{name} {kind} {a}, {b}"),
        }))
    }

    /// `a` plus or minus `b`, with the carry that the instruction takes or gives.
    fn sum(&mut self, instruction: &Instruction, kind: Type, a: &str, b: &str) -> Option<String> {
        let name = instruction.name();
        let operation = if name.starts_with("sub") {
            "sub"
        } else {
            "add"
        };
        if instruction.has("sat") {
            let call = format!("call {kind} @llvm.s{operation}.sat.{kind}({kind} {a}, {kind} {b})");
            return (name == operation).then(|| self.value(&call));
        }
        let (flag, wide) = (self.slot(CARRY)?, Type::unsigned(kind.bits * 2));
        let mut total = self.value(&format!(
            "zext {kind} {a} to {wide}; zext {kind} {b} to {wide}; {operation} {wide} #0, #1"
        ));
        if name.ends_with('c') {
            total = self.value(&format!(
                "load i1, ptr {flag}; zext i1 #0 to {wide}; {operation} {wide} {total}, #1"
            ));
        }
        if instruction.has("cc") {
            let carry = self.value(&format!(
                "lshr {wide} {total}, {}; trunc {wide} #0 to i1",
                kind.bits
            ));
            self.emit(&format!("store i1 {carry}, ptr {flag}"));
        }
        Some(self.resize(&total, wide, kind))
    }

    fn product(&mut self, instruction: &Instruction, kind: Type) -> Option<(String, Type)> {
        let resized = |bits| Type { bits, ..kind };
        let (wide, short) = (resized(kind.bits * 2), instruction.name().ends_with("24"));
        let factor = if short { resized(24) } else { kind };
        let mut factors = Vec::new();
        for index in [1, 2] {
            let whole = self.read(instruction.operand(index)?, kind)?;
            let used = self.resize(&whole, kind, factor);
            factors.push(self.resize(&used, factor, wide));
        }
        let shift = match (instruction.has("hi"), short) {
            (false, _) => 0,
            (true, true) => 16,
            (true, false) => kind.bits,
        };
        let full = self.value(&format!(
            "mul {wide} {}; lshr {wide} #0, {shift}",
            factors.join(", ")
        ));
        let kind = if instruction.has("wide") { wide } else { kind };
        let mut value = self.resize(&full, wide, kind);
        if let Some(addend) = instruction.operand(3) {
            let addend = self.read(addend, kind)?;
            value = self.sum(instruction, kind, &value, &addend)?;
        }
        Some((value, kind))
    }

    /// A count past the width shifts everything out.
    fn shift(&mut self, instruction: &Instruction, kind: Type) -> Option<String> {
        let value = self.read(instruction.operand(1)?, kind)?;
        let count = self.read(instruction.operand(2)?, WORD)?;
        let operation = match instruction.name() {
            "shl" => "shl",
            _ => kind.by_sign("ashr", "lshr"),
        };
        let wide = Type::unsigned(kind.bits * 2);
        let count = self.value(&format!(
            "call i32 @llvm.umin.i32(i32 {count}, i32 {})",
            kind.bits
        ));
        let (value, count) = (
            self.resize(&value, kind, wide),
            self.resize(&count, WORD, wide),
        );
        Some(self.value(&format!(
            "{operation} {wide} {value}, {count}; trunc {wide} #0 to {kind}"
        )))
    }

    fn funnel_shift(&mut self, instruction: &Instruction) -> Option<String> {
        let [low, high, count] = self.sources(instruction, WORD)?;
        let both = self.pack(&[low, high], LONG);
        let count = if instruction.has("clamp") {
            format!("call i32 @llvm.umin.i32(i32 {count}, i32 32)")
        } else {
            format!("and i32 {count}, 31")
        };
        let (operation, half) = if instruction.has("l") {
            ("shl", 1)
        } else {
            ("lshr", 0)
        };
        let shifted = self.value(&format!(
            "{count}; zext i32 #0 to i64; {operation} i64 {both}, #1"
        ));
        Some(self.lane(&shifted, LONG, WORD, half))
    }

    /// Calls the Rust function that does it.
    fn rare(&mut self, instruction: &Instruction, kind: Type) -> Option<String> {
        let (service, number) = match bits::number_of(instruction.opcode) {
            Some(number) => ("bits", number as u32),
            None => ("video", video::number_of(instruction.opcode)?),
        };
        let mut arguments = vec![format!("i32 {number}")];
        for index in 1..=4 {
            let value = self.read(instruction.operand(index).unwrap_or("0"), kind)?;
            arguments.push(format!("i64 {}", self.resize(&value, kind, LONG)));
        }
        Some(self.value(&format!("call i64 @wl.{service}({})", arguments.join(", "))))
    }
}
