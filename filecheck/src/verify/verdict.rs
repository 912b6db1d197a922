//! What is wrong with a script's diagnostics, as data for the report.

use super::directive::VerifyDirective;
use super::{Diagnostic, Location, Side, report};

/// The result of [`verify`](super::verify).
#[derive(Debug)]
pub struct Verdict {
    pub(super) failures: Vec<Discrepancy>,
    pub(super) warnings: Vec<Discrepancy>,
    /// What a missing diagnostic is compared with. It includes those of an ignored severity.
    pub(super) unmatched: Vec<Unmatched>,
}

impl Verdict {
    /// Whether the diagnostics are as expected.
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    /// The report for a person, with ANSI colour if `color`. Empty if there is nothing to say.
    pub fn render(&self, color: bool) -> String {
        report::render(self, color)
    }
}

#[derive(Debug)]
pub(super) enum Discrepancy {
    /// There is no directive at all, not even `PREFIX-no-diagnostics`.
    NoDirectives {
        prefix: String,
    },
    /// A directive matched too few diagnostics.
    Missing {
        directive: VerifyDirective,
        matched: u32,
    },
    Unexpected(Unmatched),
    /// A directive is malformed, misspelled or past a limit.
    Mistake {
        location: Option<Location>,
        message: String,
    },
}

/// A diagnostic that no directive matched.
#[derive(Clone, Debug)]
pub(super) struct Unmatched {
    pub(super) diagnostic: Diagnostic,
    /// The side, if there are two and it is unmatched on just one.
    pub(super) side: Option<Side>,
}
