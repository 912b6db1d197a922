//! Explains one failed directive.

use super::diff::{Difference, Likeness};
use super::sheet::{Sheet, Tone};
use super::{Input, Source};
use crate::directive::Kind;
use crate::engine::{Mismatch, MismatchKind};
use crate::options::CheckOptions;
use crate::pattern::Extent;
use crate::text::{count_newlines, line_around, printable};
use std::ops::Range;

/// How much of the range searched is scanned for the nearest line.
const NEAREST_WITHIN: usize = 1 << 20;
/// How many lines are shown after the start of the search when none is near.
const FOLLOWING_LINES: usize = 3;
/// The least of a long line that is compared with a pattern.
const NARROWEST: usize = 200;
const SHOWN_VALUES: usize = 10;

pub(super) struct Explanation<'a> {
    pub(super) sheet: &'a mut Sheet,
    pub(super) mismatch: &'a Mismatch<'a>,
    pub(super) input: &'a Input<'a>,
    pub(super) options: &'a CheckOptions,
}

impl Explanation<'_> {
    pub(super) fn draw(&mut self, check: &Source) {
        let Mismatch {
            directive,
            problem,
            searched,
            values,
            misses,
            ..
        } = self.mismatch;
        super::directive_heading(
            self.sheet,
            check,
            directive,
            Tone::Error,
            &self.mismatch.headline(),
        );
        for (name, value) in values.iter().take(SHOWN_VALUES) {
            self.sheet
                .row("with", &[name, &b" = \""[..], value, b"\""].concat());
        }
        let mut has_evidence = true;
        match problem {
            _ if !misses.is_empty() => {
                for miss in misses.iter().take(SHOWN_VALUES) {
                    self.evidence(miss.found.clone(), &miss.explanation);
                }
            }
            MismatchKind::Obstacle(_) => {}
            MismatchKind::Excluded { found } => self.evidence(found.clone(), "found here"),
            MismatchKind::Taken { found } => self.evidence(
                found.clone(),
                "found here, but an earlier -DAG has matched that",
            ),
            MismatchKind::WrongLine { found, breaks } => {
                self.compare_required_line();
                let note = match breaks {
                    0 => "found here, on the line of the previous match".into(),
                    1 => "found here, on the line after the previous match".into(),
                    _ => format!("found here, {breaks} lines after the previous match"),
                };
                self.evidence(found.clone(), &note);
            }
            MismatchKind::NotFound { .. } => has_evidence = self.not_found(),
        }
        self.input.quote(
            self.sheet,
            searched.start..searched.start,
            Tone::Note,
            "the search began here",
        );
        if !has_evidence {
            self.following_lines();
        }
        if matches!(problem, MismatchKind::NotFound { .. })
            && searched.end < self.input.source.text.len()
        {
            self.input.quote(
                self.sheet,
                searched.end..searched.end,
                Tone::Note,
                "and ended here, at the next label",
            );
        }
    }

    fn evidence(&mut self, found: Range<usize>, note: &str) {
        self.input
            .quote(self.sheet, found.clone(), Tone::Error, note);
        self.input.credit(self.sheet, found.start);
    }

    /// Returns whether it found a line worth showing.
    fn not_found(&mut self) -> bool {
        let Mismatch {
            searched,
            elsewhere,
            expected,
            ..
        } = self.mismatch;
        let mut compared = self.compare_required_line();
        if !compared
            && let Some(line) = Likeness::new(expected)
                .nearest(self.lines(searched.clone()))
                .or_else(|| self.only_line())
        {
            self.compare(line, "the nearest line");
            compared = true;
        }
        if let Some(found) = elsewhere {
            let place = if found.start < searched.start {
                "before the search began"
            } else {
                "past the next label"
            };
            self.evidence(found.clone(), &format!("it matches here, {place}"));
        }
        compared
    }

    /// The one line in the range searched that is not blank, if there is just one.
    fn only_line(&self) -> Option<Range<usize>> {
        let mut filled = self
            .lines(self.mismatch.searched.clone())
            .filter(|(_, text)| !text.trim_ascii().is_empty());
        // A range that ends early ends with a label's line, which is no candidate.
        let has_label = self.mismatch.searched.end < self.input.source.text.len();
        filled
            .next()
            .filter(|_| filled.next().is_none() && !has_label && self.mismatch.elsewhere.is_none())
            .map(|(line, _)| line)
    }

    /// Each line, or part of one, at the start of `range`.
    fn lines(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &[u8])> {
        let text =
            &self.input.source.text[range.start..range.end.min(range.start + NEAREST_WITHIN)];
        let mut next = range.start;
        text.split(|&byte| byte == b'\n').map(move |line| {
            let start = next;
            next += line.len() + 1;
            (start..start + line.len(), line)
        })
    }

    /// Compares the pattern with the one line that it may be on, if its kind fixes one.
    fn compare_required_line(&mut self) -> bool {
        let (index, note) = match self.mismatch.directive.kind {
            Kind::Same => (0, "the rest of the line"),
            Kind::Next | Kind::Empty => (1, "the next line"),
            _ => return false,
        };
        let line = self
            .lines(self.mismatch.searched.clone())
            .nth(index)
            .map(|(line, _)| line);
        let Some(line) = line.filter(|line| line.start < self.input.source.text.len()) else {
            return false;
        };
        if self.mismatch.directive.kind == Kind::Empty {
            self.evidence(line, "the next line is not empty");
        } else {
            self.compare(line, note);
        }
        true
    }

    fn compare(&mut self, part: Range<usize>, note: &str) {
        let text = self.input.source.text;
        let line = line_around(text, part.start);
        let part = self.narrow(part);
        let difference = Difference::new(
            &self.mismatch.expected,
            &text[part.clone()],
            self.options.regex_flags(),
            Extent::Part,
        );
        let shift = part.start - line.start;
        let marks: Vec<_> = difference
            .found_marks
            .iter()
            .map(|mark| mark.start + shift..mark.end + shift)
            .collect();
        difference.draw_expected(self.sheet);
        self.sheet.marked_row(
            &self.input.label(line.start),
            &text[line.clone()],
            &marks,
            Tone::Error,
            note,
        );
        self.input.credit(
            self.sheet,
            marks
                .first()
                .map_or(part.start, |mark| line.start + mark.start),
        );
    }

    /// The stretch of a long line that is most like the pattern.
    fn narrow(&self, part: Range<usize>) -> Range<usize> {
        let step = self.mismatch.directive.text.len().max(NARROWEST / 2);
        let windows = part
            .clone()
            .step_by(step)
            .map(|start| start..part.end.min(start + 2 * step));
        let candidates = windows.map(|window| (window.clone(), &self.input.source.text[window]));
        let is_long = part.len() > 4 * step;
        is_long
            .then(|| Likeness::new(&self.mismatch.expected).nearest(candidates))
            .flatten()
            .unwrap_or(part)
    }

    fn following_lines(&mut self) {
        let (text, searched) = (self.input.source.text, &self.mismatch.searched);
        let lines: Vec<_> = self
            .lines(searched.clone())
            .map(|(line, _)| line)
            .take(1 + FOLLOWING_LINES)
            .collect();
        let mut first_output = lines.iter().find(|line| !line.is_empty());
        for (index, line) in lines
            .iter()
            .enumerate()
            .filter(|(_, line)| line.start < searched.end)
        {
            if index > 0 {
                self.sheet
                    .row(&self.input.label(line.start), &text[line.clone()]);
            }
            if first_output.take_if(|first| *first == line).is_some() {
                self.input.credit(self.sheet, line.start);
            }
        }
        let shown_to = lines
            .last()
            .map_or(searched.start, |line| line.end + 1)
            .min(searched.end);
        let summary = match count_newlines(&text[shown_to..searched.end]) {
            0 if text[searched.clone()].trim_ascii().is_empty() => {
                "there is no more input to search".into()
            }
            0 => return,
            more => format!(
                "{more} more, with nothing close to '{}'",
                printable(self.mismatch.directive.text)
            ),
        };
        self.sheet.row("...", summary.as_bytes());
    }
}
