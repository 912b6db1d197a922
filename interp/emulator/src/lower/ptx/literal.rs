//! PTX's literals, and the constant expressions that are made of them.

use super::parse::Type;

type Operation = fn(i64, i64) -> Option<i64>;

/// From those that bind the least.
const LEVELS: [&[(&str, Operation)]; 6] = [
    &[("|", |a, b| Some(a | b))],
    &[("^", |a, b| Some(a ^ b))],
    &[("&", |a, b| Some(a & b))],
    &[
        ("<<", |a, b| a.checked_shl(b.try_into().ok()?)),
        (">>", |a, b| a.checked_shr(b.try_into().ok()?)),
    ],
    &[("+", i64::checked_add), ("-", i64::checked_sub)],
    &[
        ("*", i64::checked_mul),
        ("/", i64::checked_div),
        ("%", i64::checked_rem),
    ],
];
/// This bounds the depth of the parser's recursion.
const MAX_LENGTH: usize = 256;

/// The bits of a constant, as a value of type `kind`.
pub(super) fn parse(text: &str, kind: Type) -> Option<u64> {
    let float = |value: f64| match kind.width() {
        32 => Some((value as f32).to_bits().into()),
        64 => Some(value.to_bits()),
        _ => None,
    };
    let text = text.to_ascii_lowercase();
    let hexadecimal = |prefix| u64::from_str_radix(text.strip_prefix(prefix)?, 16).ok();
    match (hexadecimal("0f"), hexadecimal("0d"), kind.width()) {
        (Some(bits), _, 32) | (_, Some(bits), 64) => Some(bits),
        (Some(bits), ..) => float(f32::from_bits(bits as u32).into()),
        (_, Some(bits), _) => float(f64::from_bits(bits)),
        _ if kind.is_float() && !text.starts_with("0x") => float(text.parse().ok()?),
        _ if text.len() > MAX_LENGTH => None,
        _ => {
            let mut rest = text.as_str();
            let value = expression(&mut rest, 0)?;
            rest.trim().is_empty().then_some(value as u64)
        }
    }
}

fn take(rest: &mut &str, token: &str) -> bool {
    let after = rest.trim_start().strip_prefix(token);
    after.inspect(|after| *rest = after).is_some()
}

fn expression(rest: &mut &str, level: usize) -> Option<i64> {
    let Some(operators) = LEVELS.get(level) else {
        return factor(rest);
    };
    let mut value = expression(rest, level + 1)?;
    while let Some((_, operation)) = operators.iter().find(|(token, _)| take(rest, token)) {
        value = operation(value, expression(rest, level + 1)?)?;
    }
    Some(value)
}

fn factor(rest: &mut &str) -> Option<i64> {
    if take(rest, "-") {
        return factor(rest).map(i64::wrapping_neg);
    } else if take(rest, "~") {
        return factor(rest).map(|value| !value);
    } else if take(rest, "(") {
        return expression(rest, 0).filter(|_| take(rest, ")"));
    }
    let text = rest.trim_start();
    let end = text.find(|c: char| !c.is_ascii_alphanumeric());
    let (word, after) = text.split_at(end.unwrap_or(text.len()));
    *rest = after;
    let word = word.trim_end_matches('u');
    let (digits, radix) = match word.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (word, if word.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix)
        .ok()
        .map(|value| value as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_takes_the_type_of_its_instruction() {
        let [float, integer] = ["f32", "s32"].map(|word| Type::parse(word).unwrap());
        assert_eq!(parse("1.5", float), Some(0x3fc0_0000));
        assert_eq!(parse("0f3FC00000", float), Some(0x3fc0_0000));
        assert_eq!(parse("-0x10", integer), Some(-16i64 as u64));
        assert_eq!(parse("010U", integer), Some(8));
        assert_eq!(parse("1 + 2 * (7 - 4) << 1", integer), Some(14));
        for bad in ["name", "1 / 0", "(1", "1 2", ""] {
            assert_eq!(parse(bad, integer), None);
        }
    }
}
