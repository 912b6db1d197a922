//! Finds the directives on a line of source, for tools that lint or rewrite them.

use super::directive::Target;
use super::parse::{ArgumentParser, Place};
use super::tokens::{self, Name, Wanted};
use super::{DEFAULT_PREFIX, Location, Severity};
use std::ops::Range;

/// A well-formed `expected-*` directive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expectation {
    /// The bytes from its name to its closing braces.
    pub span: Range<usize>,
    /// `None` for `expected-no-diagnostics`.
    pub severity: Option<Severity>,
    /// The line that it points at, if it gives one in its own file by number or by default.
    pub line: Option<u32>,
    /// What the message must hold. `None` if that is a regex.
    pub text: Option<String>,
    /// Whether it has no regex, count or side, and points at a `line` or at `@*:*`.
    pub is_plain: bool,
}

/// The directives in `text`, which is line number `line` of its file. Malformed ones are skipped.
///
/// ```
/// use warplit_filecheck::verify::expectations;
///
/// let found = expectations("x; // expected-error@+1 {{no x}} expected-note 2 {{here}}", 7);
/// assert_eq!((found[0].span.clone(), found[0].line), (6..32, Some(8)));
/// assert_eq!([found[0].is_plain, found[1].is_plain], [true, false]);
/// assert_eq!(expectations("// expected-error {{unclosed", 1), []);
/// ```
pub fn expectations(text: &str, line: u32) -> Vec<Expectation> {
    let (text, mut from, mut found) = (text.as_bytes(), 0, Vec::new());
    while let Some((start, word)) = tokens::next_word(text, from) {
        let name = start..start + word.len();
        from = name.end;
        let expectation = match Name::parse(word, &[DEFAULT_PREFIX]) {
            Some(Name::Expects(wanted)) => with_arguments(text, name, wanted, line),
            Some(Name::NoDiagnostics) => Some(Expectation {
                span: name,
                ..Expectation::default()
            }),
            None => None,
        };
        from = expectation.as_ref().map_or(from, |parsed| parsed.span.end);
        found.extend(expectation);
    }
    found
}

fn with_arguments(
    text: &[u8],
    name: Range<usize>,
    wanted: Wanted,
    line: u32,
) -> Option<Expectation> {
    // The line's own file gets the empty name, and any other keeps the name that is written.
    let mut parser = ArgumentParser {
        rest: &text[name.end..],
        comment: &Location::new("", line, 1),
        regex: wanted.regex,
        resolve: &|file, _| Some(file.to_owned()),
    };
    let arguments = parser.arguments().ok()?;
    let line = match arguments.place {
        Place::Known(Target {
            file: Some(file),
            line: Some(line),
        }) if file.is_empty() => Some(line.number()),
        _ => None,
    };
    let has_plain_place = line.is_some() || text[name.end..].starts_with(b"@*:*");
    Some(Expectation {
        span: name.start..text.len() - parser.rest.len(),
        severity: Some(wanted.severity),
        line,
        text: (!wanted.regex).then(|| String::from_utf8_lossy(arguments.text).into()),
        is_plain: has_plain_place && !wanted.regex && !arguments.has_count && wanted.side.is_none(),
    })
}
