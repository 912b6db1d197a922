//! Parses what follows a directive's name: `@place count {{text}}`.
//!
//! The messages are Clang's, because a test may expect them with a directive of its own.

use super::directive::{Line, Target};
use super::tokens::eat_marker;
use super::{Location, ResolveFile};
use crate::text::{eat, eat_decimal, eat_while, is_space};
use std::ops::RangeInclusive;

pub(super) enum Place<'a> {
    Known(Target),
    Marker(&'a str),
}

pub(super) struct Arguments<'a> {
    pub(super) place: Place<'a>,
    pub(super) count: RangeInclusive<u32>,
    /// Whether the count is written, rather than the default of one.
    pub(super) has_count: bool,
    pub(super) text: &'a [u8],
}

/// Why a directive's arguments cannot be parsed. Most hold its kind, `string` or `regex`.
#[derive(Debug, thiserror::Error)]
pub(super) enum ArgumentError {
    #[error("missing or invalid line number following '@' in expected {0}")]
    Line(&'static str),
    #[error("file '{0}' could not be located in expected {1}")]
    File(String, &'static str),
    #[error("invalid range following '-' in expected {0}")]
    Range(&'static str),
    #[error("cannot find start ('{{{{') of expected {0}")]
    NoStart(&'static str),
    #[error("cannot find end ('{0}') of expected {1}")]
    NoEnd(String, &'static str),
}

/// After an error, `rest` starts where the mistake is.
pub(super) struct ArgumentParser<'a, 'c> {
    pub(super) rest: &'a [u8],
    pub(super) comment: &'c Location,
    pub(super) regex: bool,
    pub(super) resolve: ResolveFile<'c>,
}

impl<'a> ArgumentParser<'a, '_> {
    fn kind(&self) -> &'static str {
        if self.regex { "regex" } else { "string" }
    }

    pub(super) fn arguments(&mut self) -> Result<Arguments<'a>, ArgumentError> {
        let place = if eat(&mut self.rest, b"@") {
            self.place()?
        } else {
            Place::Known(Target::line_of(self.comment))
        };
        eat_while(&mut self.rest, is_space);
        let before_count = self.rest.len();
        let count = self.count()?;
        let has_count = self.rest.len() < before_count;
        eat_while(&mut self.rest, is_space);
        Ok(Arguments {
            place,
            count,
            has_count,
            text: self.text()?,
        })
    }

    fn place(&mut self) -> Result<Place<'a>, ArgumentError> {
        if let Some(marker) = eat_marker(&mut self.rest) {
            return Ok(Place::Marker(marker));
        }
        let (file, here) = (&self.comment.file, self.comment.line);
        let relative = |line: Option<u32>| {
            line.filter(|&line| line > 0)
                .map(|line| Target::at(file, Line::Presumed(line)))
        };
        let target = if eat(&mut self.rest, b"+") {
            relative(eat_decimal(&mut self.rest).and_then(|distance| here.checked_add(distance)))
        } else if eat(&mut self.rest, b"-") {
            relative(eat_decimal(&mut self.rest).and_then(|distance| here.checked_sub(distance)))
        } else if self.rest.first().is_some_and(u8::is_ascii_digit) {
            self.absolute(file)
        } else if let Some(colon) = memchr::memchr(b':', self.rest) {
            self.in_file(colon)?
        } else {
            eat(&mut self.rest, b"*").then(Target::default)
        };
        target
            .map(Place::Known)
            .ok_or_else(|| ArgumentError::Line(self.kind()))
    }

    fn in_file(&mut self, colon: usize) -> Result<Option<Target>, ArgumentError> {
        let name = String::from_utf8_lossy(&self.rest[..colon]);
        self.rest = &self.rest[colon + 1..];
        if name == "*" {
            return if eat(&mut self.rest, b"*") {
                Ok(Some(Target::default()))
            } else {
                Err(ArgumentError::Line("'*'"))
            };
        }
        let Some(file) = (self.resolve)(&name, &self.comment.file) else {
            return Err(ArgumentError::File(name.into(), self.kind()));
        };
        if eat(&mut self.rest, b"*") {
            return Ok(Some(Target {
                file: Some(file),
                line: None,
            }));
        }
        Ok(self.absolute(&file))
    }

    fn absolute(&mut self, file: &str) -> Option<Target> {
        let line = eat_decimal(&mut self.rest).filter(|&line| line > 0)?;
        Some(Target::at(file, Line::Physical(line)))
    }

    fn count(&mut self) -> Result<RangeInclusive<u32>, ArgumentError> {
        let written = self.rest.first().is_some_and(u8::is_ascii_digit);
        let min = if written {
            eat_decimal(&mut self.rest).unwrap_or(u32::MAX)
        } else {
            1
        };
        if eat(&mut self.rest, b"+") {
            return Ok(min..=u32::MAX);
        }
        if !written || !eat(&mut self.rest, b"-") {
            return Ok(min..=min);
        }
        let max = eat_decimal(&mut self.rest).filter(|&max| max >= min);
        max.map(|max| min..=max)
            .ok_or_else(|| ArgumentError::Range(self.kind()))
    }

    /// Takes the text and its braces. A string may have more than two, and then closes with as many.
    fn text(&mut self) -> Result<&'a [u8], ArgumentError> {
        if !eat(&mut self.rest, b"{{") {
            return Err(ArgumentError::NoStart(self.kind()));
        }
        let braces = 2 + eat_while(&mut self.rest, |byte| byte == b'{' && !self.regex).len();
        let (open, close) = ("{".repeat(braces), "}".repeat(braces));
        let (mut tail, mut depth) = (self.rest, 1);
        while depth > 0 {
            if eat(&mut tail, open.as_bytes()) {
                depth += 1;
            } else if eat(&mut tail, close.as_bytes()) {
                depth -= 1;
            } else if tail.split_off_first().is_none() {
                return Err(ArgumentError::NoEnd(close, self.kind()));
            }
        }
        let text = &self.rest[..self.rest.len() - tail.len() - braces];
        self.rest = tail;
        Ok(text)
    }
}
