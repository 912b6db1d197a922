//! Draws a verdict.

use super::{Failure, Verdict};
use crate::report::sheet::{Sheet, Tone};
use crate::text::printable;

/// How many failures, and how many warnings, a report lists.
pub(super) const SHOWN: usize = 50;

pub(super) fn render(verdict: &Verdict, color: bool) -> String {
    let mut sheet = Sheet::new(color);
    for (list, tone, noun) in [
        (&verdict.warnings, Tone::Warning, "warnings"),
        (&verdict.failures, Tone::Error, "failures"),
    ] {
        list.iter()
            .take(SHOWN)
            .for_each(|failure| draw(&mut sheet, failure, tone));
        if list.len() > SHOWN {
            sheet.line(&format!(
                "-verify: showing {SHOWN} of {} {noun}",
                list.len()
            ));
        }
    }
    sheet.finish()
}

fn draw(sheet: &mut Sheet, failure: &Failure, tone: Tone) {
    let place = failure
        .location
        .as_ref()
        .map_or("-verify".into(), ToString::to_string);
    sheet.heading(&place, tone, &failure.message);
    if let Some(nearest) = &failure.nearest {
        let (difference, note) = (&nearest.difference, printable(nearest.note.as_bytes()));
        sheet.marked_row(
            "expected",
            &difference.expected,
            &difference.expected_marks,
            Tone::Expected,
            "",
        );
        sheet.marked_row(
            "seen",
            nearest.message.as_bytes(),
            &difference.found_marks,
            Tone::Error,
            &note,
        );
    }
}
