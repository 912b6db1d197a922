//! Pairs directives with diagnostics, first come first served as in Clang.

use super::comments::{Directive, Expectations};
use super::parse::Line;
use super::records::{Sides, merge_sides};
use super::{Diagnostic, Failure, FailureKind, Nearest, Options, Side};
use crate::posix::{Flags, Limit};
use crate::report::diff::{Difference, Likeness};
use crate::text::printable;
use rustc_hash::FxHashMap;

/// How many missing diagnostics are compared with the unexpected ones.
const COMPARED: usize = super::report::SHOWN;

struct Seen<'a> {
    diagnostic: &'a Diagnostic,
    /// The sides that gave it, less those that a directive has matched.
    unmatched: Sides,
    /// Whether a directive that names no side has matched it, which then stands for both.
    settled: bool,
    is_mistake: bool,
}

impl Seen<'_> {
    fn is_unexpected(&self) -> bool {
        !self.settled && !self.unmatched.is_empty()
    }

    fn lines(&self) -> impl Iterator<Item = Line> {
        self.diagnostic.location.iter().flat_map(Line::both)
    }

    fn is_at_target(&self, directive: &Directive) -> bool {
        let file = self
            .diagnostic
            .location
            .as_ref()
            .map(|location| &location.file);
        let target = &directive.target;
        target
            .line
            .is_none_or(|wanted| self.lines().any(|line| line == wanted))
            && (target.file.is_none() || target.file.as_ref() == file)
    }
}

struct Judge<'a> {
    seen: Vec<Seen<'a>>,
    /// Indices into `seen`, by line; under `None`, all of them.
    by_line: FxHashMap<Option<Line>, Vec<usize>>,
    two_sided: bool,
    strict: bool,
}

pub(super) fn judge(
    options: &Options,
    expectations: Expectations,
    diagnostics: &[Diagnostic],
) -> Vec<Failure> {
    let Expectations {
        mut directives,
        mistakes,
        any,
        silent,
        ..
    } = expectations;
    let mut judge = Judge::new(diagnostics, &mistakes, options.strict);
    judge.two_sided |= directives
        .iter()
        .any(|(read_by, _)| read_by.intersects(Sides::of(Side::Device)));
    // A directive for either side must not take the diagnostic that one for a single side needs.
    directives.sort_by_key(|(_, directive)| directive.side.is_none());
    let results: Vec<_> = directives
        .iter_mut()
        .map(|(read_by, directive)| judge.take_matches(directive, *read_by))
        .collect();

    for seen in &mut judge.seen {
        seen.settled &= !silent
            .iter()
            .any(|&side| seen.unmatched.intersects(Sides::of(side)));
    }

    let mut failures = Vec::new();
    if !any {
        let message = format!(
            "no expected directives found: consider use of '{}-no-diagnostics'",
            options.prefixes()[0]
        );
        failures.push(Failure::new(FailureKind::NoDirectives, None, message));
    }
    for ((_, directive), result) in directives.iter().zip(results) {
        match result {
            Ok(matched) if matched >= directive.min => {}
            Ok(matched) => {
                failures.push(judge.missing(directive, matched, failures.len() < COMPARED))
            }
            Err(limit) => failures.push(Failure::new(
                FailureKind::Malformed,
                Some(directive.location.clone()),
                limit.to_string(),
            )),
        }
    }
    let counts = |seen: &&Seen| {
        (options.strict && seen.is_mistake) || !options.ignored.contains(&seen.diagnostic.severity)
    };
    failures.extend(
        judge
            .seen
            .iter()
            .filter(|seen| seen.is_unexpected())
            .filter(counts)
            .map(|seen| judge.unexpected(seen)),
    );
    failures
}

impl<'a> Judge<'a> {
    fn new(diagnostics: &'a [Diagnostic], mistakes: &'a [Diagnostic], strict: bool) -> Self {
        let mut seen = Vec::new();
        for (list, is_mistake) in [(diagnostics, false), (mistakes, true)] {
            let merged = merge_sides(list.iter().map(|each| {
                (
                    each.side,
                    (each.severity, &each.location, &each.message),
                    each,
                )
            }));
            seen.extend(merged.into_iter().map(|(unmatched, diagnostic)| Seen {
                diagnostic,
                unmatched,
                settled: false,
                is_mistake,
            }));
        }
        let mut by_line = FxHashMap::<_, Vec<_>>::default();
        for (index, each) in seen.iter().enumerate() {
            for line in each.lines() {
                by_line.entry(Some(line)).or_default().push(index);
            }
        }
        by_line.insert(None, (0..seen.len()).collect());
        Self {
            seen,
            by_line,
            two_sided: diagnostics.iter().any(|each| each.side == Side::Device),
            strict,
        }
    }

    /// Gives `directive` as many diagnostics as it may have, and counts them.
    fn take_matches(&mut self, directive: &mut Directive, read_by: Sides) -> Result<u32, Limit> {
        let sides = directive.side.map_or(read_by, Sides::of);
        let mut matched = 0;
        for &index in self
            .by_line
            .get(&directive.target.line)
            .into_iter()
            .flatten()
        {
            if matched == directive.max {
                break;
            }
            let seen = &mut self.seen[index];
            if seen.unmatched.intersects(sides)
                && seen.diagnostic.severity == directive.severity
                && seen.is_at_target(directive)
                && directive.message.matches(&seen.diagnostic.message)?
            {
                seen.unmatched = seen.unmatched.without(sides);
                seen.settled |= directive.side.is_none();
                matched += 1;
            }
        }
        Ok(matched)
    }

    fn missing(&self, directive: &Directive, matched: u32, compare: bool) -> Failure {
        let place = match (&directive.target.file, directive.target.line) {
            (None, _) => "anywhere".into(),
            (Some(file), None) => format!("in {file}"),
            (Some(file), Some(Line::Presumed(line) | Line::Physical(line)))
                if *file == directive.location.file =>
            {
                format!("on line {line}")
            }
            (Some(file), Some(Line::Presumed(line) | Line::Physical(line))) => {
                format!("at {file}:{line}")
            }
        };
        let text = printable(directive.message.text.as_bytes());
        let message = match matched {
            0 => format!("'{}' expected but not seen {place}: {text}", directive.name),
            _ => format!(
                "'{}' expected {} times but seen {matched} {place}: {text}",
                directive.name, directive.min
            ),
        };
        let nearest = compare
            .then(|| self.nearest(directive))
            .flatten()
            .map(Box::new);
        Failure {
            nearest,
            ..Failure::new(
                FailureKind::Missing,
                Some(directive.location.clone()),
                message,
            )
        }
    }

    /// The likest unexpected diagnostic: at the right place if there is one, or else anywhere.
    fn nearest(&self, directive: &Directive) -> Option<Nearest> {
        let segments = directive.message.segments();
        let mut likeness = Likeness::new(&segments);
        let unexpected = self
            .seen
            .iter()
            .filter(|seen| seen.is_unexpected() && !seen.is_mistake);
        let candidates = unexpected.map(|seen| (seen, seen.diagnostic.message.as_bytes()));
        let at_target = candidates
            .clone()
            .filter(|(seen, _)| seen.is_at_target(directive));
        let seen = likeness
            .nearest(at_target)
            .or_else(|| likeness.nearest(candidates))?;
        let Diagnostic {
            severity,
            location,
            message,
            ..
        } = seen.diagnostic;
        let place = location
            .as_ref()
            .map_or("with no location".into(), |location| {
                format!("at {location}")
            });
        Some(Nearest {
            difference: Difference::new(
                &segments,
                message.as_bytes(),
                Flags::default(),
                self.strict,
            ),
            message: message.clone(),
            note: format!("the {} {place}{}", severity.name(), self.side_note(seen)),
        })
    }

    fn side_note(&self, seen: &Seen) -> String {
        let side = seen.unmatched.single().filter(|_| self.two_sided);
        side.map(|side| format!(" on the {} side", side.name()))
            .unwrap_or_default()
    }

    fn unexpected(&self, seen: &Seen) -> Failure {
        let Diagnostic {
            severity,
            location,
            message,
            ..
        } = seen.diagnostic;
        let message = printable(message.as_bytes());
        if seen.is_mistake {
            return Failure::new(FailureKind::Malformed, location.clone(), message);
        }
        let message = format!(
            "{} seen but not expected{}: {message}",
            severity.name(),
            self.side_note(seen)
        );
        Failure::new(FailureKind::Unexpected, location.clone(), message)
    }
}
