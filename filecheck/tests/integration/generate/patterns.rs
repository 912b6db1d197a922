//! Patterns, each with text that should match it.

use super::Generator;
use super::vocabulary::{ATOMS, REPEATS, TEXTS};

/// A pattern, and text that it probably matches.
#[derive(Default)]
pub(super) struct Sample {
    pub(super) pattern: String,
    pub(super) text: String,
}

impl Sample {
    pub(super) fn new(pattern: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            pattern: pattern.into(),
            text: text.into(),
        }
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.pattern += &other.pattern;
        self.text += &other.text;
    }
}

impl Generator {
    pub(super) fn regex(&mut self, depth: usize) -> Sample {
        let mut regex = Sample::default();
        for _ in 0..self.rng.usize(1..=3) {
            let mut atom = self.atom(depth);
            if self.one_in(2) && atom.pattern != "^" {
                let (suffix, min, max) = self.pick(REPEATS);
                atom = Sample::new(
                    atom.pattern + suffix,
                    atom.text.repeat(self.rng.usize(min..=max)),
                );
            }
            regex.append(&atom);
        }
        if self.one_in(5) {
            let other = self.regex(depth + 1);
            regex = Sample::new(
                format!("{}|{}", regex.pattern, other.pattern),
                if self.one_in(2) {
                    regex.text
                } else {
                    other.text
                },
            );
        }
        regex
    }

    fn atom(&mut self, depth: usize) -> Sample {
        if depth < 2 && self.one_in(5) {
            let inner = self.regex(depth + 1);
            return Sample::new(format!("({})", inner.pattern), inner.text);
        }
        let atoms = if self.one_in(2) { &ATOMS[..9] } else { ATOMS };
        let (pattern, choices) = self.pick(atoms);

        Sample::new(
            pattern,
            self.rng
                .choice(choices.as_bytes())
                .map(|&byte| char::from(byte).to_string())
                .unwrap_or_default(),
        )
    }

    fn expression(&mut self, depth: usize) -> (String, i128) {
        if depth > 2 || self.one_in(2) {
            return match self.rng.choice(&self.numbers).copied() {
                Some((name, _, value)) if self.one_in(2) => (name.into(), value),
                _ if self.one_in(5) => ("@LINE".into(), self.line as i128),
                _ => {
                    let (text, value) = self.pick(&[
                        ("1", 1),
                        ("2", 2),
                        ("10", 10),
                        ("0", 0),
                        ("-3", -3),
                        ("0x1F", 31),
                        ("010", 8),
                        ("0b11", 3),
                        ("18446744073709551615", u64::MAX.into()),
                    ]);
                    (text.into(), value)
                }
            };
        }
        let ((left, a), (right, b)) = (self.expression(depth + 1), self.expression(depth + 1));
        match self.rng.usize(..7) {
            0 => (format!("{left}+{right}"), a.wrapping_add(b)),
            1 => (format!("{left} - ({right})"), a.wrapping_sub(b)),
            2 => (format!("mul({left}, {right})"), a.wrapping_mul(b)),
            3 => (
                format!("div({left},{right})"),
                a.checked_div(b).unwrap_or(0),
            ),
            4 => (format!("min( {left},{right} )"), a.min(b)),
            5 => (format!("max({left},{right})"), a.max(b)),
            _ => (format!("sub({left},{right})"), a.wrapping_sub(b)),
        }
    }

    fn numeric(&mut self) -> Sample {
        let (name, usual) = self.pick(&[
            ("N", ""),
            ("K", "%u,"),
            ("H", "%x,"),
            ("M", "%d,"),
            ("$P", "%#.3X,"),
            ("Q", "%.2d,"),
        ]);
        let format = if self.one_in(10) {
            self.pick(&["", "%X,", "%#x,", "%.2,"])
        } else {
            usual
        };
        let (expression, value) = if self.one_in(2) {
            self.expression(0)
        } else {
            (String::new(), self.rng.i128(0..300))
        };
        let text = match format {
            "%x," => format!("{value:x}"),
            "%X," => format!("{value:X}"),
            "%#x," => format!("{value:#x}"),
            "%#.3X," => format!("0x{value:03X}"),
            "%.2d," | "%.2," => format!("{value:02}"),
            _ => value.to_string(),
        };
        let mut definition = String::new();
        if self.one_in(2) {
            definition = format!("{name}:");
            self.numbers.retain(|(known, ..)| *known != name);
            self.numbers.push((name, format, value));
        }
        let constraint = if !expression.is_empty() && self.one_in(6) {
            "== "
        } else {
            ""
        };
        Sample::new(
            format!("[[#{format}{definition}{constraint}{expression}]]"),
            text,
        )
    }

    fn part(&mut self) -> Sample {
        match self.rng.usize(..12) {
            0 | 1 => {
                let regex = self.regex(0);
                Sample::new(format!("{{{{{}}}}}", regex.pattern), regex.text)
            }
            2 => {
                let (name, regex) = (self.pick(&["A", "B", "$G"]), self.regex(0));
                self.strings.retain(|(known, _)| *known != name);
                self.strings.push((name, regex.text.clone()));
                Sample::new(format!("[[{name}:{}]]", regex.pattern), regex.text)
            }
            3 | 4 if !self.strings.is_empty() => {
                let (name, value) = &self.strings[self.rng.usize(..self.strings.len())];
                Sample::new(format!("[[{name}]]"), value)
            }
            5 => self.numeric(),
            6 if self.one_in(4) => Sample::new("[[@LINE+1]]", (self.line + 1).to_string()),
            _ => {
                let text = self.pick(TEXTS);
                Sample::new(text, text)
            }
        }
    }

    pub(super) fn pattern(&mut self) -> Sample {
        let mut pattern = Sample::default();
        for _ in 0..self.rng.usize(1..=4) {
            pattern.append(&self.part());
        }
        if pattern.pattern.trim().is_empty() {
            Sample::new("b", "b")
        } else {
            pattern
        }
    }
}
