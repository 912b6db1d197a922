//! Arithmetic on doubles that rounds in a given direction, in software.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};

use super::small::Rounding;

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub(crate) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Root,
    Fuse,
}

fn mode(rounding: Rounding) -> Round {
    match rounding {
        Rounding::TowardZero => Round::TowardZero,
        Rounding::Nearest => Round::NearestTiesToEven,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
    }
}

/// An operation with fewer operands ignores the last ones.
pub(super) extern "C" fn compute(
    operation: Operation,
    rounding: Rounding,
    a: f64,
    b: f64,
    c: f64,
) -> f64 {
    let nearest = match operation {
        Operation::Add => a + b,
        Operation::Subtract => a - b,
        Operation::Multiply => a * b,
        Operation::Divide => a / b,
        Operation::Root => a.sqrt(),
        Operation::Fuse => a.mul_add(b, c),
    };
    if nearest.is_nan() {
        return nearest;
    }
    let [x, y, z] = [a, b, c].map(|value| Double::from_bits(value.to_bits().into()));
    let result = match operation {
        Operation::Add => x.add_r(y, mode(rounding)),
        Operation::Subtract => x.sub_r(y, mode(rounding)),
        Operation::Multiply => x.mul_r(y, mode(rounding)),
        Operation::Divide => x.div_r(y, mode(rounding)),
        Operation::Root => return root(a, nearest, rounding),
        Operation::Fuse => x.mul_add_r(y, z, mode(rounding)),
    };
    f64::from_bits(result.value.to_bits() as u64)
}

fn root(square: f64, nearest: f64, rounding: Rounding) -> f64 {
    // Scaled so that the remainder cannot underflow.
    let scale = if square < 1.0 { 2f64.powi(256) } else { 1.0 };
    let excess = (nearest * scale).mul_add(nearest * scale, -square * scale * scale);
    match rounding {
        Rounding::Up if excess < 0.0 => nearest.next_up(),
        Rounding::Down | Rounding::TowardZero if excess > 0.0 => nearest.next_down(),
        _ => nearest,
    }
}

pub(super) extern "C" fn from_integer(rounding: Rounding, bits: u64, signed: bool) -> f64 {
    let value = if signed {
        i128::from(bits as i64)
    } else {
        bits.into()
    };
    f64::from_bits(Double::from_i128_r(value, mode(rounding)).value.to_bits() as u64)
}
