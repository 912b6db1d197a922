//! PTX's `cvt`.

use super::float::computed_as;
use super::parse::{Class, Instruction, Type};
use super::rounding::{Directed, direction_of};
use super::{Body, eight_bits};

/// The conversion of one lane.
#[derive(Clone, Copy)]
struct Conversion<'i> {
    instruction: &'i Instruction<'i>,
    source: &'i str,
    from: Type,
    to: Type,
}

impl Body<'_> {
    pub(super) fn convert(&mut self, instruction: &Instruction) -> Option<()> {
        match eight_bits::format_of(instruction) {
            Some((format, true)) => return self.pack_eight_bits(instruction, format),
            Some((format, false)) => return self.unpack_eight_bits(instruction, format),
            None => {}
        }
        let [to, from] = instruction.types()[..] else {
            return None;
        };
        let unknown = instruction.one_of(&["b128", "pack", "satfinite", "rna", "rs"]);
        if unknown.is_some() || instruction.operands.len() != 1 + to.lanes as usize {
            return None;
        }
        // The first source fills the upper lane.
        let sources = instruction.operands[1..].iter().rev();
        let mut lanes = Vec::new();
        for source in sources {
            let lane = Conversion {
                instruction,
                source,
                from,
                to,
            };
            lanes.push(match (from.is_float(), to.is_float()) {
                (true, true) => self.float_to_float(lane)?,
                (true, false) => self.float_to_integer(lane)?,
                (false, true) => self.integer_to_float(lane)?,
                (false, false) => self.integer_to_integer(lane)?,
            });
        }
        let value = self.pack(&lanes, to);
        self.write(instruction.operand(0)?, to, &value)
    }

    /// The source, as a whole number if the instruction asks for one.
    fn float_source(&mut self, lane: Conversion) -> Option<String> {
        let value = self.read_float(lane.source, lane.from, 0)?;
        let function = match lane.instruction.one_of(&["rni", "rzi", "rmi", "rpi"]) {
            None => return Some(value),
            Some("rni") => "roundeven",
            Some("rzi") => "trunc",
            Some("rmi") => "floor",
            Some(_) => "ceil",
        };
        let (real, suffix) = computed_as(lane.from);
        Some(self.value(&format!(
            "call {real} @llvm.{function}.{suffix}({real} {value})"
        )))
    }

    /// The bits of the result, from a `value` of the LLVM type `real`.
    fn float_result(&mut self, lane: Conversion, value: &str, real: &str) -> String {
        let value = self.clamp(lane.instruction, value, real);
        self.narrow(&value, real, lane.to, direction_of(lane.instruction))
    }

    fn float_to_float(&mut self, lane: Conversion) -> Option<String> {
        let value = self.float_source(lane)?;
        Some(self.float_result(lane, &value, computed_as(lane.from).0))
    }

    fn float_to_integer(&mut self, lane: Conversion) -> Option<String> {
        let Conversion { from, to, .. } = lane;
        let value = self.float_source(lane)?;
        let (real, suffix) = computed_as(from);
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

    fn integer_to_float(&mut self, lane: Conversion) -> Option<String> {
        let from = lane.from;
        let value = self.read(lane.source, from)?;
        let (real, suffix) = computed_as(lane.to);
        let cast = from.by_sign("sitofp", "uitofp");
        if lane.to.class == Class::BrainFloat {
            // A number too long for a double has its low bits folded into one, which rounds alike.
            let long = self.resize(&value, from, Type::unsigned(64));
            let value = self.value(&format!(
                "{cast} i64 {long} to double; call double @llvm.fabs.f64(double #0); \
                 fcmp oge double #1, 0x4340000000000000; and i64 {long}, 2047; add i64 #3, 2047; \
                 or i64 {long}, #4; and i64 #5, -2048; {cast} i64 #6 to double; \
                 select i1 #2, double #7, double #0"
            ));
            return Some(self.float_result(lane, &value, "double"));
        }
        let value = match direction_of(lane.instruction) {
            Some(rounding) => {
                let operation = Directed {
                    intrinsic: format!("{cast}.{suffix}.{from}"),
                    from: &from.to_string(),
                    to: real,
                    rounding,
                };
                self.directed(&operation, &[value])
            }
            None => self.value(&format!("{cast} {from} {value} to {real}")),
        };
        Some(self.float_result(lane, &value, real))
    }

    fn integer_to_integer(&mut self, lane: Conversion) -> Option<String> {
        let Conversion { from, to, .. } = lane;
        let value = self.read(lane.source, from)?;
        if !lane.instruction.has("sat") {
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
}
