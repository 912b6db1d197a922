//! How Hopper's tensor cores sum products of floats.
//!
//! The products of a step, and the sum so far, are exact. They are aligned to the largest exponent
//! among them, each is cut to 25 bits below that, and they are added as integers. The total is cut
//! to a `float`, or rounded to the nearest `half`.

use super::layout::{Element, Product};
use super::sums::{WIDTH, strip, strips};

/// How many bits of a term are kept below the largest exponent.
const KEPT: i32 = 25;
/// The fraction of every factor is widened to this many bits, and that of a sum to `KEPT`.
const FACTOR_FRACTION: i32 = 10;
/// So low that a zero never has the largest exponent.
const OF_ZERO: i32 = -1 << 20;
/// So high that an infinity or a NaN always has.
const OF_SPECIAL: i32 = 1 << 24;
/// The most elements that a factor has.
const LARGEST: usize = 512;

#[derive(Clone, Copy)]
struct Format {
    exponent: u32,
    fraction: u32,
    /// The low bits that a tf32 ignores.
    unused: u32,
    /// Else only the one NaN has no value.
    has_infinity: bool,
}

/// A number is `significand` times two to the power of `exponent` less its fraction's bits.
#[derive(Clone, Copy)]
struct Number {
    significand: i32,
    exponent: i32,
}

impl Format {
    #[inline(always)]
    fn of(element: Element) -> Self {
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
    fn sign(self) -> u32 {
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
    fn unpack(self, bits: u64, fraction: i32) -> Number {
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

    fn value(self, bits: u64) -> f64 {
        let (number, bits) = (self.unpack(bits, KEPT), bits as u32 >> self.unused);
        let size = match number.exponent {
            OF_ZERO => 0.0,
            OF_SPECIAL if self.has_infinity && bits & (self.sign() - 1) == self.limit() => {
                f64::INFINITY
            }
            OF_SPECIAL => f64::NAN,
            exponent => f64::from(number.significand.abs()) * power(exponent - KEPT),
        };
        if bits & self.sign() == 0 { size } else { -size }
    }

    /// The bits of `value`, which is cut or rounded to nearest. Either way it may overflow.
    #[inline(always)]
    fn pack(self, value: f64, rounds: bool) -> u64 {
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
fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A term as a whole number of the least bits that are kept, cut toward zero.
#[inline(always)]
fn aligned(term: Number, top: i32) -> i32 {
    let size = (term.significand.unsigned_abs() >> (top - term.exponent).min(31)) as i32;
    if term.significand < 0 { -size } else { size }
}

struct Factor {
    significands: [i32; LARGEST],
    exponents: [i32; LARGEST],
}

impl Factor {
    #[inline(always)]
    fn new(matrix: &[u64], format: Format) -> Self {
        let mut all = Self {
            significands: [0; LARGEST],
            exponents: [0; LARGEST],
        };
        for ((significand, exponent), &bits) in all
            .significands
            .iter_mut()
            .zip(&mut all.exponents)
            .zip(matrix)
        {
            let number = format.unpack(bits, FACTOR_FRACTION);
            (*significand, *exponent) = (number.significand, number.exponent);
        }
        all
    }
}

#[inline(always)]
pub(super) fn multiply(product: Product, [a, b, c]: [&[u64]; 3], d: &mut [u64]) {
    let (n, k) = (product.shape.1 as usize, product.shape.2 as usize);
    let [of_a, of_b, of_c, of_d] = product.elements.map(Format::of);
    let (left, right) = (Factor::new(a, of_a), Factor::new(b, of_b));
    let (length, rounds) = (k.min(16), product.elements[3] == Element::F16);
    for (row, column) in strips(product.shape) {
        let (mut sums, mut format) = (strip(c, row * n + column), of_c);
        for first in (0..k).step_by(length) {
            let steps = (first..first + length).map(|step| (row * k + step, step * n + column));
            let start = sums.map(|bits| format.unpack(bits, KEPT));
            let mut tops = start.map(|number| number.exponent);
            for (at, from) in steps.clone() {
                for (top, exponent) in tops.iter_mut().zip(strip(&right.exponents, from)) {
                    *top = (left.exponents[at] + exponent).max(*top);
                }
            }
            // Sixteen products fit a word, but not together with the sum so far.
            let mut totals = [0i32; WIDTH];
            for (at, from) in steps.clone() {
                let (significands, exponents) = (
                    strip(&right.significands, from),
                    strip(&right.exponents, from),
                );
                let scaled = left.significands[at] << (KEPT - 2 * FACTOR_FRACTION);
                for lane in 0..WIDTH {
                    let term = Number {
                        significand: scaled * significands[lane],
                        exponent: left.exponents[at] + exponents[lane],
                    };
                    totals[lane] += aligned(term, tops[lane]);
                }
            }
            for lane in 0..WIDTH {
                let total = f64::from(totals[lane]) + f64::from(aligned(start[lane], tops[lane]));
                let value = match tops[lane] > OF_SPECIAL / 2 {
                    false => total * power(tops[lane].max(-900) - KEPT),
                    true => steps
                        .clone()
                        .fold(format.value(sums[lane]), |sum, (at, from)| {
                            sum + of_a.value(a[at]) * of_b.value(b[from + lane])
                        }),
                };
                sums[lane] = of_d.pack(value, rounds);
            }
            format = of_d;
        }
        d[row * n + column..][..WIDTH].copy_from_slice(&sums);
    }
}

/// The shape of the first tensor cores, which Hopper computes with its ordinary arithmetic.
pub(super) fn quarters(product: Product, [a, b, c]: [&[u64]; 3], d: &mut [u64]) {
    let [of_a, of_b, of_c, of_d] = product.elements.map(Format::of);
    for (at, result) in d.iter_mut().enumerate() {
        let (row, column) = (at / 8, at / 64 * 32 + at % 8);
        let terms = (0..4)
            .map(|step| (of_a.value(a[row * 4 + step]) * of_b.value(b[column + step * 8])) as f32);
        let sum = terms.fold(0.0, |sum, term| sum + term) + of_c.value(c[at]) as f32;
        *result = of_d.pack(sum.into(), true);
    }
}
