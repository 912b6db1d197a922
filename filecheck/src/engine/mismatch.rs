//! A failed directive, as data for the report.

use crate::check_file::Directive;
use crate::directive::Kind;
use crate::number_format::NoValue;
use crate::pattern::{Obstacle, Part, Searcher, Segment};
use crate::text::{line_around, printable};
use crate::tolerance::Miss;
use crate::variables::Variables;
use std::borrow::Cow;
use std::ops::Range;

/// How many mismatches a report explains.
pub(crate) const DETAILED: usize = 10;
/// How far outside its range a directive that found nothing is looked for.
const LOOK_AROUND: usize = 1 << 20;

#[derive(Debug)]
pub(crate) enum MismatchKind {
    /// Nothing matches, after `matched` of a `-COUNT` did.
    NotFound {
        matched: u32,
    },
    /// The first match is `breaks` lines after the previous directive's.
    WrongLine {
        found: Range<usize>,
        breaks: usize,
    },
    Excluded {
        found: Range<usize>,
    },
    /// Every match overlaps that of an earlier `-DAG`.
    Taken {
        found: Range<usize>,
    },
    Obstacle(Obstacle),
}

#[derive(Debug)]
pub(crate) struct Mismatch<'a> {
    pub(crate) directive: &'a Directive<'a>,
    pub(crate) problem: MismatchKind,
    pub(crate) searched: Range<usize>,
    pub(crate) expected: Vec<Segment<'a>>,
    /// Each variable or expression that the directive uses, with its value.
    pub(crate) values: Vec<(&'a [u8], Cow<'a, [u8]>)>,
    /// A match outside the range searched.
    pub(crate) elsewhere: Option<Range<usize>>,
    /// The numbers outside their tolerances, at a place where all else matches.
    pub(crate) misses: Vec<Miss>,
}

impl<'a> Mismatch<'a> {
    pub(super) fn new(
        directive: &'a Directive<'a>,
        problem: MismatchKind,
        searched: Range<usize>,
        variables: &Variables<'a>,
    ) -> Self {
        let (mut expected, mut values) = (Vec::new(), Vec::new());
        for part in &directive.pattern.parts {
            let text = part.text(variables).ok().flatten();
            match part {
                Part::Regex(fragment) => expected.push(Segment::Regex(&fragment.source)),
                Part::Backreference(_, id) => expected.push(Segment::Block(variables[*id].name)),
                Part::Tolerance(_, tolerance) => expected.push(Segment::Block(tolerance.source)),
                Part::String(id) => {
                    values.extend(text.clone().map(|text| (variables[*id].name, text)))
                }
                Part::Number(number) => {
                    values.extend(text.clone().map(|text| (number.source, text)))
                }
                _ => {}
            }
            expected.extend(text.map(Segment::Text));
        }
        values.sort();
        values.dedup();
        Self {
            directive,
            problem,
            searched,
            expected,
            values,
            elsewhere: None,
            misses: Vec::new(),
        }
    }

    /// Finds how far off the numbers are, if the directive has tolerances.
    pub(super) fn measure(&mut self, searcher: &mut Searcher<'a>, input: &[u8]) {
        let pattern = &self.directive.pattern;
        let is_absent = matches!(
            self.problem,
            MismatchKind::NotFound { .. } | MismatchKind::WrongLine { .. }
        );
        if !is_absent || pattern.tolerances().next().is_none() {
            return;
        }
        let Range { start, end } = self.searched;
        let line_end = line_around(input, start).end;
        let range = match self.directive.kind {
            Kind::Same => start..line_end,
            Kind::Next => line_around(input, end.min(line_end + 1)),
            _ => start..start + LOOK_AROUND,
        };
        self.misses = searcher.misses(pattern, range.start..range.end.min(end));
    }

    /// Text that is there but out of order is a common cause, and invisible in the range searched.
    pub(super) fn look_elsewhere(&mut self, searcher: &mut Searcher<'a>, input: &[u8]) {
        if !matches!(self.problem, MismatchKind::NotFound { matched: 0 })
            || self.directive.kind == Kind::Empty
        {
            return;
        }
        let Range { start, end } = self.searched;
        let line_start = |at| crate::text::line_start(input, at);
        let before = line_start(start.saturating_sub(LOOK_AROUND))..line_around(input, start).end;
        let after = line_start(end)..input.len().min(end + LOOK_AROUND);
        self.elsewhere = [before, after].into_iter().find_map(|range| {
            let found = searcher.peek(&self.directive.pattern, range).ok()??;
            (found.start < start || found.end > end).then_some(found)
        });
    }

    /// One line that says what is wrong, in LLVM's words where it has some.
    pub(crate) fn headline(&self) -> String {
        let problem = match (&self.problem, self.directive.kind) {
            (MismatchKind::NotFound { matched }, Kind::Plain(count @ 2..)) => {
                format!(
                    "expected string not found in input ({} out of {count})",
                    matched + 1
                )
            }
            (MismatchKind::NotFound { .. } | MismatchKind::Taken { .. }, _) => {
                "expected string not found in input".into()
            }
            (MismatchKind::WrongLine { .. }, Kind::Same) => {
                "is not on the same line as the previous match".into()
            }
            (MismatchKind::WrongLine { breaks: 0, .. }, _) => {
                "is on the same line as previous match".into()
            }
            (MismatchKind::WrongLine { .. }, _) => {
                "is not on the line after the previous match".into()
            }
            (MismatchKind::Excluded { .. }, _) => "excluded string found in input".into(),
            (MismatchKind::Obstacle(Obstacle::NoValue(reason)), _) => reason.to_string(),
            (MismatchKind::Obstacle(Obstacle::Limit(limit)), _) => limit.to_string(),
        };
        let distance = self.misses.first().map_or(String::new(), |miss| {
            format!(": a number is {}", miss.explanation)
        });
        format!("{}: {problem}{distance}", printable(self.directive.name))
    }

    pub(crate) fn exit_code(&self) -> u8 {
        match self.problem {
            MismatchKind::Obstacle(Obstacle::Limit(_) | Obstacle::NoValue(NoValue::TooLarge)) => {
                crate::exit::ERROR
            }
            _ => crate::exit::MISMATCH,
        }
    }
}
