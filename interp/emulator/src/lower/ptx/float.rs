//! PTX's floating-point arithmetic. Half types are computed as `float`.

use super::Body;
use super::parse::{Class, Instruction, Type};
use super::rounding::{Directed, direction_of};
use crate::run::small::Rounding;

/// The LLVM type in which `kind` is computed, and its suffix in the names of intrinsics.
pub(super) fn computed_as(kind: Type) -> (&'static str, &'static str) {
    if kind.bits == 64 {
        ("double", "f64")
    } else {
        ("float", "f32")
    }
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
        if let Some(rounding) = direction_of(instruction) {
            return Some((
                self.directed_arithmetic(name, kind, rounding, sources)?,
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
            ("fma", [a, b, c]) if kind.class == Class::BrainFloat => {
                let steps =
                    format!("call double @wl.fused_to_odd(float {a}, float {b}, float {c})");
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

    fn directed_arithmetic(
        &mut self,
        name: &str,
        kind: Type,
        rounding: Rounding,
        sources: &[String],
    ) -> Option<String> {
        let (operation, sources) = match (name, sources) {
            ("add" | "sub" | "mul" | "div", [_, _]) => (format!("f{name}"), sources.to_vec()),
            ("fma" | "mad", [_, _, _]) => ("fma".into(), sources.to_vec()),
            ("sqrt", [_]) => ("sqrt".into(), sources.to_vec()),
            ("rcp", [a]) => ("fdiv".into(), vec!["1.0".into(), a.clone()]),
            _ => return None,
        };
        let (real, suffix) = computed_as(kind);
        let operation = Directed {
            intrinsic: format!("{operation}.{suffix}"),
            from: real,
            to: real,
            rounding,
        };
        Some(self.directed(&operation, &sources))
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
}
