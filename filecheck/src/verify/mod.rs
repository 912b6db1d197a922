//! Clang's `-verify`: judges diagnostics against the `expected-*` comments in the source.
//!
//! The engine takes records, not a compiler, and treats file names as opaque strings.
//!
//! ```
//! use warplit_filecheck::verify::{Comment, Diagnostic, Location, Options, Severity, Side, verify};
//!
//! let mut options = Options::default();
//! assert_eq!(options.parse_flag("-verify"), Ok(true));
//! let place = Location::new("test.C", 3, 1);
//! let comment = Comment::new(Side::Host, place.clone(), "// expected-error {{undeclared}}");
//! let error = Diagnostic::new(Side::Host, Severity::Error, Some(place), "use of undeclared 'x'");
//! assert!(verify(&options, &[comment], &[error], &|_, _| None).passed());
//! ```

mod comments;
mod judge;
mod message;
mod options;
mod parse;
mod records;
mod report;
mod tokens;

pub use options::{FlagError, Options};
pub use records::{Comment, Diagnostic, Location, Severity, Side};
pub(crate) use tokens::near_misses;

use crate::report::diff::Difference;

/// Finds the file that `@name:line` means: from `name` and the file of the comment, to the name
/// that diagnostics in that file carry. `None` if there is no such file.
pub type ResolveFile<'a> = &'a dyn Fn(&str, &str) -> Option<String>;

/// Judges `diagnostics` against the directives in `comments`.
///
/// Both lists are in the order in which each side met them; the two sides may be interleaved.
/// `comments` leaves out those in skipped `#if` blocks, and has each other one once for each side
/// that read it.
pub fn verify(
    options: &Options,
    comments: &[Comment],
    diagnostics: &[Diagnostic],
    resolve: ResolveFile,
) -> Verdict {
    let mut expectations = comments::read(options, comments, resolve);
    let near_misses = std::mem::take(&mut expectations.near_misses);
    let mut verdict = Verdict {
        failures: judge::judge(options, expectations, diagnostics),
        warnings: Vec::new(),
    };
    if options.strict {
        &mut verdict.failures
    } else {
        &mut verdict.warnings
    }
    .extend(near_misses);
    verdict
}

/// The result of [`verify`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// Empty if the diagnostics are as expected.
    pub failures: Vec<Failure>,
    /// Near-miss directives. With `-verify-strict` they are failures instead.
    pub warnings: Vec<Failure>,
}

impl Verdict {
    /// Whether there is no failure.
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    /// The report for a person, with ANSI colour if `color`. Empty if there is nothing to say.
    pub fn render(&self, color: bool) -> String {
        report::render(self, color)
    }
}

/// One thing that is wrong.
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    /// What is wrong.
    pub kind: FailureKind,
    /// The directive or the diagnostic to blame, if it has a place.
    pub location: Option<Location>,
    /// One line of text.
    pub message: String,
    nearest: Option<Box<Nearest>>,
}

impl Failure {
    fn new(kind: FailureKind, location: Option<Location>, message: String) -> Self {
        Self {
            kind,
            location,
            message,
            nearest: None,
        }
    }
}

/// What a [`Failure`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// A directive matched too few diagnostics.
    Missing,
    /// No directive matched a diagnostic.
    Unexpected,
    /// A directive is malformed.
    Malformed,
    /// There is no directive at all, not even `expected-no-diagnostics`.
    NoDirectives,
    /// A comment looks like a directive but is none, such as `expected-eror`.
    NearMiss,
}

/// The unexpected diagnostic that a directive came closest to matching.
#[derive(Debug)]
struct Nearest {
    message: String,
    difference: Difference,
    /// Where it is and how else it differs.
    note: String,
}
