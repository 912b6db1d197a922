//! PTX's `cvt`.

use super::Body;
use super::float::{computed_as, direction};
use super::parse::{Class, Instruction, Type};

impl Body<'_> {
    pub(super) fn convert(&mut self, instruction: &Instruction) -> Option<()> {
        let [to, from] = instruction.types()[..] else {
            return None;
        };
        let unknown = instruction.one_of(&["pack", "satfinite", "rna", "rs"]);
        if unknown.is_some() || instruction.operands.len() != 1 + to.lanes as usize {
            return None;
        }
        // The first source fills the upper lane.
        let sources = instruction.operands[1..].iter().rev();
        let lanes: Option<Vec<_>> = sources
            .map(|source| match (from.is_float(), to.is_float()) {
                (true, _) => self.convert_float(instruction, source, from, to),
                (false, true) => self.integer_to_float(instruction, source, from, to),
                (false, false) => self.convert_integer(instruction, source, from, to),
            })
            .collect();
        let value = self.pack(&lanes?, to);
        self.write(instruction.operand(0)?, to, &value)
    }

    fn convert_float(
        &mut self,
        of: &Instruction,
        source: &str,
        from: Type,
        to: Type,
    ) -> Option<String> {
        let ((real, suffix), mut value) = (computed_as(from), self.read_float(source, from, 0)?);
        if let Some(mode) = of.one_of(&["rni", "rzi", "rmi", "rpi"]) {
            let function = match mode {
                "rni" => "roundeven",
                "rzi" => "trunc",
                "rmi" => "floor",
                _ => "ceil",
            };
            value = self.value(&format!(
                "call {real} @llvm.{function}.{suffix}({real} {value})"
            ));
        }
        if to.is_float() {
            let value = self.clamp(of, &value, real);
            return Some(self.narrow(&value, real, to, direction(of)));
        }
        let sign = to.by_sign('s', 'u');
        let of_nan = if from.bits == 64 || to.bits == 64 {
            1u64 << (to.bits - 1)
        } else {
            0
        };
        Some(self.value(&format!(
            "call {to} @llvm.fpto{sign}i.sat.{to}.{suffix}({real} {value}); \
             fcmp uno {real} {value}, 0.0; select i1 #1, {to} {of_nan}, {to} #0"
        )))
    }

    fn integer_to_float(
        &mut self,
        of: &Instruction,
        source: &str,
        from: Type,
        to: Type,
    ) -> Option<String> {
        let (value, (real, suffix)) = (self.read(source, from)?, computed_as(to));
        let cast = from.by_sign("sitofp", "uitofp");
        let value = match direction(of) {
            Some(direction) => {
                let operation = format!("{cast}.{suffix}.{from}");
                self.directed(&operation, direction, (&from.to_string(), real), &[value])
            }
            None => self.value(&format!("{cast} {from} {value} to {real}")),
        };
        let value = self.clamp(of, &value, real);
        Some(self.narrow(&value, real, to, direction(of)))
    }

    fn convert_integer(
        &mut self,
        of: &Instruction,
        source: &str,
        from: Type,
        to: Type,
    ) -> Option<String> {
        let value = self.read(source, from)?;
        if !of.has("sat") {
            return Some(self.resize(&value, from, to));
        }
        let wide = self.resize(&value, from, Type::unsigned(128));
        let most = (1i128 << (to.bits - u32::from(to.is_signed()))) - 1;
        let least = to.by_sign(-most - 1, 0);
        Some(self.value(&format!(
            "call i128 @llvm.smin.i128(i128 {wide}, i128 {most}); \
             call i128 @llvm.smax.i128(i128 #0, i128 {least}); trunc i128 #1 to {to}"
        )))
    }

    /// The bits of `value`, whose LLVM type is `real`, as one lane of `kind`.
    pub(super) fn narrow(
        &mut self,
        value: &str,
        real: &str,
        kind: Type,
        direction: Option<u8>,
    ) -> String {
        let brain = kind.class == Class::BrainFloat;
        let (target, bits) = match kind.bits {
            16 if !brain => ("half", 16),
            64 => ("double", 64),
            _ => ("float", 32),
        };
        let converted = match direction {
            _ if target == real => value.to_owned(),
            _ if bits == 64 => self.value(&format!("fpext {real} {value} to double")),
            None => self.value(&format!("fptrunc {real} {value} to {target}")),
            Some(direction) => {
                let operation = format!(
                    "fptrunc.f{bits}.f{}",
                    if real == "double" { 64 } else { 32 }
                );
                self.directed(&operation, direction, (real, target), &[value.to_owned()])
            }
        };
        let mut result = self.value(&format!("bitcast {target} {converted} to i{bits}"));
        if brain {
            result = self.upper_half(&result, direction);
        }
        if kind.bits != 16 {
            return result;
        }
        self.value(&format!(
            "fcmp uno {real} {value}, 0.0; select i1 #0, i16 32767, i16 {result}"
        ))
    }

    /// Rounds the bits of a `float` to a bfloat16.
    fn upper_half(&mut self, bits: &str, direction: Option<u8>) -> String {
        let away_if = |test| format!("icmp {test} i32 {bits}, 0; select i1 #0, i32 65535, i32 0");
        let bias = self.value(&match direction {
            None => format!("lshr i32 {bits}, 16; and i32 #0, 1; add i32 #1, 32767"),
            Some(0) => "add i32 0, 0".into(),
            Some(2) => away_if("sge"),
            Some(_) => away_if("slt"),
        });
        self.value(&format!(
            "add i32 {bits}, {bias}; lshr i32 #0, 16; trunc i32 #1 to i16"
        ))
    }
}
