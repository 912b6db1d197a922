//! PTX's conversions to and from pairs of floats of 8 bits or fewer.

use super::Body;
use super::float::{clamp, finish};
use super::ir::{Int, Real};
use super::parse::{Instruction, Type};
use crate::run::small::{self, Rounding};

#[derive(Clone, Copy)]
pub(super) struct Tiny {
    /// Among those of `run::small`. A scale, which is only an exponent, has none.
    number: Option<u32>,
    /// Of each lane. Six bits are kept in eight.
    bits: u32,
}

impl Tiny {
    /// Of a pair, such as `e4m3x2`.
    pub(super) fn named(word: &str) -> Option<Self> {
        let name = word.strip_suffix("x2")?;
        let number = match name {
            "ue8m0" => None,
            _ => Some(small::number_of(name)? as u32),
        };
        let bits = if name == "e2m1" { 4 } else { 8 };
        Some(Self { number, bits })
    }
}

impl<'a> Body<'a> {
    /// `kind` is the other type.
    pub(super) fn convert_tiny(
        &self,
        instruction: &Instruction,
        kind: Type,
        tiny: Tiny,
    ) -> Option<Int<'a>> {
        (kind.is_float() && kind.bits <= 32).then_some(())?;
        // The result's type comes before the source's.
        let pairs = instruction.all(|word| Some(word).filter(|word| word.ends_with("x2")));
        let [low, high] = if Tiny::named(pairs.first()?).is_some() {
            // The first source fills the upper lane.
            let sources = if kind.lanes == 1 {
                [(2, 0), (1, 0)]
            } else {
                [(1, 0), (1, 1)]
            };
            sources.map(|(index, lane)| {
                let value = self.read_float(instruction, index, kind, lane)?;
                Some(encode(instruction, clamp(instruction, value), tiny)?.unsigned(tiny.bits))
            })
        } else {
            let [both] = self.sources(instruction, Type::unsigned(2 * tiny.bits))?;
            [0, 1].map(|lane| {
                Some(finish(
                    instruction,
                    decode(both.part(tiny.bits, lane).unsigned(32), tiny),
                    kind,
                ))
            })
        };
        Some(self.ir.pack(&[low?, high?]))
    }
}

fn encode<'a>(instruction: &Instruction, value: Real<'a>, tiny: Tiny) -> Option<Int<'a>> {
    let (ir, saturates) = (value.ir, instruction.has("satfinite"));
    let size = value.abs().bits();
    let exponent = match (tiny.number, instruction.rounding()) {
        (Some(number), Rounding::Nearest) => {
            return Some(ir.call("wl.narrow", &[value.into(), ir.word(number).into()]));
        }
        (None, Rounding::TowardZero) => size >> 23,
        // The least scale is half the least normal float.
        (None, Rounding::Up) => ((size + 0x7f_ffff) >> 23).unless(size.below(0x40_0001, false), 0),
        _ => return None,
    };
    Some(
        exponent
            .min(0xff - u32::from(saturates), false)
            .unless(value.is_nan(), 0xff),
    )
}

fn decode(bits: Int<'_>, tiny: Tiny) -> Real<'_> {
    match tiny.number {
        Some(number) => bits
            .ir
            .call("wl.widen", &[bits.into(), bits.ir.word(number).into()]),
        None => (bits << 23)
            .max(0x40_0000, false)
            .unless(bits.equals(0xff), i32::MAX)
            .as_real(),
    }
}
