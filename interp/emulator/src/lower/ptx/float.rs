//! PTX's floating-point arithmetic. Types of 16 bits are computed as `float`.

use inkwell::FloatPredicate::ULE;

use super::Body;
use super::ir::{Int, Real};
use super::parse::{Instruction, Type};
use super::rounding::{narrow, odd_sum, widen};
use crate::run::directed::Operation;
use crate::run::small::Rounding;

/// `div.approx` multiplies by a reciprocal, which is flushed to zero for a larger divisor.
const LARGEST_DIVISOR: f64 = (1u128 << 126) as f64;

/// Applies `.ftz`. It is for `float` alone in a conversion.
pub(super) fn flushed<'a>(instruction: &Instruction, value: Real<'a>, kind: Type) -> Real<'a> {
    let applies = instruction.name() != "cvt" || kind.bits == 32;
    match instruction.has("ftz") && applies {
        true => value.flush_below(kind.least_normal()),
        false => value,
    }
}

/// Applies `.sat` and `.relu`.
pub(super) fn clamp<'a>(instruction: &Instruction, value: Real<'a>) -> Real<'a> {
    let (zero, one) = (value.like(0.0), value.like(1.0));
    match instruction.one_of(&["sat", "relu"]) {
        Some("sat") => {
            let positive = value.compare(ULE, zero).select(zero, value);
            one.below(positive).select(one, positive)
        }
        Some(_) => (value.below(zero) | value.equals(zero)).select(zero, value),
        None => value,
    }
}

/// The bits of one lane of the result, with all the instruction's modifiers applied.
pub(super) fn finish<'a>(instruction: &Instruction, value: Real<'a>, kind: Type) -> Int<'a> {
    let bits = narrow(clamp(instruction, value), kind, instruction.rounding());
    if !instruction.has("ftz") || (instruction.name() == "cvt" && kind.bits != 32) {
        return bits;
    }
    let is_tiny = widen(bits, kind.class)
        .abs()
        .below(bits.ir.real(kind.bits.max(32), kind.least_normal()));
    bits.unless(is_tiny, bits & 1u64 << (kind.bits - 1))
}

impl<'a> Body<'a> {
    /// One lane of an operand, as a value of the type that it is computed in.
    pub(super) fn read_float(
        &self,
        instruction: &Instruction,
        index: usize,
        kind: Type,
        lane: u32,
    ) -> Option<Real<'a>> {
        let bits = self.source(instruction, index, kind)?.part(kind.bits, lane);
        Some(flushed(instruction, widen(bits, kind.class), kind))
    }

    pub(super) fn float(&self, instruction: &Instruction) -> Option<()> {
        let [kind] = instruction.types()[..] else {
            return None;
        };
        let lane = |lane| {
            let sources = 1..instruction.operands.len();
            let sources = sources.map(|index| self.read_float(instruction, index, kind, lane));
            let value =
                self.arithmetic(instruction, kind, &sources.collect::<Option<Vec<_>>>()?)?;
            let bits = finish(instruction, value, kind);
            Some(match kind.bits == 32 && value.width() == 64 {
                true => bits.unless(bits.as_real().is_nan(), i32::MAX),
                false => bits,
            })
        };
        let lanes: Option<Vec<_>> = (0..kind.lanes).map(lane).collect();
        self.result(instruction, self.ir.pack(&lanes?))
    }

    /// The result may be wider than the sources, and still to be rounded.
    fn arithmetic(
        &self,
        instruction: &Instruction,
        kind: Type,
        sources: &[Real<'a>],
    ) -> Option<Real<'a>> {
        let (name, rounding) = (instruction.name(), instruction.rounding());
        let is_approximate = instruction.has("approx");
        let (operation, operands) = match (name, sources) {
            ("add", &[a, b]) => (Operation::Add, [a, b, b]),
            ("sub", &[a, b]) => (Operation::Subtract, [a, b, b]),
            ("mul", &[a, b]) => (Operation::Multiply, [a, b, b]),
            ("fma" | "mad", &[a, b, c]) => (Operation::Fuse, [a, b, c]),
            ("div", &[a, b]) if is_approximate => return Some(approximate_quotient(a, b)),
            ("div", &[a, b]) => (Operation::Divide, [a, b, b]),
            ("rcp" | "rsqrt", &[a])
                if is_approximate && kind.bits == 64 && instruction.has("ftz") =>
            {
                // These read and write the upper word alone.
                let upper = |value: Real<'a>| (value.bits() & u64::MAX << 32).as_real();
                let divisor = if name == "rcp" {
                    upper(a)
                } else {
                    upper(a).apply("sqrt", &[])
                };
                let bits = upper(a.like(1.0) / divisor).bits();
                return Some(
                    bits.unless(divisor.is_nan(), i64::from(i32::MAX) << 32)
                        .as_real(),
                );
            }
            ("rcp", &[a]) => (Operation::Divide, [a.like(1.0), a, a]),
            ("sqrt", &[a]) => (Operation::Root, [a, a, a]),
            _ => return other(instruction, sources),
        };
        instruction.ignore(&["full"]);
        // A float has enough bits for two roundings of a 16-bit result, unless that is fused.
        let is_plain =
            rounding == Rounding::Nearest && (kind.bits > 16 || operation != Operation::Fuse);
        let [a, b, c] = if is_plain {
            operands
        } else {
            operands.map(|value| value.resize(64))
        };
        Some(match operation {
            _ if !is_plain && kind.bits == 64 => {
                let [operation, rounding] =
                    [operation as u32, rounding as u32].map(|n| self.ir.word(n).into());
                self.ir.call(
                    "wl.directed",
                    &[operation, rounding, a.into(), b.into(), c.into()],
                )
            }
            Operation::Add if is_plain => a + b,
            Operation::Subtract if is_plain => a - b,
            Operation::Fuse if is_plain => a.apply("fma", &[b, c]),
            Operation::Add => odd_sum(a, b, rounding),
            Operation::Subtract => odd_sum(a, -b, rounding),
            Operation::Fuse => odd_sum(a * b, c, rounding),
            // In a double, these are exact, or too far from any float to be mistaken for it.
            Operation::Multiply => a * b,
            Operation::Divide => a / b,
            Operation::Root => a.apply("sqrt", &[]),
        })
    }
}

pub(crate) fn approximate_quotient<'a>(a: Real<'a>, b: Real<'a>) -> Real<'a> {
    let is_huge = b.like(LARGEST_DIVISOR).below(b.abs());
    a / is_huge.select(b.like(f64::INFINITY).apply("copysign", &[b]), b)
}

/// What has no mode of rounding.
fn other<'a>(instruction: &Instruction, sources: &[Real<'a>]) -> Option<Real<'a>> {
    let canonical = |value: Real<'a>| {
        if value.width() == 32 {
            value.with_canonical_nan()
        } else {
            value
        }
    };
    Some(match (instruction.name(), sources) {
        ("neg", &[a]) => canonical(-a),
        ("abs", &[a]) => canonical(a.abs()),
        ("min" | "max", &[a, b]) => extreme(instruction, a, b),
        ("copysign", &[sign, size]) => size.apply("copysign", &[sign]),
        ("rsqrt", &[a]) if a.width() == 32 => {
            canonical((a.like(1.0).resize(64) / a.resize(64).apply("sqrt", &[])).resize(32))
        }
        ("rsqrt", &[a]) => a.like(1.0) / a.apply("sqrt", &[]),
        (name @ ("sin" | "cos" | "tanh"), &[a]) => a.apply(name, &[]),
        ("ex2", &[a]) => a.apply("exp2", &[]),
        ("lg2", &[a]) => a.apply("log2", &[]),
        _ => return None,
    })
}

pub(super) fn extreme<'a>(instruction: &Instruction, a: Real<'a>, b: Real<'a>) -> Real<'a> {
    let is_least = instruction.name() == "min" || instruction.has("min");
    let intrinsic = match (is_least, instruction.has("NaN")) {
        (true, true) => "minimum",
        (false, true) => "maximum",
        (true, false) => "minimumnum",
        (false, false) => "maximumnum",
    };
    if !(instruction.has("xorsign") && instruction.has("abs")) {
        return a.apply(intrinsic, &[b]);
    }
    let size = a.abs().apply(intrinsic, &[b.abs()]);
    let signed = size.apply("copysign", &[(a.bits() ^ b.bits()).as_real()]);
    size.is_nan().select(size, signed)
}
