//! Reads each side's comments into directives, and joins the two lists.

use super::directive::{Target, VerifyDirective};
use super::markers::Markers;
use super::message::Message;
use super::parse::{ArgumentParser, Place};
use super::sides::{Sides, merge_sides};
use super::tokens::{self, Name, Wanted};
use super::{Comment, Diagnostic, Location, Options, ResolveFile, Severity, Side};
use crate::pattern::Extent;
use crate::text::{count_newlines, line_start, offset_in};
use std::ops::Range;

#[derive(Default)]
pub(super) struct Expectations {
    /// Each with the sides that read it.
    pub(super) directives: Vec<(Sides, VerifyDirective)>,
    /// As in Clang, a malformed directive is itself a diagnostic, which another may expect.
    pub(super) mistakes: Vec<Diagnostic>,
    /// Whether there is any directive, counting malformed ones and `expected-no-diagnostics`.
    pub(super) any: bool,
    /// The sides that read `expected-no-diagnostics`.
    pub(super) silent: Sides,
}

pub(super) fn read(options: &Options, comments: &[Comment], resolve: ResolveFile) -> Expectations {
    let prefixes = options.prefixes();
    let mut expectations = Expectations::default();
    let mut directives = Vec::new();
    for side in Side::BOTH {
        let mut reader = Reader {
            side,
            prefixes: &prefixes,
            extent: if options.strict {
                Extent::Whole
            } else {
                Extent::Part
            },
            resolve,
            state: SideDirectives::default(),
        };
        for comment in comments.iter().filter(|comment| comment.side == side) {
            reader.read(comment);
        }
        let state = reader.state;
        expectations.any |= state.expects || state.expects_none.is_some();
        if state.expects_none.is_some() {
            expectations.silent.insert(side);
        }
        expectations.mistakes.extend(state.mistakes);
        expectations.mistakes.extend(state.markers.mistakes(side));
        let keyed =
            |each: VerifyDirective| (side, (each.location.clone(), each.target.clone()), each);
        directives.extend(state.directives.into_iter().map(keyed));
    }
    expectations.directives = merge_sides(directives);
    expectations
}

/// The words that are nearly directives, each with what to say about it.
pub(super) fn near_misses(options: &Options, comments: &[Comment]) -> Vec<(Location, String)> {
    let prefixes = options.prefixes();
    let mut found = Vec::new();
    for side in Side::BOTH {
        for comment in comments.iter().filter(|comment| comment.side == side) {
            for (at, message) in super::near_misses(comment.text.as_bytes(), &prefixes) {
                let location = locate(comment, at);
                found.push((side, location.clone(), (location, message)));
            }
        }
    }
    let merged = merge_sides(found).into_iter();
    merged.map(|(_, near_miss)| near_miss).collect()
}

/// The place of the byte at `at` in the comment's text.
fn locate(comment: &Comment, at: usize) -> Location {
    let (start, text) = (&comment.location, comment.text.as_bytes());
    let lines = count_newlines(&text[..at]) as u32;
    let margin = if lines == 0 { start.column } else { 1 };
    Location::new(
        &start.file,
        start.line.saturating_add(lines),
        margin.saturating_add((at - line_start(text, at)) as u32),
    )
    .with_physical_line(start.physical_line.saturating_add(lines))
}

/// What one side's comments have held so far.
#[derive(Default)]
struct SideDirectives {
    directives: Vec<VerifyDirective>,
    mistakes: Vec<Diagnostic>,
    markers: Markers,
    /// Whether a directive has asked for a diagnostic, even a malformed one.
    expects: bool,
    /// The first `-no-diagnostics` directive.
    expects_none: Option<String>,
}

/// Why a directive may not stand where it does, in Clang's words.
#[derive(Debug, thiserror::Error)]
enum Conflict {
    #[error("directive cannot follow other expected directives")]
    AfterExpected,
    #[error("directive cannot follow '{0}' directive")]
    AfterNoDiagnostics(String),
}

struct Reader<'a> {
    side: Side,
    prefixes: &'a [&'a str],
    extent: Extent,
    resolve: ResolveFile<'a>,
    state: SideDirectives,
}

impl Reader<'_> {
    fn report(&mut self, location: &Location, message: String) {
        let mistake = Diagnostic::new(self.side, Severity::Error, Some(location.clone()), message);
        self.state.mistakes.push(mistake);
    }

    fn read(&mut self, comment: &Comment) {
        let may_matter = |text: &str| {
            text.contains('#')
                || text.contains('\\')
                || self.prefixes.iter().any(|prefix| text.contains(prefix))
        };
        if !may_matter(&comment.text) {
            return;
        }
        let joined = comment
            .text
            .replace("\\\r\n", "")
            .replace("\\\n", "")
            .replace("\\\r", "");
        let text = joined.as_bytes();
        for marker in tokens::markers(text) {
            let released = self.state.markers.define(marker, &comment.location);
            self.state.directives.extend(released);
        }
        let mut from = 0;
        while let Some((start, word)) = tokens::next_word(text, from) {
            from = start + word.len();
            let Some(name) = Name::parse(word, self.prefixes) else {
                continue;
            };
            match (self.admit(word, name), name) {
                (Err(conflict), _) => {
                    self.report(&comment.location, format!("'{word}' {conflict}"))
                }
                (Ok(()), Name::NoDiagnostics) => {}
                (Ok(()), Name::Expects(wanted)) => {
                    from = self.directive(comment, text, start..from, wanted)
                }
            }
        }
    }

    /// Reads the directive whose name is at `name` in `text`, and returns where to go on.
    fn directive(
        &mut self,
        comment: &Comment,
        text: &[u8],
        name: Range<usize>,
        wanted: Wanted,
    ) -> usize {
        // Clang counts from the comment's start in the file, though lines were joined.
        let place_of = |at| locate(comment, at);
        let mut parser = ArgumentParser {
            rest: &text[name.end..],
            comment: &comment.location,
            regex: wanted.regex,
            resolve: self.resolve,
        };
        let parsed = parser.arguments();
        let end = text.len() - parser.rest.len();
        let arguments = match parsed {
            Ok(arguments) => arguments,
            Err(error) => {
                self.report(&place_of(end), error.to_string());
                return end;
            }
        };
        let content = place_of(offset_in(text, arguments.text).unwrap_or(end));
        let Some(message) = self.message(arguments.text, wanted.regex, &content) else {
            return text.len();
        };
        let directive = VerifyDirective {
            location: place_of(name.start),
            name: String::from_utf8_lossy(&text[name]).into(),
            severity: wanted.severity,
            side: wanted.side,
            target: Target::default(),
            count: arguments.count,
            message,
        };
        self.state.directives.extend(match arguments.place {
            Place::Known(target) => Some(directive.aimed_at(target)),
            Place::Marker(name) => self.state.markers.aim(directive, name, &comment.location),
        });
        end
    }

    /// `-no-diagnostics` and the other directives exclude each other.
    fn admit(&mut self, word: &str, name: Name) -> Result<(), Conflict> {
        match (name, &self.state.expects_none) {
            (Name::NoDiagnostics, _) if self.state.expects => {
                return Err(Conflict::AfterExpected);
            }
            (Name::NoDiagnostics, Some(_)) => {}
            (Name::NoDiagnostics, None) => self.state.expects_none = Some(word.into()),
            (Name::Expects(_), Some(first)) => {
                return Err(Conflict::AfterNoDiagnostics(first.clone()));
            }
            (Name::Expects(_), None) => self.state.expects = true,
        }
        Ok(())
    }

    /// `None` for the one mistake after which Clang skips the rest of the comment.
    fn message(&mut self, written: &[u8], regex: bool, location: &Location) -> Option<Message> {
        let mut message = Message::new(&String::from_utf8_lossy(written), self.extent);
        if !regex {
            return Some(message);
        }
        if !message.text.contains("{{") {
            let mistake = format!("cannot find start of regex ('{{{{') in {}", message.text);
            self.report(location, mistake);
            return None;
        }
        if let Err(reason) = message.enable_regexes() {
            self.report(location, format!("invalid expected regex: {reason}"));
        }
        Some(message)
    }
}
