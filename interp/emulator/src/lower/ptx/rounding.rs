//! Rounding in any direction, and to narrower types, with the processor always rounding to nearest.
//!
//! A result is first made in a wider type and rounded to odd: if it is inexact, its last bit is
//! set. Rounding that again is as good as rounding the exact result once.

use super::ir::{Int, Real};
use super::parse::{Class, Instruction, Type};
use crate::run::small::Rounding;

/// What every NaN of 16 bits becomes on a GPU.
const SHORT_NAN: u16 = 0x7fff;

impl Instruction<'_> {
    pub(super) fn rounding(&self) -> Rounding {
        use Rounding::*;
        let modes = [
            ("rn", Nearest),
            ("rz", TowardZero),
            ("rp", Up),
            ("rm", Down),
        ];
        self.look_up(&modes).unwrap_or(Nearest)
    }
}

impl Type {
    /// Of a floating-point type.
    pub(super) fn least_normal(self) -> f64 {
        match (self.class, self.bits) {
            (Class::Float, 16) => 1.0 / 16384.0,
            (_, 64) => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        }
    }
}

/// The value of one lane's bits, as a `float` or a `double`.
pub(crate) fn widen(bits: Int<'_>, class: Class) -> Real<'_> {
    match class {
        Class::BrainFloat => (bits.unsigned(32) << 16).as_real(),
        _ => bits.as_real().resize(bits.width().max(32)),
    }
}

/// The bits of `value` as one lane of `kind`.
pub(crate) fn narrow(value: Real<'_>, kind: Type, rounding: Rounding) -> Int<'_> {
    if kind.bits >= value.width() {
        return value.resize(kind.bits).bits();
    } else if kind.bits == 32 {
        return shorten(value, 32, rounding);
    }
    let single = if value.width() == 64 {
        odd_float(value)
    } else {
        value
    };
    let bits = match kind.class {
        Class::BrainFloat => drop_bits(single.bits(), 16, rounding).part(16, 1),
        _ => shorten(single, 16, rounding),
    };
    bits.unless(value.is_nan(), SHORT_NAN)
}

/// Whether an inexact number with these bits is rounded away from zero. Not for `Nearest`.
fn goes_outward(bits: Int<'_>, rounding: Rounding) -> Int<'_> {
    match rounding {
        Rounding::Up => !bits.is_negative(),
        Rounding::Down => bits.is_negative(),
        _ => bits.ir.int(1, 0),
    }
}

/// Rounds to nearest, and steps to the neighbour if that was the wrong way.
fn shorten(value: Real<'_>, width: u32, rounding: Rounding) -> Int<'_> {
    let nearest = value.resize(width);
    let bits = nearest.bits();
    if rounding == Rounding::Nearest {
        return bits;
    }
    let (got, size) = (nearest.resize(value.width()).abs(), value.abs());
    goes_outward(bits, rounding).select(bits + got.below(size), bits - size.below(got))
}

/// Rounds a float's bits so that the lowest `count` are zero.
pub(super) fn drop_bits(bits: Int<'_>, count: u32, rounding: Rounding) -> Int<'_> {
    let dropped = (1u32 << count) - 1;
    let bias = match rounding {
        Rounding::Nearest => (bits >> count & 1) + dropped / 2,
        _ => goes_outward(bits, rounding).resize(32, true) & dropped,
    };
    (bits + bias) & !dropped
}

fn odd_float(double: Real<'_>) -> Real<'_> {
    let bits = shorten(double, 32, Rounding::TowardZero);
    (bits | !bits.as_real().resize(64).equals(double)).as_real()
}

/// The sum of two doubles, rounded to odd. An exact zero has the sign that `rounding` gives it.
pub(super) fn odd_sum<'a>(a: Real<'a>, b: Real<'a>, rounding: Rounding) -> Real<'a> {
    let sum = if rounding == Rounding::Down {
        -(-a - b)
    } else {
        a + b
    };
    let taken = sum - a;
    let lost = (a - (sum - taken)) + (b - taken);
    let (bits, is_inexact) = (sum.bits(), lost.like(0.0).below(lost.abs()));
    let is_too_large = is_inexact & (bits ^ lost.bits()).is_negative();
    ((bits - is_too_large) | is_inexact).as_real()
}

/// An integer as a double. One that is too long has its low bits folded into one.
pub(super) fn odd_double(value: Int<'_>, signed: bool) -> Real<'_> {
    let nearest = value.to_real(64, signed);
    if value.width() < 64 {
        return nearest;
    }
    let folded = (value | ((value & 2047) + 2047)) & -2048;
    let is_exact = nearest.abs().below(nearest.like((1u64 << 53) as f64));
    is_exact.select(nearest, folded.to_real(64, signed))
}
