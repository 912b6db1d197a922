//! The floating-point formats that this processor lacks, and exact rounding to them.

/// A format's fields. Its number is its position in [`FORMATS`].
#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    exponent_bits: u32,
    fraction_bits: u32,
    /// The bits of the largest finite number.
    largest: u32,
    has_infinity: bool,
}

const fn format(name: &'static str, exponent_bits: u32, fraction_bits: u32) -> Format {
    Format {
        name,
        exponent_bits,
        fraction_bits,
        largest: (((1 << exponent_bits) - 1) << fraction_bits) - 1,
        has_infinity: true,
    }
}

/// With no infinity and no NaN.
const fn finite(name: &'static str, exponent_bits: u32, fraction_bits: u32) -> Format {
    Format {
        largest: (1 << (exponent_bits + fraction_bits)) - 1,
        has_infinity: false,
        ..format(name, exponent_bits, fraction_bits)
    }
}

const BRAIN_FLOAT: Format = format("bf16", 8, 7);
const FORMATS: [Format; 6] = [
    BRAIN_FLOAT,
    format("e5m2", 5, 2),
    Format {
        largest: 0x7e,
        has_infinity: false,
        ..format("e4m3", 4, 3)
    },
    finite("e3m2", 3, 2),
    finite("e2m3", 2, 3),
    finite("e2m1", 2, 1),
];

/// The number of the format of 8 bits or fewer that PTX calls `name`.
pub(crate) fn number_of(name: &str) -> Option<usize> {
    let is_it = |format: &Format| format.name == name && format.sign() <= 0x80;
    FORMATS.iter().position(is_it)
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub(crate) enum Rounding {
    TowardZero = 0,
    Nearest = 1,
    Up = 2,
    Down = 3,
}

impl Format {
    fn sign(self) -> u32 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// Of the normal numbers.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1))
    }

    fn encode(self, value: f64, rounding: Rounding, saturates: bool) -> u32 {
        if value.is_nan() {
            return self.sign() - 1;
        }
        let negative = value.is_sign_negative();
        let exponent =
            ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(self.least_exponent(), 200);
        let steps = value.abs() * 2f64.powi(self.fraction_bits as i32 - exponent);
        let (steps, may_overflow) = match (rounding, negative) {
            (Rounding::Nearest, _) => (steps.round_ties_even(), true),
            (Rounding::Up, false) | (Rounding::Down, true) => (steps.ceil(), true),
            _ => (steps.trunc(), value.is_infinite()),
        };
        // The leading bit of the fraction carries into the exponent.
        let field = ((exponent - self.least_exponent()) as u32) << self.fraction_bits;
        let most = self.largest + u32::from(may_overflow && !saturates);
        field.saturating_add(steps as u32).min(most) | if negative { self.sign() } else { 0 }
    }

    fn decode(self, bits: u32) -> f32 {
        let size = bits & (self.sign() - 1);
        let value = if size == self.largest + 1 && self.has_infinity {
            f64::INFINITY
        } else if size > self.largest {
            f64::NAN
        } else {
            let above_least = (size >> self.fraction_bits).saturating_sub(1);
            let steps = size - (above_least << self.fraction_bits);
            let exponent = self.least_exponent() + above_least as i32 - self.fraction_bits as i32;
            f64::from(steps) * 2f64.powi(exponent)
        };
        (if bits & self.sign() == 0 {
            value
        } else {
            -value
        }) as f32
    }
}

/// To the nearest that is finite.
pub(super) extern "C" fn narrow(value: f32, format: u32) -> u32 {
    FORMATS[format as usize].encode(value.into(), Rounding::Nearest, true)
}

pub(super) extern "C" fn widen(bits: u32, format: u32) -> f32 {
    FORMATS[format as usize].decode(bits)
}

/// LLVM calls it for arithmetic on `bfloat`, whose bits come back in a floating-point register.
pub(super) extern "C" fn float_to_brain_float(value: f32) -> f32 {
    f32::from_bits(match value.to_bits() {
        // A NaN must come back the same, or the loop of an atomic sum would never end.
        bits if bits.trailing_zeros() >= 16 => bits >> 16,
        _ => BRAIN_FLOAT.encode(value.into(), Rounding::Nearest, false),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_comes_back_and_ties_go_to_even() {
        for format in FORMATS {
            for bits in 0..format.largest {
                let [low, high] = [bits, bits + 1].map(|bits| f64::from(format.decode(bits)));
                let encode = |value, rounding| format.encode(value, rounding, false);
                let middle = (low + high) / 2.0;
                assert_eq!(encode(low, Rounding::Up), bits);
                assert_eq!(encode(middle, Rounding::Nearest), bits.next_multiple_of(2));
                assert_eq!(encode(-middle, Rounding::Down), (bits + 1) | format.sign());
            }
        }
    }

    #[test]
    fn the_largest_numbers_are_those_of_the_manual() {
        let largest =
            FORMATS.map(|format| format.decode(format.encode(1e300, Rounding::Nearest, true)));
        assert_eq!(
            largest,
            [f32::from_bits(0x7f7f_0000), 57344.0, 448.0, 28.0, 7.5, 6.0]
        );
    }
}
