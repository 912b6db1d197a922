//! Draws headings, and labelled rows of text with marks under them.

use crate::text::printable;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

const LABEL_WIDTH: usize = 12;
/// How many bytes of a long line are shown, and how many of them come before the first mark.
const WINDOW: usize = 160;
const LEAD: usize = 50;

/// An ANSI style.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Error = 31,
    Expected = 32,
    Warning = 33,
    Note = 36,
}

pub(crate) struct Sheet {
    out: String,
    color: bool,
}

impl Sheet {
    pub(crate) fn new(color: bool) -> Self {
        Self {
            out: String::new(),
            color,
        }
    }

    pub(crate) fn finish(self) -> String {
        self.out
    }

    fn paint(&self, tone: Tone, text: &str) -> String {
        if self.color {
            format!("\x1b[1;{}m{text}\x1b[0m", tone as u8)
        } else {
            text.into()
        }
    }

    pub(crate) fn line(&mut self, text: &str) {
        self.out += text;
        self.out.push('\n');
    }

    /// `place: error: message`, as compilers write it and editors read it.
    pub(crate) fn heading(&mut self, place: &str, tone: Tone, message: &str) {
        let level = match tone {
            Tone::Error => "error:",
            Tone::Warning => "warning:",
            Tone::Expected | Tone::Note => "remark:",
        };
        let message = clip(message.as_bytes(), 0, 4 * WINDOW);
        let more = if message.1 { "..." } else { "" };
        self.line(&format!(
            "{}: {} {}{more}",
            printable(place.as_bytes()),
            self.paint(tone, level),
            printable(message.0)
        ));
    }

    pub(crate) fn row(&mut self, label: &str, text: &[u8]) {
        self.marked_row(label, text, &[], Tone::Note, "");
    }

    /// A row with carets under `marks`, which are in order, and then `note`.
    pub(crate) fn marked_row(
        &mut self,
        label: &str,
        text: &[u8],
        marks: &[Range<usize>],
        tone: Tone,
        note: &str,
    ) {
        let (shown, carets) = self.excerpt(text, marks, tone);
        self.line(format!("{label:>LABEL_WIDTH$} | {shown}").trim_end());
        self.annotation(&carets, tone, note);
    }

    /// Carets under `mark` in `text`, which has been drawn in full already.
    pub(crate) fn underline(&mut self, text: &[u8], mark: Range<usize>, tone: Tone, note: &str) {
        let width = |range| printable(&text[range]).width();
        let carets = " ".repeat(width(0..mark.start)) + &"^".repeat(width(mark).max(1));
        self.annotation(&carets, tone, note);
    }

    pub(crate) fn full_row(&mut self, label: &str, text: &[u8]) {
        self.line(&format!("{label:>LABEL_WIDTH$} | {}", printable(text)));
    }

    fn annotation(&mut self, carets: &str, tone: Tone, note: &str) {
        let gap = if carets.is_empty() || note.is_empty() {
            ""
        } else {
            " "
        };
        let annotation = format!("{carets}{gap}{note}");
        if !annotation.is_empty() {
            self.line(&format!(
                "{:LABEL_WIDTH$} | {}",
                "",
                self.paint(tone, &annotation)
            ));
        }
    }

    /// The part of `text` around its first mark, and the carets to go under it.
    fn excerpt(&self, text: &[u8], marks: &[Range<usize>], tone: Tone) -> (String, String) {
        let focus = marks.first().map_or(0, |mark| mark.start);
        let start = boundary(
            text,
            focus
                .saturating_sub(LEAD)
                .min(text.len().saturating_sub(WINDOW)),
        );
        let (window, clipped) = clip(text, start, WINDOW);
        let end = start + window.len();
        let mut shown = String::from(if start > 0 { "..." } else { "" });
        let mut carets = String::new();
        let (mut at, mut column) = (start, shown.len());
        for mark in marks.iter().take_while(|mark| mark.start <= end) {
            let (from, to) = (mark.start.max(at), mark.end.clamp(at, end));
            let (before, marked) = (printable(&text[at..from]), printable(&text[from..to]));
            column += before.width();
            carets += &" ".repeat(column.saturating_sub(carets.len()));
            carets += &"^".repeat(marked.width().max(1));
            column += marked.width();
            shown += &(before + &self.paint(tone, &marked));
            at = to;
        }
        shown += &printable(&text[at..end]);
        shown += if clipped { "..." } else { "" };
        (shown, carets)
    }
}

/// Up to `length` bytes of `text` from `start`, and whether more follow.
fn clip(text: &[u8], start: usize, length: usize) -> (&[u8], bool) {
    let end = boundary(text, text.len().min(start + length));
    (&text[start..end], end < text.len())
}

/// `at`, or the start of the UTF-8 character that it is inside.
fn boundary(text: &[u8], at: usize) -> usize {
    let continues = |at: &usize| text.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    (at.saturating_sub(3)..=at)
        .rev()
        .find(|at| !continues(at))
        .unwrap_or(at)
}
