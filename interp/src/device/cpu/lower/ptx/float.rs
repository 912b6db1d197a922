//! PTX's floating-point arithmetic, and its comparisons. Half types are computed as `float`.

use super::parse::{Class, Instruction, Type};
use super::{Body, PREDICATE};

/// The LLVM type in which `kind` is computed, and its suffix in the names of intrinsics.
pub(super) fn computed_as(kind: Type) -> (&'static str, &'static str) {
    if kind.bits == 64 {
        ("double", "f64")
    } else {
        ("float", "f32")
    }
}

/// The argument of `llvm.set.rounding`, unless the rounding is to nearest.
pub(super) fn direction(instruction: &Instruction) -> Option<u8> {
    instruction.modifiers().find_map(|word| match word {
        "rz" => Some(0),
        "rp" => Some(2),
        "rm" => Some(3),
        _ => None,
    })
}

impl Body<'_> {
    /// One lane of an operand, as a value of the type that it is computed in.
    pub(super) fn read_float(&mut self, operand: &str, kind: Type, lane: u32) -> Option<String> {
        let (whole, part) = (self.read(operand, kind)?, Type::unsigned(kind.bits));
        let bits = self.lane(&whole, kind, part, lane);
        Some(self.value(&match (kind.class, kind.bits) {
            (Class::BrainFloat, _) => {
                format!("zext i16 {bits} to i32; shl i32 #0, 16; bitcast i32 #1 to float")
            }
            (_, 16) => format!("bitcast i16 {bits} to half; fpext half #0 to float"),
            _ => format!("bitcast {part} {bits} to {}", computed_as(kind).0),
        }))
    }

    pub(super) fn float(&mut self, instruction: &Instruction) -> Option<()> {
        let kind = instruction.kind()?;
        if instruction.has("xorsign") || instruction.types().len() > 1 {
            return None;
        }
        let mut lanes = Vec::new();
        for lane in 0..kind.lanes {
            let sources = instruction.operands.iter().skip(1);
            let sources: Option<Vec<_>> = sources
                .map(|name| self.read_float(name, kind, lane))
                .collect();
            let (value, real) = self.arithmetic(instruction, kind, &sources?)?;
            let value = self.clamp(instruction, &value, real);
            lanes.push(self.narrow(&value, real, kind, None));
        }
        let value = self.pack(&lanes, kind);
        self.write(instruction.operand(0)?, kind, &value)
    }

    /// The result, and its LLVM type.
    fn arithmetic(
        &mut self,
        instruction: &Instruction,
        kind: Type,
        sources: &[String],
    ) -> Option<(String, &'static str)> {
        let (real, suffix) = computed_as(kind);
        let typed: Vec<_> = sources
            .iter()
            .map(|value| format!("{real} {value}"))
            .collect();
        let call = |name| format!("call {real} @llvm.{name}.{suffix}({})", typed.join(", "));
        let name = instruction.name();
        if let Some(direction) = direction(instruction) {
            let (operation, sources) = match (name, sources) {
                ("add" | "sub" | "mul" | "div", [_, _]) => (format!("f{name}"), sources.to_vec()),
                ("fma" | "mad", [_, _, _]) => ("fma".into(), sources.to_vec()),
                ("sqrt", [_]) => ("sqrt".into(), sources.to_vec()),
                ("rcp", [a]) => ("fdiv".into(), vec!["1.0".into(), a.clone()]),
                _ => return None,
            };
            let operation = format!("{operation}.{suffix}");
            return Some((
                self.directed(&operation, direction, (real, real), &sources),
                real,
            ));
        }
        let steps = match (name, sources) {
            ("add" | "sub" | "mul" | "div", [a, b]) => format!("f{name} {real} {a}, {b}"),
            // A float would round it twice.
            ("fma", [a, b, c]) if (kind.class, kind.bits) == (Class::Float, 16) => {
                let steps = format!(
                    "fpext float {a} to double; fpext float {b} to double; \
                     fpext float {c} to double; fmul double #0, #1; fadd double #3, #2"
                );
                return Some((self.value(&steps), "double"));
            }
            ("fma" | "mad", [_, _, _]) => call("fma"),
            ("neg", [a]) => format!("fneg {real} {a}"),
            ("abs", [_]) => call("fabs"),
            ("min", [_, _]) if instruction.has("NaN") => call("minimum"),
            ("max", [_, _]) if instruction.has("NaN") => call("maximum"),
            ("min", [_, _]) => call("minimumnum"),
            ("max", [_, _]) => call("maximumnum"),
            ("copysign", [sign, size]) => {
                format!("call {real} @llvm.copysign.{suffix}({real} {size}, {real} {sign})")
            }
            ("rcp", [a]) => format!("fdiv {real} 1.0, {a}"),
            ("rsqrt", [_]) => format!("{}; fdiv {real} 1.0, #0", call("sqrt")),
            ("sqrt" | "sin" | "cos" | "tanh", [_]) => call(name),
            ("ex2", [_]) => call("exp2"),
            ("lg2", [_]) => call("log2"),
            _ => return None,
        };
        Some((self.value(&steps), real))
    }

    /// Applies `.sat` and `.relu`.
    pub(super) fn clamp(&mut self, instruction: &Instruction, value: &str, real: &str) -> String {
        let select = |test, bound, value| {
            format!(
                "fcmp {test} {real} {value}, {bound}; select i1 #0, {real} {bound}, {real} {value}"
            )
        };
        if instruction.has("sat") {
            let positive = self.value(&select("ule", "0.0", value));
            self.value(&select("ogt", "1.0", &positive))
        } else if instruction.has("relu") {
            self.value(&select("olt", "0.0", value))
        } else {
            value.to_owned()
        }
    }

    /// Calls a function that does one constrained operation with another rounding mode.
    pub(super) fn directed(
        &mut self,
        operation: &str,
        direction: u8,
        (from, to): (&str, &str),
        sources: &[String],
    ) -> String {
        let parameters: Vec<_> = (0..sources.len())
            .map(|index| format!("{from} %p{index}"))
            .collect();
        let (name, parameters) = (format!("wl.{operation}.{direction}"), parameters.join(", "));
        self.module.define_once(&name, || {
            format!(
                "define {to} @{name}({parameters}) noinline strictfp {{
                   call void @llvm.set.rounding(i32 {direction}) strictfp
                   %result = call {to} @llvm.experimental.constrained.{operation}({parameters},
                     metadata !\"round.dynamic\", metadata !\"fpexcept.strict\") strictfp
                   call void @llvm.set.rounding(i32 1) strictfp
                   ret {to} %result
                 }}"
            )
        });
        let arguments: Vec<_> = sources
            .iter()
            .map(|value| format!("{from} {value}"))
            .collect();
        self.value(&format!("call {to} @{name}({})", arguments.join(", ")))
    }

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
