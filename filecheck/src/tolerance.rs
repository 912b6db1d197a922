//! `[[~1.5 +- 1e-4]]`: a number in the input that is close enough to a value.
//!
//! The bounds are exact decimals. In binary, 0.3334 would be just outside `0.3333 +- 1e-4`.

use crate::parse_error::{ErrorClass, ParseError, Parsed};
use crate::text::{eat, eat_blanks};
use num_bigint::{BigInt, Sign};
use std::cmp::Ordering;
use std::ops::Range;

/// Covers every number. [`is_whole_number`] then says whether what it took is one.
pub(crate) const NUMBER_REGEX: &[u8] = b"[-+.0-9eE]+";
/// Bounds the length and the exponent of a number that is worked with exactly.
const MAX_DIGITS: usize = 5000;

#[derive(Debug)]
pub(crate) struct Tolerance<'a> {
    /// All between the brackets.
    pub(crate) source: &'a [u8],
    value: Decimal,
    /// The margin as written, with any `%`.
    margin: &'a [u8],
    is_relative: bool,
    low: Bound,
    high: Bound,
}

#[derive(Debug)]
struct Bound {
    exact: Decimal,
    rounded: f64,
}

/// A number of the input that a tolerance refuses.
#[derive(Debug)]
pub(crate) struct Miss {
    pub(crate) found: Range<usize>,
    /// The distance, as a multiple of the margin.
    pub(crate) excess: f64,
    pub(crate) explanation: String,
}

impl<'a> Tolerance<'a> {
    /// Parses what is between the brackets, which starts with `~`.
    pub(crate) fn parse(source: &'a [u8]) -> Parsed<'a, Self> {
        let mut rest = &source[1..];
        let value = eat_decimal(&mut rest, "a decimal number")?;
        eat_blanks(&mut rest);
        if !eat(&mut rest, b"+-") {
            return Err(misspelt(rest, "'+-' and a tolerance"));
        }
        eat_blanks(&mut rest);
        let margin = rest.trim_ascii_end();
        if margin.starts_with(b"-") {
            return Err(ParseError::new(margin, "a tolerance cannot be negative"));
        }
        let mut distance = eat_decimal(&mut rest, "a tolerance")?;
        eat_blanks(&mut rest);
        let is_relative = eat(&mut rest, b"%");
        eat_blanks(&mut rest);
        if !rest.is_empty() {
            return Err(misspelt(rest, "']]'"));
        }
        if is_relative {
            distance.digits *= BigInt::from(value.digits.magnitude().clone());
            distance.exponent += value.exponent - 2;
        }
        let bound = |exact: Decimal| Bound {
            rounded: exact.rounded(),
            exact,
        };
        Ok(Self {
            source,
            margin,
            is_relative,
            low: bound(value.minus(&distance)),
            high: bound(value.minus(&distance.negated())),
            value,
        })
    }

    /// Whether `number`, which is a whole number of the input, is within the bounds.
    pub(crate) fn accepts(&self, number: &[u8]) -> bool {
        let rounded = rounded(number);
        // Rounding keeps order, so only a tie needs exact arithmetic.
        let order = |bound: &Bound| match rounded.partial_cmp(&bound.rounded)? {
            Ordering::Equal => Some(Decimal::parse(number)?.minus(&bound.exact).order()),
            unequal => Some(unequal),
        };
        order(&self.low).is_some_and(Ordering::is_ge)
            && order(&self.high).is_some_and(Ordering::is_le)
    }

    /// How far off the number at `found` is, unless it is close enough.
    pub(crate) fn miss(&self, input: &[u8], found: Range<usize>) -> Option<Miss> {
        let number = &input[found.clone()];
        if self.accepts(number) {
            return None;
        }
        let value = self.value.rounded();
        let distance = Decimal::parse(number)
            .map_or(rounded(number) - value, |exact| {
                exact.minus(&self.value).rounded()
            })
            .abs();
        let share = if self.is_relative && value != 0.0 {
            format!(" ({}%)", brief(100.0 * distance / value.abs()))
        } else {
            String::new()
        };
        Some(Miss {
            found,
            excess: distance / self.high.exact.minus(&self.value).rounded(),
            explanation: format!(
                "off by {}{share}, where the tolerance is {}",
                brief(distance),
                self.margin.escape_ascii()
            ),
        })
    }
}

/// Whether `input[range]` is all of a decimal number, with its sign and exponent, and is no part
/// of a name, a hexadecimal number or a version such as `1.2.3`.
pub(crate) fn is_whole_number(input: &[u8], range: Range<usize>) -> bool {
    let (before, text) = input.split_at(range.start);
    let starts_inside = match (before, text) {
        ([.., b'0'..=b'9' | b'.', b'e' | b'E' | b'p' | b'P'], _) => true,
        (_, [b'-' | b'+', ..]) | ([], _) => false,
        ([.., last], _) => last.is_ascii_alphanumeric() || b"_.+-".contains(last),
    };
    let goes_on = match &input[range.end..] {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => true,
        [b'x' | b'X', next, ..] => {
            next.is_ascii_hexdigit() && matches!(input[range.clone()], [b'0'] | [b'-' | b'+', b'0'])
        }
        _ => false,
    };
    !starts_inside && !goes_on && number_length(text) == Some(range.len())
}

/// The length of the longest number that `text` starts with.
fn number_length(text: &[u8]) -> Option<usize> {
    let digits = |at: usize| text[at..].iter().take_while(|b| b.is_ascii_digit()).count();
    let sign = |at: usize| usize::from(matches!(text.get(at), Some(b'-' | b'+')));
    let with_exponent = |at: usize| {
        let first = matches!(text.get(at), Some(b'e' | b'E')).then(|| at + 1 + sign(at + 1))?;
        (digits(first) > 0).then(|| first + digits(first))
    };
    let whole = digits(sign(0));
    let mut end = sign(0) + whole;
    let has_point = text.get(end) == Some(&b'.');
    let fraction = if has_point { digits(end + 1) } else { 0 };
    // A point with nothing after it may end a sentence.
    if has_point && (fraction > 0 || with_exponent(end + 1).is_some()) {
        end += 1 + fraction;
    }
    (whole + fraction > 0).then(|| with_exponent(end).unwrap_or(end))
}

fn eat_decimal<'a>(rest: &mut &'a [u8], role: &str) -> Parsed<'a, Decimal> {
    eat_blanks(rest);
    let length = number_length(rest).ok_or_else(|| misspelt(rest, role))?;
    let decimal = Decimal::parse(&rest[..length]).ok_or_else(|| {
        let message = format!("the number's length or exponent is past {MAX_DIGITS}");
        ParseError::new(rest, message).with_cause(ErrorClass::Limit)
    })?;
    *rest = &rest[length..];
    Ok(decimal)
}

fn misspelt<'a>(at: &'a [u8], expected: &str) -> ParseError<'a> {
    let message = format!("expected {expected}, as in [[~1.5 +- 1e-4]] or [[~1000 +- 0.5%]]");
    ParseError::new(at, message)
}

fn rounded(number: &[u8]) -> f64 {
    let parsed = str::from_utf8(number)
        .ok()
        .and_then(|text| text.parse().ok());
    parsed.unwrap_or(f64::NAN)
}

/// `value` to four significant digits.
fn brief(value: f64) -> String {
    let value = rounded(format!("{value:.3e}").as_bytes());
    if (1e-3..1e6).contains(&value) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// `digits` times ten to the power of `exponent`.
#[derive(Debug)]
struct Decimal {
    digits: BigInt,
    exponent: i32,
}

impl Decimal {
    /// `None` if `number` is past [`MAX_DIGITS`].
    fn parse(number: &[u8]) -> Option<Self> {
        let text = str::from_utf8(number).ok()?;
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent: i32 = exponent.parse().ok()?;
        if text.len().max(exponent.unsigned_abs() as usize) > MAX_DIGITS {
            return None;
        }
        Some(Self {
            digits: format!("{whole}{fraction}").parse().ok()?,
            exponent: exponent - fraction.len() as i32,
        })
    }

    fn negated(&self) -> Self {
        Self {
            digits: -&self.digits,
            exponent: self.exponent,
        }
    }

    fn minus(&self, other: &Self) -> Self {
        let exponent = self.exponent.min(other.exponent);
        let scaled = |number: &Self| {
            &number.digits * BigInt::from(10).pow(number.exponent.abs_diff(exponent))
        };
        Self {
            digits: scaled(self) - scaled(other),
            exponent,
        }
    }

    /// How it compares with zero.
    fn order(&self) -> Ordering {
        self.digits.sign().cmp(&Sign::NoSign)
    }

    fn rounded(&self) -> f64 {
        rounded(format!("{}e{}", self.digits, self.exponent).as_bytes())
    }
}
