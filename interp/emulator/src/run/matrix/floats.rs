//! How Hopper's tensor cores sum products of floats.
//!
//! The products of a step, and the sum so far, are exact. They are aligned to the largest exponent
//! among them, each is cut to 25 bits below that, and they are added as integers. The total is cut
//! to a `float`, or rounded to the nearest `half`.

use super::format::{Format, OF_SPECIAL, power};
use super::layout::{Element, Product, Shape, Variant};
use super::sums::{WIDTH, strip, strips};

/// How many bits of a term are kept below the largest exponent.
const KEPT: i32 = 25;
/// The fraction of every factor is widened to this many bits, and that of a sum to `KEPT`.
const FACTOR_FRACTION: i32 = 10;
/// The most elements that a factor has.
const LARGEST: usize = 512;

/// A term that is `gap` exponents below the largest, cut toward zero.
#[inline(always)]
fn aligned(significand: i32, gap: i32) -> i32 {
    let size = significand.unsigned_abs().unbounded_shr(gap as u32) as i32;
    if significand < 0 { -size } else { size }
}

/// A matrix, taken apart so that a strip of it is two vectors.
struct Numbers {
    significands: [i32; LARGEST],
    exponents: [i32; LARGEST],
}

impl Numbers {
    const ZEROS: Self = Self {
        significands: [0; LARGEST],
        exponents: [0; LARGEST],
    };

    #[inline(always)]
    fn fill(&mut self, matrix: &[u64], format: Format, fraction: i32) {
        let places = self.significands.iter_mut().zip(&mut self.exponents);
        for ((significand, exponent), &bits) in places.zip(matrix) {
            let number = format.unpack(bits, fraction);
            (*significand, *exponent) = (number.significand, number.exponent);
        }
    }
}

#[inline(always)]
pub(super) fn multiply(product: Product, [a, b, c]: [&[u64]; 3], d: &mut [u64]) {
    let ([factor, _, start, result], Shape(_, _, k)) = (product.elements, product.shape);
    if factor.bits() == 8 {
        return eight_bits(product, [a, b, c], d);
    }
    let length = if (factor, product.variant) == (Element::Tf32, Variant::Warpwide) {
        4
    } else {
        k
    };
    // With two types of sum, it is made in `float` between conversions.
    let sum = if start == result { start } else { Element::F32 };
    convert(c, start, d, sum);
    accumulate(product.shape, length as usize, [factor, sum], [a, b], d);
    if sum != result {
        d.iter_mut()
            .for_each(|bits| *bits = Format::of(result).pack(Format::of(sum).value(*bits), true));
    }
}

#[inline(always)]
fn convert(source: &[u64], from: Element, target: &mut [u64], to: Element) {
    if from == to {
        return target.copy_from_slice(source);
    }
    for (new, &old) in target.iter_mut().zip(source) {
        *new = Format::of(to).pack(Format::of(from).value(old), true);
    }
}

/// Hopper makes halves of them. It sums the first two products of each four, then the others, and
/// adds C at the end with its ordinary arithmetic.
#[inline(always)]
fn eight_bits(product: Product, [a, b, c]: [&[u64]; 3], d: &mut [u64]) {
    let ([of_a, of_b, _, sum], shape) = (product.elements, product.shape);
    let (n, k) = (shape.1 as usize, shape.2 as usize);
    let source = |step: usize| step % (k / 2) / 2 * 4 + step / (k / 2) * 2 + step % 2;
    let half = |bits, from| Format::of(Element::F16).pack(Format::of(from).value(bits), true);
    let left: Vec<_> = (0..a.len())
        .map(|at| half(a[at / k * k + source(at % k)], of_a))
        .collect();
    let right: Vec<_> = (0..b.len())
        .map(|at| half(b[source(at / n) * n + at % n], of_b))
        .collect();
    d.fill(0);
    accumulate(shape, k / 2, [Element::F16, sum], [&left, &right], d);
    let format = Format::of(sum);
    for (bits, &start) in d.iter_mut().zip(c) {
        *bits = format.pack(format.value(*bits) + format.value(start), true);
    }
}

/// Adds the product to `d`, in steps of `length` terms.
#[inline(always)]
fn accumulate(
    shape: Shape,
    length: usize,
    [factor, sum]: [Element; 2],
    [a, b]: [&[u64]; 2],
    d: &mut [u64],
) {
    let (n, k) = (shape.1 as usize, shape.2 as usize);
    let (of_factors, format) = (Format::of(factor), Format::of(sum));
    let (mut left, mut right, mut start) = (Numbers::ZEROS, Numbers::ZEROS, Numbers::ZEROS);
    left.fill(a, of_factors, FACTOR_FRACTION);
    right.fill(b, of_factors, FACTOR_FRACTION);
    for first in (0..k).step_by(length) {
        start.fill(d, format, KEPT);
        for (row, column) in strips(shape) {
            let at = row * n + column;
            let steps = (first..first + length).map(|step| (row * k + step, step * n + column));
            let (tops, values) = sum_strip([&left, &right, &start], at, steps.clone());
            let results = &mut d[at..][..WIDTH];
            if sum == Element::F32 && cut_to_floats(&tops, &values, results) {
                continue;
            }
            for (lane, bits) in results.iter_mut().enumerate() {
                let add = |sum, (at, from): (usize, usize)| {
                    sum + of_factors.value(a[at]) * of_factors.value(b[from + lane])
                };
                let value = match tops[lane] > OF_SPECIAL / 2 {
                    true => steps.clone().fold(format.value(*bits), add),
                    false => values[lane],
                };
                // A zero is never negative.
                let packed = format.pack(value, sum == Element::F16);
                *bits = if packed == u64::from(format.sign()) {
                    0
                } else {
                    packed
                };
            }
        }
    }
}

/// The largest exponent of each sum, and its value unless that exponent is a special one's.
/// Each step is a position in the left factor, and the start of a strip in the right.
#[inline(always)]
fn sum_strip(
    [left, right, start]: [&Numbers; 3],
    at: usize,
    steps: impl Iterator<Item = (usize, usize)> + Clone,
) -> ([i32; WIDTH], [f64; WIDTH]) {
    let (significands, exponents) = (strip(&start.significands, at), strip(&start.exponents, at));
    let mut tops = exponents;
    for (at, from) in steps.clone() {
        let (own, others) = (left.exponents[at], strip(&right.exponents, from));
        for lane in 0..WIDTH {
            tops[lane] = tops[lane].max(own + others[lane]);
        }
    }
    // Sixteen products fit a word, but not together with the sum so far.
    let mut totals = [0i32; WIDTH];
    for (at, from) in steps {
        let (significands, exponents) = (
            strip(&right.significands, from),
            strip(&right.exponents, from),
        );
        let (scaled, exponent) = (
            left.significands[at] << (KEPT - 2 * FACTOR_FRACTION),
            left.exponents[at],
        );
        for lane in 0..WIDTH {
            totals[lane] += aligned(
                scaled * significands[lane],
                tops[lane] - exponent - exponents[lane],
            );
        }
    }
    // Else the vectoriser fits the loop above to the doubles below, at half the width.
    let totals = std::hint::black_box(totals);
    let mut values = [0.0; WIDTH];
    for lane in 0..WIDTH {
        let own = aligned(significands[lane], tops[lane] - exponents[lane]);
        values[lane] =
            (f64::from(totals[lane]) + f64::from(own)) * power(tops[lane].clamp(-900, 900) - KEPT);
    }
    (tops, values)
}

/// A shortcut for sums that are all normal or zero. Returns whether they were.
#[inline(always)]
fn cut_to_floats(tops: &[i32; WIDTH], values: &[f64; WIDTH], results: &mut [u64]) -> bool {
    const DROPPED: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let mut are_ordinary = true;
    for (&top, &value) in tops.iter().zip(values) {
        are_ordinary &=
            (top < OF_SPECIAL / 2) & ((value == 0.0) | (value.abs() >= f32::MIN_POSITIVE.into()));
    }
    if are_ordinary {
        for (bits, value) in results.iter_mut().zip(values) {
            *bits = (f64::from_bits(value.to_bits() >> DROPPED << DROPPED) as f32)
                .to_bits()
                .into();
        }
    }
    are_ordinary
}

/// The shape of the first tensor cores, which Hopper computes with its ordinary arithmetic.
pub(super) fn quarters(product: Product, [a, b, c]: [&[u64]; 3], d: &mut [u64]) {
    let [of_a, of_b, of_c, of_d] = product.elements.map(Format::of);
    for (at, result) in d.iter_mut().enumerate() {
        let (row, column) = (at / 8, at / 64 * 32 + at % 8);
        let term =
            |step: usize| (of_a.value(a[row * 4 + step]) * of_b.value(b[column + step * 8])) as f32;
        let start = of_c.value(c[at]) as f32;
        let sum = match product.elements[3] {
            Element::F16 => term(0) + term(1) + start + (term(2) + term(3)),
            _ => (0..4).map(term).fold(0.0, |sum, term| sum + term) + start,
        };
        *result = of_d.pack(sum.into(), true);
    }
}
