//! Rounding in a given direction, and to a narrower floating-point type.

use super::Body;
use super::parse::{Class, Instruction, Type};
use crate::run::small::{self, Rounding};

/// What every NaN of 16 bits becomes on a GPU.
const SHORT_NAN: u16 = 0x7fff;

/// The mode that an instruction names, if that is not to nearest.
pub(super) fn direction_of(instruction: &Instruction) -> Option<Rounding> {
    instruction.modifiers().find_map(|word| match word {
        "rz" => Some(Rounding::TowardZero),
        "rp" => Some(Rounding::Up),
        "rm" => Some(Rounding::Down),
        _ => None,
    })
}

/// One of LLVM's constrained operations, from operands of one LLVM type to a result of another.
pub(super) struct Directed<'t> {
    /// Such as `fadd.f32`.
    pub(super) intrinsic: String,
    pub(super) from: &'t str,
    pub(super) to: &'t str,
    pub(super) rounding: Rounding,
}

impl Body<'_> {
    /// Calls a function that sets the rounding mode, does `operation`, and sets it back.
    pub(super) fn directed(&mut self, operation: &Directed, sources: &[String]) -> String {
        let Directed {
            intrinsic,
            from,
            to,
            ..
        } = operation;
        let mode = operation.rounding as u8;
        let name = format!("wl.{intrinsic}.{mode}");
        let parameters: Vec<_> = (0..sources.len())
            .map(|index| format!("{from} %p{index}"))
            .collect();
        let parameters = parameters.join(", ");
        self.module.define_once(&name, || {
            format!(
                "define {to} @{name}({parameters}) noinline strictfp {{
                   call void @llvm.set.rounding(i32 {mode}) strictfp
                   %result = call {to} @llvm.experimental.constrained.{intrinsic}({parameters},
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

    /// The bits of `value`, whose LLVM type is `real`, as one lane of `kind`.
    pub(super) fn narrow(
        &mut self,
        value: &str,
        real: &str,
        kind: Type,
        rounding: Option<Rounding>,
    ) -> String {
        let brain = kind.class == Class::BrainFloat;
        // By way of a float it would be rounded twice.
        if let Some(format) = small::number_of("bf16").filter(|_| brain && real == "double") {
            let mode = rounding.unwrap_or(Rounding::Nearest) as u32;
            return self.value(&format!(
                "call i32 @wl.narrow(double {value}, i32 {format}, i32 {mode}, i32 0); trunc i32 #0 to i16"
            ));
        }
        let (target, bits) = match kind.bits {
            16 if !brain => ("half", 16),
            64 => ("double", 64),
            _ => ("float", 32),
        };
        let converted = match rounding {
            _ if target == real => value.to_owned(),
            _ if bits == 64 => self.value(&format!("fpext {real} {value} to double")),
            None => self.value(&format!("fptrunc {real} {value} to {target}")),
            Some(rounding) => {
                let from_bits = if real == "double" { 64 } else { 32 };
                let operation = Directed {
                    intrinsic: format!("fptrunc.f{bits}.f{from_bits}"),
                    from: real,
                    to: target,
                    rounding,
                };
                self.directed(&operation, &[value.to_owned()])
            }
        };
        let mut result = self.value(&format!("bitcast {target} {converted} to i{bits}"));
        if brain {
            result = self.upper_half(&result, rounding);
        }
        if kind.bits != 16 {
            return result;
        }
        self.value(&format!(
            "fcmp uno {real} {value}, 0.0; select i1 #0, i16 {SHORT_NAN}, i16 {result}"
        ))
    }

    /// Rounds the bits of a `float` to a bfloat16.
    fn upper_half(&mut self, bits: &str, rounding: Option<Rounding>) -> String {
        let away_if = |test| format!("icmp {test} i32 {bits}, 0; select i1 #0, i32 65535, i32 0");
        let bias = self.value(&match rounding {
            None | Some(Rounding::Nearest) => {
                format!("lshr i32 {bits}, 16; and i32 #0, 1; add i32 #1, 32767")
            }
            Some(Rounding::TowardZero) => "add i32 0, 0".into(),
            Some(Rounding::Up) => away_if("sge"),
            Some(Rounding::Down) => away_if("slt"),
        });
        self.value(&format!(
            "add i32 {bits}, {bias}; lshr i32 #0, 16; trunc i32 #1 to i16"
        ))
    }
}
