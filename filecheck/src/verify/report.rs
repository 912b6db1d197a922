//! Draws a verdict.

use super::Location;
use super::directive::VerifyDirective;
use super::verdict::{Discrepancy, Unmatched, Verdict};
use crate::posix::Flags;
use crate::report::diff::{Difference, Likeness};
use crate::report::sheet::{Sheet, Tone};
use crate::text::printable;

const PROGRAM: &str = "-verify";
/// How many failures, and how many warnings, a report lists.
const SHOWN: usize = 50;

pub(super) fn render(verdict: &Verdict, color: bool) -> String {
    let mut sheet = Sheet::new(color);
    for (list, tone, noun) in [
        (&verdict.warnings, Tone::Warning, "warnings"),
        (&verdict.failures, Tone::Error, "failures"),
    ] {
        for failure in list.iter().take(SHOWN) {
            let place = location(failure).map_or(PROGRAM.into(), ToString::to_string);
            sheet.heading(&place, tone, &headline(failure));
            if let Discrepancy::Missing { directive, .. } = failure
                && let Some(nearest) = nearest(directive, &verdict.unmatched)
            {
                compare(&mut sheet, directive, nearest);
            }
        }
        if list.len() > SHOWN {
            sheet.line(&format!(
                "{PROGRAM}: showing {SHOWN} of {} {noun}",
                list.len()
            ));
        }
    }
    sheet.finish()
}

fn location(failure: &Discrepancy) -> Option<&Location> {
    match failure {
        Discrepancy::NoDirectives { .. } => None,
        Discrepancy::Missing { directive, .. } => Some(&directive.location),
        Discrepancy::Unexpected(unmatched) => unmatched.diagnostic.location.as_ref(),
        Discrepancy::Mistake { location, .. } => location.as_ref(),
    }
}

fn headline(failure: &Discrepancy) -> String {
    match failure {
        Discrepancy::NoDirectives { prefix } => {
            format!("no expected directives found: consider use of '{prefix}-no-diagnostics'")
        }
        Discrepancy::Missing { directive, matched } => {
            let shortfall = match matched {
                0 => "but not seen".into(),
                _ => format!("{} times but seen {matched}", directive.count.start()),
            };
            let (name, text) = (&directive.name, &directive.message.text);
            format!(
                "'{name}' expected {shortfall} {}: {text}",
                target(directive)
            )
        }
        Discrepancy::Unexpected(unmatched) => format!(
            "{} seen but not expected{}: {}",
            unmatched.diagnostic.severity.name(),
            side_note(unmatched),
            unmatched.diagnostic.message
        ),
        Discrepancy::Mistake { message, .. } => message.clone(),
    }
}

fn target(directive: &VerifyDirective) -> String {
    match (&directive.target.file, directive.target.line) {
        (None, _) => "anywhere".into(),
        (Some(file), None) => format!("in {file}"),
        (Some(file), Some(line)) if *file == directive.location.file => {
            format!("on line {}", line.number())
        }
        (Some(file), Some(line)) => format!("at {file}:{}", line.number()),
    }
}

fn side_note(unmatched: &Unmatched) -> String {
    let note = unmatched
        .side
        .map(|side| format!(" on the {} side", side.name()));
    note.unwrap_or_default()
}

/// The likest unmatched diagnostic: at the right place if there is one, or else anywhere.
fn nearest<'a>(directive: &VerifyDirective, unmatched: &'a [Unmatched]) -> Option<&'a Unmatched> {
    let mut likeness = Likeness::new(&directive.message.segments());
    let candidates = unmatched
        .iter()
        .map(|each| (each, each.diagnostic.message.as_bytes()));
    let at_target = candidates
        .clone()
        .filter(|(each, _)| directive.target.includes(each.diagnostic.location.as_ref()));
    likeness
        .nearest(at_target)
        .or_else(|| likeness.nearest(candidates))
}

fn compare(sheet: &mut Sheet, directive: &VerifyDirective, unmatched: &Unmatched) {
    let (expected, seen) = (&directive.message, &unmatched.diagnostic);
    let text = seen.message.as_bytes();
    let difference = Difference::new(
        &expected.segments(),
        text,
        Flags::default(),
        expected.extent,
    );
    let place = match &seen.location {
        Some(location) => format!("at {location}"),
        None => "with no location".into(),
    };
    let note = format!(
        "the {} {place}{}",
        seen.severity.name(),
        side_note(unmatched)
    );
    difference.draw_expected(sheet);
    let note = printable(note.as_bytes());
    sheet.marked_row("seen", text, &difference.found_marks, Tone::Error, &note);
}
