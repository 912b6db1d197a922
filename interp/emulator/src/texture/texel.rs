//! What a texture unit makes of a channel of one texel, and of a weighted sum of several.
//!
//! The rounding of each step is that which a Hopper GPU was measured to have.

use std::sync::LazyLock;

use super::{Format, Number, Sampling};

/// Weights add up to this.
pub(super) const WHOLE: u32 = 256;

/// How a channel's bits become a result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Absent,
    /// With its bits.
    Unsigned(u32),
    Signed(u32),
    UnsignedFraction(u32),
    SignedFraction(u32),
    Srgb,
    Half,
    Float,
}

/// The linear value of each sRGB code, with eight significant bits.
static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    /// Where the hardware's table does not have the nearest, in 4096ths.
    #[rustfmt::skip]
    const OTHERS: [(usize, f32); 14] = [
        (32, 59.0), (33, 62.5), (65, 216.0), (66, 224.0), (68, 236.0), (70, 250.0), (97, 488.0),
        (184, 1968.0), (186, 2016.0), (249, 3872.0), (250, 3904.0), (251, 3936.0), (252, 4000.0),
        (253, 4032.0),
    ];
    let mut table = std::array::from_fn(|code| {
        let linear = match code as f64 / 255.0 {
            dark @ ..=0.04045 => dark / 12.92,
            light => ((light + 0.055) / 1.055).powf(2.4),
        };
        let step = power_of_two((exponent_of(linear) - 7).max(-14));
        ((linear / step).round() * step) as f32
    });
    for (code, value) in OTHERS {
        table[code] = value / 4096.0;
    }
    table
});

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn exponent_of(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

fn signed(raw: u32, bits: u32) -> i32 {
    (raw << (32 - bits)) as i32 >> (32 - bits)
}

fn from_half(raw: u32) -> f32 {
    let (sign, rest) = ((raw & 0x8000) << 16, (raw & 0x7fff) << 13);
    let magnitude = match raw & 0x7c00 {
        0x7c00 => rest | 0x7f80_0000,
        _ => (f32::from_bits(rest) * power_of_two(112) as f32).to_bits(),
    };
    f32::from_bits(sign | magnitude)
}

/// Rounds towards zero.
fn to_half(value: f32) -> u32 {
    let magnitude = match value.abs() {
        other if !other.is_finite() => other.to_bits() >> 13 & 0x7fff,
        finite => ((f64::from(finite.min(65504.0)) * power_of_two(-112)) as f32).to_bits() >> 13,
    };
    value.to_bits() >> 16 & 0x8000 | magnitude
}

impl Reading {
    pub(super) fn of(format: Format, sampling: &Sampling, channel: usize) -> Self {
        let (bits, normalizes) = (format.bytes as u32 * 8, sampling.read_mode == 1);
        // The last of two channels or of four is alpha.
        let is_colour = sampling.srgb != 0 && (channel == 0 || channel + 1 < format.channels);
        match format.number {
            _ if channel >= format.channels => Self::Absent,
            Number::Float if bits == 16 => Self::Half,
            Number::Float => Self::Float,
            Number::Unsigned if normalizes && bits == 8 && is_colour => Self::Srgb,
            Number::Unsigned if normalizes => Self::UnsignedFraction(bits),
            Number::Signed if normalizes => Self::SignedFraction(bits),
            Number::Unsigned => Self::Unsigned(bits),
            Number::Signed => Self::Signed(bits),
        }
    }

    /// The bits that a texel would need to have the colour of the border.
    pub(super) fn encode(self, value: f32) -> u32 {
        let scaled = |least: f32, bits: u32| {
            (value.clamp(least, 1.0) * ((1 << bits) - 1) as f32).round_ties_even() as i32 as u32
        };
        match self {
            Self::UnsignedFraction(bits) => scaled(0.0, bits),
            Self::SignedFraction(bits) => scaled(-1.0, bits - 1),
            Self::Srgb => LINEAR.partition_point(|&linear| linear < value).min(255) as u32,
            Self::Half => to_half(value),
            Self::Unsigned(bits) => value.to_bits() & u32::MAX >> (32 - bits),
            _ => value.to_bits(),
        }
    }

    pub(super) fn decode(self, raw: u32) -> u32 {
        match self {
            Self::Absent => 0,
            Self::Unsigned(_) | Self::Float => raw,
            Self::Signed(bits) => signed(raw, bits) as u32,
            Self::UnsignedFraction(bits) => (raw as f32 / ((1 << bits) - 1) as f32).to_bits(),
            Self::SignedFraction(bits) => (signed(raw, bits) as f32
                / ((1 << (bits - 1)) - 1) as f32)
                .max(-1.0)
                .to_bits(),
            Self::Srgb => LINEAR[raw as usize].to_bits(),
            Self::Half => from_half(raw).to_bits(),
        }
    }

    /// What the filter makes of a texel that has all the weight.
    pub(super) fn pass(self, raw: u32) -> u32 {
        match self {
            Self::Float if f32::from_bits(raw).is_normal() || raw == 0 => raw,
            _ => self.blend(&[[(WHOLE, raw), (0, 0), (0, 0), (0, 0)]]),
        }
    }

    /// What a gather makes of it, in which fractions pass through the filter.
    pub(super) fn gather(self, raw: u32) -> u32 {
        match self {
            Self::SignedFraction(_) => self.pass(raw),
            _ => self.decode(raw),
        }
    }

    /// The sum of squares of texels, each texel with its weight. Fractions come out with 16 bits.
    pub(super) fn blend(self, squares: &[[(u32, u32); 4]]) -> u32 {
        let sum = |value: &dyn Fn(u32) -> i32| -> i32 {
            squares
                .iter()
                .flatten()
                .map(|&(weight, raw)| weight as i32 * value(raw))
                .sum()
        };
        let unsigned = |steps: i32| (steps as f32 / 65535.0).to_bits();
        let with_sign = |steps: i32| (steps.max(-32767) as f32 / 32767.0).to_bits();
        match self {
            Self::UnsignedFraction(8) => unsigned((sum(&|raw| raw as i32) * 257 + 128) >> 8),
            Self::UnsignedFraction(_) => unsigned((sum(&|raw| raw as i32) + 128) >> 8),
            Self::SignedFraction(8) => {
                let sum = sum(&|raw| signed(raw, 8));
                with_sign(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3))
            }
            Self::SignedFraction(_) => with_sign((sum(&|raw| signed(raw, 16)) + 128) >> 8),
            Self::Srgb | Self::Half | Self::Float => self.blend_floats(squares),
            // Integers cannot be blended.
            _ => self.decode(squares[0][0].1),
        }
    }

    /// Within a square, values are cut to four bits more than the largest has. The sum is rounded
    /// once, with ties away from zero.
    fn blend_floats(self, squares: &[[(u32, u32); 4]]) -> u32 {
        let (digits, least, nan) = match self {
            Self::Float => (23, -126, 0x7fff_ffff),
            _ => (10, -14, 0x7fff_e000),
        };
        let flush = |value: f32| {
            if value.is_subnormal() {
                0f32.copysign(value)
            } else {
                value
            }
        };
        let mut sum = -0.0;
        for square in squares {
            let value = |raw| f64::from(flush(f32::from_bits(self.decode(raw))));
            let values = square.map(|(weight, raw)| if weight == 0 { -0.0 } else { value(raw) });
            let top = values
                .iter()
                .fold(least, |top, &value| top.max(exponent_of(value)))
                .min(128);
            let (unit, per_unit) = (
                power_of_two(top - digits - 4),
                power_of_two(digits + 4 - top),
            );
            for (&(weight, _), value) in square.iter().zip(values) {
                sum += (value * per_unit).trunc() * unit * f64::from(weight);
            }
        }
        let sum = sum / f64::from(WHOLE);
        if !sum.is_finite() {
            return if sum.is_nan() {
                nan
            } else {
                (sum as f32).to_bits()
            };
        }
        let step = power_of_two(exponent_of(sum).max(least) - digits);
        flush(((sum / step).round() * step) as f32).to_bits()
    }
}
