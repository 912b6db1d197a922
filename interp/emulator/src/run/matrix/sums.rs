//! The product of whole matrices, each stored row by row as the bits of its elements.

use super::floats;
use super::layout::{Element, Product, Shape, Variant};
use crate::run::directed::{self, Operation};

/// How many columns are summed at once. Every shape has a multiple of it.
pub(super) const WIDTH: usize = 8;
/// The most elements that a factor has.
const LARGEST: usize = 16 * 256;

#[inline(always)]
pub(super) fn multiply(product: Product, operands: [&[u64]; 3], d: &mut [u64]) {
    match (product.elements[3], product.variant) {
        (Element::S32, _) => integers(product, operands, d),
        (Element::F64, _) => doubles(product, operands, d),
        (_, Variant::Quarters { .. }) => floats::quarters(product, operands, d),
        _ => floats::multiply(product, operands, d),
    }
}

/// The row and the first column of each part of D that is summed at once.
#[inline(always)]
pub(super) fn strips(Shape(m, n, _): Shape) -> impl Iterator<Item = (usize, usize)> {
    (0..(m * n) as usize)
        .step_by(WIDTH)
        .map(move |at| (at >> n.ilog2(), at & (n as usize - 1)))
}

#[inline(always)]
pub(super) fn strip<T: Copy>(matrix: &[T], start: usize) -> [T; WIDTH] {
    *matrix[start..]
        .first_chunk()
        .expect("the shape has whole strips")
}

#[inline(always)]
fn integers(product: Product, [a, b, c]: [&[u64]; 3], d: &mut [u64]) {
    let (n, k) = (product.shape.1 as usize, product.shape.2 as usize);
    let sign = |which: usize| match product.elements[which] {
        element @ (Element::S8 | Element::S4) => 1 << (element.bits() - 1),
        _ => 0,
    };
    let (a_sign, b_sign) = (sign(0), sign(1));
    let mut right = [0; LARGEST / 2];
    for (value, &bits) in right.iter_mut().zip(b) {
        *value = ((bits as i32 ^ b_sign) - b_sign) as i16;
    }
    for (row, column) in strips(product.shape) {
        let mut sums = [0i32; WIDTH];
        for (step, &bits) in a[row * k..][..k].iter().enumerate() {
            let left = (bits as i32 ^ a_sign) - a_sign;
            for (sum, right) in sums.iter_mut().zip(strip(&right, step * n + column)) {
                *sum += match product.variant {
                    Variant::Xor => left ^ i32::from(right),
                    _ => left * i32::from(right),
                };
            }
        }
        let at = row * n + column;
        for ((result, start), sum) in d[at..].iter_mut().zip(strip(c, at)).zip(sums) {
            *result = match product.variant {
                Variant::Saturating => sum.saturating_add(start as i32),
                _ => sum.wrapping_add(start as i32),
            } as u64;
        }
    }
}

/// A chain of fused operations, which starts from C.
#[inline(always)]
fn doubles(product: Product, [a, b, c]: [&[u64]; 3], d: &mut [u64]) {
    let (n, k) = (product.shape.1 as usize, product.shape.2 as usize);
    for (row, column) in strips(product.shape) {
        let at = row * n + column;
        let mut sums = strip(c, at);
        for (step, &left) in a[row * k..][..k].iter().enumerate() {
            let (left, rights) = (f64::from_bits(left), strip(b, step * n + column));
            for (sum, right) in sums.iter_mut().zip(rights) {
                let (right, old) = (f64::from_bits(right), f64::from_bits(*sum));
                *sum = match product.variant {
                    Variant::Rounded(mode) => {
                        directed::compute(Operation::Fuse, mode, left, right, old)
                    }
                    _ => left.mul_add(right, old),
                }
                .to_bits();
            }
        }
        d[at..][..WIDTH].copy_from_slice(&sums);
    }
}
