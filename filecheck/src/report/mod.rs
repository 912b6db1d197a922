//! Draws FileCheck's failures. However big the input, a report stays short unless a dump is asked for.

pub(crate) mod diff;
mod dump;
mod mismatch;
mod script_line;
pub(crate) mod sheet;

pub(crate) use dump::DUMP_HELP;

use crate::check_file::Directive;
use crate::directive::Kind;
use crate::engine::{DETAILED, Findings};
use crate::options::{CheckOptions, Dump};
use crate::parse_error::ParseError;
use crate::text::{count_newlines, line_around, line_start, offset_in, printable};
use crate::warning::Warning;
use mismatch::Explanation;
pub use script_line::ScriptLine;
use sheet::{Sheet, Tone};
use std::cell::Cell;
use std::ops::Range;
use std::path::Path;

const PROGRAM: &str = "FileCheck";

/// A file's canonical text, and what to call it.
pub(crate) struct Source<'a> {
    pub(crate) name: String,
    pub(crate) text: &'a [u8],
    /// The last position asked about, and its line: the next one is usually near.
    known: Cell<(usize, usize)>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(path: &Path, text: &'a [u8]) -> Self {
        let name = if path == "-" {
            "<stdin>".into()
        } else {
            path.display().to_string()
        };
        Self {
            name,
            text,
            known: Cell::new((0, 1)),
        }
    }

    pub(crate) fn offset_of(&self, part: &[u8]) -> Option<usize> {
        offset_in(self.text, part).filter(|_| !self.text.is_empty())
    }

    pub(crate) fn line_of(&self, at: usize) -> usize {
        let (known, line) = self.known.get();
        let between = count_newlines(&self.text[at.min(known)..at.max(known)]);
        let line = if at < known {
            line - between
        } else {
            line + between
        };
        self.known.set((at, line));
        line
    }

    fn place(&self, at: usize) -> String {
        format!(
            "{}:{}:{}",
            self.name,
            self.line_of(at),
            at - line_start(self.text, at) + 1
        )
    }
}

pub(crate) struct Input<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) printed_by: Option<&'a dyn Fn(u64) -> Option<ScriptLine>>,
    /// With `printed_by`, where each line started before the text was made canonical.
    pub(crate) line_starts: Vec<u64>,
}

impl Input<'_> {
    fn label(&self, at: usize) -> String {
        format!("input:{}", self.source.line_of(at))
    }

    /// Draws the line on which `range` starts.
    fn quote(&self, sheet: &mut Sheet, range: Range<usize>, tone: Tone, note: &str) {
        let line = line_around(self.source.text, range.start);
        let mark = range.start - line.start..range.end.min(line.end) - line.start;
        sheet.marked_row(
            &self.label(range.start),
            &self.source.text[line],
            &[mark],
            tone,
            note,
        );
    }

    /// Names the script line that printed the byte at `at`.
    fn credit(&self, sheet: &mut Sheet, at: usize) {
        let Some(printed_by) = self.printed_by else {
            return;
        };
        let column = at - line_start(self.source.text, at);
        if let Some(ScriptLine { file, line, text }) =
            printed_by(self.line_starts[self.source.line_of(at) - 1] + column as u64)
        {
            sheet.row(
                "printed by",
                format!("{file}:{line}: {}", text.trim()).as_bytes(),
            );
        }
    }
}

pub(crate) struct Report {
    sheet: Sheet,
}

impl Report {
    pub(crate) fn new(color: bool) -> Self {
        Self {
            sheet: Sheet::new(color),
        }
    }

    pub(crate) fn finish(self) -> String {
        self.sheet.finish()
    }

    pub(crate) fn error(&mut self, message: &str) {
        self.sheet.heading(PROGRAM, Tone::Error, message);
    }

    pub(crate) fn parse_error(
        &mut self,
        check: &Source,
        options: &CheckOptions,
        error: &ParseError,
    ) {
        self.mistake(check, options, error.at, Tone::Error, &error.message);
    }

    pub(crate) fn ignored_error(
        &mut self,
        check: &Source,
        options: &CheckOptions,
        error: &ParseError,
    ) {
        let message = format!("{}; the rest of this pattern is ignored", error.message);
        self.mistake(check, options, error.at, Tone::Warning, &message);
    }

    /// Points at `part`, which is in the check file, in an option, or nowhere.
    fn mistake(
        &mut self,
        check: &Source,
        options: &CheckOptions,
        part: &[u8],
        tone: Tone,
        message: &str,
    ) {
        let definitions = options.definitions.iter().map(|text| ("-D", text));
        let mut arguments = definitions.chain(
            options
                .implicit_check_not
                .iter()
                .map(|text| ("pattern", text)),
        );
        let (place, label, text, at) = if let Some(at) = check.offset_of(part) {
            let line = line_around(check.text, at);
            (
                check.place(at),
                "directive",
                &check.text[line.clone()],
                at - line.start,
            )
        } else if let Some((label, text, at)) =
            arguments.find_map(|(label, text)| Some((label, text, offset_in(text, part)?)))
        {
            ("command line".into(), label, text.as_slice(), at)
        } else {
            return self.sheet.heading(&check.name, tone, message);
        };
        self.sheet.heading(&place, tone, message);
        self.sheet
            .marked_row(label, text, std::slice::from_ref(&(at..at)), tone, "");
    }

    pub(crate) fn near_misses(&mut self, check: &Source, warnings: &[Warning], strict: bool) {
        let tone = if strict { Tone::Error } else { Tone::Warning };
        for warning in warnings.iter().take(DETAILED) {
            self.sheet.heading(
                &format!("{}:{}", check.name, warning.line),
                tone,
                &warning.message,
            );
        }
        self.left_out(warnings.len(), "near misses");
    }

    pub(crate) fn findings(
        &mut self,
        findings: &Findings,
        check: &Source,
        input: &Input,
        options: &CheckOptions,
    ) {
        let dump = options.dump == Dump::Always
            || (options.dump == Dump::Fail && !findings.mismatches.is_empty());
        for success in findings.successes.iter().filter(|_| !dump) {
            let (message, note) = match success.directive.kind {
                Kind::Not => (
                    "excluded string not found in input",
                    "the search began here",
                ),
                _ => ("expected string found in input", "found here"),
            };
            let message = format!("{}: {message}", printable(success.directive.name));
            directive_heading(
                &mut self.sheet,
                check,
                success.directive,
                Tone::Note,
                &message,
            );
            input.quote(&mut self.sheet, success.range.clone(), Tone::Expected, note);
        }
        for mismatch in findings.mismatches.iter().take(DETAILED) {
            Explanation {
                sheet: &mut self.sheet,
                mismatch,
                input,
                options,
            }
            .draw(check);
        }
        self.left_out(findings.mismatches.len(), "failures");
        if dump {
            dump::draw(&mut self.sheet, findings, check, input, options);
        }
    }

    fn left_out(&mut self, total: usize, what: &str) {
        if total > DETAILED {
            self.sheet
                .line(&format!("{PROGRAM}: showing {DETAILED} of {total} {what}"));
        }
    }
}

fn directive_heading(
    sheet: &mut Sheet,
    check: &Source,
    directive: &Directive,
    tone: Tone,
    message: &str,
) {
    match check
        .offset_of(directive.text)
        .filter(|_| directive.pattern.line.is_some())
    {
        Some(at) => {
            sheet.heading(&check.place(at), tone, message);
            sheet.row(
                "directive",
                check.text[line_around(check.text, at)].trim_ascii(),
            );
        }
        None => {
            sheet.heading("command line", tone, message);
            sheet.row(
                "option",
                &[b"--implicit-check-not=", directive.text].concat(),
            );
        }
    }
}
