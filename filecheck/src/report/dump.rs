//! `--dump-input`: the input, with each match and failure marked under its line.

use super::sheet::{Sheet, Tone};
use super::{Input, Source};
use crate::check_file::Directive;
use crate::directive::Kind;
use crate::engine::{Findings, MismatchKind};
use crate::options::{CheckOptions, Dump, DumpFilter};
use crate::text::printable;
use std::ops::Range;

const DEFAULT_CONTEXT: usize = 5;

pub(crate) const DUMP_HELP: &str = "\
--dump-input prints the input after the report. Each row is a line number and that line, with
its runs of blanks collapsed unless --strict-whitespace is given. Under a row, ^^^ marks a place,
followed by a directive's name, its line in the check file, and what happened there:

  error: ...      the directive failed here, or its search began here and found nothing
  matched         with -v, the directive matched here
  not found       with -vv, a -NOT found nothing in the range that begins here

A row of ... stands for lines left out by --dump-input-filter and --dump-input-context.
";

struct Annotation {
    range: Range<usize>,
    tone: Tone,
    note: String,
}

fn annotations(findings: &Findings) -> Vec<Annotation> {
    let annotation = |directive: &Directive, range, tone, what: &str| {
        let line = directive
            .pattern
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        Annotation {
            range,
            tone,
            note: format!("{}{line} {what}", printable(directive.name)),
        }
    };
    let successes = findings.successes.iter().map(|success| {
        let what = if success.directive.kind == Kind::Not {
            "not found"
        } else {
            "matched"
        };
        annotation(
            success.directive,
            success.range.clone(),
            Tone::Expected,
            what,
        )
    });
    let mismatches = findings.mismatches.iter().map(|mismatch| {
        let (range, what) = match &mismatch.problem {
            MismatchKind::WrongLine { found, .. } => (found, "error: match on wrong line"),
            MismatchKind::Excluded { found } => (found, "error: no match expected"),
            MismatchKind::Taken { found } => (found, "error: overlaps an earlier match"),
            MismatchKind::NotFound { .. } => (&mismatch.searched, "error: no match found"),
            MismatchKind::Obstacle(_) => (&mismatch.searched, "error: cannot search"),
        };
        annotation(mismatch.directive, range.clone(), Tone::Error, what)
    });
    let mut all: Vec<_> = successes.chain(mismatches).collect();
    all.sort_by_key(|annotation| annotation.range.start);
    all
}

pub(super) fn draw(
    sheet: &mut Sheet,
    findings: &Findings,
    check: &Source,
    input: &Input,
    options: &CheckOptions,
) {
    let text = input.source.text;
    let annotations = annotations(findings);
    let starts: Vec<_> = [0]
        .into_iter()
        .chain(memchr::memchr_iter(b'\n', text).map(|at| at + 1))
        .collect();
    let shown = shown_lines(&annotations, &starts, options);
    sheet.line(&format!(
        "\nInput file: {}\nCheck file: {}\n\nInput was:\n<<<<<<",
        input.source.name, check.name
    ));
    let mut pending = annotations.iter().peekable();
    for (index, (line, start)) in text.split(|&byte| byte == b'\n').zip(starts).enumerate() {
        let end = start + line.len();
        let here: Vec<_> =
            std::iter::from_fn(|| pending.next_if(|annotation| annotation.range.start <= end))
                .collect();
        if start == text.len() && here.is_empty() {
            break;
        }
        if shown[index] {
            sheet.full_row(&(index + 1).to_string(), line);
            for Annotation { range, tone, note } in here {
                sheet.underline(
                    line,
                    range.start - start..range.end.min(end) - start,
                    *tone,
                    note,
                );
            }
        } else if index == 0 || shown[index - 1] {
            sheet.row("...", b"");
        }
    }
    sheet.line(">>>>>>");
}

fn shown_lines(annotations: &[Annotation], starts: &[usize], options: &CheckOptions) -> Vec<bool> {
    let default = if options.dump == Dump::Always {
        DumpFilter::All
    } else {
        DumpFilter::Error
    };
    let filter = options.dump_filter.unwrap_or(default);
    let context = options
        .dump_context
        .unwrap_or(DEFAULT_CONTEXT)
        .min(starts.len());
    let line_of = |at| starts.partition_point(|&start| start <= at) - 1;
    let mut shown = vec![filter == DumpFilter::All; starts.len()];
    let mut filled = 0;
    for annotation in annotations
        .iter()
        .filter(|each| filter > DumpFilter::Error || each.tone == Tone::Error)
    {
        let Range { start, end } = annotation.range;
        let last = line_of(if filter == DumpFilter::AnnotationFull {
            end
        } else {
            start
        });
        let from = line_of(start).saturating_sub(context).max(filled);
        filled = filled.max(starts.len().min(last + context + 1));
        shown[from..filled].fill(true);
    }
    shown
}
