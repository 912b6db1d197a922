//! The words of a comment that are directives or markers.

use super::{Severity, Side};
use crate::text::{eat_while, is_space, is_word};

/// What a directive's name says.
#[derive(Clone, Copy)]
pub(super) enum Name {
    NoDiagnostics,
    Expects(Wanted),
}

#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub(super) severity: Severity,
    pub(super) side: Option<Side>,
    pub(super) regex: bool,
}

impl Name {
    pub(super) fn parse(word: &str, prefixes: &[&str]) -> Option<Self> {
        if word
            .strip_suffix("-no-diagnostics")
            .is_some_and(|prefix| prefixes.contains(&prefix))
        {
            return Some(Self::NoDiagnostics);
        }
        let plain = word.strip_suffix("-re");
        let (head, last) = plain.unwrap_or(word).rsplit_once('-')?;
        let severity = Severity::named(last)?;
        let side = if prefixes.contains(&head) {
            None
        } else {
            let (_, side) = head
                .rsplit_once('-')
                .filter(|(prefix, _)| prefixes.contains(prefix))?;
            Some(Side::BOTH.into_iter().find(|known| known.name() == side)?)
        };
        Some(Self::Expects(Wanted {
            severity,
            side,
            regex: plain.is_some(),
        }))
    }
}

/// Whether Clang looks for a directive or a marker at `at`.
pub(super) fn starts_word(text: &[u8], at: usize) -> bool {
    matches!(text[..at], [] | [.., b'/', b'/' | b'*']) || is_space(text[at - 1])
}

/// The word at `at`, without the digits and hyphens at its end, which are a count.
pub(super) fn word_at(text: &[u8], at: usize) -> &str {
    let word = str::from_utf8(eat_while(&mut &text[at..], is_word)).unwrap_or_default();
    word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-')
}

/// The first word from `from` on that could name a directive, with its position.
pub(super) fn next_word(text: &[u8], from: usize) -> Option<(usize, &str)> {
    let start =
        (from..text.len()).find(|&at| text[at].is_ascii_alphabetic() && starts_word(text, at))?;
    Some((start, word_at(text, start)))
}

/// Takes `#name` from the start of `rest`.
pub(super) fn eat_marker<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    let length = 1 + eat_while(&mut rest.strip_prefix(b"#")?, is_word).len();
    (length > 1)
        .then(|| rest.split_off(..length))
        .flatten()
        .and_then(|name| str::from_utf8(name).ok())
}

/// The markers that a comment defines.
pub(super) fn markers(text: &[u8]) -> impl Iterator<Item = &str> {
    memchr::memchr_iter(b'#', text)
        .filter(|&at| starts_word(text, at))
        .filter_map(|at| eat_marker(&mut &text[at..]))
}
