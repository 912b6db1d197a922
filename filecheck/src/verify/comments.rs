//! Reads each side's comments into directives, and joins the two lists.

use super::message::Message;
use super::parse::{Line, Parser, Place, Target};
use super::records::{Sides, merge_sides};
use super::tokens::{self, Name, Wanted};
use super::{
    Comment, Diagnostic, Failure, FailureKind, Location, Options, ResolveFile, Severity, Side,
};
use crate::text::{count_newlines, line_start, offset_in};
use std::collections::BTreeMap;
use std::ops::Range;

pub(super) struct Directive {
    /// As written, such as `expected-error-re`.
    pub(super) name: String,
    pub(super) location: Location,
    pub(super) severity: Severity,
    /// The side that the directive names.
    pub(super) side: Option<Side>,
    pub(super) target: Target,
    pub(super) min: u32,
    pub(super) max: u32,
    pub(super) message: Message,
}

#[derive(Default)]
pub(super) struct Expectations {
    /// Each with the sides that read it.
    pub(super) directives: Vec<(Sides, Directive)>,
    /// As in Clang, a malformed directive is itself a diagnostic, which another may expect.
    pub(super) mistakes: Vec<Diagnostic>,
    pub(super) near_misses: Vec<Failure>,
    /// Whether there is any directive, counting malformed ones and `expected-no-diagnostics`.
    pub(super) any: bool,
    /// The sides that read `expected-no-diagnostics`.
    pub(super) silent: Vec<Side>,
}

pub(super) fn read(options: &Options, comments: &[Comment], resolve: ResolveFile) -> Expectations {
    let prefixes = options.prefixes();
    let mut expectations = Expectations::default();
    let (mut directives, mut near_misses) = (Vec::new(), Vec::new());
    for side in Side::BOTH {
        let mut reader = Reader {
            side,
            prefixes: &prefixes,
            strict: options.strict,
            resolve,
            state: State::default(),
        };
        for comment in comments.iter().filter(|comment| comment.side == side) {
            reader.read(comment);
            for (at, message) in tokens::near_misses(comment.text.as_bytes(), &prefixes) {
                let location = locate(&comment.location, comment.text.as_bytes(), at);
                near_misses.push((
                    side,
                    location.clone(),
                    Failure::new(FailureKind::NearMiss, Some(location), message),
                ));
            }
        }
        reader.check_markers();
        let state = reader.state;
        expectations.any |= state.expects || state.expects_none.is_some();
        expectations.silent.extend(state.expects_none.map(|_| side));
        expectations.mistakes.extend(state.mistakes);
        directives.extend(
            state
                .directives
                .into_iter()
                .map(|each| (side, (each.location.clone(), each.target.clone()), each)),
        );
    }
    expectations.directives = merge_sides(directives);
    expectations.near_misses = merge_sides(near_misses)
        .into_iter()
        .map(|(_, failure)| failure)
        .collect();
    expectations
}

/// The place of the byte at `at` in the `text` of the comment that begins at `start`.
fn locate(start: &Location, text: &[u8], at: usize) -> Location {
    let lines = count_newlines(&text[..at]) as u32;
    let margin = if lines == 0 { start.column } else { 1 };
    Location::new(
        &start.file,
        start.line.saturating_add(lines),
        margin.saturating_add((at - line_start(text, at)) as u32),
    )
    .with_physical_line(start.physical_line.saturating_add(lines))
}

#[derive(Default)]
struct Marker {
    definitions: Vec<Location>,
    first_use: Option<Location>,
    /// The directives that used the marker before it was defined.
    waiting: Vec<Directive>,
}

#[derive(Default)]
struct State {
    directives: Vec<Directive>,
    mistakes: Vec<Diagnostic>,
    markers: BTreeMap<String, Marker>,
    expects: bool,
    /// The first `-no-diagnostics` directive.
    expects_none: Option<String>,
}

struct Reader<'a> {
    side: Side,
    prefixes: &'a [&'a str],
    strict: bool,
    resolve: ResolveFile<'a>,
    state: State,
}

impl Reader<'_> {
    fn report(&mut self, severity: Severity, location: &Location, message: String) {
        self.state.mistakes.push(Diagnostic::new(
            self.side,
            severity,
            Some(location.clone()),
            message,
        ));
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
            self.define_marker(marker, &comment.location);
        }
        let mut from = 0;
        while let Some((start, word)) = tokens::next_word(text, from) {
            from = start + word.len();
            let Some(name) = Name::parse(word, self.prefixes) else {
                continue;
            };
            match (self.admit(word, name), name) {
                (Err(message), _) => self.report(Severity::Error, &comment.location, message),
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
        let place_of = |at| locate(&comment.location, comment.text.as_bytes(), at);
        let mut parser = Parser {
            rest: &text[name.end..],
            comment: &comment.location,
            regex: wanted.regex,
            resolve: self.resolve,
        };
        let parsed = parser.arguments();
        let end = text.len() - parser.rest.len();
        let arguments = match parsed {
            Ok(arguments) => arguments,
            Err(message) => {
                self.report(Severity::Error, &place_of(end), message);
                return end;
            }
        };
        let content = place_of(offset_in(text, arguments.text).unwrap_or(end));
        let Some(message) = self.message(arguments.text, wanted.regex, &content) else {
            return text.len();
        };
        let directive = Directive {
            location: place_of(name.start),
            name: String::from_utf8_lossy(&text[name]).into(),
            severity: wanted.severity,
            side: wanted.side,
            target: Target::default(),
            min: arguments.min,
            max: arguments.max,
            message,
        };
        self.attach(directive, arguments.place, &comment.location);
        end
    }

    /// `-no-diagnostics` and the other directives exclude each other.
    fn admit(&mut self, word: &str, name: Name) -> Result<(), String> {
        let refuse = |what: &str| Err(format!("'{word}' directive cannot follow {what}"));
        match (name, &self.state.expects_none) {
            (Name::NoDiagnostics, _) if self.state.expects => {
                return refuse("other expected directives");
            }
            (Name::NoDiagnostics, Some(_)) => {}
            (Name::NoDiagnostics, None) => self.state.expects_none = Some(word.into()),
            (Name::Expects(_), Some(first)) => return refuse(&format!("'{first}' directive")),
            (Name::Expects(_), None) => self.state.expects = true,
        }
        Ok(())
    }

    /// `None` for the one mistake after which Clang skips the rest of the comment.
    fn message(&mut self, written: &[u8], regex: bool, location: &Location) -> Option<Message> {
        let (message, error) = Message::new(&String::from_utf8_lossy(written), regex, self.strict);
        if regex && !message.text.contains("{{") {
            self.report(
                Severity::Error,
                location,
                format!("cannot find start of regex ('{{{{') in {}", message.text),
            );
            return None;
        }
        if let Some(reason) = error {
            self.report(
                Severity::Error,
                location,
                format!("invalid expected regex: {reason}"),
            );
        }
        Some(message)
    }

    fn attach(&mut self, directive: Directive, place: Place, comment: &Location) {
        let target = match place {
            Place::Known(target) => target,
            Place::Marker(name) => {
                let marker = self.state.markers.entry(name.into()).or_default();
                marker.first_use.get_or_insert_with(|| comment.clone());
                match marker.definitions.first() {
                    Some(definition) => {
                        Target::at(&definition.file, Line::Presumed(definition.line))
                    }
                    None => return marker.waiting.push(directive),
                }
            }
        };
        self.state.directives.push(Directive {
            target,
            ..directive
        });
    }

    fn define_marker(&mut self, name: &str, location: &Location) {
        let marker = self.state.markers.entry(name.into()).or_default();
        marker.definitions.push(location.clone());
        let here = |directive| Directive {
            target: Target::at(&location.file, Line::Presumed(location.line)),
            ..directive
        };
        self.state
            .directives
            .extend(marker.waiting.drain(..).map(here));
    }

    fn check_markers(&mut self) {
        for (name, marker) in std::mem::take(&mut self.state.markers) {
            match (&marker.first_use, marker.definitions.as_slice()) {
                (Some(used), []) => self.report(
                    Severity::Error,
                    used,
                    format!("use of undefined marker '{name}'"),
                ),
                (Some(used), [first, .., last]) => {
                    self.report(
                        Severity::Error,
                        used,
                        format!("reference to marker '{name}' is ambiguous"),
                    );
                    for definition in [first, last] {
                        self.report(
                            Severity::Note,
                            definition,
                            format!("ambiguous marker '{name}' is defined here"),
                        );
                    }
                }
                _ => {}
            }
        }
    }
}
