//! The floats of tensor cores, taken apart and put together.

use super::layout::Element;

/// The bits of the longest fraction.
const WIDEST: i32 = 23;
/// So low that a zero never has the largest exponent.
pub(super) const OF_ZERO: i32 = -1 << 20;
/// So high that an infinity or a NaN always has.
pub(super) const OF_SPECIAL: i32 = 1 << 24;

#[derive(Clone, Copy)]
pub(super) struct Format {
    exponent: u32,
    fraction: u32,
    /// The low bits that a tf32 ignores.
    unused: u32,
    /// Else only the one NaN has no value.
    has_infinity: bool,
}

/// A number is `significand` times two to the power of `exponent` less its fraction's bits.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub(super) significand: i32,
    pub(super) exponent: i32,
}

impl Format {
    #[inline(always)]
    pub(super) fn of(element: Element) -> Self {
        let (exponent, fraction, unused) = match element {
            Element::F16 => (5, 10, 0),
            Element::Bf16 => (8, 7, 0),
            Element::Tf32 => (8, 10, 13),
            Element::E4m3 => (4, 3, 0),
            Element::E5m2 => (5, 2, 0),
            _ => (8, 23, 0),
        };
        Self {
            exponent,
            fraction,
            unused,
            has_infinity: element != Element::E4m3,
        }
    }

    #[inline(always)]
    fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    #[inline(always)]
    pub(super) fn sign(self) -> u32 {
        1 << (self.exponent + self.fraction)
    }

    /// The least bits, with no sign, that are not of a finite number.
    #[inline(always)]
    fn limit(self) -> u32 {
        self.sign()
            - if self.has_infinity {
                1 << self.fraction
            } else {
                1
            }
    }

    /// With a fraction of `fraction` bits.
    #[inline(always)]
    pub(super) fn unpack(self, bits: u64, fraction: i32) -> Number {
        let bits = bits as u32 >> self.unused;
        let size = bits & (self.sign() - 1);
        let field = (size >> self.fraction).max(1);
        let significand =
            ((size - ((field - 1) << self.fraction)) << (fraction as u32 - self.fraction)) as i32;
        let exponent = match size {
            0 => OF_ZERO,
            _ if size >= self.limit() => OF_SPECIAL,
            _ => field as i32 - self.bias(),
        };
        Number {
            significand: if bits & self.sign() == 0 {
                significand
            } else {
                -significand
            },
            exponent,
        }
    }

    pub(super) fn value(self, bits: u64) -> f64 {
        let (number, bits) = (self.unpack(bits, WIDEST), bits as u32 >> self.unused);
        let size = match number.exponent {
            OF_ZERO => 0.0,
            OF_SPECIAL if self.has_infinity && bits & (self.sign() - 1) == self.limit() => {
                f64::INFINITY
            }
            OF_SPECIAL => f64::NAN,
            exponent => f64::from(number.significand.abs()) * power(exponent - WIDEST),
        };
        if bits & self.sign() == 0 { size } else { -size }
    }

    /// The bits of `value`, which is cut or rounded to nearest. Either way it may overflow.
    #[inline(always)]
    pub(super) fn pack(self, value: f64, rounds: bool) -> u64 {
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(1 - self.bias(), 200);
        let steps = value.abs() * power(self.fraction as i32 - exponent);
        let steps = if rounds {
            steps.round_ties_even()
        } else {
            steps
        };
        // The leading bit of the fraction carries into the exponent.
        let size =
            (((exponent + self.bias() - 1) as u64) << self.fraction).saturating_add(steps as u64);
        let sign = if value.is_sign_negative() {
            self.sign()
        } else {
            0
        };
        match value.is_nan() {
            true => u64::from(self.sign() - 1),
            false => size.min(self.limit().into()) | u64::from(sign),
        }
    }
}

/// Of two.
#[inline(always)]
pub(super) fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
