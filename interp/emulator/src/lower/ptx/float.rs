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

/// The bit that makes a double's NaN a quiet one.
const QUIET: u64 = 1 << 51;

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

/// The bits of one lane of the result, after `.sat`, `.relu` and rounding.
pub(super) fn finish<'a>(instruction: &Instruction, value: Real<'a>, kind: Type) -> Int<'a> {
    narrow(clamp(instruction, value), kind, instruction.rounding())
}

/// `.ftz` flushes a result that would be too small even if it were rounded with all its bits.
/// Twice that result has them all.
pub(super) fn flush_result<'a>(
    instruction: &Instruction,
    value: Real<'a>,
    twice: Real<'a>,
    kind: Type,
) -> Real<'a> {
    let twice = widen(narrow(twice, kind, instruction.rounding()), kind.class);
    value.flush_if(twice.abs().below(twice.like(2.0 * kind.least_normal())))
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
        let value = widen(bits, kind.class);
        Some(if instruction.has("ftz") {
            value.flush_below(kind.least_normal())
        } else {
            value
        })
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
        let (name, is_approximate) = (instruction.name(), instruction.has("approx"));
        let flushed = |value: Real<'a>| match instruction.has("ftz") {
            true => value.flush_below(kind.least_normal()),
            false => value,
        };
        let (operation, [a, b, c]) = match (name, sources) {
            ("add", &[a, b]) => (Operation::Add, [a, b, b]),
            ("sub", &[a, b]) => (Operation::Subtract, [a, b, b]),
            ("mul", &[a, b]) => (Operation::Multiply, [a, b, b]),
            ("fma" | "mad", &[a, b, c]) => (Operation::Fuse, [a, b, c]),
            ("div", &[a, b]) if is_approximate => return Some(flushed(approximate_quotient(a, b))),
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
                let bits = upper(flushed(a.like(1.0) / divisor)).bits();
                return Some(
                    bits.unless(divisor.is_nan(), i64::from(i32::MAX) << 32)
                        .as_real(),
                );
            }
            ("rcp", &[a]) => (Operation::Divide, [a.like(1.0), a, a]),
            ("sqrt", &[a]) => (Operation::Root, [a, a, a]),
            _ => return other(instruction, sources).map(flushed),
        };
        instruction.ignore(&["full"]);
        let compute = |operands| self.compute(operation, operands, kind, instruction.rounding());
        Some(match operation {
            Operation::Multiply | Operation::Fuse | Operation::Divide if instruction.has("ftz") => {
                flush_result(
                    instruction,
                    compute([a, b, c]),
                    compute([a + a, b, c + c]),
                    kind,
                )
            }
            _ => flushed(compute([a, b, c])),
        })
    }

    fn compute(
        &self,
        operation: Operation,
        operands: [Real<'a>; 3],
        kind: Type,
        rounding: Rounding,
    ) -> Real<'a> {
        // A float has enough bits for two roundings of a 16-bit result, unless that is fused.
        let is_plain =
            rounding == Rounding::Nearest && (kind.bits > 16 || operation != Operation::Fuse);
        let [a, b, c] = if is_plain {
            operands
        } else {
            operands.map(|value| value.resize(64))
        };
        match operation {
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
        }
    }
}

pub(crate) fn approximate_quotient<'a>(a: Real<'a>, b: Real<'a>) -> Real<'a> {
    let is_huge = b.like(LARGEST_DIVISOR).below(b.abs());
    a / is_huge.select(b.like(f64::INFINITY).apply("copysign", &[b]), b)
}

/// What has no mode of rounding.
fn other<'a>(instruction: &Instruction, sources: &[Real<'a>]) -> Option<Real<'a>> {
    // These are arithmetic on a GPU, so a NaN's sign does not change.
    let signed = |given: Real<'a>, value: Real<'a>| match value.width() {
        32 => value.with_canonical_nan(),
        _ => given
            .is_nan()
            .select((given.bits() | QUIET).as_real(), value),
    };
    Some(match (instruction.name(), sources) {
        ("neg", &[a]) => signed(a, -a),
        ("abs", &[a]) => signed(a, a.abs()),
        ("min" | "max", &[a, b]) => extreme(instruction, a, b),
        ("copysign", &[sign, size]) => size.apply("copysign", &[sign]),
        ("rsqrt", &[a]) if a.width() == 32 => (a.like(1.0).resize(64)
            / a.resize(64).apply("sqrt", &[]))
        .resize(32)
        .with_canonical_nan(),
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
