//! PTX's `cvt`.

use super::float::{clamp, finish, flush_result};
use super::ir::{Int, Real};
use super::parse::{Class, Instruction, Type};
use super::rounding::{drop_bits, odd_double, widen};
use super::{Body, WORD};
use crate::run::small::Rounding;

/// How many bits of a `float` a tf32 lacks.
const TF32_DROPPED: u32 = 13;

impl<'a> Body<'a> {
    pub(super) fn convert(&self, instruction: &Instruction) -> Option<()> {
        let tiny = instruction.all(super::tiny::Tiny::named);
        let value = match (&instruction.types()[..], &tiny[..]) {
            (&[kind], &[format]) => self.convert_tiny(instruction, kind, format)?,
            _ if instruction.has("pack") => self.pack_integers(instruction)?,
            (&[from], _) if instruction.has("tf32") => self.to_tf32(instruction, from)?,
            (&[to, from], []) if instruction.operands.len() == 1 + to.lanes as usize => {
                // The first source fills the upper lane.
                let sources = (1..instruction.operands.len()).rev();
                let lanes = sources.map(|index| self.convert_lane(instruction, index, from, to));
                let value = self.ir.pack(&lanes.collect::<Option<Vec<_>>>()?);
                return self.write_extended(instruction.operand(0)?, value, to.is_signed());
            }
            _ => return None,
        };
        self.result(instruction, value)
    }

    fn convert_lane(
        &self,
        instruction: &Instruction,
        index: usize,
        from: Type,
        to: Type,
    ) -> Option<Int<'a>> {
        if from.lanes > 1 || from.bits.max(to.bits) > 64 {
            return None;
        } else if !from.is_float() {
            return Some(self.convert_integer(
                instruction,
                self.source(instruction, index, from)?,
                from,
                to,
            ));
        }
        let mut value = widen(self.source(instruction, index, from)?, from.class);
        let (flushes, to_half) = (
            instruction.has("ftz"),
            (to.class, to.bits) == (Class::Float, 16),
        );
        // A double keeps the payload of its NaN, and so does what is only copied or padded.
        if flushes && value.width() == 32 && !to_half {
            value = value.flush().with_canonical_nan();
        } else if (from.class, from.bits, to.bits) == (Class::Float, 16, 32) {
            value = value.with_canonical_nan();
        }
        let whole = [
            ("rni", "roundeven"),
            ("rzi", "trunc"),
            ("rmi", "floor"),
            ("rpi", "ceil"),
        ];
        if let Some(function) = instruction.look_up(&whole) {
            value = value.apply(function, &[]);
        }
        if !to.is_float() {
            instruction.ignore(&["sat"]);
            let of_nan = if from.bits == 64 || to.bits == 64 {
                1u64 << (to.bits - 1)
            } else {
                0
            };
            return Some(
                value
                    .to_int(to.bits, to.is_signed())
                    .unless(value.is_nan(), of_nan),
            );
        }
        if to.bits == 16 && instruction.has("satfinite") {
            let largest = if to.class == Class::Float {
                65504.0
            } else {
                f32::from_bits(0x7f7f_0000)
            };
            value = saturated(value, largest);
        }
        if flushes && (from.bits, to.bits) == (64, 32) {
            value = flush_result(instruction, value, value + value, to);
        }
        let bits = finish(instruction, value, to);
        if (from.bits, to.bits) != (64, 16) {
            return Some(bits);
        }
        let nan = clamp(instruction, value).resize(32);
        Some(bits.unless(
            nan.is_nan(),
            if to_half {
                nan.resize(16).bits()
            } else {
                nan.bits() >> 16
            },
        ))
    }

    fn convert_integer(
        &self,
        instruction: &Instruction,
        value: Int<'a>,
        from: Type,
        to: Type,
    ) -> Int<'a> {
        let signed = from.is_signed();
        instruction.ignore(&["ftz"]);
        if !to.is_float() {
            return match instruction.has("sat") {
                true => value
                    .resize(128, signed)
                    .saturate(to.bits, to.is_signed())
                    .unsigned(to.bits),
                false => value.resize(to.bits, signed),
            };
        }
        let real = match instruction.rounding() {
            Rounding::Nearest if to.bits > 16 => value.to_real(to.bits, signed),
            rounding if to.bits == 64 && from.bits == 64 => {
                let arguments = [self.ir.word(rounding as u32), value, self.ir.word(signed)];
                self.ir
                    .call("wl.directed_integer", &arguments.map(Into::into))
            }
            _ => odd_double(value, signed),
        };
        finish(instruction, real, to)
    }

    fn to_tf32(&self, instruction: &Instruction, from: Type) -> Option<Int<'a>> {
        let value = clamp(
            instruction,
            self.read_float(instruction, 1, from, 0)?.resize(32),
        );
        let (step, kept) = (1u32 << TF32_DROPPED, u32::MAX << TF32_DROPPED);
        let is_away = instruction.has("rna");
        let bits = match is_away {
            true => (value.bits() + step / 2).unless(value.is_nan(), value.bits()) & kept,
            false => drop_bits(value.bits(), TF32_DROPPED, instruction.rounding()),
        };
        let is_finite = bits.as_real().abs().below(value.like(f64::INFINITY));
        let bits = if instruction.has("satfinite") {
            bits.unless(!is_finite, bits - step)
        } else {
            bits
        };
        Some(if is_away {
            bits
        } else {
            bits.unless(value.is_nan(), kept >> 1 & kept)
        })
    }

    /// Two integers, saturated to narrow ones, below what is left of a third.
    fn pack_integers(&self, instruction: &Instruction) -> Option<Int<'a>> {
        let kinds = instruction.all(|word| {
            let (letter, bits) = word.split_at_checked(1)?;
            Some((letter == "s", bits.parse::<u32>().ok()?))
        });
        let &(signed, bits) = kinds
            .first()
            .filter(|(_, bits)| [2, 4, 8, 16].contains(bits))?;
        instruction.has("sat").then_some(())?;
        let [upper, lower] = [1, 2].map(|index| {
            Some(
                self.source(instruction, index, WORD)?
                    .saturate(bits, signed)
                    .unsigned(bits),
            )
        });
        let rest = self.read(instruction.operand(3).unwrap_or("0"), WORD)?;
        Some(rest.shift_left(self.ir.word(2 * bits)) | self.ir.pack(&[lower?, upper?]))
    }
}

/// A NaN stays one.
fn saturated(value: Real<'_>, largest: f32) -> Real<'_> {
    let largest = value.like(largest.into());
    largest
        .below(value.abs())
        .select(largest.apply("copysign", &[value]), value)
}
