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
mod directive;
mod judge;
mod markers;
mod message;
mod near_miss;
mod options;
mod outline;
mod parse;
mod records;
mod report;
mod sides;
mod tokens;
mod verdict;

pub(crate) use near_miss::near_misses;
pub use options::{FlagError, Options};
pub use outline::{Expectation, expectations};
pub use records::{Comment, Diagnostic, Location, Severity, Side};
pub use verdict::Verdict;

use verdict::Discrepancy;

pub(crate) const DEFAULT_PREFIX: &str = "expected";

type ResolveFile<'a> = &'a dyn Fn(&str, &str) -> Option<String>;

/// Judges `diagnostics` against the directives in `comments`.
///
/// Both lists are in the order in which each side met them; the two sides may be interleaved.
/// `comments` leaves out those in skipped `#if` blocks, and has each other one once for each side
/// that read it.
///
/// `resolve` finds the file that `@name:line` means. It takes `name` and the file of the comment,
/// and returns the name that diagnostics in that file carry, or `None` if there is no such file.
pub fn verify(
    options: &Options,
    comments: &[Comment],
    diagnostics: &[Diagnostic],
    resolve: ResolveFile,
) -> Verdict {
    let expectations = comments::read(options, comments, resolve);
    let mut verdict = judge::judge(options, expectations, diagnostics);
    let near_misses = comments::near_misses(options, comments).into_iter();
    let near_misses = near_misses.map(|(location, message)| Discrepancy::Mistake {
        location: Some(location),
        message,
    });
    if options.strict {
        verdict.failures.extend(near_misses);
    } else {
        verdict.warnings.extend(near_misses);
    }
    verdict
}
