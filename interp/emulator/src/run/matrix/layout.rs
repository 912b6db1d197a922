//! The products that tensor cores make, and which elements of each matrix a lane holds.

use crate::run::small::Rounding;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Element {
    F16,
    Bf16,
    Tf32,
    F32,
    F64,
    E4m3,
    E5m2,
    S32,
    S8,
    U8,
    S4,
    U4,
    B1,
}

/// With its name in PTX and its bits, in the order of the enum.
const ELEMENTS: [(Element, &str, u32); 13] = [
    (Element::F16, "f16", 16),
    (Element::Bf16, "bf16", 16),
    (Element::Tf32, "tf32", 32),
    (Element::F32, "f32", 32),
    (Element::F64, "f64", 64),
    (Element::E4m3, "e4m3", 8),
    (Element::E5m2, "e5m2", 8),
    (Element::S32, "s32", 32),
    (Element::S8, "s8", 8),
    (Element::U8, "u8", 8),
    (Element::S4, "s4", 4),
    (Element::U4, "u4", 4),
    (Element::B1, "b1", 1),
];

impl Element {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(ELEMENTS.iter().find(|(_, own, _)| *own == name)?.0)
    }

    pub(crate) fn bits(self) -> u32 {
        ELEMENTS[self as usize].2
    }

    /// The types in which its products may be summed. The first is the usual one.
    pub(crate) fn sums(self) -> &'static [Self] {
        use Element::*;
        match self {
            F16 | E4m3 | E5m2 => &[F32, F16],
            Bf16 | Tf32 => &[F32],
            F64 => &[F64],
            S8 | U8 | S4 | U4 | B1 => &[S32],
            F32 | S32 => &[],
        }
    }
}

/// The sizes M, N and K: a matrix of M by K times one of K by N.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shape(pub(crate) u32, pub(crate) u32, pub(crate) u32);

impl Shape {
    /// Such as `m16n8k8`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let (m, rest) = name.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k')?;
        let [m, n, k] = [m, n, k].map(|size| {
            size.parse::<u32>()
                .ok()
                .filter(|size| size.is_power_of_two())
        });
        let (m, n, k) = (m?, n?, k?);
        (m.min(n) >= 8 && m.max(n) <= 32 && m * n <= 256 && (4..=256).contains(&k))
            .then_some(Self(m, n, k))
    }

    /// The hardware makes a wide product as the transpose of a tall one.
    pub(super) fn is_wide(self) -> bool {
        self.1 > self.0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    A,
    B,
    Sum,
}

/// A lane's part of a matrix: some runs of adjacent elements, which it keeps one after another.
///
/// The lanes are eight groups of four. A group has every eighth line, and its lanes share out that
/// line's runs. A line is a row or a column.
pub(crate) struct Fragment {
    pub(crate) lines_are_rows: bool,
    pub(crate) line_length: u32,
    pub(crate) run_length: u32,
    /// The line of each of the first lane's runs, and its start within that line.
    pub(crate) runs: Vec<(u32, u32)>,
}

impl Fragment {
    pub(crate) fn of(shape: Shape, role: Role, element: Element) -> Option<Self> {
        let Shape(m, n, k) = shape;
        let (lines, line_length, lines_are_rows) = match role {
            Role::A => (m, k, true),
            Role::B => (n, k, false),
            Role::Sum => (m.max(n), m.min(n), !shape.is_wide()),
        };
        let run_length = if role == Role::Sum {
            2
        } else {
            (32 / element.bits()).max(1)
        };
        // The right-hand factor comes eight lines at a time, and the others sixteen.
        let is_right = role == if shape.is_wide() { Role::A } else { Role::B };
        let tile = if is_right { 8 } else { lines.min(16) };
        let mut runs = Vec::new();
        for first in (0..lines).step_by(tile as usize) {
            for start in (0..line_length).step_by(4 * run_length as usize) {
                runs.extend((first..first + tile).step_by(8).map(|line| (line, start)));
            }
        }
        let fragment = Self {
            lines_are_rows,
            line_length,
            run_length,
            runs,
        };
        (line_length >= 4 * run_length).then_some(fragment)
    }

    /// How many elements a lane holds.
    pub(crate) fn size(&self) -> u32 {
        self.runs.len() as u32 * self.run_length
    }

    /// The row and the column of a lane's `index`th element.
    pub(super) fn place(&self, lane: u32, index: u32) -> (u32, u32) {
        let (line, start) = self.runs[(index / self.run_length) as usize];
        let (line, along) = (
            line + lane / 4,
            start + lane % 4 * self.run_length + index % self.run_length,
        );
        if self.lines_are_rows {
            (line, along)
        } else {
            (along, line)
        }
    }
}

/// What an instruction has besides its shape and types.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Variant {
    Plain,
    /// Of `wmma`, which for some types is several shorter products.
    Warpwide,
    Saturating,
    /// For single bits, in place of a product.
    Xor,
    Rounded(Rounding),
    /// Four products at once, each by eight lanes. A factor may be in its less usual layout.
    Quarters {
        a_by_columns: bool,
        b_by_rows: bool,
    },
}

const VARIANTS: [Variant; 11] = [
    Variant::Plain,
    Variant::Warpwide,
    Variant::Saturating,
    Variant::Xor,
    Variant::Rounded(Rounding::TowardZero),
    Variant::Rounded(Rounding::Up),
    Variant::Rounded(Rounding::Down),
    Variant::Quarters {
        a_by_columns: false,
        b_by_rows: false,
    },
    Variant::Quarters {
        a_by_columns: false,
        b_by_rows: true,
    },
    Variant::Quarters {
        a_by_columns: true,
        b_by_rows: false,
    },
    Variant::Quarters {
        a_by_columns: true,
        b_by_rows: true,
    },
];

/// D = A B + C.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Product {
    pub(crate) shape: Shape,
    /// Of A, B, C and D.
    pub(crate) elements: [Element; 4],
    pub(crate) variant: Variant,
}

pub(super) const ROLES: [Role; 4] = [Role::A, Role::B, Role::Sum, Role::Sum];

impl Product {
    /// As one word, for a kernel to pass.
    pub(crate) fn encode(self) -> Option<u64> {
        let Shape(m, n, k) = self.shape;
        let [m, n, k] = [m, n, k].map(|size| size.ilog2() as u8);
        let [a, b, c, d] = self.elements.map(|element| element as u8);
        let variant = VARIANTS.iter().position(|&own| own == self.variant)?;
        Some(u64::from_le_bytes([m, n, k, a, b, c, d, variant as u8]))
    }

    pub(super) fn decode(word: u64) -> Self {
        let [m, n, k, a, b, c, d, variant] = word.to_le_bytes();
        Self {
            shape: Shape(1 << m, 1 << n, 1 << k),
            elements: [a, b, c, d].map(|number| ELEMENTS[usize::from(number)].0),
            variant: VARIANTS[usize::from(variant)],
        }
    }

    /// How many elements a lane holds of the matrix `which`, counting from A.
    pub(crate) fn held(self, which: usize) -> Option<u32> {
        Some(match (self.variant, ROLES[which]) {
            (Variant::Quarters { .. }, Role::Sum) => 8,
            (Variant::Quarters { .. }, _) => 4,
            (_, role) => Fragment::of(self.shape, role, self.elements[which])?.size(),
        })
    }

    /// Where each element of each lane is in the matrix `which`, as that is stored row by row.
    /// Of four products, the matrices follow one another.
    pub(super) fn places(self, which: usize) -> Vec<u16> {
        let (Shape(m, n, k), role) = (self.shape, ROLES[which]);
        let (rows, columns) = [(m, k), (k, n), (m, n)][role as usize];
        let fragment = Fragment::of(self.shape, role, self.elements[which]);
        let place = |lane: u32, index: u32| {
            let Variant::Quarters {
                a_by_columns,
                b_by_rows,
            } = self.variant
            else {
                return fragment
                    .as_ref()
                    .map_or((0, 0), |own| own.place(lane, index));
            };
            let (own, upper) = (lane % 4, lane / 16 * 4);
            let (row, column) = match role {
                Role::A if a_by_columns => (upper + index, own),
                Role::A => (upper + own, index),
                Role::B if b_by_rows => (own, upper + index),
                Role::B => (index, upper + own),
                Role::Sum if self.elements[which] == Element::F16 => (upper + own, index),
                Role::Sum => (upper + (lane & 1) + (index & 2), (index & 5) + (lane & 2)),
            };
            (lane / 4 % 4 * rows + row, column)
        };
        let held = self.held(which).unwrap_or(0);
        let all = (0..32).flat_map(|lane| (0..held).map(move |index| (lane, index)));
        all.map(|(lane, index)| place(lane, index))
            .map(|(row, column)| (row * columns + column) as u16)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Element::*;

    #[test]
    fn the_lanes_hold_each_element_once() {
        let quarters = VARIANTS[7..]
            .iter()
            .map(|&variant| ("m8n8k4", F16, variant));
        let plain = [
            ("m16n8k16", F16),
            ("m8n32k16", S8),
            ("m16n8k256", B1),
            ("m16n8k8", F64),
        ];
        let plain = plain.map(|(shape, factor)| (shape, factor, Variant::Plain));
        for (shape, factor, variant) in quarters.chain(plain) {
            let (shape, sums) = (Shape::named(shape).unwrap(), factor.sums());
            let elements = [factor, factor, sums[0], sums[sums.len() - 1]];
            let product = Product {
                shape,
                elements,
                variant,
            };
            assert_eq!(Product::decode(product.encode().unwrap()), product);
            for which in 0..4 {
                let mut places = product.places(which);
                places.sort_unstable();
                let count = 32 * product.held(which).unwrap() as u16;
                assert!(places.into_iter().eq(0..count), "{product:?}");
            }
        }
    }
}
