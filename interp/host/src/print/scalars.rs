//! Numbers, characters and text in cling's format.

use num_bigint::BigUint;
use warplit_base::platform::LongDouble;

use super::memory::number;

/// `bits` of `value`, in decimal.
pub(super) fn integer(value: u128, bits: usize, signed: bool) -> String {
    let unused = 128 - bits.clamp(1, 128);
    if signed {
        ((value << unused) as i128 >> unused).to_string()
    } else {
        (value << unused >> unused).to_string()
    }
}

/// With `all_digits`, no other value of its type prints the same.
pub(super) fn float(bytes: &[u8], all_digits: bool) -> String {
    let bits = number(bytes);
    let half = || from_parts(bits >> 15 & 1, bits >> 10 & 0x1f, bits & 0x3ff, (5, 10));
    match (bytes.len(), all_digits) {
        (2, false) => general(half(), 5) + "f16",
        (2, true) => shortest(half() as f32) + "f16",
        (4, false) => general(f32::from_bits(bits as u32).into(), 6) + "f",
        (4, true) => shortest(f32::from_bits(bits as u32)) + "f",
        (8, false) => general(f64::from_bits(bits as u64), 8),
        (8, true) => shortest(f64::from_bits(bits as u64)),
        (_, false) => long_double(bits) + "L",
        (_, true) => whole_long_double(bits) + "L",
    }
}

pub(super) fn bfloat16(bits: u128, all_digits: bool) -> String {
    let value = f32::from_bits((bits as u32) << 16);
    let text = if all_digits {
        shortest(value)
    } else {
        general(value.into(), 4)
    };
    text + "bf16"
}

/// The fewest digits that read back as `value`.
fn shortest(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

/// The 21 digits that tell any two apart.
fn whole_long_double(bits: u128) -> String {
    const DIGITS: usize = 21;
    let LongDouble {
        sign,
        exponent,
        significand,
    } = LongDouble::of(bits);
    if exponent == 0x7fff || significand == 0 {
        return long_double(bits);
    }
    // The value is `significand` times two to this power, and 1/2 is 5/10.
    let power = exponent.max(1) as i32 - 16383 - 63;
    let factor = BigUint::from(if power < 0 { 5u8 } else { 2 }).pow(power.unsigned_abs());
    let exact = factor * significand;
    let dropped = exact.to_string().len().saturating_sub(DIGITS);
    let half_unit = BigUint::from(10u8).pow(dropped as u32) / 2u8;
    let digits = (exact + half_unit).to_string();
    format!(
        "{}{}.{:0<width$}e{:+03}",
        if sign == 1 { "-" } else { "" },
        &digits[..1],
        &digits[1..digits.len().min(DIGITS)],
        digits.len() as i32 - 1 + power.min(0),
        width = DIGITS - 1
    )
}

/// An IEEE number with an implicit leading bit, from its fields and their widths.
fn from_parts(
    sign: u128,
    exponent: u128,
    fraction: u128,
    (exponent_bits, fraction_bits): (u32, i32),
) -> f64 {
    let (highest, fraction) = (
        (1 << exponent_bits) - 1,
        fraction as f64 / 2f64.powi(fraction_bits),
    );
    let magnitude = match exponent as i32 {
        0 => fraction * 2f64.powi(1 - highest / 2),
        top if top == highest => {
            if fraction == 0.0 {
                f64::INFINITY
            } else {
                f64::NAN
            }
        }
        exponent => (1.0 + fraction) * 2f64.powi(exponent - highest / 2),
    };
    if sign == 1 { -magnitude } else { magnitude }
}

/// Eight digits need no more than a double's precision, but its range is too small.
fn long_double(bits: u128) -> String {
    let LongDouble {
        sign,
        exponent,
        significand,
    } = LongDouble::of(bits);
    let power = exponent as f64 - 16383.0;
    if power.abs() < 1000.0 || exponent == 0x7fff || significand == 0 {
        return general(
            from_parts(
                sign,
                exponent,
                (significand << 1 >> 1).into(),
                LongDouble::WIDTHS,
            ),
            8,
        );
    }
    let decimal = (significand as f64).log10() + (power.max(-16382.0) - 63.0) * 2f64.log10();
    format!(
        "{}{:.7}e{:+}",
        if sign == 1 { "-" } else { "" },
        10f64.powf(decimal - decimal.floor()),
        decimal.floor()
    )
}

/// C's `%#.{digits}g`.
fn general(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        return format!("{sign}{}", if value.is_nan() { "nan" } else { "inf" });
    };
    let exponent: i32 = exponent.parse().unwrap_or_default();
    match usize::try_from(digits as i32 - 1 - exponent) {
        Ok(0) => format!("{value:.0}."),
        Ok(decimals) if exponent >= -4 => format!("{value:.decimals$}"),
        _ => format!("{mantissa}e{exponent:+03}"),
    }
}

pub(super) fn character(code: u32, prefix: &str) -> String {
    match (prefix, char::from(code as u8)) {
        ("u", _) => format!("u'\\u{code:04x}'"),
        ("U", _) => format!("U'\\U{code:08x}'"),
        ("L", _) => format!("L'\\x{code:08x}'"),
        (_, '\t') => "'\\t'".into(),
        (_, '\n') => "'\\n'".into(),
        (_, '\r') => "'\\r'".into(),
        (_, '\x0c') => "'\\f'".into(),
        (_, '\x0b') => "'\\v'".into(),
        (_, printable @ ' '..='~') => format!("'{printable}'"),
        _ => format!("'{code:#04x}'"),
    }
}

/// Narrow text is copied as it is; wide text becomes UTF-8.
pub(super) fn quoted(bytes: &[u8], width: usize, prefix: &str) -> Vec<u8> {
    let units = bytes.chunks(width).map(number);
    let text = match width {
        1 => bytes.to_vec(),
        2 => String::from_utf16_lossy(&units.map(|unit| unit as u16).collect::<Vec<_>>())
            .into_bytes(),
        _ => units
            .map(|unit| char::from_u32(unit as u32).unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect::<String>()
            .into_bytes(),
    };
    [prefix.as_bytes(), b"\"", &text, b"\""].concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_as_printf_writes_them() {
        let cases = [
            (0.0, "0.00000"),
            (2.0, "2.00000"),
            (-1.1, "-1.10000"),
            (123456.0, "123456."),
            (999999.5, "1.00000e+06"),
            (0.0001, "0.000100000"),
            (0.00001234, "1.23400e-05"),
            (f64::NEG_INFINITY, "-inf"),
            (f64::NAN, "nan"),
        ];
        for (value, expected) in cases {
            assert_eq!(super::general(value, 6), expected);
        }
        assert_eq!(
            super::long_double(0x7ffe_ffff_ffff_ffff_ffff),
            "1.1897315e+4932"
        );
    }
}
