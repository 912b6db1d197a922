//! A parsed `expected-*` directive.

use super::message::Message;
use super::{Location, Severity, Side};
use std::ops::RangeInclusive;

#[derive(Debug)]
pub(super) struct VerifyDirective {
    /// As written, such as `expected-error-re`.
    pub(super) name: String,
    pub(super) location: Location,
    pub(super) severity: Severity,
    /// The side that the directive names.
    pub(super) side: Option<Side>,
    pub(super) target: Target,
    /// How many diagnostics it wants.
    pub(super) count: RangeInclusive<u32>,
    pub(super) message: Message,
}

impl VerifyDirective {
    pub(super) fn aimed_at(self, target: Target) -> Self {
        Self { target, ..self }
    }
}

/// Where a diagnostic must be. `None` is anywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Target {
    pub(super) file: Option<String>,
    pub(super) line: Option<Line>,
}

impl Target {
    pub(super) fn at(file: &str, line: Line) -> Self {
        Self {
            file: Some(file.into()),
            line: Some(line),
        }
    }

    pub(super) fn line_of(location: &Location) -> Self {
        Self::at(&location.file, Line::Presumed(location.line))
    }

    pub(super) fn includes(&self, location: Option<&Location>) -> bool {
        let on_line = |line| location.is_some_and(|place| Line::both(place).contains(&line));
        let in_file = |file| location.is_some_and(|place| place.file == file);
        self.line.is_none_or(on_line) && self.file.as_deref().is_none_or(in_file)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Line {
    /// As diagnostics show it, after any `#line`.
    Presumed(u32),
    Physical(u32),
}

impl Line {
    pub(super) fn both(location: &Location) -> [Self; 2] {
        [
            Self::Presumed(location.line),
            Self::Physical(location.physical_line),
        ]
    }

    pub(super) fn number(self) -> u32 {
        let (Self::Presumed(number) | Self::Physical(number)) = self;
        number
    }
}
