//! How numbers are written: `%u`, `%d`, `%x` and `%X`, with a precision and `#`.

use crate::parse_error::{ErrorClass, ParseError, Parsed};
use crate::text::{eat, eat_blanks, eat_decimal, trim_end_blanks};

use num_bigint::{BigInt, BigUint, Sign};
use std::fmt;

/// Keeps a mistyped precision from asking for gigabytes of zeros.
const MAX_PRECISION: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Format {
    /// One of `u`, `d`, `x` and `X`.
    conversion: u8,
    /// The least number of digits.
    precision: u32,
    /// Whether `0x` comes first.
    alternate: bool,
}

impl Format {
    pub(crate) const UNSIGNED: Self = Self {
        conversion: b'u',
        precision: 0,
        alternate: false,
    };

    /// Parses the text before a block's comma. The flag says whether it names a conversion.
    pub(crate) fn parse(text: &[u8]) -> Parsed<'_, (Self, bool)> {
        let malformed =
            |at| ParseError::new(at, "invalid matching format specification in expression");
        let mut rest = trim_end_blanks(text);
        eat_blanks(&mut rest);
        if !eat(&mut rest, b"%") {
            return Err(malformed(rest));
        }
        let mut format = Self {
            alternate: eat(&mut rest, b"#"),
            ..Self::UNSIGNED
        };
        if eat(&mut rest, b".") {
            let invalid = ParseError::new(rest, "invalid precision in format specifier");
            format.precision = match eat_decimal(&mut rest) {
                Some(digits @ ..=MAX_PRECISION) => digits,
                Some(_) => return Err(invalid.with_cause(ErrorClass::Limit)),
                None => return Err(invalid),
            };
        }
        let explicit = !rest.is_empty();
        match rest {
            [] => {}
            [conversion @ (b'u' | b'd' | b'x' | b'X')] => format.conversion = *conversion,
            [b'u' | b'd' | b'x' | b'X', tail @ ..] => return Err(malformed(tail)),
            _ => {
                return Err(ParseError::new(
                    rest,
                    "invalid format specifier in expression",
                ));
            }
        }
        if format.alternate && format.radix() != 16 {
            return Err(ParseError::new(
                text,
                "alternate form only supported for hex values",
            ));
        }
        Ok((format, explicit))
    }

    fn radix(self) -> u32 {
        if self.conversion.eq_ignore_ascii_case(&b'x') {
            16
        } else {
            10
        }
    }

    /// A regex for any number in this format.
    pub(crate) fn wildcard(self) -> String {
        let letters = match self.conversion {
            b'x' => "a-f",
            b'X' => "A-F",
            _ => "",
        };
        let lead = match self.conversion {
            b'd' => "-?",
            _ if self.alternate => "0x",
            _ => "",
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    pub(crate) fn write(self, value: BigInt) -> Result<Vec<u8>, NoValue> {
        let negative = value.sign() == Sign::Minus;
        if negative && self.conversion != b'd' {
            return Err(NoValue::Negative(value, self));
        }
        let mut digits = value.magnitude().to_str_radix(self.radix()).into_bytes();
        if self.conversion == b'X' {
            digits.make_ascii_uppercase();
        }
        let zeros =
            std::iter::repeat_n(b'0', (self.precision as usize).saturating_sub(digits.len()));
        let lead = if negative {
            "-"
        } else if self.alternate {
            "0x"
        } else {
            ""
        };
        digits.splice(..0, lead.bytes().chain(zeros));
        Ok(digits)
    }

    /// The value of text that matched this format.
    pub(crate) fn read(self, mut text: &[u8]) -> Option<BigInt> {
        let sign = if eat(&mut text, b"-") {
            Sign::Minus
        } else {
            Sign::Plus
        };
        let digits = if self.alternate { text.get(2..)? } else { text };
        Some(BigInt::from_biguint(
            sign,
            BigUint::parse_bytes(digits, self.radix())?,
        ))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.alternate { "%#" } else { "%" })?;
        if self.precision > 0 {
            write!(f, ".{}", self.precision)?;
        }
        write!(f, "{}", char::from(self.conversion))
    }
}

/// Why a substitution has no value.
#[derive(Debug)]
pub(crate) enum NoValue {
    Undefined(String),
    DivisionByZero,
    Negative(BigInt, Format),
    TooLarge,
}

impl std::fmt::Display for NoValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Undefined(name) => write!(f, "undefined variable: {name}"),
            Self::DivisionByZero => f.write_str("division by zero"),
            Self::Negative(value, format) => {
                write!(
                    f,
                    "{value} is negative and cannot be written as {format}; use %d"
                )
            }
            Self::TooLarge => f.write_str("a product has more than a million bits"),
        }
    }
}
